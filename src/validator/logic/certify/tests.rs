//! The checker must catch a wrong answer, and must refuse a step that is not supported.

use super::mistakes::{Mistake, PLANTED};
use super::{Checker, Claim, Reason};
use crate::ir::meaning::Domain;
use crate::ir::{Prim, Scalar, term};
use crate::validator::logic::bounds::Interval;
use crate::validator::logic::rules::RULES;
use crate::validator::logic::solver::Limits;
use crate::validator::logic::term::{Args, Head};
use crate::validator::logic::{Budget, Effort, Prover, Sort, Term, Terms, Theory, Unknown, select};
use crate::validator::{Validator, Verdict};

#[test]
fn each_planted_mistake_proves_a_wrong_graph_unless_it_is_certified() {
    for mistake in Mistake::ALL {
        let path = format!("{}/tests/certify/{}.ir", env!("CARGO_MANIFEST_DIR"), mistake.name());
        let graph = crate::ir::text::parse(&std::fs::read_to_string(path).unwrap()).unwrap().graph;
        let validate = |planted: Option<Mistake>, certify: bool| {
            PLANTED.set(planted);
            let mut validator = Validator::new(Budget::default());
            if certify {
                validator.certify();
            }
            validator.validate(&graph)
        };
        let fooled = validate(Some(mistake), false);
        assert!(matches!(fooled, Verdict::Proved { .. }), "{mistake:?}: {fooled:?}");
        let caught = validate(Some(mistake), true);
        let is_caught =
            matches!(&caught, Verdict::Unknown { reason } if reason.contains("z3 found the step"));
        assert!(is_caught, "{mistake:?}: {caught:?}");
        for certify in [false, true] {
            let honest = validate(None, certify);
            assert!(matches!(honest, Verdict::Refuted(_)), "{mistake:?}: {honest:?}");
        }
    }
}

/// Whether a checker that has assumed nothing accepts the step.
fn accepts(terms: &Terms, claim: Claim, reasons: &[Reason]) -> bool {
    let mut checker = Checker::default();
    checker.step(terms, claim, reasons, Theory::Abstract, Limits { budget: Budget::default(), cancel: None });
    checker.unconfirmed.is_none()
}

#[test]
fn a_step_needs_confirmed_premises_and_well_formed_reasons() {
    let terms = &mut Terms::default();
    let [truth, narrow, wide] =
        [Sort::Bool, Sort::I32, Sort::I64].map(|sort| terms.variable(Unknown::Slot(0), sort));
    assert!(!accepts(terms, Claim::Truth(truth, true), &[Reason::Premise(Claim::Truth(truth, true))]));
    assert!(!accepts(terms, Claim::Contradiction, &[Reason::ReadOfStore(wide, [wide, narrow])]));
    // Cut to 32 bits, this would be the whole range.
    let beyond = Interval::new(1_i64 << 31, i32::MAX);
    assert!(!accepts(terms, Claim::Within(narrow, beyond), &[]));

    let commutes = RULES.index_of("mul32_commutes");
    for (x, is_its_sort) in [(narrow, true), (wide, false)] {
        let y = terms.variable(Unknown::Slot(1), terms[x].sort);
        let product = terms.prim(Prim::Mul, &[x, y]);
        let claim = Claim::Gives(Head::Prim(Prim::Mul), Args::from_slice(&[y, x]), product);
        let instance = Reason::Instance(commutes, Args::from_slice(&[x, y]), Vec::new());
        assert!(!accepts(terms, claim.clone(), &[Reason::Definition(product)]));
        assert_eq!(accepts(terms, claim, &[Reason::Definition(product), instance]), is_its_sort);
    }
}

fn certifying_prover<const N: usize>(sorts: [Sort; N]) -> (Prover, [Term; N]) {
    let mut prover = Prover::new(Budget::default());
    prover.certify();
    let mut slots = 0..;
    let variables = sorts.map(|sort| prover.terms.variable(Unknown::Slot(slots.next().unwrap()), sort));
    (prover, variables)
}

#[test]
fn a_table_that_outlives_its_path_is_caught() {
    let (mut p, [a, b, other]) = certifying_prover([Sort::Bool; 3]);
    let (mark, both) = (p.mark(), term!(p, (And a b)));
    p.assume(both);
    assert_eq!((p.known(a), p.finish_proof()), (Some(true), Ok(Vec::new())));
    p.rewind(mark);
    p.assume(other);
    p.facts.record_truth(a, true);
    assert_eq!(p.known(a), Some(true));
    assert!(p.finish_proof().unwrap_err().contains("could not be confirmed"));
}

#[test]
fn a_fact_that_was_never_assumed_proves_nothing() {
    let (mut p, [a, b]) = certifying_prover([Sort::Bool; 2]);
    let (both, either) = (term!(p, (And a b)), term!(p, (Or a b)));
    p.facts.push(both);
    assert!(p.prove(either, Effort::Abstract));
    assert!(p.finish_proof().is_err());
}

#[test]
fn a_low_half_is_remembered_only_on_its_path() {
    let (mut p, [wide]) = certifying_prover([Sort::I64]);
    let mark = p.mark();
    let low = term!(p, (Low wide));
    assert_eq!(p.facts.low(wide), Some(low));
    p.rewind(mark);
    assert_eq!(p.facts.low(wide), None);
}

#[test]
fn reads_through_stores_are_confirmed() {
    let (mut p, [mut memory, object, index, value]) =
        certifying_prover([Sort::Memory, Sort::Value, Sort::I32, Sort::Value]);
    let indices: Vec<Term> = (0..20).map(|index| p.scalar(Scalar::I32(index))).collect();
    for &index in &indices {
        let stored = term!(p, (BoxNumber (Whole (SignExtend index) [Bool(false)])));
        memory = p.terms.node(Head::Store, Sort::Memory, &[memory, object, index, stored]);
    }
    for place in [[object, indices[3]], [object, index], [value, indices[3]], [value, index]] {
        select(&mut p, memory, Sort::Value, place);
    }
    assert_eq!(p.finish_proof(), Ok(Vec::new()));
}

#[test]
fn what_a_query_is_told_of_strings_and_products_is_confirmed() {
    let (mut p, [string, index, factor]) = certifying_prover([Sort::Value, Sort::I32, Sort::I32]);
    let constant = p.string("abc");
    let fact = term!(p, (And (Same string constant) (Below index [I32(2)])));
    p.assume(fact);
    let goal = term!(p, (Less (StringLength string) (CharCode string index)));
    assert!(p.prove(goal, Effort::Quick));
    let small = term!(p, (Same (Mul (BitAnd factor [I32(7)]) index) factor));
    p.assume(small);
    let goal = term!(p, (Not (Same (BitOr factor [I32(64)]) factor)));
    assert!(p.prove(goal, Effort::Abstract));
    assert_eq!(p.finish_proof(), Ok(Vec::new()));
}
