//! `JSON.stringify`.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use crate::runtime::builtins::text::Text;
use crate::runtime::{
    Attributes, Class, Invocation, Key, Kinds, Object, PropertyKey, Realm, Throw, Unpacked, Value,
};

const MAX_GAP: usize = 10;

struct Writer<'a> {
    realm: &'a Realm,
    text: Text<'a>,
    to_json: Key,
    replacer: Option<&'a Value>,
    /// The only keys to write, if the replacer is an array.
    keys: Option<Vec<PropertyKey>>,
    gap: Vec<u16>,
    /// The objects that are being written.
    open: FxHashSet<Object>,
}

pub fn stringify(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let replacer = call.argument(1);
    let keys =
        if realm.is_array(replacer)? { Some(wanted_keys(realm, realm.object(replacer)?)?) } else { None };
    let gap = match unwrap(realm, call.argument(2).clone())?.unpack() {
        Unpacked::Number(count) => vec![b' '.into(); (count as usize).min(MAX_GAP)],
        Unpacked::String(string) => string.units()[..string.len().min(MAX_GAP)].to_vec(),
        _ => Vec::new(),
    };
    let replacer = replacer.as_function().map(Object::as_value);
    let mut writer = Writer {
        realm,
        text: Text::new(realm),
        to_json: "toJSON".into(),
        replacer,
        keys,
        gap,
        open: FxHashSet::default(),
    };
    let root = realm.new_object();
    realm.define(&root, "", call.argument(0).clone(), Attributes::PLAIN);
    let Some(value) = writer.prepare(&root, &"".into())? else { return Ok(Value::UNDEFINED) };
    writer.write(&value)?;
    writer.text.finish()
}

fn wanted_keys(realm: &Realm, list: &Object) -> Result<Vec<PropertyKey>, Throw> {
    let mut keys = IndexSet::new();
    for index in 0..realm.length_of(list)? {
        realm.poll_or_throw()?;
        let item = realm.get_index(list, index)?;
        let primitive = item.as_object().filter(|it| it.class() != Class::Date).and_then(Object::primitive);
        if primitive.as_ref().unwrap_or(&item).kind().within(Kinds::STRING | Kinds::NUMBER) {
            keys.insert(PropertyKey::from(&realm.to_string(&item)?));
        }
    }
    Ok(keys.into_iter().collect())
}

/// The primitive that an object of a number, a string, a boolean or a BigInt stands for.
fn unwrap(realm: &Realm, value: Value) -> Result<Value, Throw> {
    let Some(object) = value.as_object() else { return Ok(value) };
    Ok(match object.class() {
        Class::Number => realm.to_number(&value)?.into(),
        Class::String => realm.to_string(&value)?.into(),
        _ => {
            object.primitive().filter(|it| it.kind().within(Kinds::BOOLEAN | Kinds::BIGINT)).unwrap_or(value)
        }
    })
}

impl Writer<'_> {
    /// The first half of `SerializeJSONProperty`: the value to write, if JSON has a form for it.
    fn prepare(&self, holder: &Object, key: &PropertyKey) -> Result<Option<Value>, Throw> {
        let realm = self.realm;
        let mut value = realm.get(holder.as_value(), key)?;
        if value.kind().within(Kinds::OBJECT | Kinds::BIGINT) {
            let to_json = realm.get_name(&value, &self.to_json)?;
            if to_json.as_function().is_some() {
                value = realm.call(&to_json, &value, &[key.to_value()])?;
            }
        }
        if let Some(replacer) = self.replacer {
            value = realm.call(replacer, holder.as_value(), &[key.to_value(), value])?;
        }
        let value = unwrap(realm, value)?;
        let has_no_form =
            value.kind().within(Kinds::UNDEFINED | Kinds::SYMBOL) || value.as_function().is_some();
        Ok(if has_no_form { None } else { Some(value) })
    }

    fn write(&mut self, value: &Value) -> Result<(), Throw> {
        let realm = self.realm;
        match value.unpack() {
            Unpacked::String(string) => self.quote(string.units()),
            Unpacked::Number(number) if !number.is_finite() => self.text.push_str("null"),
            Unpacked::BigInt(_) => Err(realm.type_error("JSON has no form for a BigInt")),
            Unpacked::Object(object) => realm.nested(|| self.container(object)),
            _ => self.text.push(realm.to_string(value)?.units()),
        }
    }

    fn container(&mut self, object: &Object) -> Result<(), Throw> {
        let is_array = self.realm.is_array(object.as_value())?;
        if !self.open.insert(object.clone()) {
            return Err(self.realm.type_error("JSON has no form for a circular structure"));
        }
        self.text.push_str(if is_array { "[" } else { "{" })?;
        let count = if is_array { self.elements(object)? } else { self.properties(object)? };
        self.open.remove(object);
        if count > 0 {
            self.break_line()?;
        }
        self.text.push_str(if is_array { "]" } else { "}" })
    }

    fn elements(&mut self, array: &Object) -> Result<u64, Throw> {
        let length = self.realm.length_of(array)?;
        for index in 0..length {
            self.start_item(index)?;
            self.write(&self.prepare(array, &index.into())?.unwrap_or(Value::NULL))?;
        }
        Ok(length)
    }

    fn properties(&mut self, object: &Object) -> Result<u64, Throw> {
        let mut count = 0;
        for key in self.keys.clone().map_or_else(|| self.realm.enumerable_keys(object), Ok)? {
            let Some(value) = self.prepare(object, &key)? else { continue };
            self.start_item(count)?;
            self.write(&key.to_value())?;
            self.text.push_str(if self.gap.is_empty() { ":" } else { ": " })?;
            self.write(&value)?;
            count += 1;
        }
        Ok(count)
    }

    fn start_item(&mut self, index: u64) -> Result<(), Throw> {
        if index > 0 {
            self.text.push_str(",")?;
        }
        self.break_line()
    }

    fn break_line(&mut self) -> Result<(), Throw> {
        if self.gap.is_empty() {
            return Ok(());
        }
        self.text.push_str("\n")?;
        self.text.push_cycled(&self.gap, self.gap.len() * self.open.len())
    }

    /// `QuoteJSONString`.
    fn quote(&mut self, units: &[u16]) -> Result<(), Throw> {
        self.text.push_str("\"")?;
        let (mut copied, mut index) = (0, 0);
        for decoded in char::decode_utf16(units.iter().copied()) {
            let escape = match decoded {
                Ok(quoted @ ('"' | '\\')) => format!("\\{quoted}"),
                Ok(plain @ ' '..) => {
                    index += plain.len_utf16();
                    continue;
                }
                Ok('\u{8}') => "\\b".to_owned(),
                Ok('\u{c}') => "\\f".to_owned(),
                Ok('\n') => "\\n".to_owned(),
                Ok('\r') => "\\r".to_owned(),
                Ok('\t') => "\\t".to_owned(),
                _ => format!("\\u{:04x}", units[index]),
            };
            self.text.push(&units[copied..index])?;
            self.text.push_str(&escape)?;
            index += 1;
            copied = index;
        }
        self.text.push(&units[copied..])?;
        self.text.push_str("\"")
    }
}
