//! The model of `instanceof`, for a closure that leaves it to the standard rule.

use super::run::Machine;
use crate::bytecode::HAS_INSTANCE_NAME;
use crate::ir::meaning::Domain;
use crate::ir::{Callee, Constant, Lookup, ObjectId, Prim, Role, term, text};
use crate::runtime::Kinds;
use crate::validator::failure::Checked;
use crate::validator::heap::{Heap, Recipe};
use crate::validator::logic::Term;
use crate::validator::session::Session;

impl Session<'_> {
    pub(super) fn instance_of(&mut self, machine: &Machine, value: Term, function: Term) -> Checked<Term> {
        let (heap, function) = (&machine.heap, self.prover.preferred(function));
        // A bound function or a proxy would ask its target.
        if machine.is_virtual(function) || !matches!(self.callee_of(function)?, Callee::Closure(_)) {
            return Err(self.unmodelled("its right operand is no closure of the heap"));
        }
        self.require_standard_has_instance(heap, function, 0)?;
        let is_object = self.has_kind(value, Kinds::OBJECT);
        if self.decide(is_object) == Some(false) {
            return Ok(self.prover.constant(&Constant::boolean(false)));
        }
        let prototype = self.inherited(heap, function, &text("prototype"), 0)?;
        let Some(ancestor) = self.linked_object(prototype) else {
            return Err(self.unmodelled("the function's `prototype` could be any value"));
        };
        let inherits = match machine.virtuals.get(&value) {
            None => self.inherits(heap, value, ancestor, 0)?,
            Some(thing) => {
                let shape =
                    if thing.recipe == Recipe::Array { self.linkage.array_shape() } else { thing.shape };
                let first = shape.and_then(|shape| self.linkage.shape(shape).prototype);
                let first = first.ok_or_else(|| self.unmodelled("the new thing's prototype is not known"))?;
                self.is_or_inherits(heap, first, ancestor, 0)?
            }
        };
        Ok(self.prover.apply(Prim::BoxBool, &[inherits]))
    }

    fn linked_object(&self, value: Term) -> Option<ObjectId> {
        match self.prover.terms.as_constant(self.prover.preferred(value))? {
            Constant::Object(object) => Some(*object),
            _ => None,
        }
    }

    fn require_standard_has_instance(&mut self, heap: &Heap, object: Term, depth: usize) -> Checked {
        let (linkage, name) = (self.linkage, text(HAS_INSTANCE_NAME));
        if self
            .linked_object(object)
            .is_some_and(|id| linkage.object(id).role == Some(Role::FunctionPrototype))
        {
            return Ok(());
        }
        let passes_on = |shape| {
            linkage.shape(shape).lookup(&name) == Some(Lookup::Absent)
                && linkage.shape(shape).prototype.is_some()
        };
        for shape in self.shapes_of(heap, object, passes_on)? {
            let prototype = self.prototype_of(shape, depth)?.expect("only such a shape suits");
            self.require_standard_has_instance(heap, prototype, depth + 1)?;
        }
        Ok(())
    }

    /// A proxy's shape has no prototype, so no trap is passed over.
    fn inherits(&mut self, heap: &Heap, object: Term, ancestor: ObjectId, depth: usize) -> Checked<Term> {
        let (linkage, mut result) = (self.linkage, None);
        for shape in self.shapes_of(heap, object, |shape| linkage.shape(shape).prototype.is_some())? {
            let test = heap.has_shape(self.prover, linkage, object, &[shape]);
            if self.prover.known(test) == Some(false) {
                continue;
            }
            let prototype =
                self.prototype_of(shape, depth)?.and_then(|prototype| self.linked_object(prototype));
            let prototype = prototype.expect("only such a shape suits");
            let answer = match self.is_or_inherits(heap, prototype, ancestor, depth + 1) {
                Err(_) if self.decide(test) == Some(false) => continue,
                answer => answer?,
            };
            let p = &mut *self.prover;
            result = Some(result.map_or(answer, |others: Term| term!(p, (Ite test answer others))));
        }
        result.ok_or_else(|| self.unmodelled("the object has no shape"))
    }

    fn is_or_inherits(
        &mut self,
        heap: &Heap,
        object: ObjectId,
        ancestor: ObjectId,
        depth: usize,
    ) -> Checked<Term> {
        if object == ancestor || self.linkage.object(object).role == Some(Role::ObjectPrototype) {
            return Ok(self.prover.truth(object == ancestor));
        }
        let object = self.prover.object(object);
        self.inherits(heap, object, ancestor, depth)
    }
}
