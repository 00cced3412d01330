//! Runs the optimized graph on concrete values, and checks all that it states about itself on the way.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::operations::Progress;
use super::reference::{Frame, Interpreter};
use super::value::{Content, Item, Key, Value};
use super::world::{Abrupt, Completion, World};
use crate::ir::heap::{HeapDomain, Location, New};
use crate::ir::meaning::{self, Meaning};
use crate::ir::{
    BlockId, Cfg, Claim, Control, Data, Entry, Graph, Opcode, Place, Repr, ResumeId, Semantics, Slot, Type,
    ValueId, Variable, assumptions,
};
use crate::persistent::Row;
use crate::validator::reference::Specifications;

/// The graph's own state, apart from the heap.
#[derive(Clone, Default)]
pub struct Registers {
    pub values: SecondaryMap<ValueId, Option<Value>>,
    pub variables: FxHashMap<Variable, Value>,
}

/// The moment at which a run left the graph for the reference.
pub struct Bailout {
    pub at: ValueId,
    /// Whether the instruction's own condition held.
    pub is_forced: bool,
    pub frames: Vec<Frame>,
    pub calls_before: usize,
    pub pending_stores: Vec<(Key, Content)>,
}

pub struct Execution<'a, 'b, 'c> {
    pub graph: &'a Graph,
    pub cfg: &'a Cfg,
    pub world: &'a mut World<'b, 'c>,
    pub specifications: &'a mut Specifications,
    pub registers: Registers,
    pub way_in: Entry,
    /// Where the obligation failed.
    pub place: Place,
    /// Which instruction to force a bailout at, of those that may bail out from `place` on.
    pub forced: Option<usize>,
    pub log: Log,
}

/// What a run of the graph tells, besides what it shows to the code around it.
#[derive(Default)]
pub struct Log {
    /// The values when it first came to the place of the failure.
    pub at_place: Option<SecondaryMap<ValueId, Option<Value>>>,
    /// How many instructions that may bail out it has come to since.
    pub exits_passed: usize,
    pub bailout: Option<Bailout>,
}

enum Next {
    Instruction,
    Block(BlockId),
    Bailout,
    Return(Value),
}

fn has_type(value: Value, ty: Type) -> bool {
    ty.may_be(value.kind())
        && ty.only_int32().is_none_or(|only| !value.is(Repr::Int32.kinds()) || value == Value::number(only))
}

