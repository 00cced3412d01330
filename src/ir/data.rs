//! What an instruction carries besides its operands.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{FunctionId, ObjectId, Repr, ShapeId, Type, ValueId, Variable};
use crate::bytecode::{self, Function, Literal, Operation};
use crate::names::named_enum;
use crate::runtime::{Class, Intrinsic, Kinds, MAX_STRING_LENGTH};

/// A string, or the name of a property or global, in UTF-16.
pub type Text = Rc<[u16]>;

/// The string in UTF-16.
pub fn text(ascii: &str) -> Text {
    ascii.encode_utf16().collect()
}

/// A value that is known when the graph is built.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constant {
    /// The bits of a double, with one pattern for all NaNs. Made by [`Constant::number`].
    Number(u64),
    /// The only value of its kind: `true`, `false`, `undefined`, `null` or a magic value.
    Singleton(Kinds),
    /// A string with these units.
    String(Text),
    /// An object that the linkage names.
    Object(ObjectId),
}

impl Constant {
    /// `undefined`.
    pub const UNDEFINED: Constant = Constant::Singleton(Kinds::UNDEFINED);

    /// The number, with one pattern for all NaNs.
    pub fn number(number: impl Into<f64>) -> Constant {
        let number: f64 = number.into();
        Constant::Number(if number.is_nan() { f64::NAN } else { number }.to_bits())
    }

    /// `true` or `false`.
    pub fn boolean(truth: bool) -> Constant {
        Constant::Singleton(if truth { Kinds::TRUE } else { Kinds::FALSE })
    }

    /// The constant that is the whole of this type, if there is one.
    pub fn of_type(ty: Type) -> Option<Constant> {
        let kinds = ty.kinds();
        if kinds == Kinds::INT32 {
            return ty.only_int32().map(Constant::number);
        }
        let singleton = kinds.iter().count() == 1 && !kinds.overlaps(Kinds::NUMBER | Kinds::COUNTED);
        singleton.then_some(Constant::Singleton(kinds))
    }

    /// What bytecode of this function pushes for the literal.
    pub fn of_literal(literal: Literal, function: &Function) -> Constant {
        match literal {
            Literal::Undefined => Constant::UNDEFINED,
            Literal::Null => Constant::Singleton(Kinds::NULL),
            Literal::Boolean(truth) => Constant::boolean(truth),
            Literal::Int(int) => Constant::number(int),
            Literal::Hole => Constant::Singleton(Kinds::HOLE),
            Literal::Uninitialized => Constant::Singleton(Kinds::UNINITIALIZED),
            Literal::Constant(id) => match &function.constants[id.0 as usize] {
                bytecode::Constant::Number(number) => Constant::number(*number),
                bytecode::Constant::String(units) => Constant::String(units.clone()),
            },
        }
    }

    /// Whether it is the one way to write a value that the runtime can have.
    pub fn is_canonical(&self) -> bool {
        match self {
            Constant::Number(bits) => Constant::number(f64::from_bits(*bits)) == *self,
            Constant::Singleton(kind) => Constant::of_type(Type::of(*kind)).is_some(),
            Constant::String(units) => units.len() <= MAX_STRING_LENGTH,
            Constant::Object(_) => true,
        }
    }

    /// Its value, if it is a number.
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Constant::Number(bits) => Some(f64::from_bits(*bits)),
            _ => None,
        }
    }

    /// Its value, if it is of kind `int32`.
    pub fn as_int32(&self) -> Option<i32> {
        self.as_number()
            .filter(|number| Kinds::of_number(*number) == Kinds::INT32)
            .map(|number| number as i32)
    }

    /// The narrowest type that has it.
    pub fn ty(&self) -> Type {
        match self {
            Constant::Number(_) => self.as_int32().map_or(Type::of(Kinds::DOUBLE), Type::int32),
            Constant::Singleton(kind) => Type::of(*kind),
            Constant::String(_) => Type::of(Kinds::STRING),
            Constant::Object(_) => Type::of(Kinds::OBJECT),
        }
    }

    /// Whether it can be an operand that wants this representation.
    pub fn fits(&self, repr: Repr) -> bool {
        match repr {
            Repr::Float32 => self.as_number().is_some_and(|number| Constant::number(number as f32) == *self),
            _ => self.ty().within(repr.kinds()),
        }
    }
}

/// The ways in which an int32 operation bails out when its result is not JavaScript's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Checks {
    /// The exact result is out of range, a fraction, or not a number.
    pub overflow: bool,
    /// The exact result is -0.
    pub negative_zero: bool,
}

