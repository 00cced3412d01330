//! The frame-state tracker: what is known of every slot of every frame, at one point of a CPS graph.
//!
//! The slots of all frames make one row, outermost frame first, and slot `n` lives in variable `xn`.
//! A slot may be *virtual*: its value reaches the variable only when paths that disagree on it merge. So
//! expression temporaries, and the locals of a short inlined call, never get there.
//!
//! [`Tracker::apply`] is the one transfer function. `build` calls it on each instruction that it emits,
//! and clones the tracker to pause a path while a catch block or the other side of a branch is built.
//! [`replay`] calls it over a finished graph, to a fixed point.

pub mod replay;

use cranelift_entity::EntityRef;

use crate::ir::hints::SHORT_FRAME;
use crate::ir::{Graph, Opcode, Resume, Slot, Type, ValueId, Variable};
use crate::optimizer::analysis::aliases;
use crate::persistent::{Indices, Row};
use crate::runtime::Kinds;

/// A guard looks for its operand in this many slots from the top, and in those that were read last.
const MAX_SEARCHED_SLOTS: usize = 128;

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
    /// The `set_local` or `local_phi` that gave the variable this value. A virtual slot has none, and is
    /// always available.
    pub store: Option<ValueId>,
}

impl Fact {
    pub fn of(graph: &Graph, value: ValueId) -> Fact {
        let known = graph[value].ty;
        Fact { available: Some(value), known, predicted: known.kinds(), source: value, store: None }
    }

    /// A variable of which only its `local_phi` tells anything.
    pub fn of_phi(phi: ValueId, known: Type) -> Fact {
        Fact { available: None, known, predicted: known.kinds(), source: phi, store: Some(phi) }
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
            store: Some(phi),
        }
    }

    /// What holds where paths with these facts meet, if the slot needs no phi there.
    pub fn without_phi(graph: &Graph, facts: &[Fact]) -> Option<Fact> {
        let (mut available, mut predicted, mut stored) = (facts[0].available, Kinds::NONE, Type::NONE);
        for fact in facts {
            available = available.zip(fact.available).and_then(|(a, b)| common_ancestor(graph, a, b));
            predicted |= fact.predicted;
            stored = stored.union(if fact.store.is_some() { fact.known } else { Type::ANY });
        }
        if facts.iter().all(|fact| fact.store.is_some() && fact.store == facts[0].store) {
            return Some(Fact { available, predicted, ..facts[0] });
        }
        // A phi is worth having for its type alone, if each path has stored a guard's result.
        let value = available.filter(|&value| graph[value].ty.is_subtype_of(stored))?;
        Some(Fact::of(graph, value).predicting(predicted))
    }
}

/// The most refined value that both were passed through from. It dominates whatever either does.
pub fn common_ancestor(graph: &Graph, a: ValueId, b: ValueId) -> Option<ValueId> {
    aliases(graph, a).find(|candidate| aliases(graph, b).any(|other| other == *candidate))
}

#[derive(Clone, Debug, Default)]
pub struct Tracker {
    /// `None` for a dead slot.
    slots: Row<Option<Fact>>,
    last_read: [u32; 4],
}

impl Tracker {
    pub fn depth(&self) -> usize {
        self.slots.len()
    }

    pub fn get(&self, slot: usize) -> Option<Fact> {
        self.slots.get(slot).flatten()
    }

    pub fn set(&mut self, slot: usize, fact: Option<Fact>) {
        self.slots.put(slot, fact, None);
    }

    pub fn push(&mut self, fact: Option<Fact>) {
        self.slots.push(fact);
    }

    pub fn truncate(&mut self, depth: usize) {
        self.slots.truncate(depth);
    }

    /// The slots of which the two know different things.
    pub fn differences(&self, other: &Tracker) -> Indices {
        self.slots.differences(&other.slots)
    }

    /// Notes that a guard may soon be made on what the slot holds.
    pub fn note_read(&mut self, slot: usize) {
        if slot + MAX_SEARCHED_SLOTS < self.depth() {
            self.last_read.rotate_right(1);
            self.last_read[0] = slot as u32;
        }
    }

    /// Takes in what the instruction does to the slots. A `local_phi` is not here: see [`Fact::join`].
    pub fn apply(&mut self, graph: &Graph, id: ValueId) {
        let inst = &graph[id];
        match inst.opcode {
            Opcode::SetLocal => {
                let (slot, value) = (inst.data.variable().index(), inst.args[0]);
                let same = self.get(slot).filter(|old| old.available == Some(value));
                let fact = Fact::of(graph, value).predicting(same.map_or(Kinds::NONE, |old| old.predicted));
                self.set(slot, Some(Fact { store: Some(id), ..fact }));
            }
            Opcode::GetLocal => {
                let slot = inst.data.variable().index();
                let read = self.get(slot).map(|fact| Fact { available: fact.available.or(Some(id)), ..fact });
                self.set(slot, read);
            }
            // An object keeps its class and its code for good, so later operations can skip these guards.
            Opcode::GuardClass | Opcode::GuardCallee => self.refine(graph, id),
            opcode => {
                if opcode.info().passes_through && inst.may_bail_out() && inst.ty != graph[inst.args[0]].ty {
                    self.refine(graph, id);
                }
            }
        }
    }

    /// Makes a guard's result the available value of the slots that hold its operand.
    fn refine(&mut self, graph: &Graph, guard: ValueId) {
        let top = self.depth().saturating_sub(MAX_SEARCHED_SLOTS)..self.depth();
        let lower = if top.start > 0 { &self.last_read.map(|slot| slot as usize)[..] } else { &[] };
        for slot in top.chain(lower.iter().copied()) {
            let Some(fact) = self.get(slot) else { continue };
            if fact.available.is_some_and(|held| aliases(graph, guard).any(|alias| alias == held)) {
                let refined = Fact { available: Some(guard), ..fact };
                self.set(slot, Some(refined.predicting(fact.predicted & graph[guard].ty.kinds())));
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

    /// The kinds that the slots of an exit taken here are known to have, where that says anything. Only
    /// the first slots of a long frame get any, or each exit would cost the whole frame again.
    pub fn post_conditions(&self, graph: &Graph, resume: &Resume) -> Vec<(u32, Kinds)> {
        let kinds = |slot| match slot {
            Slot::Value(value) if graph[value].opcode != Opcode::Constant => Some(graph[value].ty.kinds()),
            Slot::Variable(variable) => self.get(variable.index()).map(|fact| fact.known.kinds()),
            _ => None,
        };
        let known = (0..)
            .zip(resume.slots.iter().take(SHORT_FRAME))
            .filter_map(|(index, slot)| Some((index, kinds(slot)?)));
        known.filter(|(_, kinds)| *kinds != Kinds::ANY && !kinds.is_empty()).collect()
    }
}
