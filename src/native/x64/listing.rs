//! The adapter to regalloc2: machine instructions as nothing but their operands.

use std::cell::Cell;
use std::ops::Range;

use regalloc2::checker::Checker;
use regalloc2::{Block, Ctx, Inst, InstRange, Operand, Output, PRegSet, RegClass, RegallocOptions, VReg};
use smallvec::SmallVec;

use super::registers;
use crate::native::CompileError;

/// After a larger function, the memory is worth more than the time.
const MAX_INSTS_TO_KEEP_TABLES: usize = 2000;

thread_local! {
    /// The allocator's tables from the last compilation, which save it from growing new ones.
    static TABLES: Cell<Option<Box<Ctx>>> = const { Cell::new(None) };
}

pub struct ListedInst {
    pub operands: Range<usize>,
    pub clobbers: PRegSet,
    /// The block that it ends, if it ends one.
    pub ends: Option<Block>,
}

#[derive(Default)]
pub struct ListedBlock {
    pub insts: Range<usize>,
    pub successors: SmallVec<[Block; 2]>,
    pub predecessors: SmallVec<[Block; 2]>,
    pub parameters: Vec<VReg>,
    /// What it sends to its one successor's parameters.
    pub arguments: Vec<VReg>,
    pub cold: bool,
}

#[derive(Default)]
pub struct Listing {
    pub blocks: Vec<ListedBlock>,
    pub insts: Vec<ListedInst>,
    pub operands: Vec<Operand>,
    pub virtual_registers: usize,
    /// The virtual registers whose whereabouts the allocator is to tell, in order.
    pub labels: Vec<(VReg, Inst, Inst, u32)>,
}

impl Listing {
    pub fn allocate(&self, check: bool) -> Result<Output, CompileError> {
        let machine = registers::machine();
        let options = RegallocOptions { validate_ssa: check, ..RegallocOptions::default() };
        let mut tables = TABLES.take().unwrap_or_default();
        regalloc2::run_with_ctx(self, &machine, &options, &mut tables)
            .map_err(|error| CompileError::Broken(format!("regalloc2: {error}")))?;
        let output = std::mem::take(&mut tables.output);
        TABLES.set(Some(tables).filter(|_| self.insts.len() <= MAX_INSTS_TO_KEEP_TABLES));
        if check {
            let mut checker = Checker::new(self, &machine);
            checker.prepare(&output);
            checker
                .run()
                .map_err(|errors| CompileError::Broken(format!("regalloc2's checker: {errors:?}")))?;
        }
        Ok(output)
    }

    fn ended_block(&self, inst: Inst) -> Option<&ListedBlock> {
        self.insts[inst.index()].ends.map(|block| &self.blocks[block.index()])
    }
}

impl regalloc2::Function for Listing {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(Inst::new(insts.start), Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].parameters
    }

    fn is_ret(&self, inst: Inst) -> bool {
        self.ended_block(inst).is_some_and(|block| block.successors.is_empty())
    }

    fn is_branch(&self, inst: Inst) -> bool {
        self.ended_block(inst).is_some_and(|block| !block.successors.is_empty())
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].arguments
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.insts[inst.index()].operands.clone()]
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        self.insts[inst.index()].clobbers
    }

    fn num_vregs(&self) -> usize {
        self.virtual_registers
    }

    fn debug_value_labels(&self) -> &[(VReg, Inst, Inst, u32)] {
        &self.labels
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }
}
