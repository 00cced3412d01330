//! A realm: one global scope with its built-ins, and the state of the code that runs in it.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use rustc_hash::FxHashMap;

use super::builtins::{AGE_OF_FIRST_SCRIPT_GLOBAL, DynamicScripts, Library, Loops, Part};
use super::cache::SharedCache;
use super::heap::{self, Flavor, Watch};
use super::private_floats::PrivateFloats;
use super::promise::Jobs;
use super::regexp::Patterns;
use super::{
    Cause, Class, Code, Global, Host, HostOptions, JsString, Key, Names, Object, Prototypes, Shape, Shapes,
    Symbols, Throw, Tiers, Value,
};
use crate::bytecode::{Function, Pc};

/// The most JavaScript frames, inlined ones included.
pub const MAX_DEPTH: u32 = 10_000;
/// The stack that a thread needs to reach the limits on depth in any tier.
pub const STACK_BYTES: usize = 256 << 20;
/// Past this, an operation that can throw raises a `RangeError`.
pub const MAX_HEAP_BYTES: usize = 1 << 30;
/// Past this, the program is refused.
pub const HARD_MAX_HEAP_BYTES: usize = MAX_HEAP_BYTES + MAX_HEAP_BYTES / 2;

// The bits of `attention`, besides the heap's own.
const INTERRUPT: u8 = 2;
const RELEASE: u8 = 4;
const OVER_LIMIT: u8 = 8;
/// Stays set, so that every poll takes the slow path and is counted there.
const COUNT_WORK: u8 = 16;
/// The bits that [`Realm::check_interrupt`] attends to.
pub(super) const MAY_INTERRUPT: u8 = INTERRUPT | OVER_LIMIT | COUNT_WORK;
/// Few enough that the blocks are used again while they are still in the processor's cache.
const MAX_DEFERRED: usize = 64;

