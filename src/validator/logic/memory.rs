//! Reads a part of the heap through the stores that were made to it.

use super::Prover;
use super::certify::{Claim, Reason};
use super::smt::Theory;
use super::term::{Head, Sort, Term};
use crate::ir::meaning::Domain;
use crate::ir::{Prim, term};

/// A read looks through this many stores that may be to its place. Without a limit, a long block's terms
/// would grow with the square of its length.
const MAX_ALIASES: usize = 12;

impl Prover {
    pub(super) fn read_through_stores(&mut self, mut memory: Term, content: Sort, place: [Term; 2]) -> Term {
        // The stores that the result is built from, newest first, each with whether it is to the place.
        let mut stores = Vec::new();
        let mut aliases = 0;
        let mut result = loop {
            let hit =
                if self.terms[memory].head == Head::Store { Some(self.hits(memory, place)) } else { None };
            match hit.map(|hit| (hit, self.known(hit))) {
                Some((_, Some(true))) => {
                    let stored = self.terms[memory].args[3];
                    self.certify_read(memory, place, None, stored);
                    break stored;
                }
                // A store to another place changes nothing, but the checker needs a step past it.
                Some((_, Some(false))) if self.certifier.is_none() => {}
                Some((hit, Some(false))) => stores.push((memory, hit)),
                Some((hit, None)) if aliases < MAX_ALIASES => {
                    aliases += 1;
                    stores.push((memory, hit));
                }
                _ => break self.terms.node(Head::Select, content, &[memory, place[0], place[1]]),
            }
            memory = self.terms[memory].args[0];
        };
        for (store, hit) in stores.into_iter().rev() {
            let older = result;
            result = self.apply(Prim::Ite, &[hit, self.terms[store].args[3], older]);
            self.certify_read(store, place, Some(older), result);
        }
        result
    }

    /// Whether the store is to this place.
    fn hits(&mut self, store: Term, [object, index]: [Term; 2]) -> Term {
        let (stored_object, stored_index) = (self.terms[store].args[1], self.terms[store].args[2]);
        term!(self, (And (Same object stored_object) (Same index stored_index)))
    }

    /// The step past one store. `older` is what the place held before, unless the store is surely to it.
    fn certify_read(&mut self, store: Term, place: [Term; 2], older: Option<Term>, result: Term) {
        let read = |memory: Term, result| {
            Claim::Gives(Head::Select, [memory, place[0], place[1]][..].into(), result)
        };
        if self.certifier.is_none() || !self.needs_step(&read(store, result)) {
            return;
        }
        let (before, stored) = (self.terms[store].args[0], self.terms[store].args[3]);
        self.open_step();
        self.cite(|| Reason::ReadOfStore(store, place));
        // These are worked out again so that they become premises.
        let hit = self.hits(store, place);
        self.known(hit);
        if let Some(older) = older {
            self.confirm(|| read(before, older));
            self.apply(Prim::Ite, &[hit, stored, older]);
        }
        self.conclude(Theory::Abstract, || read(store, result));
        self.close_step();
    }
}
