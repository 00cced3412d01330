//! One compilation: the optimizer, the checks after each of its passes, and the back end.

use std::cell::RefMut;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::background::{BackgroundProver, Waiting};
use super::history::{Compiled, History, RetryReason};
use super::stage_checker::{StageChecker, check_machine_code, proves_machine_code, stage_record};
use super::tiering::Tiering;
use super::{CompilationRecord, EventKind, Failure, Tier, Validation, events};
use crate::bytecode::Pc;
use crate::evaluator::Program;
use crate::ir::machine_code::X64;
use crate::ir::{BailoutKind, BlockKind, Entry, Graph};
use crate::native::{self, CompileError};
use crate::optimizer::{BUILD, Built, Cancelled, OsrRequest, Request, Stage};
use crate::runtime::{Code, Realm, Throw};
use crate::validator::Verdict;

fn has_failed(code: &Rc<Code>, pc: Pc, kind: BailoutKind) -> bool {
    History::find(code).is_some_and(|history| history.failures.borrow().contains_key(&(pc, kind)))
}

/// A proof is about the function and the entry that the graph names, so they must be the ones asked for.
fn answers(graph: &Graph, request: &Request) -> bool {
    graph.linkage.find_code(&request.code) == Some(graph.frames[Graph::root()].function)
        && graph.entry.osr_pc() == request.osr.as_ref().map(|osr| osr.pc)
}

/// Each stage is proved against the reference, and not against the one before. So the last one's proof is enough.
#[derive(Clone, Copy, PartialEq)]
enum Proofs {
    OfEveryStage,
    OfLastGraph,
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

