//! What is known on the current path. It grows down the dominator tree, and is cut back on the way up.
//!
//! The list of facts is what the solver sees. The tables only hold consequences of that list, for
//! quick answers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::{self, Interval};
use super::term::{Head, Node, Sort, Term, Terms};
use crate::ir::Prim;
use crate::runtime::Kinds;

/// How far below a term the facts about its operands are looked for.
const INTERVAL_DEPTH: u32 = 5;
const MAX_NEAR_FACTS: usize = 48;

enum Undo {
    Fact,
    Truth(Term),
    Kinds(Term, Option<Kinds>),
    Interval(Term, Option<Interval>),
    Spelling(Term, Option<Term>),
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
    spellings: FxHashMap<Term, Term>,
    contradictory: bool,
    trail: Vec<Undo>,
    /// For each leaf, the positions in `list` of the facts that mention it. Filled on demand.
    mentions: FxHashMap<Term, Vec<usize>>,
    indexed: usize,
    leaves: FxHashMap<Term, Vec<Term>>,
}

/// An unknown, or something read from the heap: what two facts must share to bear on each other.
fn is_leaf(node: &Node) -> bool {
    matches!(node.head, Head::Variable(_) | Head::Select | Head::LoadTyped(_) | Head::Allocated)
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
                        self.leaves[&fact]
                            .iter()
                            .for_each(|leaf| _ = self.mentions.entry(*leaf).or_default().pop());
                    }
                }
                Undo::Truth(term) => _ = self.truth.remove(&term),
                Undo::Kinds(term, old) => restore(&mut self.kinds, term, old),
                Undo::Interval(term, old) => restore(&mut self.intervals, term, old),
                Undo::Spelling(term, old) => restore(&mut self.spellings, term, old),
                Undo::Contradiction => self.contradictory = false,
            }
        }
    }

    pub fn truth(&self, term: Term) -> Option<bool> {
        self.truth.get(&term).copied()
    }

    pub fn spelling(&self, term: Term) -> Term {
        self.spellings.get(&term).copied().unwrap_or(term)
    }

    /// The two terms must be equal by the facts.
    pub fn respell(&mut self, term: Term, better: Term) {
        let old = self.spellings.insert(term, better);
        self.trail.push(Undo::Spelling(term, old));
    }

    pub fn kinds(&self, terms: &Terms, value: Term) -> Kinds {
        terms.evident_kinds(value) & self.kinds.get(&value).copied().unwrap_or(Kinds::ANY)
    }

    pub fn interval(&self, terms: &Terms, term: Term) -> Interval {
        self.interval_to_depth(terms, term, INTERVAL_DEPTH)
    }

    fn interval_to_depth(&self, terms: &Terms, term: Term, depth: u32) -> Interval {
        let mut interval = terms.evident_interval(term);
        if depth > 0 && interval.only().is_none() {
            interval = interval.intersect(bounds::of_node(terms, &terms[term], |arg| {
                self.interval_to_depth(terms, arg, depth - 1)
            }));
        }
        let known = self.intervals.get(&term).map_or(interval, |known| known.intersect(interval));
        // Facts that contradict each other allow any answer. This one keeps the arithmetic in range.
        if known.is_empty() { terms.evident_interval(term) } else { known }
    }

    /// Adds a fact that only the solver will use.
    pub fn push(&mut self, fact: Term) {
        self.list.push(fact);
        self.trail.push(Undo::Fact);
    }

    pub fn assume(&mut self, terms: &mut Terms, fact: Term) {
        let mut pending = vec![(fact, true)];
        while let Some((term, truth)) = pending.pop() {
            if let Some(known) = terms.as_bool(term).or(self.truth(term)) {
                if known != truth {
                    self.contradict(terms);
                }
                continue;
            }
            let Node { head, args, .. } = terms[term].clone();
            if head == Head::Prim(Prim::Not) {
                pending.push((args[0], !truth));
                continue;
            }
            self.truth.insert(term, truth);
            self.trail.push(Undo::Truth(term));
            if head == Head::Prim(if truth { Prim::And } else { Prim::Or }) {
                pending.extend(args.iter().map(|arg| (*arg, truth)));
                continue;
            }
            self.push(if truth { term } else { terms.prim(Prim::Not, &[term]) });
            if let Head::Prim(prim) = head {
                self.draw_consequences(terms, prim, &args, truth);
            }
        }
    }

    fn draw_consequences(&mut self, terms: &mut Terms, prim: Prim, args: &[Term], truth: bool) {
        let (a, b) = (args[0], args[args.len() - 1]);
        if let Prim::HasKind(kinds) = prim {
            return self.narrow_kinds(terms, a, if truth { kinds } else { Kinds::ANY - kinds });
        }
        if prim == Prim::Same && truth && terms[a].sort == Sort::Value {
            let common = self.kinds(terms, a) & self.kinds(terms, b);
            return [a, b].into_iter().for_each(|value| self.narrow_kinds(terms, value, common));
        }
        if !terms[a].sort.is_integer() {
            return;
        }
        let (x, y) = (self.interval(terms, a), self.interval(terms, b));
        let without = |span: Interval, point: Interval| match point.only() {
            Some(point) => Interval::new(
                span.min + i128::from(span.min == point),
                span.max - i128::from(span.max == point),
            ),
            None => span,
        };
        let (x, y) = match (prim, truth) {
            (Prim::Less, true) => (Interval { max: y.max - 1, ..x }, Interval { min: x.min + 1, ..y }),
            (Prim::Less, false) => (Interval { min: y.min, ..x }, Interval { max: x.max, ..y }),
            (Prim::Below, true) if y.min >= 0 => {
                (Interval::new(0, y.max - 1), Interval { min: x.min.max(0) + 1, ..y })
            }
            (Prim::Same, true) => (y, x),
            (Prim::Same, false) => (without(x, y), without(y, x)),
            (Prim::Fits(bits), true) => (Interval::signed(bits), Interval::signed(bits)),
            _ => return,
        };
        self.narrow_interval(terms, a, x);
        self.narrow_interval(terms, b, y);
    }

    fn narrow_kinds(&mut self, terms: &mut Terms, value: Term, kinds: Kinds) {
        let narrowed = self.kinds(terms, value) & kinds;
        let old = self.kinds.insert(value, narrowed);
        self.trail.push(Undo::Kinds(value, old));
        if narrowed.is_empty() {
            self.contradict(terms);
        }
    }

    /// The interval must follow from the facts.
    pub fn narrow_interval(&mut self, terms: &mut Terms, term: Term, interval: Interval) {
        let narrowed = self.interval(terms, term).intersect(interval);
        if narrowed.is_empty() {
            return self.contradict(terms);
        }
        let old = self.intervals.insert(term, narrowed);
        self.trail.push(Undo::Interval(term, old));
    }

    fn contradict(&mut self, terms: &mut Terms) {
        if !std::mem::replace(&mut self.contradictory, true) {
            self.trail.push(Undo::Contradiction);
            self.push(terms.scalar(crate::ir::Scalar::Bool(false)));
        }
    }

    /// The latest facts that share a leaf with the goal, then those that share one with them.
    /// `wanted` says which facts may be taken.
    pub fn near(&mut self, terms: &Terms, goal: Term, wanted: impl Fn(Term) -> bool) -> Vec<Term> {
        let leaves_of = |term: Term| -> Vec<Term> {
            terms.cone(&[term], is_leaf).into_iter().filter(|inner| is_leaf(&terms[*inner])).collect()
        };
        for (position, &fact) in self.list.iter().enumerate().skip(self.indexed) {
            let leaves = self
                .leaves
                .entry(fact)
                .or_insert_with(|| if wanted(fact) { leaves_of(fact) } else { Vec::new() });
            leaves.iter().for_each(|leaf| self.mentions.entry(*leaf).or_default().push(position));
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
