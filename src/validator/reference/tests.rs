//! The models are trusted. Here each operator and intrinsic is given boundary and random values, and
//! where its model applies, it must give what the runtime gives.

use std::rc::Rc;

use super::run::{Activation, Machine, Modelled};
use crate::bytecode::{Operation, Source};
use crate::interpreter::InterpreterOnly;
use crate::ir::meaning::Domain;
use crate::ir::{Callee, Constant, Linkage, Repr, generic_result, meaning, term, text};
use crate::runtime::{self, Class, Intrinsic, Key, Kinds, Realm, Value};
use crate::validator::heap::Heap;
use crate::validator::logic::{BOUNDARY_NUMBERS, Budget, Effort, Epoch, Prover, Sort, Term, Unknown};
use crate::validator::session::Session;

fn samples() -> Vec<Constant> {
    let mut random = fastrand::Rng::with_seed(0);
    let noise: Vec<f64> = (0..4)
        .flat_map(|_| [random.i32(..).into(), f64::from_bits(random.u64(..)), random.f64() * 1e10])
        .collect();
    let numbers = BOUNDARY_NUMBERS
        .into_iter()
        .chain([0.499_999_999_999_999_94, 2.5])
        .chain(noise)
        .map(Constant::number);
    let singletons = (Kinds::BOOLEAN | Kinds::NULLISH | Kinds::MAGIC).iter().map(Constant::Singleton);
    numbers.chain(singletons).chain(["", "1", "a"].map(|string| Constant::String(text(string)))).collect()
}

struct Bench {
    realm: Rc<Realm>,
    linkage: Linkage,
    prover: Prover,
    /// How many times a model applied.
    compared: usize,
}

impl Bench {
    fn new() -> Bench {
        let realm = InterpreterOnly::realm(runtime::HostOptions::default());
        let script =
            crate::frontend::compile(Rc::new(Source { name: "names".into(), text: "name".into() })).unwrap();
        let linkage = Linkage::new(&realm.load(script));
        Bench { realm, linkage, prover: Prover::new(Budget::default()), compared: 0 }
    }

    fn compare(&mut self, operation: Operation, operands: &[Constant]) {
        let (function, _) = self.linkage.functions().next().unwrap();
        let values: Vec<Value> = operands.iter().map(|operand| operand.to_value(&self.linkage)).collect();
        let real = self.realm.operate(self.linkage.live_code(function), 0, operation, &values).ok();
        let kind = |index: usize| values.get(index).map_or(Kinds::ANY, Value::kind);
        assert!(
            real.as_ref().is_none_or(|real| real.kind().within(generic_result(
                self.linkage.function(function),
                operation,
                kind(0),
                kind(1)
            ))),
            "{operation:?} {operands:?}"
        );

        let terms: Vec<Term> = operands.iter().map(|operand| self.prover.constant(operand)).collect();
        let specifications = &mut Default::default();
        let mut session = Session::new(&mut self.prover, &self.linkage, specifications, Effort::Quick);
        let frame = Activation::called(&mut session, function, vec![terms[0]; 3]);
        let modelled =
            session.model(&mut Machine::new(vec![frame], Heap::unknown(Epoch::Entry)), operation, &terms);
        if let Ok(Modelled::Gives(result)) = modelled {
            let real = real.unwrap_or_else(|| panic!("{operation:?} of {operands:?} throws"));
            let expected = self.prover.constant(&Constant::of_value(&real).unwrap());
            assert_eq!(result, expected, "{operation:?} of {operands:?} is {real:?}");
            self.compared += 1;
        }
    }

    fn compare_all(&mut self, operation: Operation, first: &[Constant], count: usize) {
        let (samples, before) = (samples(), self.compared);
        for a in &samples {
            for b in &samples[..if count == 1 { 1 } else { samples.len() }] {
                self.compare(operation, &[first, &[a.clone(), b.clone()][..count]].concat());
            }
        }
        assert!(self.compared > before, "the model of {operation:?} {first:?} never applied");
    }
}

