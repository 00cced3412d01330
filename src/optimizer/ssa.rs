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

use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::{
    BlockId, Cfg, Claim, Constant, Data, Form, Graph, Inst, Opcode, Repr, Resume, ResumeId, Slot, Slots,
    ValueId, Variable,
};
use crate::runtime::Kinds;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    if graph.form != Form::Cps {
        return Ok(false);
    }
    let mut threader = Threader::new(graph);
    let mut editor = Editor::new(graph, context);
    let cfg = editor.cfg();
    editor.set_form(Form::Ssa);
    for &block in cfg.order() {
        context.poll()?;
        threader.thread(&mut editor, &cfg, block);
    }
    for &block in cfg.order() {
        threader.feed_phis(&mut editor, &cfg, block);
    }
    editor.forward_trivial_phis();
    editor.commit()?;
    forward_claimed_phis(&mut editor, &cfg);
    editor.finish()
}

/// Follows each variable from the head of a block to its tail. A row has a slot for each variable.
struct Threader {
    blank: Slots,
    at_tail: SecondaryMap<BlockId, Slots>,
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
            templates: std::mem::replace(&mut graph.resumes, PrimaryMap::with_capacity(resumes)),
            filled: FxHashMap::with_capacity_and_hasher(resumes, FxBuildHasher),
            recent: FxHashMap::default(),
        }
    }

    fn thread(&mut self, editor: &mut Editor, cfg: &Cfg, block: BlockId) {
        let mut row = match cfg.predecessors(block) {
            [only] => self.at_tail[*only].clone(),
            _ => self.blank.clone(),
        };
        for phi in editor.phis(block).filter(|&phi| editor[phi].opcode == Opcode::LocalPhi) {
            row.set(editor[phi].data.variable().index(), Slot::Value(phi));
        }
        if let Some(template) = editor[block].resume {
            editor.graph_mut()[block].resume = Some(self.fill(editor, template, &row));
        }
        for id in editor.insts(block) {
            let inst = &editor[id];
            if inst.opcode == Opcode::GetLocal {
                let variable = *inst.data.variable();
                let value = read(editor, &row, variable);
                editor.replace_with(id, value);
            } else if inst.opcode == Opcode::SetLocal {
                row.set(inst.data.variable().index(), Slot::Value(editor.resolve(inst.args[0])));
                editor.remove(id);
            } else if let Some(template) = inst.resume {
                let resume = self.fill(editor, template, &row);
                editor.set_exit(id, resume, editor[id].reason);
            }
        }
        self.at_tail[block] = row;
    }

    /// The resume point that the template means while the variables are as in `row`.
    fn fill(&mut self, editor: &mut Editor, template: ResumeId, row: &Slots) -> ResumeId {
        let chain: SmallVec<[ResumeId; 4]> =
            std::iter::successors(Some(template), |&id| self.templates[id].caller).collect();
        let mut caller = None;
        for template in chain.into_iter().rev().map(|id| &self.templates[id]) {
            let slots = self.recent.entry(template.slots.len()).or_insert_with(|| template.slots.clone());
            for (index, slot) in template.slots.iter().enumerate() {
                let slot = match slot {
                    Slot::Variable(variable) if variable.index() < row.len() => row.get(variable.index()),
                    Slot::Value(value) => Slot::Value(editor.resolve(value)),
                    _ => Slot::OptimizedOut,
                };
                slots.set(index, slot);
            }
            let resume =
                Resume { site: template.site, slots: slots.clone(), caller, known: template.known.clone() };
            caller = Some(
                *self
                    .filled
                    .entry(resume)
                    .or_insert_with_key(|resume| editor.graph_mut().resumes.push(resume.clone())),
            );
        }
        caller.expect("a chain has at least one frame")
    }

    fn feed_phis(&self, editor: &mut Editor, cfg: &Cfg, block: BlockId) {
        let phis: Vec<ValueId> =
            editor.phis(block).filter(|&phi| editor[phi].opcode == Opcode::LocalPhi).collect();
        for &from in cfg.predecessors(block) {
            for &phi in &phis {
                let (variable, site) = (*editor[phi].data.variable(), editor[phi].site);
                let value = read(editor, &self.at_tail[from], variable);
                editor.insert_at_end(from, Inst::new(Opcode::Upsilon, Data::Phi(phi), &[value], site));
            }
        }
        for phi in phis {
            editor.update(phi, |phi| (phi.opcode, phi.data) = (Opcode::Phi, Data::Repr(Repr::Boxed)));
        }
    }
}

/// A variable that no path has set holds the optimized-out value, which no proof lets anything use.
fn read(editor: &mut Editor, row: &Slots, variable: Variable) -> ValueId {
    match row.get(variable.index()) {
        Slot::Value(value) => value,
        _ => editor.constant(Constant::Singleton(Kinds::OPTIMIZED_OUT)),
    }
}

/// Forwards the phis that `build` knew to be an earlier value, unless that would lose a narrower type.
fn forward_claimed_phis(editor: &mut Editor, cfg: &Cfg) {
    let claims: Vec<Claim> = cfg.order().iter().flat_map(|&block| &editor[block].claims).copied().collect();
    let mut forwarded = false;
    for claim in claims {
        if let Claim::Same { phi, value } = claim
            && editor[value].ty.is_subtype_of(editor[phi].ty)
        {
            editor.replace_with(phi, value);
            forwarded = true;
        }
    }
    if forwarded {
        editor.forward_trivial_phis();
    }
}
