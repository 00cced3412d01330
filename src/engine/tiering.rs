//! Chooses the tier for each call and each hot loop, and handles bailouts.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use smallvec::SmallVec;

use super::background::BackgroundProver;
use super::history::{Compiled, History, RetryReason, Thresholds};
use super::{
    CompilationRecord, EngineOptions, Event, EventKind, Failure, FunctionStats, Hooks, Stats, Tier,
    Validation, events,
};
use crate::bytecode::{Function, Pc};
use crate::evaluator::{Outcome, Program};
use crate::ir::{Entry, FunctionId, Graph, Linkage, Resume};
use crate::native::{self, Bailout, BailoutCause, Machine};
use crate::optimizer::OsrRequest;
use crate::runtime::{Cause, Code, FrameState, Invocation, Kinds, Osr, Realm, Throw, Tiers, Value};
use crate::{interpreter, reference};

pub struct Tiering {
    pub options: EngineOptions,
    pub hooks: Rc<dyn Hooks>,
    pub this: Weak<Tiering>,
    pub machine: Rc<Machine>,
    pub compilations: RefCell<Vec<CompilationRecord>>,
    /// How many compilations have begun.
    pub serial: Cell<u32>,
    pub stats: RefCell<Stats>,
    pub thresholds: Thresholds,
    /// It is started for the first code that it is to prove.
    pub background: RefCell<Option<BackgroundProver>>,
    /// Why the script is being stopped, if it is by the engine.
    stop: Cell<Option<Failure>>,
    /// What an OSR entry's bailout left for the interpreter frame that it came from.
    left_by_loop: Cell<Option<Vec<FrameState>>>,
}

impl Tiering {
    pub fn new(options: EngineOptions, hooks: Rc<dyn Hooks>) -> Rc<Tiering> {
        let thresholds = if options.eager {
            Thresholds::EAGER
        } else if hooks.allows_background_proofs() && options.effective_validation() == Validation::Require {
            Thresholds::WITH_PROOFS
        } else {
            Thresholds::DEFAULT
        };
        Rc::new_cyclic(|this| Tiering {
            thresholds,
            options,
            hooks,
            this: this.clone(),
            machine: Rc::default(),
            compilations: RefCell::default(),
            serial: Cell::new(0),
            stats: RefCell::default(),
            background: RefCell::default(),
            stop: Cell::new(None),
            left_by_loop: Cell::new(None),
        })
    }

    pub fn stats(&self, realm: &Realm) -> Stats {
        let stats = self.stats.borrow().clone();
        Stats {
            native_entries: self.machine.entries.get(),
            arithmetic_specialized: self.machine.arithmetic.get(),
            arithmetic_generic: realm.generic_arithmetic.get(),
            reached_native: self.machine.made_progress.get(),
            ..stats
        }
    }

    pub fn update_function_stats(&self, code: &Code, update: impl FnOnce(&mut FunctionStats)) {
        let (history, functions) = (History::of(code), &mut self.stats.borrow_mut().functions);
        let index = history.stats.get().unwrap_or(functions.len());
        if index == functions.len() {
            history.stats.set(Some(index));
            functions.push(FunctionStats { name: code.function.name.clone(), ..FunctionStats::default() });
        }
        update(&mut functions[index]);
    }

    pub fn trace(
        &self,
        kind: EventKind,
        function: &Function,
        pc: Option<Pc>,
        reason: impl FnOnce() -> String,
    ) {
        if self.hooks.traces(kind) {
            self.hooks.event(Event { kind, function, pc, reason: reason() });
        }
    }

    /// Gives an error that no handler can catch.
    pub fn stop(&self, failure: Failure) -> Throw {
        self.stop.set(Some(failure));
        Throw::new(Cause::Interrupted)
    }

    pub fn take_stop(&self) -> Option<Failure> {
        self.stop.take()
    }

    /// Puts off the entry's next compilation, and lets the interpreter add to the profile meanwhile.
    pub fn back_off(&self, code: &Code, osr: Option<Pc>, reason: RetryReason) {
        let Thresholds { calls, trips, own_trips, .. } = self.thresholds;
        History::of(code).with_entry(osr, |entry| {
            let factor = entry.back_off(reason);
            let (now, warm_up) = match osr {
                None => (self.thresholds.warmth(code), calls),
                Some(_) => (entry.asked, own_trips + trips / 4),
            };
            entry.due = now.saturating_add(warm_up.saturating_mul(factor));
        });
    }

