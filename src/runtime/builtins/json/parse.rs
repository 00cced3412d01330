//! `JSON.parse`.

use crate::runtime::builtins::List;
use crate::runtime::{
    Attributes, Descriptor, Invocation, JsString, Object, PropertyKey, Realm, Throw, Value, number,
};

pub fn parse(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let text = realm.to_string(call.argument(0))?;
    let mut parser = Parser { realm, text: text.units(), position: 0 };
    let value = parser.value()?;
    parser.skip_space();
    if parser.position < text.len() {
        return Err(parser.unexpected());
    }
    if call.argument(1).as_function().is_none() {
        return Ok(value);
    }
    let root = realm.new_object();
    realm.define(&root, "", value, Attributes::PLAIN);
    revive(realm, &root, &"".into(), call.argument(1))
}

/// `InternalizeJSONProperty`.
fn revive(realm: &Realm, holder: &Object, key: &PropertyKey, reviver: &Value) -> Result<Value, Throw> {
    let value = realm.get(holder.as_value(), key)?;
    if let Some(object) = value.as_object() {
        let revive_one = |key: PropertyKey| match realm.nested(|| revive(realm, object, &key, reviver))? {
            revived if revived.is_undefined() => realm.delete(object, &key).map(drop),
            revived => {
                realm.define_own(object, &key, &Descriptor::data(revived, Attributes::PLAIN)).map(drop)
            }
        };
        if realm.is_array(&value)? {
            (0..realm.length_of(object)?).map(PropertyKey::from).try_for_each(revive_one)?;
        } else {
            realm.enumerable_keys(object)?.into_iter().try_for_each(revive_one)?;
        }
    }
    realm.call(reviver, holder.as_value(), &[key.to_value(), value])
}

struct Parser<'a> {
    realm: &'a Realm,
    text: &'a [u16],
    position: usize,
}

impl Parser<'_> {
    /// The next unit. A surrogate reads as U+FFFD.
    fn peek(&self) -> Option<char> {
        self.text
            .get(self.position)
            .map(|&unit| char::from_u32(unit.into()).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn eat(&mut self, is_wanted: impl Fn(char) -> bool) -> bool {
        let is_there = self.peek().is_some_and(is_wanted);
        self.position += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, wanted: char) -> Result<(), Throw> {
        if self.eat(|next| next == wanted) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> Throw {
        self.realm.syntax_error(match self.peek() {
            Some(found) => format!("unexpected {found:?} in JSON at position {}", self.position),
            None => "unexpected end of JSON".to_owned(),
        })
    }

    fn skip_space(&mut self) {
        while self.eat(|next| matches!(next, ' ' | '\t' | '\n' | '\r')) {}
    }

    fn value(&mut self) -> Result<Value, Throw> {
        let realm = self.realm;
        self.skip_space();
        let (word, value) = match self.peek() {
            Some('{') => return realm.nested(|| self.object()),
            Some('[') => return realm.nested(|| self.array()),
            Some('"') => return self.string().map(Value::from),
            Some('t') => ("true", Value::TRUE),
            Some('f') => ("false", Value::FALSE),
            Some('n') => ("null", Value::NULL),
            _ => return self.number(),
        };
        word.chars().try_for_each(|letter| self.expect(letter))?;
        Ok(value)
    }

    /// Reads items between the bracket that comes next and the closing one.
    fn items(
        &mut self,
        closing: char,
        mut item: impl FnMut(&mut Self) -> Result<(), Throw>,
    ) -> Result<(), Throw> {
        self.position += 1;
        self.skip_space();
        if self.eat(|next| next == closing) {
            return Ok(());
        }
        loop {
            item(self)?;
            self.skip_space();
            if !self.eat(|next| next == ',') {
                return self.expect(closing);
            }
        }
    }

    fn array(&mut self) -> Result<Value, Throw> {
        let mut list = List::empty(self.realm);
        self.items(']', |parser| list.append(parser.value()?))?;
        Ok(list.object.into())
    }

    fn object(&mut self) -> Result<Value, Throw> {
        let (realm, object) = (self.realm, self.realm.new_object());
        self.items('}', |parser| {
            parser.skip_space();
            let key = PropertyKey::from(&parser.string()?);
            parser.skip_space();
            parser.expect(':')?;
            realm.define(&object, key, parser.value()?, Attributes::PLAIN);
            realm.poll_or_throw()
        })?;
        Ok(object.into())
    }

    fn string(&mut self) -> Result<JsString, Throw> {
        self.expect('"')?;
        let mut units = Vec::new();
        loop {
            let start = self.position;
            while self.eat(|next| next >= ' ' && next != '"' && next != '\\') {}
            units.extend_from_slice(&self.text[start..self.position]);
            if self.eat(|next| next == '"') {
                return self.realm.new_string(&units);
            }
            self.expect('\\')?;
            units.push(self.escape()?);
        }
    }

    fn escape(&mut self) -> Result<u16, Throw> {
        if self.eat(|next| next == 'u') {
            let mut unit = 0;
            for _ in 0..4 {
                unit = unit * 16
                    + self.peek().and_then(|digit| digit.to_digit(16)).ok_or_else(|| self.unexpected())?;
                self.position += 1;
            }
            return Ok(unit as u16);
        }
        let meant = match self.peek() {
            Some(same @ ('"' | '\\' | '/')) => same,
            Some('b') => '\u{8}',
            Some('f') => '\u{c}',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            _ => return Err(self.unexpected()),
        };
        self.position += 1;
        Ok(meant as u16)
    }

    fn digits(&mut self) -> Result<(), Throw> {
        let start = self.position;
        while self.eat(|next| next.is_ascii_digit()) {}
        if self.position > start { Ok(()) } else { Err(self.unexpected()) }
    }

    fn number(&mut self) -> Result<Value, Throw> {
        let start = self.position;
        self.eat(|next| next == '-');
        if !self.eat(|next| next == '0') {
            self.digits()?;
        }
        if self.eat(|next| next == '.') {
            self.digits()?;
        }
        if self.eat(|next| matches!(next, 'e' | 'E')) {
            self.eat(|next| matches!(next, '+' | '-'));
            self.digits()?;
        }
        Ok(number::from_text(&self.text[start..self.position]).into())
    }
}
