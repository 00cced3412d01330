//! The rules of `gvn` that look only at one instruction and its operands' definitions.
//!
//! `x | 0`, `x >> 0` and `x + 0` are left for `range` to fold. That pass may let `x` wrap, and a resume
//! point then needs the exact `x` in one slot and the wrapped `x | 0` in another.

use crate::ir::{BlockId, Comparison, Constant, Data, Graph, Opcode, Repr, Stop, ValueId, text};
use crate::optimizer::analysis::unconverted;
use crate::optimizer::edit::Editor;
use crate::runtime::{Intrinsic, Kinds, Value};

pub enum Folded {
    Value(ValueId),
    Constant(Constant),
    /// A guard that never bails out.
    Passes,
    /// It always bails out.
    Fails,
    /// A branch that always goes this way.
    Takes(BlockId),
}

impl Folded {
    pub fn boolean(truth: bool) -> Folded {
        Folded::Constant(Constant::boolean(truth))
    }

    fn zero() -> Folded {
        Folded::Constant(Constant::number(0))
    }

    pub fn guard(passes: bool) -> Folded {
        if passes { Folded::Passes } else { Folded::Fails }
    }
}

/// The kinds for which `typeof` gives each name. An object's name depends on whether it is callable.
const TYPE_NAMES: [(&str, Kinds); 4] = [
    ("number", Kinds::NUMBER),
    ("string", Kinds::STRING),
    ("boolean", Kinds::BOOLEAN),
    ("undefined", Kinds::from_bits(Kinds::UNDEFINED.bits() | Kinds::MAGIC.bits() | Kinds::CELL.bits())),
];

fn constant(graph: &Graph, value: ValueId) -> Option<&Constant> {
    graph.as_constant(graph.origin(value))
}

fn is_number(graph: &Graph, value: ValueId, number: f64) -> bool {
    constant(graph, value) == Some(&Constant::number(number))
}

/// The operand of the instruction that made the value, if that has this opcode.
fn operand_of(graph: &Graph, value: ValueId, opcode: Opcode) -> Option<ValueId> {
    let source = &graph[graph.origin(value)];
    (source.opcode == opcode).then(|| source.args[0])
}

/// Whether a value of kinds `have` is always, or never, of kinds `wanted`.
fn decide(have: Kinds, wanted: Kinds) -> Option<bool> {
    (have.within(wanted) || !have.overlaps(wanted)).then(|| have.within(wanted))
}

/// What the instruction comes to, if it need not run.
pub fn fold(graph: &Graph, id: ValueId) -> Option<Folded> {
    let (&a, &b) = (graph[id].args.first()?, graph[id].args.last()?);
    let folded =
        by_value(graph, id).or_else(|| by_type(graph, id, a)).or_else(|| by_algebra(graph, id, (a, b)));
    if folded.is_none() && graph[id].opcode.info().commutative {
        return by_algebra(graph, id, (b, a));
    }
    folded
}

/// Runs an instruction whose operands are all constants.
fn by_value(graph: &Graph, id: ValueId) -> Option<Folded> {
    let value = |&arg: &ValueId| match constant(graph, arg)? {
        Constant::Object(_) => None,
        constant => Some(constant.to_value(&graph.linkage)),
    };
    let operands: Vec<Value> = graph[id].args.iter().map(value).collect::<Option<_>>()?;
    match graph.compute(id, &operands) {
        Ok(_) if graph[id].opcode.info().passes_through => Some(Folded::Passes),
        Ok(result) => Constant::of_value(&result).map(Folded::Constant),
        Err(Stop::BailsOut) => Some(Folded::Fails),
        Err(Stop::Unsafe | Stop::NotPure) => None,
    }
}

fn by_type(graph: &Graph, id: ValueId, a: ValueId) -> Option<Folded> {
    let (inst, kinds) = (&graph[id], graph[a].ty.kinds());
    let itself = |applies: bool| applies.then_some(Folded::Value(a));
    match inst.opcode {
        Opcode::GuardType => decide(kinds, *inst.data.kinds()).map(Folded::guard),
        Opcode::HasType => decide(kinds, *inst.data.kinds()).map(Folded::boolean),
        Opcode::GuardInt32 | Opcode::Truncate => itself(kinds.within(Kinds::INT32)),
        Opcode::ToNumber => itself(kinds.within(Kinds::NUMBER)),
        Opcode::Fround => itself(graph.repr(unconverted(graph, a)) == Repr::Float32),
        Opcode::Math1 => {
            let rounds =
                matches!(inst.data.intrinsic(), Intrinsic::Floor | Intrinsic::Ceil | Intrinsic::Trunc);
            itself(rounds && kinds.within(Kinds::INT32))
        }
        Opcode::Truthy if kinds.within(Kinds::BOOLEAN) => Some(Folded::Value(a)),
        Opcode::Truthy if kinds.within(Kinds::OBJECT | Kinds::TRUE) => Some(Folded::boolean(true)),
        Opcode::Truthy if kinds.within(Kinds::NULLISH | Kinds::FALSE) => Some(Folded::boolean(false)),
        Opcode::Typeof => {
            let (name, _) = TYPE_NAMES.iter().find(|(_, named)| kinds.within(*named))?;
            Some(Folded::Constant(Constant::String(text(name))))
        }
        Opcode::StrictEqual => {
            // 0 equals -0, though their kinds differ.
            let equals = if kinds.overlaps(Kinds::NUMBER) { kinds | Kinds::NUMBER } else { kinds };
            (!graph[inst.args[1]].ty.may_be(equals)).then(|| Folded::boolean(false))
        }
        Opcode::GuardClass => match constant(graph, a)? {
            Constant::Object(object) => {
                Some(Folded::guard(graph.linkage.object(*object).class == *inst.data.class()))
            }
            _ => None,
        },
        Opcode::GuardCallee | Opcode::HasCallee => {
            let Constant::Object(object) = constant(graph, a)? else { return None };
            let is_it = graph.linkage.object(*object).callee? == *inst.data.callee();
            Some(if inst.opcode == Opcode::HasCallee { Folded::boolean(is_it) } else { Folded::guard(is_it) })
        }
        Opcode::GuardObject => {
            (*constant(graph, a)? == Constant::Object(*inst.data.object())).then_some(Folded::Passes)
        }
        _ => None,
    }
}

