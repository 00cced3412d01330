//! Runs one instruction of the optimized graph on terms, and proves that it is safe to run.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::failure::Checked;
use super::heap::Heap;
use super::logic::{Effort, Epoch, Sort, Term, Unknown};
use super::matching::Purpose;
use super::reference::Destination;
use super::walk::{State, Walk};
use crate::bytecode::Operation;
use crate::ir::meaning::{self, Domain, Meaning};
use crate::ir::{
    BlockId, Callee, Constant, Data, Opcode, Prim, Repr, TELLING_OPERANDS, ValueId, Variable, generic_result,
    term,
};
use crate::runtime::{Class, Kinds};

pub type Operands = SmallVec<[Term; 4]>;

/// One evaluation of a recover expression. It rests on the facts of its block.
pub struct Recovered {
    block: BlockId,
    operands: Operands,
    result: Option<Term>,
}

impl Walk<'_> {
    pub fn value(&mut self, id: ValueId) -> Term {
        match self.graph.as_constant(id) {
            Some(constant) => self.session.prover.constant(constant),
            None => self.values[id].expect("a definition dominates its uses"),
        }
    }

    pub fn variable(&mut self, state: &State, variable: Variable) -> Checked<Term> {
        self.variable_in(&state.variables, variable)
    }

    pub fn variable_in(
        &mut self,
        variables: &FxHashMap<Variable, Term>,
        variable: Variable,
    ) -> Checked<Term> {
        match variables.get(&variable) {
            Some(value) => Ok(*value),
            None => {
                self.session.unreachable(|| format!("{variable} is read where it has no value"))?;
                Ok(self.session.prover.constant(&Constant::UNDEFINED))
            }
        }
    }

    /// The operands as JavaScript values, each proved to fit the representation that is wanted of it.
    fn operands(&mut self, id: ValueId) -> Checked<Operands> {
        let (graph, inst) = (self.graph, &self.graph[id]);
        let mut operands = Operands::new();
        for (index, &arg) in inst.args.iter().enumerate() {
            let value = self.value(arg);
            if let Some(repr) = graph.operand_repr(inst, index).filter(|repr| *repr != Repr::Boxed) {
                let fits = meaning::fits(self.session.prover, &value, repr);
                let complaint = || {
                    format!(
                        "{} does not fit in {}, and no guard checks it",
                        graph.spell_value(arg),
                        repr.name()
                    )
                };
                self.session.require(fits, complaint).map_err(|failure| failure.showing("it is", value))?;
            }
            operands.push(value);
        }
        Ok(operands)
    }

    /// The operands as registers would hold them.
    pub fn held(&mut self, id: ValueId, operands: &[Term]) -> Operands {
        let repr = |index: usize| self.graph.operand_repr(&self.graph[id], index).unwrap_or(Repr::Boxed);
        operands
            .iter()
            .enumerate()
            .map(|(index, value)| meaning::from_value(self.session.prover, *value, repr(index)))
            .collect()
    }

    pub fn execute(&mut self, state: &mut State, id: ValueId) -> Checked {
        let inst = &self.graph[id];
        let operands = self.operands(id)?;
        if let Some(resume) = inst.resume.filter(|_| inst.may_bail_out()) {
            self.match_resume(state, resume, Purpose::Bailout)?;
        }
        let result = match (inst.opcode, &inst.data) {
            (Opcode::Argument | Opcode::OsrValue, Data::Index(slot)) => Some(self.entry_slot(*slot)),
            (Opcode::GetLocal, Data::Variable(variable)) => Some(self.variable(state, *variable)?),
            (Opcode::SetLocal, Data::Variable(variable)) => {
                state.variables.insert(*variable, operands[0]).and(None)
            }
            (Opcode::Upsilon, Data::Phi(phi)) => state.sent.insert(*phi, operands[0]).and(None),
            (Opcode::Catch, _) => state.exception.take(),
            (Opcode::Poll | Opcode::Retain | Opcode::Release | Opcode::Bailout, _) => None,
            (Opcode::Branch, _) => {
                let condition = self.held(id, &operands)[0];
                let opposite = self.session.prover.apply(Prim::Not, &[condition]);
                self.continue_at(inst.successors[0], state.clone(), Some(condition));
                self.continue_at(inst.successors[1], state.clone(), Some(opposite));
                None
            }
            (Opcode::Return, _) => return self.match_end(state, Ok(operands[0])),
            (Opcode::Throw, _) => return self.match_end(state, Err(operands[0])),
            (Opcode::Generic, Data::Operation(operation)) => self.opaque(state, id, *operation, &operands)?,
            _ => self.compute(id, &operands, Some(&mut state.heap))?,
        };
        self.values[id] = result;
        if result.is_some() && !self.session.prover.is_contradictory() {
            self.require_declared_type(id)?;
        }
        Ok(())
    }

    /// A recover expression's value, here and now. Like any other value it keeps the term that a dominator
    /// gave it, since the reference has that one, and later facts might spell it differently.
    pub fn recover(&mut self, root: ValueId) -> Checked<Term> {
        for step in self.graph.recover_order(root) {
            let operands = self.operands(step)?;
            let earlier = self.recovered.get(&step).filter(|earlier| {
                earlier.operands == operands && self.cfg.dominates(earlier.block, self.block)
            });
            if let Some(earlier) = earlier {
                self.values[step] = earlier.result;
                continue;
            }
            self.values[step] = self.compute(step, &operands, None)?;
            self.recovered.insert(step, Recovered { block: self.block, operands, result: self.values[step] });
        }
        Ok(self.value(root))
    }

    fn compute(&mut self, id: ValueId, operands: &[Term], heap: Option<&mut Heap>) -> Checked<Option<Term>> {
        let (graph, inst) = (self.graph, &self.graph[id]);
        let held = self.held(id, operands);
        let Meaning { result, passes, needs } =
            match (meaning::meaning(self.session.prover, inst.opcode, &inst.data, &held), heap) {
                (Some(pure), _) => pure,
                (None, Some(heap)) => self.access_memory(id, &held, heap)?,
                (None, None) => return Err(self.session.failure(None, format!("{id} has no model"))),
            };
        if let Some(needs) = needs {
            self.require_safe(id, operands, needs)?;
        }
        passes.into_iter().for_each(|passes| self.session.prover.assume(passes));
        self.learn(id, &held, result);
        let result = result.map(|result| meaning::to_value(self.session.prover, result, graph.repr(id)));
        Ok(if inst.opcode.info().passes_through { Some(operands[0]) } else { result })
    }

    pub fn require_safe(&mut self, id: ValueId, operands: &[Term], needs: Term) -> Checked {
        let inst = &self.graph[id];
        let safe =
            self.session.require(needs, || format!("`{}` is not safe to run here", inst.opcode.name()));
        let names = inst.args.iter().map(|arg| format!("{} is", self.graph.spell_value(*arg)));
        safe.map_err(|failure| {
            names.zip(operands).fold(failure, |failure, (name, operand)| failure.showing(name, *operand))
        })
    }

    /// Adds what the runtime guarantees of a result, and what is worth proving about it early.
    fn learn(&mut self, id: ValueId, held: &[Term], result: Option<Term>) {
        let (inst, p) = (&self.graph[id], &mut *self.session.prover);
        if let Some(exact) = meaning::exact(p, inst.opcode, held) {
            // If an unchecked operation is exact all the same, the reference's double is this very int32.
            // Intervals nearly always tell, so the solver is asked only on a second try.
            for condition in [exact.no_overflow, exact.no_negative_zero]
                .into_iter()
                .filter(|_| self.session.effort != Effort::Quick)
            {
                p.prove(condition, Effort::Quick);
            }
            return p.share_interval_with_low_half(exact.wide);
        }
        let (min, max) = match (inst.opcode, &inst.data, result) {
            (Opcode::GuardCallee, Data::Callee(callee), _) => return self.assume_callee(held[0], *callee),
            (Opcode::GuardObject, Data::Object(object), _) => {
                let constant = p.constant(&Constant::Object(*object));
                return p.equate(held[0], constant);
            }
            (Opcode::Capture, _, Some(cell)) => {
                let is_cell = meaning::has_kind(p, &cell, Kinds::CELL);
                return p.assume(is_cell);
            }
            (Opcode::StringLength, ..) => (0, crate::runtime::MAX_STRING_LENGTH as i32),
            (Opcode::DenseLength, ..) => (0, crate::runtime::MAX_DENSE_LENGTH as i32),
            (Opcode::TypedLength, ..) => (0, i32::MAX),
            (Opcode::CharCode, ..) | (Opcode::LoadTyped, Data::Class(Class::Uint16Array), _) => {
                (0, u16::MAX.into())
            }
            (Opcode::LoadTyped, Data::Class(Class::Int16Array), _) => (i16::MIN.into(), i16::MAX.into()),
            (Opcode::LoadTyped, Data::Class(Class::Int8Array), _) => (i8::MIN.into(), i8::MAX.into()),
            (Opcode::LoadTyped, Data::Class(Class::Uint8Array | Class::Uint8ClampedArray), _) => {
                (0, u8::MAX.into())
            }
            _ => return,
        };
        if let Some(int) = result {
            let in_range = term!(p, (And (Not (Less int [I32(min)])) (Not (Less [I32(max)] int))));
            p.assume(in_range);
        }
    }

    pub fn assume_callee(&mut self, function: Term, callee: Callee) {
        let p = &mut *self.session.prover;
        let captures =
            if let Callee::Closure(code) = callee { self.graph.linkage.function(code).captures } else { 0 };
        let is_it = term!(p, (And {meaning::has_callee(p, &function, callee)} {meaning::has_class(p, &function, Class::Function)}));
        let fact = term!(p, (And is_it (Same (CaptureCount function) [I32(captures as i32)])));
        p.assume(fact);
    }

    pub fn has_declared_type(&mut self, id: ValueId) -> Term {
        let (ty, value, p) = (self.graph[id].ty, self.value(id), &mut *self.session.prover);
        let has_kind = meaning::has_kind(p, &value, ty.kinds());
        let Some(only) = ty.only_int32() else { return has_kind };
        let is_other = meaning::has_kind(p, &value, ty.kinds() - Kinds::INT32);
        term!(p, (And has_kind (Or is_other (Same value {p.constant(&Constant::number(only))}))))
    }

    pub fn require_declared_type(&mut self, id: ValueId) -> Checked {
        let (goal, value) = (self.has_declared_type(id), self.value(id));
        let proved =
            self.session.require(goal, || format!("{id} is not of its declared type, {}", self.graph[id].ty));
        proved.map_err(|failure| failure.showing("it is", value))
    }

    /// The reference must do the same operation on the same operands and heap. Both then go on from
    /// one unknown result or exception, and one unknown heap.
    fn opaque(
        &mut self,
        state: &mut State,
        id: ValueId,
        operation: Operation,
        operands: &[Term],
    ) -> Checked<Option<Term>> {
        let inst = &self.graph[id];
        let destination: Destination = self.destination(inst.site);
        let Some(mut reference) =
            self.session.run_to(state.reference.clone(), &state.heap, &destination, true)?
        else {
            return Ok(None);
        };
        let theirs = reference.next_operation().filter(|(theirs, _)| *theirs == operation);
        let Some((_, expected)) = theirs else {
            return self
                .session
                .unreachable(|| "the reference does something else at this site".into())
                .map(|()| None);
        };
        for (index, (ours, theirs)) in operands.iter().zip(expected).enumerate() {
            self.session.require_same(*ours, theirs, || {
                format!("operand {} of the {}", index + 1, operation.name())
            })?;
        }
        self.session.require_same_heap(&state.heap, &reference.heap)?;
        if operation.may_throw() && reference.has_handler() && !inst.ends_block() {
            self.session.unreachable(|| {
                "an exception from here has a handler, and this graph has no edge to it".into()
            })?;
        }

        let result = operation.has_result().then(|| self.opaque_result(id, operation, operands));
        let p = &mut *self.session.prover;
        state.heap = Heap::unknown(Epoch::After(id));
        reference.heap = state.heap.clone();
        state.is_anchored_at_merge = false;
        if let Some(&catch) = inst.successors.get(1).filter(|_| operation.may_throw()) {
            let (exception, mut thrown) =
                (p.terms.variable(Unknown::Exception(id), Sort::Value), reference.clone());
            thrown.unwind(&mut self.session, exception);
            self.continue_at(
                catch,
                State {
                    exception: Some(exception),
                    anchor: Rc::new(thrown.clone()),
                    reference: thrown,
                    ..state.clone()
                },
                None,
            );
        }
        reference.proceed(&mut self.session, 0, result);
        (state.anchor, state.reference) = (Rc::new(reference.clone()), reference);
        if let Some(&normal) = inst.successors.first() {
            self.continue_at(normal, state.clone(), None);
        }
        Ok(result)
    }

    /// An unknown of the kinds that the operation can give.
    fn opaque_result(&mut self, id: ValueId, operation: Operation, operands: &[Term]) -> Term {
        let p = &mut *self.session.prover;
        let result = p.terms.variable(Unknown::Result(id), Sort::Value);
        let kinds = |index: usize| operands.get(index).map_or(Kinds::ANY, |operand| p.kinds(*operand));
        let plain = generic_result(operation, kinds(0), kinds(1));
        let typed = meaning::has_kind(p, &result, plain);
        p.assume(typed);
        // The facts may say more of the operands than is plain, and a counterexample must keep to that too.
        for (left, right) in TELLING_OPERANDS {
            let narrower = generic_result(operation, left, right);
            if let (false, &[a, b, ..]) = (plain.within(narrower), operands) {
                let given =
                    term!(p, (And {meaning::has_kind(p, &a, left)} {meaning::has_kind(p, &b, right)}));
                let follows = term!(p, (Or (Not given) {meaning::has_kind(p, &result, narrower)}));
                p.assume_bulky(follows);
            }
        }
        result
    }
}
