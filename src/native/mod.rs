//! The back end: from a counted graph to code that runs. `docs/native-code.md` is its manual.
//!
//! `plan` decides what needs code and `order` lays the blocks out. Only `x64` knows the processor: it gives
//! the bytes, for `pages` to load. At run time Rust comes in by `entry`, and the code goes out by `helpers`
//! and `exit`.

// Where there is no native code, nothing calls on what would serve it.
#![cfg_attr(not(all(target_arch = "x86_64", unix)), allow(dead_code))]

mod assembly;
mod bare_stores;
mod entry;
mod exit;
mod generic;
mod helpers;
mod linked;
mod machine;
mod order;
mod pages;
mod plan;
#[cfg(all(test, target_arch = "x86_64", unix))]
mod tests;
// Windows has another calling convention, and wants a probe of each page of a large frame.
#[cfg(all(target_arch = "x86_64", unix))]
mod x64;

use std::cell::OnceCell;
use std::num::NonZeroU32;
use std::rc::Rc;

use crate::ir::machine_code::{MachineCode, Records};
use crate::ir::{BlockId, Entry, Form, Graph, ValueId};
use crate::optimizer::Fault;
use crate::runtime::{FrameState, Realm, Throw, Value};
pub use entry::call_installed;
use linked::Linked;
pub use machine::Machine;
use pages::Pages;
#[cfg(all(target_arch = "x86_64", unix))]
use x64 as target;

#[cfg(not(all(target_arch = "x86_64", unix)))]
mod target {
    pub fn is_supported() -> bool {
        false
    }

    pub fn emit(_: &super::Unit) -> Result<super::Emitted, super::CompileError> {
        Err(super::CompileError::Broken("there is no back end for this machine".to_owned()))
    }
}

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
    /// Gives the code the hints and the addresses that its proof needs.
    pub describes: bool,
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
    has_few_entry_slots: bool,
    /// Set last, since the code holds the unit's address.
    loaded: OnceCell<Loaded>,
}

struct Emitted {
    code: MachineCode,
    /// Where the instructions end, and the literals follow.
    code_bytes: usize,
    notes: Vec<(usize, Note)>,
}

struct Loaded {
    pages: Pages,
    /// Where in them the bytes start.
    start: usize,
    /// Without its bytes.
    emitted: Emitted,
}

impl Loaded {
    #[inline]
    fn bytes(&self) -> &[u8] {
        &self.pages[self.start..]
    }
}

/// Whether this machine can run what [`compile`] makes.
pub fn is_supported() -> bool {
    target::is_supported()
}

/// Compiles a verified graph. The code is only as safe as the graph: nothing checks an opcode's needs.
///
/// `edit` may change the code before it is loaded, which is how the validator of machine code is tested.
pub fn compile(
    realm: &Realm,
    machine: &Rc<Machine>,
    graph: Graph,
    options: BackendOptions,
    on_bailout: OnBailout,
    edit: impl FnOnce(&Graph, &mut MachineCode),
) -> Result<Rc<Unit>, CompileError> {
    if graph.form != Form::Counted {
        return Err(CompileError::Broken(format!("a graph of form {:?} reached the back end", graph.form)));
    }
    let linked = Linked::new(realm, machine, &graph, options.forcing);
    let has_few_entry_slots = entry::has_few_entry_slots(&graph);
    let unit =
        Rc::new(Unit { graph, linked, options, on_bailout, has_few_entry_slots, loaded: OnceCell::new() });
    let mut emitted = target::emit(&unit)?;
    if options.describes {
        emitted.code.addresses = unit.addresses();
    }
    edit(&unit.graph, &mut emitted.code);
    // If every unit began a page, their hot first lines would all compete for one set of the caches.
    let start = machine.units.replace(machine.units.get() + 1) * 37 % 64 * 64;
    let pages = Pages::load(&std::mem::take(&mut emitted.code.bytes), start)?;
    unit.loaded.get_or_init(|| Loaded { pages, start, emitted });
    Ok(unit)
}

impl Unit {
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The machine code, where it runs.
    pub fn code(&self) -> &[u8] {
        &self.loaded().bytes()[..self.loaded().emitted.code_bytes]
    }

    /// What is to be proved, with the very bytes that will run. It needs [`BackendOptions::describes`].
    pub fn machine_code(&self) -> MachineCode {
        MachineCode { bytes: self.loaded().bytes().to_vec(), ..self.loaded().emitted.code.clone() }
    }

    #[inline]
    fn records(&self) -> &Records {
        &self.loaded().emitted.code.records
    }

    fn address(&self) -> u64 {
        std::ptr::from_ref(self).expose_provenance() as u64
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
