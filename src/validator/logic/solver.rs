//! Runs queries on z3. Each thread keeps one solver for each theory, and the answers that it has had.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use rustc_hash::FxHashMap;
use z3::ast::{BV, Int};
use z3::{Params, SatResult, Solver, Tactic};

use super::smt::{Query, Theory, declare_probe, declare_variable};
use super::term::Sort;
use crate::names::named_enum;

const OLDEST_Z3: (u32, u32, u32) = (4, 13, 3);
/// The cache is emptied when its queries reach this many bytes.
const MAX_CACHED_BYTES: usize = 32 << 20;
/// A solver's tables only grow, so it is replaced after this many queries.
const QUERIES_PER_SOLVER: usize = 2000;
/// How often the cancel flag is read while z3 runs.
const CANCEL_INTERVAL: Duration = Duration::from_millis(20);

/// What one query to the solver may cost. A query that needs more makes its graph unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// The limit in z3's own units of work, so that a verdict is the same on any machine.
    pub rlimit: u32,
    /// A limit in milliseconds as well. With one, a verdict can depend on the machine and its load.
    pub timeout_ms: Option<u32>,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget { rlimit: 4_000_000, timeout_ms: None }
    }
}

impl Budget {
    /// A unit of z3's work takes several times as long when it is spent on bit-blasted floats.
    pub(crate) fn for_theory(self, theory: Theory) -> Budget {
        Budget {
            rlimit: if matches!(theory, Theory::Exact | Theory::ExactWords) {
                self.rlimit / 4
            } else {
                self.rlimit
            },
            ..self
        }
    }
}

/// What can stop a query.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub budget: Budget,
    pub cancel: Option<&'a AtomicBool>,
}

impl Limits<'_> {
    pub fn is_cancelled(self) -> bool {
        self.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }
}

named_enum! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Answer {
        Unsatisfiable = "unsatisfiable",
        Satisfiable = "satisfiable",
        /// The budget ran out.
        Unknown = "unknown",
        Cancelled = "cancelled",
        Unreadable = "unreadable",
    }
}

impl Answer {
    pub fn is_definite(self) -> bool {
        matches!(self, Answer::Unsatisfiable | Answer::Satisfiable)
    }
}

/// A term's value in a model: see `probe_value` in `proofs/theory/values.smt2`.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub kind: i64,
    pub id: i64,
    pub bits: u64,
}

/// The version of the z3 that is linked, or what to do about its being too old.
pub fn z3_version() -> Result<String, String> {
    let mut numbers =
        z3::full_version().trim_start_matches("Z3 ").split(|character: char| !character.is_ascii_digit());
    let mut next = || numbers.find_map(|number| number.parse().ok()).unwrap_or(0);
    check_version((next(), next(), next()))
}

fn check_version(version: (u32, u32, u32)) -> Result<String, String> {
    let dotted = |(major, minor, build)| format!("{major}.{minor}.{build}");
    if version >= OLDEST_Z3 {
        return Ok(dotted(version));
    }
    Err(format!(
        "z3 {} is linked, and phidelity needs {} or later: run `make z3` in the checkout, then build again",
        dotted(version),
        dotted(OLDEST_Z3)
    ))
}

pub fn set_budget(solver: &Solver, budget: Budget) {
    let mut params = Params::new();
    // To z3, zero means no limit.
    params.set_u32("rlimit", budget.rlimit.max(1));
    params.set_u32("timeout", budget.timeout_ms.map_or(u32::MAX, |ms| ms.max(1)));
    // Otherwise z3 takes SIGINT for itself while it runs, and the program never sees Ctrl-C.
    params.set_bool("ctrl_c", false);
    solver.set_params(&params);
}

/// Whether the solver now holds this text's assertions, all of them and no others. The bindings do not
/// report a parse error, but z3 drops every assertion of a text that has one.
#[must_use]
pub fn read_whole(solver: &Solver, text: &str) -> bool {
    let assertions = text.lines().filter(|line| line.starts_with("(assert")).count();
    let was_empty = solver.get_assertions().is_empty();
    solver.from_string(text);
    was_empty && assertions > 0 && solver.get_assertions().len() == assertions
}

