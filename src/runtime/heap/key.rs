//! The names of properties: interned strings, and symbols. Two are equal when their addresses are.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::ManuallyDrop;

use rustc_hash::FxHashSet;

use super::{Counted, Header, JsString, Tag, Value};
use crate::bytecode::{HAS_INSTANCE_NAME, ITERATOR_NAME};
use crate::runtime::number;

// Bits of a string's flags. All but the first are found when it is interned.
pub const INTERNED: u8 = 1;
const INDEX: u8 = 2;
const NUMERIC: u8 = 4;
const LENGTH: u8 = 8;
const MADE_LAZILY: u8 = 16;
// A symbol has the first bit, and at most one of these values in the top three.
const SYMBOL_SORT: u8 = 0xe0;
const UNDESCRIBED: u8 = 3 << 5;
const PRIVATE: u8 = 4 << 5;

/// The symbols that are found by their descriptions, and so are shared by a thread's realms.
#[derive(Clone, Copy)]
pub enum Registry {
    WellKnown = 1,
    /// That of `Symbol.for`.
    Global = 2,
}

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
    /// That of the strings, and then one for each registry.
    static TABLES: RefCell<[FxHashSet<Entry>; 3]> = RefCell::default();
}

pub(super) fn forget(header: &Header, units: &[u16]) {
    let table = usize::from(header.flags.get() >> 5);
    if table != 0 || header.tag.get() == Tag::String {
        // A thread that is ending may have dropped the tables already.
        let _ = TABLES.try_with(|tables| tables.borrow_mut().get_mut(table).map(|table| table.remove(units)));
    }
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

    /// What a property's name in bytecode or in a graph stands for.
    pub fn of_name(units: &[u16]) -> Key {
        for (name, symbol) in [(ITERATOR_NAME, "Symbol.iterator"), (HAS_INSTANCE_NAME, "Symbol.hasInstance")]
        {
            if name.encode_utf16().eq(units.iter().copied()) {
                return Key::registered(Registry::WellKnown, &symbol.into());
            }
        }
        Key::from_units(units)
    }

    fn new_symbol(description: &[u16], sort: u8) -> Key {
        let symbol = JsString::from_units(description);
        symbol.0.header().tag.set(Tag::Symbol);
        symbol.0.header().flags.set(INTERNED | sort);
        Key(symbol)
    }

    pub fn symbol(description: Option<&JsString>) -> Key {
        description.map_or_else(|| Key::new_symbol(&[], UNDESCRIBED), |text| Key::new_symbol(text.units(), 0))
    }

    pub fn private_name(description: &JsString) -> Key {
        Key::new_symbol(description.units(), PRIVATE)
    }

    pub(in crate::runtime) fn registered(registry: Registry, description: &JsString) -> Key {
        let (table, units) = (registry as usize, description.units());
        Key::find_in(table, units)
            .unwrap_or_else(|| Key::new_symbol(units, (table as u8) << 5).listed_in(table))
    }

    fn find(units: &[u16]) -> Option<Key> {
        Key::find_in(0, units)
    }

    fn find_in(table: usize, units: &[u16]) -> Option<Key> {
        TABLES.with_borrow(|tables| tables[table].get(units).map(|entry| Key(JsString::clone(&entry.0))))
    }

    fn listed_in(self, table: usize) -> Key {
        let entry = Entry(ManuallyDrop::new(JsString(Counted(self.0.0.0))));
        TABLES.with_borrow_mut(|tables| tables[table].insert(entry));
        self
    }

    /// Private names are symbols too.
    #[inline]
    pub fn is_symbol(&self) -> bool {
        self.0.0.header().tag.get() == Tag::Symbol
    }

    #[inline]
    pub fn is_private(&self) -> bool {
        self.0.flags() & SYMBOL_SORT == PRIVATE
    }

    /// Whether `Symbol.for` made it.
    pub fn is_registered(&self) -> bool {
        self.0.flags() >> 5 == Registry::Global as u8
    }

    /// A symbol's description, as a string of its own.
    pub fn description(&self) -> Option<JsString> {
        (self.0.flags() & SYMBOL_SORT != UNDESCRIBED).then(|| JsString::from_units(self.0.units()))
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
        Key(string).listed_in(0)
    }

    /// Of a symbol, only the units may be read: the handle is still the symbol's.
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
        if self.is_symbol() && !self.is_private() { write!(f, "Symbol({})", self.0) } else { self.0.fmt(f) }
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
    /// A string or a symbol.
    pub fn to_value(&self) -> Value {
        match self {
            PropertyKey::Index(index) => number::to_js_string(f64::from(*index)).into(),
            PropertyKey::Name(name) => name.clone().into(),
        }
    }

    #[inline]
    pub fn is_symbol(&self) -> bool {
        matches!(self, PropertyKey::Name(name) if name.is_symbol())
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
        match self {
            PropertyKey::Index(index) => index.fmt(f),
            PropertyKey::Name(name) => name.fmt(f),
        }
    }
}
