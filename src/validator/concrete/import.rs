//! Turns the state in which an obligation is false into inputs for concrete runs.
//!
//! That state only has to satisfy the proof's facts, so it may hold what no realm could, such as a
//! hole for an argument. Those parts are left out, and a run chooses them afresh.

use rustc_hash::FxHashMap;

use super::inputs::{Inputs, ORDINARY, constant_global};
use super::value::{Content, Item, Key, Root, Thing, Value};
use crate::ir::{Entry, Prim, Scalar};
use crate::runtime::{Class, Intrinsic, Kinds, MAX_DENSE_LENGTH};
use crate::validator::logic::{Datum, Epoch, Head, Part, Reading, Replay, Term, Terms, Unknown};

/// A longer string that a state asks for is cut to this, which keeps runs cheap.
const MAX_STRING_LENGTH: i32 = 1 << 16;

pub struct Importer<'a, 'b> {
    pub inputs: &'a mut Inputs<'b>,
    terms: &'a Terms,
    replay: &'a Replay,
    /// What the replay has read of each string that it does not spell out: its length, or a unit.
    strings: FxHashMap<(i64, Option<i32>), i32>,
}

impl<'a, 'b> Importer<'a, 'b> {
    pub fn new(inputs: &'a mut Inputs<'b>, terms: &'a Terms, replay: &'a Replay) -> Self {
        let mut strings = FxHashMap::default();
        for reading in replay.readings(terms) {
            if let Reading::Attribute(Prim::StringLength | Prim::CharCode, operands, found) = reading
                && let Datum::Thing(Kinds::STRING, id) = operands[0]
            {
                strings.insert((id, operands.get(1).map(Datum::int32)), found.int32());
            }
        }
        inputs.views_overlap = replay.views_overlap();
        Importer { inputs, terms, replay, strings }
    }

    pub fn value(&mut self, datum: &Datum) -> Value {
        match *datum {
            Datum::Constant(ref constant) => self.inputs.constant(constant),
            Datum::Thing(Kinds::STRING, id) => {
                let length =
                    self.strings.get(&(id, None)).map_or(1, |length| (*length).clamp(0, MAX_STRING_LENGTH));
                let filler = i32::from(b'a') + id.rem_euclid(26) as i32;
                let unit = |index| *self.strings.get(&(id, Some(index))).unwrap_or(&filler) as u16;
                Value::String(self.inputs.intern(&(0..length).map(unit).collect::<Vec<_>>()))
            }
            Datum::Thing(Kinds::CELL, id) => Value::Cell(Thing::Old(id)),
            Datum::Thing(kind @ (Kinds::SYMBOL | Kinds::NONZERO_BIGINT), id) => Value::Opaque(kind, id),
            Datum::Thing(_, id) => Value::Object(Thing::Old(id)),
            Datum::Scalar(_) | Datum::Memory(..) => Value::UNDEFINED,
        }
    }

    /// The start state is the heap that these memories make up. What the replay has after a generic
    /// operation becomes the script for unknown code there.
    pub fn import(&mut self, entry: Entry, memories: &[Datum]) {
        let bases: Vec<Term> = memories.iter().filter_map(|memory| Some(memory.as_memory()?.0)).collect();
        // Whatever says that an object lacks a shape comes first, and what says that it has one wins.
        let mut readings: Vec<Reading> = self.replay.readings(self.terms).collect();
        readings
            .sort_by_key(|reading| matches!(reading, Reading::Heap(_, _, Datum::Scalar(Scalar::Bool(true)))));
        for reading in readings {
            let (memory, found) = match reading {
                Reading::Variable(unknown, found) => {
                    self.import_variable(entry, self.terms.unknown(unknown), found);
                    continue;
                }
                Reading::Attribute(prim, operands, found) => {
                    self.import_attribute(prim, &operands[0], found);
                    continue;
                }
                Reading::Heap(memory, place, found) => (memory, self.heap_entry(memory, place, found)),
                Reading::Byte(memory, buffer, offset, byte) => {
                    (memory, Some(self.byte(buffer, offset, byte)))
                }
            };
            let Some((key, content)) = found else { continue };
            if bases.contains(&memory) {
                self.inputs.initial.insert(key, content);
            } else if let Some((Epoch::After(id), _)) = self.part_of(memory)
                // No script can put a variable back in its dead zone.
                && !content.as_value().is(Kinds::UNINITIALIZED)
            {
                self.inputs.scripts.entry(id).or_default().writes.push((key, content));
            }
        }
        for (memory, stores) in memories.iter().filter_map(Datum::as_memory) {
            for store in stores {
                self.import_store(memory, store.head, &store.operands);
            }
        }
    }

    fn part_of(&self, memory: Term) -> Option<(Epoch, &'a Part)> {
        let Head::Variable(index) = self.terms[memory].head else { return None };
        let Unknown::Heap(epoch, part) = self.terms.unknown(index) else { return None };
        Some((*epoch, part))
    }

