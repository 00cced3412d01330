//! Inlining, and the operations around a constructor.
//!
//! An inlined call pops its operands and pushes the callee's locals on the tracker's row. The callee's
//! bytecode is then built like any other, and its returns merge after the call.

use std::rc::Rc;

use super::plan::Plan;
use super::{Activation, Builder, Next};
use crate::bytecode::{Function, FunctionKind, Local, Operation, Pc};
use crate::ir::{BailoutKind, Callee, Constant, Data, Entry, Field, Frame, Lookup, Opcode, ValueId, text};
use crate::optimizer::tracker::Fact;
use crate::optimizer::{Cancelled, Fault};
use crate::runtime::{self, Code, Intrinsic, Kinds, Target};

// Sizes are in bytecode instructions.
const MAX_DEPTH: usize = 5;
const MAX_CALLEE_SIZE: usize = 200;
const MAX_TOTAL_SIZE: usize = 800;
/// A callee this small costs less inline than called, so it may go over the total, by as much again.
const TINY_SIZE: usize = 40;

/// A call that is to be inlined, whose callee has been guarded.
pub(super) struct Inlining {
    code: Rc<Code>,
    plan: Rc<Plan>,
    /// Which operand is the callee: 1 in `f.call(...)`.
    callee: usize,
    constructs: bool,
}

/// What became of one call, for `--trace`.
#[derive(Clone)]
pub struct InliningDecision {
    /// The function that has the call, and where.
    pub caller: Rc<Function>,
    pub pc: Pc,
    pub callee: Option<Rc<Function>>,
    /// Why it is not inlined, if it is not.
    pub refusal: Option<&'static str>,
}

