//! Turns instructions into machine code. It runs twice over the same graph.
//!
//! The first run is a *survey*: each request for a register is listed for the allocator and answered
//! with a dummy, and the bytes are thrown away. In the second, the same requests get the allocator's
//! answers. So an opcode's constraints and its code are one function, and cannot drift apart. The one
//! rule is that which operands are asked for, and in what order, must not depend on the answers.

mod allocate;
mod calls;
mod conditions;
mod control;
mod convert;
mod counts;
mod exits;
mod float;
mod frame;
mod frame_slots;
mod guards;
mod hints;
mod integer;
mod kinds;
mod loop_literals;
mod memory;
mod operands;
mod select;
mod shortcuts;
mod stubs;

use cranelift_entity::SecondaryMap;
use regalloc2::{Allocation, Block, Edit, Inst, OperandPos, Output, PRegSet, ProgPoint, RegClass, VReg};
use rustc_hash::FxHashMap;

use self::loop_literals::LoopLiterals;
use super::encode::{Alu, Assembler, Gpr, Label, Rm, Sse, Width::*, Xmm};
use super::listing::{ListedBlock, ListedInst, Listing};
use super::registers::{RAX, SCRATCH};
use crate::ir::machine_code::{Content, Exit, Helper, Hints, MachineCode, Records, SpanHint};
use crate::ir::{BlockId, Cfg, Graph, Opcode, ValueId};
use crate::native::bare_stores::{self, BareStores};
use crate::native::linked::Linked;
use crate::native::order::Order;
use crate::native::plan::Plan;
use crate::native::{BackendOptions, CompileError, Emitted, Note, Unit, helpers};
use crate::optimizer::Fault;

pub(in crate::native) fn emit(unit: &Unit) -> Result<Emitted, CompileError> {
    let (graph, options) = (&unit.graph, &unit.options);
    let cfg = Cfg::new(graph);
    let (plan, order) = (Plan::new(graph, &cfg), Order::new(graph, &cfg));
    let bare =
        if unit.linked.floats_were_private { bare_stores::find(graph, &cfg) } else { BareStores::default() };
    let literals = LoopLiterals::new(graph, &cfg);
    let mut survey = Emitter::new(unit, &cfg, &plan, &bare, literals.clone());
    survey.blocks(&order);
    if options.describes {
        survey.label_registers();
    }
    let allocated = survey.listing.allocate(options.check_allocation)?;

    let mut emitter = Emitter::new(unit, &cfg, &plan, &bare, literals);
    emitter.allocated = Some(&allocated);
    emitter.outgoing_slots = survey.outgoing_slots;
    emitter.skip_empty_blocks(&order, &survey.listing, &allocated);
    let body = emitter.prologue();
    emitter.blocks(&order);
    emitter.finish_out_of_line();
    let rust_entry = emitter.rust_entry(body);
    emitter.stubs();
    if options.describes {
        emitter.finish_hints(&order, &survey, &allocated);
    }
    let records = Records {
        rust_entry,
        entry_slots: emitter.entry_slots(),
        frame_bytes: emitter.frame_bytes(),
        variables_offset: emitter.frame_slot_offset(0),
        shared_inputs: emitter.shared_inputs(),
        exits: emitter.exits,
    };
    let code_bytes = emitter.asm.offset();
    let bytes = emitter.asm.finish().map_err(|error| CompileError::Broken(error.to_string()))?;
    let code = MachineCode { bytes, records, hints: emitter.hints, ..MachineCode::default() };
    Ok(Emitted { code, code_bytes, notes: emitter.notes })
}

type OutOfLine<'a> = Box<dyn FnOnce(&mut Emitter<'a>) + 'a>;

