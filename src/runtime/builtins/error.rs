//! `Error` and its kin.

use std::rc::Rc;

use super::{List, Standard};
use crate::bytecode::Pc;
use crate::runtime::heap::internal_slots;
use crate::runtime::properties::Search;
use crate::runtime::{
    Attributes, Class, Code, ErrorType, Internal, Invocation, JsString, Key, Location, NativeFunction,
    Object, Realm, Throw, Value,
};

pub fn install(realm: &Realm) {
    let constructors: [(&str, NativeFunction); 7] = [
        ("Error", construct::<0>),
        ("EvalError", construct::<1>),
        ("RangeError", construct::<2>),
        ("ReferenceError", construct::<3>),
        ("SyntaxError", construct::<4>),
        ("TypeError", construct::<5>),
        ("URIError", construct::<6>),
    ];
    let mut base: Option<Object> = None;
    let root = realm.prototypes.error(ErrorType::Error);
    let plain = ErrorType::ALL
        .into_iter()
        .zip(constructors)
        .map(|(of, (name, function))| (realm.prototypes.error(of), (name, 1, function)));
    let aggregate: super::Method = ("AggregateError", 2, construct_aggregate);
    for (prototype, method @ (name, ..)) in
        plain.chain([(realm.new_standard(Standard::AggregateError, root), aggregate)])
    {
        let constructor = realm.define_constructor(method, prototype);
        realm.define(prototype, &realm.names.name, name, Attributes::HIDDEN);
        realm.define(prototype, &realm.names.message, "", Attributes::HIDDEN);
        match &base {
            Some(base) => realm.write_prototype(&constructor, Some(base)),
            None => base = Some(constructor),
        }
    }
    realm.define_method(root, ("toString", 0, to_string));
    realm.define_accessor(
        root,
        "stack",
        stack,
        Some(|realm, call| {
            let descriptor = crate::runtime::Descriptor::data(call.argument(0).clone(), Attributes::HIDDEN);
            realm
                .define_or_throw(realm.object(call.this)?, &"stack".into(), &descriptor)
                .map(|()| Value::UNDEFINED)
        }),
    );
}

/// `TYPE` is an index into [`ErrorType::ALL`].
fn construct<const TYPE: usize>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let prototype = realm.prototype_for(call.new_target, realm.prototypes.error(ErrorType::ALL[TYPE]))?;
    Ok(new_error(realm, &prototype, call.argument(0), call.argument(1))?.into())
}

fn new_error(realm: &Realm, prototype: &Object, message: &Value, options: &Value) -> Result<Object, Throw> {
    let error = realm.new_object_of(Class::Error, Some(prototype));
    if !message.is_undefined() {
        realm.define(&error, &realm.names.message, realm.to_string(message)?, Attributes::HIDDEN);
    }
    if let Some(object) = options.as_object()
        && realm.has_property(object, &"cause".into())?
    {
        realm.define(&error, "cause", realm.get(options, &"cause".into())?, Attributes::HIDDEN);
    }
    Ok(error)
}

fn construct_aggregate(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let prototype = realm.prototype_for(call.new_target, realm.standard(Standard::AggregateError))?;
    let (error, mut errors) =
        (new_error(realm, &prototype, call.argument(1), call.argument(2))?, List::empty(realm));
    realm.iterate(call.argument(0), |value| errors.append(value))?;
    realm.define(&error, "errors", errors.object, Attributes::HIDDEN);
    Ok(error.into())
}

/// What `Promise.any` rejects with.
pub fn aggregate(realm: &Realm, errors: Value) -> Result<Value, Throw> {
    let error = new_error(
        realm,
        realm.standard(Standard::AggregateError),
        &"All promises were rejected".into(),
        Value::undefined(),
    )?;
    realm.define(&error, "errors", errors, Attributes::HIDDEN);
    Ok(error.into())
}

internal_slots! {
    /// The function that made an error, and the place in it. Inlining hides a function's callers from the
    /// runtime, so this is all of the stack that is the same in every tier.
    struct Origin {
        place: Rc<(String, Location)>,
    }
}

/// Records where the value was made, if it is an error that has no such record.
#[inline]
pub fn note_origin(value: &Value, code: &Code, pc: Pc) {
    if let Some(error) = value.as_object().filter(|object| object.class() == Class::Error)
        && !code.is_library.get()
        && error.extra().is_none_or(|extra| matches!(extra.borrow().internal, Internal::None))
    {
        let name = if code.function.kind == crate::bytecode::FunctionKind::Script {
            ""
        } else {
            &code.function.name
        };
        error.clone().with_slots(Origin { place: Rc::new((name.to_owned(), Location::of(code, pc))) });
    }
}

pub fn origin_of(error: &Value) -> Option<Location> {
    Some(error.slots::<Origin>()?.place.1.clone())
}

fn stack(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if call.this.as_object().is_none_or(|object| object.class() != Class::Error) {
        return Ok(Value::UNDEFINED);
    }
    let frame = match call.this.slots::<Origin>().map(|origin| &*origin.place) {
        Some((name, location)) if name.is_empty() => format!("\n    at {location}"),
        Some((name, location)) => format!("\n    at {name} ({location})"),
        None => String::new(),
    };
    realm.add(&to_string(realm, call)?, &realm.new_string_of_text(&frame)?.into())
}

fn to_string(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let error = call.this.as_object().ok_or_else(|| realm.not_a(call.this, "valid error"))?;
    let part = |key, default: &str| {
        let value = realm.get_named(None, error, key)?;
        if value.is_undefined() { Ok(JsString::from(default)) } else { realm.to_string(&value) }
    };
    let (name, message) = (part(&realm.names.name, "Error")?, part(&realm.names.message, "")?);
    let separator = if name.is_empty() || message.is_empty() { "" } else { ": " };
    Ok(realm.concat(&realm.concat(&name, &separator.into())?, &message)?.into())
}

impl Realm {
    /// What to say of an uncaught value, such as `TypeError: x is not a function`. It may run the
    /// value's `toString`.
    pub fn describe_exception(&self, value: &Value) -> String {
        self.to_string(value).map_or_else(|_| format!("{value:?}"), |text| text.to_string())
    }

    /// The `name` of a thrown object, if that is a string in a data property. It runs no script.
    pub fn exception_name(&self, value: &Value) -> Option<String> {
        self.plain_string_property(value, &self.names.name)
    }

    fn plain_string_property(&self, value: &Value, name: &Key) -> Option<String> {
        let Search::Found(property) = self.search(value.as_object()?, &name.into()) else { return None };
        property.value.as_string().map(JsString::to_string)
    }

    /// Like [`Realm::describe_exception`], but it runs no script.
    pub(in crate::runtime) fn summarize_exception(&self, value: &Value) -> String {
        match self.exception_name(value).zip(self.plain_string_property(value, &self.names.message)) {
            Some((name, message)) => format!("{name}: {message}"),
            None => format!("{value:?}"),
        }
    }
}
