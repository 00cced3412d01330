//! The standard library. Each file installs one part of it, with the helpers in `define`.

mod console;
mod define;
mod error;
mod function;
mod math;

use super::Realm;

pub use define::Method;

pub(super) fn install(realm: &Realm) {
    function::install(realm);
    error::install(realm);
    math::install(realm);
    console::install(realm);
}
