//! Numbers to digits and back, in the forms that `Number.prototype` and the parsing functions need.

use crate::frontend::decimal;
use crate::runtime::number;

/// A magnitude as `d.ddd × 10^exponent`.
struct Scientific {
    digits: Vec<u8>,
    exponent: i32,
}

impl Scientific {
    fn read(text: &str) -> Scientific {
        let (mantissa, exponent) = text.split_once('e').expect("the `e` format has an exponent");
        let digits = mantissa.bytes().filter(u8::is_ascii_digit).collect();
        Scientific { digits, exponent: exponent.parse().expect("an exponent is an integer") }
    }

    /// Rust's own rounding takes a tie to the even digit and JavaScript's takes it up, so rounding
    /// starts from all the digits, of which a double has at most 767.
    fn exact(value: f64) -> Scientific {
        Scientific::read(&format!("{:.766e}", value.abs()))
    }

    fn round(mut self, count: usize) -> Scientific {
        let rounds_up = self.digits[count] >= b'5';
        self.digits.truncate(count);
        if rounds_up {
            let carry = self.digits.iter().rposition(|&digit| digit != b'9');
            self.digits[carry.map_or(0, |index| index + 1)..].fill(b'0');
            match carry {
                Some(index) => self.digits[index] += 1,
                None => {
                    self.digits.insert(0, b'1');
                    self.digits.truncate(count.max(1));
                    self.exponent += 1;
                }
            }
        }
        self
    }

    /// The digit worth `10^power`.
    fn digit(&self, power: i32) -> char {
        let digit = usize::try_from(self.exponent - power).ok().and_then(|index| self.digits.get(index));
        digit.map_or('0', |&digit| digit.into())
    }

    /// The digits from `10^top` down, with a point after `10^units` and `decimals` more.
    fn spell(&self, top: i32, units: i32, decimals: i32) -> String {
        let mut text: String = (units..=top).rev().map(|power| self.digit(power)).collect();
        text.extend((decimals > 0).then_some('.'));
        text.extend((1..=decimals).map(|place| self.digit(units - place)));
        text
    }

    fn positional(&self, decimals: i32) -> String {
        self.spell(self.exponent.max(0), 0, decimals)
    }

    fn fixed(mut self, decimals: usize) -> String {
        if let Ok(count) = usize::try_from(self.exponent + 1 + decimals as i32)
            && count < self.digits.len()
        {
            self = self.round(count);
        }
        self.positional(decimals as i32)
    }

    fn exponential(&self) -> String {
        format!(
            "{}e{:+}",
            self.spell(self.exponent, self.exponent, self.digits.len() as i32 - 1),
            self.exponent
        )
    }
}

fn signed(value: f64, magnitude: String) -> String {
    if value < 0.0 { format!("-{magnitude}") } else { magnitude }
}

/// The value is below 10²¹ in magnitude, and there are at most 100 decimals.
pub fn fixed(value: f64, decimals: usize) -> String {
    signed(value, Scientific::exact(value).fixed(decimals))
}

