//! The frame-state tracker: what is known of every slot of every frame, at one point of a CPS graph.
//!
//! The slots of all frames make one row, outermost frame first, and slot `n` lives in variable `xn`.
//! The top of the row is virtual: a pushed value reaches its variable only when paths are about to
//! merge, so expression temporaries and the locals of a short inlined call never get there.
//!
//! `build` steps a tracker forward as it emits code. It clones one to pause a path while a catch
//! block or the other side of a branch is built. [`replay`] runs one over a finished graph.

pub mod replay;

use cranelift_entity::EntityRef;

use crate::ir::{Graph, Opcode, Resume, Slot, Type, ValueId, Variable};
use crate::optimizer::analysis::aliases;
use crate::runtime::Kinds;

const USUAL_SLOTS: usize = 16;

/// What is known of one live slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fact {
    /// A value that equals the slot, if one is at hand. Guards refine it, and leave the variable alone.
    pub available: Option<ValueId>,
    /// The type of what the variable holds.
    pub known: Type,
    /// The kinds that the profile expects, within `known`.
    pub predicted: Kinds,
    /// Where `known` comes from: the value that was stored, or the `local_phi` where several met.
    pub source: ValueId,
}

impl Fact {
    pub fn of(graph: &Graph, value: ValueId) -> Fact {
        let known = graph[value].ty;
        Fact { available: Some(value), known, predicted: known.kinds(), source: value }
    }

    /// A variable of which only its `local_phi` tells anything.
    pub fn of_phi(phi: ValueId, known: Type) -> Fact {
        Fact { available: None, known, predicted: known.kinds(), source: phi }
    }

    /// Ignores a prediction that cannot come true.
    pub fn predicting(self, kinds: Kinds) -> Fact {
        let predicted = kinds & self.known.kinds();
        if predicted.is_empty() { self } else { Fact { predicted, ..self } }
    }

    /// The best type that a use can rely on.
    pub fn ty(&self, graph: &Graph) -> Type {
        self.available.map_or(self.known, |value| graph[value].ty)
    }

    /// What holds at `phi`, if `self` holds on one way in and `other` on another.
    pub fn join(self, other: Fact, phi: ValueId, graph: &Graph) -> Fact {
        let known = self.known.union(other.known);
        let shared = self.available.zip(other.available).and_then(|(a, b)| common_ancestor(graph, a, b));
        Fact {
            available: shared.filter(|value| graph[*value].ty.is_subtype_of(known)),
            known,
            predicted: self.predicted | other.predicted,
            source: if self.source == other.source { self.source } else { phi },
        }
    }
}

/// The most refined value that both were passed through from. It dominates whatever either does.
pub fn common_ancestor(graph: &Graph, a: ValueId, b: ValueId) -> Option<ValueId> {
    aliases(graph, a).find(|candidate| aliases(graph, b).any(|other| other == *candidate))
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tracker {
    /// `None` for a dead slot.
    slots: Vec<Option<Fact>>,
    /// The live slots below this depth are in their variables. The others are all available.
    synced: usize,
}

impl Tracker {
    pub fn depth(&self) -> usize {
        self.slots.len()
    }

    pub fn get(&self, slot: usize) -> Option<Fact> {
        self.slots.get(slot).copied().flatten()
    }

    pub fn set(&mut self, slot: usize, fact: Option<Fact>) {
        if slot >= self.slots.len() {
            // A row is mostly filled from the bottom up, so it would otherwise grow several times.
            self.slots.reserve(USUAL_SLOTS.saturating_sub(self.slots.len()));
            self.slots.resize(slot + 1, None);
        }
        self.slots[slot] = fact;
    }

    pub fn push(&mut self, fact: Option<Fact>) {
        self.slots.push(fact);
    }

    pub fn truncate(&mut self, depth: usize) {
        self.slots.truncate(depth);
        self.synced = self.synced.min(depth);
    }

    pub fn live(&self) -> impl Iterator<Item = (usize, Fact)> + '_ {
        self.slots.iter().enumerate().filter_map(|(slot, fact)| Some((slot, (*fact)?)))
    }

    pub fn is_synced(&self, slot: usize) -> bool {
        slot < self.synced
    }

    /// Notes that every live slot has been stored.
    pub fn mark_synced(&mut self) {
        self.synced = self.slots.len();
    }

    /// Makes a guard's or a pin's result the available value of every slot that holds its operand.
    pub fn refine(&mut self, graph: &Graph, narrowed: ValueId) {
        for fact in self.slots.iter_mut().flatten() {
            if fact.available.is_some_and(|held| aliases(graph, narrowed).any(|alias| alias == held)) {
                *fact = Fact { available: Some(narrowed), ..*fact }
                    .predicting(fact.predicted & graph[narrowed].ty.kinds());
            }
        }
    }

    /// How a resume point names the slot.
    pub fn resume_slot(&self, slot: usize) -> Slot {
        match self.get(slot) {
            None => Slot::OptimizedOut,
            Some(fact) => fact.available.map_or(Slot::Variable(Variable::new(slot)), Slot::Value),
        }
    }

    /// The kinds that the slots of an exit taken here are known to have, where that says anything.
    pub fn post_conditions(&self, graph: &Graph, resume: &Resume) -> Vec<(u32, Kinds)> {
        let kinds = |slot| match slot {
            Slot::Value(value) if graph[value].opcode != Opcode::Constant => Some(graph[value].ty.kinds()),
            Slot::Variable(variable) => self.get(variable.index()).map(|fact| fact.known.kinds()),
            _ => None,
        };
        let known = (0..).zip(resume.slots.iter()).filter_map(|(index, slot)| Some((index, kinds(slot)?)));
        known.filter(|(_, kinds)| *kinds != Kinds::ANY && !kinds.is_empty()).collect()
    }
}
