//! The graph editor: edits to instructions, and the tidying up that they call for.

use std::ops::Deref;
use std::rc::Rc;

use cranelift_entity::EntitySet;

use super::conversions::{has_repr, restore};
use super::edges::{relabel_blocks, remove_stray_upsilons};
use super::layout::Layout;
use super::{Replacements, forward_trivial_phis, remove_instructions, resume_on_edge, rewrite_resume};
use crate::ir::{
    BailoutKind, BlockId, Cfg, Claim, Constant, Data, Form, Graph, Inst, Opcode, ResumeId, ValueId,
};
use crate::optimizer::analysis::instructions;
use crate::optimizer::tracker::replay::Replay;
use crate::optimizer::{Cancelled, Context, thread};

/// Edits a graph, and keeps it whole.
///
/// A pass says what it wants changed, with no thought for representations, types or dead blocks.
/// [`finish`](Self::finish) then does the rest, in a few sweeps however many edits there were. Whether the
/// new graph *means* the same is for the validator to say. Reference counts are left to the pass.
///
/// The editor dereferences to the graph, so `editor[id]` is an instruction and `&editor` suits every
/// analysis. Instructions read as they now are. But the blocks' lists, the edges and the uses of replaced
/// values stay as they were until the edits are [committed](Self::commit), so a walk is not upset by them.
///
/// ```
/// use phidelity::edit::Editor;
/// use phidelity::ir::{Data, Graph, Inst, Opcode};
/// use phidelity::{Cancelled, Context};
///
/// /// `a - b` becomes `a + -b`.
/// fn add_negations(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
///     let mut editor = Editor::new(graph, context);
///     for (_, id) in editor.instructions() {
///         if let (Opcode::SubF64, &[a, b]) = (editor[id].opcode, &editor[id].args[..]) {
///             let site = editor[id].site;
///             let negated = editor.insert_before(id, Inst::new(Opcode::NegF64, Data::None, &[b], site));
///             editor.replace(id, Inst::new(Opcode::AddF64, Data::None, &[a, negated], site));
///         }
///     }
///     editor.finish()
/// }
/// ```
#[must_use = "the graph is whole again only after `finish`"]
pub struct Editor<'a> {
    pub(super) graph: &'a mut Graph,
    context: Context<'a>,
    cfg: Rc<Cfg>,
    pub(super) pending: Pending,
    pub(super) changed: bool,
}

/// What the next commit has to do.
#[derive(Default)]
pub(super) struct Pending {
    /// Made by the first edit that places an instruction.
    layout: Option<Layout>,
    replacements: Replacements,
    pub removed: EntitySet<ValueId>,
    pub edges_changed: bool,
    /// Types or conversions may be out of date.
    pub needs_restoring: bool,
}

impl Deref for Editor<'_> {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        self.graph
    }
}

