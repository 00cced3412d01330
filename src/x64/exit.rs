//! Leaving native code early: reading an exit's values out of the frame, and giving up its counts.

use rustc_hash::FxHashMap;

use super::bare_stores::is_of_floats;
use super::helpers::{self, THREW};
use super::{Bailout, BailoutCause, Unit};
use crate::evaluator;
use crate::ir::{Graph, Opcode, Repr, ValueId};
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

/// A value that the exit reads and that is not among its inputs is a constant or a folded condition.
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

/// Each value here has a count of its own, so that nothing is freed while frames are being built.
struct Values<'a> {
    graph: &'a Graph,
    read: FxHashMap<ValueId, Value>,
    same: FxHashMap<ValueId, ValueId>,
}

impl Values<'_> {
    fn get(&self, id: ValueId) -> Value {
        let id = self.same.get(&id).copied().unwrap_or(id);
        if let Some(value) = self.read.get(&id) {
            return value.clone();
        }
        if let Some(constant) = self.graph.as_constant(self.graph.origin(id)) {
            return constant.to_value(&self.graph.linkage);
        }
        let operands: Vec<Value> = self.graph[id].args.iter().map(|arg| self.get(*arg)).collect();
        self.graph.compute(id, &operands).expect("a folded condition is pure")
    }
}

/// # Safety
/// `saved` is what the stub made of the frame at this exit.
unsafe fn read_inputs<'a>(unit: &'a Unit, exit: &Exit, saved: *const Saved) -> Values<'a> {
    let mut values = Values { graph: &unit.graph, read: FxHashMap::default(), same: FxHashMap::default() };
    let mut inputs = exit.inputs.to_vec();
    // Planted fault.
    if unit.options.fault == Some(Fault::BailoutLocation) {
        let mut ints = inputs.iter_mut().filter(|input| input.repr == Repr::Int32);
        if let (Some(first), Some(second)) = (ints.next(), ints.next()) {
            std::mem::swap(&mut first.location, &mut second.location);
        }
    }
    for Input { value, location, repr } in inputs {
        // SAFETY: the allocator put the value there.
        let bits = unsafe {
            match (location, repr) {
                (Location::Same(same), _) => {
                    values.same.insert(value, same);
                    continue;
                }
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
        let read = match repr {
            // Planted fault.
            Repr::Int32 if unit.options.fault == Some(Fault::BailoutUnsigned) => Value::from(bits as u32),
            Repr::Int32 => Value::int32(bits as i32),
            Repr::Float64 => Value::number(f64::from_bits(bits)),
            Repr::Float32 => Value::number(f32::from_bits(bits as u32).into()),
            Repr::Bool => Value::boolean(bits != 0),
            // SAFETY: the ownership checker has shown that what an exit reads is alive.
            Repr::Boxed => Value::clone(&*unsafe { helpers::borrow(bits) }),
        };
        values.read.insert(value, read);
    }
    values
}

/// Gives what the unit is to return.
///
/// # Safety
/// Only the unit's own stub calls it.
pub unsafe extern "sysv64" fn leave(unit: &Unit, index: u32, saved: *const Saved) -> u64 {
    let (graph, exit) = (&unit.graph, &unit.loaded().exits[index as usize]);
    let inst = &graph[exit.at];
    // SAFETY: the stub has just saved the registers.
    let values = unsafe { read_inputs(unit, exit, saved) };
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
        let frames = evaluator::rebuild_frames(graph, resume, |value| values.get(value));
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
        (unit.on_bailout)(unit.realm(), Bailout { graph, at: exit.at, cause, frames })
    })
}
