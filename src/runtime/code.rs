//! A bytecode function as one realm runs it: with its constants, counters and profile.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::{fmt, ptr};

use rustc_hash::FxHashMap;

use super::{Global, Key, Kinds, Realm, Site, Value};
use crate::bytecode::{Constant, ConstantId, Flow, Function, Liveness, Pc, RESERVED_PREFIX};

/// There is one for each function that the realm has made a closure of.
#[repr(C)]
pub struct Code {
    /// Where native code for a call begins, or null. The runtime only ever resets it.
    pub entry: Cell<*const u8>,
    pub function: Rc<Function>,
    /// How many calls the interpreter has begun.
    pub calls: Cell<u32>,
    /// How many loop hints the interpreter has passed.
    pub loops: Cell<u32>,
    /// While `loops` is above this, each loop hint asks [`Tiers::loop_is_hot`](super::Tiers::loop_is_hot).
    pub loop_threshold: Cell<u32>,
    /// How many instructions its latest compilation inlined.
    pub inlined_size: Cell<usize>,
    /// The engine's. It is emptied along with the profile.
    pub compiled: RefCell<Option<Rc<dyn Any>>>,
    /// Whether it is part of a built-in, and so no place for an error to have happened.
    pub(super) is_library: Cell<bool>,
    constants: Box<[Value]>,
    /// What each string constant stands for as the name of a property.
    keys: Box<[Option<Key>]>,
    /// The BigInts that literals have been parsed to.
    pub(super) bigints: RefCell<FxHashMap<ConstantId, Value>>,
    globals: Box<[OnceCell<Rc<Global>>]>,
    children: Box<[OnceCell<Rc<Code>>]>,
    sites: OnceCell<Box<[Site]>>,
    flow: OnceCell<Rc<Flow>>,
    liveness: OnceCell<Rc<Liveness>>,
    entry_kinds: Box<[Cell<Kinds>]>,
}

impl Code {
    pub(crate) fn is_library(&self) -> bool {
        self.is_library.get()
    }

    pub(super) fn new(function: Rc<Function>, loop_threshold: u32) -> Rc<Code> {
        let constants = function.constants.iter().map(|constant| match constant {
            Constant::Number(number) => Value::number(*number),
            Constant::String(units) => Key::from_units(units).into(),
        });
        let constants: Box<[Value]> = constants.collect();
        let key = |constant: &Value| {
            let name = constant.as_string()?;
            let is_reserved = name.units().first() == Some(&(RESERVED_PREFIX as u16));
            Some(if is_reserved { Key::of_name(name.units()) } else { Key::intern(name) })
        };
        Rc::new(Code {
            entry: Cell::new(ptr::null()),
            calls: Cell::new(0),
            loops: Cell::new(0),
            loop_threshold: Cell::new(loop_threshold),
            inlined_size: Cell::new(0),
            compiled: RefCell::default(),
            is_library: Cell::new(false),
            keys: constants.iter().map(key).collect(),
            constants,
            bigints: RefCell::default(),
            globals: function.constants.iter().map(|_| OnceCell::new()).collect(),
            children: function.children.iter().map(|_| OnceCell::new()).collect(),
            sites: OnceCell::new(),
            flow: OnceCell::new(),
            liveness: OnceCell::new(),
            entry_kinds: (0..function.entry_locals()).map(|_| Cell::default()).collect(),
            function,
        })
    }

    #[inline]
    pub fn constant(&self, id: ConstantId) -> &Value {
        &self.constants[id.0 as usize]
    }

    /// # Panics
    /// If the constant is no string. The verifier rules that out for an operation's name.
    #[inline]
    pub fn key(&self, id: ConstantId) -> &Key {
        self.keys[id.0 as usize].as_ref().expect("a name is a string constant")
    }

    /// The binding that this constant names.
    #[inline]
    pub fn global(&self, realm: &Realm, id: ConstantId) -> &Rc<Global> {
        self.globals[id.0 as usize].get_or_init(|| {
            realm.global(&Key::from_units(self.function.string(id).expect("a name is a string constant")))
        })
    }

    #[inline]
    pub fn child(&self, realm: &Realm, index: u32) -> &Rc<Code> {
        let index = index as usize;
        self.children[index].get_or_init(|| realm.load(self.function.children[index].clone()))
    }

    /// One for each instruction.
    #[inline]
    pub fn sites(&self) -> &[Site] {
        self.sites.get_or_init(|| self.function.code.iter().map(|_| Site::default()).collect())
    }

    #[inline]
    pub fn site(&self, pc: Pc) -> &Site {
        &self.sites()[pc as usize]
    }

    /// The most slots that a frame has: its locals, and its stack at the highest.
    #[inline]
    pub fn frame_size(&self) -> usize {
        (self.function.locals + self.flow().max_depth()) as usize
    }

    #[inline]
    pub fn flow(&self) -> &Rc<Flow> {
        self.flow.get_or_init(|| Rc::new(Flow::of(&self.function)))
    }

    pub fn liveness(&self) -> &Rc<Liveness> {
        self.liveness.get_or_init(|| Rc::new(Liveness::of(&self.function)))
    }

    /// What the interpreter has seen in one of the locals that a call fills.
    pub fn entry_kinds(&self, local: usize) -> Kinds {
        self.entry_kinds.get(local).map_or(Kinds::NONE, Cell::get)
    }

    #[inline]
    pub fn observe_call(&self, locals: &[Value]) {
        self.calls.update(|calls| calls.saturating_add(1));
        for (kinds, local) in self.entry_kinds.iter().zip(locals) {
            kinds.update(|kinds| kinds | local.kind());
        }
    }

    /// Lets go of everything that was learned or compiled.
    pub(super) fn forget(&self) {
        self.entry.set(ptr::null());
        self.compiled.take();
        self.inlined_size.set(0);
        self.sites.get().into_iter().flatten().for_each(Site::forget);
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Code({})", self.function.name)
    }
}

/// Two codes are equal when they are the same one.
impl PartialEq for Code {
    fn eq(&self, other: &Code) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for Code {}
