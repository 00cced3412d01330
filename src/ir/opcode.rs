//! The opcode table, which the printer, parser, verifier, passes and back end all read.
//!
//! A row gives the name, the extra data, what each operand must be, the result, and whatever sets
//! the opcode apart from a pure one. "Needs" in a comment is a safety obligation: nothing checks it
//! at run time, and the validator proves it.

use super::signature::{Exits, Info, Operand::*, Ownership, Region, Yields};
use super::{DataKind, Repr};
use crate::runtime::Kinds;

/// `guard_appendable` fails from this length on.
pub const APPEND_LIMIT: u32 = 1 << 24;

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

macro_rules! opcodes {
    ($(
        $(#[doc = $doc:literal])*
        $opcode:ident $name:literal $data:ident [$($operand:expr),*] -> $yields:ident $(.$rule:ident($($argument:expr),*))*;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Opcode {
            $($(#[doc = $doc])* $opcode,)*
        }

        static TABLE: &[Info] = &[$(
            Info::new($name, concat!($($doc),*), DataKind::$data, &[$($operand),*], $yields)$(.$rule($($argument),*))*,
        )*];

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$opcode,)*];
        }
    };
}

impl Opcode {
    pub fn info(self) -> &'static Info {
        &TABLE[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }
}

opcodes! {
    /// In no block. It takes whichever representation each use wants.
    Constant "constant" Constant [] -> VARIES.result(Ownership::Held);
    /// A local that the call filled.
    Argument "argument" Index [] -> VARIES.pinned().result(Ownership::Held);
    /// A slot of the interpreter's frame at the OSR entry.
    OsrValue "osr_value" Index [] -> VARIES.pinned().result(Ownership::Held);
    /// CPS: the variable's value.
    GetLocal "get_local" Variable [] -> VARIES.pinned();
    /// CPS: assigns the variable.
    SetLocal "set_local" Variable [Any] -> NOTHING.pinned();
    /// CPS: the variable's value where paths merge. Only variables that have one survive the merge.
    LocalPhi "local_phi" Variable [] -> VARIES.pinned();
    /// What the Upsilon in the predecessor just left sent to it.
    Phi "phi" Repr [] -> VARIES.pinned().result(Ownership::Owned);
    /// Sends a value to a phi of the block that follows.
    Upsilon "upsilon" Phi [ByData] -> NOTHING.pinned().consumes_from(0);
    /// Its operand. It gives each slot of the reference graph a value of its own.
    Copy "copy" None [Boxed] -> VARIES.passes_through();
    /// Its operand, here and no earlier, so that its uses stay below the test that makes them safe.
    /// Needs the operand to be of these kinds.
    Pin "pin" Kinds [Any] -> VARIES.pinned().passes_through();
    /// Nothing. It carries a resume point in the reference graph.
    Nop "nop" None [] -> NOTHING;
    /// Lets the runtime interrupt a loop, and free what was released.
    Poll "poll" None [] -> NOTHING.pinned().unwinds();
    /// Adds one to the value's count, if it has one.
    Retain "retain" None [Boxed] -> NOTHING.pinned();
    /// Gives up one count. Nothing is freed before the next `poll` or `generic`.
    Release "release" None [Boxed] -> NOTHING.pinned().consumes_from(0);

    /// The runtime's operation, on any operands. With two successors it ends its block: the first
    /// gets its result, and the second, which starts with `catch`, its exception.
    Generic "generic" Operation [] -> VARIES.variadic().writes(Region::All).unwinds().result(Ownership::Owned);
    /// The exception that led to this block.
    Catch "catch" None [] -> ANYTHING.pinned().result(Ownership::Owned);
    /// Goes to its successor.
    Jump "jump" None [] -> NOTHING.ends_block(1);
    /// Goes to its first successor if the operand is true, else to its second.
    Branch "branch" None [Bool] -> NOTHING.ends_block(2);
    /// Leaves the compiled function with a value.
    Return "return" None [Boxed] -> NOTHING.ends_block(0).consumes_from(0);
    /// Leaves the compiled function with an exception.
    Throw "throw" None [Boxed] -> NOTHING.ends_block(0).consumes_from(0);
    /// Always bails out.
    Bailout "bailout" None [] -> NOTHING.ends_block(0).guard();

    /// The operand is of these kinds. An int32, a number or a boolean comes out unboxed.
    GuardType "guard_type" Kinds [Boxed] -> VARIES.guard().passes_through();
    /// The number is an int32, and not -0.
    GuardInt32 "guard_int32" None [Float64] -> INT32.guard().passes_through();
    /// The int32 is not negative, so it is the same read as unsigned.
    GuardNonNegative "guard_non_negative" None [Int32] -> INT32.guard().passes_through();
    /// The first operand is below the second, both read as unsigned.
    GuardBounds "guard_bounds" None [Int32, Int32] -> INT32.guard().passes_through();
    /// The operand is true.
    GuardTrue "guard_true" None [Bool] -> NOTHING.guard();
    /// The operand is false.
    GuardFalse "guard_false" None [Bool] -> NOTHING.guard();
    /// The operand is an object with one of these shapes.
    GuardShape "guard_shape" Shapes [Boxed] -> OBJECT.guard().passes_through().reads(Region::Shapes);
    /// The operand is an object of this class.
    GuardClass "guard_class" Class [Boxed] -> OBJECT.guard().passes_through();
    /// The operand is a function with this code.
    GuardCallee "guard_callee" Callee [Boxed] -> OBJECT.guard().passes_through();
    /// The operand is this very object.
    GuardObject "guard_object" Object [Boxed] -> OBJECT.guard().passes_through();
    /// Filling a hole in the array is an ordinary store. Needs an array.
    GuardPlain "guard_plain" None [Boxed] -> OBJECT.guard().passes_through().reads(Region::Attributes);
    /// The array is plain, all its elements are dense, and there are fewer than 2^24. Needs an array.
    GuardAppendable "guard_appendable" None [Boxed] -> OBJECT.guard().passes_through().reads(Region::Lengths);
    /// The global can be assigned.
    GuardWritable "guard_writable" Global [] -> NOTHING.guard().reads(Region::Attributes);
    /// The stack limit leaves room for this many inlined frames.
    GuardStack "guard_stack" Index [] -> NOTHING.guard();

    /// The same value, boxed.
    Box "box" None [Any] -> VARIES.converts(Repr::Boxed);
    /// The same value. Needs an int32, under either tag.
    AsInt32 "as_int32" None [Any] -> VARIES.converts(Repr::Int32);
    /// The same value. Needs a number.
    AsFloat64 "as_float64" None [Any] -> VARIES.converts(Repr::Float64);
    /// The same value. Needs a number that single precision holds exactly.
    AsFloat32 "as_float32" None [Any] -> VARIES.converts(Repr::Float32);
    /// The same value. Needs a boolean.
    AsBool "as_bool" None [Any] -> VARIES.converts(Repr::Bool);
    /// JavaScript's ToNumber. Needs a number, a boolean, `null` or `undefined`.
    ToNumber "to_number" None [Boxed] -> FLOAT64;
    /// JavaScript's ToInt32.
    Truncate "truncate" None [Float64] -> INT32;
    /// Rounds to single precision.
    Fround "fround" None [Float64] -> FLOAT32;
    /// Rounds into 0..=255, ties to even, as a `Uint8ClampedArray` does.
    Clamp "clamp" None [Float64] -> INT32;
    /// The operand's bits, read as unsigned.
    Unsigned "unsigned" None [Int32] -> FLOAT64;
    /// 1 or 0.
    BoolToInt32 "bool_to_int32" None [Bool] -> INT32;

    /// Wraps.
    AddI32 "add_i32" Checks [Int32, Int32] -> INT32.checked().commutative();
    /// Wraps.
    SubI32 "sub_i32" Checks [Int32, Int32] -> INT32.checked();
    /// Wraps. The exact result is -0 when it is zero and an operand is negative.
    MulI32 "mul_i32" Checks [Int32, Int32] -> INT32.checked().commutative();
    /// Rounds toward zero and wraps; 0 if the divisor is 0. The exact result is -0 for 0 over a negative.
    DivI32 "div_i32" Checks [Int32, Int32] -> INT32.checked();
    /// Has the dividend's sign; 0 if the divisor is 0. The exact result is -0 when it is zero and
    /// the dividend is negative.
    RemI32 "rem_i32" Checks [Int32, Int32] -> INT32.checked();
    /// Wraps. The exact result is -0 for 0.
    NegI32 "neg_i32" Checks [Int32] -> INT32.checked();
    /// Wraps.
    AbsI32 "abs_i32" Checks [Int32] -> INT32.checked();
    /// Bitwise.
    And "and" None [Int32, Int32] -> INT32.arithmetic().commutative();
    /// Bitwise.
    Or "or" None [Int32, Int32] -> INT32.arithmetic().commutative();
    /// Bitwise.
    Xor "xor" None [Int32, Int32] -> INT32.arithmetic().commutative();
    /// By the count's low five bits.
    Shl "shl" None [Int32, Int32] -> INT32.arithmetic();
    /// By the count's low five bits, keeping the sign.
    Sar "sar" None [Int32, Int32] -> INT32.arithmetic();
    /// By the count's low five bits, filling with zeros. The result is the bits, read as signed.
    Shr "shr" None [Int32, Int32] -> INT32.arithmetic();
    /// Counts leading zeros.
    Clz "clz" None [Int32] -> INT32;
    /// Signed.
    MinI32 "min_i32" None [Int32, Int32] -> INT32.commutative();
    /// Signed.
    MaxI32 "max_i32" None [Int32, Int32] -> INT32.commutative();
    /// Signed.
    CompareI32 "compare_i32" Comparison [Int32, Int32] -> BOOL;

    /// IEEE 754.
    AddF64 "add_f64" None [Float64, Float64] -> FLOAT64.arithmetic().commutative().narrows_to(Opcode::AddF32);
    /// IEEE 754.
    SubF64 "sub_f64" None [Float64, Float64] -> FLOAT64.arithmetic().narrows_to(Opcode::SubF32);
    /// IEEE 754.
    MulF64 "mul_f64" None [Float64, Float64] -> FLOAT64.arithmetic().commutative().narrows_to(Opcode::MulF32);
    /// IEEE 754.
    DivF64 "div_f64" None [Float64, Float64] -> FLOAT64.arithmetic().narrows_to(Opcode::DivF32);
    /// JavaScript's `%`.
    RemF64 "rem_f64" None [Float64, Float64] -> FLOAT64.arithmetic();
    /// Flips the sign.
    NegF64 "neg_f64" None [Float64] -> FLOAT64.arithmetic().narrows_to(Opcode::NegF32);
    /// Clears the sign.
    AbsF64 "abs_f64" None [Float64] -> FLOAT64.narrows_to(Opcode::AbsF32);
    /// IEEE 754.
    SqrtF64 "sqrt_f64" None [Float64] -> FLOAT64.narrows_to(Opcode::SqrtF32);
    /// `Math.min`: NaN wins, and -0 is below 0.
    MinF64 "min_f64" None [Float64, Float64] -> FLOAT64.commutative();
    /// `Math.max`: NaN wins, and -0 is below 0.
    MaxF64 "max_f64" None [Float64, Float64] -> FLOAT64.commutative();
    /// `floor`, `ceil`, `round`, `trunc`, `sign`, or an approximated function of one number.
    Math1 "math1" Intrinsic [Float64] -> FLOAT64;
    /// `pow` or `atan2`.
    Math2 "math2" Intrinsic [Float64, Float64] -> FLOAT64;
    /// IEEE 754.
    CompareF64 "compare_f64" Comparison [Float64, Float64] -> BOOL;

    /// IEEE 754, in single precision.
    AddF32 "add_f32" None [Float32, Float32] -> FLOAT32.arithmetic().commutative();
    /// IEEE 754, in single precision.
    SubF32 "sub_f32" None [Float32, Float32] -> FLOAT32.arithmetic();
    /// IEEE 754, in single precision.
    MulF32 "mul_f32" None [Float32, Float32] -> FLOAT32.arithmetic().commutative();
    /// IEEE 754, in single precision.
    DivF32 "div_f32" None [Float32, Float32] -> FLOAT32.arithmetic();
    /// Flips the sign.
    NegF32 "neg_f32" None [Float32] -> FLOAT32.arithmetic();
    /// Clears the sign.
    AbsF32 "abs_f32" None [Float32] -> FLOAT32;
    /// IEEE 754, in single precision.
    SqrtF32 "sqrt_f32" None [Float32] -> FLOAT32;

    /// JavaScript's ToBoolean.
    Truthy "truthy" None [Any] -> BOOL;
    /// The opposite.
    Not "not" None [Bool] -> BOOL;
    /// Whether the operand is of these kinds.
    HasType "has_type" Kinds [Boxed] -> BOOL;
    /// Whether the operand is an object with one of these shapes.
    HasShape "has_shape" Shapes [Boxed] -> BOOL.reads(Region::Shapes);
    /// JavaScript's `===`.
    StrictEqual "strict_equal" None [Boxed, Boxed] -> BOOL.commutative();
    /// JavaScript's `typeof`.
    Typeof "typeof" None [Boxed] -> STRING.result(Ownership::Held);
    /// Needs a string.
    StringLength "string_length" None [Boxed] -> INT32;
    /// Needs a string, and an index in bounds.
    CharCode "char_code" None [Boxed, Int32] -> INT32;
    /// Needs a typed array.
    TypedLength "typed_length" None [Boxed] -> INT32;
    /// One of a closure's cells. Needs a closure that has it.
    Capture "capture" Index [Boxed] -> CELL.result(Ownership::Borrowed);

    /// Needs an object whose shape has this data property in this slot.
    LoadSlot "load_slot" Field [Boxed] -> ANYTHING.loads(Region::Field);
    /// Needs the same.
    StoreSlot "store_slot" Field [Boxed, Boxed] -> NOTHING.writes(Region::Field).consumes_from(1);
    /// Moves the object to this shape, and stores its new last property. Needs the shape's parent.
    AddSlot "add_slot" Shape [Boxed, Boxed] -> NOTHING.writes(Region::Transition).consumes_from(1);
    /// Needs a cell.
    LoadCell "load_cell" None [Boxed] -> ANYTHING.loads(Region::Cells);
    /// Needs a cell.
    StoreCell "store_cell" None [Boxed, Boxed] -> NOTHING.writes(Region::Cells).consumes_from(1);
    /// The binding's value, which is magic unless the global is an initialized data property.
    LoadGlobal "load_global" Global [] -> ANYTHING.loads(Region::Global);
    /// Overwrites the binding's value.
    StoreGlobal "store_global" Global [Boxed] -> NOTHING.writes(Region::Global).consumes_from(0);
    /// The bits of `length`, which is unsigned. Needs an array.
    ArrayLength "array_length" None [Boxed] -> INT32.reads(Region::Lengths);
    /// How many elements are dense. Needs an array.
    DenseLength "dense_length" None [Boxed] -> INT32.reads(Region::Lengths);
    /// May be a hole. Needs an array, and an index below its dense length.
    LoadElement "load_element" None [Boxed, Int32] -> ANYTHING.loads(Region::Elements);
    /// Needs the same.
    StoreElement "store_element" None [Boxed, Int32, Boxed] -> NOTHING.writes(Region::Elements).consumes_from(2);
    /// Adds an element, and one to both lengths. Needs what `guard_appendable` checks.
    Append "append" None [Boxed, Boxed] -> NOTHING.writes(Region::Growth).consumes_from(1);
    /// A `Uint32Array` gives its bits. Needs a typed array of this class, and an index in bounds.
    LoadTyped "load_typed" Class [Boxed, Int32] -> VARIES.reads(Region::Bytes);
    /// Stores an integer's low bits, in a clamped array too. Needs the same.
    StoreTyped "store_typed" Class [Boxed, Int32, ByData] -> NOTHING.writes(Region::Bytes);

    /// Needs the empty shape of an ordinary object.
    NewObject "new_object" Shape [] -> OBJECT.allocates();
    /// An array of its operands.
    NewArray "new_array" None [] -> OBJECT.variadic().allocates();
    /// A cell that holds the operand.
    NewCell "new_cell" None [Boxed] -> CELL.allocates();
    /// A closure of this child of the function at its site. Needs cells.
    NewClosure "new_closure" Index [] -> OBJECT.variadic().allocates();
}

impl Opcode {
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
