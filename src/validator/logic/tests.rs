//! By default the simplifier, the intervals and the tables of facts are trusted. Here random terms are built
//! with and without them, under random true facts, and both must have the same value.

use fastrand::Rng;

use super::replay::{Choices, Datum, Definitions, Replay};
use super::steer::BOUNDARY_NUMBERS;
use super::{Budget, Effort, Prover, Sort, Term, Unknown};
use crate::ir::meaning::Domain;
use crate::ir::{Constant, Prim, Scalar, term};
use crate::runtime::{Intrinsic, Kinds};

/// One term, as the simplifier built it and as it was written.
type Pair = (Term, Term);

struct Trial {
    prover: Prover,
    random: Rng,
    choices: Choices,
    built: Vec<Pair>,
}

impl Trial {
    fn value(&self, term: Term) -> Datum {
        Replay::new(self.choices.clone()).value(&self.prover.terms, &Definitions::default(), term)
    }

    fn datum(&mut self, sort: Sort) -> Datum {
        let others = [Kinds::TRUE, Kinds::FALSE, Kinds::NULL, Kinds::UNDEFINED, Kinds::HOLE];
        match self.random.u8(..6) {
            0 if sort == Sort::Value => {
                Datum::Constant(Constant::Singleton(others[self.random.usize(..others.len())]))
            }
            1 if sort == Sort::Value => Datum::Thing(Kinds::OBJECT, self.random.i64(0..2)),
            2 => Datum::of_number(self.random.i32(..).into(), sort),
            3 => Datum::of_number(self.random.i32(-4..=4).into(), sort),
            _ => Datum::of_number(BOUNDARY_NUMBERS[self.random.usize(..BOUNDARY_NUMBERS.len())], sort),
        }
    }

    fn leaf(&mut self, sort: Sort) -> Pair {
        let leaf = match (self.datum(sort), self.random.bool()) {
            (Datum::Scalar(scalar), true) => self.prover.scalar(scalar),
            (Datum::Constant(constant), true) => self.prover.constant(&constant),
            (datum, _) => {
                let variable =
                    self.prover.terms.variable(Unknown::Slot(self.choices.inputs.len() as u32), sort);
                self.choices.inputs.insert(variable, datum);
                variable
            }
        };
        (leaf, leaf)
    }

    fn signature(&mut self, sort: Sort) -> (Prim, Vec<Sort>) {
        use {Prim::*, Sort::*};
        let kinds = [Kinds::INT32, Kinds::NUMBER, Kinds::BOOLEAN, Kinds::from_bits(self.random.u16(..))]
            [self.random.usize(..4)];
        let any = [Bool, I32, I64, F64, Value][self.random.usize(..5)];
        let mut options: Vec<(Vec<Prim>, Vec<Sort>)> = match sort {
            Bool => vec![
                (vec![And, Or], vec![Bool, Bool]),
                (vec![Not], vec![Bool]),
                (vec![Same], vec![any, any]),
                (vec![Less, Below], vec![I32, I32]),
                (vec![Less, ProductFits], vec![I64, I64]),
                (vec![Fits(25), Fits(32), Fits(54)], vec![I64]),
                (vec![FLess, FLessOrEqual, FEqual], vec![F64, F64]),
                (vec![IsFloat32], vec![F64]),
                (vec![HasKind(kinds)], vec![Value]),
            ],
            I32 => vec![
                (vec![Add, Sub, Mul], vec![I32, I32]),
                (vec![BitAnd, BitOr, BitXor, Shl, Sar, Shr], vec![I32, I32]),
                (vec![Clz], vec![I32]),
                (vec![Low], vec![I64]),
                (vec![ToInt32, Clamp], vec![F64]),
            ],
            I64 => vec![
                (vec![Add, Sub, Mul, Div, Rem], vec![I64, I64]),
                (vec![SignExtend], vec![I32]),
                (vec![SignExtend, ZeroExtend], vec![I32]),
            ],
            F32 => vec![
                (vec![FAdd, FSub, FMul, FDiv], vec![F32, F32]),
                (vec![FNeg, FAbs, FSqrt], vec![F32]),
                (vec![Narrow], vec![F64]),
            ],
            F64 => vec![
                (vec![FAdd, FSub, FMul, FDiv, FRem, FMin, FMax], vec![F64, F64]),
                (vec![FNeg, FAbs, Math(Intrinsic::Floor), Math(Intrinsic::Round)], vec![F64]),
                (vec![Whole], vec![I64, Bool]),
                (vec![Whole], vec![I64, Bool]),
                (vec![Widen], vec![F32]),
                (vec![NumberOf], vec![Value]),
            ],
            _ => {
                vec![(vec![BoxNumber], vec![F64]), (vec![BoxNumber], vec![F64]), (vec![BoxBool], vec![Bool])]
            }
        };
        options.push((vec![Ite], vec![Bool, sort, sort]));
        let (prims, operands) = options.swap_remove(self.random.usize(..options.len()));
        (prims[self.random.usize(..prims.len())], operands)
    }

