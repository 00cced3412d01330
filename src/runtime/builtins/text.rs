//! Builds a string piece by piece, within the limits on length and memory.

use crate::runtime::{Realm, Throw, Value, heap};

pub struct Text<'r> {
    realm: &'r Realm,
    units: Vec<u16>,
}

impl<'r> Text<'r> {
    pub fn new(realm: &'r Realm) -> Self {
        Text { realm, units: Vec::new() }
    }

    pub fn push(&mut self, units: &[u16]) -> Result<(), Throw> {
        self.push_cycled(units, units.len())
    }

    pub fn push_str(&mut self, text: &str) -> Result<(), Throw> {
        let start = self.units.len();
        self.realm.check_string_length(start + text.encode_utf16().count())?;
        self.units.extend(text.encode_utf16());
        self.charge_from(start)
    }

    /// Adds `count` units, going round `pattern` as often as that takes.
    pub fn push_cycled(&mut self, pattern: &[u16], count: usize) -> Result<(), Throw> {
        let start = self.units.len();
        self.realm.check_string_length(start.saturating_add(count))?;
        self.units.extend(&pattern[..pattern.len().min(count)]);
        while (1..count).contains(&(self.units.len() - start)) {
            let added = self.units.len() - start;
            self.units.extend_from_within(start..start + added.min(count - added));
        }
        self.charge_from(start)
    }

    /// A script's `toString` can start another text before this one is done, so each one counts.
    fn charge_from(&self, start: usize) -> Result<(), Throw> {
        heap::charge(size_of_val(&self.units[start..]));
        self.realm.poll_or_throw()
    }

    pub fn finish(self) -> Result<Value, Throw> {
        Ok(self.realm.new_string(&self.units)?.into())
    }
}

impl Drop for Text<'_> {
    fn drop(&mut self) {
        heap::refund(size_of_val(&self.units[..]));
    }
}
