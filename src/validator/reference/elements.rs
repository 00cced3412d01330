//! Models of the elements of arrays and typed arrays.

use crate::ir::meaning::{self, Domain};
use crate::ir::{Constant, Prim, Repr, element_repr, term};
use crate::runtime::{Class, Kinds};
use crate::validator::failure::Checked;
use crate::validator::heap::{Heap, Place};
use crate::validator::logic::{Part, Term};
use crate::validator::session::Session;

impl Session<'_> {
    fn indexed_access(&mut self, array: Term, key: Term) -> Checked<(Class, Term)> {
        let Some(class) =
            self.prove_class(array, |class| class == Class::Array || class.element_size().is_some())
        else {
            let usable = self.has_kind(array, Kinds::ANY - Kinds::NULLISH);
            return Err(self.failure(Some(usable), "the receiver is not known to be an array".into()));
        };
        match self.require_primitive(key, Kinds::INT32) {
            Ok(()) => Ok((class, meaning::from_value(self.prover, key, Repr::Int32))),
            Err(_) if class != Class::Array && self.is(key, Kinds::NUMBER) => {
                Ok((class, self.typed_index(key)))
            }
            Err(failure) => Err(failure),
        }
    }

    /// To a typed array, -0 is 0, and any other number that is no int32 is as far out of bounds as -1.
    fn typed_index(&mut self, number: Term) -> Term {
        let (is_int32, p) = (self.has_kind(number, Kinds::INT32), &mut *self.prover);
        let (int32, negative_zero) =
            (meaning::from_value(p, number, Repr::Int32), p.constant(&Constant::number(-0.0)));
        term!(p, (Ite is_int32 int32 (Ite (Same number negative_zero) [I32(0)] [I32(-1)])))
    }

    pub(super) fn get_element(&mut self, heap: &Heap, array: Term, key: Term) -> Checked<Term> {
        let (class, index) = self.indexed_access(array, key)?;
        let p = &mut *self.prover;
        let undefined = p.constant(&Constant::UNDEFINED);
        if class != Class::Array {
            let (in_bounds, element) =
                (term!(p, (Below index (TypedLength array))), heap.read_typed(p, class, array, index));
            self.decide(in_bounds);
            let value = match class {
                Class::Uint32Array => self.unsigned(element),
                _ => meaning::to_value(self.prover, element, element_repr(class)),
            };
            return Ok(self.prover.apply(Prim::Ite, &[in_bounds, value, undefined]));
        }
        let element = heap.read(p, Part::Elements, Place::at(array, index));
        let present = term!(p, (And {heap.is_dense_index(p, array, index)} (Not {meaning::has_kind(p, &element, Kinds::HOLE)})));
        let plainly_absent =
            term!(p, (And {heap.read(p, Part::Plain, Place::of(array))} (Not (Less index [I32(0)]))));
        if self.decide(present) != Some(true) {
            let either = self.prover.apply(Prim::Or, &[present, plainly_absent]);
            self.require(either, || "the element may be missing, and come from a prototype".into())
                .map_err(|failure| failure.showing("the index is", index))?;
        }
        Ok(self.prover.apply(Prim::Ite, &[present, element, undefined]))
    }

    /// An element that is among an array's dense ones, and is no hole.
    pub(super) fn present_element(&mut self, heap: &Heap, array: Term, index: Term) -> Checked<Term> {
        let p = &mut *self.prover;
        let element = heap.read(p, Part::Elements, Place::at(array, index));
        let present = term!(p, (And {heap.is_dense_index(p, array, index)} (Not {meaning::has_kind(p, &element, Kinds::HOLE)})));
        self.require(present, || "the element may be missing".into())
            .map_err(|failure| failure.showing("the index is", index))?;
        Ok(element)
    }

    /// `in`, for an element that is there.
    pub(super) fn has_element(&mut self, heap: &Heap, array: Term, key: Term) -> Checked<Term> {
        self.require_primitive(key, Kinds::INT32)?;
        let index = meaning::from_value(self.prover, key, Repr::Int32);
        self.present_element(heap, array, index)?;
        Ok(self.prover.constant(&Constant::boolean(true)))
    }

    /// Gives the new length.
    pub(super) fn append(&mut self, heap: &mut Heap, array: Term, value: Term) -> Checked<Term> {
        let p = &mut *self.prover;
        let appendable =
            term!(p, (And {meaning::has_class(p, &array, Class::Array)} {heap.is_appendable(p, array)}));
        self.require(appendable, || "the receiver may be no plain array".into())?;
        Ok(heap.append(self.prover, array, value))
    }

    pub(super) fn set_element(&mut self, heap: &mut Heap, array: Term, key: Term, value: Term) -> Checked {
        let (class, index) = self.indexed_access(array, key)?;
        if class != Class::Array {
            return self.set_typed_element(heap, class, array, index, value);
        }
        let p = &mut *self.prover;
        let dense = heap.is_dense_index(p, array, index);
        let appends = term!(p, (And {heap.is_appendable(p, array)} (Same index {heap.read(p, Part::DenseLength, Place::of(array))})));
        if self.prover.known(dense) != Some(true) && self.decide(appends) == Some(true) {
            heap.append(self.prover, array, value);
            return Ok(());
        }
        let p = &mut *self.prover;
        let old = heap.read(p, Part::Elements, Place::at(array, index));
        let overwrites = term!(p, (And dense (Or {heap.read(p, Part::Plain, Place::of(array))} (Not {meaning::has_kind(p, &old, Kinds::HOLE)}))));
        self.require(overwrites, || "the element may be missing".into())
            .map_err(|failure| failure.showing("the index is", index))?;
        heap.write(self.prover, Part::Elements, Place::at(array, index), value);
        Ok(())
    }

    fn set_typed_element(
        &mut self,
        heap: &mut Heap,
        class: Class,
        array: Term,
        index: Term,
        value: Term,
    ) -> Checked {
        let number = self.numbers(&[value])?[0];
        let p = &mut *self.prover;
        let element = match class {
            Class::Float64Array => number,
            Class::Float32Array => term!(p, (Narrow number)),
            Class::Uint8ClampedArray => term!(p, (Clamp number)),
            _ => term!(p, (ToInt32 number)),
        };
        let in_bounds = term!(p, (Below index (TypedLength array)));
        if self.decide(in_bounds) != Some(false) {
            self.require(in_bounds, || "the index may be out of bounds".into())
                .map_err(|failure| failure.showing("it is", index))?;
            heap.write_typed(self.prover, class, array, index, element);
        }
        Ok(())
    }
}
