//! What one pipeline made of a program, and the first difference between two such things.

use std::fmt;

use serde::Serialize;

use super::snapshot::Snapshot;
use crate::runtime::Location;

/// A value that was thrown and not caught.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Exception {
    /// An error's `name`.
    pub name: Option<String>,
    /// The value as a string, such as `TypeError: x is not a function`.
    pub message: String,
    /// Where it was thrown.
    pub location: Option<Location>,
}

/// What one pipeline made of a program.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Observation {
    /// All that it printed.
    pub output: String,
    /// The exception that ended it, if one did.
    pub exception: Option<Exception>,
    /// How many objects were alive at exit, once cycles were collected.
    pub live_objects: usize,
    /// Whether the heap reached its limit on the way.
    pub ran_out_of_memory: bool,
    pub(super) globals: Snapshot,
}

/// What two pipelines disagree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Aspect {
    /// What was printed.
    Output,
    /// The uncaught exception's text or position.
    Exception,
    /// Something that the globals reach at exit.
    Globals,
    /// How many objects are alive at exit.
    LiveObjects,
    /// Something was alive once the realm had been dropped and cycles collected.
    Leak,
    /// One ran to the end. The other hung, was refused, or did what is undefined in native code.
    Completion,
}

/// One pipeline, and what it has where the two first differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Side {
    /// A [tier's name](crate::Tier::name), or an outside engine's command.
    pub pipeline: String,
    /// What it has there, in words.
    pub found: String,
}

/// The first difference between two pipelines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// What differs.
    pub aspect: Aspect,
    /// Such as `line 3 of the output`.
    pub place: String,
    /// What was expected.
    pub left: Side,
    /// The pipeline that differs from it.
    pub right: Side,
}

impl Mismatch {
    pub(crate) fn new(aspect: Aspect, place: &str, pipelines: [&str; 2], found: [String; 2]) -> Mismatch {
        let side = |pipeline: &str, found| Side { pipeline: pipeline.to_owned(), found };
        let [left, right] = found;
        Mismatch {
            aspect,
            place: place.to_owned(),
            left: side(pipelines[0], left),
            right: side(pipelines[1], right),
        }
    }

    /// The first line at which two outputs differ, if they do.
    pub(crate) fn of_output(pipelines: [&str; 2], outputs: [&str; 2]) -> Option<Mismatch> {
        let [left, right] = outputs;
        if left == right {
            return None;
        }
        let common =
            left.floor_char_boundary(left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b).count());
        let start = left[..common].rfind('\n').map_or(0, |end| end + 1);
        let place = format!("line {} of the output", left[..start].matches('\n').count() + 1);
        let found = outputs.map(|output| excerpt(&output[start..], common - start));
        Some(Mismatch::new(Aspect::Output, &place, pipelines, found))
    }

    /// The first line of the report.
    pub fn headline(&self) -> String {
        format!("{} and {} differ in {}", self.left.pipeline, self.right.pipeline, self.place)
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.left.pipeline.len().max(self.right.pipeline.len());
        write!(f, "{}", self.headline())?;
        for side in [&self.left, &self.right] {
            write!(f, "\n  {:width$}  {}", side.pipeline, side.found)?;
        }
        Ok(())
    }
}

/// The part of the first line that is near this byte.
fn excerpt(text: &str, near: usize) -> String {
    const REACH: usize = 50;
    let Some(line) = text.split_terminator('\n').next() else { return "(the output ends)".to_owned() };
    let start = line.floor_char_boundary(near.saturating_sub(REACH));
    let end = line.floor_char_boundary(near + REACH);
    let dots = |is_cut: bool| if is_cut { "..." } else { "" };
    format!("{}{:?}{}", dots(start > 0), &line[start..end], dots(end < line.len()))
}

impl Observation {
    pub(super) fn compare(&self, other: &Observation, pipelines: [&str; 2]) -> Option<Mismatch> {
        let both = [self, other];
        let mismatch = |aspect, place, found| Some(Mismatch::new(aspect, place, pipelines, found));
        if self.output != other.output {
            Mismatch::of_output(pipelines, both.map(|side| side.output.as_str()))
        } else if self.exception != other.exception {
            mismatch(Aspect::Exception, "the uncaught exception", both.map(Observation::describe_exception))
        } else if let Some(found) = self.globals.difference(&other.globals) {
            mismatch(Aspect::Globals, "the final globals", found)
        } else if self.live_objects != other.live_objects {
            mismatch(
                Aspect::LiveObjects,
                "the objects alive at exit",
                both.map(|side| side.live_objects.to_string()),
            )
        } else {
            None
        }
    }

    fn describe_exception(&self) -> String {
        match &self.exception {
            Some(Exception { message, location: Some(location), .. }) => format!("{message}, at {location}"),
            Some(Exception { message, .. }) => message.clone(),
            None => "none".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn difference(left: &str, right: &str) -> String {
        Mismatch::of_output(["a", "bb"], [left, right]).unwrap().to_string()
    }

    #[test]
    fn the_first_line_that_differs_is_shown() {
        assert_eq!(Mismatch::of_output(["a", "b"], ["1\n", "1\n"]), None);
        assert_eq!(
            difference("1\né\n3\n", "1\nè\n4\n"),
            "a and bb differ in line 2 of the output\n  a   \"é\"\n  bb  \"è\""
        );
        assert!(difference("1\n", "1\n\n").ends_with("(the output ends)\n  bb  \"\""));
    }

    #[test]
    fn a_long_line_is_shown_near_the_difference() {
        let padding = "é".repeat(10_000);
        let shown = difference(&format!("{padding}X{padding}"), &format!("{padding}Y{padding}"));
        assert!(shown.len() < 400 && shown.contains("éXé") && shown.contains("éYé"), "{shown}");
    }
}
