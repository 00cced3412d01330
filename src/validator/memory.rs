//! What the opcodes that touch the heap mean, on the validator's own partition of it.

use super::failure::Checked;
use super::heap::{Heap, Place, Recipe};
use super::logic::{Part, Term};
use super::walk::Walk;
use crate::ir::meaning::{self, Domain, Meaning};
use crate::ir::{Constant, Data, Lookup, Opcode, Prim, ValueId, term};
use crate::runtime::{Class, Kinds};

impl Walk<'_> {
    /// The operands are in the representations that the opcode wants.
    pub fn access_memory(&mut self, id: ValueId, held: &[Term], heap: &mut Heap) -> Checked<Meaning<Term>> {
        self.require_access_is_safe(id, held, heap)?;
        if matches!(self.graph[id].opcode, Opcode::ArrayLength | Opcode::DenseLength) {
            let p = &mut *self.session.prover;
            let [length, dense] =
                [Part::ArrayLength, Part::DenseLength].map(|part| heap.read(p, part, Place::of(held[0])));
            let dense_within_length = term!(p, (Not (Below length dense)));
            p.assume(dense_within_length);
        }
        if let Some(read) = self.read(id, held, heap) {
            return Ok(read);
        }
        let (inst, linkage, p) = (&self.graph[id], self.session.linkage, &mut *self.session.prover);
        match (inst.opcode, &inst.data, held) {
            (Opcode::GuardStack, Data::Index(frames), _) => {
                return Ok(Meaning::passes_if(self.session.has_stack_room(*frames as usize)));
            }
            (Opcode::StoreSlot, Data::Field(field), &[object, value]) => {
                heap.write(p, Part::Field(field.name.clone()), Place::of(object), value)
            }
            (Opcode::AddSlot, Data::Shape(shape), &[object, value]) => {
                heap.add_property(p, linkage, object, *shape, value);
                self.session.shape_tests.push((object, [*shape].into_iter().collect()));
            }
            (Opcode::StoreCell, _, &[cell, value]) => heap.write(p, Part::Cells, Place::of(cell), value),
            (Opcode::StoreGlobal, Data::Global(name), &[value]) => {
                heap.write(p, Part::Global(name.clone()), Place::ONLY, value)
            }
            (Opcode::StoreElement, _, &[array, index, value]) => {
                heap.write(p, Part::Elements, Place::at(array, index), value)
            }
            (Opcode::Append, _, &[array, value]) => _ = heap.append(p, array, value),
            (Opcode::StoreTyped, Data::Class(class), &[array, index, element]) => {
                heap.write_typed(p, *class, array, index, element)
            }
            _ => return self.allocate(id, held, heap).map(Meaning::gives),
        }
        Ok(Meaning::NOTHING)
    }

    pub fn parts_written(&self, id: ValueId) -> Vec<Part> {
        match (self.graph[id].opcode, &self.graph[id].data) {
            (Opcode::StoreSlot, Data::Field(field)) => vec![Part::Field(field.name.clone())],
            (Opcode::AddSlot, Data::Shape(shape)) => {
                let transition = self.graph.linkage.shape(*shape).transition.iter();
                transition
                    .flat_map(|(parent, added)| {
                        [Part::Shape(*parent), Part::Shape(*shape), Part::Field(added.name.clone())]
                    })
                    .collect()
            }
            (Opcode::StoreCell, _) => vec![Part::Cells],
            (Opcode::StoreGlobal, Data::Global(name)) => vec![Part::Global(name.clone())],
            (Opcode::StoreElement, _) => vec![Part::Elements],
            (Opcode::Append, _) => vec![Part::Elements, Part::DenseLength, Part::ArrayLength],
            (Opcode::StoreTyped, _) => vec![Part::Bytes],
            (Opcode::NewObject | Opcode::NewArray | Opcode::NewCell | Opcode::NewClosure, _) => {
                vec![Part::Allocations]
            }
            _ => Vec::new(),
        }
    }

    /// Whether an earlier load or guard would do the same on this heap.
    pub fn still_holds(&mut self, id: ValueId, heap: &Heap) -> Term {
        let operands: Vec<Term> = self.graph[id].args.iter().map(|arg| self.value(*arg)).collect();
        let held = self.held(id, &operands);
        match self.read(id, &held, heap) {
            Some(Meaning { passes: Some(passes), .. }) => passes,
            Some(Meaning { result: Some(now), .. }) => {
                let sides =
                    [meaning::to_value(self.session.prover, now, self.graph.repr(id)), self.value(id)];
                self.session.prover.apply(Prim::Same, &sides)
            }
            _ => self.session.prover.truth(false),
        }
    }

    /// `None` unless the instruction only reads.
    fn read(&mut self, id: ValueId, held: &[Term], heap: &Heap) -> Option<Meaning<Term>> {
        let (inst, p) = (&self.graph[id], &mut *self.session.prover);
        let outcome = match (inst.opcode, &inst.data, held) {
            (Opcode::GuardShape | Opcode::HasShape, Data::Shapes(shapes), &[value]) => {
                self.session.test_shape(heap, value, shapes)
            }
            (Opcode::GuardPlain, _, &[array]) => heap.read(p, Part::Plain, Place::of(array)),
            (Opcode::GuardAppendable, _, &[array]) => heap.is_appendable(p, array),
            (Opcode::GuardWritable, Data::Global(name), _) => {
                heap.read(p, Part::Writable(name.clone()), Place::ONLY)
            }
            (Opcode::LoadSlot, Data::Field(field), &[object]) => {
                heap.read(p, Part::Field(field.name.clone()), Place::of(object))
            }
            (Opcode::LoadCell, _, &[cell]) => heap.read(p, Part::Cells, Place::of(cell)),
            (Opcode::LoadGlobal, Data::Global(name), _) => {
                heap.read(p, Part::Global(name.clone()), Place::ONLY)
            }
            (Opcode::ArrayLength, _, &[array]) => heap.read(p, Part::ArrayLength, Place::of(array)),
            (Opcode::DenseLength, _, &[array]) => heap.read(p, Part::DenseLength, Place::of(array)),
            (Opcode::LoadElement, _, &[array, index]) => {
                heap.read(p, Part::Elements, Place::at(array, index))
            }
            (Opcode::LoadTyped, Data::Class(class), &[array, index]) => {
                heap.read_typed(p, *class, array, index)
            }
            _ => return None,
        };
        Some(if inst.opcode.is_guard() { Meaning::passes_if(outcome) } else { Meaning::gives(outcome) })
    }

    fn require_access_is_safe(&mut self, id: ValueId, held: &[Term], heap: &Heap) -> Checked {
        let (inst, linkage, p) = (&self.graph[id], self.session.linkage, &mut *self.session.prover);
        let needs = match (inst.opcode, &inst.data, held) {
            (Opcode::LoadSlot | Opcode::StoreSlot, Data::Field(field), &[object, ..]) => {
                let has_it = |shape| matches!(linkage.shape(shape).lookup(&field.name), Some(Lookup::Data { slot, .. }) if slot == field.slot);
                return self.session.shapes_of(heap, object, has_it).map(drop);
            }
            (Opcode::AddSlot, Data::Shape(shape), &[object, _]) => {
                let parent = linkage.shape(*shape).transition.iter().map(|(parent, _)| *parent);
                heap.has_shape(p, linkage, object, &parent.collect::<Vec<_>>())
            }
            (Opcode::LoadCell | Opcode::StoreCell, _, &[cell, ..]) => {
                meaning::has_kind(p, &cell, Kinds::CELL)
            }
            (
                Opcode::GuardPlain | Opcode::GuardAppendable | Opcode::ArrayLength | Opcode::DenseLength,
                _,
                &[array],
            ) => meaning::has_class(p, &array, Class::Array),
            (Opcode::LoadElement | Opcode::StoreElement, _, &[array, index, ..]) => {
                heap.is_dense_index(p, array, index)
            }
            (Opcode::Append, _, &[array, _]) => {
                term!(p, (And {meaning::has_class(p, &array, Class::Array)} {heap.is_appendable(p, array)}))
            }
            (Opcode::LoadTyped | Opcode::StoreTyped, Data::Class(class), &[array, index, ..]) => {
                term!(p, (And {meaning::has_class(p, &array, *class)} (Below index (TypedLength array))))
            }
            (Opcode::NewObject, Data::Shape(shape), _) => {
                let facts = linkage.shape(*shape);
                p.truth(facts.empty && facts.class == Class::Ordinary && facts.prototype.is_some())
            }
            (Opcode::NewClosure, _, cells) => cells.iter().fold(
                p.truth(true),
                |all, cell| term!(p, (And all {meaning::has_kind(p, cell, Kinds::CELL)})),
            ),
            _ => return Ok(()),
        };
        self.require_safe(id, held, needs)
    }

    /// Gives the new thing, and assumes what it is born with.
    fn allocate(&mut self, id: ValueId, held: &[Term], heap: &mut Heap) -> Checked<Term> {
        let (inst, linkage, p) = (&self.graph[id], self.session.linkage, &mut *self.session.prover);
        let (mut facts, mut contents) = (Vec::new(), Vec::new());
        let thing = match (inst.opcode, &inst.data) {
            (Opcode::NewObject, Data::Shape(shape)) => {
                let prototype: Vec<Term> = linkage
                    .shape(*shape)
                    .prototype
                    .iter()
                    .map(|object| p.constant(&Constant::Object(*object)))
                    .collect();
                let object = heap.allocate(p, Recipe::Object, &prototype);
                self.session.shape_tests.push((object, [*shape].into_iter().collect()));
                facts.push(heap.has_shape(p, linkage, object, &[*shape]));
                object
            }
            (Opcode::NewArray, _) => {
                let array = heap.allocate(p, Recipe::Array, held);
                facts.push(meaning::has_class(p, &array, Class::Array));
                let length = term!(p, [I32(held.len() as i32)]);
                contents.extend(
                    [Part::ArrayLength, Part::DenseLength].map(|part| (part, Place::of(array), length)),
                );
                for (index, element) in (0..).zip(held) {
                    contents.push((Part::Elements, Place::at(array, term!(p, [I32(index)])), *element));
                }
                array
            }
            (Opcode::NewCell, _) => {
                let cell = heap.allocate(p, Recipe::Cell, held);
                facts.push(meaning::has_kind(p, &cell, Kinds::CELL));
                contents.push((Part::Cells, Place::of(cell), held[0]));
                cell
            }
            (Opcode::NewClosure, Data::Index(child)) => {
                let closure = heap.allocate(
                    p,
                    Recipe::Closure(self.graph.frames[inst.site.frame].function, *child),
                    held,
                );
                facts.push(meaning::has_class(p, &closure, Class::Function));
                closure
            }
            _ => return Err(self.session.failure(None, format!("`{}` has no model", inst.opcode.name()))),
        };
        facts.into_iter().for_each(|fact| p.assume(fact));
        for (part, place, content) in contents {
            let stored = heap.read(p, part, place);
            p.equate(stored, content);
        }
        Ok(thing)
    }
}
