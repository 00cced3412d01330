//! Models of calls. The reference steps into a closure whose code is proved, and computes an
//! intrinsic whose identity is.

use super::operators::Arithmetic;
use super::run::{Machine, Modelled};
use crate::bytecode::{FunctionKind, Operation};
use crate::ir::meaning::{self, Domain};
use crate::ir::{Callee, Constant, FunctionId, Prim, Repr, term};
use crate::runtime::{Class, Intrinsic, Kinds, Model};
use crate::validator::failure::Checked;
use crate::validator::heap::{Heap, Recipe};
use crate::validator::logic::{Effort, Sort, Term, Unknown};
use crate::validator::session::Session;

impl Session<'_> {
    /// Whether the stack limit allows this many more frames.
    pub fn has_stack_room(&mut self, frames: usize) -> Term {
        let p = &mut *self.prover;
        let room = p.terms.variable(Unknown::StackRoom, Sort::I32);
        term!(p, (Not (Less room [I32(i32::try_from(frames).unwrap_or(i32::MAX))])))
    }

    fn callee_of(&mut self, value: Term) -> Checked<Callee> {
        let closures = self.linkage.functions().map(|(function, _)| Callee::Closure(function));
        let mut callees = closures.chain(Intrinsic::ALL.map(Callee::Intrinsic));
        let code = self.prover.apply(Prim::CalleeOf, &[value]);
        let known = self.prover.only_value(code);
        let found = callees.find(|callee| {
            known.is_none_or(|code| code == callee.code().into()) && {
                let test = meaning::has_callee(self.prover, &value, *callee);
                self.prover.prove(test, Effort::Quick)
            }
        });
        found.ok_or_else(|| {
            let p = &mut *self.prover;
            let familiar = term!(p, (Not (Same code [I32(-1)])));
            self.failure(Some(familiar), "the callee could be any function".into())
        })
    }

    pub(super) fn call(
        &mut self,
        machine: &mut Machine,
        operation: Operation,
        operands: &[Term],
    ) -> Checked<Modelled> {
        let undefined = self.prover.constant(&Constant::UNDEFINED);
        let constructs = matches!(operation, Operation::Construct(_));
        let (mut callee, mut this, new_target, mut arguments) = match (constructs, operands) {
            (true, [callee, arguments @ .., new_target, this]) => (*callee, *this, *new_target, arguments),
            (_, [callee, this, arguments @ ..]) => (*callee, *this, undefined, arguments),
            _ => return Err(self.unmodelled("it lacks operands")),
        };
        let mut code = self.callee_of(callee)?;
        if code == Callee::Intrinsic(Intrinsic::FunctionCall) && !constructs {
            (callee, this) = (this, arguments.first().copied().unwrap_or(undefined));
            (code, arguments) = (self.callee_of(callee)?, arguments.get(1..).unwrap_or_default());
        }
        let function = match code {
            Callee::Closure(function) => function,
            Callee::Intrinsic(_) if constructs => {
                return Err(self.unmodelled("an intrinsic is no constructor"));
            }
            Callee::Intrinsic(intrinsic) => {
                return self.intrinsic(&mut machine.heap, intrinsic, this, arguments).map(Modelled::Gives);
            }
        };
        let bytecode = self.linkage.function(function);
        let allowed = match bytecode.kind {
            FunctionKind::Plain => true,
            FunctionKind::Method => !constructs,
            FunctionKind::BaseClass | FunctionKind::DerivedClass => constructs,
            FunctionKind::Script => false,
        };
        if !allowed {
            self.unreachable(|| "the function cannot be invoked that way".into())?;
        }
        if bytecode.uses_arguments {
            return Err(self.unmodelled("the callee needs an arguments object"));
        }
        let room = self.has_stack_room(machine.frames.len());
        self.require(room, || "the stack may be full".into())?;
        let parameters =
            arguments.iter().copied().chain(std::iter::repeat(undefined)).take(bytecode.parameters as usize);
        Ok(Modelled::Enters {
            function,
            slots: [callee, this, new_target].into_iter().chain(parameters).collect(),
        })
    }

    fn intrinsic(
        &mut self,
        heap: &mut Heap,
        intrinsic: Intrinsic,
        this: Term,
        arguments: &[Term],
    ) -> Checked<Term> {
        let definition = intrinsic.definition();
        let arithmetic = match (definition.model, arguments) {
            (Model::CharCodeAt, &[index, ..]) => return self.char_code_at(this, index),
            (Model::ArrayPush, &[value]) => {
                let p = &mut *self.prover;
                let appendable = term!(p, (And {meaning::has_class(p, &this, Class::Array)} {heap.is_appendable(p, this)}));
                self.require(appendable, || "the receiver may be no plain array".into())?;
                let length = heap.append(self.prover, this, value);
                return Ok(meaning::to_value(self.prover, length, Repr::Int32));
            }
            (Model::Fround, &[value, ..]) => {
                let (number, p) = (self.numbers(&[value])?[0], &mut *self.prover);
                return Ok(term!(p, (BoxNumber (Widen (Narrow number)))));
            }
            (Model::Abs, _) => Arithmetic::Double(Prim::FAbs),
            (Model::Sqrt, _) => Arithmetic::Double(Prim::FSqrt),
            (Model::Min, [_, _]) => Arithmetic::Double(Prim::FMin),
            (Model::Max, [_, _]) => Arithmetic::Double(Prim::FMax),
            (Model::Imul, _) => Arithmetic::Int32(Prim::Mul),
            (Model::Clz32, _) => Arithmetic::Int32(Prim::Clz),
            (Model::Uninterpreted | Model::Rounding, _) => Arithmetic::Double(Prim::Math(intrinsic)),
            (Model::CharCodeAt | Model::ArrayPush | Model::Fround | Model::Min | Model::Max, _)
            | (Model::Call | Model::Generic, _) => {
                return Err(self.unmodelled("the built-in has no model for these arguments"));
            }
        };
        let used = arguments
            .get(..definition.arity)
            .ok_or_else(|| self.unmodelled("the built-in has too few arguments"))?;
        let numbers = self.numbers(used)?;
        Ok(self.compute(arithmetic, &numbers))
    }

    fn char_code_at(&mut self, string: Term, key: Term) -> Checked<Term> {
        self.require_primitive(string, Kinds::STRING)?;
        self.require_primitive(key, Kinds::INT32)?;
        let p = &mut *self.prover;
        let index = meaning::from_value(p, key, Repr::Int32);
        let (in_bounds, unit) =
            (term!(p, (Below index (StringLength string))), term!(p, (CharCode string index)));
        self.decide(in_bounds);
        let p = &mut *self.prover;
        Ok(
            term!(p, (Ite in_bounds {meaning::to_value(p, unit, Repr::Int32)} {p.constant(&Constant::number(f64::NAN))})),
        )
    }

    pub(super) fn create_this(&mut self, heap: &mut Heap, callee: Term, new_target: Term) -> Checked<Term> {
        let kind = |function: FunctionId| self.linkage.function(function).kind;
        match self.callee_of(callee)? {
            Callee::Closure(function) if kind(function) == FunctionKind::DerivedClass => {
                Ok(self.prover.constant(&Constant::Singleton(Kinds::CONSTRUCTING)))
            }
            Callee::Closure(function)
                if matches!(kind(function), FunctionKind::Plain | FunctionKind::BaseClass) =>
            {
                let prototype = self.inherited(heap, new_target, &crate::ir::text("prototype"), 0)?;
                self.require_kind(prototype, Kinds::OBJECT, || "the prototype".into())?;
                self.allocate(heap, Recipe::Object, &[prototype])
            }
            _ => self.unreachable(|| "the callee is no constructor".into()).map(|()| callee),
        }
    }
}
