//! All that two runs are given: the state that they start from, and what unknown code does.
//!
//! A failed obligation's state supplies some of it. The rest is chosen when a run first reads it, and
//! is then the same for the other run.

use std::rc::Rc;

use fastrand::Rng;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::value::{Content, Item, Key, Root, Shape, StringId, Thing, Value};
use crate::bytecode::text::print_function;
use crate::bytecode::{Function, FunctionKind, Local};
use crate::ir::{Callee, Constant, Linkage, ObjectFacts, Role, ShapeId, Text, ValueId, text};
use crate::runtime::{Class, Kinds};

/// Where a script can look, it finds only these.
pub const ORDINARY: Kinds = Kinds::NUMERIC.union(Kinds::STRING).union(Kinds::OBJECT);
/// A run gets enough steps for a few trips round every loop.
const STEPS: usize = 3000;
const STEPS_PER_OP: usize = 4;
const AMPLE_STACK_ROOM: i32 = 200;
/// The ids of the things that are chosen here start from this, clear of those in a replay.
const FIRST_CHOSEN_ID: i64 = 1_000_000_500;

/// The value of a global that no script can change.
pub fn constant_global(name: &[u16]) -> Option<Value> {
    match String::from_utf16_lossy(name).as_str() {
        "undefined" => Some(Value::UNDEFINED),
        "NaN" => Some(Value::number(f64::NAN)),
        "Infinity" => Some(Value::number(f64::INFINITY)),
        _ => None,
    }
}

/// What unknown code should do when one instruction of the optimized graph runs it.
#[derive(Default)]
pub struct Script {
    pub writes: Vec<(Key, Content)>,
    pub exception: Option<Value>,
}

pub struct Inputs<'a> {
    pub linkage: &'a Linkage,
    pub random: Rng,
    /// Whether a value that is left open may be an object. If not, it is a small number.
    pub prefers_objects: bool,
    pub views_overlap: bool,
    /// How many steps one run may take, and how many all the runs have taken.
    pub max_steps: usize,
    pub steps_taken: usize,
    /// The start state, as far as it is settled.
    pub initial: FxHashMap<Key, Content>,
    /// The part of it that a run has read, in that order.
    pub used: IndexSet<Key, FxBuildHasher>,
    /// What each instruction gives in the failed obligation's state.
    pub expected: FxHashMap<ValueId, Value>,
    pub scripts: FxHashMap<ValueId, Script>,
    /// The instructions in which unknown code throws.
    pub throwing: FxHashSet<ValueId>,
    strings: IndexSet<Text, FxBuildHasher>,
    shapes: IndexSet<Shape, FxBuildHasher>,
    linked_shapes: IndexMap<ShapeId, u32, FxBuildHasher>,
    /// The linked functions, and then the others that the runs make closures of.
    functions: Vec<Rc<Function>>,
    next_id: i64,
}