/// A finite magnitude, rounded from its shortest digits as a locale does, with no zeros at the end.
pub fn at_most(magnitude: f64, decimals: usize) -> String {
    let text = Scientific::read(&format!("{magnitude:e}")).fixed(decimals);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// The value is finite. With no count of decimals, it gets as many as tell it from its neighbours.
pub fn exponential(value: f64, decimals: Option<usize>) -> String {
    let scientific = match decimals {
        Some(decimals) => Scientific::exact(value).round(decimals + 1),
        None => Scientific::read(&format!("{:e}", value.abs())),
    };
    signed(value, scientific.exponential())
}

/// The value is finite, and the count is from 1 to 100.
pub fn precision(value: f64, count: usize) -> String {
    let scientific = Scientific::exact(value).round(count);
    let decimals = count as i32 - 1 - scientific.exponent;
    let is_positional = decimals >= 0 && scientific.exponent >= -6;
    signed(value, if is_positional { scientific.positional(decimals) } else { scientific.exponential() })
}

/// A finite value in a radix from 2 to 36. The fraction stops once it is within half a unit in the
/// last place, as in Steele and White's free-format printing.
pub fn in_radix(value: f64, radix: u32) -> String {
    let (magnitude, base) = (value.abs(), f64::from(radix));
    let (mut whole, mut rest) = (magnitude.trunc(), magnitude.fract());
    let mut slack = ((magnitude.next_up() - magnitude) / 2.0).max(0f64.next_up());
    let mut fraction: Vec<u32> = Vec::new();
    while rest >= slack {
        slack *= base;
        fraction.push((rest * base) as u32);
        rest = (rest * base).fract();
        if rest > 0.5 && rest + slack > 1.0 {
            while fraction.pop_if(|digit| *digit == radix - 1).is_some() {}
            match fraction.last_mut() {
                Some(digit) => *digit += 1,
                None => whole += 1.0,
            }
            break;
        }
    }

    let mut reversed = Vec::new();
    // The digits of a number too large for exact division end in zeros.
    while whole >= u128::MAX as f64 {
        reversed.push(0);
        whole /= base;
    }
    let quotients = std::iter::successors(Some(whole as u128), |whole| {
        Some(whole / u128::from(radix)).filter(|&next| next > 0)
    });
    reversed.extend(quotients.map(|quotient| (quotient % u128::from(radix)) as u32));
    let character = |&digit: &u32| char::from_digit(digit, radix);
    let mut text: String = reversed.iter().rev().filter_map(character).collect();
    text.extend((!fraction.is_empty()).then_some('.'));
    text.extend(fraction.iter().filter_map(character));
    signed(value, text)
}

/// Splits off white space and a sign, and keeps the ASCII that follows.
fn signed_prefix(units: &[u16]) -> (f64, String) {
    let ascii = |&unit: &u16| u8::try_from(unit).ok().filter(u8::is_ascii_graphic).map(char::from);
    let mut rest = units.iter().skip_while(|&&unit| number::is_space(unit)).map_while(ascii).peekable();
    let sign = rest.next_if(|first| matches!(first, '+' | '-'));
    (if sign == Some('-') { -1.0 } else { 1.0 }, rest.collect())
}

pub fn parse_int(units: &[u16], radix: i32) -> f64 {
    let (sign, text) = signed_prefix(units);
    let (text, radix) = match (text.strip_prefix("0x").or(text.strip_prefix("0X")), radix) {
        (Some(hexadecimal), 0 | 16) => (hexadecimal, 16),
        (_, 0) => (&*text, 10),
        (_, 2..=36) => (&*text, radix as u32),
        _ => return f64::NAN,
    };
    let digits: Vec<u32> = text.chars().map_while(|character| character.to_digit(radix)).collect();
    sign * match radix {
        _ if digits.is_empty() => f64::NAN,
        10 => text[..digits.len()].parse().unwrap_or(f64::NAN),
        _ if radix.is_power_of_two() => number::from_binary_digits(&digits, radix),
        _ => digits.iter().fold(0.0, |sum, &digit| sum * f64::from(radix) + f64::from(digit)),
    }
}

pub fn parse_float(units: &[u16]) -> f64 {
    let (sign, text) = signed_prefix(units);
    if text.starts_with("Infinity") {
        return sign * f64::INFINITY;
    }
    fn after_digits(text: &str) -> &str {
        text.trim_start_matches(|character: char| character.is_ascii_digit())
    }
    let mut rest = after_digits(&text);
    rest = rest.strip_prefix('.').map_or(rest, after_digits);
    if let Some(exponent) = rest.strip_prefix(['e', 'E']) {
        let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if after_digits(exponent) != exponent {
            rest = after_digits(exponent);
        }
    }
    sign * decimal::parse(&text[..text.len() - rest.len()]).unwrap_or(f64::NAN)
}
