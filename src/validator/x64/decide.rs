//! Asks the solver whether some truths can all hold, and believes that they can only once it has seen it.

use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::evident::related;
use super::formula::{self, Formula, query};
use super::terms::{Node, Term, Terms, Variable};
use crate::validator::Budget;
use crate::validator::logic::smt::{self, Query, Theory};
use crate::validator::logic::solver::{self, Answer, Limits};

const MAX_KNOWN: usize = 30_000;
const STEPS_PER_QUERY: usize = 50;

/// What has been found of formulas, on any thread.
#[derive(Default)]
struct Known {
    /// Whether the solver found no model. It saves writing the query out.
    solved: FxHashMap<Formula, bool>,
    /// Those that decision diagrams have shown to have none. A certified proof does not go by these.
    by_diagrams: FxHashSet<Formula>,
}

fn known() -> MutexGuard<'static, Known> {
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if known.solved.len() + known.by_diagrams.len() >= MAX_KNOWN {
        *known = Known::default();
    }
    known
}

/// Empties the cache, for a benchmark.
#[cfg(feature = "internals")]
pub fn forget_formulas() {
    *known() = Known::default();
}

fn remember(formula: Formula, is_impossible: bool) {
    known().solved.insert(formula, is_impossible);
}

fn is_impossible_by_diagrams(formula: &Formula) -> bool {
    if known().by_diagrams.contains(formula) {
        return true;
    }
    let is_impossible = formula.is_impossible_by_diagrams();
    if is_impossible {
        known().by_diagrams.insert(formula.clone());
    }
    is_impossible
}

pub enum Decision {
    Impossible,
    /// The value of each term, in a state where they all hold.
    Seen(Vec<u64>),
    Undecided(&'static str),
}

#[derive(Default)]
pub struct Decider {
    pub budget: Budget,
    pub cancel: Option<Arc<AtomicBool>>,
    pub certifies: bool,
    /// If they are kept, the queries that have been asked.
    pub transcript: Option<RefCell<indexmap::IndexMap<Query, Answer, FxBuildHasher>>>,
    /// The simplifier's steps that are still to be confirmed.
    steps: RefCell<IndexSet<Formula, FxBuildHasher>>,
}

impl Decider {
    pub fn new(budget: Budget) -> Decider {
        Decider { budget, ..Decider::default() }
    }

    fn limits(&self, theory: Theory) -> Limits<'_> {
        Limits { budget: self.budget.for_theory(theory), cancel: self.cancel.as_deref() }
    }

    pub fn is_cancelled(&self) -> bool {
        self.limits(Theory::Words).is_cancelled()
    }

    fn record(&self, query: Query, answer: Answer) {
        if let Some(transcript) = &self.transcript {
            transcript.borrow_mut().insert(query, answer);
        }
    }

    fn is_unsatisfiable(&self, query: Query) -> Option<bool> {
        let answer = solver::check(&query, self.limits(query.theory));
        self.record(query, answer);
        answer.is_definite().then_some(answer == Answer::Unsatisfiable)
    }

    fn recall(&self, formula: &Formula) -> Option<bool> {
        known().solved.get(formula).copied().filter(|_| self.transcript.is_none())
    }

    fn is_impossible(&self, formula: Formula) -> bool {
        if let Some(known) = self.recall(&formula) {
            return known;
        }
        if !self.certifies && self.transcript.is_none() && is_impossible_by_diagrams(&formula) {
            return true;
        }
        let answer = self.is_unsatisfiable(query(Theory::Words, formula.text(false), formula.variables()));
        answer.inspect(|&answer| remember(formula, answer)) == Some(true)
    }