#[test]
fn operators_are_modelled_as_the_runtime_does_them() {
    use Operation::*;
    let mut bench = Bench::new();
    let operators = [
        Negate,
        ToNumber,
        BitNot,
        Not,
        Typeof,
        Increment,
        Decrement,
        ToString,
        ToKey,
        IsNullish,
        CheckCoercible,
        Add,
        Subtract,
        Multiply,
        Divide,
        Remainder,
        Power,
        BitAnd,
        BitOr,
        BitXor,
        ShiftLeft,
        ShiftRight,
        ShiftRightUnsigned,
        Less,
        LessOrEqual,
        Greater,
        GreaterOrEqual,
        Equal,
        NotEqual,
        StrictEqual,
        StrictNotEqual,
        ConstructResult,
    ];
    operators.into_iter().for_each(|operation| bench.compare_all(operation, &[], operation.operand_count()));
}

#[test]
fn math_is_modelled_as_the_runtime_does_it() {
    let mut bench = Bench::new();
    let math = bench.realm.global(&Key::from_units(&text("Math"))).value();
    for intrinsic in Intrinsic::ALL {
        let definition = intrinsic.definition();
        if definition.home != runtime::Home::Math {
            continue;
        }
        let count = definition.arity;
        let math = math.as_object().unwrap();
        let runtime::Lookup::Found { slot, .. } = math.lookup(&Key::from_units(&text(definition.property)))
        else {
            panic!("{intrinsic:?}")
        };
        let function =
            Constant::Object(bench.linkage.link_object(&bench.realm, math.slot(slot).as_object().unwrap()));
        let callee = bench.prover.constant(&function);
        let identity = meaning::has_callee(&mut bench.prover, &callee, Callee::Intrinsic(intrinsic));
        bench.prover.assume(identity);
        bench.compare_all(Operation::Call(count as u32), &[function, Constant::UNDEFINED], count);
    }
}

#[test]
fn any_number_names_the_element_of_a_typed_array_that_it_does_in_the_runtime() {
    const LENGTH: i32 = 4;
    let Bench { realm, linkage, prover: p, .. } = &mut Bench::new();
    let (class, code) = (Class::Int32Array, linkage.live_code(linkage.functions().next().unwrap().0));
    let (array, stored) = (p.terms.variable(Unknown::Slot(0), Sort::Value), Constant::number(7.0));
    let is_typed = meaning::has_class(p, &array, class);
    p.assume(is_typed);
    let has_length = term!(p, (Same (TypedLength array) [I32(LENGTH)]));
    p.assume(has_length);

    let mut in_bounds = Vec::new();
    for key in samples().into_iter().filter(|key| key.ty().within(Kinds::NUMBER)) {
        let real = realm
            .new_typed_array(
                runtime::ElementType::Number(class),
                realm.standard_prototype(class),
                LENGTH as _,
            )
            .unwrap();
        let (real, real_key) = (Value::from(real), key.to_value(linkage));
        let holds_it = |key: Value| {
            let element = realm.operate(code, 0, Operation::GetElement, &[real.clone(), key]).unwrap();
            Constant::of_value(&element).as_ref() == Some(&stored)
        };
        let operands = [real.clone(), real_key.clone(), stored.to_value(linkage)];
        realm.operate(code, 0, Operation::SetElement, &operands).unwrap();
        let index = (0..LENGTH).find(|index| holds_it(Constant::number(*index).to_value(linkage)));
        assert_eq!(holds_it(real_key), index.is_some(), "{key:?}");

        let before = Heap::unknown(Epoch::Entry);
        let (mut after, mut element) = (before.clone(), p.constant(&Constant::UNDEFINED));
        if let Some(index) = index {
            let (index, seven) = (term!(p, [I32(index)]), term!(p, [I32(7)]));
            after.write_typed(p, class, array, index, seven);
            let held = before.read_typed(p, class, array, index);
            element = meaning::to_value(p, held, Repr::Int32);
            in_bounds.push(key.clone());
        }
        let (key_term, value, mut heap) = (p.constant(&key), p.constant(&stored), before);
        let specifications = &mut Default::default();
        let mut session = Session::new(p, linkage, specifications, Effort::Quick);
        assert_eq!(session.get_element(&heap, array, key_term).unwrap(), element, "{key:?}");
        session.set_element(&mut heap, array, key_term, value).unwrap();
        assert_eq!(heap.differing_parts(p, &after), [], "{key:?}");
    }
    assert!(in_bounds.contains(&Constant::number(-0.0)) && in_bounds.contains(&Constant::number(1.0)));
}
