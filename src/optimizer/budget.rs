//! How large a compilation may be. A function over any of these limits stays in the interpreter.

use super::Cancelled;
use crate::bytecode::Function;
use crate::ir::Graph;

const MAX_BYTECODE: usize = 250_000;
const MAX_INSTRUCTIONS: usize = 250_000;
/// Each exit lists the counts that it gives up, and each block those that are live, so these can grow with
/// a function's length times its locals.
const MAX_LISTED_COUNTS: usize = 250_000;

fn require(is_within: bool) -> Result<(), Cancelled> {
    if is_within { Ok(()) } else { Err(Cancelled) }
}

pub fn check_bytecode(function: &Function) -> Result<(), Cancelled> {
    require(function.code.len() <= MAX_BYTECODE && function.locals as usize <= MAX_BYTECODE)
}

pub fn check_instructions(graph: &Graph) -> Result<(), Cancelled> {
    require(graph.insts.len() <= MAX_INSTRUCTIONS)
}

/// The entries of one kind of list so far.
#[derive(Default)]
pub struct ListedCounts(usize);

impl ListedCounts {
    pub fn add(&mut self, entries: usize) -> Result<(), Cancelled> {
        self.0 += entries;
        require(self.0 <= MAX_LISTED_COUNTS)
    }
}
