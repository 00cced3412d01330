//! Models of operators, variables and allocations, and the way in to the other models.

use super::run::{Machine, Modelled};
use crate::bytecode::Operation;
use crate::ir::meaning::{self, Domain, compare_numbers, strict_equal, to_number};
use crate::ir::{Callee, Comparison, Constant, Prim, Repr, Role, Text, term};
use crate::runtime::{Class, Intrinsic, Kinds};
use crate::validator::failure::{Checked, Failure};
use crate::validator::heap::{Place, Recipe};
use crate::validator::logic::{Part, Term};
use crate::validator::session::Session;

/// The kinds that JavaScript itself has.
const ORDINARY: Kinds =
    Kinds::NUMERIC.union(Kinds::STRING).union(Kinds::OBJECT).union(Kinds::SYMBOL).union(Kinds::BIGINT);

impl Session<'_> {
    pub(super) fn model(
        &mut self,
        machine: &mut Machine,
        operation: Operation,
        operands: &[Term],
    ) -> Checked<Modelled> {
        use Operation::*;
        let frame = machine.frames.last().expect("it is running");
        let (function, heap) = (frame.function, &mut machine.heap);
        let name =
            operation.string_operand().and_then(|name| frame.specification.function.string(name)).cloned();
        let name: Text = name.unwrap_or_default();
        let operand = || "its operand".to_owned();
        let result = match (operation, operands) {
            (GetProperty(_), &[receiver]) => match self.getter(heap, receiver, &name, 0) {
                Some(getter) => return self.call(machine, Call(0), &[getter, receiver]),
                None => self.get_property(heap, receiver, &name)?,
            },
            (GetPrototype, &[object]) => self.get_prototype(heap, object)?,
            (GetSuper, &[base, key, _]) => self.get_super(heap, base, key)?,
            (SetProperty(_) | InitProperty(_), &[receiver, value]) => {
                self.set_property(heap, receiver, &name, value, matches!(operation, InitProperty(_)))?;
                return Ok(Modelled::Done);
            }
            (GetElement, &[array, key]) => self.get_element(heap, array, key)?,
            (SetElement, &[array, key, value]) => {
                return self.set_element(heap, array, key, value).map(|()| Modelled::Done);
            }
            (In, &[key, array]) => self.has_element(heap, array, key)?,
            (Append, &[array, value]) => {
                self.require_kind(value, Kinds::ANY - Kinds::HOLE, operand)?;
                return self.append(heap, array, value).map(|_| Modelled::Done);
            }
            (InstanceOf, &[value, function]) => self.instance_of(machine, value, function)?,
            (Call(_) | CallWithList | Construct(_) | ConstructForwarding, _) => {
                return self.call(machine, operation, operands);
            }
            (ToArguments, &[list, method, _]) => {
                let is_apply =
                    meaning::has_callee(self.prover, &method, Callee::Intrinsic(Intrinsic::FunctionApply));
                self.require(is_apply, || "the method may not be `apply`".into()).map(|()| list)?
            }
            (ArgumentsForKey, &[key, list, _]) => self.has_element(heap, list, key).map(|_| list)?,
            (CreateThis, &[callee, new_target]) => self.create_this(heap, callee, new_target)?,

            (GetGlobal(_) | ProbeGlobal(_) | SetGlobal(_), _) => {
                let value = heap.read(self.prover, Part::Global(name.clone()), Place::ONLY);
                self.require_kind(value, Kinds::ANY - Kinds::MAGIC, || "the global".into())?;
                let &[new] = operands else { return Ok(Modelled::Gives(value)) };
                let writable = heap.read(self.prover, Part::Writable(name.clone()), Place::ONLY);
                self.require(writable, || "the global may be read-only".into())?;
                heap.write(self.prover, Part::Global(name), Place::ONLY, new);
                return Ok(Modelled::Done);
            }
            (GetCell | SetCell, &[cell, ..]) => {
                self.require_kind(cell, Kinds::CELL, operand)?;
                let &[_, new] = operands else {
                    return Ok(Modelled::Gives(heap.read(self.prover, Part::Cells, Place::of(cell))));
                };
                heap.write(self.prover, Part::Cells, Place::of(cell), new);
                return Ok(Modelled::Done);
            }

            (NewObject, _) => {
                let prototype = self.object_with_role(Role::ObjectPrototype)?;
                self.allocate(heap, Recipe::Object, &[prototype])?
            }
            (NewArray(_), _) => self.allocate(heap, Recipe::Array, operands)?,
            (NewCell, _) => self.allocate(heap, Recipe::Cell, operands)?,
            (NewClosure { child, .. }, _) => {
                operands.iter().try_for_each(|cell| self.require_kind(*cell, Kinds::CELL, operand))?;
                self.allocate(heap, Recipe::Closure(function, child), operands)?
            }
            (CheckThisUnbound, &[this]) => {
                return self.require_kind(this, Kinds::UNINITIALIZED, operand).map(|()| Modelled::Done);
            }
            _ => self.operator(operation, operands)?,
        };
        Ok(Modelled::Gives(result))
    }

    pub(super) fn unmodelled(&self, why: &str) -> Box<Failure> {
        self.failure(None, why.into())
    }

    pub(super) fn object_with_role(&mut self, role: Role) -> Checked<Term> {
        let found = self.linkage.objects().find(|(_, facts)| facts.role == Some(role));
        let (object, _) =
            found.ok_or_else(|| self.unmodelled("the graph does not name the prototype that it uses"))?;
        Ok(self.prover.constant(&Constant::Object(object)))
    }

    /// Needs a value whose conversion runs no code. Only an object surely makes a difference.
    pub(super) fn require_primitive(&mut self, value: Term, kinds: Kinds) -> Checked {
        self.require_kind(value, kinds, || "an operand".into()).map_err(|mut failure| {
            failure.goal = Some(self.has_kind(value, Kinds::ANY - Kinds::OBJECT));
            failure
        })
    }

    pub(super) fn numbers(&mut self, operands: &[Term]) -> Checked<Vec<Term>> {
        let number = |operand: &Term| {
            self.require_primitive(*operand, Kinds::NUMERIC).map(|()| to_number(self.prover, operand))
        };
        operands.iter().map(number).collect()
    }

    /// The operations that leave the heap alone.
    fn operator(&mut self, operation: Operation, operands: &[Term]) -> Checked<Term> {
        use Operation::*;
        let (Some(&a), Some(&b)) = (operands.first(), operands.last()) else {
            return Err(self.unmodelled("it has no model"));
        };
        let operand = || "its operand".to_owned();
        let truth = match operation {
            ToKey => return self.require_primitive(a, ORDINARY - Kinds::OBJECT).map(|()| a),
            ToString => return self.require_primitive(a, Kinds::STRING).map(|()| a),
            ToThis => return self.require_kind(a, Kinds::OBJECT, operand).map(|()| a),
            CheckCoercible => return self.require_kind(a, ORDINARY - Kinds::NULLISH, operand).map(|()| a),
            CheckInitialized(_) => {
                return self.require_kind(a, Kinds::ANY - Kinds::UNINITIALIZED, operand).map(|()| a);
            }
            ToIterable => {
                let p = &mut *self.prover;
                let indexed =
                    term!(p, (Or {meaning::has_class(p, &a, Class::Array)} {meaning::is_typed_array(p, &a)}));
                return self.require(indexed, || "its operand is no array".into()).map(|()| a);
            }
            ConstructResult | DerivedResult => {
                let is_object = self.has_kind(a, Kinds::OBJECT);
                if operation == DerivedResult {
                    let (bare, bound, p) = (
                        self.has_kind(a, Kinds::UNDEFINED),
                        self.has_kind(b, Kinds::OBJECT),
                        &mut *self.prover,
                    );
                    let allowed = term!(p, (Or is_object (And bare bound)));
                    self.require(allowed, || "the constructor gives no object".into())?;
                }
                return Ok(self.prover.apply(Prim::Ite, &[is_object, a, b]));
            }
            Typeof => return Ok(meaning::type_name(self.prover, &a)),
            IsNullish => self.has_kind(a, Kinds::NULLISH),
            Not => meaning::truthy(self.prover, &a),
            StrictEqual | StrictNotEqual => strict_equal(self.prover, a, b),
            Equal | NotEqual => self.loosely_equal(a, b)?,
            _ => return self.arithmetic(operation, operands),
        };
        let p = &mut *self.prover;
        Ok(if matches!(operation, Not | StrictNotEqual | NotEqual) {
            term!(p, (BoxBool (Not truth)))
        } else {
            term!(p, (BoxBool truth))
        })
    }

    fn loosely_equal(&mut self, a: Term, b: Term) -> Checked<Term> {
        let mut both = |kinds: Kinds| {
            let tests = [a, b].map(|value| self.has_kind(value, kinds));
            self.prover.apply(Prim::And, &tests)
        };
        let [numeric, strings, objects, nullish] =
            [Kinds::NUMBER | Kinds::BOOLEAN, Kinds::STRING, Kinds::OBJECT, Kinds::NULLISH].map(&mut both);
        let references = both(Kinds::OBJECT | Kinds::NULLISH);
        let [a_nullish, b_nullish] = [a, b].map(|value| self.has_kind(value, Kinds::NULLISH));
        let [a_object, b_object] = [a, b].map(|value| self.has_kind(value, Kinds::OBJECT));
        let p = &mut *self.prover;
        let modelled = term!(p, (Or (Or numeric strings) (Or references (Or a_nullish b_nullish))));
        // An object that meets a primitive is converted, by code that could do anything.
        let harmless = term!(p, (Or modelled (Not (Or a_object b_object))));
        self.require(modelled, || "its operands need converting".into())
            .map_err(|failure| Box::new(Failure { goal: Some(harmless), ..*failure }))?;
        let p = &mut *self.prover;
        let (x, y) = (to_number(p, &a), to_number(p, &b));
        Ok(term!(p, (Ite numeric (FEqual x y) (Or nullish (And (Or strings objects) (Same a b))))))
    }

    fn arithmetic(&mut self, operation: Operation, operands: &[Term]) -> Checked<Term> {
        use Operation::*;
        let kind = match operation {
            Negate => Arithmetic::Double(Prim::FNeg),
            ToNumber | ToNumeric => Arithmetic::Identity,
            Add | Increment => Arithmetic::Double(Prim::FAdd),
            Subtract | Decrement => Arithmetic::Double(Prim::FSub),
            Multiply => Arithmetic::Double(Prim::FMul),
            Divide => Arithmetic::Double(Prim::FDiv),
            Remainder => Arithmetic::Double(Prim::FRem),
            Power => Arithmetic::Double(Prim::Math(Intrinsic::Pow)),
            BitAnd => Arithmetic::Int32(Prim::BitAnd),
            BitOr => Arithmetic::Int32(Prim::BitOr),
            BitXor | BitNot => Arithmetic::Int32(Prim::BitXor),
            ShiftLeft => Arithmetic::Int32(Prim::Shl),
            ShiftRight => Arithmetic::Int32(Prim::Sar),
            ShiftRightUnsigned => Arithmetic::Int32(Prim::Shr),
            Less => Arithmetic::Compare(Comparison::Less),
            LessOrEqual => Arithmetic::Compare(Comparison::LessOrEqual),
            Greater => Arithmetic::Compare(Comparison::Greater),
            GreaterOrEqual => Arithmetic::Compare(Comparison::GreaterOrEqual),
            _ => return Err(self.unmodelled("it has no model")),
        };
        let mut numbers = self.numbers(operands)?;
        match operation {
            Increment | Decrement => numbers.push(self.prover.scalar(1.0_f64.into())),
            BitNot => numbers.push(self.prover.scalar((-1.0_f64).into())),
            _ => {}
        }
        Ok(self.compute(kind, &numbers))
    }

    pub(super) fn compute(&mut self, kind: Arithmetic, numbers: &[Term]) -> Term {
        let p = &mut *self.prover;
        match kind {
            Arithmetic::Identity => p.apply(Prim::BoxNumber, numbers),
            Arithmetic::Double(prim) => term!(p, (BoxNumber {p.apply(prim, numbers)})),
            Arithmetic::Compare(comparison) => {
                term!(p, (BoxBool {compare_numbers(p, comparison, numbers[0], numbers[1])}))
            }
            Arithmetic::Int32(prim) => {
                let integers: Vec<Term> =
                    numbers.iter().map(|number| p.apply(Prim::ToInt32, &[*number])).collect();
                let bits = p.apply(prim, &integers);
                if prim == Prim::Shr { self.unsigned(bits) } else { meaning::to_value(p, bits, Repr::Int32) }
            }
        }
    }

    pub(super) fn unsigned(&mut self, bits: Term) -> Term {
        let p = &mut *self.prover;
        term!(p, (BoxNumber (Whole (ZeroExtend bits) [Bool(false)])))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Arithmetic {
    Identity,
    Double(Prim),
    /// On the operands' ToInt32.
    Int32(Prim),
    Compare(Comparison),
}