    /// The code for an entry, which is compiled now if it is due.
    fn code_for(
        &self,
        realm: &Realm,
        code: &Rc<Code>,
        osr: Option<(Pc, &[Value])>,
    ) -> Result<Option<(Compiled, u32)>, Throw> {
        self.install_proved(false)?;
        let history = History::of(code);
        let may_compile = || self.background.borrow().as_ref().is_none_or(|prover| !prover.is_proving(code));
        let (installed, is_due) = history.with_entry(osr.map(|(pc, _)| pc), |entry| {
            entry.asked = entry.asked.saturating_add(1);
            let is_due = match osr {
                None => self.thresholds.warmth(code) >= entry.due.max(self.thresholds.calls),
                Some(_) => entry.asked > entry.due.max(self.thresholds.own_trips),
            };
            entry.shared_calls_left = entry.shared_calls_left.saturating_sub(1);
            let is_outgrown = |(compiled, _): &(Compiled, u32)| {
                osr.is_none() && compiled.graph().entry != Entry::Call && entry.shared_calls_left == 0
            };
            if entry.installed.as_ref().is_some_and(is_outgrown) && may_compile() {
                // The loop's entry still has it.
                entry.installed = None;
                return (None, true);
            }
            (entry.installed.clone(), is_due)
        });
        let is_paused = self.thresholds.warmth(code) < history.paused_until.get();
        if installed.is_some() || !is_due || is_paused || !may_compile() {
            return Ok(installed);
        }
        let osr = osr.map(|(pc, slots)| OsrRequest {
            pc,
            slots: history.expected_kinds(slots),
            may_serve_calls: history.wants_call_entry(code, pc),
        });
        self.compile(realm, code, osr)
    }

    fn evaluate(
        &self,
        realm: &Realm,
        program: &Program,
        serial: u32,
        way_in: Entry,
        slots: &[Value],
    ) -> Result<Value, Throw> {
        let outcome = program.run(realm, way_in, slots);
        self.machine.arithmetic.update(|count| count + program.take_arithmetic_count());
        match outcome {
            Outcome::Finished(result) => result,
            Outcome::BailedOut { at, frames } => self.bail_out(
                realm,
                serial,
                Bailout {
                    graph: program.graph(),
                    way_in,
                    at,
                    cause: BailoutCause::Failed,
                    frames: Ok(frames),
                },
            ),
            Outcome::Broken(message) => Err(self.broken(program.graph(), &message)),
        }
    }

    #[inline(never)]
    fn evaluate_call(
        &self,
        realm: &Realm,
        code: &Code,
        program: &Program,
        serial: u32,
        invocation: &Invocation,
    ) -> Result<Value, Throw> {
        let mut slots: SmallVec<[Value; 8]> = SmallVec::new();
        realm.push_entry_locals(code, invocation, &mut slots);
        self.evaluate(realm, program, serial, Entry::Call, &slots)
    }

    fn broken(&self, graph: &Graph, message: &str) -> Throw {
        self.stop(Failure::Broken(format!(
            "in the code for `{}`: {message}",
            graph.function_of(Graph::root()).name
        )))
    }

    /// Finishes the call in the interpreter. After an OSR entry it leaves that to the frame that entered.
    pub fn bail_out(&self, realm: &Realm, serial: u32, bailout: Bailout) -> Result<Value, Throw> {
        if let Ok(frames) = &bailout.frames {
            let site = bailout.graph[bailout.at].site;
            let describe = || events::describe_bailout(serial, &bailout, frames);
            self.trace(EventKind::Bailout, bailout.graph.function_of(site.frame), Some(site.pc), describe);
        }
        let Bailout { graph, way_in, at, cause, frames } = bailout;
        let frames = frames.map_err(|message| self.broken(graph, &message))?;
        self.stats.borrow_mut().bailouts += 1;
        match cause {
            BailoutCause::Failed => self.learn_from_bailout(graph, at, serial),
            BailoutCause::Outdated => self.retire(graph, serial, RetryReason::Bailout(graph[at].reason)),
            BailoutCause::Forced => {}
        }
        if way_in == Entry::Call {
            return interpreter::resume(realm, frames);
        }
        // The frame may be at the very loop hint that it left from, and must get past it.
        let code = &frames[0].code;
        code.loop_threshold.set(code.loops.get().saturating_add(1));
        self.left_by_loop.set(Some(frames));
        Ok(Value::UNDEFINED)
    }

    fn learn_from_bailout(&self, graph: &Graph, at: crate::ir::ValueId, serial: u32) {
        let (guard, code) = (&graph[at], graph.linkage.live_code(FunctionId::from_u32(0)));
        let site_code = graph.linkage.live_code(graph.frames[guard.site.frame].function);
        let first_failed =
            History::of(site_code).note_failure(site_code, guard.site.pc, guard.reason, self.serial.get());
        let is_repeat = first_failed < serial;
        if let Some(own_frame) = guard.resume.and_then(|resume| graph.resume_chain(resume).last()) {
            History::of(code).post_conditions.replace(post_conditions(graph, own_frame));
        }
        self.update_function_stats(code, |stats| stats.count_bailout(guard.reason, is_repeat));
        self.retire(
            graph,
            serial,
            if is_repeat { RetryReason::NoProgress } else { RetryReason::Bailout(guard.reason) },
        );
    }

