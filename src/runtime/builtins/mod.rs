//! The standard library. Each file installs one part of it, with the helpers in `define`.

mod console;
mod define;
mod error;
mod function;
mod math;
mod typed_array;

use super::Realm;

pub use define::Method;

pub(super) fn install(realm: &Realm) {
    function::install(realm);
    error::install(realm);
    math::install(realm);
    typed_array::install(realm);
    console::install(realm);
}
