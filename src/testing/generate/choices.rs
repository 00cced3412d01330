//! The decisions that a generator draws from its bytes.
//!
//! A zero byte, like the end of the input, gives the lowest number, the first item and "no". The
//! generators put their simplest choice there, so shorter inputs make smaller programs.

use std::ops::RangeInclusive;

use arbitrary::Unstructured;

pub struct Choices<'a>(Unstructured<'a>);

impl<'a> Choices<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Choices(Unstructured::new(bytes))
    }

    pub fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        // As `u32`, so that the width of `usize` cannot matter.
        let (low, high) = (*range.start() as u32, *range.end() as u32);
        self.0.int_in_range(low..=high).unwrap_or(low) as usize
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.within(0..=count - 1)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// An item, each as often as its weight says.
    pub fn weighted<T: Copy>(&mut self, items: &[(usize, T)]) -> T {
        let mut rest = self.below(items.iter().map(|(weight, _)| weight).sum());
        for &(weight, item) in items {
            if rest < weight {
                return item;
            }
            rest -= weight;
        }
        unreachable!("the weights add up to more than was drawn")
    }
}
