//! The internal methods of a proxy: each calls a trap, and then checks its answer against the target.

use rustc_hash::FxHashSet;

use super::heap::{Field, Flavor, internal_slots};
use super::{Class, Descriptor, Invocation, Object, Property, PropertyKey, Realm, Throw, Value};

internal_slots! {
    pub struct Proxy {
        /// This and the handler are `undefined` once the proxy is revoked.
        target: Field,
        handler: Field,
        pub is_constructor: std::cell::Cell<bool>,
    }
}

impl Proxy {
    pub fn revoke(&self) {
        self.target.take();
        self.handler.take();
    }
}

/// A trap that the handler has.
struct Trap<'r> {
    realm: &'r Realm,
    name: &'static str,
    function: Value,
    handler: Value,
    target: Object,
}

impl Trap<'_> {
    /// Calls it with the target, and then these.
    fn call(&self, rest: &[Value]) -> Result<Value, Throw> {
        self.realm.call(&self.function, &self.handler, &[&[self.target.clone().into()], rest].concat())
    }

    fn check(&self, is_consistent: bool) -> Result<(), Throw> {
        if is_consistent {
            return Ok(());
        }
        Err(self.realm.type_error(format!("the proxy's {} trap contradicts its target", self.name)))
    }

    /// The target's property, if it can never be deleted or change its kind.
    fn fixed_property(&self, key: &PropertyKey) -> Result<Option<Property>, Throw> {
        Ok(self.realm.get_own(&self.target, key)?.filter(|own| !own.attributes.configurable()))
    }

    /// The trap has said that the property is not there.
    fn check_absent(&self, own: Option<Property>) -> Result<(), Throw> {
        let Some(own) = own else { return Ok(()) };
        self.check(own.attributes.configurable() && self.realm.is_extensible(&self.target)?)
    }
}

impl Realm {
    /// `ProxyCreate`.
    pub(super) fn new_proxy(&self, target: &Value, handler: &Value) -> Result<Object, Throw> {
        let (target, handler) = (self.object(target)?, self.object(handler)?);
        let class = if target.is_callable() { Class::Function } else { Class::Ordinary };
        let proxy = Object::with_room(&self.root_shape(class, Flavor::Proxy, None), 0, 0);
        proxy.set_plain_to_append(false);
        self.instanceof_is_ordinary.set(false);
        Ok(proxy.with_slots(Proxy {
            target: Field::new(target.clone()),
            handler: Field::new(handler.clone()),
            is_constructor: target.is_constructor().into(),
        }))
    }

    fn target_and_handler(&self, proxy: &Object) -> Result<(Object, Value), Throw> {
        let parts = proxy
            .slots::<Proxy>()
            .and_then(|it| Some((it.target.get().as_object()?.clone(), it.handler.get())));
        parts.ok_or_else(|| self.type_error("the proxy has been revoked"))
    }

    /// `IsArray`.
    pub(super) fn is_array(&self, value: &Value) -> Result<bool, Throw> {
        let Some(mut object) = value.as_object().filter(|object| object.is_proxy()).cloned() else {
            return Ok(value.as_object().is_some_and(|object| object.class() == Class::Array));
        };
        while object.is_proxy() {
            object = self.target_and_handler(&object)?.0;
        }
        Ok(object.class() == Class::Array)
    }

    /// Runs `trapped` if the handler has the trap, and else `forward` on the target.
    fn trap<T>(
        &self,
        proxy: &Object,
        name: &'static str,
        forward: impl FnOnce(&Object) -> Result<T, Throw>,
        trapped: impl FnOnce(&Trap) -> Result<T, Throw>,
    ) -> Result<T, Throw> {
        self.nested(|| {
            let (target, handler) = self.target_and_handler(proxy)?;
            match self.get_method(&handler, &name.into())? {
                Some(function) => trapped(&Trap { realm: self, name, function, handler, target }),
                None => forward(&target),
            }
        })
    }

