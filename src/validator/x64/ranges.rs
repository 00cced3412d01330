//! What a path's comparisons say of how large its words are, as unsigned numbers. Counts of arguments and of
//! elements are compared with many constants, and the solver would take milliseconds over each combination.

use rustc_hash::FxHashMap;

use super::terms::{LOW32, Node, Op, Term, Terms};

/// A word that is `base + offset`, with no carry out of it, and is from `min` to `max`.
#[derive(Clone, Copy)]
struct Sum {
    base: Term,
    offset: u64,
    min: u64,
    max: u64,
}

pub struct Ranges<'a> {
    t: &'a Terms,
    /// The least and the greatest value of each base.
    known: FxHashMap<Term, (u64, u64)>,
    /// Whether what has been learnt cannot all be true.
    pub is_contradictory: bool,
}

impl<'a> Ranges<'a> {
    pub fn new(t: &'a Terms) -> Ranges<'a> {
        Ranges { t, known: FxHashMap::default(), is_contradictory: false }
    }

    fn sum(&self, word: Term) -> Sum {
        let mut bounds = self.t.constant(word).map_or((0, u64::MAX), |bits| (bits, bits));
        if let Node::Apply(op @ (Op::Add | Op::BitAnd), [inner, constant, _]) = self.t.node(word)
            && let Some(constant) = self.t.constant(constant)
        {
            let inner = self.sum(inner);
            if op == Op::Add {
                if let Some(max) = inner.max.checked_add(constant) {
                    return Sum { offset: inner.offset + constant, min: inner.min + constant, max, ..inner };
                }
            } else if constant == LOW32 && inner.max <= LOW32 {
                return inner;
            } else {
                bounds = (0, constant);
            }
        }
        let (min, max) = self.known.get(&word).copied().unwrap_or(bounds);
        Sum { base: word, offset: 0, min, max }
    }

    fn narrow(&mut self, sum: Sum, min: u64, max: u64) {
        let (min, max) = (sum.min.max(min), sum.max.min(max));
        if min > max {
            self.is_contradictory = true;
        } else if (min, max) != (sum.min, sum.max) {
            self.known.insert(sum.base, (min - sum.offset, max - sum.offset));
        }
    }

    /// `op` is `Below` or `Equal`.
    pub fn learn(&mut self, op: Op, a: Term, b: Term, holds: bool) {
        if self.compare(op, a, b) == Some(!holds) {
            self.is_contradictory = true;
            return;
        }
        // Since the comparison can go this way, no bound below wraps round.
        let (a, b) = (self.sum(a), self.sum(b));
        match (op, holds) {
            (Op::Below, true) => {
                self.narrow(a, 0, b.max - 1);
                self.narrow(b, a.min + 1, u64::MAX);
            }
            (Op::Below, false) => {
                self.narrow(a, b.min, u64::MAX);
                self.narrow(b, 0, a.max);
            }
            (_, true) => self.narrow(a, b.min, b.max),
            _ if b.min == b.max && a.min == b.min => self.narrow(a, a.min + 1, u64::MAX),
            _ if b.min == b.max && a.max == b.max => self.narrow(a, 0, a.max - 1),
            _ => {}
        }
    }

    /// `op` is `Below` or `Equal`.
    pub fn compare(&self, op: Op, a: Term, b: Term) -> Option<bool> {
        let (a, b) = (self.sum(a), self.sum(b));
        match op {
            Op::Below if a.max < b.min => Some(true),
            Op::Below => (a.min >= b.max).then_some(false),
            _ if a.max < b.min || b.max < a.min => Some(false),
            _ => (a.min == a.max && b.min == b.max).then_some(true),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::formula::evaluate;
    use super::*;

    #[test]
    fn what_follows_from_true_comparisons_is_true() {
        const EDGES: [u64; 9] = [0, 1, 2, 3, LOW32 - 1, LOW32, LOW32 + 1, u64::MAX - 1, u64::MAX];
        let (mut random, mut answers) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let t = Terms::new(false);
            let mut words = vec![t.fresh(), t.fresh()];
            for _ in 0..5 {
                let (word, edge) = (random.choice(&words).copied().unwrap(), random.choice(EDGES).unwrap());
                words.push(
                    [t.add(word, edge), t.bit_and(word, edge), t.low32(word), t.word(edge)]
                        [random.usize(..4)],
                );
            }
            let values = evaluate(&t, |_| random.choice(EDGES).unwrap());
            let mut ranges = Ranges::new(&t);
            for _ in 0..8 {
                let [a, b] = [(); 2].map(|()| random.choice(&words).copied().unwrap());
                let op = if random.bool() { Op::Below } else { Op::Equal };
                let holds = op.evaluate([values[a.0 as usize], values[b.0 as usize], 0]) == 1;
                if let Some(answer) = ranges.compare(op, a, b) {
                    assert_eq!(answer, holds);
                    answers += 1;
                }
                ranges.learn(op, a, b, holds);
                assert!(!ranges.is_contradictory);
            }
        }
        assert!(answers > 20_000, "{answers}");
    }
}
