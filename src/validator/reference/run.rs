//! Runs the reference forward until it gets to where the optimized graph says that it is.

use std::rc::Rc;

use super::allocations::Virtuals;
use super::specification::{Action, Edge, Specification};
use crate::bytecode::{Operation, Pc};
use crate::ir::meaning::{self, Domain};
use crate::ir::{FunctionId, Prim};
use crate::persistent::Row;
use crate::validator::failure::Checked;
use crate::validator::heap::{Heap, choose};
use crate::validator::logic::{Part, Term};
use crate::validator::session::Session;

/// How many branches, on the way to one resume point, the facts may leave open.
const MAX_FORKS: u32 = 32;
/// How many calls it may step into on the way to one resume point. Recursion needs no back edge.
const MAX_CALLS: u32 = 1000;
/// How many times it may take one back edge on the way to one resume point. Each trip is run exactly, so
/// this limits which folded loops are proved, and not what a proof means.
const MAX_TRIPS: usize = 32;

#[derive(Clone)]
pub struct Activation {
    pub function: FunctionId,
    pub specification: Rc<Specification>,
    pub pc: Pc,
    /// A caller's are without the operands of its call.
    pub slots: Row<Term>,
}

/// The reference's state.
#[derive(Clone)]
pub struct Machine {
    /// Outermost first. There are none once it has finished.
    pub frames: Vec<Activation>,
    pub heap: Heap,
    pub virtuals: Virtuals,
    /// What it returned, or else what it threw.
    pub finished: Option<Result<Term, Term>>,
    /// Whether it has taken a step since the optimized graph was last at the head of a cycle.
    pub has_moved: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    /// The function and pc of each frame, outermost first.
    At(Vec<(FunctionId, Pc)>),
    End,
}

#[derive(Clone)]
pub struct Traced {
    pub function: FunctionId,
    pub pc: Pc,
    pub operands: Vec<Term>,
    pub result: Option<Term>,
}

/// What a model makes of an operation.
pub(super) enum Modelled {
    Gives(Term),
    Done,
    /// If the function collects the rest of its arguments, they end the slots, and are not an array yet.
    Enters {
        function: FunctionId,
        slots: Vec<Term>,
    },
}

impl Activation {
    /// It must be at an operation.
    fn has_handler(&self) -> bool {
        self.specification.step(self.pc).edges.len() > 1
    }

    fn follow(&mut self, s: &mut Session, edge: &Edge, outcome: Option<Term>) {
        edge.move_slots(&mut self.slots, outcome, |constant| s.prover.constant(constant));
        self.pc = edge.pc;
    }

    /// The function at its first instruction, given the locals that a call fills.
    pub fn called(s: &mut Session, function: FunctionId, slots: Vec<Term>) -> Activation {
        let specification = s.specifications.of(s.linkage.function(function));
        let slots = slots.into_iter().collect();
        let mut activation = Activation { function, specification: specification.clone(), pc: 0, slots };
        activation.follow(s, &specification.entry, None);
        activation
    }
}

impl Machine {
    pub fn new(frames: Vec<Activation>, heap: Heap) -> Machine {
        Machine { frames, heap, virtuals: Virtuals::default(), finished: None, has_moved: false }
    }

    pub fn is_at(&self, destination: &Destination) -> bool {
        match destination {
            Destination::End => self.finished.is_some(),
            Destination::At(sites) => {
                self.frames.iter().map(|frame| (frame.function, frame.pc)).eq(sites.iter().copied())
            }
        }
    }

    /// The generic operation that is next, if one is, and its operands.
    pub fn next_operation(&self) -> Option<(Operation, Vec<Term>)> {
        let frame = self.frames.last()?;
        let step = frame.specification.step(frame.pc);
        let Action::Operate(operation) = step.action else { return None };
        Some((operation, step.operands.iter().map(|slot| frame.slots[*slot]).collect()))
    }

