//! Makes one small random change to a graph.

use fastrand::Rng;

use crate::ir::{
    BlockId, Cfg, Checks, Claim, Comparison, Constant, Data, Graph, Opcode, Repr, ResumeId, Slot, Type,
    ValueId,
};
use crate::names::named_enum;
use crate::runtime::{Class, Kinds};

named_enum! {
    /// What a mutation changes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Target {
        Operand = "operand",
        Constant = "constant",
        Opcode = "opcode",
        Data = "data",
        Guard = "guard",
        Effect = "effect",
        ResumeSlot = "resume_slot",
        Claim = "claim",
        Order = "order",
        Descriptor = "descriptor",
    }
}

pub struct Mutant {
    pub graph: Graph,
    pub target: Target,
    /// An instruction that runs when the change is reached.
    pub at: ValueId,
}

const NUMBERS: [f64; 10] =
    [0.0, -0.0, 1.0, -1.0, 2.0, 31.0, 2_147_483_647.0, -2_147_483_648.0, 0.5, f64::NAN];

/// The same seed gives the same change. `None` if the change that it picks does not apply.
pub fn mutate(original: &Graph, seed: u64) -> Option<Mutant> {
    use Target::*;
    let mut random = Rng::with_seed(seed);
    let target = random.choice(Target::ALL)?;
    let blocks = Cfg::new(original).order().to_vec();
    let all: Vec<(BlockId, ValueId)> = blocks
        .into_iter()
        .flat_map(|block| original[block].insts.iter().map(move |id| (block, *id)))
        .collect();
    let suitable: Vec<usize> = (0..all.len()).filter(|index| suits(original, target, all[*index])).collect();
    let position = *random.choice(&suitable)?;
    let (block, id) = all[position];
    let earlier = all[..position].iter().map(|(_, id)| *id).filter(|id| original.has_result(*id)).collect();
    let mut mutator = Mutator { graph: original.clone(), random, block, id, earlier };
    match target {
        Operand => mutator.operand(),
        Constant => mutator.constant(),
        Opcode => mutator.opcode(),
        Data => mutator.data(),
        Guard | Effect => mutator.remove(),
        ResumeSlot => mutator.resume_slot(),
        Claim => mutator.claim(),
        Order => mutator.order(),
        Descriptor => mutator.descriptor(),
    }?;
    Some(Mutant { graph: mutator.graph, target, at: mutator.id })
}

fn suits(graph: &Graph, target: Target, (block, id): (BlockId, ValueId)) -> bool {
    let inst = &graph[id];
    match target {
        Target::Operand => !inst.args.is_empty(),
        Target::Constant => inst.args.iter().any(|arg| graph.as_constant(*arg).is_some()),
        Target::Opcode => !inst.opcode.info().pinned,
        Target::Data => inst.data != Data::None,
        Target::Guard => inst.opcode.is_guard() && !inst.ends_block(),
        Target::Effect => {
            !graph.has_result(id)
                && !inst.ends_block()
                && !matches!(inst.opcode, Opcode::Poll | Opcode::CheckInterrupt)
        }
        Target::ResumeSlot => inst.may_bail_out() || (inst.opcode.is_phi() && graph[block].resume.is_some()),
        Target::Claim => graph.has_result(id),
        Target::Order => inst.opcode != Opcode::Jump,
        Target::Descriptor => !descriptors(graph, block, id).is_empty(),
    }
}

/// The descriptors in the resume point of a guard, or of a phi's merge. Each has its frame and its slot.
fn descriptors(graph: &Graph, block: BlockId, id: ValueId) -> Vec<(ResumeId, usize, ValueId)> {
    let mut next = if graph[id].opcode.is_phi() { graph[block].resume } else { graph[id].resume };
    let mut found = Vec::new();
    while let Some(frame) = next {
        for (index, slot) in graph[frame].slots.iter().enumerate() {
            if let Some(value) = slot.value().filter(|&value| graph[value].is_descriptor()) {
                found.push((frame, index, value));
            }
        }
        next = graph[frame].caller;
    }
    found
}

