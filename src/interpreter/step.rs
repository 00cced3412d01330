//! The loop that executes one frame.

use std::rc::Rc;

use super::frame::Frame;
use super::{observe, quick};
use crate::bytecode::{Literal, Local, Op, Operation, Pc};
use crate::runtime::{Code, Event, FrameState, Osr, Realm, Site, Throw, Value};

pub enum Exit {
    Return(Value),
    /// These frames take the place of this one.
    Continue(Vec<FrameState>),
}

/// Runs from `pc` until the frame is done.
pub fn run(realm: &Realm, code: &Rc<Code>, pc: Pc, slots: &mut Vec<Value>) -> Result<Exit, Throw> {
    let ops = code.function.code.as_slice();
    let sites = &code.sites()[..ops.len()];
    let mut frame = Frame::new(slots, code.frame_size());
    let mut next = pc;
    loop {
        let pc = next;
        next += 1;
        let site = &sites[pc as usize];
        site.note(Event::Executed);
        // Bytecode that is not from the front end may loop with no hint, so every jump polls.
        let jump = |target: Pc| realm.poll().map(|()| target).map_err(|throw| throw.at(code, pc));
        match ops[pc as usize] {
            Op::Push(ref literal) => frame.push(literal_value(code, literal)),
            Op::Pop => frame.discard(1),
            Op::Pick(depth) => {
                let value = frame.top(depth as usize + 1)[0].clone();
                frame.push(value);
            }
            Op::Bury(depth) => {
                let values = frame.top(depth as usize + 1);
                for index in (1..values.len()).rev() {
                    values.swap(index - 1, index);
                }
            }
            Op::GetLocal(local) => {
                let value = frame.local(local.index()).clone();
                frame.push(value);
            }
            Op::SetLocal(local) => *frame.local(local.index()) = frame.pop(),
            Op::GetCapture(index) => {
                let closure = frame.local(Local::CALLEE.index()).as_object();
                let cell = closure.and_then(|closure| closure.captures().get(index as usize)).cloned();
                frame.push(cell.unwrap_or_default());
            }
            Op::Do(ref operation) => {
                if quick::attempt(realm, code, site, operation, &mut frame) {
                    continue;
                }
                let count = operation.operand_count();
                match operate(realm, code, pc, site, operation, frame.top(count)) {
                    Ok(result) => {
                        frame.discard(count);
                        if operation.has_result() {
                            site.observe_result(result.kind());
                            frame.push(result);
                        }
                    }
                    Err(throw) => next = jump(unwind(code, pc, &mut frame, throw)?)?,
                }
            }
            Op::LoopHint => {
                code.loops.update(|loops| loops.saturating_add(1));
                if code.loops.get() > code.loop_threshold.get() {
                    match realm.tiers().loop_is_hot(realm, code, pc, frame.slots()) {
                        Osr::Declined => {}
                        Osr::Finished(result) => return result.map(Exit::Return),
                        Osr::Resume(frames) => return Ok(Exit::Continue(frames)),
                    }
                }
            }
            Op::Jump(target) => next = jump(target)?,
            Op::JumpIfTrue(target) => {
                if branches(site, frame.pop(), true) {
                    next = jump(target)?;
                }
            }
            Op::JumpIfFalse(target) => {
                if branches(site, frame.pop(), false) {
                    next = jump(target)?;
                }
            }
            Op::Return => return Ok(Exit::Return(frame.pop())),
            Op::Throw => {
                let throw = Throw::exception(frame.pop());
                next = jump(unwind(code, pc, &mut frame, throw)?)?;
            }
        }
    }
}

#[inline(always)]
fn literal_value(code: &Code, literal: &Literal) -> Value {
    match *literal {
        Literal::Undefined => Value::UNDEFINED,
        Literal::Null => Value::NULL,
        Literal::Boolean(truth) => Value::boolean(truth),
        Literal::Int(int) => Value::int32(int),
        Literal::Hole => Value::HOLE,
        Literal::Uninitialized => Value::UNINITIALIZED,
        Literal::Constant(id) => code.constant(id).clone(),
    }
}

#[inline(always)]
fn branches(site: &Site, condition: Value, when: bool) -> bool {
    site.observe_operand(0, condition.kind());
    let is_taken = condition.is_truthy() == when;
    site.note(if is_taken { Event::Taken } else { Event::NotTaken });
    is_taken
}

/// Any operation, by way of the runtime.
#[inline(never)]
fn operate(
    realm: &Realm,
    code: &Rc<Code>,
    pc: Pc,
    site: &Site,
    operation: &Operation,
    operands: &[Value],
) -> Result<Value, Throw> {
    observe::operands(site, *operation, operands);
    realm.operate(code, pc, *operation, operands)
}

/// The pc of the handler, with the exception alone on the stack.
#[inline(always)]
fn unwind(code: &Code, pc: Pc, frame: &mut Frame, throw: Throw) -> Result<Pc, Throw> {
    let (handler, exception) = catch(code, pc, throw)?;
    let height = frame.slots().len() - code.function.locals as usize;
    frame.discard(height);
    frame.push(exception);
    Ok(handler)
}

/// The handler and what it is given. Without one, the throw goes on.
#[cold]
pub fn catch(code: &Code, pc: Pc, throw: Throw) -> Result<(Pc, Value), Throw> {
    code.site(pc).note(Event::Threw);
    match (code.function.handler_at(pc), throw.catchable()) {
        (Some(handler), Some(exception)) => Ok((handler, exception.clone())),
        _ => Err(throw.at(code, pc)),
    }
}
