//! Settles the goals that follow from a path's own tests by logic alone, which is most of them, and leaves out of
//! a query what has nothing to do with it. Under `--certify` the solver gets every goal.

use rustc_hash::FxHashMap;

use super::obligations::Obligations;
use super::terms::{Node, Op, Term, Terms};
use crate::runtime::{Kinds, layout};

/// The truths whose values are known.
pub struct Evidence<'a> {
    t: &'a Terms,
    known: FxHashMap<Term, bool>,
}

impl<'a> Evidence<'a> {
    pub fn new(obligations: &Obligations<'a>) -> Evidence<'a> {
        let t = obligations.t;
        let mut evidence = Evidence { t, known: FxHashMap::default() };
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
        for &truth in obligations.path.conditions.iter().chain(&obligations.assumptions) {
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
            _ => _ = self.known.insert(truth, value),
        }
    }

    pub fn value(&mut self, truth: Term) -> Option<bool> {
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
