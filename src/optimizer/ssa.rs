//! `ssa`: from variables to Phi and Upsilon, by Aycock and Horspool's method. Every merge starts with a
//! phi for each live variable, and the trivial ones are then forwarded to a fixed point. That needs no
//! dominance frontiers, so irreducible graphs are nothing special.
//!
//! ```text
//! b0: set_local(x0) v0                  b0: upsilon(v1) 0
//!     set_local(x1) 0                   b1: v1 = phi
//! b1: v1 = local_phi(x1)        =>          v5 = add_i32 v1, v0
//!     v2 = local_phi(x0)                    upsilon(v1) v5
//!     v3 = get_local(x1)                    jump -> b1
//!     v4 = get_local(x0)
//!     v5 = add_i32 v3, v4
//!     set_local(x1) v5
//!     jump -> b1
//! ```
//!
//! A catch edge is an ordinary edge, so a variable that a handler reads needs nothing special either.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::edit::{Replacements, forward_trivial_phis, insert_at_end, tidy_blocks};
use super::{Cancelled, Context, Fault};
use crate::ir::{
    BlockId, Cfg, Claim, Constant, Data, Form, Graph, Inst, Opcode, Repr, Resume, ResumeId, Slot, Slots,
    ValueId, Variable,
};
use crate::runtime::Kinds;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    if graph.form != Form::Cps {
        return Ok(false);
    }
    let cfg = tidy_blocks(graph);
    let mut threader = Threader::new(graph);
    for &block in cfg.order() {
        context.poll()?;
        threader.thread(graph, &cfg, block);
    }
    for &block in cfg.order() {
        threader.feed_phis(graph, &cfg, block, context);
    }
    threader.replacements.apply(graph);
    graph.form = Form::Ssa;
    forward_trivial_phis(graph, &cfg);
    graph.reflow_types(&cfg);
    if forward_claimed_phis(graph, &cfg) {
        forward_trivial_phis(graph, &cfg);
        graph.reflow_types(&cfg);
    }
    Ok(true)
}

/// Follows each variable from the head of a block to its tail. A row has a slot for each variable.
struct Threader {
    blank: Slots,
    at_tail: SecondaryMap<BlockId, Slots>,
    replacements: Replacements,
    /// The resume points as they were, naming variables.
    templates: PrimaryMap<ResumeId, Resume>,
    filled: FxHashMap<Resume, ResumeId>,
    /// The slots of the last resume point of each length, whose chunks the next one can share.
    recent: FxHashMap<usize, Slots>,
}

impl Threader {
    fn new(graph: &mut Graph) -> Threader {
        let named = graph.insts.values().filter_map(|inst| match inst.data {
            Data::Variable(variable) => Some(variable.index() + 1),
            _ => None,
        });
        let resumes = graph.resumes.len();
        Threader {
            blank: std::iter::repeat_n(Slot::OptimizedOut, named.max().unwrap_or(0)).collect(),
            at_tail: graph.block_map(),
            replacements: Replacements::default(),
            templates: std::mem::replace(&mut graph.resumes, PrimaryMap::with_capacity(resumes)),
            filled: FxHashMap::with_capacity_and_hasher(resumes, FxBuildHasher),
            recent: FxHashMap::default(),
        }
    }

    fn thread(&mut self, graph: &mut Graph, cfg: &Cfg, block: BlockId) {
        let mut row = match cfg.predecessors(block) {
            [only] => self.at_tail[*only].clone(),
            _ => self.blank.clone(),
        };
        for phi in graph.phis(block).filter(|&phi| graph[phi].opcode == Opcode::LocalPhi) {
            row.set(graph[phi].data.variable().index(), Slot::Value(phi));
        }
        graph[block].resume = graph[block].resume.map(|resume| self.fill(graph, resume, &row));
        for id in graph.take_insts(block) {
            match graph[id].opcode {
                Opcode::GetLocal => {
                    let variable = *graph[id].data.variable();
                    self.replacements.replace(id, read(graph, &row, variable));
                }
                Opcode::SetLocal => {
                    let value = self.replacements.resolve(graph[id].args[0]);
                    row.set(graph[id].data.variable().index(), Slot::Value(value));
                }
                _ => {
                    graph[id].resume = graph[id].resume.map(|resume| self.fill(graph, resume, &row));
                    graph[block].insts.push(id);
                }
            }
        }
        self.at_tail[block] = row;
    }

    /// The resume point that the template means while the variables are as in `row`.
    fn fill(&mut self, graph: &mut Graph, template: ResumeId, row: &Slots) -> ResumeId {
        let chain: SmallVec<[ResumeId; 4]> =
            std::iter::successors(Some(template), |&id| self.templates[id].caller).collect();
        let mut caller = None;
        for template in chain.into_iter().rev().map(|id| &self.templates[id]) {
            let slots = self.recent.entry(template.slots.len()).or_insert_with(|| template.slots.clone());
            for (index, slot) in template.slots.iter().enumerate() {
                let slot = match slot {
                    Slot::Variable(variable) if variable.index() < row.len() => row.get(variable.index()),
                    Slot::Value(value) => Slot::Value(self.replacements.resolve(value)),
                    _ => Slot::OptimizedOut,
                };
                slots.set(index, slot);
            }
            let resume =
                Resume { site: template.site, slots: slots.clone(), caller, known: template.known.clone() };
            caller = Some(
                *self.filled.entry(resume).or_insert_with_key(|resume| graph.resumes.push(resume.clone())),
            );
        }
        caller.expect("a chain has at least one frame")
    }

    fn feed_phis(&self, graph: &mut Graph, cfg: &Cfg, block: BlockId, context: &Context) {
        let phis: Vec<ValueId> =
            graph.phis(block).filter(|&phi| graph[phi].opcode == Opcode::LocalPhi).collect();
        let predecessors = cfg.predecessors(block);
        for &from in predecessors.iter().filter(|_| !phis.is_empty()) {
            let upsilon = |&phi: &ValueId| {
                let variable = *graph[phi].data.variable();
                let mut value = read(graph, &self.at_tail[from], variable);
                if context.fault(Fault::WrongUpsilon) {
                    let first = read(graph, &self.at_tail[predecessors[0]], variable);
                    value = if graph.as_constant(first).is_some() { first } else { value };
                }
                graph.add(Inst::new(Opcode::Upsilon, Data::Phi(phi), &[value], graph[phi].site))
            };
            let upsilons: Vec<ValueId> = phis.iter().map(upsilon).collect();
            insert_at_end(graph, from, &upsilons);
        }
        for phi in phis {
            graph[phi].opcode = Opcode::Phi;
            graph[phi].data = Data::Repr(Repr::Boxed);
        }
    }
}

/// A variable that no path has set holds the optimized-out value, which no proof lets anything use.
fn read(graph: &mut Graph, row: &Slots, variable: Variable) -> ValueId {
    match row.get(variable.index()) {
        Slot::Value(value) => value,
        _ => graph.constant(Constant::Singleton(Kinds::OPTIMIZED_OUT)),
    }
}

/// Forwards the phis that `build` knew to be an earlier value, unless that would lose a narrower type.
fn forward_claimed_phis(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut replacements = Replacements::default();
    for &claim in cfg.order().iter().flat_map(|&block| &graph[block].claims) {
        if let Claim::Same { phi, value } = claim
            && graph[value].ty.is_subtype_of(graph[phi].ty)
        {
            replacements.replace(phi, value);
        }
    }
    replacements.apply(graph)
}
