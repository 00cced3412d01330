//! The table of opcodes. The printer, parser, verifier, passes, evaluator, validator and back end all
//! read it. `docs/extending.md` says how to add a row.
//!
//! A row gives the name, the extra data, what each operand must be, the result, whatever sets the
//! opcode apart from a pure one, and what it needs to be safe. After `=>` comes its meaning, in
//! primitives, over operands in the representations that it wants:
//!
//! - `pure`: what it gives, or when it passes.
//! - `exact`: an int32 operation, as done in 64 bits. Its `Checks` say when it bails out.
//! - `heap`: as `pure`, and it may read or write the heap.
//! - `control`: it is about variables, phis, edges or the runtime's operations. Whatever runs a graph
//!   has a case for each [`Control`].
//!
//! The evaluator reads the meanings over real values and the validator over terms, so every
//! differential run also tests the definitions that proofs are about.

use super::heap::{HeapDomain, Location, New, is_appendable};
use super::meaning::{
    Domain, Exact, Meaning, compare_integers, compare_numbers, gives, has_callee, has_class, has_kind,
    passes_if, quotient, remainder, strict_equal, to_number, truthy, type_name, zero_by_negative,
};
use super::signature::{Control, Exits, Info, Operand::*, Ownership, Region, Semantics, Yields};
use super::{Data, DataKind, Need, Repr, term};
use crate::runtime::Kinds;

/// `guard_appendable` fails from this length on.
pub const APPEND_LIMIT: u32 = 1 << 24;
/// `new_holes` makes only arrays that are shorter than this.
pub(crate) const HOLES_LIMIT: u32 = 1 << 16;

const INT32: Yields = Yields::Fixed(Repr::Int32, Kinds::INT32);
const FLOAT64: Yields = Yields::Fixed(Repr::Float64, Kinds::NUMBER);
const FLOAT32: Yields = Yields::Fixed(Repr::Float32, Kinds::NUMBER);
const BOOL: Yields = Yields::Fixed(Repr::Bool, Kinds::BOOLEAN);
const ANYTHING: Yields = Yields::Fixed(Repr::Boxed, Kinds::ANY);
const STRING: Yields = Yields::Fixed(Repr::Boxed, Kinds::STRING);
const OBJECT: Yields = Yields::Fixed(Repr::Boxed, Kinds::OBJECT);
const CELL: Yields = Yields::Fixed(Repr::Boxed, Kinds::CELL);
const NOTHING: Yields = Yields::Nothing;
const VARIES: Yields = Yields::Varies;

/// The meaning in a row, if the row is of the sort that is asked for.
macro_rules! meaning_if {
    (pure pure $($row:tt)*) => { meaning_if!(@take $($row)*) };
    (exact exact $($row:tt)*) => { meaning_if!(@take $($row)*) };
    (heap heap $($row:tt)*) => { meaning_if!(@take $($row)*) };
    (@take $operands:ident [..] $meaning:expr) => { Some($meaning) };
    (@take $operands:ident [$($pattern:tt)*] $meaning:expr) => {{
        let &[$($pattern)*] = $operands else { return None };
        Some($meaning)
    }};
    ($($other:tt)*) => { None };
}

macro_rules! semantics {
    (pure) => {
        Semantics::Pure
    };
    (exact) => {
        Semantics::Pure
    };
    (heap) => {
        Semantics::Heap
    };
    (control $control:ident) => {
        Semantics::Control(Control::$control)
    };
}

