//! A canonical text of everything that a script's globals reach, for comparing two runs.
//!
//! Objects are numbered in the order that they are first met, so sharing and cycles show.

use std::fmt::{self, Write};
use std::hash::{DefaultHasher, Hasher};

use rustc_hash::FxHashMap;

use crate::runtime::{Class, Object, Realm, Value};

const MAX_TEXT_BYTES: usize = 1 << 20;

/// Keeps the start of what is written, and a hash of the rest.
#[derive(Default)]
struct Bounded {
    text: String,
    rest: Option<DefaultHasher>,
}

impl Write for Bounded {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        if self.rest.is_none() && self.text.len() + piece.len() <= MAX_TEXT_BYTES {
            self.text.push_str(piece);
        } else {
            self.rest.get_or_insert_default().write(piece.as_bytes());
        }
        Ok(())
    }
}

struct Digest<'a> {
    realm: &'a Realm,
    out: Bounded,
    numbers: FxHashMap<usize, usize>,
    objects: Vec<Object>,
}

pub fn of_globals(realm: &Realm) -> String {
    let mut digest =
        Digest { realm, out: Bounded::default(), numbers: FxHashMap::default(), objects: Vec::new() };
    for global in realm.script_globals() {
        digest.line(format_args!("{}", global.name()), &global.value());
    }
    let mut next = 0;
    while let Some(object) = digest.objects.get(next).cloned() {
        digest.object(next, &object);
        next += 1;
    }
    match digest.out.rest {
        None => digest.out.text,
        Some(rest) => format!("{}\nthe rest hashes to {:016x}\n", digest.out.text, rest.finish()),
    }
}

impl Digest<'_> {
    fn line(&mut self, place: fmt::Arguments, value: &Value) {
        _ = match value.as_object() {
            None => writeln!(self.out, "{place} = {value:?}"),
            Some(object) => {
                let number = *self.numbers.entry(object.address()).or_insert_with(|| {
                    self.objects.push(object.clone());
                    self.objects.len() - 1
                });
                writeln!(self.out, "{place} = #{number} {object:?}")
            }
        };
    }

    fn object(&mut self, number: usize, object: &Object) {
        let realm = self.realm;
        if let Some(primitive) = object.primitive() {
            self.line(format_args!("#{number} wraps"), &primitive);
        }
        if object.native().is_some() || matches!(object.class(), Class::Global | Class::String) {
            return;
        }
        let prototype = object.prototype();
        if prototype.as_ref() != Some(realm.prototypes.of_class(object.class())) {
            self.line(format_args!("#{number} prototype"), &prototype.into());
        }
        for (index, cell) in object.captures().iter().enumerate() {
            self.line(
                format_args!("#{number} capture {index}"),
                &cell.as_cell().map(|cell| cell.get()).unwrap_or_default(),
            );
        }
        if object.is_typed_array() {
            for index in 0..object.length() {
                self.line(
                    format_args!("#{number}.{index}"),
                    &realm.get_index(object, index.into()).unwrap_or_default(),
                );
            }
            return;
        }
        for key in realm.own_keys(object) {
            let Some(property) = realm.own_property(object, &key) else { continue };
            self.line(format_args!("#{number}.{key}"), &property.value);
            if property.attributes.is_accessor() {
                self.line(format_args!("#{number}.{key} setter"), &property.setter);
            }
        }
    }
}
