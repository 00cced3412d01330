//! The verifier. Every tier may assume these invariants of a function, and of its children:
//!
//! - It is within the [`limits`], and has one position for each instruction.
//! - It has room for the locals that a call fills. Local 0, the callee, is never written.
//! - Every local, capture, constant, child, jump target and handler is in range.
//! - Every constant that names something is a string.
//! - `NewClosure` passes as many cells as its child captures, and the child is not a script.
//! - A script has no captures, parameters or `arguments`, and only a script declares globals.
//! - Each reachable instruction has one stack depth, which is enough for its operands. The depth is
//!   0 at the entry and 1 at a handler.
//! - Control cannot run off the end.
//!
//! Unreachable code, irreducible loops and values left on the stack across merges are all allowed.
//! The types of operands are not checked: the runtime does that.

use super::{Constant, ConstantId, Flow, Function, FunctionKind, Literal, Local, Op, Operation, Pc};

/// The largest function that the verifier accepts.
pub mod limits {
    pub const INSTRUCTIONS: usize = 1 << 24;
    pub const LOCALS: u32 = 1 << 16;
    pub const CAPTURES: u32 = 1 << 16;
    pub const STACK_DEPTH: u32 = 1 << 17;
    /// The runtime makes no longer string, and proofs rely on that.
    pub const STRING_LENGTH: usize = 1 << 27;
    /// Functions inside functions.
    pub const NESTING: usize = 1000;
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in function \"{function}\"{}: {message}", .pc.map(|pc| format!(" at pc {pc}")).unwrap_or_default())]
pub struct VerifyError {
    pub function: String,
    pub pc: Option<Pc>,
    pub message: String,
}

pub fn verify(function: &Function) -> Result<(), VerifyError> {
    let mut pending = vec![(function, 1)];
    while let Some((function, nesting)) = pending.pop() {
        verify_alone(function)?;
        if nesting > limits::NESTING {
            let message = format!("functions are nested more than {} deep", limits::NESTING);
            return Err(VerifyError { function: function.name.clone(), pc: None, message });
        }
        pending.extend(function.children.iter().map(|child| (&**child, nesting + 1)));
    }
    Ok(())
}

/// Checks one function, but not the code of its children.
pub fn verify_alone(function: &Function) -> Result<(), VerifyError> {
    let error = |pc, message| VerifyError { function: function.name.clone(), pc, message };
    check_header(function).map_err(|message| error(None, message))?;
    for (pc, &op) in (0..).zip(&function.code) {
        check_op(function, op).map_err(|message| error(Some(pc), message))?;
    }
    let flow = Flow::trace(function).map_err(|(pc, message)| error(Some(pc), message))?;
    at_most(flow.max_depth() as usize, limits::STACK_DEPTH as usize, "values on the stack")
        .map_err(|message| error(None, message))?;
    for handler in &function.handlers {
        if let Some(depth) = flow.depth(handler.target).filter(|&depth| depth != 1) {
            return Err(error(Some(handler.target), format!("a handler starts {depth} deep, not 1")));
        }
    }
    Ok(())
}

fn check_header(function: &Function) -> Result<(), String> {
    let length = function.code.len();
    at_most(length, limits::INSTRUCTIONS, "instructions")?;
    at_most(function.locals as usize, limits::LOCALS as usize, "locals")?;
    at_most(function.parameters as usize, limits::LOCALS as usize, "parameters")?;
    at_most(function.captures as usize, limits::CAPTURES as usize, "captures")?;
    at_most(function.name.len(), limits::STRING_LENGTH, "characters in a name")?;
    for constant in &function.constants {
        if let Constant::String(units) = constant {
            at_most(units.len(), limits::STRING_LENGTH, "characters in a string")?;
        }
    }
    require(length > 0, "there are no instructions")?;
    require(function.positions.len() == length, "each instruction needs one position")?;
    if function.locals < function.entry_locals() {
        return Err(format!(
            "a call fills {} locals, but there are {}",
            function.entry_locals(),
            function.locals
        ));
    }
    require(function.uses_arguments || !function.collects_rest, "the rest of the arguments needs a local")?;
    if function.kind == FunctionKind::Script {
        require(function.captures == 0, "a script cannot have captures")?;
        require(function.parameters == 0 && !function.uses_arguments, "a script cannot take arguments")?;
    } else {
        require(function.declarations.is_empty(), "only a script can declare globals")?;
    }
    for declaration in &function.declarations {
        check_name(function, declaration.name)?;
    }
    for child in &function.children {
        require(child.kind != FunctionKind::Script, "a script cannot be inside another function")?;
    }
    for handler in &function.handlers {
        let covers = &handler.covers;
        require(
            covers.start <= covers.end && covers.end as usize <= length,
            "a handler covers no range of pcs",
        )?;
        in_range(handler.target, length, "pc")?;
    }
    Ok(())
}

fn check_op(function: &Function, op: Op) -> Result<(), String> {
    at_most(op.stack_effect().0, limits::STACK_DEPTH as usize, "operands")?;
    match op {
        Op::Push(Literal::Constant(id)) => in_range(id.0, function.constants.len(), "constant"),
        Op::SetLocal(Local::CALLEE) => Err("local 0, the callee, cannot be written".into()),
        Op::GetLocal(local) | Op::SetLocal(local) => in_range(local.0, function.locals as usize, "local"),
        Op::GetCapture(index) => in_range(index, function.captures as usize, "capture"),
        Op::Jump(target) | Op::JumpIfTrue(target) | Op::JumpIfFalse(target) => {
            in_range(target, function.code.len(), "pc")
        }
        Op::Do(Operation::NewClosure { child, captures }) => {
            in_range(child, function.children.len(), "child")?;
            match function.children[child as usize].captures {
                wanted if wanted == captures => Ok(()),
                wanted => Err(format!("child {child} captures {wanted} cells, not {captures}")),
            }
        }
        Op::Do(Operation::DeclareGlobals | Operation::DeclareEvalGlobals) => {
            require(function.kind == FunctionKind::Script, "only a script can declare globals")
        }
        Op::Do(operation) => operation.string_operand().map_or(Ok(()), |id| check_name(function, id)),
        Op::Push(_) | Op::Pop | Op::Pick(_) | Op::Bury(_) | Op::LoopHint | Op::Return | Op::Throw => Ok(()),
    }
}

fn check_name(function: &Function, id: ConstantId) -> Result<(), String> {
    function.string(id).map(drop).ok_or_else(|| format!("constant {} is not a string", id.0))
}

fn in_range(index: u32, count: usize, what: &str) -> Result<(), String> {
    if (index as usize) < count { Ok(()) } else { Err(format!("there is no {what} {index}")) }
}

fn at_most(count: usize, limit: usize, what: &str) -> Result<(), String> {
    if count <= limit { Ok(()) } else { Err(format!("{count} {what} are over the limit of {limit}")) }
}

fn require(holds: bool, message: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(message.into()) }
}
