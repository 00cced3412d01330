//! The x86-64 back end: from a counted graph to code that runs. `docs/native-code.md` is its manual.
//!
//! `plan` decides what needs code and `order` lays the blocks out. `emit` lists operands for regalloc2,
//! through `listing`, and then writes the bytes with `encode`, for `pages` to load. At run time Rust
//! comes in by `entry`, and the code goes out by `helpers` and `exit`.

mod bare_stores;
mod disassemble;
mod emit;
mod encode;
mod entry;
mod exit;
mod helpers;
mod linked;
mod listing;
mod machine;
mod order;
mod pages;
mod plan;
mod registers;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::num::NonZeroU32;
use std::rc::Rc;

use crate::ir::{BlockId, Entry, Form, Graph, ValueId};
use crate::optimizer::Fault;
use crate::runtime::{FrameState, Realm, Throw, Value};
pub use entry::call_installed;
use linked::Linked;
pub use machine::Machine;
use pages::Pages;

/// Where a `Call` from native code enters a unit. A `Construct` enters at its first byte.
const CALL_ENTRY: usize = 16;

/// Makes guards fail although their conditions hold. That must never change what a program does, so it
/// tests what no proof reaches: that each exit knows where its values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Forcing {
    /// Each guard of each compilation fails the nth time that it is reached.
    Each(NonZeroU32),
    /// Of all the guards that run, every nth fails.
    Every(NonZeroU32),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BackendOptions {
    /// Runs regalloc2's checker.
    pub check_allocation: bool,
    /// Makes the code keep the counters of its [`Machine`].
    pub counters: bool,
    pub forcing: Option<Forcing>,
    pub fault: Option<Fault>,
}

#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    #[error("no memory for code: {0}")]
    Memory(#[from] std::io::Error),
    /// A fault of the back end's, or of the graph's.
    #[error("{0}")]
    Broken(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BailoutCause {
    /// The guess was wrong.
    Failed,
    /// See [`Forcing`].
    Forced,
    /// The graph may be right, but its code was made while the realm's float arrays were private.
    Outdated,
}

pub struct Bailout<'a> {
    pub graph: &'a Graph,
    /// How this activation was entered.
    pub way_in: Entry,
    pub at: ValueId,
    pub cause: BailoutCause,
    /// Outermost first, or the post-condition that was false.
    pub frames: Result<Vec<FrameState>, String>,
}

/// Carries on from a bailout. What it gives is what the native code's caller gets.
pub type OnBailout = Box<dyn Fn(&Realm, Bailout) -> Result<Value, Throw>>;

/// What the bytes from some offset on are for.
#[derive(Clone, Copy)]
enum Note {
    Part(&'static str),
    /// Eight bytes that are no code.
    Address,
    Block(BlockId),
    Inst(ValueId),
    OutOfLine(Option<ValueId>),
}

/// One compiled graph. It must outlive its activations, and must not run once its realm is gone.
pub struct Unit {
    graph: Graph,
    linked: Linked,
    options: BackendOptions,
    on_bailout: OnBailout,
    /// Set last, since the code holds the unit's address.
    loaded: OnceCell<Loaded>,
}

struct Loaded {
    pages: Pages,
    code: std::ops::Range<usize>,
    rust_entry: *const u8,
    entry_slots: usize,
    stack_bytes: usize,
    exits: Vec<exit::Exit>,
    shared_record: exit::SharedRecord,
    notes: Vec<(usize, Note)>,
}

impl Loaded {
    fn code(&self) -> &[u8] {
        &self.pages[self.code.clone()]
    }
}

/// Whether this machine can run what [`compile`] makes.
pub fn is_supported() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("sse4.1");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Compiles a verified graph. The code is only as safe as the graph: nothing checks an opcode's needs.
pub fn compile(
    realm: &Realm,
    machine: &Rc<Machine>,
    graph: Graph,
    options: BackendOptions,
    on_bailout: OnBailout,
) -> Result<Rc<Unit>, CompileError> {
    if graph.form != Form::Counted {
        return Err(CompileError::Broken(format!("a graph of form {:?} reached the back end", graph.form)));
    }
    let linked = Linked::new(realm, machine, &graph, options.forcing);
    let unit = Rc::new(Unit { graph, linked, options, on_bailout, loaded: OnceCell::new() });
    let emit::Emitted {
        bytes,
        code_bytes,
        rust_entry,
        entry_slots,
        frame_bytes,
        exits,
        shared_record,
        notes,
    } = emit::emit(&unit)?;
    // If every unit began a page, their hot first lines would all compete for one set of the caches.
    let start = machine.units.replace(machine.units.get() + 1) * 37 % 64 * 64;
    let (pages, code) = (Pages::load(&bytes, start)?, start..start + code_bytes);
    let rust_entry = pages[start + rust_entry..].as_ptr();
    let stack_bytes = frame_bytes + 8 * entry_slots;
    unit.loaded.get_or_init(|| Loaded {
        pages,
        code,
        rust_entry,
        entry_slots,
        stack_bytes,
        exits,
        shared_record,
        notes,
    });
    Ok(unit)
}

impl Unit {
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The machine code, where it runs.
    pub fn code(&self) -> &[u8] {
        self.loaded().code()
    }

    #[inline]
    fn loaded(&self) -> &Loaded {
        self.loaded.get().expect("`compile` loads the code")
    }

    /// Only for use while the unit runs.
    #[inline]
    fn realm(&self) -> &Realm {
        // SAFETY: a realm stays where it is, and outlives the code that runs in it.
        unsafe { &*std::ptr::with_exposed_provenance(self.linked.realm_address) }
    }
}
