//! The bodies of the fuzz targets, which cargo-fuzz and bolero both run. Each takes any bytes, and
//! panics if it finds something.

use std::cell::RefCell;
use std::rc::Rc;

use arbitrary::Unstructured;

use super::fuzz::check_generated;
use super::{CheckOptions, Generator, Program, Recipe, check_with, load};
use crate::bytecode::{self, Function, Liveness};
use crate::ir::{self, Linkage};
use crate::{reference, validator};

/// Certifies the `ssa` stage of a random control-flow graph.
pub fn ssa(bytes: &[u8]) {
    certify_stage(bytes, "ssa");
}

/// Certifies the `specialize-phis` stage of a random control-flow graph.
pub fn specialize_phis(bytes: &[u8]) {
    certify_stage(bytes, "specialize-phis");
}

/// All that `phidelity check --eager` does, on a random control-flow graph.
pub fn pipeline_cfg(bytes: &[u8]) {
    check_generated(Generator::Cfg, bytes, CheckOptions::default());
}

/// The same, on random JavaScript.
pub fn pipeline_js(bytes: &[u8]) {
    check_generated(Generator::Js, bytes, CheckOptions::default());
}

fn certify_stage(bytes: &[u8], pass: &str) {
    let options =
        CheckOptions { only_stage: Some(pass.to_owned()), certify: true, ..CheckOptions::default() };
    check_generated(Generator::Cfg, bytes, options);
}

/// The parser and the verifier refuse a text or accept it. What they accept prints as a text that
/// reads back the same, and is safe for the reference compiler.
pub fn bytecode_text(bytes: &[u8]) {
    let text = text_from(bytes, |program| {
        Recipe::quick(Generator::Cfg).program_from_bytes(program).text().to_owned()
    });
    let Ok(script) = bytecode::parse(&text) else { return };
    let printed = bytecode::print(&script);
    let again = bytecode::parse(&printed).expect("printed bytecode parses");
    assert_eq!(printed, bytecode::print(&again));

    let mut pending: Vec<&Rc<Function>> = vec![&script];
    while let Some(function) = pending.pop() {
        // The reference graph has a slot for each local at each instruction, and a text can ask for many.
        if function.locals < 1_000 {
            Liveness::of(function);
            let graph = reference::compile(Linkage::detached(function.clone()));
            ir::verify(&graph).expect("verified bytecode has a well-formed reference graph");
        }
        pending.extend(&function.children);
    }
}

/// The parser refuses a text or accepts it, and so does the verifier. A graph that both accept prints
/// as a text that reads back the same.
pub fn ir_text(bytes: &[u8]) {
    let text = text_from(bytes, some_stage);
    let Ok(parsed) = ir::text::parse(&text) else { return };
    if validator::check_structure(&parsed.graph).is_none() {
        let printed = ir::text::print(&parsed.graph);
        let again = ir::text::parse(&printed).expect("a printed graph parses");
        assert_eq!(printed, ir::text::print(&again.graph));
    }
}

/// The front end refuses a text, or makes bytecode that passes the verifier.
pub fn javascript_text(bytes: &[u8]) {
    let text = text_from(bytes, |program| {
        Recipe::quick(Generator::Js).program_from_bytes(program).text().to_owned()
    });
    if let Ok(script) = load(Program::JavaScript(text).source()) {
        bytecode::verify(&script).expect("the front end makes valid bytecode");
    }
}

/// The text of one stage of one compilation of a random program.
fn some_stage(bytes: &[u8]) -> String {
    let script =
        load(Recipe::quick(Generator::Js).program_from_bytes(bytes).source()).expect("it was generated");
    let stages = Rc::new(RefCell::new(Vec::new()));
    let seen = stages.clone();
    let options = CheckOptions { eager: true, validate: None, ..CheckOptions::default() };
    check_with(&[script], &options, move |stage| seen.borrow_mut().push(ir::text::print(stage.graph)));
    let stages = stages.take();
    Unstructured::new(bytes).choose(&stages).cloned().unwrap_or_default()
}

/// An input that starts with a printable character is the text itself. Any other picks a valid text
/// and some damage to do to it, which gets past a parser's first lines even with no corpus.
fn text_from(bytes: &[u8], valid_text: impl FnOnce(&[u8]) -> String) -> String {
    const EDIT_BYTES: usize = 5;
    const NUMBERS: [&str; 6] = ["0", "1", "-1", "255", "65536", "4294967295"];
    if bytes.first().is_some_and(u8::is_ascii_graphic) {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    let edit_count = bytes.first().map_or(0, |first| usize::from(first % 4));
    let (edits, program) = bytes.split_at((1 + edit_count * EDIT_BYTES).min(bytes.len()));
    let text = valid_text(program);
    let mut tokens: Vec<&str> =
        text.split_inclusive(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
    let words: Vec<usize> = (0..tokens.len()).filter(|&index| !tokens[index].trim().is_empty()).collect();
    let mut replaced = Vec::new();
    for &[how, a, b, c, d] in
        edits.get(1..).unwrap_or_default().as_chunks::<EDIT_BYTES>().0.iter().filter(|_| !words.is_empty())
    {
        let [here, there] =
            [[a, b], [c, d]].map(|bytes| words[usize::from(u16::from_le_bytes(bytes)) % words.len()]);
        match how % 4 {
            0 => tokens[here] = "",
            1 => tokens[here] = tokens[there],
            2 => tokens.swap(here, there),
            _ => replaced.push((here, NUMBERS[there % NUMBERS.len()])),
        }
    }
    // A new number goes into the next token that has one, so that `v7` stays a value and `L7` a label.
    let mut tokens: Vec<String> = tokens.into_iter().map(str::to_owned).collect();
    for (start, number) in replaced {
        if let Some(token) = tokens[start..].iter_mut().find(|token| token.contains(char::is_numeric)) {
            let digits: String = token.matches(char::is_numeric).collect();
            *token = token.replace(&digits, number);
        }
    }
    tokens.concat()
}
