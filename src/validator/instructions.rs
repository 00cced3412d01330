//! Runs one instruction of the optimized graph on terms, and proves that it is safe to run.

use std::rc::Rc;

use smallvec::SmallVec;

use super::failure::Checked;
use super::heap::Heap;
use super::logic::{Effort, Epoch, Sort, Term, Unknown};
use super::matching::Purpose;
use super::memory::SymbolicHeap;
use super::reference::Destination;
use super::variables::Variables;
use super::walk::{State, Walk};
use crate::bytecode::Operation;
use crate::ir::assumptions::{self, Assuming, Assumption};
use crate::ir::meaning::{self, Domain, Meaning};
use crate::ir::{
    BlockId, Checks, Constant, Control, Data, Need, Opcode, Prim, Repr, Semantics, TELLING_OPERANDS, ValueId,
    Variable, generic_result, term,
};
use crate::runtime::Kinds;

pub type Operands = SmallVec<[Term; 4]>;

/// One evaluation of a recover expression. It rests on the facts of its block.
pub struct Recovered {
    block: BlockId,
    operands: Operands,
    result: Option<Term>,
}

impl<'a> Walk<'a> {
    pub fn value(&mut self, id: ValueId) -> Term {
        match self.graph.as_constant(id) {
            Some(constant) => self.session.prover.constant(constant),
            None => self.values[id].expect("a definition dominates its uses"),
        }
    }

    pub fn variable(&mut self, variables: &Variables, variable: Variable) -> Checked<Term> {
        match variables.get(variable) {
            Some(value) => Ok(value),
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
        for (index, &arg) in graph.inputs(inst).iter().enumerate() {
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
        if let Some(resume) = inst.resume.filter(|_| inst.may_bail_out())
            && let Err(mut failure) = self.match_resume(state, resume, Purpose::Bailout)
        {
            if inst.opcode != Opcode::Bailout {
                let held = self.held(id, &operands);
                failure.guard_passes = self.meaning(id, &held, &mut state.heap).passes;
            }
            return Err(failure);
        }
        let result = match inst.opcode.info().semantics {
            Semantics::Control(control) => self.control(state, id, control, &operands)?,
            Semantics::Pure | Semantics::Heap => self.compute(id, &operands, &mut state.heap)?,
        };
        self.values[id] = result;
        if result.is_some() && !self.session.prover.is_contradictory() {
            self.require_declared_type(id)?;
        }
        Ok(())
    }

    /// Gives the result, if there is one.
    fn control(
        &mut self,
        state: &mut State,
        id: ValueId,
        control: Control,
        operands: &[Term],
    ) -> Checked<Option<Term>> {
        let inst = &self.graph[id];
        match control {
            Control::EntryValue => return Ok(Some(self.entry_slot(*inst.data.index()))),
            Control::GetLocal => return self.variable(&state.variables, *inst.data.variable()).map(Some),
            Control::Catch => return Ok(state.exception.take()),
            Control::Generic => {
                let operation = *inst.data.operation();
                return self
                    .with_checkpoint(state, |walk, state| walk.opaque(state, id, operation, operands));
            }
            Control::SetLocal => state.variables.set(*inst.data.variable(), Some(operands[0])),
            Control::Upsilon => _ = state.sent.insert(*inst.data.phi(), operands[0]),
            // Each block after an `entry_switch` starts from a state of its own.
            Control::Poll | Control::Count | Control::Bailout | Control::EntrySwitch => {}
            Control::Branch => {
                self.pass_branch(state, inst.site);
                let condition = self.held(id, operands)[0];
                let opposite = self.session.prover.apply(Prim::Not, &[condition]);
                self.continue_at(inst.successors[0], state.clone(), Some(condition));
                self.continue_at(inst.successors[1], state.clone(), Some(opposite));
            }
            Control::Return => {
                self.with_checkpoint(state, |walk, state| walk.match_end(state, Ok(operands[0])))?
            }
            Control::Throw => {
                self.with_checkpoint(state, |walk, state| walk.match_end(state, Err(operands[0])))?
            }
            Control::Constant | Control::Descriptor | Control::LocalPhi | Control::Phi | Control::Jump => {
                unreachable!("a constant is in no block, and the walk itself takes each edge")
            }
        }
        Ok(None)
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
            // The verifier has seen to it that the step is pure, so any heap will do.
            self.values[step] = self.compute(step, &operands, &mut Heap::unknown(Epoch::Entry))?;
            self.require_declared_type(step)?;
            self.recovered.insert(step, Recovered { block: self.block, operands, result: self.values[step] });
        }
        Ok(self.value(root))
    }

    /// Runs an instruction that has a meaning in the opcode table, and gives its result.
    fn compute(&mut self, id: ValueId, operands: &[Term], heap: &mut Heap) -> Checked<Option<Term>> {
        let (graph, inst) = (self.graph, &self.graph[id]);
        let held = self.held(id, operands);
        if inst.opcode == Opcode::AddSlot {
            self.assume_distinct_from_later(inst.args[0], held[0]);
        }
        if let Some(need) = inst.opcode.info().needs {
            let condition = need.condition(&mut self.symbolic_heap(id, heap), &inst.data, &held);
            self.require_need(id, operands, need, condition)?;
        }
        let Meaning { result, passes } = self.meaning(id, &held, heap);
        if let Some(passes) = passes {
            self.session.prover.assume(passes);
        }
        assumptions::of_instruction(&mut self.symbolic_heap(id, heap), graph, inst, &held, result);
        self.prepare_for_later_goals(id, &held, heap);
        if let Some(new) = result.filter(|_| inst.opcode.allocates()) {
            self.allocations.push((self.block, id));
            if self.session.prover.is_thorough {
                self.assume_distinct_from_earlier(id, new);
            }
        }
        if inst.opcode.info().passes_through {
            return Ok(Some(operands[0]));
        }
        Ok(result.map(|result| meaning::to_value(self.session.prover, result, graph.repr(id))))
    }

    fn symbolic_heap<'b>(&'b mut self, id: ValueId, heap: &'b mut Heap) -> SymbolicHeap<'b, 'a> {
        let function = self.graph.frames[self.graph[id].site.frame].function;
        SymbolicHeap { session: &mut self.session, heap, function }
    }

