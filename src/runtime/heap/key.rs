//! The names of properties. A name is interned, so two are equal when their addresses are.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::ManuallyDrop;

use rustc_hash::FxHashSet;

use super::{Counted, Header, JsString, Value};
use crate::runtime::number;

// Bits of a string's flags. All but the first are found when it is interned.
pub const INTERNED: u8 = 1;
const INDEX: u8 = 2;
const NUMERIC: u8 = 4;
const LENGTH: u8 = 8;
const MADE_LAZILY: u8 = 16;

/// An entry of the table, which holds no count: a string takes itself out as it dies.
struct Entry(ManuallyDrop<JsString>);

impl Borrow<[u16]> for Entry {
    fn borrow(&self) -> &[u16] {
        self.0.units()
    }
}

impl Hash for Entry {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.units().hash(hasher);
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Entry) -> bool {
        self.0.units() == other.0.units()
    }
}

impl Eq for Entry {}

thread_local! {
    static TABLE: RefCell<FxHashSet<Entry>> = RefCell::default();
}

pub(super) fn forget(units: &[u16]) {
    // A thread that is ending may have dropped the table already.
    let _ = TABLE.try_with(|table| table.borrow_mut().remove(units));
}

#[derive(Clone)]
#[repr(transparent)]
pub struct Key(JsString);

impl Key {
    #[inline]
    pub fn intern(string: &JsString) -> Key {
        if string.flags() & INTERNED != 0 {
            return Key(string.clone());
        }
        Key::find(string.units()).unwrap_or_else(|| Key::enter(string.clone()))
    }

    pub fn from_units(units: &[u16]) -> Key {
        Key::find(units).unwrap_or_else(|| Key::enter(JsString::from_units(units)))
    }

    fn find(units: &[u16]) -> Option<Key> {
        TABLE.with_borrow(|table| table.get(units).map(|entry| Key(JsString::clone(&entry.0))))
    }

    fn enter(string: JsString) -> Key {
        let units = string.units();
        let is = |text: &str| units.iter().copied().eq(text.bytes().map(u16::from));
        let flags = if parse_index(units).is_some() {
            INDEX | NUMERIC
        } else if is("length") {
            LENGTH | MADE_LAZILY
        } else if is("name") || is("prototype") {
            MADE_LAZILY
        } else if is("-0") || number::is_canonical_text(units) {
            NUMERIC
        } else {
            0
        };
        let header: &Header = string.0.header();
        header.flags.set(INTERNED | flags);
        let entry = Entry(ManuallyDrop::new(JsString(Counted(string.0.0))));
        TABLE.with_borrow_mut(|table| table.insert(entry));
        Key(string)
    }

    /// The string as a key, if it is one already.
    #[inline]
    pub fn view(string: &JsString) -> Option<&Key> {
        // SAFETY: a key is a transparent wrapper of an interned string.
        (string.flags() & INTERNED != 0).then(|| unsafe { &*std::ptr::from_ref(string).cast::<Key>() })
    }

    #[inline]
    pub fn as_string(&self) -> &JsString {
        &self.0
    }

    #[inline]
    pub fn address(&self) -> usize {
        self.0.0.0.as_ptr().addr()
    }

    #[inline]
    pub fn is_length(&self) -> bool {
        self.0.flags() & LENGTH != 0
    }

    /// Whether it spells an array index, and so names an element.
    #[inline]
    pub fn is_index(&self) -> bool {
        self.0.flags() & INDEX != 0
    }

    /// Whether it spells a number. A typed array has no such property besides its elements.
    #[inline]
    pub fn is_numeric(&self) -> bool {
        self.0.flags() & NUMERIC != 0
    }

    /// Whether it is one of the properties that a closure makes when they are first needed.
    #[inline]
    pub fn is_made_lazily(&self) -> bool {
        self.0.flags() & MADE_LAZILY != 0
    }
}

fn parse_index(units: &[u16]) -> Option<u32> {
    if units.is_empty() || units.len() > 1 && units[0] == u16::from(b'0') {
        return None;
    }
    let digit = |unit: u16| char::from_u32(unit.into())?.to_digit(10);
    let index = units.iter().try_fold(0u32, |sum, &unit| sum.checked_mul(10)?.checked_add(digit(unit)?))?;
    (index != u32::MAX).then_some(index)
}

impl From<&str> for Key {
    fn from(text: &str) -> Key {
        Key::intern(&text.into())
    }
}

impl From<Key> for Value {
    #[inline]
    fn from(key: Key) -> Value {
        key.0.into()
    }
}

impl PartialEq for Key {
    #[inline]
    fn eq(&self, other: &Key) -> bool {
        self.address() == other.address()
    }
}

impl Eq for Key {}

impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_usize(self.address());
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Make one with `from`, which keeps an index from being taken for a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PropertyKey {
    /// Below 2³² - 1.
    Index(u32),
    Name(Key),
}

impl PropertyKey {
    pub fn to_js_string(&self) -> JsString {
        match self {
            PropertyKey::Index(index) => number::to_js_string(f64::from(*index)),
            PropertyKey::Name(name) => name.0.clone(),
        }
    }
}

impl From<Key> for PropertyKey {
    #[inline]
    fn from(key: Key) -> PropertyKey {
        let index = if key.is_index() { parse_index(key.0.units()) } else { None };
        index.map_or(PropertyKey::Name(key), PropertyKey::Index)
    }
}

impl From<&Key> for PropertyKey {
    #[inline]
    fn from(key: &Key) -> PropertyKey {
        key.clone().into()
    }
}

impl From<&JsString> for PropertyKey {
    fn from(string: &JsString) -> PropertyKey {
        parse_index(string.units()).map_or_else(|| PropertyKey::Name(Key::intern(string)), PropertyKey::Index)
    }
}

impl From<&str> for PropertyKey {
    fn from(text: &str) -> PropertyKey {
        (&JsString::from(text)).into()
    }
}

impl From<f64> for PropertyKey {
    #[inline]
    fn from(number: f64) -> PropertyKey {
        let index = number as u32;
        if f64::from(index) == number && index != u32::MAX {
            PropertyKey::Index(index)
        } else {
            PropertyKey::Name(Key::intern(&number::to_js_string(number)))
        }
    }
}

impl From<u32> for PropertyKey {
    #[inline]
    fn from(index: u32) -> PropertyKey {
        if index == u32::MAX { f64::from(index).into() } else { PropertyKey::Index(index) }
    }
}

impl From<u64> for PropertyKey {
    #[inline]
    fn from(index: u64) -> PropertyKey {
        u32::try_from(index).map_or_else(|_| (index as f64).into(), PropertyKey::from)
    }
}

impl fmt::Display for PropertyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_js_string().fmt(f)
    }
}