#[repr(C)]
pub struct Realm {
    /// How many JavaScript frames there are.
    pub depth: Cell<u32>,
    pub(super) attention: AtomicU8,
    pub(super) no_indexed_prototypes: Cell<bool>,
    pub(super) floats_are_private: Cell<bool>,
    pub(super) instanceof_is_ordinary: Cell<bool>,
    /// How many built-in and bound functions are running.
    pub(super) native_depth: Cell<u32>,
    /// How many arithmetic operations have run on boxed values, in the interpreter or by `operate`.
    pub generic_arithmetic: Cell<u64>,
    pub host: Host,
    pub names: Names,
    pub symbols: Symbols,
    pub prototypes: Prototypes,
    pub shapes: Shapes,
    pub global_object: Object,
    pub(super) globals: RefCell<FxHashMap<Key, Rc<Global>>>,
    pub(super) global_age: Cell<u64>,
    pub(super) library: Library,
    pub(super) private_floats: PrivateFloats,
    pub(super) shared_cache: SharedCache,
    /// The empty shapes that have no prototype to keep them.
    pub(super) bare_shapes: RefCell<Vec<Shape>>,
    pub(super) characters: Box<[OnceCell<JsString>; 256]>,
    /// `%ThrowTypeError%`.
    pub(super) thrower: OnceCell<Object>,
    pub(super) jobs: Jobs,
    pub(super) patterns: Patterns,
    pub(super) dynamic_scripts: DynamicScripts,
    pub(super) array_loops: Loops,
    /// What each tagged template gives its tag, by the address of its code and its pc.
    pub(super) templates: RefCell<FxHashMap<(usize, Pc), Value>>,
    /// Standard methods that are not implemented: each owner, its name, and theirs.
    pub(super) missing: RefCell<Vec<(Object, &'static str, &'static [&'static str])>>,
    /// The objects that `join` is in the middle of, so that a cyclic array ends.
    pub joining: RefCell<Vec<Object>>,
    /// Empty vectors, for the interpreter's frames.
    pub spare_frames: RefCell<Vec<Vec<Value>>>,
    deferred: RefCell<Vec<Value>>,
    work: Cell<u64>,
    work_limit: Cell<u64>,
    ran_out_of_memory: Cell<bool>,
    codes: RefCell<Vec<Rc<Code>>>,
    tiers: Rc<dyn Tiers>,
    watch: OnceCell<Arc<Watch>>,
    objects_before: usize,
    /// Last, so that it runs when every other field is gone.
    _collect: CollectOnDrop,
}

struct CollectOnDrop;

impl Drop for CollectOnDrop {
    fn drop(&mut self) {
        heap::collect_cycles();
    }
}

/// Stops a realm's script from any thread.
#[derive(Clone)]
pub struct Interrupter(Arc<Watch>);

impl Interrupter {
    /// From its next poll on, everything that the realm runs ends with [`Cause::Interrupted`].
    pub fn interrupt(&self) {
        self.0.raise(INTERRUPT);
    }

    /// From now on the realm counts its [work](Realm::work). That slows native code down, which then
    /// goes through the runtime for each call and each trip round a loop.
    pub fn start_counting_work(&self) {
        self.0.raise(COUNT_WORK);
    }
}

impl Realm {
    /// The realm must stay in its `Rc`: the heap and native code know its address.
    pub fn new(options: HostOptions, tiers: Rc<dyn Tiers>) -> Rc<Realm> {
        heap::collect_cycles();
        let objects_before = heap::live_objects();
        let (names, symbols) = (Names::new(), Symbols::new());
        let bare = Shape::root(Class::Ordinary, Flavor::Plain, None);
        let prototypes = Prototypes::new(bare.clone());
        let global_shape = Shape::root(Class::Global, Flavor::Plain, Some(&prototypes.object));
        let realm = Rc::new(Realm {
            depth: Cell::new(0),
            attention: AtomicU8::new(0),
            no_indexed_prototypes: Cell::new(true),
            floats_are_private: Cell::new(true),
            instanceof_is_ordinary: Cell::new(true),
            native_depth: Cell::new(0),
            generic_arithmetic: Cell::new(0),
            host: Host::new(options),
            shapes: Shapes::new(&prototypes, &names, &symbols),
            names,
            symbols,
            prototypes,
            global_object: Object::with_room(&global_shape, 0, 0),
            globals: RefCell::default(),
            global_age: Cell::new(AGE_OF_FIRST_SCRIPT_GLOBAL),
            library: Library::default(),
            private_floats: PrivateFloats::default(),
            shared_cache: SharedCache::new(),
            bare_shapes: RefCell::new(vec![bare]),
            characters: Box::new([const { OnceCell::new() }; 256]),
            thrower: OnceCell::new(),
            jobs: Jobs::default(),
            patterns: Patterns::default(),
            dynamic_scripts: DynamicScripts::default(),
            array_loops: Loops::default(),
            templates: RefCell::default(),
            missing: RefCell::default(),
            joining: RefCell::default(),
            spare_frames: RefCell::default(),
            deferred: RefCell::default(),
            work: Cell::new(0),
            work_limit: Cell::new(u64::MAX),
            ran_out_of_memory: Cell::new(false),
            codes: RefCell::default(),
            tiers,
            watch: OnceCell::new(),
            objects_before,
            _collect: CollectOnDrop,
        });
        // SAFETY: the byte stays in the `Rc`, and the realm withdraws the watch as it is dropped.
        realm.watch.get_or_init(|| unsafe { Watch::new(&realm.attention) });
        realm.require(Part::Core);
        // The library's own `Symbol.hasInstance` does not count.
        realm.instanceof_is_ordinary.set(true);
        realm
    }

    #[inline]
    pub fn tiers(&self) -> &dyn Tiers {
        &*self.tiers
    }

    /// New code for a function that has passed the verifier. The realm keeps it.
    pub fn load(&self, function: Rc<Function>) -> Rc<Code> {
        let code = Code::new(function, self.tiers.loop_threshold());
        self.codes.borrow_mut().push(code.clone());
        code
    }

    pub(super) fn load_for_library(&self, function: Rc<Function>) -> Rc<Code> {
        let code = self.load(function);
        code.is_library.set(true);
        code
    }

    /// All the code loaded so far, oldest first.
    pub fn codes(&self) -> Vec<Rc<Code>> {
        self.codes.borrow().clone()
    }

    /// Runs a verified script, with the global object as `this`, and then the jobs that are waiting.
    pub fn run_script(&self, script: Rc<Function>) -> Result<Value, Throw> {
        let result = self.run_code(&self.load(script))?;
        self.run_jobs()?;
        Ok(result)
    }

    pub(super) fn run_code(&self, script: &Rc<Code>) -> Result<Value, Throw> {
        let cells: Vec<Value> = (0..script.function.captures)
            .map(|_| super::VariableCell::new(Value::UNDEFINED).into())
            .collect();
        self.call(self.new_closure(script, &cells).as_value(), self.global_object.as_value(), &[])
    }

    pub fn interrupter(&self) -> Interrupter {
        Interrupter(self.watch.get().expect("a realm has a watch").clone())
    }

    pub fn clear_interrupt(&self) {
        self.attention.fetch_and(!INTERRUPT, Ordering::Relaxed);
    }

    /// The polls since [`Interrupter::start_counting_work`]: calls, jumps or trips round loops, and the steps
    /// of built-ins. No compiled tier makes many more than the interpreter does, however slow it is.
    pub fn work(&self) -> u64 {
        self.work.get()
    }

    /// Interrupts the script once its work is past the limit.
    pub fn limit_work(&self, limit: u64) {
        self.work_limit.set(limit);
    }

    /// Whether the heap has been full. Just when that happens depends on when garbage is freed, and so
    /// on the tier.
    pub fn ran_out_of_memory(&self) -> bool {
        self.ran_out_of_memory.get()
    }

    /// Whether no object that has been a prototype has had an indexed property.
    #[inline]
    pub fn has_no_indexed_prototypes(&self) -> bool {
        self.no_indexed_prototypes.get()
    }

    /// Takes last references from native code, which must not free anything, and frees them at a poll.
    #[inline]
    pub fn defer_releases(&self, values: impl Iterator<Item = Value>) {
        let mut deferred = self.deferred.borrow_mut();
        deferred.extend(values);
        if deferred.len() >= MAX_DEFERRED {
            self.attention.fetch_or(RELEASE, Ordering::Relaxed);
        }
    }

    /// A safe point: frees what is waiting, collects cycles if it is time, and notices an interrupt.
    /// Its error is never catchable. Call it in any loop that a script can make long.
    #[inline(always)]
    pub fn poll(&self) -> Result<(), Throw> {
        if self.attention.load(Ordering::Relaxed) != 0 { self.attend(false) } else { Ok(()) }
    }

    /// A safe point that may also raise a `RangeError`, if the heap is over its limit.
    #[inline(always)]
    pub fn poll_or_throw(&self) -> Result<(), Throw> {
        if self.attention.load(Ordering::Relaxed) != 0 { self.attend(true) } else { Ok(()) }
    }

    /// Whether a poll would do more than count itself.
    #[inline(always)]
    pub fn needs_attention(&self) -> bool {
        self.attention.load(Ordering::Relaxed) & !COUNT_WORK != 0
    }

    /// The part of a poll that frees nothing, for a loop that makes no garbage.
    pub fn check_interrupt(&self) -> Result<(), Throw> {
        let bits = self.attention.load(Ordering::Relaxed);
        if bits & COUNT_WORK != 0 {
            self.work.update(|work| work + 1);
        }
        if bits & INTERRUPT != 0 || bits & COUNT_WORK != 0 && self.work.get() > self.work_limit.get() {
            return Err(Throw::new(Cause::Interrupted));
        }
        if bits & OVER_LIMIT != 0 { self.check_hard_limit() } else { Ok(()) }
    }

    /// For after a string has been flattened, which a loop that never polls can do.
    pub fn notice_growth(&self) {
        if heap::heap_bytes() > HARD_MAX_HEAP_BYTES {
            self.attention.fetch_or(OVER_LIMIT, Ordering::Relaxed);
        }
    }

    fn check_hard_limit(&self) -> Result<(), Throw> {
        if heap::heap_bytes() <= HARD_MAX_HEAP_BYTES {
            return Ok(());
        }
        self.ran_out_of_memory.set(true);
        Err(Throw::refusal(format!("a heap of more than {} MiB", HARD_MAX_HEAP_BYTES >> 20)))
    }

    #[cold]
    fn attend(&self, may_throw: bool) -> Result<(), Throw> {
        if self.attention.load(Ordering::Relaxed) & COUNT_WORK != 0 {
            self.work.update(|work| work + 1);
            if self.work.get() > self.work_limit.get() {
                return Err(Throw::new(Cause::Interrupted));
            }
            if !self.needs_attention() {
                return Ok(());
            }
        }
        let mut bits = self.attention.fetch_and(INTERRUPT | COUNT_WORK, Ordering::Relaxed);
        if bits & INTERRUPT != 0 {
            return Err(Throw::new(Cause::Interrupted));
        }
        heap::drop_all(self.deferred.borrow_mut().drain(..));
        if heap::wants_collection() && heap::collect_what_is_due() == heap::Extent::Whole {
            self.check_hard_limit()?;
            bits = if heap::heap_bytes() > MAX_HEAP_BYTES { OVER_LIMIT } else { 0 };
        }
        if bits & OVER_LIMIT != 0 {
            if may_throw {
                self.ran_out_of_memory.set(true);
                return Err(self.range_error("out of memory"));
            }
            self.attention.fetch_or(OVER_LIMIT, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Throws a `RangeError` unless the heap has room for this many more bytes.
    pub fn check_room(&self, bytes: usize) -> Result<(), Throw> {
        let fits = || bytes <= MAX_HEAP_BYTES.saturating_sub(heap::heap_bytes());
        if !fits() {
            self.deferred.borrow_mut().clear();
            heap::collect_cycles();
        }
        if fits() {
            return Ok(());
        }
        // What would not fit even in an empty heap is refused in every tier alike.
        if bytes <= MAX_HEAP_BYTES {
            self.ran_out_of_memory.set(true);
        }
        Err(self.range_error("out of memory"))
    }

    fn forget(&self) {
        self.codes().iter().for_each(|code| code.forget());
        self.shared_cache.clear();
        self.array_loops.forget();
        self.deferred.borrow_mut().clear();
    }

    /// How many objects are alive, once every cache, profile and piece of compiled code is dropped and
    /// cycles are collected. It is the same in every tier. No script may be running, and any other realm
    /// of this thread must be as it was when this one was made.
    pub fn live_objects(&self) -> usize {
        self.forget();
        heap::collect_cycles();
        heap::live_objects().saturating_sub(self.objects_before + self.library.late_objects())
    }
}

impl Drop for Realm {
    fn drop(&mut self) {
        self.watch.get().inspect(|watch| watch.withdraw());
        // The collector cannot see through code or bindings, so cycles through them are cut here.
        self.forget();
        self.globals.borrow().values().for_each(|global| global.clear());
    }
}

/// Runs `body` on a stack of [`STACK_BYTES`].
pub fn with_big_stack<T>(body: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES - (16 << 20), STACK_BYTES, body)
}
