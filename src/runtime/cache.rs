//! Inline caches: how to reach a named property from an object of a known shape.
//!
//! Nothing tells a cache when a prototype changes. Each entry lists the shapes that it relies on, and
//! they are checked at every use.

use std::cell::RefCell;

use super::profile::MAX_CACHE_ENTRIES;
use super::{Attributes, Event, Key, Lookup, Object, Realm, Shape, Site, Throw, Value};

/// A longer chain of prototypes is not worth an entry.
const MAX_PROTOTYPES: usize = 12;
const SHARED_ENTRIES: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    /// A data property in this slot of the receiver. For a store, it is writable.
    Own { slot: u32 },
    /// A load of a data property in this slot of the last prototype.
    Inherited { slot: u32 },
    /// A load of a property that the whole chain lacks.
    Absent,
    /// A call of the getter or setter in this slot of the last prototype, or else of the receiver.
    Accessor { slot: u32 },
    /// A store that moves the receiver to this shape, and fills its last slot.
    Add { shape: Shape },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CacheEntry {
    pub shape: Shape,
    /// The shape that the receiver's prototype must have, then that of its prototype, and so on.
    pub prototypes: Box<[Shape]>,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Get,
    Set,
    Init,
}

impl CacheEntry {
    /// The entry for this access as the heap stands, if there can be one. It changes no object.
    pub fn plan(shape: &Shape, key: &Key, intent: Intent) -> Option<CacheEntry> {
        let mut prototypes = Vec::new();
        let found = loop {
            let holder: &Shape = prototypes.last().unwrap_or(shape);
            match (holder.lookup(key), holder.prototype()) {
                (Lookup::Exotic, _) => return None,
                (Lookup::Found { slot, attributes }, _) => break Some((slot, attributes)),
                (Lookup::Absent, Some(prototype)) if intent != Intent::Init => {
                    prototypes.push(prototype.shape());
                }
                (Lookup::Absent, _) => break None,
            }
            if prototypes.len() > MAX_PROTOTYPES {
                return None;
            }
        };
        let is_own = prototypes.is_empty();
        let access = match (intent, found) {
            (Intent::Get, None) => Access::Absent,
            (Intent::Get, Some((slot, attributes))) if attributes.is_accessor() => Access::Accessor { slot },
            (Intent::Get, Some((slot, _))) if is_own => Access::Own { slot },
            (Intent::Get, Some((slot, _))) => Access::Inherited { slot },
            (Intent::Init, Some((slot, Attributes::PLAIN))) => Access::Own { slot },
            (Intent::Init, Some(_)) => return None,
            (Intent::Set, Some((slot, attributes))) if attributes.is_accessor() => {
                Access::Accessor { slot: slot + 1 }
            }
            (Intent::Set, Some((_, attributes))) if !attributes.writable() => return None,
            (Intent::Set, Some((slot, _))) if is_own => Access::Own { slot },
            (Intent::Set | Intent::Init, _) => {
                Access::Add { shape: shape.with_property(key, Attributes::PLAIN)? }
            }
        };
        Some(CacheEntry { shape: shape.clone(), prototypes: prototypes.into(), access })
    }

    /// The last object of the chain, if the entry applies to this receiver.
    #[inline(always)]
    pub fn holder<'a>(&'a self, receiver: &'a Object) -> Option<&'a Object> {
        if !receiver.has_shape(&self.shape) {
            return None;
        }
        let (mut holder, mut shape) = (receiver, &self.shape);
        for expected in &self.prototypes {
            holder = shape.prototype().filter(|prototype| prototype.has_shape(expected))?;
            shape = expected;
        }
        Some(holder)
    }

    /// The value, if the entry applies and no code need run.
    #[inline(always)]
    pub fn load(&self, receiver: &Object) -> Option<Value> {
        let holder = self.holder(receiver)?;
        match self.access {
            Access::Own { slot } | Access::Inherited { slot } => Some(holder.slot(slot)),
            Access::Absent => Some(Value::UNDEFINED),
            Access::Accessor { .. } | Access::Add { .. } => None,
        }
    }

    /// The getter or the setter, if the entry applies and is for one that is there.
    #[inline]
    fn accessor(&self, receiver: &Object) -> Option<Value> {
        let Access::Accessor { slot } = self.access else { return None };
        Some(self.holder(receiver)?.slot(slot)).filter(Value::is_object)
    }

    /// Stores the value, if the entry applies and no code need run.
    #[inline(always)]
    fn store(&self, receiver: &Object, value: &Value) -> bool {
        match (self.holder(receiver), &self.access) {
            (Some(_), Access::Own { slot }) => drop(receiver.set_slot(*slot, value.clone())),
            (Some(_), Access::Add { shape }) => receiver.add_slot(shape, value.clone()),
            _ => return false,
        }
        true
    }
}

