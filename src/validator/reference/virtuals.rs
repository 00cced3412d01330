//! The operations that look at a virtual thing, or change it, without making it escape.

use std::rc::Rc;

use super::run::{Machine, Modelled};
use crate::bytecode::Operation;
use crate::ir::meaning;
use crate::ir::{Constant, Lookup, Repr, Text, text};
use crate::runtime::{Kinds, MAX_STRING_LENGTH};
use crate::validator::failure::Checked;
use crate::validator::heap::Recipe;
use crate::validator::logic::Term;
use crate::validator::session::Session;

impl Session<'_> {
    /// The way in to the models, which see a virtual thing only if all that they do is pass it on.
    pub(super) fn operate(
        &mut self,
        machine: &mut Machine,
        operation: Operation,
        operands: &[Term],
    ) -> Checked<Modelled> {
        use Operation::*;
        if let Some(joined) = self.join_constants(operation, operands) {
            return Ok(Modelled::Gives(joined));
        }
        let allocates =
            matches!(operation, NewObject | NewArray(_) | NewCell | NewClosure { .. } | CreateThis);
        self.may_pair = allocates && self.allocates_at(machine);
        let mut operands = operands.to_vec();
        if operands.iter().any(|operand| machine.is_virtual(*operand)) {
            if let Some(modelled) = self.on_virtual(machine, operation, &operands)? {
                return Ok(modelled);
            }
            if self.may_pair || !allocates || operation == CreateThis {
                operands = self.escape_all(machine, &operands)?;
            }
        }
        let modelled = self.model(machine, operation, &operands);
        if let Some((identity, thing)) = self.newborn.take() {
            Rc::make_mut(&mut machine.virtuals).insert(identity, thing);
        }
        modelled
    }

    fn join_constants(&mut self, operation: Operation, operands: &[Term]) -> Option<Term> {
        let (Operation::Add, &[a, b]) = (operation, operands) else { return None };
        let [Some(Constant::String(a)), Some(Constant::String(b))] =
            [a, b].map(|term| self.prover.terms.as_constant(term))
        else {
            return None;
        };
        let joined = (a.len() + b.len() <= MAX_STRING_LENGTH).then(|| [&a[..], &b[..]].concat())?;
        Some(self.prover.constant(&Constant::String(joined.into())))
    }

    /// Whether the optimized graph has an allocation for the reference's next instruction. It is only a
    /// guide to what to pair, which a thorough proof does without.
    pub(super) fn allocates_at(&self, machine: &Machine) -> bool {
        let sites: Vec<_> = machine.frames.iter().map(|frame| (frame.function, frame.pc)).collect();
        self.prover.is_thorough || self.allocation_sites.contains(&sites)
    }

    /// `None` if the operands must escape first.
    fn on_virtual(
        &mut self,
        machine: &mut Machine,
        operation: Operation,
        operands: &[Term],
    ) -> Checked<Option<Modelled>> {
        use Operation::*;
        for operand in operands {
            if let Some(thing) = machine.virtuals.get(operand) {
                self.assume_class(*operand, thing.recipe);
            }
        }
        let function = machine.frames.last().expect("it is running").specification.function.clone();
        let name =
            operation.string_operand().and_then(|name| function.string(name)).cloned().unwrap_or_default();
        let recipe = machine.virtuals.get(&operands[0]).map(|thing| thing.recipe);
        let field = match (operation, recipe, operands) {
            (StrictEqual | StrictNotEqual, _, &[a, b]) => {
                let truth = Constant::boolean((a == b) == (operation == StrictEqual));
                return Ok(Some(Modelled::Gives(self.prover.constant(&truth))));
            }
            (In | ArgumentsForKey, None, &[key, array, ..])
                if machine.virtuals.get(&array).is_some_and(|thing| thing.recipe == Recipe::Array) =>
            {
                let result =
                    if operation == In { self.prover.constant(&Constant::boolean(true)) } else { array };
                return Ok(self.present_index(machine, array, key)?.map(|_| Modelled::Gives(result)));
            }
            (
                Typeof | Not | IsNullish | ToThis | CheckCoercible | CheckInitialized(_) | ConstructResult,
                ..,
            )
            | (DerivedResult | ToIterable | GetSuper | InstanceOf | ToArguments | ArgumentsForKey, ..)
            | (Call(_) | CallWithList | Construct(_) | ConstructForwarding, ..) => {
                return Ok(self.pass_on(machine, operation, operands));
            }
            (GetProperty(_), Some(Recipe::Array), &[array]) if name == text("length") => {
                let length = Constant::number(machine.virtuals[&array].fields.len() as f64);
                return Ok(Some(Modelled::Gives(self.prover.constant(&length))));
            }
            (GetProperty(_), Some(Recipe::Array), &[array]) => {
                let facts = self.linkage.array_shape().map(|shape| self.linkage.shape(shape));
                let lacking = facts.filter(|facts| facts.lookup(&name) == Some(Lookup::Absent));
                let Some(prototype) = lacking.and_then(|facts| facts.prototype) else { return Ok(None) };
                let prototype = self.prover.constant(&Constant::Object(prototype));
                return self.inherit(machine, array, prototype, &name);
            }
            (GetProperty(_) | SetProperty(_) | InitProperty(_), Some(Recipe::Object), _) => {
                return self.on_property(machine, operation, &name, operands);
            }
            (GetCell | SetCell, Some(Recipe::Cell), _) => 0,
            (GetElement | SetElement, Some(Recipe::Array), &[array, key, ..]) => {
                let Some(index) = self.present_index(machine, array, key)? else { return Ok(None) };
                index
            }
            _ => return Ok(None),
        };
        if operation.has_result() {
            return Ok(Some(Modelled::Gives(machine.virtuals[&operands[0]].fields[field])));
        }
        machine.virtual_mut(operands[0]).fields[field] = operands[operands.len() - 1];
        Ok(Some(Modelled::Done))
    }

    /// The key as an index of one of the virtual array's elements, which must be no hole.
    fn present_index(&mut self, machine: &Machine, array: Term, key: Term) -> Checked<Option<usize>> {
        if !self.is(key, Kinds::INT32) {
            return Ok(None);
        }
        let index = meaning::from_value(self.prover, key, Repr::Int32);
        let index = self.prover.only_value(index).and_then(|index| usize::try_from(index).ok());
        let fields = &machine.virtuals[&array].fields;
        let Some(index) = index.filter(|index| *index < fields.len()) else { return Ok(None) };
        if !machine.is_virtual(fields[index]) {
            self.require_kind(fields[index], Kinds::ANY - Kinds::HOLE, || "the element".into())?;
        }
        Ok(Some(index))
    }

    /// Runs a model that may hand its operands on whole, and keeps its result if that is all that it did.
    fn pass_on(&mut self, machine: &Machine, operation: Operation, operands: &[Term]) -> Option<Modelled> {
        use Operation::*;
        let mut trial = machine.clone();
        let modelled = self.model(&mut trial, operation, operands);
        self.newborn = None;
        let (modelled, is_call) = (
            modelled.ok()?,
            matches!(operation, Call(_) | CallWithList | Construct(_) | ConstructForwarding),
        );
        let is_harmless = match modelled {
            Modelled::Enters { .. } => true,
            Modelled::Gives(result) if !is_call => {
                let parts = self.prover.terms.cone(&[result], |_| false);
                operands.contains(&result) || !parts.into_iter().any(|part| machine.is_virtual(part))
            }
            _ => false,
        };
        is_harmless.then_some(modelled)
    }

    /// A read of a name that the virtual thing lacks.
    fn inherit(
        &mut self,
        machine: &Machine,
        thing: Term,
        prototype: Term,
        name: &Text,
    ) -> Checked<Option<Modelled>> {
        if let Some(getter) = self.getter(&machine.heap, prototype, name, 1) {
            return Ok(self.pass_on(machine, Operation::Call(0), &[getter, thing]));
        }
        self.inherited(&machine.heap, prototype, name, 1).map(|found| Some(Modelled::Gives(found)))
    }

    fn on_property(
        &mut self,
        machine: &mut Machine,
        operation: Operation,
        name: &Text,
        operands: &[Term],
    ) -> Checked<Option<Modelled>> {
        let (object, value) = (operands[0], operands[operands.len() - 1]);
        let thing = &machine.virtuals[&object];
        let (Some(shape), Some(prototype)) = (thing.shape, thing.prototype) else { return Ok(None) };
        let grown = self
            .transitions
            .get(&(shape, name))
            .copied()
            .filter(|&next| self.linkage.shapes_leading_to(next).is_some());
        let is_field = |slot: u32| (slot as usize) < thing.fields.len();
        match (operation, self.linkage.shape(shape).lookup(name), grown) {
            (Operation::GetProperty(_), Some(Lookup::Data { slot, .. }), _) if is_field(slot) => {
                return Ok(Some(Modelled::Gives(thing.fields[slot as usize])));
            }
            (Operation::GetProperty(_), Some(Lookup::Absent), _) => {
                return self.inherit(machine, object, self.prover.preferred(prototype), name);
            }
            (Operation::SetProperty(_), Some(Lookup::Data { slot, writable: true }), _) if is_field(slot) => {
                machine.virtual_mut(object).fields[slot as usize] = value;
            }
            (Operation::SetProperty(_) | Operation::InitProperty(_), _, Some(next)) => {
                if matches!(operation, Operation::SetProperty(_)) {
                    self.require_no_setter(&machine.heap, shape, name, 0)?;
                }
                let thing = machine.virtual_mut(object);
                thing.shape = Some(next);
                thing.fields.push(value);
            }
            _ => return Ok(None),
        }
        Ok(Some(Modelled::Done))
    }
}
