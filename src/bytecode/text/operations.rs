//! How each operation is written: its name, then its immediates, as in `GetProperty "length"`.

use super::{Cursor, Keyword, TextError, format_string};
use crate::bytecode::{ConstantId, Coroutine, Definition, ErrorKind, Function, Operation};

/// Lists the operations by the shape of their immediates. `name` keeps the list exhaustive.
macro_rules! operations {
    (bare: $($bare:ident)*; string: $($string:ident)*; count: $($count:ident)*;
     other: $($other:ident = $sample:expr),*) => {
        impl Operation {
            /// One of each, with zero or the first choice for every immediate.
            pub const ALL: &[Operation] = &[
                $(Operation::$bare,)* $(Operation::$string(ConstantId(0)),)* $(Operation::$count(0),)* $($sample),*
            ];

            /// As the text form writes it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Operation::$bare => stringify!($bare),)*
                    $(Operation::$string(_) => stringify!($string),)*
                    $(Operation::$count(_) => stringify!($count),)*
                    $(Operation::$other { .. } => stringify!($other),)*
                }
            }

            fn immediates(&mut self) -> Vec<Immediate<'_>> {
                use Immediate::*;
                match self {
                    $(Operation::$bare)|* => vec![],
                    $(Operation::$string(id))|* => vec![String(id)],
                    $(Operation::$count(count))|* => vec![Count(count)],
                    Operation::Define { what, enumerable } => vec![Definition(what), Enumerable(enumerable)],
                    Operation::NewClosure { child, captures } => vec![Count(child), Count(captures)],
                    Operation::NameFunction(what) | Operation::DefinePrivateMethod(what) => vec![Definition(what)],
                    Operation::MakeCoroutine(kind) | Operation::StartCoroutine(kind) => vec![Coroutine(kind)],
                    Operation::Raise(kind, message) => vec![Error(kind), String(message)],
                }
            }

            /// The name or message that the operation holds.
            pub fn string_operand(self) -> Option<ConstantId> {
                match self {
                    $(Operation::$string(id))|* | Operation::Raise(_, id) => Some(id),
                    _ => None,
                }
            }
        }
    };
}

operations! {
    bare: Negate ToNumber BitNot Not Typeof Increment Decrement ToString ToKey ToThis IsNullish
        Add Subtract Multiply Divide Remainder Power BitAnd BitOr BitXor ShiftLeft ShiftRight
        ShiftRightUnsigned Less LessOrEqual Greater GreaterOrEqual Equal NotEqual StrictEqual
        StrictNotEqual In InstanceOf GetElement SetElement Delete InitPrototype GetPrototype GetSuper
        SetSuper DeclareGlobals NewCell GetCell SetCell NewObject InitClass CreateThis
        ConstructForwarding ConstructResult DerivedResult ForInStart ForInNext ToIterable
        CheckCoercible CheckThisUnbound ToNumeric NewRegExp TemplateObject Append Spread CallWithList
        CopyProperties RestArguments OpenIterator OpenAsyncIterator IteratorStep IteratorSkip IteratorRest
        IteratorCall IteratorClose IteratorAbort CheckObject GetPrivate SetPrivate HasPrivate DefinePrivate
        DeclareEvalGlobals CheckHeap ToArguments ArgumentsForKey;
    string: GetProperty SetProperty InitProperty GetGlobal ProbeGlobal SetGlobal InitGlobal
        DeleteGlobal CheckInitialized Refuse NewBigInt NewPrivateName;
    count: NewArray MapArguments Call Construct;
    other: Define = Operation::Define { what: Definition::Data, enumerable: false },
        NewClosure = Operation::NewClosure { child: 0, captures: 0 },
        NameFunction = Operation::NameFunction(Definition::Data),
        Raise = Operation::Raise(ErrorKind::Type, ConstantId(0)),
        DefinePrivateMethod = Operation::DefinePrivateMethod(Definition::Data),
        MakeCoroutine = Operation::MakeCoroutine(Coroutine::Generator),
        StartCoroutine = Operation::StartCoroutine(Coroutine::Generator)
}

enum Immediate<'a> {
    String(&'a mut ConstantId),
    Count(&'a mut u32),
    Definition(&'a mut Definition),
    Enumerable(&'a mut bool),
    Error(&'a mut ErrorKind),
    Coroutine(&'a mut Coroutine),
}

impl Keyword for Coroutine {
    const WORDS: &[(Self, &str)] =
        &[(Self::Generator, "generator"), (Self::Async, "async"), (Self::AsyncGenerator, "async_generator")];
}

impl Keyword for Definition {
    const WORDS: &[(Self, &str)] =
        &[(Self::Data, "data"), (Self::Getter, "getter"), (Self::Setter, "setter")];
}

impl Keyword for ErrorKind {
    const WORDS: &[(Self, &str)] = &[(Self::Type, "TypeError"), (Self::Reference, "ReferenceError")];
}

impl Keyword for bool {
    const WORDS: &[(Self, &str)] = &[(true, "enumerable"), (false, "hidden")];
}

/// Writes an operation of `function`, whose constants hold its names.
pub fn format_operation(mut operation: Operation, function: &Function) -> String {
    let mut words = vec![operation.name().to_owned()];
    words.extend(operation.immediates().into_iter().map(|immediate| match immediate {
        Immediate::String(id) => {
            function.string(*id).map_or_else(|| format!("?{}", id.0), |name| format_string(name))
        }
        Immediate::Count(count) => count.to_string(),
        Immediate::Definition(what) => what.word().into(),
        Immediate::Enumerable(enumerable) => enumerable.word().into(),
        Immediate::Error(kind) => kind.word().into(),
        Immediate::Coroutine(kind) => kind.word().into(),
    }));
    words.join(" ")
}

/// Reads an operation whose name or message, if it has one, is among the constants of `function`.
pub fn parse_operation(cursor: &mut Cursor, function: &Function) -> Result<Operation, TextError> {
    parse_operation_with(cursor, "an operation", |units| {
        let mut ids = (0..function.constants.len() as u32).map(ConstantId);
        ids.find(|&id| function.string(id).is_some_and(|known| **known == *units))
    })
}

pub(super) fn parse_operation_with(
    cursor: &mut Cursor,
    expected: &str,
    mut constant: impl FnMut(&[u16]) -> Option<ConstantId>,
) -> Result<Operation, TextError> {
    let found = Operation::ALL.iter().find(|operation| cursor.eat(operation.name()));
    let mut operation = *found.ok_or_else(|| cursor.expected(expected))?;
    for immediate in operation.immediates() {
        let start = *cursor;
        match immediate {
            Immediate::String(id) => {
                *id = constant(&cursor.string()?)
                    .ok_or_else(|| start.error("the function's bytecode does not hold this string"))?;
            }
            Immediate::Count(count) => *count = cursor.integer()?,
            Immediate::Definition(what) => *what = Keyword::parse(cursor)?,
            Immediate::Enumerable(enumerable) => *enumerable = Keyword::parse(cursor)?,
            Immediate::Error(kind) => *kind = Keyword::parse(cursor)?,
            Immediate::Coroutine(kind) => *kind = Keyword::parse(cursor)?,
        }
    }
    Ok(operation)
}
