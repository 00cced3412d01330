//! The generic operations: what JavaScript does to values, whatever their types.
//!
//! The runtime gives each its meaning, once. Every tier can run any of them by that route, so a new
//! operation needs nothing from the compilers until one of them wants to specialize it.

use super::ConstantId;

/// What [`Operation::Raise`] throws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A `TypeError`.
    Type,
    /// A `ReferenceError`.
    Reference,
}

/// What [`Operation::Define`] makes of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// The property's value.
    Data,
    /// Its getter.
    Getter,
    /// Its setter.
    Setter,
}

/// An instruction that computes, on values of any type.
///
/// Each comment gives the operands in the order in which they are pushed, and then the result. A
/// [`ConstantId`] names a string. Where sloppy and strict code differ, the function that holds the
/// operation decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// value → `-value`
    Negate,
    /// value → `+value`
    ToNumber,
    /// value → `~value`
    BitNot,
    /// value → `!value`
    Not,
    /// value → `typeof value`
    Typeof,
    /// value → `+value + 1`
    Increment,
    /// value → `+value - 1`
    Decrement,
    /// value → the string that a template would make of it
    ToString,
    /// value → key. Converts an object to a primitive, and leaves a primitive as it is.
    ToKey,
    /// value → sloppy code's `this`: the global object for `null` and `undefined`, else an object
    ToThis,
    /// value → whether it is `null` or `undefined`
    IsNullish,

    /// left, right → `left + right`
    Add,
    /// left, right → `left - right`
    Subtract,
    /// left, right → `left * right`
    Multiply,
    /// left, right → `left / right`
    Divide,
    /// left, right → `left % right`
    Remainder,
    /// left, right → `left ** right`
    Power,
    /// left, right → `left & right`
    BitAnd,
    /// left, right → `left | right`
    BitOr,
    /// left, right → `left ^ right`
    BitXor,
    /// left, right → `left << right`
    ShiftLeft,
    /// left, right → `left >> right`
    ShiftRight,
    /// left, right → `left >>> right`
    ShiftRightUnsigned,
    /// left, right → `left < right`
    Less,
    /// left, right → `left <= right`
    LessOrEqual,
    /// left, right → `left > right`
    Greater,
    /// left, right → `left >= right`
    GreaterOrEqual,
    /// left, right → `left == right`
    Equal,
    /// left, right → `left != right`
    NotEqual,
    /// left, right → `left === right`
    StrictEqual,
    /// left, right → `left !== right`
    StrictNotEqual,
    /// left, right → `left in right`
    In,
    /// left, right → `left instanceof right`
    InstanceOf,

    /// object → `object.name`
    GetProperty(ConstantId),
    /// object, value → nothing. `object.name = value`.
    SetProperty(ConstantId),
    /// object, value → nothing. Defines a writable, enumerable, configurable property, as a literal does.
    InitProperty(ConstantId),
    /// object, key → `object[key]`
    GetElement,
    /// object, key, value → nothing. `object[key] = value`.
    SetElement,
    /// object, key → `delete object[key]`
    Delete,
    /// object, key, value → nothing. Defines a configurable property.
    Define {
        /// What the value becomes.
        what: Definition,
        /// Whether `for-in` sees the property.
        enumerable: bool,
    },
    /// object, prototype → nothing. `__proto__: value` in a literal; ignores a value that is no prototype.
    InitPrototype,
    /// object → its prototype
    GetPrototype,
    /// prototype of the home object, key, this → `super[key]`
    GetSuper,
    /// prototype of the home object, key, this, value → nothing. `super[key] = value`.
    SetSuper,

    /// Checks and creates the bindings in a script's `declarations`.
    DeclareGlobals,
    /// → the global's value. Throws a `ReferenceError` if it is absent or uninitialized.
    GetGlobal(ConstantId),
    /// → value, or `undefined` if there is no such binding, for `typeof`
    ProbeGlobal(ConstantId),
    /// value → nothing. Assigns the global. Sloppy code creates it if it is absent.
    SetGlobal(ConstantId),
    /// value → nothing. Gives a declared `let`, `const`, `class` or function its first value.
    InitGlobal(ConstantId),
    /// → `delete name`
    DeleteGlobal(ConstantId),

    /// value → cell. A cell is the home of one variable that closures share.
    NewCell,
    /// cell → the value in it
    GetCell,
    /// cell, value → nothing. Replaces the value in the cell.
    SetCell,
    /// value → value. Throws a `ReferenceError` with this name if the value is uninitialized.
    CheckInitialized(ConstantId),

    /// → a new `{}`
    NewObject,
    /// elements → a new array of them, which may have holes
    NewArray(u32),
    /// cells → closure of one of the function's `children`
    NewClosure {
        /// An index into [`Function::children`](super::Function::children).
        child: u32,
        /// How many cells it takes.
        captures: u32,
    },
    /// function, key → nothing. Names an anonymous function after a computed key.
    NameFunction(Definition),
    /// constructor, heritage or a hole → the class's new prototype object, linked to the constructor
    InitClass,
    /// arguments object, cells → nothing. Aliases its first elements to the cells; `undefined` skips one.
    MapArguments(u32),

    /// callee, this, arguments → what the callee returns
    Call(u32),
    /// callee, new.target → this. Throws unless the callee is a constructor. Allocates for a plain
    /// function or a base class; for any other constructor, gives the magic value is-constructing.
    CreateThis,
    /// callee, arguments, new.target, this → what the callee returned
    Construct(u32),
    /// callee, an arguments object, new.target, this → what the callee returned
    ConstructForwarding,
    /// returned, this → `returned` if it is an object, else `this`
    ConstructResult,
    /// returned, this → the same for a derived constructor, which throws if `returned` is a
    /// primitive other than `undefined`, or if `this` is needed and uninitialized
    DerivedResult,

    /// value → an enumerator of the keys that `for-in` visits
    ForInStart,
    /// enumerator → the next key, or `undefined`
    ForInNext,
    /// value → something to walk by index and `length`: itself, or a string's code points
    ToIterable,
    /// value → value. Throws a `TypeError` on `null` and `undefined`.
    CheckCoercible,
    /// Throws a new error with this message.
    Raise(ErrorKind, ConstantId),
    /// value → nothing. Throws a `ReferenceError` unless it is uninitialized: `super()` ran twice.
    CheckThisUnbound,
    /// Stops the program, past any handler, because it reached this unsupported feature.
    Refuse(ConstantId),
}

