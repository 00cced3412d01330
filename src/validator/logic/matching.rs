//! Matches a rule's trigger against terms.

use smallvec::{SmallVec, smallvec};

use super::rules::{Bindings, Pattern, Rule, preimage};
use super::term::{Args, Head, Term, Terms};
use crate::ir::Prim;

type Found = SmallVec<[Option<Term>; 6]>;

/// A quick test, which most rules fail.
fn has_head_for(pattern: &Pattern, head: Head) -> bool {
    match (pattern, head) {
        (Pattern::Parameter(_), _) | (Pattern::Apply(..), Head::Scalar(_)) => true,
        (Pattern::Scalar(wanted), _) => head == Head::Scalar(*wanted),
        (Pattern::Apply(wanted, _), _) => head == Head::Prim(*wanted),
    }
}

impl Rule {
    /// Matches the trigger against its own primitive applied to `args`.
    pub fn match_operands(&self, terms: &mut Terms, args: &[Term]) -> Option<Bindings> {
        let Pattern::Apply(prim, patterns) = &self.trigger else { return None };
        if !patterns.iter().all(|pattern| args.iter().any(|arg| has_head_for(pattern, terms[*arg].head))) {
            return None;
        }
        let mut found = smallvec![None; self.parameters.len()];
        if self.match_all(terms, *prim, patterns, args, &mut found) {
            found.into_iter().collect()
        } else {
            None
        }
    }

    fn match_all(
        &self,
        terms: &mut Terms,
        prim: Prim,
        patterns: &[Pattern],
        args: &[Term],
        found: &mut Found,
    ) -> bool {
        let before = Found::from_slice(found);
        if patterns.iter().zip(args).all(|(pattern, arg)| self.match_one(terms, pattern, *arg, found)) {
            return true;
        }
        *found = before;
        prim.is_commutative()
            && patterns
                .iter()
                .zip(args.iter().rev())
                .all(|(pattern, arg)| self.match_one(terms, pattern, *arg, found))
    }

    fn match_one(&self, terms: &mut Terms, pattern: &Pattern, term: Term, found: &mut Found) -> bool {
        match (pattern, terms[term].head) {
            (Pattern::Parameter(index), _) => {
                terms[term].sort == self.parameters[*index].1 && *found[*index].get_or_insert(term) == term
            }
            (Pattern::Scalar(wanted), head) => head == Head::Scalar(*wanted),
            (Pattern::Apply(wanted, patterns), Head::Prim(prim)) if *wanted == prim => {
                let args = Args::from_slice(&terms[term].args);
                self.match_all(terms, prim, patterns, &args, found)
            }
            (Pattern::Apply(prim, patterns), Head::Scalar(scalar)) => {
                let Some(operands) = preimage(*prim, scalar) else { return false };
                let args: Args = operands.into_iter().map(|operand| terms.scalar(operand)).collect();
                self.match_all(terms, *prim, patterns, &args, found)
            }
            _ => false,
        }
    }
}