impl Builder<'_> {
    /// An operand that is proved to be a function with this code.
    pub(super) fn with_callee(&mut self, index: usize, callee: Callee) -> Option<ValueId> {
        let (value, data) = (self.operand(index), Data::Callee(callee));
        if self.has_passed(value, Opcode::GuardCallee, &data) {
            return Some(value);
        }
        let reason = self.guess(BailoutKind::Callee).filter(|_| self.known(index).overlaps(Kinds::OBJECT))?;
        Some(self.guard(Opcode::GuardCallee, data, &[value], reason))
    }

    pub(super) fn choose_inlining(&mut self, operation: Operation) -> Option<Inlining> {
        let constructs = match operation {
            Operation::Call(_) => false,
            Operation::Construct(_) => true,
            _ => return None,
        };
        let callee = self.seen().callee();
        let forwards = !constructs
            && matches!(
                callee,
                runtime::Callee::One { target: Target::Intrinsic(Intrinsic::FunctionCall), .. }
            );
        let (callee, outcome) = match if forwards { self.seen().forwarded_callee() } else { callee } {
            runtime::Callee::One { target: Target::Code(code), .. } => {
                (Some(code.function.clone()), self.prepare_inlining(code, constructs, forwards))
            }
            runtime::Callee::Many => (None, Err("it has called more than one function")),
            runtime::Callee::None => (None, Err("it has never run")),
            runtime::Callee::One { .. } => return None,
        };
        let (caller, refusal) = (self.frame.code.function.clone(), outcome.as_ref().err().copied());
        self.decisions.push(InliningDecision { caller, pc: self.frame.pc, callee, refusal });
        outcome.ok()
    }

    fn prepare_inlining(
        &mut self,
        code: Rc<Code>,
        constructs: bool,
        forwards: bool,
    ) -> Result<Inlining, &'static str> {
        let kind_suits = match code.function.kind {
            FunctionKind::Script => false,
            FunctionKind::Plain => true,
            FunctionKind::Method => !constructs,
            FunctionKind::BaseClass | FunctionKind::DerivedClass => constructs,
        };
        if !kind_suits {
            return Err("it cannot be called in this way");
        } else if code.function.uses_arguments {
            return Err("it uses `arguments`");
        } else if code.calls.get() == 0 {
            return Err("it has no profile");
        }
        self.check_room_for(&code)?;
        let function = self.graph.linkage.link_code(&code);
        let make_plan = || Rc::new(Plan::new(&code, Entry::Call, self.request));
        let plan = self.plans.entry(function).or_insert_with(make_plan).clone();
        // Nothing is known at the head of an irreducible cycle, so the callers' slots would be lost there.
        if !plan.is_reducible() {
            return Err("it has a loop with two ways in");
        }
        const GUESSED_WRONG: &str = "a guard of the callee has failed here";
        if forwards {
            self.with_callee(0, Callee::Intrinsic(Intrinsic::FunctionCall)).ok_or(GUESSED_WRONG)?;
        }
        self.with_callee(usize::from(forwards), Callee::Closure(function)).ok_or(GUESSED_WRONG)?;
        Ok(Inlining { code, plan, callee: usize::from(forwards), constructs })
    }

    fn check_room_for(&self, code: &Rc<Code>) -> Result<(), &'static str> {
        let size = code.function.code.len().max(code.function.locals as usize);
        let budget = if size <= TINY_SIZE { 2 * MAX_TOTAL_SIZE } else { MAX_TOTAL_SIZE };
        let recursions = self.callers.iter().chain([&self.frame]).filter(|frame| frame.code == *code).count();
        let lacked_stack = |pc| (self.request.failures)(&self.request.code, pc, BailoutKind::Stack);
        if size > MAX_CALLEE_SIZE {
            Err("it is too large")
        } else if self.inlined_size + size > budget {
            Err("too much has been inlined already")
        } else if self.callers.len() >= MAX_DEPTH {
            Err("the call is too many inlined frames deep")
        } else if recursions >= 2 {
            Err("it is recursive")
        } else if self.graph.entry.ways_in().into_iter().any(|way| lacked_stack(way.osr_pc().unwrap_or(0))) {
            Err("this function has run short of stack")
        } else {
            Ok(())
        }
    }

    pub(super) fn inline(&mut self, call: Inlining) -> Result<Next, Cancelled> {
        let mut operands = self.take_operands().split_off(call.callee);
        let undefined = self.undefined();
        let undefined = Fact::of(&self.graph, undefined);
        // From `callee arguments new.target this` or `callee this arguments`, to the order of the locals.
        if call.constructs {
            operands[1..].reverse();
            operands[3..].reverse();
        } else {
            operands.resize(operands.len().max(Local::NEW_TARGET.index()), undefined);
            operands.insert(Local::NEW_TARGET.index(), undefined);
        }
        if self.context.fault(Fault::InlinedArgumentsReversed) {
            operands[Local::FIRST_PARAMETER.index()..].reverse(); // Planted fault.
        }
        operands.truncate(call.code.function.entry_locals() as usize);
        operands.resize(call.code.function.locals as usize, undefined);

        self.inlined_size += call.code.function.code.len();
        let function = self.graph.linkage.link_code(&call.code);
        let id = self.graph.frames.push(Frame { function, caller: Some(self.frame.site()) });
        let callee = Activation::new(id, call.code, call.plan, self.path.state.depth());
        for (index, fact) in operands.into_iter().enumerate() {
            self.path.state.push(callee.is_live(index).then_some(fact));
        }
        self.callers.push(std::mem::replace(&mut self.frame, callee));
        let entry = self.take_path();
        self.frame.waiting[0].push(entry);
        self.build_activation()?;

        let caller = self.callers.pop().expect("it was pushed above");
        let returns = std::mem::replace(&mut self.frame, caller).returns;
        if returns.is_empty() {
            return Ok(Next::Ended);
        }
        self.merge_after(returns);
        Ok(Next::FallsThrough)
    }

    pub(super) fn create_this(&mut self) -> Option<ValueId> {
        let runtime::Callee::One { target: Target::Code(code), function } = self.seen().callee() else {
            return None;
        };
        if matches!(code.function.kind, FunctionKind::Script | FunctionKind::Method) {
            return None;
        }
        let callee = Callee::Closure(self.graph.linkage.link_code(&code));
        let callee = self.with_callee(0, callee)?;
        if let Some(function) = function {
            self.constructors.insert(self.graph.origin(callee), function);
        }
        if code.function.kind == FunctionKind::DerivedClass {
            return Some(self.graph.constant(Constant::Singleton(Kinds::CONSTRUCTING)));
        }

        let (realm, name, new_target) = (self.request.realm, text("prototype"), self.operand(1));
        let (expected, reason) =
            (self.constructors.get(&self.graph.origin(new_target))?.clone(), self.guess_shape()?);
        let shape = self.graph.linkage.link_shape(realm, &expected.shape());
        let Lookup::Data { slot, .. } = self.graph.linkage.link_lookup(shape, &name)? else { return None };
        let prototype = expected.slot(slot).as_object()?.clone();
        let new_target = self.guard(
            Opcode::GuardShape,
            Data::Shapes([shape].into_iter().collect()),
            &[new_target],
            reason,
        );
        let loaded = self.emit_with(Opcode::LoadSlot, Data::Field(Field { name, slot }), &[new_target]);
        let identity = Data::Object(self.graph.linkage.link_object(realm, &prototype));
        self.guard(Opcode::GuardObject, identity, &[loaded], reason);
        let empty = self.graph.linkage.link_empty_shape(realm, &prototype);
        Some(self.emit_with(Opcode::NewObject, Data::Shape(empty), &[]))
    }

    pub(super) fn construct_result(&mut self) -> Option<()> {
        if let Some(returned) = self.guard_boxed_operand(0, Kinds::OBJECT) {
            return self.give(returned);
        }
        let mut finished = Vec::new();
        if self.guard_boxed_operand(0, Kinds::ANY - Kinds::OBJECT).is_none() {
            let (is_object, returned) = (self.has_kinds(0, Kinds::OBJECT), self.operand(0));
            self.when(is_object, &mut finished, |builder| {
                let object = builder.pin(returned, Kinds::OBJECT);
                builder.give(object);
            });
        }
        let this = self.operand(1);
        self.give(this);
        self.rejoin(finished)
    }

    pub(super) fn derived_result(&mut self) -> Option<ValueId> {
        self.guard_boxed_operand(0, Kinds::OBJECT).or_else(|| {
            self.guard_boxed_operand(0, Kinds::UNDEFINED)
                .and_then(|_| self.guard_boxed_operand(1, Kinds::OBJECT))
        })
    }
}
