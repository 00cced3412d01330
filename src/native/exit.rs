//! Leaving native code early: reading an exit's values out of the frame, and giving up its counts.

use rustc_hash::FxHashMap;

use super::bare_stores::is_of_floats;
use super::helpers;
use super::{Bailout, BailoutCause, Unit};
use crate::evaluator;
use crate::ir::machine_code::{Exit, Input, Location, Storage, THREW};
use crate::ir::{Entry, Opcode, Repr, Slot, ValueId};
use crate::runtime::{Kinds, Value};

/// The registers, as the stub left them. The frame follows.
#[repr(C)]
pub struct Saved {
    general: [u64; 16],
    float: [u64; 16],
}

/// The frame at an exit. What is read from it gets a count of its own.
struct Values<'a> {
    unit: &'a Unit,
    saved: *const Saved,
    listed: FxHashMap<ValueId, &'a Input>,
}

impl<'a> Values<'a> {
    /// # Safety
    /// `saved` is what the stub made of the frame at this exit, and outlives the result.
    unsafe fn new(unit: &'a Unit, exit: &'a Exit, saved: *const Saved) -> Values<'a> {
        Values { unit, saved, listed: exit.inputs.iter().map(|input| (input.value, input)).collect() }
    }

    fn get(&self, id: ValueId) -> Value {
        let graph = &self.unit.graph;
        if let Some(constant) = graph.as_constant(graph.origin(id)) {
            return constant.to_value(&graph.linkage);
        }
        if let Some(input) =
            self.listed.get(&id).copied().or_else(|| self.unit.records().shared_inputs.get(&id))
        {
            return self.input(input);
        }
        let operands: Vec<Value> = graph.inputs(&graph[id]).iter().map(|arg| self.get(*arg)).collect();
        graph.compute(id, &operands).expect("a folded condition is pure")
    }

    fn slot(&self, slot: Slot) -> Value {
        match slot {
            Slot::Value(value) => self.get(value),
            Slot::OptimizedOut => Value::OPTIMIZED_OUT,
            Slot::Variable(variable) => {
                let offset = self.unit.records().variables_offset + 8 * variable.as_u32() as i32;
                self.load(Storage::Frame(offset), self.unit.graph.flush_formats[variable])
            }
        }
    }

    fn way_in(&self) -> Entry {
        let Entry::Both(pc) = self.unit.graph.entry else { return self.unit.graph.entry };
        let records = self.unit.records();
        let flag = self.load(Storage::Frame(records.entry_offset(records.entry_slots - 1)), Repr::Bool);
        if flag.is_truthy() { Entry::Osr(pc) } else { Entry::Call }
    }

    fn input(&self, input: &Input) -> Value {
        match input.location {
            Location::In(storage) if input.is_unsigned => Value::from(self.bits(storage) as u32),
            Location::In(storage) => self.load(storage, input.repr),
            Location::Same(same) => self.get(same),
            // SAFETY: the location is from the unit's records, so those slots are in the frame.
            Location::Arguments(offset) => unsafe {
                let slots = self.saved.add(1).byte_add(offset as usize).expose_provenance();
                Value::clone(&helpers::borrow(helpers::make_arguments(self.unit, slots as u64, 0)))
            },
        }
    }

    fn bits(&self, storage: Storage) -> u64 {
        // SAFETY: the storage is from the unit's records, so it is a register or a slot of the frame.
        unsafe {
            match storage {
                Storage::General(number) => (*self.saved).general[usize::from(number)],
                Storage::Float(number) => (*self.saved).float[usize::from(number)],
                Storage::Frame(offset) => self.saved.add(1).byte_add(offset as usize).cast::<u64>().read(),
            }
        }
    }

    fn load(&self, storage: Storage, repr: Repr) -> Value {
        let bits = self.bits(storage);
        match repr {
            Repr::Int32 => Value::int32(bits as i32),
            Repr::Float64 => Value::number(f64::from_bits(bits)),
            Repr::Float32 => Value::number(f32::from_bits(bits as u32).into()),
            Repr::Bool => Value::boolean(bits != 0),
            // SAFETY: the ownership checker has shown that what an exit reads is alive.
            Repr::Boxed => Value::clone(&*unsafe { helpers::borrow(bits) }),
        }
    }
}

/// Gives what the unit is to return.
///
/// # Safety
/// Only the unit's own stub calls it.
pub unsafe extern "C" fn leave(unit: &Unit, index: u32, saved: *const Saved) -> u64 {
    let (graph, exit) = (&unit.graph, &unit.records().exits[index as usize]);
    let inst = &graph[exit.at];
    // SAFETY: the stub has just saved the registers.
    let values = unsafe { Values::new(unit, exit, saved) };
    let give_up_counts = |values: Values| {
        for &owned in inst.releases.iter().filter(|owned| graph[**owned].ty.may_be(Kinds::COUNTED)) {
            // A string constant is given up as the very string that was retained.
            let constant =
                graph.as_constant(graph.origin(owned)).map(|_| unit.linked.constant(graph.origin(owned)));
            // SAFETY: the instruction owns one count of each value that it lists.
            drop(unsafe { Value::from_bits(constant.unwrap_or_else(|| values.get(owned).bits())) });
        }
    };
    let Some(resume) = inst.resume.filter(|_| inst.may_bail_out()) else {
        give_up_counts(values);
        return THREW;
    };
    helpers::to_native(&unit.linked.machine, || {
        let (way_in, frames) = (
            values.way_in(),
            evaluator::rebuild_frames(unit.realm(), graph, resume, |slot| values.slot(slot)),
        );
        give_up_counts(values);
        unit.linked.machine.aside.free();
        let is_outdated = unit.linked.floats_were_private && !unit.realm().has_private_floats();
        let cause = if unit.linked.was_forced(exit.at) {
            BailoutCause::Forced
        } else if is_outdated && is_of_floats(inst, Opcode::GuardClass) {
            BailoutCause::Outdated
        } else {
            BailoutCause::Failed
        };
        (unit.on_bailout)(unit.realm(), Bailout { graph, way_in, at: exit.at, cause, frames })
    })
}
