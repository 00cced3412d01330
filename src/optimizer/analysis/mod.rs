//! Questions that several passes ask about a graph. Each answer is a snapshot.

mod loops;
mod memory;
mod order;
mod slots;
mod uses;

pub(crate) use loops::shallow_loops;
pub use loops::{Loop, natural_loops};
pub use memory::{Memory, Stamp};
pub(crate) use order::pin_below_shape_test;
pub use order::{aliases, dominator_preorder, instructions, unconverted};
pub use slots::SlotLiveness;
pub use uses::{Incoming, PhiInputs, Uses};
