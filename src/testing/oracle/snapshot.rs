//! A record of all that the globals reach, which outlives its realm and can be compared with another's.
//!
//! Objects are numbered in the order that a breadth-first walk meets them, so two heaps get the same
//! record exactly when they have the same contents and the same sharing. No script runs.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use crate::runtime::{Class, Object, PropertyKey, Realm, Unpacked, Value};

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
    step: String,
    value: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    entries: Vec<Entry>,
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
        Snapshot { entries: walk.entries, rest: walk.rest.finish() }
    }

    /// What each has at the first place where they differ, such as `points[3].x = 1.5`.
    pub fn difference(&self, other: &Snapshot) -> Option<[String; 2]> {
        let index = self.entries.iter().zip(&other.entries).take_while(|(left, right)| left == right).count();
        (self != other).then(|| [self.describe(index), other.describe(index)])
    }

    fn describe(&self, index: usize) -> String {
        match self.entries.get(index) {
            Some(entry) => {
                let chain = std::iter::successors(Some(entry), |entry| Some(&self.entries[entry.parent?]));
                let steps: Vec<&str> = chain.map(|entry| entry.step.as_str()).collect();
                format!("{} = {}", steps.into_iter().rev().collect::<String>(), entry.value)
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
            let value = number.map_or_else(|| spell(value), |number| format!("{value:?} #{number}"));
            self.entries.push(Entry { parent, step: step.to_string(), value });
            return;
        }
        match value.unpack() {
            Unpacked::Number(number) => number.to_bits().hash(&mut self.rest),
            Unpacked::Object(_) => number.hash(&mut self.rest),
            _ => spell(value).hash(&mut self.rest),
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

fn spell(value: &Value) -> String {
    let Some(string) = value.as_string() else { return format!("{value:?}") };
    match string.len() {
        0..=MAX_SPELLED_STRING => crate::bytecode::text::spell_string(string.units()),
        length @ ..=MAX_STRING => {
            format!("a string of length {length} and digest {:016x}", FxBuildHasher.hash_one(string.units()))
        }
        length => format!("a string of length {length}"),
    }
}
