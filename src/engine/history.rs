//! What the engine remembers of one function, and when it thinks the function worth compiling.
//!
//! Warmth is counted in trips round loops, and a call is worth several. Each bailout or failed
//! compilation asks for more warmth before the next attempt. So no function is ever given up on, and the
//! number of its compilations grows only with the logarithm of its running time. A large graph waits longer
//! still: a long `switch` goes on reaching new cases for a while, and each would cost a compilation of it all.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::bytecode::{FunctionKind, Pc};
use crate::evaluator::Program;
use crate::ir::{BailoutKind, Graph, Repr};
use crate::native::Unit;
use crate::runtime::{Code, Kinds, MAX_CACHE_ENTRIES, Value};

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
    /// Code with two entries serves this many calls, or more if it is large. The function is then compiled for
    /// calls alone, which knows the values that its loop starts with.
    pub shared_calls: u32,
    /// After a bailout, a graph waits one more warm-up for each this many instructions.
    pub instructions_per_warm_up: usize,
}

impl Thresholds {
    pub const DEFAULT: Thresholds = Thresholds {
        calls: 60,
        trips_per_call: 16,
        trips: 400,
        own_trips: 12,
        shared_calls: 60,
        instructions_per_warm_up: 256,
    };
    /// For a run in which a compilation costs its proof too, and nothing depends on when it happens.
    pub const WITH_PROOFS: Thresholds =
        Thresholds { calls: 600, trips: 4000, own_trips: 100, shared_calls: 600, ..Thresholds::DEFAULT };
    pub const EAGER: Thresholds = Thresholds {
        calls: 1,
        trips_per_call: u32::MAX,
        trips: 0,
        own_trips: 1,
        shared_calls: 2,
        instructions_per_warm_up: usize::MAX,
    };

    pub fn shared_calls_for(&self, graph: &Graph) -> u32 {
        let warm_ups = (graph.insts.len() / self.instructions_per_warm_up) as u32;
        self.shared_calls.saturating_mul(1 + 2 * warm_ups.saturating_mul(warm_ups))
    }

    /// Whether the function is warm, or has a loop that is, whose code may take calls too.
    #[inline]
    pub fn may_have_code(&self, code: &Code) -> bool {
        self.warmth(code) >= self.calls || code.loops.get() > self.trips
    }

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

impl Compiled {
    pub fn graph(&self) -> &Graph {
        match self {
            Compiled::Graph(program) => program.graph(),
            Compiled::Native(unit) => unit.graph(),
        }
    }
}

/// One way into a function: by a call, or at one of its loops.
#[derive(Default)]
pub struct EntryState {
    /// The code, and the number of the compilation that made it.
    pub installed: Option<(Compiled, u32)>,
    /// The warmth, or for a loop the number of times that it has asked, at which to compile it.
    pub due: u32,
    pub asked: u32,
    /// How many more calls its code is to serve, if that has two entries.
    pub shared_calls_left: u32,
    /// Twice the number of times that the warm-up has doubled.
    half_doublings: u32,
    /// How many bailouts have gone into pruned code.
    unreached: u32,
}

/// Why an entry has no code, and must be compiled again.
#[derive(Clone, Copy)]
pub enum RetryReason {
    /// A guess failed that had not failed before. The next compilation will be a better one.
    Bailout(BailoutKind),
    /// Nothing suggests that the next compilation will fare better.
    NoProgress,
}

impl EntryState {
    pub fn may_prune(&self) -> bool {
        self.unreached < MAX_UNREACHED
    }

    /// Gives the factor by which the next warm-up is longer than the first.
    pub fn back_off(&mut self, reason: RetryReason) -> u32 {
        if let RetryReason::Bailout(BailoutKind::Unreached) = reason {
            self.unreached += 1;
        }
        self.half_doublings += match reason {
            RetryReason::Bailout(_) => 1,
            RetryReason::NoProgress => 4,
        };
        1 << (self.half_doublings / 2).min(24)
    }
}

#[derive(Default)]
pub struct History {
    pub call: RefCell<EntryState>,
    pub loops: RefCell<FxHashMap<Pc, EntryState>>,
    /// The guesses that have failed in this function's bytecode, wherever it was inlined, each with the
    /// number of compilations that there had been when it first did.
    pub failures: RefCell<FxHashMap<(Pc, BailoutKind), u32>>,
    /// How many shapes a site had cached when its second guess of them last failed.
    shapes_at_failure: RefCell<FxHashMap<Pc, usize>>,
    /// The post-conditions of the last exit that was taken, for the function's own frame.
    pub post_conditions: RefCell<Vec<(u32, Kinds)>>,
    /// No entry is compiled below this warmth.
    pub paused_until: Cell<u32>,
    /// Native code that is no longer entered, and may still have frames on the stack.
    pub retired: RefCell<Vec<Rc<Unit>>>,
    /// The function's place in the statistics.
    pub stats: Cell<Option<usize>>,
}

/// The guesses that have failed in this function's bytecode, in no order.
pub fn failed_guesses(code: &Code) -> Vec<(Pc, BailoutKind)> {
    History::find(code).map(|history| history.failures.borrow().keys().copied().collect()).unwrap_or_default()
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

    /// Gives the number of the latest compilation when this guess first failed. A site may guess its shapes again
    /// for as long as each failure adds one to its cache.
    pub fn note_failure(&self, code: &Code, pc: Pc, reason: BailoutKind, serial: u32) -> u32 {
        if reason == BailoutKind::RevisedShape {
            let shapes = code.site(pc).shapes().len();
            if self.shapes_at_failure.borrow_mut().insert(pc, shapes) != Some(shapes)
                && (1..MAX_CACHE_ENTRIES).contains(&shapes)
            {
                return serial;
            }
        }
        *self.failures.borrow_mut().entry((pc, reason)).or_insert(serial)
    }

    /// The kinds to expect in a frame that waits to enter a loop. Optimized code keeps no profile, so what
    /// it knew at its last exit is all that there is of what it saw. A number that is whole just now may
    /// have been a double there.
    pub fn expected_kinds(&self, slots: &[Value]) -> Vec<Kinds> {
        let mut expected: Vec<Kinds> = slots.iter().map(Value::kind).collect();
        for &(slot, known) in self.post_conditions.borrow().iter() {
            if let Some(kinds) = expected.get_mut(slot as usize)
                && kinds.within(known)
                && Repr::for_kinds(known) != Repr::Boxed
            {
                *kinds = known;
            }
        }
        expected
    }

    /// Whether the code for this loop should take calls too. With a second loop it would be compiled again
    /// with all that comes before that one.
    pub fn wants_call_entry(&self, code: &Code, pc: Pc) -> bool {
        let was_compiled =
            |(other, entry): (&Pc, &EntryState)| *other != pc && (entry.installed.is_some() || entry.due > 0);
        code.function.kind != FunctionKind::Script
            && self.call.borrow().installed.is_none()
            && !self.loops.borrow().iter().any(was_compiled)
    }

    #[inline]
    pub fn with_entry<T>(&self, osr: Option<Pc>, action: impl FnOnce(&mut EntryState) -> T) -> T {
        match osr {
            None => action(&mut self.call.borrow_mut()),
            Some(pc) => action(self.loops.borrow_mut().entry(pc).or_default()),
        }
    }
}
