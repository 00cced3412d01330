//! A unit's machine code as text, under the instructions that it came from.

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

use super::{Note, Unit};

impl Unit {
    /// Intel syntax. Addresses are offsets into the unit.
    pub fn disassemble(&self) -> String {
        let mut formatter = IntelFormatter::new();
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_branch_leading_zeros(false);
        options.set_show_branch_size(false);
        options.set_space_after_operand_separator(true);

        let mut text = String::new();
        let mut notes = self.loaded().notes.iter().peekable();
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
            _ = write!(text, "    {:#06x}  ", instruction.ip());
            formatter.format(&instruction, &mut text);
            text.push('\n');
        }
        text
    }
}
