//! Runs a compiled pattern by backtracking, with a stack of choices in place of recursion.

use std::ops::Range;

use smallvec::SmallVec;

use super::Pattern;
use super::compile::{Instruction, Program, Register};
use super::sets::{Set, are_equal_ignoring_case, code_point_at};
use crate::runtime::{Realm, Throw};

const UNSET: usize = usize::MAX;
const STEPS_BETWEEN_POLLS: usize = 1 << 12;
const MAX_CHOICES: usize = 1 << 24;

/// What each group matched. The first is the whole match.
pub type Captures = SmallVec<[Option<Range<usize>>; 4]>;

/// What to do on the way back.
enum Undo {
    Retry {
        pc: u32,
        position: usize,
    },
    Restore {
        register: u32,
        old: usize,
    },
    /// The greedy run at this pc gives back one character, unless it is at `limit`.
    Shorten {
        pc: u32,
        position: usize,
        limit: usize,
    },
    /// The lazy run at this pc takes one more character, of the `left` that it may.
    Lengthen {
        pc: u32,
        position: usize,
        left: usize,
    },
}

struct Matcher<'a> {
    realm: &'a Realm,
    program: &'a Program,
    text: &'a [u16],
    registers: SmallVec<[usize; 32]>,
    stack: Vec<Undo>,
    steps: usize,
}

impl Pattern {
    /// The first match that starts at `start`, or unless `is_sticky`, after it.
    pub fn find(
        &self,
        realm: &Realm,
        text: &[u16],
        mut start: usize,
        is_sticky: bool,
    ) -> Result<Option<Captures>, Throw> {
        let program = &self.program;
        let registers = smallvec::smallvec![UNSET; program.registers];
        let mut matcher = Matcher { realm, program, text, registers, stack: Vec::new(), steps: 0 };
        if start > 0 && matcher.read(start - 1, false).is_some_and(|(_, next)| next > start) {
            start -= 1;
        }
        let tries_once = is_sticky || matches!(program.instructions[0], Instruction::Start(None));
        loop {
            let here = matcher.read(start, false);
            let may_start = program
                .first_ascii
                .is_none_or(|ascii| here.is_some_and(|(first, _)| first >= 128 || ascii >> first & 1 != 0));
            if may_start && let Some(end) = matcher.run(0, start)? {
                matcher.registers[..2].copy_from_slice(&[start, end]);
                return Ok(Some((0..program.groups).map(|group| matcher.group(group)).collect()));
            }
            match here {
                Some((_, next)) if !tries_once => start = next,
                _ => return Ok(None),
            }
        }
    }
}

