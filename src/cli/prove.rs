//! `phidelity prove`: checks the validator's rewrites and lemmas, and prints each one's status.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use serde_json::{Map, Value, json};

use super::console::{Console, Status};
use super::diagnostic::Refusal;
use super::{files, report, require_z3};
use crate::validator::Budget;
use crate::validator::lemmas::{self, DEFAULT_RLIMIT, Finding, LemmaOptions, Outcome, REDUCED_DIGITS};
use crate::validator::logic::Datum;
use crate::validator::logic::rules::{self, Method, RULES, Rule};
use crate::validator::x64::facts::{Fact, word_facts};

const EXAMPLES: &str = "\
Examples:
  phidelity prove
  phidelity prove new.rules --only my_rule
  phidelity prove --exhaust --bitwuzla 'python3 proofs/run-bitwuzla.py'";

/// Check the rewrites and lemmas that the validator relies on
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// More rules to check, beside the built-in ones; `-` is standard input
    #[arg(value_name = "FILE.rules")]
    files: Vec<PathBuf>,
    /// Check only the rule of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Recheck the rules that need Bitwuzla with this shell command, which reads SMT-LIB
    #[arg(long, value_name = "CMD", num_args = 0..=1, default_missing_value = "bitwuzla")]
    bitwuzla: Option<String>,
    /// Recheck the rules that need all 2^32 inputs, or every exponent, to be tried
    #[arg(long)]
    exhaust: bool,
    /// Each z3 query's budget in its resource units, which are the same on any machine
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RLIMIT)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    rlimit: u32,
    /// Also give up on a z3 query after this many milliseconds
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    timeout_ms: Option<u32>,
    /// Write each rule to this folder, as an SMT-LIB script
    #[arg(long, value_name = "DIR")]
    emit_smt: Option<PathBuf>,
}

struct Checked<'a> {
    name: &'a str,
    method: Method,
    /// A fact about machine words has none.
    rule: Option<&'a Rule>,
    finding: Finding,
    ms: f64,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Status, Refusal> {
    require_z3()?;
    let (rules, facts) = select(&arguments)?;
    if let Some(folder) = &arguments.emit_smt {
        rules.iter().try_for_each(|rule| export(rule, folder))?;
        facts.iter().try_for_each(|fact| export_fact(fact, folder))?;
    }
    let budget = Budget { rlimit: arguments.rlimit, timeout_ms: arguments.timeout_ms };
    let options = LemmaOptions { budget, bitwuzla: arguments.bitwuzla, exhaust: arguments.exhaust };
    let width = rules
        .iter()
        .map(|rule| rule.name.len())
        .chain(facts.iter().map(|fact| fact.name.len()))
        .max()
        .unwrap_or(0);
    let mut all = Vec::new();
    let mut check = |name, method, rule, find: &dyn Fn() -> Finding| {
        let (start, finding) = (Instant::now(), find());
        let checked = Checked { name, method, rule, finding, ms: start.elapsed().as_secs_f64() * 1000.0 };
        if !console.json {
            let status = report::coloured(&format!("{:13}", checked.status().replace('_', " ")));
            console.print(&format!("{name:width$}  {status}  {}\n", checked.detail()));
        }
        all.push(checked);
    };
    for rule in &rules {
        check(&rule.name, rule.method, Some(rule), &|| lemmas::check(rule, &options));
    }
    for fact in &facts {
        check(&fact.name, fact.method, None, &|| lemmas::check_fact(fact, &options));
    }

    let count = |status: &str| all.iter().filter(|checked| checked.status() == status).count();
    let (status, result) = match (count("refuted"), count("unknown")) {
        (0, 0) => (Status::Ok, "ok"),
        (0, _) => (Status::Inconclusive, "inconclusive"),
        _ => (Status::Failed, "refuted"),
    };
    let counts = ["proved", "exhausted", "not_rechecked", "reduced_width", "assumed", "unknown", "refuted"]
        .map(|status| (status, count(status)));
    console.answer(
        || {
            let present = counts.iter().filter(|(_, count)| *count > 0);
            let parts: Vec<_> = present.map(|(status, count)| format!("{count} {}", status.replace('_', " "))).collect();
            format!("\n{}: {}: {}\n", report::coloured(result), report::counted(all.len(), "rule"), parts.join(", "))
        },
        || {
            let counts: Map<_, _> = counts.iter().map(|(status, count)| (status.to_string(), json!(count))).collect();
            json!({ "result": result, "counts": counts, "rules": all.iter().map(Checked::to_json).collect::<Vec<_>>() })
        },
    );
    Ok(status)
}

