//! Shapes: what objects with the same class, prototype and named properties have in common.
//!
//! Shapes form trees. A root has no properties, and each child adds one, or takes away extensibility.
//! A child keeps its parent alive; the link the other way, the *transition*, holds no count.
//! The one root that starts with properties is that of a built-in object with a list of methods.

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::{Hash, Hasher};
use std::mem::ManuallyDrop;
use std::ops::{BitOr, Sub};
use std::rc::Rc;
use std::{fmt, ptr};

use rustc_hash::FxHashMap;

use super::room::{Room, USUAL_ARRIVALS};
use super::{Counted, Header, Key, NO_CLASS, Object, Tag, allocator};
use crate::runtime::Class;

/// An object with more named properties than this becomes a dictionary.
pub const MAX_SHAPE_PROPERTIES: usize = 1024;
/// Up to this many properties are searched one by one.
const MAX_UNINDEXED: usize = 8;
/// About what a shape owns outside its block.
const OUTSIDE_BYTES: usize = 192;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attributes(u8);

impl Attributes {
    pub const NONE: Attributes = Attributes(0);
    pub const WRITABLE: Attributes = Attributes(1);
    pub const ENUMERABLE: Attributes = Attributes(2);
    pub const CONFIGURABLE: Attributes = Attributes(4);
    /// Takes two slots, the getter's and then the setter's. An accessor is never writable.
    pub const ACCESSOR: Attributes = Attributes(8);
    /// What an assignment or a literal makes.
    pub const PLAIN: Attributes = Attributes(7);
    /// What a built-in method has: writable and configurable.
    pub const HIDDEN: Attributes = Attributes(5);

    #[inline]
    pub fn writable(self) -> bool {
        self.0 & Attributes::WRITABLE.0 != 0
    }

    #[inline]
    pub fn enumerable(self) -> bool {
        self.0 & Attributes::ENUMERABLE.0 != 0
    }

    #[inline]
    pub fn configurable(self) -> bool {
        self.0 & Attributes::CONFIGURABLE.0 != 0
    }

    #[inline]
    pub fn is_accessor(self) -> bool {
        self.0 & Attributes::ACCESSOR.0 != 0
    }

    /// These attributes with `which` turned on or off.
    pub fn with(self, which: Attributes, on: bool) -> Attributes {
        if on { self | which } else { self - which }
    }

    pub fn bits(self) -> u8 {
        self.0
    }

    pub fn from_bits(bits: u8) -> Attributes {
        Attributes(bits & 15)
    }
}

impl BitOr for Attributes {
    type Output = Attributes;
    fn bitor(self, other: Attributes) -> Attributes {
        Attributes(self.0 | other.0)
    }
}

impl Sub for Attributes {
    type Output = Attributes;
    fn sub(self, other: Attributes) -> Attributes {
        Attributes(self.0 & !other.0)
    }
}

/// What a shape says about an own property of every object that has the shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    Found {
        slot: u32,
        attributes: Attributes,
    },
    Absent,
    /// The shape does not tell: ask the object.
    Exotic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flavor {
    Plain,
    /// A closure that has not yet made its `length`, `name` and `prototype`.
    Lazy,
    /// The object keeps its named properties in a table of its own.
    Dictionary,
    /// Its handler answers for it. It has no prototype, and its table holds only private names.
    Proxy,
    /// A dictionary whose elements are in a buffer. It has no class of its own, so no compiler takes
    /// it for one of the typed arrays of numbers.
    BigIntArray {
        is_signed: bool,
    },
}

/// The properties of a line of shapes. Each shape of the line sees a prefix.
#[derive(Default)]
struct Table {
    entries: Vec<(Key, u32, Attributes)>,
    /// Covers a prefix of the entries, and is brought up to date by a search that needs it.
    index: FxHashMap<usize, u32>,
}

/// A key's address and its attributes; or zero, for the loss of extensibility.
type Step = (usize, Attributes);

/// Most shapes have one child at most, and so need no table.
#[derive(Default)]
struct Transitions {
    first: Option<(Step, *mut Header)>,
    others: FxHashMap<Step, *mut Header>,
}

impl Transitions {
    fn get(&self, step: Step) -> Option<*mut Header> {
        match self.first {
            Some((known, child)) if known == step => Some(child),
            _ => self.others.get(&step).copied(),
        }
    }

