//! The parts of the specification that are generated from the tables here.

use std::path::Path;

use pretty_assertions::assert_eq;

use super::{DataKind, Exits, Info, Opcode, Region, Yields};

/// The page must have this text between `<!-- MARKER -->` and `<!-- /MARKER -->`. Under
/// `PHIDELITY_UPDATE` it gets it.
pub fn check_generated_section(page: &str, marker: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    let page = std::fs::read_to_string(&path).unwrap();
    let (open, close) = (format!("<!-- {marker} -->\n"), format!("<!-- /{marker} -->"));
    let (before, rest) = page.split_once(&open).unwrap();
    let (_, after) = rest.split_once(&close).unwrap();
    let wanted = format!("{before}{open}{text}{close}{after}");
    if std::env::var_os("PHIDELITY_UPDATE").is_some() {
        return std::fs::write(path, wanted).unwrap();
    }
    assert_eq!(page, wanted, "run the tests with PHIDELITY_UPDATE=1");
}

fn effects(info: &Info) -> String {
    let mut effects = Vec::new();
    if info.reads != Region::Nothing {
        effects.push(format!("reads {}", info.reads.name()));
    }
    if info.writes != Region::Nothing {
        effects.push(format!("writes {}", info.writes.name()));
    }
    if info.exits != Exits::Never {
        effects.push("may bail out".into());
    }
    if info.unwinds {
        effects.push(if info.frees { "may free and unwind" } else { "may unwind" }.into());
    }
    if info.consumes_from < info.operands.len() || (info.variadic && info.consumes_from != usize::MAX) {
        effects.push(format!("consumes from operand {}", info.consumes_from + 1));
    }
    effects.join(", ")
}

#[test]
fn the_specification_has_the_opcode_table() {
    let mut table = "| Opcode | Operands | Result | Effects | Meaning |\n|---|---|---|---|---|\n".to_owned();
    for info in Opcode::ALL.iter().map(|opcode| opcode.info()) {
        let data =
            if info.data == DataKind::None { String::new() } else { format!("({})", info.data.name()) };
        let mut operands: Vec<&str> = info.operands.iter().map(|operand| operand.name()).collect();
        if let Some(source) = info.second_result_of {
            operands = vec![source.name()];
        }
        if info.variadic {
            operands.push("boxed...");
        }
        let result = match info.yields {
            Yields::Nothing => "",
            _ if info.passes_through => "its operand",
            Yields::Fixed(repr, _) => repr.name(),
            Yields::Varies => "varies",
        };
        let needs = info.needs.map(|need| format!(" Needs {need}.")).unwrap_or_default();
        let (name, operands, meaning) = (info.name, operands.join(", "), info.meaning.trim());
        let meaning = format!("{meaning}{}", needs.replace('|', "\\|"));
        table += &format!("| `{name}{data}` | {operands} | {result} | {} | {meaning} |\n", effects(info));
    }
    check_generated_section("spec/ir.md", "opcodes", &table);
}
