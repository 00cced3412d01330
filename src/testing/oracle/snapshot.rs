//! A record of all that the globals reach, which outlives its realm and can be compared with another's.
//!
//! Objects are numbered in the order that a breadth-first walk meets them, so two heaps get the same
//! record exactly when they have the same contents and the same sharing. No script runs.

use std::collections::VecDeque;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use crate::bytecode::text::format_string;
use crate::runtime::{Class, Kinds, Object, PropertyKey, Realm, Unpacked, Value};

/// Past this many values, only a digest is kept.
const MAX_ENTRIES: usize = 100_000;
/// Of an object with more elements, only this many are read, and no names.
const MAX_ELEMENTS: u32 = 1 << 20;
/// Of a longer string, only the length is read.
const MAX_STRING: usize = 1 << 20;
const MAX_QUOTED_STRING: usize = 60;

/// How a value is reached from its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Step {
    Global,
    Property,
    Element(u32),
    Captured(usize),
    Internal(usize),
    Primitive,
    Prototype,
}

/// A value, apart from its text. It is put into words only if it differs, since that is slow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Seen {
    Number {
        bits: u64,
    },
    ShortString,
    LongString {
        length: usize,
        digest: Option<u64>,
    },
    Closure {
        number: usize,
    },
    Object {
        class: Class,
        number: usize,
    },
    /// A symbol or a BigInt, by its text.
    Printed,
    Other(Kinds),
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Entry {
    /// The entry that first met the object that this is a part of.
    parent: Option<usize>,
    step: Step,
    seen: Seen,
    /// Where the step's name starts in the units, where the value's text starts, and where that ends.
    spans: [usize; 3],
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Snapshot {
    entries: Vec<Entry>,
    units: Vec<u16>,
    rest: u64,
}

impl Snapshot {
    pub fn of(realm: &Realm) -> Snapshot {
        let mut walk = Walk::default();
        for global in realm.script_globals() {
            walk.record(None, Step::Global, global.name().as_string().units(), &global.value());
        }
        while let Some((entry, object)) = walk.queue.pop_front() {
            walk.record_parts(realm, entry, &object);
        }
        Snapshot { entries: walk.entries, units: walk.units, rest: walk.rest.finish() }
    }

    /// What each has at the first place where they differ, such as `points[3].x = 1.5`.
    pub fn difference(&self, other: &Snapshot) -> Option<[String; 2]> {
        let is_alike =
            |(left, right): &(&Entry, &Entry)| left == right && self.read(left) == other.read(right);
        let index = || self.entries.iter().zip(&other.entries).take_while(is_alike).count();
        (self != other).then(index).map(|index| [self.describe(index), other.describe(index)])
    }

    /// The name in the entry's step, and the text of its value.
    fn read(&self, &Entry { spans: [name, text, end], .. }: &Entry) -> (&[u16], &[u16]) {
        (&self.units[name..text], &self.units[text..end])
    }

    fn describe(&self, index: usize) -> String {
        match self.entries.get(index) {
            Some(entry) => {
                let chain = std::iter::successors(Some(entry), |entry| Some(&self.entries[entry.parent?]));
                let steps: Vec<String> = chain.map(|entry| self.describe_step(entry)).collect();
                format!("{} = {}", steps.into_iter().rev().collect::<String>(), self.describe_value(entry))
            }
            None if index == MAX_ENTRIES => {
                format!("the digest {:016x}, past {index} equal values", self.rest)
            }
            None => "nothing more".to_owned(),
        }
    }

    fn describe_step(&self, entry: &Entry) -> String {
        let name = String::from_utf16_lossy(self.read(entry).0);
        match entry.step {
            Step::Global => name,
            Step::Property => format!(".{name}"),
            Step::Element(index) => format!("[{index}]"),
            Step::Captured(index) => format!(".(captured variable {index})"),
            Step::Internal(index) => format!(".(internal slot {index})"),
            Step::Primitive => ".valueOf()".to_owned(),
            Step::Prototype => ".__proto__".to_owned(),
        }
    }

    fn describe_value(&self, entry: &Entry) -> String {
        let text = self.read(entry).1;
        match entry.seen {
            Seen::Number { bits } => format!("{:?}", Value::number(f64::from_bits(bits))),
            Seen::ShortString => format_string(text),
            Seen::LongString { length, digest: None } => format!("a string of length {length}"),
            Seen::LongString { length, digest: Some(digest) } => {
                format!("a string of length {length} and digest {digest:016x}")
            }
            Seen::Closure { number } => format!("[function {}] #{number}", String::from_utf16_lossy(text)),
            Seen::Object { class: Class::Ordinary, number } => format!("[object Object] #{number}"),
            Seen::Object { class, number } => format!("[object {class:?}] #{number}"),
            Seen::Printed => String::from_utf16_lossy(text),
            Seen::Other(kind) => format!("{kind:?}"),
        }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |entry: &Entry| (entry.parent, self.describe_step(entry), self.describe_value(entry));
        f.debug_list().entries(self.entries.iter().map(line)).entry(&self.rest).finish()
    }
}

#[derive(Default)]
struct Walk {
    entries: Vec<Entry>,
    units: Vec<u16>,
    rest: FxHasher,
    numbers: FxHashMap<usize, usize>,
    queue: VecDeque<(usize, Object)>,
}

impl Walk {
    fn record(&mut self, parent: Option<usize>, step: Step, name: &[u16], value: &Value) {
        let start = self.units.len();
        self.units.extend_from_slice(name);
        let seen = self.see(value);
        if self.entries.len() < MAX_ENTRIES {
            self.entries.push(Entry {
                parent,
                step,
                seen,
                spans: [start, start + name.len(), self.units.len()],
            });
        } else {
            (step, seen, &self.units[start..]).hash(&mut self.rest);
            self.units.truncate(start);
        }
    }

    /// Appends the value's text, if it has any, and queues an object that is new.
    fn see(&mut self, value: &Value) -> Seen {
        match value.unpack() {
            // No script can tell one NaN from another.
            Unpacked::Number(number) => {
                Seen::Number { bits: if number.is_nan() { f64::NAN } else { number }.to_bits() }
            }
            Unpacked::String(string) if string.len() <= MAX_QUOTED_STRING => {
                self.units.extend_from_slice(string.units());
                Seen::ShortString
            }
            Unpacked::String(string) => Seen::LongString {
                length: string.len(),
                digest: (string.len() <= MAX_STRING).then(|| FxBuildHasher.hash_one(string.units())),
            },
            Unpacked::Object(object) => {
                let next = self.numbers.len();
                let number = *self.numbers.entry(object.address()).or_insert_with(|| {
                    self.queue.push_back((self.entries.len(), object.clone()));
                    next
                });
                let Some(code) = object.code() else { return Seen::Object { class: object.class(), number } };
                self.units.extend(code.function.name.encode_utf16());
                Seen::Closure { number }
            }
            Unpacked::Symbol(_) | Unpacked::BigInt(_) => {
                self.units.extend(format!("{value:?}").encode_utf16());
                Seen::Printed
            }
            _ => Seen::Other(value.kind()),
        }
    }

    fn record_parts(&mut self, realm: &Realm, entry: usize, object: &Object) {
        let parent = Some(entry);
        if object.native().is_some() || object.class() == Class::Global {
            return;
        }
        if let Some(primitive) = object.primitive() {
            return self.record(parent, Step::Primitive, &[], &primitive);
        }
        let is_typed = object.element_type().is_some();
        let keys = match if is_typed { object.length() } else { object.dense_length() } {
            0..=MAX_ELEMENTS => realm.own_keys(object),
            _ => (0..MAX_ELEMENTS).map(PropertyKey::Index).collect(),
        };
        for key in keys {
            let Some(property) = realm.own_property(object, &key) else { continue };
            let (step, name) = match &key {
                PropertyKey::Index(index) => (Step::Element(*index), &[][..]),
                PropertyKey::Name(name) => (Step::Property, name.as_string().units()),
            };
            self.record(parent, step, name, &property.value);
        }
        for (index, cell) in object.captures().iter().filter_map(Value::as_cell).enumerate() {
            self.record(parent, Step::Captured(index), &[], &cell.get());
        }
        for (index, value) in object.internal_values().iter().enumerate() {
            self.record(parent, Step::Internal(index), &[], value);
        }
        if let Some(prototype) = object.prototype() {
            self.record(parent, Step::Prototype, &[], prototype.as_value());
        }
    }
}
