//! Inlining.
//!
//! An inlined call pops its operands and pushes the callee's locals on the tracker's row. The callee's
//! bytecode is then built like any other, and its returns merge after the call. A call that has had a few
//! callees tests for each in turn.

use std::rc::Rc;

use super::plan::Plan;
use super::{Activation, Builder, Next, Path};
use crate::bytecode::{Function, FunctionKind, Local, Op, Operation, Pc};
use crate::ir::{BailoutKind, Callee, Comparison, Data, Entry, Frame, FunctionId, Opcode, ValueId};
use crate::optimizer::tracker::Fact;
use crate::optimizer::{Cancelled, Fault};
use crate::runtime::{self, Code, Intrinsic, Kinds, Target};

// Sizes are in bytecode instructions.
const MAX_DEPTH: usize = 7;
const MAX_CALLEE_SIZE: usize = 200;
const MAX_TOTAL_SIZE: usize = 800;
/// A callee this small costs less inline than called, so it may go over the total, by as much again.
const TINY_SIZE: usize = 40;
/// A callee that has inlined more than this is called, unless from a loop of the compiled function.
const MAX_OWN_INLINING: usize = 250;
/// The most arguments that an inlined call takes from a list.
const MAX_LISTED: usize = 16;

const GUESSED_WRONG: &str = "a guard of the callee has failed here";

/// A callee that there is room to inline.
#[derive(Clone)]
pub(super) struct Inlining {
    function: FunctionId,
    plan: Rc<Plan>,
    invoked: Invoked,
}

/// How a callee comes to run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Invoked {
    Called,
    Constructed,
    /// It is called, and is one of several that may be.
    AmongOthers,
}

/// Where the callee and the arguments are among a call's operands.
struct CallForm {
    invoked: Invoked,
    /// `call` or `apply`, if the call is of that, and the callee is its `this`.
    through: Option<Intrinsic>,
    /// The operand that has the arguments, if they are in a list.
    list: Option<usize>,
}

impl CallForm {
    fn of(operation: Operation, intrinsic: Option<Intrinsic>) -> CallForm {
        let (invoked, through, list) = match (operation, intrinsic) {
            (Operation::Call(_), Some(Intrinsic::FunctionCall)) => (Invoked::Called, intrinsic, None),
            (Operation::Call(2), Some(Intrinsic::FunctionApply)) => (Invoked::Called, intrinsic, Some(3)),
            (Operation::CallWithList, _) => (Invoked::Called, None, Some(2)),
            (Operation::ConstructForwarding, _) => (Invoked::Constructed, None, Some(1)),
            (Operation::Construct(_), _) => (Invoked::Constructed, None, None),
            _ => (Invoked::Called, None, None),
        };
        CallForm { invoked, through, list }
    }

    fn callee(&self) -> usize {
        usize::from(self.through.is_some())
    }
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

impl Inlining {
    pub(super) fn callee(&self) -> Callee {
        Callee::Closure(self.function)
    }
}

impl Builder<'_> {
    /// An operand that is proved to be a function with this code.
    pub(super) fn with_callee(&mut self, index: usize, callee: Callee) -> Option<ValueId> {
        self.guard_callee(index, callee, self.guess(BailoutKind::Callee))
    }

    fn guard_callee(&mut self, index: usize, callee: Callee, reason: Option<BailoutKind>) -> Option<ValueId> {
        let (value, data) = (self.operand(index), Data::Callee(callee));
        if self.has_passed(value, Opcode::GuardCallee, &data) {
            return Some(value);
        } else if let Some(known) = self.known_callee(value) {
            return (known == callee).then_some(value);
        }
        let reason = reason.filter(|_| self.known(index).overlaps(Kinds::OBJECT))?;
        Some(self.guard(Opcode::GuardCallee, data, &[value], reason))
    }

    /// The reason for a guard at a call that has had several callees. Its first guess has usually failed.
    pub(super) fn guess_callee_again(&self) -> Option<BailoutKind> {
        self.guess(BailoutKind::Callee).or_else(|| self.guess(BailoutKind::Revised))
    }

