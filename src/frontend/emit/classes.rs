//! Classes. One hidden method, which the constructor calls, gives an instance its private methods and fields.
//! Each static field or block is a hidden method too, called once with the class as `this`.

use oxc_ast::ast::{
    Class, ClassElement, MethodDefinition, MethodDefinitionKind, PropertyDefinition, PropertyKey,
};
use oxc_span::{GetSpan, Span};

use super::Emitter;
use super::functions::Name;
use super::literals::{Member, function_name};
use crate::bytecode::{Definition, Function, Literal, Local, Op, Operation};
use crate::frontend::syntax::{constructor_of, instance_fields, private_methods, private_names};

impl<'t> Emitter<'_, 't> {
    pub(super) fn class(&mut self, class: &'t Class<'t>, name: Name) {
        let variables = &self.scopes.class_at[&class.span];
        let name = class.id.as_ref().map_or(name, |own| Name::Known(&own.name));
        self.in_block(class.span, |this| {
            for name in private_names(class) {
                this.run_named(Operation::NewPrivateName, name);
                this.initialize_name(name);
            }
            match constructor_of(class) {
                Some(constructor) => this.written_function(constructor, name, class.span),
                None => this.default_constructor(class, name),
            }
            this.emit(Op::Pick(0));
            match &class.heritage {
                Some(heritage) => this.value(&heritage.expression),
                None => this.push(Literal::Hole),
            }
            this.at(class.span.start);
            this.run(Operation::InitClass);

            // [constructor prototype]
            this.remember(variables.constructor, 1);
            this.remember(variables.prototype, 0);
            for element in &class.body.body {
                this.class_element(element);
            }
            this.emit(Op::Pop);
            if let Some(fields) = variables.fields {
                this.hidden_method(class.body.span, |inner| {
                    for method in private_methods(class) {
                        inner.private_method(method);
                    }
                    for field in instance_fields(class) {
                        inner.field(field);
                    }
                });
                this.store(fields);
            }
            if let Some(own) = &class.id {
                this.emit(Op::Pick(0));
                this.initialize_name(&own.name);
            }
            for element in &class.body.body {
                this.run_static(element);
            }
        });
    }

    fn default_constructor(&mut self, class: &Class, name: Name) {
        let is_derived = class.heritage.is_some();
        let header = Function { uses_arguments: is_derived, ..Function::default() };
        self.closure(class.span, class.span, name, header, |inner| {
            inner.prologue(None);
            if is_derived {
                inner.emit(Op::GetLocal(Local::CALLEE));
                inner.run(Operation::GetPrototype);
                inner.emit(Op::GetLocal(Local::FIRST_PARAMETER));
                inner.emit(Op::GetLocal(Local::NEW_TARGET));
                inner.construct(None);
                inner.store(inner.function.receiver.this);
                inner.initialize_fields();
            }
        });
    }

    /// Defines a method, or evaluates a field's computed key. `[constructor prototype]` stays.
    fn class_element(&mut self, element: &'t ClassElement<'t>) {
        match element {
            ClassElement::MethodDefinition(method) if !method.kind.is_constructor() => {
                let what = definition(method);
                let mut text = method.span;
                if method.r#static {
                    let rest = &method.span.source_text(&self.script.source.text)["static".len()..];
                    text.start = text.end - rest.trim_start().len() as u32;
                }
                if let (PropertyKey::PrivateIdentifier(key), false) = (&method.key, method.r#static) {
                    self.written_function(&method.value, Name::Known(&function_name(what, &key.name)), text);
                    return self.store(self.scopes.hidden_at[&method.span]);
                }
                self.emit(Op::Pick(u32::from(method.r#static)));
                self.define(&method.key, what, false, Member::Method(&method.value, text));
            }
            ClassElement::PropertyDefinition(field) if field.computed => {
                self.key(&field.key);
                self.store(self.scopes.hidden_at[&field.span]);
            }
            _ => {}
        }
    }

    /// `[constructor]` stays.
    fn run_static(&mut self, element: &'t ClassElement<'t>) {
        match element {
            ClassElement::PropertyDefinition(field) if field.r#static => {
                self.hidden_method(field.span, |inner| inner.field(field));
            }
            ClassElement::StaticBlock(block) => {
                self.hidden_method(block.span, |inner| inner.statements(&block.body))
            }
            _ => return,
        }
        self.emit(Op::Pick(1));
        self.at(element.span().start);
        self.run(Operation::Call(0));
        self.emit(Op::Pop);
    }

    fn hidden_method(&mut self, span: Span, body: impl FnOnce(&mut Emitter<'_, 't>)) {
        self.closure(span, span, Name::Known("<initializer>"), Function::default(), |inner| {
            inner.prologue(None);
            body(inner);
        });
    }

    fn private_method(&mut self, method: &MethodDefinition) {
        let PropertyKey::PrivateIdentifier(key) = &method.key else { return };
        self.load(self.function.receiver.this);
        self.read_name(&key.name, key.span.start);
        self.load(self.scopes.hidden_at[&method.span]);
        self.run(Operation::DefinePrivateMethod(definition(method)));
    }

    fn field(&mut self, field: &'t PropertyDefinition<'t>) {
        self.load(self.function.receiver.this);
        let member = field.value.as_ref().map_or(Member::Undefined, Member::Value);
        match self.scopes.hidden_at.get(&field.span) {
            Some(&key) => {
                self.load(key);
                self.member(member, Name::Computed(Definition::Data));
                self.at(field.span.start);
                self.run(Operation::Define { what: Definition::Data, enumerable: true });
            }
            None => self.define(&field.key, Definition::Data, true, member),
        }
    }

    /// Defines the instance fields on `this`, in a constructor whose class has some.
    pub(super) fn initialize_fields(&mut self) {
        let receiver = self.function.receiver;
        if let Some(fields) = receiver.fields {
            self.load(fields);
            self.load(receiver.this);
            self.run(Operation::Call(0));
            self.emit(Op::Pop);
        }
    }
}

fn definition(method: &MethodDefinition) -> Definition {
    match method.kind {
        MethodDefinitionKind::Constructor | MethodDefinitionKind::Method => Definition::Data,
        MethodDefinitionKind::Get => Definition::Getter,
        MethodDefinitionKind::Set => Definition::Setter,
    }
}
