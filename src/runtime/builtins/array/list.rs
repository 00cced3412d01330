//! What the methods of arrays work on: any object with a `length`, read once.

use std::ops::Range;

use crate::runtime::builtins::Standard;
use crate::runtime::{Class, Invocation, MAX_DENSE_LENGTH, MAX_SAFE_INTEGER, Object, Realm, Throw, Value};

/// Each access polls, so a method that loops over a list can be interrupted.
pub struct List<'r> {
    pub realm: &'r Realm,
    pub object: Object,
    pub length: u64,
}

impl<'r> List<'r> {
    pub fn of(realm: &'r Realm, object: Object) -> Result<Self, Throw> {
        Ok(List { realm, length: realm.length_of(&object)?, object })
    }

    /// A new array, to append to.
    pub fn empty(realm: &'r Realm) -> Self {
        List { realm, object: realm.new_array(&[]), length: 0 }
    }

    /// The receiver of a method of `Array.prototype`, or if `TYPED`, of the typed arrays' prototype.
    pub fn this<const TYPED: bool>(realm: &'r Realm, call: &Invocation) -> Result<Self, Throw> {
        if TYPED { List::typed(realm, call.this) } else { List::of(realm, realm.to_object(call.this)?) }
    }

    fn typed(realm: &'r Realm, value: &Value) -> Result<Self, Throw> {
        let array = value.as_object().filter(|object| object.element_type().is_some());
        let object = array.ok_or_else(|| realm.not_a(value, "typed array"))?.clone();
        Ok(List { realm, length: object.length().into(), object })
    }

    /// `ArrayCreate`.
    pub fn new_array(realm: &'r Realm, length: u64, prototype: &Object) -> Result<Self, Throw> {
        let checked = u32::try_from(length).map_err(|_| realm.range_error("invalid array length"))?;
        Ok(List { realm, object: realm.new_array_of_length(checked, prototype), length })
    }

    /// What a constructor makes of a length.
    pub fn construct(realm: &'r Realm, constructor: &Value, length: u64) -> Result<Self, Throw> {
        let made = realm.construct(constructor, &[number(length)], constructor)?;
        Ok(List { realm, object: realm.to_object(&made)?, length })
    }

    /// The constructor of the lists that are made from this one, unless they are plain arrays.
    pub fn species(&self) -> Result<Option<Value>, Throw> {
        let realm = self.realm;
        if !realm.is_array(self.object.as_value())? {
            return Ok(None);
        }
        let mut species = realm.get_named(None, &self.object, &realm.names.constructor)?;
        if let Some(constructor) = species.as_object() {
            species = Some(realm.get_named(None, constructor, &realm.symbols.species)?)
                .filter(|it| !it.is_null())
                .unwrap_or_default();
        }
        let is_standard = species.as_object() == Some(realm.standard(Standard::ArrayConstructor));
        Ok((!is_standard && !species.is_undefined()).then_some(species))
    }

    pub fn of_species(realm: &'r Realm, species: Option<Value>, length: u64) -> Result<Self, Throw> {
        match species {
            Some(species) => List::construct(realm, &species, length),
            None => List::new_array(realm, length, &realm.prototypes.array),
        }
    }

    /// `ArraySpeciesCreate`.
    pub fn similar(&self, length: u64) -> Result<Self, Throw> {
        List::of_species(self.realm, self.species()?, length)
    }

    /// `TypedArraySpeciesCreate`.
    pub fn similar_typed(&self, length: u64) -> Result<Self, Throw> {
        Ok(List { object: self.realm.typed_array_of_species(&self.object, length)?, length, ..*self })
    }

    /// What the methods that copy give: a plain array, or a typed array of the same type.
    pub fn blank_copy<const TYPED: bool>(&self, length: u64) -> Result<Self, Throw> {
        if TYPED {
            return Ok(List {
                object: self.realm.typed_array_of_same_type(&self.object, length)?,
                length,
                ..*self
            });
        }
        List::new_array(self.realm, length, &self.realm.prototypes.array)
    }

    /// Whether this is an array that is nothing but `length` dense elements.
    pub fn is_dense(&self) -> bool {
        self.object.class() == Class::Array
            && self.realm.has_only_dense_elements(&self.object)
            && u64::from(self.object.dense_length()) == self.length
            && u64::from(self.object.length()) == self.length
    }

