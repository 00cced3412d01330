//! Recognizes the differences that the standard allows.
//!
//! A program may catch the error that explains a difference, and print only a count. So it is run again on
//! both sides as a [`probe`], which prints the message of each error that it catches.

use std::collections::BTreeSet;

use oxc_ast::ast::{BindingPattern, CatchClause};
use oxc_ast_visit::{Visit, walk};
use serde::{Deserialize, Serialize};

use super::Difference;
use crate::testing::{CheckFailure, FailureKind, syntax};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    StackDepth,
    Memory,
    NanBits,
    Message,
    MathPrecision,
}

impl Cause {
    pub fn of_crash(failure: &CheckFailure) -> Option<Cause> {
        let is_of_an_engine = failure.kind == FailureKind::Crash && failure.engine.is_some();
        (is_of_an_engine && mentions(&failure.report, MEMORY_MESSAGES)).then_some(Cause::Memory)
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Cause::StackDepth => "the stack overflowed, and its depth is each engine's own choice",
            Cause::Memory => "memory ran out, or a size passed a limit that is each engine's own choice",
            Cause::NanBits => "the program reads the bits of a NaN, which are each engine's own choice",
            Cause::Message => {
                "the wording of an error's message, a stack trace or a built-in's source is each engine's own"
            }
            Cause::MathPrecision => {
                "the last digits of `**` and of most `Math` functions are each engine's own"
            }
        }
    }
}

/// In lower case, from V8, JavaScriptCore, SpiderMonkey, QuickJS and phidelity.
const STACK_MESSAGES: &[&str] = &["call stack size", "too much recursion", "stack overflow"];
const MEMORY_MESSAGES: &[&str] = &[
    "out of memory",
    "allocation failed",
    "allocation size overflow",
    "invalid string length",
    "string too long",
    "maximum string size",
    "length too large",
    "signal: 9",
];
const APPROXIMATED: &[&str] = &[
    "**",
    "Math.a",
    "Math.cbrt",
    "Math.cos",
    "Math.exp",
    "Math.hypot",
    "Math.log",
    "Math.pow",
    "Math.sin",
    "Math.tan",
];

const MARKER: &str = "phidelity caught: ";

/// The program, changed to print the message of each error of the standard's that it throws.
pub fn probe(program: &str) -> Option<String> {
    let mut catches = Catches::default();
    let is_strict = syntax::parse(program, |tree| {
        catches.visit_program(tree);
        tree.has_use_strict_directive()
    })?;
    let (mut text, mut done) = (String::new(), 0);
    catches.insertions.sort();
    for (offset, insertion) in catches.insertions {
        text += &program[done..offset];
        text += &insertion;
        done = offset;
    }
    Some(format!(
        r#"{}
var phidelityNote = (function (print, seen, kinds) {{
  return function (error) {{
    for (var i = 0; i < kinds.length; i++) {{
      if (error instanceof kinds[i] && !seen[error.message]) {{
        print("\n{MARKER}" + error.message);
        seen[error.message] = true;
      }}
    }}
  }};
}})(print, Object.create(null), [TypeError, RangeError, ReferenceError, SyntaxError, URIError].concat(
  typeof InternalError === "function" ? [InternalError] : []));
try {{
{text}{}
}} catch (error) {{ phidelityNote(error); }}"#,
        if is_strict { "'use strict';" } else { "" },
        &program[done..]
    ))
}

#[derive(Default)]
struct Catches {
    insertions: Vec<(usize, String)>,
}

impl<'a> Visit<'a> for Catches {
    fn visit_catch_clause(&mut self, clause: &CatchClause<'a>) {
        let brace = clause.body.span.start as usize;
        match clause.param.as_ref().map(|parameter| &parameter.pattern) {
            Some(BindingPattern::BindingIdentifier(error)) => {
                self.insertions.push((brace + 1, format!("phidelityNote({});", error.name)));
            }
            None => {
                self.insertions.push((brace, "(phidelityError) ".to_owned()));
                self.insertions.push((brace + 1, "phidelityNote(phidelityError);".to_owned()));
            }
            Some(_) => {}
        }
        walk::walk_catch_clause(self, clause);
    }
}

