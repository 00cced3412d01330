//! A set of small numbers. The first 64 need no allocation.

use super::{Indices, Row};

const BITS: usize = u64::BITS as usize;

#[derive(Clone, Debug, Default)]
pub struct BitSet {
    first: u64,
    /// Missing words are 0.
    rest: Row<u64>,
}

impl BitSet {
    pub fn contains(&self, bit: usize) -> bool {
        self.word(bit / BITS) >> (bit % BITS) & 1 == 1
    }

    pub fn set(&mut self, bit: usize, is_member: bool) {
        if self.contains(bit) != is_member {
            self.set_word(bit / BITS, self.word(bit / BITS) ^ (1 << (bit % BITS)));
        }
    }

    pub fn union_with(&mut self, other: &BitSet) {
        self.first |= other.first;
        if self.rest.is_empty() {
            self.rest = other.rest.clone();
            return;
        }
        for index in self.rest.differences(&other.rest) {
            self.set_word(index + 1, self.word(index + 1) | other.word(index + 1));
        }
    }

    /// The members of just one of the sets, in order.
    pub fn differences(&self, other: &BitSet) -> Indices {
        let mut found = Indices::new();
        let later_words = self.rest.differences(&other.rest).into_iter().map(|index| index + 1);
        for index in [0].into_iter().chain(later_words) {
            let mut bits = self.word(index) ^ other.word(index);
            while bits != 0 {
                found.push(index * BITS + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
        found
    }

    pub fn members(&self) -> Indices {
        self.differences(&BitSet::default())
    }

    fn word(&self, index: usize) -> u64 {
        if index == 0 { self.first } else { self.rest.get(index - 1).unwrap_or(0) }
    }

    fn set_word(&mut self, index: usize, word: u64) {
        if index == 0 {
            self.first = word;
        } else {
            self.rest.put(index - 1, word, 0);
        }
    }
}

impl PartialEq for BitSet {
    fn eq(&self, other: &BitSet) -> bool {
        let is_same = |index: usize| self.word(index + 1) == other.word(index + 1);
        self.first == other.first && self.rest.differences(&other.rest).into_iter().all(is_same)
    }
}

#[cfg(test)]
mod tests {
    use super::BitSet;

    fn set_of(members: &[usize]) -> BitSet {
        let mut set = BitSet::default();
        for &member in members {
            set.set(member, true);
        }
        set
    }

    #[test]
    fn sets_of_different_lengths_are_compared_by_their_members() {
        let (mut short, mut long) = (set_of(&[0, 63, 64]), set_of(&[63, 200, 5000]));
        assert_eq!(short.differences(&long).to_vec(), [0, 64, 200, 5000]);
        short.union_with(&long);
        assert_eq!(short.members().to_vec(), [0, 63, 64, 200, 5000]);
        assert_ne!(long, set_of(&[63, 200]));
        long.set(5000, false);
        assert_eq!(long, set_of(&[63, 200]));
    }
}
