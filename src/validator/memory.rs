//! The domain of terms and the validator's own partition of the heap, in which it reads the opcodes'
//! meanings.

use super::heap::{Heap, Place, Recipe};
use super::logic::{Part, Prover, Term};
use super::session::Session;
use crate::ir::assumptions::{Assuming, Assumption};
use crate::ir::heap::{HeapDomain, HeapReader, Location, New};
use crate::ir::meaning::Domain;
use crate::ir::{
    Constant, Field, FunctionId, Graph, Linkage, Lookup, ObjectId, Opcode, Prim, Scalar, ShapeId, ValueId,
};

impl Assuming for Prover {
    fn rely_on(&mut self, _: Assumption, fact: Term) {
        self.assume(fact);
    }

    fn rely_on_same(&mut self, _: Assumption, found: Term, expected: Term) {
        self.equate(found, expected);
    }
}

/// One version of the heap, to read.
pub struct Snapshot<'a> {
    pub prover: &'a mut Prover,
    pub heap: &'a Heap,
}

/// The heap, for one instruction of the optimized graph.
pub struct SymbolicHeap<'a, 'b> {
    pub session: &'a mut Session<'b>,
    pub heap: &'a mut Heap,
    /// The function at the instruction's site.
    pub function: FunctionId,
}

macro_rules! domain_of_terms {
    ($type:ty, $($prover:ident).+) => {
        impl Domain for $type {
            type Term = Term;

            fn scalar(&mut self, scalar: Scalar) -> Term {
                self.$($prover).+.scalar(scalar)
            }

            fn string(&mut self, string: &'static str) -> Term {
                self.$($prover).+.string(string)
            }

            fn object(&mut self, object: ObjectId) -> Term {
                self.$($prover).+.object(object)
            }

            fn apply(&mut self, prim: Prim, operands: &[Term]) -> Term {
                self.$($prover).+.apply(prim, operands)
            }
        }

        impl HeapReader for $type {
            fn read(&mut self, location: Location<Term>) -> Term {
                let p = &mut *self.$($prover).+;
                match location {
                    Location::Typed(class, array, index) => self.heap.read_typed(p, class, array, index),
                    _ => {
                        let (part, place) = locate(location);
                        self.heap.read(p, part, place)
                    }
                }
            }
        }
    };
}

domain_of_terms!(Snapshot<'_>, prover);
domain_of_terms!(SymbolicHeap<'_, '_>, session.prover);

fn locate(location: Location<Term>) -> (Part, Place) {
    match location {
        Location::Field(object, field) => (Part::Field(field.name.clone()), Place::of(object)),
        Location::Cell(cell) => (Part::Cells, Place::of(cell)),
        Location::Global(name) => (Part::Global(name.clone()), Place::ONLY),
        Location::Writable(name) => (Part::Writable(name.clone()), Place::ONLY),
        Location::Plain(array) => (Part::Plain, Place::of(array)),
        Location::ArrayLength(array) => (Part::ArrayLength, Place::of(array)),
        Location::DenseLength(array) => (Part::DenseLength, Place::of(array)),
        Location::Element(array, index) => (Part::Elements, Place::at(array, index)),
        Location::Typed(_, array, index) => (Part::Bytes, Place::at(array, index)),
    }
}

impl Assuming for SymbolicHeap<'_, '_> {
    fn rely_on(&mut self, row: Assumption, fact: Term) {
        self.session.prover.rely_on(row, fact);
    }

    fn rely_on_same(&mut self, row: Assumption, found: Term, expected: Term) {
        self.session.prover.rely_on_same(row, found, expected);
    }
}

impl HeapDomain for SymbolicHeap<'_, '_> {
    fn linkage(&self) -> &Linkage {
        self.session.linkage
    }

    fn has_shape(&mut self, value: Term, shapes: &[ShapeId]) -> Term {
        self.heap.has_shape(self.session.prover, self.session.linkage, value, shapes)
    }

    fn has_field(&mut self, value: Term, field: &Field) -> Term {
        let linkage = self.session.linkage;
        let has_it =
            |shape| linkage.shape(shape).lookup(&field.name).and_then(Lookup::slot) == Some(field.slot);
        let shapes = self.session.likely_shapes(self.heap, value, has_it);
        self.has_shape(value, &shapes)
    }

    fn has_stack_room(&mut self, frames: u32) -> Term {
        self.session.has_stack_room(frames as usize)
    }

    fn write(&mut self, location: Location<Term>, content: Term) {
        let p = &mut *self.session.prover;
        match location {
            Location::Typed(class, array, index) => self.heap.write_typed(p, class, array, index, content),
            _ => {
                let (part, place) = locate(location);
                self.heap.write(p, part, place, content);
            }
        }
    }

    fn add_property(&mut self, object: Term, shape: ShapeId, value: Term) {
        self.heap.add_property(self.session.prover, self.session.linkage, object, shape, value);
        self.session.note_shapes(object, &[shape]);
    }

    fn append(&mut self, array: Term, value: Term) {
        self.heap.append(self.session.prover, array, value);
    }

    fn allocate(&mut self, new: New, operands: &[Term]) -> Term {
        let p = &mut *self.session.prover;
        match new {
            New::Object(shape) => {
                let prototype = self.session.linkage.shape(shape).prototype;
                let prototype = Vec::from_iter(prototype.map(|object| p.constant(&Constant::Object(object))));
                let object = self.heap.allocate(p, Recipe::Object, &prototype);
                self.session.note_shapes(object, &[shape]);
                object
            }
            New::Array | New::Holes => {
                let recipe = if let New::Array = new { Recipe::Array } else { Recipe::Holes };
                let array = self.heap.allocate(p, recipe, operands);
                if let Some(shape) = self.session.linkage.array_shape() {
                    self.session.note_shapes(array, &[shape]);
                }
                array
            }
            New::Cell => self.heap.allocate(p, Recipe::Cell, operands),
            New::Closure(child) => self.heap.allocate(p, Recipe::Closure(self.function, child), operands),
        }
    }
}

/// A forecast of the parts that the instruction writes. One that is left out costs a proof, and
/// cannot give one, since each back edge checks the forecast.
pub fn parts_written(graph: &Graph, id: ValueId) -> Vec<Part> {
    let data = &graph[id].data;
    match graph[id].opcode {
        Opcode::StoreSlot | Opcode::ReplaceSlot => vec![Part::Field(data.field().name.clone())],
        Opcode::AddSlot => match &graph.linkage.shape(*data.shape()).transition {
            Some((parent, added)) => {
                vec![Part::Shape(*parent), Part::Shape(*data.shape()), Part::Field(added.name.clone())]
            }
            None => Vec::new(),
        },
        Opcode::StoreCell => vec![Part::Cells],
        Opcode::StoreGlobal => vec![Part::Global(data.global().clone())],
        Opcode::StoreElement => vec![Part::Elements],
        Opcode::Append => vec![Part::Elements, Part::DenseLength, Part::ArrayLength],
        Opcode::StoreTyped => vec![Part::Bytes],
        opcode if opcode.allocates() => vec![Part::Allocations],
        _ => Vec::new(),
    }
}
