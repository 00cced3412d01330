//! Global bindings: one for each name, at an address that never changes.
//!
//! A name can be a property of the global object, a `let`, `const` or `class`, or both at once.
//! Whichever a script would see sits in `value`, if it is plain data.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::{Attributes, Code, Key, Object, Property, PropertyKey, Realm, Throw, Value};
use crate::bytecode::{DeclarationKind, RESERVED_PREFIX};

#[repr(C)]
pub struct Global {
    /// A hole if the quick path does not apply, and uninitialized in the temporal dead zone.
    pub(super) value: Cell<Value>,
    pub(super) writable: Cell<bool>,
    /// Whether a value other than `undefined` has been overwritten. It only guides the optimizer.
    varies: Cell<bool>,
    name: Key,
    is_lexical: Cell<bool>,
    is_declared_var: Cell<bool>,
    /// Orders the global object's properties.
    age: Cell<u64>,
    /// The global object's property. When its value is in `value`, the copy here is `undefined`.
    property: RefCell<Option<Property>>,
}

impl Global {
    pub fn name(&self) -> &Key {
        &self.name
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }

    /// The raw contents, which may be magic.
    #[inline]
    pub fn value(&self) -> Value {
        let value = self.value.take();
        self.value.set(value.clone());
        value
    }

    /// Stores raw contents, and gives the old ones back.
    #[inline]
    pub fn replace(&self, value: Value) -> Value {
        let old = self.value.replace(value);
        self.note_overwritten(&old);
        old
    }

    #[inline]
    fn note_overwritten(&self, old: &Value) {
        self.varies.update(|varies| varies || !(old.is_undefined() || old.is_magic()));
    }

    /// For a store that compiled code will make, unseen.
    pub fn expect_stores(&self) {
        self.varies.set(true);
    }

    /// The object that the global has held since it was first given a value, as far as is known.
    pub fn steady_object(&self) -> Option<Object> {
        self.value().as_object().filter(|_| !self.varies.get()).cloned()
    }

    #[inline]
    pub fn is_writable(&self) -> bool {
        self.writable.get()
    }

    /// The quick path of `GetGlobal` and `ProbeGlobal`.
    #[inline]
    pub fn load(&self) -> Option<Value> {
        Some(self.value()).filter(|value| !value.is_magic())
    }

    /// The quick path of `SetGlobal`.
    #[inline]
    pub fn store(&self, value: &Value) -> bool {
        let old = self.value.take();
        let applies = self.writable.get() && !old.is_magic();
        self.note_overwritten(&old);
        self.value.set(if applies { value.clone() } else { old });
        applies
    }

    fn holds(&self, property: &Property) -> bool {
        !self.is_lexical.get() && !property.attributes.is_accessor()
    }

    pub(super) fn property(&self) -> Option<Property> {
        let mut property = self.property.borrow().clone()?;
        if self.holds(&property) {
            property.value = self.value();
        }
        Some(property)
    }

    pub(super) fn set_property(&self, mut property: Option<Property>) {
        if !self.is_lexical.get() {
            let held = property.as_mut().filter(|property| self.holds(property));
            self.writable.set(held.as_ref().is_some_and(|property| property.attributes.writable()));
            self.replace(held.map_or(Value::HOLE, |property| std::mem::take(&mut property.value)));
        }
        self.is_declared_var.update(|declared| declared && property.is_some());
        self.property.replace(property);
    }

    pub(super) fn clear(&self) {
        self.value.set(Value::HOLE);
        self.property.take();
    }
}

impl Realm {
    /// The binding for this name, whether or not anything is bound to it yet.
    pub fn global(&self, name: &Key) -> Rc<Global> {
        if let Some(known) = self.globals.borrow().get(name) {
            return known.clone();
        }
        self.require_global(name);
        let new = || Global {
            value: Cell::new(Value::HOLE),
            writable: Cell::new(false),
            varies: Cell::new(false),
            name: name.clone(),
            is_lexical: Cell::new(false),
            is_declared_var: Cell::new(false),
            age: Cell::new(0),
            property: RefCell::new(None),
        };
        self.globals.borrow_mut().entry(name.clone()).or_insert_with(|| Rc::new(new())).clone()
    }

    pub(super) fn global_property(&self, name: &Key) -> Option<Property> {
        if !self.globals.borrow().contains_key(name) {
            self.require_global(name);
        }
        self.globals.borrow().get(name)?.property()
    }

    pub(super) fn write_global_property(&self, name: &Key, property: Property) {
        let global = self.global(name);
        if global.property.borrow().is_none() {
            global.age.set(self.next_global_age());
        }
        global.set_property(Some(property));
    }

    fn next_global_age(&self) -> u64 {
        self.global_age.replace(self.global_age.get() + 1)
    }

