//! `ssa`: from threaded variables to Phi and Upsilon. It only follows links, and needs no dominance
//! frontiers, so irreducible graphs are nothing special.
//!
//! 1. Each `get_local` becomes the value that its link defines.
//! 2. A `local_phi` that has one input, once duplicate edges and edges to itself are dropped, is that input.
//! 3. Each other one becomes a `phi`, and each predecessor sends it the variable as it is at its tail.
//!
//! ```text
//! b0: v6 = set_local(x0) v0             b0: upsilon(v1) 0
//!     v7 = set_local(x1) 0              b1: v1 = phi
//! b1: v1 = local_phi(x1) v7, v8    =>       v5 = add_i32 v1, v0
//!     v2 = local_phi(x0) v6, v2             upsilon(v1) v5
//!     v3 = get_local(x1) v1                 jump -> b1
//!     v4 = get_local(x0) v2
//!     v5 = add_i32 v3, v4
//!     v8 = set_local(x1) v5
//!     jump -> b1
//! ```

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use super::edit::Editor;
use super::{Cancelled, Context, budget, thread};
use crate::ir::hints::{Dependents, SHORT_FRAME, SlotRewriter};
use crate::ir::variables::Definitions;
use crate::ir::{
    BlockId, Cfg, Claim, Constant, Data, Form, FrameId, Graph, Inst, Opcode, Repr, Resume, ResumeId, Slot,
    ValueId, Variable,
};
use crate::runtime::Kinds;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    thread::run(graph, context)?;
    if graph.form != Form::Threaded {
        return Ok(false);
    }
    let mut filler = ResumeFiller::new(graph);
    let mut editor = Editor::new(graph, context);
    let (cfg, placed) = (editor.cfg(), editor.instructions());
    editor.set_form(Form::Ssa);
    for &(_, id) in &placed {
        if editor[id].opcode == Opcode::GetLocal {
            let link = editor[id].args.first().copied();
            let value = defined_by(&mut editor, link);
            editor.replace_with(id, value);
        } else if editor[id].opcode == Opcode::SetLocal {
            editor.remove(id);
        }
    }
    let mut phis = placed;
    phis.retain(|&(_, id)| editor[id].opcode == Opcode::LocalPhi);
    for &(block, phi) in &phis {
        if let Some(value) = only_input(&mut editor, &cfg, block, phi) {
            editor.replace_with(phi, value);
        }
    }
    for &block in cfg.order() {
        context.poll()?;
        filler.fill_block(&mut editor, block);
    }
    for (block, phi) in phis {
        if !editor.is_removed(phi) {
            place_phi(&mut editor, &cfg, block, phi);
            budget::check_instructions(&editor)?;
        }
    }
    for block in editor.graph_mut().blocks.values_mut() {
        block.variables = Default::default();
    }
    // One sweep misses a phi that is trivial only once a later one is, or by way of a guard.
    editor.forward_trivial_phis();
    editor.commit()?;
    forward_claimed_phis(&mut editor, &cfg);
    editor.finish()
}

/// What the `set_local` or `local_phi` leaves in its variable. One that no path has set holds the
/// optimized-out value, which no proof lets anything use.
fn defined_by(editor: &mut Editor, link: Option<ValueId>) -> ValueId {
    match link {
        Some(store) if editor[store].opcode == Opcode::SetLocal => editor.resolve(editor[store].args[0]),
        Some(phi) => editor.resolve(phi),
        None => editor.constant(Constant::Singleton(Kinds::OPTIMIZED_OUT)),
    }
}

fn only_input(editor: &mut Editor, cfg: &Cfg, block: BlockId, phi: ValueId) -> Option<ValueId> {
    let mut inputs = editor[phi].args.clone();
    if inputs.len() < cfg.predecessors(block).len() {
        return None;
    }
    for input in &mut inputs {
        *input = defined_by(editor, Some(*input));
    }
    inputs.retain(|input| *input != phi);
    inputs.dedup();
    if let [only] = inputs[..] { Some(only) } else { None }
}

