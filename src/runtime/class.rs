//! What sort of object an object is. It never changes, so a test of it outlives any call.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum Class {
    Ordinary,
    Array,
    /// Anything that can be called: a closure, a built-in or a bound function.
    Function,
    Int8Array,
    Uint8Array,
    Uint8ClampedArray,
    Int16Array,
    Uint16Array,
    Int32Array,
    Uint32Array,
    Float32Array,
    Float64Array,
    ArrayBuffer,
    Arguments,
    Error,
    Boolean,
    Number,
    String,
    Date,
    Global,
    Enumerator,
}

impl Class {
    pub fn holds_floats(self) -> bool {
        matches!(self, Class::Float32Array | Class::Float64Array)
    }

    pub const ALL: [Class; 21] = {
        use Class::*;
        [
            Ordinary,
            Array,
            Function,
            Int8Array,
            Uint8Array,
            Uint8ClampedArray,
            Int16Array,
            Uint16Array,
            Int32Array,
            Uint32Array,
            Float32Array,
            Float64Array,
            ArrayBuffer,
            Arguments,
            Error,
            Boolean,
            Number,
            String,
            Date,
            Global,
            Enumerator,
        ]
    };

    /// The bytes in one element, if this is a typed array.
    pub fn element_size(self) -> Option<usize> {
        match self {
            Class::Int8Array | Class::Uint8Array | Class::Uint8ClampedArray => Some(1),
            Class::Int16Array | Class::Uint16Array => Some(2),
            Class::Int32Array | Class::Uint32Array | Class::Float32Array => Some(4),
            Class::Float64Array => Some(8),
            _ => None,
        }
    }
}
