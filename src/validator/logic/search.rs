//! Looks for a concrete state in which the facts hold and a goal does not.
//!
//! A model from z3 gives the outline: kinds, shapes, and any magic constant. Its numbers may be wrong,
//! since floats were unknown functions to it, so boundary values are then tried in their place.

use super::replay::{Choices, Datum, Definitions, Replay, dependencies, is_input};
use super::smt::{Query, Theory};
use super::solver::{self, Probe};
use super::term::{Head, Part, Sort, Term, Unknown};
use super::{Effort, Prover};
use crate::ir::{Constant, Prim, Scalar};
use crate::runtime::Kinds;

/// How many terms one search may evaluate, over all its trials.
const EVALUATIONS: usize = 1_500_000;
const MAX_TRIALS: usize = 4000;

pub const BOUNDARY_NUMBERS: [f64; 32] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    -2.0,
    3.0,
    7.0,
    -7.0,
    31.0,
    32.0,
    255.0,
    256.0,
    65536.0,
    16_777_217.0,
    1_073_741_825.0,
    2_147_483_647.0,
    -2_147_483_647.0,
    -2_147_483_648.0,
    2_147_483_648.0,
    4_294_967_295.0,
    9_007_199_254_740_992.0,
    0.5,
    -0.5,
    0.1,
    1.5,
    -2.75,
    16_777_216.0,
    1e30,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

struct Search<'a> {
    prover: &'a mut Prover,
    definitions: &'a Definitions,
    /// The facts, and last the negated goal.
    wanted: Vec<Term>,
    order: Vec<Term>,
}

impl Prover {
    pub fn find_counterexample(
        &mut self,
        facts: &[Term],
        goal: Term,
        definitions: &Definitions,
        effort: Effort,
    ) -> Option<Replay> {
        let mut facts = facts.to_vec();
        let mentioned = dependencies(&self.terms, definitions, &[&facts[..], &[goal]].concat());
        facts.extend(self.definitions_as_facts(&mentioned, definitions));
        facts.extend(self.one_shape_each(&mentioned));
        let wanted = [&facts[..], &[self.terms.prim(Prim::Not, &[goal])]].concat();
        let order = dependencies(&self.terms, definitions, &wanted);
        let mut search = Search { prover: self, definitions, wanted, order };
        let theories: &[Theory] = if effort == Effort::Full {
            &[Theory::Abstract, Theory::Integers, Theory::Exact]
        } else {
            &[Theory::Abstract]
        };
        for &theory in theories {
            let outline = search.outline(theory, effort, &facts, goal)?;
            if let Some(found) = search.improve(outline) {
                return Some(found);
            }
        }
        None
    }

    fn definitions_as_facts(&mut self, mentioned: &[Term], definitions: &Definitions) -> Vec<Term> {
        let mut facts = Vec::new();
        for &variable in mentioned {
            let Some(cases) = definitions.get(&variable) else { continue };
            // A store cannot be said to the solver, so a part of the heap is tied down only by replay.
            let sayable =
                |value: Term| self.terms[value].sort != Sort::Memory || self.terms[value].args.is_empty();
            if cases.iter().all(|(_, value)| sayable(*value)) {
                let case = |(condition, value): &(Term, Term)| {
                    let same = self.terms.prim(Prim::Same, &[variable, *value]);
                    self.terms.prim(Prim::And, &[*condition, same])
                };
                let cases: Vec<Term> = cases.iter().map(case).collect();
                facts.push(self.join_verbatim(Prim::Or, &cases));
            }
        }
        facts
    }

    /// Proofs never need to know that an object has only one shape, but a real state must obey it.
    fn one_shape_each(&mut self, mentioned: &[Term]) -> Vec<Term> {
        let test = |term: &Term| {
            let node = Some(&self.terms[*term]).filter(|node| node.head == Head::Select)?;
            let Head::Variable(index) = self.terms[node.args[0]].head else { return None };
            let Unknown::Heap(epoch, Part::Shape(shape)) = self.terms.unknown(index) else { return None };
            Some((*term, *epoch, *shape, node.args[1]))
        };
        let tests: Vec<_> = mentioned.iter().filter_map(test).collect();
        let mut facts = Vec::new();
        for (position, a) in tests.iter().enumerate() {
            for b in tests[..position].iter().filter(|b| a.1 == b.1 && a.2 != b.2) {
                let same = self.terms.prim(Prim::Same, &[a.3, b.3]);
                let clash = self.join_verbatim(Prim::And, &[a.0, b.0, same]);
                facts.push(self.terms.prim(Prim::Not, &[clash]));
            }
        }
        facts
    }
}

