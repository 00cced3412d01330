//! Mutation testing of the validator: makes small changes to proved graphs, and runs each mutant that
//! is still proved. One that behaves differently shows the validator to be unsound.
//!
//! A proved mutant is also a right graph that no pass would make, so the later passes are tested on it.

mod machine_code;
mod mutate;
mod run;

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Generator, Recipe, load};
use crate::bytecode::Function;
use crate::ir::{self, Graph, Opcode, ValueId};
use crate::optimizer::{Context, PASSES, Pass};
use crate::runtime;
use crate::validator::{Budget, Validator, Verdict, check_structure};
use machine_code::Edit;
pub use mutate::mutate;
use mutate::{Mutant, Target};
use run::Mutation;

/// For each compilation. Many changes do not apply or are ill-formed, and do not count.
const TRIES: usize = 40;

/// Only mutants that pass the structural verifier are counted.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct MutantCounts {
    pub proved: u64,
    pub refuted: u64,
    pub unknown: u64,
    /// The proved mutants whose change was reached when they were run.
    pub reached: u64,
}

impl MutantCounts {
    pub fn mutants(&self) -> u64 {
        self.proved + self.refuted + self.unknown
    }

    fn add(&mut self, verdict: &Verdict) {
        match verdict {
            Verdict::Proved { .. } => self.proved += 1,
            Verdict::Refuted(_) => self.refuted += 1,
            Verdict::Unknown { .. } => self.unknown += 1,
        }
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub programs: u64,
    pub total: MutantCounts,
    pub by_target: BTreeMap<Target, MutantCounts>,
    /// The same for machine code, where nothing counts what is reached.
    pub by_edit: BTreeMap<Edit, MutantCounts>,
    /// How many blocks that really ran were found to have facts that can all hold, as they must.
    pub satisfiable_blocks: u64,
    /// Each proved mutant that behaved differently or whose proof was vacuous, as a `.ir` file.
    pub unsound: Vec<String>,
    /// Each proved mutant on which a later pass was refuted, likewise.
    pub miscompiled: Vec<String>,
}

/// One compilation of a program, with the validator that proved it.
struct ProvedCompilation<'a> {
    script: &'a Rc<Function>,
    behaviour: &'a str,
    validator: Validator,
    /// Vacuity costs a query for each block, so it is looked for in one mutant of each compilation.
    checked_vacuity: bool,
}

/// Runs the passes that follow `after` on a right graph, and gives the first that goes wrong.
pub fn refuted_pass(validator: &mut Validator, after: &str, graph: &Graph) -> Option<&'static str> {
    let first = PASSES.iter().position(|pass| pass.name == after).map_or(0, |index| index + 1);
    let (mut graph, mut stages) = (graph.clone(), Vec::new());
    for pass in &PASSES[first..] {
        if pass.run(&mut graph, &Context::default()).is_ok_and(|changed| changed) {
            if check_structure(&graph).is_some() {
                return Some(pass.name);
            }
            stages.push((pass.name, graph.clone()));
        }
    }
    // A graph that only lacks a claim may be right.
    let mut is_wrong =
        |graph: &Graph| matches!(validator.validate(graph), Verdict::Refuted(found) if found.inductive);
    if !is_wrong(&graph) {
        return None;
    }
    stages.iter().find(|(_, graph)| is_wrong(graph)).map(|&(name, _)| name)
}

/// Whether the change is to a guard that no run got past. If it contradicts another guard, any code may follow
/// it and be proved, and `relax-guards` would bring that code to life.
fn may_never_pass(Mutant { graph, at, .. }: &Mutant, executed: &FxHashSet<ValueId>) -> bool {
    let block = graph.blocks.values().find(|block| block.insts.contains(at));
    let has_ended = block.and_then(|block| block.insts.last()).is_some_and(|last| executed.contains(last));
    graph[*at].opcode == Opcode::GuardType && !has_ended
}

