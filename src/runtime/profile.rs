//! What has been seen at one instruction. It guides the optimizer, and proves nothing.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use smallvec::SmallVec;

use super::{CacheEntry, Class, Code, Intrinsic, Kinds, Object, Shape, Value};

/// A site that sees more receiver shapes than this is megamorphic.
pub const MAX_CACHE_ENTRIES: usize = 4;

/// A call of more closures' codes than this has no list of them.
const MAX_TARGETS: usize = 4;
const MAX_OPERAND_SHAPES: usize = 8;

/// Things that a site has seen at least once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub enum Event {
    Executed = 1 << 0,
    Taken = 1 << 1,
    NotTaken = 1 << 2,
    /// An index that is negative or past the end, other than an append.
    OutOfBounds = 1 << 3,
    /// A read of a hole among the dense elements, or a store into one.
    Hole = 1 << 4,
    /// A store just past the dense elements.
    Append = 1 << 5,
    /// More receiver shapes than the cache holds. It keeps the first ones.
    Megamorphic = 1 << 6,
    /// An access to an object that no cache entry can describe, an array's `length` included.
    Uncacheable = 1 << 7,
    Threw = 1 << 8,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Code(Rc<Code>),
    Intrinsic(Intrinsic),
    /// Any other built-in, or a bound function.
    Other,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Callee {
    #[default]
    None,
    /// `function` is there if it was always the same object.
    One {
        target: Target,
        function: Option<Object>,
    },
    Many,
}

impl Callee {
    #[inline]
    fn observe(&mut self, value: &Value) {
        match self {
            Callee::Many => {}
            Callee::One { function: Some(known), .. } if known.as_value().bits() == value.bits() => {}
            _ => self.widen(value),
        }
    }

    fn widen(&mut self, value: &Value) {
        let Some(function) = value.as_function() else {
            return *self = Callee::Many;
        };
        let intrinsic = || function.intrinsic().map_or(Target::Other, Target::Intrinsic);
        let target = function.code().map_or_else(intrinsic, Target::Code);
        *self = match self {
            Callee::None => Callee::One { target, function: Some(function.clone()) },
            Callee::One { target: known, .. } if *known == target && target != Target::Other => {
                Callee::One { target, function: None }
            }
            _ => Callee::Many,
        };
    }
}

#[derive(Default)]
pub(super) struct Detail {
    pub entries: SmallVec<[CacheEntry; 1]>,
    callee: Callee,
    forwarded: Callee,
    /// The code of each callee. It stops growing at one too many, or at a `None`, which is a callee that is
    /// no closure.
    targets: Vec<Option<Rc<Code>>>,
    /// The shapes of the first operand. It stops growing at one too many.
    operand_shapes: Vec<Shape>,
}

impl Detail {
    #[inline]
    fn observe_callee(&mut self, value: &Value) {
        if !matches!(&self.callee, Callee::One { function: Some(known), .. } if known.as_value().bits() == value.bits())
        {
            self.list_target(value);
            self.callee.observe(value);
        }
    }

    fn list_target(&mut self, value: &Value) {
        if self.targets.len() <= MAX_TARGETS && !self.targets.contains(&None) {
            let code = value.as_object().and_then(Object::code);
            if !self.targets.contains(&code) {
                self.targets.push(code);
            }
        }
    }
}

#[derive(Default)]
pub struct Site {
    operands: [Cell<Kinds>; 3],
    result: Cell<Kinds>,
    events: Cell<u16>,
    /// For `NewObject`, how many slots to make room for, or zero until that is known.
    pub(super) literal_size: Cell<u8>,
    /// A bit for each class.
    classes: Cell<u32>,
    detail: OnceCell<Box<RefCell<Detail>>>,
}

impl Site {
    #[inline(always)]
    pub fn saw(&self, event: Event) -> bool {
        self.events.get() & event as u16 != 0
    }

    pub fn executed(&self) -> bool {
        self.saw(Event::Executed)
    }

