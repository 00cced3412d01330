//! The simple compiler, whose graph is the specification.
