//! A speculative JIT for JavaScript that proves each of its compilations.

// Each folder imports only from those before it.
pub mod bytecode;

pub mod frontend;

pub mod runtime;

pub mod interpreter;

pub mod ir;

pub mod evaluator;

pub mod reference;

pub mod optimizer;

pub mod validator;

pub mod x64;

pub mod engine;

pub mod testing;

pub mod cli;