fn by_algebra(graph: &Graph, id: ValueId, (a, b): (ValueId, ValueId)) -> Option<Folded> {
    use Opcode::*;
    let inst = &graph[id];
    let same = graph.origin(a) == graph.origin(b);
    let b_is = |number: f64| is_number(graph, b, number);
    Some(match inst.opcode {
        And if b_is(0.0) => Folded::zero(),
        Xor | SubI32 if same => Folded::zero(),
        // Not `x * 0`, which is -0 for a negative x.
        MulI32 if b_is(1.0) && inst.may_bail_out() => Folded::Value(a),
        MulF64 | DivF64 if b_is(1.0) => Folded::Value(a),
        // Not `x + 0`, which is 0 for -0. Nor `x - x`, which is NaN for an infinity.
        SubF64 if b_is(0.0) => Folded::Value(a),
        // Not `max(x, min(x, y))` on doubles, which is NaN when y is.
        MinI32 | MaxI32 if same => Folded::Value(a),
        // Not for doubles, where NaN differs from itself.
        CompareI32 if same => {
            use Comparison::*;
            Folded::boolean(matches!(inst.data.comparison(), Equal | LessOrEqual | GreaterOrEqual))
        }
        StrictEqual if same && !graph[a].ty.may_be(Kinds::DOUBLE) => Folded::boolean(true),
        Not | NegF64 => Folded::Value(operand_of(graph, a, inst.opcode)?),
        Truncate => Folded::Value(operand_of(graph, a, Unsigned)?),
        _ => return None,
    })
}

/// Turns the instruction into a cheaper one with the same result. Gives whether it did.
pub fn rewrite(editor: &mut Editor, id: ValueId) -> bool {
    let Some((opcode, data, args)) = cheaper(editor, id) else { return false };
    editor.update(id, |inst| {
        // The only cheaper branch is on the opposite condition.
        if inst.opcode == Opcode::Branch {
            inst.successors.reverse();
        }
        (inst.opcode, inst.data, inst.args) = (opcode, data, args.into());
    });
    true
}

fn cheaper(graph: &Graph, id: ValueId) -> Option<(Opcode, Data, Vec<ValueId>)> {
    use Opcode::*;
    let inst = &graph[id];
    let (&a, &b) = (inst.args.first()?, inst.args.last()?);
    let both = |kinds: Kinds| graph[a].ty.within(kinds) && graph[b].ty.within(kinds);
    let negated = |opcode: Opcode| Some((opcode, Data::None, vec![operand_of(graph, a, Not)?]));
    match inst.opcode {
        Branch => negated(Branch),
        GuardTrue => negated(GuardFalse),
        GuardFalse => negated(GuardTrue),
        // `!(a < b)` is `a >= b` only for int32s: with a NaN both comparisons are false.
        Not => {
            let test = &graph[graph.origin(a)];
            (test.opcode == CompareI32).then(|| {
                (CompareI32, Data::Comparison(test.data.comparison().opposite()), test.args.to_vec())
            })
        }
        CompareF64 if both(Kinds::INT32) => Some((CompareI32, inst.data.clone(), vec![a, b])),
        StrictEqual if both(Kinds::INT32) => {
            Some((CompareI32, Data::Comparison(Comparison::Equal), vec![a, b]))
        }
        StrictEqual if both(Kinds::NUMBER) => {
            Some((CompareF64, Data::Comparison(Comparison::Equal), vec![a, b]))
        }
        StrictEqual => type_test(graph, a, b).or_else(|| type_test(graph, b, a)),
        _ => None,
    }
}

/// `typeof x === "number"` and `x === null` ask only about the kind of `x`.
fn type_test(graph: &Graph, value: ValueId, other: ValueId) -> Option<(Opcode, Data, Vec<ValueId>)> {
    let (subject, kinds) = match constant(graph, other)? {
        Constant::Singleton(kind) => (value, *kind),
        Constant::String(name) => (
            operand_of(graph, value, Opcode::Typeof)?,
            TYPE_NAMES.iter().find(|(known, _)| text(known) == *name)?.1,
        ),
        _ => return None,
    };
    Some((Opcode::HasType, Data::Kinds(kinds), vec![subject]))
}