struct Mutator {
    graph: Graph,
    random: Rng,
    block: BlockId,
    id: ValueId,
    /// The results that come before the instruction in reverse postorder.
    earlier: Vec<ValueId>,
}

fn replace<T: PartialEq>(old: &mut T, new: T) -> Option<()> {
    (*old != new).then(|| *old = new)
}

impl Mutator {
    /// Mostly a near one, since that is likelier to dominate and to be of the right type.
    fn earlier_value(&mut self) -> Option<ValueId> {
        let reach = if self.random.bool() { 6 } else { self.earlier.len() };
        self.random.choice(&self.earlier[self.earlier.len().saturating_sub(reach)..]).copied()
    }

    fn some_constant(&mut self) -> ValueId {
        let number = Constant::number(NUMBERS[self.random.usize(..NUMBERS.len())]);
        let constant =
            [Constant::UNDEFINED, Constant::boolean(true)].into_iter().nth(self.random.usize(..10));
        self.graph.constant(constant.unwrap_or(number))
    }

    fn operand(&mut self) -> Option<()> {
        let (value, index) = (self.earlier_value()?, self.random.usize(..self.graph[self.id].args.len()));
        let args = &mut self.graph[self.id].args;
        if index > 0 && self.random.u8(..3) == 0 {
            return (args[index] != args[index - 1]).then(|| args.swap(index, index - 1));
        }
        replace(&mut args[index], value)
    }

    fn constant(&mut self) -> Option<()> {
        let index =
            self.graph[self.id].args.iter().rposition(|arg| self.graph.as_constant(*arg).is_some())?;
        let neighbour = self
            .graph
            .as_constant(self.graph[self.id].args[index])?
            .as_number()
            .filter(|_| self.random.bool());
        let value = match neighbour {
            Some(number) => self.graph.constant(Constant::number(number + 1.0)),
            None => self.some_constant(),
        };
        replace(&mut self.graph[self.id].args[index], value)
    }

    fn opcode(&mut self) -> Option<()> {
        let old = self.graph[self.id].opcode.info();
        let alike = |new: &&Opcode| {
            (new.info().data, new.info().operands, new.info().yields) == (old.data, old.operands, old.yields)
        };
        let choices: Vec<Opcode> = Opcode::ALL.iter().filter(alike).copied().collect();
        replace(&mut self.graph[self.id].opcode, *self.random.choice(&choices)?)
    }

    fn data(&mut self) -> Option<()> {
        let (old, random) = (self.graph[self.id].data.clone(), &mut self.random);
        let one_kind = Kinds::ANY.iter().nth(random.usize(..8))?;
        let others: Vec<&Data> = self
            .graph
            .insts
            .values()
            .map(|inst| &inst.data)
            .filter(|data| data.kind() == old.kind())
            .collect();
        let new = match &old {
            Data::Checks(_) => Data::Checks(Checks { overflow: random.bool(), negative_zero: random.bool() }),
            Data::Comparison(_) => Data::Comparison(random.choice(Comparison::ALL)?),
            Data::Kinds(kinds) => Data::Kinds(Kinds::from_bits(kinds.bits() ^ one_kind.bits())),
            Data::Repr(_) => Data::Repr(random.choice(Repr::ALL)?),
            Data::Class(_) => Data::Class(random.choice(Class::ALL)?),
            Data::Index(index) => {
                Data::Index(if random.bool() { index + 1 } else { index.saturating_sub(1) })
            }
            _ => (*random.choice(others)?).clone(),
        };
        replace(&mut self.graph[self.id].data, new)
    }

    fn remove(&mut self) -> Option<()> {
        let (removed, operand) = (self.id, self.graph[self.id].args.first().copied());
        let insts = &mut self.graph[self.block].insts;
        let index = insts.iter().position(|id| *id == removed)?;
        insts.remove(index);
        self.id = insts[index];
        self.graph.replace_uses(|value| operand.filter(|_| value == removed).unwrap_or(value));
        Some(())
    }

