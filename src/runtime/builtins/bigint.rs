//! `BigInt`.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed};

use super::Standard;
use super::number::{check_locale, group_digits, within};
use super::wrapper::this_primitive_of;
use crate::runtime::{Hint, Invocation, Kinds, Realm, Throw, Value};

pub fn install(realm: &Realm) {
    let prototype = realm.new_standard(Standard::BigInt, &realm.prototypes.object);
    let constructor = realm.define_constructor(("BigInt", 1, construct), prototype);
    realm.define_methods(
        &constructor,
        &[
            ("asIntN", 2, |realm, call| wrap(realm, call, true)),
            ("asUintN", 2, |realm, call| wrap(realm, call, false)),
        ],
    );
    realm.define_methods(
        prototype,
        &[("toString", 0, to_string), ("toLocaleString", 0, to_locale_string), ("valueOf", 0, value_of)],
    );
    realm.define_tag(prototype, "BigInt");
}

fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if !call.new_target.is_undefined() {
        return Err(realm.type_error("BigInt cannot be called with new"));
    }
    let value = realm.to_primitive(call.argument(0), Hint::Number)?;
    let Some(number) = value.as_number() else { return realm.to_bigint(&value) };
    let int = BigInt::from_f64(number).filter(|_| number.fract() == 0.0);
    int.map(Value::bigint).ok_or_else(|| realm.range_error(format!("{value:?} is not an integer")))
}

fn value_of(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    this_primitive_of(realm, call, Kinds::BIGINT)
}

fn int_of(value: &Value) -> &BigInt {
    value.as_bigint().expect("it has been converted or checked")
}

fn to_string(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (value, radix) = (value_of(realm, call)?, call.argument(0));
    let radix =
        if radix.is_undefined() { 10 } else { within(realm, "radix", realm.to_integer(radix)?, 2..=36)? };
    Ok(int_of(&value).to_str_radix(radix as u32).as_str().into())
}

fn to_locale_string(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let value = value_of(realm, call)?;
    check_locale(call)?;
    Ok(group_digits(&int_of(&value).to_string()).as_str().into())
}

/// `asIntN` or `asUintN`.
fn wrap(realm: &Realm, call: &Invocation, is_signed: bool) -> Result<Value, Throw> {
    let (bits, value) = (realm.to_index(call.argument(0))?, realm.to_bigint(call.argument(1))?);
    let int = int_of(&value);
    if int.bits() < bits && (is_signed || !int.is_negative()) {
        return Ok(value);
    }
    realm.check_bigint_bits(bits)?;
    let modulus = BigInt::from(1) << bits;
    let low = int & (&modulus - BigInt::from(1));
    realm.new_bigint(if is_signed && bits > 0 && low.bit(bits - 1) { low - modulus } else { low })
}