    /// Stops entering the code of this compilation.
    fn retire(&self, graph: &Graph, serial: u32, reason: RetryReason) {
        let code = graph.linkage.live_code(FunctionId::from_u32(0));
        let history = History::of(code);
        for osr in graph.entry.ways_in().into_iter().map(Entry::osr_pc) {
            // An old activation may bail out after its code has been replaced.
            let Some((dropped, _)) =
                history.with_entry(osr, |entry| entry.installed.take_if(|(_, current)| *current == serial))
            else {
                continue;
            };
            if osr.is_none() {
                code.entry.set(std::ptr::null());
            }
            if let Compiled::Native(unit) = dropped {
                history.retired.borrow_mut().push(unit);
            }
            self.back_off(code, osr, reason);
            let warm_ups = (graph.insts.len() / self.thresholds.instructions_per_warm_up) as u32;
            let pause = self.thresholds.calls.saturating_mul(warm_ups);
            history.paused_until.set(self.thresholds.warmth(code).saturating_add(pause));
        }
    }

    #[inline(never)]
    fn call_reference(
        &self,
        realm: &Realm,
        code: &Rc<Code>,
        invocation: &Invocation,
    ) -> Result<Value, Throw> {
        let compile = || (Compiled::Graph(Rc::new(Program::new(reference::compile(Linkage::new(code))))), 0);
        match History::of(code).with_entry(None, |entry| entry.installed.get_or_insert_with(compile).clone())
        {
            (Compiled::Graph(program), serial) => {
                self.evaluate_call(realm, code, &program, serial, invocation)
            }
            (Compiled::Native(_), _) => unreachable!("the reference tier makes no native code"),
        }
    }

    #[inline(never)]
    fn choose_tier_and_call(
        &self,
        realm: &Realm,
        code: &Rc<Code>,
        invocation: &Invocation,
    ) -> Result<Value, Throw> {
        let compiled = match self.options.tier {
            Tier::Reference => return self.call_reference(realm, code, invocation),
            Tier::Ir | Tier::Native if self.thresholds.may_have_code(code) => {
                self.code_for(realm, code, None)?
            }
            _ => None,
        };
        match compiled {
            Some((Compiled::Native(unit), _)) if unit.has_room() => self.run_native(|| unit.call(invocation)),
            Some((Compiled::Graph(program), serial)) => {
                self.evaluate_call(realm, code, &program, serial, invocation)
            }
            _ => interpreter::call(realm, code, invocation),
        }
    }

    /// Notes progress that native code without counters cannot note itself.
    #[inline]
    fn run_native(&self, run: impl FnOnce() -> Result<Value, Throw>) -> Result<Value, Throw> {
        if self.machine.made_progress.get() {
            return run();
        }
        let bailouts = self.stats.borrow().bailouts;
        let result = run();
        if result.is_ok() && self.stats.borrow().bailouts == bailouts {
            self.machine.made_progress.set(true);
        }
        result
    }
}

/// What the exit states of its slots, and what the types of their values have added since `build`.
fn post_conditions(graph: &Graph, frame: &Resume) -> Vec<(u32, Kinds)> {
    let mut known = frame.known.clone();
    for (index, slot) in (0..).zip(frame.slots.iter()) {
        if let Some(value) = slot.value().filter(|&value| graph.as_constant(value).is_none()) {
            known.push((index, graph[value].ty.kinds()));
        }
    }
    known
}

impl Tiers for Tiering {
    fn call(&self, realm: &Realm, code: &Rc<Code>, invocation: &Invocation) -> Result<Value, Throw> {
        if self.machine.made_progress.get()
            && let Some(result) = native::call_installed(code, invocation)
        {
            return result;
        }
        self.choose_tier_and_call(realm, code, invocation)
    }

    fn loop_threshold(&self) -> u32 {
        if matches!(self.options.tier, Tier::Ir | Tier::Native) { self.thresholds.trips } else { u32::MAX }
    }

    fn loop_is_hot(&self, realm: &Realm, code: &Rc<Code>, pc: Pc, slots: &mut [Value]) -> Osr {
        let result = match self.code_for(realm, code, Some((pc, slots))) {
            Err(throw) => return Osr::Finished(Err(throw)),
            Ok(Some((Compiled::Native(unit), _))) if unit.has_room() => self.run_native(|| unit.run(slots)),
            Ok(Some((Compiled::Graph(program), serial))) => {
                self.evaluate(realm, &program, serial, Entry::Osr(pc), slots)
            }
            Ok(_) => return Osr::Declined,
        };
        self.stats.borrow_mut().osr_entries += 1;
        self.left_by_loop.take().map_or(Osr::Finished(result), Osr::Resume)
    }
}