    /// Changes a copy, since the resume point may be shared.
    fn resume_slot(&mut self) -> Option<()> {
        let own = self.graph[self.id].resume.filter(|_| self.graph[self.id].may_bail_out());
        let innermost = own.or(self.graph[self.block].resume)?;
        let changed = match self.random.u8(..6) {
            0 => Some(self.graph.resumes.keys().nth(self.random.usize(..self.graph.resumes.len()))?)
                .filter(|other| *other != innermost)?,
            _ => self.changed_copy(innermost)?,
        };
        *if own.is_some() { &mut self.graph[self.id].resume } else { &mut self.graph[self.block].resume } =
            Some(changed);
        Some(())
    }

    fn changed_copy(&mut self, original: ResumeId) -> Option<ResumeId> {
        let mut resume = self.graph[original].clone();
        if let Some(caller) = resume.caller.filter(|_| self.random.bool()) {
            resume.caller = Some(self.changed_copy(caller)?);
        } else {
            let live: Vec<usize> = (0..resume.slots.len())
                .filter(|index| resume.slots.get(*index) != Slot::OptimizedOut)
                .collect();
            let index = *self.random.choice(&live)?;
            let slot = match self.random.u8(..4) {
                0 => Slot::OptimizedOut,
                1 => Slot::Value(self.some_constant()),
                2 => resume.slots.get(*self.random.choice(&live)?),
                _ => Slot::Value(self.earlier_value()?),
            };
            (slot != resume.slots.get(index)).then(|| resume.slots.set(index, slot))?;
        }
        Some(self.graph.resumes.push(resume))
    }

    /// Changes a field, or what is shared with what.
    fn descriptor(&mut self) -> Option<()> {
        let all = descriptors(&self.graph, self.block, self.id);
        let (&(frame, slot, descriptor), &(.., other)) =
            (self.random.choice(&all)?, self.random.choice(&all)?);
        let value = match self.random.u8(..6) {
            0 => {
                let copy = self.graph.add(self.graph[descriptor].clone());
                self.graph[frame].slots.set(slot, Slot::Value(copy));
                return Some(());
            }
            1 if other != descriptor => {
                self.graph[frame].slots.set(slot, Slot::Value(other));
                return Some(());
            }
            2 => other,
            3 => self.some_constant(),
            _ => self.earlier_value()?,
        };
        replace(self.random.choice(&mut self.graph[descriptor].args)?, value)
    }

    /// A declared type is a claim too. A false claim does harm only through what trusts it, so a claim
    /// about a phi comes with the removal of the checks that would then be needless.
    fn claim(&mut self) -> Option<()> {
        if !self.graph[self.id].opcode.is_phi() || self.random.u8(..4) == 0 {
            let narrower =
                self.graph[self.id].ty.intersect(Type::of(Kinds::ANY.iter().nth(self.random.usize(..8))?));
            return replace(&mut self.graph[self.id].ty, narrower);
        }
        let (min, max) =
            (self.random.choice([i32::MIN, -1, 0, 1])?, self.random.choice([3, 100, 1 << 20, i32::MAX - 1])?);
        let claim = match self.random.u8(..5) {
            0 | 1 => Claim::Range { value: self.id, min, max },
            2 | 3 => Claim::Same { phi: self.id, value: self.earlier_value()? },
            _ => Claim::Rounds { phi: self.id, number: self.earlier_value()? },
        };
        self.graph[self.block].claims.insert(0, claim);
        for inst in self.graph.insts.values_mut().filter(|inst| inst.args.contains(&self.id)) {
            if matches!(inst.opcode, Opcode::AddI32 | Opcode::SubI32) {
                inst.data = Data::Checks(Checks::NONE);
            }
        }
        Some(())
    }

    fn order(&mut self) -> Option<()> {
        if self.graph[self.id].opcode == Opcode::Branch {
            self.graph[self.id].successors.reverse();
            return Some(());
        }
        let insts = &mut self.graph[self.block].insts;
        let from = insts.iter().position(|id| *id == self.id)?;
        let to = from.checked_sub(self.random.usize(1..=4))?;
        insts[to..=from].rotate_right(1);
        Some(())
    }
}
