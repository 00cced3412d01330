//! What sort of object an object is. It never changes, so a test of it outlives any call.

use crate::names::named_enum;

named_enum! {
    /// What sort of object an object is.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    #[repr(u8)]
    pub enum Class {
        Ordinary = "ordinary",
        Array = "array",
        /// Anything that can be called: a closure, a built-in or a bound function.
        Function = "function",
        Int8Array = "int8_array",
        Uint8Array = "uint8_array",
        Uint8ClampedArray = "uint8_clamped_array",
        Int16Array = "int16_array",
        Uint16Array = "uint16_array",
        Int32Array = "int32_array",
        Uint32Array = "uint32_array",
        Float32Array = "float32_array",
        Float64Array = "float64_array",
        ArrayBuffer = "array_buffer",
        Arguments = "arguments",
        Error = "error",
        Boolean = "boolean",
        Number = "number",
        String = "string",
        Date = "date",
        Global = "global",
        Enumerator = "enumerator",
    }
}

impl Class {
    /// Whether it is a typed array of floats.
    pub fn holds_floats(self) -> bool {
        matches!(self, Class::Float32Array | Class::Float64Array)
    }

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