    fn apply(&mut self, prim: Prim, operands: &[Pair]) -> Pair {
        let (simple, verbatim): (Vec<Term>, Vec<Term>) = operands.iter().copied().unzip();
        (self.prover.apply(prim, &simple), self.prover.terms.prim(prim, &verbatim))
    }

    /// A minimum, a maximum, an absolute value, or something that only looks like one.
    fn ordered_choice(&mut self, sort: Sort, depth: u32) -> Pair {
        let zero = self.prover.scalar(Scalar::I32(0));
        let operands = [self.term(Sort::I32, depth), self.term(Sort::I32, depth), (zero, zero)];
        let mut pick = || operands[self.random.usize(..3)];
        let (low, high, minuend) = (pick(), pick(), pick());
        let mut arms = [low, high, minuend];
        self.random.shuffle(&mut arms[..2]);
        if sort == Sort::I64 {
            arms = arms.map(|arm| self.apply(Prim::SignExtend, &[arm]));
        }
        if self.random.bool() {
            arms[0] = self.apply(Prim::Sub, &[arms[2], arms[1]]);
        }
        let condition = self.apply(Prim::Less, &[low, high]);
        self.apply(Prim::Ite, &[condition, arms[0], arms[1]])
    }

    fn term(&mut self, sort: Sort, depth: u32) -> Pair {
        let earlier: Vec<Pair> =
            self.built.iter().copied().filter(|pair| self.prover.terms[pair.1].sort == sort).collect();
        let pair = match self.random.choice(earlier) {
            Some(earlier) if self.random.u8(..3) == 0 => return earlier,
            _ if depth == 0 => self.leaf(sort),
            _ if sort.is_integer() && self.random.u8(..5) == 0 => self.ordered_choice(sort, depth - 1),
            _ => {
                let (prim, sorts) = self.signature(sort);
                let operands: Vec<Pair> = sorts.into_iter().map(|sort| self.term(sort, depth - 1)).collect();
                self.apply(prim, &operands)
            }
        };
        self.built.push(pair);
        pair
    }
}

