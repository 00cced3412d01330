//! What the engine remembers of one function, and when it thinks the function worth compiling.
//!
//! Warmth is counted in trips round loops, and a call is worth several. Each setback, such as a bailout,
//! asks for more warmth before the next attempt. So no function is ever given up on, and the number of
//! its compilations grows only with the logarithm of its running time.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::bytecode::Pc;
use crate::evaluator::Program;
use crate::ir::BailoutKind;
use crate::runtime::Code;
use crate::x64::Unit;

/// After this many bailouts into pruned code, an entry is compiled whole.
const MAX_UNREACHED: u32 = 5;

#[derive(Clone, Copy)]
pub struct Thresholds {
    /// A function is compiled after this many calls.
    pub calls: u32,
    /// A call counts for this many trips round the function's loops.
    pub trips_per_call: u32,
    /// A loop is compiled once its function has made this many trips,
    pub trips: u32,
    /// and it has itself made this many more, so that it has a profile.
    pub own_trips: u32,
}

impl Thresholds {
    pub const DEFAULT: Thresholds = Thresholds { calls: 60, trips_per_call: 16, trips: 400, own_trips: 12 };
    pub const EAGER: Thresholds = Thresholds { calls: 1, trips_per_call: u32::MAX, trips: 0, own_trips: 1 };

    #[inline]
    pub fn warmth(&self, code: &Code) -> u32 {
        code.calls.get().saturating_add(code.loops.get() / self.trips_per_call)
    }
}

#[derive(Clone)]
pub enum Compiled {
    Graph(Rc<Program>),
    Native(Rc<Unit>),
}

/// One way into a function: by a call, or at one of its loops.
#[derive(Default)]
pub struct Entry {
    /// The code, and the number of the compilation that made it.
    pub installed: Option<(Compiled, u32)>,
    /// The warmth, or for a loop the number of times that it has asked, at which to compile it.
    pub due: u32,
    pub asked: u32,
    setbacks: u32,
    unreached: u32,
}

#[derive(Clone, Copy)]
pub enum Setback {
    /// A guess failed that had not failed before. The next compilation will be a better one.
    Bailout(BailoutKind),
    /// Nothing suggests that the next compilation will fare better.
    NoProgress,
}

impl Entry {
    pub fn may_prune(&self) -> bool {
        self.unreached < MAX_UNREACHED
    }

    /// Gives the factor by which the next warm-up is longer than the first.
    pub fn suffer(&mut self, setback: Setback) -> u32 {
        self.unreached += u32::from(matches!(setback, Setback::Bailout(BailoutKind::Unreached)));
        self.setbacks += if let Setback::NoProgress = setback { 4 } else { 1 };
        1 << (self.setbacks / 2).min(24)
    }
}

#[derive(Default)]
pub struct History {
    pub call: RefCell<Entry>,
    pub loops: RefCell<FxHashMap<Pc, Entry>>,
    /// The guesses that have failed in this function's bytecode, wherever it was inlined, each with the
    /// number of compilations that there had been when it first did.
    pub failures: RefCell<FxHashMap<(Pc, BailoutKind), u32>>,
    /// Native code that is no longer entered, and may still have frames on the stack.
    pub retired: RefCell<Vec<Rc<Unit>>>,
    /// The function's place in the statistics.
    pub stats: Cell<Option<usize>>,
}

impl History {
    #[inline]
    pub fn find(code: &Code) -> Option<Rc<History>> {
        code.compiled.borrow().clone()?.downcast().ok()
    }

    pub fn of(code: &Code) -> Rc<History> {
        History::find(code).unwrap_or_else(|| {
            let history = Rc::new(History::default());
            code.compiled.replace(Some(history.clone()));
            history
        })
    }

    #[inline]
    pub fn with_entry<T>(&self, osr: Option<Pc>, action: impl FnOnce(&mut Entry) -> T) -> T {
        match osr {
            None => action(&mut self.call.borrow_mut()),
            Some(pc) => action(self.loops.borrow_mut().entry(pc).or_default()),
        }
    }
}
