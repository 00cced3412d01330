//! Closures, and the prologue that sets up `this`, the parameters and `arguments`.

use oxc_ast::ast::{self, ArrowFunctionBody, ArrowFunctionExpression, Expression, FormalParameters};
use oxc_span::Span;

use super::Emitter;
use super::places::{Binding, Target};
use crate::bytecode::{Coroutine, Definition, Function, FunctionKind, Literal, Local, Op, Operation, limits};
use crate::frontend::Rejection;
use crate::frontend::scopes::VariableKind;
use crate::frontend::syntax::{coroutine, has_simple_parameters};

/// The name that an anonymous function takes from the place where it is written.
#[derive(Clone, Copy)]
pub enum Name<'n> {
    Known(&'n str),
    /// The key on top of the stack.
    Computed(Definition),
}

impl Name<'_> {
    pub const NONE: Name<'static> = Name::Known("");
}

impl<'t> Emitter<'_, 't> {
    /// Pushes a value. If it is an anonymous function or class, it gets this name.
    pub(super) fn named_value(&mut self, value: &'t Expression<'t>, name: Name) {
        match value {
            Expression::FunctionExpression(function) => self.written_function(function, name, function.span),
            Expression::ArrowFunctionExpression(arrow) => self.arrow(arrow, name),
            Expression::ClassExpression(class) => self.class(class, name),
            _ => self.value(value),
        }
    }

    /// `text` is the source that the function shows as its own, which for a method has the key.
    pub(super) fn written_function(&mut self, function: &'t ast::Function<'t>, name: Name, text: Span) {
        let name = function.id.as_ref().map_or(name, |own| Name::Known(&own.name));
        let kind = coroutine(function.r#async, function.generator);
        self.closure(function.span, text, name, header(&function.params), |inner| {
            inner.written_prologue(&function.params, kind);
            if let Some(body) = &function.body {
                inner.statements(&body.statements);
            }
        });
    }

    fn arrow(&mut self, arrow: &'t ArrowFunctionExpression<'t>, name: Name) {
        self.closure(arrow.span, arrow.span, name, header(&arrow.params), |inner| {
            inner.written_prologue(&arrow.params, coroutine(arrow.r#async, false));
            match &arrow.body {
                ArrowFunctionBody::FunctionBody(body) => inner.statements(&body.statements),
                expression => {
                    inner.value(expression.to_expression());
                    inner.return_value();
                }
            }
        });
    }

    /// Emits the function that `resolve` found at `span` as a child, and pushes a closure of it.
    pub(super) fn closure(
        &mut self,
        span: Span,
        text: Span,
        name: Name,
        mut header: Function,
        body: impl FnOnce(&mut Emitter<'_, 't>),
    ) {
        // A coroutine takes two levels.
        if self.nesting + 1 >= limits::NESTING {
            let message = format!("functions are nested more than {} deep", limits::NESTING);
            self.script.rejection.get_or_insert(Rejection::limit(message, Span::empty(span.start)));
            return self.push(Literal::Undefined);
        }
        if let Name::Known(name) = name {
            header.name = name.into();
        }
        let id = self.scopes.function_at[&span];
        let mut inner = Emitter::new(self.script, id, header, text, self.nesting + 1);
        body(&mut inner);
        let kind = inner.resumable.as_ref().map(|resumable| resumable.kind);
        let function = inner.finish(text);

        self.at(text.start);
        for &variable in &self.scopes.functions[id].captures {
            self.push_home(variable);
        }
        let child = self.code.function.children.len() as u32;
        self.run(Operation::NewClosure { child, captures: function.captures });
        self.code.function.children.push(function);
        if let Some(kind) = kind {
            self.run(Operation::MakeCoroutine(kind));
        }
        if let Name::Computed(definition) = name {
            self.emit(Op::Pick(0));
            self.emit(Op::Pick(2));
            self.run(Operation::NameFunction(definition));
        }
    }

    /// A generator binds its parameters when it is called. An `async` function does so in its body, so that
    /// an error there rejects its promise.
    fn written_prologue(&mut self, parameters: &'t FormalParameters<'t>, kind: Option<Coroutine>) {
        if kind == Some(Coroutine::Async) {
            self.begin_body(Coroutine::Async);
        }
        self.prologue(Some(parameters));
        if let Some(kind @ (Coroutine::Generator | Coroutine::AsyncGenerator)) = kind {
            self.begin_body(kind);
        }
    }

    /// Opens the function's scopes, and leaves the emitter in that of its body.
    pub(super) fn prologue(&mut self, parameters: Option<&'t FormalParameters<'t>>) {
        let function = self.function;
        let this = &self.scopes.variables[function.receiver.this];
        if function.kind == FunctionKind::DerivedClass {
            self.push(Literal::Uninitialized);
            self.emit(Op::SetLocal(Local::THIS));
        } else if this.uses > 0
            && this.owner == self.id
            && (!function.strict || function.kind == FunctionKind::Script)
        {
            self.emit(Op::GetLocal(Local::THIS));
            self.run(Operation::ToThis);
            self.emit(Op::SetLocal(Local::THIS));
        }
        self.enter(function.outer);
        if function.kind == FunctionKind::BaseClass {
            self.initialize_fields();
        }
        // The rest is copied before a default can change `arguments`.
        let rest = parameters.filter(|parameters| parameters.rest.is_some()).map(|parameters| {
            let count = parameters.items.len() as u32;
            let list = Local(Local::FIRST_PARAMETER.0 + count);
            if self.code.function.collects_rest {
                return list;
            }
            self.emit(Op::GetLocal(list));
            self.push_int(count as i32);
            self.run(Operation::RestArguments);
            self.save()
        });
        self.enter(function.parameters);
        match parameters {
            Some(parameters) if !has_simple_parameters(parameters) => self.bind_parameters(parameters, rest),
            Some(parameters) if function.maps_arguments => self.map_arguments(parameters),
            _ => {}
        }
    }

    fn bind_parameters(&mut self, parameters: &'t FormalParameters<'t>, rest: Option<Local>) {
        for (local, parameter) in (Local::FIRST_PARAMETER.0..).zip(&parameters.items) {
            let target = Target::Pattern(&parameter.pattern, Binding::Initialize);
            self.bind(target, parameter.initializer.as_deref(), |this, _| {
                this.emit(Op::GetLocal(Local(local)))
            });
        }
        if let (Some(parameter), Some(rest)) = (&parameters.rest, rest) {
            let target = Target::Pattern(&parameter.rest.argument, Binding::Initialize);
            self.bind(target, None, |this, _| this.emit(Op::GetLocal(rest)));
        }
        self.enter(self.function.body);
        // A `var` with the name of a parameter starts with its value.
        let scopes = self.scopes;
        for &id in &scopes.scopes[self.function.body].variables {
            let variable = &scopes.variables[id];
            let parameter = scopes.scopes[self.function.parameters].names.get(variable.name);
            if let Some(&parameter) = parameter.filter(|_| variable.kind == VariableKind::Var) {
                self.load(parameter);
                self.store(id);
            }
        }
    }

    fn map_arguments(&mut self, parameters: &FormalParameters) {
        let Some(arguments) = self.function.arguments else { return };
        self.load(arguments);
        for (local, parameter) in (Local::FIRST_PARAMETER.0..).zip(&parameters.items) {
            // Of two parameters with one name, only the last is aliased.
            let variable = parameter.pattern.get_identifier_name().and_then(|name| self.lookup(&name));
            match variable.filter(|&id| self.scopes.variables[id].arrives_in == Some(Local(local))) {
                Some(id) => self.push_home(id),
                None => self.push(Literal::Undefined),
            }
        }
        self.run(Operation::MapArguments(parameters.items.len() as u32));
    }
}

fn header(parameters: &FormalParameters) -> Function {
    Function {
        parameters: parameters.items.len() as u32,
        uses_arguments: parameters.rest.is_some(),
        length: parameters.items.iter().take_while(|parameter| parameter.initializer.is_none()).count()
            as u32,
        ..Function::default()
    }
}