        self.hooks.begins();
        let prune = history.with_entry(osr_pc, |entry| entry.may_prune());
        let (graph, mut record) =
            self.optimize(&Request { realm, code: code.clone(), osr, failures: &has_failed, prune });
        let start = Instant::now();
        let compiled = graph
            .filter(|_| self.may_run(&record))
            .map(|graph| self.make_runnable(realm, graph, record.is_proved(), serial));
        record.compile_time += start.elapsed();
        if let Some(Ok(Compiled::Native(unit))) = &compiled
            && self.describes_machine_code()
        {
            if let Some(mut prover) = self.background_prover().filter(|prover| prover.has_room()) {
                prover.submit(Waiting { code: code.clone(), unit: unit.clone(), serial, record });
                return Ok(None);
            }
            record.stages.push(check_machine_code(&self.options, &*self.hooks, unit));
        }
        self.install(code, serial, record, compiled)
    }

    fn may_run(&self, record: &CompilationRecord) -> bool {
        record.refuted_stage().is_none()
            && (record.is_proved() || self.options.effective_validation() != Validation::Require)
    }

    fn background_prover(&self) -> Option<RefMut<'_, BackgroundProver>> {
        let mut prover = self.background.borrow_mut();
        if prover.is_none() && self.hooks.allows_background_proofs() && !self.options.certify {
            *prover = BackgroundProver::start(&self.options);
        }
        RefMut::filter_map(prover, Option::as_mut).ok()
    }

    /// Finishes the compilations that have been proved in the background, or with `blocks` all that are there.
    pub fn install_proved(&self, blocks: bool) -> Result<(), Throw> {
        let next = || self.background.borrow_mut().as_mut()?.take(blocks);
        while let Some((Waiting { code, unit, serial, mut record }, proof_time)) = next() {
            record.stages.push(match proof_time {
                Some(time) => {
                    stage_record(&self.options, X64, Some(Verdict::Proved { assumes: Vec::new() }), time)
                }
                None => check_machine_code(&self.options, &*self.hooks, &unit),
            });
            self.install(&code, serial, record, Some(Ok(Compiled::Native(unit))))?;
        }
        Ok(())
    }

    /// The end of a compilation, with every verdict in its record.
    fn install(
        &self,
        code: &Rc<Code>,
        serial: u32,
        record: CompilationRecord,
        compiled: Option<Result<Compiled, CompileError>>,
    ) -> Result<Option<(Compiled, u32)>, Throw> {
        let (history, osr_pc) = (History::of(code), record.osr);
        let compiled = compiled.filter(|_| self.may_run(&record));
        let (is_refuted, inlined_calls) = (record.refuted_stage().is_some(), record.inlined_calls);
        self.trace(EventKind::Compilation, &code.function, osr_pc, || {
            let result = match &compiled {
                Some(Ok(Compiled::Native(unit))) => {
                    Some(format!("{} bytes of machine code", unit.code().len()))
                }
                Some(Ok(Compiled::Graph(_))) => Some("it runs on the evaluator".to_owned()),
                Some(Err(error)) => Some(error.to_string()),
                None => None,
            };
            events::describe_compilation(serial, &record, result)
        });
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
                self.back_off(code, osr_pc, RetryReason::NoProgress);
                return Ok(None);
            }
        };
        self.stats.borrow_mut().inlined_calls += inlined_calls as u64;
        let (graph, unit) = match &compiled {
            Compiled::Graph(program) => (program.graph(), None),
            Compiled::Native(unit) => (unit.graph(), Some(&**unit)),
        };
        self.hooks.compiled(&code.function, graph, unit);
        if let (Some(unit), None) = (unit, osr_pc) {
            code.entry.set(unit.native_entry());
        }
        if let Entry::Both(_) = graph.entry
            && let mut call = history.call.borrow_mut()
            && call.installed.is_none()
        {
            call.installed = Some((compiled.clone(), serial));
            call.shared_calls_left = self.thresholds.shared_calls_for(graph).saturating_add(1);
        }
        Ok(Some(history.with_entry(osr_pc, |entry| entry.installed.insert((compiled, serial)).clone())))
    }

    /// Gives no graph if the compilation was cancelled or refuted.
    fn optimize(&self, request: &Request) -> (Option<Graph>, CompilationRecord) {
        let mut built = Built::new(request, &self.options.optimizer);
        for call in built.iter().flat_map(|built| &built.inlinings) {
            let describe = || events::describe_inlining(call.callee.as_deref(), call.refusal);
            self.trace(EventKind::Inlining, &call.caller, Some(call.pc), describe);
        }
        if let Ok(built) = &built
            && let Some((graph, record)) = self.hooks.recall(request, &built.graph)
        {
            return (Some(graph), record);
        }
        if !self.hooks.wants_every_verdict() && self.options.effective_validation() == Validation::Require {
            let (graph, record) = self.run_passes(request, built, Proofs::OfLastGraph);
            if record.is_proved() || record.cancelled {
                return (graph, record);
            }
            built = Built::new(request, &self.options.optimizer);
        }
        let (graph, record) = self.run_passes(request, built, Proofs::OfEveryStage);
        if let Some(graph) = &graph {
            self.hooks.optimized(graph, &record);
        }
        (graph, record)
    }

    fn run_passes(
        &self,
        request: &Request,
        built: Result<Built, Cancelled>,
        proofs: Proofs,
    ) -> (Option<Graph>, CompilationRecord) {
        let mut record = CompilationRecord {
            function: request.code.function.clone(),
            osr: request.osr.as_ref().map(|osr| osr.pc),
            takes_calls: request.osr.is_none(),
            instructions: 0,
            inlined_calls: 0,
            compile_time: Duration::ZERO,
            stages: Vec::new(),
            cancelled: false,
        };
        let mut checker = StageChecker::new(&self.options, &*self.hooks);
        let check_stage = |stage: Stage| {
            self.hooks.stage(&stage);
            if stage.name == BUILD {
                let reached = stage.graph.blocks.values().filter(|block| block.kind != BlockKind::Dead);
                record.instructions = reached.map(|block| block.insts.len()).sum();
                record.takes_calls = stage.graph.entry.ways_in().contains(&Entry::Call);
                record.inlined_calls = stage.graph.frames.len() - 1;
            }
            record.compile_time += stage.time;
            if proofs == Proofs::OfEveryStage {
                record.stages.push(checker.check(&stage));
            }
            if record.refuted_stage().is_some() { Err(Cancelled) } else { Ok(()) }
        };
        let graph = built.and_then(|built| built.optimize(check_stage));
        let graph = graph.ok().filter(|graph| answers(graph, request));
        if let Some(graph) = graph.as_ref().filter(|_| proofs == Proofs::OfLastGraph) {
            record.stages.push(checker.prove_last(graph));
        }
        record.cancelled = graph.is_none() && record.refuted_stage().is_none();
        (graph, record)
    }

    fn describes_machine_code(&self) -> bool {
        proves_machine_code(&self.options, &*self.hooks) || self.hooks.wants_machine_code()
    }

    fn make_runnable(
        &self,
        realm: &Realm,
        graph: Graph,
        is_proved: bool,
        serial: u32,
    ) -> Result<Compiled, CompileError> {
        let wants_native = self.options.tier == Tier::Native && native::is_supported();
        let may_be_native = is_proved || !self.options.native_needs_proof();
        if !wants_native || !may_be_native {
            return Ok(Compiled::Graph(Rc::new(Program::new(graph))));
        }
        let options = native::BackendOptions {
            check_allocation: self.options.check_allocation,
            counters: self.options.count_arithmetic || self.options.deterministic,
            describes: self.describes_machine_code(),
            forcing: self.options.forcing,
            fault: self.options.optimizer.fault,
        };
        let tiering = self.this.clone();
        let on_bailout: native::OnBailout = Box::new(move |realm, bailout| {
            tiering.upgrade().expect("a realm keeps its tiers").bail_out(realm, serial, bailout)
        });
        let edit = |graph: &Graph, code: &mut _| self.hooks.edit_machine_code(graph, code);
        native::compile(realm, &self.machine, graph, options, on_bailout, edit).map(Compiled::Native)
    }
}
