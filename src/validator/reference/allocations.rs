//! The reference's allocations. One that the optimized graph has made too is *paired* with that, and is in the
//! heap at once. Any other stays *virtual*: an identity and a term for each field, which no heap mentions.
//!
//! A virtual thing's identity is only ever a whole slot, or a whole field of another virtual thing. So it is
//! none of the other terms, and unknown code cannot reach it. Before it can be anywhere else, it *escapes*:
//! it is paired then, and its fields are stored. One that never does is garbage.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::run::Machine;
use crate::ir::meaning::{self, Domain};
use crate::ir::{Constant, Prim, ShapeId, assumptions};
use crate::runtime::{Class, Kinds};
use crate::validator::failure::Checked;
use crate::validator::heap::{Heap, Recipe};
use crate::validator::logic::{Part, Sort, Term, Unknown};
use crate::validator::session::Session;

#[derive(Clone, PartialEq)]
pub struct Virtual {
    pub recipe: Recipe,
    /// An object's prototype. It is never virtual.
    pub prototype: Option<Term>,
    /// An object's shape, if the graph names it.
    pub shape: Option<ShapeId>,
    /// An object's slots, an array's elements, a cell's content or a closure's cells.
    pub fields: Vec<Term>,
}

/// By identity.
pub type Virtuals = Rc<IndexMap<Term, Virtual, FxBuildHasher>>;

impl Machine {
    pub fn is_virtual(&self, term: Term) -> bool {
        self.virtuals.contains_key(&term)
    }

    pub fn virtual_mut(&mut self, identity: Term) -> &mut Virtual {
        &mut Rc::make_mut(&mut self.virtuals)[&identity]
    }

    /// Forgets the virtual things that no slot leads to.
    pub fn collect_garbage(&mut self) {
        if self.virtuals.is_empty() {
            return;
        }
        let mut pending: Vec<Term> = self.frames.iter().flat_map(|frame| frame.slots.iter()).collect();
        pending.extend(self.finished.map(|(Ok(value) | Err(value))| value));
        let mut kept = IndexMap::default();
        while let Some(term) = pending.pop() {
            if let Some(thing) = self.virtuals.get(&term)
                && kept.insert(term, thing.clone()).is_none()
            {
                pending.extend(&thing.fields);
            }
        }
        self.virtuals = Rc::new(kept);
    }

    /// Puts the real thing wherever the virtual one was.
    fn replace_virtual(&mut self, identity: Term, real: Term) {
        let replace = |term: Term| if term == identity { real } else { term };
        for frame in &mut self.frames {
            for slot in 0..frame.slots.len() {
                frame.slots.set(slot, replace(frame.slots[slot]));
            }
        }
        self.finished = self.finished.map(|outcome| outcome.map(replace).map_err(replace));
        let virtuals = Rc::make_mut(&mut self.virtuals);
        virtuals.swap_remove(&identity);
        for field in virtuals.values_mut().flat_map(|thing| &mut thing.fields) {
            *field = replace(*field);
        }
    }
}

