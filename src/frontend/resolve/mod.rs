//! Builds the [`Scopes`] of a script. One walk declares variables and lists their uses. A name can be
//! used above its declaration, so the uses are resolved only afterwards.

use cranelift_entity::EntityRef;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::ScopeFlags;
use rustc_hash::FxHashMap;

use self::arguments::ArgumentUses;
use self::recursion::{Control, Write, function_span};
use super::Goal;
use super::scopes::*;
use crate::bytecode::DeclarationKind;

mod arguments;
mod functions;
mod recursion;

pub fn resolve<'a>(program: &Program<'a>, goal: Goal) -> Scopes<'a> {
    let mut resolver = Resolver {
        goal,
        out: Scopes::default(),
        scope: None,
        strict: program.has_use_strict_directive(),
        case_end: None,
        global_index: FxHashMap::default(),
        named_uses: Vec::new(),
        hidden_uses: Vec::new(),
        block_functions: Vec::new(),
        writes: Vec::new(),
        control: Control::default(),
        argument_uses: ArgumentUses::default(),
    };
    resolver.script(program);
    resolver.hoist_block_functions();
    let writes = resolver.count_writes();
    resolver.name_recursive_functions(&writes);
    resolver.resolve_uses();
    resolver.choose_argument_arrays(&writes);
    resolver.out
}

