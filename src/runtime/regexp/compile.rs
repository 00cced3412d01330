//! Turns a pattern's tree into instructions for the backtracking matcher.

use oxc_regular_expression::ast::*;

use super::sets::Set;
use crate::runtime::Key;

pub const TOO_LARGE: &str = "invalid regular expression: it is too large";
/// In all of one program's sets. A property such as `\p{L}` has hundreds.
const MAX_RANGES: usize = 1 << 23;

/// A register holds a position or a count. Group `n` has registers `2n` and `2n + 1`.
pub type Register = usize;

pub enum Instruction {
    /// One character of the set.
    Character {
        set: Set,
        is_backward: bool,
    },
    /// A quantifier on one character, which needs no register.
    Run {
        set: Set,
        min: usize,
        max: usize,
        is_greedy: bool,
        is_backward: bool,
    },
    /// Goes on, and backtracks to this place.
    Split(usize),
    Jump(usize),
    SavePosition(Register),
    /// Captures from the position in the register to the present one.
    Capture {
        group: usize,
        from: Register,
    },
    ClearGroups(std::ops::Range<usize>),
    /// With the characters that end a line, if it looks for those too.
    Start(Option<Set>),
    End(Option<Set>),
    Boundary {
        word: Set,
        is_negative: bool,
    },
    /// Of several groups with one name, at most one has matched.
    Reference {
        groups: Vec<usize>,
        ignores_case: bool,
        is_backward: bool,
    },
    /// Its body follows it, and ends with `Match`.
    Look {
        is_negative: bool,
        after: usize,
    },
    ResetCount(Register),
    /// Chooses between another trip through the body, which follows it, and the exit.
    Loop {
        count: Register,
        min: usize,
        max: usize,
        is_greedy: bool,
        exit: usize,
    },
    /// Fails if a trip past the minimum has matched nothing. The trip's start is in the next register.
    EndTrip {
        count: Register,
        min: usize,
        header: usize,
    },
    Match,
}

pub struct Program {
    pub instructions: Vec<Instruction>,
    /// With the whole match as the first.
    pub groups: usize,
    pub registers: usize,
    pub names: Vec<(Key, usize)>,
    pub is_unicode: bool,
    /// The ASCII characters that a match can start with, if it must start with a character.
    pub first_ascii: Option<u128>,
    ranges: usize,
}

impl Program {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.instructions[..]) + self.ranges * size_of::<(u32, u32)>()
    }

    fn find_first_ascii(&self) -> Option<u128> {
        use Instruction::*;
        let (mut ascii, mut pending, mut seen) = (0, vec![0], vec![false; self.instructions.len()]);
        while let Some(pc) = pending.pop() {
            if std::mem::replace(&mut seen[pc], true) {
                continue;
            }
            match &self.instructions[pc] {
                Character { set, .. } | Run { set, min: 1.., .. } => ascii |= set.ascii,
                Run { set, .. } => {
                    ascii |= set.ascii;
                    pending.push(pc + 1);
                }
                Split(other) | Loop { exit: other, .. } => pending.extend([pc + 1, *other]),
                Jump(next) | Look { after: next, .. } | EndTrip { header: next, .. } => pending.push(*next),
                Reference { .. } | Match => return None,
                SavePosition(_)
                | Capture { .. }
                | ClearGroups(_)
                | Start(_)
                | End(_)
                | Boundary { .. }
                | ResetCount(_) => pending.push(pc + 1),
            }
        }
        Some(ascii)
    }
}

/// What holds in one part of a pattern.
#[derive(Clone, Copy)]
struct Mode {
    modifiers: Modifier,
    is_backward: bool,
}

impl Mode {
    fn ignores_case(self) -> bool {
        self.modifiers.contains(Modifier::I)
    }
}

struct Compiler {
    program: Program,
    /// Where each group opens in the source, which gives its number.
    group_starts: Vec<u32>,
}

pub fn compile(pattern: &Pattern, flags: &str) -> Result<Program, String> {
    let mut groups = Vec::new();
    list_groups(&pattern.body, &mut groups);
    let names =
        (1..).zip(&groups).filter_map(|(number, group)| Some((group_name(group.name.as_ref()?), number)));
    let program = Program {
        instructions: Vec::new(),
        groups: groups.len() + 1,
        registers: 2 * (groups.len() + 1),
        names: names.collect(),
        is_unicode: flags.contains('u'),
        first_ascii: None,
        ranges: 0,
    };
    let mut modifiers = Modifier::empty();
    for (letter, modifier) in [('i', Modifier::I), ('m', Modifier::M), ('s', Modifier::S)] {
        modifiers.set(modifier, flags.contains(letter));
    }
    let mut compiler =
        Compiler { program, group_starts: groups.iter().map(|group| group.span.start).collect() };
    compiler.disjunction(&pattern.body, Mode { modifiers, is_backward: false })?;
    compiler.emit(Instruction::Match);
    Ok(Program { first_ascii: compiler.program.find_first_ascii(), ..compiler.program })
}