    /// The kinds of one of the first three operands. For `Call` and `Construct`, of the arguments.
    pub fn operand(&self, index: usize) -> Kinds {
        self.operands.get(index).map_or(Kinds::NONE, Cell::get)
    }

    pub fn result(&self) -> Kinds {
        self.result.get()
    }

    /// The class of the objects whose property or element was accessed, if they all had one. For a call,
    /// that of `this`.
    pub fn receiver_class(&self) -> Option<Class> {
        let classes = self.classes.get();
        classes.is_power_of_two().then(|| Class::ALL[classes.ilog2() as usize])
    }

    /// The inline cache. At `CreateThis` and `InstanceOf` it is that of the function's `prototype`.
    pub fn cache(&self) -> Vec<CacheEntry> {
        self.detail().map(|detail| detail.borrow().entries.to_vec()).unwrap_or_default()
    }

    /// The receiver shapes in the inline cache.
    pub fn shapes(&self) -> Vec<Shape> {
        let Some(detail) = self.detail() else { return Vec::new() };
        detail.borrow().entries.iter().map(|entry| entry.shape.clone()).collect()
    }

    /// At `GetPrototype` or `InstanceOf`, the shapes of the objects that were asked about, if they were few.
    pub fn operand_shapes(&self) -> Option<Vec<Shape>> {
        let shapes = self.detail().map(|detail| detail.borrow().operand_shapes.clone()).unwrap_or_default();
        (shapes.len() <= MAX_OPERAND_SHAPES).then_some(shapes)
    }

    /// The function at a call, a construction, `CreateThis` or `InstanceOf`.
    pub fn callee(&self) -> Callee {
        self.detail().map(|detail| detail.borrow().callee.clone()).unwrap_or_default()
    }

    /// The code of every callee, if they were all closures, and few.
    pub fn targets(&self) -> Option<Vec<Rc<Code>>> {
        let targets = &self.detail()?.borrow().targets;
        if targets.len() <= MAX_TARGETS { targets.iter().cloned().collect() } else { None }
    }

    /// Where the callee was `call` or `apply`, the function that it went on to.
    pub fn forwarded_callee(&self) -> Callee {
        self.detail().map(|detail| detail.borrow().forwarded.clone()).unwrap_or_default()
    }

    #[inline(always)]
    pub fn note(&self, event: Event) {
        self.events.update(|events| events | event as u16);
    }

    #[inline(always)]
    pub fn observe_operand(&self, index: usize, kinds: Kinds) {
        self.operands[index].update(|seen| seen | kinds);
    }

    #[inline(always)]
    pub fn observe_result(&self, kinds: Kinds) {
        self.result.update(|seen| seen | kinds);
    }

    #[inline(always)]
    pub fn observe_class(&self, class: Class) {
        self.classes.update(|classes| classes | 1 << class as u8);
    }

    #[inline]
    pub fn observe_callee(&self, callee: &Value) {
        self.detail_or_new().borrow_mut().observe_callee(callee);
    }

    pub fn observe_operand_shape(&self, operand: &Value) {
        let Some(object) = operand.as_object() else { return };
        let shapes = &mut self.detail_or_new().borrow_mut().operand_shapes;
        if shapes.len() <= MAX_OPERAND_SHAPES && !shapes.iter().any(|shape| object.has_shape(shape)) {
            shapes.push(object.shape());
        }
    }

    pub fn observe_forwarded_callee(&self, callee: &Value) {
        self.detail_or_new().borrow_mut().forwarded.observe(callee);
    }

    #[inline(always)]
    pub(super) fn detail(&self) -> Option<&RefCell<Detail>> {
        self.detail.get().map(Box::as_ref)
    }

    #[inline]
    pub(super) fn detail_or_new(&self) -> &RefCell<Detail> {
        self.detail.get_or_init(Box::default)
    }

    /// Lets go of every shape, object and code.
    pub(super) fn forget(&self) {
        self.detail().map(RefCell::take);
    }
}