    /// Whether an exception from the next operation would be caught.
    pub fn has_handler(&self) -> bool {
        self.frames.iter().any(Activation::has_handler)
    }

    /// Goes on along one of the innermost frame's edges. With no frame left, that is a return.
    pub fn proceed(&mut self, s: &mut Session, edge: usize, outcome: Option<Term>) {
        self.has_moved = true;
        match self.frames.last_mut() {
            Some(frame) => frame.follow(s, &frame.specification.clone().step(frame.pc).edges[edge], outcome),
            None => self.finished = outcome.map(Ok),
        }
    }

    /// Every frame is at an operation. The innermost one with a handler gets the exception.
    pub fn unwind(&mut self, s: &mut Session, exception: Term) {
        while self.frames.last().is_some_and(|frame| !frame.has_handler()) {
            self.frames.pop();
        }
        self.proceed(s, 1, Some(exception));
        if self.frames.is_empty() {
            self.finished = Some(Err(exception));
        }
    }

    /// Where the two ways from the branch that is next come together, if that is soon, and short of the
    /// destination. It is only a guide: both ways are run, and must get there.
    fn meeting_point(&self, destination: &Destination) -> Option<Destination> {
        let frame = self.frames.last()?;
        let mut sites: Vec<_> = self.frames.iter().map(|frame| (frame.function, frame.pc)).collect();
        let level = sites.len() - 1;
        let avoided = match destination {
            Destination::At(wanted) if wanted.get(..level) == Some(&sites[..level]) => {
                wanted.get(level).map(|site| site.1)
            }
            _ => None,
        };
        sites[level].1 = frame.specification.meeting_point(frame.pc, avoided)?;
        Some(Destination::At(sites))
    }

    /// Whether the destination can still be reached with no trip round a loop.
    fn leads_to(&self, destination: &Destination) -> bool {
        let Destination::At(sites) = destination else { return true };
        let mut levels = self.frames.iter().zip(sites);
        let parting = levels.find(|(frame, site)| (frame.function, frame.pc) != **site);
        parting.is_none_or(|(frame, (function, pc))| {
            frame.function == *function && frame.specification.leads_to(frame.pc, *pc)
        })
    }
}

struct Run<'a> {
    destination: &'a Destination,
    forks: u32,
    calls: u32,
}

