//! Regular expressions: oxc parses a pattern, `compile` makes a program of it, and `matcher` runs that.
//!
//! The matcher is our own because a match must poll, so that an explosive pattern can be interrupted,
//! and must count its memory.

mod compile;
mod matcher;
mod sets;

use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{JsString, Key, Realm, Throw, heap};
use crate::frontend::pattern;
pub use matcher::Captures;
pub use sets::code_point_at;

const MAX_CACHED_PATTERNS: usize = 512;
const MAX_SOURCE_LENGTH: usize = 1 << 22;

pub struct Pattern {
    pub source: JsString,
    pub flags: JsString,
    program: compile::Program,
}

impl Pattern {
    pub fn has_flag(&self, flag: u8) -> bool {
        self.flags.units().contains(&flag.into())
    }

    /// The name and the number of each named group.
    pub fn names(&self) -> &[(Key, usize)] {
        &self.program.names
    }
}

impl Drop for Pattern {
    fn drop(&mut self) {
        heap::refund(self.program.bytes());
    }
}

#[derive(Default)]
pub struct Patterns {
    /// A literal makes a new object each time that it is reached, and so looks here.
    cache: RefCell<FxHashMap<[Key; 2], Rc<Pattern>>>,
    /// What `RegExp.$1` and its like read.
    pub last_match: RefCell<Option<(JsString, Captures)>>,
}

/// The parser takes UTF-8, so a lone surrogate is written as an escape.
fn to_text(source: &[u16]) -> String {
    let (mut text, mut is_escaped) = (String::new(), false);
    for decoded in char::decode_utf16(source.iter().copied()) {
        match decoded {
            Ok(character) => text.push(character),
            Err(ref lone) => {
                _ = write!(text, "{}u{:04x}", if is_escaped { "" } else { "\\" }, lone.unpaired_surrogate())
            }
        }
        is_escaped = !is_escaped && decoded == Ok('\\');
    }
    text
}

impl Realm {
    pub(super) fn compile_pattern(&self, source: JsString, flags: JsString) -> Result<Rc<Pattern>, Throw> {
        let key = [Key::intern(&source), Key::intern(&flags)];
        if let Some(known) = self.patterns.cache.borrow().get(&key) {
            return Ok(known.clone());
        }
        if source.len() > MAX_SOURCE_LENGTH {
            return Err(self.syntax_error(compile::TOO_LARGE));
        }
        let (text, letters) = (to_text(source.units()), flags.to_string());
        let program = pattern::parse(&text, &letters, |tree| compile::compile(tree, &letters));
        let program = program.flatten().map_err(|message| self.syntax_error(message))?;
        heap::charge(program.bytes());
        let pattern = Rc::new(Pattern { source, flags, program });
        let mut cache = self.patterns.cache.borrow_mut();
        if cache.len() == MAX_CACHED_PATTERNS {
            cache.clear();
        }
        cache.insert(key, pattern.clone());
        Ok(pattern)
    }
}
