//! The heap's parts as memory: where each is, and what it takes to change it and keep the counts right.

use super::obligations::{About, Obligations};
use super::path::Access;
use super::span::RSI;
use super::terms::Term;
use super::values::{CANONICAL_NAN32, Typed};
use crate::ir::assumptions::{Assuming, Assumption};
use crate::ir::heap::{HeapDomain, HeapReader, Location, New};
use crate::ir::machine_code::{ASIDE_BYTES, Content, Helper, Symbol};
use crate::ir::{Data, Field, Linkage, Need, Opcode, Repr, ShapeId, Sort, element_repr};
use crate::runtime::layout::{self, Allocation};
use crate::runtime::{Class, Kinds, MAX_DEPTH};

/// The fields that any code may read of a value: the offset, the width, and the kinds that have it.
const FIELDS: [(i32, u8, Kinds); 5] = [
    (layout::TAG, 1, Kinds::COUNTED),
    (layout::CLASS, 1, Kinds::COUNTED),
    (layout::SHAPE, 8, Kinds::COUNTED),
    (layout::STRING_FLAGS, 1, Kinds::COUNTED),
    (layout::STRING_LENGTH, 4, Kinds::STRING),
];
/// No shape has a slot this far on, so offsets cannot overflow.
const MAX_SLOT: u32 = 1 << 24;

