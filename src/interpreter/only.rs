//! A realm that compiles nothing, for tests of the runtime.

use std::rc::Rc;

use crate::runtime::{Code, HostOptions, Invocation, Realm, Throw, Tiers, Value};

pub struct InterpreterOnly;

impl InterpreterOnly {
    pub fn realm(options: HostOptions) -> Rc<Realm> {
        Realm::new(options, Rc::new(InterpreterOnly))
    }
}

impl Tiers for InterpreterOnly {
    fn call(&self, realm: &Realm, code: &Rc<Code>, invocation: &Invocation) -> Result<Value, Throw> {
        super::call(realm, code, invocation)
    }
}
