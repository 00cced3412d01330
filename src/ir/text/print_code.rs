//! Writes a graph's machine code as the last part of its `.ir` file.

use std::fmt::{self, Write};

use cranelift_entity::SecondaryMap;
use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter};

use super::print::{list, print};
use crate::bytecode::text::format_string;
use crate::ir::machine_code::{Content, Input, Location, MachineCode, Storage, Symbol, UNIT_ADDRESS, X64};
use crate::ir::{Cfg, Entry, Graph, ValueId};

pub(super) const GENERAL_REGISTERS: [&str; 16] = [
    "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14",
    "r15",
];

/// Intel syntax, with offsets for addresses.
pub fn format_instruction(instruction: &Instruction) -> String {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    let mut text = String::new();
    formatter.format(instruction, &mut text);
    text
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Storage::General(number) => f.write_str(GENERAL_REGISTERS[usize::from(number)]),
            Storage::Float(number) => write!(f, "xmm{number}"),
            Storage::Frame(offset) => write!(f, "[{offset}]"),
        }
    }
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Content::Nothing => f.write_str("nothing"),
            Content::Bits(bits) => write!(f, "{bits:#x}"),
            Content::Value(value) => write!(f, "{value}"),
            Content::Elements(guard) => write!(f, "elements {guard}"),
            Content::Quotient(division) => write!(f, "quotient {division}"),
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_unsigned { "unsigned " } else { "" };
        match self.location {
            Location::In(storage) => write!(f, "{}: {sign}{} in {storage}", self.value, self.repr.name()),
            Location::Arguments(offset) => write!(f, "{}: arguments [{offset}]", self.value),
            Location::Same(same) => write!(f, "{}: {same}", self.value),
        }
    }
}

fn contents(pairs: &[(Storage, Content)]) -> String {
    list(pairs.iter().map(|(storage, content)| format!("{storage}: {content}")))
}

/// A whole `.ir` file.
pub fn print_with_code(graph: &Graph, code: &MachineCode) -> String {
    print_file(graph, code, true)
}

/// The same, for a parser alone to read.
pub fn print_without_comments(graph: &Graph, code: &MachineCode) -> String {
    print_file(graph, code, false)
}

fn print_file(graph: &Graph, code: &MachineCode, has_comments: bool) -> String {
    let mut text = print(graph);
    write_code(&mut text, graph, code, has_comments).expect("a string takes any text");
    text
}

fn write_code(f: &mut String, graph: &Graph, code: &MachineCode, has_comments: bool) -> fmt::Result {
    let MachineCode { records, hints, addresses, .. } = code;
    let cfg = Cfg::new(graph);
    // An instruction with no result has no name of its own.
    let mut names: SecondaryMap<ValueId, String> = graph.value_map();
    for &block in cfg.order() {
        for (index, &id) in graph[block].insts.iter().enumerate() {
            names[id] = format!("{block}.{index}");
        }
    }

    writeln!(f, "\n{X64} {{")?;
    for (symbol, address) in &addresses.symbols {
        let name = match symbol {
            Symbol::Realm => "realm".to_owned(),
            Symbol::Unit => "unit".to_owned(),
            Symbol::Aside => "aside".to_owned(),
            Symbol::FreeLists => "free_lists".to_owned(),
            Symbol::ArrayShape => "array_shape".to_owned(),
            Symbol::Helper(helper) => format!("helper {}", helper.name()),
            Symbol::Function(function) => function.to_string(),
            Symbol::Object(object) => object.to_string(),
            Symbol::CodeOf(object) => format!("code {object}"),
            Symbol::Shape(shape) => shape.to_string(),
            Symbol::String(units) => format_string(units),
            Symbol::Global(name) => format!("global {}", format_string(name)),
            Symbol::Site(id) => format!("site {}", names[*id]),
        };
        writeln!(f, "    address {name} {address:#x}")?;
    }
    for counters in &addresses.counters {
        writeln!(f, "    counters {:#x} {:#x}", counters.start, counters.end)?;
    }
    for (&id, (shape, slot)) in &addresses.prototype_slots {
        writeln!(f, "    prototype_slot {} {shape:#x} {slot}", names[id])?;
    }

    writeln!(f, "\n    rust_entry {:#x} slots {}", records.rust_entry, records.entry_slots)?;
    writeln!(f, "    frame {} variables {}", records.frame_bytes, records.variables_offset)?;
    writeln!(f, "    shared {{{}}}", list(records.shared_inputs.values()))?;
    for (number, exit) in records.exits.iter().enumerate() {
        writeln!(f, "    exit {number} {} {{{}}}", names[exit.at], list(&exit.inputs))?;
    }

    let deferral = if hints.defers_arguments { " defers_arguments" } else { "" };
    writeln!(f, "\n    body {:#x}{deferral}", hints.body)?;
    let payloads = graph.insts.keys().filter(|id| hints.payloads.contains(id));
    writeln!(f, "    payloads {{{}}}", list(payloads))?;
    for &block in cfg.order() {
        let Some(hint) = hints.blocks.get(&block) else { continue };
        let privacy = if hint.floats_are_private { " floats_are_private" } else { "" };
        writeln!(f, "    block {block} {:#x} {{{}}}{privacy}", hint.start, contents(&hint.contents))?;
        for &id in &graph[block].insts {
            if let Some(span) = hints.spans.get(&id) {
                let (name, results) = (&names[id], contents(&span.results));
                write!(f, "      span {name} {:#x} {{{results}}}", span.end)?;
                if has_comments {
                    write!(f, "  // {}", graph.summary(id))?;
                }
                writeln!(f)?;
            }
        }
    }
    writeln!(f)?;
    if has_comments {
        write_instructions(f, graph, code)?;
    } else {
        write_bytes(f, 0, &code.bytes)?;
        writeln!(f)?;
    }
    writeln!(f, "}}")
}

fn write_bytes(f: &mut String, offset: usize, bytes: &[u8]) -> fmt::Result {
    write!(f, "    {offset:#06x} ")?;
    bytes.iter().try_for_each(|byte| write!(f, " {byte:02x}"))
}

fn write_instructions(f: &mut String, graph: &Graph, code: &MachineCode) -> fmt::Result {
    let (mut offset, mut literals) = (0, code.bytes.len());
    while offset < code.bytes.len() {
        let (length, comment) = if offset >= literals {
            (16.min(code.bytes.len() - offset), "a literal".to_owned())
        } else if offset == UNIT_ADDRESS.start && graph.entry == Entry::Call {
            (UNIT_ADDRESS.len().min(code.bytes.len() - offset), "the unit's address".to_owned())
        } else {
            let rest = &code.bytes[offset..literals];
            let instruction = Decoder::with_ip(64, rest, offset as u64, DecoderOptions::NONE).decode();
            if instruction.is_ip_rel_memory_operand()
                && instruction.next_ip() <= instruction.memory_displacement64()
            {
                literals = literals.min(instruction.memory_displacement64() as usize);
            }
            (instruction.len().max(1), format_instruction(&instruction))
        };
        write_bytes(f, offset, &code.bytes[offset..offset + length])?;
        writeln!(f, "  ; {comment}")?;
        offset += length;
    }
    Ok(())
}
