//! What the engines of one check share, and how each is hooked up to it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::compilation_cache::{CompilationCache, PassInput};
use super::verdict_cache::VerdictCache;
use super::{CheckOptions, Recorder, Watchdog};
use crate::bytecode::Function;
use crate::engine::{CompilationRecord, Hooks, StageRecord, Tier, TimedVerdict};
use crate::ir::Graph;
use crate::ir::machine_code::MachineCode;
use crate::native::Unit;
use crate::optimizer::{Request, Stage};

pub type StageObserver = Box<dyn FnMut(&Stage)>;
pub type CodeEdit = Rc<dyn Fn(&Graph, &mut MachineCode)>;

pub struct CheckHooks {
    pub watchdog: Watchdog,
    pub recorder: Recorder,
    /// The pipeline that is running.
    pub tier: Cell<Tier>,
    /// Sees the native pipeline's stages.
    observer: Option<RefCell<StageObserver>>,
    only_stage: Option<String>,
    edit_code: Option<CodeEdit>,
    verdicts: VerdictCache,
    /// The `ir` pipeline fills it, and the native one empties it.
    compilations: Option<CompilationCache>,
    /// What the passes that are running in the `ir` pipeline were given.
    pass_input: Cell<Option<PassInput>>,
}

impl CheckHooks {
    pub fn new(options: &CheckOptions, observer: Option<StageObserver>) -> CheckHooks {
        // An extra pass may keep state, and an observer wants to see the passes run.
        let compiles_once =
            !options.skip_ir && options.compiler.extra_passes.is_empty() && observer.is_none();
        CheckHooks {
            watchdog: Watchdog::start(options.time_limit),
            recorder: Recorder::new(options.queries.clone()),
            tier: Cell::new(Tier::Interpreter),
            observer: observer.map(RefCell::new),
            only_stage: options.only_stage.clone(),
            edit_code: options.edit_code.clone(),
            verdicts: VerdictCache::default(),
            compilations: compiles_once.then(CompilationCache::default),
            pass_input: Cell::new(None),
        }
    }
}

impl Hooks for CheckHooks {
    fn begins(&self) {
        self.watchdog.set_compiling(true);
    }

    fn recall(&self, request: &Request, built: &Graph) -> Option<(Graph, CompilationRecord)> {
        let cache = self.compilations.as_ref()?;
        if self.tier.get() == Tier::Native {
            self.pass_input.set(None);
            return cache.take(request, built);
        }
        self.pass_input.set(Some(PassInput::new(request, built)));
        None
    }

    fn stage(&self, stage: &Stage) {
        if let (Some(observer), Tier::Native) = (&self.observer, self.tier.get()) {
            observer.borrow_mut()(stage);
        }
    }

    fn skips_proof(&self, pass: &str) -> bool {
        self.only_stage.as_ref().is_some_and(|only| only != pass)
    }

    fn wants_queries(&self) -> bool {
        self.recorder.wants_queries()
    }

    fn verdict(&self, graph: (&str, &[u8]), validate: &mut dyn FnMut() -> TimedVerdict) -> TimedVerdict {
        self.verdicts.get_or_validate(graph, validate)
    }

    fn validated(&self, graph: &Graph, record: &StageRecord, queries: &[String]) {
        self.recorder.validated(graph, record, queries);
    }

    fn optimized(&self, graph: &Graph, record: &CompilationRecord) {
        if let (Some(cache), Some(input)) = (&self.compilations, self.pass_input.take()) {
            cache.insert(input, graph, record);
        }
    }

    fn wants_machine_code(&self) -> bool {
        self.edit_code.is_some()
    }

    fn edit_machine_code(&self, graph: &Graph, code: &mut MachineCode) {
        if let Some(edit) = &self.edit_code {
            edit(graph, code);
        }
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

    fn compiled(&self, _: &Rc<Function>, _: &Graph, _: Option<&Unit>) {
        self.watchdog.set_compiling(false);
    }
}
