//! Mutation testing of the validator: makes small changes to proved graphs, and runs each mutant that
//! is still proved. One that behaves differently shows the validator to be unsound.

mod lab;
mod mutate;

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Serialize;

use super::{Generator, Recipe, load};
use crate::bytecode::Function;
use crate::ir;
use crate::runtime;
use crate::validator::{Budget, Validator, Verdict, check_structure};
use lab::Experiment;
use mutate::{Mutant, Target, mutate};

/// For each compilation. Many changes do not apply or are ill-formed, and do not count.
const TRIES: usize = 40;

/// Only mutants that pass the structural verifier are counted.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    pub proved: u64,
    pub refuted: u64,
    pub unknown: u64,
    /// The proved mutants whose change was reached when they were run.
    pub reached: u64,
}

impl Counts {
    pub fn mutants(&self) -> u64 {
        self.proved + self.refuted + self.unknown
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub programs: u64,
    pub total: Counts,
    pub by_target: BTreeMap<Target, Counts>,
    /// How many blocks that really ran were found to have facts that can all hold, as they must.
    pub satisfiable_blocks: u64,
    /// Each proved mutant that behaved differently or whose proof was vacuous, as a `.ir` file.
    pub unsound: Vec<String>,
}

/// One compilation of a program, with the validator that proved it.
struct Subject<'a> {
    script: &'a Rc<Function>,
    behaviour: &'a str,
    validator: Validator,
    /// Vacuity costs a query for each block, so it is looked for in one mutant of each compilation.
    is_audited: bool,
}

impl Tally {
    /// The two generators take turns.
    pub fn add_generated_program(&mut self, seed: u64) {
        let generator = if seed.is_multiple_of(2) { Generator::Js } else { Generator::Cfg };
        let script =
            load(Recipe::quick(generator).program(seed).source()).expect("a generated program loads");
        self.add_program(&script, seed);
    }

    pub fn add_program(&mut self, script: &Rc<Function>, seed: u64) {
        self.programs += 1;
        runtime::with_big_stack(|| {
            let (original, mut random) = (lab::run(script, None), fastrand::Rng::with_seed(seed));
            for (compilation, stages) in original.compilations.iter().enumerate() {
                let mut validator = Validator::new(Budget::default());
                validator.search_briefly();
                if !stages.iter().all(|graph| matches!(validator.validate(graph), Verdict::Proved { .. })) {
                    continue;
                }
                let mut subject =
                    Subject { script, behaviour: &original.behaviour, validator, is_audited: false };
                let attempts = std::iter::repeat_with(|| Experiment {
                    compilation,
                    stage: random.usize(..stages.len()),
                    seed: random.u64(..),
                    forces_bailouts: false,
                });
                let mutants = attempts.take(TRIES).filter_map(|experiment| {
                    Some((experiment, mutate(&stages[experiment.stage], experiment.seed)?))
                });
                for (experiment, mutant) in
                    mutants.filter(|(_, mutant)| check_structure(&mutant.graph).is_none())
                {
                    self.judge(&mut subject, experiment, &mutant);
                }
            }
        });
    }

    fn judge(&mut self, subject: &mut Subject, experiment: Experiment, mutant: &Mutant) {
        let verdict = subject.validator.validate(&mutant.graph);
        let reached =
            matches!(verdict, Verdict::Proved { .. }) && self.run_proved(subject, experiment, mutant);
        for counts in [&mut self.total, self.by_target.entry(mutant.target).or_default()] {
            counts.reached += u64::from(reached);
            *match verdict {
                Verdict::Proved { .. } => &mut counts.proved,
                Verdict::Refuted(_) => &mut counts.refuted,
                Verdict::Unknown { .. } => &mut counts.unknown,
            } += 1;
        }
    }

    /// Gives whether the change was reached.
    fn run_proved(
        &mut self,
        subject: &mut Subject,
        experiment: Experiment,
        Mutant { graph, at, .. }: &Mutant,
    ) -> bool {
        let plain = lab::run(subject.script, Some(experiment));
        let reached = plain.executed.contains(at);
        let forced = (reached && graph[*at].may_bail_out())
            .then(|| lab::run(subject.script, Some(Experiment { forces_bailouts: true, ..experiment })));
        let differing = [Some(&plain), forced.as_ref()]
            .into_iter()
            .flatten()
            .find(|run| run.behaviour != subject.behaviour);
        let mut complaint = differing
            .map(|run| format!("the run ended with: {}", run.behaviour.lines().last().unwrap_or_default()));
        if !std::mem::replace(&mut subject.is_audited, true) {
            let satisfiable = subject.validator.satisfiable_blocks(graph);
            for block in graph
                .blocks
                .keys()
                .filter(|block| graph.terminator(*block).is_some_and(|last| plain.executed.contains(&last)))
            {
                self.satisfiable_blocks += u64::from(satisfiable.contains(&block));
                complaint = complaint.or((!satisfiable.contains(&block))
                    .then(|| format!("{block} ran, and its facts cannot all hold")));
            }
        }
        let report = |complaint| {
            format!("{}// Changed at `{}`; {complaint}\n", ir::text::print(graph), graph.summary(*at))
        };
        self.unsound.extend(complaint.map(report));
        reached
    }
}