    pub(super) fn proxy_prototype(&self, proxy: &Object) -> Result<Option<Object>, Throw> {
        self.trap(
            proxy,
            "getPrototypeOf",
            |target| self.prototype_of(target),
            |trap| {
                let prototype = self.prototype_or_null(&trap.call(&[])?)?.cloned();
                trap.check(
                    self.is_extensible(&trap.target)? || self.prototype_of(&trap.target)? == prototype,
                )?;
                Ok(prototype)
            },
        )
    }

    pub(super) fn proxy_set_prototype(
        &self,
        proxy: &Object,
        prototype: Option<&Object>,
    ) -> Result<bool, Throw> {
        self.trap(
            proxy,
            "setPrototypeOf",
            |target| self.set_prototype(target, prototype),
            |trap| {
                let is_set = trap.call(&[prototype.cloned().into()])?.is_truthy();
                trap.check(
                    !is_set
                        || self.is_extensible(&trap.target)?
                        || self.prototype_of(&trap.target)?.as_ref() == prototype,
                )?;
                Ok(is_set)
            },
        )
    }

    pub(super) fn proxy_is_extensible(&self, proxy: &Object) -> Result<bool, Throw> {
        self.trap(
            proxy,
            "isExtensible",
            |target| self.is_extensible(target),
            |trap| {
                let answer = trap.call(&[])?.is_truthy();
                trap.check(answer == self.is_extensible(&trap.target)?)?;
                Ok(answer)
            },
        )
    }

    pub(super) fn proxy_prevent_extensions(&self, proxy: &Object) -> Result<bool, Throw> {
        self.trap(
            proxy,
            "preventExtensions",
            |target| self.prevent_extensions(target),
            |trap| {
                let is_prevented = trap.call(&[])?.is_truthy();
                trap.check(!is_prevented || !self.is_extensible(&trap.target)?)?;
                Ok(is_prevented)
            },
        )
    }

    pub(super) fn proxy_get_own(&self, proxy: &Object, key: &PropertyKey) -> Result<Option<Property>, Throw> {
        self.trap(
            proxy,
            "getOwnPropertyDescriptor",
            |target| self.get_own(target, key),
            |trap| {
                let answer = trap.call(&[key.to_value()])?;
                trap.check(answer.is_object() || answer.is_undefined())?;
                let own = self.get_own(&trap.target, key)?;
                if answer.is_undefined() {
                    return trap.check_absent(own).map(|()| None);
                }
                let is_extensible = self.is_extensible(&trap.target)?;
                let claimed =
                    self.to_descriptor(&answer)?.apply_to(None).expect("a new property may be anything");
                trap.check(is_compatible(&Descriptor::of(claimed.clone()), own.as_ref(), is_extensible))?;
                if !claimed.attributes.configurable() {
                    trap.check(own.is_some_and(|own| {
                        !own.attributes.configurable()
                            && own.attributes.writable() == claimed.attributes.writable()
                    }))?;
                }
                Ok(Some(claimed))
            },
        )
    }

    pub(super) fn proxy_define(
        &self,
        proxy: &Object,
        key: &PropertyKey,
        descriptor: &Descriptor,
    ) -> Result<bool, Throw> {
        self.trap(
            proxy,
            "defineProperty",
            |target| self.define_own(target, key, descriptor),
            |trap| {
                if !trap.call(&[key.to_value(), self.describe(descriptor.clone())])?.is_truthy() {
                    return Ok(false);
                }
                let own = self.get_own(&trap.target, key)?;
                trap.check(is_compatible(descriptor, own.as_ref(), self.is_extensible(&trap.target)?))?;
                trap.check(match own.filter(|own| !own.attributes.configurable()) {
                    Some(fixed) => !fixed.attributes.writable() || descriptor.writable != Some(false),
                    None => descriptor.configurable != Some(false),
                })?;
                Ok(true)
            },
        )
    }

    pub(super) fn proxy_has(&self, proxy: &Object, key: &PropertyKey) -> Result<bool, Throw> {
        self.trap(
            proxy,
            "has",
            |target| self.has_property(target, key),
            |trap| {
                let has = trap.call(&[key.to_value()])?.is_truthy();
                if !has {
                    trap.check_absent(self.get_own(&trap.target, key)?)?;
                }
                Ok(has)
            },
        )
    }

