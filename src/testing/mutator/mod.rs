//! Changes a script a little, or splices a piece of another into it, and keeps it hot.
//!
//! `survey` lists the places that may change. A mutation replaces the text at one of them.

mod assertions;
mod loops;
mod survey;

use std::collections::BTreeMap;

pub use assertions::silence_assertions;
use fastrand::Rng;
use oxc_span::Span;
use survey::{Site, Survey, Variable};

use super::{Program, syntax};

const ATTEMPTS: usize = 8;
const MAX_EDITS: usize = 3;
const MAX_SPLICED_BYTES: u32 = 400;
/// Only the latest are used, which are the local ones.
const MAX_VARIABLES: usize = 8;

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "1", "2", "3", "4", "7", "8", "31", "32", "33", "255", "256", "65535", "1073741824", "2147483647",
    "2147483648", "4294967295", "4294967296", "9007199254740992", "0.5", "1.5", "0.1", "16777217", "1e21",
    "(-0)", "(-1)", "(-2)", "(-8)", "(-0.5)", "(-2147483648)", "(-2147483649)", "NaN", "Infinity", "(-Infinity)",
];
const OTHER_VALUES: &[&str] =
    &["undefined", "null", "true", "\"\"", "\"7\"", "[]", "[1.5]", "({})", "({ valueOf() { return 3; } })"];
const OPERATOR_GROUPS: &[&[&str]] = &[
    &["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>"],
    &["<", "<=", ">", ">=", "==", "!=", "===", "!=="],
];
/// `@` is the expression, and `#` a variable or a number.
#[rustfmt::skip]
const EXPRESSION_WRAPPERS: &[&str] = &[
    "(@ | 0)", "(@ >>> 0)", "(-@)", "(+@)", "(~@)", "(@ + #)", "(@ - #)", "(@ * #)", "(@ / #)", "(@ % #)", "(@ & #)",
    "(@ >> #)", "(# < # ? @ : #)", "(@ || #)", "Math.fround(@)", "Math.abs(@)", "Math.floor(@)", "Math.min(@, #)",
    "Math.imul(@, #)", "[@][0]", "({ x: @ }).x", "(() => @)()",
];
const STATEMENT_WRAPPERS: &[&str] = &[
    ";",
    "@\n@",
    "if (# < #) { @ }",
    "for (let again = 0; again < 2; again++) { @ }",
    "try { @ } catch (ignored) {}",
    "try { @ } finally { #; }",
];

pub struct Script {
    text: String,
    survey: Survey,
}

type Edit = (Span, String);

impl Script {
    /// `None` unless it is JavaScript.
    pub fn parse(text: &str) -> Option<Script> {
        Some(Script { text: text.to_owned(), survey: syntax::parse(text, Survey::of)? })
    }

    /// A well-formed script that differs from this one, if one is found.
    pub fn mutate(&self, donor: &Script, rng: &mut Rng) -> Option<String> {
        for _ in 0..ATTEMPTS {
            let mut edits: Vec<Edit> =
                (0..rng.usize(1..=MAX_EDITS)).filter_map(|_| self.edit(donor, rng)).collect();
            edits.sort_by_key(|(span, _)| span.start);
            let text = apply(&self.text, Span::sized(0, self.text.len() as u32), edits);
            if text != self.text && syntax::is_well_formed(&Program::JavaScript(text.clone())) {
                return Some(text);
            }
        }
        None
    }

    fn at(&self, span: Span) -> &str {
        span.source_text(&self.text)
    }

    fn edit(&self, donor: &Script, rng: &mut Rng) -> Option<Edit> {
        let survey = &self.survey;
        match rng.u8(..8) {
            0 => Some((*rng.choice(&survey.numbers)?, pick(NUMBERS, rng).to_owned())),
            1 => {
                let &(operator, gap) = rng.choice(&survey.operators)?;
                let group = OPERATOR_GROUPS.iter().find(|group| group.contains(&operator))?;
                Some((gap, format!(" {} ", pick(group, rng))))
            }
            2 => {
                let site = rng.choice(&survey.expressions)?;
                Some((site.span, operand(site, rng)))
            }
            3 => {
                let site = rng.choice(&survey.expressions)?;
                let wrapper = pick(EXPRESSION_WRAPPERS, rng);
                Some((site.span, fill(wrapper, &format!("({})", self.at(site.span)), site, rng)))
            }
            4 => {
                let site = rng.choice(&survey.statements)?;
                Some((site.span, fill(pick(STATEMENT_WRAPPERS, rng), self.at(site.span), site, rng)))
            }
            5 => {
                let site = rng.choice(&survey.expressions)?;
                let piece = donor.transplant(rng.choice(&donor.survey.expressions)?.span, site, rng)?;
                Some((site.span, format!("({piece})")))
            }
            6 => {
                let site = rng.choice(&survey.statements)?;
                let piece = donor.transplant(rng.choice(&donor.survey.statements)?.span, site, rng)?;
                // It may well throw among its new variables.
                Some((site.span, format!("try {{ {piece} }} catch (ignored) {{}}\n{}", self.at(site.span))))
            }
            _ => self.surprise(rng),
        }
    }

