//! Gives every operand the representation that its use wants. A conversion goes just before its first use,
//! and uses that it dominates share it.

use rustc_hash::FxHashMap;

use super::Replacements;
use crate::ir::{BlockId, Cfg, Data, Form, Graph, Inst, Opcode, Repr, ValueId};
use crate::optimizer::analysis::{dominator_preorder, unconverted};
use crate::optimizer::{Cancelled, Context};

/// Whether the value can be an operand that wants this representation, as it is.
pub(super) fn has_repr(graph: &Graph, value: ValueId, repr: Repr) -> bool {
    match graph.as_constant(value) {
        Some(constant) => constant.fits(repr),
        None => graph.repr(value) == repr,
    }
}

/// Brings types up to date, and, if the graph is converted, its conversions too.
pub(super) fn restore(graph: &mut Graph, cfg: &Cfg, context: &Context) -> Result<(), Cancelled> {
    graph.reflow_types(cfg);
    if graph.form < Form::Converted {
        return Ok(());
    }
    let mut converter = Converter { cfg, made: FxHashMap::default() };
    let mut replacements = Replacements::default();
    for block in dominator_preorder(cfg) {
        context.poll()?;
        for id in graph.take_insts(block) {
            replacements.update_operands(graph, id);
            if let Some(repr) = graph[id].opcode.info().converts_to {
                let source = unconverted(graph, graph[id].args[0]);
                if let Some(earlier) = converter.find(graph, block, source, repr) {
                    replacements.replace(id, earlier);
                    continue;
                }
                graph[id].args[0] = source;
                converter.made.insert((source, repr), (block, id));
            }
            for index in 0..graph[id].args.len() {
                if let Some(repr) = graph.operand_repr(&graph[id], index) {
                    graph[id].args[index] = converter.convert(graph, block, id, index, repr);
                }
            }
            graph[block].insts.push(id);
        }
    }
    if replacements.apply(graph) {
        graph.reflow_types(cfg);
    }
    Ok(())
}

struct Converter<'a> {
    cfg: &'a Cfg,
    /// The latest conversion of each value to each representation, and its block.
    made: FxHashMap<(ValueId, Repr), (BlockId, ValueId)>,
}

impl Converter<'_> {
    /// The value in this representation, if the block already has it.
    fn find(&self, graph: &Graph, block: BlockId, value: ValueId, repr: Repr) -> Option<ValueId> {
        if has_repr(graph, value, repr) {
            return Some(value);
        }
        self.made.get(&(value, repr)).filter(|(home, _)| self.cfg.dominates(*home, block)).map(|&(_, id)| id)
    }

    /// Starts from the value behind any conversions, so that pairs of them cancel.
    fn convert(
        &mut self,
        graph: &mut Graph,
        block: BlockId,
        user: ValueId,
        index: usize,
        repr: Repr,
    ) -> ValueId {
        let source = unconverted(graph, graph[user].args[index]);
        self.find(graph, block, source, repr).unwrap_or_else(|| {
            let conversion = Inst::new(Opcode::conversion_to(repr), Data::None, &[source], graph[user].site);
            let id = graph.append(block, conversion);
            self.made.insert((source, repr), (block, id));
            id
        })
    }
}
