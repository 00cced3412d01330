//! Proves that an optimized graph refines the reference graph.

use crate::ir::{self, Graph};

#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    pub rlimit: u32,
    pub timeout_ms: Option<u32>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Counterexample {
    pub message: String,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    Proved { assumes: Vec<String> },
    Refuted(Box<Counterexample>),
    Unknown { reason: String },
}

/// The checks that need no solver. They can only refute.
pub fn check_structure(graph: &Graph) -> Option<Verdict> {
    let error = ir::verify(graph).err()?;
    Some(Verdict::Refuted(Box::new(Counterexample { message: error.to_string() })))
}

pub struct Validator;

impl Validator {
    pub fn new(_: Budget) -> Validator {
        Validator
    }

    pub fn validate(&mut self, graph: &Graph) -> Verdict {
        check_structure(graph)
            .unwrap_or(Verdict::Unknown { reason: "only the structure is checked".to_owned() })
    }
}
