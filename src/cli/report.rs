//! The pieces of the reports that people read.

use std::collections::{BTreeMap, BTreeSet};

use annotate_snippets::Level;
use anstyle::{AnsiColor, Style};
use indexmap::IndexMap;

use super::diagnostic::{self, Spot};
use crate::engine::Stats;
use crate::testing::oracle::{Compilation, PassReport, Refutation, StageVerdict};

/// With more compilations than this, those that are proved are only counted.
const MAX_LISTED: usize = 8;
const MAX_OUTPUT_LINES: usize = 10;
const WIDTH: usize = 100;
const BOLD: Style = Style::new().bold();

/// A result or a verdict, in its colour.
pub fn coloured(word: &str) -> String {
    let colour = match word.trim() {
        "ok" | "proved" => AnsiColor::Green,
        "inconclusive" | "unknown" | "skipped" | "refused" | "known_failure" => AnsiColor::Yellow,
        _ => AnsiColor::Red,
    };
    let style = colour.on_default().bold();
    format!("{style}{word}{style:#}")
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As much of a program's own text as fits in a summary.
pub fn first_line(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    let shown = &line[..line.floor_char_boundary(2 * WIDTH)];
    format!("{shown}{}", if shown.len() < text.len() { "..." } else { "" })
}

/// The start of what the program printed.
pub fn output(output: &str, in_full: bool) -> String {
    let (lines, width) = if in_full { (usize::MAX, usize::MAX) } else { (MAX_OUTPUT_LINES, 2 * WIDTH) };
    let show = |line: &str| {
        let end = line.floor_char_boundary(width);
        format!("  {}{}\n", &line[..end], if end < line.len() { "..." } else { "" })
    };
    let shown: String = output.lines().take(lines).map(show).collect();
    match output.lines().skip(lines).count() {
        _ if output.is_empty() => String::new(),
        0 => format!("{BOLD}output{BOLD:#}\n{shown}"),
        more => format!(
            "{BOLD}output{BOLD:#}\n{shown}  ... and {} (--verbose shows all)\n",
            counted(more, "more line")
        ),
    }
}

pub fn compilations(all: &[Compilation], in_full: bool) -> String {
    let mut text = String::new();
    if in_full || all.len() <= MAX_LISTED {
        text.extend(all.iter().map(compilation));
    } else {
        text += &tally(all);
        let mut unproved: Vec<_> = all.iter().filter(|it| it.verdict() >= StageVerdict::Unknown).collect();
        let hidden = unproved.drain(..unproved.len().saturating_sub(MAX_LISTED)).count();
        text.extend(unproved.into_iter().map(compilation));
        if hidden > 0 {
            text += &format!("... and {hidden} more that are not proved (--verbose shows all)\n");
        }
    }
    text + &assumptions(all.iter().flat_map(|compilation| &compilation.passes))
}

pub fn assumptions<'a>(passes: impl IntoIterator<Item = &'a PassReport>) -> String {
    let lemmas: BTreeSet<&str> =
        passes.into_iter().flat_map(|pass| &pass.assumes).map(String::as_str).collect();
    if lemmas.is_empty() {
        return String::new();
    }
    format!(
        "assuming lemmas that are not proved in full (see `phidelity prove`): {}\n",
        Vec::from_iter(lemmas).join(", ")
    )
}

/// One line for each run of passes that have the same verdict.
fn compilation(compilation: &Compilation) -> String {
    let Compilation { function, instructions, compile_ms, passes, location, .. } = compilation;
    let entry = if compilation.osr { " at a loop" } else { "" };
    let place = Spot::of(location).map(|_| format!(" ({location})")).unwrap_or_default();
    let validation_ms: f64 = passes.iter().map(|pass| pass.ms).sum();
    let mut text = format!(
        "{BOLD}compiled {function}{BOLD:#}{entry}{place}: {instructions} instructions in {compile_ms:.1} ms, \
         validated in {validation_ms:.0} ms\n"
    );
    for run in passes.chunk_by(|a, b| (a.verdict, &a.reason) == (b.verdict, &b.reason)) {
        let (mut lines, mut line) = (Vec::new(), String::new());
        for pass in run {
            if line.len() + pass.name.len() > WIDTH - 12 {
                lines.push(std::mem::take(&mut line));
            }
            line += &format!(" {}", pass.name);
        }
        lines.push(line);
        if let Some(reason) = &run[0].reason {
            lines.push(format!(" because {reason}"));
        }
        text += &format!(
            "  {}{}\n",
            coloured(&format!("{:7}", run[0].verdict.to_string())),
            lines.join("\n         ")
        );
    }
    text
}

/// One line for each pass, over all compilations.
fn tally(all: &[Compilation]) -> String {
    let mut by_pass: IndexMap<&str, Vec<&PassReport>> = IndexMap::new();
    for pass in all.iter().flat_map(|compilation| &compilation.passes) {
        by_pass.entry(&pass.name).or_default().push(pass);
    }
    let compile_ms: f64 = all.iter().map(|compilation| compilation.compile_ms).sum();
    let at_loops = all.iter().filter(|compilation| compilation.osr).count();
    let mut text =
        format!("{BOLD}{} compilations{BOLD:#}, {at_loops} at loops, in {compile_ms:.0} ms\n", all.len());
    let width = by_pass.keys().map(|name| name.len()).max().unwrap_or(0);
    for (name, stages) in by_pass {
        let mut verdicts: BTreeMap<StageVerdict, usize> = BTreeMap::new();
        for stage in &stages {
            *verdicts.entry(stage.verdict).or_default() += 1;
        }
        let verdicts =
            verdicts.iter().map(|(verdict, count)| format!("{count} {}", coloured(&verdict.to_string())));
        let changed = stages.iter().filter(|stage| stage.changed).count();
        let ms: f64 = stages.iter().map(|stage| stage.ms).sum();
        text += &format!(
            "  {name:width$} {changed:5} changed {ms:7.0} ms   {}\n",
            Vec::from_iter(verdicts).join(", ")
        );
    }
    text
}

pub fn native_activity(stats: &Stats) -> String {
    if !crate::native::is_supported() {
        return "no native code ran: there is no back end for this machine, so the evaluator stood in\n"
            .to_owned();
    }
    let kinds: Vec<String> =
        stats.bailouts_by_kind().iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    format!(
        "{BOLD}native code{BOLD:#}: entered {}, {} at a loop; {}; {}{}\n",
        counted(stats.native_entries as usize, "time"),
        stats.osr_entries,
        counted(stats.inlined_calls as usize, "inlined call"),
        counted(stats.bailouts as usize, "bailout"),
        if kinds.is_empty() { String::new() } else { format!(" ({})", kinds.join(", ")) }
    )
}

pub fn stats(stats: &Stats) -> String {
    let Stats { arithmetic_specialized: specialized, arithmetic_generic: generic, .. } = stats;
    format!(
        "{}{BOLD}arithmetic{BOLD:#}: {specialized} specialized, {generic} generic\n",
        native_activity(stats)
    )
}

pub fn unproved_passes_warning() -> String {
    diagnostic::warning(
        "with a pass of your own, code that is not proved runs on the evaluator, and not natively \
         (--run-unproved-passes lifts that)",
    )
}

pub fn refutation(refutation: &Refutation, level: Level<'static>) -> String {
    let heading =
        diagnostic::render(level, &refutation.headline(), Spot::of(&refutation.location).as_ref(), None);
    format!("{heading}{}\n", refutation.counterexample.to_string().trim_end())
}