struct Emitter<'a> {
    /// Its address, which is the first argument of a rare path's call.
    unit: u64,
    graph: &'a Graph,
    cfg: &'a Cfg,
    plan: &'a Plan<'a>,
    bare_stores: &'a BareStores,
    linked: &'a Linked,
    options: &'a BackendOptions,
    asm: Assembler,

    /// Filled by the survey.
    listing: Listing,
    /// `None` during the survey.
    allocated: Option<&'a Output>,
    /// The machine instructions begun, the operands that the last one has asked for, and the moves made.
    insts: usize,
    operands: usize,
    edits: usize,
    registers: SecondaryMap<ValueId, Option<VReg>>,
    /// For a typed array's guard, the register with the address of its elements.
    kept_elements: SecondaryMap<ValueId, Option<VReg>>,
    /// For a division, the register with its quotient.
    second_results: SecondaryMap<ValueId, Option<VReg>>,
    loop_literals: LoopLiterals,
    /// The room at the bottom of the frame for the operands of calls.
    outgoing_slots: usize,

    labels: SecondaryMap<BlockId, Option<Label>>,
    /// Where a block that needs no code leads.
    skipped: SecondaryMap<BlockId, Option<BlockId>>,
    /// For a block that starts with a poll, that poll and where it ends.
    past_poll: SecondaryMap<BlockId, Option<(ValueId, Label)>>,
    block: BlockId,
    block_offset: usize,
    next_block: Option<BlockId>,
    current: Option<ValueId>,
    /// What this block's Upsilons have sent so far, and to which phis.
    sent: FxHashMap<ValueId, VReg>,
    /// Objects made in this block since the last generic operation. Their slots are still inline.
    fresh: Vec<(ValueId, u32)>,
    out_of_line: Vec<(Label, Option<ValueId>, OutOfLine<'a>)>,
    stub_labels: stubs::Labels,
    open_exit: Option<(ValueId, OperandPos)>,
    exits: Vec<Exit>,
    /// For each value, the last exit that read it, counted from 1.
    last_exit: SecondaryMap<ValueId, usize>,
    notes: Vec<(usize, Note)>,

    /// What each virtual register is for.
    contents: Vec<Content>,
    hints: Hints,
    /// The hint for the instruction that is being emitted.
    span: SpanHint,
}

