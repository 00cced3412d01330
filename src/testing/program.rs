//! A program as text, which is how it is generated, reduced and saved.

use serde::{Deserialize, Serialize};

use crate::bytecode::Source;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Program {
    JavaScript(String),
    Bytecode(String),
}

impl Program {
    pub fn of(source: &Source) -> Program {
        let text = source.text.clone();
        if super::is_bytecode(source) { Program::Bytecode(text) } else { Program::JavaScript(text) }
    }

    pub fn text(&self) -> &str {
        let (Program::JavaScript(text) | Program::Bytecode(text)) = self;
        text
    }

    pub fn extension(&self) -> &'static str {
        match self {
            Program::JavaScript(_) => "js",
            Program::Bytecode(_) => "bc",
        }
    }

    pub fn source(&self) -> Source {
        Source { name: format!("program.{}", self.extension()), text: self.text().to_owned() }
    }
}
