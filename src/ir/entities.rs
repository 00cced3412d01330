//! The 32-bit ids of everything in a graph. Each prints as it does in the text form.

use cranelift_entity::entity_impl;

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// An instruction, and its result if it has one. Never reused, so it can be followed through passes.
    ValueId = "v";
    /// A block.
    BlockId = "b";
    /// A resume point.
    ResumeId = "r";
    /// One activation: the compiled function's own, or an inlined call's.
    FrameId = "i";
    /// A mutable variable of the CPS form.
    Variable = "x";
    /// A function of the linkage.
    FunctionId = "f";
    /// A shape of the linkage.
    ShapeId = "s";
    /// An object that existed when the graph was built.
    ObjectId = "o";
}