    fn insert(&mut self, step: Step, child: *mut Header) {
        match self.first {
            None => self.first = Some((step, child)),
            Some(_) => _ = self.others.insert(step, child),
        }
    }

    fn remove(&mut self, step: Step) {
        if self.first.take_if(|(known, _)| *known == step).is_none() {
            self.others.remove(&step);
        }
    }
}

#[repr(C)]
pub struct ShapeData {
    header: Header,
    prototype: ManuallyDrop<Option<Object>>,
    pub(super) slot_count: u32,
    property_count: u32,
    class: Class,
    flavor: Flavor,
    extensible: bool,
    /// How many objects have come to it, up to the number that makes it usual.
    arrivals: Cell<u8>,
    /// Only a root's is used.
    room: Room,
    root: Cell<*const ShapeData>,
    parent: ManuallyDrop<Option<(Shape, Step)>>,
    /// In a root, the one for objects that have less room than this one has promised.
    cramped: ManuallyDrop<OnceCell<Shape>>,
    table: Rc<RefCell<Table>>,
    transitions: RefCell<Transitions>,
}

impl ShapeData {
    pub(super) fn trace(&self, visit: &mut impl FnMut(&Header)) {
        self.prototype.iter().for_each(|prototype| visit(prototype.0.header()));
        self.parent.iter().for_each(|(parent, _)| visit(parent.0.header()));
        self.cramped.get().inspect(|twin| visit(twin.0.header()));
    }

    /// Takes a shape that is garbage off the lists by which it could be found again. The collector has
    /// given up the counts that it holds, so dropping it leaves them alone.
    pub(super) fn unlink(&self) {
        if let Some((parent, step)) = &*self.parent {
            parent.data().transitions.borrow_mut().remove(*step);
            // Its descendants are garbage too, so the parent may extend the table again.
            if step.0 != 0 && Rc::ptr_eq(&self.table, &parent.data().table) {
                let Table { entries, index } = &mut *self.table.borrow_mut();
                for (key, ..) in entries.drain(parent.property_count().min(entries.len())..) {
                    index.remove(&key.address());
                }
            }
        } else if let Some(extra) = self.prototype.as_ref().and_then(Object::extra) {
            extra.borrow_mut().roots.retain(|root| root.addr() != ptr::from_ref(self).addr());
        }
    }

    fn allocate(self) -> Shape {
        allocator::charge(OUTSIDE_BYTES);
        let block = allocator::allocate(size_of::<ShapeData>());
        // SAFETY: the block is new and big enough, and its header has one count.
        unsafe {
            block.cast::<ShapeData>().write(self);
            Shape(Counted::adopt(block))
        }
    }
}

impl Drop for ShapeData {
    fn drop(&mut self) {
        allocator::refund(OUTSIDE_BYTES);
    }
}

impl Class {
    /// Whether an object of this class answers for the name itself, whatever its shape.
    #[inline]
    pub(crate) fn has_exotic_property(self, key: &Key) -> bool {
        let is_typed = self.element_size().is_some();
        key.is_index()
            || key.is_length() && (is_typed || matches!(self, Class::Array | Class::String))
            || key.is_numeric() && is_typed
    }
}

#[derive(Clone)]
#[repr(transparent)]
pub struct Shape(pub(super) Counted);

impl Shape {
    /// The one empty shape for this prototype. Without a prototype it is new: the realm keeps those.
    pub(in crate::runtime) fn root(class: Class, flavor: Flavor, prototype: Option<&Object>) -> Shape {
        if let Some(known) = prototype.and_then(|prototype| Shape::known_root(class, flavor, prototype)) {
            return known;
        }
        let root = Shape::parentless(class, flavor, prototype, Vec::new(), 0, class == Class::Ordinary);
        if let Some(prototype) = prototype {
            prototype.change_extra(|extra| extra.roots.push(root.0.0.as_ptr()));
        }
        root
    }