impl<'a> Inputs<'a> {
    pub fn new(linkage: &'a Linkage, seed: u64) -> Inputs<'a> {
        let mut inputs = Inputs {
            linkage,
            random: Rng::with_seed(seed),
            prefers_objects: seed % 2 == 1,
            views_overlap: false,
            max_steps: STEPS
                + STEPS_PER_OP * linkage.functions().map(|(_, function)| function.code.len()).sum::<usize>(),
            steps_taken: 0,
            initial: FxHashMap::default(),
            used: IndexSet::default(),
            expected: FxHashMap::default(),
            scripts: FxHashMap::default(),
            throwing: FxHashSet::default(),
            strings: IndexSet::default(),
            shapes: IndexSet::default(),
            linked_shapes: IndexMap::default(),
            functions: linkage.functions().map(|(_, function)| function.clone()).collect(),
            next_id: FIRST_CHOSEN_ID,
        };
        for (id, _) in linkage.shapes() {
            let shape = inputs.trace_transitions(id);
            let index = inputs.intern_shape(shape);
            inputs.linked_shapes.insert(id, index);
        }
        inputs
    }

    pub fn intern(&mut self, string: &[u16]) -> StringId {
        let known = self.strings.get_index_of(string);
        known.unwrap_or_else(|| self.strings.insert_full(string.into()).0) as StringId
    }

    pub fn string(&self, id: StringId) -> &Text {
        &self.strings[id as usize]
    }

    pub fn text(&mut self, ascii: &str) -> Value {
        Value::String(self.intern(&text(ascii)))
    }

    pub fn constant(&mut self, constant: &Constant) -> Value {
        match constant {
            Constant::Number(bits) => Value::Number(*bits),
            Constant::Singleton(kind) => Value::Singleton(*kind),
            Constant::String(units) => Value::String(self.intern(units)),
            Constant::Object(object) => Value::Object(Thing::Linked(*object)),
        }
    }

    pub fn intern_shape(&mut self, shape: Shape) -> u32 {
        self.shapes.insert_full(shape).0 as u32
    }

    pub fn shape(&self, index: u32) -> &Shape {
        &self.shapes[index as usize]
    }

    pub fn root_shape(&mut self, root: Root) -> Content {
        Content::Shape(self.intern_shape(Shape { root, added: Vec::new() }))
    }

    pub fn linked_shape(&self, id: ShapeId) -> u32 {
        self.linked_shapes[&id]
    }

    /// The linked shapes that an object of this shape has had, or has.
    pub fn linked_ancestors(&self, shape: &Shape) -> impl Iterator<Item = ShapeId> {
        self.linked_shapes.iter().filter_map(move |(id, index)| {
            let linked = self.shape(*index);
            (linked.root == shape.root && shape.added.starts_with(&linked.added)).then_some(*id)
        })
    }

    fn trace_transitions(&mut self, mut id: ShapeId) -> Shape {
        let mut added = Vec::new();
        while let Some((parent, field)) = &self.linkage.shape(id).transition {
            added.push(self.intern(&field.name));
            id = *parent;
        }
        added.reverse();
        let facts = self.linkage.shape(id);
        let root = match facts.prototype {
            Some(prototype) if facts.empty && facts.class == Class::Ordinary => {
                Root::Empty(Thing::Linked(prototype))
            }
            _ => Root::Linked(id),
        };
        Shape { root, added }
    }

    /// The function behind what `Prim::CalleeOf` gives, if that is a closure's code.
    pub fn function(&self, code: i32) -> Option<&Rc<Function>> {
        self.functions.get(usize::try_from(code).ok()?)
    }

    pub fn code_of(&mut self, function: &Rc<Function>) -> i32 {
        // A file has a linked function's text twice if it is also the child of another.
        let is_same = |other: &Rc<Function>| {
            Rc::ptr_eq(other, function)
                || other.name == function.name && print_function(other) == print_function(function)
        };
        let known = self.functions.iter().position(is_same);
        known.unwrap_or_else(|| {
            self.functions.push(function.clone());
            self.functions.len() - 1
        }) as i32
    }

    /// An object that every realm has, and that the graph may or may not name.
    pub fn standard_object(&mut self, role: Option<Role>, class: Class) -> Thing {
        let is_it = |facts: &ObjectFacts| match role {
            Some(_) => facts.role == role,
            None => class == Class::Global && facts.class == class,
        };
        if let Some((id, _)) = self.linkage.objects().find(|(_, facts)| is_it(facts)) {
            return Thing::Linked(id);
        }
        let thing = Thing::Old(FIRST_CHOSEN_ID - 1 - class as i64);
        let shape = self.root_shape(Root::Foreign);
        self.initial.insert(Key::of(thing, Item::Class), Content::int32(class as i32));
        self.initial.insert(Key::of(thing, Item::Shape), shape);
        thing
    }

    /// A thing that nothing else refers to. As an object it is a function with accessors for
    /// everything, so that whatever a run does with it can be seen.
    pub fn fresh_thing(&mut self) -> Thing {
        self.next_id += 1;
        Thing::Old(self.next_id)
    }

    /// Makes `this`, `new.target` and `arguments` what a call of this function can give.
    pub fn settle_call(&mut self, function: &Function, callee: Thing) {
        let [this_slot, target_slot] =
            [Local::THIS, Local::NEW_TARGET].map(|local| Key::of_realm(Item::Slot(local.0)));
        let (this, target) = (self.peek(this_slot).as_value(), self.peek(target_slot).as_value());
        let constructs = match function.kind {
            FunctionKind::BaseClass | FunctionKind::DerivedClass => true,
            FunctionKind::Plain => target != Value::UNDEFINED,
            FunctionKind::Script | FunctionKind::Method => false,
        };
        let target = match target {
            _ if !constructs => Value::UNDEFINED,
            Value::Object(_) => target,
            _ => Value::Object(callee),
        };
        let this = if function.kind == FunctionKind::DerivedClass {
            Value::Singleton(Kinds::CONSTRUCTING)
        } else if constructs {
            let object = match this {
                Value::Object(object @ Thing::Old(_)) if object != callee => object,
                _ => self.fresh_thing(),
            };
            self.initial.insert(Key::of(object, Item::Class), Content::int32(Class::Ordinary as i32));
            Value::Object(object)
        } else {
            this
        };
        self.initial.extend([(this_slot, Content::Value(this)), (target_slot, Content::Value(target))]);
        if function.uses_arguments {
            let class = if function.collects_rest { Class::Array } else { Class::Arguments };
            let shape = self.linkage.array_shape().filter(|_| function.collects_rest);
            let (arguments, shape) =
                (self.fresh_thing(), self.root_shape(shape.map_or(Root::BuiltIn, Root::Linked)));
            self.initial.extend([
                (
                    Key::of_realm(Item::Slot(function.entry_locals() - 1)),
                    Content::Value(Value::Object(arguments)),
                ),
                (Key::of(arguments, Item::Class), Content::int32(class as i32)),
                (Key::of(arguments, Item::Shape), shape),
            ]);
        }
    }

    pub fn small_number(&mut self) -> Value {
        Value::number(self.random.i32(1..10))
    }

    pub fn any_value(&mut self) -> Value {
        if self.prefers_objects && self.random.u8(..4) > 0 {
            Value::Object(self.fresh_thing())
        } else {
            self.small_number()
        }
    }

    /// What the start state has at this place.
    pub fn read(&mut self, key: Key) -> Content {
        self.used.insert(key);
        self.peek(key)
    }

    /// The same, for a look that is not a run's own.
    pub fn peek(&mut self, key: Key) -> Content {
        if let Some(content) = self.initial.get(&key) {
            return *content;
        }
        let content = self.choose(key);
        self.initial.insert(key, content);
        content
    }

    fn choose(&mut self, key: Key) -> Content {
        let beside = |item: Item| Key { item, ..key };
        match key.item {
            Item::Class => Content::int32(match key.owner {
                Some(Thing::Linked(id)) => self.linkage.object(id).class as i32,
                _ => Class::Function as i32,
            }),
            Item::Callee => Content::int32(match key.owner {
                Some(Thing::Linked(id)) => self.linkage.object(id).callee.map_or(-1, Callee::code),
                _ => -1,
            }),
            Item::Capture(_) => Content::Value(Value::Cell(self.fresh_thing())),
            Item::Shape => self.choose_shape(key),
            Item::Plain => Content::boolean(true),
            Item::Writable(name) => Content::boolean(constant_global(self.string(name)).is_none()),
            Item::Global(name) => {
                Content::Value(constant_global(self.string(name)).unwrap_or_else(|| self.any_value()))
            }
            Item::TypedLength => Content::int32(self.random.i32(1..8)),
            Item::ArrayLength => self.peek(beside(Item::DenseLength)),
            Item::DenseLength => match self.initial.get(&beside(Item::ArrayLength)) {
                Some(length) => Content::int32((length.as_int32() as u32).min(1 << 16) as i32),
                None => Content::int32(self.random.i32(1..8)),
            },
            Item::Byte(_) => Content::int32(self.random.i32(0..256)),
            Item::StackRoom => Content::int32(AMPLE_STACK_ROOM),
            Item::Slot(slot) if slot < Local::FIRST_PARAMETER.0 => Content::Value(Value::UNDEFINED),
            Item::Field(_) | Item::CellContent | Item::Element(_) | Item::Slot(_) => {
                Content::Value(self.any_value())
            }
            Item::ErrorType => Content::Value(Value::UNDEFINED),
        }
    }

    fn choose_shape(&mut self, key: Key) -> Content {
        let class = self.peek(Key { item: Item::Class, ..key }).as_int32();
        let suitable = self.linkage.shapes().filter(|(_, facts)| {
            facts.class as i32 == class && facts.prototype.map(Thing::Linked) != key.owner
        });
        let suitable: Vec<ShapeId> = suitable.map(|(id, _)| id).collect();
        match self.random.choice(suitable) {
            Some(id) if self.random.bool() => Content::Shape(self.linked_shape(id)),
            _ => self.root_shape(Root::Foreign),
        }
    }
}
