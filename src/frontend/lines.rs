//! Turns byte offsets into lines and columns, quickly even when a whole program is on one line.

use crate::bytecode::Position;

pub struct Lines {
    starts: Vec<u32>,
    /// The offset of each byte that does not start a character, and so takes no column.
    silent_bytes: Vec<u32>,
}

impl Lines {
    pub fn of(text: &str) -> Lines {
        let mut lines = Lines { starts: vec![0], silent_bytes: Vec::new() };
        for (offset, character) in text.char_indices() {
            let end = offset + character.len_utf8();
            let is_byte_order_mark = offset == 0 && character == '\u{feff}';
            lines.silent_bytes.extend(offset as u32 + u32::from(!is_byte_order_mark)..end as u32);
            if is_line_end(character) && !text[offset..].starts_with("\r\n") {
                lines.starts.push(end as u32);
            }
        }
        lines
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset);
        let characters = |end: u32| end - self.silent_bytes.partition_point(|&byte| byte < end) as u32;
        Position { line: line as u32, column: characters(offset) - characters(self.starts[line - 1]) + 1 }
    }
}

pub fn is_line_end(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{2028}' | '\u{2029}')
}