    pub(super) fn proxy_get(
        &self,
        proxy: &Object,
        key: &PropertyKey,
        receiver: &Value,
    ) -> Result<Value, Throw> {
        self.trap(
            proxy,
            "get",
            |target| self.get_from(target, key, receiver),
            |trap| {
                let value = trap.call(&[key.to_value(), receiver.clone()])?;
                trap.check(match trap.fixed_property(key)? {
                    Some(own) if own.attributes.is_accessor() => {
                        !own.value.is_undefined() || value.is_undefined()
                    }
                    Some(own) => own.attributes.writable() || own.value == value,
                    None => true,
                })?;
                Ok(value)
            },
        )
    }

    pub(super) fn proxy_set(
        &self,
        proxy: &Object,
        key: &PropertyKey,
        value: &Value,
        receiver: &Value,
    ) -> Result<bool, Throw> {
        self.trap(
            proxy,
            "set",
            |target| self.set(target, key, value, receiver),
            |trap| {
                if !trap.call(&[key.to_value(), value.clone(), receiver.clone()])?.is_truthy() {
                    return Ok(false);
                }
                trap.check(match trap.fixed_property(key)? {
                    Some(own) if own.attributes.is_accessor() => !own.setter.is_undefined(),
                    Some(own) => own.attributes.writable() || own.value == *value,
                    None => true,
                })?;
                Ok(true)
            },
        )
    }

    pub(super) fn proxy_delete(&self, proxy: &Object, key: &PropertyKey) -> Result<bool, Throw> {
        self.trap(
            proxy,
            "deleteProperty",
            |target| self.delete(target, key),
            |trap| {
                let is_gone = trap.call(&[key.to_value()])?.is_truthy();
                if is_gone {
                    trap.check_absent(self.get_own(&trap.target, key)?)?;
                }
                Ok(is_gone)
            },
        )
    }

    pub(super) fn proxy_keys(&self, proxy: &Object) -> Result<Vec<PropertyKey>, Throw> {
        self.trap(
            proxy,
            "ownKeys",
            |target| self.keys_of(target),
            |trap| {
                let answer = trap.call(&[])?;
                let list = self.object(&answer)?;
                let mut keys = Vec::new();
                let length = self.length_of(list)?;
                self.check_room((length as usize).saturating_mul(2 * size_of::<PropertyKey>()))?;
                for index in 0..length {
                    self.poll_or_throw()?;
                    let key = self.get_index(list, index)?;
                    if key.as_string().is_none() && key.as_symbol().is_none() {
                        return Err(self.not_a(&key, "property key"));
                    }
                    keys.push(self.to_property_key(&key)?);
                }
                let mut unmatched: FxHashSet<&PropertyKey> = keys.iter().collect();
                trap.check(unmatched.len() == keys.len())?;
                let is_extensible = self.is_extensible(&trap.target)?;
                let mut has_all_needed = true;
                for key in self.keys_of(&trap.target)? {
                    let is_needed = trap.fixed_property(&key)?.is_some() || !is_extensible;
                    has_all_needed &= unmatched.remove(&key) || !is_needed;
                }
                trap.check(has_all_needed && (is_extensible || unmatched.is_empty()))?;
                Ok(keys)
            },
        )
    }

    /// `[[Call]]` or `[[Construct]]`.
    pub(super) fn enter_proxy(&self, invocation: &Invocation) -> Result<Value, Throw> {
        let Invocation { callee, this, new_target, arguments } = *invocation;
        let list = || Value::from(self.new_array(arguments));
        if new_target.is_undefined() {
            let forward = |target: &Object| self.call(target.as_value(), this, arguments);
            return self.trap(callee, "apply", forward, |trap| trap.call(&[this.clone(), list()]));
        }
        self.trap(
            callee,
            "construct",
            |target| self.construct(target.as_value(), arguments, new_target),
            |trap| Ok(self.object(&trap.call(&[list(), new_target.clone()])?)?.clone().into()),
        )
    }
}

/// `IsCompatiblePropertyDescriptor`.
fn is_compatible(descriptor: &Descriptor, own: Option<&Property>, is_extensible: bool) -> bool {
    if own.is_some() { descriptor.apply_to(own).is_some() } else { is_extensible }
}
