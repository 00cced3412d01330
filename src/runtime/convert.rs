//! The standard's conversions and comparisons, which may run a script's `valueOf` or `toString`.

use std::cmp::Ordering;

use super::{Class, Internal, JsString, Key, Object, PropertyKey, Realm, Throw, Unpacked, Value, number};

pub const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    Default,
    Number,
    String,
}

impl Realm {
    #[cold]
    pub(super) fn internal_value_error(&self, value: &Value) -> Throw {
        self.type_error(format!("this operation cannot take {value:?}"))
    }

    pub fn to_primitive(&self, value: &Value, hint: Hint) -> Result<Value, Throw> {
        let Some(object) = value.as_object() else { return Ok(value.clone()) };
        let Some(method) = self.get_method(value, &self.symbols.to_primitive)? else {
            return self.ordinary_to_primitive(object, hint);
        };
        let hint = match hint {
            Hint::Default => "default",
            Hint::Number => "number",
            Hint::String => "string",
        };
        let result = self.call(&method, value, &[hint.into()])?;
        if result.is_object() { Err(self.no_primitive_error()) } else { Ok(result) }
    }

    fn no_primitive_error(&self) -> Throw {
        self.type_error("cannot convert an object to a primitive value")
    }

    pub(super) fn ordinary_to_primitive(&self, object: &Object, hint: Hint) -> Result<Value, Throw> {
        let mut methods = [&self.names.value_of, &self.names.to_string];
        if hint == Hint::String {
            methods.reverse();
        }
        for name in methods {
            let method = self.get_named(None, object, name)?;
            if method.as_function().is_some() {
                let result = self.call(&method, object.as_value(), &[])?;
                if !result.is_object() {
                    return Ok(result);
                }
            }
        }
        Err(self.no_primitive_error())
    }

    /// `ToNumeric`: a number or a BigInt.
    pub(super) fn to_numeric(&self, value: &Value) -> Result<Value, Throw> {
        let value = self.to_primitive(value, Hint::Number)?;
        if value.as_bigint().is_some() { Ok(value) } else { self.to_number(&value).map(Value::number) }
    }

    /// `ToIndex`.
    pub(super) fn to_index(&self, value: &Value) -> Result<u64, Throw> {
        let index = self.to_integer(value)?;
        let is_valid = (0.0..=MAX_SAFE_INTEGER as f64).contains(&index);
        if is_valid { Ok(index as u64) } else { Err(self.range_error("invalid length or offset")) }
    }

    #[inline]
    pub fn to_number(&self, value: &Value) -> Result<f64, Throw> {
        value.as_number().map_or_else(|| self.other_to_number(value), Ok)
    }

    fn other_to_number(&self, value: &Value) -> Result<f64, Throw> {
        match value.unpack() {
            Unpacked::Undefined => Ok(f64::NAN),
            Unpacked::Null => Ok(0.0),
            Unpacked::Boolean(truth) => Ok(u8::from(truth).into()),
            Unpacked::Number(number) => Ok(number),
            Unpacked::String(string) => Ok(number::from_text(string.units())),
            Unpacked::Object(_) => self.to_number(&self.to_primitive(value, Hint::Number)?),
            Unpacked::Symbol(_) | Unpacked::BigInt(_) => {
                Err(self.type_error(format!("cannot convert {value:?} to a number")))
            }
            Unpacked::Internal => Err(self.internal_value_error(value)),
        }
    }

    #[inline]
    pub fn to_int32(&self, value: &Value) -> Result<i32, Throw> {
        value.tagged_int32().map_or_else(|| self.to_number(value).map(number::to_int32), Ok)
    }

    pub fn to_uint32(&self, value: &Value) -> Result<u32, Throw> {
        Ok(self.to_int32(value)? as u32)
    }

    /// `ToIntegerOrInfinity`.
    #[inline]
    pub fn to_integer(&self, value: &Value) -> Result<f64, Throw> {
        value
            .tagged_int32()
            .map_or_else(|| self.to_number(value).map(number::to_integer), |int| Ok(int.into()))
    }

    pub fn to_length(&self, value: &Value) -> Result<u64, Throw> {
        Ok((self.to_integer(value)? as u64).min(MAX_SAFE_INTEGER))
    }

    /// An index as `slice` takes it: from the end if negative, clamped, and `default` if `undefined`.
    pub fn to_relative_index(&self, value: &Value, length: u64, default: u64) -> Result<u64, Throw> {
        if value.is_undefined() {
            return Ok(default);
        }
        let index = self.to_integer(value)?;
        Ok(((if index < 0.0 { index + length as f64 } else { index }) as u64).min(length))
    }

