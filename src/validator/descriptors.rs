//! Matches a resume point's descriptors with the reference's virtual things.
//!
//! The match is one to one, so a bailout makes things that are shared just as the reference's are. Where the
//! resume point has a real value for a virtual thing, that thing escapes. A merge starts the reference with a
//! new virtual thing for each descriptor, whose fields may be phis.

use std::rc::Rc;

use super::failure::Checked;
use super::heap::Recipe;
use super::logic::Term;
use super::reference::{Destination, Machine, Virtual};
use super::rows::Terms;
use super::walk::Walk;
use crate::ir::meaning::Domain;
use crate::ir::{Graph, Opcode, Resume, Slot, ValueId};

/// Each descriptor with the identity that it stands for.
type Pairs = Vec<(ValueId, Term)>;

/// What the descriptor says, without its fields.
fn described(graph: &Graph, descriptor: ValueId) -> (Recipe, Option<crate::ir::ShapeId>) {
    let inst = &graph[descriptor];
    match inst.opcode {
        Opcode::VirtualObject => (Recipe::Object, Some(*inst.data.shape())),
        Opcode::NewArray => (Recipe::Array, None),
        Opcode::NewCell => (Recipe::Cell, None),
        _ => (Recipe::Closure(graph.frames[inst.site.frame].function, *inst.data.index()), None),
    }
}

impl Walk<'_> {
    pub fn note_allocations(&mut self) {
        let graph = self.graph;
        for &id in self.cfg.order().iter().flat_map(|&block| &graph[block].insts) {
            if graph[id].opcode.allocates()
                && let Destination::At(sites) = self.destination(graph[id].site)
            {
                self.session.allocation_sites.insert(sites);
            }
        }
    }

    fn descriptor_in(&self, slot: Slot) -> Option<ValueId> {
        slot.value().filter(|&value| self.graph[value].is_descriptor())
    }

    fn plain_field(&mut self, field: ValueId) -> Checked<Term> {
        if self.graph[field].recover { self.recover(field) } else { Ok(self.value(field)) }
    }

    /// Gives the rows with an identity for each descriptor. Their other slots are still to be compared.
    pub fn match_virtuals(
        &mut self,
        reference: &mut Machine,
        rows: &[(&Resume, Terms)],
    ) -> Checked<Vec<Terms>> {
        let (mut pairs, mut matched) = (Pairs::new(), Vec::new());
        for (depth, (resume, row)) in rows.iter().enumerate() {
            let mut row = row.clone();
            for (index, slot) in resume.slots.iter().enumerate() {
                let theirs = reference.frames[depth].slots[index];
                if let Some(descriptor) = self.descriptor_in(slot) {
                    self.add_pair(&mut pairs, descriptor, theirs)?;
                    row.set(index, Some(theirs));
                } else if row[index].is_some() && reference.is_virtual(theirs) {
                    self.session.escape_all(reference, &[theirs])?;
                }
            }
            matched.push(row);
        }
        let mut next = 0;
        while let Some(&(descriptor, identity)) = pairs.get(next) {
            self.match_fields(reference, &mut pairs, descriptor, identity)?;
            next += 1;
        }
        // A later field may have made an earlier thing escape.
        if let Some((descriptor, _)) = pairs.iter().find(|(_, identity)| !reference.is_virtual(*identity)) {
            self.session.unreachable(|| format!("{descriptor} describes a thing that has escaped"))?;
        }
        reference.collect_garbage();
        Ok(matched)
    }

    fn add_pair(&mut self, pairs: &mut Pairs, descriptor: ValueId, identity: Term) -> Checked {
        match pairs.iter().find(|pair| pair.0 == descriptor || pair.1 == identity) {
            None => pairs.push((descriptor, identity)),
            Some(&pair) if pair == (descriptor, identity) => {}
            Some(_) => self
                .session
                .unreachable(|| format!("{descriptor} is not shared as the reference's thing is"))?,
        }
        Ok(())
    }

    fn match_fields(
        &mut self,
        reference: &mut Machine,
        pairs: &mut Pairs,
        descriptor: ValueId,
        identity: Term,
    ) -> Checked {
        let (graph, fields) = (self.graph, &self.graph[descriptor].args);
        let is_alike = |thing: &Virtual| {
            (thing.recipe, thing.shape) == described(graph, descriptor) && thing.fields.len() == fields.len()
        };
        for index in 0..fields.len().max(1) {
            let Some(thing) = reference.virtuals.get(&identity).filter(|thing| is_alike(thing)) else {
                return self
                    .session
                    .unreachable(|| format!("the reference has no such virtual thing as {descriptor}"));
            };
            self.session.assume_class(identity, thing.recipe);
            let (Some(&field), Some(&theirs)) = (fields.get(index), thing.fields.get(index)) else { break };
            if graph[field].is_descriptor() {
                self.add_pair(pairs, field, theirs)?;
                continue;
            }
            let (ours, theirs) =
                (self.plain_field(field)?, self.session.escape_all(reference, &[theirs])?[0]);
            self.session.require_same(ours, theirs, || format!("field {index} of {descriptor}"))?;
            if reference.is_virtual(identity) {
                reference.virtual_mut(identity).fields[index] = ours;
            }
        }
        Ok(())
    }

    /// Gives the reference at a merge the things that its resume point describes.
    pub fn make_virtuals(&mut self, reference: &mut Machine, resumes: &[&Resume]) -> Checked {
        let mut pairs = Pairs::new();
        for (depth, resume) in resumes.iter().enumerate() {
            for (index, slot) in resume.slots.iter().enumerate() {
                if let Some(descriptor) = self.descriptor_in(slot) {
                    let identity = self.identity_of(&mut pairs, descriptor);
                    reference.frames[depth].slots.set(index, identity);
                }
            }
        }
        let mut next = 0;
        while let Some(&(descriptor, identity)) = pairs.get(next) {
            let (graph, mut fields) = (self.graph, Vec::new());
            for &field in &graph[descriptor].args {
                let is_virtual = graph[field].is_descriptor();
                fields.push(if is_virtual {
                    self.identity_of(&mut pairs, field)
                } else {
                    self.plain_field(field)?
                });
            }
            let (recipe, shape) = described(graph, descriptor);
            let prototype = shape.and_then(|shape| graph.linkage.shape(shape).prototype);
            let prototype = prototype.map(|object| self.session.prover.object(object));
            Rc::make_mut(&mut reference.virtuals)
                .insert(identity, Virtual { recipe, prototype, shape, fields });
            next += 1;
        }
        Ok(())
    }

    fn identity_of(&mut self, pairs: &mut Pairs, descriptor: ValueId) -> Term {
        if let Some(&(_, identity)) = pairs.iter().find(|pair| pair.0 == descriptor) {
            return identity;
        }
        let identity = self.session.new_identity(described(self.graph, descriptor).0);
        pairs.push((descriptor, identity));
        identity
    }
}
