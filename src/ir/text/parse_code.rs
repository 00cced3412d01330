//! Reads the machine code that may follow a graph. Whatever it names is in the graph, and no more is checked.

use std::ops::RangeInclusive;

use super::print_code::GENERAL_REGISTERS;
use super::{eat_id, parse_id, parse_list, parse_word};
use crate::bytecode::text::{Cursor, TextError};
use crate::ir::machine_code::{
    BlockHint, Content, Exit, Helper, Input, Location, MachineCode, SpanHint, Storage, Symbol,
};
use crate::ir::{BlockId, Graph, Repr, ValueId};

/// No frame and no code is this large, so sums of offsets cannot overflow.
const MAX_BYTES: i32 = 1 << 24;
const ADDRESSES: RangeInclusive<u64> = 1 << 12..=1 << 48;

struct Parser<'a> {
    graph: &'a Graph,
    code: MachineCode,
}

/// From after the word that names the processor, up to and including the closing brace.
pub(super) fn parse_code(cursor: &mut Cursor, graph: &Graph) -> Result<MachineCode, TextError> {
    let mut parser = Parser { graph, code: MachineCode::default() };
    cursor.expect("{")?;
    while !cursor.eat("}") {
        parser.line(cursor)?;
    }
    Ok(parser.code)
}

fn hexadecimal(cursor: &mut Cursor, range: RangeInclusive<u64>, what: &str) -> Result<u64, TextError> {
    let start = *cursor;
    let digits = cursor.word_if_any().and_then(|word| word.strip_prefix("0x"));
    let number = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
    number.filter(|number| range.contains(number)).ok_or_else(|| start.expected(what))
}

fn offset(cursor: &mut Cursor) -> Result<usize, TextError> {
    Ok(hexadecimal(cursor, 0..=MAX_BYTES as u64, "an offset such as `0x40`")? as usize)
}

fn address(cursor: &mut Cursor) -> Result<u64, TextError> {
    hexadecimal(cursor, ADDRESSES, "an address such as `0x7f0010`")
}

fn size(cursor: &mut Cursor) -> Result<i32, TextError> {
    let start = *cursor;
    let size = cursor.integer()?;
    if (0..MAX_BYTES).contains(&size) { Ok(size) } else { Err(start.error("no frame is that large")) }
}

fn frame_offset(cursor: &mut Cursor) -> Result<i32, TextError> {
    cursor.expect("[")?;
    let offset = size(cursor)?;
    cursor.expect("]")?;
    Ok(offset)
}

fn storage(cursor: &mut Cursor) -> Result<Storage, TextError> {
    if cursor.peek() == Some('[') {
        return frame_offset(cursor).map(Storage::Frame);
    }
    let start = *cursor;
    let name = cursor.word_if_any().unwrap_or_default();
    let general = (0..).zip(GENERAL_REGISTERS).find(|(_, other)| *other == name);
    let float = || name.strip_prefix("xmm")?.parse().ok().filter(|number| *number < 16);
    (general.map(|(number, _)| Storage::General(number)).or_else(|| float().map(Storage::Float)))
        .ok_or_else(|| start.expected("a register, or an offset such as `[16]`"))
}