    fn meaning(&mut self, id: ValueId, held: &[Term], heap: &mut Heap) -> Meaning<Term> {
        let inst = &self.graph[id];
        if let Data::Shapes(shapes) = &inst.data {
            self.session.note_shape_test(heap, held[0], shapes);
        }
        let meaning = inst.opcode.meaning(&mut self.symbolic_heap(id, heap), &inst.data, held);
        meaning.expect("the verifier has counted its operands")
    }

    /// Whether an earlier load or guard would do the same on this heap.
    pub fn still_holds(&mut self, id: ValueId, heap: &Heap) -> Term {
        let operands: Vec<Term> = self.graph[id].args.iter().map(|arg| self.value(*arg)).collect();
        let held = self.held(id, &operands);
        match self.meaning(id, &held, &mut heap.clone()) {
            Meaning { passes: Some(passes), .. } => passes,
            Meaning { result: Some(now), .. } => {
                let sides =
                    [meaning::to_value(self.session.prover, now, self.graph.repr(id)), self.value(id)];
                self.session.prover.apply(Prim::Same, &sides)
            }
            _ => self.session.prover.truth(false),
        }
    }

    fn require_need(&mut self, id: ValueId, operands: &[Term], need: Need, condition: Term) -> Checked {
        let inst = &self.graph[id];
        let complaint = || format!("`{}` is not safe to run here: it needs {need}", inst.opcode.name());
        let Err(mut failure) = self.session.require(condition, complaint) else { return Ok(()) };
        for (&arg, &operand) in inst.args.iter().zip(operands) {
            failure = failure.showing(format!("{} is", self.graph.spell_value(arg)), operand);
        }
        Err(failure)
    }

    /// Draws the consequences of an instruction that make later terms of the two graphs identical.
    fn prepare_for_later_goals(&mut self, id: ValueId, held: &[Term], heap: &Heap) {
        let inst = &self.graph[id];
        if inst.opcode == Opcode::GuardObject {
            self.session.identify(heap, held[0], *inst.data.object());
        }
        let p = &mut *self.session.prover;
        let Some(exact) = inst.opcode.exact(p, held) else { return };
        // If an unchecked operation is exact all the same, the reference's double is this very int32.
        // Intervals nearly always tell, so the solver is asked only on a second try.
        if self.session.effort != Effort::Quick {
            for checks in [Checks::OVERFLOW, Checks { overflow: false, negative_zero: true }] {
                let passes = exact.passes(p, checks);
                p.prove(passes, Effort::Quick);
            }
        }
        p.share_interval_with_low_half(exact.wide);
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
    /// one unknown result or exception, and one unknown heap unless the operation is inert.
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
        let expected = self.session.escape_all(&mut reference, &expected)?;
        for (index, (ours, theirs)) in operands.iter().zip(expected).enumerate() {
            self.session.require_same(*ours, theirs, || {
                format!("operand {} of the {}", index + 1, operation.name())
            })?;
        }
        self.session.require_same_heap(&state.heap, &reference.heap)?;
        // The operands' declared types have been proved, where each was defined.
        let is_inert = self.graph.is_inert(inst);
        let may_throw = operation.may_throw() && !is_inert;
        if may_throw && reference.has_handler() && !inst.ends_block() {
            self.session.unreachable(|| {
                "an exception from here has a handler, and this graph has no edge to it".into()
            })?;
        }

        let result = operation.has_result().then(|| self.opaque_result(id, operation, operands));
        let p = &mut *self.session.prover;
        if !is_inert {
            state.heap = Heap::unknown(Epoch::After(id));
        }
        reference.heap = state.heap.clone();
        state.is_anchored_at_merge = false;
        if let Some(&catch) = inst.successors.get(1).filter(|_| may_throw) {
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
        let function = self.graph.function_of(self.graph[id].site.frame);
        let plain = generic_result(function, operation, kinds(0), kinds(1));
        let typed = meaning::has_kind(p, &result, plain);
        p.rely_on(Assumption::ResultKinds, typed);
        // The facts may say more of the operands than is plain, and a counterexample must keep to that too.
        for (left, right) in TELLING_OPERANDS {
            let narrower = generic_result(function, operation, left, right);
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