fn select(arguments: &Arguments) -> Result<(Vec<Rule>, Vec<Fact>), Refusal> {
    let (mut all, mut facts) = (RULES.all.clone(), word_facts());
    for path in &arguments.files {
        let source = files::read(path)?;
        for rule in rules::parse(&source.text).map_err(|error| Refusal::of_text(&source, error))? {
            if all.iter().any(|earlier| earlier.name == rule.name) {
                return Err(Refusal::usage(format!(
                    "{}: there is already a rule `{}`",
                    source.name, rule.name
                )));
            }
            all.push(rule);
        }
    }
    let is_known = |name: &String| {
        all.iter().any(|rule| rule.name == *name) || facts.iter().any(|fact| fact.name == *name)
    };
    if let Some(name) = arguments.only.iter().find(|name| !is_known(name)) {
        return Err(Refusal::usage(format!("there is no rule `{name}`")));
    }
    let is_wanted = |name: &String| arguments.only.is_empty() || arguments.only.contains(name);
    all.retain(|rule| is_wanted(&rule.name));
    facts.retain(|fact| is_wanted(&fact.name));
    Ok((all, facts))
}

fn export_fact(fact: &Fact, folder: &Path) -> Result<(), Refusal> {
    for (case, denial) in fact.denials.iter().enumerate() {
        let suffix = if fact.denials.len() > 1 { format!("-{case}") } else { String::new() };
        let script = format!("(set-logic ALL)\n{denial}(check-sat)\n");
        files::write(&folder.join(format!("{}{suffix}.smt2", fact.name)), &script)?;
    }
    Ok(())
}

fn export(rule: &Rule, folder: &Path) -> Result<(), Refusal> {
    files::write(&folder.join(format!("{}.smt2", rule.name)), &lemmas::script(rule))?;
    if let Some(script) = lemmas::exact_script(rule) {
        files::write(&folder.join(format!("{}-exact.smt2", rule.name)), &script)?;
    }
    Ok(())
}

impl Checked<'_> {
    fn status(&self) -> &'static str {
        match (&self.finding.outcome, self.method) {
            (Outcome::False(_), _) => "refuted",
            (Outcome::Unknown(_), _) => "unknown",
            (Outcome::NotRechecked, _) => "not_rechecked",
            (Outcome::AsDeclared, Method::Z3 | Method::Integers | Method::Bitwuzla) => "proved",
            (Outcome::AsDeclared, Method::Exhaustion) => "exhausted",
            (Outcome::AsDeclared, Method::ReducedWidth) => "reduced_width",
            (Outcome::AsDeclared, Method::Assumed) => "assumed",
        }
    }

    fn detail(&self) -> String {
        let citation = self.citation().unwrap_or_default();
        match (&self.finding.outcome, self.method) {
            (Outcome::False(values), _) if let Some(rule) = self.rule => {
                lemmas::describe_counterexample(rule, values)
            }
            (Outcome::False(_), _) => "z3 finds a case in which it is false".into(),
            (Outcome::Unknown(reason), _) => reason.clone(),
            (Outcome::NotRechecked, _) if self.rule.is_none() => "its proof needs --exhaust".into(),
            (_, Method::Exhaustion) if self.rule.is_none() => "by z3, for each exponent".into(),
            (_, Method::Integers) if self.rule.is_none() => "by z3, over the integers".into(),
            (Outcome::NotRechecked, Method::Bitwuzla) => {
                "only sampled here: its proof needs --bitwuzla".into()
            }
            (Outcome::NotRechecked, _) => "only sampled here: its proof needs --exhaust".into(),
            (_, Method::Z3) => "by z3, bit-precisely".into(),
            (_, Method::Integers) => "by z3, over the integers, from stated IEEE 754 axioms".into(),
            (_, Method::Bitwuzla) => "by Bitwuzla, bit-precisely".into(),
            (_, Method::Exhaustion) => "on all 2^32 inputs".into(),
            (_, Method::ReducedWidth) => {
                let [single, double] = REDUCED_DIGITS;
                format!("by z3, for significands of {single} and {double} bits; in full, see {citation}")
            }
            (_, Method::Assumed) => format!("see {citation}"),
        }
    }

    fn citation(&self) -> Option<&str> {
        self.rule?.citation.as_deref()
    }

    fn named<'a>(&'a self, values: &'a [Datum]) -> impl Iterator<Item = (&'a str, String)> {
        self.rule
            .iter()
            .flat_map(|rule| &rule.parameters)
            .zip(values)
            .map(|((name, _), value)| (name.as_str(), value.to_string()))
    }

    fn to_json(&self) -> Value {
        let mut object = json!({
            "name": self.name, "method": self.method.name(), "status": self.status(), "detail": self.detail(),
            "citation": self.citation(), "samples": self.finding.samples, "ms": self.ms,
        });
        if let Outcome::False(values) = &self.finding.outcome {
            object["counterexample"] = self.named(values).collect();
        }
        object
    }
}
