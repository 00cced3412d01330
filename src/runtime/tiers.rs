//! What the runtime asks of whoever runs bytecode, and the frames that tiers hand to each other.

use std::rc::Rc;

use super::{Code, Invocation, Realm, Throw, Value};
use crate::bytecode::Pc;

/// A call in progress, as the interpreter sees it.
#[derive(Clone, Debug)]
pub struct FrameState {
    pub code: Rc<Code>,
    pub pc: Pc,
    /// The locals, then the operand stack.
    pub slots: Vec<Value>,
}

/// What became of a hot loop.
pub enum Osr {
    /// The interpreter carries on with its slots as they are.
    Declined,
    /// Other code finished the call.
    Finished(Result<Value, Throw>),
    /// Other code ran for a while and left these frames, outermost first. The first replaces the frame
    /// that asked, so that bailing out again and again does not deepen the Rust stack.
    Resume(Vec<FrameState>),
}

pub trait Tiers {
    /// Runs a call of a closure of `code`. The realm's depth already counts the new frame, and
    /// [`Realm::push_entry_locals`] gives its first locals.
    fn call(&self, realm: &Realm, code: &Rc<Code>, invocation: &Invocation) -> Result<Value, Throw>;

    /// The first value of each [`Code::loop_threshold`].
    fn loop_threshold(&self) -> u32 {
        u32::MAX
    }

    /// Asked at the loop hint at `pc`. Unless it declines, it should take the values out of `slots`,
    /// or they stay alive until it returns.
    fn loop_is_hot(&self, _realm: &Realm, _code: &Rc<Code>, _pc: Pc, _slots: &mut [Value]) -> Osr {
        Osr::Declined
    }
}