    /// Adds a last call of a function that is compiled by then, with arguments that it has not seen.
    fn surprise(&self, rng: &mut Rng) -> Option<Edit> {
        let (call, arguments) = rng.choice(&self.survey.calls)?;
        let mut edits = Vec::new();
        for &argument in arguments {
            if rng.bool() {
                let values = if rng.u8(..4) == 0 { OTHER_VALUES } else { NUMBERS };
                edits.push((argument, pick(values, rng).to_owned()));
            }
        }
        // The counter of the call's own loop may be out of scope at the end.
        let counters =
            self.names_in(*call).iter().filter(|&&name| self.survey.counters.contains(self.at(name)));
        edits.extend(counters.map(|&name| (name, "3".to_owned())));
        edits.sort_by_key(|(span, _)| span.start);
        let call = apply(&self.text, *call, edits);
        let text = format!("\n;try {{ print({call}); }} catch (thrown) {{ print(thrown?.name); }}\n");
        Some((Span::empty(self.text.len() as u32), text))
    }

    fn names_in(&self, span: Span) -> &[Span] {
        let names = &self.survey.names;
        &names[names.partition_point(|name| name.start < span.start)
            ..names.partition_point(|name| name.start < span.end)]
    }

    /// A piece of this script, with the names that it does not declare changed to variables of the site's.
    fn transplant(&self, piece: Span, site: &Site, rng: &mut Rng) -> Option<String> {
        if piece.size() > MAX_SPLICED_BYTES {
            return None;
        }
        let assignable: Vec<&Variable> = variables(site).filter(|variable| !variable.is_constant).collect();
        let (mut renamed, mut edits) = (BTreeMap::new(), Vec::new());
        for &span in self.names_in(piece) {
            let name = self.at(span);
            if self.survey.declarations.contains(&span.start) {
                renamed.insert(name, format!("{name}_{}", rng.u16(..)));
            } else if !renamed.contains_key(name) {
                // A function cannot come along.
                if self.text[span.end as usize..].starts_with('(') {
                    return None;
                }
                renamed.insert(name, rng.choice(&assignable)?.name.clone());
            }
            edits.push((span, renamed[name].clone()));
        }
        Some(apply(&self.text, piece, edits))
    }
}

/// A part of the text, after edits that are in order. One that overlaps an earlier one is left out.
fn apply(text: &str, part: Span, edits: Vec<Edit>) -> String {
    let (mut edited, mut done) = (String::new(), part.start);
    for (span, replacement) in edits {
        if span.start >= done {
            edited += Span::new(done, span.start).source_text(text);
            edited += &replacement;
            done = span.end;
        }
    }
    edited + Span::new(done, part.end).source_text(text)
}

fn pick(choices: &[&'static str], rng: &mut Rng) -> &'static str {
    choices[rng.usize(..choices.len())]
}

fn variables(site: &Site) -> impl Iterator<Item = &Variable> {
    std::iter::successors(site.variables.as_deref(), |variable| variable.earlier.as_deref())
        .take(MAX_VARIABLES)
}

fn operand(site: &Site, rng: &mut Rng) -> String {
    let variables: Vec<&Variable> = variables(site).collect();
    match rng.choice(variables).filter(|_| rng.u8(..3) > 0) {
        Some(variable) => variable.name.clone(),
        None => pick(NUMBERS, rng).to_owned(),
    }
}

fn fill(wrapper: &str, inner: &str, site: &Site, rng: &mut Rng) -> String {
    let mut text = String::new();
    for letter in wrapper.chars() {
        match letter {
            '@' => text += inner,
            '#' => text += &operand(site, rng),
            _ => text.push(letter),
        }
    }
    text
}
