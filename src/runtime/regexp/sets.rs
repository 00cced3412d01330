//! Sets of characters, and case folding. A character is a code point under the flag `u`, and else a unit.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use crate::runtime::number;

const LAST: u32 = char::MAX as u32;
const SURROGATES: (u32, u32) = (0xd800, 0xdfff);

/// The code point that starts at the index, and how many units it has. A lone surrogate stands for itself.
#[inline]
pub fn code_point_at(units: &[u16], index: usize) -> Option<(u32, usize)> {
    match *units.get(index..)? {
        [high @ 0xd800..0xdc00, low @ 0xdc00..0xe000, ..] => {
            Some((0x10000 + (u32::from(high - 0xd800) << 10) + u32::from(low - 0xdc00), 2))
        }
        [unit, ..] => Some((unit.into(), 1)),
        [] => None,
    }
}

#[derive(Clone, Default)]
pub struct Set {
    /// A bit for each ASCII character.
    pub ascii: u128,
    /// Inclusive, in order, and with gaps between them.
    pub ranges: Vec<(u32, u32)>,
}

impl Set {
    pub fn new(ranges: impl IntoIterator<Item = (u32, u32)>) -> Set {
        let mut sorted: Vec<_> = ranges.into_iter().collect();
        sorted.sort_unstable();
        let mut set = Set::default();
        for (first, last) in sorted {
            for character in first..=last.min(127) {
                set.ascii |= 1 << character;
            }
            match set.ranges.last_mut() {
                Some((_, end)) if first <= *end + 1 => *end = last.max(*end),
                _ => set.ranges.push((first, last)),
            }
        }
        set
    }

    fn of_characters(ranges: &[(char, char)]) -> Set {
        Set::new(ranges.iter().map(|&(first, last)| (first.into(), last.into())))
    }

    pub fn digits() -> Set {
        Set::of_characters(&[('0', '9')])
    }

    pub fn word() -> Set {
        Set::of_characters(&[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')])
    }

    pub fn line_ends() -> Set {
        Set::of_characters(&[('\n', '\n'), ('\r', '\r'), ('\u{2028}', '\u{2029}')])
    }

    pub fn spaces() -> Set {
        static SPACES: LazyLock<Set> = LazyLock::new(|| {
            // No white space lies between these.
            let units = (0..=0xa0).chain([0x1680]).chain(0x2000..0x2060).chain([0x3000, 0xfeff]);
            Set::new(units.filter(|unit| number::is_space(*unit)).map(|unit| (unit.into(), unit.into())))
        });
        SPACES.clone()
    }

    /// `\p{name}` or `\p{name=value}`, if there is a table for it.
    pub fn property(name: &str, value: Option<&str>) -> Option<Set> {
        let is_category = matches!(name, "General_Category" | "gc") || value.is_none();
        let has_surrogates = match value.unwrap_or(name) {
            "Cs" | "Surrogate" if is_category => return Some(Set::new([SURROGATES])),
            alone => is_category && matches!(alone, "Any" | "Assigned" | "C" | "Other"),
        };
        let text = value.map_or_else(|| format!("\\p{{{name}}}"), |value| format!("\\p{{{name}={value}}}"));
        let mut ranges = match regex_syntax::parse(&text).ok()?.kind() {
            HirKind::Class(Class::Unicode(class)) => scalar_ranges(class),
            HirKind::Literal(only) => {
                str::from_utf8(&only.0).ok()?.chars().map(|it| (it.into(), it.into())).collect()
            }
            _ => return None,
        };
        if has_surrogates {
            ranges.push(SURROGATES);
        }
        Some(Set::new(ranges))
    }

    #[inline]
    pub fn contains(&self, character: u32) -> bool {
        if character < 128 {
            return self.ascii >> character & 1 != 0;
        }
        let after = self.ranges.partition_point(|&(first, _)| first <= character);
        after > 0 && character <= self.ranges[after - 1].1
    }

    pub fn is_ascii(&self) -> bool {
        self.ranges.last().is_none_or(|&(_, last)| last < 128)
    }

    pub fn complement(&self) -> Set {
        let starts = [0].into_iter().chain(self.ranges.iter().map(|&(_, last)| last + 1));
        let ends = self.ranges.iter().map(|&(first, _)| first).chain([LAST + 1]);
        Set::new(starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| (start, end - 1)))
    }

    fn with(&self, more: impl IntoIterator<Item = (u32, u32)>) -> Set {
        Set::new(self.ranges.iter().copied().chain(more))
    }

    /// Every character that `Canonicalize` makes equal to one of these.
    pub fn in_any_case(&self, is_unicode: bool) -> Set {
        if is_unicode {
            let scalars = self.ranges.iter().flat_map(|&range| without_surrogates(range));
            let range =
                |(first, last)| Some(ClassUnicodeRange::new(char::from_u32(first)?, char::from_u32(last)?));
            let mut class = ClassUnicode::new(scalars.filter_map(range));
            class.case_fold_simple();
            return self.with(scalar_ranges(&class));
        }
        static ASCII: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| changed_by_upper_case(127));
        static ALL: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| changed_by_upper_case(u16::MAX));
        let pairs = if self.is_ascii() { ASCII.iter() } else { ALL.iter() };
        let upper =
            self.with(pairs.clone().filter(|pair| self.contains(pair.0)).map(|pair| (pair.1, pair.1)));
        upper.with(pairs.filter(|pair| upper.contains(pair.1)).map(|pair| (pair.0, pair.0)))
    }
}

fn without_surrogates((first, last): (u32, u32)) -> impl Iterator<Item = (u32, u32)> {
    [(first, last.min(SURROGATES.0 - 1)), (first.max(SURROGATES.1 + 1), last)]
        .into_iter()
        .filter(|(first, last)| first <= last)
}

fn scalar_ranges(class: &ClassUnicode) -> Vec<(u32, u32)> {
    class.iter().flat_map(|range| without_surrogates((range.start().into(), range.end().into()))).collect()
}

/// `Canonicalize`, without the flag `u`.
fn upper_case(unit: u32) -> u32 {
    let Some(mut upper) = char::from_u32(unit).map(char::to_uppercase) else { return unit };
    match (upper.next(), upper.next()) {
        (Some(only), None) if only.len_utf16() == 1 && (unit < 128 || !only.is_ascii()) => only.into(),
        _ => unit,
    }
}

fn changed_by_upper_case(last: u16) -> Vec<(u32, u32)> {
    (0..=last.into()).map(|unit| (unit, upper_case(unit))).filter(|(unit, upper)| unit != upper).collect()
}

pub fn are_equal_ignoring_case(first: u32, second: u32, is_unicode: bool) -> bool {
    first == second
        || if is_unicode {
            Set::new([(first, first)]).in_any_case(true).contains(second)
        } else {
            upper_case(first) == upper_case(second)
        }
}
