//! Decides which instructions get code and a register of their own.
//!
//! - One that passes its operand through, in the same representation, shares the operand's register.
//! - One that nothing needs has no code. Block resume points and claims need nothing.
//! - A condition, or a length, with one use nearby is *folded*: its user emits it, so that a compare
//!   and its branch are adjacent, and a length is a memory operand.
//! - A typed array's elements never move, so their address is read once, at the array's guard, if a loop
//!   starts between there and a use.
//! - An exit reads an argument where the caller left it, a boxed value in its unboxed form, and a
//!   folded condition's operands. So exits keep as little as they can in registers.
//! - A value that many exits of a long frame read is *kept*: stored once, in a slot of the frame that is its
//!   own. No exit's record lists it, and the register allocator need not keep it alive for them.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::bytecode::Operation;
use crate::ir::hints::ResumeInputs;
use crate::ir::{Cfg, Data, Graph, Opcode, Region, Repr, ValueId};
use crate::runtime::Kinds;

/// Bounds the recursion of those who emit or recompute folded values.
const MAX_FOLD_DEPTH: u8 = 4;
/// An exit with more inputs than this counts towards keeping them, and this many such exits do keep one.
const CROWDED_EXIT: usize = 24;
const EXITS_BEFORE_KEEPING: u8 = 8;

#[derive(Clone, Default)]
struct Facts {
    /// The value whose register, or constant, this one shares.
    shares: PackedOption<ValueId>,
    /// The value behind all guards, pins and conversions.
    origin: PackedOption<ValueId>,
    /// Two instructions are in one stretch if no block boundary and no write lies between them.
    stretch: u32,
    needed: bool,
    uses: u32,
    has_exit_use: bool,
    must_be_in_register: bool,
    fold_depth: u8,
    folds_a_load: bool,
    slots_added: u32,
    is_inline: bool,
    may_have_payload: bool,
    /// It has a use other than as the list in what may be a call of `apply`.
    escapes: bool,
    keeps_elements: bool,
    /// How many crowded exits have read it.
    crowded_exits: u8,
    kept_slot: Option<u32>,
    upsilons: SmallVec<[ValueId; 2]>,
}

pub struct Plan<'a> {
    graph: &'a Graph,
    facts: SecondaryMap<ValueId, Facts>,
    deferred_arguments: Option<ValueId>,
    /// For each instruction that may bail out, the inputs of its resume point that its record must list.
    listed_inputs: SecondaryMap<ValueId, Box<[ValueId]>>,
    /// The inputs that no record lists, since every exit finds them in the same place.
    pub unlisted_inputs: Vec<ValueId>,
    /// The frame's own slots: one for each flushed variable, and then one for each value that is kept.
    pub frame_slots: u32,
}

/// Where an exit gets a value.
pub enum ExitSource {
    Constant,
    /// The slot that the function was entered with.
    Entry(u32),
    /// This value, which is the same one. If it is folded, the exit computes it.
    Value(ValueId),
}

