//! `insert-conversions`: gives every operand the representation that its use wants.
//!
//! ```text
//! v1 = phi(int32)                       v1 = phi(int32)
//! v2 = guard_type(number) v1     =>     v4 = as_float64 v1
//! v3 = mul_f64 v2, 0.5                  v3 = mul_f64 v4, 0.5
//! return v3                             v5 = box v3
//!                                       return v5
//! ```
//!
//! A conversion is exact and checks nothing. It goes just before its first use, so a box that only a
//! cold path needs is made there, and uses that it dominates share it. Guards and coercions of values
//! that have turned out to be unboxed shrink to what is left of them, and a phi that can hold only one
//! value, such as `undefined`, becomes that constant.
//!
//! Later passes replace values with no thought for representations, and then call [`restore`].

use rustc_hash::FxHashMap;

use super::analysis::{dominator_preorder, unconverted};
use super::edit::{Replacements, end_with_bailout, forward_trivial_phis, tidy_blocks};
use super::{Cancelled, Context, Fault};
use crate::ir::{BlockId, Cfg, Constant, Data, Form, Graph, Inst, Opcode, Repr, ValueId};
use crate::runtime::Kinds;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    graph.form = graph.form.max(Form::Converted);
    let cfg = Cfg::new(graph);
    let mut replacements = Replacements::default();
    let mut cut = false;
    for &block in cfg.order() {
        context.poll()?;
        for id in graph[block].insts.clone() {
            replacements.update_operands(graph, id);
            if always_fails(graph, id) {
                end_with_bailout(graph, block, id);
                cut = true;
                break;
            }
            if let Some(value) = shrink(graph, id, context) {
                replacements.replace(id, value);
            }
        }
    }
    replacements.apply(graph);
    let cfg = if cut { tidy_blocks(graph) } else { cfg };
    forward_trivial_phis(graph, &cfg);
    restore(graph, &cfg, context)?;
    Ok(true)
}

fn always_fails(graph: &Graph, id: ValueId) -> bool {
    let inst = &graph[id];
    inst.opcode == Opcode::GuardType && !graph[inst.args[0]].ty.may_be(*inst.data.kinds())
}

/// Gives the value that the instruction comes to, or else rewrites it in place if it can.
fn shrink(graph: &mut Graph, id: ValueId, context: &Context) -> Option<ValueId> {
    let inst = &graph[id];
    if inst.opcode == Opcode::Phi {
        let mut ty = inst.ty;
        if context.fault(Fault::NullishPhiIsUndefined) && ty.within(Kinds::NULLISH) {
            ty = Kinds::UNDEFINED.into();
        }
        return Constant::of_type(ty).map(|constant| graph.constant(constant));
    }
    let operand = *inst.args.first()?;
    let (ty, repr) = (graph[operand].ty, graph.repr(operand));
    match inst.opcode {
        Opcode::GuardType if repr != Repr::Boxed && ty.within(*inst.data.kinds()) => Some(operand),
        Opcode::GuardType
            if matches!(repr, Repr::Float64 | Repr::Float32)
                && *inst.data.kinds() & Kinds::NUMBER == Kinds::INT32 =>
        {
            (graph[id].opcode, graph[id].data) = (Opcode::GuardInt32, Data::None);
            None
        }
        Opcode::Truncate | Opcode::GuardInt32 if repr == Repr::Int32 => Some(operand),
        Opcode::GuardInt32 if context.fault(Fault::DoubleUnboxedAsInt32) => Some(operand),
        Opcode::ToNumber if repr != Repr::Boxed && ty.within(Kinds::NUMBER) => Some(operand),
        _ => None,
    }
}

/// Brings types up to date, and, if the graph is converted, its conversions too.
pub fn restore(graph: &mut Graph, cfg: &Cfg, context: &Context) -> Result<(), Cancelled> {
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
                if let Some(twin) = converter.find(graph, block, source, repr) {
                    replacements.replace(id, twin);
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
        if graph.as_constant(value).map_or(graph.repr(value) == repr, |constant| constant.fits(repr)) {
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