fn pair(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl Obligations<'_> {
    /// When the read is one of a field that a value has.
    pub fn may_read_field(&self, read: Access) -> Option<Term> {
        let (base, offset) = self.t.split(read.address);
        // The value may be the very object whose shape is written, under another name.
        let writes_shape = self.current.is_some_and(|id| self.subject.graph[id].opcode == Opcode::AddSlot);
        self.values.iter().find_map(|&(word, known)| {
            let (own_base, own_offset) = self.t.split(word);
            let is_at = |field: i32, bytes: u8| {
                (base, offset.wrapping_sub(own_offset), read.bytes) == (own_base, field as u64, bytes)
            };
            if is_at(layout::OBJECT_IDENTITY, 8) {
                return Some(self.is_function(word));
            }
            let &(_, _, kinds) = FIELDS
                .iter()
                .find(|field| is_at(field.0, field.1))
                .filter(|field| !(writes_shape && field.0 == layout::SHAPE))?;
            let is_sure = known.within(kinds) && !self.decider.certifies;
            Some(if is_sure { self.t.truth(true) } else { self.has_kind(word, kinds) })
        })
    }

    pub fn is_function(&self, word: Term) -> Term {
        let class = self.fixed_field(word, layout::CLASS, 1);
        self.t.and(self.is_pointer(word), self.t.equal(class, Class::Function as u64))
    }

    pub fn realm_field(&mut self, offset: i32, bytes: u8) -> Term {
        let realm = self.address(Symbol::Realm);
        self.read(realm, offset, bytes)
    }

    /// A byte that is 0 or 1.
    fn is_set(&mut self, byte: Term) -> Term {
        self.assume(self.t.below(byte, 2));
        self.t.differ(byte, 0)
    }

    pub fn retain(&mut self, value: Term) {
        let count = self.t.offset(value, layout::COUNT);
        if self.take_write(count, 4).is_some() {
            self.require(self.is_pointer(value), "it counts what is no pointer");
            self.add_to_count(value, 1);
        } else {
            self.require(self.t.not(self.is_pointer(value)), "it does not retain the value");
        }
    }

    fn add_to_count(&mut self, thing: Term, change: i32) {
        let count = self.read(thing, layout::COUNT, 4);
        self.expect_write(thing, layout::COUNT, 4, self.t.offset(count, change));
    }

    /// A last reference keeps its count, and is put aside for the next safe point.
    pub fn release(&mut self, value: Term) {
        let t = self.t;
        if self.take_write(t.offset(value, layout::COUNT), 4).is_none() {
            return self.require(t.not(self.is_pointer(value)), "it does not release the value");
        }
        self.require(self.is_pointer(value), "it counts what is no pointer");
        let (is_last, aside) = (t.equal(self.read(value, layout::COUNT, 4), 1), self.address(Symbol::Aside));
        if self.take_write(aside, 8).is_none() {
            self.require(t.not(is_last), "it lets a count reach zero");
            return self.add_to_count(value, -1);
        }
        self.require(is_last, "it puts aside a reference that is not the last");
        let used = t.add(self.read(aside, 0, 8), 8);
        self.expect_write(value, layout::COUNT, 4, 1);
        self.expect_write(aside, 0, 8, used);
        self.expect_write(t.add(aside, used), 0, 8, value);
        if self.take_rare_call(Helper::HandOverAside, &[]).is_none() {
            self.require(t.differ(used, ASIDE_BYTES as u64), "it leaves no room to put a reference aside");
        }
    }

    /// That of the instruction whose meaning is being read.
    fn first_operand(&self) -> Option<crate::ir::ValueId> {
        self.subject.graph[self.being_read?].args.first().copied()
    }

    /// Whether the first operand is known to have this slot in its own block: by its shape, or since it is so new.
    fn has_inline_slot(&self, slot: u32) -> bool {
        let linkage = &self.subject.graph.linkage;
        match self.being_read.map(|id| &self.subject.graph[id].data) {
            Some(Data::Field(field)) if self.subject.is_inline(field) => return true,
            Some(&Data::Shape(shape)) if slot < linkage.room(shape) => return true,
            _ => {}
        }
        let object = self.first_operand().map(|object| self.subject.home(object));
        self.path.calls.iter().all(|call| call.helper == Some(Helper::HandOverAside))
            && self.span.state.inline_slots.iter().any(|&(new, room)| Some(new) == object && slot < room)
    }

    fn slot_address(&mut self, object: Term, slot: u32) -> Term {
        if slot >= MAX_SLOT {
            return self.give_up("its slot is too far on");
        }
        let slots = if self.has_inline_slot(slot) && !self.has_read(object, layout::OBJECT_SLOTS, 8) {
            self.t.offset(object, layout::INLINE_SLOTS)
        } else {
            self.read(object, layout::OBJECT_SLOTS, 8)
        };
        self.t.offset(slots, 8 * slot as i32)
    }

    fn element_address(&mut self, array: Term, index: Term) -> Term {
        self.t.add(self.read(array, layout::OBJECT_ELEMENTS, 8), self.t.shl(index, 3))
    }

    /// A typed array's elements never move, so an earlier span may have kept their address.
    fn typed_address(&mut self, class: Class, array: Term, index: Term) -> (Term, u8) {
        let bytes = class.element_size().expect("the graph is verified") as u8;
        let elements = match self.first_operand() {
            Some(guard) if !self.has_read(array, layout::TYPED_ARRAY_DATA, 8) => {
                self.span.term_of(Content::Elements(guard))
            }
            _ => self.read(array, layout::TYPED_ARRAY_DATA, 8),
        };
        (self.t.add(elements, self.t.shl(index, u64::from(bytes.ilog2()))), bytes)
    }

    fn boxed_address(&mut self, location: Location<Typed>) -> Term {
        match location {
            Location::Field(object, field) => self.slot_address(object.term, field.slot),
            Location::Cell(cell) => self.t.offset(cell.term, layout::CELL_VALUE),
            Location::Global(name) => {
                self.t.offset(self.address(Symbol::Global(name.clone())), layout::GLOBAL_VALUE)
            }
            Location::Element(array, index) => self.element_address(array.term, index.term),
            _ => self.give_up("it writes a part of the heap that the validator has no address for"),
        }
    }

    fn store_typed(&mut self, address: Term, bytes: u8, element: Typed) {
        let (t, is_float) = (self.t, matches!(element.sort, Sort::F32 | Sort::F64));
        let Some(stored) = self.take_write(address, bytes).filter(|_| is_float) else {
            return self.expect_write(address, 0, bytes, element.term);
        };
        if self.floats_are_private {
            return self
                .require(self.same_float(stored, element.term, element.sort), "it stores the wrong value");
        }
        let canonical = match element.sort {
            Sort::F32 => t.ite(t.is_nan32(element.term), CANONICAL_NAN32, element.term),
            _ => t.ite(t.is_nan(element.term), layout::CANONICAL_NAN, element.term),
        };
        self.require_equal(About::Nothing, stored, canonical, "it stores the wrong bits");
    }

    /// Pops a block from whichever of these free lists the path reads.
    fn new_block(&mut self, mut choices: impl Iterator<Item = Allocation>) -> Option<(Term, u32)> {
        let (t, lists) = (self.t, self.address(Symbol::FreeLists));
        let list_of =
            |allocation: &Allocation| t.add(lists, (allocation.free_list - layout::free_lists()) as u64);
        let allocation = choices.find(|allocation| self.has_read(list_of(allocation), 0, 8))?;
        let list = list_of(&allocation);
        let mut block = self.read(list, 0, 8);
        if self.take_rare_call(Helper::Replenish, &[t.word(allocation.size as u64)]).is_some() {
            block = self.read(list, 0, 8);
        } else {
            self.require(t.differ(block, 0), "it takes a block from an empty list");
        }
        let next = self.read(block, layout::FREE_NEXT, 8);
        self.expect_write(list, 0, 8, next);
        self.expect_write(block, 0, 8, allocation.header);
        Some((block, allocation.inline_values))
    }

    /// The fields that every class has. Gives the object, and how many values it has room for.
    fn new_fields(
        &mut self,
        class: Class,
        shape: Symbol,
        least_room: u32,
        values_offset: i32,
    ) -> Option<(Term, u32)> {
        let (object, room) =
            self.new_block((least_room..).map_while(|room| layout::allocation(class, room)))?;
        let shape = self.address(shape);
        self.expect_write(object, layout::SHAPE, 8, shape);
        self.expect_write(object, layout::OBJECT_SLOTS, 8, self.t.offset(object, values_offset));
        self.expect_write(object, layout::OBJECT_RARE, 8, 0);
        Some((object, room))
    }

    fn new_object(&mut self, shape: ShapeId) -> Option<Term> {
        let promised = self.subject.graph.linkage.room(shape);
        let (object, room) =
            self.new_fields(Class::Ordinary, Symbol::Shape(shape), promised, layout::INLINE_SLOTS)?;
        self.expect_write(object, layout::OBJECT_LENGTH, 8, pair(0, room));
        self.inline_slots = Some(room);
        Some(object)
    }

    fn new_array(&mut self, elements: &[Term]) -> Option<Term> {
        let length = elements.len() as u32;
        let (array, room) =
            self.new_fields(Class::Array, Symbol::ArrayShape, length, layout::INLINE_ELEMENTS)?;
        let first = self.t.offset(array, layout::INLINE_ELEMENTS);
        self.expect_write(array, layout::OBJECT_ELEMENTS, 8, first);
        self.expect_write(array, layout::OBJECT_DENSE_LENGTH, 8, pair(length, room));
        self.expect_write(array, layout::OBJECT_LENGTH, 8, pair(length, 0));
        self.expect_write(array, layout::OBJECT_IDENTITY, 8, 0);
        for (index, &element) in (0..).zip(elements) {
            self.expect_write(first, 8 * index, 8, element);
        }
        Some(array)
    }

    /// For a length that is a constant.
    fn new_holes(&mut self, length: Term) -> Option<Term> {
        let length = self.t.constant(length)?.checked_sub(layout::NUMBER_TAG)?;
        let length = u16::try_from(length).ok()?;
        self.new_array(&vec![self.t.word(layout::HOLE); length.into()])
    }

    fn allocate_in_runtime(&mut self, helper: Helper, operands: &[Typed]) -> Option<Term> {
        let call = self.take_call(helper)?;
        let words: Vec<Term> = operands.iter().map(|operand| operand.term).collect();
        self.require_site_call(call, RSI, &words);
        Some(call.result)
    }
}

