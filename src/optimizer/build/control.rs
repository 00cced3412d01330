//! Walks one activation's bytecode: its blocks, branches, returns and exceptions.

use std::ops::Range;

use super::plan::Cycle;
use super::{Builder, Next, Path};
use crate::bytecode::{Local, Op, Operation, Pc};
use crate::ir::{BailoutKind, BlockKind, Constant, Data, Inst, Opcode, Site, ValueId};
use crate::optimizer::tracker::Fact;
use crate::optimizer::{Cancelled, Fault, budget};
use crate::runtime::{Event, Kinds};

impl Builder<'_> {
    /// Builds every block of the innermost frame that its waiting paths can reach.
    pub(super) fn build_activation(&mut self) -> Result<(), Cancelled> {
        let plan = self.frame.plan.clone();
        for (rank, node) in plan.nodes.iter().enumerate() {
            let ways_in = std::mem::take(&mut self.frame.waiting[rank]);
            // A block that is built later may be the only way into an irreducible cycle.
            if ways_in.is_empty() && !matches!(node.cycle, Some(Cycle::Irreducible)) {
                continue;
            }
            self.context.poll()?;
            budget::check_instructions(&self.graph)?;
            (self.frame.rank, self.frame.pc) = (rank, node.pcs.start);
            match &node.cycle {
                Some(cycle) => self.open_loop(rank, cycle, ways_in),
                None if !node.pcs.is_empty() && self.are_better_apart(&ways_in, node.pcs.start) => {
                    self.transfer_apart(ways_in);
                    continue;
                }
                None => self.merge(ways_in),
            }
            if self.build_block(node.pcs.clone())? == Next::FallsThrough {
                self.go_to(node.pcs.end);
            }
        }
        Ok(())
    }

    fn build_block(&mut self, pcs: Range<Pc>) -> Result<Next, Cancelled> {
        let mut pc = pcs.start;
        while pc < pcs.end {
            self.frame.pc = pc;
            if self.step()? == Next::Ended {
                return Ok(Next::Ended);
            }
            // A step may have built the next few instructions too.
            pc = self.frame.pc + 1;
            self.frame.forget_dead_locals(&mut self.path.state, pc);
        }
        Ok(Next::FallsThrough)
    }

    pub(super) fn step(&mut self) -> Result<Next, Cancelled> {
        let op = self.frame.op();
        if self.prune_unreached(op) {
            return Ok(Next::Ended);
        }
        match op {
            Op::Do(operation) => return self.operation(operation),
            Op::Push(literal) => {
                let constant = self.graph.constant(Constant::of_literal(literal, self.frame.function()));
                self.push(constant);
            }
            Op::Pop => self.pop_operands(),
            Op::Pick(_) => self.push_copy(self.operand_slot(0)),
            Op::Bury(_) => {
                let mut facts = self.take_operands();
                facts.rotate_right(1);
                for fact in facts {
                    self.path.state.push(Some(fact));
                }
            }
            Op::GetLocal(local) => self.push_copy(self.frame.base + local.index()),
            Op::SetLocal(local) => self.set_local(local),
            Op::GetCapture(index) => {
                let callee = self.read(self.frame.base + Local::CALLEE.index());
                let cell = self.capture(callee, index);
                self.push(cell);
            }
            Op::LoopHint => _ = self.emit(Opcode::Poll, &[]),
            Op::Jump(_) | Op::JumpIfTrue(_) | Op::JumpIfFalse(_) | Op::Return | Op::Throw => self.transfer(),
        }
        Ok(if op.falls_through() && op.jump_target().is_none() { Next::FallsThrough } else { Next::Ended })
    }

    /// Builds an instruction that ends its block.
    fn transfer(&mut self) {
        match self.frame.op() {
            Op::Jump(target) => self.go_to(target),
            Op::JumpIfTrue(target) => self.branch([target, self.frame.pc + 1], true),
            Op::JumpIfFalse(target) => self.branch([self.frame.pc + 1, target], false),
            Op::Return => self.leave(),
            _ => self.throw(),
        }
    }

    /// Whether paths that meet at this pc should not merge. Then a test that is inlined, such as `return a || b`,
    /// jumps straight to where its caller goes, and makes no boolean.
    pub(super) fn are_better_apart(&self, paths: &[Path], pc: Pc) -> bool {
        let brings_constant = |path: &Path| self.brings_constant(path);
        paths.len() > 1
            && match self.frame.function().code[pc as usize] {
                Op::Jump(target) => target > pc && self.frame.function().code[target as usize] == Op::Return,
                Op::JumpIfTrue(_) | Op::JumpIfFalse(_) => paths.iter().any(brings_constant),
                Op::Return => !self.callers.is_empty(),
                _ => false,
            }
    }

    pub(super) fn brings_constant(&self, path: &Path) -> bool {
        path.top().is_some_and(|value| self.graph.as_constant(value).is_some())
    }

    pub(super) fn transfer_apart(&mut self, paths: Vec<Path>) {
        for path in paths {
            self.path = path;
            self.transfer();
        }
    }

    fn capture(&mut self, closure: ValueId, index: u32) -> ValueId {
        let made = &self.graph[self.graph.origin(closure)];
        if made.opcode != Opcode::NewClosure || self.callers.is_empty() {
            return self.emit_with(Opcode::Capture, Data::Index(index), &[closure]);
        }
        let is_reversed = self.context.fault(Fault::NewClosureCellsReversed); // Planted fault.
        made.args[if is_reversed { made.args.len() - 1 - index as usize } else { index as usize }]
    }

    fn push_copy(&mut self, slot: usize) {
        let fact = self.copy(slot);
        self.path.state.push(Some(fact));
    }

    fn guess_unreached(&self) -> Option<BailoutKind> {
        self.guess(BailoutKind::Unreached).filter(|_| self.request.prune)
    }

    /// Ends the path with a bailout if the instruction has never run. A cold path goes on with generic
    /// code, but not into a loop, which might turn out to be hot.
    fn prune_unreached(&mut self, op: Op) -> bool {
        let is_candidate = op == Op::LoopHint || (matches!(op, Op::Do(_)) && !self.path.cold);
        let is_entry = self.graph.entry.osr_pc() == Some(self.frame.pc) && self.callers.is_empty();
        if !is_candidate || is_entry || self.seen().executed() {
            return false;
        }
        let Some(reason) = self.guess_unreached() else {
            self.path.cold = true;
            return false;
        };
        self.guard(Opcode::Bailout, Data::None, &[], reason);
        true
    }

    /// `targets` are where to go if the operand is truthy, and if it is not.
    fn branch(&mut self, targets: [Pc; 2], jumps_if: bool) {
        let operand = self.operand(0);
        let condition = self.truth(operand);
        if let Some(constant) = self.graph.as_constant(condition) {
            let target = targets[usize::from(*constant == Constant::boolean(false))];
            self.pop_operands();
            return self.go_to(target);
        }
        let taken = [jumps_if, !jumps_if]
            .map(|jumped| self.seen().saw(if jumped { Event::Taken } else { Event::NotTaken }));
        let (side, untaken) = if taken[0] { (0, 1) } else { (1, 0) };
        if taken[side]
            && !taken[untaken]
            && !self.frame.plan.leaves_osr_loop(self.frame.pc, targets[untaken])
            && let Some(reason) = self.guess_unreached()
        {
            // A test that has just been made is redone on a bailout, so that its result need not be kept.
            let test = Site { pc: self.frame.pc.wrapping_sub(1), ..self.frame.site() };
            let resume = self.path.exit.filter(|(site, _)| *site == test && self.follows_pure_test(operand));
            let resume = resume.map_or_else(|| self.exit(), |(_, resume)| resume);
            let guard = Inst::new(
                [Opcode::GuardTrue, Opcode::GuardFalse][side],
                Data::None,
                &[condition],
                self.frame.site(),
            );
            self.append(guard.with_exit(resume, reason));
            self.pop_operands();
            return self.go_to(targets[side]);
        }
        self.pop_operands();
        // `a || b` leaves a copy of what it has tested.
        let top = self.path.state.depth() - 1;
        let is_boolean = condition == operand || self.context.fault(Fault::KeptOperandIsBoolean); // Planted fault.
        let is_kept = top >= self.frame.stack_base() && self.fact(top).available == Some(operand);
        for (side, mut path) in self.fork(condition).into_iter().enumerate() {
            path.cold = !taken[side];
            if is_kept && is_boolean {
                let truth = self.graph.constant(Constant::boolean(side == 0));
                path.state.set(top, Some(Fact::of(&self.graph, truth)));
            }
            self.send(path, self.callers.len(), targets[side]);
        }
    }

    /// Whether the value is what the comparison before this instruction gave, with no effect since.
    fn follows_pure_test(&self, value: ValueId) -> bool {
        let test = &self.graph[value];
        let is_previous = test.site == Site { pc: self.frame.pc.wrapping_sub(1), ..self.frame.site() };
        let is_pure = matches!(
            test.opcode,
            Opcode::CompareI32 | Opcode::CompareF64 | Opcode::StrictEqual | Opcode::HasType | Opcode::Not
        );
        is_previous && is_pure && !self.frame.plan.starts_block(self.frame.pc)
    }

    /// Makes a resume point before the current test, if a branch that follows may be pruned.
    pub(super) fn prepare_for_branch(&mut self) {
        let next = self.frame.code.site(self.frame.pc + 1);
        if self.request.prune && next.saw(Event::Taken) != next.saw(Event::NotTaken) {
            self.exit();
        }
    }

    /// JavaScript's ToBoolean, which is a constant if the value's type settles it.
    pub(super) fn truth(&mut self, value: ValueId) -> ValueId {
        let kinds = self.kinds_of(value);
        for (truth, settled) in [(true, Kinds::TRUE | Kinds::OBJECT), (false, Kinds::FALSE | Kinds::NULLISH)]
        {
            if kinds.within(settled) {
                self.note_type_use(value, settled);
                return self.graph.constant(Constant::boolean(truth));
            }
        }
        match self.graph.as_constant(value).and_then(Constant::as_number) {
            Some(number) => self.graph.constant(Constant::boolean(number != 0.0 && !number.is_nan())),
            None if kinds.within(Kinds::BOOLEAN) => value,
            None => self.emit(Opcode::Truthy, &[value]),
        }
    }

    /// Ends the current path with a branch, and gives the paths for true and for false.
    pub(super) fn fork(&mut self, condition: ValueId) -> [Path; 2] {
        let branch = self.emit(Opcode::Branch, &[condition]);
        self.split(branch)
    }

    fn split(&mut self, last: ValueId) -> [Path; 2] {
        let blocks = [(); 2].map(|()| self.graph.add_block(BlockKind::Normal));
        self.graph[last].successors = blocks.into();
        let path = self.take_path();
        [Path { block: blocks[0], ..path.clone() }, Path { block: blocks[1], ..path }]
    }

    /// Runs `arm` where the condition holds, which must finish the operation, and puts that path with
    /// the `finished` ones. The current path goes on where the condition does not hold.
    pub(super) fn when(&mut self, condition: ValueId, finished: &mut Vec<Path>, arm: impl FnOnce(&mut Self)) {
        let [holds, otherwise] = self.fork(condition);
        self.path = holds;
        arm(self);
        finished.push(std::mem::replace(&mut self.path, otherwise));
    }

    /// Merges the current path with the others that have finished the operation.
    pub(super) fn rejoin(&mut self, mut finished: Vec<Path>) -> Option<()> {
        finished.push(self.take_path());
        self.merge_after(finished);
        Some(())
    }

    pub(super) fn merge_after(&mut self, paths: Vec<Path>) {
        self.frame.pc += 1;
        self.merge(paths);
        self.frame.pc -= 1;
    }

    fn leave(&mut self) {
        let result = self.copy(self.operand_slot(0));
        if self.callers.is_empty() {
            self.emit(Opcode::Return, &[result.source]);
        } else {
            let mut path = self.take_path();
            path.state.truncate(self.frame.base);
            path.state.push(Some(result));
            self.frame.returns.push(path);
        }
    }

    fn throw(&mut self) {
        let exception = self.operand(0);
        match self.handler() {
            Some(handler) => self.catch(exception, handler),
            None => _ = self.emit(Opcode::Throw, &[exception]),
        }
    }

    /// Emits the runtime's operation, with a catch edge if some frame in the graph has a handler for it.
    pub(super) fn generic(&mut self, operation: Operation) {
        let operands = self.operands();
        let result = self.emit_with(Opcode::Generic, Data::Operation(operation), &operands);
        if let Some(handler) = self.handler().filter(|_| operation.may_throw()) {
            let [normal, exceptional] = self.split(result);
            self.path = exceptional;
            let exception = self.emit(Opcode::Catch, &[]);
            self.catch(exception, handler);
            self.path = normal;
        }
        self.finish(operation.has_result().then_some(result));
    }

    /// How deep the frame is that takes an exception from here, and the pc of its handler.
    fn handler(&self) -> Option<(usize, Pc)> {
        for level in (0..=self.callers.len()).rev() {
            let frame = self.callers.get(level).unwrap_or(&self.frame);
            if let Some(handler) = frame.plan.flow.catch_target(frame.pc) {
                return Some((level, handler));
            }
            if self.context.fault(Fault::CallerHandlerIgnored) {
                break; // Planted fault.
            }
        }
        None
    }

    fn catch(&mut self, exception: ValueId, (level, handler): (usize, Pc)) {
        let mut path = self.take_path();
        path.state.truncate(self.callers.get(level).unwrap_or(&self.frame).stack_base());
        path.state.push(Some(Fact::of(&self.graph, exception)));
        self.send(path, level, handler);
    }
}
