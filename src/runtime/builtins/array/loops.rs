//! The loops of `forEach`, `map` and their like, in bytecode, so that a callback is inlined into its loop.
//!
//! Each callback's code gets its own copy of a loop, with its own profile. A method makes its checks in Rust, and
//! comes here only for a dense array and a callback that has been called often. No script can tell: the loop's frame
//! is not counted, and what goes wrong in it has the position of the method's call. A compiler may inline the loop
//! in turn, in place of that call.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::List;
use crate::bytecode::Function;
use crate::bytecode::text::{Cursor, parse_function};
use crate::runtime::call::Callback;
use crate::runtime::{Code, Object, Realm, Throw, Value, layout};

/// A callback gets its loop this many times sooner than a loop is compiled, so that the loop has a profile by the
/// time that its caller is compiled.
const HEAD_START: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Loop {
    ForEach,
    Map,
    Filter,
    Some,
    Every,
    Find,
    FindIndex,
    Reduce,
}

// The locals. All but the last two are parameters.
const ARRAY: &str = "GetLocal 3";
const CALLBACK: &str = "GetLocal 4";
/// `reduce` has no `this` to pass, and has its first index here.
const THIS: &str = "GetLocal 5";
const LENGTH: &str = "GetLocal 6";
const RESULT: &str = "GetLocal 7";
const INDEX: &str = "GetLocal 8";
const ELEMENT: &str = "GetLocal 9";

impl Loop {
    fn text(self) -> String {
        // What follows the call, with its answer on the stack.
        let (name, then) = match self {
            Loop::ForEach => ("forEach", "Pop".into()),
            Loop::Map => ("map", format!("{RESULT} Bury 1 Append")),
            Loop::Filter => ("filter", format!("JumpIfFalse next {RESULT} {ELEMENT} Append")),
            Loop::Some => ("some", "JumpIfFalse next Push true Return".into()),
            Loop::Every => ("every", "JumpIfTrue next Push false Return".into()),
            Loop::Find => ("find", format!("JumpIfFalse next {ELEMENT} Return")),
            Loop::FindIndex => ("findIndex", format!("JumpIfFalse next {INDEX} Return")),
            Loop::Reduce => ("reduce", "SetLocal 7".into()),
        };
        let at_hole = match self {
            Loop::Find | Loop::FindIndex => String::new(),
            Loop::Map => format!("{INDEX} {ARRAY} In JumpIfTrue visit {RESULT} Push hole Append Jump next"),
            _ => format!("{INDEX} {ARRAY} In JumpIfFalse next"),
        };
        let (start, before_element, count) = match self {
            Loop::Reduce => (THIS, format!("Push undefined {RESULT}"), 4),
            _ => ("Push 0", THIS.into(), 3),
        };
        format!(
            r#"method "Array.prototype.{name}" strict parameters=5 locals=10 {{
                {start} SetLocal 8
              trip:
                LoopHint
                {INDEX} {LENGTH} Less JumpIfFalse done
                {at_hole}
              visit:
                {ARRAY} {INDEX} GetElement SetLocal 9
                {CALLBACK} {before_element} {ELEMENT} {INDEX} {ARRAY} Call {count}
                {then}
              next:
                {INDEX} Increment SetLocal 8
                Jump trip
              done:
                {RESULT} Return
            }}"#
        )
    }

    pub fn function(self) -> Rc<Function> {
        parse_function(&mut Cursor::new(&self.text())).expect("the loops are well formed")
    }
}

#[derive(Default)]
struct Copy {
    /// How many elements the callback has been due to visit, until there is a closure.
    elements: u64,
    closure: Option<Object>,
}

/// By the method and the callback's code.
#[derive(Default)]
pub struct Loops(RefCell<FxHashMap<(Loop, usize), Copy>>);

impl Loops {
    pub fn forget(&self) {
        self.0.take();
    }
}

impl Realm {
    /// The callback's own copy of the loop, if it has one by now.
    pub(crate) fn array_loop(&self, which: Loop, callback: &Code) -> Option<Rc<Code>> {
        self.array_loops.0.borrow().get(&(which, layout::code_identity(callback)))?.closure.as_ref()?.code()
    }
}

/// A loop that is ready to run over a list.
pub struct HotLoop<'a> {
    closure: Object,
    list: &'a List<'a>,
    callback: &'a Callback<'a>,
}

impl<'a> HotLoop<'a> {
    pub fn find(which: Loop, list: &'a List<'a>, callback: &'a Callback<'a>) -> Option<HotLoop<'a>> {
        let (realm, code) = (list.realm, callback.code.as_ref()?);
        let threshold = realm.tiers().loop_threshold();
        if threshold == u32::MAX || realm.depth.get() == 0 || !list.is_dense() {
            return None;
        }
        let mut copies = realm.array_loops.0.borrow_mut();
        let copy = copies.entry((which, layout::code_identity(code))).or_default();
        if copy.closure.is_none() {
            copy.elements += list.length;
            if copy.elements > (threshold / HEAD_START).into() {
                copy.closure = Some(realm.new_closure(&realm.load_for_library(which.function()), &[]));
            }
        }
        Some(HotLoop { closure: copy.closure.clone()?, list, callback })
    }

    /// Gives `result` as it is in the end, unless the loop finds its answer before that.
    pub fn run(&self, this: &Value, result: Value) -> Result<Value, Throw> {
        let (realm, length) = (self.list.realm, Value::int32(self.list.length as i32));
        let [array, callback] =
            [&self.list.object, self.callback.function].map(|object| object.clone().into());
        let arguments = [array, callback, this.clone(), length, result];
        realm.depth.update(|depth| depth - 1);
        let outcome = realm.call(self.closure.as_value(), Value::undefined(), &arguments);
        realm.depth.update(|depth| depth + 1);
        outcome
    }
}
