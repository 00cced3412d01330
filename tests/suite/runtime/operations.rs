//! Every operation on every sort of value, as bytecode that is not from the front end may ask.

use std::rc::Rc;

use phidelity::bytecode::{Constant, Function, Literal, Local, Op, Operation, Position};
use phidelity::interpreter::InterpreterOnly;
use phidelity::runtime::{self, Realm, Throw, Value, VariableCell};
use pretty_assertions::assert_eq;

use super::{OPTIONS, global};

fn samples(realm: &Realm) -> Vec<Value> {
    let listed = "var samples = [undefined, null, true, 0, -0, 1, -1, -(2 ** 31), 2 ** 31 - 1, 0.5, NaN, '', '1', 'x',
        {}, [1, , 3], new Uint8Array(2), function () {}, Math.abs, class {}, (function () { return arguments })(1),
        0n, -3n, Symbol.iterator]";
    realm.run_script(super::compile(listed)).unwrap();
    let mut samples: Vec<Value> = global(realm, "samples").as_object().unwrap().dense_elements();
    samples.extend([Value::HOLE, Value::UNINITIALIZED, Value::CONSTRUCTING, Value::OPTIMIZED_OUT]);
    samples.push(VariableCell::new(Value::NULL).into());
    samples
}

/// A function that applies the operation to its parameters.
fn wrap(operation: Operation) -> Rc<Function> {
    let count = operation.operand_count() as u32;
    let mut code: Vec<Op> = (0..count).map(|index| Op::GetLocal(Local(3 + index))).collect();
    code.push(Op::Do(operation));
    code.extend((!operation.has_result()).then_some(Op::Push(Literal::Undefined)));
    code.push(Op::Return);
    let function = Function {
        bigints: true,
        parameters: count,
        locals: 3 + count,
        positions: vec![Position::default(); code.len()],
        code,
        constants: vec![Constant::String("length".encode_utf16().collect())],
        children: vec![super::compile("(function () {})").children[0].clone()],
        ..Function::default()
    };
    Rc::new(function)
}

/// Every pair of samples, in each pair of places.
fn operand_lists(samples: &[Value], count: usize) -> Vec<Vec<Value>> {
    let pairs = samples.iter().flat_map(|first| samples.iter().map(move |second| [first, second]));
    let spread = |pair: [&Value; 2], split| {
        (0..count).map(|place| pair[usize::from(place >= split)].clone()).collect()
    };
    pairs.flat_map(|pair| (1..count.max(2)).map(move |split| spread(pair, split))).collect()
}

fn outcome(realm: &Realm, result: Result<Value, Throw>) -> String {
    match result {
        Ok(value) => format!("{value:?}"),
        Err(throw) => format!("threw {:?}", throw.catchable().map(|value| realm.exception_name(value))),
    }
}

/// The outcome of the operation on each list of operands, in a new realm.
fn outcomes(
    operation: Operation,
    attempt: impl Fn(&Realm, &Value, Vec<Value>) -> Result<Value, Throw>,
) -> Vec<String> {
    let realm = InterpreterOnly::realm(OPTIONS);
    let closure = realm.new_closure(&realm.load(wrap(operation)), &[]).into();
    let mut lists = operand_lists(&samples(&realm), operation.operand_count());
    // A list that is spread into itself grows until the heap is full.
    lists.retain(|operands| operation != Operation::Spread || operands[0] != operands[1]);
    let describe = |operands: Vec<Value>| {
        let shown = format!("{operation:?} {operands:?}");
        let result = attempt(&realm, &closure, operands);
        assert!(
            result.is_ok() || operation.may_throw() || matches!(operation, Operation::Refuse(_)),
            "{shown}"
        );
        format!("{shown}: {}", outcome(&realm, result))
    };
    lists.into_iter().map(describe).collect()
}

#[test]
fn the_interpreter_and_the_runtime_agree_under_either_tag_and_never_panic() {
    let counted =
        [Operation::Call(1), Operation::Construct(1), Operation::NewArray(2), Operation::MapArguments(1)];
    for operation in Operation::ALL.iter().copied().chain(counted) {
        let operate = |realm: &Realm, closure: &Value, operands: Vec<Value>| {
            let code = closure.as_object().unwrap().code().unwrap();
            realm.operate(&code, operands.len() as u32, operation, &operands)
        };
        let interpret = |realm: &Realm, closure: &Value, operands: Vec<Value>| {
            realm.call(closure, Value::undefined(), &operands)
        };
        let as_doubles = |operands: Vec<Value>| {
            operands.into_iter().map(|value| value.as_number().map_or(value, Value::double)).collect()
        };
        let expected = outcomes(operation, operate);
        for actual in [
            outcomes(operation, interpret),
            outcomes(operation, |realm, closure, operands| interpret(realm, closure, as_doubles(operands))),
        ] {
            actual.iter().zip(&expected).for_each(|(actual, expected)| assert_eq!(actual, expected));
        }
        assert_eq!(runtime::live_things(), 0, "{operation:?}");
    }
}

#[test]
fn no_built_in_panics_whatever_it_is_given() {
    let realm = InterpreterOnly::realm(OPTIONS);
    let mut found = vec![realm.global_object.clone()];
    let mut visited = 0;
    while let Some(object) = found.get(visited).cloned() {
        visited += 1;
        let properties =
            realm.own_keys(&object).into_iter().filter_map(|key| realm.own_property(&object, &key));
        for value in properties.flat_map(|own| [own.value, own.setter]).chain([object.prototype().into()]) {
            found.extend(value.as_object().filter(|object| !found.contains(object)).cloned());
        }
    }
    found.retain(|object| object.is_callable());
    assert!(found.len() > 80);
    for function in found.iter().map(|function| function.as_value()) {
        // A length in the billions is slow, and the tests of limits cover it.
        let mut samples = samples(&realm);
        samples.retain(|sample| sample.as_int32() != Some(i32::MAX));
        for operands in operand_lists(&samples, 3) {
            let called = realm.call(function, &operands[0], &operands[1..]);
            let constructed = realm.construct(function, &operands, function);
            assert!(constructed.is_err() || constructed.is_ok_and(|made| made.is_object()), "{called:?}");
        }
    }
    drop((found, realm));
    assert_eq!(runtime::live_things(), 0);
}
