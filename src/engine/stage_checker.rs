//! Gives each stage of one compilation its verdict.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::{EngineOptions, Hooks, StageRecord, Validation};
use crate::ir::Graph;
use crate::ir::machine_code::X64;
use crate::native::Unit;
use crate::optimizer::Stage;
use crate::validator::{self, CodeValidator, Validator, Verdict};

/// A verdict, and how long it took to reach.
pub type TimedVerdict = (Rc<Verdict>, Duration);

pub struct StageChecker<'a> {
    options: &'a EngineOptions,
    hooks: &'a dyn Hooks,
    validator: Option<Validator>,
    has_unknown_stage: bool,
    /// The last graph that was validated, and its verdict. With it, no pass has to be believed when it says
    /// that it changed nothing.
    previous: Option<Validated>,
}

struct Validated {
    graph: Graph,
    /// The linkage's text, which seldom changes.
    header: Rc<str>,
    /// With the header, it is all that a verdict depends on.
    image: Vec<u8>,
    verdict: Rc<Verdict>,
}

impl<'a> StageChecker<'a> {
    pub fn new(options: &'a EngineOptions, hooks: &'a dyn Hooks) -> StageChecker<'a> {
        StageChecker { options, hooks, validator: None, has_unknown_stage: false, previous: None }
    }

    pub fn check(&mut self, stage: &Stage) -> StageRecord {
        let mut record = StageRecord {
            name: stage.name.to_owned(),
            changed: stage.changed,
            verdict: None,
            certified: false,
            validation_time: Duration::ZERO,
        };
        let validation = if self.hooks.skips_proof(stage.name) {
            Validation::Verify
        } else {
            self.options.effective_validation()
        };
        match validation {
            Validation::Off => {}
            Validation::Verify => {
                // The evaluator needs a well-formed graph, and an extra pass may deny its changes.
                if stage.changed || !self.options.optimizer.extra_passes.is_empty() {
                    let start = Instant::now();
                    record.verdict = validator::check_structure(stage.graph).map(Rc::new);
                    record.validation_time = start.elapsed();
                }
            }
            Validation::Record | Validation::Require => self.prove(stage.graph, &mut record),
        }
        record.certified = self.options.certify && record.is_proved();
        let queries = self.validator.as_mut().map(Validator::take_queries).unwrap_or_default();
        self.hooks.validated(stage.graph, &record, &queries);
        record
    }

    /// The hooks are not told. If it is not proved, they will hear of the stage that is to blame.
    pub fn prove_last(&self, graph: &Graph) -> StageRecord {
        let start = Instant::now();
        let verdict = new_validator(self.options, self.hooks).validate(graph);
        let name =
            self.options.optimizer.passes().last().map(|pass| pass.name().to_owned()).unwrap_or_default();
        stage_record(self.options, &name, Some(verdict), start.elapsed())
    }

    fn prove(&mut self, graph: &Graph, record: &mut StageRecord) {
        let start = Instant::now();
        if let Some(previous) = self.previous.as_ref().filter(|previous| previous.graph.is_same_as(graph)) {
            record.changed = false;
            record.verdict = Some(previous.verdict.clone());
            return;
        }
        // Only a well-formed graph is sure to have a faithful image.
        if let Some(refuted) = validator::check_structure(graph) {
            record.changed = true;
            record.verdict = Some(Rc::new(refuted));
            record.validation_time = start.elapsed();
            return;
        }
        let same_linkage =
            self.previous.as_ref().filter(|previous| previous.graph.linkage.has_facts_of(&graph.linkage));
        let header =
            same_linkage.map_or_else(|| graph.linkage.to_string().into(), |previous| previous.header.clone());
        let image = graph.image();
        if let Some(previous) =
            self.previous.as_ref().filter(|previous| previous.image == image && previous.header == header)
        {
            record.changed = false;
            record.verdict = Some(previous.verdict.clone());
            return;
        }
        // A validator confirms each step once. With a new one, a stage's scripts need no other stage's.
        if self.options.certify && self.hooks.wants_queries() {
            self.validator = None;
        }
        let validator = self.validator.get_or_insert_with(|| new_validator(self.options, self.hooks));
        if self.has_unknown_stage {
            validator.economize();
        }
        let (verdict, time) = self.hooks.verdict((&header, &image), &mut || {
            (Rc::new(validator.validate_well_formed(graph)), start.elapsed())
        });
        if matches!(*verdict, Verdict::Unknown { .. }) {
            self.has_unknown_stage = true;
        }
        record.changed = true;
        record.verdict = Some(verdict.clone());
        record.validation_time = time;
        self.previous = Some(Validated { graph: graph.clone(), header, image, verdict });
    }
}

/// For a stage that has changed the graph.
pub fn stage_record(
    options: &EngineOptions,
    name: &str,
    verdict: Option<Verdict>,
    validation_time: Duration,
) -> StageRecord {
    let (name, verdict) = (name.to_owned(), verdict.map(Rc::new));
    let mut record = StageRecord { name, changed: true, verdict, certified: false, validation_time };
    record.certified = options.certify && record.is_proved();
    record
}

fn new_validator(options: &EngineOptions, hooks: &dyn Hooks) -> Validator {
    let mut validator = Validator::with_rules(options.budget, options.rules.clone());
    if options.certify {
        validator.certify();
    }
    if let Some(flag) = &options.optimizer.cancel {
        validator.cancel_on(flag.clone());
    }
    if hooks.wants_queries() {
        validator.record_queries();
    }
    validator
}

/// Whether machine code is to be proved.
pub fn proves_machine_code(options: &EngineOptions, hooks: &dyn Hooks) -> bool {
    matches!(options.effective_validation(), Validation::Record | Validation::Require)
        && !hooks.skips_proof(X64)
}

/// The last stage of a compilation that gets native code. Its graph is known to be well-formed.
pub fn check_machine_code(options: &EngineOptions, hooks: &dyn Hooks, unit: &Unit) -> StageRecord {
    let (start, mut validator) = (Instant::now(), CodeValidator::new(options.budget));
    if options.certify {
        validator.certify();
    }
    if let Some(flag) = &options.optimizer.cancel {
        validator.cancel_on(flag.clone());
    }
    if hooks.wants_queries() {
        validator.record_queries();
    }
    let code = unit.machine_code();
    let verdict =
        proves_machine_code(options, hooks).then(|| validator.validate_well_formed(unit.graph(), &code));
    let record = stage_record(options, X64, verdict, start.elapsed());
    hooks.validated_machine_code(unit.graph(), &code, &record, &validator.take_queries());
    record
}
