//! One try: goes through the blocks in order, with what each candidate holds at each point.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;

use super::candidates::{Candidates, keeps_virtual};
use crate::ir::hints::ResumeInputs;
use crate::ir::{self, BlockId, Cfg, Data, Graph, Inst, Opcode, Repr, ResumeId, ShapeId, ValueId};
use crate::optimizer::edit::Editor;
use crate::optimizer::{Cancelled, Context};
use crate::runtime::Class;

#[derive(Clone, PartialEq)]
struct Virtual {
    /// The instruction that would have made it, or one like it.
    allocation: ValueId,
    shape: Option<ShapeId>,
    /// None of them is virtual.
    fields: Vec<ValueId>,
}

#[derive(Clone, PartialEq)]
enum Thing {
    Virtual(Virtual),
    /// It has escaped, and this made it.
    Real(ValueId),
}

/// By candidate.
type Things = BTreeMap<ValueId, Thing>;

/// Gives the candidates that cannot be replaced. If there are any, the editor's graph is of no use.
pub fn replace(
    editor: &mut Editor,
    before: &Graph,
    candidates: &Candidates,
    context: &Context,
) -> Result<Vec<ValueId>, Cancelled> {
    let cfg = editor.cfg();
    let mut replacer = Replacer {
        editor,
        before,
        candidates,
        things: Things::new(),
        resume_inputs: ResumeInputs::default(),
        conflicts: Vec::new(),
        escaped: BTreeSet::new(),
        spared: BTreeSet::new(),
    };
    let (mut starts, mut ends): (SecondaryMap<BlockId, Things>, SecondaryMap<BlockId, Things>) =
        Default::default();
    for &block in cfg.order() {
        context.poll()?;
        let first = cfg.predecessors(block).first().map(|&from| (from, &ends[from]));
        replacer.enter(&cfg, block, first);
        starts[block] = replacer.things.clone();
        for &id in &before[block].insts {
            replacer.visit(id);
        }
        replacer.note_spared(block);
        ends[block] = std::mem::take(&mut replacer.things);
    }
    for &merge in cfg.order().iter().filter(|&&block| cfg.predecessors(block).len() > 1) {
        for &from in cfg.predecessors(merge) {
            replacer.feed_phis((from, &ends[from]), (merge, &starts[merge]));
        }
    }
    let Replacer { mut conflicts, escaped, spared, .. } = replacer;
    conflicts.extend(escaped.difference(&spared).filter(|&&value| before[value].opcode != Opcode::Phi));
    Ok(conflicts)
}

struct Replacer<'a, 'b> {
    editor: &'a mut Editor<'b>,
    before: &'a Graph,
    candidates: &'a Candidates,
    things: Things,
    resume_inputs: ResumeInputs,
    conflicts: Vec<ValueId>,
    /// The candidates that are made on some path, and those that are not on some path.
    escaped: BTreeSet<ValueId>,
    spared: BTreeSet<ValueId>,
}

impl Replacer<'_, '_> {
    /// Starts from the first edge. At a merge each field gets a phi, which the editor forwards if it is trivial.
    fn enter(&mut self, cfg: &Cfg, block: BlockId, first: Option<(BlockId, &Things)>) {
        let Some((from, arriving)) = first else { return };
        self.things = arriving.clone();
        self.things.retain(|&value, _| self.candidates.is_live_in(block, value));
        for phi in self.before.phis(block).filter(|&phi| self.candidates.contains(phi)) {
            match arriving.get(&self.candidates.sent(self.before, from, phi)) {
                Some(thing @ Thing::Virtual(_)) if cfg.predecessors(block).len() > 1 => {
                    _ = self.things.insert(phi, thing.clone())
                }
                _ => self.conflicts.push(phi),
            }
        }
        if cfg.predecessors(block).len() > 1 {
            let site = self.before[self.before[block].insts[0]].site;
            for thing in self.things.values_mut() {
                let Thing::Virtual(thing) = thing else { continue };
                for field in &mut thing.fields {
                    *field = self
                        .editor
                        .insert_at_start(block, Inst::new(Opcode::Phi, Data::Repr(Repr::Boxed), &[], site));
                }
            }
        }
        if let Some(resume) = self.before[block].resume {
            self.editor.graph_mut()[block].resume = Some(self.rewrite(resume));
        }
    }