fn place_phi(editor: &mut Editor, cfg: &Cfg, block: BlockId, phi: ValueId) {
    let (variable, site) = (*editor[phi].data.variable(), editor[phi].site);
    for &from in cfg.predecessors(block) {
        let link = editor[from].variables.at_tail.get(variable);
        let value = defined_by(editor, link);
        editor.insert_at_end(from, Inst::new(Opcode::Upsilon, Data::Phi(phi), &[value], site));
    }
    editor.update(phi, |phi| {
        *phi = Inst { ty: phi.ty, ..Inst::new(Opcode::Phi, Data::Repr(Repr::Boxed), &[], site) }
    });
}

/// Puts values in place of the variables that resume points name.
struct ResumeFiller {
    /// The resume points as they were.
    templates: PrimaryMap<ResumeId, Resume>,
    /// What each last became. The first use keeps the id.
    filled: SecondaryMap<ResumeId, Option<ResumeId>>,
    rewriter: SlotRewriter,
    /// For each long frame: which slots name which variable, and the variables at its last resume point.
    frames: SecondaryMap<FrameId, (Dependents<Variable>, Definitions)>,
}

impl ResumeFiller {
    fn new(graph: &Graph) -> ResumeFiller {
        let (filled, frames) = (SecondaryMap::new(), SecondaryMap::new());
        ResumeFiller { templates: graph.resumes.clone(), filled, rewriter: SlotRewriter::default(), frames }
    }

    fn fill_block(&mut self, editor: &mut Editor, block: BlockId) {
        let mut definitions = editor[block].variables.at_head.clone();
        if let Some(template) = editor[block].resume {
            editor.graph_mut()[block].resume = Some(self.fill(editor, template, &definitions));
        }
        for index in 0..editor[block].insts.len() {
            let id = editor[block].insts[index];
            if let Some(template) = editor[id].resume {
                editor.graph_mut()[id].resume = Some(self.fill(editor, template, &definitions));
            }
            definitions.apply(id, &editor[id]);
        }
    }

    fn fill(&mut self, editor: &mut Editor, innermost: ResumeId, definitions: &Definitions) -> ResumeId {
        let chain: SmallVec<[ResumeId; 4]> =
            std::iter::successors(Some(innermost), |&id| self.templates[id].caller).collect();
        let mut caller = None;
        for template in chain.into_iter().rev() {
            let mut resume = Resume { caller, ..self.templates[template].clone() };
            self.fill_slots(editor, &mut resume, definitions);
            let resumes = &mut editor.graph_mut().resumes;
            caller = Some(match self.filled[template] {
                Some(last) if resumes[last] == resume => last,
                Some(_) => resumes.push(resume),
                None => {
                    resumes[template] = resume;
                    template
                }
            });
            self.filled[template] = caller;
        }
        caller.expect("a chain has at least one frame")
    }

    fn fill_slots(&mut self, editor: &mut Editor, resume: &mut Resume, definitions: &Definitions) {
        let variable_in = |slot| if let Slot::Variable(variable) = slot { Some(variable) } else { None };
        let mut fill = |slot| match variable_in(slot).map(|variable| definitions.get(variable)) {
            Some(None) => Slot::OptimizedOut,
            Some(link) => Slot::Value(defined_by(editor, link)),
            None => slot,
        };
        if resume.slots.len() <= SHORT_FRAME {
            return resume.slots.update(fill);
        }
        let (dependents, earlier) = &mut self.frames[resume.site.frame];
        dependents.advance(&resume.slots, variable_in);
        let outdated = definitions.differences(earlier).flat_map(|variable| dependents.of(variable));
        self.rewriter.rewrite_at(resume, outdated, |_, slot| fill(slot));
        *earlier = definitions.clone();
    }
}

/// Forwards the phis that `reoptimize` found to be an earlier value, unless that would lose a narrower type.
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
