//! What is known on the current path. It grows down the dominator tree, and is cut back on the way up.
//!
//! The list of facts is what the solver sees. The tables only hold consequences of that list, for
//! quick answers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::{self, Interval};
use super::term::{Head, Node, Term, Terms};
use crate::ir::{Prim, Scalar};
use crate::runtime::Kinds;

/// How far below a term the facts about its operands are looked for.
pub const INTERVAL_DEPTH: u32 = 5;
const MAX_NEAR_FACTS: usize = 48;

enum Undo {
    Fact,
    Truth(Term),
    Kinds(Term, Option<Kinds>),
    Interval(Term, Option<Interval>),
    Preferred(Term, Option<Term>),
    Low(Term, Option<Term>),
    Contradiction,
}

#[derive(Clone, Copy)]
pub struct Mark {
    trail: usize,
    facts: usize,
}

#[derive(Default)]
pub struct Facts {
    list: Vec<Term>,
    truth: FxHashMap<Term, bool>,
    kinds: FxHashMap<Term, Kinds>,
    intervals: FxHashMap<Term, Interval>,
    /// For a term, an equal one to use in its place.
    preferred: FxHashMap<Term, Term>,
    /// What `Low` of a term was simplified to. That may rest on the facts, so it is dropped with them.
    lows: FxHashMap<Term, Term>,
    contradictory: bool,
    trail: Vec<Undo>,
    /// For each leaf, the positions in `list` of the facts that mention it. Filled on demand.
    mentions: FxHashMap<Term, Vec<usize>>,
    indexed: usize,
    leaves: FxHashMap<Term, Vec<Term>>,
}

/// An unknown, something read from the heap, or an attribute of a linked object: what two facts must share to bear
/// on each other.
fn is_leaf(terms: &Terms, node: &Node) -> bool {
    match node.head {
        Head::Variable(_) | Head::Select | Head::LoadTyped(_) | Head::Allocated => true,
        Head::Prim(prim) => prim.is_attribute() && terms.as_constant(node.args[0]).is_some(),
        _ => false,
    }
}

impl Facts {
    pub fn all(&self) -> &[Term] {
        &self.list
    }

    pub fn since(&self, mark: Mark) -> &[Term] {
        &self.list[mark.facts..]
    }

    pub fn is_contradictory(&self) -> bool {
        self.contradictory
    }

    pub fn mark(&self) -> Mark {
        Mark { trail: self.trail.len(), facts: self.list.len() }
    }

    pub fn rewind(&mut self, mark: Mark) {
        fn restore<T>(table: &mut FxHashMap<Term, T>, term: Term, old: Option<T>) {
            _ = match old {
                Some(old) => table.insert(term, old),
                None => table.remove(&term),
            };
        }
        for undo in self.trail.drain(mark.trail..).rev() {
            match undo {
                Undo::Fact => {
                    let fact = self.list.pop().expect("the trail and the list grow together");
                    if self.indexed > self.list.len() {
                        self.indexed = self.list.len();
                        for leaf in &self.leaves[&fact] {
                            self.mentions.entry(*leaf).or_default().pop();
                        }
                    }
                }
                Undo::Truth(term) => _ = self.truth.remove(&term),
                Undo::Kinds(term, old) => restore(&mut self.kinds, term, old),
                Undo::Interval(term, old) => restore(&mut self.intervals, term, old),
                Undo::Preferred(term, old) => restore(&mut self.preferred, term, old),
                Undo::Low(term, old) => restore(&mut self.lows, term, old),
                Undo::Contradiction => self.contradictory = false,
            }
        }
    }

    pub fn truth(&self, term: Term) -> Option<bool> {
        self.truth.get(&term).copied()
    }

    /// As `truth`, but also for a constant and for the opposite of a fact.
    pub fn known(&self, terms: &Terms, term: Term) -> Option<bool> {
        match terms.operands_of(Prim::Not, term) {
            Some(operands) => self.truth(operands[0]).map(|truth| !truth),
            None => terms.as_bool(term).or_else(|| self.truth(term)),
        }
    }

    pub fn preferred(&self, term: Term) -> Term {
        self.preferred.get(&term).copied().unwrap_or(term)
    }

    pub fn low(&self, wide: Term) -> Option<Term> {
        self.lows.get(&wide).copied()
    }

