//! The heap as terms: for each part, an unknown state and the stores made to it since.
//!
//! Allocation changes no part but `Allocations`. Each part is taken to hold, from the start, what
//! every object will be born with. Nothing can look at an object before it exists, so this is safe,
//! and facts about older objects survive an allocation untouched.

use super::bytes::{self, Element};
use super::changes::Changes;
use super::logic::{Epoch, Head, Part, Prover, Sort, Term, Unknown, select};
use super::memory::Snapshot;
use crate::ir::meaning::{self, Domain};
use crate::ir::{Constant, Linkage, Prim, Repr, ShapeId, heap, term};
use crate::runtime::{Class, Kinds};

/// How many times over a term that is read may give way to a preferred one.
const MAX_RENAMINGS: usize = 3;

#[derive(Clone, Debug)]
pub struct Heap {
    /// Where the parts that are not in `changed` were last unknown.
    epoch: Epoch,
    changed: Changes,
}

/// An object and an index. A part that needs only one, or neither, has a dummy for the rest.
#[derive(Clone, Copy)]
pub struct Place(pub Option<Term>, pub Option<Term>);

impl Place {
    pub const ONLY: Place = Place(None, None);

    pub fn of(object: Term) -> Place {
        Place(Some(object), None)
    }

    pub fn at(object: Term, index: Term) -> Place {
        Place(Some(object), Some(index))
    }

    fn keys(self, p: &mut Prover) -> [Term; 2] {
        [
            self.0.unwrap_or_else(|| p.constant(&Constant::UNDEFINED)),
            self.1.unwrap_or_else(|| term!(p, [I32(0)])),
        ]
    }
}

/// The reference computes in doubles what the optimized graph does in int32s. Once stored, a value may be
/// read back under a test for aliasing, where no rule sees through it, so both store it in one spelling.
fn as_int32(p: &mut Prover, content: Term) -> Term {
    if p.terms[content].head != Head::Prim(Prim::BoxNumber) {
        return content;
    }
    let is_int32 = meaning::has_kind(p, &content, Kinds::INT32);
    if p.known(is_int32) != Some(true) {
        return content;
    }
    let int32 = meaning::from_value(p, content, Repr::Int32);
    meaning::to_value(p, int32, Repr::Int32)
}

/// `Ite`, for two values or two contents. Two int32s are chosen between inside their box, where the rules of
/// whole numbers can still see one.
pub fn choose(p: &mut Prover, condition: Term, then: Term, otherwise: Term) -> Term {
    let is_int32 = |p: &mut Prover, value: Term| {
        p.terms[value].sort == Sort::Value && {
            let test = meaning::has_kind(p, &value, Kinds::INT32);
            p.known(test) == Some(true)
        }
    };
    if then == otherwise || !is_int32(p, then) || !is_int32(p, otherwise) {
        return p.apply(Prim::Ite, &[condition, then, otherwise]);
    }
    let [then, otherwise] = [then, otherwise].map(|value| meaning::from_value(p, value, Repr::Int32));
    let chosen = p.apply(Prim::Ite, &[condition, then, otherwise]);
    meaning::to_value(p, chosen, Repr::Int32)
}

/// The stores that lead to each memory from the last one that they share, newest first, and that one.
pub fn stores_since_fork(p: &Prover, mut a: Term, mut b: Term) -> Option<([Vec<Term>; 2], Term)> {
    let mut stores = [Vec::new(), Vec::new()];
    while a != b {
        // A term is newer than its operands.
        let (newer, side) = if a > b { (&mut a, 0) } else { (&mut b, 1) };
        stores[side].push(*newer);
        *newer = *p.terms[*newer].args.first()?;
    }
    Some((stores, a))
}

impl Heap {
    pub fn unknown(epoch: Epoch) -> Heap {
        Heap { epoch, changed: Changes::default() }
    }

    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    pub fn memory(&self, p: &mut Prover, part: &Part) -> Term {
        let changed = self.changed.get(part);
        changed.unwrap_or_else(|| p.terms.variable(Unknown::Heap(self.epoch, part.clone()), Sort::Memory))
    }

    pub fn forget(&mut self, p: &mut Prover, part: &Part, epoch: Epoch) {
        self.changed.set(part, p.terms.variable(Unknown::Heap(epoch, part.clone()), Sort::Memory));
    }

    /// Keeps the parts that all the heaps agree on.
    pub fn join(p: &mut Prover, heaps: &[&Heap], epoch: Epoch) -> Heap {
        let Some(first) = heaps.first().filter(|first| heaps.iter().all(|heap| heap.epoch == first.epoch))
        else {
            return Heap::unknown(epoch);
        };
        let mut joined = (*first).clone();
        for other in &heaps[1..] {
            for part in first.differing_parts(p, other) {
                joined.forget(p, &part, epoch);
            }
        }
        joined
    }

    /// Makes this the heap that is as it was if the condition holds, and as `otherwise` if not. That fails
    /// if they differ in what they have allocated, or in a typed array.
    pub fn choose(&mut self, p: &mut Prover, condition: Term, otherwise: &Heap) -> bool {
        if self.epoch != otherwise.epoch {
            return false;
        }
        for part in self.differing_parts(p, otherwise) {
            let sides = [self.memory(p, &part), otherwise.memory(p, &part)];
            let forked = stores_since_fork(p, sides[0], sides[1]);
            let Some((stores, mut memory)) =
                forked.filter(|_| !matches!(part, Part::Allocations | Part::Bytes))
            else {
                return false;
            };
            // Each place that either has stored to gets what it holds in the end, so order does not matter.
            for store in stores.concat() {
                let keys = [p.terms[store].args[1], p.terms[store].args[2]];
                let [then, otherwise] = sides.map(|side| select(p, side, part.content(), keys));
                let content = choose(p, condition, then, otherwise);
                memory = p.terms.node(Head::Store, Sort::Memory, &[memory, keys[0], keys[1], content]);
            }
            self.changed.set(&part, memory);
        }
        true
    }

