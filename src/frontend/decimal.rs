//! Reads a decimal numeral, for a literal and for the runtime's conversions.

/// Rust stops reading an exponent at 65,536. Only a numeral with many digits can bring a larger one back into range.
pub const LONGEST_PLAIN_NUMERAL: usize = 10_000;

/// The nearest double. It takes what Rust's own parser does.
pub fn parse(numeral: &str) -> Option<f64> {
    let plain = numeral.parse().ok()?;
    if numeral.len() <= LONGEST_PLAIN_NUMERAL {
        return Some(plain);
    }
    let Some((mantissa, exponent)) = numeral.split_once(['e', 'E']) else { return Some(plain) };
    let unsigned = mantissa.trim_start_matches(['+', '-']);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_start_matches('0');
    // With the point before the first significant digit, an exponent that Rust cuts short is out of range anyway.
    let shift = significant.len() as f64 - fraction.len() as f64;
    let exponent = (exponent.parse::<f64>().ok()? + shift) as i32;
    let magnitude: f64 = format!("0.{significant}e{exponent}").parse().ok()?;
    Some(magnitude.copysign(plain))
}