impl Session<'_> {
    /// For the models. A virtual thing is left in `newborn`.
    pub(super) fn allocate(
        &mut self,
        heap: &mut Heap,
        recipe: Recipe,
        ingredients: &[Term],
    ) -> Checked<Term> {
        if self.may_pair
            && let Some(real) = self.pair(heap, recipe, ingredients)?
        {
            return Ok(real);
        }
        let thing = if recipe == Recipe::Object {
            let prototype = self.prover.terms.as_constant(self.prover.preferred(ingredients[0]));
            let is_empty = |&(shape, facts): &(ShapeId, &crate::ir::ShapeFacts)| {
                facts.empty
                    && facts.prototype.map(Constant::Object).as_ref() == prototype
                    && self.linkage.shapes_leading_to(shape).is_some()
            };
            let shape = self.linkage.shapes().find(is_empty).map(|(shape, _)| shape);
            Virtual { recipe, prototype: Some(ingredients[0]), shape, fields: Vec::new() }
        } else {
            Virtual { recipe, prototype: None, shape: None, fields: ingredients.to_vec() }
        };
        let identity = self.new_identity(recipe);
        self.newborn = Some((identity, thing));
        Ok(identity)
    }

    pub fn new_identity(&mut self, recipe: Recipe) -> Term {
        self.identities += 1;
        let identity = self.prover.terms.variable(Unknown::Virtual(self.identities), Sort::Value);
        self.assume_class(identity, recipe);
        identity
    }

    pub fn assume_class(&mut self, identity: Term, recipe: Recipe) {
        let p = &mut *self.prover;
        let fact = match recipe {
            Recipe::Object => meaning::has_class(p, &identity, Class::Ordinary),
            Recipe::Array | Recipe::Holes => meaning::has_class(p, &identity, Class::Array),
            Recipe::Closure(..) => meaning::has_class(p, &identity, Class::Function),
            Recipe::Cell => meaning::has_kind(p, &identity, Kinds::CELL),
        };
        assumptions::Assuming::rely_on(p, assumptions::Assumption::NewThing, fact);
        if let Recipe::Closure(parent, index) = recipe
            && let Some(callee) = self.linkage.child(parent, index)
        {
            assumptions::of_known_function(
                p,
                self.linkage,
                assumptions::Assumption::NewThing,
                identity,
                callee,
            );
        }
    }

    /// If the optimized graph made the same allocation next, this takes its terms, once they are proved
    /// equal. Then the two new things are one term, and what is known of one is known of the other.
    fn pair(&mut self, heap: &mut Heap, recipe: Recipe, ingredients: &[Term]) -> Checked<Option<Term>> {
        let (so_far, label) =
            (heap.memory(self.prover, &Part::Allocations), recipe.label(self.prover, ingredients.len()));
        let terms = &self.prover.terms;
        let records =
            std::iter::successors(self.allocations_ahead, |memory| terms[*memory].args.first().copied());
        let later: Vec<Term> = records
            .take_while(|memory| *memory > so_far)
            .filter_map(|memory| terms[memory].args.get(1).copied())
            .collect();
        let theirs: Vec<Term> = later.into_iter().rev().take(1 + ingredients.len()).collect();
        let Some(theirs) = theirs.strip_prefix(&[label]).filter(|theirs| theirs.len() == ingredients.len())
        else {
            return Ok(None);
        };
        for (ours, reference) in theirs.iter().zip(ingredients) {
            self.require_same(*ours, *reference, || "what it is made from".into())?;
        }
        Ok(Some(heap.allocate(self.prover, recipe, theirs)))
    }

    /// One of the cells of the running closure.
    pub(super) fn capture(&mut self, machine: &Machine, closure: Term, index: u32) -> Checked<Term> {
        if let Some(thing) = machine.virtuals.get(&closure) {
            let cell =
                thing.fields.get(index as usize).filter(|_| matches!(thing.recipe, Recipe::Closure(..)));
            return cell.copied().ok_or_else(|| self.unmodelled("the callee lacks that cell"));
        }
        // Verified bytecode reads only the captures that its own closure has.
        let cell = self.prover.apply(Prim::Capture(index), &[closure]);
        assumptions::of_capture(self.prover, cell);
        Ok(self.prover.preferred(cell))
    }

    /// Gives the terms as they are once no virtual thing is among them, or can be reached from them.
    pub fn escape_all(&mut self, machine: &mut Machine, terms: &[Term]) -> Checked<Vec<Term>> {
        let (mut terms, mut made) = (terms.to_vec(), Vec::new());
        for term in &mut terms {
            *term = self.escape(machine, *term, &mut made, 0)?;
        }
        Ok(terms)
    }

    /// An object is made before its fields, and anything else after. `made` has what each identity became.
    fn escape(
        &mut self,
        machine: &mut Machine,
        term: Term,
        made: &mut Vec<(Term, Term)>,
        depth: usize,
    ) -> Checked<Term> {
        const MAX_DEPTH: usize = 64;
        let Some(thing) = machine.virtuals.get(&term).cloned() else {
            return Ok(made.iter().find(|(identity, _)| *identity == term).map_or(term, |(_, real)| *real));
        };
        if depth == MAX_DEPTH {
            return Err(
                self.unmodelled("virtual things that escape hold each other too deeply, or in a cycle")
            );
        }
        let mut ingredients = Vec::from_iter(thing.prototype);
        for &field in thing.fields.iter().filter(|_| thing.recipe != Recipe::Object) {
            ingredients.push(self.escape(machine, field, made, depth + 1)?);
        }
        // A cycle through an object has made it already.
        if !machine.is_virtual(term) {
            return self.escape(machine, term, made, depth);
        }
        let Some(real) = self.pair(&mut machine.heap, thing.recipe, &ingredients)? else {
            let never = self.prover.truth(false);
            return Err(self.failure(Some(never), "a new thing escapes that this graph has not made".into()));
        };
        machine.replace_virtual(term, real);
        made.push((term, real));
        let shapes = thing.shape.and_then(|shape| self.linkage.shapes_leading_to(shape)).unwrap_or_default();
        for (&shape, &field) in shapes.iter().skip(1).zip(&thing.fields) {
            let field = self.escape(machine, field, made, depth + 1)?;
            machine.heap.add_property(self.prover, self.linkage, real, shape, field);
        }
        Ok(real)
    }
}
