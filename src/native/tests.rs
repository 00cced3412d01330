//! Each opcode that does not touch the heap, against the evaluator, on boundary values.
//!
//! An operand is tried in a register and as a constant, in every representation that it may have and
//! under several declared types. A condition is tried as a value, a branch and a guard.

use std::cell::RefCell;
use std::rc::Rc;

use super::{BackendOptions, Machine, OnBailout, compile};
use crate::bytecode::{Function, Literal, Op};
use crate::evaluator::{Outcome, Program};
use crate::interpreter::InterpreterOnly;
use crate::ir::{
    self, BailoutKind, BlockId, BlockKind, Callee, Checks, Comparison, Constant, Data, DataKind, Entry, Form,
    Graph, Inst, Linkage, Opcode, Region, Repr, Resume, Site, Slot, ValueId,
};
use crate::runtime::{self, Class, Code, Intrinsic, JsString, Kinds, Realm, Value, VariableCell};
use crate::validator::{Budget, CodeValidator, Verdict};

const INTS: [i32; 23] = [
    0,
    1,
    -1,
    2,
    -2,
    3,
    7,
    -7,
    8,
    -8,
    10,
    31,
    32,
    33,
    255,
    641,
    65536,
    -65536,
    1 << 30,
    46341,
    i32::MAX,
    i32::MIN,
    i32::MIN + 1,
];
const DOUBLES: [f64; 22] = [
    -0.0,
    0.5,
    -0.5,
    1.5,
    2.5,
    -2.5,
    0.1,
    0.499_999_999_999_999_94,
    254.5,
    255.5,
    2_147_483_648.0,
    -2_147_483_649.0,
    4_294_967_297.5,
    4_503_599_627_370_497.0,
    9_223_372_036_854_775_808.0,
    -9_223_372_036_854_775_808.0,
    1.234_567e20,
    1e300,
    5e-324,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// How an operand reaches the instruction.
#[derive(Clone, Debug)]
enum Feed {
    Register(Repr, Kinds),
    Constant(Value),
    /// In the first operand's register.
    Again,
}

#[derive(Clone, Copy, Debug)]
enum Use {
    Value,
    /// With the two successors laid out one way or the other.
    Branch(bool),
    Guard(Opcode),
}

struct Bench {
    realm: Rc<Realm>,
    code: Rc<Code>,
    callee: Value,
    values: Vec<Value>,
}

impl Bench {
    fn new() -> Bench {
        let realm = InterpreterOnly::realm(runtime::HostOptions::default());
        let code = vec![Op::Push(Literal::Undefined), Op::Return];
        let function = Function {
            parameters: 3,
            locals: 6,
            positions: vec![Default::default(); 2],
            code,
            ..Function::default()
        };
        let code = realm.load(Rc::new(function));
        let long = JsString::from("a string that is long enough for a rope");
        let cell = Value::from(VariableCell::new(Value::NULL));
        let mut values: Vec<Value> = INTS.map(Value::int32).into();
        values.extend(DOUBLES.into_iter().chain([0.0, 7.0, -1.0, f64::from(i32::MIN)]).map(Value::double));
        values.extend([
            Value::TRUE,
            Value::FALSE,
            Value::NULL,
            Value::UNDEFINED,
            Value::HOLE,
            Value::UNINITIALIZED,
            Value::CONSTRUCTING,
            Value::OPTIMIZED_OUT,
        ]);
        values.extend(["", "ab", "ab", "ac"].map(Value::from));
        values.extend([runtime::Key::from("ab").into(), runtime::Key::from("ac").into()]);
        values.extend([(); 2].map(|()| long.concat(&long).unwrap().into()));
        values.extend(
            [realm.new_object(), realm.new_array(&[]), realm.new_closure(&code, std::slice::from_ref(&cell))]
                .map(Value::from),
        );
        values.push(cell);
        let callee = realm.new_closure(&code, &[]).into();
        Bench { realm, code, callee, values }
    }

    fn values_of(&self, repr: Repr, kinds: Kinds) -> impl Iterator<Item = &Value> {
        self.values.iter().filter(move |value| repr.holds(value) && value.kind().within(kinds))
    }

    fn feeds(&self, wanted: Option<Repr>, index: usize) -> Vec<Feed> {
        let reprs = wanted.map_or(Repr::ALL.to_vec(), |repr| vec![repr]);
        let mut feeds: Vec<Feed> = reprs.iter().map(|repr| Feed::Register(*repr, repr.kinds())).collect();
        if reprs.contains(&Repr::Boxed) {
            let types = [
                Kinds::INT32,
                Kinds::DOUBLE | Kinds::HOLE,
                Kinds::OBJECT | Kinds::NULL,
                Kinds::STRING | Kinds::BOOLEAN,
                Kinds::COUNTED,
            ];
            feeds.extend(types.map(|kinds| Feed::Register(Repr::Boxed, kinds)));
        }
        let repr = wanted.unwrap_or(Repr::Boxed);
        let constants = self.values_of(repr, Kinds::ANY - Kinds::OBJECT - Kinds::CELL);
        // Only integer code depends much on which constant it is.
        feeds.extend(constants.step_by(if repr == Repr::Int32 { 1 } else { 7 }).cloned().map(Feed::Constant));
        feeds.extend((index == 1).then_some(Feed::Again));
        feeds
    }

    /// Operands go through phis, so that exits must find them in registers.
    fn graph(&self, opcode: Opcode, data: &Data, feeds: &[Feed], usage: Use) -> Graph {
        let mut graph = Graph::new(Linkage::new(&self.code), Entry::Call, Form::Counted);
        let (start, body) = (graph.start, graph.add_block(BlockKind::Normal));
        let mut operands: Vec<ValueId> = Vec::new();
        for (slot, feed) in (3..).zip(feeds) {
            operands.push(match feed {
                Feed::Constant(value) => graph.constant(Constant::of_value(value).unwrap()),
                Feed::Again => operands[0],
                Feed::Register(repr, kinds) => {
                    let argument = graph.append(start, inst(Opcode::Argument, Data::Index(slot), &[]));
                    let converted =
                        graph.append(start, inst(Opcode::conversion_to(*repr), Data::None, &[argument]));
                    let phi = graph.append(body, inst(Opcode::Phi, Data::Repr(*repr), &[]));
                    graph[phi].ty = (*kinds).into();
                    graph.append(start, inst(Opcode::Upsilon, Data::Phi(phi), &[converted]));
                    phi
                }
            });
        }
        graph.append(start, inst(Opcode::Jump, Data::None, &[]).with_successors(&[body]));
        let mut result = append_with_exit(&mut graph, body, inst(opcode, data.clone(), &operands), &operands);
        match usage {
            Use::Value => {}
            Use::Guard(guard) => {
                operands.push(result);
                append_with_exit(&mut graph, body, inst(guard, Data::None, &[result]), &operands);
                result = graph.constant(Constant::UNDEFINED);
            }
            Use::Branch(negated) => {
                if negated {
                    result = graph.append(body, inst(Opcode::Not, Data::None, &[result]));
                }
                let arms = [true, false].map(|truth| {
                    let (arm, answer) =
                        (graph.add_block(BlockKind::Normal), graph.constant(Constant::boolean(truth)));
                    append_return(&mut graph, arm, answer);
                    arm
                });
                graph.append(body, inst(Opcode::Branch, Data::None, &[result]).with_successors(&arms));
                return graph;
            }
        }
        let result = if graph.has_result(result) { result } else { graph.constant(Constant::UNDEFINED) };
        append_return(&mut graph, body, result);
        graph
    }

    /// Gives how many inputs were safe to try.
    fn compare(&self, graph: Graph, feeds: &[Feed]) -> usize {
        let program = Program::new(graph.clone());
        let rebuilt: Rc<RefCell<Option<Vec<Value>>>> = Rc::default();
        let kept = rebuilt.clone();
        let on_bailout: OnBailout = Box::new(move |_, bailout| {
            kept.replace(Some(bailout.frames.unwrap().remove(0).slots));
            Ok(Value::UNDEFINED)
        });
        let options = BackendOptions { check_allocation: true, describes: true, ..BackendOptions::default() };
        let unit =
            compile(&self.realm, &Rc::<Machine>::default(), graph, options, on_bailout, |_, _| {}).unwrap();
        let verdict =
            CodeValidator::new(Budget::default()).validate_well_formed(unit.graph(), &unit.machine_code());
        assert!(
            matches!(verdict, Verdict::Proved { .. }),
            "{verdict:#?}\n{}\n{}",
            unit.graph(),
            unit.disassemble()
        );
        let choices = |index: usize| match feeds.get(index) {
            Some(Feed::Register(repr, kinds)) => self.values_of(*repr, *kinds).collect(),
            _ => vec![Value::undefined()],
        };
        let mut tried = 0;
        for (first, second) in
            choices(0).into_iter().flat_map(|first| choices(1).into_iter().map(move |second| (first, second)))
        {
            let slots = [
                self.callee.clone(),
                Value::UNDEFINED,
                Value::UNDEFINED,
                first.clone(),
                second.clone(),
                Value::UNDEFINED,
            ];
            let expected = match program.run(&self.realm, Entry::Call, &slots) {
                Outcome::Finished(result) => (result.unwrap(), None),
                Outcome::BailedOut { mut frames, .. } => (Value::UNDEFINED, Some(frames.remove(0).slots)),
                Outcome::Broken(_) => continue,
            };
            let native = (unit.run(&slots).unwrap(), rebuilt.take());
            assert!(
                native == expected,
                "{first:?}, {second:?} gave {native:?}, not {expected:?}\n{}",
                unit.disassemble()
            );
            tried += 1;
        }
        tried
    }

    fn try_opcode(&self, opcode: Opcode, data: &Data) {
        let blank = Graph::new(Linkage::new(&self.code), Entry::Call, Form::Counted);
        let model = inst(opcode, data.clone(), &[]);
        let mut rows: Vec<Vec<Feed>> = vec![Vec::new()];
        for index in 0..opcode.info().operands.len() {
            let feeds = self.feeds(blank.operand_repr(&model, index), index);
            rows = rows
                .iter()
                .flat_map(|row| feeds.iter().map(move |feed| [&row[..], std::slice::from_ref(feed)].concat()))
                .collect();
        }
        // Two constants are tried only when they are the same one.
        rows.retain(|row| !matches!(row[..], [Feed::Constant(_), Feed::Constant(_)]));
        let conditions = [
            Use::Value,
            Use::Branch(false),
            Use::Branch(true),
            Use::Guard(Opcode::GuardTrue),
            Use::Guard(Opcode::GuardFalse),
        ];
        let uses = &conditions[..if super::plan::is_condition(opcode) { 5 } else { 1 }];
        let mut tried = 0;
        for (feeds, usage) in rows.iter().flat_map(|row| uses.iter().map(move |usage| (row, *usage))) {
            let graph = self.graph(opcode, data, feeds, usage);
            if ir::verify(&graph).is_ok() {
                tried += self.compare(graph, feeds);
            }
        }
        assert!(tried > 0, "{} with {data:?} never ran", opcode.name());
    }
}

fn inst(opcode: Opcode, data: Data, args: &[ValueId]) -> Inst {
    Inst::new(opcode, data, args, Site { frame: Graph::root(), pc: 0 })
}

fn append_with_exit(graph: &mut Graph, block: BlockId, inst: Inst, live: &[ValueId]) -> ValueId {
    let slots =
        (0..6).map(|slot| live.get(slot).map_or(Slot::OptimizedOut, |value| Slot::Value(*value))).collect();
    let resume = graph.resumes.push(Resume { site: inst.site, slots, caller: None, known: Vec::new() });
    graph.append(block, inst.with_exit(resume, BailoutKind::Type))
}

fn append_return(graph: &mut Graph, block: BlockId, value: ValueId) {
    let boxed = graph.append(block, inst(Opcode::Box, Data::None, &[value]));
    graph.append(block, inst(Opcode::Retain, Data::None, &[boxed]));
    graph.append(block, inst(Opcode::Return, Data::None, &[boxed]));
}

fn variants(opcode: Opcode) -> Vec<Data> {
    use Intrinsic::*;
    match opcode.info().data {
        DataKind::None => vec![Data::None],
        DataKind::Checks => (0..4)
            .map(|bits| Data::Checks(Checks { overflow: bits & 1 != 0, negative_zero: bits & 2 != 0 }))
            .collect(),
        DataKind::Comparison => Comparison::ALL.map(Data::Comparison).into(),
        DataKind::Kinds => {
            let groups = [
                Kinds::NUMBER,
                Kinds::BOOLEAN,
                Kinds::NULLISH,
                Kinds::MAGIC,
                Kinds::NUMERIC,
                Kinds::COUNTED,
                Kinds::INT32 | Kinds::STRING,
            ];
            Kinds::ANY
                .iter()
                .chain(groups)
                .flat_map(|kinds| [kinds, Kinds::ANY - kinds])
                .map(Data::Kinds)
                .collect()
        }
        DataKind::Intrinsic => {
            let suits = |intrinsic: &Intrinsic| intrinsic.math_arity() == Some(opcode.info().operands.len());
            Intrinsic::ALL.into_iter().filter(suits).map(Data::Intrinsic).collect()
        }
        DataKind::Class => [Class::Array, Class::Function].map(Data::Class).into(),
        DataKind::Callee => {
            [Callee::Closure(ir::FunctionId::from_u32(0)), Callee::Intrinsic(Abs)].map(Data::Callee).into()
        }
        DataKind::Index => vec![Data::Index(0)],
        _ => Vec::new(),
    }
}

#[test]
fn pure_opcodes_agree_with_the_evaluator() {
    let bench = Bench::new();
    for &opcode in Opcode::ALL {
        let info = opcode.info();
        if !info.pinned
            && info.reads == Region::Nothing
            && !info.operands.is_empty()
            && opcode != Opcode::TypedLength
        {
            variants(opcode).iter().for_each(|data| bench.try_opcode(opcode, data));
        }
    }
}
