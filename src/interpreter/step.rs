//! The loop that executes one frame. It relies on the verifier for the height of the stack.

use std::rc::Rc;

use super::{observe, quick};
use crate::bytecode::{Literal, Local, Op, Operation, Pc};
use crate::runtime::{Code, Event, FrameState, Osr, Realm, Site, Throw, Value};

pub enum Exit {
    Return(Value),
    /// These frames take the place of this one.
    Continue(Vec<FrameState>),
}

/// Runs from `pc` until the frame is done.
pub fn run(realm: &Realm, code: &Rc<Code>, mut pc: Pc, slots: &mut Vec<Value>) -> Result<Exit, Throw> {
    let ops = code.function.code.as_slice();
    let sites = &code.sites()[..ops.len()];
    loop {
        let site = &sites[pc as usize];
        site.note(Event::Executed);
        match ops[pc as usize] {
            Op::Push(literal) => slots.push(literal_value(code, literal)),
            Op::Pop => drop(slots.pop()),
            Op::Pick(depth) => slots.push(slots[slots.len() - 1 - depth as usize].clone()),
            Op::Bury(depth) => {
                let top = slots.len() - 1;
                (top - depth as usize..top).rev().for_each(|index| slots.swap(index, index + 1));
            }
            Op::GetLocal(local) => slots.push(slots[local.index()].clone()),
            Op::SetLocal(local) => slots[local.index()] = pop(slots),
            Op::GetCapture(index) => {
                let closure = slots[Local::CALLEE.index()].as_object();
                let cell = closure.and_then(|closure| closure.captures().get(index as usize));
                slots.push(cell.cloned().unwrap_or_default());
            }
            Op::Do(ref operation) => {
                if !quick::attempt(realm, code, site, operation, slots)
                    && let Err(throw) = operate(realm, code, pc, *operation, slots)
                {
                    pc = jump(realm, code, pc, catch(code, pc, slots, throw)?)?;
                    continue;
                }
            }
            Op::LoopHint => {
                realm.poll().map_err(|throw| throw.at(code, pc))?;
                code.loops.update(|loops| loops.saturating_add(1));
                if code.loops.get() > code.loop_threshold.get() {
                    match realm.tiers().loop_is_hot(realm, code, pc, slots) {
                        Osr::Declined => {}
                        Osr::Finished(result) => return result.map(Exit::Return),
                        Osr::Resume(frames) => return Ok(Exit::Continue(frames)),
                    }
                }
            }
            Op::Jump(target) => {
                pc = jump(realm, code, pc, target)?;
                continue;
            }
            Op::JumpIfTrue(target) => {
                if branches(site, pop(slots), true) {
                    pc = jump(realm, code, pc, target)?;
                    continue;
                }
            }
            Op::JumpIfFalse(target) => {
                if branches(site, pop(slots), false) {
                    pc = jump(realm, code, pc, target)?;
                    continue;
                }
            }
            Op::Return => return Ok(Exit::Return(pop(slots))),
            Op::Throw => {
                let throw = Throw::exception(pop(slots));
                pc = jump(realm, code, pc, catch(code, pc, slots, throw)?)?;
                continue;
            }
        }
        pc += 1;
    }
}

/// Bytecode that is not from the front end may loop with no hint, and must still be stoppable.
#[inline(always)]
fn jump(realm: &Realm, code: &Code, from: Pc, to: Pc) -> Result<Pc, Throw> {
    realm.poll().map(|()| to).map_err(|throw| throw.at(code, from))
}

#[inline(always)]
fn pop(slots: &mut Vec<Value>) -> Value {
    slots.pop().unwrap_or_default()
}

#[inline(always)]
fn literal_value(code: &Code, literal: Literal) -> Value {
    match literal {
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
    operation: Operation,
    slots: &mut Vec<Value>,
) -> Result<(), Throw> {
    let (site, first) = (code.site(pc), slots.len() - operation.operand_count());
    observe::operands(site, operation, &slots[first..]);
    let result = realm.operate(code, pc, operation, &slots[first..])?;
    slots.truncate(first);
    if operation.has_result() {
        site.observe_result(result.kind());
        slots.push(result);
    }
    Ok(())
}

/// The pc of the handler, with the exception on the stack. Without one, the throw goes on.
#[cold]
pub fn catch(code: &Code, pc: Pc, slots: &mut Vec<Value>, throw: Throw) -> Result<Pc, Throw> {
    code.site(pc).note(Event::Threw);
    let (Some(exception), Some(target)) = (throw.catchable(), code.function.handler_at(pc)) else {
        return Err(throw.at(code, pc));
    };
    slots.truncate(code.function.locals as usize);
    slots.push(exception.clone());
    Ok(target)
}
