//! The generic operations: what JavaScript does to values, whatever their types.
//!
//! The runtime gives each its meaning, once. Every tier can run any of them by that route, so a new
//! operation needs nothing from the compilers until one of them wants to specialize it.
//! Comments give operands in the order they are pushed, then the result. A `ConstantId` names a
//! string. Where sloppy and strict code differ, the function that holds the operation decides.

use super::ConstantId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    Type,
    Reference,
}

/// What [`Operation::Define`] makes of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    Data,
    Getter,
    Setter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    // value → result
    Negate,
    ToNumber,
    BitNot,
    Not,
    Typeof,
    /// `ToNumber(value) + 1`
    Increment,
    Decrement,
    ToString,
    /// Converts an object to a primitive key, and leaves a primitive as it is.
    ToKey,
    /// Sloppy code's `this`: the global object for `null` and `undefined`, else an object.
    ToThis,
    IsNullish,

    // left, right → result
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    StrictEqual,
    StrictNotEqual,
    In,
    InstanceOf,

    /// object → value
    GetProperty(ConstantId),
    /// object, value →
    SetProperty(ConstantId),
    /// object, value → . Defines a writable, enumerable, configurable property, as a literal does.
    InitProperty(ConstantId),
    /// object, key → value
    GetElement,
    /// object, key, value →
    SetElement,
    /// object, key → whether it is gone
    Delete,
    /// object, key, value → . Defines a configurable property.
    Define {
        what: Definition,
        enumerable: bool,
    },
    /// object, prototype → . `__proto__: value` in a literal; ignores a value that is no prototype.
    InitPrototype,
    /// object → its prototype
    GetPrototype,
    /// prototype of the home object, key, this → value
    GetSuper,
    /// prototype of the home object, key, this, value →
    SetSuper,

    /// Checks and creates the bindings in a script's `declarations`.
    DeclareGlobals,
    /// → value
    GetGlobal(ConstantId),
    /// → value, or `undefined` if there is no such binding, for `typeof`
    ProbeGlobal(ConstantId),
    /// value →
    SetGlobal(ConstantId),
    /// value → . Gives a declared `let`, `const`, `class` or function its first value.
    InitGlobal(ConstantId),
    /// → whether it is gone
    DeleteGlobal(ConstantId),

    /// value → cell. A cell is the home of one variable that closures share.
    NewCell,
    /// cell → value
    GetCell,
    /// cell, value →
    SetCell,
    /// value → value. Throws a `ReferenceError` with this name if the value is uninitialized.
    CheckInitialized(ConstantId),

    /// → object
    NewObject,
    /// elements → array
    NewArray(u32),
    /// cells → closure of one of the function's `children`
    NewClosure {
        child: u32,
        captures: u32,
    },
    /// function, key → . Names an anonymous function after a computed key.
    NameFunction(Definition),
    /// constructor, heritage or a hole → the class's new prototype object, linked to the constructor
    InitClass,
    /// arguments object, cells → . Aliases its first elements to the cells; `undefined` skips one.
    MapArguments(u32),

    /// callee, this, arguments → result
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

    /// value → enumerator
    ForInStart,
    /// enumerator → the next key, or `undefined`
    ForInNext,
    /// value → something to walk by index and `length`: itself, or a string's code points
    ToIterable,
    /// value → value. Throws a `TypeError` on `null` and `undefined`.
    CheckCoercible,
    /// Throws a new error with this message.
    Raise(ErrorKind, ConstantId),
    /// value → . Throws a `ReferenceError` unless it is uninitialized: `super()` ran twice.
    CheckThisUnbound,
    /// Stops the program, past any handler, because it reached this unsupported feature.
    Refuse(ConstantId),
}

impl Operation {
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
