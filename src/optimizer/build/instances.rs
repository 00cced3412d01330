//! `instanceof`, by the shapes of the objects that it has been asked about.
//!
//! A shape fixes an object's prototype. So once the function and the prototypes on the way are guarded, each shape
//! has one answer, and the operation is a test of the shape.

use smallvec::SmallVec;

use super::properties::MAX_PROTOTYPES;
use super::{Builder, Next};
use crate::bytecode::HAS_INSTANCE_NAME;
use crate::ir::{BailoutKind, Constant, Data, Lookup, ObjectId, Opcode, Role, ShapeId, ValueId, text};
use crate::runtime::{self, Kinds};

/// The objects whose shapes an answer depends on, each with the shape that it has now.
type Chain = Vec<(ObjectId, ShapeId)>;

type Shapes = SmallVec<[ShapeId; 4]>;

impl Builder<'_> {
    pub(super) fn instance_of(&mut self) -> Option<Next> {
        let (realm, operand) = (self.request.realm, self.operand(1));
        let function = match self.seen().callee() {
            _ if self.is_known_function(operand) => self.predicted_function(operand)?,
            runtime::Callee::One { function, .. } => function?,
            _ => return None,
        };
        let (seen, reason) = (self.seen().operand_shapes()?, self.guess_shape()?);
        let identity_reason = self.guess(BailoutKind::Identity).filter(|_| function.code().is_some())?;
        let linked = self.graph.linkage.link_object(realm, &function);
        let mut chain = self.chain_to_standard_has_instance(linked)?;

        let constant = self.guard_identity(operand, &function, identity_reason);
        self.known_callee(constant);
        let ancestor = self.guard_prototype_property(constant, &function, reason)?;
        let ancestor = self.graph.linkage.link_object(realm, &ancestor);
        let (mut instances, mut others) = (Shapes::new(), Shapes::new());
        for shape in seen {
            let shape = self.graph.linkage.link_shape(realm, &shape);
            if self.inherits(shape, ancestor, &mut chain)? { &mut instances } else { &mut others }
                .push(shape);
        }
        // The function's own shape has been guarded.
        for &(object, shape) in &chain[1..] {
            let object = self.graph.constant(Constant::Object(object));
            self.guard_shape(object, shape, reason);
        }
        let value = self.operand(0);
        Some(self.answer_by_shape(value, instances, others, reason))
    }

    fn answer_by_shape(
        &mut self,
        value: ValueId,
        instances: Shapes,
        others: Shapes,
        reason: BailoutKind,
    ) -> Next {
        let may_be_primitive = !self.expected(0).within(Kinds::OBJECT) || instances.len() + others.len() == 0;
        let mut arms = Vec::from([(instances, true), (others, false)]);
        arms.retain(|(shapes, _)| !shapes.is_empty());
        let (last, mut finished) = (if may_be_primitive { None } else { arms.pop() }, Vec::new());
        for (shapes, answer) in arms {
            let has_one = self.emit_with(Opcode::HasShape, Data::Shapes(shapes), &[value]);
            self.when(has_one, &mut finished, |builder| builder.give_truth(answer));
        }
        match &last {
            Some((shapes, _)) => {
                _ = self.guard(Opcode::GuardShape, Data::Shapes(shapes.clone()), &[value], reason)
            }
            None => self.guard_primitive(value, reason),
        }
        self.give_truth(last.is_some_and(|(_, answer)| answer));
        finished.push(self.take_path());
        self.merge_returns(finished)
    }

    /// From the function up to `Function.prototype`, if none of them has its own `Symbol.hasInstance`.
    fn chain_to_standard_has_instance(&mut self, mut object: ObjectId) -> Option<Chain> {
        let mut chain = Chain::new();
        while self.graph.linkage.object(object).role != Some(Role::FunctionPrototype) {
            let shape = self.shape_now(object);
            let lookup = self.graph.linkage.link_property(shape, &text(HAS_INSTANCE_NAME))?;
            if lookup != Lookup::Absent || chain.len() == MAX_PROTOTYPES {
                return None;
            }
            chain.push((object, shape));
            object = self.graph.linkage.shape(shape).prototype?;
        }
        Some(chain)
    }

    /// `None` if the prototypes end short of `Object.prototype`, as they do at a proxy.
    fn inherits(&mut self, mut shape: ShapeId, ancestor: ObjectId, chain: &mut Chain) -> Option<bool> {
        for _ in 0..MAX_PROTOTYPES {
            let prototype = self.graph.linkage.shape(shape).prototype?;
            if prototype == ancestor
                || self.graph.linkage.object(prototype).role == Some(Role::ObjectPrototype)
            {
                return Some(prototype == ancestor);
            }
            shape = self.shape_now(prototype);
            if !chain.contains(&(prototype, shape)) {
                chain.push((prototype, shape));
            }
        }
        None
    }
}
