//! Opcodes' meanings read over real values: what the evaluator runs, and what folding computes.

use smallvec::SmallVec;

use super::meaning::{self, Domain};
use super::{Callee, Constant, Graph, Inst, Linkage, ObjectId, Prim, Repr, Scalar, Semantics, ValueId};
use crate::runtime::{JsString, Kinds, Object, Value};

/// Why an instruction gave no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Its check fails.
    BailsOut,
    /// An operand does not fit its representation, or what the opcode needs does not hold.
    Unsafe,
    /// It reads or writes the heap, a variable or a phi, or ends a block.
    NotPure,
}

/// It owns nothing, so that the compiler can boil a meaning down to the arithmetic in it.
#[derive(Clone, Copy)]
pub enum Datum<'a> {
    Scalar(Scalar),
    Value(&'a Value),
    /// A number or a boolean, as a JavaScript value.
    Boxed(Scalar),
    /// A string that `typeof` gives.
    Name(&'static str),
}

impl Datum<'_> {
    pub fn is_true(self) -> bool {
        matches!(self, Datum::Scalar(Scalar::Bool(true)))
    }

    #[inline(always)]
    pub fn to_value(self) -> Value {
        match self {
            Datum::Value(value) => value.clone(),
            Datum::Boxed(Scalar::F64(bits)) => Value::number(f64::from_bits(bits)),
            Datum::Boxed(scalar) | Datum::Scalar(scalar) => Value::boolean(scalar == Scalar::Bool(true)),
            Datum::Name(name) => JsString::from_units(&super::text(name)).into(),
        }
    }
}

pub struct Concrete<'a>(pub &'a Linkage);

impl<'a> Domain for Concrete<'a> {
    type Term = Datum<'a>;

