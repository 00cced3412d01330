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

use super::analysis::SlotLiveness;
use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::hints::SlotRewriter;
use crate::ir::{
    Cfg, Data, FrameId, FunctionId, Graph, Inst, Opcode, Operand, Region, ResumeId, Slot, ValueId,
};
use crate::persistent::BitSet;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let mut editor = Editor::new(graph, context);
    let placed: Vec<ValueId> = editor.instructions().into_iter().map(|(_, id)| id).collect();
    let resumes = resumes_in_use(&editor, &editor.cfg(), &placed);
    let cleared = clear_dead_slots(editor.graph_mut(), &resumes, context)?;

    let pending = Vec::with_capacity(4 * placed.len());
    let mut marks = Marks { needs: editor.value_map(), upsilons: editor.value_map(), pending };
    for &id in &placed {
        if let Data::Phi(phi) = editor[id].data {
            marks.upsilons[phi].push(id);
        } else if must_stay(&editor[id]) {
            marks.pending.push((id, Need::Computed));
        }
    }
    editor.each_slot_value(resumes, |value| marks.pending.push((value, Need::Recoverable)));
    marks.spread(&editor, context)?;

    for id in placed {
        match marks.needs[id] {
            Need::Nothing => editor.remove(id),
            Need::Recoverable => editor.make_recover(id),
            Need::Computed => {}
        }
    }
    Ok(editor.finish()? || cleared)
}

fn must_stay(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    let acts = info.writes != Region::Nothing || info.unwinds || inst.may_bail_out() || inst.ends_block();
    acts || matches!(
        inst.opcode,
        Opcode::Catch | Opcode::SetLocal | Opcode::LocalPhi | Opcode::Retain | Opcode::Release
    )
}

/// Each resume point that a block or an instruction has, and their callers, once.
pub(super) fn resumes_in_use(graph: &Graph, cfg: &Cfg, placed: &[ValueId]) -> Vec<ResumeId> {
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
    let mut last_used: SecondaryMap<FrameId, BitSet> = SecondaryMap::new();
    let (mut rewriter, mut changed) = (SlotRewriter::default(), false);
    for &id in resumes {
        context.poll()?;
        let site = graph[id].site;
        let function = graph.frames[site.frame].function;
        let used = liveness.entry(function).or_insert_with(|| SlotLiveness::of(graph, function)).at(site.pc);
        let outdated = std::mem::replace(&mut last_used[site.frame], used.clone()).differences(used);
        rewriter.rewrite_at(&mut graph[id], outdated, |index, slot| {
            let kept = if used.contains(index) { slot } else { Slot::OptimizedOut };
            changed |= kept != slot;
            kept
        });
        graph[id].known.retain(|&(slot, _)| used.contains(slot as usize));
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
            let need = if is_recoverable(graph, id) { need } else { Need::Computed };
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
fn is_recoverable(graph: &Graph, id: ValueId) -> bool {
    let (inst, info) = (&graph[id], graph[id].opcode.info());
    let is_scalar =
        |operand: &Operand| matches!(operand, Operand::Int32 | Operand::Float64 | Operand::Float32);
    let pure = !info.pinned && !info.passes_through && !inst.may_bail_out();
    inst.recover || (pure && !info.operands.is_empty() && info.operands.iter().all(is_scalar))
}
