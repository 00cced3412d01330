//! Models of calls. The reference steps into a closure whose code is proved, and computes an
//! intrinsic whose identity is.

use super::operators::Arithmetic;
use super::run::{Machine, Modelled};
use crate::bytecode::{FunctionKind, Operation};
use crate::ir::array_loops::{self, Parameter};
use crate::ir::heap::is_short_length;
use crate::ir::meaning::{self, Domain};
use crate::ir::{Callee, Constant, FunctionId, Prim, Repr, Scalar, term};
use crate::runtime::{Class, Intrinsic, Kinds, Loop, Model};
use crate::validator::failure::Checked;
use crate::validator::heap::{Heap, Place, Recipe};
use crate::validator::logic::{Effort, Part, Sort, Term, Unknown};
use crate::validator::session::Session;

/// The most arguments that are read from a list in the heap.
const MAX_LISTED: i128 = 64;

impl Session<'_> {
    /// Whether the stack limit allows this many more frames.
    pub fn has_stack_room(&mut self, frames: usize) -> Term {
        let p = &mut *self.prover;
        let room = p.terms.variable(Unknown::StackRoom, Sort::I32);
        term!(p, (Not (Less room [I32(i32::try_from(frames).unwrap_or(i32::MAX))])))
    }

    pub(super) fn callee_of(&mut self, value: Term) -> Checked<Callee> {
        let value = self.prover.preferred(value);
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
        let (mut callee, mut this, new_target, mut arguments) = match (operation, operands) {
            (Operation::Construct(_), [callee, arguments @ .., new_target, this]) => {
                (*callee, *this, Some(*new_target), arguments.to_vec())
            }
            (Operation::ConstructForwarding, &[callee, list, new_target, this]) => {
                (callee, this, Some(new_target), self.elements_of(machine, list)?)
            }
            (Operation::CallWithList, &[callee, this, list]) => {
                (callee, this, None, self.elements_of(machine, list)?)
            }
            (_, [callee, this, arguments @ ..]) => (*callee, *this, None, arguments.to_vec()),
            _ => return Err(self.unmodelled("it lacks operands")),
        };
        let (mut code, constructs) = (self.callee_of(callee)?, new_target.is_some());
        let forwarded = match (code, &arguments[..]) {
            _ if constructs => None,
            (Callee::Intrinsic(Intrinsic::FunctionCall), _) => {
                Some(arguments.get(1..).unwrap_or_default().to_vec())
            }
            (Callee::Intrinsic(Intrinsic::FunctionApply), &[_, list]) => {
                Some(self.elements_of(machine, list)?)
            }
            _ => None,
        };
        if let Some(forwarded) = forwarded {
            (callee, this) = (this, arguments.first().copied().unwrap_or(undefined));
            (code, arguments) = (self.callee_of(callee)?, forwarded);
        }
        let function = match code {
            Callee::Closure(function) => function,
            Callee::Intrinsic(Intrinsic::ArrayConstructor) => {
                self.require_same(new_target.unwrap_or(callee), callee, || "`new.target`".into())?;
                return self.construct_array(machine, &arguments).map(Modelled::Gives);
            }
            Callee::Intrinsic(_) if constructs => {
                return Err(self.unmodelled("the intrinsic is no constructor"));
            }
            Callee::Intrinsic(method) if let Model::ArrayLoop(which) = method.definition().model => {
                return self.enter_array_loop(machine, (method, which), this, &arguments);
            }
            Callee::Intrinsic(intrinsic) => {
                return self.intrinsic(&mut machine.heap, intrinsic, this, &arguments).map(Modelled::Gives);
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
        if bytecode.uses_arguments && !bytecode.collects_rest {
            return Err(self.unmodelled("the callee needs an arguments object"));
        }
        let room = self.has_stack_room(machine.frames.len());
        self.require(room, || "the stack may be full".into())?;
        let parameters = bytecode.parameters as usize;
        arguments.resize(
            if bytecode.collects_rest { arguments.len().max(parameters) } else { parameters },
            undefined,
        );
        let slots = [callee, this, new_target.unwrap_or(undefined)].into_iter().chain(arguments).collect();
        Ok(Modelled::Enters { function, slots })
    }

    /// On an array and a closure, the method does nothing but read the `length` and run its loop.
    fn enter_array_loop(
        &mut self,
        machine: &Machine,
        (method, which): (Intrinsic, Loop),
        array: Term,
        arguments: &[Term],
    ) -> Checked<Modelled> {
        let Some(others) = array_loops::other_parameters(which, arguments.len()) else {
            return Err(self.unmodelled("the built-in has no model for these arguments"));
        };
        let function = match self.callee_of(arguments[0])? {
            Callee::Closure(callback) => self.linkage.array_loop(method, callback),
            Callee::Intrinsic(_) => None,
        };
        let function = function.ok_or_else(|| self.unmodelled("the header has no loop for this callback"))?;
        let is_array = meaning::has_class(self.prover, &array, Class::Array);
        self.require(is_array, || "the receiver may be no array".into())?;
        let undefined = self.prover.constant(&Constant::UNDEFINED);
        let mut slots = vec![undefined, undefined, undefined, array, arguments[0]];
        for parameter in others {
            slots.push(match parameter {
                Parameter::Constant(constant) => self.prover.constant(&constant),
                Parameter::Length if let Some(thing) = machine.virtuals.get(&array) => {
                    if thing.recipe != Recipe::Array {
                        return Err(self.unmodelled("its array is no literal"));
                    }
                    self.prover.constant(&Constant::number(thing.fields.len() as f64))
                }
                Parameter::Length => {
                    let length = machine.heap.read(self.prover, Part::ArrayLength, Place::of(array));
                    self.unsigned(length)
                }
                Parameter::SecondArgument => arguments.get(1).copied().unwrap_or(undefined),
            });
        }
        Ok(Modelled::Enters { function, slots })
    }

    /// Puts the arguments past the parameters in an array, if the function wants that.
    pub(super) fn collect_rest(
        &mut self,
        machine: &mut Machine,
        function: FunctionId,
        mut slots: Vec<Term>,
    ) -> Checked<Vec<Term>> {
        let bytecode = self.linkage.function(function);
        if !bytecode.collects_rest {
            return Ok(slots);
        }
        let rest = slots.split_off(bytecode.entry_locals() as usize - 1);
        // The others wait in the caller's frame, where a virtual thing that escapes is replaced.
        let (caller, depth) =
            (machine.frames.len() - 1, machine.frames[machine.frames.len() - 1].slots.len());
        slots.into_iter().for_each(|slot| machine.frames[caller].slots.push(slot));
        let Modelled::Gives(array) = self.operate(machine, Operation::NewArray(rest.len() as u32), &rest)?
        else {
            unreachable!("`NewArray` gives one")
        };
        let slots = machine.frames[caller].slots.iter().skip(depth).chain([array]).collect();
        machine.frames[caller].slots.truncate(depth);
        Ok(slots)
    }

    /// The arguments in a list, which must be an array of a known length with no holes.
    fn elements_of(&mut self, machine: &Machine, list: Term) -> Checked<Vec<Term>> {
        if let Some(thing) = machine.virtuals.get(&list) {
            if thing.recipe != Recipe::Array {
                return Err(self.unmodelled("its list of arguments is no array"));
            }
            for &element in thing.fields.iter().filter(|&&element| !machine.is_virtual(element)) {
                self.require_kind(element, Kinds::ANY - Kinds::HOLE, || "an argument".into())?;
            }
            return Ok(thing.fields.clone());
        }
        let is_array = meaning::has_class(self.prover, &list, Class::Array);
        self.require(is_array, || "its list of arguments may be no array".into())?;
        let length = machine.heap.read(self.prover, Part::ArrayLength, Place::of(list));
        let Some(length) = self.prover.only_value(length).filter(|length| (0..=MAX_LISTED).contains(length))
        else {
            return Err(self.unmodelled("the length of its list of arguments is not known"));
        };
        let mut elements = Vec::new();
        for index in 0..length as i32 {
            let index = self.prover.scalar(Scalar::I32(index));
            elements.push(self.present_element(&machine.heap, list, index)?);
        }
        Ok(elements)
    }

    fn construct_array(&mut self, machine: &mut Machine, arguments: &[Term]) -> Checked<Term> {
        self.may_pair = self.allocates_at(machine);
        match *arguments {
            [] => self.allocate(&mut machine.heap, Recipe::Array, &[]),
            [length] => {
                let is_short = is_short_length(self.prover, length);
                self.require(is_short, || "its argument may be no short length".into())?;
                self.allocate(&mut machine.heap, Recipe::Holes, &[length])
            }
            _ => Err(self.unmodelled("the built-in has no model for these arguments")),
        }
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
                let length = self.append(heap, this, value)?;
                return Ok(meaning::to_value(self.prover, length, Repr::Int32));
            }
            (Model::Fround, &[value, ..]) => {
                let (number, p) = (self.numbers(&[value])?[0], &mut *self.prover);
                return Ok(term!(p, (BoxNumber (Widen (Narrow number)))));
            }
            (Model::IsArray, &[value, ..]) => {
                let p = &mut *self.prover;
                let is_array = meaning::has_class(p, &value, Class::Array);
                let is_plain = term!(p, (Or is_array (Not {meaning::has_kind(p, &value, Kinds::OBJECT)})));
                self.require(is_plain, || "its argument may be a proxy".into())?;
                return Ok(self.prover.apply(Prim::BoxBool, &[is_array]));
            }
            (Model::Abs, _) => Arithmetic::Double(Prim::FAbs),
            (Model::Sqrt, _) => Arithmetic::Double(Prim::FSqrt),
            (Model::Min, [_, _]) => Arithmetic::Double(Prim::FMin),
            (Model::Max, [_, _]) => Arithmetic::Double(Prim::FMax),
            (Model::Imul, _) => Arithmetic::Int32(Prim::Mul),
            (Model::Clz32, _) => Arithmetic::Int32(Prim::Clz),
            (Model::Uninterpreted | Model::Rounding, _) => Arithmetic::Double(Prim::Math(intrinsic)),
            (Model::CharCodeAt | Model::ArrayPush | Model::Fround | Model::Min | Model::Max, _)
            | (Model::Call | Model::Apply | Model::IsArray | Model::NewArray | Model::ArrayLoop(_), _) => {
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
            Callee::Intrinsic(Intrinsic::ArrayConstructor) => {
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
