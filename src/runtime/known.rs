//! The names, prototypes and shapes that the runtime itself refers to.

use super::heap::{Flavor, Registry};
use super::{Attributes, Class, Internal, Key, Native, Object, Shape, Value};

macro_rules! keys {
    ($name:ident $make:expr; $($field:ident = $text:literal,)*) => {
        pub struct $name {
            $(pub $field: Key,)*
        }

        impl $name {
            pub(super) fn new() -> $name {
                $name { $($field: $make($text),)* }
            }
        }
    };
}

pub(super) fn well_known_symbol(description: &str) -> Key {
    Key::registered(Registry::WellKnown, &description.into())
}

keys! {
    Symbols well_known_symbol;
    async_iterator = "Symbol.asyncIterator",
    has_instance = "Symbol.hasInstance",
    is_concat_spreadable = "Symbol.isConcatSpreadable",
    iterator = "Symbol.iterator",
    r#match = "Symbol.match",
    match_all = "Symbol.matchAll",
    replace = "Symbol.replace",
    search = "Symbol.search",
    species = "Symbol.species",
    split = "Symbol.split",
    to_primitive = "Symbol.toPrimitive",
    to_string_tag = "Symbol.toStringTag",
    unscopables = "Symbol.unscopables",
}

keys! {
    Names Key::from;
    empty = "",
    length = "length",
    name = "name",
    prototype = "prototype",
    constructor = "constructor",
    callee = "callee",
    message = "message",
    to_string = "toString",
    value_of = "valueOf",
    undefined = "undefined",
    null = "null",
    r#true = "true",
    r#false = "false",
    object = "object",
    function = "function",
    number = "number",
    string = "string",
    boolean = "boolean",
    symbol = "symbol",
    bigint = "bigint",
    value = "value",
    done = "done",
    next = "next",
    r#return = "return",
    then = "then",
    exec = "exec",
    last_index = "lastIndex",
    index = "index",
    input = "input",
    groups = "groups",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorType {
    Error,
    EvalError,
    RangeError,
    ReferenceError,
    SyntaxError,
    TypeError,
    URIError,
}

impl ErrorType {
    pub const ALL: [ErrorType; 7] = {
        use ErrorType::*;
        [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError]
    };
}

pub struct Prototypes {
    pub object: Object,
    pub function: Object,
    pub array: Object,
    pub string: Object,
    pub number: Object,
    pub boolean: Object,
    pub date: Object,
    pub array_buffer: Object,
    /// The prototype of the nine typed arrays' prototypes.
    pub typed_array: Object,
    typed_arrays: [Object; 9],
    errors: [Object; 7],
}

/// Literals of every size share one tree of shapes. Each has room for this many slots at least.
const LITERAL_ROOM: u32 = 3;

fn inherit(class: Class, prototype: &Object) -> Object {
    prototype.mark_as_prototype();
    Object::with_room(&Shape::root(class, Flavor::Plain, Some(prototype)), 0, 0)
}

impl Prototypes {
    pub(super) fn new(bare: Shape) -> Prototypes {
        let object = Object::with_room(&bare, 0, 0);
        Shape::root(Class::Ordinary, Flavor::Plain, Some(&object)).room().promise(LITERAL_ROOM);
        let wrapper = |class, value| inherit(class, &object).with_internal(Internal::Primitive(value));
        let ordinary = |prototype| inherit(Class::Ordinary, prototype);
        let nothing = Native::new(|_, _| Ok(Value::UNDEFINED), false);
        let (typed_array, error) = (ordinary(&object), ordinary(&object));
        Prototypes {
            function: inherit(Class::Function, &object).with_internal(Internal::Native(nothing)),
            array: inherit(Class::Array, &object),
            string: wrapper(Class::String, "".into()),
            number: wrapper(Class::Number, 0.into()),
            boolean: wrapper(Class::Boolean, false.into()),
            date: ordinary(&object),
            array_buffer: ordinary(&object),
            typed_arrays: std::array::from_fn(|_| ordinary(&typed_array)),
            errors: ErrorType::ALL
                .map(|of| if of == ErrorType::Error { error.clone() } else { ordinary(&error) }),
            typed_array,
            object,
        }
    }

    pub fn error(&self, error_type: ErrorType) -> &Object {
        &self.errors[error_type as usize]
    }

    /// The prototype that the standard constructor gives an object of this class.
    pub fn of_class(&self, class: Class) -> &Object {
        match class {
            Class::Ordinary | Class::Arguments | Class::Global | Class::Enumerator => &self.object,
            Class::Array => &self.array,
            Class::Function => &self.function,
            Class::ArrayBuffer => &self.array_buffer,
            Class::Error => self.error(ErrorType::Error),
            Class::Boolean => &self.boolean,
            Class::Number => &self.number,
            Class::String => &self.string,
            Class::Date => &self.date,
            typed => &self.typed_arrays[typed as usize - Class::Int8Array as usize],
        }
    }
}

pub struct Shapes {
    /// What `NewObject` makes.
    pub object: Shape,
    /// What `NewArray` makes.
    pub array: Shape,
    /// What `NewClosure` makes.
    pub closure: Shape,
    /// `length` in slot 0, `callee` in slot 1, and then `Symbol.iterator`.
    pub arguments: Shape,
    /// `length` in slot 0, the getter and setter of `callee` in slots 1 and 2, and then `Symbol.iterator`.
    pub strict_arguments: Shape,
    /// A built-in function: `length` in slot 0, and `name` in slot 1.
    pub native: Shape,
}

impl Shapes {
    pub(super) fn new(prototypes: &Prototypes, names: &Names, symbols: &Symbols) -> Shapes {
        let root = |class, flavor| {
            prototypes.of_class(class).mark_as_prototype();
            Shape::root(class, flavor, Some(prototypes.of_class(class)))
        };
        let with_length = |class, attributes, second: &Key, second_attributes| {
            let shape = root(class, Flavor::Plain).with_property(&names.length, attributes);
            shape.and_then(|shape| shape.with_property(second, second_attributes)).expect("the names differ")
        };
        let arguments = |callee| {
            let shape = with_length(Class::Arguments, Attributes::HIDDEN, &names.callee, callee);
            shape.with_property(&symbols.iterator, Attributes::HIDDEN).expect("the names differ")
        };
        Shapes {
            object: root(Class::Ordinary, Flavor::Plain),
            array: root(Class::Array, Flavor::Plain),
            closure: root(Class::Function, Flavor::Lazy),
            arguments: arguments(Attributes::HIDDEN),
            strict_arguments: arguments(Attributes::ACCESSOR),
            native: with_length(
                Class::Function,
                Attributes::CONFIGURABLE,
                &names.name,
                Attributes::CONFIGURABLE,
            ),
        }
    }
}
