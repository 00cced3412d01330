//! The parts of the standard library, most of which a realm installs only when a script first needs them.
//!
//! A script reaches a part through one of its globals, through the prototype of a primitive, or through
//! an error that the runtime raises. Each of those ways asks for the part first, so no script can tell.

use std::cell::Cell;

use super::{
    array, console, date, error, function, global, math, number, object, string, typed_array, wrapper,
};
use crate::runtime::{Class, Key, Object, Realm};

#[derive(Clone, Copy)]
pub(in crate::runtime) enum Part {
    Core,
    String,
    Number,
    Boolean,
    Date,
    Error,
    Math,
    TypedArray,
    Uri,
    Console,
}

/// Each part, the globals that it defines, and its installer. `Core` is there from the start.
type Row = (Part, &'static [&'static str], fn(&Realm));

#[rustfmt::skip]
const PARTS: [Row; 10] = [
    (Part::Core, &[], install_core),
    (Part::String, &["String"], string::install),
    (Part::Number, &["Number", "parseInt", "parseFloat", "isNaN", "isFinite"], number::install),
    (Part::Boolean, &["Boolean"], wrapper::install_boolean),
    (Part::Date, &["Date", "performance"], date::install),
    (Part::Error, &[
        "Error", "EvalError", "RangeError", "ReferenceError", "SyntaxError", "TypeError", "URIError",
    ], error::install),
    (Part::Math, &["Math"], math::install),
    (Part::TypedArray, &[
        "ArrayBuffer", "Int8Array", "Uint8Array", "Uint8ClampedArray", "Int16Array", "Uint16Array", "Int32Array",
        "Uint32Array", "Float32Array", "Float64Array",
    ], typed_array::install),
    (Part::Uri, &[
        "encodeURI", "encodeURIComponent", "decodeURI", "decodeURIComponent", "escape", "unescape",
    ], global::install_uri),
    (Part::Console, &["console"], console::install),
];

/// Each part's globals have ages of their own, so that their order does not show when they were installed.
const AGES_OF_A_PART: u64 = 64;
pub(in crate::runtime) const AGE_OF_FIRST_SCRIPT_GLOBAL: u64 = AGES_OF_A_PART * PARTS.len() as u64;

fn install_core(realm: &Realm) {
    global::install(realm);
    object::install(realm);
    function::install(realm);
    array::install(realm);
    console::install_print(realm);
}

#[derive(Default)]
pub(in crate::runtime) struct Library {
    /// A bit for each part.
    installed: Cell<u16>,
    /// How many built-in functions and namespaces have been made.
    objects_made: Cell<usize>,
    late_objects: Cell<usize>,
}

impl Library {
    pub(super) fn count_object(&self) {
        self.objects_made.update(|count| count + 1);
    }

    /// How many objects were installed on demand. A compiler may ask for a part that the script never does.
    pub(in crate::runtime) fn late_objects(&self) -> usize {
        self.late_objects.get()
    }
}

impl Realm {
    #[inline]
    pub(in crate::runtime) fn require(&self, part: Part) {
        if self.library.installed.get() & 1 << part as u16 == 0 {
            self.install(part);
        }
    }

    /// Installs the part that defines this global, if one does.
    pub(in crate::runtime) fn require_global(&self, name: &Key) {
        let units = name.as_string().units();
        let is_it =
            |known: &&str| known.len() == units.len() && known.encode_utf16().eq(units.iter().copied());
        if let Some((part, ..)) = PARTS.iter().find(|(_, globals, _)| globals.iter().any(is_it)) {
            self.require(*part);
        }
    }

    pub(in crate::runtime) fn require_whole_library(&self) {
        PARTS.iter().for_each(|(part, ..)| self.require(*part));
    }

    /// The prototype that the standard constructor gives an object of this class, with all its methods.
    #[inline]
    pub fn standard_prototype(&self, class: Class) -> &Object {
        // An object of any other class comes from a constructor, whose part is there already.
        match class {
            Class::String => self.require(Part::String),
            Class::Number => self.require(Part::Number),
            Class::Boolean => self.require(Part::Boolean),
            _ => {}
        }
        self.prototypes.of_class(class)
    }

    #[cold]
    fn install(&self, part: Part) {
        let (library, (_, _, install)) = (&self.library, PARTS[part as usize]);
        library.installed.update(|bits| bits | 1 << part as u16);
        let (age, made) = (self.global_age.replace(AGES_OF_A_PART * part as u64), library.objects_made.get());
        install(self);
        self.global_age.set(age);
        if !matches!(part, Part::Core) {
            library.late_objects.update(|late| late + library.objects_made.get() - made);
        }
    }
}
