//! `dce`: removes what nothing needs, by marking from the instructions that must stay.
//!
//! ```text
//! v1 = phi(int32)                         v3 = recover unsigned v0
//! v2 = mul_f64 v9, v9              =>     r0 = resume @7 [_, v3]
//! v3 = unsigned v0                        guard_true v8 else r0
//!   r0 = resume @7 [v1, v3]
//! guard_true v8 else r0
//! ```
//!
//! A slot is a use, since the interpreter may go on from it, unless the bytecode only copies that slot
//! around: then it is optimized out (`v1`). Arithmetic that only slots use is put off until a bailout
//! (`v3`). Guards and checked arithmetic stay even when their results are dead, because code that was
//! folded away may have relied on the check.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::analysis::{SlotLiveness, instructions};
use super::edit::remove_instructions;
use super::{Cancelled, Context, Fault};
use crate::bytecode::Op;
use crate::ir::{Cfg, Data, FunctionId, Graph, Opcode, Operand, Region, ResumeId, Slot, ValueId};

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let cfg = Cfg::new(graph);
    let placed: Vec<ValueId> = instructions(graph, &cfg).into_iter().map(|(_, id)| id).collect();
    let resumes = resumes_in_use(graph, &cfg, &placed);
    let cleared = clear_dead_slots(graph, &resumes, context)?;

    let pending = Vec::with_capacity(4 * placed.len());
    let mut marks = Marks { needs: graph.value_map(), upsilons: graph.value_map(), pending };
    for &id in &placed {
        match graph[id].data {
            Data::Phi(phi) => marks.upsilons[phi].push(id),
            _ if must_stay(graph, id, context) => marks.pending.push((id, Need::Computed)),
            _ => {}
        }
    }
    let slots = resumes.iter().flat_map(|&resume| graph[resume].slots.values());
    marks.pending.extend(slots.map(|value| (value, Need::Recoverable)));
    marks.spread(graph, context)?;

    placed
        .iter()
        .filter(|&&id| marks.needs[id] == Need::Recoverable)
        .for_each(|&id| graph[id].recover = true);
    Ok(remove_instructions(graph, |id| marks.needs[id] != Need::Computed) | cleared)
}

fn must_stay(graph: &Graph, id: ValueId, context: &Context) -> bool {
    let inst = &graph[id];
    if context.fault(Fault::DropUnusedGuard) && inst.opcode.is_guard() && !inst.ends_block() {
        return false;
    }
    let info = inst.opcode.info();
    let acts = info.writes != Region::Nothing || info.unwinds || inst.may_bail_out() || inst.ends_block();
    acts || matches!(
        inst.opcode,
        Opcode::Catch | Opcode::SetLocal | Opcode::LocalPhi | Opcode::Retain | Opcode::Release
    )
}

/// Each resume point that a block or an instruction has, and their callers, once.
fn resumes_in_use(graph: &Graph, cfg: &Cfg, placed: &[ValueId]) -> Vec<ResumeId> {
    let of_blocks = cfg.order().iter().map(|&block| graph[block].resume);
    let mut seen = EntitySet::new();
    let mut found = Vec::new();
    for innermost in of_blocks.chain(placed.iter().map(|&id| graph[id].resume)) {
        found.extend(
            std::iter::successors(innermost, |&id| graph[id].caller).take_while(|&id| seen.insert(id)),
        );
    }
    found
}

fn clear_dead_slots(graph: &mut Graph, resumes: &[ResumeId], context: &Context) -> Result<bool, Cancelled> {
    let mut liveness: FxHashMap<FunctionId, SlotLiveness> = FxHashMap::default();
    let mut changed = false;
    for &id in resumes {
        context.poll()?;
        let site = graph[id].site;
        let function = graph.function_of(site.frame).clone();
        let linked = graph.frames[site.frame].function;
        let live = liveness.entry(linked).or_insert_with(|| SlotLiveness::of(graph, linked));
        let is_read_later = |slot: usize| {
            function.code[site.pc as usize..]
                .iter()
                .any(|op| matches!(op, Op::GetLocal(local) if local.index() == slot))
        };
        let is_used = |slot: usize| match context.fault(Fault::LivenessIgnoresLoops) {
            true if slot < function.locals as usize && !is_read_later(slot) => false,
            _ => live.is_used(site.pc, slot),
        };
        let resume = &mut graph[id];
        for slot in (0..resume.slots.len()).filter(|&slot| !is_used(slot)) {
            changed |= resume.slots.get(slot) != Slot::OptimizedOut;
            resume.slots.set(slot, Slot::OptimizedOut);
        }
        resume.known.retain(|&(slot, _)| is_used(slot as usize));
    }
    Ok(changed)
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Need {
    #[default]
    Nothing,
    /// Only a bailout wants it.
    Recoverable,
    Computed,
}

struct Marks {
    needs: SecondaryMap<ValueId, Need>,
    upsilons: SecondaryMap<ValueId, SmallVec<[ValueId; 4]>>,
    pending: Vec<(ValueId, Need)>,
}

impl Marks {
    fn spread(&mut self, graph: &Graph, context: &Context) -> Result<(), Cancelled> {
        while let Some((id, need)) = self.pending.pop() {
            context.poll()?;
            let need = if can_wait(graph, id) { need } else { Need::Computed };
            if need > self.needs[id] {
                self.needs[id] = need;
                let operands = graph[id].args.iter().chain(&graph[id].releases).chain(&self.upsilons[id]);
                self.pending.extend(operands.map(|&operand| (operand, need)));
            }
        }
        Ok(())
    }
}

/// Whether it could be a recover expression: arithmetic that cannot fail.
fn can_wait(graph: &Graph, id: ValueId) -> bool {
    let (inst, info) = (&graph[id], graph[id].opcode.info());
    let is_scalar =
        |operand: &Operand| matches!(operand, Operand::Int32 | Operand::Float64 | Operand::Float32);
    let pure = !info.pinned && !info.passes_through && !inst.may_bail_out();
    inst.recover || (pure && !info.operands.is_empty() && info.operands.iter().all(is_scalar))
}
