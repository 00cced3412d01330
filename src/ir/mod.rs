//! The graph that both compilers build: its opcodes, types, analyses, text form and verifier.
//! `spec/ir.md` says what a graph means.

pub(crate) mod array_loops;
pub(crate) mod assumptions;
mod cfg;
pub(crate) mod concrete;
mod data;
mod effects;
mod entities;
mod graph;
pub(crate) mod heap;
pub(crate) mod hints;
mod image;
mod linkage;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod machine_code;
#[cfg(not(feature = "internals"))]
pub(crate) mod machine_code;
pub(crate) mod meaning;
mod need;
mod opcode;
mod prim;
mod resume;
mod signature;
#[cfg(test)]
mod tests;
pub mod text;
mod types;
mod typing;
pub(crate) mod variables;
mod verify;

pub use cfg::Cfg;
pub use concrete::Stop;
pub use data::{Callee, Checks, Comparison, Constant, Data, DataKind, Field, Text, text};
pub use effects::{AliasClass, Effects};
pub use entities::{BlockId, FrameId, FunctionId, ObjectId, ResumeId, ShapeId, ValueId, Variable};
pub use graph::{Block, BlockKind, Claim, Entry, Form, Frame, Graph, Inst};
pub use linkage::{Linkage, Lookup, ObjectFacts, Role, ShapeFacts};
pub(crate) use meaning::term;
pub use need::Need;
pub use opcode::{APPEND_LIMIT, Opcode};
pub use resume::{BailoutKind, Resume, Site, Slot, Slots};
pub(crate) use signature::{Control, Semantics};
pub use signature::{Exits, Info, Operand, Ownership, Region, Yields};
pub use types::{Repr, Type};
pub(crate) use typing::{TELLING_OPERANDS, element_repr, generic_result};
pub use verify::{Place, VerifyError, verify};

internal_use! {
    prim::{Prim, Scalar, Sort},
}
pub(crate) use opcode::HOLES_LIMIT;
