//! `Error` and its kin.

use crate::runtime::{
    Attributes, Class, ErrorType, Invocation, JsString, NativeFunction, Object, Realm, Throw, Value,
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
    for (error_type, (name, function)) in ErrorType::ALL.into_iter().zip(constructors) {
        let prototype = realm.prototypes.error(error_type);
        let constructor = realm.define_constructor((name, 1, function), prototype);
        realm.define(prototype, &realm.names.name, name, Attributes::HIDDEN);
        realm.define(prototype, &realm.names.message, "", Attributes::HIDDEN);
        match &base {
            Some(base) => realm.write_prototype(&constructor, Some(base)),
            None => base = Some(constructor),
        }
    }
    realm.define_method(realm.prototypes.error(ErrorType::Error), ("toString", 0, to_string));
}

/// `TYPE` is an index into [`ErrorType::ALL`].
fn construct<const TYPE: usize>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let prototype = realm.prototype_for(call.new_target, realm.prototypes.error(ErrorType::ALL[TYPE]))?;
    let error = realm.new_object_of(Class::Error, Some(&prototype));
    if !call.argument(0).is_undefined() {
        realm.define(&error, &realm.names.message, realm.to_string(call.argument(0))?, Attributes::HIDDEN);
    }
    if let Some(options) = call.argument(1).as_object()
        && realm.has_property(options, &"cause".into())
    {
        realm.define(&error, "cause", realm.get(call.argument(1), &"cause".into())?, Attributes::HIDDEN);
    }
    Ok(error.into())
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
        let name = self.find_property(value.as_object()?, &(&self.names.name).into())?;
        name.value.as_string().map(JsString::to_string)
    }
}
