//! Code that a script makes from text: the `Function` constructor and indirect `eval`.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::bytecode::Source;
use crate::frontend::{self, FrontendErrorKind, Goal};
use crate::runtime::heap::Charge;
use crate::runtime::{Code, Invocation, Realm, Throw, Value};

/// About what a script's bytecode and profile take, and what each byte of its text adds.
const BYTES_OF_A_SCRIPT: usize = 2048;
const BYTES_OF_A_CHARACTER: usize = 32;

/// A realm keeps all the code that it has loaded. So the same text is loaded once, and each counts as heap.
#[derive(Default)]
pub struct DynamicScripts {
    loaded: RefCell<FxHashMap<(Goal, String), Rc<Code>>>,
    charge: RefCell<Charge>,
}

fn run(realm: &Realm, text: String, goal: Goal) -> Result<Value, Throw> {
    let (scripts, key) = (&realm.dynamic_scripts, (goal, text));
    let known = scripts.loaded.borrow().get(&key).cloned();
    if let Some(code) = known {
        return realm.run_code(&code);
    }
    let bytes = BYTES_OF_A_SCRIPT + BYTES_OF_A_CHARACTER * key.1.len();
    realm.check_room(bytes)?;
    let name = if goal == Goal::Eval { "<eval>" } else { "<Function>" };
    let source = Rc::new(Source { name: name.into(), text: key.1.clone() });
    let script = frontend::compile_as(source, goal).map_err(|error| match error.kind {
        FrontendErrorKind::Syntax => realm.syntax_error(error.message),
        FrontendErrorKind::Limit => realm.range_error(error.message),
        FrontendErrorKind::Unsupported => {
            Throw::refusal(format!("code from a string in which {}", error.message))
        }
    })?;
    let code = realm.load(script);
    scripts.charge.borrow_mut().add(bytes);
    // Each evaluation of a text has template objects of its own.
    if !key.1.contains('`') {
        scripts.loaded.borrow_mut().insert(key, code.clone());
    }
    realm.run_code(&code)
}

pub fn eval(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    match call.argument(0).as_string() {
        Some(text) => run(realm, text.to_string(), Goal::Eval),
        None => Ok(call.argument(0).clone()),
    }
}

/// `CreateDynamicFunction`.
pub fn create_function(realm: &Realm, call: &Invocation, keywords: &str) -> Result<Value, Throw> {
    let (mut texts, mut length) = (Vec::new(), 0);
    for argument in call.arguments {
        let text = realm.to_string(argument)?;
        length += text.len();
        realm.check_string_length(length)?;
        texts.push(text.to_string());
    }
    let body = texts.pop().unwrap_or_default();
    let head = format!("({keywords} anonymous({}\n) ", texts.join(","));
    let function = run(realm, format!("{head}{{\n{body}\n}})"), Goal::Function { body: head.len() })?;
    let object = realm.object(&function)?;
    if let Some(default) = object.prototype() {
        realm.set_prototype(object, Some(&realm.prototype_for(call.new_target, &default)?))?;
    }
    Ok(function)
}