/// z3 has no flag to poll, so another thread interrupts it.
fn check_until_cancelled(solver: &Solver, limits: Limits) -> SatResult {
    if limits.cancel.is_none() {
        return solver.check();
    }
    let context = solver.get_context().handle();
    let (running, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            while finished.recv_timeout(CANCEL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if limits.is_cancelled() {
                    context.interrupt();
                }
            }
        });
        let result = solver.check();
        drop(running);
        result
    })
}

/// Goals and steps have solvers of their own, so that certifying does not change what a goal costs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    Goal,
    Step,
}

/// A solver that answers many queries in one theory, each in a scope of its own.
struct TheorySolver {
    solver: Solver,
    variables: [usize; Sort::ALL.len()],
    probes: usize,
    budget: Option<Budget>,
    queries: usize,
}

#[derive(Default)]
struct Solvers {
    solvers: FxHashMap<(Theory, Purpose), TheorySolver>,
    answers: FxHashMap<(Theory, String), Answer>,
    cached_bytes: usize,
}

thread_local!(static SOLVERS: RefCell<Solvers> = RefCell::default());

/// z3's usual solver takes seconds over some queries about words that this one answers in milliseconds.
fn bit_blaster() -> Solver {
    let steps = ["propagate-values", "ackermannize_bv", "simplify", "bit-blast", "sat"];
    steps.iter().fold(Tactic::new("simplify"), |tactic, step| tactic.and_then(&Tactic::new(step))).solver()
}

impl TheorySolver {
    fn new(theory: Theory) -> TheorySolver {
        TheorySolver {
            solver: if theory == Theory::Words { bit_blaster() } else { Solver::new() },
            variables: Default::default(),
            probes: 0,
            budget: None,
            queries: 0,
        }
    }

    /// What the query needs and z3 has not read yet. Declarations outlive a scope.
    fn declarations(&mut self, query: &Query) -> String {
        let mut text = if self.queries == 0 { query.theory.prelude() } else { String::new() };
        text.extend((self.probes..query.probes).map(declare_probe));
        self.probes = self.probes.max(query.probes);
        for sort in Sort::ALL {
            let (declared, needed) = (&mut self.variables[sort as usize], query.variables[sort as usize]);
            text.extend((*declared..needed).map(|index| declare_variable(sort, index)));
            *declared = needed.max(*declared);
        }
        text
    }

    fn run(&mut self, query: &Query, limits: Limits) -> (Answer, Option<Vec<Probe>>) {
        if self.budget != Some(limits.budget) {
            set_budget(&self.solver, limits.budget);
            self.budget = Some(limits.budget);
        }
        let text = self.declarations(query) + &query.assertion();
        self.queries += 1;
        self.solver.push();
        if !read_whole(&self.solver, &text) {
            return (Answer::Unreadable, None);
        }
        let answer = match check_until_cancelled(&self.solver, limits) {
            _ if limits.is_cancelled() => Answer::Cancelled,
            SatResult::Unsat => Answer::Unsatisfiable,
            SatResult::Sat => Answer::Satisfiable,
            SatResult::Unknown => Answer::Unknown,
        };
        let probes = if answer == Answer::Satisfiable { self.read_probes(query.probes) } else { None };
        self.solver.pop(1);
        (answer, probes)
    }

    fn read_probes(&self, count: usize) -> Option<Vec<Probe>> {
        if count == 0 {
            return Some(Vec::new());
        }
        let model = self.solver.get_model()?;
        let int = |name: String| model.eval(&Int::new_const(name), true)?.as_i64();
        let probe = |index: usize| {
            let bits = model.eval(&BV::new_const(format!("bits_{index}"), 64), true)?.as_u64()?;
            Some(Probe { kind: int(format!("kind_{index}"))?, id: int(format!("id_{index}"))?, bits })
        };
        (0..count).map(probe).collect()
    }
}

impl Solvers {
    fn run(&mut self, query: &Query, purpose: Purpose, limits: Limits) -> (Answer, Option<Vec<Probe>>) {
        if limits.is_cancelled() {
            return (Answer::Cancelled, None);
        }
        let key = (query.theory, purpose);
        let solver = self.solvers.entry(key).or_insert_with(|| TheorySolver::new(query.theory));
        let (answer, probes) = solver.run(query, limits);
        let queries = solver.queries;
        // Goals in the exact theories are few and large, so each gets a new solver.
        let is_reused = matches!(query.theory, Theory::Abstract | Theory::Words) || purpose == Purpose::Step;
        if !(answer.is_definite() && is_reused && queries < QUERIES_PER_SOLVER) {
            self.solvers.remove(&key);
        }
        if answer == Answer::Cancelled {
            // An interrupt that comes just after a check stays in force until the next check.
            Solver::new().check();
        }
        // A used solver now and then gives up on an easy query. "Unknown" must not depend on what came before.
        if answer == Answer::Unknown && queries > 1 {
            self.run(query, purpose, limits)
        } else {
            (answer, probes)
        }
    }

