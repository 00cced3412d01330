//! Stack bytecode: its instructions, text form, verifier and liveness.
//!
//! A frame is a row of *slots*: the function's locals, then its operand stack. A pc and those slots
//! are the whole state of a call, which is what lets any tier hand a call over to any other.

#[allow(unnameable_types, reason = "only by way of the runtime's heap")]
mod flow;
mod function;
#[allow(unnameable_types, reason = "only by way of the runtime's heap")]
mod liveness;
mod op;
mod operation;
mod pool;
mod protocol;
#[cfg(feature = "internals")]
pub mod text;
#[cfg(not(feature = "internals"))]
pub(crate) mod text;
mod verify;

pub use function::{
    Constant, Declaration, DeclarationKind, Function, FunctionKind, Handler, Position, Source,
};
pub use op::{ConstantId, Literal, Local, Op, Pc};
pub use operation::{Definition, ErrorKind, Operation};
pub use protocol::Coroutine;
pub use text::TextError;

internal_use! {
    flow::Flow,
    liveness::Liveness,
    pool::ConstantPool,
    protocol::{ARRAY_VALUES_NAME, HAS_INSTANCE_NAME, ITERATOR_NAME, RESERVED_PREFIX, is_reserved_name, Resumption, Signal},
    text::{parse, print},
    verify::{VerifyError, limits, verify, verify_alone},
}
