//! Tells the validator where to look: where each instruction's code ends, and where values are.

use regalloc2::{Allocation, Inst, Output, ProgPoint, RegClass, VReg};
use rustc_hash::FxHashMap;

use super::Emitter;
use crate::ir::machine_code::{BlockHint, Content, Storage};
use crate::ir::{BlockId, Opcode, ValueId};
use crate::native::order::Order;

impl Emitter<'_> {
    fn wants_hints(&self) -> bool {
        self.options.describes && self.allocated.is_some()
    }

    pub(super) fn storage(&self, allocation: Allocation) -> Storage {
        match allocation.as_reg() {
            Some(register) if register.class() == RegClass::Float => Storage::Float(register.hw_enc() as u8),
            Some(register) => Storage::General(register.hw_enc() as u8),
            None => Storage::Frame(self.spill_offset(allocation.index())),
        }
    }

    /// Has the allocator tell where each virtual register is, all through the function.
    pub(super) fn label_registers(&mut self) {
        let (first, end) = (Inst::new(0), Inst::new(self.insts));
        // Only its number is looked at.
        let label = |number: usize| (VReg::new(number, RegClass::Int), first, end, number as u32);
        let named = (0..self.contents.len()).filter(|&number| self.contents[number] != Content::Nothing);
        self.listing.labels = named.map(label).collect();
    }

    pub(super) fn start_block_hint(&mut self) {
        if self.wants_hints() {
            self.hints
                .blocks
                .insert(self.block, BlockHint { start: self.asm.offset(), ..BlockHint::default() });
        }
    }

    /// A result may be moved while its instruction goes on, so the last place that is asked for counts.
    pub(super) fn note_operand(&mut self, register: VReg, allocation: Allocation) {
        let content = self.contents[register.vreg()];
        if let Content::Value(id) | Content::Elements(id) | Content::Quotient(id) = content
            && self.current == Some(id)
            && self.wants_hints()
            && self.graph.has_result(id)
        {
            self.span.results.retain(|(_, earlier)| *earlier != content);
            self.span.results.push((self.storage(allocation), content));
        }
    }

    pub(super) fn end_span(&mut self, id: ValueId) {
        if self.wants_hints() {
            self.span.end = self.asm.offset();
            self.hints.spans.insert(id, std::mem::take(&mut self.span));
        }
        self.current = None;
    }

    /// A block's first instruction may take its result's register at the block's very start.
    fn is_made_in(&self, block: BlockId, content: Content) -> bool {
        let (Content::Value(id) | Content::Quotient(id)) = content else { return false };
        self.graph[id].opcode != Opcode::Phi && self.graph[block].insts.contains(&id)
    }

    pub(super) fn finish_hints(&mut self, order: &Order, survey: &Emitter, allocated: &Output) {
        let (mut heads, mut phis) = (Vec::<(ProgPoint, BlockId)>::new(), FxHashMap::default());
        for (&block, listed) in order.blocks.iter().zip(&survey.listing.blocks) {
            let start = self.hints.blocks[&self.destination(block)].start;
            let floats_are_private = self.bare_stores.checked_blocks.contains(block);
            self.hints.blocks.insert(block, BlockHint { start, contents: Vec::new(), floats_are_private });
            let point = ProgPoint::before(Inst::new(listed.insts.start));
            if self.cfg.is_cycle_head(block) {
                heads.push((point, block));
            } else if self.cfg.predecessors(block).len() > 1 {
                phis.extend(listed.parameters.iter().map(|phi| (phi.vreg(), (point, block))));
            }
        }
        for &(label, from, to, allocation) in &allocated.debug_locations {
            let pair = (self.storage(allocation), survey.contents[label as usize]);
            let later_heads = &heads[heads.partition_point(|(point, _)| *point < from)..];
            let merge = phis.get(&(label as usize)).filter(|(point, _)| (from..to).contains(point));
            for &(point, block) in later_heads.iter().take_while(|(point, _)| *point < to).chain(merge) {
                if point != from || !self.is_made_in(block, pair.1) {
                    self.hints.blocks.entry(block).or_default().contents.push(pair);
                }
            }
        }
        let placed = order.blocks.iter().flat_map(|&block| &self.graph[block].insts).copied();
        self.hints.payloads =
            placed.filter(|&id| self.graph.has_result(id) && self.plan.may_have_payload(id)).collect();
        self.hints.defers_arguments = self.plan.defers_arguments();
    }
}
