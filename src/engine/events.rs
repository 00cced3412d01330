//! What the engine decides as a program runs, in words: see `run --trace`.

use super::CompilationRecord;
use crate::bytecode::{Function, Pc};
use crate::ir::{Graph, Slot, ValueId};
use crate::names::named_enum;
use crate::native::{Bailout, BailoutCause};
use crate::runtime::FrameState;
use crate::validator::Verdict;

/// A longer value is cut short.
const MAX_VALUE_CHARACTERS: usize = 60;

named_enum! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum EventKind {
        Compilation = "compilation",
        Inlining = "inlining",
        Bailout = "bailout",
    }
}

pub struct Event<'a> {
    pub kind: EventKind,
    /// Whose bytecode it is about, which may have been inlined.
    pub function: &'a Function,
    /// `None` for the function as a whole.
    pub pc: Option<Pc>,
    pub reason: String,
}

/// `result` says what will run.
pub(super) fn describe_compilation(
    serial: u32,
    record: &CompilationRecord,
    result: Option<String>,
) -> String {
    let why = match (record.osr, record.takes_calls) {
        (None, _) => "it is often called",
        (Some(_), false) => "this loop is hot",
        (Some(_), true) => "this loop is hot, and the code will take calls too",
    };
    let unproved =
        record.stages.iter().find(|stage| matches!(stage.verdict.as_deref(), Some(Verdict::Unknown { .. })));
    let result = match (result, record.refuted_stage(), unproved) {
        (Some(result), ..) => result,
        (None, Some(stage), _) => format!("no code, since `{}` is refuted", stage.name),
        (None, _, Some(stage)) => format!("no code, since `{}` is not proved", stage.name),
        (None, ..) => "no code, since it is too large or was cancelled".to_owned(),
    };
    format!("number {serial}: {why}; {} instructions; {result}", record.instructions)
}

pub(super) fn describe_inlining(callee: Option<&Function>, refusal: Option<&str>) -> String {
    let callee = match callee.map(|callee| callee.name.as_str()) {
        Some("") => "an anonymous function".to_owned(),
        Some(name) => format!("`{name}`"),
        None => "the call".to_owned(),
    };
    match refusal {
        Some(refusal) => format!("{callee} is not inlined: {refusal}"),
        None => format!("{callee} is inlined"),
    }
}

pub(super) fn describe_bailout(serial: u32, bailout: &Bailout, frames: &[FrameState]) -> String {
    let Bailout { graph, at, cause, .. } = *bailout;
    let kind = match cause {
        BailoutCause::Failed => graph[at].reason.name(),
        BailoutCause::Forced => "forced",
        BailoutCause::Outdated => "outdated",
    };
    let mut text = format!("{kind}: `{}`, in compilation {serial}", graph.summary(at));
    for &operand in graph[at].args.iter().filter(|&&operand| graph.as_constant(operand).is_none()) {
        if let Some(value) = find_in_frames(graph, at, operand, frames) {
            let cut = value
                .char_indices()
                .nth(MAX_VALUE_CHARACTERS)
                .map(|(end, _)| format!("{}...", &value[..end]));
            text += &format!("; {operand} is {}", cut.unwrap_or(value));
        }
    }
    text
}

/// A guard's operand is known only if the interpreter gets it too.
fn find_in_frames(graph: &Graph, at: ValueId, operand: ValueId, frames: &[FrameState]) -> Option<String> {
    let is_it =
        |slot: Slot| matches!(slot, Slot::Value(value) if graph.origin(value) == graph.origin(operand));
    let mut pairs = graph.resume_chain(graph[at].resume?).zip(frames.iter().rev());
    pairs.find_map(|(resume, frame)| {
        Some(format!("{:?}", frame.slots.get(resume.slots.iter().position(is_it)?)?))
    })
}
