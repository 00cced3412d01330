//! Tests the theories that the proofs rest on: against real arithmetic, and against each other.

use fastrand::Rng;

use super::encoding::Encoding;
use super::solvers::{Answer, run_z3};
use super::{LemmaOptions, exhaustion, samples};
use crate::ir::{Constant, Prim, Scalar};
use crate::runtime::Kinds;
use crate::validator::logic::rules::{Method, Pattern, RULES, Rule, Statement, parse, plain_prims};
use crate::validator::logic::smt::{Query, is_uninterpreted};
use crate::validator::logic::{Datum, Sort, Term, Terms, Theory, apply};

const SAMPLES: usize = 300;
const SATISFIABLE: Answer<()> = Answer::Satisfiable(());

fn ask(query: &str) -> Answer<()> {
    run_z3(query, LemmaOptions::default().budget, |_| ())
}

/// Each primitive, on each list of sorts that it takes.
fn signatures() -> Vec<(Prim, Vec<Sort>)> {
    let sorts = || Sort::ALL.into_iter().filter(|sort| *sort != Sort::Memory);
    let mut lists: Vec<Vec<Sort>> = sorts().flat_map(|a| [vec![a], vec![Sort::Bool, a, a]]).collect();
    lists.extend(sorts().flat_map(|a| sorts().map(move |b| vec![a, b])));
    let kinds = Kinds::ANY.iter().chain([Kinds::NUMBER, Kinds::NUMERIC]).map(Prim::HasKind);
    let prims = plain_prims().chain([1, 25, 32, 33, 54, 64].map(Prim::Fits)).chain(kinds);
    let pairs = prims.flat_map(|prim| lists.iter().map(move |list| (prim, list.clone())));
    pairs.filter(|(prim, list)| prim.result_sort(list).is_some()).collect()
}

/// Operands, and what the primitive really gives for them.
fn examples(prim: Prim, sorts: &[Sort], count: usize) -> Vec<(Vec<Datum>, Datum)> {
    let rng = &mut Rng::with_seed(2);
    let is_specified = |operands: &Vec<Datum>| {
        !matches!(prim, Prim::NumberOf | Prim::IntOf) || operands[0].kind().within(Kinds::NUMBER)
    };
    let can_be_written =
        |operands: &Vec<Datum>| !operands.iter().any(|operand| matches!(operand, Datum::Thing(..)));
    let drawn =
        std::iter::repeat_with(|| samples::draw_all(rng, sorts)).filter(is_specified).filter(can_be_written);
    drawn.take(count).map(|operands| (operands.clone(), apply(prim, &operands).unwrap())).collect()
}

fn term_of(terms: &mut Terms, datum: &Datum) -> Term {
    match datum {
        Datum::Scalar(scalar) => terms.scalar(*scalar),
        Datum::Constant(constant) => terms.value(constant),
        _ => unreachable!("examples hold only scalars and constants"),
    }
}

/// Asks, as the validator would, whether the examples can all be right, or else whether one can be wrong.
fn ask_as_validator(theory: Theory, prim: Prim, examples: &[(Vec<Datum>, Datum)], right: bool) -> Answer<()> {
    let terms = &mut Terms::default();
    let mut all = terms.scalar(Scalar::Bool(true));
    for (operands, result) in examples {
        let operands: Vec<Term> = operands.iter().map(|operand| term_of(terms, operand)).collect();
        let sides = [terms.prim(prim, &operands), term_of(terms, result)];
        let agrees = terms.prim(Prim::Same, &sides);
        all = terms.prim(Prim::And, &[all, agrees]);
    }
    let asserted = if right { all } else { terms.prim(Prim::Not, &[all]) };
    ask(&(theory.prelude() + &Query::new(terms, theory, &[asserted], &[]).assertion()))
}

/// The example as a formula, unless it has JavaScript values in it.
fn equation(encoding: Encoding, prim: Prim, (operands, result): &(Vec<Datum>, Datum)) -> Option<String> {
    let literal =
        |datum: &Datum| if let Datum::Scalar(scalar) = datum { Some(Pattern::Scalar(*scalar)) } else { None };
    let applied = Pattern::Apply(prim, operands.iter().map(literal).collect::<Option<_>>()?);
    Some(encoding.write(&Pattern::Apply(Prim::Same, vec![applied, literal(result)?]), &[]))
}

#[test]
fn the_exact_theory_gives_each_primitive_its_real_value() {
    for (prim, sorts) in signatures().into_iter().filter(|(prim, _)| !is_uninterpreted(*prim)) {
        let examples = examples(prim, &sorts, SAMPLES);
        let is_forced =
            |examples| ask_as_validator(Theory::Exact, prim, examples, false) == Answer::Unsatisfiable;
        if !is_forced(&examples) {
            panic!("{prim:?} differs on {:?}", examples.chunks(1).find(|example| !is_forced(example)));
        }
        let equations: Option<String> =
            examples.iter().map(|example| equation(Encoding::Bits, prim, example)).collect();
        if let Some(equations) = equations {
            let query = format!("{}(assert (not (and {equations})))", Encoding::Bits.theory(false));
            assert_eq!(ask(&query), Answer::Unsatisfiable, "{prim:?} on {sorts:?}, as a rule is written");
        }
    }
}