impl Parser<'_> {
    fn line(&mut self, cursor: &mut Cursor) -> Result<(), TextError> {
        if cursor.peek() == Some('0') {
            return self.bytes(cursor);
        }
        let start = *cursor;
        match cursor.word()? {
            "address" => {
                let (symbol, start, address) = (self.symbol(cursor)?, *cursor, address(cursor)?);
                if address % 8 != 0 && !matches!(symbol, Symbol::Helper(_)) {
                    return Err(start.error("the address of data is a multiple of 8"));
                }
                self.code.addresses.symbols.insert(symbol, address);
            }
            "counters" => self.code.addresses.counters.push(address(cursor)?..address(cursor)?),
            "prototype_slot" => {
                let (id, shape, slot) = (self.inst(cursor)?, address(cursor)?, size(cursor)?);
                self.code.addresses.prototype_slots.insert(id, (shape, slot as u32));
            }
            "rust_entry" => {
                self.code.records.rust_entry = offset(cursor)?;
                cursor.expect("slots")?;
                self.code.records.entry_slots = size(cursor)? as u32;
            }
            "frame" => {
                self.code.records.frame_bytes = size(cursor)?;
                cursor.expect("variables")?;
                self.code.records.variables_offset = size(cursor)?;
            }
            "shared" => {
                let inputs = self.inputs(cursor)?;
                self.code.records.shared_inputs =
                    inputs.into_iter().map(|input| (input.value, input)).collect();
            }
            "exit" => {
                cursor.expect(&self.code.records.exits.len().to_string())?;
                let exit = Exit { at: self.inst(cursor)?, inputs: self.inputs(cursor)?.into() };
                self.code.records.exits.push(exit);
            }
            "body" => {
                self.code.hints.body = offset(cursor)?;
                self.code.hints.defers_arguments = cursor.eat("defers_arguments");
            }
            "payloads" => {
                cursor.expect("{")?;
                let payloads = parse_list(cursor, "}", |cursor| self.value(cursor))?;
                self.code.hints.payloads.extend(payloads);
            }
            "block" => {
                let (block, start, contents) = (self.block(cursor)?, offset(cursor)?, self.contents(cursor)?);
                let floats_are_private = cursor.eat("floats_are_private");
                self.code.hints.blocks.insert(block, BlockHint { start, contents, floats_are_private });
            }
            "span" => {
                let (id, end, results) = (self.inst(cursor)?, offset(cursor)?, self.contents(cursor)?.into());
                self.code.hints.spans.insert(id, SpanHint { end, results });
            }
            _ => return Err(start.expected("an address, a record, a hint or a line of bytes")),
        }
        Ok(())
    }

    fn bytes(&mut self, cursor: &mut Cursor) -> Result<(), TextError> {
        let (start, expected) = (*cursor, self.code.bytes.len());
        if offset(cursor)? != expected {
            return Err(start.error(format!(
                "the bytes before this line end at {expected:#06x}; an edit must keep the length, and `90` does nothing"
            )));
        }
        while !cursor.starts_line() && !cursor.at_end() {
            if cursor.peek() == Some(';') {
                cursor.take_while(|character| character != '\n');
                break;
            }
            let start = *cursor;
            let digits = cursor.word_if_any().filter(|word| word.len() == 2);
            let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
            self.code.bytes.push(byte.ok_or_else(|| start.expected("a byte such as `7d`"))?);
        }
        Ok(())
    }

    fn symbol(&self, cursor: &mut Cursor) -> Result<Symbol, TextError> {
        let linkage = &self.graph.linkage;
        let starts_id = |prefix: char| eat_id(&mut cursor.clone(), prefix).is_some();
        if cursor.peek() == Some('"') {
            return Ok(Symbol::String(cursor.string()?.into()));
        } else if starts_id('f') {
            return parse_id(cursor, 'f', linkage.functions().len()).map(Symbol::Function);
        } else if starts_id('o') {
            return parse_id(cursor, 'o', linkage.objects().len()).map(Symbol::Object);
        } else if starts_id('s') {
            return parse_id(cursor, 's', linkage.shapes().len()).map(Symbol::Shape);
        }
        let start = *cursor;
        Ok(match cursor.word()? {
            "realm" => Symbol::Realm,
            "unit" => Symbol::Unit,
            "aside" => Symbol::Aside,
            "free_lists" => Symbol::FreeLists,
            "array_shape" => Symbol::ArrayShape,
            "helper" => Symbol::Helper(parse_word(cursor, &Helper::ALL)?),
            "code" => Symbol::CodeOf(parse_id(cursor, 'o', linkage.objects().len())?),
            "global" => Symbol::Global(cursor.string()?.into()),
            "site" => Symbol::Site(self.inst(cursor)?),
            _ => return Err(start.expected("something that has an address")),
        })
    }

    fn block(&self, cursor: &mut Cursor) -> Result<BlockId, TextError> {
        parse_id(cursor, 'b', self.graph.blocks.len())
    }

    fn value(&self, cursor: &mut Cursor) -> Result<ValueId, TextError> {
        parse_id(cursor, 'v', self.graph.insts.len())
    }

    /// A block, and an index among its instructions: `b3.0`.
    fn inst(&self, cursor: &mut Cursor) -> Result<ValueId, TextError> {
        let (start, block) = (*cursor, self.block(cursor)?);
        cursor.expect(".")?;
        let index: usize = cursor.integer()?;
        let inst = self.graph[block].insts.get(index).copied();
        inst.ok_or_else(|| start.error(format!("{block} has no instruction {index}")))
    }

    fn inputs(&self, cursor: &mut Cursor) -> Result<Vec<Input>, TextError> {
        cursor.expect("{")?;
        parse_list(cursor, "}", |cursor| {
            let value = self.value(cursor)?;
            cursor.expect(":")?;
            let (is_unsigned, mut repr) = (cursor.eat("unsigned"), Repr::Boxed);
            let location = if cursor.eat("arguments") {
                Location::Arguments(frame_offset(cursor)?)
            } else if cursor.peek() == Some('v') {
                Location::Same(self.value(cursor)?)
            } else {
                repr = parse_word(cursor, &Repr::ALL)?;
                cursor.expect("in")?;
                Location::In(storage(cursor)?)
            };
            Ok(Input { value, location, repr, is_unsigned })
        })
    }

    fn contents(&self, cursor: &mut Cursor) -> Result<Vec<(Storage, Content)>, TextError> {
        cursor.expect("{")?;
        parse_list(cursor, "}", |cursor| {
            let storage = storage(cursor)?;
            cursor.expect(":")?;
            let content = if cursor.eat("elements") {
                Content::Elements(self.value(cursor)?)
            } else if cursor.eat("quotient") {
                Content::Quotient(self.value(cursor)?)
            } else if cursor.peek() == Some('0') {
                Content::Bits(hexadecimal(cursor, 0..=u64::MAX, "bits such as `0x3f`")?)
            } else {
                Content::Value(self.value(cursor)?)
            };
            Ok((storage, content))
        })
    }
}
