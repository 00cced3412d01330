//! What a value may be ([`Type`]), and how a machine holds it ([`Repr`]).

use std::fmt;

use crate::names::named_enum;
use crate::runtime::Kinds;

/// A set of JavaScript values: some kinds, with `int32` perhaps narrowed to one constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    kinds: Kinds,
    only_int32: Option<i32>,
}

impl Type {
    /// No value. It is the type of an instruction with no result, and of one that never gives one.
    pub const NONE: Type = Type::of(Kinds::NONE);
    /// Every value, cells and magic values included.
    pub const ANY: Type = Type::of(Kinds::ANY);

    /// Every value of these kinds.
    pub const fn of(kinds: Kinds) -> Type {
        Type { kinds, only_int32: None }
    }

    /// This int32 alone.
    pub const fn int32(constant: i32) -> Type {
        Type { kinds: Kinds::INT32, only_int32: Some(constant) }
    }

    /// The kinds that its values have.
    pub fn kinds(self) -> Kinds {
        self.kinds
    }

    /// The one int32 that the type admits, beside its other kinds.
    pub fn only_int32(self) -> Option<i32> {
        self.only_int32
    }

    /// The narrowest type that has the values of both.
    pub fn union(self, other: Type) -> Type {
        let only_int32 = match (self.may_be(Kinds::INT32), other.may_be(Kinds::INT32)) {
            (true, true) => self.only_int32.filter(|_| self.only_int32 == other.only_int32),
            (true, false) => self.only_int32,
            (false, _) => other.only_int32,
        };
        Type { kinds: self.kinds | other.kinds, only_int32 }
    }

    /// The values that are in both.
    pub fn intersect(self, other: Type) -> Type {
        let kinds = self.kinds & other.kinds;
        let disjoint = matches!((self.only_int32, other.only_int32), (Some(a), Some(b)) if a != b);
        if disjoint || !kinds.overlaps(Kinds::INT32) {
            return Type::of(kinds - Kinds::INT32);
        }
        Type { kinds, only_int32: self.only_int32.or(other.only_int32) }
    }

    /// Whether `other` has all its values.
    pub fn is_subtype_of(self, other: Type) -> bool {
        self.intersect(other) == self
    }

    /// Whether all its values are of these kinds.
    pub fn within(self, kinds: Kinds) -> bool {
        self.kinds.within(kinds)
    }

    /// Whether any of its values is of these kinds.
    pub fn may_be(self, kinds: Kinds) -> bool {
        self.kinds.overlaps(kinds)
    }
}

impl From<Kinds> for Type {
    fn from(kinds: Kinds) -> Type {
        Type::of(kinds)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rest = self.kinds - Kinds::INT32;
        match self.only_int32 {
            None => write!(f, "{}", self.kinds),
            Some(constant) if rest.is_empty() => write!(f, "int32({constant})"),
            Some(constant) => write!(f, "int32({constant})|{rest}"),
        }
    }
}

named_enum! {
    /// A representation never changes which JavaScript value is meant: `Int32` 5 is `Float64` 5.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    #[non_exhaustive]
    pub enum Repr {
        Boxed = "boxed",
        Int32 = "int32",
        Float64 = "float64",
        /// A number that rounding to single precision leaves as it is.
        Float32 = "float32",
        Bool = "bool",
    }
}

impl Repr {
    /// The kinds that it has room for.
    pub fn kinds(self) -> Kinds {
        match self {
            Repr::Boxed => Kinds::ANY,
            Repr::Int32 => Kinds::INT32,
            Repr::Float64 | Repr::Float32 => Kinds::NUMBER,
            Repr::Bool => Kinds::BOOLEAN,
        }
    }

    /// The cheapest representation that holds every value of these kinds.
    pub fn for_kinds(kinds: Kinds) -> Repr {
        let fits = |repr: &Repr| !kinds.is_empty() && kinds.within(repr.kinds());
        [Repr::Int32, Repr::Float64, Repr::Bool].into_iter().find(fits).unwrap_or(Repr::Boxed)
    }
}
