//! `Math`.

use std::f64::consts;

use crate::runtime::{Attributes, Home, Implementation, Invocation, Realm, Throw, Value};

pub fn install(realm: &Realm) {
    let object = realm.define_namespace("Math");
    realm.define_tag(&object, "Math");
    for (name, value) in [
        ("E", consts::E),
        ("LN10", consts::LN_10),
        ("LN2", consts::LN_2),
        ("LOG10E", consts::LOG10_E),
        ("LOG2E", consts::LOG2_E),
        ("PI", consts::PI),
        ("SQRT1_2", consts::FRAC_1_SQRT_2),
        ("SQRT2", consts::SQRT_2),
    ] {
        realm.define(&object, name, value, Attributes::NONE);
    }
    realm.define_intrinsics(&object, Home::Math);
    realm.define_methods(
        &object,
        &[
            ("acosh", 1, |realm, call| unary(realm, call, acosh)),
            ("asinh", 1, |realm, call| unary(realm, call, asinh)),
            ("atanh", 1, |realm, call| unary(realm, call, |x| x.abs().atanh().copysign(x))),
            ("cbrt", 1, |realm, call| unary(realm, call, f64::cbrt)),
            ("cosh", 1, |realm, call| unary(realm, call, f64::cosh)),
            ("sinh", 1, |realm, call| unary(realm, call, f64::sinh)),
            ("tanh", 1, |realm, call| unary(realm, call, f64::tanh)),
            ("expm1", 1, |realm, call| unary(realm, call, f64::exp_m1)),
            ("log1p", 1, |realm, call| unary(realm, call, f64::ln_1p)),
            ("log10", 1, |realm, call| unary(realm, call, f64::log10)),
            ("log2", 1, |realm, call| unary(realm, call, f64::log2)),
            ("f16round", 1, |realm, call| unary(realm, call, f16round)),
            ("hypot", 2, |realm, call| fold(realm, call, 0.0, f64::hypot)),
            ("random", 0, |realm, _| Ok(realm.host.random().into())),
        ],
    );
    realm.declare_missing(&object, "Math.", &["sumPrecise"]);
}

fn unary(realm: &Realm, call: &Invocation, function: fn(f64) -> f64) -> Result<Value, Throw> {
    Ok(function(realm.to_number(call.argument(0))?).into())
}

/// The code of every `Math` intrinsic. It asks the callee which one it is.
pub(super) fn call_intrinsic(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let intrinsic = call.callee.intrinsic().expect("it was installed as an intrinsic");
    match intrinsic.definition().implementation {
        Implementation::Unary(function) => unary(realm, call, function),
        Implementation::Binary(function) => {
            Ok(function(realm.to_number(call.argument(0))?, realm.to_number(call.argument(1))?).into())
        }
        Implementation::Fold(start, step) => fold(realm, call, start, step),
        Implementation::Native(function) => function(realm, call),
    }
}

fn fold(realm: &Realm, call: &Invocation, start: f64, step: fn(f64, f64) -> f64) -> Result<Value, Throw> {
    let combine = |so_far, argument| Ok(step(so_far, realm.to_number(argument)?));
    call.arguments.iter().try_fold(start, combine).map(Value::number)
}

/// Above this, `x² ± 1` is `x²`, and the library's formulas may overflow.
const HUGE: f64 = 1e9;

fn acosh(x: f64) -> f64 {
    if x > HUGE {
        return x.ln() + consts::LN_2;
    }
    // Near 1, `x² - 1` would lose its digits.
    let above_one = x - 1.0;
    if x >= 2.0 {
        x.acosh()
    } else if x >= 1.0 {
        (above_one + (above_one * (above_one + 2.0)).sqrt()).ln_1p()
    } else {
        f64::NAN
    }
}

fn asinh(x: f64) -> f64 {
    if x.abs() > HUGE { acosh(x.abs()).copysign(x) } else { x.asinh() }
}

/// Rounds to the nearest multiple of a half-precision number's last place.
fn f16round(x: f64) -> f64 {
    const MAX: f64 = 65504.0;
    let exponent = ((x.to_bits() >> 52) & 0x7ff) as i32 - 1023;
    let last_place = 2f64.powi(exponent.clamp(-14, 15) - 10);
    let rounded = (x / last_place).round_ties_even() * last_place;
    if rounded.abs() > MAX { f64::INFINITY.copysign(x) } else { rounded }
}
