//! Runs bytecode, records profiles, and resumes from a frame state.

mod frame;
mod observe;
#[cfg(feature = "internals")]
mod only;
mod quick;
mod step;

use std::rc::Rc;

use crate::runtime::{Code, Event, FrameState, Invocation, Realm, Throw, Value};
#[cfg(feature = "internals")]
pub use only::InterpreterOnly;
use step::Exit;

/// Interprets a call, as [`Tiers::call`](crate::runtime::Tiers::call) asks. It counts the call in [`Code::calls`].
#[inline]
pub fn call(realm: &Realm, code: &Rc<Code>, invocation: &Invocation) -> Result<Value, Throw> {
    let mut slots = realm.spare_frames.borrow_mut().pop().unwrap_or_default();
    realm.push_entry_locals(code, invocation, &mut slots);
    code.observe_call(&slots);
    slots.resize_with(code.function.locals as usize, Value::default);
    let exit = step::run(realm, code, 0, &mut slots);
    slots.clear();
    realm.spare_frames.borrow_mut().push(slots);
    match exit? {
        Exit::Return(value) => Ok(value),
        Exit::Continue(frames) => resume(realm, frames),
    }
}

/// Finishes a call that other code began. The realm's depth counts only the first, outermost frame.
///
/// The last frame is about to execute its pc. Each of the others is in the middle of the call at its pc,
/// with the operands popped, and waits for the next frame's result or exception.
#[inline(never)]
pub fn resume(realm: &Realm, mut frames: Vec<FrameState>) -> Result<Value, Throw> {
    let depth = realm.depth.get();
    let mut from_callee: Option<Result<Value, Throw>> = None;
    while let Some(FrameState { code, pc, mut slots }) = frames.pop() {
        // The loop of an array method is not counted.
        let inlined = frames.iter().map(|frame| &frame.code).chain([&code]).skip(1);
        realm.depth.set(depth + inlined.filter(|code| !code.is_library()).count() as u32);
        let start = match from_callee.take() {
            None => Ok(pc),
            Some(Ok(value)) => {
                code.site(pc).note(Event::Executed);
                code.site(pc).observe_result(value.kind());
                slots.push(value);
                Ok(pc + 1)
            }
            Some(Err(throw)) => {
                step::catch(&code, pc, throw.raised_at(&code, pc)).map(|(handler, exception)| {
                    slots.truncate(code.function.locals as usize);
                    slots.push(exception);
                    handler
                })
            }
        };
        match start.and_then(|pc| step::run(realm, &code, pc, &mut slots)) {
            Ok(Exit::Continue(replacements)) => frames.extend(replacements),
            Ok(Exit::Return(value)) => from_callee = Some(Ok(value)),
            Err(throw) => from_callee = Some(Err(throw)),
        }
    }
    realm.depth.set(depth);
    from_callee.unwrap_or(Ok(Value::UNDEFINED))
}
