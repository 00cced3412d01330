//! A counted graph's machine code, with all that it takes to run it and to prove it.
//!
//! The runtime acts on the [`Records`], so they are proved along with the bytes. The [`Hints`] only guide the
//! proof. The [`Addresses`] are the runtime's own word, as a graph's linkage is.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{BlockId, FunctionId, ObjectId, Repr, ShapeId, Text, ValueId};
use crate::names::named_enum;

/// The name of the stage that is the machine code.
pub const X64: &str = "x64";

/// Where a `Call` from native code enters. A `Construct` enters at the first byte.
pub const CALL_ENTRY: usize = 16;
/// The bytes before that entry hold the unit's address, for Rust to find.
pub const UNIT_ADDRESS: Range<usize> = CALL_ENTRY - 8..CALL_ENTRY;

/// Not values. In place of a result, they say that there is an exception, or that a callee did not run.
pub const THREW: u64 = 0;
pub const DECLINED: u64 = 1;

/// How many last references can be put aside before they must be handed over. They follow a count of their bytes.
pub const ASIDE_VALUES: usize = 128;
pub const ASIDE_BYTES: usize = 8 * ASIDE_VALUES;

#[derive(Clone, Debug, Default)]
pub struct MachineCode {
    /// The instructions, and then their literals. They run at any address that is a multiple of 64.
    pub bytes: Vec<u8>,
    pub records: Records,
    pub hints: Hints,
    pub addresses: Addresses,
}

/// Eight bytes that a running function has to itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Storage {
    General(u8),
    /// The low half of an XMM register.
    Float(u8),
    /// This many bytes above the bottom of the frame.
    Frame(i32),
}

/// Where an exit finds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    In(Storage),
    /// The arguments object, which is made on demand from the entry slots at this offset.
    Arguments(i32),
    /// Wherever this value is, which is the same one.
    Same(ValueId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    pub value: ValueId,
    pub location: Location,
    pub repr: Repr,
    /// An int32's bits are to be read as unsigned. Only a planted fault says so.
    pub is_unsigned: bool,
}

/// A value that the exit reads and that is not among its inputs, or the shared ones, is a constant or a
/// folded condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exit {
    pub at: ValueId,
    pub inputs: Box<[Input]>,
}

#[derive(Clone, Debug, Default)]
pub struct Records {
    /// The offset of a function of the address of the entry slots.
    pub rust_entry: usize,
    /// How many slots that function reads. With two entries, the last says which is meant.
    pub entry_slots: u32,
    /// From the bottom of the frame to the return address.
    pub frame_bytes: i32,
    /// Where flushed variable 0 is. The others follow.
    pub variables_offset: i32,
    /// By the number that the code gives when it leaves.
    pub exits: Vec<Exit>,
    /// Values that are in the frame for as long as any exit may want them.
    pub shared_inputs: IndexMap<ValueId, Input, FxBuildHasher>,
}

impl Records {
    pub fn entry_offset(&self, slot: u32) -> i32 {
        self.frame_bytes + 8 + 8 * slot as i32
    }
}

/// What a register or a slot holds between two instructions of the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    Nothing,
    Bits(u64),
    Value(ValueId),
    /// The address of the elements of the typed array that this guard has passed.
    Elements(ValueId),
    /// The second result of this division.
    Quotient(ValueId),
}

#[derive(Clone, Debug, Default)]
pub struct BlockHint {
    pub start: usize,
    /// Where its phis are. The head of a cycle lists all that is live, but for the shared inputs.
    pub contents: Vec<(Storage, Content)>,
    /// At the head of a cycle, whether the realm's float arrays are known to be private.
    pub floats_are_private: bool,
}

/// An instruction's *span* is its code, with its rare paths. It starts where the one before it ends.
#[derive(Clone, Debug, Default)]
pub struct SpanHint {
    /// A terminator's span ends where its successors start.
    pub end: usize,
    pub results: SmallVec<[(Storage, Content); 1]>,
}

#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// The offset at which the entries meet, with every entry slot filled.
    pub body: usize,
    pub blocks: FxHashMap<BlockId, BlockHint>,
    /// An instruction that has none has no code of its own.
    pub spans: FxHashMap<ValueId, SpanHint>,
    /// The floats that may be a NaN with a payload.
    pub payloads: FxHashSet<ValueId>,
    /// Whether the arguments object is made only on demand.
    pub defers_arguments: bool,
}

named_enum! {
    /// The Rust functions that native code calls. `spec/machine-code.md` has their contracts.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Helper {
        Operate = "operate",
        OperateRarely = "operate_rarely",
        GetProperty = "get_property",
        Call = "call",
        Construct = "construct",
        NewArray = "new_array",
        NewClosure = "new_closure",
        NewHoles = "new_holes",
        MakeArguments = "make_arguments",
        Throw = "throw",
        IsCatchable = "is_catchable",
        Catch = "catch",
        Poll = "poll",
        HandOverAside = "hand_over_aside",
        Replenish = "replenish",
        GrowSlots = "grow_slots",
        GrowElements = "grow_elements",
        Flatten = "flatten",
        StringsEqual = "strings_equal",
        Truncate = "truncate",
        Remainder = "remainder",
        Math = "math",
        Leave = "leave",
        CheckInterrupt = "check_interrupt",
    }
}

impl Helper {
    /// The one for `poll` or for `check_interrupt`.
    pub(crate) fn for_poll(opcode: super::Opcode) -> Helper {
        if opcode.info().frees { Helper::Poll } else { Helper::CheckInterrupt }
    }
}

/// Something whose address may be in the code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Realm,
    Unit,
    Aside,
    FreeLists,
    ArrayShape,
    Helper(Helper),
    Function(FunctionId),
    Object(ObjectId),
    /// The code of an object that is a closure.
    CodeOf(ObjectId),
    Shape(ShapeId),
    String(Text),
    Global(Text),
    /// What the runtime must know to carry out this instruction.
    Site(ValueId),
}

#[derive(Clone, Debug, Default)]
pub struct Addresses {
    pub symbols: IndexMap<Symbol, u64, FxBuildHasher>,
    /// Memory that only counts things, for statistics or to force guards. The code may do as it likes with it.
    pub counters: Vec<Range<u64>>,
    /// For an `instanceof`: a shape of functions, and the slot that it keeps the data property `prototype` in.
    pub prototype_slots: IndexMap<ValueId, (u64, u32), FxBuildHasher>,
}
