//! Scopes and variables. A variable is a local, a cell in a local, a captured cell, or a global.

use cranelift_entity::EntityRef;
use oxc_span::Span;

use super::Emitter;
use crate::bytecode::{ErrorKind, Literal, Local, Op, Operation};
use crate::frontend::scopes::{ScopeId, Variable, VariableId, VariableKind};

impl<'t> Emitter<'_, 't> {
    /// Runs `body` in the scope that `resolve` made for this syntax, then frees its locals.
    pub(super) fn in_block(&mut self, span: Span, body: impl FnOnce(&mut Self)) {
        let (outer, locals) = (self.scope, self.code.locals_in_use);
        self.enter(self.scopes.block_at[&span]);
        body(self);
        (self.scope, self.code.locals_in_use) = (outer, locals);
    }

    /// Gives each variable of a scope its local, and its first value where that can be seen.
    pub(super) fn enter(&mut self, scope: ScopeId) {
        self.scope = scope;
        for (id, variable) in self.variables_of(scope) {
            let is_fresh = self.code.next_local_is_fresh();
            let home = match variable.arrives_in {
                Some(local) if !(variable.shared && local == Local::CALLEE) => local,
                _ => self.code.take_local(),
            };
            self.script.homes[id.index()] = home;
            match variable.arrives_in {
                Some(local) if variable.shared => self.emit(Op::GetLocal(local)),
                Some(_) => continue,
                None if variable.checked => self.push(Literal::Uninitialized),
                None if variable.shared => self.push(Literal::Undefined),
                None if variable.kind == VariableKind::Var && scope == self.function.body && !is_fresh => {
                    self.push(Literal::Undefined);
                }
                None => continue,
            }
            self.rebind(id);
        }
    }

    /// Starts a trip of `for (let x of ...)`: closures from the last trip keep their own cells.
    pub(super) fn reset_scope(&mut self) {
        for (id, variable) in self.variables_of(self.scope) {
            if variable.checked || variable.shared {
                self.push(if variable.checked { Literal::Uninitialized } else { Literal::Undefined });
                self.rebind(id);
            }
        }
    }

    /// The same for `for (let i = ...; ; )`, where the values carry over.
    pub(super) fn copy_scope(&mut self) {
        for (id, variable) in self.variables_of(self.scope) {
            if variable.shared && variable.kind == VariableKind::Let {
                self.load(id);
                self.rebind(id);
            }
        }
    }

    fn variables_of(&self, scope: ScopeId) -> impl Iterator<Item = (VariableId, &'t Variable<'t>)> + use<'t> {
        let scopes = self.scopes;
        let all = scopes.scopes[scope].variables.iter().map(|&id| (id, &scopes.variables[id]));
        all.filter(|(_, variable)| variable.uses > 0 || variable.kind != VariableKind::Hidden)
    }

    /// Pops into a new instance of the variable.
    fn rebind(&mut self, id: VariableId) {
        if self.scopes.variables[id].shared {
            self.run(Operation::NewCell);
        }
        self.emit(Op::SetLocal(self.script.homes[id.index()]));
    }

    /// Pushes what the frame holds for a variable: its cell if it is shared, else its value.
    pub(super) fn push_home(&mut self, id: VariableId) {
        match self.scopes.capture_index.get(&(self.id, id)) {
            Some(&index) => self.emit(Op::GetCapture(index)),
            None => self.emit(Op::GetLocal(self.script.homes[id.index()])),
        }
    }

    /// Pushes the variable's value, with no check.
    pub(super) fn load(&mut self, id: VariableId) {
        self.push_home(id);
        if self.scopes.variables[id].shared {
            self.run(Operation::GetCell);
        }
    }

    /// Pops into the variable, with no check.
    pub(super) fn store(&mut self, id: VariableId) {
        if self.scopes.variables[id].shared {
            self.push_home(id);
            self.emit(Op::Bury(1));
            self.run(Operation::SetCell);
        } else {
            self.emit(Op::SetLocal(self.script.homes[id.index()]));
        }
    }

    /// Copies the value this far below the top into a hidden variable, if anything reads that.
    pub(super) fn remember(&mut self, id: VariableId, depth: u32) {
        if self.scopes.variables[id].uses > 0 {
            self.emit(Op::Pick(depth));
            self.store(id);
        }
    }

    pub(super) fn load_checked(&mut self, id: VariableId, offset: u32) {
        self.load(id);
        if self.scopes.needs_check(id, self.id, offset) {
            self.at(offset);
            self.run_named(Operation::CheckInitialized, self.scopes.variables[id].name);
        }
    }

    pub(super) fn lookup(&self, name: &str) -> Option<VariableId> {
        self.scopes.lookup(self.scope, name)
    }

    pub(super) fn read_name(&mut self, name: &str, offset: u32) {
        self.at(offset);
        match (self.lookup(name), name) {
            (Some(id), _) => self.load_checked(id, offset),
            // No script can change or redeclare these three globals.
            (None, "undefined") => self.push(Literal::Undefined),
            (None, "NaN") => self.number(f64::NAN),
            (None, "Infinity") => self.number(f64::INFINITY),
            (None, _) => self.run_named(Operation::GetGlobal, name),
        }
    }

    /// Pops into a name, as `=` does.
    pub(super) fn assign_name(&mut self, name: &str, offset: u32) {
        let Some(id) = self.lookup(name) else { return self.run_named(Operation::SetGlobal, name) };
        if self.scopes.needs_check(id, self.id, offset) {
            self.load_checked(id, offset);
            self.emit(Op::Pop);
        }
        match self.scopes.variables[id].kind {
            VariableKind::Callee if !self.function.strict => self.emit(Op::Pop),
            VariableKind::Callee | VariableKind::Const => {
                self.emit(Op::Pop);
                self.raise(ErrorKind::Type, &format!("assignment to the constant '{name}'"));
            }
            _ => self.store(id),
        }
    }

    /// Pops into a name, as its declaration does.
    pub(super) fn initialize_name(&mut self, name: &str) {
        match self.lookup(name) {
            Some(id) => self.store(id),
            None => self.run_named(Operation::InitGlobal, name),
        }
    }
}
