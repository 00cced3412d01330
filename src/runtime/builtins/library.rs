//! The parts of the standard library, most of which a realm installs only when a script first needs them.
//!
//! A script reaches a part through one of its globals, through the prototype of a primitive, or through
//! something that the runtime makes, such as an error. Each of those ways asks for the part first, so no script can tell.

use std::cell::{Cell, OnceCell, RefCell};

use super::{
    array, bigint, collection, console, date, error, function, generator, global, iterator, json, math,
    number, object, promise, reflect, regexp, string, symbol, typed_array, wrapper,
};
use crate::runtime::iteration::Stepper;
use crate::runtime::{Class, Key, Object, Realm, Value};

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
    Symbol,
    Iterator,
    Generator,
    Promise,
    Collection,
    RegExp,
    Json,
    Reflect,
    BigInt,
}

/// An object that the runtime refers to, and that a part makes. Most are prototypes.
#[derive(Clone, Copy)]
pub(in crate::runtime) enum Standard {
    FunctionConstructor,
    ArrayConstructor,
    ArrayValues,
    ArrayToString,
    AggregateError,
    TypedArrayValues,
    BigInt64Array,
    BigUint64Array,
    DataView,
    Symbol,
    Iterator,
    ArrayIterator,
    StringIterator,
    GeneratorFunction,
    Generator,
    AsyncFunction,
    AsyncGeneratorFunction,
    AsyncGenerator,
    Promise,
    PromiseConstructor,
    Map,
    MapIterator,
    Set,
    SetIterator,
    WeakMap,
    WeakSet,
    RegExp,
    RegExpConstructor,
    RegExpExec,
    RegExpStringIterator,
    BigInt,
}

impl Standard {
    const COUNT: usize = Standard::BigInt as usize + 1;

    fn part(self) -> Part {
        use Standard::*;
        match self {
            FunctionConstructor | ArrayConstructor | ArrayValues | ArrayToString => Part::Core,
            AggregateError => Part::Error,
            TypedArrayValues | BigInt64Array | BigUint64Array | DataView => Part::TypedArray,
            Symbol => Part::Symbol,
            Iterator | ArrayIterator | StringIterator => Part::Iterator,
            GeneratorFunction | Generator | AsyncFunction | AsyncGeneratorFunction | AsyncGenerator => {
                Part::Generator
            }
            Promise | PromiseConstructor => Part::Promise,
            Map | MapIterator | Set | SetIterator | WeakMap | WeakSet => Part::Collection,
            RegExp | RegExpConstructor | RegExpExec | RegExpStringIterator => Part::RegExp,
            BigInt => Part::BigInt,
        }
    }
}

/// Each part, the globals that it defines, and its installer. `Core` is there from the start.
type Row = (Part, &'static [&'static str], fn(&Realm));

#[rustfmt::skip]
const PARTS: [Row; 19] = [
    (Part::Core, &[], install_core),
    (Part::String, &["String"], string::install),
    (Part::Number, &["Number", "parseInt", "parseFloat", "isNaN", "isFinite"], number::install),
    (Part::Boolean, &["Boolean"], wrapper::install_boolean),
    (Part::Date, &["Date", "performance"], date::install),
    (Part::Error, &[
        "Error", "EvalError", "RangeError", "ReferenceError", "SyntaxError", "TypeError", "URIError",
        "AggregateError",
    ], error::install),
    (Part::Math, &["Math"], math::install),
    (Part::TypedArray, &[
        "ArrayBuffer", "Int8Array", "Uint8Array", "Uint8ClampedArray", "Int16Array", "Uint16Array", "Int32Array",
        "Uint32Array", "Float32Array", "Float64Array", "BigInt64Array", "BigUint64Array", "DataView",
    ], typed_array::install),
    (Part::Uri, &[
        "encodeURI", "encodeURIComponent", "decodeURI", "decodeURIComponent", "escape", "unescape",
    ], global::install_uri),
    (Part::Console, &["console"], console::install),
    (Part::Symbol, &["Symbol"], symbol::install),
    (Part::Iterator, &[], iterator::install),
    (Part::Generator, &[], generator::install),
    (Part::Promise, &["Promise"], promise::install),
    (Part::Collection, &["Map", "Set", "WeakMap", "WeakSet"], collection::install),
    (Part::RegExp, &["RegExp"], regexp::install),
    (Part::Json, &["JSON"], json::install),
    (Part::Reflect, &["Reflect", "Proxy"], reflect::install),
    (Part::BigInt, &["BigInt"], bigint::install),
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
    installed: Cell<u32>,
    /// How many objects the installers have made, and how many of those are of the core.
    objects_made: Cell<usize>,
    core_objects: Cell<usize>,
    standard: [OnceCell<Object>; Standard::COUNT],
    /// The `next` of each of the library's iterators.
    steppers: RefCell<Vec<(Object, Stepper)>>,
    pub array_iterator_has_changed: Cell<bool>,
}

impl Library {
    /// The object, if its part has been installed.
    #[inline]
    pub(in crate::runtime) fn existing(&self, which: Standard) -> Option<&Object> {
        self.standard[which as usize].get()
    }

    pub(super) fn add_stepper(&self, next: Object, stepper: Stepper) {
        self.steppers.borrow_mut().push((next, stepper));
    }

    pub(in crate::runtime) fn stepper_of(&self, next: &Value) -> Option<Stepper> {
        self.steppers
            .borrow()
            .iter()
            .find(|(known, _)| known.as_value().bits() == next.bits())
            .map(|(_, stepper)| *stepper)
    }

    pub(super) fn count_object(&self) {
        self.objects_made.update(|count| count + 1);
    }

    /// How many objects were installed on demand. A compiler may ask for a part that the script never does.
    pub(in crate::runtime) fn late_objects(&self) -> usize {
        self.objects_made.get() - self.core_objects.get()
    }
}

impl Realm {
    #[inline]
    pub(in crate::runtime) fn require(&self, part: Part) {
        if self.library.installed.get() & 1 << part as u32 == 0 {
            self.install(part);
        }
    }

    #[inline]
    pub(in crate::runtime) fn standard(&self, which: Standard) -> &Object {
        self.library.existing(which).unwrap_or_else(|| {
            self.require(which.part());
            self.library.existing(which).expect("its part makes it")
        })
    }

    pub(super) fn set_standard(&self, which: Standard, object: Object) -> &Object {
        self.library.standard[which as usize].get_or_init(|| object)
    }

    /// Makes a prototype, with nothing in it yet.
    pub(super) fn new_standard(&self, which: Standard, parent: &Object) -> &Object {
        self.set_standard(which, self.new_library_object(parent))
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
        library.installed.update(|bits| bits | 1 << part as u32);
        let age = self.global_age.replace(AGES_OF_A_PART * part as u64);
        install(self);
        self.global_age.set(age);
        if matches!(part, Part::Core) {
            library.core_objects.set(library.objects_made.get());
        }
    }
}
