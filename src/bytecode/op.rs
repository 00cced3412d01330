//! The instructions that move values and control. Everything that computes is an [`Operation`].

use super::Operation;

/// The index of an instruction in its function.
pub type Pc = u32;

/// An index into a function's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConstantId(pub u32);

/// A slot of the frame below the operand stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Local(pub u32);

impl Local {
    /// The closure that is running. It is never written.
    pub const CALLEE: Local = Local(0);
    /// `this`.
    pub const THIS: Local = Local(1);
    /// `undefined` unless the function was called by `new`.
    pub const NEW_TARGET: Local = Local(2);
    /// The other parameters follow it.
    pub const FIRST_PARAMETER: Local = Local(3);

    /// Its place among the slots.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What [`Op::Push`] pushes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Literal {
    /// `undefined`.
    Undefined,
    /// `null`.
    Null,
    /// `true` or `false`.
    Boolean(bool),
    /// An int32.
    Int(i32),
    /// The gap in an array literal.
    Hole,
    /// What a `let`, `const` or `class` binding holds in its temporal dead zone.
    Uninitialized,
    /// A string, or any other number.
    Constant(ConstantId),
}

/// One instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// A plain tag byte is quicker to dispatch on than one packed into an operand's.
#[repr(u8)]
#[non_exhaustive]
pub enum Op {
    /// Pushes the literal.
    Push(Literal),
    /// Drops the top value.
    Pop,
    /// Pushes a copy of the value this far below the top: `Pick(0)` duplicates.
    Pick(u32),
    /// Moves the top value down past this many others: `Bury(1)` swaps.
    Bury(u32),
    /// Pushes a local.
    GetLocal(Local),
    /// Pops into a local.
    SetLocal(Local),
    /// Pushes one of the cells that the closure in [`Local::CALLEE`] captured.
    GetCapture(u32),
    /// Pops the operation's operands, the last one first, and pushes its result if it has one.
    Do(Operation),
    /// Where a hot loop is counted, and where optimized code can be entered. It changes no slot.
    LoopHint,
    /// Goes on at this pc.
    Jump(Pc),
    /// Pops a value and jumps if it is truthy.
    JumpIfTrue(Pc),
    /// Pops a value and jumps if it is falsy.
    JumpIfFalse(Pc),
    /// Pops a value and returns it.
    Return,
    /// Pops a value and throws it.
    Throw,
}

impl Op {
    /// How many values the instruction needs on the stack, and how many it leaves in their place.
    pub fn stack_effect(self) -> (usize, usize) {
        match self {
            Op::Push(_) | Op::GetLocal(_) | Op::GetCapture(_) => (0, 1),
            Op::Pop | Op::SetLocal(_) | Op::JumpIfTrue(_) | Op::JumpIfFalse(_) | Op::Return | Op::Throw => {
                (1, 0)
            }
            Op::Pick(depth) => (depth as usize + 1, depth as usize + 2),
            Op::Bury(depth) => (depth as usize + 1, depth as usize + 1),
            Op::Do(operation) => (operation.operand_count(), usize::from(operation.has_result())),
            Op::LoopHint | Op::Jump(_) => (0, 0),
        }
    }

    /// Where it may jump to.
    pub fn jump_target(self) -> Option<Pc> {
        match self {
            Op::Jump(target) | Op::JumpIfTrue(target) | Op::JumpIfFalse(target) => Some(target),
            _ => None,
        }
    }

    /// Whether the next instruction may follow it.
    pub fn falls_through(self) -> bool {
        !matches!(self, Op::Jump(_) | Op::Return | Op::Throw)
    }

    /// Whether control can go from here to the handler that covers this pc.
    pub fn may_throw(self) -> bool {
        match self {
            Op::Do(operation) => operation.may_throw(),
            Op::Throw => true,
            _ => false,
        }
    }
}