    fn globals_by_age(&self, wanted: impl Fn(&Global) -> bool) -> Vec<Rc<Global>> {
        let mut globals: Vec<_> =
            self.globals.borrow().values().filter(|global| wanted(global)).cloned().collect();
        globals.sort_by_key(|global| global.age.get());
        globals
    }

    pub(super) fn global_property_names(&self) -> Vec<Key> {
        self.require_whole_library();
        let globals = self.globals_by_age(|global| global.property.borrow().is_some());
        globals.iter().map(|global| global.name.clone()).collect()
    }

    /// The bindings that scripts have made, oldest first: the lexical ones and the enumerable ones.
    pub fn script_globals(&self) -> Vec<Rc<Global>> {
        self.globals_by_age(|global| {
            let is_reserved = global.name.as_string().units().first() == Some(&(RESERVED_PREFIX as u16));
            global.is_lexical.get() && !is_reserved
                || global.property().is_some_and(|own| own.attributes.enumerable())
        })
    }

    /// Sets a constant that only bytecode can name.
    pub(super) fn set_reserved_global(&self, name: &str, value: Value) {
        let global = self.global(&name.into());
        global.is_lexical.set(true);
        global.replace(value);
    }

    /// `GlobalDeclarationInstantiation`: nothing is created unless everything can be.
    pub(super) fn declare_globals(&self, code: &Code, can_be_deleted: bool) -> Result<(), Throw> {
        let declarations =
            || code.function.declarations.iter().map(|it| (it.kind, code.global(self, it.name)));
        let variable = Attributes::WRITABLE | Attributes::ENUMERABLE;
        for (kind, global) in declarations() {
            let attributes = global.property().map(|property| property.attributes);
            let is_fixed = attributes.is_some_and(|attributes| !attributes.configurable());
            let is_lexical = matches!(kind, DeclarationKind::Let | DeclarationKind::Const);
            if global.is_lexical.get() || is_lexical && (is_fixed || global.is_declared_var.get()) {
                return Err(self.syntax_error(format!("{} has already been declared", global.name)));
            }
            if !is_lexical && attributes.is_none() && !self.global_object.is_extensible()
                || kind == DeclarationKind::Function && is_fixed && attributes != Some(variable)
            {
                return Err(self.type_error(format!("cannot declare the global {}", global.name)));
            }
        }
        for (kind, global) in declarations() {
            let property = global.property();
            if matches!(kind, DeclarationKind::Let | DeclarationKind::Const) {
                if property.is_none() {
                    global.age.set(self.next_global_age());
                }
                global.is_lexical.set(true);
                global.set_property(property);
                global.value.set(Value::UNINITIALIZED);
                global.writable.set(kind == DeclarationKind::Let);
                continue;
            }
            if property.is_none_or(|old| kind == DeclarationKind::Function && old.attributes.configurable()) {
                let attributes = variable.with(Attributes::CONFIGURABLE, can_be_deleted);
                self.write_global_property(&global.name, Property::data(Value::UNDEFINED, attributes));
            }
            global.is_declared_var.update(|declared| declared || !can_be_deleted);
        }
        Ok(())
    }

    /// `None` if nothing has the name.
    pub(super) fn read_global(&self, global: &Global) -> Result<Option<Value>, Throw> {
        if let Some(value) = global.load() {
            return Ok(Some(value));
        }
        if global.is_lexical.get() {
            return Err(self.uninitialized_error(&global.name));
        }
        let (object, key) = (&self.global_object, PropertyKey::from(&global.name));
        self.has_property(object, &key)?.then(|| self.get(object.as_value(), &key)).transpose()
    }

    pub(super) fn write_global(&self, global: &Global, value: &Value, strict: bool) -> Result<(), Throw> {
        if global.store(value) {
            return Ok(());
        }
        if global.is_lexical.get() {
            return Err(match global.load() {
                None => self.uninitialized_error(&global.name),
                Some(_) => self.type_error(format!("assignment to the constant {}", global.name)),
            });
        }
        let key = PropertyKey::from(&global.name);
        if strict && !self.has_property(&self.global_object, &key)? {
            return Err(self.reference_error(format!("{} is not defined", global.name)));
        }
        self.put(self.global_object.as_value(), &key, value, strict)
    }

    pub(super) fn initialize_global(&self, global: &Global, value: &Value) -> Result<(), Throw> {
        if global.is_lexical.get() {
            global.replace(value.clone());
            return Ok(());
        }
        self.write_global(global, value, false)
    }

    pub(super) fn delete_global(&self, global: &Global) -> Result<bool, Throw> {
        Ok(!global.is_lexical.get() && self.delete(&self.global_object, &(&global.name).into())?)
    }

    pub(super) fn uninitialized_error(&self, name: &Key) -> Throw {
        self.reference_error(format!("cannot access {name} before it is initialized"))
    }
}