/// `probed` is what the probe printed on each side.
pub fn likely(program: &str, difference: &Difference, probed: &[String; 2]) -> Option<Cause> {
    let Difference { kind, lines, words, .. } = difference;
    if *kind != FailureKind::Mismatch {
        return Cause::of_crash(&difference.failure());
    }
    let messages: [BTreeSet<&str>; 2] =
        probed.each_ref().map(|output| output.lines().filter_map(|line| line.strip_prefix(MARKER)).collect());
    let shown = |side: usize| {
        messages[side]
            .iter()
            .copied()
            .filter(move |message| !message.is_empty() && lines[side].contains(message))
    };
    // The other side has no message that is worded like it. One engine's JIT may have its interpreter's and its own.
    let shows_own_message = |side: usize| {
        let letters = |text: &str| text.replace(|letter: char| !letter.is_alphabetic(), "");
        shown(side).any(|message| messages[1 - side].iter().all(|other| letters(other) != letters(message)))
    };
    let are_messages = shown(0).next().is_some() && shown(1).next().is_some();
    let has_caught = |phrases| messages.iter().flatten().any(|message| mentions(message, phrases));
    let shows_source =
        lines.iter().any(|line| line.contains("[native code]") || line.starts_with("function "));
    let is_prose = words.iter().all(|word| word.parse::<f64>().is_err());
    let reads_floats =
        program.contains("Float") && ["buffer", "Buffer", "DataView"].iter().any(|it| program.contains(it));

    if are_messages && (shows_own_message(0) || shows_own_message(1))
        || is_prose && (shows_source || program.contains(".stack"))
    {
        Some(Cause::Message)
    } else if has_caught(STACK_MESSAGES) {
        Some(Cause::StackDepth)
    } else if has_caught(MEMORY_MESSAGES) {
        Some(Cause::Memory)
    } else if reads_floats && words.iter().all(|word| could_be_top_of_a_nan(word)) {
        Some(Cause::NanBits)
    } else if are_nearly_equal(words) && is_approximated(program) {
        Some(Cause::MathPrecision)
    } else {
        None
    }
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

fn is_approximated(program: &str) -> bool {
    let program = program.replace("Math.abs", "");
    APPROXIMATED.iter().any(|name| program.contains(name))
}

/// Whether the word, in decimal or in hexadecimal, is the top 8, 16, 32 or 64 bits of a NaN.
fn could_be_top_of_a_nan(word: &str) -> bool {
    let readings = [word.parse::<i128>(), i128::from_str_radix(word.trim_start_matches("0x"), 16)];
    readings.into_iter().flatten().any(|number| {
        [8, 16, 32, 64].into_iter().any(|width| {
            let fits = (-(1 << (width - 1))..1 << width).contains(&number);
            // The sign aside, the exponent's first seven bits are set in a float of either width.
            fits && (number >> (width - 8)) & 0x7f == 0x7f
                && (width == 8 || (number >> (width - 10)) & 3 == 3)
        })
    })
}

fn are_nearly_equal(words: &[String; 2]) -> bool {
    let [Ok(left), Ok(right)] = words.each_ref().map(|word| word.parse::<f64>()) else { return false };
    left != right && left.to_bits().abs_diff(right.to_bits()) <= 16
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::outside::{Finished, Run};
    use crate::testing::{CheckOptions, Program, Summary, Transcript};

    fn cause(program: &str, outputs: [&str; 2], messages: [&str; 2]) -> Option<Cause> {
        let [expected, transcript] =
            outputs.map(|output| Transcript { output: output.to_owned(), exception: None });
        let run = Run::Finished(Finished { transcript, message: String::new(), tiers: Vec::new() });
        let probed = messages.map(|message| format!("{MARKER}{message}"));
        likely(program, &Difference::of(["a", "b"], &expected, &run).unwrap(), &probed)
    }

    #[test]
    fn each_cause_is_told_from_a_wrong_value() {
        let (none, views) = (["", ""], "new Uint32Array(new Float64Array(1).buffer)");
        assert_eq!(cause("", ["9000", "31000"], ["", "too much recursion"]), Some(Cause::StackDepth));
        assert_eq!(cause("", ["RangeError", "5"], ["Invalid string length", ""]), Some(Cause::Memory));
        assert_eq!(cause("", ["RangeError", "5"], ["Invalid array length", ""]), None);
        assert_eq!(cause("", ["1 x is null", "1 no x"], ["x is null", "no x"]), Some(Cause::Message));
        let both = format!("x is null\n{MARKER}no x");
        assert_eq!(cause("", ["1 x is null", "1 no x"], ["x is null", &both]), Some(Cause::Message));
        assert_eq!(cause("", ["1 x is null", "1 no x"], [&both, &both]), None);
        assert_eq!(cause("", ["1 bad 3", "1 bad 4"], ["bad 3", "bad 4"]), None);
        assert_eq!(cause("", ["1", "2"], ["x is null", "no x"]), None);
        assert_eq!(cause(views, ["7ff80000", "fff80000"], none), Some(Cause::NanBits));
        assert_eq!(cause(views, ["2146959360", "-524288"], none), Some(Cause::NanBits));
        assert_eq!(cause(views, ["1072693248", "-524288"], none), None);
        assert_eq!(cause("", ["2146959360", "-524288"], none), None);
        assert_eq!(cause("Math.sin(x)", ["0.1", "0.10000000000000002"], none), Some(Cause::MathPrecision));
        assert_eq!(cause("Math.abs(x)", ["0.1", "0.10000000000000002"], none), None);
        assert_eq!(cause("Math.sin(x)", ["0", "-0"], none), None);
    }

    #[test]
    fn a_probe_shows_what_is_caught_and_what_is_not() {
        let program = "try { 'a'.repeat(2 ** 30); } catch {} try { throw 1; } catch (e) {} null.x";
        let probe = Program::JavaScript(probe(program).unwrap());
        let options = CheckOptions { interpreter_only: true, ..CheckOptions::default() };
        let output = Summary::of(&probe, &options, false).transcript.output;
        assert_eq!(output.matches(MARKER).count(), 2, "{output}");
        assert!(mentions(&output, MEMORY_MESSAGES), "{output}");
    }
}
