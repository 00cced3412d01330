//! Entering native code from Rust.

use std::ptr::{self, NonNull};

use smallvec::SmallVec;

use super::Unit;
use super::machine::Unwinding;
use crate::bytecode::Local;
use crate::ir::machine_code::{CALL_ENTRY, THREW};
use crate::ir::{Entry, Graph};
use crate::runtime::{Code, Invocation, MAX_DEPTH, STACK_BYTES, Throw, Value, layout};

/// Frames up to this size cannot use up half the stack before the limit on depth is reached.
const SMALL_FRAME_BYTES: usize = STACK_BYTES / 2 / MAX_DEPTH as usize;

const FEW_SLOTS: usize = 8;

type Slots = SmallVec<[u64; 16]>;

/// Whether a call fills only a few slots, and each with what the caller gives.
pub(super) fn has_few_entry_slots(graph: &Graph) -> bool {
    let function = graph.function_of(Graph::root());
    graph.entry == Entry::Call && !function.uses_arguments && function.entry_locals() as usize <= FEW_SLOTS
}

/// Runs a call in the native code that [`Code::entry`] names, if there is any.
#[inline]
pub fn call_installed(code: &Code, invocation: &Invocation) -> Option<Result<Value, Throw>> {
    let entry = NonNull::new(code.entry.get().cast_mut())?;
    // SAFETY: the entry is a unit's, which has its own address just before it. Whoever set the entry
    // keeps the unit while it is set, and afterwards until the machine is idle.
    Some(
        unsafe { &*ptr::with_exposed_provenance::<Unit>(entry.cast::<usize>().sub(1).read()) }
            .call(invocation),
    )
}

impl Unit {
    /// What [`Code::entry`](crate::runtime::Code::entry) may be set to, for as long as the unit lives.
    /// It is null if every call must come through [`Unit::call`].
    pub fn native_entry(&self) -> *const u8 {
        let is_callable = self.graph.entry == Entry::Call && self.stack_bytes() <= SMALL_FRAME_BYTES;
        if is_callable { self.loaded().bytes()[CALL_ENTRY..].as_ptr() } else { ptr::null() }
    }

    #[inline]
    fn stack_bytes(&self) -> usize {
        self.records().frame_bytes as usize + 8 * self.records().entry_slots as usize
    }

    /// Whether it is safe to enter now. A huge frame needs the first half of the stack.
    #[inline]
    pub fn has_room(&self) -> bool {
        let needed = self.stack_bytes();
        needed <= SMALL_FRAME_BYTES
            || stacker::remaining_stack().is_some_and(|left| left > STACK_BYTES / 4 * 3 + needed)
    }

    /// Runs a call, which the realm's depth already counts.
    #[inline(always)]
    pub fn call(&self, invocation: &Invocation) -> Result<Value, Throw> {
        if !self.has_few_entry_slots {
            return self.call_with_many_slots(invocation);
        }
        let Invocation { callee, this, new_target, .. } = *invocation;
        let mut slots = [layout::UNDEFINED; FEW_SLOTS];
        (slots[0], slots[1], slots[2]) = (callee.as_value().bits(), this.bits(), new_target.bits());
        // A loop of a fixed length. A copy of any length costs a call, and stalls on the caller's stores.
        for (index, slot) in slots[Local::FIRST_PARAMETER.index()..].iter_mut().enumerate() {
            *slot = invocation.argument(index).bits();
        }
        self.enter(&slots)
    }

    #[inline(never)]
    fn call_with_many_slots(&self, invocation: &Invocation) -> Result<Value, Throw> {
        let function = self.graph.function_of(Graph::root());
        let Invocation { callee, this, new_target, arguments } = *invocation;
        let mut slots: Slots =
            SmallVec::from_slice(&[callee.as_value().bits(), this.bits(), new_target.bits()]);
        (0..function.parameters as usize).for_each(|index| slots.push(invocation.argument(index).bits()));
        let arguments =
            function.uses_arguments.then(|| self.realm().new_argument_list(function, callee, arguments));
        arguments.iter().for_each(|arguments| slots.push(arguments.as_value().bits()));
        self.enter_one_way(slots, false)
    }

    /// Runs the code on the slots that its entry wants: those of the waiting frame, for an OSR entry.
    pub fn run(&self, slots: &[Value]) -> Result<Value, Throw> {
        self.enter_one_way(slots.iter().map(Value::bits).collect(), true)
    }

    fn enter_one_way(&self, mut slots: Slots, is_osr: bool) -> Result<Value, Throw> {
        if let Entry::Both(_) = self.graph.entry {
            slots.resize(self.records().entry_slots as usize - 1, Value::UNDEFINED.bits());
            slots.push(u64::from(is_osr));
        }
        self.enter(&slots)
    }

    #[inline(always)]
    fn enter(&self, slots: &[u64]) -> Result<Value, Throw> {
        let (entry_slots, machine) = (self.records().entry_slots as usize, &self.linked.machine);
        let rust_entry = self.loaded().bytes()[self.records().rust_entry..].as_ptr();
        assert!(slots.len() >= entry_slots, "the code reads more slots than it was given");
        machine.entries.update(|entries| entries + 1);
        machine.activations.update(|activations| activations + 1);
        // SAFETY: this is the entry that was emitted for Rust. The slots are values that our caller keeps
        // alive, and the realm that the code was compiled for outlives it.
        let result = unsafe {
            let entry: unsafe extern "C" fn(*const u64) -> u64 = std::mem::transmute(rust_entry);
            entry(slots.as_ptr())
        };
        machine.activations.update(|activations| activations - 1);
        machine.aside.free();
        if result != THREW {
            // SAFETY: the code returns an owned value.
            return Ok(unsafe { Value::from_bits(result) });
        }
        match machine.unwinding.take().expect("native code unwinds for a reason") {
            Unwinding::Throw(throw) => Err(throw),
            Unwinding::Panic(panic) => std::panic::resume_unwind(panic),
        }
    }
}