#[test]
fn the_abstract_theory_allows_each_primitive_its_real_value() {
    for (prim, sorts) in signatures() {
        let examples = examples(prim, &sorts, 30);
        assert_eq!(
            ask_as_validator(Theory::Abstract, prim, &examples, true),
            SATISFIABLE,
            "{prim:?} on {sorts:?}"
        );
    }
}

#[test]
fn a_wrong_value_is_noticed() {
    let [zero, minus_zero] = [0.0, -0.0].map(|number: f64| Datum::Scalar(number.into()));
    let wrong = [(vec![zero.clone(), minus_zero], zero)];
    assert_eq!(ask_as_validator(Theory::Exact, Prim::FMin, &wrong, false), SATISFIABLE);
    let equation = equation(Encoding::Integers, Prim::FMin, &wrong[0]).unwrap();
    assert_eq!(
        ask(&format!("{}(assert {equation})", Encoding::Integers.theory(false))),
        Answer::Unsatisfiable
    );
    let boxed = [(vec![Datum::Constant(Constant::number(-0.0))], Datum::Scalar(Scalar::Bool(true)))];
    assert_eq!(ask_as_validator(Theory::Exact, Prim::HasKind(Kinds::INT32), &boxed, false), SATISFIABLE);
}

#[test]
fn real_arithmetic_is_a_model_of_the_integer_axioms() {
    let theory = Encoding::Integers.theory(false);
    let mut tested = 0;
    for (prim, sorts) in signatures() {
        let name = prim.smt_symbol(sorts[0]);
        if theory.contains(&format!("(define-fun {name} ")) || matches!(prim, Prim::Fits(_)) {
            let examples = examples(prim, &sorts, SAMPLES);
            let equations: String =
                examples.iter().map(|example| equation(Encoding::Integers, prim, example).unwrap()).collect();
            assert_eq!(ask(&format!("{theory}(assert (and {equations}))")), SATISFIABLE, "{name}");
            tested += usize::from(!matches!(prim, Prim::Fits(_)));
        }
    }
    let defined = theory.lines().filter_map(|line| line.strip_prefix("(define-fun ")?.split(' ').next());
    assert_eq!(tested, defined.filter(|name| name.contains('.')).count());
}

/// The rules about doubles that are proved over the integers, and that the exact theory can express.
fn integer_rules() -> impl Iterator<Item = &'static Rule> {
    let has_remainder =
        |rule: &Rule| rule.conclusion().contains(&|part| matches!(part, Pattern::Apply(Prim::FRem, _)));
    let is_about_doubles = |rule: &Rule| !matches!(rule.statement, Statement::Interval(_));
    RULES
        .all
        .iter()
        .filter(move |rule| rule.method == Method::Integers && is_about_doubles(rule) && !has_remainder(rule))
}

#[test]
fn the_integer_rules_hold_bit_precisely_in_a_small_format() {
    let small = Encoding::Scaled([(3, 3), (4, 4)]);
    for rule in integer_rules() {
        assert_eq!(ask(&small.premises(rule)), SATISFIABLE, "{}", rule.name);
        assert_eq!(ask(&small.denial(rule)), Answer::Unsatisfiable, "{}", rule.name);
    }
}

#[test]
fn the_signs_of_zero_results_hold_bit_precisely_in_doubles() {
    let is_arithmetic = |rule: &&Rule| {
        let has = |name| rule.parameters.iter().any(|(parameter, _)| parameter == name);
        matches!(rule.trigger, Pattern::Apply(Prim::FAdd | Prim::FSub | Prim::FMul | Prim::FDiv, _))
            && has("x")
            && has("y")
    };
    assert!(integer_rules().filter(is_arithmetic).count() >= 4);
    for rule in integer_rules().filter(is_arithmetic) {
        for operand in ["?x", "?y"] {
            let query = format!("{}(assert (= {operand} (_ bv0 64)))", Encoding::Bits.denial(rule));
            assert_eq!(ask(&query), Answer::Unsatisfiable, "{} where {operand} is zero", rule.name);
        }
    }
}

#[test]
fn exhaustion_finds_the_one_bad_input_wherever_it_is() {
    for bad in [0, 511, 512, 2500, 2501, 5000] {
        let rule = |condition: &str| {
            let text = format!("rewrite r(a: i32) by exhaustion same(a, {bad}) => false {condition}");
            parse(&text).unwrap().remove(0)
        };
        assert_eq!(exhaustion::counterexample(&rule(""), 0..5001), Some(Datum::Scalar(Scalar::I32(bad))));
        assert_eq!(exhaustion::counterexample(&rule(&format!("if less(a, {bad})")), 0..5001), None);
    }
}