    fn import_variable(&mut self, entry: Entry, unknown: &Unknown, found: &Datum) {
        let value = self.value(found);
        match *unknown {
            Unknown::Slot(slot) => {
                let possible = match entry {
                    Entry::Osr(_) | Entry::Both(_) => Kinds::ANY - Kinds::OPTIMIZED_OUT,
                    Entry::Call => ORDINARY,
                };
                if value.is(possible) {
                    self.inputs.initial.insert(Key::of_realm(Item::Slot(slot)), Content::Value(value));
                }
            }
            Unknown::StackRoom if found.int32() >= 0 => {
                self.inputs.initial.insert(Key::of_realm(Item::StackRoom), Content::int32(found.int32()));
            }
            Unknown::Exception(id) if value.is(ORDINARY) => {
                self.inputs.scripts.entry(id).or_default().exception = Some(value);
            }
            _ => {}
        }
    }

    fn import_attribute(&mut self, prim: Prim, owner: &Datum, found: &Datum) {
        let Value::Object(owner) = self.value(owner) else { return };
        let (int, value) = (found.int32(), self.value(found));
        let codes = -1 - Intrinsic::ALL.len() as i32..self.inputs.linkage.functions().len() as i32;
        let (item, content) = match prim {
            Prim::ClassOf if (0..Class::ALL.len() as i32).contains(&int) => {
                (Item::Class, Content::int32(int))
            }
            Prim::CalleeOf if codes.contains(&int) => (Item::Callee, Content::int32(int)),
            Prim::TypedLength if int >= 0 => (Item::TypedLength, Content::int32(int)),
            Prim::Capture(index) if value.is(Kinds::CELL) && !self.is_capture_of(owner, value) => {
                (Item::Capture(index), Content::Value(value))
            }
            _ => return,
        };
        self.inputs.initial.insert(Key::of(owner, item), content);
    }

    /// A closure captures each variable once.
    fn is_capture_of(&self, closure: Thing, cell: Value) -> bool {
        self.inputs.initial.iter().any(|(key, content)| {
            key.owner == Some(closure) && matches!(key.item, Item::Capture(_)) && content.as_value() == cell
        })
    }

    fn heap_entry(&mut self, memory: Term, place: &[Datum], found: &Datum) -> Option<(Key, Content)> {
        let (owner, index) = (self.value(&place[0]).thing(), place[1].int32() as u32);
        let value = self.value(found);
        let of_kinds = |kinds: Kinds| value.is(kinds).then_some(Content::Value(value));
        let scalar = if let Datum::Scalar(scalar) = found { Some(Content::Scalar(*scalar)) } else { None };
        let (item, content) = match self.part_of(memory)?.1 {
            Part::Shape(shape) if scalar?.is_true() => {
                (Item::Shape, Content::Shape(self.inputs.linked_shape(*shape)))
            }
            Part::Shape(_) => (Item::Shape, self.inputs.root_shape(Root::Foreign)),
            Part::Field(name) => (Item::Field(self.inputs.intern(name)), of_kinds(ORDINARY)?),
            Part::Cells => (Item::CellContent, of_kinds(ORDINARY | Kinds::UNINITIALIZED)?),
            Part::Elements => (Item::Element(index), of_kinds(ORDINARY | Kinds::HOLE)?),
            Part::Plain => (Item::Plain, scalar?),
            Part::ArrayLength => (Item::ArrayLength, scalar?),
            Part::DenseLength if found.int32() as u32 <= MAX_DENSE_LENGTH => (Item::DenseLength, scalar?),
            Part::Global(name) | Part::Writable(name) if constant_global(name).is_some() => return None,
            Part::Global(name) => {
                let content = of_kinds(ORDINARY | Kinds::HOLE | Kinds::UNINITIALIZED)?;
                return Some((Key::of_realm(Item::Global(self.inputs.intern(name))), content));
            }
            Part::Writable(name) => {
                return Some((Key::of_realm(Item::Writable(self.inputs.intern(name))), scalar?));
            }
            Part::DenseLength | Part::Bytes | Part::Allocations => return None,
        };
        Some((Key::of(owner?, item), content))
    }

    fn byte(&mut self, buffer: Option<&Datum>, offset: i64, byte: u8) -> (Key, Content) {
        let owner = buffer.and_then(|array| self.value(array).thing());
        (Key { owner, item: Item::Byte(offset) }, Content::int32(byte.into()))
    }

    fn import_store(&mut self, memory: Term, head: Head, operands: &[Datum]) {
        let entries = match head {
            Head::Store => Vec::from_iter(self.heap_entry(memory, &operands[..2], &operands[2])),
            Head::StoreTyped(class) => {
                let size = class.element_size().unwrap_or(1);
                let buffer = Some(&operands[0]).filter(|_| !self.inputs.views_overlap);
                let offsets = i64::from(operands[1].int32()) * size as i64..;
                let bytes = offsets.zip(operands[2].bytes()).take(size);
                bytes.map(|(offset, byte)| self.byte(buffer, offset, byte)).collect()
            }
            _ => Vec::new(),
        };
        self.inputs.initial.extend(entries);
    }
}