impl<'b, 'c> Execution<'_, 'b, 'c> {
    fn interpreter(&mut self, frames: Vec<Frame>, depth: usize) -> Interpreter<'_, 'b, 'c> {
        Interpreter { world: self.world, specifications: self.specifications, frames, depth }
    }

    /// Runs from the start of a block whose phis have their values.
    pub fn run(&mut self, mut block: BlockId) -> Completion {
        loop {
            let mut sent = Vec::new();
            for &id in &self.graph[block].insts[self.graph.phis(block).count()..] {
                self.world.count_step()?;
                self.pass(Place::Inst(id));
                let inst = &self.graph[id];
                let is_forced = inst.may_bail_out() && self.is_forced_exit();
                let next = if is_forced { Next::Bailout } else { self.step(id, &mut sent)? };
                match next {
                    Next::Instruction => {}
                    Next::Block(next) => block = next,
                    Next::Bailout => return self.bail_out(id, is_forced),
                    Next::Return(value) => return Ok(value),
                }
            }
            self.enter(block, sent)?;
        }
    }

    fn pass(&mut self, place: Place) {
        if place == self.place && self.log.at_place.is_none() {
            self.log.at_place = Some(self.registers.values.clone());
        }
    }

    fn is_forced_exit(&mut self) -> bool {
        if self.log.at_place.is_none() {
            return false;
        }
        self.log.exits_passed += 1;
        self.forced == Some(self.log.exits_passed - 1)
    }

    fn unsafe_because<T>(&self, why: String) -> Completion<T> {
        Err(if self.world.is_undecided { Abrupt::Undecided } else { Abrupt::Unsafe(why) })
    }

    fn value(&mut self, id: ValueId) -> Completion {
        match self.graph.as_constant(id) {
            Some(constant) => Ok(self.world.inputs.constant(constant)),
            None => self.registers.values[id].ok_or(Abrupt::Undecided),
        }
    }

    fn variable(&self, variable: Variable) -> Completion {
        match self.registers.variables.get(&variable) {
            Some(value) => Ok(*value),
            None => self.unsafe_because(format!("{variable} is read where it has no value")),
        }
    }

    fn define(&mut self, id: ValueId, value: Value) -> Completion<()> {
        if !has_type(value, self.graph[id].ty) {
            return self.unsafe_because(format!(
                "{id} is {}, and is declared {}",
                value.kind(),
                self.graph[id].ty
            ));
        }
        self.world.note_result(id, value);
        self.registers.values[id] = Some(value);
        Ok(())
    }

    /// Gives the phis their values, and checks what the block states of its start.
    fn enter(&mut self, block: BlockId, sent: Vec<(ValueId, Value)>) -> Completion<()> {
        let graph = self.graph;
        for (phi, value) in sent {
            self.define(phi, value)?;
        }
        for phi in graph.phis(block) {
            if let Data::Variable(variable) = graph[phi].data {
                let value = self.variable(variable)?;
                self.define(phi, value)?;
            }
        }
        self.pass(Place::Block(block));
        for &claim in &graph[block].claims {
            if !self.holds(claim)? {
                return self
                    .unsafe_because(format!("the claim `{}` of {block} is false", graph.spell_claim(claim)));
            }
        }
        if self.cfg.predecessors(block).len() > 1 {
            self.frames_at(graph[block].resume.expect("a merge has a resume point"))?;
        }
        Ok(())
    }

    fn holds(&mut self, claim: Claim) -> Completion<bool> {
        Ok(match claim {
            Claim::Range { value, min, max } => {
                let value = self.value(value)?;
                let number = value.as_number().unwrap_or(f64::NAN);
                value.is(Repr::Int32.kinds()) && f64::from(min) <= number && number <= f64::from(max)
            }
            Claim::Same { phi, value } => self.value(phi)? == self.value(value)?,
            Claim::Rounds { phi, number } => {
                let rounded = self.value(number)?.as_number().map(|number| Value::number(number as f32));
                rounded == Some(self.value(phi)?)
            }
            Claim::Holds(id) => {
                let (inst, held) = (&self.graph[id], self.hold_operands(id)?);
                match inst.opcode.meaning(self.world, &inst.data, &held).ok_or(Abrupt::Undecided)? {
                    Meaning { passes: Some(passes), .. } => passes.is_true(),
                    Meaning { result: Some(now), .. } => {
                        meaning::to_value(self.world, now, self.graph.repr(id)).as_value()
                            == self.value(id)?
                    }
                    _ => false,
                }
            }
        })
    }

    /// The operands as registers would hold them.
    fn hold_operands(&mut self, id: ValueId) -> Completion<Vec<Content>> {
        let (graph, mut held) = (self.graph, Vec::new());
        for (index, &arg) in graph.inputs(&graph[id]).iter().enumerate() {
            let value = Content::Value(self.value(arg)?);
            let repr = graph.operand_repr(&graph[id], index).unwrap_or(Repr::Boxed);
            if !meaning::fits(self.world, &value, repr).is_true() {
                return self.unsafe_because(format!(
                    "{} does not fit in {}",
                    graph.spell_value(arg),
                    repr.name()
                ));
            }
            held.push(meaning::from_value(self.world, value, repr));
        }
        Ok(held)
    }

    fn step(&mut self, id: ValueId, sent: &mut Vec<(ValueId, Value)>) -> Completion<Next> {
        let (inst, held) = (&self.graph[id], self.hold_operands(id)?);
        self.world.code = self.graph.frames[inst.site.frame].function.index() as i32;
        let Semantics::Control(control) = inst.opcode.info().semantics else {
            return self.compute(id, &held);
        };
        let operands: Vec<Value> =
            self.graph.inputs(inst).iter().map(|arg| self.value(*arg)).collect::<Completion<_>>()?;
        match control {
            Control::EntryValue => {
                let value = self.world.get(Key::of_realm(Item::Slot(*inst.data.index())));
                self.define(id, value.as_value())?;
            }
            Control::GetLocal => self.define(id, self.variable(*inst.data.variable())?)?,
            Control::SetLocal => _ = self.registers.variables.insert(*inst.data.variable(), operands[0]),
            Control::Upsilon => sent.push((*inst.data.phi(), operands[0])),
            // The generic operation has left the exception here.
            Control::Catch => self.define(id, self.registers.values[id].ok_or(Abrupt::Undecided)?)?,
            Control::Constant
            | Control::Descriptor
            | Control::Phi
            | Control::LocalPhi
            | Control::Poll
            | Control::Count => {}
            Control::Jump => return Ok(Next::Block(inst.successors[0])),
            Control::Branch => {
                return Ok(Next::Block(inst.successors[if held[0].is_true() { 0 } else { 1 }]));
            }
            Control::EntrySwitch => {
                return Ok(Next::Block(inst.successors[usize::from(self.way_in != Entry::Call)]));
            }
            Control::Return => return Ok(Next::Return(operands[0])),
            Control::Throw => return Err(Abrupt::Throw(operands[0])),
            Control::Bailout => return Ok(Next::Bailout),
            Control::Generic => return self.generic(id, &operands),
        }
        Ok(Next::Instruction)
    }

    fn compute(&mut self, id: ValueId, held: &[Content]) -> Completion<Next> {
        let (graph, inst) = (self.graph, &self.graph[id]);
        if let Some(need) = inst.opcode.info().needs
            && !need.condition(self.world, &inst.data, held).is_true()
        {
            return self.unsafe_because(format!("`{}` needs {need}", graph.summary(id)));
        }
        let Meaning { result, passes } =
            inst.opcode.meaning(self.world, &inst.data, held).ok_or(Abrupt::Undecided)?;
        if passes.is_some_and(|passes| !passes.is_true()) {
            return Ok(Next::Bailout);
        }
        assumptions::of_instruction(self.world, graph, inst, held, result);
        if let Some(result) = result {
            let value = meaning::to_value(self.world, result, graph.repr(id));
            self.define(id, value.as_value())?;
        } else if inst.opcode.info().passes_through {
            let value = self.value(inst.args[0])?;
            self.define(id, value)?;
        }
        Ok(Next::Instruction)
    }

    fn generic(&mut self, id: ValueId, operands: &[Value]) -> Completion<Next> {
        let (graph, inst) = (self.graph, &self.graph[id]);
        let depth = graph.call_chain(inst.site).count();
        self.world.running = Some(id);
        let outcome = match self.world.operate(*inst.data.operation(), operands, depth) {
            Ok(Progress::Gives(result)) => Ok(result),
            Ok(Progress::Enters(code, slots)) => {
                let mut interpreter = self.interpreter(Vec::new(), depth);
                interpreter.enter(code, slots);
                interpreter.run(|_, _| {})
            }
            Err(abrupt) => Err(abrupt),
        };
        self.world.running = None;
        match (outcome, &inst.successors[..]) {
            (Ok(result), successors) => {
                if graph.has_result(id) {
                    self.define(id, result)?;
                }
                Ok(successors.first().map_or(Next::Instruction, |normal| Next::Block(*normal)))
            }
            (Err(Abrupt::Throw(exception)), &[_, handler]) => {
                let catch = graph[handler].insts[0];
                debug_assert_eq!(graph[catch].opcode, Opcode::Catch);
                self.registers.values[catch] = Some(exception);
                Ok(Next::Block(handler))
            }
            (Err(abrupt), _) => Err(abrupt),
        }
    }

    /// The frames that a resume point describes, outermost first.
    fn frames_at(&mut self, resume: ResumeId) -> Completion<Vec<Frame>> {
        let (graph, mut frames, mut made) = (self.graph, Vec::new(), FxHashSet::default());
        for frame in graph.resume_chain(resume) {
            let mut slots = Row::default();
            for slot in frame.slots.iter() {
                slots.push(match slot {
                    Slot::OptimizedOut => Value::OPTIMIZED_OUT,
                    Slot::Variable(variable) => self.variable(variable)?,
                    Slot::Value(value) if graph[value].recover => self.recover(value, &mut made)?,
                    Slot::Value(value) => self.value(value)?,
                });
            }
            for &(slot, kinds) in &frame.known {
                let value = slots[slot as usize];
                if value != Value::OPTIMIZED_OUT && !value.is(kinds) {
                    return self.unsafe_because(format!(
                        "slot {slot} is {}, against the post-condition {kinds}",
                        value.kind()
                    ));
                }
            }
            let code = graph.frames[frame.site.frame].function.index() as i32;
            frames.push(Frame { code, pc: frame.site.pc, slots });
        }
        frames.reverse();
        Ok(frames)
    }

    /// `made` has the descriptors whose things this resume point has made so far.
    fn recover(&mut self, root: ValueId, made: &mut FxHashSet<ValueId>) -> Completion {
        let graph = self.graph;
        let mut steps = graph.recover_order(root);
        steps.retain(|&step| !graph[step].is_descriptor() || made.insert(step));
        steps.sort_by_key(|&step| graph[step].opcode == Opcode::NewClosure);
        let undefined = Content::Value(Value::UNDEFINED);
        for &step in &steps {
            let inst = &graph[step];
            self.world.code = graph.frames[inst.site.frame].function.index() as i32;
            if inst.opcode == Opcode::VirtualObject {
                let shapes = graph.linkage.shapes_leading_to(*inst.data.shape()).ok_or(Abrupt::Undecided)?;
                let object = self.world.allocate(New::Object(shapes[0]), &[]);
                for &shape in &shapes[1..] {
                    self.world.add_property(object, shape, undefined);
                }
                self.registers.values[step] = Some(object.as_value());
            } else {
                let is_filled_later = matches!(inst.opcode, Opcode::NewArray | Opcode::NewCell);
                let held = if is_filled_later {
                    vec![undefined; inst.args.len()]
                } else {
                    self.hold_operands(step)?
                };
                self.compute(step, &held)?;
            }
        }
        for step in steps.into_iter().filter(|&step| graph[step].is_descriptor()) {
            self.fill(step)?;
        }
        self.value(root)
    }

    fn fill(&mut self, descriptor: ValueId) -> Completion<()> {
        let (inst, linkage) = (&self.graph[descriptor], &self.graph.linkage);
        let thing = Content::Value(self.value(descriptor)?);
        for (index, content) in self.hold_operands(descriptor)?.into_iter().enumerate() {
            let location = match inst.opcode {
                Opcode::VirtualObject => {
                    let shapes = linkage.shapes_leading_to(*inst.data.shape()).ok_or(Abrupt::Undecided)?;
                    let (_, field) =
                        linkage.shape(shapes[index + 1]).transition.as_ref().ok_or(Abrupt::Undecided)?;
                    Location::Field(thing, field)
                }
                Opcode::NewArray => Location::Element(thing, Content::int32(index as i32)),
                Opcode::NewCell => Location::Cell(thing),
                _ => break,
            };
            self.world.write(location, content);
        }
        Ok(())
    }

    fn bail_out(&mut self, at: ValueId, is_forced: bool) -> Completion {
        let (calls_before, pending_stores) = (self.world.observations.len(), self.world.pending_stores());
        self.log.bailout = Some(Bailout { at, is_forced, frames: Vec::new(), calls_before, pending_stores });
        let frames = self.frames_at(self.graph[at].resume.expect("it may bail out"))?;
        if let Some(bailout) = &mut self.log.bailout {
            bailout.frames = frames.clone();
        }
        self.interpreter(frames, 0).run(|_, _| {})
    }
}