impl HeapReader for Obligations<'_> {
    fn read(&mut self, location: Location<Typed>) -> Typed {
        let t = self.t;
        match location {
            Location::Field(..) | Location::Cell(_) | Location::Global(_) | Location::Element(..) => {
                let address = self.boxed_address(location);
                Typed::new(Sort::Value, self.read(address, 0, 8))
            }
            Location::Writable(name) => {
                let global = self.address(Symbol::Global(name.clone()));
                Typed::new(Sort::Bool, t.differ(self.read(global, layout::GLOBAL_WRITABLE, 1), 0))
            }
            Location::Plain(array) => {
                let own = self.read(array.term, layout::OBJECT_PLAIN_TO_APPEND, 1);
                let inherited = self.realm_field(layout::REALM_NO_INDEXED_PROTOTYPES, 1);
                Typed::new(Sort::Bool, t.and(self.is_set(own), self.is_set(inherited)))
            }
            Location::ArrayLength(array) => {
                Typed::new(Sort::I32, self.read(array.term, layout::OBJECT_LENGTH, 4))
            }
            Location::DenseLength(array) => {
                Typed::new(Sort::I32, self.read(array.term, layout::OBJECT_DENSE_LENGTH, 4))
            }
            Location::Typed(class, array, index) => {
                let (address, bytes) = self.typed_address(class, array.term, index.term);
                let mut element = self.read(address, 0, bytes);
                if matches!(class, Class::Int8Array | Class::Int16Array) {
                    element = t.low32(t.extend(element, bytes));
                }
                Typed::new(Sort::of_repr(element_repr(class)), element)
            }
        }
    }
}

impl Assuming for Obligations<'_> {
    fn rely_on(&mut self, _: Assumption, fact: Typed) {
        self.assume(fact.term);
    }
}

