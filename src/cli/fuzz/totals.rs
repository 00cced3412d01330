//! What a campaign came to, as text and as JSON.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use crate::cli::console::{Console, Status};
use crate::cli::diagnostic::{self, Refusal};
use crate::cli::options::CheckFlags;
use crate::cli::report::{coloured, counted};
use crate::ir::{BailoutKind, Opcode};
use crate::optimizer::BUILD;
use crate::testing::campaign::{Campaign, Finding, Group, Totals};
use crate::testing::{Counts, Coverage, FailureKind, VerdictCounts};

const MAX_GROUPS_LISTED: usize = 8;

fn share(count: u64, totals: &Totals) -> String {
    format!("{:.1}%", 100.0 * count as f64 / totals.programs.max(1) as f64)
}

pub fn progress_line(campaign: &Campaign, totals: &Totals, elapsed: Duration) -> String {
    let VerdictCounts { proved, certified, refuted, unknown } = totals.verdicts;
    let seconds = elapsed.as_secs_f64();
    let mut text = format!(
        "{} in {seconds:.1} s ({:.0} a second)",
        counted(totals.programs as usize, "program"),
        totals.programs as f64 / seconds,
    );
    if campaign.setup.runs_all_pipelines() {
        let whose = if campaign.setup.engines.is_empty() { "" } else { " in phidelity" };
        text += &format!(", {} native{whose}", share(totals.reached_native, totals));
    }
    if campaign.mutation.is_some() {
        text += &format!("; {}, {} kept", counted(totals.mutants as usize, "mutant"), totals.kept);
    }
    if proved + refuted + unknown > 0 {
        text += &format!("; compilations: {proved} proved, {refuted} refuted, {unknown} unknown");
    }
    if certified > 0 {
        text += &format!("; {certified} certified");
    }
    text
}

pub struct Report<'a> {
    pub campaign: &'a Campaign,
    pub totals: Totals,
    pub elapsed: Duration,
    /// The added passes that never changed a graph.
    pub idle_passes: Vec<&'a str>,
    pub with_coverage: bool,
}

impl Report<'_> {
    pub fn answer(&self, console: &Console) -> Status {
        let Totals { programs, unfinished, findings, .. } = &self.totals;
        let certain: Vec<&Finding> = findings.iter().filter(|finding| finding.is_certain()).collect();
        let finished_none = unfinished.values().map(|group| group.count).sum::<u64>() == *programs;
        let (result, status) = match &certain[..] {
            [] if !findings.is_empty() || finished_none => ("inconclusive", Status::Inconclusive),
            [] => ("ok", Status::Ok),
            _ if certain.iter().all(|finding| finding.kind == FailureKind::Refuted) => {
                ("refuted", Status::Failed)
            }
            _ => ("mismatch", Status::Failed),
        };
        let mut outcome = counted(certain.len(), "finding");
        match findings.iter().filter(|finding| !finding.reproduces).count() {
            0 if finished_none => outcome = "no program was checked to its end".to_owned(),
            0 => {}
            unreproduced => outcome += &format!(", and {unreproduced} that did not reproduce"),
        }
        for pass in &self.idle_passes {
            console.tell(&diagnostic::warning(&format!(
                "`{pass}` never changed a graph, so this campaign did not test it (--corpus takes scripts that need it)"
            )));
        }
        let last_line = format!("{}: {outcome}, from seed {}\n", coloured(result), self.campaign.first_seed);
        console.answer(|| self.text() + &last_line, || self.json(result));
        status
    }

    fn text(&self) -> String {
        let totals = &self.totals;
        let mut text = if self.with_coverage { coverage(&totals.coverage) } else { String::new() };
        text += &groups("unknown verdicts", &totals.unknown_reasons);
        text += &groups("programs that were not checked to their end", &totals.unfinished);
        text +=
            &groups("scripts and mutants that differ as the standard allows", &totals.allowed_differences);
        text.extend(totals.findings.iter().map(describe));
        for (engine, _) in &self.campaign.setup.engines {
            let command = &engine.command;
            let Some(tiers) = totals.tiers.get(command) else {
                text += &format!("`{command}` does not tell which of its tiers ran\n");
                continue;
            };
            let shares: Vec<_> =
                tiers.iter().map(|(tier, &count)| format!("{} {tier}", share(count, totals))).collect();
            text += &format!("tiers that programs reached in `{command}`: {}\n", shares.join(", "));
        }
        text + &progress_line(self.campaign, totals, self.elapsed) + "\n"
    }

    fn json(&self, result: &str) -> Value {
        let totals = &self.totals;
        let (not_inductive, findings): (Vec<_>, Vec<_>) =
            totals.findings.iter().partition(|finding| finding.kind == FailureKind::NotInductive);
        let tiers: BTreeMap<_, BTreeMap<_, _>> =
            totals.tiers.iter().map(|(engine, tiers)| (engine, tiers.iter().collect())).collect();
        json!({
            "result": result,
            "seed": self.campaign.first_seed,
            "programs": totals.programs,
            "seconds": self.elapsed.as_millis() as f64 / 1e3,
            "reached_native": totals.reached_native,
            "tiers": tiers,
            "mutants": totals.mutants,
            "kept": totals.kept,
            "verdicts": totals.verdicts,
            "findings": findings,
            "not_inductive": not_inductive,
            "unknown_reasons": totals.unknown_reasons,
            "unfinished": totals.unfinished,
            "allowed_differences": totals.allowed_differences,
            "idle_passes": self.idle_passes,
            "coverage": self.with_coverage.then_some(&totals.coverage),
        })
    }
}

