//! How many slots the ordinary objects of one tree of shapes have room for in their own blocks.
//!
//! The first few get plenty, and later ones what those turned out to need. Compiled code may be *promised* as much
//! as every object of the tree has had. From then on none is let in with less, so that code finds a slot at a fixed
//! place in the object.

use std::cell::Cell;

use super::fields::{MAX_INLINE_VALUES, room_for};
use crate::runtime::Class;

/// This many objects get plenty of room.
const SAMPLE: u8 = 16;
/// A shape that fewer objects have had may be that of a subclass's prototype, with a slot for each method.
pub(super) const USUAL_ARRIVALS: u8 = 4;

pub struct Room {
    /// How many objects have been given plenty.
    sampled: Cell<u8>,
    /// The most slots of any shape that an object has had, and of any that several have.
    most: Cell<u8>,
    usual: Cell<u8>,
    /// No object has had less than this.
    least: Cell<u8>,
    /// None will have less than this.
    promised: Cell<u8>,
}

fn limited(slots: u32) -> u8 {
    slots.min(MAX_INLINE_VALUES as u32) as u8
}

impl Room {
    pub(super) fn new(can_promise: bool) -> Room {
        let (zero, least) = (|| Cell::new(0), if can_promise { MAX_INLINE_VALUES as u8 } else { 0 });
        Room { sampled: zero(), most: zero(), usual: zero(), least: Cell::new(least), promised: zero() }
    }

    pub(super) fn note_slots(&self, slots: u32, is_usual: bool) {
        self.most.update(|most| most.max(limited(slots)));
        if is_usual {
            self.usual.update(|usual| usual.max(limited(slots)));
        }
    }

    /// How many slots a new object is likely to need, as far as is known now.
    #[inline]
    pub fn expected(&self) -> u32 {
        if self.sampled.get() < SAMPLE { self.most.get() } else { self.usual.get() }.into()
    }

    /// How many to give the object that is being made.
    #[inline]
    pub fn for_next_object(&self) -> u32 {
        if self.sampled.get() < SAMPLE {
            self.sampled.update(|count| count + 1);
            return MAX_INLINE_VALUES as u32;
        }
        self.expected()
    }

    /// Takes in one more object, which wants this much. Gives the room that it must have, and lowers `least` to that.
    #[inline]
    pub fn admit(&self, wanted: u32) -> u32 {
        let room = room_for(Class::Ordinary, limited(wanted).max(self.promised.get()).into()) as u8;
        self.least.update(|least| least.min(room));
        room.into()
    }

    pub fn promised(&self) -> u32 {
        self.promised.get().into()
    }

    /// Whether every object has room for this many slots. If so, every later one will too.
    pub fn promise(&self, slots: u32) -> bool {
        let holds = slots <= self.least.get().into();
        if holds {
            self.promised.update(|promised| promised.max(slots as u8));
        }
        holds
    }
}
