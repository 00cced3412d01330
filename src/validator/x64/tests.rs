//! The validator's own meanings, against the solver's and the table's. The back end's tests hold its
//! instructions to the processor, through [`run_concretely`].

use std::rc::Rc;

use fastrand::Rng;

use super::decide::Decider;
use super::formula::{evaluate, query};
use super::obligations::Obligations;
use super::path::{Ending, Path};
use super::processor::{Exploration, explore};
use super::span::{Caller, Span, State};
use super::subject::Subject;
use super::terms::{self, Node, Op, Term, Terms, Told, Variable};
use super::values::Typed;
use crate::bytecode::Function;
use crate::ir::machine_code::{MachineCode, Storage};
use crate::ir::meaning::Domain;
use crate::ir::{Entry, Form, Graph, Linkage, Prim, Scalar, Sort};
use crate::runtime::Intrinsic;
use crate::validator::Budget;
use crate::validator::logic::smt::Theory;
use crate::validator::logic::solver::{self, Answer, Limits};

/// Half the time a boundary, of integers, doubles or float32s.
pub fn sample(random: &mut Rng) -> u64 {
    const NUMBERS: [f64; 16] = [
        0.0,
        0.5,
        1.0,
        1.5,
        2.5,
        0.499_999_999_999_999_94,
        254.5,
        255.5,
        2_147_483_647.5,
        2_147_483_648.0,
        4_294_967_297.5,
        9.223_372_036_854_776e18,
        1e300,
        5e-324,
        f64::INFINITY,
        f64::NAN,
    ];
    let number = NUMBERS[random.usize(..NUMBERS.len())] * if random.bool() { 1.0 } else { -1.0 };
    let near_power = (1_u64 << random.choice([0, 5, 7, 8, 15, 31, 32, 63]).unwrap())
        .wrapping_add_signed(random.i64(-2..=1));
    match random.u8(..9) {
        0 | 1 => number.to_bits(),
        2 => (number as f32).to_bits().into(),
        3 => near_power,
        4 => near_power.wrapping_neg(),
        // NaNs, with payloads.
        5 => random.u64(..) | 0x7ff << 52,
        6 => random.u64(..) | 0xff << 23,
        7 => random.u32(..).into(),
        _ => random.u64(..),
    }
}

/// Registers, and the eight bytes that `rbx` points to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Registers {
    pub general: [u64; 16],
    pub float: [u64; 16],
    pub memory: u64,
}

fn with_span<T>(bytes: &[u8], action: impl FnOnce(&Span) -> T) -> T {
    let graph = Graph::new(Linkage::detached(Rc::new(Function::default())), Entry::Call, Form::Counted);
    let code = MachineCode { bytes: bytes.to_vec(), ..MachineCode::default() };
    let (subject, terms, state) = (Subject::new(&graph, &code), Terms::new(false), State::default());
    action(&Span::new(&subject, &terms, &state, Caller::Rust, None))
}

/// What the validator says that straight-line code does. `None` if it has no meaning for it, says that it traps
/// or is undefined, or sees it touch other memory.
pub fn run_concretely(bytes: &[u8], before: &Registers) -> Option<Registers> {
    with_span(bytes, |span| {
        let exploration = Exploration { start: 0, stops: &[bytes.len()], must_move: false, max_steps: 100 };
        let [(path, Ending::At(_))] = &explore(span, &exploration)[..] else { return None };
        let (t, place) = (span.terms, span.initial(Storage::General(3)));
        if path.reads.iter().chain(path.writes.keys()).any(|access| access.address != place) {
            return None;
        }
        let read = |storage: fn(u8) -> Storage| -> [Term; 16] {
            std::array::from_fn(|number| path.changes.get(span, storage(number as u8)))
        };
        let (general, float) = (read(Storage::General), read(Storage::Float));
        let outcome = |undefined: u64| {
            let values = evaluate(t, |term| match t.node(term) {
                Node::Variable(Variable::Initial(Storage::General(number))) => {
                    before.general[usize::from(number)]
                }
                Node::Variable(Variable::Initial(Storage::Float(number))) => {
                    before.float[usize::from(number)]
                }
                Node::Variable(Variable::Load { .. }) => before.memory,
                Node::Variable(Variable::Frame) => 0,
                _ => undefined,
            });
            let value = |term: Term| values[term.0 as usize];
            let mut after =
                Registers { general: general.map(value), float: float.map(value), memory: before.memory };
            after.general[4] = before.general[4];
            for (access, &word) in &path.writes {
                let kept = u64::MAX.checked_shl(8 * u32::from(access.bytes)).unwrap_or(0);
                after.memory = after.memory & kept | value(word);
            }
            path.demands.iter().all(|&demand| value(demand) == 1).then_some(after)
        };
        outcome(0).filter(|&after| Some(after) == outcome(u64::MAX))
    })
}

