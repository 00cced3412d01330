//! Mutation testing of the validator: makes small changes to proved graphs, and runs each mutant that
//! is still proved. One that behaves differently shows the validator to be unsound.

mod lab;
mod mutate;

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Serialize;

use crate::bytecode::Function;
use crate::ir;
use crate::runtime;
use crate::validator::{Budget, Validator, Verdict, check_structure};
use lab::Experiment;
use mutate::{Target, mutate};

/// Most changes are ill-formed, and do not count.
const TRIES_PER_MUTANT: usize = 20;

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

#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub total: Counts,
    pub by_target: BTreeMap<Target, Counts>,
    /// Each proved mutant that behaved differently, as a `.ir` file.
    pub unsound: Vec<String>,
}

impl Tally {
    /// Adds about `count` mutants of the graphs that the optimizer makes of this script.
    pub fn add_program(&mut self, script: &Rc<Function>, seed: u64, count: usize, budget: Budget) {
        runtime::with_big_stack(|| self.mutate_all(script, seed, count, budget));
    }

    fn mutate_all(&mut self, script: &Rc<Function>, seed: u64, count: usize, budget: Budget) {
        let (original, mut random) = (lab::run(script, None), fastrand::Rng::with_seed(seed));
        for (compilation, stages) in original.compilations.iter().enumerate() {
            let mut validator = Validator::new(budget);
            if !stages.iter().all(|graph| matches!(validator.validate(graph), Verdict::Proved { .. })) {
                continue;
            }
            let wanted = count.div_ceil(original.compilations.len());
            let attempts = std::iter::repeat_with(|| (random.usize(..stages.len()), random.u64(..)))
                .take(wanted * TRIES_PER_MUTANT);
            let mutants =
                attempts.filter_map(|(stage, seed)| Some((stage, seed, mutate(&stages[stage], seed)?)));
            for (stage, seed, mutant) in
                mutants.filter(|(_, _, mutant)| check_structure(&mutant.graph).is_none()).take(wanted)
            {
                let verdict = validator.validate(&mutant.graph);
                let mut reached = false;
                let modes: &[bool] =
                    if mutant.graph[mutant.at].may_bail_out() { &[false, true] } else { &[false] };
                for &forces_bailouts in modes.iter().filter(|_| matches!(verdict, Verdict::Proved { .. })) {
                    let run =
                        lab::run(script, Some(Experiment { compilation, stage, seed, forces_bailouts }));
                    reached |= run.reached;
                    if run.behaviour != original.behaviour {
                        let (changed, ending) = (
                            mutant.graph.summary(mutant.at),
                            run.behaviour.lines().last().unwrap_or_default(),
                        );
                        self.unsound.push(format!(
                            "{}// Changed at `{changed}`. The run ended: {ending}\n",
                            ir::text::print(&mutant.graph)
                        ));
                        break;
                    }
                }
                for counts in [&mut self.total, self.by_target.entry(mutant.target).or_default()] {
                    counts.reached += u64::from(reached);
                    *match verdict {
                        Verdict::Proved { .. } => &mut counts.proved,
                        Verdict::Refuted(_) => &mut counts.refuted,
                        Verdict::Unknown { .. } => &mut counts.unknown,
                    } += 1;
                }
            }
        }
    }
}
