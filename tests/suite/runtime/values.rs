//! Boxing, number conversions, strings and keys.

use phidelity::runtime::{JsString, Key, Kinds, PropertyKey, Value, layout, math, number};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use quickcheck::{Gen, QuickCheck, Testable};

fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(2000)
    }
}

fn any_double() -> impl Strategy<Value = f64> {
    let nan = any::<u64>().prop_map(|bits| f64::from_bits(bits | 0x7ff0_0000_0000_0001));
    prop_oneof![
        any::<u64>().prop_map(f64::from_bits),
        any::<i32>().prop_map(f64::from),
        proptest::num::f64::ANY,
        nan
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_double_comes_back_from_its_box(double in any_double()) {
        for value in [Value::double(double), Value::number(double)] {
            prop_assert!(!value.is_counted() && !value.is_magic() && !value.is_nullish());
            prop_assert_eq!(value.as_number().map(f64::to_bits), Some(number::canonical(double).to_bits()));
            prop_assert_eq!(value.kind(), Kinds::of_number(double));
        }
    }

    #[test]
    fn an_int32_is_the_same_under_either_tag(int in any::<i32>()) {
        let (tagged, untagged) = (Value::int32(int), Value::double(int.into()));
        prop_assert_eq!(tagged.bits(), layout::NUMBER_TAG | u64::from(int as u32));
        prop_assert_eq!((tagged.as_int32(), untagged.as_int32()), (Some(int), Some(int)));
        prop_assert!(tagged.strictly_equals(&untagged) && tagged.same_value(&untagged));
        prop_assert_eq!(tagged.is_truthy(), untagged.is_truthy());
    }

    #[test]
    fn joined_strings_have_their_units_in_order(parts in prop::collection::vec((prop::collection::vec(any::<u16>(), 0..150), any::<bool>()), 0..8)) {
        let (mut string, mut expected) = (JsString::from(""), Vec::new());
        for (part, in_front) in parts {
            let piece = JsString::from_units(&part);
            string = if in_front { piece.concat(&string) } else { string.concat(&piece) }.unwrap();
            expected = if in_front { [part, expected] } else { [expected, part] }.concat();
        }
        prop_assert_eq!(Key::intern(&string), Key::from_units(&expected));
        prop_assert_eq!(string.units(), expected);
    }

    #[test]
    fn a_number_and_its_text_are_one_key(double in any_double()) {
        prop_assert_eq!(PropertyKey::from(double), PropertyKey::from(&number::to_js_string(double)));
    }
}

#[test]
fn each_immediate_has_its_own_kind() {
    for (value, kind) in [
        (Value::UNDEFINED, Kinds::UNDEFINED),
        (Value::NULL, Kinds::NULL),
        (Value::FALSE, Kinds::FALSE),
        (Value::TRUE, Kinds::TRUE),
        (Value::HOLE, Kinds::HOLE),
        (Value::UNINITIALIZED, Kinds::UNINITIALIZED),
        (Value::CONSTRUCTING, Kinds::CONSTRUCTING),
        (Value::OPTIMIZED_OUT, Kinds::OPTIMIZED_OUT),
    ] {
        assert_eq!(value.kind(), kind);
        assert_eq!(value.is_magic(), kind.within(Kinds::MAGIC));
        assert_eq!(value.is_nullish(), kind.within(Kinds::NULLISH));
        assert_eq!(value.is_truthy(), kind == Kinds::TRUE);
        assert!(!value.is_counted() && !value.is_number());
    }
}

fn check(property: impl Testable) {
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 1)).tests(5000).quickcheck(property);
}

#[test]
fn to_int32_keeps_the_low_bits_of_the_whole_part() {
    fn property(mantissa: i64, shift: u8) -> bool {
        let (mantissa, shift) = (mantissa >> 11, i32::from(shift % 128) - 60);
        let wide = i128::from(mantissa);
        let whole = if shift < 0 { wide / (1 << -shift) } else { wide << shift };
        number::to_int32(mantissa as f64 * 2f64.powi(shift)) == whole as i32
    }
    check(property as fn(i64, u8) -> bool);
    assert_eq!([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX].map(number::to_int32), [0; 4]);
}

#[test]
fn a_number_survives_being_text() {
    fn property(bits: u64, int: i32) -> bool {
        [f64::from_bits(bits), int.into()].into_iter().all(|double| {
            let back = number::from_text(number::to_js_string(double).units());
            back == double || back.is_nan() && double.is_nan()
        })
    }
    check(property as fn(u64, i32) -> bool);
}

#[test]
fn long_hexadecimal_text_is_rounded_once() {
    fn property(int: u128) -> bool {
        number::from_text(JsString::from(format!(" 0x{int:x}\n").as_str()).units()) == int as f64
    }
    check(property as fn(u128) -> bool);
}

#[test]
fn rounding_goes_to_the_nearest_and_halves_go_up() {
    fn property(quarters: i32) -> bool {
        math::round(f64::from(quarters) / 4.0) == (i64::from(quarters) + 2).div_euclid(4) as f64
    }
    check(property as fn(i32) -> bool);
    assert_eq!(math::round(0.49999999999999994), 0.0);
    assert!(math::round(-0.5).is_sign_negative());
}

#[test]
fn text_that_only_rust_reads_is_no_number() {
    for text in ["inf", "infinity", "-nan", "1_0", "0x", "-0x1", "1e", ".", "+", "\u{85}1", "1 2"] {
        assert!(number::from_text(JsString::from(text).units()).is_nan(), "{text}");
    }
}