#[test]
fn each_operation_is_the_same_to_the_solver() {
    let mut random = Rng::with_seed(1);
    let takes_truths = |op: &Op| matches!(op, Op::Not | Op::And | Op::Or | Op::Ite);
    for op in Op::ALL.iter().copied().filter(|op| !takes_truths(op)) {
        let mut denials = String::new();
        for _ in 0..60 {
            let operands = [(); 3].map(|()| sample(&mut random));
            let result = match (op.told(), op.evaluate(operands)) {
                (Told::Truth, truth) => (truth == 1).to_string(),
                (_, word) => format!("#x{word:016x}"),
            };
            let operands: String =
                operands[..op.arity()].iter().map(|word| format!(" #x{word:016x}")).collect();
            denials += &format!(" (distinct ({}{operands}) {result})", op.symbol());
        }
        let query = query(Theory::ExactWords, format!("(or{denials})"), 0);
        let answer = solver::check(&query, Limits { budget: Budget::default(), cancel: None });
        assert_eq!(answer, Answer::Unsatisfiable, "{op:?}");
    }
}

#[test]
fn each_primitive_on_words_is_the_tables() {
    let rounding = [Intrinsic::Floor, Intrinsic::Ceil, Intrinsic::Trunc, Intrinsic::Round].map(Prim::Math);
    let sorts = [Sort::Bool, Sort::I32, Sort::I64, Sort::F32, Sort::F64];
    let signatures = sorts.iter().flat_map(|&a| sorts.iter().map(move |&b| vec![a, b]).chain([vec![a]]));
    let (signatures, mut random, mut compared) = (signatures.collect::<Vec<_>>(), Rng::with_seed(2), 0);
    for &prim in Prim::PLAIN.iter().chain(&rounding).chain(&[Prim::Fits(32)]) {
        for sorts in
            signatures.iter().filter(|sorts| prim.result_sort(sorts).is_some_and(|sort| sort != Sort::Value))
        {
            for _ in 0..200 {
                let scalar = |sort: &Sort| match (sort, sample(&mut random)) {
                    (Sort::Bool, bits) => Scalar::Bool(bits & 1 == 1),
                    (Sort::I32, bits) => Scalar::I32(bits as i32),
                    (Sort::I64, bits) => Scalar::I64(bits as i64),
                    (Sort::F32, bits) => f32::from_bits(bits as u32).into(),
                    (_, bits) => f64::from_bits(bits).into(),
                };
                let operands: Vec<Scalar> = sorts.iter().map(scalar).collect();
                if let Some(found) = on_words(prim, &operands) {
                    assert_eq!(
                        found,
                        terms::bits(prim.evaluate(&operands).unwrap()),
                        "{prim:?} of {operands:?}"
                    );
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 10_000, "{compared}");
}

/// `None` for a primitive that needs a helper, or that no opcode's meaning has.
fn on_words(prim: Prim, operands: &[Scalar]) -> Option<u64> {
    with_span(&[], |span| {
        let (decider, path) = (Decider::default(), (Path::default(), Ending::Returns));
        let mut obligations = Obligations::new(span, &decider, &path);
        let operands: Vec<Typed> = operands.iter().map(|&scalar| obligations.scalar(scalar)).collect();
        let result = obligations.apply(prim, &operands);
        let bits = evaluate(span.terms, |_| 0)[result.term.0 as usize];
        let bits = match result.sort {
            Sort::F32 => terms::bits(f32::from_bits(bits as u32).into()),
            Sort::F64 => terms::bits(f64::from_bits(bits).into()),
            _ => bits,
        };
        (obligations.goals.is_empty() && obligations.doubt.is_none()).then_some(bits)
    })
}

#[test]
fn a_reciprocal_must_be_right_for_every_int32() {
    let decider = Decider::default();
    assert!(decider.is_reciprocal((1 << 34) / 7 + 1, 34, 7));
    assert!(!decider.is_reciprocal((1 << 33) / 7 + 1, 33, 7));
    assert!(!decider.is_reciprocal((1 << 34) / 7 + 1, 34, 6));
}

#[test]
fn a_wrong_step_of_the_simplifier_is_not_confirmed() {
    let (t, decider) = (Terms::new(true), Decider::default());
    let word = t.fresh();
    t.low32(t.add(t.extend32(word), 5));
    decider.take_steps(&t);
    assert!(decider.confirms_steps());
    t.denied_steps.as_ref().unwrap().borrow_mut().push(t.differ(t.extend32(word), t.low32(word)));
    decider.take_steps(&t);
    assert!(!decider.confirms_steps());
}
