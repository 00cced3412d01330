//! Runs the reference graph on concrete values: from the start, or on from a bailout.

use std::rc::Rc;

use super::operations::Progress;
use super::value::{Content, Value};
use super::world::{Abrupt, Completion, World};
use crate::bytecode::Pc;
use crate::ir::Prim;
use crate::ir::meaning::Domain;
use crate::persistent::Row;
use crate::validator::reference::{Action, Edge, Specification, Specifications};

#[derive(Clone, PartialEq)]
pub struct Frame {
    /// As `Prim::CalleeOf` gives it.
    pub code: i32,
    pub pc: Pc,
    /// A caller's are without the operands of its call.
    pub slots: Row<Value>,
}

pub struct Interpreter<'a, 'b, 'c> {
    pub world: &'a mut World<'b, 'c>,
    pub specifications: &'a mut Specifications,
    /// Outermost first.
    pub frames: Vec<Frame>,
    /// How many frames of the optimized graph are below these.
    pub depth: usize,
}

impl Interpreter<'_, '_, '_> {
    /// Starts a call, from the locals that it fills.
    pub fn enter(&mut self, code: i32, slots: Vec<Value>) {
        self.frames.push(Frame { code, pc: 0, slots: slots.into_iter().collect() });
        let specification = self.specification();
        self.follow(&specification.entry, Value::UNDEFINED);
    }

    /// Runs until the outermost frame ends. `watch` sees each state on the way.
    pub fn run(&mut self, mut watch: impl FnMut(&mut World, &[Frame])) -> Completion {
        // Brent's method: each state is compared with one that was saved ever less often.
        let (mut saved, mut steps) = (None, 0_usize);
        loop {
            self.world.count_step()?;
            if saved
                .as_ref()
                .is_some_and(|(effects, frames)| *effects == self.world.effects && *frames == self.frames)
            {
                return Err(Abrupt::Forever);
            }
            steps += 1;
            if steps.is_power_of_two() {
                saved = Some((self.world.effects, self.frames.clone()));
            }
            watch(self.world, &self.frames);
            match self.step() {
                Ok(None) => {}
                Ok(Some(result)) => return Ok(result),
                Err(Abrupt::Throw(exception)) => self.unwind(exception)?,
                Err(other) => return Err(other),
            }
        }
    }

    fn specification(&mut self) -> Rc<Specification> {
        let code = self.frames[self.frames.len() - 1].code;
        self.specifications.of(self.world.inputs.function(code).expect("a frame is a closure's"))
    }

    fn follow(&mut self, edge: &Edge, outcome: Value) {
        let frame = self.frames.last_mut().expect("a frame is running");
        edge.move_slots(&mut frame.slots, Some(outcome), |constant| self.world.inputs.constant(constant));
        frame.pc = edge.pc;
    }

    /// Gives the result, once the outermost frame has returned.
    fn step(&mut self) -> Completion<Option<Value>> {
        let (specification, depth) = (self.specification(), self.depth + self.frames.len());
        let frame = self.frames.last_mut().expect("a frame is running");
        let step = specification.step(frame.pc);
        let operands: Vec<Value> = step.operands.iter().map(|slot| frame.slots[*slot]).collect();
        if operands.contains(&Value::OPTIMIZED_OUT) {
            let name = &specification.function.name;
            return Err(Abrupt::Unsafe(format!("`{name}` reads an optimized-out slot at pc {}", frame.pc)));
        }
        self.world.code = frame.code;
        match step.action {
            Action::Nothing => self.follow(&step.edges[0], Value::UNDEFINED),
            Action::Capture(index) => {
                let cell = self.world.apply(Prim::Capture(index), &[Content::Value(operands[0])]);
                self.follow(&step.edges[0], cell.as_value());
            }
            Action::Test => {
                let edge = if self.world.is_truthy(operands[0]) { 0 } else { 1 };
                self.follow(&step.edges[edge], Value::UNDEFINED);
            }
            Action::Operate(operation) => match self.world.operate(operation, &operands, depth)? {
                Progress::Gives(result) => self.follow(&step.edges[0], result),
                Progress::Enters(code, slots) => {
                    frame.slots.truncate(frame.slots.len() - operands.len());
                    self.enter(code, slots);
                }
            },
            Action::Return => {
                self.frames.pop();
                let Some(pc) = self.frames.last().map(|caller| caller.pc) else {
                    return Ok(Some(operands[0]));
                };
                let specification = self.specification();
                self.follow(&specification.step(pc).edges[0], operands[0]);
            }
            Action::Throw => return Err(Abrupt::Throw(operands[0])),
        }
        Ok(None)
    }

    /// The innermost frame whose step has an edge to a handler gets the exception.
    fn unwind(&mut self, exception: Value) -> Completion<()> {
        while let Some(pc) = self.frames.last().map(|frame| frame.pc) {
            if let Some(edge) = self.specification().step(pc).edges.get(1) {
                self.follow(edge, exception);
                return Ok(());
            }
            self.frames.pop();
        }
        Err(Abrupt::Throw(exception))
    }
}
