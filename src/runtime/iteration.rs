//! The iterator protocol, from the side of whatever consumes the values.

use std::cell::Cell;

use super::builtins::{List, Standard, origin_of};
use super::heap::internal_slots;
use super::promise::Capability;
use super::throw::{Outcome, catch};
use super::{Attributes, Class, Key, Object, Realm, Throw, Value};
use crate::bytecode::{ARRAY_VALUES_NAME, Resumption};

/// Takes a step of one of the library's iterators, with no result object. It is given the iterator.
pub type Stepper = fn(&Realm, &Value) -> Result<Option<Value>, Throw>;

internal_slots! {
    pub struct IteratorRecord {
        iterator: Value,
        next: Value,
        /// There if `next` is the library's own, which no script can tell from this.
        stepper: Cell<Option<Stepper>>,
        is_done: Cell<bool>,
        /// Whether it stands for what `CreateAsyncFromSyncIterator` makes, which no script can see.
        is_from_sync: Cell<bool>,
    }
}

impl IteratorRecord {
    pub fn into_value(self, realm: &Realm) -> Value {
        realm.new_object_of(Class::Enumerator, None).with_slots(self).into()
    }

    /// `IteratorStepValue`.
    pub fn step(&self, realm: &Realm) -> Result<Option<Value>, Throw> {
        self.advance(realm, true)
    }

    pub fn skip(&self, realm: &Realm) -> Result<(), Throw> {
        self.advance(realm, false).map(drop)
    }

    /// A step that throws leaves the record done, so that nothing closes the iterator.
    fn advance(&self, realm: &Realm, reads_value: bool) -> Result<Option<Value>, Throw> {
        if self.is_done.replace(true) {
            return Ok(None);
        }
        let value = match self.stepper.get() {
            Some(stepper) => realm.nested(|| stepper(realm, &self.iterator))?,
            None => realm.unpack_result(&realm.call(&self.next, &self.iterator, &[])?, reads_value)?,
        };
        self.is_done.set(value.is_none());
        Ok(value)
    }

    pub fn rest(&self, realm: &Realm) -> Result<Object, Throw> {
        let mut list = List::empty(realm);
        while let Some(value) = self.step(realm)? {
            list.append(value)?;
        }
        Ok(list.object)
    }

    /// `IteratorClose`, after a normal completion.
    pub fn close(&self, realm: &Realm) -> Result<(), Throw> {
        if !self.is_done.replace(true)
            && let Some(method) = realm.get_method(&self.iterator, &realm.names.r#return)?
        {
            realm.object(&realm.call(&method, &self.iterator, &[])?)?;
        }
        Ok(())
    }

    /// `IteratorClose`, after a throw, which wins over any exception from the iterator.
    pub fn abort(&self, realm: &Realm, throw: Throw) -> Throw {
        if throw.catchable().is_none() {
            return throw;
        }
        catch(self.close(realm)).err().unwrap_or(throw)
    }

    /// Visits the values that are left, and closes the iterator if `visit` throws.
    pub fn for_each(
        &self,
        realm: &Realm,
        mut visit: impl FnMut(Value) -> Result<(), Throw>,
    ) -> Result<(), Throw> {
        while let Some(value) = self.step(realm)? {
            visit(value).map_err(|throw| self.abort(realm, throw))?;
        }
        Ok(())
    }

    /// `None` if the iterator lacks the method.
    fn call(&self, realm: &Realm, method: Resumption, arguments: &[Value]) -> Result<Option<Value>, Throw> {
        let function = match method {
            Resumption::Next => Some(self.next.clone()),
            Resumption::Throw => realm.get_method(&self.iterator, &"throw".into())?,
            Resumption::Return => realm.get_method(&self.iterator, &realm.names.r#return)?,
        };
        function.map(|function| realm.call(&function, &self.iterator, arguments)).transpose()
    }
}

impl Realm {
    /// `CreateIteratorResultObject`.
    pub(super) fn iterator_result(&self, value: Value, is_done: bool) -> Value {
        let result = self.new_object();
        self.define(&result, &self.names.value, value, Attributes::PLAIN);
        self.define(&result, &self.names.done, is_done, Attributes::PLAIN);
        result.into()
    }

    /// `None` if the result says that the iterator is done.
    pub(super) fn unpack_result(&self, result: &Value, reads_value: bool) -> Result<Option<Value>, Throw> {
        let result = result.as_object().ok_or_else(|| self.not_a(result, "result of an iterator"))?;
        if self.get_named(None, result, &self.names.done)?.is_truthy() {
            return Ok(None);
        }
        Ok(Some(if reads_value {
            self.get_named(None, result, &self.names.value)?
        } else {
            Value::UNDEFINED
        }))
    }

    /// Ends walking by index for good, if the object is the prototype of array iterators. That one is a
    /// dictionary, so no cache and no compiled code changes it without coming here.
    #[inline]
    pub(super) fn note_change(&self, object: &Object) {
        if self.library.existing(Standard::ArrayIterator) == Some(object)
            && !self.library.array_iterator_has_changed.replace(true)
        {
            self.set_reserved_global(ARRAY_VALUES_NAME, Key::symbol(None).into());
        }
    }

    /// Whether reading `length` and then an element, again and again, is what the method's iterator does.
    pub(super) fn walks_by_index(&self, iterable: &Value, method: &Value) -> bool {
        let is = |function| {
            method.as_object().is_some_and(|method| self.library.existing(function) == Some(method))
        };
        !self.library.array_iterator_has_changed.get()
            && iterable.as_object().is_some_and(|object| {
                is(Standard::ArrayValues) || object.is_typed_array() && is(Standard::TypedArrayValues)
            })
    }

    /// `GetIteratorFromMethod`.
    pub(super) fn open_iterator(&self, iterable: &Value, method: &Value) -> Result<IteratorRecord, Throw> {
        if method.as_function().is_none() {
            return Err(self.type_error(format!("{iterable:?} is not iterable")));
        }
        let iterator = self.call(method, iterable, &[])?;
        let next = self.get_named(None, self.object(&iterator)?, &self.names.next)?;
        let stepper = self.library.stepper_of(&next).into();
        Ok(IteratorRecord { iterator, next, stepper, is_done: false.into(), is_from_sync: false.into() })
    }

    /// `GetIterator`.
    pub(super) fn get_iterator(&self, iterable: &Value) -> Result<IteratorRecord, Throw> {
        self.open_iterator(iterable, &self.get_name(iterable, &self.symbols.iterator)?)
    }

    pub(super) fn iterate(
        &self,
        iterable: &Value,
        visit: impl FnMut(Value) -> Result<(), Throw>,
    ) -> Result<(), Throw> {
        self.iterate_with(iterable, &self.get_name(iterable, &self.symbols.iterator)?, visit)
    }

    /// Visits each value, and closes the iterator if `visit` throws.
    pub(super) fn iterate_with(
        &self,
        iterable: &Value,
        method: &Value,
        mut visit: impl FnMut(Value) -> Result<(), Throw>,
    ) -> Result<(), Throw> {
        let Some(items) = iterable.as_object().filter(|_| self.walks_by_index(iterable, method)) else {
            return self.open_iterator(iterable, method)?.for_each(self, visit);
        };
        let mut index = 0;
        while index < self.length_of(items)? {
            self.poll_or_throw()?;
            visit(self.get_index(items, index)?)?;
            index += 1;
        }
        Ok(())
    }

    pub(super) fn open_async_iterator(&self, iterable: &Value) -> Result<IteratorRecord, Throw> {
        if let Some(method) = self.get_method(iterable, &self.symbols.async_iterator)? {
            return self.open_iterator(iterable, &method);
        }
        Ok(IteratorRecord { is_from_sync: true.into(), ..self.get_iterator(iterable)? })
    }

    pub(super) fn iterator_record<'a>(&self, record: &'a Value) -> Result<&'a IteratorRecord, Throw> {
        self.slots_of(record, "record of an iterator")
    }

