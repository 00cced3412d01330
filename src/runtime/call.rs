//! Calling and constructing closures, built-ins and bound functions.

use std::rc::Rc;

use smallvec::SmallVec;

use super::access::small_index;
use super::proxy::Proxy;
use super::{
    Bound, Class, Code, Internal, Intrinsic, Invocation, MAX_DEPTH, Object, Realm, Site, Throw, Value,
};
use crate::bytecode::{Function, FunctionKind};

/// The most built-ins that may be running at once. It is well above [`MAX_DEPTH`], so that a recursion
/// through a script's functions meets that limit first, in every tier.
pub const MAX_NATIVE_DEPTH: u32 = 4 * MAX_DEPTH;
/// The most arguments that `apply` or a bound function passes on.
pub const MAX_ARGUMENTS: usize = 1 << 18;

pub type ArgumentList = SmallVec<[Value; 8]>;

impl Object {
    pub fn is_constructor(&self) -> bool {
        if let Some(code) = self.code() {
            return !matches!(code.function.kind, FunctionKind::Script | FunctionKind::Method);
        }
        self.extra().is_some_and(|extra| match &extra.borrow().internal {
            Internal::Native(native) => native.is_constructor,
            Internal::Bound(bound) => bound.is_constructor,
            _ => self.slots::<Proxy>().is_some_and(|proxy| proxy.is_constructor.get()),
        })
    }

    pub(super) fn bound(&self) -> Option<Bound> {
        match &self.extra()?.borrow().internal {
            Internal::Bound(bound) => Some(Bound::clone(bound)),
            _ => None,
        }
    }
}

/// A function that a built-in is about to call many times.
pub(super) struct Callback<'a> {
    pub function: &'a Object,
    /// That of a closure which may be called.
    pub code: Option<Rc<Code>>,
}

impl<'a> Callback<'a> {
    pub(super) fn new(realm: &Realm, value: &'a Value) -> Result<Callback<'a>, Throw> {
        let function = realm.function(value)?;
        let is_plain =
            |code: &Rc<Code>| matches!(code.function.kind, FunctionKind::Plain | FunctionKind::Method);
        Ok(Callback { function, code: function.code().filter(is_plain) })
    }

    #[inline(always)]
    pub(super) fn call(&self, realm: &Realm, this: &Value, arguments: &[Value]) -> Result<Value, Throw> {
        let Some(code) = &self.code else { return realm.call(self.function.as_value(), this, arguments) };
        realm.enter(
            code,
            &Invocation { callee: self.function, this, new_target: Value::undefined(), arguments },
        )
    }
}

impl Realm {
    #[inline]
    pub fn call(&self, callee: &Value, this: &Value, arguments: &[Value]) -> Result<Value, Throw> {
        let Some(callee) = callee.as_function() else {
            return Err(self.not_a(callee, "function"));
        };
        let invocation = Invocation { callee, this, new_target: Value::undefined(), arguments };
        match callee.code() {
            Some(code)
                if matches!(code.function.kind, FunctionKind::BaseClass | FunctionKind::DerivedClass) =>
            {
                Err(self.class_call_error(&code))
            }
            Some(code) => self.enter(&code, &invocation),
            None => self.enter_native(&invocation),
        }
    }

    #[cold]
    pub(super) fn not_a(&self, value: &Value, what: &str) -> Throw {
        self.type_error(format!("{value:?} is not a {what}"))
    }

