//! Handing frames to the interpreter, as a bailout does.

use std::cell::Cell;
use std::rc::Rc;

use phidelity::bytecode::{Op, Operation, Pc};
use phidelity::interpreter::{self, InterpreterOnly};
use phidelity::runtime::{Code, FrameState, Invocation, Osr, Realm, Throw, Tiers, Value};
use pretty_assertions::assert_eq;

use super::{OPTIONS, code_of, global, pc_of, run_in};

fn frame(realm: &Realm, name: &str, pc: Pc, argument: Value) -> FrameState {
    let code = code_of(realm, name);
    let mut slots = vec![global(realm, name), Value::OPTIMIZED_OUT, Value::OPTIMIZED_OUT, argument];
    slots.resize(code.function.locals as usize, Value::OPTIMIZED_OUT);
    FrameState { code, pc, slots }
}

#[test]
fn outer_frames_get_the_result_or_the_exception_and_count_toward_the_depth() {
    let realm = InterpreterOnly::realm(OPTIONS);
    realm.define_method(&realm.global_object, ("depth", 0, |realm, _| Ok(realm.depth.get().into())));
    run_in(
        &realm,
        "function inner(x) { if (!x) throw 'thrown'; return x + depth(); }
         function middle(x) { return inner(x) + ' middle' + depth(); }
         function outer(x) { try { return middle(x) + ' outer' + depth(); } catch (e) { return e + depth(); } }",
    );
    let call_in = |name| pc_of(&code_of(&realm, name), |op| matches!(op, Op::Do(Operation::Call(_))));
    for (argument, expected) in [("inner", "inner3 middle2 outer1"), ("", "thrown1")] {
        realm.depth.set(1);
        let frames = vec![
            frame(&realm, "outer", call_in("outer"), Value::OPTIMIZED_OUT),
            frame(&realm, "middle", call_in("middle"), Value::OPTIMIZED_OUT),
            frame(&realm, "inner", 0, argument.into()),
        ];
        assert_eq!(interpreter::resume(&realm, frames).unwrap(), expected.into());
        assert_eq!(realm.depth.get(), 1);
    }
}

/// Takes the frame at each loop hint and hands it straight back, until it finishes the call itself.
struct Bouncer(Cell<u32>);

impl Tiers for Bouncer {
    fn call(&self, realm: &Realm, code: &Rc<Code>, invocation: &Invocation) -> Result<Value, Throw> {
        interpreter::call(realm, code, invocation)
    }

    fn loop_threshold(&self) -> u32 {
        10
    }

    fn loop_is_hot(&self, _: &Realm, code: &Rc<Code>, pc: Pc, slots: &mut [Value]) -> Osr {
        let slots: Vec<Value> = slots.iter_mut().map(std::mem::take).collect();
        if self.0.replace(self.0.get() + 1) == 200_000 {
            return Osr::Finished(Ok(slots[3].clone()));
        }
        Osr::Resume(vec![FrameState { code: code.clone(), pc: pc + 1, slots }])
    }
}

#[test]
fn leaving_and_entering_a_loop_again_and_again_needs_no_stack() {
    let realm = Realm::new(OPTIONS, Rc::new(Bouncer(Cell::new(0))));
    run_in(&realm, "function count(n) { for (;;) n++; }");
    let result = realm.call(&global(&realm, "count"), Value::undefined(), &[0.into()]);
    assert_eq!(result.unwrap(), 200_010.into());
}
