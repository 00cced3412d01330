//! Mutation testing of the validator of machine code. As each function is compiled, its code is changed at random.
//! Each change that is still proved stays in, and the program must then run as the interpreter does.

use std::cell::RefCell;
use std::num::NonZeroU32;
use std::rc::Rc;

use fastrand::Rng;
use iced_x86::{Decoder, DecoderOptions, Instruction};
use serde::Serialize;

use super::Tally;
use crate::bytecode::Function;
use crate::engine::Forcing;
use crate::ir::machine_code::{Location, MachineCode, Storage};
use crate::ir::{self, Graph, Repr};
use crate::names::named_enum;
use crate::testing::oracle::{CheckOptions, Outcome, check};
use crate::validator::{Budget, CodeValidator, Verdict};

/// For each compilation.
const TRIES: usize = 16;
/// A mutant that takes more of the solver is unknown.
const BUDGET: Budget = Budget { rlimit: 1_000_000, timeout_ms: None };

named_enum! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Edit {
        Bit = "bit",
        Register = "register",
        Offset = "offset",
        Instruction = "instruction",
        Record = "record",
    }
}

fn edit_record(code: &mut MachineCode, random: &mut Rng) -> Option<()> {
    let exits = &mut code.records.exits;
    let exit = random.choice(exits.iter_mut())?;
    let other = random.choice(exit.inputs.iter())?.value;
    let input = random.choice(exit.inputs.iter_mut())?;
    match (random.u8(..4), input.location) {
        (0, _) => input.repr = random.choice(Repr::ALL)?,
        (1, _) => input.location = Location::Same(other),
        (_, Location::In(Storage::Frame(offset))) => {
            input.location = Location::In(Storage::Frame(offset + 8 * random.i32(-2..=2)))
        }
        (_, Location::In(Storage::Float(_))) => {
            input.location = Location::In(Storage::Float(random.u8(..16)))
        }
        _ => input.location = Location::In(Storage::General(random.u8(..16))),
    }
    Some(())
}

fn decode(bytes: &[u8]) -> Instruction {
    Decoder::new(64, bytes, DecoderOptions::NONE).decode()
}

/// `None` if the edit does not apply to the instruction that was picked.
fn edit(code: &mut MachineCode, kind: Edit, random: &mut Rng) -> Option<()> {
    let body = code.hints.body;
    let decoder = Decoder::with_ip(64, &code.bytes[body..], body as u64, DecoderOptions::NONE);
    // The stubs are alike in every unit, so they get a small share.
    let end = if random.u8(..8) == 0 { code.bytes.len() } else { code.records.rust_entry };
    let instructions: Vec<Instruction> =
        decoder.into_iter().take_while(|it| it.next_ip() as usize <= end).collect();
    let picked = random.choice(instructions)?;
    let bytes = &mut code.bytes[picked.ip() as usize..picked.next_ip() as usize];
    let (before, index) = (decode(bytes), random.usize(..bytes.len()));
    match kind {
        Edit::Record => return edit_record(code, random),
        Edit::Instruction => bytes.fill(0x90),
        Edit::Bit => bytes[index] ^= 1 << random.u8(..8),
        Edit::Register => bytes[index] ^= random.u8(1..8) << random.choice([0, 3])?,
        Edit::Offset => {
            bytes[index] = bytes[index].wrapping_add_signed(random.choice([-8, -4, -1, 1, 4, 8])?)
        }
    }
    let after = decode(bytes);
    let registers =
        |it: Instruction| [it.op0_register(), it.op1_register(), it.memory_base(), it.memory_index()];
    let is_alike = (after.code(), after.len()) == (before.code(), before.len());
    match kind {
        Edit::Register => (is_alike && registers(after) != registers(before)).then_some(()),
        Edit::Offset => (is_alike && registers(after) == registers(before)).then_some(()),
        _ => Some(()),
    }
}

impl Tally {
    /// A wrong mutant that is proved may well crash the process, which shows it too.
    pub fn add_machine_code(&mut self, script: &Rc<Function>, seed: u64) {
        self.programs += 1;
        let mut random = Rng::with_seed(seed);
        let mut options =
            CheckOptions { validate: None, eager: true, skip_ir: true, ..CheckOptions::default() };
        // So that exits are taken.
        options.force_guards = NonZeroU32::new(random.u32(..4) * 7).map(Forcing::Every);
        let shared = Rc::new(RefCell::new((std::mem::take(self), random, String::new())));
        let state = shared.clone();
        options.edit_code = Some(Rc::new(move |graph, code| {
            let (tally, random, texts) = &mut *state.borrow_mut();
            tally.mutate_code(graph, code, random);
            *texts += &ir::text::print_with_code(graph, code);
        }));
        let outcome = check(std::slice::from_ref(script), &options).outcome;
        let (tally, _, texts) = &mut *shared.borrow_mut();
        *self = std::mem::take(tally);
        if let Outcome::Mismatch(mismatch) = outcome {
            self.unsound.push(format!(
                "{texts}// One of these is wrong: {}\n",
                mismatch.to_string().replace('\n', " ")
            ));
        }
    }

    fn mutate_code(&mut self, graph: &Graph, code: &mut MachineCode, random: &mut Rng) {
        let validator = CodeValidator::new(BUDGET);
        if !matches!(validator.validate(graph, code), Verdict::Proved { .. }) {
            return;
        }
        for _ in 0..TRIES {
            let kind = Edit::ALL[random.usize(..Edit::ALL.len())];
            let attempt = |_| {
                Some(code.clone()).and_then(|mut mutant| edit(&mut mutant, kind, random).map(|()| mutant))
            };
            let is_changed = |mutant: &MachineCode| {
                mutant.bytes != code.bytes || mutant.records.exits != code.records.exits
            };
            let Some(mutant) = (0..20).filter_map(attempt).find(is_changed) else { continue };
            let verdict = validator.validate_well_formed(graph, &mutant);
            self.total.add(&verdict);
            self.by_edit.entry(kind).or_default().add(&verdict);
            if matches!(verdict, Verdict::Proved { .. }) {
                *code = mutant;
            }
        }
    }
}
