//! The domain of real values and the realm's heap, in which the evaluator reads the opcodes' meanings.

use std::cell::OnceCell;

use smallvec::{SmallVec, smallvec};

use super::{Exit, Frame, Resolved};
use crate::ir::assumptions::{self, Assuming, Assumption};
use crate::ir::concrete::{Concrete, Datum};
use crate::ir::heap::{HeapDomain, HeapReader, Location, New};
use crate::ir::meaning::Domain;
use crate::ir::{Field, Linkage, ObjectId, Prim, Scalar, Semantics, ShapeId, Stop, Text, ValueId};
use crate::runtime::{Class, Global, Key, Lookup, MAX_DEPTH, Object, Value, VariableCell};

impl Frame<'_> {
    /// Runs an instruction that has a meaning in the opcode table.
    pub(super) fn compute(&self, id: ValueId, operands: &[Value]) -> Result<Value, Exit> {
        let graph = &self.program.graph;
        let inst = &graph[id];
        let held = graph.hold_operands(inst, operands)?;
        // Checking a new array reads back each of its elements.
        let room: SmallVec<[OnceCell<Value>; 4]> = smallvec![OnceCell::new(); operands.len() + 1];
        let heap = &mut RealHeap { frame: self, id, room: room.iter(), broken: None };
        if let Some(need) = inst.opcode.info().needs
            && !need.condition(heap, &inst.data, &held).is_true()
        {
            return Err(Stop::Unsafe.into());
        }
        // Pure opcodes are the common ones, and their meanings are compiled for plain values.
        let meaning = match inst.opcode.info().semantics {
            Semantics::Pure => inst.opcode.pure_meaning(&mut heap.values(), &inst.data, &held),
            _ => inst.opcode.heap_row(heap, &inst.data, &held),
        };
        let meaning = meaning.ok_or(Stop::Unsafe)?;
        if meaning.passes.is_some_and(|passes| !passes.is_true()) {
            return Err(Stop::BailsOut.into());
        }
        assumptions::of_instruction(heap, graph, inst, &held, meaning.result);
        match heap.broken {
            Some(row) => Err(Exit::FalseAssumption(row)),
            None => Ok(graph.result_value(id, meaning.result, operands)),
        }
    }
}

/// The heap, for one run of one instruction.
struct RealHeap<'a, 'b> {
    frame: &'a Frame<'b>,
    id: ValueId,
    /// A datum only borrows its value, so each that is loaded or made is kept here.
    room: std::slice::Iter<'a, OnceCell<Value>>,
    broken: Option<Assumption>,
}

const CHECKED: &str = "the opcode's need was checked";

fn truth<'a>(truth: bool) -> Datum<'a> {
    Datum::Scalar(Scalar::Bool(truth))
}

fn object(datum: Datum<'_>) -> Option<&Object> {
    if let Datum::Value(value) = datum { value.as_object() } else { None }
}

fn cell(datum: Datum<'_>) -> Option<&VariableCell> {
    if let Datum::Value(value) = datum { value.as_cell() } else { None }
}

fn index(datum: Datum) -> u32 {
    let Datum::Scalar(Scalar::I32(index)) = datum else { unreachable!("an index is an int32") };
    index as u32
}

impl<'a> RealHeap<'a, '_> {
    fn values(&self) -> Concrete<'a> {
        Concrete(&self.frame.program.graph.linkage)
    }

    fn keep(&mut self, value: Value) -> Datum<'a> {
        let place = self.room.next().expect("an instruction loads no more than it has room for");
        Datum::Value(place.get_or_init(|| value))
    }

    fn global(&self, name: &Text) -> &'a Global {
        let binding = || Resolved::Global(self.frame.realm.global(&Key::from_units(name)));
        let Resolved::Global(global) = self.frame.program.resolved[self.id].get_or_init(binding) else {
            unreachable!("a name resolves to a global")
        };
        global
    }

    fn check_shape(&mut self, object: &Object, shape: ShapeId) {
        let room = if self.linkage().shape(shape).empty { 0 } else { self.linkage().room(shape) };
        let has_room = room == 0 || object.has_inline_slots() && object.slot_capacity() >= room;
        if !has_room || !self.frame.shape_facts_hold(object, shape) {
            self.broken = Some(Assumption::ShapeFacts);
        }
    }
}

impl<'a> Domain for RealHeap<'a, '_> {
    type Term = Datum<'a>;

    #[inline(always)]
    fn scalar(&mut self, scalar: Scalar) -> Datum<'a> {
        Datum::Scalar(scalar)
    }

    fn string(&mut self, string: &'static str) -> Datum<'a> {
        self.values().string(string)
    }

    fn object(&mut self, object: ObjectId) -> Datum<'a> {
        self.values().object(object)
    }

    /// One copy of the table of primitives is enough here. Inlining it at each use makes builds slow.
    #[inline(never)]
    fn apply(&mut self, prim: Prim, operands: &[Datum<'a>]) -> Datum<'a> {
        self.values().apply(prim, operands)
    }
}

impl<'a> Assuming for RealHeap<'a, '_> {
    fn rely_on(&mut self, row: Assumption, fact: Datum<'a>) {
        if !fact.is_true() {
            self.broken = Some(row);
        }
    }
}