    fn feed_phis(&mut self, (from, arriving): (BlockId, &Things), (merge, wanted): (BlockId, &Things)) {
        let mut sources = BTreeSet::new();
        for (&value, expected) in wanted {
            let is_phi = self.before.phis(merge).any(|phi| phi == value);
            let source = if is_phi { self.candidates.sent(self.before, from, value) } else { value };
            // One thing cannot go on as two.
            let is_shared = !sources.insert(source) || (is_phi && self.candidates.is_live_in(merge, source));
            match (arriving.get(&source), expected) {
                (Some(Thing::Virtual(thing)), Thing::Virtual(phis))
                    if !is_shared && self.are_alike(thing, phis) =>
                {
                    for (&field, &phi) in thing.fields.iter().zip(&phis.fields) {
                        let upsilon =
                            Inst::new(Opcode::Upsilon, Data::Phi(phi), &[field], self.editor[phi].site);
                        self.editor.insert_at_end(from, upsilon);
                    }
                }
                (Some(real @ Thing::Real(_)), _) if real == expected => {}
                _ => self.conflicts.push(value),
            }
        }
    }

    fn are_alike(&self, a: &Virtual, b: &Virtual) -> bool {
        let (first, second) = (&self.before[a.allocation], &self.before[b.allocation]);
        let has_same_code = first.opcode != Opcode::NewClosure || a.allocation == b.allocation;
        (first.opcode, a.shape, a.fields.len()) == (second.opcode, b.shape, b.fields.len()) && has_same_code
    }

    fn note_spared(&mut self, block: BlockId) {
        let successors = self.before.successors(block);
        let bails_out =
            self.before.terminator(block).is_some_and(|last| self.before[last].opcode == Opcode::Bailout);
        for (&value, thing) in self.things.iter().filter(|_| !bails_out) {
            let dies = successors.is_empty()
                || successors.iter().any(|&next| !self.candidates.is_live_in(next, value));
            if dies && matches!(thing, Thing::Virtual(_)) {
                self.spared.insert(value);
            }
        }
    }

    fn visit(&mut self, id: ValueId) {
        let inst = &self.before[id];
        if matches!(inst.data, Data::Phi(phi) if self.candidates.contains(phi))
            || (inst.opcode == Opcode::Phi && self.candidates.contains(id))
        {
            return self.editor.remove(id);
        }
        let mut args = inst.args.clone();
        let subject =
            args.first().map(|&arg| self.before.origin(arg)).filter(|_| keeps_virtual(inst.opcode, 0));
        // The thing itself may be what is stored in it, so the other operands go first.
        for arg in args.iter_mut().skip(usize::from(subject.is_some())) {
            *arg = self.escape(*arg, id);
        }
        if self.candidates.contains(id) {
            let shape = if let Data::Shape(shape) = inst.data { Some(shape) } else { None };
            self.things.insert(id, Thing::Virtual(Virtual { allocation: id, shape, fields: args.to_vec() }));
            return self.editor.remove(id);
        }
        if let Some(subject) = subject {
            if self.access(id, subject, &args).is_some() {
                return;
            }
            args[0] = self.escape(args[0], id);
        }
        if args != inst.args {
            self.editor.update(id, |inst| inst.args = args);
        }
        if let Some(resume) = inst.resume {
            let resume = self.rewrite(resume);
            self.editor.set_exit(id, resume, inst.reason);
        }
    }

