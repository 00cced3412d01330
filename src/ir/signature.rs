//! The columns of the opcode table.

use super::{DataKind, Need, Opcode, Repr};
use crate::names::named_enum;
use crate::runtime::Kinds;

named_enum! {
    /// The representation that an operand must have once conversions are inserted. Until then any will
    /// do, and the validator proves that the value fits.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Operand {
        Boxed = "boxed",
        Int32 = "int32",
        Float64 = "float64",
        Float32 = "float32",
        Bool = "bool",
        /// Taken as it is.
        Any = "any",
        /// That of the Upsilon's phi, or of the typed array's elements.
        ByData = "by_data",
    }
}

/// What an opcode gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yields {
    /// No result.
    Nothing,
    /// Always a value of these kinds, in this representation.
    Fixed(Repr, Kinds),
    /// Depends on the data or the operands: see `typing.rs`.
    Varies,
}

/// When an opcode may bail out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exits {
    /// It has no resume point.
    Never,
    /// When its condition fails, and whenever else it likes.
    Guard,
    /// When its data asks for a check.
    IfChecked,
}

/// Who keeps a result alive, if it is of a counted kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// The caller or the compiled code, for the whole activation.
    Held,
    /// The heap, until the next instruction that may free.
    Borrowed,
    /// It comes with a count, which something must consume.
    Owned,
}

named_enum! {
    /// A part of the heap. With an instruction's data, it gives alias classes: see `effects.rs`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Region {
        Nothing = "nothing",
        Shapes = "shapes",
        Field = "field",
        /// Two shapes and a field.
        Transition = "transition",
        Cells = "cells",
        Global = "global",
        /// What only a generic operation changes.
        Attributes = "attributes",
        Lengths = "lengths",
        Elements = "elements",
        /// Lengths and elements.
        Growth = "growth",
        Bytes = "bytes",
        Allocator = "allocator",
        All = "all",
    }
}

/// What it takes to run an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Semantics {
    /// Its operands alone.
    Pure,
    /// The heap too.
    Heap,
    /// The state of the running graph, or the runtime's generic operations.
    Control(Control),
}

/// The opcodes that have no meaning in primitives. Whatever runs a graph has a case for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Control {
    Constant,
    Descriptor,
    EntryValue,
    GetLocal,
    SetLocal,
    LocalPhi,
    Phi,
    Upsilon,
    Poll,
    /// It changes a reference count, which no script can see.
    Count,
    Generic,
    Catch,
    Jump,
    Branch,
    EntrySwitch,
    Return,
    Throw,
    Bailout,
}

/// One row of the opcode table.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Info {
    /// How it is written in `.ir` files.
    pub name: &'static str,
    /// What it does, in words.
    pub meaning: &'static str,
    /// What it carries besides its operands.
    pub data: DataKind,
    /// The representation that it wants of each operand.
    pub operands: &'static [Operand],
    /// Takes any number of boxed operands.
    pub variadic: bool,
    /// Its result.
    pub yields: Yields,
    /// The result is the same JavaScript value as the first operand, and shares its count.
    pub passes_through: bool,
    /// The representation that it moves its operand into, if that is all it does.
    pub converts_to: Option<Repr>,
    /// When it may bail out.
    pub exits: Exits,
    /// May leave the function with an exception.
    pub unwinds: bool,
    /// May free what the heap held. Whatever does also unwinds.
    pub frees: bool,
    /// Stays where it is, and is never merged with an equal instruction.
    pub pinned: bool,
    /// How many successors it has, if it always ends a block.
    pub successors: Option<usize>,
    /// The part of the heap that it reads.
    pub reads: Region,
    /// The part of the heap that it may change.
    pub writes: Region,
    /// Who keeps its result alive.
    pub ownership: Ownership,
    /// Takes over one count of each operand from this index on. It borrows the others.
    pub consumes_from: usize,
    /// Its two operands may be swapped.
    pub commutative: bool,
    /// Stands for one of JavaScript's arithmetic or bitwise operators.
    pub arithmetic: bool,
    /// The opcode that gives the rounded result when the operands are float32s.
    pub float32: Option<Opcode>,
    /// It names the second result of its one operand, which has this opcode. `operands` are that one's.
    pub second_result_of: Option<Opcode>,
    /// What must hold for it to be safe. Nothing checks that at run time.
    pub needs: Option<Need>,
    pub(crate) semantics: Semantics,
}

impl Info {
    pub(super) const fn new(
        name: &'static str,
        meaning: &'static str,
        data: DataKind,
        operands: &'static [Operand],
        yields: Yields,
        semantics: Semantics,
    ) -> Info {
        Info {
            name,
            meaning,
            data,
            operands,
            variadic: false,
            yields,
            passes_through: false,
            converts_to: None,
            exits: Exits::Never,
            unwinds: false,
            frees: false,
            pinned: false,
            successors: None,
            reads: Region::Nothing,
            writes: Region::Nothing,
            ownership: Ownership::Borrowed,
            consumes_from: usize::MAX,
            commutative: false,
            arithmetic: false,
            float32: None,
            second_result_of: None,
            needs: None,
            semantics,
        }
    }

    pub(super) const fn needs(self, need: Need) -> Info {
        Info { needs: Some(need), ..self }
    }

    pub(super) const fn variadic(self) -> Info {
        Info { variadic: true, ..self }
    }

    pub(super) const fn passes_through(self) -> Info {
        Info { passes_through: true, ..self }
    }

    pub(super) const fn converts(self, repr: Repr) -> Info {
        Info { converts_to: Some(repr), passes_through: true, ..self }
    }

    pub(super) const fn guard(self) -> Info {
        Info { exits: Exits::Guard, ..self }
    }

    pub(super) const fn checked(self) -> Info {
        Info { exits: Exits::IfChecked, arithmetic: true, ..self }
    }

    pub(super) const fn frees(self) -> Info {
        Info { frees: true, ..self.unwinds() }
    }

    pub(super) const fn unwinds(self) -> Info {
        Info { unwinds: true, ..self }
    }

    pub(super) const fn pinned(self) -> Info {
        Info { pinned: true, ..self }
    }

    pub(super) const fn ends_block(self, successors: usize) -> Info {
        Info { successors: Some(successors), pinned: true, ..self }
    }

    pub(super) const fn reads(self, reads: Region) -> Info {
        Info { reads, ..self }
    }

    pub(super) const fn loads(self, reads: Region) -> Info {
        Info { reads, ownership: Ownership::Borrowed, ..self }
    }

    pub(super) const fn writes(self, writes: Region) -> Info {
        Info { writes, pinned: true, ..self }
    }

    pub(super) const fn allocates(self) -> Info {
        self.writes(Region::Allocator).result(Ownership::Owned).consumes_from(0)
    }

    pub(super) const fn result(self, ownership: Ownership) -> Info {
        Info { ownership, ..self }
    }

    pub(super) const fn consumes_from(self, consumes_from: usize) -> Info {
        Info { consumes_from, ..self }
    }

    pub(super) const fn commutative(self) -> Info {
        Info { commutative: true, ..self }
    }

    pub(super) const fn arithmetic(self) -> Info {
        Info { arithmetic: true, ..self }
    }

    pub(super) const fn second_result_of(self, opcode: Opcode) -> Info {
        Info { second_result_of: Some(opcode), pinned: true, ..self }
    }

    pub(super) const fn narrows_to(self, narrow: Opcode) -> Info {
        Info { float32: Some(narrow), ..self }
    }
}