    fn check(&mut self, query: &Query, purpose: Purpose, limits: Limits) -> Answer {
        let key = (query.theory, query.formula.clone());
        if let Some(answer) = self.answers.get(&key) {
            return *answer;
        }
        let (answer, _) = self.run(query, purpose, limits);
        if self.cached_bytes > MAX_CACHED_BYTES {
            self.answers.clear();
            self.cached_bytes = 0;
        }
        if answer.is_definite() {
            self.cached_bytes += key.1.len();
            self.answers.insert(key, answer);
        }
        answer
    }
}

pub fn check(query: &Query, limits: Limits) -> Answer {
    SOLVERS.with_borrow_mut(|solvers| solvers.check(query, Purpose::Goal, limits))
}

/// As `check`, for one of the many small queries of a certified proof.
pub fn check_step(query: &Query, limits: Limits) -> Answer {
    SOLVERS.with_borrow_mut(|solvers| solvers.check(query, Purpose::Step, limits))
}

/// Empties this thread's cache, for a benchmark.
#[cfg(feature = "internals")]
pub fn forget_answers() {
    SOLVERS.with_borrow_mut(|solvers| (solvers.answers, solvers.cached_bytes) = Default::default());
}

/// The answer, and the values of the query's probes in some model if z3 finds one.
pub fn model(query: &Query, limits: Limits) -> (Answer, Option<Vec<Probe>>) {
    SOLVERS.with_borrow_mut(|solvers| solvers.run(query, Purpose::Goal, limits))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits { budget: Budget { rlimit: u32::MAX, timeout_ms: None }, cancel: None };

    fn query(theory: Theory, formula: &str) -> Query {
        let mut variables = [0; Sort::ALL.len()];
        variables[Sort::I64 as usize] = 2;
        Query { theory, formula: formula.into(), variables, probes: 0, constants: Vec::new() }
    }

    #[test]
    fn a_query_that_z3_cannot_read_has_no_answer() {
        for formula in [
            "(no_such_function i64_0)",
            "(and false (= i64_0 true))",
            "false) (assert (no_such_function)",
            "(and false",
        ] {
            assert_eq!(check(&query(Theory::Abstract, formula), LIMITS), Answer::Unreadable, "{formula}");
        }
        assert_eq!(check(&query(Theory::Abstract, "(= i64_0 i64_1)"), LIMITS), Answer::Satisfiable);
        assert_eq!(check(&query(Theory::Abstract, "(less.i64 i64_0 i64_0)"), LIMITS), Answer::Unsatisfiable);
    }

    #[test]
    fn the_cancel_flag_interrupts_a_query_and_spoils_no_later_one() {
        let easy = |number: u32| query(Theory::Abstract, &format!("(= i64_0 (_ bv{number} 64))"));
        assert_eq!(check(&easy(1), LIMITS), Answer::Satisfiable);
        let hard = "(distinct i64_0 (bvadd (bvmul (bvsdiv i64_0 i64_1) i64_1) (bvsrem i64_0 i64_1)))";
        let flag = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(Duration::from_millis(300));
                flag.store(true, Ordering::Relaxed);
            });
            let budget = Budget { timeout_ms: Some(60_000), ..LIMITS.budget };
            let start = std::time::Instant::now();
            let answer = check(&query(Theory::Integers, hard), Limits { budget, cancel: Some(&flag) });
            assert_eq!(answer, Answer::Cancelled);
            assert!(start.elapsed() < Duration::from_secs(30));
        });
        assert_eq!(check(&easy(2), LIMITS), Answer::Satisfiable);
    }

    #[test]
    fn an_old_z3_is_named_with_the_remedy() {
        let complaint = check_version((4, 8, 12)).unwrap_err();
        assert!(complaint.contains("4.8.12") && complaint.contains("make z3"), "{complaint}");
        assert_eq!(check_version((4, 13, 3)).as_deref(), Ok("4.13.3"));
        assert!(z3_version().is_ok());
    }
}