    pub(super) fn function<'a>(&self, value: &'a Value) -> Result<&'a Object, Throw> {
        value.as_function().ok_or_else(|| self.not_a(value, "function"))
    }

    pub(super) fn constructor<'a>(&self, value: &'a Value) -> Result<&'a Object, Throw> {
        value
            .as_object()
            .filter(|object| object.is_constructor())
            .ok_or_else(|| self.not_a(value, "constructor"))
    }

    #[cold]
    fn class_call_error(&self, code: &Code) -> Throw {
        self.type_error(format!("class {} cannot be called without new", code.function.name))
    }

    #[cold]
    pub fn stack_overflow(&self) -> Throw {
        self.range_error("maximum call stack size exceeded")
    }

    #[inline(always)]
    fn enter(&self, code: &Rc<Code>, invocation: &Invocation) -> Result<Value, Throw> {
        let depth = self.depth.get();
        if depth >= MAX_DEPTH {
            return Err(self.stack_overflow());
        }
        self.poll()?;
        self.depth.set(depth + 1);
        let result = self.tiers().call(self, code, invocation);
        self.depth.set(depth);
        result
    }

    fn enter_native(&self, invocation: &Invocation) -> Result<Value, Throw> {
        self.nested(|| match invocation.callee.native() {
            Some(native) => (native.function)(self, invocation),
            None if invocation.callee.is_proxy() => self.enter_proxy(invocation),
            None => self.enter_bound(invocation),
        })
    }

    /// Counts `body` as a running built-in. Any recursion that a script can make deep goes through here.
    #[inline]
    pub(super) fn nested<T>(&self, body: impl FnOnce() -> Result<T, Throw>) -> Result<T, Throw> {
        let depth = self.native_depth.get();
        if depth >= MAX_NATIVE_DEPTH {
            return Err(self.stack_overflow());
        }
        self.poll_or_throw()?;
        self.native_depth.set(depth + 1);
        let result = body();
        self.native_depth.set(depth);
        result
    }

    #[inline(never)]
    fn enter_bound(&self, invocation: &Invocation) -> Result<Value, Throw> {
        let Invocation { callee, new_target, .. } = *invocation;
        let Bound { target, this, mut arguments, .. } =
            callee.bound().ok_or_else(|| self.not_a(callee.as_value(), "function"))?;
        self.check_argument_count((arguments.len() + invocation.arguments.len()) as u64)?;
        arguments.extend_from_slice(invocation.arguments);
        self.holding(&arguments, || match new_target.as_object() {
            None => self.call(target.as_value(), &this, &arguments),
            Some(same) if same == callee => self.construct(target.as_value(), &arguments, target.as_value()),
            Some(_) => self.construct(target.as_value(), &arguments, new_target),
        })
    }

    /// Counts a list of arguments as part of the heap while `body` runs, since recursion can pile them up.
    #[inline]
    pub(super) fn holding<T>(&self, arguments: &[Value], body: impl FnOnce() -> T) -> T {
        super::heap::charge(size_of_val(arguments));
        let result = body();
        super::heap::refund(size_of_val(arguments));
        result
    }

    /// The whole of `new`.
    pub fn construct(&self, callee: &Value, arguments: &[Value], new_target: &Value) -> Result<Value, Throw> {
        let this = self.create_this(None, callee, new_target)?;
        let returned = self.run_constructor(callee, arguments, new_target, &this)?;
        Ok(if returned.is_object() { returned } else { this })
    }

    #[inline]
    pub(super) fn create_this(
        &self,
        site: Option<&Site>,
        callee: &Value,
        new_target: &Value,
    ) -> Result<Value, Throw> {
        let kind = callee.as_object().and_then(Object::code).map(|code| code.function.kind);
        if !matches!(kind, Some(FunctionKind::Plain | FunctionKind::BaseClass)) {
            let is_constructor = callee.as_object().is_some_and(Object::is_constructor);
            return if is_constructor {
                Ok(Value::CONSTRUCTING)
            } else {
                Err(self.not_a(callee, "constructor"))
            };
        }
        let new_target = new_target.as_object().ok_or_else(|| self.not_a(new_target, "constructor"))?;
        let prototype = self.prototype_property(site, new_target)?;
        let prototype = prototype.as_object().unwrap_or(&self.prototypes.object);
        Ok(self.new_object_of(Class::Ordinary, Some(prototype)).into())
    }

    #[inline]
    fn prototype_property(&self, site: Option<&Site>, function: &Object) -> Result<Value, Throw> {
        let cached = site.and_then(|site| site.cached_load(function));
        cached.map_or_else(|| self.get_named(site, function, &self.names.prototype), Ok)
    }

    /// The `Construct` operation.
    #[inline]
    pub(super) fn run_constructor(
        &self,
        callee: &Value,
        arguments: &[Value],
        new_target: &Value,
        this: &Value,
    ) -> Result<Value, Throw> {
        let Some(callee) = callee.as_object().filter(|callee| callee.is_constructor()) else {
            return Err(self.not_a(callee, "constructor"));
        };
        let invocation = Invocation { callee, this, new_target, arguments };
        match callee.code() {
            Some(code) => self.enter(&code, &invocation),
            None => self.enter_native(&invocation),
        }
    }

    /// `value instanceof function`.
    #[inline]
    pub(super) fn instance_of(
        &self,
        site: Option<&Site>,
        value: &Value,
        function: &Value,
    ) -> Result<bool, Throw> {
        if !(self.instanceof_is_ordinary.get() && function.as_function().is_some())
            && let Some(method) =
                self.get_method(self.object(function)?.as_value(), &self.symbols.has_instance)?
        {
            return Ok(self.call(&method, function, std::slice::from_ref(value))?.is_truthy());
        }
        self.ordinary_has_instance(site, value, self.function(function)?)
    }

    #[inline]
    pub(super) fn ordinary_has_instance(
        &self,
        site: Option<&Site>,
        value: &Value,
        function: &Object,
    ) -> Result<bool, Throw> {
        if function.identity() == 0
            && let Some(bound) = function.bound()
        {
            return self.nested(|| self.instance_of(None, value, bound.target.as_value()));
        }
        let Some(object) = value.as_object() else { return Ok(false) };
        let prototype = self.prototype_property(site, function)?;
        self.inherits(object, prototype.as_object().ok_or_else(|| self.not_a(&prototype, "prototype"))?)
    }

    /// A call whose arguments are in an array-like object.
    pub(super) fn call_with_list(&self, callee: &Value, this: &Value, list: &Value) -> Result<Value, Throw> {
        self.function(callee)?;
        let arguments = self.argument_list(list)?;
        self.holding(&arguments, || self.call(callee, this, &arguments))
    }

    /// Appends the locals that a call fills: callee, `this`, `new.target`, parameters and `arguments`.
    #[inline]
    pub fn push_entry_locals(&self, code: &Code, invocation: &Invocation, locals: &mut impl Extend<Value>) {
        let Invocation { callee, this, new_target, arguments } = *invocation;
        locals.extend([callee.as_value(), this, new_target].into_iter().cloned());
        locals.extend((0..code.function.parameters as usize).map(|index| invocation.argument(index).clone()));
        if code.function.uses_arguments {
            locals.extend(Some(self.new_argument_list(&code.function, callee, arguments).into()));
        }
    }

    /// What a call puts in the local after the parameters, if the function has one.
    #[inline]
    pub fn new_argument_list(&self, function: &Function, callee: &Object, arguments: &[Value]) -> Object {
        if function.collects_rest {
            self.new_array(arguments.get(function.parameters as usize..).unwrap_or_default())
        } else {
            self.new_arguments(callee, arguments, function.strict)
        }
    }

    /// The `ToArguments` operation.
    pub(super) fn to_arguments(
        &self,
        code: &Code,
        list: &Value,
        method: &Value,
        callee: &Value,
    ) -> Result<Value, Throw> {
        if method.as_object().and_then(Object::intrinsic) == Some(Intrinsic::FunctionApply) {
            return Ok(list.clone());
        }
        self.arguments_of_list(code, list, callee)
    }

    /// The `ArgumentsForKey` operation.
    pub(super) fn arguments_for_key(
        &self,
        code: &Code,
        key: &Value,
        list: &Value,
        callee: &Value,
    ) -> Result<Value, Throw> {
        let has_element =
            |array: &Object| small_index(key).and_then(|index| array.dense_element(index)).is_some();
        match list.as_object() {
            Some(array) if array.class() == Class::Array && !has_element(array) => {
                self.arguments_of_list(code, list, callee)
            }
            _ => Ok(list.clone()),
        }
    }

    fn arguments_of_list(&self, code: &Code, list: &Value, callee: &Value) -> Result<Value, Throw> {
        Ok(self
            .new_arguments(self.function(callee)?, &self.argument_list(list)?, code.function.strict)
            .into())
    }

    pub(super) fn check_argument_count(&self, count: u64) -> Result<(), Throw> {
        if count > MAX_ARGUMENTS as u64 { Err(self.range_error("too many arguments")) } else { Ok(()) }
    }

    /// `CreateListFromArrayLike`.
    #[inline]
    pub fn argument_list(&self, list: &Value) -> Result<ArgumentList, Throw> {
        let list = list.as_object().ok_or_else(|| self.not_a(list, "list of arguments"))?;
        if list.class() == Class::Array
            && list.length() as usize <= ArgumentList::new().inline_size()
            && let Some(arguments) = (0..list.length()).map(|index| list.dense_element(index)).collect()
        {
            return Ok(arguments);
        }
        let is_untouched =
            list.has_shape(&self.shapes.arguments) || list.has_shape(&self.shapes.strict_arguments);
        let length = if is_untouched { self.to_length(&list.slot(0))? } else { self.length_of(list)? };
        self.check_argument_count(length)?;
        let mut arguments = ArgumentList::with_capacity(length as usize);
        for index in 0..length {
            arguments.push(self.get_index(list, index)?);
        }
        Ok(arguments)
    }
}
