//! The integration tests, in one crate so that they link once.

mod bytecode;
mod frontend;