impl Matcher<'_> {
    /// The character on one side of the position, and the position past it.
    #[inline(always)]
    fn read(&self, position: usize, is_backward: bool) -> Option<(u32, usize)> {
        let index = if is_backward { position.checked_sub(1)? } else { position };
        let (mut character, mut width) = (u32::from(*self.text.get(index)?), 1);
        if self.program.is_unicode
            && let Some(pair @ (_, 2)) = code_point_at(self.text, index.wrapping_sub(is_backward.into()))
        {
            (character, width) = pair;
        }
        Some((character, if is_backward { position - width } else { position + width }))
    }

    #[inline(always)]
    fn pass(&self, set: &Set, position: usize, is_backward: bool) -> Option<usize> {
        self.read(position, is_backward)
            .filter(|(character, _)| set.contains(*character))
            .map(|(_, next)| next)
    }

    /// Passes up to `most` characters, and gives the position and their count.
    #[inline]
    fn pass_many(
        &mut self,
        set: &Set,
        mut position: usize,
        most: usize,
        is_backward: bool,
    ) -> (usize, usize) {
        let mut count = 0;
        while count < most
            && let Some(next) = self.pass(set, position, is_backward)
        {
            (position, count) = (next, count + 1);
        }
        self.steps += count;
        (position, count)
    }

    fn group(&self, group: usize) -> Option<Range<usize>> {
        Some(self.registers[2 * group]..self.registers[2 * group + 1]).filter(|range| range.start != UNSET)
    }

    #[inline]
    fn set(&mut self, register: Register, value: usize) {
        let old = std::mem::replace(&mut self.registers[register], value);
        if old != value {
            self.stack.push(Undo::Restore { register: register as u32, old });
        }
    }

    /// The end of the match, if there is one. If not, the registers and the stack are as they were.
    fn run(&mut self, mut pc: usize, mut position: usize) -> Result<Option<usize>, Throw> {
        let (program, base) = (self.program, self.stack.len());
        loop {
            self.steps += 1;
            if self.steps >= STEPS_BETWEEN_POLLS {
                self.steps = 0;
                self.realm.poll()?;
                if self.stack.len() > MAX_CHOICES {
                    return Err(self.realm.range_error("the regular expression has too much to remember"));
                }
            }
            let next = match &program.instructions[pc] {
                Instruction::Match => return Ok(Some(position)),
                &Instruction::Look { is_negative, after } => {
                    self.look(pc + 1, position, is_negative)?.then_some((after, position))
                }
                instruction => self.step(instruction, pc, position),
            };
            match next.or_else(|| self.backtrack(base)) {
                Some(next) => (pc, position) = next,
                None => return Ok(None),
            }
        }
    }

    /// The next pc and position, unless the instruction fails.
    #[inline(always)]
    fn step(&mut self, instruction: &Instruction, pc: usize, mut position: usize) -> Option<(usize, usize)> {
        use Instruction::*;
        match *instruction {
            Character { ref set, is_backward } => position = self.pass(set, position, is_backward)?,
            Run { ref set, min, max, is_greedy, is_backward } => {
                let (limit, count) = self.pass_many(set, position, min, is_backward);
                if count < min {
                    return None;
                }
                position = limit;
                if is_greedy {
                    position = self.pass_many(set, limit, max - min, is_backward).0;
                    if position != limit {
                        self.stack.push(Undo::Shorten { pc: pc as u32, position, limit });
                    }
                } else if max > min {
                    self.stack.push(Undo::Lengthen { pc: pc as u32, position, left: max - min });
                }
            }
            Split(other) => self.stack.push(Undo::Retry { pc: other as u32, position }),
            Jump(target) => return Some((target, position)),
            SavePosition(register) => self.set(register, position),
            Capture { group, from } => {
                let other = self.registers[from];
                self.set(2 * group, position.min(other));
                self.set(2 * group + 1, position.max(other));
            }
            ClearGroups(ref groups) => {
                self.steps += groups.len();
                groups.clone().for_each(|group| self.set(2 * group, UNSET));
            }
            Start(ref line_ends) | End(ref line_ends) => {
                if let Some((neighbour, _)) = self.read(position, matches!(instruction, Start(_))) {
                    line_ends.as_ref().filter(|line_ends| line_ends.contains(neighbour))?;
                }
            }
            Boundary { ref word, is_negative } => {
                if (self.pass(word, position, true).is_some() != self.pass(word, position, false).is_some())
                    == is_negative
                {
                    return None;
                }
            }
            Reference { ref groups, ignores_case, is_backward } => {
                if let Some(range) = groups.iter().find_map(|group| self.group(*group)) {
                    position = self.pass_again(range, position, ignores_case, is_backward)?;
                }
            }
            ResetCount(count) => self.set(count, 0),
            Loop { count, max, exit, .. } if self.registers[count] >= max => return Some((exit, position)),
            Loop { count, min, .. } if self.registers[count] < min => {}
            Loop { is_greedy, exit, .. } => {
                let (first, second) = if is_greedy { (pc + 1, exit) } else { (exit, pc + 1) };
                self.stack.push(Undo::Retry { pc: second as u32, position });
                return Some((first, position));
            }
            EndTrip { count, min, header } => {
                if self.registers[count] >= min && self.registers[count + 1] == position {
                    return None;
                }
                self.set(count, self.registers[count] + 1);
                return Some((header, position));
            }
            Look { .. } | Match => unreachable!("`run` deals with these"),
        }
        Some((pc + 1, position))
    }

    /// Passes the same text as that in the range.
    fn pass_again(
        &mut self,
        range: Range<usize>,
        mut position: usize,
        ignores_case: bool,
        is_backward: bool,
    ) -> Option<usize> {
        let (mut from, end) = if is_backward { (range.end, range.start) } else { (range.start, range.end) };
        while from != end {
            let (wanted, found);
            (wanted, from) = self.read(from, is_backward)?;
            (found, position) = self.read(position, is_backward)?;
            self.steps += 1;
            if wanted != found
                && !(ignores_case && are_equal_ignoring_case(wanted, found, self.program.is_unicode))
            {
                return None;
            }
        }
        Some(position)
    }

    /// Nothing backtracks into a lookaround. A positive one keeps what it captured.
    fn look(&mut self, pc: usize, position: usize, is_negative: bool) -> Result<bool, Throw> {
        let base = self.stack.len();
        let has_matched = stacker::maybe_grow(64 << 10, 1 << 20, || self.run(pc, position))?.is_some();
        if has_matched {
            self.stack.extract_if(base.., |undo| !matches!(undo, Undo::Restore { .. })).for_each(drop);
        }
        Ok(has_matched != is_negative)
    }

    #[inline]
    fn backtrack(&mut self, base: usize) -> Option<(usize, usize)> {
        let program = self.program;
        let run_at = |pc: u32| match &program.instructions[pc as usize] {
            Instruction::Run { set, is_backward, .. } => (set, *is_backward),
            _ => unreachable!("only a run can be shortened or lengthened"),
        };
        while self.stack.len() > base {
            match self.stack.pop()? {
                Undo::Retry { pc, position } => return Some((pc as usize, position)),
                Undo::Restore { register, old } => self.registers[register as usize] = old,
                Undo::Shorten { pc, position, limit } => {
                    let (_, position) = self.read(position, !run_at(pc).1)?;
                    if position != limit {
                        self.stack.push(Undo::Shorten { pc, position, limit });
                    }
                    return Some((pc as usize + 1, position));
                }
                Undo::Lengthen { pc, position, left } => {
                    let (set, is_backward) = run_at(pc);
                    let Some(position) = self.pass(set, position, is_backward) else { continue };
                    if left > 1 {
                        self.stack.push(Undo::Lengthen { pc, position, left: left - 1 });
                    }
                    return Some((pc as usize + 1, position));
                }
            }
        }
        None
    }
}
