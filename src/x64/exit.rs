//! Leaving native code early: reading an exit's values out of the frame, and giving up its counts.

use rustc_hash::FxHashMap;

use super::bare_stores::is_of_floats;
use super::helpers::{self, THREW};
use super::{Bailout, BailoutCause, Unit};
use crate::evaluator;
use crate::ir::{Entry, Opcode, Repr, Slot, ValueId};
use crate::optimizer::Fault;
use crate::runtime::{Kinds, Value};

#[derive(Clone, Copy, Debug)]
pub enum Location {
    /// A general or an XMM register, as the representation says.
    Register(u8),
    /// This many bytes above the stack pointer.
    Frame(i32),
    /// The same, for the [`DeferredArguments`](helpers::DeferredArguments).
    Arguments(i32),
    /// Wherever this value is, which is the same one.
    Same(ValueId),
}

#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub value: ValueId,
    pub location: Location,
    pub repr: Repr,
}

/// What is the same for all a unit's exits.
#[derive(Default)]
pub struct SharedRecord {
    /// Values that are in the frame for as long as any exit may want them.
    pub inputs: FxHashMap<ValueId, Input>,
    /// Where flushed variable 0 is. The others follow.
    pub variables_offset: i32,
    /// With two entries, where the frame says which was taken.
    pub way_in_offset: i32,
}

/// A value that the exit reads and that is not among its inputs, or the shared ones, is a constant or a
/// folded condition.
pub struct Exit {
    pub at: ValueId,
    pub inputs: Box<[Input]>,
}

/// The registers, as the stub left them. The frame follows.
#[repr(C)]
pub struct Saved {
    general: [u64; 16],
    float: [u64; 16],
}

/// The frame at an exit. What is read from it gets a count of its own, so that nothing is freed while
/// frames are being built.
struct Values<'a> {
    unit: &'a Unit,
    saved: *const Saved,
    read: FxHashMap<ValueId, Value>,
    same: FxHashMap<ValueId, ValueId>,
}

impl<'a> Values<'a> {
    /// # Safety
    /// `saved` is what the stub made of the frame at this exit, and outlives the result.
    unsafe fn new(unit: &'a Unit, exit: &Exit, saved: *const Saved) -> Values<'a> {
        let mut values = Values { unit, saved, read: FxHashMap::default(), same: FxHashMap::default() };
        let mut inputs = exit.inputs.to_vec();
        // Planted fault.
        if unit.options.fault == Some(Fault::BailoutLocation) {
            let mut ints = inputs.iter_mut().filter(|input| input.repr == Repr::Int32);
            if let (Some(first), Some(second)) = (ints.next(), ints.next()) {
                std::mem::swap(&mut first.location, &mut second.location);
            }
        }
        for Input { value, location, repr } in inputs {
            if let Location::Same(same) = location {
                values.same.insert(value, same);
            } else {
                values.read.insert(value, values.load(location, repr));
            }
        }
        values
    }

    fn get(&self, id: ValueId) -> Value {
        let (graph, id) = (&self.unit.graph, self.same.get(&id).copied().unwrap_or(id));
        if let Some(value) = self.read.get(&id) {
            return value.clone();
        }
        if let Some(constant) = graph.as_constant(graph.origin(id)) {
            return constant.to_value(&graph.linkage);
        }
        if let Some(input) = self.unit.loaded().shared_record.inputs.get(&id) {
            return self.load(input.location, input.repr);
        }
        let operands: Vec<Value> = graph[id].args.iter().map(|arg| self.get(*arg)).collect();
        graph.compute(id, &operands).expect("a folded condition is pure")
    }

    fn slot(&self, slot: Slot) -> Value {
        match slot {
            Slot::Value(value) => self.get(value),
            Slot::OptimizedOut => Value::OPTIMIZED_OUT,
            Slot::Variable(variable) => {
                let offset = self.unit.loaded().shared_record.variables_offset + 8 * variable.as_u32() as i32;
                self.load(Location::Frame(offset), self.unit.graph.flush_formats[variable])
            }
        }
    }

    fn way_in(&self) -> Entry {
        let Entry::Both(pc) = self.unit.graph.entry else { return self.unit.graph.entry };
        let flag = self.load(Location::Frame(self.unit.loaded().shared_record.way_in_offset), Repr::Bool);
        if flag.is_truthy() { Entry::Osr(pc) } else { Entry::Call }
    }

    fn load(&self, location: Location, repr: Repr) -> Value {
        let (unit, saved) = (self.unit, self.saved);
        // SAFETY: the location is from the unit's records, so the code has put the value there.
        let bits = unsafe {
            match (location, repr) {
                (Location::Same(same), _) => return self.get(same),
                (Location::Register(number), Repr::Float64 | Repr::Float32) => {
                    (*saved).float[usize::from(number)]
                }
                (Location::Register(number), _) => (*saved).general[usize::from(number)],
                (Location::Arguments(offset), _) => helpers::make_arguments(
                    unit,
                    saved.add(1).byte_add(offset as usize).expose_provenance() as u64,
                    0,
                ),
                (Location::Frame(offset), _) => saved.add(1).byte_add(offset as usize).cast::<u64>().read(),
            }
        };
        match repr {
            // Planted fault.
            Repr::Int32 if unit.options.fault == Some(Fault::BailoutUnsigned) => Value::from(bits as u32),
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
pub unsafe extern "sysv64" fn leave(unit: &Unit, index: u32, saved: *const Saved) -> u64 {
    let (graph, exit) = (&unit.graph, &unit.loaded().exits[index as usize]);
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