    fn parentless(
        class: Class,
        flavor: Flavor,
        prototype: Option<&Object>,
        entries: Vec<(Key, u32, Attributes)>,
        slot_count: u32,
        can_promise_room: bool,
    ) -> Shape {
        let root = ShapeData {
            header: Header::new(Tag::Shape, NO_CLASS, 0, size_of::<ShapeData>()),
            prototype: ManuallyDrop::new(prototype.cloned()),
            slot_count,
            property_count: entries.len() as u32,
            class,
            flavor,
            extensible: true,
            arrivals: Cell::new(0),
            room: Room::new(can_promise_room),
            root: Cell::new(ptr::null()),
            parent: ManuallyDrop::default(),
            cramped: ManuallyDrop::default(),
            table: Rc::new(RefCell::new(Table { entries, ..Table::default() })),
            transitions: RefCell::default(),
        }
        .allocate();
        root.data().root.set(root.data());
        root
    }

    #[inline]
    pub(in crate::runtime) fn known_root(class: Class, flavor: Flavor, prototype: &Object) -> Option<Shape> {
        let extra = prototype.extra()?.borrow();
        // SAFETY: a root takes itself off the list as it dies.
        let mut roots = extra.roots.iter().map(|root| unsafe { Shape::revive(*root) });
        roots.find(|root| root.class() == class && root.flavor() == flavor)
    }

    /// A counted handle from a link that holds no count. The shape must be alive.
    #[inline]
    unsafe fn revive(shape: *mut Header) -> Shape {
        // SAFETY: the borrowed handle is never dropped.
        Shape(Counted::clone(&ManuallyDrop::new(unsafe { Counted::adopt(shape) })))
    }

    #[inline]
    pub(super) fn data(&self) -> &ShapeData {
        // SAFETY: this handle points to a live shape.
        unsafe { self.0.0.cast().as_ref() }
    }

    /// What an object with this shape holds in its shape field.
    #[inline]
    pub fn address(&self) -> usize {
        self.0.0.as_ptr().expose_provenance()
    }

    #[inline]
    pub fn class(&self) -> Class {
        self.data().class
    }

    #[inline]
    pub fn prototype(&self) -> Option<&Object> {
        self.data().prototype.as_ref()
    }

    #[inline]
    pub fn is_extensible(&self) -> bool {
        self.data().extensible
    }

    #[inline]
    pub fn slot_count(&self) -> u32 {
        self.data().slot_count
    }

    pub fn property_count(&self) -> usize {
        self.data().property_count as usize
    }

    #[inline]
    pub(in crate::runtime) fn flavor(&self) -> Flavor {
        self.data().flavor
    }

    /// Whether the shape answers any lookup at all.
    #[inline]
    pub fn is_cacheable(&self) -> bool {
        matches!(self.flavor(), Flavor::Plain | Flavor::Lazy) && self.class() != Class::Global
    }

    /// That of its whole tree.
    #[inline]
    pub fn room(&self) -> &Room {
        // SAFETY: the line of parents keeps the root alive.
        &unsafe { &*self.data().root.get() }.room
    }

    /// An object has come to this shape.
    #[inline]
    pub(super) fn note_arrival(&self) {
        let arrivals = &self.data().arrivals;
        if arrivals.get() < USUAL_ARRIVALS {
            arrivals.update(|count| count + 1);
            self.room().note_slots(self.slot_count(), arrivals.get() == USUAL_ARRIVALS);
        }
    }

    /// A root like this one, which promises no room.
    pub(super) fn for_cramped_objects(&self) -> &Shape {
        let twin = || Shape::parentless(self.class(), self.flavor(), self.prototype(), Vec::new(), 0, false);
        self.data().cramped.get_or_init(twin)
    }

    /// The shape that this one was made from.
    pub fn parent(&self) -> Option<&Shape> {
        self.data().parent.as_ref().map(|(parent, _)| parent)
    }

    /// Each property's key, slot and attributes, oldest first.
    pub fn properties(&self) -> Vec<(Key, u32, Attributes)> {
        self.data().table.borrow().entries[..self.property_count()].to_vec()
    }

    #[inline]
    pub fn lookup(&self, key: &Key) -> Lookup {
        if !self.is_cacheable()
            || self.class().has_exotic_property(key)
            || key.is_made_lazily() && self.flavor() == Flavor::Lazy
        {
            return Lookup::Exotic;
        }
        self.search(key).map_or(Lookup::Absent, |(slot, attributes)| Lookup::Found { slot, attributes })
    }