struct Resolver<'a> {
    goal: Goal,
    out: Scopes<'a>,
    scope: Option<ScopeId>,
    strict: bool,
    /// The scope of the innermost `switch`, and the end of the case that is being walked.
    case_end: Option<(ScopeId, u32)>,
    global_index: FxHashMap<&'a str, usize>,
    named_uses: Vec<(&'a str, ScopeId, u32)>,
    hidden_uses: Vec<(VariableId, ScopeId, u32)>,
    block_functions: Vec<(&'a str, ScopeId, Span)>,
    writes: Vec<Write<'a>>,
    control: Control,
    argument_uses: ArgumentUses<'a>,
}

impl<'a> Resolver<'a> {
    fn scope(&self) -> ScopeId {
        self.scope.expect("the walk starts inside the script's scope")
    }

    fn function(&self) -> &FunctionScopes {
        &self.out.functions[self.out.scopes[self.scope()].function]
    }

    /// Whether a declaration in this scope makes a global. `eval` keeps its lexical ones, and all if it is strict.
    fn is_global(&self, scope: ScopeId, kind: VariableKind) -> bool {
        let script = &self.out.functions[FunctionId::new(0)];
        scope == script.body && (self.goal == Goal::Script || kind == VariableKind::Var && !script.strict)
    }

    fn open_scope(&mut self, function: FunctionId, start: u32) -> ScopeId {
        let scope =
            Scope { parent: self.scope, function, start, variables: Vec::new(), names: FxHashMap::default() };
        *self.scope.insert(self.out.scopes.push(scope))
    }

    fn block(&mut self, span: Span, walk: impl FnOnce(&mut Self)) {
        let outer = self.scope();
        let scope = self.open_scope(self.out.scopes[outer].function, span.start);
        self.out.block_at.insert(span, scope);
        walk(self);
        self.scope = Some(outer);
    }

    fn add_variable(&mut self, scope: ScopeId, name: &'a str, kind: VariableKind) -> VariableId {
        let variable = self.out.variables.push(Variable {
            name,
            kind,
            owner: self.out.scopes[scope].function,
            arrives_in: None,
            initialized: 0..u32::MAX,
            uses: 0,
            checked: false,
            shared: false,
        });
        self.out.scopes[scope].variables.push(variable);
        variable
    }

    fn add_hidden(&mut self, name: &'a str) -> VariableId {
        self.add_variable(self.scope(), name, VariableKind::Hidden)
    }

    /// A second declaration of a name in one scope is the same variable.
    fn declare(&mut self, scope: ScopeId, name: &'a str, kind: VariableKind) -> VariableId {
        if let Some(&known) = self.out.scopes[scope].names.get(name) {
            return known;
        }
        let variable = self.add_variable(scope, name, kind);
        self.out.scopes[scope].names.insert(name, variable);
        variable
    }

    fn declare_global(&mut self, name: &'a str, kind: DeclarationKind) {
        let index = *self.global_index.entry(name).or_insert(self.out.globals.len());
        match self.out.globals.get_mut(index) {
            None => self.out.globals.push((name, kind)),
            Some((_, known @ DeclarationKind::Var)) => *known = kind,
            Some(_) => {}
        }
    }

    /// Declares a name whose temporal dead zone, if it has one, ends at `initialized_from`.
    fn declare_name(&mut self, name: &'a str, kind: DeclarationKind, initialized_from: u32) {
        let (scope, variable_kind) = match kind {
            DeclarationKind::Var | DeclarationKind::Function => (self.function().body, VariableKind::Var),
            DeclarationKind::Let => (self.scope(), VariableKind::Let),
            DeclarationKind::Const => (self.scope(), VariableKind::Const),
        };
        if self.is_global(scope, variable_kind) {
            return self.declare_global(name, kind);
        }
        let variable = self.declare(scope, name, variable_kind);
        if variable_kind != VariableKind::Var {
            // A `switch` can jump over a declaration into a later case.
            let end = self.case_end.filter(|&(switch, _)| switch == scope).map_or(u32::MAX, |(_, end)| end);
            self.out.variables[variable].initialized = initialized_from..end;
        }
    }

    fn declaration(&mut self, declaration: &VariableDeclaration<'a>, loop_subject: Option<&Expression>) {
        let kind = match declaration.kind {
            VariableDeclarationKind::Var => DeclarationKind::Var,
            VariableDeclarationKind::Let => DeclarationKind::Let,
            _ => DeclarationKind::Const,
        };
        for declarator in &declaration.declarations {
            let initialized_from = match (loop_subject, &declarator.init) {
                (Some(subject), _) => subject.span().end,
                // In `const f = () => f()`, nothing can call the closure before `f` holds it.
                (_, Some(value)) if value.is_function() => value.span().start,
                _ => declarator.span.end,
            };
            // A lexical declaration has a new variable each time that it runs.
            let runs_once = kind != DeclarationKind::Var || !self.control.may_repeat;
            let is_whole = declarator.id.is_binding_identifier() && loop_subject.is_none();
            let function = declarator.init.as_ref().and_then(function_span).filter(|_| runs_once && is_whole);
            for identifier in declarator.id.get_binding_identifiers() {
                self.declare_name(identifier.name.as_str(), kind, initialized_from);
                if declarator.init.is_some() || loop_subject.is_some() {
                    self.note_write(identifier.name.as_str(), function);
                }
                let is_arguments =
                    declarator.init.as_ref().is_some_and(|value| value.is_specific_id("arguments"));
                if is_arguments && is_whole && !self.control.may_repeat {
                    self.argument_uses.aliases.push((identifier.name.as_str(), self.scope()));
                }
            }
            self.visit_variable_declarator(declarator);
        }
    }

    fn for_each(
        &mut self,
        span: Span,
        left: &ForStatementLeft<'a>,
        right: &Expression<'a>,
        body: &Statement<'a>,
    ) {
        self.block(span, |this| {
            match left {
                ForStatementLeft::VariableDeclaration(declaration) => {
                    this.declaration(declaration, Some(right))
                }
                _ => this.visit_for_statement_left(left),
            }
            this.visit_expression(right);
            this.visit_statement(body);
        });
    }

    fn use_hidden(&mut self, variable: impl Into<Option<VariableId>>, offset: u32) {
        let scope = self.scope();
        self.hidden_uses.extend(variable.into().map(|variable| (variable, scope, offset)));
    }

    /// Annex B.3.2: a function in a block is also a `var`, wherever such a `var` would be legal.
    fn hoist_block_functions(&mut self) {
        for (name, block, span) in std::mem::take(&mut self.block_functions) {
            let function = self.out.scopes[block].function;
            let clashes = (self.out.chain(block).skip(1).map(|scope| &self.out.scopes[scope]))
                .take_while(|scope| scope.function == function)
                .filter_map(|scope| scope.names.get(name))
                .any(|&other| {
                    !matches!(self.out.variables[other].kind, VariableKind::Var | VariableKind::Callee)
                });
            if clashes {
                continue;
            }
            let body = self.out.functions[function].body;
            if self.is_global(body, VariableKind::Var) {
                self.declare_global(name, DeclarationKind::Var);
                let (_, kind) = self.out.globals[self.global_index[name]];
                if matches!(kind, DeclarationKind::Var | DeclarationKind::Function) {
                    self.out.var_of_block_function.insert(span, None);
                }
            } else {
                let variable = self.declare(body, name, VariableKind::Var);
                self.out.variables[variable].uses += 1;
                self.out.var_of_block_function.insert(span, Some(variable));
            }
        }
    }

    fn resolve_uses(&mut self) {
        let out = &mut self.out;
        let named = self.named_uses.iter();
        self.hidden_uses.extend(
            named.filter_map(|&(name, scope, offset)| Some((out.lookup(scope, name)?, scope, offset))),
        );
        for &(id, scope, offset) in &self.hidden_uses {
            let mut function = out.scopes[scope].function;
            let checked = out.needs_check(id, function, offset);
            let variable = &mut out.variables[id];
            variable.uses += 1;
            variable.checked |= checked;
            // Closures are flat, so each function on the way to the owner captures the cell too.
            while function != variable.owner && !out.capture_index.contains_key(&(function, id)) {
                variable.shared = true;
                let FunctionScopes { captures, parent, .. } = &mut out.functions[function];
                out.capture_index.insert((function, id), captures.len() as u32);
                captures.push(id);
                function = parent.expect("a variable's owner encloses its uses");
            }
        }
        for function in out.functions.values_mut() {
            function.arguments = function.arguments.filter(|&arguments| out.variables[arguments].uses > 0);
            function.maps_arguments &= function.arguments.is_some();
            if function.maps_arguments {
                for &id in &out.scopes[function.parameters].variables {
                    let variable = &mut out.variables[id];
                    variable.shared |= variable.kind == VariableKind::Parameter;
                }
            }
        }
    }
}

impl<'a> Visit<'a> for Resolver<'a> {
    fn visit_identifier_reference(&mut self, identifier: &IdentifierReference<'a>) {
        self.named_uses.push((identifier.name.as_str(), self.scope(), identifier.span.start));
    }

    fn visit_private_identifier(&mut self, identifier: &PrivateIdentifier<'a>) {
        self.named_uses.push((identifier.name.as_str(), self.scope(), identifier.span.start));
    }

    fn visit_this_expression(&mut self, this: &ThisExpression) {
        self.use_hidden(self.function().receiver.this, this.span.start);
    }

    fn visit_new_target(&mut self, target: &NewTarget) {
        self.use_hidden(self.function().receiver.new_target, target.span.start);
    }

    fn visit_super(&mut self, keyword: &Super) {
        let receiver = self.function().receiver;
        self.use_hidden(receiver.this, keyword.span.start);
        self.use_hidden(receiver.home, keyword.span.start);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        if !call.callee.is_super() {
            self.note_reference_use(&call.callee);
            return walk::walk_call_expression(self, call);
        }
        let Receiver { this, new_target, callee, fields, .. } = self.function().receiver;
        for variable in [Some(this), Some(new_target), Some(callee), fields] {
            self.use_hidden(variable, call.span.start);
        }
        self.visit_arguments(&call.arguments);
    }

    fn visit_tagged_template_expression(&mut self, tagged: &TaggedTemplateExpression<'a>) {
        self.note_reference_use(&tagged.tag);
        walk::walk_tagged_template_expression(self, tagged);
    }

    fn visit_unary_expression(&mut self, unary: &UnaryExpression<'a>) {
        if unary.operator.is_delete() {
            self.note_reference_use(&unary.argument);
        }
        walk::walk_unary_expression(self, unary);
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.note_if_read(expression);
        walk::walk_expression(self, expression);
    }

    fn visit_variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) {
        self.declaration(declaration, None);
    }

    fn visit_block_statement(&mut self, block: &BlockStatement<'a>) {
        self.block(block.span, |this| this.block_statements(&block.body));
    }

    fn visit_try_statement(&mut self, statement: &TryStatement<'a>) {
        self.within(Control { is_in_try: true, ..self.control }, |this| {
            walk::walk_try_statement(this, statement)
        });
    }

    fn visit_if_statement(&mut self, statement: &IfStatement<'a>) {
        self.visit_expression(&statement.test);
        for branch in std::iter::once(&statement.consequent).chain(&statement.alternate) {
            match branch {
                Statement::FunctionDeclaration(function) => {
                    self.block(function.span, |this| this.visit_statement(branch));
                }
                _ => self.visit_statement(branch),
            }
        }
    }

    fn visit_for_statement(&mut self, statement: &ForStatement<'a>) {
        self.in_loop(|this| this.block(statement.span, |this| walk::walk_for_statement(this, statement)));
    }

    fn visit_for_in_statement(&mut self, statement: &ForInStatement<'a>) {
        self.in_loop(|this| {
            this.for_each(statement.span, &statement.left, &statement.right, &statement.body)
        });
    }

    fn visit_for_of_statement(&mut self, statement: &ForOfStatement<'a>) {
        self.in_loop(|this| {
            this.for_each(statement.span, &statement.left, &statement.right, &statement.body)
        });
    }

    fn visit_while_statement(&mut self, statement: &WhileStatement<'a>) {
        self.in_loop(|this| walk::walk_while_statement(this, statement));
    }

    fn visit_do_while_statement(&mut self, statement: &DoWhileStatement<'a>) {
        self.in_loop(|this| walk::walk_do_while_statement(this, statement));
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        let AssignmentTarget::AssignmentTargetIdentifier(target) = &assignment.left else {
            return walk::walk_assignment_expression(self, assignment);
        };
        let is_definition = assignment.operator.is_assign() && !self.control.may_repeat;
        self.note_write(target.name.as_str(), function_span(&assignment.right).filter(|_| is_definition));
        self.visit_identifier_reference(target);
        self.visit_expression(&assignment.right);
    }

    fn visit_simple_assignment_target(&mut self, target: &SimpleAssignmentTarget<'a>) {
        if let SimpleAssignmentTarget::AssignmentTargetIdentifier(identifier) = target {
            self.note_write(identifier.name.as_str(), None);
        }
        walk::walk_simple_assignment_target(self, target);
    }

    fn visit_assignment_target_property_identifier(
        &mut self,
        property: &AssignmentTargetPropertyIdentifier<'a>,
    ) {
        self.note_write(property.binding.name.as_str(), None);
        walk::walk_assignment_target_property_identifier(self, property);
    }

    fn visit_switch_statement(&mut self, statement: &SwitchStatement<'a>) {
        self.visit_expression(&statement.discriminant);
        let outer = self.case_end;
        self.block(statement.span, |this| {
            for case in &statement.cases {
                this.case_end = Some((this.scope(), case.span.end));
                this.visit_switch_case(case);
            }
        });
        self.case_end = outer;
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause<'a>) {
        self.block(clause.span, |this| {
            match clause.param.as_ref().map(|parameter| &parameter.pattern) {
                Some(BindingPattern::BindingIdentifier(identifier)) => {
                    this.declare(this.scope(), identifier.name.as_str(), VariableKind::Var);
                }
                Some(pattern) => {
                    for identifier in pattern.get_binding_identifiers() {
                        this.declare_name(identifier.name.as_str(), DeclarationKind::Let, pattern.span().end);
                    }
                }
                None => {}
            }
            walk::walk_catch_clause(this, clause);
        });
    }

    fn visit_function(&mut self, function: &Function<'a>, _: ScopeFlags) {
        self.plain_function(function);
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.arrow(arrow);
    }

    fn visit_object_expression(&mut self, object: &ObjectExpression<'a>) {
        self.object(object);
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        self.class(class);
    }
}