impl<'a> Emitter<'a> {
    fn new(
        unit: &'a Unit,
        cfg: &'a Cfg,
        plan: &'a Plan<'a>,
        bare_stores: &'a BareStores,
        loop_literals: LoopLiterals,
    ) -> Emitter<'a> {
        let Unit { graph, linked, options, .. } = unit;
        Emitter {
            unit: unit.address(),
            graph,
            cfg,
            plan,
            bare_stores,
            linked,
            options,
            asm: Assembler::new(),
            listing: Listing::default(),
            allocated: None,
            insts: 0,
            operands: 0,
            edits: 0,
            registers: graph.value_map(),
            kept_elements: SecondaryMap::new(),
            second_results: SecondaryMap::new(),
            loop_literals,
            outgoing_slots: 0,
            labels: graph.block_map(),
            skipped: SecondaryMap::new(),
            past_poll: SecondaryMap::new(),
            block: graph.start,
            block_offset: 0,
            next_block: None,
            current: None,
            sent: FxHashMap::default(),
            fresh: Vec::new(),
            out_of_line: Vec::new(),
            stub_labels: stubs::Labels::default(),
            open_exit: None,
            exits: Vec::new(),
            last_exit: graph.value_map(),
            notes: Vec::new(),
            contents: Vec::new(),
            hints: Hints::default(),
            span: SpanHint::default(),
        }
    }

    fn has_fault(&self, fault: Fault) -> bool {
        self.options.fault == Some(fault)
    }

    fn note(&mut self, note: Note) {
        if self.allocated.is_some() {
            self.notes.push((self.asm.offset(), note));
        }
    }

    /// Finds the blocks, split edges for the most part, that were left with nothing but their jump.
    fn skip_empty_blocks(&mut self, order: &Order, listing: &Listing, allocated: &Output) {
        for (&block, listed) in order.blocks.iter().zip(&listing.blocks).skip(1) {
            let &[successor] = self.graph.successors(block) else { continue };
            let has_moves = allocated
                .edits
                .binary_search_by_key(&listed.insts.start, |edit| edit.0.inst().index())
                .is_ok();
            // Every cycle has a retreating edge, so no chain of skipped blocks is endless.
            if listed.insts.len() == 1 && !has_moves && !self.cfg.is_retreating(block, successor) {
                self.skipped[block] = Some(successor);
            }
        }
    }

    fn destination(&self, mut block: BlockId) -> BlockId {
        while let Some(next) = self.skipped[block] {
            block = next;
        }
        block
    }

    fn block_label(&mut self, block: BlockId) -> Label {
        let block = self.destination(block);
        *self.labels[block].get_or_insert_with(|| self.asm.label())
    }

    fn blocks(&mut self, order: &Order) {
        let mut numbers: SecondaryMap<BlockId, usize> = self.graph.block_map();
        order.blocks.iter().enumerate().for_each(|(number, block)| numbers[*block] = number);
        let numbered = |blocks: &[BlockId]| blocks.iter().map(|block| Block::new(numbers[*block])).collect();
        for (number, &block) in order.blocks.iter().enumerate() {
            if self.skipped[block].is_some() {
                self.insts += 1;
                continue;
            }
            self.next_block =
                order.blocks[number + 1..].iter().copied().find(|next| self.skipped[*next].is_none());
            let first = self.insts;
            self.whole_block(block);
            self.close_exit();
            if self.allocated.is_none() {
                self.listing.insts[self.insts - 1].ends = Some(Block::new(number));
                let listed = ListedBlock {
                    insts: first..self.insts,
                    successors: numbered(self.graph.successors(block)),
                    predecessors: numbered(self.cfg.predecessors(block)),
                    parameters: self.phi_parameters(block),
                    arguments: self.phi_arguments(block),
                    cold: order.cold[block],
                };
                self.listing.blocks.push(listed);
            }
        }
    }

    fn whole_block(&mut self, block: BlockId) {
        let label = self.block_label(block);
        self.asm.bind(label);
        self.note(Note::Block(block));
        (self.block, self.block_offset) = (block, self.asm.offset());
        self.start_block_hint();
        self.sent.clear();
        self.fresh.clear();
        for &id in &self.graph[block].insts {
            let opcode = self.graph[id].opcode;
            if !self.plan.is_needed(id) || self.plan.is_folded(id) || self.plan.is_deferred_arguments(id) {
                continue;
            }
            if opcode == Opcode::Phi {
                self.keep_in_frame(id);
                continue;
            }
            if opcode == Opcode::Upsilon {
                self.upsilon(id);
                continue;
            }
            if opcode == Opcode::Jump {
                self.load_loop_literals();
            }
            self.begin();
            self.current = Some(id);
            self.note(Note::Inst(id));
            self.instruction(id);
            if self.options.counters && opcode.info().arithmetic {
                self.count(self.linked.machine.arithmetic.as_ptr());
            }
            self.end_span(id);
            self.keep_in_frame(id);
        }
    }

    /// Starts a machine instruction: the unit that the allocator gives registers to, and puts moves
    /// between. Nothing but allocated values lives from one to the next.
    fn begin(&mut self) {
        self.close_exit();
        match self.allocated {
            None => {
                let next = self.listing.operands.len();
                self.listing.insts.push(ListedInst {
                    operands: next..next,
                    clobbers: PRegSet::empty(),
                    ends: None,
                });
            }
            Some(allocated) => {
                let here = ProgPoint::before(Inst::new(self.insts));
                while let Some((_, Edit::Move { from, to })) =
                    allocated.edits.get(self.edits).filter(|edit| edit.0 <= here)
                {
                    self.edits += 1;
                    self.copy(*from, *to);
                }
            }
        }
        self.insts += 1;
        self.operands = 0;
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let is_float =
            from.as_reg().or(to.as_reg()).is_some_and(|register| register.class() == RegClass::Float);
        match (self.place(from), self.place(to), is_float) {
            (from, Rm::Register(to), false) => self.asm.mov(W64, Gpr(to), from),
            (Rm::Register(from), Rm::Memory(to), false) => self.asm.store(W64, to, Gpr(from)),
            (Rm::Register(from), Rm::Register(to), true) => self.asm.sse(Sse::COPY, Xmm(to), Xmm(from)),
            (from, Rm::Register(to), true) => self.asm.sse(Sse::LOAD, Xmm(to), from),
            (Rm::Register(from), to, true) => self.asm.sse(Sse::STORE, Xmm(from), to),
            _ => unreachable!("regalloc2 moves between two slots by way of a register"),
        }
    }

    /// Emits a rare path after all the blocks, and gives its label. It must not ask for operands.
    fn out_of_line(&mut self, path: impl FnOnce(&mut Emitter<'a>) + 'a) -> Label {
        let label = self.asm.label();
        if self.allocated.is_some() {
            self.out_of_line.push((label, self.current, Box::new(path)));
        }
        label
    }

    /// The same, for a path that ends by going to `back`.
    fn detour(&mut self, back: Label, path: impl FnOnce(&mut Emitter<'a>) + 'a) -> Label {
        self.out_of_line(move |emitter| {
            path(emitter);
            emitter.asm.jump(back);
        })
    }

    fn finish_out_of_line(&mut self) {
        while !self.out_of_line.is_empty() {
            for (label, owner, path) in std::mem::take(&mut self.out_of_line) {
                self.asm.bind(label);
                self.current = owner;
                self.note(Note::OutOfLine(owner));
                path(self);
            }
        }
    }

    fn count(&mut self, counter: *mut u64) {
        let counter = self.absolute(counter.expose_provenance());
        self.asm.alu_imm(Alu::Add, W64, counter, 1);
    }

    /// Calls a Rust function, whose arguments are in place.
    fn call_rust(&mut self, helper: Helper) {
        self.asm.mov_imm(RAX, helpers::address(helper));
        self.asm.call_indirect(RAX);
    }

    /// Calls a Rust function of the activation's unit and two words, from a rare path. It keeps every
    /// register but the scratch one, which gets the result. No argument can be there.
    fn call_keeping_registers(&mut self, helper: Helper, first: Gpr, second: Gpr) {
        self.asm.push(second);
        self.asm.push(first);
        self.asm.mov_imm(SCRATCH, helpers::address(helper));
        let stub = self.stub(stubs::Stub::KeepRegisters);
        self.asm.call(stub);
    }
}
