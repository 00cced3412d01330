//! Runs queries on z3. Each thread keeps one solver for each theory, and the answers that it has had.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use z3::ast::{BV, Int};
use z3::{Params, SatResult, Solver};

use super::smt::{Query, Theory, declare_probe, declare_variable};
use super::term::Sort;
use crate::names::named_enum;

const OLDEST_Z3: (u32, u32, u32) = (4, 13, 3);
/// The cache is emptied when its queries reach this many bytes.
const MAX_CACHED_BYTES: usize = 32 << 20;
/// A solver's tables only grow, so it is replaced after this many queries. One for an exact theory, whose
/// queries are few and large, is never used again.
const QUERIES_PER_SOLVER: usize = 2000;

/// What one query may cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// In z3's own units of work, so that a verdict is the same on any machine.
    pub rlimit: u32,
    pub timeout_ms: Option<u32>,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget { rlimit: 4_000_000, timeout_ms: None }
    }
}

impl Budget {
    /// A unit of z3's work takes several times as long when it is spent on bit-blasted floats.
    pub(super) fn for_theory(self, theory: Theory) -> Budget {
        Budget { rlimit: if theory == Theory::Exact { self.rlimit / 4 } else { self.rlimit }, ..self }
    }
}

named_enum! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Answer {
        Unsatisfiable = "unsatisfiable",
        Satisfiable = "satisfiable",
        Unknown = "unknown",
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
    let spell = |(major, minor, build)| format!("{major}.{minor}.{build}");
    if version >= OLDEST_Z3 {
        return Ok(spell(version));
    }
    Err(format!(
        "z3 {} is linked, and phidelity needs {} or later: run `make z3` in the checkout, then build again",
        spell(version),
        spell(OLDEST_Z3)
    ))
}

struct Session {
    solver: Solver,
    variables: [usize; Sort::ALL.len()],
    probes: usize,
    budget: Option<Budget>,
    queries: usize,
}

#[derive(Default)]
struct Solvers {
    sessions: FxHashMap<Theory, Session>,
    answers: FxHashMap<(Theory, String), Answer>,
    cached_bytes: usize,
}

thread_local!(static SOLVERS: RefCell<Solvers> = RefCell::default());

impl Session {
    fn new(theory: Theory) -> Session {
        let solver = Solver::new();
        solver.from_string(theory.prelude());
        Session { solver, variables: Default::default(), probes: 0, budget: None, queries: 0 }
    }

    /// Declarations outlive a scope, so each name is declared once and used by many queries.
    fn declare(&mut self, query: &Query) {
        let mut declarations: String = (self.probes..query.probes).map(declare_probe).collect();
        self.probes = self.probes.max(query.probes);
        for sort in Sort::ALL {
            let (declared, needed) = (&mut self.variables[sort as usize], query.variables[sort as usize]);
            declarations.extend((*declared..needed).map(|index| declare_variable(sort, index)));
            *declared = needed.max(*declared);
        }
        if !declarations.is_empty() {
            self.solver.from_string(declarations);
        }
    }

    fn run(&mut self, query: &Query, budget: Budget) -> (Answer, Vec<Probe>) {
        if self.budget.replace(budget) != Some(budget) {
            let mut params = Params::new();
            // To z3, zero means no limit.
            params.set_u32("rlimit", budget.rlimit.max(1));
            params.set_u32("timeout", budget.timeout_ms.map_or(u32::MAX, |ms| ms.max(1)));
            self.solver.set_params(&params);
        }
        self.declare(query);
        self.queries += 1;
        self.solver.push();
        self.solver.from_string(query.assertion.as_str());
        let answer = match self.solver.check() {
            SatResult::Unsat => Answer::Unsatisfiable,
            SatResult::Sat => Answer::Satisfiable,
            SatResult::Unknown => Answer::Unknown,
        };
        debug_assert!(
            answer != Answer::Satisfiable || self.solver.get_assertions().len() == 1,
            "z3 cannot read {}",
            query.script(answer)
        );
        let probes =
            (answer == Answer::Satisfiable && query.probes > 0).then(|| self.read_probes(query.probes));
        self.solver.pop(1);
        (answer, probes.flatten().unwrap_or_default())
    }

    fn read_probes(&self, count: usize) -> Option<Vec<Probe>> {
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
    fn run(&mut self, query: &Query, budget: Budget) -> (Answer, Vec<Probe>) {
        let session = self.sessions.entry(query.theory).or_insert_with(|| Session::new(query.theory));
        let outcome = session.run(query, budget);
        let (gave_up, queries) = (outcome.0 == Answer::Unknown, session.queries);
        if gave_up || queries >= QUERIES_PER_SOLVER || query.theory != Theory::Abstract {
            self.sessions.remove(&query.theory);
        }
        // A used solver now and then gives up on an easy query. "Unknown" must not depend on what came before.
        if gave_up && queries > 1 { self.run(query, budget) } else { outcome }
    }
}

pub fn check(query: &Query, budget: Budget) -> Answer {
    SOLVERS.with_borrow_mut(|solvers| {
        let key = (query.theory, query.assertion.clone());
        if let Some(answer) = solvers.answers.get(&key) {
            return *answer;
        }
        let (answer, _) = solvers.run(query, budget);
        if solvers.cached_bytes > MAX_CACHED_BYTES {
            solvers.answers.clear();
            solvers.cached_bytes = 0;
        }
        if answer != Answer::Unknown {
            solvers.cached_bytes += key.1.len();
            solvers.answers.insert(key, answer);
        }
        answer
    })
}

/// Empties this thread's cache, for a benchmark.
pub fn forget_answers() {
    SOLVERS.with_borrow_mut(|solvers| (solvers.answers, solvers.cached_bytes) = Default::default());
}

/// The values of the query's probes in some model, if z3 finds one.
pub fn model(query: &Query, budget: Budget) -> Option<Vec<Probe>> {
    let (answer, probes) = SOLVERS.with_borrow_mut(|solvers| solvers.run(query, budget));
    (answer == Answer::Satisfiable && probes.len() == query.probes).then_some(probes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_z3_is_named_with_the_remedy() {
        let complaint = check_version((4, 8, 12)).unwrap_err();
        assert!(complaint.contains("4.8.12") && complaint.contains("make z3"), "{complaint}");
        assert_eq!(check_version((4, 13, 3)).as_deref(), Ok("4.13.3"));
        assert!(z3_version().is_ok());
    }
}