fn list_groups<'t, 'a>(disjunction: &'t Disjunction<'a>, groups: &mut Vec<&'t CapturingGroup<'a>>) {
    for term in disjunction.body.iter().flat_map(|alternative| &alternative.body) {
        let unquantified = if let Term::Quantifier(quantifier) = term { &quantifier.body } else { term };
        match unquantified {
            Term::CapturingGroup(group) => {
                groups.push(group);
                list_groups(&group.body, groups);
            }
            Term::IgnoreGroup(group) => list_groups(&group.body, groups),
            Term::LookAroundAssertion(look) => list_groups(&look.body, groups),
            _ => {}
        }
    }
}

/// Reads the escapes that a name may have. The parser has checked them.
fn group_name(written: &str) -> Key {
    let mut pieces = written.split("\\u");
    let mut units: Vec<u16> = pieces.next().unwrap_or_default().encode_utf16().collect();
    for piece in pieces {
        let braced = piece.strip_prefix('{').and_then(|inside| inside.split_once('}'));
        let (digits, rest) = braced.or_else(|| piece.split_at_checked(4)).unwrap_or_default();
        let code = u32::from_str_radix(digits, 16).unwrap_or_default();
        match char::from_u32(code) {
            Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            None => units.push(code as u16),
        }
        units.extend(rest.encode_utf16());
    }
    Key::from_units(&units)
}

impl Compiler {
    fn pc(&self) -> usize {
        self.program.instructions.len()
    }

    fn emit(&mut self, instruction: Instruction) -> usize {
        self.program.instructions.push(instruction);
        self.pc() - 1
    }

    /// Keeps the place of an instruction that needs a later pc.
    fn reserve(&mut self) -> usize {
        self.emit(Instruction::Match)
    }

    fn take_registers(&mut self, count: usize) -> Register {
        self.program.registers += count;
        self.program.registers - count
    }

    /// The number of the first group that opens at this offset or after it.
    fn group_from(&self, offset: u32) -> usize {
        self.group_starts.partition_point(|&start| start < offset) + 1
    }

    fn disjunction(&mut self, disjunction: &Disjunction, mode: Mode) -> Result<(), String> {
        let Some((last, others)) = disjunction.body.split_last() else { return Ok(()) };
        let mut jumps = Vec::new();
        for alternative in others {
            let split = self.reserve();
            self.alternative(alternative, mode)?;
            jumps.push(self.reserve());
            self.program.instructions[split] = Instruction::Split(self.pc());
        }
        self.alternative(last, mode)?;
        for jump in jumps {
            self.program.instructions[jump] = Instruction::Jump(self.pc());
        }
        Ok(())
    }

    fn alternative(&mut self, alternative: &Alternative, mode: Mode) -> Result<(), String> {
        if mode.is_backward {
            alternative.body.iter().rev().try_for_each(|term| self.term(term, mode))
        } else {
            alternative.body.iter().try_for_each(|term| self.term(term, mode))
        }
    }

    fn term(&mut self, term: &Term, mode: Mode) -> Result<(), String> {
        let (is_backward, ignores_case) = (mode.is_backward, mode.ignores_case());
        let instruction = match term {
            Term::Quantifier(quantifier) => return self.quantifier(quantifier, mode),
            Term::LookAroundAssertion(look) => return self.look(look, mode),
            Term::IgnoreGroup(group) => {
                let changed =
                    group.modifiers.as_ref().map(|it| (mode.modifiers | it.enabling) - it.disabling);
                return self
                    .disjunction(&group.body, Mode { modifiers: changed.unwrap_or(mode.modifiers), ..mode });
            }
            Term::CapturingGroup(group) => {
                let from = self.take_registers(1);
                self.emit(Instruction::SavePosition(from));
                self.disjunction(&group.body, mode)?;
                Instruction::Capture { group: self.group_from(group.span.start), from }
            }
            Term::BoundaryAssertion(assertion) => {
                let line_ends = mode.modifiers.contains(Modifier::M).then(Set::line_ends);
                match assertion.kind {
                    BoundaryAssertionKind::Start => Instruction::Start(line_ends),
                    BoundaryAssertionKind::End => Instruction::End(line_ends),
                    kind => Instruction::Boundary {
                        word: self.word(mode),
                        is_negative: kind == BoundaryAssertionKind::NegativeBoundary,
                    },
                }
            }
            Term::IndexedReference(reference) => {
                Instruction::Reference { groups: vec![reference.index as usize], ignores_case, is_backward }
            }
            Term::NamedReference(reference) => {
                let name = group_name(&reference.name);
                let groups =
                    self.program.names.iter().filter(|(known, _)| *known == name).map(|(_, number)| *number);
                Instruction::Reference { groups: groups.collect(), ignores_case, is_backward }
            }
            _ => Instruction::Character { set: self.set(term, mode)?.unwrap_or_default(), is_backward },
        };
        self.emit(instruction);
        Ok(())
    }

