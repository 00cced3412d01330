//! `dump --list`: every compilation of a run, by the numbers that `--compilation` and `run --trace` use.

use serde_json::{Value, json};

use crate::cli::observer::place_of;
use crate::engine::CompilationRecord;
use crate::testing::oracle::display_name;

fn entries(record: &CompilationRecord) -> Vec<&'static str> {
    [(record.takes_calls, "call"), (record.osr.is_some(), "osr")]
        .into_iter()
        .filter(|way| way.0)
        .map(|way| way.1)
        .collect()
}

pub fn text(records: &[CompilationRecord]) -> String {
    let mut text =
        format!("{:>6}  {:9}{:>13}{:>9}  function\n", "number", "entries", "instructions", "inlined");
    for (number, record) in (1..).zip(records) {
        let CompilationRecord { function, osr, instructions, inlined_calls, .. } = record;
        let (ways, name, place) =
            (entries(record).join(" "), display_name(function), place_of(function, *osr));
        text += &format!("{number:>6}  {ways:9}{instructions:>13}{inlined_calls:>9}  {name} ({place})\n");
    }
    text
}

pub fn json(records: &[CompilationRecord]) -> Vec<Value> {
    let describe = |(number, record): (usize, &CompilationRecord)| {
        let place = place_of(&record.function, record.osr);
        json!({
            "number": number, "function": display_name(&record.function), "entries": entries(record),
            "instructions": record.instructions, "inlined_calls": record.inlined_calls,
            "file": place.source.as_ref().map(|source| &source.name),
            "line": place.position.line, "column": place.position.column,
        })
    };
    (1..).zip(records).map(describe).collect()
}
