//! Settles the goals that follow from a path's own tests by logic alone, which is most of them, and leaves out of
//! a query what has nothing to do with it. Under `--certify` the solver gets every goal.

use rustc_hash::FxHashMap;

use super::obligations::Obligations;
use super::ranges::Ranges;
use super::terms::{Node, Op, Term, Terms};
use crate::runtime::{Kinds, layout};

/// The truths whose values are known.
pub struct Evidence<'a> {
    t: &'a Terms,
    known: FxHashMap<Term, bool>,
    ranges: Ranges<'a>,
}

impl<'a> Evidence<'a> {
    pub fn new(obligations: &Obligations<'a>) -> Evidence<'a> {
        let t = obligations.t;
        let mut evidence = Evidence { t, known: FxHashMap::default(), ranges: Ranges::new(t) };
        for &(word, kinds) in &obligations.values {
            evidence.learn(t.equal(word, 0), false);
            if kinds.within(Kinds::COUNTED) || !kinds.overlaps(Kinds::COUNTED) {
                evidence.learn(obligations.is_pointer(word), kinds.overlaps(Kinds::COUNTED));
            }
            if kinds == Kinds::OBJECT || kinds == Kinds::STRING {
                let tag = obligations.fixed_field(word, layout::TAG, 1);
                evidence.learn(t.equal(tag, u64::from(layout::tag(kinds))), true);
            }
        }
        // What is assumed of a count comes first, since it shows that sums with it do not wrap round.
        for &truth in obligations.assumptions.iter().chain(&obligations.path.conditions) {
            evidence.learn(truth, true);
        }
        evidence
    }

    fn learn(&mut self, truth: Term, value: bool) {
        match (self.t.node(truth), value) {
            (Node::Apply(Op::Not, [inner, ..]), _) => self.learn(inner, !value),
            (Node::Apply(Op::And, [a, b, _]), true) | (Node::Apply(Op::Or, [a, b, _]), false) => {
                self.learn(a, value);
                self.learn(b, value);
            }
            (node, _) => {
                self.known.insert(truth, value);
                if let Node::Apply(op @ (Op::Below | Op::Equal), [a, b, _]) = node {
                    self.ranges.learn(op, a, b, value);
                }
            }
        }
    }

    pub fn proves(&mut self, truth: Term) -> bool {
        self.ranges.is_contradictory || self.value(truth) == Some(true)
    }

    /// The word without the choices that are known to go one way.
    fn chosen(&mut self, mut word: Term) -> Term {
        while let Some([condition, then, otherwise]) = self.t.operands_of(word, Op::Ite)
            && let Some(holds) = self.value(condition)
        {
            word = if holds { then } else { otherwise };
        }
        word
    }

    fn value(&mut self, truth: Term) -> Option<bool> {
        if let Some(&value) = self.known.get(&truth) {
            return Some(value);
        }
        match self.t.node(truth) {
            Node::Truth(value) => Some(value),
            Node::Apply(Op::Not, [inner, ..]) => self.value(inner).map(|value| !value),
            Node::Apply(op @ (Op::And | Op::Or), [a, b, _]) => {
                let decisive = op == Op::Or;
                match self.value(a) {
                    Some(first) if first == decisive => Some(decisive),
                    Some(_) => self.value(b),
                    None => self.value(b).filter(|&second| second == decisive),
                }
            }
            Node::Apply(op @ (Op::Below | Op::Equal), [a, b, _]) => {
                let (a, b) = (self.chosen(a), self.chosen(b));
                let value = if a == b { Some(op == Op::Equal) } else { self.ranges.compare(op, a, b) };
                value.inspect(|&value| _ = self.known.insert(truth, value))
            }
            _ => None,
        }
    }
}

/// The truths that share a variable with the goal, or with another that does. It may keep a few more.
pub fn related(t: &Terms, truths: &[Term], goal: Term) -> Vec<Term> {
    let (mut variables, mut count) = (Vec::<u128>::with_capacity(t.len()), 0);
    for term in (0..t.len() as u32).map(Term) {
        variables.push(match t.node(term) {
            Node::Apply(_, operands) => {
                operands.iter().fold(0, |all, operand| all | variables[operand.0 as usize])
            }
            Node::Variable(_) => {
                count += 1;
                1 << (count % 128)
            }
            _ => 0,
        });
    }
    let of = |term: &Term| variables[term.0 as usize];
    let mut wanted = of(&goal);
    while let Some(more) = truths.iter().map(of).find(|own| own & wanted != 0 && own & !wanted != 0) {
        wanted |= more;
    }
    truths.iter().copied().filter(|truth| of(truth) & wanted != 0).chain([goal]).collect()
}
