//! The functions, objects and shapes that a graph names.
//!
//! The validator relies on the facts kept here, so an optimizer cannot write them: it hands over
//! something from the runtime, and the linkage asks the runtime itself. A linkage that was read from
//! a file has the facts and not the things, so its graph can be validated but not run.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{Callee, Field, FunctionId, ObjectId, ShapeId, Text};
use crate::bytecode::{Flow, Function};
use crate::names::named_enum;
use crate::runtime::{self, Attributes, Class, Code, Intrinsic, Key, Model, Object, Realm, Shape};

named_enum! {
    /// An object that operations reach without naming it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Role {
        ObjectPrototype = "object_prototype",
        StringPrototype = "string_prototype",
        ArrayPrototype = "array_prototype",
        FunctionPrototype = "function_prototype",
    }
}

impl Role {
    /// The class that it is the standard prototype of.
    pub(super) fn class(self) -> Class {
        match self {
            Role::ObjectPrototype => Class::Ordinary,
            Role::StringPrototype => Class::String,
            Role::ArrayPrototype => Class::Array,
            Role::FunctionPrototype => Class::Function,
        }
    }

    pub(crate) fn object(self, realm: &Realm) -> Object {
        realm.standard_prototype(self.class()).clone()
    }
}

/// Only what can never change.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectFacts {
    /// What sort of object it is.
    pub class: Class,
    /// How operations reach it without naming it, if they do.
    pub role: Option<Role>,
    /// The code behind it, if it is a function and that was asked about.
    pub callee: Option<Callee>,
}

/// What a shape says of an own property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// A data property.
    Data {
        /// Its index among the object's slots.
        slot: u32,
        /// Whether an assignment changes it.
        writable: bool,
    },
    /// The object has none of that name.
    Absent,
    /// A getter and a setter, either of which may be `undefined`.
    Accessor {
        /// The getter's index among the object's slots. The setter is in the next.
        slot: u32,
    },
}

impl Lookup {
    /// Where the value or the getter is.
    pub(crate) fn slot(self) -> Option<u32> {
        match self {
            Lookup::Data { slot, .. } | Lookup::Accessor { slot } => Some(slot),
            Lookup::Absent => None,
        }
    }
}

/// What is known of every object that has a shape.
#[derive(Clone, Debug, PartialEq)]
pub struct ShapeFacts {
    /// What sort of object it is.
    pub class: Class,
    /// `None` is `null`.
    pub prototype: Option<ObjectId>,
    /// It is the shape that a new object of this class and prototype gets.
    pub empty: bool,
    /// It is the shape that an object of that other shape gets when this plain property is added.
    pub transition: Option<(ShapeId, Field)>,
    /// The own properties that were asked about. Nothing is known of any other name.
    pub lookups: Vec<(Text, Lookup)>,
}

impl ShapeFacts {
    /// Each name that the shape says something of.
    pub(crate) fn known_properties(&self) -> impl Iterator<Item = (&Text, Lookup)> {
        let added = self.transition.iter();
        let added = added.map(|(_, added)| (&added.name, Lookup::Data { slot: added.slot, writable: true }));
        added.chain(self.lookups.iter().map(|(name, lookup)| (name, *lookup)))
    }

    /// What the shape says of an own property, if it says anything.
    pub fn lookup(&self, name: &[u16]) -> Option<Lookup> {
        self.known_properties().find(|(known, _)| ***known == *name).map(|(_, lookup)| lookup)
    }
}

#[derive(Clone)]
struct LinkedFunction {
    function: Rc<Function>,
    /// Traced once, since the verifier asks after every pass.
    flow: OnceCell<Rc<Flow>>,
}

impl From<Rc<Function>> for LinkedFunction {
    fn from(function: Rc<Function>) -> LinkedFunction {
        LinkedFunction { function, flow: OnceCell::new() }
    }
}

