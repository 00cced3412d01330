//! Walks forward, knowing which values are owned. The function has at most one count of each.
//!
//! A merge says what it owns, and each edge into it retains or releases to agree. Any choice is safe, because a value
//! that is released stays usable until the next free, and is retained again before that.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::liveness::{Liveness, Values};
use super::{counted, counting, ownership, starts_by_freeing};
use crate::ir::{BlockId, Cfg, Graph, Inst, Opcode, Ownership, Site, ValueId};
use crate::optimizer::edit::Editor;
use crate::optimizer::{Cancelled, Context};
use crate::runtime::Kinds;

/// How many of a value's latest guards are looked at, for one that shows it to be a pointer.
const MAX_GUARDS: usize = 4;

pub fn place(
    editor: &mut Editor,
    cfg: &Cfg,
    liveness: &Liveness,
    context: &Context,
) -> Result<(), Cancelled> {
    let (owned_in, owned_out, pointers) = (editor.block_map(), editor.block_map(), editor.value_map());
    let mut placer = Placer { cfg, liveness, owned_in, owned_out, pointers };
    for &block in cfg.order() {
        context.poll()?;
        let owned = placer.enter(editor, block);
        placer.owned_out[block] = placer.walk(editor, block, owned);
    }
    for &block in cfg.order() {
        if let &[next] = editor.successors(block) {
            placer.agree(editor, block, next);
        }
    }
    Ok(())
}

struct Placer<'a> {
    cfg: &'a Cfg,
    liveness: &'a Liveness,
    /// Without the block's phis.
    owned_in: SecondaryMap<BlockId, Values>,
    /// Before the block's Upsilons.
    owned_out: SecondaryMap<BlockId, Values>,
    /// For each value, the guards so far that have shown it to be counted. Counting their results needs no test.
    pointers: SecondaryMap<ValueId, SmallVec<[(BlockId, ValueId); 1]>>,
}

/// What the rest of the block, and all that follows it, asks of one instruction.
#[derive(Default)]
struct Step {
    /// What is live at it, if it may free.
    endangered: Vec<ValueId>,
    /// The operands that it consumes, and that need no count afterwards.
    movable: SmallVec<[ValueId; 2]>,
    /// What it is the last to read, and its result if nothing reads that.
    dying: SmallVec<[ValueId; 2]>,
}

fn sent_values(graph: &Graph, block: BlockId) -> impl Iterator<Item = (ValueId, ValueId)> {
    let before_jump = graph[block].insts.iter().rev().skip(1).map(|&id| &graph[id]);
    before_jump.take_while(|inst| inst.opcode == Opcode::Upsilon).map(|inst| (*inst.data.phi(), inst.args[0]))
}