/// The two generators take turns.
pub fn generated_program(seed: u64) -> Rc<Function> {
    let generator = if seed.is_multiple_of(2) { Generator::Js } else { Generator::Cfg };
    load(Recipe::quick(generator).program(seed).source()).expect("a generated program loads")
}

impl Tally {
    pub fn add_program(&mut self, script: &Rc<Function>, seed: u64) {
        self.programs += 1;
        runtime::with_big_stack(|| {
            let (original, mut random) = (run::run(script, None), fastrand::Rng::with_seed(seed));
            for (compilation, stages) in original.compilations.iter().enumerate() {
                let mut validator = Validator::new(Budget::default());
                validator.search_briefly();
                if !stages
                    .iter()
                    .all(|(_, graph)| matches!(validator.validate(graph), Verdict::Proved { .. }))
                {
                    continue;
                }
                let mut proved = ProvedCompilation {
                    script,
                    behaviour: &original.behaviour,
                    validator,
                    checked_vacuity: false,
                };
                for _ in 0..TRIES {
                    let (stage, seed) = (random.usize(..stages.len()), random.u64(..));
                    if let Some(mutant) = mutate(&stages[stage].1, seed)
                        && check_structure(&mutant.graph).is_none()
                    {
                        let mutation = Mutation { compilation, stage, seed, forces_bailouts: false };
                        self.add_mutant(&mut proved, &stages[stage].0, mutation, &mutant);
                    }
                }
            }
        });
    }

    fn add_mutant(
        &mut self,
        proved: &mut ProvedCompilation,
        pass: &str,
        mutation: Mutation,
        mutant: &Mutant,
    ) {
        let verdict = proved.validator.validate(&mutant.graph);
        let is_proved = matches!(verdict, Verdict::Proved { .. });
        let executed =
            if is_proved { self.run_proved(proved, mutation, mutant) } else { FxHashSet::default() };
        let reached = executed.contains(&mutant.at);
        if is_proved
            && !may_never_pass(mutant, &executed)
            && let Some(guilty) = refuted_pass(&mut proved.validator, pass, &mutant.graph)
        {
            self.miscompiled.push(format!(
                "{}// Made after `{pass}`; `{guilty}` is refuted on it\n",
                ir::text::print(&mutant.graph)
            ));
        }
        for counts in [&mut self.total, self.by_target.entry(mutant.target).or_default()] {
            counts.add(&verdict);
            if reached {
                counts.reached += 1;
            }
        }
    }

    /// Gives the instructions that began to run.
    fn run_proved(
        &mut self,
        proved: &mut ProvedCompilation,
        mutation: Mutation,
        Mutant { graph, at, .. }: &Mutant,
    ) -> FxHashSet<ValueId> {
        let plain = run::run(proved.script, Some(mutation));
        let reached = plain.executed.contains(at);
        let forced = (reached && graph[*at].may_bail_out())
            .then(|| run::run(proved.script, Some(Mutation { forces_bailouts: true, ..mutation })));
        let differing = [Some(&plain), forced.as_ref()]
            .into_iter()
            .flatten()
            .find(|run| run.behaviour != proved.behaviour);
        let mut complaint = differing
            .map(|run| format!("the run ended with: {}", run.behaviour.lines().last().unwrap_or_default()));
        if !proved.checked_vacuity {
            proved.checked_vacuity = true;
            let satisfiable = proved.validator.satisfiable_blocks(graph);
            let ran = |block| graph.terminator(block).is_some_and(|last| plain.executed.contains(&last));
            for block in graph.blocks.keys().filter(|&block| ran(block)) {
                if satisfiable.contains(&block) {
                    self.satisfiable_blocks += 1;
                } else if complaint.is_none() {
                    complaint = Some(format!("{block} ran, and its facts cannot all hold"));
                }
            }
        }
        if let Some(complaint) = complaint {
            let (text, changed) = (ir::text::print(graph), graph.summary(*at));
            self.unsound.push(format!("{text}// Changed at `{changed}`; {complaint}\n"));
        }
        plain.executed
    }
}