macro_rules! opcodes {
    (|$d:ident, $data:ident, $operands:ident| $(
        $(#[doc = $doc:literal])*
        $opcode:ident $name:literal $kind:ident [$($operand:expr),*] -> $yields:ident $(.$rule:ident($($argument:expr),*))*
            => $semantics:ident $(($control:ident))? $([$($pattern:tt)*] $meaning:expr)?;
    )*) => {
        /// What an instruction does. [`Opcode::info`] has its row of the table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Opcode {
            $($(#[doc = $doc])* $opcode,)*
        }

        static TABLE: &[Info] = &[$(
            Info::new($name, concat!($($doc),*), DataKind::$kind, &[$($operand),*], $yields, semantics!($semantics $($control)?))
                $(.$rule($($argument),*))*,
        )*];

        impl Opcode {
            /// Every opcode, in the table's order.
            pub const ALL: &[Opcode] = &[$(Opcode::$opcode,)*];

            #[inline(always)]
            pub(super) fn pure_row<D: Domain>(self, $d: &mut D, $data: &Data, $operands: &[D::Term]) -> Option<Meaning<D::Term>> {
                match self {
                    $(Opcode::$opcode => meaning_if!(pure $semantics $operands $([$($pattern)*] $meaning)?),)*
                }
            }

            /// `None` unless the opcode takes [`Checks`](super::Checks). The operands are int32s.
            pub(crate) fn exact<D: Domain>(self, $d: &mut D, $operands: &[D::Term]) -> Option<Exact<D::Term>> {
                match self {
                    $(Opcode::$opcode => meaning_if!(exact $semantics $operands $([$($pattern)*] $meaning)?),)*
                }
            }

            pub(crate) fn heap_row<D: HeapDomain>(self, $d: &mut D, $data: &Data, $operands: &[D::Term]) -> Option<Meaning<D::Term>> {
                match self {
                    $(Opcode::$opcode => meaning_if!(heap $semantics $operands $([$($pattern)*] $meaning)?),)*
                }
            }
        }
    };
}

impl Opcode {
    /// Its row of the table.
    pub fn info(self) -> &'static Info {
        &TABLE[self as usize]
    }

    /// Whether it makes an object, an array, a cell or a closure.
    pub fn allocates(self) -> bool {
        self.info().writes == Region::Allocator
    }

    /// How it is written in `.ir` files.
    pub fn name(self) -> &'static str {
        self.info().name
    }
}

