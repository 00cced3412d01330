//! Elements of arrays and typed arrays, at an int32 index.
//!
//! A site that has stayed in bounds gets a guard. One that has not gets a branch, with the rare case
//! on its other side.

use super::{Builder, Path};
use crate::bytecode::Operation;
use crate::ir::{BailoutKind, Comparison, Constant, Data, Opcode, Repr, ValueId, element_repr};
use crate::optimizer::analysis::aliases;
use crate::runtime::{Class, Event, Kinds};

/// What every access starts from.
#[derive(Clone, Copy)]
struct Access {
    class: Class,
    array: ValueId,
    index: ValueId,
    /// How many elements can be reached directly.
    length: ValueId,
}

impl Builder<'_> {
    /// An operand that is proved to be an array or a typed array of this class.
    pub(super) fn with_class(&mut self, index: usize, class: Class) -> Option<ValueId> {
        if class != Class::Array && class.element_size().is_none() {
            return None;
        }
        let value = self.operand(index);
        if self.has_passed(value, Opcode::GuardClass, &Data::Class(class)) {
            return Some(value);
        }
        let reason =
            self.guess(BailoutKind::Class).filter(|_| self.expected(index).overlaps(Kinds::OBJECT))?;
        if self.seen_operand(index).overlaps(Kinds::STRING) {
            return None;
        }
        Some(self.guard(Opcode::GuardClass, Data::Class(class), &[value], reason))
    }

    /// Whether the value has come through such a guard.
    pub(super) fn has_passed(&self, value: ValueId, opcode: Opcode, data: &Data) -> bool {
        aliases(&self.graph, value)
            .any(|alias| self.graph[alias].opcode == opcode && self.graph[alias].data == *data)
    }

    fn access(&mut self) -> Option<Access> {
        let class = self.seen().receiver_class().filter(|_| self.expected(1).within(Kinds::INT32))?;
        let (array, index) = (self.with_class(0, class)?, self.guard_operand(1, Kinds::INT32)?);
        let length = self
            .emit(if class == Class::Array { Opcode::DenseLength } else { Opcode::TypedLength }, &[array]);
        Some(Access { class, array, index, length })
    }

    /// Guards the index, if it has always been in bounds.
    fn guard_in_bounds(&mut self, access: Access) -> Option<ValueId> {
        let has_left_bounds = self.seen().saw(Event::OutOfBounds) || self.seen().saw(Event::Append);
        let reason = self.guess(BailoutKind::Bounds).filter(|_| !has_left_bounds)?;
        Some(self.guard(Opcode::GuardBounds, Data::None, &[access.index, access.length], reason))
    }

    /// Runs `arm` with the index where it is in bounds. The current path goes on where it is too large.
    fn when_in_bounds(&mut self, access: Access, arm: impl FnOnce(&mut Self, ValueId)) -> Option<Vec<Path>> {
        let reason = self.guess(BailoutKind::NegativeIndex)?;
        let index = self.guard(Opcode::GuardNonNegative, Data::None, &[access.index], reason);
        let is_inside = self.compare_int32(Comparison::Less, [index, access.length]);
        let mut finished = Vec::new();
        self.when(is_inside, &mut finished, |builder| {
            let index = builder.pin(index, Kinds::INT32);
            arm(builder, index);
        });
        Some(finished)
    }

    fn guard_plain(&mut self, array: ValueId) -> Option<ValueId> {
        self.guess(BailoutKind::PlainArray)
            .map(|reason| self.guard(Opcode::GuardPlain, Data::None, &[array], reason))
    }

    pub(super) fn get_element(&mut self) -> Option<()> {
        let access = self.access()?;
        let is_array = access.class == Class::Array;
        let no_hole = self.guess(BailoutKind::Hole).filter(|_| !self.seen().saw(Event::Hole));
        if is_array && no_hole.is_none() {
            self.guard_plain(access.array)?;
        }
        if let Some(index) = self.guard_in_bounds(access) {
            return self.load_element(access, index, no_hole);
        }
        if is_array && no_hole.is_some() {
            self.guard_plain(access.array)?;
        }
        let finished =
            self.when_in_bounds(access, |builder, index| _ = builder.load_element(access, index, no_hole))?;
        let undefined = self.undefined();
        self.give(undefined);
        self.rejoin(finished)
    }

    /// `no_hole` is the reason for guarding against a hole. Without it, the array is known to be plain.
    fn load_element(&mut self, access: Access, index: ValueId, no_hole: Option<BailoutKind>) -> Option<()> {
        if access.class != Class::Array {
            let element =
                self.emit_with(Opcode::LoadTyped, Data::Class(access.class), &[access.array, index]);
            let number =
                if access.class == Class::Uint32Array { self.read_unsigned(element) } else { element };
            return self.give(number);
        }
        let element = self.emit(Opcode::LoadElement, &[access.array, index]);
        if let Some(reason) = no_hole {
            let element = self.check_loaded(element, Kinds::ANY - Kinds::HOLE, reason);
            return self.give(element);
        }
        let (is_hole, undefined) =
            (self.emit_with(Opcode::HasType, Data::Kinds(Kinds::HOLE), &[element]), self.undefined());
        let mut finished = Vec::new();
        self.when(is_hole, &mut finished, |builder| _ = builder.give(undefined));
        self.give(element);
        self.rejoin(finished)
    }

    /// An element of an array, which is guarded to be there.
    pub(super) fn load_present_element(
        &mut self,
        array: ValueId,
        index: ValueId,
        reason: BailoutKind,
    ) -> ValueId {
        let length = self.emit(Opcode::DenseLength, &[array]);
        let index = self.guard(Opcode::GuardBounds, Data::None, &[index, length], reason);
        let element = self.emit(Opcode::LoadElement, &[array, index]);
        let element = self.guard_kinds(element, Kinds::ANY - Kinds::HOLE, reason);
        self.note_type_use(element, Kinds::ANY - Kinds::HOLE)
    }

    /// `index in array`, where it has always been true.
    pub(super) fn has_element(&mut self) -> Option<ValueId> {
        let has_missed = self.seen().saw(Event::OutOfBounds) || self.seen().saw(Event::Hole);
        let suits =
            self.seen().receiver_class() == Some(Class::Array) && self.expected(0).within(Kinds::INT32);
        let reason = self.guess(BailoutKind::Hole).filter(|_| suits && !has_missed)?;
        let (array, index) = (self.with_class(1, Class::Array)?, self.guard_operand(0, Kinds::INT32)?);
        self.load_present_element(array, index, reason);
        Some(self.graph.constant(Constant::boolean(true)))
    }

    pub(super) fn append_element(&mut self) -> Option<()> {
        let reason = self.guess(BailoutKind::Append)?;
        let (array, value) =
            (self.with_class(0, Class::Array)?, self.guard_boxed_operand(1, Kinds::ANY - Kinds::HOLE)?);
        let array = self.guard(Opcode::GuardAppendable, Data::None, &[array], reason);
        self.emit(Opcode::Append, &[array, value]);
        self.give_nothing()
    }

    pub(super) fn set_element(&mut self) -> Option<()> {
        let mut access = self.access()?;
        let value = match access.class {
            Class::Array => {
                access.array = self.guard_plain(access.array)?;
                self.operand(2)
            }
            Class::Uint8ClampedArray => self.number(2).map(|number| self.emit(Opcode::Clamp, &[number]))?,
            Class::Float32Array => self.number(2).map(|number| self.emit(Opcode::Fround, &[number]))?,
            class if element_repr(class) == Repr::Int32 => self.bits(2)?,
            _ => self.number(2)?,
        };
        let store = |builder: &mut Self, index| {
            match access.class {
                Class::Array => builder.emit(Opcode::StoreElement, &[access.array, index, value]),
                class => {
                    builder.emit_with(Opcode::StoreTyped, Data::Class(class), &[access.array, index, value])
                }
            };
            builder.finish(None);
        };
        if let Some(index) = self.guard_in_bounds(access) {
            store(self, index);
            return Some(());
        }
        let mut finished = self.when_in_bounds(access, store)?;
        match access.class {
            Class::Array => self.store_past_end(access, value, &mut finished),
            _ => self.finish(None),
        }
        self.rejoin(finished)
    }

    fn store_past_end(&mut self, access: Access, value: ValueId, finished: &mut Vec<Path>) {
        if let Some(reason) = self.guess(BailoutKind::Append).filter(|_| self.seen().saw(Event::Append)) {
            let is_next = self.compare_int32(Comparison::Equal, [access.index, access.length]);
            let append = |builder: &mut Self| {
                let array = builder.guard(Opcode::GuardAppendable, Data::None, &[access.array], reason);
                builder.emit(Opcode::Append, &[array, value]);
                builder.finish(None);
            };
            if let Some(no_gap) =
                self.guess(BailoutKind::Gap).filter(|_| !self.seen().saw(Event::OutOfBounds))
            {
                self.guard(Opcode::GuardTrue, Data::None, &[is_next], no_gap);
                return append(self);
            }
            self.when(is_next, finished, append);
        }
        self.generic(Operation::SetElement);
    }
}