    pub fn recorded_kinds(&self, value: Term) -> Kinds {
        self.kinds.get(&value).copied().unwrap_or(Kinds::ANY)
    }

    pub fn kinds(&self, terms: &Terms, value: Term) -> Kinds {
        terms.evident_kinds(value) & self.recorded_kinds(value)
    }

    pub fn recorded_interval(&self, term: Term) -> Option<Interval> {
        self.intervals.get(&term).copied()
    }

    pub fn interval(&self, terms: &Terms, term: Term) -> Interval {
        self.interval_to_depth(terms, term, INTERVAL_DEPTH)
    }

    pub fn interval_to_depth(&self, terms: &Terms, term: Term, depth: u32) -> Interval {
        let mut interval = terms.evident_interval(term);
        if depth > 0 && interval.only().is_none() {
            interval = interval.intersect(bounds::of_node(terms, &terms[term], |arg| {
                self.interval_to_depth(terms, arg, depth - 1)
            }));
        }
        let known = self.recorded_interval(term).map_or(interval, |known| known.intersect(interval));
        // Facts that contradict each other allow any answer. This one keeps the arithmetic in range.
        if known.is_empty() { terms.evident_interval(term) } else { known }
    }

    /// Adds a fact to the list alone.
    pub fn push(&mut self, fact: Term) {
        self.list.push(fact);
        self.trail.push(Undo::Fact);
    }

    /// The term must have no truth yet, and be no `Not`.
    pub fn record_truth(&mut self, term: Term, truth: bool) {
        self.truth.insert(term, truth);
        self.trail.push(Undo::Truth(term));
    }

    pub fn record_kinds(&mut self, value: Term, kinds: Kinds) {
        self.trail.push(Undo::Kinds(value, self.kinds.insert(value, kinds)));
    }

    pub fn record_interval(&mut self, term: Term, interval: Interval) {
        self.trail.push(Undo::Interval(term, self.intervals.insert(term, interval)));
    }

    pub fn record_low(&mut self, wide: Term, low: Term) {
        self.trail.push(Undo::Low(wide, self.lows.insert(wide, low)));
    }

    /// The two terms must be equal by the facts.
    pub fn prefer(&mut self, term: Term, better: Term) {
        self.trail.push(Undo::Preferred(term, self.preferred.insert(term, better)));
    }

    pub fn record_contradiction(&mut self, terms: &mut Terms) {
        if !self.contradictory {
            self.contradictory = true;
            self.trail.push(Undo::Contradiction);
            self.push(terms.scalar(Scalar::Bool(false)));
        }
    }

    /// The latest facts that share a leaf with the goal, then those that share one with them.
    /// `wanted` says which facts may be taken.
    pub fn near(&mut self, terms: &Terms, goal: Term, wanted: impl Fn(Term) -> bool) -> Vec<Term> {
        let leaves_of = |term: Term| -> Vec<Term> {
            let is_leaf = |node: &Node| is_leaf(terms, node);
            terms.cone(&[term], is_leaf).into_iter().filter(|inner| is_leaf(&terms[*inner])).collect()
        };
        for (position, &fact) in self.list.iter().enumerate().skip(self.indexed) {
            let leaves = self
                .leaves
                .entry(fact)
                .or_insert_with(|| if wanted(fact) { leaves_of(fact) } else { Vec::new() });
            for leaf in leaves {
                self.mentions.entry(*leaf).or_default().push(position);
            }
        }
        self.indexed = self.list.len();
        let mut frontier = leaves_of(goal);
        let mut reached: FxHashSet<Term> = frontier.iter().copied().collect();
        let mut taken: Vec<usize> = Vec::new();
        for _ in 0..2 {
            let mentioned = frontier.iter().filter_map(|leaf| self.mentions.get(leaf));
            let mut found: Vec<usize> =
                mentioned.flat_map(|at| at.iter().rev().take(MAX_NEAR_FACTS)).copied().collect();
            found.retain(|position| !taken.contains(position));
            found.sort_unstable_by(|a, b| b.cmp(a));
            found.dedup();
            found.truncate(MAX_NEAR_FACTS - taken.len());
            let leaves = found.iter().flat_map(|position| &self.leaves[&self.list[*position]]);
            frontier = leaves.copied().filter(|leaf| reached.insert(*leaf)).collect();
            taken.extend(found);
        }
        taken.sort_unstable();
        taken.into_iter().map(|position| self.list[position]).collect()
    }
}