impl Session<'_> {
    /// Whether the machine may have come through the destination, and cannot get to it again without
    /// going round a loop.
    pub fn is_behind(machine: &Machine, destination: &Destination) -> bool {
        let Destination::At(sites) = destination else { return false };
        let parting =
            machine.frames.iter().zip(sites).find(|(frame, site)| (frame.function, frame.pc) != **site);
        let has_passed = |(frame, (function, pc)): (&Activation, &(FunctionId, Pc))| {
            frame.function == *function && frame.specification.leads_to(*pc, frame.pc)
        };
        parting.is_some_and(has_passed) && !machine.leads_to(destination)
    }

    /// Takes at least one step, unless `may_stay` and the machine is there already. `None` if the
    /// path turns out to be impossible. `ahead` is the optimized graph's heap at the destination.
    pub fn run_to(
        &mut self,
        machine: Machine,
        ahead: &Heap,
        destination: &Destination,
        may_stay: bool,
    ) -> Checked<Option<Machine>> {
        self.look_ahead(ahead);
        if may_stay && machine.is_at(destination) {
            return Ok(Some(machine));
        }
        self.trace.clear();
        let arrived = self.run(machine, &mut Run { destination, forks: 0, calls: 0 }, Vec::new(), false)?;
        let possible = self.prover.truth(arrived.is_some());
        self.prover.assume(possible);
        Ok(arrived)
    }

    /// Tells the reference what the optimized graph has allocated, for it to pair its own with.
    pub fn look_ahead(&mut self, ours: &Heap) {
        self.allocations_ahead = Some(ours.memory(self.prover, &Part::Allocations));
    }

    /// `loops` has the back edges taken so far.
    fn run(
        &mut self,
        mut machine: Machine,
        run: &mut Run,
        mut loops: Vec<(usize, Pc)>,
        mut may_stay: bool,
    ) -> Checked<Option<Machine>> {
        while !(may_stay && machine.is_at(run.destination)) {
            may_stay = true;
            if self.prover.is_contradictory() {
                return Ok(None);
            }
            let Some(frame) = machine.frames.last() else {
                return self
                    .unreachable(|| "the reference has left the function, and this graph goes on".into())
                    .map(|()| None);
            };
            let (specification, function, pc) = (frame.specification.clone(), frame.function, frame.pc);
            let step = specification.step(pc);
            let operands: Vec<Term> = step.operands.iter().map(|slot| frame.slots[*slot]).collect();
            if step.edges.iter().any(|edge| edge.retreats) {
                let trips = loops.iter().filter(|edge| **edge == (machine.frames.len(), pc)).count();
                if trips >= if self.prover.is_thorough { MAX_TRIPS } else { 1 } {
                    let failure = self
                        .failure(None, "the reference goes round a loop where this graph does not".into());
                    return self.stuck(failure, run.forks > 0);
                }
                loops.push((machine.frames.len(), pc));
            }
            let mut result = None;
            match step.action {
                Action::Nothing => machine.proceed(self, 0, None),
                Action::Capture(index) => {
                    result = Some(self.capture(&machine, operands[0], index)?);
                    machine.proceed(self, 0, result);
                }
                Action::Operate(operation) => match self.operate(&mut machine, operation, &operands) {
                    Ok(Modelled::Gives(value)) => {
                        result = Some(value);
                        machine.proceed(self, 0, result);
                    }
                    Ok(Modelled::Done) => machine.proceed(self, 0, None),
                    Ok(Modelled::Enters { function, slots }) => {
                        run.calls += 1;
                        if run.calls > MAX_CALLS {
                            return Err(self.failure(
                                None,
                                "the reference makes too many calls that this graph lacks".into(),
                            ));
                        }
                        let slots = self.collect_rest(&mut machine, function, slots)?;
                        let caller = machine.frames.last_mut().expect("it made the call");
                        caller.slots.truncate(caller.slots.len() - operands.len());
                        machine.frames.push(Activation::called(self, function, slots));
                        machine.has_moved = true;
                    }
                    Err(mut failure) => {
                        self.trace.push(Traced { function, pc, operands, result });
                        failure.complaint = format!(
                            "the reference does a {} that this graph does not: {}",
                            operation.name(),
                            failure.complaint
                        );
                        return self.stuck(
                            failure,
                            !machine.leads_to(run.destination) || !loops.is_empty() && run.forks > 0,
                        );
                    }
                },
                Action::Test => {
                    if let Some(thing) = machine.virtuals.get(&operands[0]) {
                        self.assume_class(operands[0], thing.recipe);
                    }
                    let truthy = meaning::truthy(self.prover, &operands[0]);
                    let Some(truth) = self.decide(truthy) else {
                        self.trace.push(Traced { function, pc, operands, result });
                        let Some(meeting) = machine.meeting_point(run.destination) else {
                            return self.fork(machine, truthy, run, loops);
                        };
                        // The branches that meet again count only while they are open.
                        let mut inner = Run { destination: &meeting, ..*run };
                        let Some(met) = self.fork(machine, truthy, &mut inner, loops.clone())? else {
                            return Ok(None);
                        };
                        (machine, run.calls) = (met, inner.calls);
                        continue;
                    };
                    machine.proceed(self, usize::from(!truth), None);
                }
                Action::Return => {
                    machine.frames.pop();
                    machine.proceed(self, 0, Some(operands[0]));
                }
                Action::Throw => {
                    machine.frames.pop();
                    machine.unwind(self, operands[0]);
                }
            }
            if step.action != Action::Nothing {
                self.trace.push(Traced { function, pc, operands, result });
            }
        }
        Ok(Some(machine))
    }

    /// The reference can go no further. That is fine only if the path is impossible.
    fn stuck(
        &mut self,
        failure: Box<crate::validator::failure::Failure>,
        has_strayed: bool,
    ) -> Checked<Option<Machine>> {
        match self.unreachable(|| "the reference goes another way than this graph".into()) {
            Ok(()) => Ok(None),
            Err(strayed) => Err(if has_strayed { strayed } else { failure }),
        }
    }

    /// Takes both ways of a branch, and joins what they arrive with.
    fn fork(
        &mut self,
        machine: Machine,
        condition: Term,
        run: &mut Run,
        loops: Vec<(usize, Pc)>,
    ) -> Checked<Option<Machine>> {
        run.forks += 1;
        if run.forks > MAX_FORKS {
            return Err(
                self.failure(None, "the reference has too many branches that this graph lacks".into())
            );
        }
        let opposite = self.prover.apply(Prim::Not, &[condition]);
        let mut arrivals = [None, None];
        for (edge, assumption) in [condition, opposite].into_iter().enumerate() {
            let (mark, traced, mut branch) = (self.prover.mark(), self.trace.len(), machine.clone());
            self.prover.assume(assumption);
            branch.proceed(self, edge, None);
            let arrival = self.run(branch, run, loops.clone(), true);
            self.prover.rewind(mark);
            arrivals[edge] = arrival?;
            self.trace.truncate(traced);
        }
        match arrivals {
            [Some(then), Some(otherwise)] => self.join(condition, then, otherwise).map(Some),
            [Some(then), None] => {
                self.prover.assume(condition);
                Ok(Some(then))
            }
            [None, Some(otherwise)] => {
                self.prover.assume(opposite);
                Ok(Some(otherwise))
            }
            [None, None] => Ok(None),
        }
    }

    fn join(&mut self, condition: Term, mut then: Machine, mut otherwise: Machine) -> Checked<Machine> {
        then.collect_garbage();
        otherwise.collect_garbage();
        let is_virtual = |term: Term| then.is_virtual(term) || otherwise.is_virtual(term);
        let mut differing = Vec::from_iter(
            then.finished.zip(otherwise.finished).map(|(Ok(a) | Err(a), Ok(b) | Err(b))| [a, b]),
        );
        for (a, b) in then.frames.iter().zip(&otherwise.frames) {
            differing
                .extend(a.slots.differences(&b.slots).into_iter().map(|slot| [a.slots[slot], b.slots[slot]]));
        }
        // A choice between terms would hide an identity inside another term.
        if then.virtuals != otherwise.virtuals
            || differing.into_iter().any(|[a, b]| a != b && (is_virtual(a) || is_virtual(b)))
        {
            return Err(
                self.failure(None, "a virtual thing depends on a branch that this graph lacks".into())
            );
        }
        let is_heap_joined = then.heap.choose(self.prover, condition, &otherwise.heap);
        for (ours, theirs) in then.frames.iter_mut().zip(&otherwise.frames) {
            for slot in ours.slots.differences(&theirs.slots) {
                ours.slots.set(slot, choose(self.prover, condition, ours.slots[slot], theirs.slots[slot]));
            }
        }
        match (&mut then.finished, otherwise.finished) {
            (Some(Ok(a)), Some(Ok(b))) | (Some(Err(a)), Some(Err(b))) if is_heap_joined => {
                *a = choose(self.prover, condition, *a, b);
            }
            (None, None) if is_heap_joined => {}
            _ => {
                let never = self.prover.truth(false);
                let goal = then
                    .finished
                    .is_some_and(|a| otherwise.finished.is_some_and(|b| a.is_ok() != b.is_ok()))
                    .then_some(never);
                return Err(self.failure(
                    goal,
                    "the reference's effects depend on a branch that this graph lacks".into(),
                ));
            }
        }
        then.has_moved &= otherwise.has_moved;
        Ok(then)
    }
}
