//! Looks for a concrete state in which the facts hold and a goal does not.
//!
//! It starts from a blank state, and changes inputs until every condition is met. That takes no solver,
//! and finds most. Failing that it starts from a model of z3's, which gives the outline: kinds, shapes,
//! and any magic constant. The model's numbers may be wrong, since floats were unknown functions to it.

use rustc_hash::FxHashSet;

use super::replay::{Choices, Datum, Definitions, Replay, dependencies, is_input};
use super::smt::{Query, Theory};
use super::solver::{Budget, Probe};
use super::steer::Steering;
use super::term::{Head, Part, Sort, Term, Unknown};
use super::{Effort, FailingState, Prover};
use crate::ir::{Prim, Scalar};
use crate::runtime::Kinds;

/// How many states are tried from each start, in the first search and in the later ones.
const TRIALS: [usize; 2] = [60, 200];
/// How many terms may be evaluated from each start, over all its trials.
const EVALUATIONS: usize = 150_000;
/// The share of a proof's budget that a model gets. Giving up here only makes a refuted graph unknown.
const MODEL_SHARE: u32 = 4;

struct Search<'a> {
    prover: &'a mut Prover,
    definitions: &'a Definitions,
    /// The facts, and last the negated goal.
    wanted: Vec<Term>,
    order: Vec<Term>,
    inputs: Vec<Term>,
}

impl Prover {
    /// `exhausted` says that the attempt at a proof ran out of budget.
    pub fn find_failing_state(
        &mut self,
        facts: &[Term],
        goal: Term,
        definitions: &Definitions,
        effort: Effort,
        exhausted: bool,
    ) -> Option<FailingState> {
        let mut facts = facts.to_vec();
        let mentioned = dependencies(&self.terms, definitions, &[&facts[..], &[goal]].concat());
        facts.extend(self.definitions_as_facts(&mentioned, definitions));
        facts.extend(self.one_shape_each(&mentioned));
        let wanted = [&facts[..], &[self.terms.prim(Prim::Not, &[goal])]].concat();
        // A goal that is not proved in one stage mostly comes up again in the next.
        let effort = effort.min(self.greatest_search);
        let key = (effort, wanted.clone());
        if self.fruitless.contains(&key) {
            return None;
        }
        match Search::new(self, definitions, wanted).run(&facts, goal, effort, exhausted) {
            Some(replay) => Some(FailingState { conditions: key.1, choices: replay.choices }),
            None => {
                self.fruitless.insert(key);
                None
            }
        }
    }

    /// Whether a state turns up which shows that the goal does not follow from these facts alone. That
    /// is far quicker to see here than in an exact theory.
    pub(super) fn is_plainly_open(&mut self, facts: &[Term], goal: Term) -> bool {
        let wanted = [facts, &[self.terms.prim(Prim::Not, &[goal])]].concat();
        Search::new(self, &Definitions::default(), wanted).improve(Choices::default(), TRIALS[1]).is_some()
    }

    fn definitions_as_facts(&mut self, mentioned: &[Term], definitions: &Definitions) -> Vec<Term> {
        let mut facts = Vec::new();
        for &variable in mentioned {
            let Some(cases) = definitions.get(&variable) else { continue };
            // A store means nothing to the solver, so a part of the heap is tied down only by replay.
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

impl<'a> Search<'a> {
    fn new(prover: &'a mut Prover, definitions: &'a Definitions, wanted: Vec<Term>) -> Self {
        let order = dependencies(&prover.terms, definitions, &wanted);
        let inputs = order.iter().copied().filter(|term| is_input(&prover.terms[*term])).collect();
        Search { prover, definitions, wanted, order, inputs }
    }

    fn run(&mut self, facts: &[Term], goal: Term, effort: Effort, exhausted: bool) -> Option<Replay> {
        if effort == Effort::Quick {
            return self.improve(Choices::default(), TRIALS[0]);
        }
        let local = self.facts_within(facts, goal);
        let mut outline = self.model(Theory::Abstract, &local, goal)?;
        if effort == Effort::Abstract {
            return self.improve(outline, TRIALS[1]);
        }
        let mut found = self.model(Theory::Abstract, facts, goal).and_then(|whole| {
            outline = whole.clone();
            self.improve(whole, TRIALS[1])
        });
        // A model gets less budget than the proof that has just failed, and would take seconds to fail too.
        if exhausted {
            return found;
        }
        // Exact arithmetic is affordable only on the goal, and on the facts that are about nothing else.
        for theory in [Theory::Integers, Theory::Exact] {
            found = found.or_else(|| {
                outline.inputs.extend(self.model(theory, &local, goal)?.inputs);
                self.improve(outline.clone(), TRIALS[1])
            });
        }
        found
    }

    fn inputs_of(&self, roots: &[Term]) -> Vec<Term> {
        let mut inputs = self.prover.terms.cone(roots, |_| false);
        inputs.retain(|term| is_input(&self.prover.terms[*term]));
        inputs
    }

    /// The facts that have no input but the goal's.
    fn facts_within(&self, facts: &[Term], goal: Term) -> Vec<Term> {
        let own: FxHashSet<Term> = self.inputs_of(&[goal]).into_iter().collect();
        let is_within = |fact: &Term| self.inputs_of(&[*fact]).iter().all(|input| own.contains(input));
        facts.iter().copied().filter(is_within).collect()
    }

    fn model(&mut self, theory: Theory, facts: &[Term], goal: Term) -> Option<Choices> {
        if self.prover.is_cancelled() {
            return None;
        }
        let (assertions, _) = self.prover.refutation(theory, true, facts, goal);
        let (terms, inputs) = (&self.prover.terms, self.inputs_of(&[facts, &[goal]].concat()));
        let query = Query::new(terms, theory, &assertions, &inputs);
        let budget = Budget { rlimit: self.prover.budget.rlimit / MODEL_SHARE, ..self.prover.budget };
        let probes = self.prover.model(&query, budget.for_theory(theory))?;
        let terms = &self.prover.terms;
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

    /// Steers toward the unmet conditions, and keeps each change that is no worse. Now and then it keeps
    /// one that is, since a condition may be met only by giving up others for a while.
    fn improve(&self, start: Choices, trials: usize) -> Option<Replay> {
        let terms = &self.prover.terms;
        let mut steering = Steering::new(terms, self.definitions, &self.wanted, &self.order);
        let (mut best, mut unmet) = self.trial(start);
        for _ in 0..trials.min(EVALUATIONS / self.order.len()) {
            if unmet.is_empty() {
                break;
            }
            let mut choices = best.choices.clone();
            choices.views_overlap ^= steering.random.u8(..8) == 0;
            steering.random.shuffle(&mut unmet);
            for &condition in &unmet[..steering.random.usize(1..=unmet.len())] {
                let Some((input, datum)) = steering.suggest(&best, condition) else { continue };
                let aliases = self.inputs.iter().filter(|other| best.reads_alike(terms, input, **other));
                choices.inputs.extend(aliases.map(|alias| (*alias, datum.clone())));
            }
            let (replay, left) = self.trial(choices);
            if left.len() <= unmet.len() || steering.random.u8(..4) == 0 {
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
        _ => {
            let named = usize::try_from(id).ok().and_then(|id| query.constants.get(id));
            named
                .filter(|constant| constant.ty().within(kind))
                .map_or(Datum::of_kind(kind, id), |constant| Datum::Constant(constant.clone()))
        }
    }
}