impl HeapDomain for Obligations<'_> {
    fn linkage(&self) -> &Linkage {
        &self.subject.graph.linkage
    }

    fn has_shape(&mut self, value: Typed, shapes: &[ShapeId]) -> Typed {
        let (t, own) = (self.t, self.t.load(0, self.t.offset(value.term, layout::SHAPE), 8));
        let cases: Vec<Term> =
            shapes.iter().map(|&shape| t.equal(own, self.address(Symbol::Shape(shape)))).collect();
        Typed::new(Sort::Bool, t.and(self.is_pointer(value.term), t.any(cases)))
    }

    /// Only a need asks this, and the graph's proof has met those.
    fn has_field(&mut self, _: Typed, _: &Field) -> Typed {
        Typed::new(Sort::Bool, self.t.equal(self.give_up("it asks for a shape's properties"), 0))
    }

    fn has_stack_room(&mut self, frames: u32) -> Typed {
        let (t, depth) = (self.t, self.realm_field(layout::REALM_DEPTH, 4));
        self.assume(t.below(depth, 1 << 31));
        Typed::new(Sort::Bool, t.below(t.add(depth, u64::from(frames)), u64::from(MAX_DEPTH) + 1))
    }

    fn write(&mut self, location: Location<Typed>, content: Typed) {
        if let Location::Typed(class, array, index) = location {
            let (address, bytes) = self.typed_address(class, array.term, index.term);
            return self.store_typed(address, bytes, content);
        }
        let address = self.boxed_address(location);
        self.expect_write(address, 0, 8, content.term);
        let need = self.being_read.and_then(|id| self.subject.graph[id].opcode.info().needs);
        if need != Some(Need::UncountedField) {
            let displaced = self.read(address, 0, 8);
            self.know_value(displaced, Kinds::ANY);
            self.release(displaced);
        }
    }

    fn add_property(&mut self, Typed { term: object, .. }: Typed, shape: ShapeId, value: Typed) {
        let Some((_, Field { slot, .. })) = self.subject.graph.linkage.shape(shape).transition else {
            return self.forbid(About::Nothing, "its shape adds no property");
        };
        let has_room = self.t.below(
            self.parameter(self.t.word(slot.into())),
            self.read(object, layout::OBJECT_SLOT_CAPACITY, 4),
        );
        // The slots before this one are there, so one more is enough.
        if self.take_rare_call(Helper::GrowSlots, &[object]).is_none() && !self.has_inline_slot(slot) {
            self.require(has_room, "it adds a slot that there is no room for");
        }
        let address = self.slot_address(object, slot);
        self.expect_write(address, 0, 8, value.term);
        let shape = self.address(Symbol::Shape(shape));
        self.expect_write(object, layout::SHAPE, 8, shape);
    }

    fn append(&mut self, Typed { term: array, .. }: Typed, value: Typed) {
        let length = self.read(array, layout::OBJECT_DENSE_LENGTH, 4);
        let has_room = self.t.below(length, self.read(array, layout::OBJECT_DENSE_CAPACITY, 4));
        if self.take_rare_call(Helper::GrowElements, &[array]).is_none() {
            self.require(has_room, "it adds an element that there is no room for");
        }
        let address = self.element_address(array, length);
        self.expect_write(address, 0, 8, value.term);
        self.expect_write(array, layout::OBJECT_DENSE_LENGTH, 4, self.t.add(length, 1));
        self.expect_write(array, layout::OBJECT_LENGTH, 4, self.t.add(length, 1));
    }

    fn allocate(&mut self, new: New, operands: &[Typed]) -> Typed {
        let made = match new {
            New::Object(shape) => self.new_object(shape),
            New::Array => self
                .allocate_in_runtime(Helper::NewArray, operands)
                .or_else(|| self.new_array(&operands.iter().map(|element| element.term).collect::<Vec<_>>())),
            New::Cell => self.new_block([layout::cell_allocation()].into_iter()).map(|(cell, _)| {
                self.expect_write(cell, layout::CELL_VALUE, 8, operands[0].term);
                cell
            }),
            New::Holes => self
                .allocate_in_runtime(Helper::NewHoles, operands)
                .or_else(|| self.new_holes(operands[0].term)),
            New::Closure(_) => self.allocate_in_runtime(Helper::NewClosure, operands),
        };
        if made.is_none() {
            self.forbid(About::Nothing, "it does not allocate");
        }
        self.typed(made.unwrap_or_else(|| self.t.fresh()), Repr::Boxed)
    }
}
