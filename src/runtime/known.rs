//! The names, prototypes and shapes that the runtime itself refers to.

use super::heap::Flavor;
use super::{Attributes, Class, Internal, Key, Native, Object, Shape, Value};

macro_rules! names {
    ($($field:ident = $text:literal,)*) => {
        pub struct Names {
            $(pub $field: Key,)*
        }

        impl Names {
            pub(super) fn new() -> Names {
                Names { $($field: Key::from($text),)* }
            }
        }
    };
}

names! {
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

fn inherit(class: Class, prototype: &Object) -> Object {
    prototype.mark_as_prototype();
    Object::with_room(Shape::root(class, Flavor::Plain, Some(prototype)), 0, 0)
}

impl Prototypes {
    pub(super) fn new(bare: Shape) -> Prototypes {
        let object = Object::with_room(bare, 0, 0);
        let wrapper = |class, value| inherit(class, &object).with_internal(Internal::Primitive(value));
        let ordinary = |prototype| inherit(Class::Ordinary, prototype);
        let nothing = Native { function: |_, _| Ok(Value::UNDEFINED), is_constructor: false };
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
    /// `length` in slot 0, and `callee` in slot 1.
    pub arguments: Shape,
    /// `length` in slot 0, and the getter and setter of `callee` in slots 1 and 2.
    pub strict_arguments: Shape,
    /// A built-in function: `length` in slot 0, and `name` in slot 1.
    pub native: Shape,
}

impl Shapes {
    pub(super) fn new(prototypes: &Prototypes, names: &Names) -> Shapes {
        let root = |class, flavor| {
            prototypes.of_class(class).mark_as_prototype();
            Shape::root(class, flavor, Some(prototypes.of_class(class)))
        };
        let with_length = |class, attributes, second: &Key, second_attributes| {
            let shape = root(class, Flavor::Plain).with_property(&names.length, attributes);
            shape.and_then(|shape| shape.with_property(second, second_attributes)).expect("the names differ")
        };
        let arguments = |callee| with_length(Class::Arguments, Attributes::HIDDEN, &names.callee, callee);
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
