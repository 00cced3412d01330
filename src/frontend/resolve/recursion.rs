//! A local function that calls itself by the name of its variable.
//!
//! ```js
//! const walk = (node) => node && walk(node.next);
//! ```
//!
//! If the variable is written once, and with this function, the name inside can only mean the function itself. It is
//! then resolved as a function expression's own name is. The closure holds no cell that holds the closure, so it is
//! freed by its count, and leaves no cycle.

use oxc_ast::ast::{Expression, Statement};
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};
use rustc_hash::FxHashMap;

use super::Resolver;
use crate::bytecode::Local;
use crate::frontend::scopes::{ScopeId, VariableId, VariableKind};

/// Anything that gives a name a value.
pub(super) struct Write<'a> {
    pub name: &'a str,
    pub scope: ScopeId,
    /// The function that it writes, if it cannot run twice in one call of the function that it is in.
    pub function: Option<Span>,
}

/// What is around the walk, in the innermost function.
#[derive(Clone, Copy, Default)]
pub(super) struct Control {
    pub may_repeat: bool,
    pub is_in_try: bool,
}

pub(super) fn function_span(value: &Expression) -> Option<Span> {
    Some(value.without_parentheses()).filter(|value| value.is_function()).map(GetSpan::span)
}

impl<'a> Resolver<'a> {
    pub(super) fn note_write(&mut self, name: &'a str, function: Option<Span>) {
        self.writes.push(Write { name, scope: self.scope(), function });
    }

    pub(super) fn within(&mut self, control: Control, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.control, control);
        walk(self);
        self.control = outer;
    }

    pub(super) fn in_loop(&mut self, walk: impl FnOnce(&mut Self)) {
        self.within(Control { may_repeat: true, ..self.control }, walk);
    }

    /// The expressions that lead straight to a `return` run once, even in a loop.
    pub(super) fn block_statements(&mut self, statements: &[Statement<'a>]) {
        let mut first_of_end = statements.len();
        if let [before @ .., Statement::ReturnStatement(_)] = statements
            && !self.control.is_in_try
        {
            let is_straight = |statement: &&Statement| matches!(statement, Statement::ExpressionStatement(_));
            first_of_end = before.len() - before.iter().rev().take_while(is_straight).count();
        }
        for (index, statement) in statements.iter().enumerate() {
            let may_repeat = self.control.may_repeat && index < first_of_end;
            self.within(Control { may_repeat, ..self.control }, |this| this.visit_statement(statement));
        }
    }

    /// How many places write each variable.
    pub(super) fn count_writes(&self) -> FxHashMap<VariableId, usize> {
        let written = self.writes.iter().filter_map(|write| self.out.lookup(write.scope, write.name));
        let mut counts = FxHashMap::default();
        for variable in written.chain(self.out.var_of_block_function.values().flatten().copied()) {
            *counts.entry(variable).or_default() += 1;
        }
        counts
    }

    pub(super) fn name_recursive_functions(&mut self, counts: &FxHashMap<VariableId, usize>) {
        let writes = std::mem::take(&mut self.writes);
        // The names that are declared below would hide some of these.
        let written: Vec<Option<VariableId>> =
            writes.iter().map(|write| self.out.lookup(write.scope, write.name)).collect();
        for (write, variable) in writes.iter().zip(written) {
            let Some((span, id)) = write.function.zip(variable) else { continue };
            let variable = &self.out.variables[id];
            // `arguments` can write a parameter, and an inner function can be called twice.
            let is_plain =
                matches!(variable.kind, VariableKind::Var | VariableKind::Let | VariableKind::Const);
            if is_plain && counts[&id] == 1 && variable.owner == self.out.scopes[write.scope].function {
                let outer = self.out.functions[self.out.function_at[&span]].outer;
                let own_name = self.declare(outer, write.name, VariableKind::Callee);
                self.out.variables[own_name].arrives_in = Some(Local::CALLEE);
            }
        }
    }
}
