//! Asserts the rows of the validator's assumptions that are not about one instruction's result.
//! `ir/assumptions.rs` has the table.

use smallvec::SmallVec;

use super::{Exit, Frame};
use crate::bytecode::{Function, Local, Operation};
use crate::ir::assumptions::{self, Assuming, Assumption};
use crate::ir::concrete::{Concrete, Datum};
use crate::ir::meaning::Domain;
use crate::ir::{
    Callee, Graph, Lookup, ObjectId, Opcode, Prim, Region, Scalar, ShapeId, ValueId, generic_result,
};
use crate::runtime::{self, Key, Kinds, Object, Throw, Value};

/// An instruction that has run, and should give the same if it ran again.
pub(super) struct Reading {
    id: ValueId,
    operands: SmallVec<[Value; 4]>,
    result: Value,
}

/// Real values, and the first row that was false of them.
struct Checker<'a>(Concrete<'a>, Option<Assumption>);

impl<'a> Domain for Checker<'a> {
    type Term = Datum<'a>;

    fn scalar(&mut self, scalar: Scalar) -> Datum<'a> {
        self.0.scalar(scalar)
    }

    fn string(&mut self, string: &'static str) -> Datum<'a> {
        self.0.string(string)
    }

    fn object(&mut self, object: ObjectId) -> Datum<'a> {
        self.0.object(object)
    }

    #[inline(never)]
    fn apply(&mut self, prim: Prim, operands: &[Datum<'a>]) -> Datum<'a> {
        self.0.apply(prim, operands)
    }
}

impl<'a> Assuming for Checker<'a> {
    fn rely_on(&mut self, row: Assumption, fact: Datum<'a>) {
        if !fact.is_true() {
            self.1.get_or_insert(row);
        }
    }
}

fn check(row: Assumption, holds: bool) -> Result<(), Assumption> {
    if holds { Ok(()) } else { Err(row) }
}

fn are_distinct(mut addresses: Vec<usize>) -> bool {
    addresses.sort_unstable();
    addresses.windows(2).all(|pair| pair[0] != pair[1])
}

impl Frame<'_> {
    pub(super) fn check_entry(&self) -> Result<(), Assumption> {
        let graph = &self.program.graph;
        let mut checker = Checker(Concrete(&graph.linkage), None);
        // Nothing about the linkage can change, so once is enough.
        if !self.program.is_linkage_checked.get() {
            assumptions::of_linked_objects(&mut checker, &graph.linkage);
            self.check_linkage()?;
        }
        if let Some(callee) = self.entry.get(Local::CALLEE.index())
            && callee.kind() != Kinds::OPTIMIZED_OUT
        {
            let code = Callee::Closure(graph.frames[Graph::root()].function);
            assumptions::of_entry_callee(&mut checker, &graph.linkage, Datum::Value(callee), code);
        }
        self.program.is_linkage_checked.set(checker.1.is_none());
        checker.1.map_or(Ok(()), Err)
    }

    fn check_linkage(&self) -> Result<(), Assumption> {
        let linkage = &self.program.graph.linkage;
        let objects = linkage.objects().map(|(id, _)| linkage.live_object(id).address());
        check(Assumption::LinkedObjects, are_distinct(objects.collect()))?;
        let shapes = linkage.shapes().map(|(id, _)| linkage.live_shape(id).address());
        check(Assumption::OneShape, are_distinct(shapes.collect()))?;
        for (id, facts) in linkage.objects() {
            if let Some(role) = facts.role {
                let object = linkage.live_object(id);
                // Asking for it installs whatever it lacks, which would change its shape.
                let shape = object.shape();
                check(Assumption::Roles, role.object(self.realm) == *object && object.has_shape(&shape))?;
            }
        }
        Ok(())
    }

    /// Whether the object, which has the shape, is as the linkage says. Each shape is asked about once.
    pub(super) fn shape_facts_hold(&self, object: &Object, shape: ShapeId) -> bool {
        if self.program.checked_shapes[shape].get() {
            return true;
        }
        let linkage = &self.program.graph.linkage;
        let facts = linkage.shape(shape);
        let mut holds = object.class() == facts.class
            && object.prototype().as_ref() == facts.prototype.map(|id| linkage.live_object(id))
            && (!facts.empty || object.shape().property_count() == 0);
        for (name, lookup) in facts.known_properties() {
            let key = Key::of_name(name);
            let property = self.realm.own_property(object, &(&key).into());
            holds &= match (lookup, property, object.lookup(&key)) {
                (Lookup::Absent, None, runtime::Lookup::Absent) => true,
                (Lookup::Data { slot, writable }, Some(own), runtime::Lookup::Found { slot: real, .. }) => {
                    slot == real && !own.attributes.is_accessor() && own.attributes.writable() == writable
                }
                (Lookup::Accessor { slot }, Some(own), runtime::Lookup::Found { slot: real, .. }) => {
                    slot == real && own.attributes.is_accessor() && own.value == object.slot(slot)
                }
                _ => false,
            };
        }
        self.program.checked_shapes[shape].set(holds);
        holds
    }

    /// Reads again what was last read, if the instruction that has just run should have left it alone.
    pub(super) fn check_earlier_readings(&mut self, id: ValueId) -> Result<(), Exit> {
        let graph = &self.program.graph;
        check(Assumption::StackRoom, self.realm.depth.get() == self.depth)?;
        if let Some(load) = &self.last_load {
            if graph.effects(id).interferes(&graph.effects(load.id)) {
                self.last_load = None;
            } else {
                self.check_reading(load, Assumption::SeparateParts)?;
            }
        }
        match &self.last_attribute {
            Some(attribute) => self.check_reading(attribute, Assumption::FixedAttributes),
            None => Ok(()),
        }
    }

    fn check_reading(&self, reading: &Reading, row: Assumption) -> Result<(), Exit> {
        let is_same =
            self.compute(reading.id, &reading.operands).is_ok_and(|now| now.same_value(&reading.result));
        Ok(check(row, is_same)?)
    }

    /// Keeps the latest load, and the latest look at something that never changes.
    pub(super) fn remember_reading(&mut self, id: ValueId, operands: SmallVec<[Value; 4]>, result: &Value) {
        use Opcode::*;
        let opcode = self.program.graph[id].opcode;
        let latest = match opcode {
            GuardClass | GuardCallee | Capture | TypedLength | StringLength | CharCode => {
                &mut self.last_attribute
            }
            _ if opcode.info().reads != Region::Nothing => &mut self.last_load,
            _ => return,
        };
        *latest = Some(Reading { id, operands, result: result.clone() });
    }
}

pub(super) fn check_generic(
    function: &Function,
    operation: Operation,
    operands: &[Value],
    outcome: &Result<Value, Throw>,
) -> Result<(), Assumption> {
    match outcome {
        Ok(result) => {
            let kind = |index: usize| operands.get(index).map_or(Kinds::ANY, Value::kind);
            check(
                Assumption::ResultKinds,
                result.kind().within(generic_result(function, operation, kind(0), kind(1))),
            )
        }
        Err(throw) => {
            let may_throw = operation.may_throw() && !runtime::inert::is_inert_on(operation, operands);
            check(Assumption::CannotThrow, may_throw || throw.catchable().is_none())
        }
    }
}