/// Gives how many terms were simplified.
fn run_trials(seeds: std::ops::Range<u64>, certify: bool) -> usize {
    let (mut changed, mut unconfirmed) = (0, Vec::new());
    for seed in seeds {
        let mut prover = Prover::new(Budget::default());
        if certify {
            prover.certify();
        }
        let mut trial =
            Trial { prover, random: Rng::with_seed(seed), choices: Choices::default(), built: Vec::new() };
        for round in 0..8 {
            let depth = trial.random.u32(1..4);
            let (fact, _) = trial.term(Sort::Bool, depth);
            let is_true = trial.value(fact) == Datum::Scalar(Scalar::Bool(true));
            let fact = if is_true { fact } else { trial.prover.apply(Prim::Not, &[fact]) };
            trial.prover.assume(fact);
            assert!(!trial.prover.is_contradictory(), "seed {seed}, round {round}: true facts contradict");
        }
        for &(simple, verbatim) in &trial.built {
            let value = trial.value(verbatim);
            assert_eq!(trial.value(simple), value, "seed {seed}: {:?}", trial.prover.terms[verbatim]);
            changed += usize::from(simple != verbatim);
            let interval = || trial.prover.interval(simple);
            let is_within = |int: i128| (interval().min..=interval().max).contains(&int);
            match value {
                Datum::Scalar(Scalar::I32(int)) => assert!(is_within(int.into()), "seed {seed}"),
                Datum::Scalar(Scalar::I64(int)) => assert!(is_within(int.into()), "seed {seed}"),
                _ => assert!(value.kind().within(trial.prover.kinds(simple)), "seed {seed}"),
            }
        }
        trial.prover.facts();
        if let Err(reason) = trial.prover.finish_proof() {
            unconfirmed.push(format!("seed {seed}: {reason}"));
        }
    }
    assert!(unconfirmed.is_empty(), "{unconfirmed:#?}");
    changed
}

#[test]
fn simplifying_under_true_facts_keeps_a_terms_value() {
    let changed = run_trials(0..1500, false);
    assert!(changed > 10_000, "only {changed} terms were simplified");
}

#[test]
fn every_step_on_random_terms_is_confirmed() {
    let changed = run_trials(0..300, true);
    assert!(changed > 2000, "only {changed} terms were simplified");
}

#[test]
fn a_minimum_or_maximum_is_right_however_the_intervals_meet() {
    let spans: Vec<_> = (0..4).flat_map(|min| (min..4).map(move |max| min..=max)).collect();
    for (xs, ys) in spans.iter().flat_map(|xs| spans.iter().map(move |ys| (xs, ys))) {
        let p = &mut Prover::new(Budget::default());
        let [x, y] = [(0, xs), (1, ys)].map(|(slot, span)| {
            let int = p.terms.variable(Unknown::Slot(slot), Sort::I32);
            let within = term!(p, (Not (Or (Less int [I32(*span.start())]) (Less [I32(*span.end())] int))));
            p.assume(within);
            int
        });
        let minima = [term!(p, (Ite (Less x y) x y)), term!(p, (Ite (Less y x) y x))];
        let maxima = [term!(p, (Ite (Less x y) y x)), term!(p, (Ite (Less y x) x y))];
        for (a, b) in xs.clone().flat_map(|a| ys.clone().map(move |b| (a, b))) {
            let inputs = [(x, a), (y, b)].map(|(input, int)| (input, Datum::Scalar(Scalar::I32(int))));
            let mut replay =
                Replay::new(Choices { inputs: inputs.into_iter().collect(), views_overlap: false });
            for (terms, expected) in [(minima, a.min(b)), (maxima, a.max(b))] {
                for term in terms {
                    let value = replay.value(&p.terms, &Definitions::default(), term);
                    assert_eq!(value, Datum::Scalar(Scalar::I32(expected)), "{a} in {xs:?}, {b} in {ys:?}");
                    let interval = p.facts.interval(&p.terms, term);
                    assert!((interval.min..=interval.max).contains(&expected.into()), "{xs:?}, {ys:?}");
                }
            }
        }
    }
}

#[test]
fn what_equals_a_widened_float32_is_one() {
    let p = &mut Prover::new(Budget::default());
    let [single, double] = [Sort::F32, Sort::F64].map(|sort| p.terms.variable(Unknown::Slot(0), sort));
    let (goal, fact) = (term!(p, (IsFloat32 double)), term!(p, (Same double (Widen single))));
    assert!(!p.prove(goal, Effort::Quick));
    p.assume(fact);
    assert!(p.prove(goal, Effort::Quick));
}
