//! Collections whose copies share all that they have not changed, and can list where two of them differ.
//!
//! The compilers and the validator keep a frame's worth of facts at each instruction. With plain vectors
//! that would cost a function's length times its locals.

mod backward;
mod bit_set;
mod row;

pub use backward::solve_backward;
pub use bit_set::BitSet;
pub use row::{Indices, Row};
