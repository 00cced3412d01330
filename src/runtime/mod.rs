//! Values, the heap, shapes, generic operations and built-ins.

mod class;
mod intrinsic;
mod kinds;

pub use class::Class;
pub use intrinsic::Intrinsic;
pub use kinds::Kinds;
