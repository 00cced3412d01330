//! Reads a part of the heap through the stores that were made to it.

use super::Prover;
use super::term::{Head, Sort, Term};
use crate::ir::meaning::Domain;
use crate::ir::{Prim, term};

/// A read looks through this many stores that may be to its place. Without a limit, a long block's terms
/// would grow with the square of its length.
const MAX_ALIASES: usize = 12;

/// Reads through the stores, newest first.
pub fn select(p: &mut Prover, mut memory: Term, content: Sort, [object, index]: [Term; 2]) -> Term {
    let mut maybe = Vec::new();
    let oldest = loop {
        let (Head::Store, &[before, stored_object, stored_index, stored]) =
            (p.terms[memory].head, p.terms[memory].args.as_slice())
        else {
            break None;
        };
        let hit = term!(p, (And (Same object stored_object) (Same index stored_index)));
        match p.known(hit) {
            Some(true) => break Some(stored),
            Some(false) => {}
            None if maybe.len() == MAX_ALIASES => break None,
            None => maybe.push((hit, stored)),
        }
        memory = before;
    };
    let oldest = oldest.unwrap_or_else(|| p.terms.node(Head::Select, content, &[memory, object, index]));
    maybe.into_iter().rfold(oldest, |older, (hit, stored)| p.apply(Prim::Ite, &[hit, stored, older]))
}
