//! A unit's machine code as text, under the instructions that it came from.

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions};

use super::{Note, Unit};
use crate::ir::text::format_instruction;

impl Unit {
    /// Intel syntax. Addresses are offsets into the unit.
    pub fn disassemble(&self) -> String {
        let mut text = String::new();
        let mut notes = self.loaded().emitted.notes.iter().peekable();
        let mut decoder = Decoder::new(64, self.code(), DecoderOptions::NONE);
        while decoder.can_decode() {
            while let Some((_, note)) = notes.next_if(|(offset, _)| *offset <= decoder.position()) {
                _ = match *note {
                    Note::Part(name) => writeln!(text, "{name}:"),
                    Note::Address => {
                        decoder.set_ip(decoder.ip() + 8);
                        decoder.set_position(decoder.ip() as usize).map_err(|_| std::fmt::Error)
                    }
                    Note::Block(block) => writeln!(text, "{block}:"),
                    Note::Inst(id) => writeln!(text, "    ; {}", self.graph.summary(id)),
                    Note::OutOfLine(Some(id)) => {
                        writeln!(text, "    ; rare path of {}", self.graph.summary(id))
                    }
                    Note::OutOfLine(None) => writeln!(text, "    ; rare path of the entry"),
                };
            }
            let instruction = decoder.decode();
            _ = writeln!(text, "    {:#06x}  {}", instruction.ip(), format_instruction(&instruction));
        }
        text
    }
}
