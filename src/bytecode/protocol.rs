//! The names and numbers that bytecode and the runtime agree on, for iterators and coroutines.

/// No identifier has this character, which Unicode sets aside for a program's own use.
pub const RESERVED_PREFIX: char = '\u{fdd0}';

/// Whether the string, as an operation's name, may stand for another key than it does as a value.
pub fn is_reserved_name(units: &[u16]) -> bool {
    units.first() == Some(&(RESERVED_PREFIX as u16))
}

/// As the name of a property, it stands for `Symbol.iterator`. So shapes, caches and proofs treat that
/// symbol as they do any name.
pub const ITERATOR_NAME: &str = "\u{fdd0}iterator";

/// The same for `Symbol.hasInstance`.
pub const HAS_INSTANCE_NAME: &str = "\u{fdd0}hasInstance";

/// A global that holds the standard `Array.prototype.values`, for as long as walking an object by
/// index does the same as the iterator which that function makes.
pub const ARRAY_VALUES_NAME: &str = "\u{fdd0}values";

/// A function that can be suspended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coroutine {
    /// `function*`.
    Generator,
    /// `async function`.
    Async,
    /// `async function*`.
    AsyncGenerator,
}

/// Why a coroutine's body has returned. It is the last element of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Return,
    Yield,
    Await,
    /// `yield*` passes on the result object of another iterator.
    YieldResult,
}

impl Signal {
    pub const ALL: [Signal; 4] = [Signal::Return, Signal::Yield, Signal::Await, Signal::YieldResult];
}

/// How a coroutine goes on, or which method of an iterator to call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resumption {
    Next,
    Throw,
    Return,
}

impl Resumption {
    pub const ALL: [Resumption; 3] = [Resumption::Next, Resumption::Throw, Resumption::Return];
}
