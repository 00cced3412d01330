//! A record of all that the globals reach, which outlives its realm and can be compared with another's.
//!
//! Objects are numbered in the order that a breadth-first walk meets them, so two heaps get the same
//! record exactly when they have the same contents and the same sharing. No script runs.

use std::collections::VecDeque;
use std::fmt::Write;
use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use crate::runtime::{Class, JsString, Object, PropertyKey, Realm, Unpacked, Value};

/// Past this many values, only a digest is kept.
const MAX_ENTRIES: usize = 100_000;
/// Of an object with more elements, only this many are read, and no names.
const MAX_ELEMENTS: u32 = 1 << 20;
/// Of a longer string, only the length is read.
const MAX_STRING: usize = 1 << 20;
const MAX_SPELLED_STRING: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq)]
struct Entry {
    /// The entry that first met the object that this is a part of.
    parent: Option<usize>,
    /// Where its step from the parent starts in the text, where its value starts, and where that ends.
    spans: [usize; 3],
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    entries: Vec<Entry>,
    text: String,
    rest: u64,
}

impl Snapshot {
    pub fn of(realm: &Realm) -> Snapshot {
        let mut walk = Walk::default();
        for global in realm.script_globals() {
            walk.record(None, &global.name(), &global.value());
        }
        while let Some((entry, object)) = walk.queue.pop_front() {
            walk.record_parts(realm, entry, &object);
        }
        Snapshot { entries: walk.entries, text: walk.text, rest: walk.rest.finish() }
    }

    /// What each has at the first place where they differ, such as `points[3].x = 1.5`.
    pub fn difference(&self, other: &Snapshot) -> Option<[String; 2]> {
        let is_alike =
            |(left, right): &(&Entry, &Entry)| left == right && self.read(left) == other.read(right);
        let index = || self.entries.iter().zip(&other.entries).take_while(is_alike).count();
        (self != other).then(index).map(|index| [self.describe(index), other.describe(index)])
    }

    /// The entry's step and its value.
    fn read(&self, &Entry { spans: [step, value, end], .. }: &Entry) -> (&str, &str) {
        (&self.text[step..value], &self.text[value..end])
    }

    fn describe(&self, index: usize) -> String {
        match self.entries.get(index) {
            Some(entry) => {
                let chain = std::iter::successors(Some(entry), |entry| Some(&self.entries[entry.parent?]));
                let steps: Vec<&str> = chain.map(|entry| self.read(entry).0).collect();
                format!("{} = {}", steps.into_iter().rev().collect::<String>(), self.read(entry).1)
            }
            None if index == MAX_ENTRIES => {
                format!("the digest {:016x}, past {index} equal values", self.rest)
            }
            None => "nothing more".to_owned(),
        }
    }
}

#[derive(Default)]
struct Walk {
    entries: Vec<Entry>,
    text: String,
    rest: FxHasher,
    numbers: FxHashMap<usize, usize>,
    queue: VecDeque<(usize, Object)>,
}

impl Walk {
    fn record(&mut self, parent: Option<usize>, step: &dyn std::fmt::Display, value: &Value) {
        let number = value.as_object().map(|object| {
            let next = self.numbers.len();
            *self.numbers.entry(object.address()).or_insert_with(|| {
                self.queue.push_back((self.entries.len(), object.clone()));
                next
            })
        });
        if self.entries.len() < MAX_ENTRIES {
            let start = self.text.len();
            _ = write!(self.text, "{step}");
            let middle = self.text.len();
            _ = match (number, value.as_string()) {
                (Some(number), _) => write!(self.text, "{value:?} #{number}"),
                (None, Some(string)) => self.text.write_str(&spell(string)),
                (None, None) => write!(self.text, "{value:?}"),
            };
            self.entries.push(Entry { parent, spans: [start, middle, self.text.len()] });
            return;
        }
        match value.unpack() {
            Unpacked::Number(number) => number.to_bits().hash(&mut self.rest),
            Unpacked::Object(_) => number.hash(&mut self.rest),
            Unpacked::String(string) => spell(string).hash(&mut self.rest),
            _ => value.kind().hash(&mut self.rest),
        }
    }

    fn record_parts(&mut self, realm: &Realm, entry: usize, object: &Object) {
        let parent = Some(entry);
        if object.native().is_some() || object.class() == Class::Global {
            return;
        }
        if let Some(primitive) = object.primitive() {
            return self.record(parent, &".valueOf()", &primitive);
        }
        let is_typed = object.class().element_size().is_some();
        let keys = match if is_typed { object.length() } else { object.dense_length() } {
            0..=MAX_ELEMENTS => realm.own_keys(object),
            _ => (0..MAX_ELEMENTS).map(PropertyKey::Index).collect(),
        };
        for key in keys {
            let Some(property) = realm.own_property(object, &key) else { continue };
            match key {
                PropertyKey::Index(index) => self.record(parent, &format_args!("[{index}]"), &property.value),
                PropertyKey::Name(name) => self.record(parent, &format_args!(".{name}"), &property.value),
            }
        }
        for (index, cell) in object.captures().iter().filter_map(Value::as_cell).enumerate() {
            self.record(parent, &format_args!(".(captured variable {index})"), &cell.get());
        }
        if let Some(prototype) = object.prototype() {
            self.record(parent, &".__proto__", prototype.as_value());
        }
    }
}

fn spell(string: &JsString) -> String {
    match string.len() {
        0..=MAX_SPELLED_STRING => crate::bytecode::text::spell_string(string.units()),
        length @ ..=MAX_STRING => {
            format!("a string of length {length} and digest {:016x}", FxBuildHasher.hash_one(string.units()))
        }
        length => format!("a string of length {length}"),
    }
}
