//! Opcodes' meanings read over real values: what the evaluator runs, and what folding computes.

use smallvec::SmallVec;

use super::meaning::{self, Domain};
use super::{Callee, Constant, Graph, Inst, Linkage, Prim, Repr, Scalar, ValueId};
use crate::runtime::{JsString, Kinds, Object, Value};

/// Why an instruction gave no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    BailsOut,
    /// An operand does not fit its representation, or what the opcode needs does not hold.
    Unsafe,
    /// It reads or writes the heap, a variable or a phi, or ends a block.
    NotPure,
}

#[derive(Clone)]
enum Datum {
    Scalar(Scalar),
    Value(Value),
}

impl Datum {
    fn is_true(&self) -> bool {
        matches!(self, Datum::Scalar(Scalar::Bool(true)))
    }
}

struct Concrete<'a>(&'a Linkage);

impl Domain for Concrete<'_> {
    type Term = Datum;

    fn scalar(&mut self, scalar: Scalar) -> Datum {
        Datum::Scalar(scalar)
    }

    fn constant(&mut self, constant: &Constant) -> Datum {
        Datum::Value(constant.to_value(self.0))
    }

    fn apply(&mut self, prim: Prim, operands: &[Datum]) -> Datum {
        let scalar = match (prim, operands) {
            (Prim::Ite, [condition, then, otherwise]) => {
                return if condition.is_true() { then } else { otherwise }.clone();
            }
            (Prim::BoxBool, [truth]) => return Datum::Value(Value::boolean(truth.is_true())),
            (Prim::BoxNumber, [Datum::Scalar(Scalar::F64(bits))]) => {
                return Datum::Value(Value::number(f64::from_bits(*bits)));
            }
            (Prim::Capture(index), [Datum::Value(closure)]) => {
                let cell = closure.as_object().and_then(|closure| closure.captures().get(index as usize));
                return Datum::Value(cell.cloned().unwrap_or(Value::UNDEFINED));
            }
            (Prim::Same, [Datum::Value(a), Datum::Value(b)]) => Some(Scalar::Bool(a.same_value(b))),
            (Prim::CharCode, [Datum::Value(string), Datum::Scalar(Scalar::I32(index))]) => {
                let unit = string.as_string().and_then(|string| string.units().get(*index as usize));
                Some(Scalar::I32(unit.map_or(0, |unit| i32::from(*unit))))
            }
            (_, [Datum::Value(value)]) => self.observe(prim, value),
            (_, [Datum::Scalar(a)]) => prim.evaluate(&[*a]),
            (_, [Datum::Scalar(a), Datum::Scalar(b)]) => prim.evaluate(&[*a, *b]),
            _ => None,
        };
        Datum::Scalar(scalar.expect("meanings are well sorted"))
    }
}

impl Concrete<'_> {
    fn observe(&self, prim: Prim, value: &Value) -> Option<Scalar> {
        let object = value.as_object();
        Some(match prim {
            Prim::HasKind(kinds) => Scalar::Bool(value.kind().within(kinds)),
            Prim::NumberOf => value.as_number().unwrap_or(f64::NAN).into(),
            Prim::IntOf => match value.tagged_int32() {
                Some(int) => Scalar::I32(int),
                None => Prim::ToInt32.evaluate(&[self.observe(Prim::NumberOf, value)?])?,
            },
            Prim::ClassOf => Scalar::I32(object.map_or(-1, |object| object.class() as i32)),
            Prim::CalleeOf => {
                Scalar::I32(object.and_then(|object| self.callee(object)).map_or(-1, Callee::code))
            }
            Prim::StringLength => Scalar::I32(value.as_string().map_or(0, |string| string.len() as i32)),
            Prim::TypedLength => Scalar::I32(
                object.filter(|object| object.is_typed_array()).map_or(0, |array| array.length() as i32),
            ),
            Prim::CaptureCount => Scalar::I32(object.map_or(0, |object| object.captures().len() as i32)),
            _ => return None,
        })
    }

    fn callee(&self, function: &Object) -> Option<Callee> {
        let closure = || self.0.find_code(&function.code()?).map(Callee::Closure);
        function.intrinsic().map(Callee::Intrinsic).or_else(closure)
    }
}

impl Constant {
    pub fn to_value(&self, linkage: &Linkage) -> Value {
        match self {
            Constant::Number(bits) => Value::number(f64::from_bits(*bits)),
            Constant::String(units) => JsString::from_units(units).as_value().clone(),
            Constant::Object(object) => linkage.live_object(*object).as_value().clone(),
            Constant::Singleton(kind) => match *kind {
                Kinds::FALSE => Value::FALSE,
                Kinds::TRUE => Value::TRUE,
                Kinds::NULL => Value::NULL,
                Kinds::HOLE => Value::HOLE,
                Kinds::UNINITIALIZED => Value::UNINITIALIZED,
                Kinds::CONSTRUCTING => Value::CONSTRUCTING,
                Kinds::OPTIMIZED_OUT => Value::OPTIMIZED_OUT,
                _ => Value::UNDEFINED,
            },
        }
    }

    /// `None` for an object or a cell.
    pub fn of_value(value: &Value) -> Option<Constant> {
        let string = || value.as_string().map(|string| Constant::String(string.units().into()));
        value
            .as_number()
            .map(Constant::number)
            .or_else(string)
            .or_else(|| Constant::of_type(value.kind().into()))
    }
}

impl Repr {
    pub fn holds(self, value: &Value) -> bool {
        match self {
            Repr::Float32 => value.as_number().is_some_and(|number| Constant::number(number).fits(self)),
            _ => value.kind().within(self.kinds()),
        }
    }
}

impl Graph {
    /// Runs an instruction that does not touch the heap. One that has no result gives `undefined`.
    pub fn compute(&self, id: ValueId, operands: &[Value]) -> Result<Value, Stop> {
        let (inst, domain): (&Inst, _) = (&self[id], &mut Concrete(&self.linkage));
        let mut held: SmallVec<[Datum; 3]> = SmallVec::new();
        for (index, operand) in operands.iter().enumerate() {
            let repr = self.operand_repr(inst, index).unwrap_or(Repr::Boxed);
            if !repr.holds(operand) {
                return Err(Stop::Unsafe);
            }
            held.push(meaning::from_value(domain, Datum::Value(operand.clone()), repr));
        }
        let meaning = meaning::meaning(domain, inst.opcode, &inst.data, &held).ok_or(Stop::NotPure)?;
        if meaning.needs.is_some_and(|needs| !needs.is_true()) {
            return Err(Stop::Unsafe);
        }
        if meaning.passes.is_some_and(|passes| !passes.is_true()) {
            return Err(Stop::BailsOut);
        }
        Ok(match meaning.result.map(|result| meaning::to_value(domain, result, self.repr(id))) {
            Some(Datum::Value(result)) => result,
            _ if inst.opcode.info().passes_through => operands[0].clone(),
            _ => Value::UNDEFINED,
        })
    }
}