impl Operation {
    /// How many values it pops.
    pub fn operand_count(self) -> usize {
        use Operation::*;
        match self {
            DeclareGlobals | GetGlobal(_) | ProbeGlobal(_) | DeleteGlobal(_) | NewObject | Raise(..)
            | Refuse(_) => 0,
            Negate | ToNumber | BitNot | Not | Typeof | Increment | Decrement | ToString | ToKey | ToThis
            | IsNullish | GetProperty(_) | GetPrototype | SetGlobal(_) | InitGlobal(_) | NewCell
            | GetCell | CheckInitialized(_) | ForInStart | ForInNext | ToIterable | CheckCoercible
            | CheckThisUnbound => 1,
            Add | Subtract | Multiply | Divide | Remainder | Power | BitAnd | BitOr | BitXor | ShiftLeft
            | ShiftRight | ShiftRightUnsigned | Less | LessOrEqual | Greater | GreaterOrEqual | Equal
            | NotEqual | StrictEqual | StrictNotEqual | In | InstanceOf | SetProperty(_)
            | InitProperty(_) | GetElement | Delete | InitPrototype | SetCell | NameFunction(_)
            | InitClass | CreateThis | ConstructResult | DerivedResult => 2,
            SetElement | Define { .. } | GetSuper => 3,
            SetSuper | ConstructForwarding => 4,
            NewArray(count) | NewClosure { captures: count, .. } => count as usize,
            MapArguments(cells) => cells as usize + 1,
            Call(arguments) => arguments as usize + 2,
            Construct(arguments) => arguments as usize + 3,
        }
    }

    /// Whether it pushes one.
    pub fn has_result(self) -> bool {
        use Operation::*;
        !matches!(
            self,
            SetProperty(_)
                | InitProperty(_)
                | SetElement
                | Define { .. }
                | InitPrototype
                | SetSuper
                | DeclareGlobals
                | SetGlobal(_)
                | InitGlobal(_)
                | SetCell
                | NameFunction(_)
                | MapArguments(_)
                | Raise(..)
                | CheckThisUnbound
                | Refuse(_)
        )
    }

    /// Whether some operands make it throw. The others have no edge to a handler.
    pub fn may_throw(self) -> bool {
        use Operation::*;
        !matches!(
            self,
            Not | Typeof
                | IsNullish
                | StrictEqual
                | StrictNotEqual
                | NewCell
                | NewObject
                | NewArray(_)
                | ConstructResult
                | Refuse(_)
        )
    }
}
