//! `--engine`: the outside engines that `check`, `fuzz` and `reduce` compare with.

use std::time::Duration;

use clap::Args;

use super::diagnostic::Refusal;
use super::options::DEFAULT_TIME_LIMIT;
use crate::bytecode::Source;
use crate::testing::Transcript;
use crate::testing::oracle::Mismatch;
use crate::testing::outside::OutsideEngine;

#[derive(Args, Clone)]
pub struct EngineFlags {
    /// Also compare with an outside engine, such as 'jsc --useJIT=false', which gets one script as its
    /// last argument; may be repeated
    #[arg(long = "engine", value_name = "CMD", allow_hyphen_values = true)]
    pub commands: Vec<String>,
}

impl EngineFlags {
    pub fn to_arguments(&self) -> Vec<String> {
        self.commands.iter().flat_map(|command| ["--engine".to_owned(), command.clone()]).collect()
    }

    /// Refuses an engine that cannot run an empty program, and any engine for bytecode.
    pub fn start(&self, is_bytecode: bool) -> Result<Vec<OutsideEngine>, Refusal> {
        if is_bytecode && !self.commands.is_empty() {
            return Err(Refusal::usage("an outside engine cannot run bytecode, only JavaScript"));
        }
        let start =
            |command: &String| OutsideEngine::new(command).map_err(|message| Refusal::new("engine", message));
        self.commands.iter().map(start).collect()
    }
}

/// The first engine that disagrees with the interpreter, and what its own interpreter says.
pub fn first_disagreement(
    engines: &[OutsideEngine],
    sources: &[impl AsRef<Source>],
    expected: &Transcript,
    limit: Option<Duration>,
) -> Result<Option<(Mismatch, Option<String>)>, Refusal> {
    let scripts: Vec<&str> = sources.iter().map(|source| source.as_ref().text.as_str()).collect();
    let limit = limit.unwrap_or(DEFAULT_TIME_LIMIT);
    for engine in engines {
        if let Some(disagreement) = engine.disagreement(&scripts, expected, limit)? {
            let opinion = engine.second_opinion(&scripts, expected, limit)?;
            return Ok(Some((engine.mismatch(disagreement), opinion)));
        }
    }
    Ok(None)
}
