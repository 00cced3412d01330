//! One compilation: the optimizer, the checks after each of its passes, and the back end.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::history::{Compiled, History, Setback};
use super::precedents::Case;
use super::tiering::Tiering;
use super::{Compilation, Failure, StageRecord, Tier, Validation};
use crate::bytecode::Pc;
use crate::evaluator::Program;
use crate::ir::{BailoutKind, BlockKind, Entry, Graph};
use crate::optimizer::{Built, Cancelled, OsrRequest, Request, Stage};
use crate::runtime::{Code, Realm, Throw};
use crate::validator::{self, Validator, Verdict};
use crate::x64::{self, CompileError};

fn has_failed(code: &Rc<Code>, pc: Pc, kind: BailoutKind) -> bool {
    History::find(code).is_some_and(|history| history.failures.borrow().contains_key(&(pc, kind)))
}

impl Tiering {
    /// Compiles and installs an entry. Without code, the function carries on in the interpreter.
    #[cold]
    pub fn compile(
        &self,
        realm: &Realm,
        code: &Rc<Code>,
        osr: Option<OsrRequest>,
    ) -> Result<Option<(Compiled, u32)>, Throw> {
        let (history, osr_pc) = (History::of(code), osr.as_ref().map(|osr| osr.pc));
        if self.machine.is_idle() {
            history.retired.take();
        }
        let serial = self.serial.get() + 1;
        self.serial.set(serial);
        self.update_function_stats(code, |stats| stats.compilations += 1);

        self.options.observer.iter().for_each(|observer| observer.begins(&code.function));
        let prune = history.with_entry(osr_pc, |entry| entry.may_prune());
        let (graph, mut record) =
            self.optimize(&Request { realm, code: code.clone(), osr, failures: &has_failed, prune });
        let may_run = self.options.validation != Validation::Require || record.is_proved();
        let start = Instant::now();
        let compiled = graph.filter(|_| may_run).map(|graph| self.make_runnable(realm, graph, serial));
        record.compile_time += start.elapsed();
        let (is_refuted, inlined_calls) = (record.refuted_stage().is_some(), record.inlined_calls);
        self.compilations.borrow_mut().push(record);

        let compiled = match compiled {
            Some(Ok(compiled)) => compiled,
            Some(Err(CompileError::Broken(message))) => {
                return Err(
                    self.stop(Failure::Broken(format!("compiling `{}`: {message}", code.function.name)))
                );
            }
            None if is_refuted && self.options.stop_when_refuted => return Err(self.stop(Failure::Refuted)),
            None | Some(Err(CompileError::Memory(_))) => {
                self.set_back(code, osr_pc, Setback::NoProgress);
                return Ok(None);
            }
        };
        self.stats.borrow_mut().inlined_calls += inlined_calls as u64;
        let (graph, unit) = match &compiled {
            Compiled::Graph(program) => (program.graph(), None),
            Compiled::Native(unit) => (unit.graph(), Some(&**unit)),
        };
        self.options.observer.iter().for_each(|observer| observer.compiled(&code.function, graph, unit));
        if let (Some(unit), None) = (unit, osr_pc) {
            code.entry.set(unit.native_entry());
        }
        Ok(Some(history.with_entry(osr_pc, |entry| entry.installed.insert((compiled, serial)).clone())))
    }

    /// Gives no graph if the compilation was cancelled or refuted.
    fn optimize(&self, request: &Request) -> (Option<Graph>, Compilation) {
        let built = Built::new(request, &self.options.optimizer);
        let (Ok(Built { graph, .. }), Some(precedents)) = (&built, &self.options.precedents) else {
            return self.run_passes(request, built);
        };
        if self.options.tier == Tier::Native {
            let known = precedents.follow(request, graph).map(|(graph, record)| (Some(graph), record));
            return known.unwrap_or_else(|| self.run_passes(request, built));
        }
        let case = Case::new(request, graph);
        let (graph, record) = self.run_passes(request, built);
        if let Some(graph) = &graph {
            precedents.set(case, graph, &record);
        }
        (graph, record)
    }

