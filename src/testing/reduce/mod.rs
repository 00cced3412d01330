//! Makes a failing program smaller, by trying edits and keeping each that leaves it failing.
//!
//! `javascript` and `bytecode` list the edits, boldest first, so that most of a program goes in the
//! first few attempts. Every edit makes the program strictly smaller, so the search ends.

mod bytecode;
mod javascript;
mod same_bug;

use std::io;

use rustc_hash::FxHashSet;

use super::{Program, syntax};

/// The ways to make one program smaller.
trait Edits {
    fn count(&self) -> usize;

    /// `None` if the edit turns out not to apply.
    fn apply(&self, index: usize) -> Option<Program>;
}

/// What the edits of one sweep work on. A sweep starts only once those before it have had their turn.
#[derive(Clone, Copy, PartialEq)]
enum Sweep {
    Statements,
    Expressions,
}

fn edits(program: &Program, sweep: Sweep) -> Box<dyn Edits> {
    match program {
        Program::JavaScript(text) => Box::new(javascript::Splices::of(text, sweep)),
        Program::Bytecode(text) => Box::new(bytecode::Cuts::of(text, sweep)),
    }
}

/// `fails` sees only well-formed programs, and none twice. `go_on` is shown the smallest so far before
/// each of them, and may end the search.
pub fn reduce(
    program: &Program,
    mut go_on: impl FnMut(&Program) -> bool,
    mut fails: impl FnMut(&Program) -> io::Result<bool>,
) -> io::Result<Program> {
    let mut smallest = program.clone();
    let mut tried = FxHashSet::default();
    let mut sweep = Sweep::Statements;
    loop {
        let (mut available, mut index, mut has_shrunk) = (edits(&smallest, sweep), 0, false);
        while index < available.count() {
            if !go_on(&smallest) {
                return Ok(smallest);
            }
            let is_new = |candidate: &Program| {
                tried.insert(std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, candidate))
            };
            match available.apply(index).filter(is_new).filter(syntax::is_well_formed) {
                // The edits before this one have mostly just been tried, so the place in the list is kept.
                Some(candidate) if fails(&candidate)? => {
                    (available, has_shrunk) = (edits(&candidate, sweep), true);
                    smallest = candidate;
                }
                _ => index += 1,
            }
        }
        sweep = match (has_shrunk, sweep) {
            (true, _) => Sweep::Statements,
            (false, Sweep::Statements) => Sweep::Expressions,
            (false, Sweep::Expressions) => return Ok(smallest),
        };
    }
}

/// Runs of `0..count` that halve in length, down to single items. Later runs come first, since a
/// program's uses come after its declarations.
fn halving_runs(count: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let lengths =
        std::iter::successors(Some(count.div_ceil(2)), |&length| (length > 1).then(|| length.div_ceil(2)));
    lengths.filter(|&length| length > 0).flat_map(move |length| {
        (0..count).step_by(length).rev().map(move |start| start..count.min(start + length))
    })
}
