//! `RegExp`: its constructor and its accessors.

mod exec;
mod protocol;

use std::cell::RefCell;
use std::rc::Rc;

use super::Standard;
use super::text::Text;
use crate::runtime::heap::internal_slots;
use crate::runtime::regexp::Pattern;
use crate::runtime::{Attributes, Invocation, JsString, NativeFunction, Object, Realm, Throw, Value};

internal_slots! {
    pub struct RegExp {
        /// Only `compile` changes it.
        pattern: RefCell<Rc<Pattern>>,
    }
}

impl RegExp {
    fn pattern(&self) -> Rc<Pattern> {
        self.pattern.borrow().clone()
    }
}

/// In the order in which `flags` reads them.
const FLAGS: [(&str, u8, NativeFunction); 7] = [
    ("hasIndices", b'd', flag::<b'd'>),
    ("global", b'g', flag::<b'g'>),
    ("ignoreCase", b'i', flag::<b'i'>),
    ("multiline", b'm', flag::<b'm'>),
    ("dotAll", b's', flag::<b's'>),
    ("unicode", b'u', flag::<b'u'>),
    ("sticky", b'y', flag::<b'y'>),
];

pub fn install(realm: &Realm) {
    let prototype = realm.new_standard(Standard::RegExp, &realm.prototypes.object);
    let constructor = realm.define_constructor(("RegExp", 2, construct), prototype);
    realm.define_species(&constructor);
    exec::install_last_match(realm, &constructor);
    realm.set_standard(Standard::RegExpConstructor, constructor);
    let methods = realm.define_methods(
        prototype,
        &[
            ("exec", 1, exec::exec),
            ("test", 1, exec::test),
            ("toString", 0, to_string),
            ("compile", 2, compile),
        ],
    );
    realm.set_standard(Standard::RegExpExec, methods[0].clone());
    for (name, _, get) in FLAGS {
        realm.define_accessor(prototype, name, get, None);
    }
    realm.define_accessor(prototype, "flags", flags, None);
    realm.define_accessor(prototype, "source", source, None);
    protocol::install(realm, prototype);
}

impl Realm {
    /// `IsRegExp`.
    pub(super) fn is_regexp(&self, value: &Value) -> Result<bool, Throw> {
        let Some(object) = value.as_object() else { return Ok(false) };
        let matcher = self.get_named(None, object, &self.symbols.r#match)?;
        Ok(if matcher.is_undefined() { object.slots::<RegExp>().is_some() } else { matcher.is_truthy() })
    }

    fn to_pattern(&self, source: &Value, flags: &Value) -> Result<Rc<Pattern>, Throw> {
        let text = |value: &Value| {
            if value.is_undefined() {
                Ok(self.names.empty.as_string().clone())
            } else {
                self.to_string(value)
            }
        };
        self.compile_pattern(text(source)?, text(flags)?)
    }

    /// Its `lastIndex` is in slot 0 for as long as it has a plain shape, since it cannot be deleted.
    fn new_regexp(&self, prototype: &Object, source: &Value, flags: &Value) -> Result<Value, Throw> {
        let regexp =
            self.new_with_slots(prototype, RegExp { pattern: self.to_pattern(source, flags)?.into() });
        self.define(&regexp, &self.names.last_index, 0, Attributes::WRITABLE);
        Ok(regexp.into())
    }

    /// `RegExpCreate`.
    pub(in crate::runtime) fn create_regexp(&self, source: &Value, flags: &Value) -> Result<Value, Throw> {
        self.new_regexp(self.standard(Standard::RegExp), source, flags)
    }
}

fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (given, given_flags) = (call.argument(0), call.argument(1));
    let is_regexp = realm.is_regexp(given)?;
    if call.new_target.is_undefined()
        && is_regexp
        && given_flags.is_undefined()
        && realm.get_name(given, &realm.names.constructor)? == *call.callee.as_value()
    {
        return Ok(given.clone());
    }
    let (mut source, mut flags) = (given.clone(), given_flags.clone());
    if let Some(pattern) = given.slots().map(RegExp::pattern) {
        source = pattern.source.clone().into();
        if flags.is_undefined() {
            flags = pattern.flags.clone().into();
        }
    } else if is_regexp {
        source = realm.get_name(given, &"source".into())?;
        if flags.is_undefined() {
            flags = realm.get_name(given, &"flags".into())?;
        }
    }
    realm.new_regexp(
        &realm.prototype_for(call.new_target, realm.standard(Standard::RegExp))?,
        &source,
        &flags,
    )
}

fn compile(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let regexp: &RegExp = realm.slots_of(call.this, "regular expression")?;
    let pattern = match call.argument(0).slots::<RegExp>() {
        Some(_) if !call.argument(1).is_undefined() => {
            return Err(realm.type_error("a regular expression has its own flags"));
        }
        Some(other) => other.pattern(),
        None => realm.to_pattern(call.argument(0), call.argument(1))?,
    };
    regexp.pattern.replace(pattern);
    exec::set_last_index(realm, realm.object(call.this)?, 0.into())?;
    Ok(call.this.clone())
}

/// `None` for the prototype, which the accessors allow.
fn this_pattern(realm: &Realm, call: &Invocation) -> Result<Option<Rc<Pattern>>, Throw> {
    if call.this == realm.standard(Standard::RegExp).as_value() {
        return Ok(None);
    }
    Ok(Some(realm.slots_of::<RegExp>(call.this, "regular expression")?.pattern()))
}

fn flag<const LETTER: u8>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    Ok(this_pattern(realm, call)?.map_or(Value::UNDEFINED, |pattern| pattern.has_flag(LETTER).into()))
}

fn flags(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (object, mut letters) = (realm.object(call.this)?, Vec::new());
    for (name, letter, _) in FLAGS {
        if realm.get_named(None, object, &name.into())?.is_truthy() {
            letters.push(letter.into());
        }
    }
    Ok(realm.new_string(&letters)?.into())
}

/// `EscapeRegExpPattern`: what could stand between the slashes of a literal.
fn source(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let Some(pattern) = this_pattern(realm, call)?.filter(|pattern| !pattern.source.is_empty()) else {
        return Ok("(?:)".into());
    };
    let (mut text, mut is_escaped, mut is_in_class) = (Text::new(realm), false, false);
    for &unit in pattern.source.units() {
        let character = char::from_u32(unit.into()).unwrap_or_default();
        let escape = match character {
            '/' if !is_in_class => "/",
            '\n' => "n",
            '\r' => "r",
            '\u{2028}' => "u2028",
            '\u{2029}' => "u2029",
            _ => "",
        };
        if escape.is_empty() {
            text.push(&[unit])?;
        } else {
            text.push_str(if is_escaped { "" } else { "\\" })?;
            text.push_str(escape)?;
        }
        if !is_escaped && matches!(character, '[' | ']') {
            is_in_class = character == '[';
        }
        is_escaped = !is_escaped && character == '\\';
    }
    text.finish()
}

fn string_property(realm: &Realm, object: &Object, name: &str) -> Result<JsString, Throw> {
    realm.to_string(&realm.get_named(None, object, &name.into())?)
}

fn to_string(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (object, mut text) = (realm.object(call.this)?, Text::new(realm));
    for name in ["source", "flags"] {
        text.push_str("/")?;
        text.push(string_property(realm, object, name)?.units())?;
    }
    text.finish()
}
