//! A resume point's slots as terms, at the cost of its hints.
//!
//! For each depth of inlining this keeps the last long row and its terms. A slot's term is made again only
//! if the slot is a hint, or if what it names may have a new term: a variable that was set, a phi that was
//! bound for an edge, or a recover expression, whose proof rests on the path.

use super::failure::Checked;
use super::logic::{Sort, Term, Unknown};
use super::variables::Variables;
use super::walk::Walk;
use crate::ir::hints::{Dependents, SHORT_FRAME};
use crate::ir::{Graph, Slot, Slots, ValueId, Variable};
use crate::persistent::{BitSet, Indices, Row};

/// `None` is optimized out.
pub type Terms = Row<Option<Term>>;

/// Why an unchanged slot may have another term.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Variable(Variable),
    Phi(ValueId),
    Recovered,
}

fn source(graph: &Graph, slot: Slot) -> Option<Source> {
    match slot {
        Slot::Variable(variable) => Some(Source::Variable(variable)),
        Slot::Value(value) if graph[value].recover => Some(Source::Recovered),
        Slot::Value(value) if graph[value].opcode.is_phi() => Some(Source::Phi(value)),
        Slot::Value(_) | Slot::OptimizedOut => None,
    }
}

#[derive(Default)]
struct Translation {
    dependents: Dependents<Source>,
    variables: Variables,
    /// How long the list of rebound phis was.
    rebound: usize,
    terms: Terms,
}

/// Three rows that agree on their face, whatever the path: each of our terms is the reference's very own,
/// and each slot that we have optimized out is dead.
#[derive(Clone, Default)]
pub struct Agreement {
    pub ours: Terms,
    pub theirs: Row<Term>,
    pub live: BitSet,
}

impl Agreement {
    /// The slots at which these rows may not agree, if the earlier ones did.
    pub fn slots_to_check(&self, earlier: &Agreement) -> Indices {
        let mut slots = self.ours.differences(&earlier.ours);
        slots.extend(self.theirs.differences(&earlier.theirs));
        slots.extend(self.live.differences(&earlier.live));
        slots.sort_unstable();
        slots.dedup();
        slots.retain(|slot| *slot < self.ours.len());
        slots
    }
}

#[derive(Default)]
pub struct DepthCache {
    translation: Translation,
    pub agreement: Agreement,
    /// The row of the last merge, and what the reference was given there.
    at_merge: (Terms, Row<Term>),
}

#[derive(Default)]
pub struct RowCaches {
    by_depth: Vec<DepthCache>,
    /// Each phi, each time that it has been given a term.
    rebound: Vec<ValueId>,
}

impl RowCaches {
    pub fn note_rebound(&mut self, phi: ValueId) {
        self.rebound.push(phi);
    }

    pub fn at(&mut self, depth: usize) -> &mut DepthCache {
        if self.by_depth.len() <= depth {
            self.by_depth.resize_with(depth + 1, DepthCache::default);
        }
        &mut self.by_depth[depth]
    }
}

impl Walk<'_> {
    pub fn terms_of(&mut self, slots: &Slots, depth: usize, variables: &Variables) -> Checked<Terms> {
        if slots.len() <= SHORT_FRAME {
            return slots.iter().map(|slot| self.slot_term(slot, variables)).collect();
        }
        // It is put back only if it is true on any path.
        let Translation { mut dependents, variables: earlier, rebound, mut terms } =
            std::mem::take(&mut self.rows.at(depth).translation);
        let mut outdated = dependents.advance(slots, |slot| source(self.graph, slot));
        let set = variables.differences(&earlier).map(Source::Variable);
        let phis = self.rows.rebound[rebound..].iter().copied().map(Source::Phi);
        outdated.extend(set.chain(phis).chain([Source::Recovered]).flat_map(|source| dependents.of(source)));
        outdated.sort_unstable();
        outdated.dedup();
        terms.truncate(slots.len());
        let mut reads_unset_variable = false;
        for index in outdated {
            let slot = slots.get(index);
            reads_unset_variable |=
                matches!(slot, Slot::Variable(variable) if variables.get(variable).is_none());
            terms.put(index, self.slot_term(slot, variables)?, None);
        }
        if !reads_unset_variable {
            let (variables, rebound) = (variables.clone(), self.rows.rebound.len());
            self.rows.at(depth).translation =
                Translation { dependents, variables, rebound, terms: terms.clone() };
        }
        Ok(terms)
    }

    fn slot_term(&mut self, slot: Slot, variables: &Variables) -> Checked<Option<Term>> {
        Ok(match slot {
            Slot::OptimizedOut => None,
            Slot::Variable(variable) => Some(self.variable(variables, variable)?),
            // It gets its term when it is matched: see `descriptors.rs`.
            Slot::Value(value) if self.graph[value].is_descriptor() => None,
            Slot::Value(value) if self.graph[value].recover => Some(self.recover(value)?),
            Slot::Value(value) => Some(self.value(value)),
        })
    }

    /// The same terms for the reference, with an unknown in each slot that is optimized out.
    pub fn reference_row(&mut self, ours: Terms, depth: usize) -> Row<Term> {
        let (earlier, theirs) = &mut self.rows.at(depth).at_merge;
        theirs.truncate(ours.len());
        for index in ours.differences(earlier) {
            let Some(term) = ours.get(index) else { break };
            let dead = Unknown::Dead(depth as u32, index as u32);
            let term = term.unwrap_or_else(|| self.session.prover.terms.variable(dead, Sort::Value));
            theirs.put(index, term, term);
        }
        *earlier = ours;
        theirs.clone()
    }
}