impl<'a> Editor<'a> {
    /// Starts editing a graph that [`verify`](crate::ir::verify) accepts.
    pub fn new(graph: &'a mut Graph, context: &Context<'a>) -> Editor<'a> {
        let cfg = Rc::new(Cfg::new(graph));
        Editor { graph, context: *context, cfg, pending: Pending::default(), changed: false }
    }

    /// The control flow at the last commit, or else at the start.
    pub fn cfg(&self) -> Rc<Cfg> {
        self.cfg.clone()
    }

    /// Every instruction with its block, operands first, at the last commit or else at the start.
    pub fn instructions(&self) -> Vec<(BlockId, ValueId)> {
        instructions(self, &self.cfg)
    }

    /// The instructions that the block has now, with the edits so far.
    pub fn insts(&self, block: BlockId) -> Vec<ValueId> {
        let mut insts = match &self.pending.layout {
            Some(layout) => layout.insts(block).collect(),
            None => self[block].insts.clone(),
        };
        insts.retain(|&id| !self.is_removed(id));
        insts
    }

    /// Whether the instruction has been taken out since the last commit.
    pub fn is_removed(&self, id: ValueId) -> bool {
        self.pending.removed.contains(id)
    }

    /// What the value's users will get: the end of its chain of replacements, or else itself.
    pub fn resolve(&self, value: ValueId) -> ValueId {
        self.pending.replacements.resolve(value)
    }

    /// Resolves one instruction's operands now, so that a walk sees the effect of its earlier edits.
    pub fn resolve_operands(&mut self, id: ValueId) {
        self.pending.replacements.update_operands(self.graph, id);
    }

    /// The value of a constant, which needs no place in a block.
    pub fn constant(&mut self, constant: Constant) -> ValueId {
        self.graph.constant(constant)
    }

    /// Adds an instruction right before another, and gives its id.
    pub fn insert_before(&mut self, anchor: ValueId, inst: Inst) -> ValueId {
        let id = self.add(inst);
        self.layout().insert_before(anchor, id);
        id
    }

    /// Adds an instruction as soon after another as it can be: below the block's last phi, and past the
    /// normal edge of an operation that has a catch edge.
    pub fn insert_after(&mut self, anchor: ValueId, inst: Inst) -> ValueId {
        if self[anchor].ends_block() {
            assert!(self[anchor].opcode == Opcode::Generic, "nothing comes right after {anchor}");
            return self.insert_at_start(self[anchor].successors[0], inst);
        }
        let id = self.add(inst);
        self.layout().insert_after(anchor, id);
        id
    }

    /// Adds a phi to a block, or another instruction right after its phis or its `catch`.
    pub fn insert_at_start(&mut self, block: BlockId, inst: Inst) -> ValueId {
        let id = self.add(inst);
        self.layout().insert_first(block, id);
        id
    }

    /// Adds an instruction after all that the block computes, but before its Upsilons and its terminator.
    pub fn insert_at_end(&mut self, block: BlockId, inst: Inst) -> ValueId {
        let id = self.add(inst);
        self.layout().insert_at_end(block, id);
        id
    }

    /// Moves an instruction to where [`insert_at_end`](Self::insert_at_end) would put it.
    pub fn move_to_end(&mut self, block: BlockId, id: ValueId) {
        self.changed = true;
        self.layout().unlink(id);
        self.layout().insert_at_end(block, id);
    }

    /// Puts another instruction in this one's place. It keeps the id, and so the uses. An operation with
    /// a catch edge loses that edge, unless the new instruction has successors too.
    pub fn replace(&mut self, id: ValueId, inst: Inst) {
        let ty = self.infer_type(&inst);
        self.update(id, |old| *old = Inst { ty, ..inst });
    }

    /// Changes an instruction where it is. It loses its resume point if it can no longer bail out.
    pub fn update(&mut self, id: ValueId, change: impl FnOnce(&mut Inst)) {
        let (opcode, successors) = (self[id].opcode, self[id].successors.clone());
        let inst = &mut self.graph[id];
        change(inst);
        if !inst.may_bail_out() {
            inst.resume = None;
        }
        if opcode == Opcode::Generic && !successors.is_empty() && !inst.ends_block() {
            self.drop_catch_edge(id, successors[0]);
        } else if inst.successors.len() != successors.len()
            || inst.successors.iter().any(|block| !successors.contains(block))
        {
            self.note_new_edges();
        }
        self.changed = true;
        self.pending.needs_restoring = true;
    }

    /// Gives `new` to all that use `old`, resume points too, and drops the claims about `old`. It stays
    /// in its block. `new` must dominate those uses, so it cannot be computed from `old`.
    pub fn replace_uses(&mut self, old: ValueId, new: ValueId) {
        self.pending.replacements.replace(old, new);
        self.changed = true;
        self.pending.needs_restoring = true;
    }

    /// Removes an instruction, and gives its users this value instead.
    pub fn replace_with(&mut self, id: ValueId, value: ValueId) {
        self.replace_uses(id, value);
        self.remove(id);
    }

    /// Removes an instruction that nothing will use, with the claims about it and the Upsilons that feed
    /// it. Until the next commit it can still be read, and inserted beside.
    pub fn remove(&mut self, id: ValueId) {
        if self[id].ends_block() {
            assert!(self[id].opcode == Opcode::Generic, "{id} is needed to end its block");
            self.drop_catch_edge(id, self[id].successors[0]);
        }
        self.pending.removed.insert(id);
        self.changed = true;
        self.pending.needs_restoring |= matches!(self[id].data, Data::Variable(_)) && self.form < Form::Ssa;
    }

    /// Takes a pure instruction that only resume points use out of its block. A bailout computes it.
    pub fn make_recover(&mut self, id: ValueId) {
        self.graph[id].recover = true;
        self.remove(id);
    }

    /// Says where an instruction that may bail out resumes, and which guess has then failed.
    pub fn set_exit(&mut self, id: ValueId, resume: ResumeId, reason: BailoutKind) {
        self.graph[id].resume = Some(resume);
        self.graph[id].reason = reason;
        self.changed = true;
    }

    /// States a fact about the start of a block, which the validator proves and then uses.
    pub fn claim(&mut self, block: BlockId, claim: Claim) {
        self.graph[block].claims.push(claim);
        self.changed = true;
    }

    /// A resume point for a guard at the end of `from`, which jumps to `merge`: see [`resume_on_edge`].
    /// Commit first if the edge or its Upsilons are new.
    pub fn resume_on_edge(&mut self, from: BlockId, merge: BlockId) -> Option<ResumeId> {
        resume_on_edge(self.graph, from, merge)
    }

    /// A resume point like this one, with other values in its slots: see [`rewrite_resume`].
    pub fn rewrite_resume(&mut self, resume: ResumeId, rewrite: impl Fn(ValueId) -> ValueId) -> ResumeId {
        rewrite_resume(self.graph, resume, rewrite)
    }

    /// Replaces each phi that can only be one value, given the edits so far. Gives whether there were any.
    pub fn forward_trivial_phis(&mut self) -> bool {
        self.write_back();
        let forwarded = forward_trivial_phis(self.graph, &self.cfg);
        self.changed |= forwarded;
        self.pending.needs_restoring |= forwarded;
        forwarded
    }

    /// Makes the graph whole, as [`finish`](Self::finish) does, for a pass that has more to do with it.
    pub fn commit(&mut self) -> Result<(), Cancelled> {
        self.context.poll()?;
        if self.pending.edges_changed {
            self.forward_trivial_phis();
        } else {
            self.write_back();
        }
        if !std::mem::take(&mut self.pending.needs_restoring) {
            return Ok(());
        }
        if self.form < Form::Ssa {
            self.replay()?.refresh_post_conditions(self.graph);
            if self.form == Form::Threaded {
                thread::link(self.graph, &self.cfg);
            }
            return Ok(());
        }
        restore(self.graph, &self.cfg, &self.context)
    }

    /// Carries out the edits, and gives whether there were any, as [`Pass::run`](crate::Pass::run) does.
    ///
    /// Blocks that nothing reaches any more are emptied, and phis that lost their other inputs go. Types
    /// are brought up to date. So are the post-conditions and links of a graph with variables, and the conversions
    /// of a converted one.
    pub fn finish(mut self) -> Result<bool, Cancelled> {
        self.commit()?;
        Ok(self.changed)
    }

    pub(super) fn write_back(&mut self) {
        let needs_restoring = self.pending.needs_restoring;
        let Pending { layout, replacements, removed, edges_changed, .. } =
            std::mem::replace(&mut self.pending, Pending { needs_restoring, ..Pending::default() });
        if let Some(layout) = layout {
            layout.write_back(self.graph, &removed);
        }
        replacements.redirect_uses(self.graph);
        if !removed.is_empty() {
            remove_instructions(self.graph, |id| removed.contains(id));
        }
        if edges_changed {
            self.cfg = Rc::new(Cfg::new(self.graph));
            remove_stray_upsilons(self.graph, &self.cfg);
            relabel_blocks(self.graph, &self.cfg);
        }
    }

    /// Gives the instruction an id and a type. If its operands fit, the other types and conversions stand.
    pub(super) fn add(&mut self, inst: Inst) -> ValueId {
        let fits = |(index, &arg): (usize, &ValueId)| {
            self.operand_repr(&inst, index).is_none_or(|wanted| has_repr(self, arg, wanted))
        };
        let joins_values = matches!(inst.data, Data::Phi(_) | Data::Variable(_)) || inst.opcode.is_phi();
        let needs_conversions = self.form >= Form::Converted && !inst.args.iter().enumerate().all(fits);
        self.pending.needs_restoring |= joins_values || needs_conversions;
        self.changed = true;
        self.graph.add(inst)
    }

    pub(super) fn layout(&mut self) -> &mut Layout {
        self.pending.layout.get_or_insert_with(|| Layout::new(self.graph, &self.cfg))
    }
}

