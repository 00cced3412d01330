//! A unit of bytecode: one function, or one script.

use std::ops::Range;
use std::rc::Rc;

use super::{ConstantId, Local, Op, Pc};

#[derive(Debug, PartialEq)]
pub struct Source {
    pub name: String,
    pub text: String,
}

/// A line and a column in characters, both from 1. Zero means that there is no source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Number(f64),
    /// UTF-16, which may hold lone surrogates.
    String(Rc<[u16]>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FunctionKind {
    Script,
    /// Can be called and constructed.
    #[default]
    Plain,
    /// An arrow, method or accessor: can only be called.
    Method,
    /// Can only be constructed.
    BaseClass,
    DerivedClass,
}

/// An exception raised at a pc in `covers` empties the stack, pushes itself, and goes to `target`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handler {
    pub covers: Range<Pc>,
    pub target: Pc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    Var,
    Function,
    Let,
    Const,
}

/// A global that a script declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub kind: DeclarationKind,
    pub name: ConstantId,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub name: String,
    pub kind: FunctionKind,
    pub strict: bool,
    pub parameters: u32,
    /// The function's `length` property.
    pub length: u32,
    /// Whether a call puts an arguments object in the local after the parameters.
    pub uses_arguments: bool,
    /// All of the locals. Those that a call does not fill start as `undefined`.
    pub locals: u32,
    /// How many cells each closure of this function holds.
    pub captures: u32,
    pub code: Vec<Op>,
    /// One for each instruction.
    pub positions: Vec<Position>,
    pub constants: Vec<Constant>,
    /// Innermost first: the first one that covers a pc takes its exceptions.
    pub handlers: Vec<Handler>,
    pub declarations: Vec<Declaration>,
    pub children: Vec<Rc<Function>>,
    /// The file, and the function's bytes in it.
    pub source: Option<(Rc<Source>, Range<usize>)>,
}

impl Function {
    /// How many locals a call fills: callee, `this`, `new.target`, parameters and `arguments`.
    pub fn entry_locals(&self) -> u32 {
        Local::FIRST_PARAMETER.0 + self.parameters + u32::from(self.uses_arguments)
    }

    pub fn handler_at(&self, pc: Pc) -> Option<Pc> {
        self.handlers.iter().find(|handler| handler.covers.contains(&pc)).map(|handler| handler.target)
    }

    /// The string constant with this id, if it is one.
    pub fn string(&self, id: ConstantId) -> Option<&Rc<[u16]>> {
        match self.constants.get(id.0 as usize)? {
            Constant::String(units) => Some(units),
            Constant::Number(_) => None,
        }
    }
}
