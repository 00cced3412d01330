//! What takes the place of a match, in a string's `replace` and in a regular expression's.

use super::text::Text;
use crate::runtime::{JsString, Realm, Throw, Value};

pub struct Found {
    pub text: JsString,
    pub position: usize,
    /// A string or `undefined` for each numbered group.
    pub captures: Vec<Value>,
    /// The object of the named groups, or `undefined`.
    pub groups: Value,
}

pub enum Replacer {
    Function(Value),
    Template(JsString),
}

impl Replacer {
    pub fn new(realm: &Realm, value: &Value) -> Result<Replacer, Throw> {
        Ok(if value.as_function().is_some() {
            Replacer::Function(value.clone())
        } else {
            Replacer::Template(realm.to_string(value)?)
        })
    }

    pub fn push(
        &self,
        realm: &Realm,
        text: &mut Text,
        string: &JsString,
        found: &Found,
    ) -> Result<(), Throw> {
        let function = match self {
            Replacer::Function(function) => function,
            Replacer::Template(template) => {
                return substitute(realm, text, template.units(), string.units(), found);
            }
        };
        let mut arguments = vec![found.text.clone().into()];
        arguments.extend_from_slice(&found.captures);
        arguments.extend([found.position.into(), string.clone().into()]);
        if !found.groups.is_undefined() {
            arguments.push(found.groups.clone());
        }
        text.push(realm.to_string(&realm.call(function, Value::undefined(), &arguments)?)?.units())
    }
}

/// `GetSubstitution`.
fn substitute(
    realm: &Realm,
    text: &mut Text,
    mut template: &[u16],
    string: &[u16],
    found: &Found,
) -> Result<(), Throw> {
    let groups = if found.groups.is_undefined() { None } else { Some(realm.to_object(&found.groups)?) };
    while let Some(dollar) = template.iter().position(|&unit| unit == u16::from(b'$')) {
        text.push(&template[..dollar])?;
        template = &template[dollar..];
        let ascii = |index| template.get(index).and_then(|&unit: &u16| u8::try_from(unit).ok());
        let mut capture = Value::UNDEFINED;
        let (piece, length): (&[u16], _) = match ascii(1) {
            Some(b'$') => (&template[..1], 2),
            Some(b'&') => (found.text.units(), 2),
            Some(b'`') => (&string[..found.position], 2),
            Some(b'\'') => (string.get(found.position + found.text.len()..).unwrap_or_default(), 2),
            Some(first @ b'0'..=b'9') => {
                let first = usize::from(first - b'0');
                let both =
                    ascii(2).filter(u8::is_ascii_digit).map(|second| first * 10 + usize::from(second - b'0'));
                let (number, length) =
                    both.filter(|both| *both <= found.captures.len()).map_or((first, 2), |both| (both, 3));
                match found.captures.get(number.wrapping_sub(1)) {
                    Some(group) => {
                        capture = group.clone();
                        (&[], length)
                    }
                    None => (&template[..length], length),
                }
            }
            Some(b'<') => match groups
                .as_ref()
                .and_then(|groups| Some((groups, template.iter().position(|&unit| unit == u16::from(b'>'))?)))
            {
                Some((groups, end)) => {
                    capture =
                        realm.get(groups.as_value(), &(&JsString::from_units(&template[2..end])).into())?;
                    (&[], end + 1)
                }
                None => (&template[..2], 2),
            },
            _ => (&template[..1], 1),
        };
        text.push(piece)?;
        if !capture.is_undefined() {
            text.push(realm.to_string(&capture)?.units())?;
        }
        template = &template[length..];
    }
    text.push(template)
}