    #[inline(always)]
    fn scalar(&mut self, scalar: Scalar) -> Datum<'a> {
        Datum::Scalar(scalar)
    }

    fn string(&mut self, string: &'static str) -> Datum<'a> {
        Datum::Name(string)
    }

    fn object(&mut self, object: ObjectId) -> Datum<'a> {
        Datum::Value(self.0.live_object(object).as_value())
    }

    #[inline(always)]
    fn apply(&mut self, prim: Prim, operands: &[Datum<'a>]) -> Datum<'a> {
        let scalar = match (prim, operands) {
            (Prim::Ite, &[condition, then, otherwise]) => {
                return if condition.is_true() { then } else { otherwise };
            }
            (Prim::BoxBool | Prim::BoxNumber, &[Datum::Scalar(scalar)]) => return Datum::Boxed(scalar),
            (_, &[Datum::Scalar(a)]) => prim.evaluate(&[a]),
            (_, &[Datum::Scalar(a), Datum::Scalar(b)]) => prim.evaluate(&[a, b]),
            (Prim::Capture(index), &[Datum::Value(closure)]) => {
                let cell = closure.as_object().and_then(|closure| closure.captures().get(index as usize));
                return Datum::Value(cell.unwrap_or(Value::undefined()));
            }
            (Prim::Same, [Datum::Value(a), Datum::Value(b)]) => Some(Scalar::Bool(a.same_value(b))),
            (Prim::Same, [a, b]) => Some(Scalar::Bool(a.to_value().same_value(&b.to_value()))),
            (Prim::CharCode, [Datum::Value(string), Datum::Scalar(Scalar::I32(index))]) => {
                let unit = string.as_string().and_then(|string| string.units().get(*index as usize));
                Some(Scalar::I32(unit.map_or(0, |unit| i32::from(*unit))))
            }
            (_, [Datum::Value(value)]) => self.observe(prim, value),
            (_, [boxed]) => self.observe(prim, &boxed.to_value()),
            _ => None,
        };
        Datum::Scalar(scalar.expect("meanings are well sorted"))
    }
}

impl Concrete<'_> {
    #[inline(always)]
    fn observe(&self, prim: Prim, value: &Value) -> Option<Scalar> {
        let object = value.as_object();
        Some(match prim {
            Prim::HasKind(kinds) => Scalar::Bool(value.kind().within(kinds)),
            Prim::NumberOf => value.as_number().unwrap_or(f64::NAN).into(),
            Prim::IntOf => match value.tagged_int32() {
                Some(int) => Scalar::I32(int),
                None => Prim::ToInt32.evaluate(&[value.as_number().unwrap_or(f64::NAN).into()])?,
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
    /// The real value. An object needs a linkage that was not read from a file.
    pub fn to_value(&self, linkage: &Linkage) -> Value {
        match self {
            Constant::Number(bits) => Value::number(f64::from_bits(*bits)),
            Constant::String(units) => JsString::from_units(units).as_value().clone(),
            Constant::Object(object) => linkage.live_object(*object).as_value().clone(),
            Constant::Singleton(kind) => match *kind {
                Kinds::FALSE => Value::FALSE,
                Kinds::TRUE => Value::TRUE,
                Kinds::NULL => Value::NULL,
                Kinds::ZERO_BIGINT => Value::ZERO_BIGINT,
                Kinds::HOLE => Value::HOLE,
                Kinds::UNINITIALIZED => Value::UNINITIALIZED,
                Kinds::CONSTRUCTING => Value::CONSTRUCTING,
                Kinds::OPTIMIZED_OUT => Value::OPTIMIZED_OUT,
                _ => Value::UNDEFINED,
            },
        }
    }

    /// `None` for a counted value other than a string.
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
    /// Whether the value fits it exactly.
    #[inline]
    pub fn holds(self, value: &Value) -> bool {
        match self {
            Repr::Boxed => true,
            Repr::Float32 => value.as_number().is_some_and(|number| Constant::number(number).fits(self)),
            _ => value.kind().within(self.kinds()),
        }
    }
}

impl Graph {
    /// Runs an instruction that does not touch the heap. One that has no result gives `undefined`.
    pub fn compute(&self, id: ValueId, operands: &[Value]) -> Result<Value, Stop> {
        let (inst, domain): (&Inst, _) = (&self[id], &mut Concrete(&self.linkage));
        if inst.opcode.info().semantics != Semantics::Pure {
            return Err(Stop::NotPure);
        }
        let held = self.hold_operands(inst, operands)?;
        if let Some(need) = inst.opcode.info().needs
            && !need.pure_condition(domain, &inst.data, &held).is_some_and(Datum::is_true)
        {
            return Err(Stop::Unsafe);
        }
        let meaning = inst.opcode.pure_meaning(domain, &inst.data, &held).ok_or(Stop::NotPure)?;
        if meaning.passes.is_some_and(|passes| !passes.is_true()) {
            return Err(Stop::BailsOut);
        }
        Ok(self.result_value(id, meaning.result, operands))
    }

    /// The operands as registers would hold them, if each fits.
    #[inline(always)]
    pub(crate) fn hold_operands<'a>(
        &'a self,
        inst: &Inst,
        operands: &'a [Value],
    ) -> Result<SmallVec<[Datum<'a>; 3]>, Stop> {
        let mut held = SmallVec::new();
        for (index, operand) in operands.iter().enumerate() {
            let repr = self.operand_repr(inst, index).unwrap_or(Repr::Boxed);
            if !repr.holds(operand) {
                return Err(Stop::Unsafe);
            }
            held.push(meaning::from_value(&mut Concrete(&self.linkage), Datum::Value(operand), repr));
        }
        Ok(held)
    }

    /// The JavaScript value that the instruction gives, from the result in its meaning.
    #[inline(always)]
    pub(crate) fn result_value(&self, id: ValueId, result: Option<Datum>, operands: &[Value]) -> Value {
        match result {
            Some(result) => meaning::to_value(&mut Concrete(&self.linkage), result, self.repr(id)).to_value(),
            None if self[id].opcode.info().passes_through => operands[0].clone(),
            None => Value::UNDEFINED,
        }
    }
}
