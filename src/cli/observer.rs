//! What `run` shows of the engine as it goes: `--trace` and `--perf-map`.

use std::cell::RefCell;
use std::fs::File;
use std::io::Write;
use std::rc::Rc;

use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use super::diagnostic::{self, Refusal};
use crate::bytecode::{Function, Pc};
use crate::engine::{Event, EventKind, Hooks, StageRecord};
use crate::ir::Graph;
use crate::ir::machine_code::MachineCode;
use crate::native::Unit;
use crate::runtime::Location;
use crate::testing::oracle::{Recorder, display_name, locate};

#[derive(Args)]
pub struct ObserverFlags {
    /// Say what the compiler does and why, one line an event, on standard error
    #[arg(long, value_name = "KINDS", value_enum, value_delimiter = ',')]
    trace: Vec<Traced>,
    /// Name native code for Linux `perf`, in /tmp/perf-PID.map
    #[arg(long)]
    perf_map: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Traced {
    /// Each compilation, with its number and what came of it
    Compilations,
    /// Each call that is inlined, and why each other one is not
    Inlining,
    /// Each bailout, with its guard and the values that failed it
    Bailouts,
}

pub struct Observer {
    pub recorder: Recorder,
    pub wants_every_verdict: bool,
    /// Whether it matters to the user at what moment each function gets its code.
    pub must_repeat: bool,
    traced: Vec<Traced>,
    /// With `--json`, the events are kept and not printed.
    events: Option<RefCell<Vec<Value>>>,
    perf_map: RefCell<Option<File>>,
}

/// A function as a whole is where its first instruction is.
pub fn place_of(function: &Function, pc: Option<Pc>) -> Location {
    locate(function, pc.unwrap_or(0))
}

impl Observer {
    pub fn new(flags: &ObserverFlags, recorder: Recorder, json: bool) -> Result<Observer, Refusal> {
        let mut perf_map = None;
        if flags.perf_map {
            // This is the one place where `perf` looks. Others can write there, so no link is followed.
            let path = format!("/tmp/perf-{}.map", std::process::id());
            _ = std::fs::remove_file(&path);
            let file = File::create_new(&path)
                .map_err(|error| Refusal::usage(format!("cannot write {path}: {error}")))?;
            perf_map = Some(file);
        }
        let events = (json && !flags.trace.is_empty()).then(RefCell::default);
        Ok(Observer {
            recorder,
            wants_every_verdict: true,
            must_repeat: true,
            traced: flags.trace.clone(),
            events,
            perf_map: RefCell::new(perf_map),
        })
    }

    pub fn take_events(&self) -> Option<Vec<Value>> {
        self.events.as_ref().map(RefCell::take)
    }
}

impl Hooks for Observer {
    fn traces(&self, kind: EventKind) -> bool {
        self.traced.contains(&match kind {
            EventKind::Compilation => Traced::Compilations,
            EventKind::Inlining => Traced::Inlining,
            EventKind::Bailout => Traced::Bailouts,
        })
    }

    fn event(&self, Event { kind, function, pc, reason }: Event) {
        let (name, place) = (display_name(function), place_of(function, pc));
        let Some(events) = &self.events else {
            // Nothing is lost if no one reads it.
            _ = writeln!(std::io::stderr(), "{:11} {name} ({place}): {reason}", kind.name());
            return;
        };
        events.borrow_mut().push(json!({
            "kind": kind.name(), "function": name, "file": place.source.as_ref().map(|source| &source.name),
            "line": place.position.line, "column": place.position.column, "reason": reason,
        }));
    }

    fn wants_every_verdict(&self) -> bool {
        self.wants_every_verdict || self.wants_queries()
    }

    fn allows_background_proofs(&self) -> bool {
        !self.must_repeat && self.traced.is_empty() && !self.wants_every_verdict()
    }

    fn wants_queries(&self) -> bool {
        self.recorder.wants_queries()
    }

    fn validated(&self, graph: &Graph, record: &StageRecord, queries: &[String]) {
        self.recorder.validated(graph, record, queries);
    }

    fn validated_machine_code(
        &self,
        graph: &Graph,
        code: &MachineCode,
        record: &StageRecord,
        queries: &[String],
    ) {
        self.recorder.validated_machine_code(graph, code, record, queries);
    }

    fn compiled(&self, function: &Rc<Function>, graph: &Graph, native: Option<&Unit>) {
        let mut perf_map = self.perf_map.borrow_mut();
        let (Some(file), Some(code)) = (perf_map.as_mut(), native.map(Unit::code)) else { return };
        let name = format!("js:{} {}", display_name(function), place_of(function, graph.entry.osr_pc()));
        let line =
            format!("{:x} {:x} {}\n", code.as_ptr().addr(), code.len(), name.replace(['\n', '\r'], " "));
        if let Err(error) = file.write_all(line.as_bytes()) {
            anstream::eprint!(
                "{}",
                diagnostic::warning(&format!("the map for `perf` is cut short: {error}"))
            );
            *perf_map = None;
        }
    }
}
