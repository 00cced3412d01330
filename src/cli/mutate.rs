//! `phidelity mutate`: mutation testing of the validator, on generated programs.

use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;
use serde_json::json;

use super::console::{Console, Status};
use super::diagnostic::Refusal;
use super::{files, require_z3};
use crate::testing::mutation::{MutantCounts, Tally, generated_program};

const EXAMPLES: &str = "\
Examples:
  phidelity mutate --count 1000
  phidelity mutate --count 1000 --machine-code
  phidelity mutate --count 100000 --seed 7 --out findings";

/// Change proved graphs at random, and run each mutant that the validator still proves
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Stop after at least this many well-formed mutants
    #[arg(long, value_name = "N", default_value_t = 1000)]
    count: u64,
    /// Change the machine code, and not the graphs
    #[arg(long)]
    machine_code: bool,
    /// The first program's seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where to save a wrong graph that was proved, or a right one that a pass gets wrong
    #[arg(long, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Status, Refusal> {
    require_z3()?;
    if arguments.machine_code && !crate::native::is_supported() {
        return Err(Refusal::usage("there is no native code on this machine"));
    }
    let (mut tally, progress) = (Tally::default(), ProgressBar::new(arguments.count));
    let (mut saved, mut miscompiled) = (Vec::new(), Vec::new());
    while tally.total.mutants() < arguments.count {
        let seed = arguments.seed.wrapping_add(tally.programs);
        if arguments.machine_code {
            tally.add_machine_code(&generated_program(seed), seed);
        } else {
            tally.add_program(&generated_program(seed), seed);
        }
        for (name, graphs, paths) in
            [("mutant", &tally.unsound, &mut saved), ("miscompiled", &tally.miscompiled, &mut miscompiled)]
        {
            for graph in &graphs[paths.len()..] {
                let path = arguments.out.join(format!("{name}-{seed}-{}.ir", paths.len()));
                files::write(&path, graph)?;
                paths.push(path);
            }
        }
        progress.set_position(tally.total.mutants());
    }
    progress.finish_and_clear();

    let row = |name: &str, MutantCounts { proved, refuted, unknown, reached }: &MutantCounts| {
        let reached = if arguments.machine_code { "-".to_owned() } else { reached.to_string() };
        format!("{name:12}{proved:>9}{reached:>9}{refuted:>9}{unknown:>9}\n")
    };
    let text = || {
        let mut text =
            format!("{:12}{:>9}{:>9}{:>9}{:>9}\n", "changed", "proved", "reached", "refuted", "unknown");
        text.extend(
            tally.by_target.iter().map(|(target, counts)| row(&target.name().replace('_', " "), counts)),
        );
        text.extend(tally.by_edit.iter().map(|(edit, counts)| row(edit.name(), counts)));
        text += &row("all", &tally.total);
        text.extend(saved.iter().map(|path| format!("wrongly proved: {}\n", path.display())));
        text.extend(miscompiled.iter().map(|path| format!("a later pass is wrong on: {}\n", path.display())));
        let (mutants, programs, blocks) = (tally.total.mutants(), tally.programs, tally.satisfiable_blocks);
        text += &format!("{mutants} mutants of {programs} programs, {} wrongly proved", saved.len());
        if !arguments.machine_code {
            text += &format!("; {blocks} blocks that ran were checked for vacuity");
        }
        text + "\n"
    };
    let is_clean = saved.is_empty() && miscompiled.is_empty();
    let result = if is_clean { "ok" } else { "mismatch" };
    console.answer(text, || json!({ "result": result, "programs": tally.programs, "mutants": tally.total, "by_target": tally.by_target, "by_edit": tally.by_edit, "findings": saved, "miscompiled": miscompiled }));
    Ok(if is_clean { Status::Ok } else { Status::Failed })
}
