//! The standard library. Each file installs one part of it, with the helpers in `define`.

mod array;
mod console;
mod date;
mod define;
mod descriptor;
mod digits;
mod error;
mod function;
mod global;
mod math;
mod number;
mod object;
mod string;
mod text;
mod typed_array;
mod wrapper;

use super::Realm;

pub use define::Method;

pub(super) fn install(realm: &Realm) {
    global::install(realm);
    object::install(realm);
    function::install(realm);
    array::install(realm);
    string::install(realm);
    number::install(realm);
    wrapper::install_boolean(realm);
    date::install(realm);
    error::install(realm);
    math::install(realm);
    typed_array::install(realm);
    console::install(realm);
}
