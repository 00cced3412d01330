//! Sets of kinds of value: what profiles record, and what types are made of.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A set of kinds. Every value has exactly one kind, which depends on the value alone and not on
/// how it is stored: a 5 that is boxed as a double is still `INT32`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kinds(u16);

impl Kinds {
    /// The empty set.
    pub const NONE: Kinds = Kinds(0);
    /// The integers from -2³¹ to 2³¹ - 1, and not -0.
    pub const INT32: Kinds = Kinds(1 << 0);
    /// Every other number, -0 and NaN included.
    pub const DOUBLE: Kinds = Kinds(1 << 1);
    /// `false`.
    pub const FALSE: Kinds = Kinds(1 << 2);
    /// `true`.
    pub const TRUE: Kinds = Kinds(1 << 3);
    /// `undefined`.
    pub const UNDEFINED: Kinds = Kinds(1 << 4);
    /// `null`.
    pub const NULL: Kinds = Kinds(1 << 5);
    /// Every string.
    pub const STRING: Kinds = Kinds(1 << 6);
    /// Every object, functions and arrays included.
    pub const OBJECT: Kinds = Kinds(1 << 7);
    /// The home of a captured variable.
    pub const CELL: Kinds = Kinds(1 << 8);
    /// The magic value of a gap in an array.
    pub const HOLE: Kinds = Kinds(1 << 9);
    /// The magic value of a binding in its temporal dead zone.
    pub const UNINITIALIZED: Kinds = Kinds(1 << 10);
    /// The magic `this` of a constructor that makes its own.
    pub const CONSTRUCTING: Kinds = Kinds(1 << 11);
    /// The magic value of a slot that nothing will read.
    pub const OPTIMIZED_OUT: Kinds = Kinds(1 << 12);

    /// Every symbol, and the private names.
    pub const SYMBOL: Kinds = Kinds(1 << 13);
    /// Every BigInt but `0n`. Equal ones are one value, so identity compares them.
    pub const NONZERO_BIGINT: Kinds = Kinds(1 << 14);
    /// `0n`. It has a kind of its own, as `false` does, so that a BigInt's kind tells its truth.
    pub const ZERO_BIGINT: Kinds = Kinds(1 << 15);
    /// Every kind.
    pub const ANY: Kinds = Kinds(u16::MAX);
    /// Every BigInt.
    pub const BIGINT: Kinds = Kinds::NONZERO_BIGINT.union(Kinds::ZERO_BIGINT);
    /// Every number.
    pub const NUMBER: Kinds = Kinds::INT32.union(Kinds::DOUBLE);
    /// `false` and `true`.
    pub const BOOLEAN: Kinds = Kinds::FALSE.union(Kinds::TRUE);
    /// `undefined` and `null`.
    pub const NULLISH: Kinds = Kinds::UNDEFINED.union(Kinds::NULL);
    /// Those that become a number without running any code or reading any string.
    pub const NUMERIC: Kinds = Kinds::NUMBER.union(Kinds::BOOLEAN).union(Kinds::NULLISH);
    /// Those with a reference count.
    pub const COUNTED: Kinds = Kinds::STRING
        .union(Kinds::OBJECT)
        .union(Kinds::CELL)
        .union(Kinds::SYMBOL)
        .union(Kinds::NONZERO_BIGINT);
    /// The values that no script can see.
    pub const MAGIC: Kinds =
        Kinds::HOLE.union(Kinds::UNINITIALIZED).union(Kinds::CONSTRUCTING).union(Kinds::OPTIMIZED_OUT);

    /// Wider sets come first, so that printing gives the shortest text.
    const NAMES: [(&str, Kinds); 21] = [
        ("any", Kinds::ANY),
        ("number", Kinds::NUMBER),
        ("int32", Kinds::INT32),
        ("double", Kinds::DOUBLE),
        ("boolean", Kinds::BOOLEAN),
        ("false", Kinds::FALSE),
        ("true", Kinds::TRUE),
        ("undefined", Kinds::UNDEFINED),
        ("null", Kinds::NULL),
        ("string", Kinds::STRING),
        ("object", Kinds::OBJECT),
        ("cell", Kinds::CELL),
        ("hole", Kinds::HOLE),
        ("uninitialized", Kinds::UNINITIALIZED),
        ("constructing", Kinds::CONSTRUCTING),
        ("optimized_out", Kinds::OPTIMIZED_OUT),
        ("symbol", Kinds::SYMBOL),
        ("bigint", Kinds::BIGINT),
        ("nonzero_bigint", Kinds::NONZERO_BIGINT),
        ("zero_bigint", Kinds::ZERO_BIGINT),
        ("none", Kinds::NONE),
    ];

    /// `|`, for constants.
    pub const fn union(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }

    /// One bit for each kind.
    pub const fn bits(self) -> u16 {
        self.0
    }

    /// The inverse of [`Kinds::bits`].
    pub const fn from_bits(bits: u16) -> Kinds {
        Kinds(bits)
    }

    /// Whether no value is of these kinds.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether every kind here is also in `other`.
    pub fn within(self, other: Kinds) -> bool {
        (self - other).is_empty()
    }

    /// Whether some kind is in both.
    pub fn overlaps(self, other: Kinds) -> bool {
        !(self & other).is_empty()
    }

    /// Each kind in the set, alone.
    pub fn iter(self) -> impl Iterator<Item = Kinds> {
        (0..u16::BITS).map(|bit| Kinds(1 << bit)).filter(move |kind| kind.within(self))
    }

    /// `INT32` or `DOUBLE`.
    pub fn of_number(number: f64) -> Kinds {
        if f64::from(number as i32).to_bits() == number.to_bits() { Kinds::INT32 } else { Kinds::DOUBLE }
    }

    /// The set that the IR's text form writes as this one word, such as `number`.
    pub fn from_name(name: &str) -> Option<Kinds> {
        Kinds::NAMES.iter().find(|(known, _)| *known == name).map(|(_, kinds)| *kinds)
    }
}

impl BitOr for Kinds {
    type Output = Kinds;
    fn bitor(self, other: Kinds) -> Kinds {
        self.union(other)
    }
}

impl BitOrAssign for Kinds {
    fn bitor_assign(&mut self, other: Kinds) {
        self.0 |= other.0;
    }
}

impl BitAnd for Kinds {
    type Output = Kinds;
    fn bitand(self, other: Kinds) -> Kinds {
        Kinds(self.0 & other.0)
    }
}

impl Sub for Kinds {
    type Output = Kinds;
    fn sub(self, other: Kinds) -> Kinds {
        Kinds(self.0 & !other.0)
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut left = *self;
        for (name, kinds) in Kinds::NAMES {
            if kinds.within(left) {
                write!(f, "{}{name}", if left == *self { "" } else { "|" })?;
                left = left - kinds;
                if left.is_empty() {
                    break;
                }
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