    /// For two heaps of one epoch: the parts that are not the very same term.
    pub fn differing_parts(&self, p: &mut Prover, other: &Heap) -> Vec<Part> {
        let mut parts = self.changed.differences(&other.changed);
        parts.retain(|part| self.memory(p, part) != other.memory(p, part));
        parts
    }

    pub fn read(&self, p: &mut Prover, part: Part, place: Place) -> Term {
        let (memory, keys) = (self.memory(p, &part), place.keys(p));
        let content = select(p, memory, part.content(), keys);
        // What a place is known to hold may itself have been found to be a constant since.
        (0..MAX_RENAMINGS).fold(content, |content, _| p.preferred(content))
    }

    pub fn write(&mut self, p: &mut Prover, part: Part, place: Place, content: Term) {
        let (memory, [object, index]) = (self.memory(p, &part), place.keys(p));
        let content = as_int32(p, content);
        self.changed.set(&part, p.terms.node(Head::Store, Sort::Memory, &[memory, object, index, content]));
    }

    pub fn read_typed(&self, p: &mut Prover, class: Class, array: Term, index: Term) -> Term {
        let memory = self.memory(p, &Part::Bytes);
        bytes::load(p, memory, Element { class, array, index })
    }

    pub fn write_typed(&mut self, p: &mut Prover, class: Class, array: Term, index: Term, content: Term) {
        let memory = self.memory(p, &Part::Bytes);
        self.changed.set(&Part::Bytes, bytes::store(p, memory, Element { class, array, index }, content));
    }

    /// Two allocations give the same thing if the same was allocated before, from the same recipe.
    pub fn allocate(&mut self, p: &mut Prover, recipe: Recipe, ingredients: &[Term]) -> Term {
        let mut memory = self.memory(p, &Part::Allocations);
        for value in [recipe.label(p, ingredients.len())].iter().chain(ingredients) {
            memory = p.terms.node(Head::Record, Sort::Memory, &[memory, *value]);
        }
        self.changed.set(&Part::Allocations, memory);
        p.terms.node(Head::Allocated, Sort::Value, &[memory])
    }

    pub fn has_shape(&self, p: &mut Prover, linkage: &Linkage, value: Term, shapes: &[ShapeId]) -> Term {
        let mut any = p.truth(false);
        for &shape in shapes {
            let class = linkage.shape(shape).class as i32;
            any = term!(p, (Or any (And {self.read(p, Part::Shape(shape), Place::of(value))} (Same (ClassOf value) [I32(class)]))));
        }
        term!(p, (And {meaning::has_kind(p, &value, Kinds::OBJECT)} any))
    }

    /// `shape` must have a transition.
    pub fn add_property(
        &mut self,
        p: &mut Prover,
        linkage: &Linkage,
        object: Term,
        shape: ShapeId,
        value: Term,
    ) {
        let Some((parent, added)) = &linkage.shape(shape).transition else { return };
        let (no, yes) = (p.truth(false), p.truth(true));
        self.write(p, Part::Shape(*parent), Place::of(object), no);
        self.write(p, Part::Shape(shape), Place::of(object), yes);
        self.write(p, Part::Field(added.name.clone()), Place::of(object), value);
    }

    pub fn is_dense_index(&self, prover: &mut Prover, array: Term, index: Term) -> Term {
        heap::is_dense_index(&mut Snapshot { prover, heap: self }, array, index)
    }

    pub fn is_appendable(&self, prover: &mut Prover, array: Term) -> Term {
        heap::is_appendable(&mut Snapshot { prover, heap: self }, array)
    }

    /// Gives the new length.
    pub fn append(&mut self, p: &mut Prover, array: Term, value: Term) -> Term {
        let end = self.read(p, Part::DenseLength, Place::of(array));
        let length = term!(p, (Add end [I32(1)]));
        self.write(p, Part::Elements, Place::at(array, end), value);
        self.write(p, Part::DenseLength, Place::of(array), length);
        self.write(p, Part::ArrayLength, Place::of(array), length);
        length
    }
}

/// What is allocated.
#[derive(Clone, Copy, PartialEq)]
pub enum Recipe {
    /// Its one ingredient is its prototype.
    Object,
    Array,
    /// Its one ingredient is its length.
    Holes,
    Cell,
    /// A function, and the index of one of its children.
    Closure(crate::ir::FunctionId, u32),
}

impl Recipe {
    /// What is recorded ahead of the ingredients.
    pub fn label(self, p: &mut Prover, ingredients: usize) -> Term {
        let label = match self {
            Recipe::Object => format!("an object of {ingredients}"),
            Recipe::Array => format!("an array of {ingredients}"),
            Recipe::Holes => format!("holes, from {ingredients}"),
            Recipe::Cell => format!("a cell of {ingredients}"),
            Recipe::Closure(function, child) => format!("child {child} of {function}, with {ingredients}"),
        };
        p.constant(&Constant::String(crate::ir::text(&label)))
    }
}