    /// `None` if nothing is inlined, and the call or the construction is still to be built.
    pub(super) fn inline_call(&mut self, operation: Operation) -> Result<Option<Next>, Cancelled> {
        let form = CallForm::of(operation, self.seen_intrinsic());
        let (index, callee) = (form.callee(), self.operand(form.callee()));
        let seen = if form.through.is_some() { self.seen().forwarded_callee() } else { self.seen().callee() };
        let (code, reason) = match seen {
            runtime::Callee::None => return Ok(self.decide(None, Err("it has never run"))),
            _ if self.is_known_function(callee) => match self.predicted_code(callee) {
                Some(code) => (code, None),
                None => return Ok(None),
            },
            runtime::Callee::One { target: Target::Code(code), .. } => {
                (code, self.guess(BailoutKind::Callee))
            }
            runtime::Callee::One { .. } => return Ok(None),
            runtime::Callee::Many => match (self.predicted_code(callee), self.seen().targets()) {
                (Some(code), _) => (code, self.guess_callee_again()),
                (None, Some(codes)) if matches!(operation, Operation::Call(_)) => {
                    return self.inline_each(operation, &codes);
                }
                _ => return Ok(self.decide(None, Err("it has called too many functions"))),
            },
        };
        let guarded = self.prepare_inlining(&code, form.invoked).and_then(|call| {
            let elements = form.list.map(|list| self.load_arguments(list)).transpose()?;
            if let Some(intrinsic) = form.through {
                self.with_callee(0, Callee::Intrinsic(intrinsic)).ok_or(GUESSED_WRONG)?;
            }
            self.guard_callee(index, call.callee(), reason).ok_or(GUESSED_WRONG)?;
            Ok((call, elements))
        });
        let Some((call, elements)) = self.decide(Some(&code), guarded) else { return Ok(None) };
        let mut operands = self.take_operands();
        if let Some((list, elements)) = form.list.zip(elements) {
            operands.splice(list..=list, elements.into_iter().map(|element| Fact::of(&self.graph, element)));
        }
        let returns = self.inline(call, operands.split_off(index))?;
        Ok(Some(self.merge_returns(returns)))
    }

