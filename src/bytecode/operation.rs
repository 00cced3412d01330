//! The generic operations: what JavaScript does to values, whatever their types.
//!
//! The runtime gives each its meaning, once. Every tier can run any of them by that route, so a new
//! operation needs nothing from the compilers until one of them wants to specialize it.

use super::{ConstantId, Coroutine};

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

impl Definition {
    /// What comes before the key in the name of a function that is defined this way.
    pub(crate) fn name_prefix(self) -> &'static str {
        match self {
            Definition::Data => "",
            Definition::Getter => "get ",
            Definition::Setter => "set ",
        }
    }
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
    /// value → its numeric value, plus one
    Increment,
    /// value → its numeric value, minus one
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
    /// callee, a list of arguments, new.target, this → what the callee returned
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
    /// value → something to walk by index and `length`: itself, or a string's code points. It asks for no
    /// iterator, so the front end uses `OpenIterator`.
    ToIterable,
    /// value → value. Throws a `TypeError` on `null` and `undefined`.
    CheckCoercible,
    /// Throws a new error with this message.
    Raise(ErrorKind, ConstantId),
    /// value → nothing. Throws a `ReferenceError` unless it is uninitialized: `super()` ran twice.
    CheckThisUnbound,
    /// Stops the program, past any handler, because it reached this unsupported feature.
    Refuse(ConstantId),

    /// value → a number or a BigInt, as `value++` gives
    ToNumeric,
    /// → the BigInt with these decimal digits
    NewBigInt(ConstantId),
    /// pattern, flags → a new regular expression
    NewRegExp,
    /// cooked strings, raw strings → the frozen array that a tag gets. It is the same one each time.
    TemplateObject,
    /// array, value → nothing. Adds an element or a hole at the end, as a literal does.
    Append,
    /// array, iterable → nothing. Adds each of its values at the end.
    Spread,
    /// callee, this, a list of arguments → what the callee returns
    CallWithList,
    /// target, source, a list of keys to leave out or `undefined` → nothing. `{ ...source }`.
    CopyProperties,
    /// arguments object, count → an array of the arguments after the first `count`
    RestArguments,

    /// iterable, its `Symbol.iterator` method, may index → an iterator record. If the last is true, it
    /// gives `undefined` where a walk by index and `length` would do the same.
    OpenIterator,
    /// iterable → an iterator record, for `for await`
    OpenAsyncIterator,
    /// record, fallback → the next value, or the fallback once the iterator is done
    IteratorStep,
    /// record → nothing. Takes a step, and does not read its value.
    IteratorSkip,
    /// record → an array of the values that are left
    IteratorRest,
    /// record, method, argument or a hole → what `next` (0), `throw` (1) or `return` (2) gives, or a
    /// hole if the iterator lacks one of the last two
    IteratorCall,
    /// record → nothing. Calls the iterator's `return`, unless it is done.
    IteratorClose,
    /// record or `undefined`, exception → nothing. Closes the iterator, and throws the exception
    /// whatever that does.
    IteratorAbort,
    /// value → value. Throws a `TypeError` unless it is an object.
    CheckObject,

    /// → a new private name
    NewPrivateName(ConstantId),
    /// object, private name → `object.#name`
    GetPrivate,
    /// object, private name, value → nothing. `object.#name = value`.
    SetPrivate,
    /// object, private name → `#name in object`
    HasPrivate,
    /// object, private name, value → nothing. Adds a private field.
    DefinePrivate,
    /// object, private name, function → nothing. Adds a private method, or half of an accessor.
    DefinePrivateMethod(Definition),

    /// closure → closure. Gives it the prototypes of this sort of function.
    MakeCoroutine(Coroutine),
    /// frame, body, callee → a generator that will run the body, or the promise of an `async` function
    /// whose body has run as far as its first `await`
    StartCoroutine(Coroutine),
    /// The same as `DeclareGlobals`, for `eval`, whose bindings can be deleted.
    DeclareEvalGlobals,
    /// Throws a `RangeError` if the heap is over its limit. A literal cannot throw, and nor can a loop's poll.
    CheckHeap,
    /// array, method, callee → the array if the method is the standard `apply`, which cannot tell the
    /// difference; else a new arguments object of its elements
    ToArguments,
    /// key, list, callee → a new arguments object of the list's elements, if that is an array and the key is not the
    /// index of one; else the list
    ArgumentsForKey,
}

impl Operation {
    /// How many values it pops.
    pub fn operand_count(self) -> usize {
        use Operation::*;
        match self {
            DeclareGlobals | GetGlobal(_) | ProbeGlobal(_) | DeleteGlobal(_) | NewObject | Raise(..)
            | Refuse(_) | NewBigInt(_) | NewPrivateName(_) | DeclareEvalGlobals | CheckHeap => 0,
            Negate | ToNumber | BitNot | Not | Typeof | Increment | Decrement | ToString | ToKey | ToThis
            | IsNullish | GetProperty(_) | GetPrototype | SetGlobal(_) | InitGlobal(_) | NewCell
            | GetCell | CheckInitialized(_) | ForInStart | ForInNext | ToIterable | CheckCoercible
            | CheckThisUnbound | ToNumeric | OpenAsyncIterator | IteratorSkip | IteratorRest
            | IteratorClose | CheckObject | MakeCoroutine(_) => 1,
            Add | Subtract | Multiply | Divide | Remainder | Power | BitAnd | BitOr | BitXor | ShiftLeft
            | ShiftRight | ShiftRightUnsigned | Less | LessOrEqual | Greater | GreaterOrEqual | Equal
            | NotEqual | StrictEqual | StrictNotEqual | In | InstanceOf | SetProperty(_)
            | InitProperty(_) | GetElement | Delete | InitPrototype | SetCell | NameFunction(_)
            | InitClass | CreateThis | ConstructResult | DerivedResult | NewRegExp | TemplateObject
            | Append | Spread | RestArguments | IteratorStep | IteratorAbort | GetPrivate | HasPrivate => 2,
            SetElement
            | Define { .. }
            | GetSuper
            | CallWithList
            | CopyProperties
            | OpenIterator
            | IteratorCall
            | SetPrivate
            | DefinePrivate
            | DefinePrivateMethod(_)
            | StartCoroutine(_)
            | ToArguments
            | ArgumentsForKey => 3,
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
                | Append
                | Spread
                | CopyProperties
                | IteratorSkip
                | IteratorClose
                | IteratorAbort
                | SetPrivate
                | DefinePrivate
                | DefinePrivateMethod(_)
                | DeclareEvalGlobals
                | CheckHeap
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
