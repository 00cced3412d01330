//! The operations around a constructor.

use super::Builder;
use crate::bytecode::FunctionKind;
use crate::ir::{Callee, Constant, Data, Field, Lookup, Opcode, ValueId, text};
use crate::runtime::{self, Kinds, Target};

impl Builder<'_> {
    pub(super) fn create_this(&mut self) -> Option<ValueId> {
        let runtime::Callee::One { target: Target::Code(code), function } = self.seen().callee() else {
            return None;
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
            return Some(self.graph.constant(Constant::Singleton(Kinds::CONSTRUCTING)));
        }

        let (realm, name, new_target) = (self.request.realm, text("prototype"), self.operand(1));
        let (expected, reason) = (self.predicted_function(new_target)?, self.guess_shape()?);
        let shape = self.graph.linkage.link_shape(realm, &expected.shape());
        let Lookup::Data { slot, .. } = self.graph.linkage.link_lookup(shape, &name)? else { return None };
        let prototype = expected.slot(slot).as_object()?.clone();
        let new_target = self.guard(
            Opcode::GuardShape,
            Data::Shapes([shape].into_iter().collect()),
            &[new_target],
            reason,
        );
        let loaded = self.emit_with(Opcode::LoadSlot, Data::Field(Field { name, slot }), &[new_target]);
        let identity = Data::Object(self.graph.linkage.link_object(realm, &prototype));
        self.guard(Opcode::GuardObject, identity, &[loaded], reason);
        let empty = self.graph.linkage.link_empty_shape(realm, &prototype);
        Some(self.emit_with(Opcode::NewObject, Data::Shape(empty), &[]))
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
