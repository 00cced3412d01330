//! Runs a program in the interpreter, either to collect the graphs that the optimizer makes of it, or
//! with one mutant standing in for its function.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::mutate::{Mutant, mutate};
use crate::bytecode::{Function, FunctionKind, Pc};
use crate::evaluator::{Outcome, Program};
use crate::interpreter;
use crate::ir::{Entry, Graph, ValueId};
use crate::optimizer::{self, OsrRequest, Request};
use crate::runtime::{self, Cause, Code, Invocation, Osr, Realm, Throw, Tiers, Value};

/// Early, so that most of a program's calls are left for the mutant.
const CALLS_BEFORE_COMPILING: u32 = 2;
const TRIPS_BEFORE_COMPILING: u32 = 3;
/// A mutant that runs this many instructions is taken to be looping.
const MAX_STEPS: u64 = 20_000_000;

/// Which graph to mutate, and how. The program runs alike until then, so it gets the same graph.
#[derive(Clone, Copy)]
pub struct Mutation {
    pub compilation: usize,
    pub stage: usize,
    pub seed: u64,
    /// Whether the changed instruction bails out every other time, if it can.
    pub forces_bailouts: bool,
}

/// A graph, with the name of the pass that left it so.
pub type Stage = (String, Graph);

struct Compiled {
    code: Rc<Code>,
    osr: Option<Pc>,
    /// The graph after each pass that changed it.
    stages: Vec<Stage>,
    mutant: Option<(Rc<Program>, ValueId)>,
}

#[derive(Default)]
struct MutantTiers {
    mutation: Option<Mutation>,
    compilations: RefCell<Vec<Compiled>>,
    steps: Cell<u64>,
    reaches: Cell<u64>,
    executed: RefCell<FxHashSet<ValueId>>,
    broken: RefCell<Option<String>>,
}

pub struct Run {
    /// What was printed, and how the program ended.
    pub behaviour: String,
    /// The mutant's instructions that began to run.
    pub executed: FxHashSet<ValueId>,
    pub compilations: Vec<Vec<Stage>>,
    /// The graphs point into it.
    _realm: Rc<Realm>,
}

pub fn run(script: &Rc<Function>, mutation: Option<Mutation>) -> Run {
    let tiers = Rc::new(MutantTiers { mutation, ..MutantTiers::default() });
    let realm = Realm::new(runtime::HostOptions { deterministic: true, capture_output: true }, tiers.clone());
    let ending = realm.run_script(script.clone()).err().map(|throw| match throw.cause() {
        Cause::Exception(value) => realm.describe_exception(value),
        Cause::Refused(feature) => format!("refused: {feature}"),
        Cause::Interrupted => "interrupted".to_owned(),
    });
    let behaviour = realm.host.take_output() + &tiers.broken.take().or(ending).unwrap_or_default();
    let compilations = tiers.compilations.take().into_iter().map(|compilation| compilation.stages).collect();
    Run { behaviour, executed: tiers.executed.take(), compilations, _realm: realm }
}

impl MutantTiers {
    /// Compiles the first time that it is asked.
    fn mutant_for(
        &self,
        realm: &Realm,
        code: &Rc<Code>,
        osr: Option<OsrRequest>,
    ) -> Option<(Rc<Program>, ValueId)> {
        let (mut compilations, pc) = (self.compilations.borrow_mut(), osr.as_ref().map(|osr| osr.pc));
        if let Some(known) =
            compilations.iter().find(|known| Rc::ptr_eq(&known.code, code) && known.osr == pc)
        {
            return known.mutant.clone();
        }
        let chosen = self.mutation.filter(|mutation| mutation.compilation == compilations.len());
        let mut stages = Vec::new();
        if self.mutation.is_none() || chosen.is_some() {
            let request =
                Request { realm, code: code.clone(), osr, failures: &|_, _, _| false, prune: false };
            _ = optimizer::compile(&request, &optimizer::CompilerOptions::default(), |stage| {
                if stage.changed {
                    stages.push((stage.name.to_owned(), stage.graph.clone()));
                }
                Ok(())
            });
        }
        let mutant = chosen.and_then(|mutation| mutate(&stages.get(mutation.stage)?.1, mutation.seed));
        let mutant = mutant.map(|Mutant { graph, at, .. }| (Rc::new(Program::new(graph)), at));
        compilations.push(Compiled { code: code.clone(), osr: pc, stages, mutant: mutant.clone() });
        mutant
    }

    fn mutant_with_two_entries(&self, code: &Rc<Code>) -> Option<(Rc<Program>, ValueId)> {
        let compilations = self.compilations.borrow();
        let mutant = compilations
            .iter()
            .filter(|known| Rc::ptr_eq(&known.code, code))
            .find_map(|known| known.mutant.clone());
        mutant.filter(|(program, _)| matches!(program.graph().entry, Entry::Both(_)))
    }

    fn evaluate(
        &self,
        realm: &Realm,
        (program, at): (Rc<Program>, ValueId),
        way_in: Entry,
        slots: &[Value],
    ) -> Osr {
        let forces = self.mutation.is_some_and(|mutation| mutation.forces_bailouts);
        let outcome = program.run_watching(realm, way_in, slots, &mut |id| {
            self.steps.update(|steps| steps + 1);
            self.executed.borrow_mut().insert(id);
            if id == at {
                self.reaches.update(|reaches| reaches + 1);
            }
            let is_looping = self.steps.get() > MAX_STEPS;
            if is_looping {
                realm.interrupter().interrupt();
            }
            is_looping || (forces && id == at && self.reaches.get() % 2 == 1)
        });
        match outcome {
            Outcome::Finished(result) => Osr::Finished(result),
            Outcome::BailedOut { frames, .. } => Osr::Resume(frames),
            Outcome::Broken(why) => {
                self.broken.replace(Some(why));
                Osr::Finished(Err(Throw::new(Cause::Interrupted)))
            }
        }
    }
}

impl Tiers for MutantTiers {
    fn call(&self, realm: &Realm, code: &Rc<Code>, invocation: &Invocation) -> Result<Value, Throw> {
        let is_warm = code.calls.get() >= CALLS_BEFORE_COMPILING;
        let mutant = if is_warm { self.mutant_for(realm, code, None) } else { None };
        let mutant = mutant.or_else(|| self.mutant_with_two_entries(code));
        let outcome = mutant.map_or(Osr::Declined, |mutant| {
            let mut slots = Vec::new();
            realm.push_entry_locals(code, invocation, &mut slots);
            self.evaluate(realm, mutant, Entry::Call, &slots)
        });
        match outcome {
            Osr::Declined => interpreter::call(realm, code, invocation),
            Osr::Finished(result) => result,
            Osr::Resume(frames) => interpreter::resume(realm, frames),
        }
    }

    fn loop_threshold(&self) -> u32 {
        TRIPS_BEFORE_COMPILING
    }

    fn loop_is_hot(&self, realm: &Realm, code: &Rc<Code>, pc: Pc, slots: &mut [Value]) -> Osr {
        // A mutant may bail out at this very loop hint, so the interpreter gets some trips in between.
        code.loop_threshold.set(code.loops.get().saturating_add(TRIPS_BEFORE_COMPILING));
        let may_serve_calls = code.function.kind != FunctionKind::Script;
        let osr = OsrRequest { pc, slots: slots.iter().map(Value::kind).collect(), may_serve_calls };
        self.mutant_for(realm, code, Some(osr))
            .map_or(Osr::Declined, |mutant| self.evaluate(realm, mutant, Entry::Osr(pc), slots))
    }
}
