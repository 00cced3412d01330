//! The scopes and hidden variables of functions, methods and classes.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};

use super::Resolver;
use crate::bytecode::{DeclarationKind, FunctionKind, Local};
use crate::frontend::Goal;
use crate::frontend::scopes::*;
use crate::frontend::syntax::{
    constructor_of, has_simple_parameters, instance_fields, method_of, private_methods, private_names,
};

/// What sets one function apart from another, besides its parameters and body.
#[derive(Clone, Copy, Default)]
struct Role<'a> {
    kind: FunctionKind,
    is_arrow: bool,
    says_strict: bool,
    callable_from: u32,
    own_name: Option<&'a str>,
    home: Option<VariableId>,
    fields: Option<VariableId>,
}

impl Role<'_> {
    fn method(home: VariableId, callable_from: u32) -> Self {
        Role { kind: FunctionKind::Method, home: Some(home), callable_from, ..Role::default() }
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn script(&mut self, program: &Program<'a>) {
        self.open_function(Role { kind: FunctionKind::Script, ..Role::default() }, program.span);
        self.visit_statements(&program.body);
    }

    pub(super) fn plain_function(&mut self, function: &Function<'a>) {
        let mut role = Role { callable_from: function.span.start, ..Role::default() };
        let is_plain = !function.generator && !function.r#async;
        if !is_plain {
            role.kind = FunctionKind::Method;
        }
        let name = function.id.as_ref().map(|identifier| identifier.name.as_str());
        match name.filter(|_| function.is_declaration()) {
            // What the `Function` constructor makes has a name, and no binding of it.
            None if matches!(self.goal, Goal::Function { .. }) && self.function().parent.is_none() => {}
            None => role.own_name = name,
            Some(name) => {
                let scope = self.scope();
                role.callable_from = self.out.scopes[scope].start;
                self.note_write(name, Some(function.span));
                if scope == self.function().body {
                    self.declare_name(name, DeclarationKind::Function, 0);
                } else {
                    self.declare(scope, name, VariableKind::Let);
                    if !self.strict && is_plain {
                        self.block_functions.push((name, scope, function.span));
                    }
                }
            }
        }
        self.written_function(function, role);
    }

    pub(super) fn arrow(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        let role = Role {
            kind: FunctionKind::Method,
            is_arrow: true,
            says_strict: arrow.has_use_strict_directive(),
            callable_from: arrow.span.start,
            ..Role::default()
        };
        self.inside_function(role, arrow.span, |this| {
            this.parameters(&arrow.params);
            this.visit_arrow_function_body(&arrow.body);
        });
    }

    pub(super) fn object(&mut self, object: &ObjectExpression<'a>) {
        self.block(object.span, |this| {
            let home = this.add_hidden("home object");
            this.out.hidden_at.insert(object.span, home);
            for member in &object.properties {
                let Some(property) = member.as_property() else {
                    this.visit_object_property_kind(member);
                    continue;
                };
                this.visit_property_key(&property.key);
                match method_of(property) {
                    Some(method) => this.written_function(method, Role::method(home, method.span.start)),
                    None => this.visit_expression(&property.value),
                }
            }
        });
    }

    pub(super) fn class(&mut self, class: &Class<'a>) {
        let name = class.id.as_ref().map(|identifier| identifier.name.as_str());
        if let Some(name) = name.filter(|_| class.is_declaration()) {
            self.declare_name(name, DeclarationKind::Let, class.span.end);
            self.note_write(name, None);
        }
        let was_strict = std::mem::replace(&mut self.strict, true);
        self.block(class.span, |this| {
            // No code of the class runs before the closing brace, where its own name is bound.
            let brace = class.span.end - 1;
            if let Some(name) = name {
                this.declare_name(name, DeclarationKind::Const, brace);
            }
            let (constructor, prototype) = (this.add_hidden("class"), this.add_hidden("prototype"));
            for name in private_names(class) {
                this.declare(this.scope(), name, VariableKind::Hidden);
            }
            let initializes =
                instance_fields(class).next().is_some() || private_methods(class).next().is_some();
            let fields = initializes.then(|| this.add_hidden("fields"));
            this.out.class_at.insert(class.span, ClassVariables { constructor, prototype, fields });
            let (instance_role, static_role) =
                (Role::method(prototype, brace), Role::method(constructor, brace));

            if let Some(heritage) = &class.heritage {
                this.visit_expression(&heritage.expression);
            }
            let kind =
                if class.heritage.is_some() { FunctionKind::DerivedClass } else { FunctionKind::BaseClass };
            let role = Role { kind, fields, ..instance_role };
            match constructor_of(class) {
                Some(written) => this.written_function(written, role),
                None => this.inside_function(role, class.span, |_| {}),
            }
            for element in &class.body.body {
                this.class_element(element, instance_role, static_role);
            }
            if fields.is_some() {
                this.inside_function(instance_role, class.body.span, |this| {
                    for method in private_methods(class) {
                        this.use_hidden(this.function().receiver.this, method.span.start);
                        this.use_hidden(this.out.hidden_at[&method.span], method.span.start);
                        this.visit_property_key(&method.key);
                    }
                    for field in instance_fields(class) {
                        this.field_value(field);
                    }
                });
            }
        });
        self.strict = was_strict;
    }

    fn class_element(&mut self, element: &ClassElement<'a>, instance_role: Role<'a>, static_role: Role<'a>) {
        match element {
            ClassElement::MethodDefinition(method) if !method.kind.is_constructor() => {
                self.visit_property_key(&method.key);
                if method.key.is_private_identifier() && !method.r#static {
                    let function = self.add_hidden("private method");
                    self.out.hidden_at.insert(method.span, function);
                }
                self.written_function(
                    &method.value,
                    if method.r#static { static_role } else { instance_role },
                );
            }
            ClassElement::PropertyDefinition(field) => {
                self.visit_property_key(&field.key);
                if field.computed {
                    let key = self.add_hidden("field key");
                    self.out.hidden_at.insert(field.span, key);
                }
                if field.r#static {
                    self.inside_function(static_role, field.span, |this| this.field_value(field));
                }
            }
            ClassElement::StaticBlock(block) => {
                self.inside_function(static_role, block.span, |this| this.visit_statements(&block.body));
            }
            _ => {}
        }
    }

    fn field_value(&mut self, field: &PropertyDefinition<'a>) {
        self.use_hidden(self.function().receiver.this, field.span.start);
        self.use_hidden(self.out.hidden_at.get(&field.span).copied(), field.span.start);
        if field.key.is_private_identifier() {
            self.visit_property_key(&field.key);
        }
        if let Some(value) = &field.value {
            self.visit_expression(value);
        }
    }

    fn written_function(&mut self, function: &Function<'a>, role: Role<'a>) {
        let role = Role { says_strict: function.has_use_strict_directive(), ..role };
        self.inside_function(role, function.span, |this| {
            this.parameters(&function.params);
            let statements = function.body.as_ref().map_or(&[][..], |body| &body.statements);
            for statement in statements {
                this.visit_statement(statement);
            }
            this.declare_arguments(&function.params);
            if function.params.is_empty()
                && function.params.rest.is_none()
                && !function.generator
                && !function.r#async
            {
                this.argument_uses.candidates.push(this.out.scopes[this.scope()].function);
            }
            if let Some(call) = statements.iter().find(|statement| is_super_call(statement)) {
                let variable = this.function().receiver.this;
                this.out.variables[variable].initialized = call.span().end..u32::MAX;
            }
        });
    }

    fn inside_function(&mut self, role: Role<'a>, span: Span, walk: impl FnOnce(&mut Self)) {
        let (scope, strict, control) = (self.scope, self.strict, std::mem::take(&mut self.control));
        self.strict |= role.says_strict;
        let function = self.open_function(role, span);
        self.out.function_at.insert(span, function);
        let this = self.function().receiver.this;
        if role.kind == FunctionKind::DerivedClass {
            self.out.variables[this].initialized = 0..0;
        }
        if role.kind == FunctionKind::DerivedClass || role.fields.is_some() {
            self.use_hidden(this, span.start);
            self.use_hidden(role.fields, span.start);
        }
        walk(self);
        (self.scope, self.strict, self.control) = (scope, strict, control);
    }

    fn open_function(&mut self, role: Role<'a>, span: Span) -> FunctionId {
        let id = self.out.functions.next_key();
        let parent = self.scope.map(|scope| self.out.scopes[scope].function);
        let outer = self.open_scope(id, span.start);
        let receiver = match parent.filter(|_| role.is_arrow) {
            Some(parent) => self.out.functions[parent].receiver,
            None => {
                let entry =
                    [("this", Local::THIS), ("new.target", Local::NEW_TARGET), ("callee", Local::CALLEE)];
                let [this, new_target, callee] = entry.map(|(name, local)| {
                    let variable = self.add_hidden(name);
                    self.out.variables[variable].arrives_in = Some(local);
                    variable
                });
                Receiver { this, new_target, callee, home: role.home, fields: role.fields }
            }
        };
        if let Some(name) = role.own_name {
            let variable = self.declare(outer, name, VariableKind::Callee);
            self.out.variables[variable].arrives_in = Some(Local::CALLEE);
        }
        let parameters = self.open_scope(id, span.start);
        self.out.functions.push(FunctionScopes {
            parent,
            kind: role.kind,
            strict: self.strict,
            callable_from: role.callable_from,
            receiver,
            outer,
            parameters,
            body: parameters,
            arguments: None,
            argument_array: None,
            maps_arguments: false,
            captures: Vec::new(),
        })
    }

    /// Declares the parameters, and leaves the walk in the scope of the body.
    fn parameters(&mut self, parameters: &FormalParameters<'a>) {
        let (scope, is_simple) = (self.scope(), has_simple_parameters(parameters));
        for (local, parameter) in (Local::FIRST_PARAMETER.0..).zip(&parameters.items) {
            for identifier in parameter.pattern.get_binding_identifiers() {
                let variable = self.declare(scope, identifier.name.as_str(), VariableKind::Parameter);
                let variable = &mut self.out.variables[variable];
                if is_simple {
                    variable.arrives_in = Some(Local(local));
                } else {
                    variable.initialized.start = parameter.span.end;
                }
            }
        }
        if let Some(rest) = &parameters.rest {
            for identifier in rest.rest.argument.get_binding_identifiers() {
                let variable = self.declare(scope, identifier.name.as_str(), VariableKind::Parameter);
                self.out.variables[variable].initialized.start = rest.span.end;
            }
        }
        if !is_simple {
            self.visit_formal_parameters(parameters);
            let function = self.out.scopes[scope].function;
            self.out.functions[function].body = self.open_scope(function, parameters.span.end);
        }
    }

    /// A `var arguments` starts as the object. A parameter or a lexical name hides it.
    fn declare_arguments(&mut self, parameters: &FormalParameters) {
        let id = self.out.scopes[self.scope()].function;
        let FunctionScopes { parameters: scope, body, .. } = self.out.functions[id];
        let is_redeclared = self.out.scopes[body].names.contains_key("arguments");
        let arguments = self.declare(scope, "arguments", VariableKind::Var);
        let variable = &mut self.out.variables[arguments];
        if variable.kind == VariableKind::Var {
            variable.arrives_in = Some(Local(Local::FIRST_PARAMETER.0 + parameters.items.len() as u32));
            variable.uses += u32::from(is_redeclared);
            let function = &mut self.out.functions[id];
            function.arguments = Some(arguments);
            function.maps_arguments = !function.strict && body == scope && !parameters.items.is_empty();
        }
    }
}

fn is_super_call(statement: &Statement) -> bool {
    matches!(statement, Statement::ExpressionStatement(statement) if statement.expression.is_super_call_expression())
}