opcodes! {
    |d, data, operands|

    /// In no block. It takes whichever representation each use wants.
    Constant "constant" Constant [] -> VARIES.result(Ownership::Held) => control(Constant);
    /// A local that the call filled.
    Argument "argument" Index [] -> VARIES.pinned().result(Ownership::Held) => control(EntryValue);
    /// A slot of the interpreter's frame at the OSR entry.
    OsrValue "osr_value" Index [] -> VARIES.pinned().result(Ownership::Held) => control(EntryValue);
    /// The variable's value. In a threaded graph, its operand is the `set_local` or `local_phi` that it sees.
    GetLocal "get_local" Variable [] -> VARIES.pinned() => control(GetLocal);
    /// Assigns the variable.
    SetLocal "set_local" Variable [Any] -> NOTHING.pinned() => control(SetLocal);
    /// The variable's value where paths merge that may have left it different. In a threaded graph, its
    /// operands are what it sees on each.
    LocalPhi "local_phi" Variable [] -> VARIES.pinned() => control(LocalPhi);
    /// What the Upsilon in the predecessor just left sent to it.
    Phi "phi" Repr [] -> VARIES.pinned().result(Ownership::Owned) => control(Phi);
    /// Sends a value to a phi of the block that follows.
    Upsilon "upsilon" Phi [ByData] -> NOTHING.pinned().consumes_from(0) => control(Upsilon);
    /// Its operand. It gives each slot of the reference graph a value of its own.
    Copy "copy" None [Boxed] -> VARIES.passes_through() => pure [_] Meaning::NOTHING;
    /// Its operand, here and no earlier, so that its uses stay below the test that makes them safe.
    Pin "pin" Kinds [Any] -> VARIES.pinned().passes_through().needs(Need::KindsInData)
        => pure [_] Meaning::NOTHING;
    /// Nothing. It carries a resume point in the reference graph.
    Nop "nop" None [] -> NOTHING => pure [] Meaning::NOTHING;
    /// Lets the runtime interrupt a loop, and free what was released.
    Poll "poll" None [] -> NOTHING.pinned().frees() => control(Poll);
    /// Adds one to the value's count, if it has one.
    Retain "retain" None [Boxed] -> NOTHING.pinned() => control(Count);
    /// Gives up one count. Nothing is freed before the next `poll` or `generic`.
    Release "release" None [Boxed] -> NOTHING.pinned().consumes_from(0) => control(Count);

    /// The runtime's operation, on any operands. With two successors it ends its block: the first
    /// gets its result, and the second, which starts with `catch`, its exception.
    Generic "generic" Operation [] -> VARIES.variadic().writes(Region::All).frees().result(Ownership::Owned)
        => control(Generic);
    /// The exception that led to this block.
    Catch "catch" None [] -> ANYTHING.pinned().result(Ownership::Owned) => control(Catch);
    /// Goes to its successor.
    Jump "jump" None [] -> NOTHING.ends_block(1) => control(Jump);
    /// Goes to its first successor if the operand is true, else to its second.
    Branch "branch" None [Bool] -> NOTHING.ends_block(2) => control(Branch);
    /// Goes to its first successor if the graph was entered by a call, and to its second after OSR.
    EntrySwitch "entry_switch" None [] -> NOTHING.ends_block(2) => control(EntrySwitch);
    /// Leaves the compiled function with a value.
    Return "return" None [Boxed] -> NOTHING.ends_block(0).consumes_from(0) => control(Return);
    /// Leaves the compiled function with an exception.
    Throw "throw" None [Boxed] -> NOTHING.ends_block(0).consumes_from(0) => control(Throw);
    /// Always bails out.
    Bailout "bailout" None [] -> NOTHING.ends_block(0).guard() => control(Bailout);

    /// The operand is of these kinds. An int32, a number or a boolean comes out unboxed.
    GuardType "guard_type" Kinds [Boxed] -> VARIES.guard().passes_through()
        => pure [a] passes_if(has_kind(d, &a, *data.kinds()));
    /// The number is an int32, and not -0.
    GuardInt32 "guard_int32" None [Float64] -> INT32.guard().passes_through()
        => pure [a] passes_if(term!(d, (HasKind<[Kinds::INT32]> (BoxNumber a))));
    /// The int32 is not negative, so it is the same read as unsigned.
    GuardNonNegative "guard_non_negative" None [Int32] -> INT32.guard().passes_through()
        => pure [a] passes_if(term!(d, (Not (Less a [I32(0)]))));
    /// The first operand is below the second, both read as unsigned.
    GuardBounds "guard_bounds" None [Int32, Int32] -> INT32.guard().passes_through()
        => pure [index, length] passes_if(term!(d, (Below index length)));
    /// The operand is true.
    GuardTrue "guard_true" None [Bool] -> NOTHING.guard() => pure [a] passes_if(a);
    /// The operand is false.
    GuardFalse "guard_false" None [Bool] -> NOTHING.guard() => pure [a] passes_if(term!(d, (Not a)));
    /// The operand is an object with one of these shapes.
    GuardShape "guard_shape" Shapes [Boxed] -> OBJECT.guard().passes_through().reads(Region::Shapes)
        => heap [a] passes_if(d.has_shape(a, data.shapes()));
    /// The operand is an object of this class.
    GuardClass "guard_class" Class [Boxed] -> OBJECT.guard().passes_through()
        => pure [a] passes_if(has_class(d, &a, *data.class()));
    /// The operand is a function with this code.
    GuardCallee "guard_callee" Callee [Boxed] -> OBJECT.guard().passes_through()
        => pure [a] passes_if(has_callee(d, &a, *data.callee()));
    /// The operand is this very object.
    GuardObject "guard_object" Object [Boxed] -> OBJECT.guard().passes_through()
        => pure [a] passes_if(term!(d, (Same a {d.object(*data.object())})));
    /// Filling a hole in the array is an ordinary store.
    GuardPlain "guard_plain" None [Boxed] -> OBJECT.guard().passes_through().reads(Region::Attributes).needs(Need::Array)
        => heap [array] passes_if(d.read(Location::Plain(array)));
    /// The array is plain, all its elements are dense, and there are fewer than 2^24.
    GuardAppendable "guard_appendable" None [Boxed] -> OBJECT.guard().passes_through().reads(Region::Lengths).needs(Need::Array)
        => heap [array] passes_if(is_appendable(d, array));
    /// The global can be assigned.
    GuardWritable "guard_writable" Global [] -> NOTHING.guard().reads(Region::Attributes)
        => heap [] passes_if(d.read(Location::Writable(data.global())));
    /// The stack limit leaves room for this many inlined frames.
    GuardStack "guard_stack" Index [] -> NOTHING.guard() => heap [] passes_if(d.has_stack_room(*data.index()));

    /// The same value, boxed.
    Box "box" None [Any] -> VARIES.converts(Repr::Boxed) => pure [_] Meaning::NOTHING;
    /// The same value.
    AsInt32 "as_int32" None [Any] -> VARIES.converts(Repr::Int32).needs(Need::Fits(Repr::Int32))
        => pure [_] Meaning::NOTHING;
    /// The same value.
    AsFloat64 "as_float64" None [Any] -> VARIES.converts(Repr::Float64).needs(Need::Fits(Repr::Float64))
        => pure [_] Meaning::NOTHING;
    /// The same value.
    AsFloat32 "as_float32" None [Any] -> VARIES.converts(Repr::Float32).needs(Need::Fits(Repr::Float32))
        => pure [_] Meaning::NOTHING;
    /// The same value.
    AsBool "as_bool" None [Any] -> VARIES.converts(Repr::Bool).needs(Need::Fits(Repr::Bool))
        => pure [_] Meaning::NOTHING;
    /// JavaScript's ToNumber.
    ToNumber "to_number" None [Boxed] -> FLOAT64.needs(Need::Kinds(Kinds::NUMERIC))
        => pure [a] gives(to_number(d, &a));
    /// JavaScript's ToInt32.
    Truncate "truncate" None [Float64] -> INT32 => pure [a] gives(term!(d, (ToInt32 a)));
    /// Rounds to single precision.
    Fround "fround" None [Float64] -> FLOAT32 => pure [a] gives(term!(d, (Narrow a)));
    /// Rounds into 0..=255, ties to even, as a `Uint8ClampedArray` does.
    Clamp "clamp" None [Float64] -> INT32 => pure [a] gives(term!(d, (Clamp a)));
    /// The operand's bits, read as unsigned.
    Unsigned "unsigned" None [Int32] -> FLOAT64
        => pure [a] gives(term!(d, (Whole (ZeroExtend a) [Bool(false)])));
    /// 1 or 0.
    BoolToInt32 "bool_to_int32" None [Bool] -> INT32 => pure [a] gives(term!(d, (Ite a [I32(1)] [I32(0)])));

    /// Wraps.
    AddI32 "add_i32" Checks [Int32, Int32] -> INT32.checked().commutative()
        => exact [a, b] Exact::of(term!(d, (Add (SignExtend a) (SignExtend b))));
    /// Wraps.
    SubI32 "sub_i32" Checks [Int32, Int32] -> INT32.checked()
        => exact [a, b] Exact::of(term!(d, (Sub (SignExtend a) (SignExtend b))));
    /// Wraps. The exact result is -0 when it is zero and an operand is negative.
    MulI32 "mul_i32" Checks [Int32, Int32] -> INT32.checked().commutative()
        => exact [a, b] Exact::of(term!(d, (Mul (SignExtend a) (SignExtend b))))
            .negative_zero_if(term!(d, (Or {zero_by_negative(d, a, b)} {zero_by_negative(d, b, a)})));
    /// Rounds toward zero and wraps; 0 if the divisor is 0. The exact result is -0 for 0 over a negative.
    DivI32 "div_i32" Checks [Int32, Int32] -> INT32.checked()
        => exact [a, b] quotient(d, a, b);
    /// Has the dividend's sign; 0 if the divisor is 0. The exact result is -0 when it is zero and
    /// the dividend is negative.
    RemI32 "rem_i32" Checks [Int32, Int32] -> INT32.checked()
        => exact [a, b] remainder(d, a, b);
    /// One division with two results. The first is that of `rem_i32`, with its checks.
    DivRemI32 "div_rem_i32" Checks [Int32, Int32] -> INT32.checked().pinned() => exact [a, b] remainder(d, a, b);
    /// The second result of its operand, a `div_rem_i32`: that of `div_i32`, with its checks.
    Quotient "quotient" Checks [Int32, Int32] -> INT32.checked().second_result_of(Opcode::DivRemI32)
        => exact [a, b] quotient(d, a, b);
    /// Wraps. The exact result is -0 for 0.
    NegI32 "neg_i32" Checks [Int32] -> INT32.checked()
        => exact [a] Exact::of(term!(d, (Sub [I64(0)] (SignExtend a)))).negative_zero_if(term!(d, [Bool(true)]));
    /// Wraps.
    AbsI32 "abs_i32" Checks [Int32] -> INT32.checked()
        => exact [a] Exact::of(term!(d, (Ite (Less (SignExtend a) [I64(0)]) (Sub [I64(0)] (SignExtend a)) (SignExtend a))));
    /// Bitwise.
    And "and" None [Int32, Int32] -> INT32.arithmetic().commutative()
        => pure [a, b] gives(term!(d, (BitAnd a b)));
    /// Bitwise.
    Or "or" None [Int32, Int32] -> INT32.arithmetic().commutative() => pure [a, b] gives(term!(d, (BitOr a b)));
    /// Bitwise.
    Xor "xor" None [Int32, Int32] -> INT32.arithmetic().commutative()
        => pure [a, b] gives(term!(d, (BitXor a b)));
    /// By the count's low five bits.
    Shl "shl" None [Int32, Int32] -> INT32.arithmetic() => pure [a, b] gives(term!(d, (Shl a b)));
    /// By the count's low five bits, keeping the sign.
    Sar "sar" None [Int32, Int32] -> INT32.arithmetic() => pure [a, b] gives(term!(d, (Sar a b)));
    /// By the count's low five bits, filling with zeros. The result is the bits, read as signed.
    Shr "shr" None [Int32, Int32] -> INT32.arithmetic() => pure [a, b] gives(term!(d, (Shr a b)));
    /// Counts leading zeros.
    Clz "clz" None [Int32] -> INT32 => pure [a] gives(term!(d, (Clz a)));
    /// Signed.
    MinI32 "min_i32" None [Int32, Int32] -> INT32.commutative()
        => pure [a, b] gives(term!(d, (Ite (Less a b) a b)));
    /// Signed.
    MaxI32 "max_i32" None [Int32, Int32] -> INT32.commutative()
        => pure [a, b] gives(term!(d, (Ite (Less a b) b a)));
    /// Signed.
    CompareI32 "compare_i32" Comparison [Int32, Int32] -> BOOL
        => pure [a, b] gives(compare_integers(d, *data.comparison(), a, b));

    /// IEEE 754.
    AddF64 "add_f64" None [Float64, Float64] -> FLOAT64.arithmetic().commutative().narrows_to(Opcode::AddF32)
        => pure [a, b] gives(term!(d, (FAdd a b)));
    /// IEEE 754.
    SubF64 "sub_f64" None [Float64, Float64] -> FLOAT64.arithmetic().narrows_to(Opcode::SubF32)
        => pure [a, b] gives(term!(d, (FSub a b)));
    /// IEEE 754.
    MulF64 "mul_f64" None [Float64, Float64] -> FLOAT64.arithmetic().commutative().narrows_to(Opcode::MulF32)
        => pure [a, b] gives(term!(d, (FMul a b)));
    /// IEEE 754.
    DivF64 "div_f64" None [Float64, Float64] -> FLOAT64.arithmetic().narrows_to(Opcode::DivF32)
        => pure [a, b] gives(term!(d, (FDiv a b)));
    /// JavaScript's `%`.
    RemF64 "rem_f64" None [Float64, Float64] -> FLOAT64.arithmetic() => pure [a, b] gives(term!(d, (FRem a b)));
    /// Flips the sign.
    NegF64 "neg_f64" None [Float64] -> FLOAT64.arithmetic().narrows_to(Opcode::NegF32)
        => pure [a] gives(term!(d, (FNeg a)));
    /// Clears the sign.
    AbsF64 "abs_f64" None [Float64] -> FLOAT64.narrows_to(Opcode::AbsF32) => pure [a] gives(term!(d, (FAbs a)));
    /// IEEE 754.
    SqrtF64 "sqrt_f64" None [Float64] -> FLOAT64.narrows_to(Opcode::SqrtF32)
        => pure [a] gives(term!(d, (FSqrt a)));
    /// `Math.min`: NaN wins, and -0 is below 0.
    MinF64 "min_f64" None [Float64, Float64] -> FLOAT64.commutative()
        => pure [a, b] gives(term!(d, (FMin a b)));
    /// `Math.max`: NaN wins, and -0 is below 0.
    MaxF64 "max_f64" None [Float64, Float64] -> FLOAT64.commutative()
        => pure [a, b] gives(term!(d, (FMax a b)));
    /// `floor`, `ceil`, `round`, `trunc`, `sign`, or an approximated function of one number.
    Math1 "math1" Intrinsic [Float64] -> FLOAT64 => pure [a] gives(term!(d, (Math<[*data.intrinsic()]> a)));
    /// `pow` or `atan2`.
    Math2 "math2" Intrinsic [Float64, Float64] -> FLOAT64
        => pure [a, b] gives(term!(d, (Math<[*data.intrinsic()]> a b)));
    /// IEEE 754.
    CompareF64 "compare_f64" Comparison [Float64, Float64] -> BOOL
        => pure [a, b] gives(compare_numbers(d, *data.comparison(), a, b));

    /// IEEE 754, in single precision.
    AddF32 "add_f32" None [Float32, Float32] -> FLOAT32.arithmetic().commutative()
        => pure [a, b] gives(term!(d, (FAdd a b)));
    /// IEEE 754, in single precision.
    SubF32 "sub_f32" None [Float32, Float32] -> FLOAT32.arithmetic() => pure [a, b] gives(term!(d, (FSub a b)));
    /// IEEE 754, in single precision.
    MulF32 "mul_f32" None [Float32, Float32] -> FLOAT32.arithmetic().commutative()
        => pure [a, b] gives(term!(d, (FMul a b)));
    /// IEEE 754, in single precision.
    DivF32 "div_f32" None [Float32, Float32] -> FLOAT32.arithmetic() => pure [a, b] gives(term!(d, (FDiv a b)));
    /// Flips the sign.
    NegF32 "neg_f32" None [Float32] -> FLOAT32.arithmetic() => pure [a] gives(term!(d, (FNeg a)));
    /// Clears the sign.
    AbsF32 "abs_f32" None [Float32] -> FLOAT32 => pure [a] gives(term!(d, (FAbs a)));
    /// IEEE 754, in single precision.
    SqrtF32 "sqrt_f32" None [Float32] -> FLOAT32 => pure [a] gives(term!(d, (FSqrt a)));

    /// JavaScript's ToBoolean.
    Truthy "truthy" None [Any] -> BOOL => pure [a] gives(truthy(d, &a));
    /// The opposite.
    Not "not" None [Bool] -> BOOL => pure [a] gives(term!(d, (Not a)));
    /// Whether the operand is of these kinds.
    HasType "has_type" Kinds [Boxed] -> BOOL => pure [a] gives(has_kind(d, &a, *data.kinds()));
    /// Whether the operand is an object with one of these shapes.
    HasShape "has_shape" Shapes [Boxed] -> BOOL.reads(Region::Shapes)
        => heap [a] gives(d.has_shape(a, data.shapes()));
    /// Whether the operand is an object of this class.
    HasClass "has_class" Class [Boxed] -> BOOL => pure [a] gives(has_class(d, &a, *data.class()));
    /// Whether the operand is a function with this code.
    HasCallee "has_callee" Callee [Boxed] -> BOOL => pure [a] gives(has_callee(d, &a, *data.callee()));
    /// JavaScript's `===`.
    StrictEqual "strict_equal" None [Boxed, Boxed] -> BOOL.commutative()
        => pure [a, b] gives(strict_equal(d, a, b));
    /// JavaScript's `typeof`.
    Typeof "typeof" None [Boxed] -> STRING.result(Ownership::Held) => pure [a] gives(type_name(d, &a));
    /// The string's length, in UTF-16 units.
    StringLength "string_length" None [Boxed] -> INT32.needs(Need::Kinds(Kinds::STRING))
        => pure [a] gives(term!(d, (StringLength a)));
    /// The string's unit at the index.
    CharCode "char_code" None [Boxed, Int32] -> INT32.needs(Need::StringIndex)
        => pure [a, b] gives(term!(d, (CharCode a b)));
    /// How many elements it has.
    TypedLength "typed_length" None [Boxed] -> INT32.needs(Need::TypedArray)
        => pure [a] gives(term!(d, (TypedLength a)));
    /// One of a closure's cells.
    Capture "capture" Index [Boxed] -> CELL.result(Ownership::Borrowed).needs(Need::Capture)
        => pure [a] gives(term!(d, (Capture<[*data.index()]> a)));

    /// The property's value, or its getter.
    LoadSlot "load_slot" Field [Boxed] -> ANYTHING.loads(Region::Field).needs(Need::Field)
        => heap [object] gives(d.read(Location::Field(object, data.field())));
    /// Overwrites the property's value.
    StoreSlot "store_slot" Field [Boxed, Boxed] -> NOTHING.writes(Region::Field).consumes_from(1).needs(Need::Field)
        => heap [object, value] { d.write(Location::Field(object, data.field()), value); Meaning::NOTHING };
    /// Moves the object to this shape, and stores its new last property.
    AddSlot "add_slot" Shape [Boxed, Boxed] -> NOTHING.writes(Region::Transition).consumes_from(1).needs(Need::ParentShape)
        => heap [object, value] { d.add_property(object, *data.shape(), value); Meaning::NOTHING };
    /// The cell's content.
    LoadCell "load_cell" None [Boxed] -> ANYTHING.loads(Region::Cells).needs(Need::Kinds(Kinds::CELL))
        => heap [cell] gives(d.read(Location::Cell(cell)));
    /// Overwrites the cell's content.
    StoreCell "store_cell" None [Boxed, Boxed] -> NOTHING.writes(Region::Cells).consumes_from(1).needs(Need::Kinds(Kinds::CELL))
        => heap [cell, value] { d.write(Location::Cell(cell), value); Meaning::NOTHING };
    /// The binding's value, which is magic unless the global is an initialized data property.
    LoadGlobal "load_global" Global [] -> ANYTHING.loads(Region::Global)
        => heap [] gives(d.read(Location::Global(data.global())));
    /// Overwrites the binding's value.
    StoreGlobal "store_global" Global [Boxed] -> NOTHING.writes(Region::Global).consumes_from(0)
        => heap [value] { d.write(Location::Global(data.global()), value); Meaning::NOTHING };
    /// The bits of `length`, which is unsigned.
    ArrayLength "array_length" None [Boxed] -> INT32.reads(Region::Lengths).needs(Need::Array)
        => heap [array] gives(d.read(Location::ArrayLength(array)));
    /// How many elements are dense.
    DenseLength "dense_length" None [Boxed] -> INT32.reads(Region::Lengths).needs(Need::Array)
        => heap [array] gives(d.read(Location::DenseLength(array)));
    /// May be a hole.
    LoadElement "load_element" None [Boxed, Int32] -> ANYTHING.loads(Region::Elements).needs(Need::DenseIndex)
        => heap [array, index] gives(d.read(Location::Element(array, index)));
    /// Overwrites the element, or the hole.
    StoreElement "store_element" None [Boxed, Int32, Boxed] -> NOTHING.writes(Region::Elements).consumes_from(2).needs(Need::DenseIndex)
        => heap [array, index, value] { d.write(Location::Element(array, index), value); Meaning::NOTHING };
    /// Adds an element, and one to both lengths.
    Append "append" None [Boxed, Boxed] -> NOTHING.writes(Region::Growth).consumes_from(1).needs(Need::Appendable)
        => heap [array, value] { d.append(array, value); Meaning::NOTHING };
    /// A `Uint32Array` gives its bits.
    LoadTyped "load_typed" Class [Boxed, Int32] -> VARIES.reads(Region::Bytes).needs(Need::TypedIndex)
        => heap [array, index] gives(d.read(Location::Typed(*data.class(), array, index)));
    /// Stores an integer's low bits, in a clamped array too.
    StoreTyped "store_typed" Class [Boxed, Int32, ByData] -> NOTHING.writes(Region::Bytes).needs(Need::TypedIndex)
        => heap [array, index, element] { d.write(Location::Typed(*data.class(), array, index), element); Meaning::NOTHING };

    /// An object with no properties.
    NewObject "new_object" Shape [] -> OBJECT.allocates().needs(Need::EmptyShape)
        => heap [] gives(d.allocate(New::Object(*data.shape()), &[]));
    /// Only a descriptor: an ordinary object of this shape, with its operands in its slots.
    VirtualObject "virtual_object" Shape [] -> OBJECT.variadic().pinned() => control(Descriptor);
    /// An array of its operands.
    NewArray "new_array" None [] -> OBJECT.variadic().allocates()
        => heap [..] gives(d.allocate(New::Array, operands));
    /// A cell that holds the operand.
    NewCell "new_cell" None [Boxed] -> CELL.allocates() => heap [value] gives(d.allocate(New::Cell, &[value]));
    /// A closure of this child of the function at its site.
    NewClosure "new_closure" Index [] -> OBJECT.variadic().allocates().needs(Need::Cells)
        => heap [..] gives(d.allocate(New::Closure(*data.index()), operands));
    /// An array of this many holes.
    NewHoles "new_holes" None [Boxed] -> OBJECT.allocates().needs(Need::ShortLength)
        => heap [length] gives(d.allocate(New::Holes, &[length]));

    /// Lets the runtime interrupt a loop, and frees nothing.
    CheckInterrupt "check_interrupt" None [] -> NOTHING.pinned().unwinds() => control(Poll);
    /// Overwrites a value that has no count to give up.
    ReplaceSlot "replace_slot" Field [Boxed, Boxed] -> NOTHING.writes(Region::Field).consumes_from(1).needs(Need::UncountedField)
        => heap [object, value] { d.write(Location::Field(object, data.field()), value); Meaning::NOTHING };
}

impl Opcode {
    /// Whether it is `phi` or `local_phi`.
    pub fn is_phi(self) -> bool {
        matches!(self, Opcode::Phi | Opcode::LocalPhi)
    }

    /// Whether it bails out when its condition fails, whatever its data.
    pub fn is_guard(self) -> bool {
        self.info().exits == Exits::Guard
    }

    /// The opcode that moves a value, unchanged, into this representation.
    pub fn conversion_to(repr: Repr) -> Opcode {
        match repr {
            Repr::Boxed => Opcode::Box,
            Repr::Int32 => Opcode::AsInt32,
            Repr::Float64 => Opcode::AsFloat64,
            Repr::Float32 => Opcode::AsFloat32,
            Repr::Bool => Opcode::AsBool,
        }
    }
}
