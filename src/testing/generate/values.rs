//! The values at the boundaries of arithmetic, written as both JavaScript and bytecode read them.

/// Sums and products of these stay int32.
pub const SMALL_INTS: &[&str] = &["1", "2", "3", "4", "5", "7", "8", "10", "16", "31", "100", "-1", "-3"];

pub const EDGE_INTS: &[&str] = &[
    "0",
    "0",
    "-1",
    "-1",
    "-2147483648",
    "-2147483648",
    "2147483647",
    "2147483647",
    "-2147483647",
    "2147483646",
    "1073741824",
    "-1073741824",
    "1234567891",
    "16777217",
    "65536",
    "46341",
    "255",
    "256",
    "32",
    "-2",
    "-4",
    "-8",
    "-16",
];

pub const SMALL_DOUBLES: &[&str] = &["0.5", "1.5", "0.1", "2.25", "-0.75", "3.3", "-2.5", "100.7"];

pub const EDGE_DOUBLES: &[&str] = &[
    "NaN",
    "NaN",
    "NaN",
    "-0.0",
    "-0.0",
    "-0.0",
    "0",
    "Infinity",
    "-Infinity",
    "-0.5",
    "2.5",
    "-1.75",
    "0.49999999999999994",
    "2147483648.0",
    "2147483647.5",
    "-2147483649.0",
    "4294967295.0",
    "4294967296.0",
    "16777216",
    "16777217",
    "4503599627370497.0",
    "9007199254740992.0",
    "1e21",
    "1e30",
    "3.4028235677973366e38",
    "1.7976931348623157e308",
    "1e-45",
    "5e-324",
];

/// What converts to a number without being one, and is no string.
pub const ODDBALLS: &[&str] = &["undefined", "null", "true", "false"];

pub const STRINGS: &[&str] =
    &[r#""a""#, r#""""#, r#""7""#, r#""-0""#, r#""1.5""#, r#""abc""#, r#""\u0100z""#];