impl<'a> Plan<'a> {
    pub fn new(graph: &'a Graph, cfg: &Cfg) -> Plan<'a> {
        let mut plan = Plan {
            graph,
            facts: graph.value_map(),
            deferred_arguments: None,
            listed_inputs: graph.value_map(),
            unlisted_inputs: Vec::new(),
            frame_slots: graph.flush_formats.len() as u32,
        };
        let (mut stretch, mut inline_fields) = (0, FxHashMap::default());
        for &block in cfg.order() {
            stretch += 1;
            for &id in &graph[block].insts {
                plan.note(id, stretch);
                if let Data::Field(field) = &graph[id].data {
                    let is_inline =
                        inline_fields.entry(field).or_insert_with(|| graph.linkage.is_inline(field));
                    plan.facts[id].is_inline = *is_inline;
                }
                let info = graph[id].opcode.info();
                stretch += u32::from(info.unwinds || info.writes != Region::Nothing);
            }
        }
        let insts = || cfg.order().iter().flat_map(|block| graph[*block].insts.iter().copied());
        plan.list_exit_inputs(insts());
        plan.find_needed(insts().filter(|id| plan.has_effect(*id)).collect());
        insts().for_each(|id| plan.decide_folding(id));
        plan.find_kept_elements(cfg);
        while insts().fold(false, |grew, id| plan.spread_payload(id) | grew) {}
        let function = graph.function_of(Graph::root());
        let reads_object = |id: &ValueId| {
            graph[*id].opcode == Opcode::Argument
                && graph[*id].data == Data::Index(function.entry_locals() - 1)
        };
        if function.lists_all_arguments()
            && let [only] = insts().filter(reads_object).collect::<Vec<_>>()[..]
        {
            plan.deferred_arguments = Some(only).filter(|only| !plan.facts[*only].escapes);
        }
        plan
    }

    /// An input is listed by the first few crowded exits that read it, and then by none. So there are only
    /// a few entries for each exit and for each value, however long the frame is.
    fn list_exit_inputs(&mut self, insts: impl Iterator<Item = ValueId>) {
        let (graph, mut resume_inputs) = (self.graph, ResumeInputs::default());
        for id in insts {
            let Some(resume) = graph[id].resume.filter(|_| graph[id].may_bail_out()) else { continue };
            let inputs = resume_inputs
                .at(graph, resume, |input| self.facts[input].crowded_exits < EXITS_BEFORE_KEEPING);
            if inputs.len() > CROWDED_EXIT {
                for &input in &inputs {
                    self.count_crowded_exit(input);
                }
            }
            self.listed_inputs[id] = inputs[..].into();
        }
    }

    fn count_crowded_exit(&mut self, input: ValueId) {
        let source = self.exit_source(input);
        // Nothing can follow a terminator to store its result.
        if matches!(source, ExitSource::Value(value) if self.graph[value].ends_block()) {
            return;
        }
        self.facts[input].crowded_exits = self.facts[input].crowded_exits.saturating_add(1);
        if self.facts[input].crowded_exits != EXITS_BEFORE_KEEPING {
            return;
        }
        self.unlisted_inputs.push(input);
        if let ExitSource::Value(value) = source
            && self.facts[value].kept_slot.is_none()
        {
            self.facts[value].kept_slot = Some(self.frame_slots);
            self.facts[value].must_be_in_register = true;
            self.frame_slots += 1;
        }
    }

    /// The slot of the frame that the value is to be stored in, as soon as it is made.
    pub fn kept_slot(&self, id: ValueId) -> Option<u32> {
        self.facts[id].kept_slot
    }

    /// Whether this guard of a typed array leaves the address of the elements in a register.
    pub fn keeps_elements(&self, guard: ValueId) -> bool {
        self.facts[guard].keeps_elements
    }

    fn find_kept_elements(&mut self, cfg: &Cfg) {
        let (graph, mut cycles) = (self.graph, 0);
        let mut cycles_before: SecondaryMap<ValueId, u32> = graph.value_map();
        for &block in cfg.order() {
            cycles += u32::from(cfg.is_cycle_head(block));
            for &id in &graph[block].insts {
                cycles_before[id] = cycles;
                if matches!(graph[id].opcode, Opcode::LoadTyped | Opcode::StoreTyped) && self.is_needed(id) {
                    let array = graph[id].args[0];
                    self.facts[array].keeps_elements |=
                        graph[array].opcode == Opcode::GuardClass && cycles_before[array] < cycles;
                }
            }
        }
    }

    /// Whether the arguments object is made only on demand, as it is when all its uses may be `apply`'s.
    pub fn defers_arguments(&self) -> bool {
        self.deferred_arguments.is_some()
    }

    pub fn is_deferred_arguments(&self, id: ValueId) -> bool {
        self.deferred_arguments == Some(self.home(id))
    }

    /// Whether the float may be a NaN with bits that came from a typed array. Only a box could mistake
    /// those for something else, so that is where they are cleared, and a load costs no test.
    pub fn may_have_payload(&self, id: ValueId) -> bool {
        self.facts[self.home(id)].may_have_payload
    }

    /// Gives whether anything new was learned.
    fn spread_payload(&mut self, id: ValueId) -> bool {
        let inst = &self.graph[id];
        let receiver = if let Data::Phi(phi) = inst.data { phi } else { id };
        let gets_one = (matches!(inst.opcode, Opcode::LoadTyped | Opcode::LocalPhi | Opcode::GetLocal)
            || inst.args.iter().any(|arg| self.may_have_payload(*arg)))
            && matches!(self.graph.repr(receiver), Repr::Float64 | Repr::Float32);
        gets_one && !std::mem::replace(&mut self.facts[receiver].may_have_payload, true)
    }

    /// The value whose register holds this one, or the constant that it is.
    pub fn home(&self, id: ValueId) -> ValueId {
        self.facts[id].shares.expand().unwrap_or(id)
    }

    pub fn origin(&self, id: ValueId) -> ValueId {
        self.facts[id].origin.expand().unwrap_or(id)
    }

    pub fn is_needed(&self, id: ValueId) -> bool {
        self.facts[id].needed
    }

    pub fn is_folded(&self, id: ValueId) -> bool {
        self.facts[id].fold_depth > 0
    }

    /// Whether any instruction or exit reads the result.
    pub fn is_read(&self, id: ValueId) -> bool {
        self.facts[id].uses > 0 || self.facts[id].has_exit_use
    }

    /// How many slots the object has after the last `add_slot` that names it.
    pub fn slots_added_to(&self, object: ValueId) -> u32 {
        self.facts[object].slots_added
    }

    /// Whether the field that the instruction names is in its object's own block.
    pub fn is_inline(&self, id: ValueId) -> bool {
        self.facts[id].is_inline
    }

    pub fn may_be_counted(&self, id: ValueId) -> bool {
        self.graph[id].ty.may_be(Kinds::COUNTED)
    }

    pub fn exit_source(&self, id: ValueId) -> ExitSource {
        let (origin, home) = (&self.graph[self.origin(id)], self.home(id));
        match origin.opcode {
            Opcode::Constant => ExitSource::Constant,
            Opcode::Argument | Opcode::OsrValue => ExitSource::Entry(*origin.data.index()),
            _ if self.graph[home].opcode == Opcode::Box => {
                ExitSource::Value(self.home(self.graph[home].args[0]))
            }
            _ => ExitSource::Value(home),
        }
    }

    /// Visits what the record of this instruction's exit lists.
    pub fn each_exit_input(&self, id: ValueId, mut visit: impl FnMut(ValueId)) {
        let inst = &self.graph[id];
        for &input in &self.listed_inputs[id] {
            visit(input);
        }
        inst.releases.iter().copied().filter(|value| self.may_be_counted(*value)).for_each(visit);
    }

    fn note(&mut self, id: ValueId, stretch: u32) {
        let (graph, inst) = (self.graph, &self.graph[id]);
        self.facts[id].stretch = stretch;
        if let Data::Phi(phi) = inst.data {
            self.facts[phi].upsilons.push(id);
        }
        if inst.opcode == Opcode::AddSlot {
            let (object, slots) =
                (self.home(inst.args[0]), graph.linkage.live_shape(*inst.data.shape()).slot_count());
            self.facts[object].slots_added = self.facts[object].slots_added.max(slots);
        }
        if inst.opcode.info().passes_through {
            let home = self.home(inst.args[0]);
            self.facts[id].origin = self.origin(inst.args[0]).into();
            if graph.as_constant(home).is_some() || graph.repr(home) == graph.repr(id) {
                self.facts[id].shares = home.into();
            }
        }
    }

    fn has_effect(&self, id: ValueId) -> bool {
        let inst = &self.graph[id];
        match inst.opcode {
            Opcode::Argument | Opcode::OsrValue | Opcode::Phi | Opcode::Upsilon | Opcode::Pin => false,
            Opcode::LocalPhi | Opcode::GetLocal => false,
            Opcode::Retain | Opcode::Release => self.may_be_counted(inst.args[0]),
            opcode => opcode.info().pinned || inst.may_bail_out(),
        }
    }

    fn find_needed(&mut self, mut pending: Vec<ValueId>) {
        let mut exit_inputs = Vec::new();
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut self.facts[id].needed, true) {
                continue;
            }
            let stretch = self.facts[id].stretch;
            pending.extend(&self.facts[id].upsilons);
            for (index, &arg) in self.graph[id].args.iter().enumerate() {
                let home = self.home(arg);
                let can_fold = can_fold(self.graph[id].opcode, index, self.graph[home].opcode);
                let facts = &mut self.facts[home];
                facts.uses += 1;
                facts.escapes |= index != 3 || self.graph[id].data != Data::Operation(Operation::Call(2));
                facts.must_be_in_register |= !can_fold || facts.stretch != stretch;
                pending.push(home);
            }
            self.each_exit_input(id, |input| exit_inputs.push(input));
            for input in exit_inputs.drain(..) {
                let ExitSource::Value(value) = self.exit_source(input) else { continue };
                let inst = &self.graph[value];
                let can_compute = is_condition(inst.opcode) && inst.opcode.info().reads == Region::Nothing;
                let facts = &mut self.facts[value];
                facts.has_exit_use = true;
                facts.must_be_in_register |= !can_compute || facts.stretch != stretch;
                if !facts.needed {
                    pending.push(value);
                }
            }
        }
    }

    fn decide_folding(&mut self, id: ValueId) {
        let (facts, inst) = (&self.facts[id], &self.graph[id]);
        if !self.is_read(id) || facts.must_be_in_register || facts.uses > 1 {
            return;
        }
        let operands: SmallVec<[ValueId; 2]> = inst.args.iter().map(|arg| self.home(*arg)).collect();
        if facts.has_exit_use {
            // The exit will compute this value, so it must be able to read or compute the operands.
            for &operand in &operands {
                if self.facts[operand].folds_a_load {
                    self.facts[operand].fold_depth = 0;
                }
            }
        }
        let folded =
            || operands.iter().map(|operand| &self.facts[*operand]).filter(|facts| facts.fold_depth > 0);
        let depth = folded().map(|facts| facts.fold_depth).max().unwrap_or(0) + 1;
        let folds_a_load =
            inst.opcode.info().reads != Region::Nothing || folded().any(|facts| facts.folds_a_load);
        self.facts[id].fold_depth = if depth <= MAX_FOLD_DEPTH { depth } else { 0 };
        self.facts[id].folds_a_load = folds_a_load;
    }
}

pub fn is_condition(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        CompareI32 | CompareF64 | Truthy | Not | HasType | HasShape | HasClass | HasCallee | StrictEqual
    )
}

fn can_fold(user: Opcode, index: usize, operand: Opcode) -> bool {
    use Opcode::*;
    match user {
        Branch | GuardTrue | GuardFalse | Not | Truthy => is_condition(operand),
        GuardBounds | CompareI32 => {
            index == 1 && matches!(operand, ArrayLength | DenseLength | TypedLength | StringLength)
        }
        _ => false,
    }
}
