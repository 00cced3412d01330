//! The models are trusted. Here each operator and intrinsic is given boundary and random values, and
//! where its model applies, it must give what the runtime gives.

use std::rc::Rc;

use super::run::{Activation, Machine, Modelled};
use crate::bytecode::{Operation, Source};
use crate::interpreter::InterpreterOnly;
use crate::ir::text::word;
use crate::ir::{Callee, Constant, Linkage, generic_result, meaning, text};
use crate::runtime::{self, Intrinsic, Key, Kinds, Realm, Value};
use crate::validator::heap::Heap;
use crate::validator::logic::{BOUNDARY_NUMBERS, Budget, Effort, Epoch, Prover, Term};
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
        let realm = InterpreterOnly::realm(runtime::Options::default());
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
            real.as_ref().is_none_or(|real| real.kind().within(generic_result(operation, kind(0), kind(1)))),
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
        let count = match (runtime::math::unary(intrinsic), runtime::math::binary(intrinsic)) {
            (None, None) => continue,
            (unary, _) => 2 - usize::from(unary.is_some()),
        };
        let math = math.as_object().unwrap();
        let runtime::Lookup::Found { slot, .. } = math.lookup(&Key::from_units(&text(&word(intrinsic))))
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
fn a_typed_array_has_an_element_at_no_double_but_negative_zero() {
    let mut bench = Bench::new();
    let (class, realm) = (runtime::Class::Uint8Array, bench.realm.clone());
    let array = realm.new_typed_array(class, realm.standard_prototype(class), 4).unwrap();
    let array = Constant::Object(bench.linkage.link_object(&realm, &array));
    let term = bench.prover.constant(&array);
    let is_typed = meaning::has_class(&mut bench.prover, &term, class);
    bench.prover.assume(is_typed);
    let doubles = samples().into_iter().filter(|key| key.ty().within(Kinds::DOUBLE));
    for key in doubles.filter(|key| *key != Constant::number(-0.0)) {
        let before = bench.compared;
        bench.compare(Operation::GetElement, &[array.clone(), key]);
        assert_eq!(bench.compared, before + 1);
    }
}
