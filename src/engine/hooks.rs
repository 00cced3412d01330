//! Where a test harness can watch the compiler, and save it from repeating work.

use std::rc::Rc;

use super::{CompilationRecord, Event, EventKind, StageRecord, TimedVerdict};
use crate::bytecode::Function;
use crate::ir::Graph;
use crate::ir::machine_code::MachineCode;
use crate::native::Unit;
use crate::optimizer::{Request, Stage};

/// In the order in which one compilation calls them. The defaults change nothing.
pub trait Hooks {
    /// Whether [`Hooks::event`] is to be told of these.
    fn traces(&self, _kind: EventKind) -> bool {
        false
    }

    fn event(&self, _event: Event) {}

    /// Called before the graph is built.
    fn begins(&self) {}

    /// What the passes would make of this graph from `build`, if that is known. They then do not run.
    fn recall(&self, _request: &Request, _built: &Graph) -> Option<(Graph, CompilationRecord)> {
        None
    }

    /// Called before the stage is validated. A compilation's first stage is `build`.
    fn stage(&self, _stage: &Stage) {}

    /// If not, the last graph alone is proved, and the stages before it only to blame one.
    fn wants_every_verdict(&self) -> bool {
        true
    }

    /// Whether the script may go on while its machine code is proved, so that no two runs are quite alike. Only
    /// code that is not proved is then given to [`Hooks::validated_machine_code`].
    fn allows_background_proofs(&self) -> bool {
        false
    }

    /// Whether to check only the structure of this pass's stage, whatever the options say.
    fn skips_proof(&self, _pass: &str) -> bool {
        false
    }

    /// Whether [`Hooks::validated`] is to be given the SMT queries.
    fn wants_queries(&self) -> bool {
        false
    }

    /// The verdict on the graph with this header and this image.
    fn verdict(&self, _graph: (&str, &[u8]), validate: &mut dyn FnMut() -> TimedVerdict) -> TimedVerdict {
        validate()
    }

    /// Called once the stage has its verdict, with the SMT-LIB scripts behind it.
    fn validated(&self, _graph: &Graph, _record: &StageRecord, _queries: &[String]) {}

    /// The passes have run, and none was refuted.
    fn optimized(&self, _graph: &Graph, _record: &CompilationRecord) {}

    /// Whether machine code is to have its hints and addresses, even if it is not to be proved.
    fn wants_machine_code(&self) -> bool {
        false
    }

    /// Called before the code is loaded, and so before it is validated.
    fn edit_machine_code(&self, _graph: &Graph, _code: &mut MachineCode) {}

    /// As [`Hooks::validated`], for the stage `x64`.
    fn validated_machine_code(
        &self,
        _graph: &Graph,
        _code: &MachineCode,
        _record: &StageRecord,
        _queries: &[String],
    ) {
    }

    /// The graph that is about to run, and its machine code if it has any.
    fn compiled(&self, _function: &Rc<Function>, _graph: &Graph, _native: Option<&Unit>) {}
}

pub struct NoHooks;

impl Hooks for NoHooks {}