impl Placer<'_> {
    fn count(&self, opcode: Opcode, value: ValueId, block: BlockId, site: Site) -> Inst {
        let mut guards = self.pointers[value].iter().rev().take(MAX_GUARDS);
        let guard = guards.find(|(home, _)| self.cfg.dominates(*home, block));
        counting(opcode, guard.map_or(value, |&(_, guard)| guard), site)
    }

    /// Gives what is owned as the block starts, and decides which of its phis borrow.
    fn enter(&mut self, editor: &mut Editor, block: BlockId) -> Values {
        let (liveness, predecessors) = (self.liveness, self.cfg.predecessors(block));
        let live: Values = liveness.live_in[block].iter().copied().collect();
        if let &[fork] = predecessors
            && editor.successors(fork).len() > 1
        {
            let mut arriving = self.owned_out[fork].clone();
            // A generic operation that throws has no result.
            if let Some(last) = editor.terminator(fork).filter(|&last| editor[last].successors[0] != block) {
                arriving.remove(&last);
            }
            let site = editor[editor[block].insts[0]].site;
            for &value in arriving.difference(&live) {
                editor.insert_at_start(block, self.count(Opcode::Release, value, fork, site));
            }
            return &arriving & &live;
        }
        let earlier = || predecessors.iter().copied().filter(|&from| !self.cfg.is_retreating(from, block));
        let frees = starts_by_freeing(editor, block);
        let mut owned = live;
        owned.retain(|&value| {
            let owners = earlier().filter(|&from| self.owned_out[from].contains(&value)).count();
            frees || owners == earlier().count() || owners > 0 && liveness.is_at_risk(block, value)
        });
        // A phi takes a count that would otherwise be given up on some edge, if it has a use for one.
        let mut offered = Values::new();
        for from in earlier().filter(|_| !self.cfg.is_cycle_head(block)) {
            let is_spare = |origin| self.owned_out[from].contains(&origin) && !owned.contains(&origin);
            let spare = sent_values(editor, from).filter(|&(_, sent)| is_spare(editor.origin(sent)));
            offered.extend(spare.map(|(phi, _)| phi));
        }
        let phis: Vec<ValueId> = editor.phis(block).filter(|&phi| counted(editor, phi).is_some()).collect();
        for phi in phis {
            let wants_count = liveness.is_at_risk(block, phi) || liveness.consumed.contains(phi);
            editor.graph_mut()[phi].borrows = !(wants_count && (frees || offered.contains(&phi)));
        }
        self.owned_in[block] = owned.clone();
        owned
    }

    /// One for each instruction, last first.
    fn plan_steps(&self, graph: &Graph, block: BlockId) -> Vec<Step> {
        let mut live = self.liveness.live_out(graph, block);
        let mut at_risk = live.clone();
        at_risk.retain(|&value| {
            graph.successors(block).iter().any(|&next| self.liveness.is_at_risk(next, value))
        });
        let mut steps = Vec::with_capacity(graph[block].insts.len());
        for &id in graph[block].insts.iter().rev() {
            let mut step = Step::default();
            if counted(graph, id) == Some(id) && !live.remove(&id) {
                step.dying.push(id);
            }
            let consumed = graph.consumed_operands(id).iter().filter_map(|&operand| counted(graph, operand));
            step.movable.extend(consumed.filter(|origin| !at_risk.contains(origin)));
            step.dying.extend(self.liveness.reads[id].iter().copied().filter(|&value| live.insert(value)));
            if graph[id].opcode.info().frees {
                step.endangered.extend(&live);
                at_risk.extend(&live);
            }
            steps.push(step);
        }
        steps
    }

    fn walk(&mut self, editor: &mut Editor, block: BlockId, mut owned: Values) -> Values {
        let mut steps = self.plan_steps(editor, block);
        for id in editor[block].insts.clone() {
            let (step, opcode, site) = (steps.pop().unwrap_or_default(), editor[id].opcode, editor[id].site);
            if opcode == Opcode::Upsilon {
                break;
            }
            let mut retained: SmallVec<[ValueId; 4]> =
                step.endangered.into_iter().filter(|&value| owned.insert(value)).collect();
            for origin in editor.consumed_operands(id).iter().filter_map(|&operand| counted(editor, operand))
            {
                if !(step.movable.contains(&origin) && owned.remove(&origin)) {
                    retained.push(origin);
                }
            }
            for value in retained {
                editor.insert_before(id, self.count(Opcode::Retain, value, block, site));
            }
            if opcode.info().unwinds || editor[id].may_bail_out() {
                editor.graph_mut()[id].releases = owned.iter().copied().collect();
            }
            if let Some(origin) = counted(editor, id) {
                if origin == id && ownership(editor, id) == Ownership::Owned {
                    owned.insert(id);
                } else if editor[id].ty.within(Kinds::COUNTED) && !editor[origin].ty.within(Kinds::COUNTED) {
                    self.pointers[origin].push((block, id));
                }
            }
            // Nothing can follow a terminator, so its successors release what it has left.
            if editor[id].ends_block() {
                break;
            }
            for value in step.dying.into_iter().filter(|value| owned.remove(value)) {
                let release = self.count(Opcode::Release, value, block, site);
                if opcode.is_phi() {
                    editor.insert_at_start(block, release);
                } else {
                    editor.insert_after(id, release);
                }
            }
        }
        owned
    }

    /// Makes the counts at the end of the block those that the next one and its phis take.
    fn agree(&mut self, editor: &mut Editor, block: BlockId, next: BlockId) {
        let mut owned = std::mem::take(&mut self.owned_out[block]);
        let given = sent_values(editor, block).filter(|&(phi, _)| !editor[phi].borrows);
        let mut wanted: Vec<ValueId> = given.filter_map(|(_, sent)| counted(editor, sent)).collect();
        wanted.extend(&self.owned_in[next]);
        wanted.retain(|value| !owned.remove(value));
        let site = editor[*editor[block].insts.last().expect("a block has a terminator")].site;
        for value in wanted {
            editor.insert_at_end(block, self.count(Opcode::Retain, value, block, site));
        }
        for value in owned {
            editor.insert_at_end(block, self.count(Opcode::Release, value, block, site));
        }
    }
}