    /// Does the instruction's work on a virtual thing, and removes it.
    fn access(&mut self, id: ValueId, subject: ValueId, args: &[ValueId]) -> Option<()> {
        use Opcode::*;
        let Thing::Virtual(thing) = self.things.get_mut(&subject)? else { return None };
        let (inst, made) = (&self.before[id], &self.before[thing.allocation]);
        let shape = if made.opcode == NewArray { self.before.linkage.array_shape() } else { thing.shape };
        let has_shape = |shapes: &[ShapeId]| shape.map(|shape| shapes.contains(&shape));
        let index = || {
            let index = self.before.as_constant(self.before.origin(args[1]))?.as_int32()?;
            usize::try_from(index).ok().filter(|_| made.opcode == NewArray)
        };
        let field = match inst.opcode {
            LoadSlot | StoreSlot => thing.shape.map(|_| inst.data.field().slot as usize)?,
            LoadCell | StoreCell if made.opcode == NewCell => 0,
            LoadElement | StoreElement => index()?,
            _ => usize::MAX,
        };
        let mut constant = None;
        match inst.opcode {
            Pin | Box | Copy => {}
            GuardType if made.ty.within(*inst.data.kinds()) => {}
            GuardShape if has_shape(inst.data.shapes())? => {}
            GuardClass if made.opcode == NewArray && *inst.data.class() == Class::Array => {}
            HasType => constant = Some(ir::Constant::boolean(made.ty.within(*inst.data.kinds()))),
            HasShape => constant = Some(ir::Constant::boolean(has_shape(inst.data.shapes())?)),
            ArrayLength | DenseLength if made.opcode == NewArray => {
                constant = Some(ir::Constant::number(thing.fields.len() as f64))
            }
            LoadSlot | LoadCell | LoadElement => self.editor.replace_uses(id, *thing.fields.get(field)?),
            StoreSlot | StoreCell | StoreElement => *thing.fields.get_mut(field)? = args[args.len() - 1],
            AddSlot => {
                let shapes = self.before.linkage.shapes_leading_to(*inst.data.shape())?;
                thing.shape.filter(|&shape| shapes[shapes.len() - 2] == shape)?;
                thing.shape = Some(*inst.data.shape());
                thing.fields.push(args[1]);
            }
            _ => return None,
        }
        if let Some(constant) = constant {
            let constant = self.editor.constant(constant);
            self.editor.replace_uses(id, constant);
        }
        self.editor.remove(id);
        Some(())
    }

    /// What `user` is to have for this operand. A virtual thing is made now.
    fn escape(&mut self, operand: ValueId, user: ValueId) -> ValueId {
        let candidate = self.before.origin(operand);
        let thing = match self.things.get(&candidate) {
            None => return operand,
            // A guard that came after the escape is still there, and may be what makes this use safe.
            Some(Thing::Real(real)) => return if self.editor.is_removed(operand) { *real } else { operand },
            Some(Thing::Virtual(thing)) => thing.clone(),
        };
        let mut made = self.before[thing.allocation].clone();
        if made.opcode != Opcode::NewClosure {
            made.site = self.before[user].site;
        }
        let (site, shapes) =
            (made.site, thing.shape.and_then(|shape| self.before.linkage.shapes_leading_to(shape)));
        if thing.shape.is_none() {
            made.args = thing.fields[..].into();
        }
        let real = self.editor.insert_before(user, made);
        for (&shape, &field) in shapes.iter().flatten().skip(1).zip(&thing.fields) {
            self.editor
                .insert_before(user, Inst::new(Opcode::AddSlot, Data::Shape(shape), &[real, field], site));
        }
        self.things.insert(candidate, Thing::Real(real));
        self.escaped.insert(candidate);
        real
    }

    /// The resume point with a descriptor for each virtual thing.
    fn rewrite(&mut self, resume: ResumeId) -> ResumeId {
        let (before, candidates) = (self.before, self.candidates);
        let mut stand_ins = BTreeMap::new();
        for input in self.resume_inputs.at(before, resume, |value| candidates.contains(before.origin(value)))
        {
            let candidate = before.origin(input);
            let Some(thing) = self.things.get(&candidate) else { continue };
            stand_ins.entry(candidate).or_insert_with(|| match thing {
                Thing::Real(real) => *real,
                Thing::Virtual(thing) => {
                    self.editor.describe(&before[thing.allocation], thing.shape, &thing.fields)
                }
            });
        }
        if stand_ins.is_empty() {
            return resume;
        }
        self.editor
            .rewrite_resume(resume, |value| stand_ins.get(&before.origin(value)).copied().unwrap_or(value))
    }
}
