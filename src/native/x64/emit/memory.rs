//! Loads and stores. Guards have already made each one safe.

use regalloc2::{RegClass, VReg};

use super::Emitter;
use super::operands::Source;
use crate::ir::machine_code::{Content, Helper};
use crate::ir::{Opcode, Repr, ValueId, element_repr};
use crate::native::x64::encode::{Alu, Cc, Gpr, Mem, Rm, Sse, Width::*, Xmm};
use crate::native::x64::registers::{FLOAT_SCRATCH, SCRATCH};
use crate::optimizer::Fault;
use crate::runtime::{Class, layout};

impl Emitter<'_> {
    pub(super) fn load_length(&mut self, id: ValueId) {
        let (field, result) = (self.length_field(id), self.result(id));
        self.asm.mov(W32, result, field);
    }

    pub(super) fn load_value(&mut self, id: ValueId) {
        let (place, result) = (self.value_place(id), self.result(id));
        self.asm.mov(W64, result, place);
    }

    pub(super) fn store_value(&mut self, id: ValueId) {
        let args = &self.graph[id].args;
        let value = args[args.len() - 1];
        let (new, old, place) = (self.storable(value), self.temporary(), self.value_place(id));
        self.asm.mov(W64, old, place);
        self.store(W64, place, new);
        // Planted fault.
        if !self.has_fault(Fault::LeakedStore) {
            self.release_displaced(old, value);
        }
    }

    pub(super) fn replace_value(&mut self, id: ValueId) {
        let (new, place) = (self.storable(self.graph[id].args[1]), self.value_place(id));
        self.store(W64, place, new);
    }

    pub(super) fn length_field(&mut self, id: ValueId) -> Mem {
        let inst = &self.graph[id];
        self.field(
            inst.args[0],
            match inst.opcode {
                Opcode::StringLength => layout::STRING_LENGTH,
                Opcode::DenseLength => layout::OBJECT_DENSE_LENGTH,
                Opcode::ArrayLength | Opcode::TypedLength => layout::OBJECT_LENGTH,
                other => unreachable!("`{}` reads no length", other.name()),
            },
        )
    }

    /// Where a load or a store finds its boxed value. The address may use the scratch register.
    fn value_place(&mut self, id: ValueId) -> Mem {
        use Opcode::*;
        let inst = &self.graph[id];
        match inst.opcode {
            LoadGlobal | StoreGlobal => self.absolute(self.linked.global(id) + layout::GLOBAL_VALUE as usize),
            Capture => self.boxed(inst.args[0]).at(layout::CLOSURE_CAPTURES + 8 * *inst.data.index() as i32),
            LoadCell | StoreCell => self.field(inst.args[0], layout::CELL_VALUE),
            LoadSlot | StoreSlot | ReplaceSlot => {
                let (object, field) = (inst.args[0], inst.data.field());
                // Planted fault.
                if self.plan.is_inline(id)
                    || self.has_fault(Fault::SlotIsAlwaysInline)
                    || self.is_fresh(object, field.slot)
                {
                    return self.field(object, layout::INLINE_SLOTS + 8 * field.slot as i32);
                }
                let slots = self.field(object, layout::OBJECT_SLOTS);
                self.asm.mov(W64, SCRATCH, slots);
                SCRATCH.at(8 * field.slot as i32)
            }
            LoadElement | StoreElement => self.element_place(id, layout::OBJECT_ELEMENTS, 8),
            other => unreachable!("`{}` has no boxed value in memory", other.name()),
        }
    }

    /// Whether the object is so new that it is known to have this slot in its own block.
    fn is_fresh(&self, object: ValueId, slot: u32) -> bool {
        self.fresh.iter().any(|(fresh, room)| *fresh == self.plan.home(object) && slot < *room)
    }

    /// The element that the first two operands name, in the vector that `field` points to.
    fn element_place(&mut self, id: ValueId, field: i32, size: usize) -> Mem {
        let args = &self.graph[id].args;
        let elements = self.field(args[0], field);
        self.asm.mov(W64, SCRATCH, elements);
        self.indexed(SCRATCH, args[1], size)
    }

    fn typed_element_place(&mut self, id: ValueId, size: usize) -> Mem {
        let args = &self.graph[id].args;
        if !self.plan.keeps_elements(args[0]) {
            return self.element_place(id, layout::TYPED_ARRAY_DATA, size);
        }
        let register = self.elements_of(args[0]);
        let elements = match self.virtual_anywhere(register) {
            Rm::Register(register) => Gpr(register),
            spilled => {
                self.asm.mov(W64, SCRATCH, spilled);
                SCRATCH
            }
        };
        self.indexed(elements, args[1], size)
    }

    pub(super) fn keep_elements(&mut self, guard: ValueId) {
        self.begin();
        let (array, register) = (self.boxed(self.graph[guard].args[0]), self.elements_of(guard));
        let elements = self.virtual_result(register);
        self.asm.mov(W64, elements, array.at(layout::TYPED_ARRAY_DATA));
    }

    fn elements_of(&mut self, guard: ValueId) -> VReg {
        self.kept_elements[guard].unwrap_or_else(|| {
            let register = self.new_virtual(RegClass::Int, Content::Elements(guard));
            *self.kept_elements[guard].insert(register)
        })
    }

    fn indexed(&mut self, base: Gpr, index: ValueId, size: usize) -> Mem {
        match self.constant_int(index).and_then(|index| index.checked_mul(size as i32)) {
            Some(offset) => base.at(offset),
            None => base.indexed(self.int(index), size),
        }
    }

    pub(super) fn add_slot(&mut self, id: ValueId) {
        let (inst, linkage) = (&self.graph[id], &self.graph.linkage);
        let shape = *inst.data.shape();
        let slot = linkage.shape(shape).transition.as_ref().expect("the graph is verified").1.slot;
        let (object, value) = (self.boxed(inst.args[0]), self.storable(inst.args[1]));
        let mut place = object.at(layout::INLINE_SLOTS + 8 * slot as i32);
        if slot >= linkage.room(shape) && !self.is_fresh(inst.args[0], slot) {
            // Growing moves the slots of this object, which may be a fresh one under any name.
            self.fresh.clear();
            let roomy = self.asm.label();
            let grow = self.detour(roomy, move |emitter| {
                emitter.call_keeping_registers(Helper::GrowSlots, object, object)
            });
            self.asm.alu_imm(Alu::Cmp, W32, object.at(layout::OBJECT_SLOT_CAPACITY), slot as i32);
            self.asm.jump_if(Cc::BELOW_OR_EQUAL, grow);
            self.asm.bind(roomy);
            self.asm.mov(W64, SCRATCH, object.at(layout::OBJECT_SLOTS));
            place = SCRATCH.at(8 * slot as i32);
        }
        self.store(W64, place, value);
        self.set_shape(object, linkage.live_shape(shape).address());
    }

    pub(super) fn set_shape(&mut self, object: Gpr, shape: usize) {
        self.load_bits(SCRATCH, shape as u64);
        self.asm.store(W64, object.at(layout::SHAPE), SCRATCH);
    }

    pub(super) fn append(&mut self, id: ValueId) {
        let args = &self.graph[id].args;
        let (array, value, length) = (self.boxed(args[0]), self.storable(args[1]), self.temporary());
        let roomy = self.asm.label();
        let grow = self
            .detour(roomy, move |emitter| emitter.call_keeping_registers(Helper::GrowElements, array, array));
        self.asm.mov(W32, length, array.at(layout::OBJECT_DENSE_LENGTH));
        self.asm.alu(Alu::Cmp, W32, length, array.at(layout::OBJECT_DENSE_CAPACITY));
        self.asm.jump_if(Cc::ABOVE_OR_EQUAL, grow);
        self.asm.bind(roomy);
        self.asm.mov(W64, SCRATCH, array.at(layout::OBJECT_ELEMENTS));
        self.store(W64, SCRATCH.indexed(length, 8), value);
        self.asm.alu_imm(Alu::Add, W32, length, 1);
        self.asm.store(W32, array.at(layout::OBJECT_DENSE_LENGTH), length);
        self.asm.store(W32, array.at(layout::OBJECT_LENGTH), length);
    }

    pub(super) fn char_code(&mut self, id: ValueId) {
        let args = &self.graph[id].args;
        let (string, flat) = (self.boxed(args[0]), self.asm.label());
        let rope =
            self.detour(flat, move |emitter| emitter.call_keeping_registers(Helper::Flatten, string, string));
        self.asm.mov(W64, SCRATCH, string.at(layout::STRING_UNITS));
        self.asm.test(W64, SCRATCH, SCRATCH);
        self.asm.jump_if(Cc::ZERO, rope);
        self.asm.bind(flat);
        let (unit, result) = (self.indexed(SCRATCH, args[1], 2), self.result(id));
        self.asm.load_extended(result, unit, 2, false);
    }

    pub(super) fn load_typed(&mut self, id: ValueId) {
        let class = *self.graph[id].data.class();
        let size = class.element_size().expect("the graph is verified");
        let (element, result) = (self.typed_element_place(id, size), self.result(id));
        if element_repr(class) == Repr::Int32 {
            let signed = matches!(class, Class::Int8Array | Class::Int16Array);
            return self.asm.load_extended(result, element, size, signed);
        }
        // A NaN's payload is dealt with where it could do harm: see `Plan::may_have_payload`.
        self.asm.sse(Sse::LOAD.single_if(class == Class::Float32Array), Xmm(result.0), element);
    }

    pub(super) fn store_typed(&mut self, id: ValueId) {
        let inst = &self.graph[id];
        let (class, value) = (*inst.data.class(), inst.args[2]);
        let size = class.element_size().expect("the graph is verified");
        let element = self.typed_element_place(id, size);
        if element_repr(class) == Repr::Int32 {
            let value = self
                .constant_int(value)
                .map_or_else(|| Source::Place(self.int(value).into()), Source::Immediate);
            return self.store([W8, W16, W32][size.ilog2() as usize], element, value);
        }
        let (value, single) = (self.xmm(value, element_repr(class)), class == Class::Float32Array);
        self.asm.sse(Sse::STORE.single_if(single), value, element);
        if self.bare_stores.stores.contains(id) {
            return;
        }
        let canonical = if single { f32::NAN.to_bits().into() } else { layout::CANONICAL_NAN };
        self.if_nan(value, single, move |emitter| {
            emitter.asm.sse(Sse::LOAD, FLOAT_SCRATCH, Rm::Literal(canonical));
            emitter.asm.sse(Sse::STORE.single_if(single), FLOAT_SCRATCH, element);
        });
    }

    /// Runs `fix` if the number is any NaN.
    pub(super) fn if_nan(&mut self, number: Xmm, single: bool, fix: impl FnOnce(&mut Self) + 'static) {
        let done = self.asm.label();
        let nan = self.detour(done, fix);
        self.asm.sse(Sse::COMPARE.single_if(single), number, number);
        self.asm.jump_if(Cc::UNORDERED, nan);
        self.asm.bind(done);
    }
}
