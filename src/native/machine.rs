//! What all the native code of one engine shares.

use std::any::Any;
use std::cell::Cell;

use crate::ir::machine_code::ASIDE_VALUES;
use crate::runtime::{Realm, Throw, Value, drop_all};

/// Last references that native code has given up, and that wait for a safe point. They are few enough that
/// their blocks are used again while they are still in the processor's cache.
#[repr(C)]
pub struct Aside {
    used_bytes: Cell<usize>,
    values: [Cell<u64>; ASIDE_VALUES],
}

impl Default for Aside {
    fn default() -> Aside {
        Aside { used_bytes: Cell::new(0), values: [const { Cell::new(0) }; ASIDE_VALUES] }
    }
}

impl Aside {
    fn take(&self) -> impl ExactSizeIterator<Item = Value> {
        // SAFETY: each of these owns a reference, and is no longer counted as being here.
        self.values[..self.used_bytes.take() / 8].iter().map(|bits| unsafe { Value::from_bits(bits.get()) })
    }

    /// Only at a safe point.
    #[inline]
    pub fn free(&self) {
        if self.used_bytes.get() != 0 {
            drop_all(self.take());
        }
    }

    /// Makes room anywhere, by leaving the references to the realm's next poll.
    pub fn hand_over(&self, realm: &Realm) {
        realm.defer_releases(self.take());
    }
}

/// Why native code is unwinding.
pub enum Unwinding {
    Throw(Throw),
    /// Rust cannot unwind through native frames, so a panic is carried past them.
    Panic(Box<dyn Any + Send>),
}

#[derive(Default)]
pub struct Machine {
    /// Entries from Rust, and under [`BackendOptions::counters`](super::BackendOptions::counters) from native code.
    pub entries: Cell<u64>,
    /// Under `counters`, how many arithmetic instructions have run.
    pub arithmetic: Cell<u64>,
    /// Under `counters`, whether native code has finished a call or a trip round a loop.
    pub made_progress: Cell<bool>,
    /// How many guards will run before one is made to fail, under [`Forcing::Every`](super::Forcing).
    pub(super) countdown: Cell<u32>,
    /// How many calls from Rust into native code have not returned.
    pub(super) activations: Cell<u32>,
    /// How many units have been compiled.
    pub(super) units: Cell<usize>,
    pub(super) unwinding: Cell<Option<Unwinding>>,
    pub(super) aside: Aside,
}

impl Machine {
    /// Whether no native frame is on the stack, so that any unit may be dropped.
    pub fn is_idle(&self) -> bool {
        self.activations.get() == 0
    }
}
