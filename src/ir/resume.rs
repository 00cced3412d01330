//! Resume points: the interpreter's state, spelled in a graph's values.
//!
//! A guard rebuilds frames from one. The validator reads the same thing as a statement: "the
//! reference is at this pc now, with these slots".

use std::hash::{Hash, Hasher};

use super::{FrameId, ResumeId, ValueId, Variable};
use crate::bytecode::Pc;
use crate::names::named_enum;
use crate::persistent::{Indices, Row};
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
    /// Whatever the variable holds where the resume point is used. After CPS, it is a flushed one.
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
        /// A loop that ended before its peeled first trip had.
        Peeled = "peeled",
        /// A guess at the shape of an object that the graph has made, from the properties that it has added.
        NewShape = "new_shape",
        /// A global, a method or a constructor that was not the object that it had always been.
        Identity = "identity",
    }
}

/// A row of slots. A clone shares all that it does not change, so make a new row from one that is like it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slots(Row<Slot>);

impl Slots {
    /// How many there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// It panics past the end.
    pub fn get(&self, index: usize) -> Slot {
        self.0[index]
    }

    /// It panics past the end.
    pub fn set(&mut self, index: usize, slot: Slot) {
        self.0.set(index, slot);
    }

    /// Adds one at the end.
    pub fn push(&mut self, slot: Slot) {
        self.0.push(slot);
    }

    /// Takes the last one off.
    pub fn pop(&mut self) -> Option<Slot> {
        let last = self.len().checked_sub(1)?;
        let slot = self.get(last);
        self.0.truncate(last);
        Some(slot)
    }

    /// Each slot, in order.
    pub fn iter(&self) -> impl Iterator<Item = Slot> + '_ {
        self.0.iter()
    }

    /// The value in each slot that has one.
    pub fn values(&self) -> impl Iterator<Item = ValueId> + '_ {
        self.iter().filter_map(Slot::value)
    }

    /// Replaces each slot with what `change` makes of it.
    pub fn update(&mut self, mut change: impl FnMut(Slot) -> Slot) {
        for index in 0..self.len() {
            self.set(index, change(self.get(index)));
        }
    }

    /// The slots that are not as in `earlier`, by index. This takes no time over what the rows share.
    pub fn hints<'a>(&'a self, earlier: &Slots) -> impl Iterator<Item = (usize, Slot)> + use<'a> {
        self.differences(earlier).into_iter().filter_map(|index| Some((index, self.0.get(index)?)))
    }

    /// With the indices that only one of the rows has.
    pub(crate) fn differences(&self, other: &Slots) -> Indices {
        self.0.differences(&other.0)
    }

    pub(crate) fn try_get(&self, index: usize) -> Option<Slot> {
        self.0.get(index)
    }

    /// New slots are optimized out.
    pub(crate) fn resize(&mut self, len: usize) {
        self.0.truncate(len);
        while self.len() < len {
            self.push(Slot::OptimizedOut);
        }
    }
}

impl Slot {
    pub(crate) fn value(self) -> Option<ValueId> {
        if let Slot::Value(value) = self { Some(value) } else { None }
    }

    pub(crate) fn map_value(self, change: impl FnOnce(ValueId) -> ValueId) -> Slot {
        self.value().map_or(self, |value| Slot::Value(change(value)))
    }
}

impl Hash for Slots {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for slot in self.iter() {
            slot.hash(hasher);
        }
    }
}

impl FromIterator<Slot> for Slots {
    fn from_iter<I: IntoIterator<Item = Slot>>(slots: I) -> Slots {
        Slots(slots.into_iter().collect())
    }
}
