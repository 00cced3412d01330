//! `gvn`: global value numbering. One walk down the dominator tree simplifies each instruction, and then
//! looks for a twin that has already run.
//!
//! ```text
//! v1 = guard_shape(s0) v0               v1 = guard_shape(s0) v0
//! store_slot("x", 0) v1, v9             store_slot("x", 0) v1, v9
//! v2 = guard_shape(s0) v0        =>     v5 = and v8, 255
//! v3 = load_slot("x", 0) v2             generic(Call 1) v7, v9, v5
//! v4 = shl 1, 8
//! v5 = sub_i32(overflow) v4, 1
//! v6 = and v8, v5
//! generic(Call 1) v7, v3, v6
//! ```
//!
//! `fold.rs` has the rules that look at one instruction, and `known.rs` what the walk remembers. A branch
//! whose way is known becomes a jump, which may make phis trivial and open up another round.
//!
//! A redundant guard is replaced by its twin's *result*, so that a load still depends on the guard that
//! makes it safe, and `licm` can tell.

mod fold;
mod known;

use self::fold::Folded;
use self::known::Known;
use super::analysis::{dominator_preorder, unconverted};
use super::edit::{
    Replacements, end_with_bailout, forward_trivial_phis, keep_one_successor, remove_instructions,
    tidy_blocks,
};
use super::insert_conversions::restore;
use super::{Cancelled, Context};
use crate::ir::{BlockId, Cfg, Constant, Graph, Opcode, ValueId};
use cranelift_entity::EntitySet;

/// A bound keeps the pass linear. Few graphs gain from a third round.
const MAX_ROUNDS: usize = 4;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let mut cfg = Cfg::new(graph);
    let mut changed = false;
    for _ in 0..MAX_ROUNDS {
        let mut round = Round::new(graph, &cfg, context);
        for block in dominator_preorder(&cfg) {
            context.poll()?;
            round.visit_block(graph, block);
        }
        let Round { replacements, dropped, rewrote, cut, .. } = round;
        let replaced = replacements.apply(graph) | remove_instructions(graph, |id| dropped.contains(id));
        if cut {
            cfg = tidy_blocks(graph);
        }
        let forwarded = forward_trivial_phis(graph, &cfg);
        if replaced || rewrote || cut || forwarded {
            changed = true;
            restore(graph, &cfg, context)?;
        }
        if !cut && !forwarded {
            break;
        }
    }
    Ok(changed)
}

struct Round<'a> {
    context: &'a Context<'a>,
    known: Known<'a>,
    replacements: Replacements,
    /// Redundant instructions that have no result.
    dropped: EntitySet<ValueId>,
    rewrote: bool,
    /// Whether an edge went.
    cut: bool,
}

impl<'a> Round<'a> {
    fn new(graph: &Graph, cfg: &'a Cfg, context: &'a Context<'a>) -> Round<'a> {
        let (replacements, dropped) = (Replacements::default(), EntitySet::new());
        Round {
            context,
            known: Known::new(graph, cfg, context),
            replacements,
            dropped,
            rewrote: false,
            cut: false,
        }
    }

    fn visit_block(&mut self, graph: &mut Graph, block: BlockId) {
        self.known.enter(graph, block);
        for id in graph[block].insts.clone() {
            self.replacements.update_operands(graph, id);
            if graph[id].opcode != Opcode::Phi {
                graph[id].ty = graph.infer_type(&graph[id]);
            }
            match self.simplify(graph, id) {
                None => self.known.learn(graph, id),
                Some(Folded::Value(value)) => self.replacements.replace(id, unconverted(graph, value)),
                Some(Folded::Constant(constant)) => self.replacements.replace(id, graph.constant(constant)),
                Some(Folded::Passes) if graph.has_result(id) => {
                    self.replacements.replace(id, unconverted(graph, graph[id].args[0]));
                }
                Some(Folded::Passes) => _ = self.dropped.insert(id),
                Some(Folded::Fails) => {
                    end_with_bailout(graph, block, id);
                    self.cut = true;
                    return;
                }
                Some(Folded::Takes(successor)) => {
                    keep_one_successor(graph, id, successor);
                    self.cut = true;
                }
            }
        }
    }

    fn simplify(&mut self, graph: &mut Graph, id: ValueId) -> Option<Folded> {
        while fold::rewrite(graph, id, self.context) {
            self.rewrote = true;
        }
        let inst = &graph[id];
        let truth = || self.known.truth(graph, inst.args[0]);
        match inst.opcode {
            Opcode::Branch => truth().map(|truth| Folded::Takes(inst.successors[usize::from(!truth)])),
            Opcode::GuardTrue | Opcode::GuardFalse => {
                truth().map(|truth| Folded::guard(truth == (inst.opcode == Opcode::GuardTrue)))
            }
            Opcode::Phi => Constant::of_type(inst.ty).map(Folded::Constant),
            // `restore` cancels and shares conversions.
            opcode if opcode.info().converts_to.is_some() => None,
            _ => fold::fold(graph, id, self.context).or_else(|| self.known.recall(graph, id)),
        }
    }
}