    /// The elements of the array that this operand is. If the graph has just made it, later passes take the
    /// guards and the loads away, and the array with them.
    fn load_arguments(&mut self, list: usize) -> Result<Vec<ValueId>, &'static str> {
        let array = self.operand(list);
        let (length, reason) = (self.predicted_length(array).filter(|length| *length <= MAX_LISTED))
            .zip(self.guess(BailoutKind::Bounds))
            .ok_or("the length of its list of arguments is not known")?;
        let lengths = [self.emit(Opcode::ArrayLength, &[array]), self.int(length as i32)];
        let is_as_long = self.compare_int32(Comparison::Equal, lengths);
        self.guard(Opcode::GuardTrue, Data::None, &[is_as_long], reason);
        let mut elements = Vec::new();
        for index in 0..length as i32 {
            let index = self.int(index);
            elements.push(self.load_present_element(array, index, reason));
        }
        Ok(elements)
    }

    /// The last callee is guarded, unless the call must stay for some other.
    fn inline_each(&mut self, operation: Operation, codes: &[Rc<Code>]) -> Result<Option<Next>, Cancelled> {
        let (callee, mut last_reason) = (self.operand(0), self.guess_callee_again());
        let mut returns = None;
        for (index, code) in codes.iter().enumerate() {
            let prepared = self.prepare_inlining(code, Invoked::AmongOthers);
            let Some(call) = self.decide(Some(code), prepared) else {
                last_reason = None;
                continue;
            };
            let (data, mut others) = (Data::Callee(call.callee()), None);
            if let Some(reason) = last_reason.filter(|_| index + 1 == codes.len()) {
                self.guard(Opcode::GuardCallee, data, &[callee], reason);
            } else {
                let is_it = self.emit_with(Opcode::HasCallee, data.clone(), &[callee]);
                let [holds, otherwise] = self.fork(is_it);
                (self.path, others) = (holds, Some(otherwise));
                // It cannot fail. Only what has passed a guard is known to have its captures.
                if code.function.captures > 0 {
                    self.guard(Opcode::GuardCallee, data, &[callee], BailoutKind::Callee);
                }
            }
            let operands = self.take_operands();
            let paths = self.inline(call, operands)?;
            returns.get_or_insert_with(Vec::new).extend(paths);
            match others {
                Some(path) => self.path = path,
                None => return Ok(returns.map(|returns| self.merge_returns(returns))),
            }
        }
        Ok(returns.map(|mut returns| {
            self.generic(operation);
            returns.push(self.take_path());
            self.merge_returns(returns)
        }))
    }

    /// Records the outcome for `--trace`, and passes it on.
    pub(super) fn decide<T>(
        &mut self,
        callee: Option<&Rc<Code>>,
        outcome: Result<T, &'static str>,
    ) -> Option<T> {
        self.decisions.push(InliningDecision {
            caller: self.frame.code.function.clone(),
            pc: self.frame.pc,
            callee: callee.map(|code| code.function.clone()),
            refusal: outcome.as_ref().err().copied(),
        });
        outcome.ok()
    }

    pub(super) fn prepare_inlining(
        &mut self,
        code: &Rc<Code>,
        invoked: Invoked,
    ) -> Result<Inlining, &'static str> {
        let kind_suits = match code.function.kind {
            FunctionKind::Script => false,
            FunctionKind::Plain => true,
            FunctionKind::Method => invoked != Invoked::Constructed,
            FunctionKind::BaseClass | FunctionKind::DerivedClass => invoked == Invoked::Constructed,
        };
        if !kind_suits {
            return Err("it cannot be called in this way");
        } else if code.function.uses_arguments && !code.function.collects_rest {
            return Err("it uses `arguments`");
        } else if code.calls.get() == 0 {
            return Err("it has no profile");
        }
        self.check_room_for(code, invoked)?;
        let function = self.graph.linkage.link_code(code);
        let make_plan = || Rc::new(Plan::new(code, Entry::Call, self.request));
        let plan = self.plans.entry(function).or_insert_with(make_plan).clone();
        // Nothing is known at the head of an irreducible cycle, so the callers' slots would be lost there.
        if !plan.is_reducible() {
            return Err("it has a loop with two ways in");
        }
        Ok(Inlining { function, plan, invoked })
    }

    fn check_room_for(&self, code: &Rc<Code>, invoked: Invoked) -> Result<(), &'static str> {
        let size = code.function.code.len().max(code.function.locals as usize);
        // To stop at a function that only passes its arguments on would cost an array of them.
        let is_forwarded = !self.callers.is_empty() && self.frame.function().collects_rest;
        let budget = MAX_TOTAL_SIZE * if is_forwarded { 3 } else { 1 + usize::from(size <= TINY_SIZE) };
        let recursions = self.callers.iter().chain([&self.frame]).filter(|frame| frame.code == *code).count();
        let lacked_stack = |pc| (self.request.failures)(&self.request.code, pc, BailoutKind::Stack);
        let is_leaf = || !code.function.code.iter().any(|op| matches!(op, Op::Do(Operation::Call(_))));
        let is_from_own_loop = self.callers.is_empty() && !self.frame.headers.is_empty();
        if size > MAX_CALLEE_SIZE {
            Err("it is too large")
        } else if self.inlined_size + size > budget {
            Err("too much has been inlined already")
        } else if self.callers.len() >= MAX_DEPTH + usize::from(is_forwarded) {
            Err("the call is too many inlined frames deep")
        } else if code.inlined_size.get() > MAX_OWN_INLINING
            && recursions == 0
            && !is_forwarded
            && !is_from_own_loop
        {
            // Its callees would crowd out others or be left as calls, and they are the ones that run most.
            Err("it has inlined much into its own code")
        } else if recursions >= if invoked == Invoked::AmongOthers { 1 } else { 2 } {
            Err("it is recursive")
        } else if invoked == Invoked::AmongOthers
            && self.frame.is_alternative
            && !(size <= TINY_SIZE && is_leaf())
        {
            // Each level would multiply the code, as in a walk over a tree.
            Err("it is one of several callees, within one of several")
        } else if self.graph.entry.ways_in().into_iter().any(|way| lacked_stack(way.osr_pc().unwrap_or(0))) {
            Err("this function has run short of stack")
        } else {
            Ok(())
        }
    }

    /// Builds the callee on the current path, from which the operands are gone. Gives the paths that return.
    pub(super) fn inline(&mut self, call: Inlining, mut operands: Vec<Fact>) -> Result<Vec<Path>, Cancelled> {
        let (code, undefined) = (self.graph.linkage.live_code(call.function).clone(), self.undefined());
        let undefined = Fact::of(&self.graph, undefined);
        // From `callee arguments new.target this` or `callee this arguments`, to the order of the locals.
        if call.invoked == Invoked::Constructed {
            operands[1..].reverse();
            operands[3..].reverse();
        } else {
            operands.resize(operands.len().max(Local::NEW_TARGET.index()), undefined);
            operands.insert(Local::NEW_TARGET.index(), undefined);
        }
        if self.context.fault(Fault::InlinedArgumentsReversed) {
            operands[Local::FIRST_PARAMETER.index()..].reverse(); // Planted fault.
        }
        let named = Local::FIRST_PARAMETER.index() + code.function.parameters as usize;
        let rest: Vec<ValueId> = operands.iter().skip(named).map(|argument| argument.source).collect();
        operands.resize(named, undefined);
        if code.function.collects_rest {
            let array = self.emit(Opcode::NewArray, &rest);
            operands.push(Fact::of(&self.graph, array));
        }
        operands.resize(code.function.locals as usize, undefined);

        self.inlined_size += code.function.code.len();
        let id = self.graph.frames.push(Frame { function: call.function, caller: Some(self.frame.site()) });
        let mut callee = Activation::new(id, code, call.plan, self.path.state.depth());
        callee.is_alternative = self.frame.is_alternative || call.invoked == Invoked::AmongOthers;
        for (index, fact) in operands.into_iter().enumerate() {
            self.path.state.push(callee.is_live(index).then_some(fact));
        }
        self.callers.push(std::mem::replace(&mut self.frame, callee));
        let entry = self.take_path();
        self.frame.waiting[0].push(entry);
        self.build_activation()?;

        let caller = self.callers.pop().expect("it was pushed above");
        Ok(std::mem::replace(&mut self.frame, caller).returns)
    }

    /// Goes on after the current instruction, from the paths that have finished it.
    pub(super) fn merge_returns(&mut self, mut returns: Vec<Path>) -> Next {
        let next = self.frame.pc + 1;
        if returns.len() > 1 && self.frame.plan.starts_block(next) {
            for path in returns {
                self.send(path, self.callers.len(), next);
            }
            return Next::Ended;
        }
        if returns.is_empty() {
            return Next::Ended;
        } else if !self.are_better_apart(&returns, next) {
            self.merge_after(returns);
            return Next::FallsThrough;
        }
        for path in &mut returns {
            self.frame.forget_dead_locals(&mut path.state, next);
        }
        self.frame.pc = next;
        self.transfer_apart(returns);
        Next::Ended
    }
}
