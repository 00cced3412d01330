//! The integration tests, in one crate so that they link once.

mod build;
mod bytecode;
mod certify;
mod cli;
mod editor;
mod engine;
mod frontend;
mod fuzzing;
mod ir;
mod language;
mod library;
mod passes;
mod prove;
mod runtime;
mod validator;
mod verdicts;