    pub fn to_string(&self, value: &Value) -> Result<JsString, Throw> {
        let name = |key: &Key| Ok(key.as_string().clone());
        match value.unpack() {
            Unpacked::Undefined => name(&self.names.undefined),
            Unpacked::Null => name(&self.names.null),
            Unpacked::Boolean(truth) => name(if truth { &self.names.r#true } else { &self.names.r#false }),
            Unpacked::Number(number) => Ok(number::to_js_string(number)),
            Unpacked::String(string) => Ok(string.clone()),
            Unpacked::Object(_) => self.to_string(&self.to_primitive(value, Hint::String)?),
            Unpacked::BigInt(int) => Ok(int.to_string().as_str().into()),
            Unpacked::Symbol(_) => Err(self.type_error(format!("cannot convert {value:?} to a string"))),
            Unpacked::Internal => Err(self.internal_value_error(value)),
        }
    }

    pub fn to_property_key(&self, value: &Value) -> Result<PropertyKey, Throw> {
        match value.unpack() {
            Unpacked::Number(number) => Ok(number.into()),
            Unpacked::String(string) => Ok(string.into()),
            Unpacked::Symbol(symbol) => Ok(PropertyKey::Name(symbol.clone())),
            Unpacked::Object(_) => self.to_property_key(&self.to_primitive(value, Hint::String)?),
            _ => Ok((&self.to_string(value)?).into()),
        }
    }

    #[inline]
    pub fn to_object(&self, value: &Value) -> Result<Object, Throw> {
        let class = match value.unpack() {
            Unpacked::Object(object) => return Ok(object.clone()),
            Unpacked::Boolean(_) => Class::Boolean,
            Unpacked::Number(_) => Class::Number,
            Unpacked::String(_) => Class::String,
            Unpacked::Symbol(_) | Unpacked::BigInt(_) => Class::Ordinary,
            _ => return Err(self.type_error(format!("cannot convert {value:?} to an object"))),
        };
        Ok(self
            .new_object_of(class, self.prototype_of_primitive(value))
            .with_internal(Internal::Primitive(value.clone())))
    }

    /// `typeof`. For a cell or a magic value it is `"undefined"`.
    #[inline]
    pub fn type_of(&self, value: &Value) -> &Key {
        match value.unpack() {
            Unpacked::Undefined | Unpacked::Internal => &self.names.undefined,
            Unpacked::Boolean(_) => &self.names.boolean,
            Unpacked::Number(_) => &self.names.number,
            Unpacked::String(_) => &self.names.string,
            Unpacked::Symbol(_) => &self.names.symbol,
            Unpacked::BigInt(_) => &self.names.bigint,
            Unpacked::Object(object) if object.is_callable() => &self.names.function,
            Unpacked::Null | Unpacked::Object(_) => &self.names.object,
        }
    }

    /// `==`. A cell or a magic value is equal only to itself.
    pub fn loosely_equals(&self, left: &Value, right: &Value) -> Result<bool, Throw> {
        use Unpacked::{BigInt, Internal, Null, Object, String, Symbol, Undefined};
        Ok(match (left.unpack(), right.unpack()) {
            (Undefined | Null, _) => right.is_nullish(),
            (_, Undefined | Null) => false,
            (Internal, _) | (_, Internal) | (Object(_), Object(_)) | (String(_), String(_)) => {
                left.strictly_equals(right)
            }
            (Object(_), _) => self.loosely_equals(&self.to_primitive(left, Hint::Default)?, right)?,
            (_, Object(_)) => self.loosely_equals(left, &self.to_primitive(right, Hint::Default)?)?,
            (Symbol(_), _) | (_, Symbol(_)) => left.strictly_equals(right),
            (BigInt(_), _) | (_, BigInt(_)) => self.compare(left, right)? == Some(Ordering::Equal),
            _ => self.to_number(left)? == self.to_number(right)?,
        })
    }

    /// The order that `<` and its kin test. There is none if either side is NaN.
    pub fn compare(&self, left: &Value, right: &Value) -> Result<Option<Ordering>, Throw> {
        let (left, right) = (self.to_primitive(left, Hint::Number)?, self.to_primitive(right, Hint::Number)?);
        if let (Some(left), Some(right)) = (left.as_string(), right.as_string()) {
            return Ok(Some(left.cmp(right)));
        }
        match (left.as_bigint(), right.as_bigint()) {
            (Some(left), _) => self.compare_bigint(left, &right),
            (_, Some(right)) => Ok(self.compare_bigint(right, &left)?.map(Ordering::reverse)),
            _ => Ok(self.to_number(&left)?.partial_cmp(&self.to_number(&right)?)),
        }
    }

    /// `+`, on strings and numbers.
    pub fn add(&self, left: &Value, right: &Value) -> Result<Value, Throw> {
        if let (Some(left), Some(right)) = (left.as_string(), right.as_string()) {
            return Ok(self.concat(left, right)?.into());
        }
        let (left, right) =
            (self.to_primitive(left, Hint::Default)?, self.to_primitive(right, Hint::Default)?);
        if left.as_string().is_some() || right.as_string().is_some() {
            return Ok(self.concat(&self.to_string(&left)?, &self.to_string(&right)?)?.into());
        }
        Ok(Value::number(self.to_number(&left)? + self.to_number(&right)?))
    }
}