/// For the built-in passes that make a form, or keep up what only they know of.
impl Editor<'_> {
    /// For all but the blocks' lists and edges: resume points, release lists. The editor sees no change.
    pub(crate) fn graph_mut(&mut self) -> &mut Graph {
        self.graph
    }

    /// The next commit establishes the form's types and conversions.
    pub(crate) fn set_form(&mut self, form: Form) {
        if self.form < Form::Ssa {
            // `build` leaves code in its dead blocks, and no pass will bring that to the new form.
            relabel_blocks(self.graph, &self.cfg);
        }
        self.graph.form = form;
        self.changed = true;
        self.pending.needs_restoring |= form != Form::Counted;
    }

    /// Notes that types were changed behind the editor's back, as [`replay`](Self::replay) may.
    pub(crate) fn note_new_types(&mut self) {
        self.changed = true;
        self.pending.needs_restoring = true;
    }

    /// Runs the frame-state tracker over a graph with variables, which gives it the types that follow.
    pub(in crate::optimizer) fn replay(&mut self) -> Result<Replay, Cancelled> {
        Replay::run(self.graph, self.cfg.clone(), &self.context)
    }

    /// From the next commit on, nothing but the terminator follows an Upsilon of the block.
    pub(crate) fn put_upsilons_last(&mut self, block: BlockId) {
        self.layout().put_upsilons_last(block);
    }
}