    fn look(&mut self, look: &LookAroundAssertion, mode: Mode) -> Result<(), String> {
        use LookAroundAssertionKind::*;
        let start = self.reserve();
        self.disjunction(
            &look.body,
            Mode { is_backward: matches!(look.kind, Lookbehind | NegativeLookbehind), ..mode },
        )?;
        self.emit(Instruction::Match);
        let is_negative = matches!(look.kind, NegativeLookahead | NegativeLookbehind);
        self.program.instructions[start] = Instruction::Look { is_negative, after: self.pc() };
        Ok(())
    }

    fn quantifier(&mut self, quantifier: &Quantifier, mode: Mode) -> Result<(), String> {
        let (min, max) = (quantifier.min as usize, quantifier.max.map_or(usize::MAX, |max| max as usize));
        let is_greedy = quantifier.greedy;
        if let Some(set) = self.set(&quantifier.body, mode)? {
            self.emit(Instruction::Run { set, min, max, is_greedy, is_backward: mode.is_backward });
            return Ok(());
        }
        let count = self.take_registers(2);
        self.emit(Instruction::ResetCount(count));
        let header = self.reserve();
        self.emit(Instruction::SavePosition(count + 1));
        let inside = self.group_from(quantifier.span.start)..self.group_from(quantifier.span.end);
        if !inside.is_empty() {
            self.emit(Instruction::ClearGroups(inside));
        }
        self.term(&quantifier.body, mode)?;
        self.emit(Instruction::EndTrip { count, min, header });
        self.program.instructions[header] = Instruction::Loop { count, min, max, is_greedy, exit: self.pc() };
        Ok(())
    }

    /// The characters that the term matches, if it matches exactly one.
    fn set(&mut self, term: &Term, mode: Mode) -> Result<Option<Set>, String> {
        let set = match term {
            Term::Dot(_) if mode.modifiers.contains(Modifier::S) => Set::default().complement(),
            Term::Dot(_) => Set::line_ends().complement(),
            Term::Character(character) => self.fold(Set::new([(character.value, character.value)]), mode),
            // Each of these has all its characters' cases already.
            Term::CharacterClassEscape(escape) => self.escape(escape, mode),
            Term::UnicodePropertyEscape(escape) => self.fold(property(escape)?, mode),
            Term::CharacterClass(class) => self.class(class, mode)?,
            _ => return Ok(None),
        };
        self.program.ranges += set.ranges.len();
        if self.program.ranges > MAX_RANGES { Err(TOO_LARGE.into()) } else { Ok(Some(set)) }
    }

    fn fold(&self, set: Set, mode: Mode) -> Set {
        if mode.ignores_case() { set.in_any_case(self.program.is_unicode) } else { set }
    }

    fn word(&self, mode: Mode) -> Set {
        self.fold(Set::word(), mode)
    }

    fn escape(&self, escape: &CharacterClassEscape, mode: Mode) -> Set {
        use CharacterClassEscapeKind::*;
        let set = match escape.kind {
            D | NegativeD => Set::digits(),
            S | NegativeS => Set::spaces(),
            W | NegativeW => self.word(mode),
        };
        if matches!(escape.kind, D | S | W) { set } else { set.complement() }
    }

    fn class(&self, class: &CharacterClass, mode: Mode) -> Result<Set, String> {
        let mut ranges = Vec::new();
        for item in &class.body {
            match item {
                CharacterClassContents::Character(character) => {
                    ranges.push((character.value, character.value))
                }
                CharacterClassContents::CharacterClassRange(range) => {
                    ranges.push((range.min.value, range.max.value))
                }
                CharacterClassContents::CharacterClassEscape(escape) => {
                    ranges.extend(self.escape(escape, mode).ranges)
                }
                CharacterClassContents::UnicodePropertyEscape(escape) => {
                    ranges.extend(property(escape)?.ranges)
                }
                CharacterClassContents::NestedCharacterClass(_)
                | CharacterClassContents::ClassStringDisjunction(_) => {
                    unreachable!("only the flag v has these, and it is refused")
                }
            }
            if ranges.len() > MAX_RANGES {
                return Err(TOO_LARGE.into());
            }
        }
        let set = self.fold(Set::new(ranges), mode);
        Ok(if class.negative { set.complement() } else { set })
    }
}

fn property(escape: &UnicodePropertyEscape) -> Result<Set, String> {
    let set = Set::property(&escape.name, escape.value.as_deref());
    let set = set.ok_or_else(|| format!("invalid regular expression: there is no table for {escape}"))?;
    Ok(if escape.negative { set.complement() } else { set })
}
