//! Values, the heap, shapes, generic operations and built-ins.
//!
//! `heap` holds the representations, and all that is unsafe about them. The rest is the language, as
//! methods of [`Realm`], from `storage` (where a property is) up to `operate` (what an operation does).

mod access;
mod builtins;
mod cache;
mod call;
mod class;
mod code;
mod convert;
mod create;
mod forms;
mod globals;
mod heap;
mod host;
mod intrinsic;
mod kinds;
mod known;
pub mod layout;
pub mod math;
pub mod number;
mod operate;
mod private_floats;
mod profile;
mod properties;
mod realm;
mod storage;
mod throw;
mod tiers;

pub use builtins::Method;
pub use cache::{Access, CacheEntry, Intent};
pub use call::{ArgumentList, MAX_ARGUMENTS, MAX_NATIVE_DEPTH};
pub use class::Class;
pub use code::Code;
pub use convert::{Hint, MAX_SAFE_INTEGER};
pub use globals::Global;
pub use heap::{
    Attributes, Bound, Enumeration, Internal, Invocation, JsString, Key, Lookup, MAX_DENSE_LENGTH,
    MAX_SHAPE_PROPERTIES, MAX_STRING_LENGTH, Native, NativeFunction, Object, Property, PropertyKey, Shape,
    Unpacked, Value, VariableCell, collect_cycles, heap_bytes, live_things,
};
pub use host::{Host, MAX_CAPTURED_BYTES, Options};
pub use intrinsic::Intrinsic;
pub(crate) use intrinsic::{Home, Implementation, Model};
pub use kinds::Kinds;
pub use known::{ErrorType, Names, Prototypes, Shapes};
pub use operate::is_arithmetic;
pub use profile::{Callee, Event, MAX_CACHE_ENTRIES, Site, Target};
pub use properties::Descriptor;
pub use realm::{
    HARD_MAX_HEAP_BYTES, Interrupter, MAX_DEPTH, MAX_HEAP_BYTES, Realm, STACK_BYTES, with_big_stack,
};
pub use throw::{Cause, Location, Throw};
pub use tiers::{FrameState, Osr, Tiers};