    /// The `IteratorAbort` operation. An error keeps the place where it was made.
    pub(super) fn abort_iterator(&self, record: &Value, exception: &Value) -> Throw {
        let throw = Throw::exception(exception.clone()).located(origin_of(exception));
        match record.slots::<IteratorRecord>() {
            Some(record) => record.abort(self, throw),
            None => throw,
        }
    }

    /// The `IteratorCall` operation.
    pub(super) fn call_iterator(
        &self,
        holder: &Value,
        method: &Value,
        argument: &Value,
    ) -> Result<Value, Throw> {
        let record = self.iterator_record(holder)?;
        let known = method.as_int32().and_then(|index| Resumption::ALL.get(index as usize));
        let method = *known.ok_or_else(|| self.not_a(method, "method of an iterator"))?;
        let arguments = if argument.is_hole() { &[] } else { std::slice::from_ref(argument) };
        if !record.is_from_sync.get() {
            return Ok(record.call(self, method, arguments)?.unwrap_or(Value::HOLE));
        }
        let capability = Capability::new(self);
        if let Err(exception) = catch(self.call_from_sync(holder, method, arguments, &capability.promise))? {
            capability.settle(self, Err(exception))?;
        }
        Ok(capability.promise.into())
    }

    /// The methods of `%AsyncFromSyncIteratorPrototype%`.
    fn call_from_sync(
        &self,
        holder: &Value,
        method: Resumption,
        arguments: &[Value],
        promise: &Object,
    ) -> Result<(), Throw> {
        let record = self.iterator_record(holder)?;
        let Some(result) = record.call(self, method, arguments)? else {
            if method == Resumption::Return {
                let value = arguments.first().cloned().unwrap_or_default();
                return self.resolve_promise(promise, self.iterator_result(value, true));
            }
            record.close(self)?;
            return Err(self.type_error("the iterator has no throw method"));
        };
        let is_done = self.get_named(None, self.object(&result)?, &self.names.done)?.is_truthy();
        let value = self.get_name(&result, &self.names.value)?;
        let to_close =
            if is_done || method == Resumption::Return { Value::UNDEFINED } else { holder.clone() };
        let step =
            FromSyncStep { promise: promise.clone(), is_done: is_done.into(), to_close: to_close.clone() };
        let step = self.new_object_of(Class::Ordinary, None).with_slots(step);
        match catch(self.await_value(&value, step.as_value(), finish_from_sync))? {
            Ok(()) => Ok(()),
            Err(exception) => Err(self.abort_iterator(&to_close, &exception)),
        }
    }
}

internal_slots! {
    /// A value of a synchronous iterator that `for await` is waiting for.
    struct FromSyncStep {
        promise: Object,
        is_done: Cell<bool>,
        /// The record to close if the value is rejected, or `undefined`.
        to_close: Value,
    }
}

fn finish_from_sync(realm: &Realm, step: &Value, outcome: Outcome) -> Result<(), Throw> {
    let step: &FromSyncStep = realm.slots_of(step, "step")?;
    let result = match outcome {
        Ok(value) => Ok(realm.iterator_result(value, step.is_done.get())),
        Err(exception) => Err(realm.abort_iterator(&step.to_close, &exception)),
    };
    realm.settle_promise(&step.promise, catch(result)?)
}