impl Site {
    #[inline(always)]
    pub fn cached_load(&self, receiver: &Object) -> Option<Value> {
        self.detail()?.borrow().entries.iter().find(|entry| receiver.has_shape(&entry.shape))?.load(receiver)
    }

    #[inline(always)]
    pub fn cached_store(&self, receiver: &Object, value: &Value) -> bool {
        let Some(detail) = self.detail() else { return false };
        let entries = &detail.borrow().entries;
        entries
            .iter()
            .find(|entry| receiver.has_shape(&entry.shape))
            .is_some_and(|entry| entry.store(receiver, value))
    }

    #[inline]
    fn cached_accessor(&self, receiver: &Object) -> Option<Value> {
        self.detail()?.borrow().entries.iter().find_map(|entry| entry.accessor(receiver))
    }

    fn remember(&self, entry: &CacheEntry) {
        let entries = &mut self.detail_or_new().borrow_mut().entries;
        match entries.iter().position(|known| known.shape == entry.shape) {
            Some(known) if entries[known] == *entry => {}
            Some(stale) => entries[stale] = entry.clone(),
            None if entries.len() < MAX_CACHE_ENTRIES => entries.push(entry.clone()),
            None => self.note(Event::Megamorphic),
        }
    }
}

type SharedEntry = Option<Box<(Key, Intent, CacheEntry)>>;

/// The cache behind every site's own, indexed by shape and key.
pub(super) struct SharedCache(RefCell<Vec<SharedEntry>>);

impl SharedCache {
    pub fn new() -> SharedCache {
        SharedCache(RefCell::new(vec![None; SHARED_ENTRIES]))
    }

    pub fn clear(&self) {
        self.0.borrow_mut().iter_mut().filter(|entry| entry.is_some()).for_each(|entry| *entry = None);
    }

    /// Runs `action` on an entry that applies to the receiver now. It must run no script.
    #[inline]
    fn with_entry<T>(
        &self,
        receiver: &Object,
        key: &Key,
        intent: Intent,
        action: impl FnOnce(&CacheEntry) -> T,
    ) -> Option<T> {
        let hash = (receiver.shape_address() ^ key.address().rotate_left(7)) as u64 + intent as u64;
        let index = (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % SHARED_ENTRIES;
        let place = &mut self.0.borrow_mut()[index];
        if let Some((known_key, known_intent, entry)) = place.as_deref()
            && (known_key, *known_intent) == (key, intent)
            && entry.holder(receiver).is_some()
        {
            return Some(action(entry));
        }
        let entry = CacheEntry::plan(&receiver.shape(), key, intent)?;
        Some(action(&place.insert(Box::new((key.clone(), intent, entry))).2))
    }
}

impl Realm {
    /// Gets a named property through the shared cache, and teaches the site, if there is one.
    pub(super) fn get_named(
        &self,
        site: Option<&Site>,
        receiver: &Object,
        key: &Key,
    ) -> Result<Value, Throw> {
        if key.is_made_lazily() {
            self.make_lazy_properties(receiver);
        }
        let loaded = self.shared_cache.with_entry(receiver, key, Intent::Get, |entry| {
            site.inspect(|site| site.remember(entry));
            entry.load(receiver).ok_or_else(|| entry.accessor(receiver))
        });
        match loaded {
            Some(Ok(value)) => return Ok(value),
            Some(Err(Some(getter))) => return self.call(&getter, receiver.as_value(), &[]),
            Some(Err(None)) => {}
            None => _ = site.inspect(|site| site.note(Event::Uncacheable)),
        }
        self.get_from(receiver, &key.into(), receiver.as_value())
    }

    /// Stores a named property through the shared cache, if it can, and teaches the site.
    pub(super) fn store_named(
        &self,
        site: &Site,
        receiver: &Object,
        key: &Key,
        value: &Value,
        intent: Intent,
    ) -> Result<bool, Throw> {
        if let Some(setter) = site.cached_accessor(receiver) {
            return self.call(&setter, receiver.as_value(), std::slice::from_ref(value)).map(|_| true);
        }
        self.make_lazy_properties(receiver);
        let stored = self.shared_cache.with_entry(receiver, key, intent, |entry| {
            site.remember(entry);
            (entry.store(receiver, value), entry.accessor(receiver))
        });
        match stored {
            Some((_, Some(setter))) => {
                self.call(&setter, receiver.as_value(), std::slice::from_ref(value)).map(|_| true)
            }
            Some((is_stored, None)) => Ok(is_stored),
            None => {
                site.note(Event::Uncacheable);
                Ok(false)
            }
        }
    }
}