/// The functions, objects and shapes that a graph names, with what the runtime says of each.
#[derive(Clone, Default)]
pub struct Linkage {
    functions: PrimaryMap<FunctionId, LinkedFunction>,
    objects: PrimaryMap<ObjectId, ObjectFacts>,
    shapes: PrimaryMap<ShapeId, ShapeFacts>,
    /// The linked function that a function's child is, for those that were asked about.
    children: BTreeMap<(FunctionId, u32), FunctionId>,
    /// The functions that are the loops of array methods, each with its method and the callback that it is for.
    array_loops: BTreeMap<FunctionId, (Intrinsic, FunctionId)>,
    /// See [`Linkage::room`].
    rooms: SecondaryMap<ShapeId, u32>,
    live_codes: SecondaryMap<FunctionId, Option<Rc<Code>>>,
    live_objects: SecondaryMap<ObjectId, Option<Object>>,
    live_shapes: SecondaryMap<ShapeId, Option<Shape>>,
}

impl std::fmt::Debug for Linkage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

const NOT_LIVE: &str = "a graph that was read from a file cannot be run";

impl Linkage {
    pub(crate) fn new(code: &Rc<Code>) -> Linkage {
        let mut linkage = Linkage::default();
        linkage.link_code(code);
        linkage
    }

    /// For a graph that will not be run.
    pub fn detached(function: Rc<Function>) -> Linkage {
        Linkage { functions: [function.into()].into_iter().collect(), ..Linkage::default() }
    }

    /// Keeps the facts, and drops the things.
    pub(super) fn let_go(&mut self) {
        self.live_codes.clear();
        self.live_objects.clear();
        self.live_shapes.clear();
    }

    pub(crate) fn has_facts_of(&self, other: &Linkage) -> bool {
        let address = |(_, function): (FunctionId, &Rc<Function>)| Rc::as_ptr(function);
        self.functions().map(address).eq(other.functions().map(address))
            && (&self.objects, &self.shapes, &self.children, &self.rooms, &self.array_loops)
                == (&other.objects, &other.shapes, &other.children, &other.rooms, &other.array_loops)
    }

    /// A linked function's bytecode.
    pub fn function(&self, id: FunctionId) -> &Rc<Function> {
        &self.functions[id].function
    }

    pub(crate) fn flow(&self, id: FunctionId) -> &Rc<Flow> {
        self.functions[id].flow.get_or_init(|| Rc::new(Flow::of(self.function(id))))
    }

    /// The code of the closures that a function makes of this child, if the linkage says.
    pub(crate) fn child(&self, parent: FunctionId, index: u32) -> Option<Callee> {
        self.children.get(&(parent, index)).copied().map(Callee::Closure)
    }

    pub(super) fn children(&self) -> &BTreeMap<(FunctionId, u32), FunctionId> {
        &self.children
    }

    /// The function that does the method's work for this callback, if the linkage says.
    pub(crate) fn array_loop(&self, method: Intrinsic, callback: FunctionId) -> Option<FunctionId> {
        self.array_loops
            .iter()
            .find(|(_, purpose)| **purpose == (method, callback))
            .map(|(function, _)| *function)
    }

    pub(crate) fn array_loops(&self) -> &BTreeMap<FunctionId, (Intrinsic, FunctionId)> {
        &self.array_loops
    }

    /// The shape of every new array, if it is linked.
    pub(crate) fn array_shape(&self) -> Option<ShapeId> {
        let is_it = |facts: &ShapeFacts| {
            facts.empty
                && facts.class == Class::Array
                && facts.prototype.is_some_and(|id| self.objects[id].role == Some(Role::ArrayPrototype))
        };
        self.shapes().find(|(_, facts)| is_it(facts)).map(|(id, _)| id)
    }

    /// Every object of the shape has room for this many slots in its own block. Unless it is 0, that is where they are.
    /// For an empty shape it promises nothing, and is only how much room `new_object` is to give.
    pub(crate) fn room(&self, shape: ShapeId) -> u32 {
        self.rooms[shape]
    }

    /// Whether each linked shape that has the field keeps it in the object's own block. An instruction that needs
    /// the field is proved to have an object of one of those.
    pub(crate) fn is_inline(&self, field: &Field) -> bool {
        let has_it =
            |facts: &ShapeFacts| facts.lookup(&field.name).and_then(Lookup::slot) == Some(field.slot);
        let mut holders = self.shapes().filter(|(_, facts)| has_it(facts)).peekable();
        holders.peek().is_some() && holders.all(|(shape, _)| field.slot < self.room(shape))
    }

    /// What is known of a linked object.
    pub fn object(&self, id: ObjectId) -> &ObjectFacts {
        &self.objects[id]
    }

