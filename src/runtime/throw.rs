//! The ways in which running code can stop short.

use std::fmt;
use std::rc::Rc;

use super::{Code, Value};
use crate::bytecode::{Pc, Position, Source};

/// A place in a program's source.
#[derive(Clone, PartialEq)]
pub struct Location {
    /// `None` for bytecode that has no source.
    pub source: Option<Rc<Source>>,
    /// The line and the column.
    pub position: Position,
}

impl Location {
    pub(super) fn of(code: &Code, pc: Pc) -> Location {
        Location {
            source: code.function.source.as_ref().map(|(source, _)| source.clone()),
            position: code.function.positions.get(pc as usize).copied().unwrap_or_default(),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.source.as_ref().map_or("<bytecode>", |source| &source.name);
        write!(f, "{name}:{}:{}", self.position.line, self.position.column)
    }
}

/// Leaves out the text of the source.
impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Clone, Debug)]
pub enum Cause {
    /// The only cause that a script can catch.
    Exception(Value),
    /// The program reached an unsupported feature or a limit, which this names.
    Refused(String),
    Interrupted,
}

/// One word, so that a `Result<Value, Throw>` fits in two registers.
#[derive(Clone, Debug)]
pub struct Throw(Box<(Cause, Option<Location>)>);

impl Throw {
    #[cold]
    pub fn new(cause: Cause) -> Throw {
        Throw(Box::new((cause, None)))
    }

    pub fn exception(value: Value) -> Throw {
        Throw::new(Cause::Exception(value))
    }

    pub fn refusal(feature: impl Into<String>) -> Throw {
        Throw::new(Cause::Refused(feature.into()))
    }

    /// Records where it happened, unless that is known already.
    #[cold]
    pub fn at(mut self, code: &Code, pc: Pc) -> Throw {
        if !code.is_library.get() {
            self.0.1.get_or_insert_with(|| Location::of(code, pc));
        }
        self
    }

    pub(super) fn located(mut self, location: Option<Location>) -> Throw {
        self.0.1 = location;
        self
    }

    pub fn cause(&self) -> &Cause {
        &self.0.0
    }

    pub fn location(&self) -> Option<&Location> {
        self.0.1.as_ref()
    }

    /// The thrown value, if a handler may have it.
    pub fn catchable(&self) -> Option<&Value> {
        match self.cause() {
            Cause::Exception(value) => Some(value),
            _ => None,
        }
    }
}

/// A value, or an exception that has been caught.
pub(super) type Outcome = Result<Value, Value>;

/// Catches an exception. Any other way of stopping goes on.
pub(super) fn catch<T>(result: Result<T, Throw>) -> Result<Result<T, Value>, Throw> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(throw) => throw.catchable().cloned().map(Err).ok_or(throw),
    }
}
