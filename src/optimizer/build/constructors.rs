//! The operations around a constructor.

use super::Builder;
use crate::bytecode::FunctionKind;
use crate::ir::{BailoutKind, Callee, Constant, Data, Field, Lookup, Opcode, ValueId, text};
use crate::runtime::{self, Intrinsic, Kinds, Object, Target};

impl Builder<'_> {
    pub(super) fn create_this(&mut self) -> Option<ValueId> {
        let constructing = self.graph.constant(Constant::Singleton(Kinds::CONSTRUCTING));
        if self.seen_intrinsic() == Some(Intrinsic::ArrayConstructor) {
            return self.with_callee(0, Callee::Intrinsic(Intrinsic::ArrayConstructor)).map(|_| constructing);
        }
        let callee = self.operand(0);
        let (code, function) = match self.seen().callee() {
            _ if self.is_known_function(callee) => (self.predicted_code(callee)?, None),
            runtime::Callee::One { target: Target::Code(code), function } => (code, function),
            _ => return None,
        };
        if matches!(code.function.kind, FunctionKind::Script | FunctionKind::Method) {
            return None;
        }
        let callee = Callee::Closure(self.graph.linkage.link_code(&code));
        let callee = self.with_callee(0, callee)?;
        if let Some(function) = function {
            self.predict_function(callee, function);
        }
        if code.function.kind == FunctionKind::DerivedClass {
            return Some(constructing);
        }

        let new_target = self.operand(1);
        let (expected, reason) = (self.predicted_function(new_target)?, self.guess_shape()?);
        let prototype = self.guard_prototype_property(new_target, &expected, reason)?;
        let empty = self.graph.linkage.link_empty_shape(self.request.realm, &prototype);
        Some(self.emit_with(Opcode::NewObject, Data::Shape(empty), &[]))
    }

    /// Guards that the function has the shape and the `prototype` that the expected one has now.
    pub(super) fn guard_prototype_property(
        &mut self,
        function: ValueId,
        expected: &Object,
        reason: BailoutKind,
    ) -> Option<Object> {
        let (shape, name) =
            (self.graph.linkage.link_shape(self.request.realm, &expected.shape()), text("prototype"));
        let Lookup::Data { slot, .. } = self.graph.linkage.link_lookup(shape, &name)? else { return None };
        let prototype = expected.slot(slot).as_object()?.clone();
        let function = self.guard_shape(function, shape, reason);
        let loaded = self.emit_with(Opcode::LoadSlot, Data::Field(Field { name, slot }), &[function]);
        self.guard_identity(loaded, &prototype, reason);
        Some(prototype)
    }

    pub(super) fn construct_result(&mut self) -> Option<()> {
        if let Some(returned) = self.guard_boxed_operand(0, Kinds::OBJECT) {
            return self.give(returned);
        }
        let mut finished = Vec::new();
        if self.guard_boxed_operand(0, Kinds::ANY - Kinds::OBJECT).is_none() {
            let (is_object, returned) = (self.has_kinds(0, Kinds::OBJECT), self.operand(0));
            self.when(is_object, &mut finished, |builder| {
                let object = builder.pin(returned, Kinds::OBJECT);
                builder.give(object);
            });
        }
        let this = self.operand(1);
        self.give(this);
        self.rejoin(finished)
    }

    pub(super) fn derived_result(&mut self) -> Option<ValueId> {
        self.guard_boxed_operand(0, Kinds::OBJECT).or_else(|| {
            self.guard_boxed_operand(0, Kinds::UNDEFINED)
                .and_then(|_| self.guard_boxed_operand(1, Kinds::OBJECT))
        })
    }
}
