//! What a step can say, and what that means as a formula. This file is trusted.

use rustc_hash::FxHashMap;

use crate::ir::{Constant, Prim, Scalar};
use crate::runtime::Kinds;
use crate::validator::logic::bounds::Interval;
use crate::validator::logic::smt::is_uninterpreted;
use crate::validator::logic::term::{Args, Head, Sort, Term, Terms, Unknown};

/// A statement about terms. Every answer of the prover is one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Claim {
    Truth(Term, bool),
    Kinds(Term, Kinds),
    Within(Term, Interval),
    Equal(Term, Term),
    /// The primitive or the read, applied to the operands, equals the last term.
    Gives(Head, Args, Term),
    /// No run takes this path.
    Contradiction,
}

/// Something that a step rests on. All but a premise are true on any path.
#[derive(Clone, Debug)]
pub enum Reason {
    Premise(Claim),
    /// How the term is built from its operands. The solver sees any other term as a variable.
    Definition(Term),
    /// The rule with this index, for these terms and then these scalars as its parameters.
    Instance(usize, Args, Vec<Scalar>),
    /// Reading this store at this object and index gives what it stored, or else what was there before.
    ReadOfStore(Term, [Term; 2]),
}

impl Claim {
    /// Whether it says nothing, or repeats how a term is built or what a constant is.
    pub fn holds_by_definition(&self, terms: &Terms) -> bool {
        match self {
            Claim::Truth(term, truth) => terms.as_bool(*term) == Some(*truth),
            Claim::Kinds(_, kinds) => *kinds == Kinds::ANY,
            Claim::Within(term, interval) => integer_range(terms[*term].sort) == Some(*interval),
            Claim::Equal(a, b) => a == b,
            Claim::Gives(head, operands, result) => {
                (terms[*result].head == *head && terms[*result].args == *operands)
                    || value_outside_theories(terms, *head, operands)
                        .is_some_and(|value| terms.as_scalar(*result) == Some(value))
            }
            Claim::Contradiction => false,
        }
    }
}

fn integer_range(sort: Sort) -> Option<Interval> {
    match sort {
        Sort::I32 => Some(Interval { min: i32::MIN.into(), max: i32::MAX.into() }),
        Sort::I64 => Some(Interval { min: i64::MIN.into(), max: i64::MAX.into() }),
        _ => None,
    }
}

/// No theory has the contents of a string constant, nor `%` and the approximated `Math` functions.
fn value_outside_theories(terms: &Terms, head: Head, operands: &[Term]) -> Option<Scalar> {
    let Head::Prim(prim) = head else { return None };
    if is_uninterpreted(prim) {
        let scalars: Option<Vec<Scalar>> = operands.iter().map(|operand| terms.as_scalar(*operand)).collect();
        return prim.evaluate(&scalars?);
    }
    let Constant::String(units) = terms.as_constant(*operands.first()?)? else { return None };
    match (prim, operands) {
        (Prim::StringLength, [_]) => Some(Scalar::I32(units.len().try_into().ok()?)),
        (Prim::CharCode, [_, index]) => {
            let Scalar::I32(index) = terms.as_scalar(*index)? else { return None };
            Some(Scalar::I32((*units.get(usize::try_from(index).ok()?)?).into()))
        }
        _ => None,
    }
}

/// Writes one step in a table of its own, with variables for the terms that it does not look inside. So
/// steps that are alike become the same formulas.
pub struct Translation<'a> {
    from: &'a Terms,
    to: &'a mut Terms,
    copies: FxHashMap<Term, Term>,
    variables: usize,
}

impl<'a> Translation<'a> {
    pub fn new(from: &'a Terms, to: &'a mut Terms) -> Self {
        Translation { from, to, copies: FxHashMap::default(), variables: 0 }
    }

    /// Formulas that cannot all be true if the conclusion follows. `None` if the step is ill formed.
    pub fn denial(mut self, reasons: &[Reason], conclusion: &Claim) -> Option<Vec<Term>> {
        for reason in reasons {
            if let Reason::Definition(term) = reason
                && !self.from[*term].args.is_empty()
            {
                self.define(*term, self.from[*term].head, &self.from[*term].args);
            }
        }
        let mut formulas = Vec::new();
        for reason in reasons {
            match reason {
                // An equation that only names a new term is used as its definition, which is quicker for z3.
                Reason::Premise(Claim::Gives(head, operands, result)) if self.is_new(*result, operands) => {
                    self.define(*result, *head, operands);
                }
                Reason::Premise(premise) => formulas.push(self.claim(premise)?),
                Reason::Definition(_) | Reason::Instance(..) | Reason::ReadOfStore(..) => {}
            }
        }
        let conclusion = self.claim(conclusion)?;
        formulas.push(self.to.prim(Prim::Not, &[conclusion]));
        for reason in reasons {
            match reason {
                Reason::Instance(rule, terms, scalars) => {
                    formulas.push(self.instance(*rule, terms, scalars)?)
                }
                Reason::ReadOfStore(store, place) => formulas.push(self.read_of_store(*store, *place)?),
                Reason::Premise(_) | Reason::Definition(_) => {}
            }
        }
        Some(formulas)
    }