pub fn describe(finding: &Finding) -> String {
    let mut text =
        format!("{} at seed {}: {}\n", coloured(finding.kind.name()), finding.seed, finding.summary);
    if let Some(origin) = &finding.origin {
        text += &format!("  the program is {origin}\n");
    }
    if let Some(pass) = &finding.pass {
        text += &format!("  guilty pass: {pass}\n");
    }
    if finding.kind == FailureKind::Mismatch || finding.pass.is_none() {
        text.extend(finding.report.lines().skip(1).map(|line| format!("  {:.200}\n", line.trim_start())));
    }
    if finding.duplicates > 0 {
        text += &format!("  {} failed the same way\n", counted(finding.duplicates as usize, "more program"));
    }
    if let Some(unsaved) = &finding.unsaved {
        text += &format!(
            "  it is not saved: {}\n  the program is:\n{}\n",
            unsaved.error,
            unsaved.program.trim_end()
        );
    }
    text + &format!("  replay: {}\n", finding.replay)
}

fn groups(title: &str, groups: &BTreeMap<String, Group>) -> String {
    let mut commonest: Vec<_> = groups.iter().collect();
    commonest.sort_by_key(|(_, group)| std::cmp::Reverse(group.count));
    let line = |(reason, group): (&String, &Group)| {
        format!("{:7}  {reason} (first at seed {})\n", group.count, group.first_seed)
    };
    let lines: String = commonest.into_iter().take(MAX_GROUPS_LISTED).map(line).collect();
    if lines.is_empty() { lines } else { format!("{title}\n{lines}") }
}

/// Gives a count of zero to all that could have been reached and was not.
pub fn list_unreached(coverage: &mut Coverage, flags: &CheckFlags, console: &Console) -> Result<(), Refusal> {
    let compiler = flags.compiler.options(&console.passes)?;
    add_zeros(&mut coverage.opcodes, Opcode::ALL.iter().map(|opcode| opcode.name()));
    add_zeros(&mut coverage.passes, compiler.passes().iter().map(|pass| pass.name()).chain([BUILD]));
    add_zeros(&mut coverage.bailouts, BailoutKind::ALL.iter().map(|kind| kind.name()));
    add_zeros(&mut coverage.shapes, Coverage::SHAPES);
    Ok(())
}

fn add_zeros<'a>(counts: &mut Counts, names: impl IntoIterator<Item = &'a str>) {
    for name in names {
        counts.entry(name.to_owned()).or_default();
    }
}

fn coverage(coverage: &Coverage) -> String {
    let table = |(title, counts): (&str, &Counts)| {
        let cells: Vec<String> = counts.iter().map(|(name, count)| format!("{count:8} {name:18}")).collect();
        let rows: String = cells.chunks(4).map(|row| row.concat().trim_end().to_owned() + "\n").collect();
        let reached = counts.values().filter(|&&count| count > 0).count();
        format!("{title} ({reached} of {} reached)\n{rows}", counts.len())
    };
    let tables = [
        ("programs with each opcode", &coverage.opcodes),
        ("programs with each shape of graph", &coverage.shapes),
        ("compilations that each pass changed", &coverage.passes),
        ("bailouts of each kind", &coverage.bailouts),
    ];
    tables.map(table).concat()
}