    /// Whether the denial of a goal can hold along with the truths. It is first tried with only those that bear on
    /// it, and with the constants among `parameters` as variables, so that one answer serves for many spans.
    pub fn decide(&self, terms: &Terms, truths: &[Term], denial: Term, parameters: &[u64]) -> Decision {
        let all = [truths, &[denial]].concat();
        let near =
            if terms.constant(denial).is_some() { all.clone() } else { related(terms, truths, denial) };
        if self.is_impossible(Formula::new(terms, &near, parameters).0) {
            return Decision::Impossible;
        }
        let truths = [&all[..], &consistency(terms, &Formula::new(terms, &all, &[]).1)].concat();
        let (formula, variables) = Formula::new(terms, &truths, &[]);
        if self.recall(&formula) == Some(true) {
            return Decision::Impossible;
        }
        let probes: String =
            (0..variables.len()).map(|index| format!(" (= bits_{index} i64_{index})")).collect();
        for theory in [Theory::Words, Theory::ExactWords] {
            let plain = query(theory, formula.text(false), variables.len());
            let mut probing = query(theory, format!("(and {}{probes})", plain.formula), variables.len());
            probing.probes = variables.len();
            let (answer, model) = solver::model(&probing, self.limits(theory));
            self.record(plain, answer);
            match (answer, model) {
                (Answer::Unsatisfiable, _) => {
                    remember(formula, true);
                    return Decision::Impossible;
                }
                (Answer::Cancelled, _) => return Decision::Undecided("it was cancelled"),
                (_, None) => return Decision::Undecided("the solver's budget ran out"),
                (_, Some(model)) => {
                    let chosen: FxHashMap<Term, u64> =
                        variables.iter().zip(model).map(|(&term, probe)| (term, probe.bits)).collect();
                    let values = formula::evaluate(terms, |term| chosen.get(&term).copied().unwrap_or(0));
                    if truths.iter().all(|truth| values[truth.0 as usize] == 1) {
                        return Decision::Seen(values);
                    }
                }
            }
        }
        Decision::Undecided("no state was found in which that is so")
    }

    /// Whether, for every int32 `x`, `x * factor >> shift` is `x / divisor`, less one if `x` is negative. Over
    /// bit-vectors that is beyond the solver.
    pub fn is_reciprocal(&self, factor: u64, shift: u64, divisor: u64) -> bool {
        let formula = format!(
            "(exists ((x Int)) (and (<= (- 2147483648) x 2147483647) (not (and
  (< (abs (* x {factor})) 9223372036854775808)
  (= (div (* x {factor}) {}) (ite (< x 0) (- (- (div (- x) {divisor})) 1) (div x {divisor})))))))",
            1_u64 << shift
        );
        self.is_unsatisfiable(query(Theory::Integers, formula, 0)) == Some(true)
    }

    /// Takes the steps that the simplifier has made, before their terms go.
    pub fn take_steps(&self, terms: &Terms) {
        for denial in terms.denied_steps.iter().flat_map(RefCell::take) {
            let (formula, _) = Formula::new(terms, &[denial], &[]);
            if self.recall(&formula) != Some(true) {
                self.steps.borrow_mut().insert(formula);
            }
        }
    }

    pub fn confirms_steps(&self) -> bool {
        let steps = Vec::from_iter(self.steps.take());
        steps.chunks(STEPS_PER_QUERY).all(|chunk| self.confirms_all(chunk))
    }

    /// Steps that are too much for the budget together are tried in halves.
    fn confirms_all(&self, steps: &[Formula]) -> bool {
        let denials: String = steps.iter().map(|step| step.text(true) + "\n").collect();
        let words = steps.iter().map(Formula::variables).max().unwrap_or(0);
        if self.is_unsatisfiable(query(Theory::Words, format!("(or false\n{denials})"), words)) == Some(true)
        {
            steps.iter().for_each(|step| remember(step.clone(), true));
            return true;
        }
        let (first, second) = steps.split_at(steps.len() / 2);
        !first.is_empty() && !self.is_cancelled() && self.confirms_all(first) && self.confirms_all(second)
    }

    /// When certifying, only those that are `unsat`, which together make the proof.
    pub fn take_scripts(&self) -> Vec<String> {
        let queries = self.transcript.iter().flat_map(RefCell::take);
        if !self.certifies {
            return queries.map(|(query, answer)| query.script(answer)).collect();
        }
        let proofs = queries.filter(|(_, answer)| *answer == Answer::Unsatisfiable);
        smt::certificates(&proofs.map(|(query, _)| query).collect::<Vec<_>>())
    }
}

/// That two loads from one place give one value. A proof seldom needs it, and a real state does.
fn consistency(terms: &Terms, variables: &[Term]) -> Vec<Term> {
    let mut truths = Vec::new();
    for (index, &first) in variables.iter().enumerate() {
        for &second in &variables[..index] {
            if let Node::Variable(Variable::Load { calls, address, bytes }) = terms.node(first)
                && let Node::Variable(Variable::Load {
                    calls: other_calls,
                    address: other,
                    bytes: other_bytes,
                }) = terms.node(second)
                && (calls, bytes) == (other_calls, other_bytes)
            {
                truths.push(terms.implies(terms.equal(address, other), terms.equal(first, second)));
            }
        }
    }
    truths
}