impl<'a> HeapReader for RealHeap<'a, '_> {
    #[inline]
    fn read(&mut self, location: Location<Datum<'a>>) -> Datum<'a> {
        let int32 = |bits: u32| Datum::Scalar(Scalar::I32(bits as i32));
        match location {
            Location::Field(owner, field) => {
                let owner = object(owner).filter(|owner| field.slot < owner.shape().slot_count());
                self.keep(owner.map_or(Value::UNDEFINED, |owner| owner.slot(field.slot)))
            }
            Location::Cell(owner) => self.keep(cell(owner).expect(CHECKED).get()),
            Location::Global(name) => self.keep(self.global(name).value()),
            Location::Writable(name) => truth(self.global(name).is_writable()),
            Location::Plain(array) => {
                truth(object(array).is_some_and(|array| self.frame.realm.has_only_dense_elements(array)))
            }
            Location::ArrayLength(array) => int32(object(array).map_or(0, Object::length)),
            Location::DenseLength(array) => int32(object(array).map_or(0, Object::dense_length)),
            Location::Element(array, at) => {
                self.keep(object(array).expect(CHECKED).dense_element(index(at)).unwrap_or(Value::HOLE))
            }
            Location::Typed(class, array, at) => {
                let element = object(array).and_then(|array| array.typed_element(index(at))).expect(CHECKED);
                Datum::Scalar(match class {
                    Class::Float64Array => element.into(),
                    Class::Float32Array => (element as f32).into(),
                    _ => Scalar::I32(element as i64 as i32),
                })
            }
        }
    }
}

impl<'a> HeapDomain for RealHeap<'a, '_> {
    fn linkage(&self) -> &Linkage {
        &self.frame.program.graph.linkage
    }

    fn has_shape(&mut self, value: Datum<'a>, shapes: &[ShapeId]) -> Datum<'a> {
        let Some(object) = object(value) else { return truth(false) };
        let found = shapes.iter().find(|shape| object.has_shape(self.linkage().live_shape(**shape)));
        if let Some(&shape) = found {
            self.check_shape(object, shape);
        }
        truth(found.is_some())
    }

    fn has_field(&mut self, value: Datum<'a>, field: &Field) -> Datum<'a> {
        let key = || Resolved::Key(Key::of_name(&field.name));
        let Resolved::Key(key) = self.frame.program.resolved[self.id].get_or_init(key) else {
            unreachable!("a field resolves to a key")
        };
        match object(value).map(|object| object.lookup(key)) {
            Some(Lookup::Found { slot, .. }) => truth(slot == field.slot),
            _ => truth(false),
        }
    }

    fn has_stack_room(&mut self, frames: u32) -> Datum<'a> {
        truth(self.frame.realm.depth.get().saturating_add(frames) <= MAX_DEPTH)
    }

    fn write(&mut self, location: Location<Datum<'a>>, content: Datum<'a>) {
        match location {
            Location::Field(owner, field) => {
                object(owner).expect(CHECKED).set_slot(field.slot, content.to_value());
            }
            Location::Cell(owner) => cell(owner).expect(CHECKED).set(content.to_value()),
            Location::Global(name) => {
                self.global(name).replace(content.to_value());
            }
            Location::Element(array, at) => {
                object(array).expect(CHECKED).store_dense(index(at), content.to_value());
            }
            Location::Typed(class, array, at) => {
                let number = match content {
                    Datum::Scalar(Scalar::F64(bits)) => f64::from_bits(bits),
                    Datum::Scalar(Scalar::F32(bits)) => f32::from_bits(bits).into(),
                    // The opcode stores the low bits, where the runtime's own store would clamp.
                    _ if class == Class::Uint8ClampedArray => (index(content) as u8).into(),
                    _ => index(content).into(),
                };
                let view = object(array).expect(CHECKED);
                let neighbours = || {
                    [1, u32::MAX]
                        .map(|step| view.typed_element(index(at).wrapping_add(step)).map(f64::to_bits))
                };
                let before = neighbours();
                view.set_typed_element(index(at), number);
                let (found, expected) = (
                    self.read(Location::Typed(class, array, at)),
                    assumptions::as_loaded(self, class, content),
                );
                self.rely_on_same(Assumption::TypedElements, found, expected);
                self.rely_on(Assumption::TypedElements, truth(neighbours() == before));
            }
            Location::Writable(_)
            | Location::Plain(_)
            | Location::ArrayLength(_)
            | Location::DenseLength(_) => {
                unreachable!("no opcode stores there")
            }
        }
    }

    fn add_property(&mut self, owner: Datum<'a>, shape: ShapeId, value: Datum<'a>) {
        let owner = object(owner).expect(CHECKED);
        owner.add_slot(self.linkage().live_shape(shape), value.to_value());
        self.check_shape(owner, shape);
    }

    fn append(&mut self, array: Datum<'a>, value: Datum<'a>) {
        object(array).expect(CHECKED).extend_dense(&[value.to_value()]);
    }

    fn allocate(&mut self, new: New, operands: &[Datum<'a>]) -> Datum<'a> {
        let realm = self.frame.realm;
        let values: SmallVec<[Value; 4]> = operands.iter().map(|operand| operand.to_value()).collect();
        let made = self.keep(match new {
            New::Object(shape) => Object::with_room(self.linkage().live_shape(shape), 4, 0).into(),
            New::Array => realm.new_array(&values).into(),
            New::Holes => realm.new_holes(&values[0]).into(),
            New::Cell => VariableCell::new(values[0].clone()).into(),
            New::Closure(child) => {
                realm.new_closure(self.frame.code_at(self.id).child(realm, child), &values).into()
            }
        });
        // All the frame's values would take too long, so these are a sample.
        for old in operands.iter().copied().chain(self.frame.entry.iter().take(8).map(Datum::Value)) {
            assumptions::of_new_thing(self, made, old);
        }
        made
    }
}