    fn run_passes(&self, request: &Request, built: Result<Built, Cancelled>) -> (Option<Graph>, Compilation) {
        let mut record = Compilation {
            function: request.code.function.clone(),
            osr: request.osr.as_ref().map(|osr| osr.pc),
            instructions: 0,
            inlined_calls: 0,
            compile_time: Duration::ZERO,
            stages: Vec::new(),
            cancelled: false,
        };
        let mut validator = None;
        let observe = |stage: Stage| {
            self.options.observer.iter().for_each(|observer| observer.stage(&record.function, &stage));
            if record.stages.is_empty() {
                let reached = stage.graph.blocks.values().filter(|block| block.kind != BlockKind::Dead);
                record.instructions = reached.map(|block| block.insts.len()).sum();
                record.inlined_calls = stage.graph.frames.len() - 1;
            }
            let judged = self.judge(&stage, record.stages.last(), &mut validator);
            let queries = validator.as_mut().map(Validator::take_queries).unwrap_or_default();
            self.options.observer.iter().for_each(|observer| observer.judged(stage.graph, &judged, &queries));
            record.compile_time += stage.time;
            record.stages.push(judged);
            if record.refuted_stage().is_some() { Err(Cancelled) } else { Ok(()) }
        };
        let graph = built.and_then(|built| built.optimize(observe));
        // A proof is about the function and entry that the graph names, so they must be the ones asked for.
        let graph = graph.ok().filter(|graph| {
            Rc::ptr_eq(graph.function_of(Graph::root()), &record.function)
                && graph.entry == record.osr.map_or(Entry::Call, Entry::Osr)
        });
        record.cancelled = graph.is_none() && record.refuted_stage().is_none();
        (graph, record)
    }

    fn judge(
        &self,
        stage: &Stage,
        previous: Option<&StageRecord>,
        validator: &mut Option<Validator>,
    ) -> StageRecord {
        let (start, mut changed) = (Instant::now(), stage.changed);
        let is_left_out = self.options.only_stage.as_ref().is_some_and(|only| only != stage.name);
        let validation = if is_left_out { Validation::Verify } else { self.options.validation };
        let (verdict, validation_time) = match validation {
            Validation::Verify if changed => {
                (validator::check_structure(stage.graph).map(Rc::new), start.elapsed())
            }
            Validation::Off | Validation::Verify => (None, Duration::ZERO),
            Validation::Record | Validation::Require => {
                let validator = validator.get_or_insert_with(|| self.new_validator());
                let (verdict, time) = self.options.verdicts.of(stage.graph, self.options.budget, validator);
                if matches!(*verdict, Verdict::Unknown { .. }) {
                    validator.economize();
                }
                let before = previous.and_then(|previous| previous.verdict.as_ref());
                changed = !before.is_some_and(|before| Rc::ptr_eq(before, &verdict));
                (Some(verdict), if changed { time } else { Duration::ZERO })
            }
        };
        StageRecord { name: stage.name.to_owned(), changed, verdict, pass_time: stage.time, validation_time }
    }

    fn new_validator(&self) -> Validator {
        let mut validator = Validator::new(self.options.budget);
        self.options.optimizer.cancel.iter().for_each(|flag| validator.cancel_on(flag.clone()));
        if self.options.record_queries {
            validator.record_queries();
        }
        validator
    }

    fn make_runnable(&self, realm: &Realm, graph: Graph, serial: u32) -> Result<Compiled, CompileError> {
        if self.options.tier != Tier::Native || !x64::is_supported() {
            return Ok(Compiled::Graph(Rc::new(Program::new(graph))));
        }
        let options = x64::Options {
            check_allocation: self.options.check_allocation,
            counters: self.options.count_arithmetic || self.options.deterministic,
            forcing: self.options.forcing,
            fault: self.options.optimizer.fault,
        };
        let tiering = self.this.clone();
        let on_bailout: x64::OnBailout = Box::new(move |realm, bailout| {
            tiering.upgrade().expect("a realm keeps its tiers").bail_out(realm, serial, bailout)
        });
        x64::compile(realm, &self.machine, graph, options, on_bailout).map(Compiled::Native)
    }
}
