//! Resume points: the interpreter's state, spelled in a graph's values.
//!
//! A guard rebuilds frames from one. The validator reads the same thing as a statement: "the
//! reference is at this pc now, with these slots".

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use smallvec::SmallVec;

use super::{FrameId, ResumeId, ValueId, Variable};
use crate::bytecode::Pc;
use crate::names::named_enum;
use crate::runtime::Kinds;

/// A bytecode instruction in one activation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    /// The activation.
    pub frame: FrameId,
    /// The instruction's index in that frame's function.
    pub pc: Pc,
}

/// Where a bailout finds one of the interpreter's locals or stack entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Slot {
    /// Nothing reads it again.
    OptimizedOut,
    /// In any representation. A constant or a recover expression is computed only on a bailout.
    Value(ValueId),
    /// CPS: whatever the variable holds where the resume point is used.
    Variable(Variable),
}

/// One frame of the interpreter's state, in a graph's values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Resume {
    /// The innermost frame is about to run this instruction. A caller is in the middle of it.
    pub site: Site,
    /// The locals, then the stack. A caller's stack is without the operands of its call.
    pub slots: Slots,
    /// The frame that this one was inlined into.
    pub caller: Option<ResumeId>,
    /// Post-conditions: the kinds that some slots, by index, are known to have.
    pub known: Vec<(u32, Kinds)>,
}

named_enum! {
    /// Why a guard is there. A recompile does not make the same guess at the same site.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
    #[non_exhaustive]
    pub enum BailoutKind {
        /// A value that was not of the kinds that the profile saw.
        #[default]
        Type = "type",
        /// An int32 result that overflowed, was a fraction, or was -0.
        Overflow = "overflow",
        /// An object whose shape was not in the inline cache.
        Shape = "shape",
        /// Not the class of array that the profile saw.
        Class = "class",
        /// Not the function that was inlined, or replaced by instructions.
        Callee = "callee",
        /// An index that was out of bounds.
        Bounds = "bounds",
        /// A loaded element that was a hole.
        Hole = "hole",
        /// A global that was not an initialized data property, or could not be assigned.
        Global = "global",
        /// Too little room on the stack for the inlined frames.
        Stack = "stack",
        /// Code that had never run, and was pruned.
        Unreached = "unreached",
        /// A guess about a function's argument.
        Argument = "argument",
        /// A value on its way into a loop that did not fit the loop's phi.
        SpeculativePhi = "speculative_phi",
        /// A guard that was moved out of its loop.
        Hoisted = "hoisted",
        /// A second guess at a type, from what the profile learnt when the first one failed.
        Revised = "revised",
        /// A second guess at a shape.
        RevisedShape = "revised_shape",
        /// A negative index, at an access that allows for large ones.
        NegativeIndex = "negative_index",
        /// An array whose holes or elements are not ordinary.
        PlainArray = "plain_array",
        /// An array that could not simply grow by one element.
        Append = "append",
        /// A store further past an array's end than the next element.
        Gap = "gap",
    }
}

const CHUNK: usize = 16;

/// A row of slots whose clones share every chunk that they do not change. Without sharing, a
/// function's resume points would take its length times its locals.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slots {
    chunks: SmallVec<[Rc<[Slot; CHUNK]>; 2]>,
    len: usize,
}

impl Slots {
    /// How many there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// It panics past the end.
    pub fn get(&self, index: usize) -> Slot {
        assert!(index < self.len, "slot {index} of {}", self.len);
        self.chunks[index / CHUNK][index % CHUNK]
    }

    /// It panics past the end.
    pub fn set(&mut self, index: usize, slot: Slot) {
        if self.get(index) != slot {
            Rc::make_mut(&mut self.chunks[index / CHUNK])[index % CHUNK] = slot;
        }
    }

    /// Adds one at the end.
    pub fn push(&mut self, slot: Slot) {
        if self.len == self.chunks.len() * CHUNK {
            self.chunks.push(Rc::new([Slot::OptimizedOut; CHUNK]));
        }
        self.len += 1;
        self.set(self.len - 1, slot);
    }

    /// Takes the last one off.
    pub fn pop(&mut self) -> Option<Slot> {
        let last = self.len.checked_sub(1)?;
        let slot = self.get(last);
        // Equality compares whole chunks, so the unused tail is kept blank.
        self.set(last, Slot::OptimizedOut);
        self.len = last;
        self.chunks.truncate(last.div_ceil(CHUNK));
        Some(slot)
    }

    /// Each slot, in order.
    pub fn iter(&self) -> impl Iterator<Item = Slot> + '_ {
        let chunks = &self.chunks[..];
        (0..self.len).map(move |index| chunks[index / CHUNK][index % CHUNK])
    }

    /// The value in each slot that has one.
    pub fn values(&self) -> impl Iterator<Item = ValueId> + '_ {
        self.iter().filter_map(|slot| if let Slot::Value(value) = slot { Some(value) } else { None })
    }

    /// Replaces each slot with what `change` makes of it.
    pub fn update(&mut self, mut change: impl FnMut(Slot) -> Slot) {
        for (chunk, start) in self.chunks.iter_mut().zip((0..self.len).step_by(CHUNK)) {
            for index in 0..CHUNK.min(self.len - start) {
                let slot = change(chunk[index]);
                if slot != chunk[index] {
                    Rc::make_mut(chunk)[index] = slot;
                }
            }
        }
    }
}

impl Hash for Slots {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.iter().for_each(|slot| slot.hash(hasher));
    }
}

impl FromIterator<Slot> for Slots {
    fn from_iter<I: IntoIterator<Item = Slot>>(slots: I) -> Slots {
        let mut row = Slots::default();
        slots.into_iter().for_each(|slot| row.push(slot));
        row
    }
}