impl Checks {
    /// It wraps, and never bails out.
    pub const NONE: Checks = Checks { overflow: false, negative_zero: false };
    /// It gives 0 for -0.
    pub const OVERFLOW: Checks = Checks { overflow: true, negative_zero: false };
    /// Its result is JavaScript's whenever it does not bail out.
    pub const ALL: Checks = Checks { overflow: true, negative_zero: true };
}

named_enum! {
    /// On doubles, every comparison but `NotEqual` is false when an operand is NaN.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Comparison {
        Less = "less",
        LessOrEqual = "less_or_equal",
        Greater = "greater",
        GreaterOrEqual = "greater_or_equal",
        Equal = "equal",
        NotEqual = "not_equal",
    }
}

impl Comparison {
    /// The one that holds of two int32s exactly when this one does not.
    pub fn opposite(self) -> Comparison {
        use Comparison::*;
        match self {
            Less => GreaterOrEqual,
            LessOrEqual => Greater,
            Greater => LessOrEqual,
            GreaterOrEqual => Less,
            Equal => NotEqual,
            NotEqual => Equal,
        }
    }

    /// The same comparison with its operands swapped.
    pub fn mirrored(self) -> Comparison {
        use Comparison::*;
        match self {
            Less => Greater,
            LessOrEqual => GreaterOrEqual,
            Greater => Less,
            GreaterOrEqual => LessOrEqual,
            Equal | NotEqual => self,
        }
    }
}

/// The code behind a function object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Callee {
    /// Any closure of this linked function.
    Closure(FunctionId),
    /// This built-in.
    Intrinsic(Intrinsic),
}

macro_rules! data {
    ($($(#[$doc:meta])* $variant:ident($payload:ty) $getter:ident;)*) => {
        /// What an instruction carries besides its operands. Its opcode says which variant.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum Data {
            /// Nothing.
            None,
            $($(#[$doc])* $variant($payload),)*
        }

        /// Which variant of [`Data`] an opcode carries.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum DataKind {
            /// Nothing.
            None,
            $(#[doc = concat!("[`Data::", stringify!($variant), "`].")] $variant,)*
        }

        impl DataKind {
            /// What the specification calls it.
            pub fn name(self) -> &'static str {
                match self {
                    DataKind::None => "no",
                    $(DataKind::$variant => stringify!($getter),)*
                }
            }
        }

        /// The getters are for code that has matched on the opcode of a verified instruction.
        impl Data {
            /// Which variant it is.
            pub fn kind(&self) -> DataKind {
                match self {
                    Data::None => DataKind::None,
                    $(Data::$variant(_) => DataKind::$variant,)*
                }
            }

            $(
                /// Its payload. It panics if the data is of another variant.
                #[track_caller]
                pub fn $getter(&self) -> &$payload {
                    match self {
                        Data::$variant(payload) => payload,
                        other => unreachable!("{} was wanted of {other:?}", stringify!($getter)),
                    }
                }
            )*
        }
    };
}

/// A named data property, and the slot that the object's shape keeps it in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The property's name.
    pub name: Text,
    /// Its index among the object's slots.
    pub slot: u32,
}

data! {
    /// The value of a `constant`.
    Constant(Constant) constant;
    /// A slot, a capture, a child function or a number of frames.
    Index(u32) index;
    /// A variable of the CPS form.
    Variable(Variable) variable;
    /// A phi's representation.
    Repr(Repr) repr;
    /// The phi that an Upsilon feeds. This is no use of the phi.
    Phi(ValueId) phi;
    /// Its constants are those of the function at the instruction's site.
    Operation(Operation) operation;
    /// The kinds that are tested for, or pinned.
    Kinds(Kinds) kinds;
    /// When an int32 operation bails out.
    Checks(Checks) checks;
    /// How two numbers are compared.
    Comparison(Comparison) comparison;
    /// The `Math` function.
    Intrinsic(Intrinsic) intrinsic;
    /// The class that is tested for, or that a typed array has.
    Class(Class) class;
    /// The code that is tested for.
    Callee(Callee) callee;
    /// The object that is tested for.
    Object(ObjectId) object;
    /// The shape that an object gets.
    Shape(ShapeId) shape;
    /// The shapes that are tested for.
    Shapes(SmallVec<[ShapeId; 4]>) shapes;
    /// The property that is loaded or stored.
    Field(Field) field;
    /// The global's name.
    Global(Text) global;
}
