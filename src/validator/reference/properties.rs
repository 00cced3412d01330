//! Models of named properties. They go by shapes, and by what the runtime said about those shapes.

use crate::bytecode::is_reserved_name;
use crate::ir::meaning::{self, Domain};
use crate::ir::{Constant, Lookup, Prim, Repr, Role, ShapeId, Text, term};
use crate::runtime::{Class, Kinds};
use crate::validator::failure::Checked;
use crate::validator::heap::{Heap, Place};
use crate::validator::logic::{Effort, Part, Term};
use crate::validator::session::Session;

/// A file could describe prototypes that go round in a circle.
const MAX_PROTOTYPES: usize = 64;

impl Session<'_> {
    /// The object's class, if the facts settle it.
    pub(super) fn class_of(&mut self, value: Term) -> Option<Class> {
        let class = self.prover.apply(Prim::ClassOf, &[value]);
        let code = self.prover.only_value(class).filter(|_| self.is(value, Kinds::OBJECT));
        code.and_then(|code| Class::ALL.into_iter().find(|class| *class as i128 == code))
    }

    /// The first of these classes that the object can be proved to have.
    pub(super) fn prove_class(&mut self, value: Term, wanted: impl Fn(Class) -> bool) -> Option<Class> {
        self.class_of(value).map(|class| Some(class).filter(|class| wanted(*class))).unwrap_or_else(|| {
            Class::ALL.into_iter().filter(|class| wanted(*class)).find(|class| {
                let test = meaning::has_class(self.prover, &value, *class);
                self.prover.prove(test, Effort::Quick)
            })
        })
    }

    pub(super) fn get_property(&mut self, heap: &Heap, receiver: Term, name: &Text) -> Checked<Term> {
        let is_length = *name == crate::ir::text("length");
        if self.is(receiver, Kinds::STRING) && is_length {
            let length = self.prover.apply(Prim::StringLength, &[receiver]);
            return Ok(meaning::to_value(self.prover, length, Repr::Int32));
        }
        if self.is(receiver, Kinds::STRING) {
            let prototype = self.object_with_role(Role::StringPrototype)?;
            return self.inherited(heap, prototype, name, 0);
        }
        let by_shape = self.shape_tests.iter().any(|(object, _)| *object == receiver)
            && self.class_of(receiver).is_none();
        let indexed = |class: Class| class == Class::Array || class.element_size().is_some();
        match (is_length && !by_shape).then(|| self.prove_class(receiver, indexed)).flatten() {
            Some(Class::Array) => {
                let length = heap.read(self.prover, Part::ArrayLength, Place::of(receiver));
                Ok(self.unsigned(length))
            }
            Some(_) => {
                let length = self.prover.apply(Prim::TypedLength, &[receiver]);
                Ok(meaning::to_value(self.prover, length, Repr::Int32))
            }
            None => self.inherited(heap, receiver, name, 0),
        }
    }

    pub(super) fn prototype_of(&mut self, shape: ShapeId, depth: usize) -> Checked<Option<Term>> {
        if depth == MAX_PROTOTYPES {
            return Err(self.unmodelled("the chain of prototypes is too long"));
        }
        Ok(self
            .linkage
            .shape(shape)
            .prototype
            .map(|prototype| self.prover.constant(&Constant::Object(prototype))))
    }

    /// The value of a data property on the object or its prototypes, or `undefined`.
    pub(super) fn inherited(
        &mut self,
        heap: &Heap,
        object: Term,
        name: &Text,
        depth: usize,
    ) -> Checked<Term> {
        let linkage = self.linkage;
        let mut result = None;
        let runs_no_code =
            |shape| matches!(linkage.shape(shape).lookup(name), Some(Lookup::Data { .. } | Lookup::Absent));
        for shape in self.shapes_of(heap, object, runs_no_code)? {
            let test = heap.has_shape(self.prover, linkage, object, &[shape]);
            if self.prover.known(test) == Some(false) {
                continue;
            }
            let value = match (linkage.shape(shape).lookup(name), self.prototype_of(shape, depth)?) {
                (Some(Lookup::Absent), Some(prototype)) => {
                    match self.inherited(heap, prototype, name, depth + 1) {
                        Err(_) if self.decide(test) == Some(false) => continue,
                        found => found?,
                    }
                }
                (Some(Lookup::Absent), None) => self.prover.constant(&Constant::UNDEFINED),
                _ => heap.read(self.prover, Part::Field(name.clone()), Place::of(object)),
            };
            let p = &mut *self.prover;
            result = Some(result.map_or(value, |others: Term| term!(p, (Ite test value others))));
        }
        result.ok_or_else(|| self.unmodelled("the object has no shape"))
    }

    /// The getter that a read of this name comes to, from the object on, if the facts settle on one.
    pub(super) fn getter(&mut self, heap: &Heap, object: Term, name: &Text, depth: usize) -> Option<Term> {
        if !self.accessors.contains(name) {
            return None;
        }
        let linkage = self.linkage;
        let lookup = |shape| linkage.shape(shape).lookup(name);
        let may_lead_to_one = |shape| matches!(lookup(shape), Some(Lookup::Accessor { .. } | Lookup::Absent));
        let shapes = self.likely_shapes(heap, object, may_lead_to_one);
        let has_one = heap.has_shape(self.prover, linkage, object, &shapes);
        if !self.prover.prove(has_one, Effort::Quick) {
            return None;
        }
        let mut found = None;
        for shape in shapes {
            let test = heap.has_shape(self.prover, linkage, object, &[shape]);
            if self.prover.known(test) == Some(false) {
                continue;
            }
            let getter = if lookup(shape) == Some(Lookup::Absent) {
                let prototype = self.prototype_of(shape, depth).ok()??;
                self.getter(heap, prototype, name, depth + 1)?
            } else {
                heap.read(self.prover, Part::Field(name.clone()), Place::of(object))
            };
            if *found.get_or_insert(getter) != getter {
                return None;
            }
        }
        found
    }

    /// A proxy's shape has no prototype, so no trap is passed over.
    pub(super) fn get_prototype(&mut self, heap: &Heap, object: Term) -> Checked<Term> {
        let (linkage, mut result) = (self.linkage, None);
        for shape in self.shapes_of(heap, object, |shape| linkage.shape(shape).prototype.is_some())? {
            let test = heap.has_shape(self.prover, linkage, object, &[shape]);
            let prototype = self.prototype_of(shape, 0)?.expect("only such a shape suits");
            let p = &mut *self.prover;
            result = Some(result.map_or(prototype, |others: Term| term!(p, (Ite test prototype others))));
        }
        result.ok_or_else(|| self.unmodelled("the object has no shape"))
    }

    /// Only a getter would be given `this`.
    pub(super) fn get_super(&mut self, heap: &Heap, base: Term, key: Term) -> Checked<Term> {
        match self.prover.terms.as_constant(key).cloned() {
            Some(Constant::String(name)) if !is_reserved_name(&name) => self.inherited(heap, base, &name, 0),
            _ => Err(self.unmodelled("its key is no constant name")),
        }
    }

    /// A definition, unlike an assignment, does not look at prototypes, and only ever adds here.
    pub(super) fn set_property(
        &mut self,
        heap: &mut Heap,
        object: Term,
        name: &Text,
        value: Term,
        defines: bool,
    ) -> Checked {
        let linkage = self.linkage;
        let transitions = self.transitions.clone();
        let grown = |parent: ShapeId| transitions.get(&(parent, name)).copied();
        let overwrites = |shape: ShapeId| {
            !defines && matches!(linkage.shape(shape).lookup(name), Some(Lookup::Data { writable: true, .. }))
        };
        let mut shapes = self.shapes_of(heap, object, |shape| overwrites(shape) || grown(shape).is_some())?;
        if shapes.len() > 1 && !shapes.iter().all(|shape| overwrites(*shape)) {
            shapes.retain(|shape| {
                let test = heap.has_shape(self.prover, linkage, object, &[*shape]);
                self.decide(test) != Some(false)
            });
        }
        if shapes.iter().all(|shape| overwrites(*shape)) {
            heap.write(self.prover, Part::Field(name.clone()), Place::of(object), value);
            return Ok(());
        }
        let (&[shape], Some(next)) = (shapes.as_slice(), grown(shapes[0])) else {
            return Err(self.unmodelled("it adds a property to an object with one of several shapes"));
        };
        if !defines {
            self.require_no_setter(heap, shape, name, 0)?;
        }
        heap.add_property(self.prover, linkage, object, next, value);
        Ok(())
    }

    /// No prototype of the shape stops the name from being added, with a setter or a read-only property.
    pub(super) fn require_no_setter(
        &mut self,
        heap: &Heap,
        shape: ShapeId,
        name: &Text,
        depth: usize,
    ) -> Checked {
        let Some(prototype) = self.prototype_of(shape, depth)? else { return Ok(()) };
        let lookup = |shape: ShapeId| self.linkage.shape(shape).lookup(name);
        let allows = |shape: ShapeId| {
            matches!(lookup(shape), Some(Lookup::Absent | Lookup::Data { writable: true, .. }))
        };
        for shape in self
            .shapes_of(heap, prototype, allows)?
            .into_iter()
            .filter(|shape| lookup(*shape) == Some(Lookup::Absent))
        {
            self.require_no_setter(heap, shape, name, depth + 1)?;
        }
        Ok(())
    }
}
