//! Values, the heap, shapes, generic operations and built-ins.
//!
//! `heap` holds the representations, and all that is unsafe about them. The rest is the language, as
//! methods of `Realm`, from `storage` (where a property is) up to `operate` (what an operation does).

mod access;
mod bigint;
mod builtins;
mod cache;
mod call;
mod class;
mod code;
mod convert;
mod coroutine;
mod create;
mod element;
mod forms;
mod globals;
mod heap;
mod host;
pub(crate) mod inert;
mod intrinsic;
mod iteration;
mod kinds;
mod known;
#[cfg(feature = "internals")]
pub mod layout;
#[cfg(not(feature = "internals"))]
pub(crate) mod layout;
#[cfg(feature = "internals")]
pub mod math;
#[cfg(not(feature = "internals"))]
pub(crate) mod math;
#[cfg(feature = "internals")]
pub mod number;
#[cfg(not(feature = "internals"))]
pub(crate) mod number;
mod operate;
mod private_floats;
mod private_names;
mod profile;
mod promise;
mod properties;
mod proxy;
mod realm;
mod regexp;
mod storage;
mod throw;
mod tiers;

pub(crate) use builtins::Loop;
pub use class::Class;
pub use heap::Value;
pub use intrinsic::Intrinsic;
pub(crate) use intrinsic::{Home, Implementation, Model};
pub use kinds::Kinds;
pub use throw::Location;

internal_use! {
    builtins::Method,
    cache::{Access, CacheEntry, Intent},
    call::{ArgumentList, MAX_ARGUMENTS, MAX_NATIVE_DEPTH},
    code::Code,
    convert::{Hint, MAX_SAFE_INTEGER},
    globals::Global,
    heap::{
        Attributes, Bound, Enumeration, Internal, Invocation, JsString, Key, Lookup, MAX_BIGINT_BITS, MAX_DENSE_LENGTH,
        MAX_SHAPE_PROPERTIES, MAX_STRING_LENGTH, Native, NativeFunction, Object, Property, PropertyKey,
        Shape, Unpacked, VariableCell, collect_cycles, drop_all, heap_bytes, live_things,
    },
    host::{Host, MAX_CAPTURED_BYTES, HostOptions},
    known::{ErrorType, Names, Prototypes, Shapes, Symbols},
    element::ElementType,
    operate::is_arithmetic,
    profile::{Callee, Event, MAX_CACHE_ENTRIES, Site, Target},
    properties::Descriptor,
    realm::{HARD_MAX_HEAP_BYTES, Interrupter, MAX_DEPTH, MAX_HEAP_BYTES, Realm, STACK_BYTES, with_big_stack},
    throw::{Cause, Throw},
    tiers::{FrameState, Osr, Tiers},
}
