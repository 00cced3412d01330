//! What a compilation is asked to do, and what a pass may ask while it runs.

use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Fault;
use crate::bytecode::Pc;
use crate::ir::{BailoutKind, Graph, Site};
use crate::runtime::{Code, Kinds, Realm};

/// Whether a guess of this kind has failed before, at this pc of this code.
pub type Failures<'a> = &'a dyn Fn(&Rc<Code>, Pc, BailoutKind) -> bool;

/// One compilation that the engine asks for.
pub struct Request<'a> {
    /// Where the shapes, prototypes and globals that the profile names live.
    pub realm: &'a Realm,
    /// The function, with its profile.
    pub code: Rc<Code>,
    /// The loop to enter at. `None` compiles the entry for calls.
    pub osr: Option<OsrRequest>,
    /// The guesses that must not be made again.
    pub failures: Failures<'a>,
    /// Whether code that has never run becomes a bailout.
    pub prune: bool,
}

/// A request to enter the function in the middle of a loop.
#[derive(Clone, Debug)]
pub struct OsrRequest {
    /// The loop hint.
    pub pc: Pc,
    /// The kind of each slot of the frame that is waiting to enter.
    pub slots: Vec<Kinds>,
    /// Whether an entry for calls would be of use too.
    pub may_serve_calls: bool,
}

/// The compilation was given up, on request or as too large. Nothing outside its graph has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the compilation was cancelled")]
pub struct Cancelled;

/// What a pass may ask about the compilation that it is part of.
///
/// The default suits a graph that was read from a file: it has no history, and is never cancelled.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    #[cfg(feature = "internals")]
    #[doc(hidden)]
    pub request: Option<&'a Request<'a>>,
    #[cfg(not(feature = "internals"))]
    pub(crate) request: Option<&'a Request<'a>>,
    pub(crate) fault: Option<Fault>,
    pub(crate) cancel: Option<&'a AtomicBool>,
}

impl<'a> Context<'a> {
    /// The default, but cancelled once the flag is set.
    #[cfg(feature = "internals")]
    pub fn cancelled_by(flag: &'a AtomicBool) -> Context<'a> {
        Context { cancel: Some(flag), ..Context::default() }
    }

    /// Fails once the compilation has been cancelled. A pass calls this about once a block, and hands
    /// the error on.
    pub fn poll(&self) -> Result<(), Cancelled> {
        if self.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) { Err(Cancelled) } else { Ok(()) }
    }

    /// Whether to make this mistake on purpose.
    pub(crate) fn fault(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    /// Whether earlier code bailed out at this site for this reason.
    pub fn failed_before(&self, graph: &Graph, site: Site, kind: BailoutKind) -> bool {
        self.request.is_some_and(|request| {
            (request.failures)(graph.linkage.live_code(graph.frames[site.frame].function), site.pc, kind)
        })
    }

    /// The kind of a slot of the frame that is waiting at the OSR entry.
    pub fn osr_slot(&self, index: u32) -> Option<Kinds> {
        self.request?.osr.as_ref()?.slots.get(index as usize).copied()
    }
}