    #[inline]
    fn search(&self, key: &Key) -> Option<(u32, Attributes)> {
        let count = self.property_count();
        let Table { entries, index } = &mut *self.data().table.borrow_mut();
        let entry = if count <= MAX_UNINDEXED {
            entries[..count].iter().find(|entry| entry.0 == *key)
        } else {
            for (position, entry) in entries.iter().enumerate().skip(index.len()) {
                index.insert(entry.0.address(), position as u32);
            }
            entries[..count].get(*index.get(&key.address())? as usize)
        };
        entry.map(|entry| (entry.1, entry.2))
    }

    /// The shape with one more property, in slot `self.slot_count()`. It is the same shape each time.
    /// `None` if the key is not [`Lookup::Absent`], or an object of this shape does not grow that way.
    pub fn with_property(&self, key: &Key, attributes: Attributes) -> Option<Shape> {
        let step = (key.address(), attributes);
        if let Some(known) = self.transition(step) {
            return Some(known);
        }
        let count = self.property_count();
        let can_grow = self.flavor() == Flavor::Plain && self.is_extensible() && count < MAX_SHAPE_PROPERTIES;
        if !can_grow || self.lookup(key) != Lookup::Absent {
            return None;
        }
        let mut table = self.data().table.clone();
        if table.borrow().entries.len() != count {
            table = Rc::new(RefCell::new(Table { entries: self.properties(), ..Table::default() }));
        }
        table.borrow_mut().entries.push((key.clone(), self.slot_count(), attributes));
        Some(self.child(step, table, 1 + u32::from(attributes.is_accessor())))
    }

    /// A new root with this shape's properties, and then these methods in the next slots. That makes one
    /// shape where [`Shape::with_property`] would make one for each. The names must be absent, and differ.
    pub(in crate::runtime) fn with_methods(&self, names: &[Key]) -> Shape {
        assert!(self.is_cacheable() && self.flavor() == Flavor::Plain && self.is_extensible());
        let mut entries = self.properties();
        entries.extend(
            names
                .iter()
                .zip(self.slot_count()..)
                .map(|(name, slot)| (name.clone(), slot, Attributes::HIDDEN)),
        );
        debug_assert!(
            entries.iter().map(|entry| &entry.0).collect::<rustc_hash::FxHashSet<_>>().len() == entries.len()
        );
        let slot_count = self.slot_count() + names.len() as u32;
        Shape::parentless(self.class(), Flavor::Plain, self.prototype(), entries, slot_count, false)
    }

    pub(in crate::runtime) fn without_extensibility(&self) -> Shape {
        let step = (0, Attributes::NONE);
        if !self.is_extensible() {
            return self.clone();
        }
        self.transition(step).unwrap_or_else(|| self.child(step, self.data().table.clone(), 0))
    }

    fn transition(&self, step: Step) -> Option<Shape> {
        // SAFETY: a child takes its transition away as it dies.
        self.data().transitions.borrow().get(step).map(|child| unsafe { Shape::revive(child) })
    }

    fn child(&self, step: Step, table: Rc<RefCell<Table>>, new_slots: u32) -> Shape {
        let data = self.data();
        let child = ShapeData {
            header: Header::new(Tag::Shape, NO_CLASS, 0, size_of::<ShapeData>()),
            prototype: data.prototype.clone(),
            slot_count: data.slot_count + new_slots,
            property_count: data.property_count + u32::from(new_slots > 0),
            class: data.class,
            flavor: data.flavor,
            extensible: new_slots > 0,
            arrivals: Cell::new(0),
            room: Room::new(false),
            root: data.root.clone(),
            parent: ManuallyDrop::new(Some((self.clone(), step))),
            cramped: ManuallyDrop::default(),
            table,
            transitions: RefCell::default(),
        }
        .allocate();
        data.transitions.borrow_mut().insert(step, child.0.0.as_ptr());
        child
    }
}

impl PartialEq for Shape {
    #[inline]
    fn eq(&self, other: &Shape) -> bool {
        self.0.0 == other.0.0
    }
}

impl Eq for Shape {}

impl Hash for Shape {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_usize(self.address());
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys: Vec<String> = self.properties().iter().map(|entry| entry.0.to_string()).collect();
        write!(f, "{:?}{{{}}}", self.class(), keys.join(", "))
    }
}
