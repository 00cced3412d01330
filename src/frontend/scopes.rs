//! What `resolve` learns about a script: its functions, their scopes, and the variables in them.
//!
//! A name that no scope holds is a global. What the language passes to a function without a name
//! (`this`, `new.target`, the home object of `super`) is a *hidden* variable, so that arrows and
//! methods can capture it like any other.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use oxc_span::Span;
use rustc_hash::FxHashMap;

use crate::bytecode::{DeclarationKind, FunctionKind, Local};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VariableId(u32);
entity_impl!(VariableId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScopeId(u32);
entity_impl!(ScopeId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VariableKind {
    /// Also a function declared at the top of a function, and a plain `catch` parameter.
    Var,
    Parameter,
    /// Also a class, and a function declared in a block.
    Let,
    Const,
    /// A function expression's own name.
    Callee,
    Hidden,
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub kind: VariableKind,
    pub owner: FunctionId,
    /// The local in which a call delivers its first value, if one does.
    pub arrives_in: Option<Local>,
    /// The source offsets at which the variable is plainly past its temporal dead zone.
    pub initialized: Range<u32>,
    pub uses: u32,
    /// Whether some use has to check for the temporal dead zone.
    pub checked: bool,
    /// Whether it lives in a cell, because a closure or an `arguments` object shares it.
    pub shared: bool,
}

pub struct Scope<'a> {
    pub parent: Option<ScopeId>,
    pub function: FunctionId,
    /// The source offset at which its function declarations become closures.
    pub start: u32,
    pub variables: Vec<VariableId>,
    pub names: FxHashMap<&'a str, VariableId>,
}

/// The hidden variables of a function other than an arrow.
#[derive(Clone, Copy)]
pub struct Receiver {
    pub this: VariableId,
    pub new_target: VariableId,
    pub callee: VariableId,
    /// The object whose prototype `super.x` reads.
    pub home: Option<VariableId>,
    /// In a constructor, the closure that defines the class's instance fields.
    pub fields: Option<VariableId>,
}

pub struct FunctionScopes {
    pub parent: Option<FunctionId>,
    pub kind: FunctionKind,
    pub strict: bool,
    /// A source offset that control has reached by the time that the function can be called.
    pub callable_from: u32,
    /// Its own, or for an arrow, that of the function around it.
    pub receiver: Receiver,
    /// Holds the hidden variables and the function's own name.
    pub outer: ScopeId,
    pub parameters: ScopeId,
    /// The same as `parameters`, unless one of those has a default or a pattern.
    pub body: ScopeId,
    pub arguments: Option<VariableId>,
    /// If an array stands in for `arguments`: the one variable through which it is read.
    pub argument_array: Option<VariableId>,
    /// Whether `arguments` aliases the parameters.
    pub maps_arguments: bool,
    /// The variables of outer functions that it, or a function inside it, uses, in capture order.
    pub captures: Vec<VariableId>,
}

/// The hidden variables of a class.
pub struct ClassVariables {
    pub constructor: VariableId,
    pub prototype: VariableId,
    pub fields: Option<VariableId>,
}

#[derive(Default)]
pub struct Scopes<'a> {
    pub variables: PrimaryMap<VariableId, Variable<'a>>,
    pub scopes: PrimaryMap<ScopeId, Scope<'a>>,
    /// The script is the first.
    pub functions: PrimaryMap<FunctionId, FunctionScopes>,
    pub globals: Vec<(&'a str, DeclarationKind)>,
    pub capture_index: FxHashMap<(FunctionId, VariableId), u32>,

    // These are keyed by the span of the syntax that they belong to.
    pub block_at: FxHashMap<Span, ScopeId>,
    pub function_at: FxHashMap<Span, FunctionId>,
    pub class_at: FxHashMap<Span, ClassVariables>,
    /// An object literal as a home object, a field's computed key, or a private method.
    pub hidden_at: FxHashMap<Span, VariableId>,
    /// Sloppy code also assigns a function declared in a block to a `var`, or to a global (`None`).
    pub var_of_block_function: FxHashMap<Span, Option<VariableId>>,
}

impl Scopes<'_> {
    pub fn chain(&self, innermost: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(innermost), |&scope| self.scopes[scope].parent)
    }

    pub fn lookup(&self, from: ScopeId, name: &str) -> Option<VariableId> {
        self.chain(from).find_map(|scope| self.scopes[scope].names.get(name).copied())
    }

    /// Whether a use at this offset, in this function, may find the variable uninitialized.
    pub fn needs_check(&self, variable: VariableId, mut function: FunctionId, mut offset: u32) -> bool {
        let variable = &self.variables[variable];
        while let Some(parent) = self.functions[function].parent.filter(|_| function != variable.owner) {
            offset = self.functions[function].callable_from;
            function = parent;
        }
        !variable.initialized.contains(&offset)
    }
}
