//! A unit of bytecode: one function, or one script.

use std::ops::Range;
use std::rc::Rc;

use super::{ConstantId, Local, Op, Pc};

/// A file of JavaScript or bytecode.
#[derive(Debug, PartialEq)]
pub struct Source {
    /// What messages call it.
    pub name: String,
    /// Its contents.
    pub text: String,
}

/// A line and a column in characters, both from 1. Zero means that there is no source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// An entry in a function's [`constants`](Function::constants).
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// A number that is not written as an int32.
    Number(f64),
    /// UTF-16, which may hold lone surrogates.
    String(Rc<[u16]>),
}

/// How a function may be entered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FunctionKind {
    /// The top-level code of a file.
    Script,
    /// Can be called and constructed.
    #[default]
    Plain,
    /// An arrow, method or accessor: can only be called.
    Method,
    /// The constructor of a class with no `extends`: can only be constructed.
    BaseClass,
    /// The same for a class with `extends`, whose `this` comes from `super()`.
    DerivedClass,
}

/// An exception raised at a pc in `covers` empties the stack, pushes itself, and goes to `target`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handler {
    /// The instructions that it guards.
    pub covers: Range<Pc>,
    /// Its first instruction.
    pub target: Pc,
}

/// The keyword that declares a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    /// `var`.
    Var,
    /// `function`.
    Function,
    /// `let` or `class`.
    Let,
    /// `const`.
    Const,
}

/// A global that a script declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// How it is declared.
    pub kind: DeclarationKind,
    /// Its name.
    pub name: ConstantId,
}

/// The bytecode of one function or script. `spec/bytecode.md` says what it means.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// Empty if it has none. A script has the name of its file.
    pub name: String,
    /// How it may be entered.
    pub kind: FunctionKind,
    /// Whether it is strict code.
    pub strict: bool,
    /// Whether its arithmetic takes BigInts. If not, a BigInt operand is a `TypeError`.
    pub bigints: bool,
    /// How many parameters have a local.
    pub parameters: u32,
    /// The function's `length` property.
    pub length: u32,
    /// Whether a call puts an arguments object in the local after the parameters.
    pub uses_arguments: bool,
    /// With `uses_arguments`: that local gets an array of the arguments past the parameters instead.
    pub collects_rest: bool,
    /// All of the locals. Those that a call does not fill start as `undefined`.
    pub locals: u32,
    /// How many cells each closure of this function holds.
    pub captures: u32,
    /// The instructions, indexed by [`Pc`].
    pub code: Vec<Op>,
    /// One for each instruction.
    pub positions: Vec<Position>,
    /// The numbers and strings that instructions name by [`ConstantId`].
    pub constants: Vec<Constant>,
    /// Innermost first: the first one that covers a pc takes its exceptions.
    pub handlers: Vec<Handler>,
    /// A script's globals.
    pub declarations: Vec<Declaration>,
    /// The functions directly inside it.
    pub children: Vec<Rc<Function>>,
    /// The file, and the function's bytes in it.
    pub source: Option<(Rc<Source>, Range<usize>)>,
}

impl Function {
    /// How many locals a call fills: callee, `this`, `new.target`, parameters and `arguments`.
    pub fn entry_locals(&self) -> u32 {
        Local::FIRST_PARAMETER.0 + self.parameters + u32::from(self.uses_arguments)
    }

    /// Whether the local after the parameters is a list of all the arguments.
    pub(crate) fn lists_all_arguments(&self) -> bool {
        self.uses_arguments && !(self.collects_rest && self.parameters > 0)
    }

    /// Where an exception at this pc goes, if a handler covers it.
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
