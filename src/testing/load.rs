//! Turns a text, JavaScript or bytecode, into a script.

use std::rc::Rc;

use crate::bytecode::text::Cursor;
use crate::bytecode::{self, Function, Source, TextError};
use crate::frontend::{self, FrontendError};

/// Why a text is no script.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// It was read as JavaScript.
    #[error(transparent)]
    JavaScript(#[from] FrontendError),
    /// It was read as bytecode.
    #[error(transparent)]
    Bytecode(#[from] TextError),
}

/// The text is bytecode if its name ends in `.bc` or it opens with bytecode's version line.
pub fn load(source: impl Into<Rc<Source>>) -> Result<Rc<Function>, LoadError> {
    let source = source.into();
    if is_bytecode(&source) { Ok(bytecode::parse(&source.text)?) } else { Ok(frontend::compile(source)?) }
}

pub(crate) fn is_bytecode(source: &Source) -> bool {
    let mut cursor = Cursor::new(&source.text);
    let has_version_line = cursor.eat("phidelity") && !cursor.starts_line() && cursor.eat("bytecode");
    has_version_line || source.name.to_ascii_lowercase().ends_with(".bc")
}