impl Search<'_> {
    fn outline(&mut self, theory: Theory, effort: Effort, facts: &[Term], goal: Term) -> Option<Choices> {
        if self.prover.is_cancelled() {
            return None;
        }
        let (assertions, _) = self.prover.refutation(theory, effort == Effort::Full, facts, goal);
        let terms = &self.prover.terms;
        let inputs: Vec<Term> = self.order.iter().copied().filter(|term| is_input(&terms[*term])).collect();
        let query = Query::new(terms, theory, &assertions, &inputs);
        let probes = solver::model(&query, self.prover.budget.for_theory(theory))?;
        let data = inputs
            .iter()
            .zip(probes)
            .map(|(input, probe)| (*input, read_probe(probe, terms[*input].sort, &query)));
        Some(Choices { inputs: data.collect(), views_overlap: false })
    }

    /// The replay, and what was wanted of it and does not hold.
    fn trial(&self, choices: Choices) -> (Replay, Vec<Term>) {
        let mut replay = Replay::new(choices);
        replay.run(&self.prover.terms, self.definitions, &self.order);
        let unmet = self.wanted.iter().copied().filter(|term| !replay.is_true(*term)).collect();
        (replay, unmet)
    }

    /// Changes inputs that an unmet condition depends on, and keeps each change that is no worse.
    fn improve(&self, outline: Choices) -> Option<Replay> {
        let terms = &self.prover.terms;
        let mut numbers = BOUNDARY_NUMBERS.to_vec();
        for term in &self.order {
            match terms.as_scalar(*term) {
                Some(Scalar::I32(int)) => numbers.extend([-1.0, 0.0, 1.0].map(|step| f64::from(int) + step)),
                Some(Scalar::F64(bits)) => numbers.push(f64::from_bits(bits)),
                _ => {}
            }
        }
        let mut random = fastrand::Rng::with_seed(0);
        let (mut best, mut unmet) = self.trial(outline);
        for _ in 0..MAX_TRIALS.min(EVALUATIONS / self.order.len()) {
            let Some(&target) = random.choice(&unmet) else { break };
            let mut inputs = dependencies(terms, self.definitions, &[target]);
            inputs.retain(|term| {
                let free = best.choices.inputs.get(term).filter(|_| !self.definitions.contains_key(term));
                free.is_some_and(|datum| !datum.kind().overlaps(Kinds::ANY - Kinds::NUMBER))
            });
            let mut choices = best.choices.clone();
            choices.views_overlap ^= random.u8(..8) == 0;
            for _ in 0..random.usize(1..=3) {
                let Some(&input) = random.choice(&inputs) else { break };
                let number = if random.bool() {
                    BOUNDARY_NUMBERS[random.usize(..BOUNDARY_NUMBERS.len())]
                } else {
                    numbers[random.usize(..numbers.len())]
                };
                choices.inputs.insert(input, Datum::of_number(number, terms[input].sort));
            }
            let (replay, left) = self.trial(choices);
            if left.len() <= unmet.len() {
                (best, unmet) = (replay, left);
            }
        }
        unmet.is_empty().then_some(best)
    }
}

fn read_probe(Probe { kind, id, bits }: Probe, sort: Sort, query: &Query) -> Datum {
    let kind = Kinds::ANY.iter().nth(kind as usize).unwrap_or(Kinds::UNDEFINED);
    match kind {
        _ if sort == Sort::Bool => Datum::Scalar(Scalar::Bool(kind == Kinds::TRUE)),
        _ if sort == Sort::I64 => Datum::Scalar(Scalar::I64(bits as i64)),
        Kinds::INT32 => Datum::of_number(f64::from(bits as i32), sort),
        Kinds::DOUBLE => Datum::of_number(if bits == 0 { 0.5 } else { f64::from_bits(bits) }, sort),
        _ if kind.within(Kinds::COUNTED) => {
            let named = usize::try_from(id).ok().and_then(|id| query.constants.get(id));
            named
                .filter(|constant| constant.ty().within(kind))
                .map_or(Datum::Thing(kind, id), |constant| Datum::Constant(constant.clone()))
        }
        _ => Datum::Constant(Constant::Singleton(kind)),
    }
}