    /// Whether the term would get a variable, and has none yet.
    fn is_new(&self, term: Term, operands: &[Term]) -> bool {
        !(self.from[term].args.is_empty() || self.copies.contains_key(&term) || operands.contains(&term))
    }

    fn define(&mut self, term: Term, head: Head, operands: &[Term]) {
        let operands = self.copy_all(operands);
        self.copies.insert(term, self.to.node(head, self.from[term].sort, &operands));
    }

    fn copy(&mut self, term: Term) -> Term {
        match self.from[term].head {
            Head::Scalar(scalar) => self.to.scalar(scalar),
            Head::Constant(index) => self.to.value(self.from.constant(index)),
            _ => *self.copies.entry(term).or_insert_with(|| {
                self.variables += 1;
                self.to.variable(Unknown::Parameter(self.variables as u32), self.from[term].sort)
            }),
        }
    }

    fn copy_all(&mut self, terms: &[Term]) -> Args {
        terms.iter().map(|term| self.copy(*term)).collect()
    }

    fn claim(&mut self, claim: &Claim) -> Option<Term> {
        let (prim, operands): (Prim, Args) = match claim {
            Claim::Contradiction => return Some(self.to.scalar(Scalar::Bool(false))),
            Claim::Truth(term, true) => return Some(self.copy(*term)),
            Claim::Truth(term, false) => (Prim::Not, self.copy_all(&[*term])),
            Claim::Kinds(value, kinds) => (Prim::HasKind(*kinds), self.copy_all(&[*value])),
            Claim::Equal(a, b) => (Prim::Same, self.copy_all(&[*a, *b])),
            Claim::Gives(head @ (Head::Prim(_) | Head::Select), operands, result) => {
                let operands = self.copy_all(operands);
                let applied = self.to.node(*head, self.from[*result].sort, &operands);
                (Prim::Same, Args::from_slice(&[applied, self.copy(*result)]))
            }
            Claim::Gives(..) => return None,
            Claim::Within(term, Interval { min, max }) => {
                let sort = self.from[*term].sort;
                let (min, term, max) =
                    (self.integer(sort, *min)?, self.copy(*term), self.integer(sort, *max)?);
                let outside =
                    [self.to.prim(Prim::Less, &[term, min]), self.to.prim(Prim::Less, &[max, term])];
                (Prim::Not, Args::from_slice(&[self.to.prim(Prim::Or, &outside)]))
            }
        };
        Some(self.to.prim(prim, &operands))
    }

    fn integer(&mut self, sort: Sort, value: i128) -> Option<Term> {
        Some(self.to.scalar(match sort {
            Sort::I32 => Scalar::I32(value.try_into().ok()?),
            Sort::I64 => Scalar::I64(value.try_into().ok()?),
            _ => return None,
        }))
    }

    fn instance(&mut self, rule: usize, terms: &[Term], scalars: &[Scalar]) -> Option<Term> {
        let rule = &self.from.rules.table().all[rule];
        let mut values = self.copy_all(terms);
        values.extend(scalars.iter().map(|scalar| self.to.scalar(*scalar)));
        // A rule is proved only for its parameters' own sorts.
        let sorts = values.iter().map(|value| self.to[*value].sort);
        if !sorts.eq(rule.parameters.iter().map(|(_, sort)| *sort)) {
            return None;
        }
        Some(rule.instance(self.to, &values))
    }

    fn read_of_store(&mut self, store: Term, place: [Term; 2]) -> Option<Term> {
        let node = &self.from[store];
        let (Head::Store, &[before, stored_object, stored_index, stored]) =
            (node.head, self.copy_all(&node.args).as_slice())
        else {
            return None;
        };
        let [after, object, index] = [store, place[0], place[1]].map(|term| self.copy(term));
        let to = &mut *self.to;
        let [old, new] =
            [before, after].map(|memory| to.node(Head::Select, to[stored].sort, &[memory, object, index]));
        let same = [[object, stored_object], [index, stored_index]].map(|pair| to.prim(Prim::Same, &pair));
        let hit = to.prim(Prim::And, &same);
        let expected = to.prim(Prim::Ite, &[hit, stored, old]);
        Some(to.prim(Prim::Same, &[new, expected]))
    }
}