    /// The indices in a range, less any long runs of holes. Each step sees the object as it is then.
    pub fn indices(&self, range: Range<u64>) -> Indices<'_> {
        Indices { list: self, range }
    }

    pub fn get(&self, index: u64) -> Result<Value, Throw> {
        self.realm.poll_or_throw()?;
        self.realm.get_index(&self.object, index)
    }

    /// The element, unless it is a hole.
    #[inline(always)]
    pub fn element(&self, index: u64) -> Result<Option<Value>, Throw> {
        self.realm.poll_or_throw()?;
        match u32::try_from(index).ok().and_then(|index| self.object.dense_element(index)) {
            None => self.element_elsewhere(index),
            dense => Ok(dense),
        }
    }

    #[inline(never)]
    fn element_elsewhere(&self, index: u64) -> Result<Option<Value>, Throw> {
        if self.realm.has_property(&self.object, &index.into())? {
            self.get(index).map(Some)
        } else {
            Ok(None)
        }
    }

    pub fn set(&self, index: u64, value: &Value) -> Result<(), Throw> {
        self.realm.poll_or_throw()?;
        self.realm.set_index(&self.object, index, value)
    }

    /// Sets the element, or makes it a hole.
    pub fn set_or_delete(&self, index: u64, value: Option<Value>) -> Result<(), Throw> {
        match value {
            Some(value) => self.set(index, &value),
            None if self.realm.delete(&self.object, &index.into())? => self.realm.poll(),
            None => Err(self.realm.type_error(format!("cannot delete property '{index}'"))),
        }
    }

    /// Gives a new list an element, whatever its prototype may say.
    #[inline]
    pub fn create(&self, index: u64, value: Value) -> Result<(), Throw> {
        self.realm.poll_or_throw()?;
        if u32::try_from(index).is_ok_and(|index| self.realm.try_store_dense(&self.object, index, &value)) {
            return Ok(());
        }
        self.realm.create_data_property(&self.object, &index.into(), value)
    }

    /// Adds an element after the last one that `length` counts.
    pub fn append(&mut self, value: Value) -> Result<(), Throw> {
        self.length += 1;
        self.create(self.length - 1, value)
    }

    pub fn set_length(&self, length: u64) -> Result<(), Throw> {
        if self.is_dense() && length == self.length {
            return Ok(());
        }
        self.realm.put(self.object.as_value(), &(&self.realm.names.length).into(), &number(length), true)
    }

    /// The length after this many more elements.
    pub fn grown(&self, added: u64) -> Result<u64, Throw> {
        let length = self.length + added;
        if length > MAX_SAFE_INTEGER {
            Err(self.realm.type_error("the list would be too long"))
        } else {
            Ok(length)
        }
    }

    /// Copies elements, and holes, into another list.
    pub fn copy_into(&self, range: Range<u64>, target: &List, at: u64) -> Result<(), Throw> {
        let end = at + range.end.saturating_sub(range.start);
        if self.is_dense()
            && self.realm.has_only_dense_elements(&target.object)
            && end <= MAX_DENSE_LENGTH.into()
        {
            let source = range.clone().map(|index| self.object.dense_element(index as u32));
            for (index, value) in (at as u32..).zip(source) {
                value.into_iter().for_each(|value| target.object.store_dense(index, value));
            }
            return self.realm.poll_or_throw();
        }
        for index in self.indices(range.clone()) {
            if let Some(value) = self.element(index)? {
                target.create(at + index - range.start, value)?;
            }
        }
        Ok(())
    }

    pub fn relative(&self, index: &Value, default: u64) -> Result<u64, Throw> {
        self.realm.to_relative_index(index, self.length, default)
    }

    /// The indices in a range that a sparse element has, unless anything else might have one too.
    #[inline(never)]
    fn sparse_bounds(&self, range: &Range<u64>) -> Option<Range<u64>> {
        if !matches!(self.object.class(), Class::Array | Class::Ordinary)
            || !self.realm.has_no_indexed_prototypes()
            || self.object.is_proxy()
            || self.object.element_type().is_some()
        {
            return None;
        }
        // Past this, an index is a name.
        let range = u32::try_from(range.start).ok()?..u32::try_from(range.end).ok()?;
        let Some(extra) = self.object.extra().map(|extra| extra.borrow()) else { return Some(0..0) };
        let mut indices = extra.sparse.range(range).map(|(&index, _)| u64::from(index));
        Some(indices.next().map_or(0..0, |first| first..indices.next_back().unwrap_or(first) + 1))
    }
}

#[inline]
pub fn number(index: u64) -> Value {
    i32::try_from(index).map_or_else(|_| Value::number(index as f64), Value::int32)
}

pub struct Indices<'l> {
    list: &'l List<'l>,
    range: Range<u64>,
}

impl Indices<'_> {
    /// The sparse elements that are left, if `index` is past the dense ones.
    #[inline]
    fn sparse_around(&self, index: u64) -> Option<Range<u64>> {
        let is_sparse = !self.range.is_empty() && index >= self.list.object.dense_length().into();
        is_sparse.then(|| self.list.sparse_bounds(&self.range))?
    }
}

impl Iterator for Indices<'_> {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        if let Some(sparse) = self.sparse_around(self.range.start) {
            self.range.start = if sparse.is_empty() { self.range.end } else { sparse.start };
        }
        self.range.next()
    }
}

impl DoubleEndedIterator for Indices<'_> {
    fn next_back(&mut self) -> Option<u64> {
        if let Some(sparse) = self.sparse_around(self.range.end.saturating_sub(1)) {
            self.range.end = sparse.end.max(self.list.object.dense_length().into());
        }
        self.range.next_back()
    }
}