    /// What is known of a linked shape.
    pub fn shape(&self, id: ShapeId) -> &ShapeFacts {
        &self.shapes[id]
    }

    /// The compiled function, and then the others.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = (FunctionId, &Rc<Function>)> {
        self.functions.iter().map(|(id, linked)| (id, &linked.function))
    }

    /// Every linked object.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = (ObjectId, &ObjectFacts)> {
        self.objects.iter()
    }

    /// Every linked shape.
    pub fn shapes(&self) -> impl ExactSizeIterator<Item = (ShapeId, &ShapeFacts)> {
        self.shapes.iter()
    }

    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn live_code(&self, id: FunctionId) -> &Rc<Code> {
        self.live_codes[id].as_ref().expect(NOT_LIVE)
    }

    pub(crate) fn live_object(&self, id: ObjectId) -> &Object {
        self.live_objects[id].as_ref().expect(NOT_LIVE)
    }

    pub(crate) fn live_shape(&self, id: ShapeId) -> &Shape {
        self.live_shapes[id].as_ref().expect(NOT_LIVE)
    }

    pub(crate) fn find_code(&self, code: &Rc<Code>) -> Option<FunctionId> {
        self.functions
            .keys()
            .find(|id| self.live_codes[*id].as_ref().is_some_and(|live| Rc::ptr_eq(live, code)))
    }

    pub(crate) fn link_code(&mut self, code: &Rc<Code>) -> FunctionId {
        self.find_code(code).unwrap_or_else(|| {
            let id = self
                .functions
                .push(LinkedFunction { function: code.function.clone(), flow: code.flow().clone().into() });
            self.live_codes[id] = Some(code.clone());
            id
        })
    }

    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn link_object(&mut self, realm: &Realm, object: &Object) -> ObjectId {
        let is_it = |other: &Object| other.address() == object.address();
        if let Some(id) = self.objects.keys().find(|id| self.live_objects[*id].as_ref().is_some_and(is_it)) {
            return id;
        }
        let role = Role::ALL.into_iter().find(|role| is_it(realm.prototypes.of_class(role.class())));
        if let Some(role) = role {
            // The runtime installs its methods when an operation first reaches it. The models do not.
            realm.standard_prototype(role.class());
        }
        let id = self.objects.push(ObjectFacts { class: object.class(), role, callee: None });
        self.live_objects[id] = Some(object.clone());
        id
    }

    /// The code behind a linked object, if it is a closure or an intrinsic.
    pub(crate) fn link_callee(&mut self, id: ObjectId) -> Option<Callee> {
        let object = self.live_object(id);
        self.objects[id].callee = match object.code() {
            Some(code) => Some(Callee::Closure(self.link_code(&code))),
            None => object.intrinsic().map(Callee::Intrinsic),
        };
        self.objects[id].callee
    }

    pub(crate) fn link_child(&mut self, realm: &Realm, parent: FunctionId, index: u32) -> Callee {
        let child = self.link_code(&self.live_code(parent).child(realm, index).clone());
        self.declare_child(parent, index, child);
        Callee::Closure(child)
    }

    /// `None` if the method has no loop, or has no copy of it for this callback yet.
    pub(crate) fn link_array_loop(
        &mut self,
        realm: &Realm,
        method: Intrinsic,
        callback: &Rc<Code>,
    ) -> Option<Rc<Code>> {
        let Model::ArrayLoop(which) = method.definition().model else { return None };
        let code = realm.array_loop(which, callback)?;
        let (function, callback) = (self.link_code(&code), self.link_code(callback));
        self.declare_array_loop(function, method, callback);
        Some(code)
    }

    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn link_shape(&mut self, realm: &Realm, shape: &Shape) -> ShapeId {
        let is_it = |other: &Shape| other.address() == shape.address();
        self.shapes.keys().find(|id| self.live_shapes[*id].as_ref().is_some_and(is_it)).unwrap_or_else(|| {
            let (class, prototype) =
                (shape.class(), shape.prototype().map(|prototype| self.link_object(realm, prototype)));
            let id = self.shapes.push(ShapeFacts {
                class,
                prototype,
                empty: *shape == realm.shapes.array,
                transition: None,
                lookups: Vec::new(),
            });
            self.live_shapes[id] = Some(shape.clone());
            if shape.room().promise(shape.slot_count()) {
                self.rooms[id] = shape.slot_count();
            }
            id
        })
    }

    /// The shape of a new ordinary object with this prototype.
    pub(crate) fn link_empty_shape(&mut self, realm: &Realm, prototype: &Object) -> ShapeId {
        let shape = realm.empty_shape(Class::Ordinary, Some(prototype));
        let id = self.link_shape(realm, &shape);
        if !std::mem::replace(&mut self.shapes[id].empty, true) {
            // Every literal starts from one shape, whose history therefore says nothing.
            let expected = if shape == realm.shapes.object { 0 } else { shape.room().expected() };
            self.rooms[id] = shape.room().admit(expected);
        }
        id
    }

    /// What the shape says of an own property. `None` for an accessor, or if the shape does not tell.
    pub fn link_lookup(&mut self, shape: ShapeId, name: &Text) -> Option<Lookup> {
        self.link_property(shape, name).filter(|lookup| !matches!(lookup, Lookup::Accessor { .. }))
    }

    /// The same, for an accessor too.
    pub(crate) fn link_property(&mut self, shape: ShapeId, name: &Text) -> Option<Lookup> {
        self.shapes[shape].lookup(name).or_else(|| {
            let key = Some(Key::of_name(name)).filter(|key| !key.is_index())?;
            let lookup = match self.live_shape(shape).lookup(&key) {
                runtime::Lookup::Absent => Lookup::Absent,
                runtime::Lookup::Found { slot, attributes } if attributes.is_accessor() => {
                    Lookup::Accessor { slot }
                }
                runtime::Lookup::Found { slot, attributes } => {
                    Lookup::Data { slot, writable: attributes.writable() }
                }
                runtime::Lookup::Exotic => return None,
            };
            self.shapes[shape].lookups.push((name.clone(), lookup));
            Some(lookup)
        })
    }

    /// The shape that adding a plain property leads to, if an object of this shape grows that way.
    pub(crate) fn link_transition(&mut self, realm: &Realm, parent: ShapeId, name: &Text) -> Option<ShapeId> {
        self.link_lookup(parent, name).filter(|lookup| *lookup == Lookup::Absent)?;
        let live = self.live_shape(parent);
        let (slot, grown) = (live.slot_count(), live.with_property(&Key::of_name(name), Attributes::PLAIN)?);
        let id = self.link_shape(realm, &grown);
        self.shapes[id].transition = Some((parent, Field { name: name.clone(), slot }));
        Some(id)
    }

    pub(super) fn declare_function(&mut self, function: Rc<Function>) {
        self.functions.push(function.into());
    }

    pub(super) fn declare_child(&mut self, parent: FunctionId, index: u32, child: FunctionId) {
        self.children.insert((parent, index), child);
    }

    pub(super) fn declare_array_loop(
        &mut self,
        function: FunctionId,
        method: Intrinsic,
        callback: FunctionId,
    ) {
        self.array_loops.insert(function, (method, callback));
    }

    pub(super) fn declare_object(&mut self, facts: ObjectFacts) {
        self.objects.push(facts);
    }

    pub(super) fn declare_shape(&mut self, facts: ShapeFacts, room: u32) {
        let id = self.shapes.push(facts);
        self.rooms[id] = room;
    }
}

impl Linkage {
    /// The shapes that an ordinary object goes through on its way to this one, from the empty one on. Each
    /// adds the property in the next slot. `None` unless they are all linked.
    pub fn shapes_leading_to(&self, shape: ShapeId) -> Option<Vec<ShapeId>> {
        let mut chain = vec![shape];
        while let Some((parent, _)) = self.shape(chain[chain.len() - 1]).transition {
            if chain.len() > self.shapes().len() {
                return None;
            }
            chain.push(parent);
        }
        chain.reverse();
        let adds_next_slot = |(slot, &shape): (u32, &ShapeId)| {
            self.shape(shape).transition.as_ref().is_some_and(|(_, added)| added.slot == slot)
        };
        let first = self.shape(chain[0]);
        let starts_empty = first.empty && first.class == Class::Ordinary && first.prototype.is_some();
        (starts_empty && (0..).zip(&chain[1..]).all(adds_next_slot)).then_some(chain)
    }
}
