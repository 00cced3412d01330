//! Runs a graph of any stage, one instruction at a time, on real values.
//!
//! It checks everything that native code takes on trust: representations, declared types, what each
//! opcode needs, post-conditions, and what the validator assumes of the runtime. Rust
//! keeps its reference counts, so `retain` and `release` do nothing.

mod assumptions;
mod bailout;
mod memory;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

pub use bailout::rebuild_frames;

use self::assumptions::Reading;
use crate::bytecode::Operation;
use crate::ir::assumptions::Assumption;
use crate::ir::{
    BlockId, Control, Entry, Graph, Region, Semantics, ShapeId, Slot, Stop, Type, ValueId, Variable,
};
use crate::runtime::{FrameState, Global, Key, Realm, Throw, Value};

pub enum Outcome {
    Finished(Result<Value, Throw>),
    BailedOut {
        at: ValueId,
        frames: Vec<FrameState>,
    },
    /// The graph did something that would be undefined in native code.
    Broken(String),
}

/// What an instruction's data stands for in the realm. It is looked up on first use.
enum Resolved {
    Value(Value),
    Key(Key),
    Global(Rc<Global>),
}

pub struct Program {
    graph: Graph,
    resolved: PrimaryMap<ValueId, OnceCell<Resolved>>,
    arithmetic: Cell<u64>,
    is_linkage_checked: Cell<bool>,
    checked_shapes: PrimaryMap<ShapeId, Cell<bool>>,
}

impl Program {
    /// The graph must pass the structural verifier, and have a live linkage.
    pub fn new(graph: Graph) -> Program {
        let resolved = graph.insts.keys().map(|_| OnceCell::new()).collect();
        let checked_shapes = graph.linkage.shapes().map(|_| Cell::new(false)).collect();
        Program {
            graph,
            resolved,
            arithmetic: Cell::new(0),
            is_linkage_checked: Cell::new(false),
            checked_shapes,
        }
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// How many unboxed arithmetic instructions have run since this was last asked.
    pub fn take_arithmetic_count(&self) -> u64 {
        self.arithmetic.take()
    }

    /// `entry` is the locals that a call fills, or all the slots of the waiting frame after OSR.
    pub fn run(&self, realm: &Realm, way_in: Entry, entry: &[Value]) -> Outcome {
        self.run_watching(realm, way_in, entry, &mut |_| false)
    }

    /// Calls `watch` before each instruction. If it returns true for one that may bail out, that one does.
    pub fn run_watching(
        &self,
        realm: &Realm,
        way_in: Entry,
        entry: &[Value],
        watch: &mut dyn FnMut(ValueId) -> bool,
    ) -> Outcome {
        let mut values = SecondaryMap::with_default(Value::UNDEFINED);
        values.resize(self.graph.insts.len());
        let variables = SecondaryMap::with_default(Value::OPTIMIZED_OUT);
        let mut frame = Frame {
            program: self,
            realm,
            way_in,
            entry,
            values,
            variables,
            sent: Vec::new(),
            exception: None,
            last_load: None,
            last_attribute: None,
            depth: realm.depth.get(),
        };
        let mut block = self.graph.start;
        if let Err(row) = frame.check_entry() {
            return frame.leave(self.graph[block].insts[0], row.into());
        }
        loop {
            for (phi, value) in frame.sent.drain(..) {
                frame.values[phi] = value;
            }
            for &id in &self.graph[block].insts {
                let step = if watch(id) && self.graph[id].may_bail_out() {
                    Err(Stop::BailsOut.into())
                } else {
                    frame.step(id)
                };
                match step {
                    Ok(next) => block = next.unwrap_or(block),
                    Err(exit) => return frame.leave(id, exit),
                }
            }
        }
    }
}

enum Exit {
    Finished(Result<Value, Throw>),
    Stopped(Stop),
    Mistyped(Value),
    FalseAssumption(Assumption),
}

impl From<Assumption> for Exit {
    fn from(row: Assumption) -> Exit {
        Exit::FalseAssumption(row)
    }
}

impl From<Stop> for Exit {
    fn from(stop: Stop) -> Exit {
        Exit::Stopped(stop)
    }
}

struct Frame<'a> {
    program: &'a Program,
    realm: &'a Realm,
    way_in: Entry,
    entry: &'a [Value],
    values: SecondaryMap<ValueId, Value>,
    variables: SecondaryMap<Variable, Value>,
    /// What Upsilons have sent to the next block's phis.
    sent: Vec<(ValueId, Value)>,
    exception: Option<Value>,
    last_load: Option<Reading>,
    last_attribute: Option<Reading>,
    /// The depth of the stack at the entry.
    depth: u32,
}

fn has_type(value: &Value, ty: Type) -> bool {
    ty.may_be(value.kind())
        && ty.only_int32().is_none_or(|only| value.as_int32().is_none_or(|int| int == only))
}

impl Frame<'_> {
    fn value(&self, id: ValueId) -> Value {
        let graph = &self.program.graph;
        let constant = graph.as_constant(id).map(|constant| {
            self.program.resolved[id].get_or_init(|| Resolved::Value(constant.to_value(&graph.linkage)))
        });
        if let Some(Resolved::Value(value)) = constant { value } else { &self.values[id] }.clone()
    }

    /// Gives the next block, if the instruction ends this one.
    fn step(&mut self, id: ValueId) -> Result<Option<BlockId>, Exit> {
        let graph = &self.program.graph;
        let (inst, info) = (&graph[id], graph[id].opcode.info());
        let mut operands: SmallVec<[Value; 4]> = SmallVec::new();
        for &arg in graph.inputs(inst) {
            operands.push(self.value(arg));
        }
        let (result, edge) = match info.semantics {
            Semantics::Control(control) => self.control(id, control, &operands)?,
            Semantics::Pure | Semantics::Heap => {
                let result = self.compute(id, &operands)?;
                self.remember_reading(id, operands, &result);
                (result, 0)
            }
        };
        if info.writes != Region::Nothing || info.unwinds {
            self.check_earlier_readings(id)?;
        }
        self.program.arithmetic.update(|count| count + u64::from(info.arithmetic));
        if edge == 0 && graph.has_result(id) {
            if !has_type(&result, inst.ty) {
                return Err(Exit::Mistyped(result));
            }
            self.values[id] = result;
        }
        Ok(inst.successors.get(edge).copied())
    }

    /// Gives the result, or `undefined`, and which of its edges the instruction takes.
    fn control(&mut self, id: ValueId, control: Control, operands: &[Value]) -> Result<(Value, usize), Exit> {
        let graph = &self.program.graph;
        let inst = &graph[id];
        // Only a branch, an Upsilon and a flush can want an operand unboxed, and each has just one.
        if let [operand] = operands
            && graph.operand_repr(inst, 0).is_some_and(|repr| !repr.holds(operand))
        {
            return Err(Stop::Unsafe.into());
        }
        let mut result = Value::UNDEFINED;
        match control {
            Control::Constant | Control::Descriptor | Control::Phi => result = self.value(id),
            Control::EntryValue => {
                result = self.entry.get(*inst.data.index() as usize).cloned().ok_or(Stop::Unsafe)?;
            }
            Control::GetLocal | Control::LocalPhi => result = self.variables[*inst.data.variable()].clone(),
            Control::SetLocal => self.variables[*inst.data.variable()] = operands[0].clone(),
            Control::Upsilon => self.sent.push((*inst.data.phi(), operands[0].clone())),
            Control::Catch => result = self.exception.take().ok_or(Stop::Unsafe)?,
            Control::Count | Control::Jump => {}
            Control::Poll => {
                let outcome =
                    if inst.opcode.info().frees { self.realm.poll() } else { self.realm.check_interrupt() };
                outcome.map_err(|throw| Exit::Finished(Err(throw)))?;
            }
            Control::Branch => return Ok((result, usize::from(!operands[0].is_truthy()))),
            Control::EntrySwitch => return Ok((result, usize::from(self.way_in != Entry::Call))),
            Control::Return => return Err(Exit::Finished(Ok(operands[0].clone()))),
            Control::Throw => {
                let throw = Throw::exception(operands[0].clone()).at(self.code_at(id), inst.site.pc);
                return Err(Exit::Finished(Err(throw)));
            }
            Control::Bailout => return Err(Stop::BailsOut.into()),
            Control::Generic => return self.generic(id, *inst.data.operation(), operands),
        }
        Ok((result, 0))
    }

    fn generic(
        &mut self,
        id: ValueId,
        operation: Operation,
        operands: &[Value],
    ) -> Result<(Value, usize), Exit> {
        let graph = &self.program.graph;
        let inst = &graph[id];
        let inlined = graph.visible_call_chain(inst.site).count() as u32 - 1;
        self.realm.depth.update(|depth| depth + inlined);
        let outcome =
            self.realm.operate(self.code_at(id), inst.site.pc, operation, operands).map_err(|throw| {
                let (code, pc) = graph.visible_position(inst.site);
                throw.raised_at(code, pc)
            });
        self.realm.depth.update(|depth| depth - inlined);
        assumptions::check_generic(graph.function_of(inst.site.frame), operation, operands, &outcome)?;
        match outcome {
            Ok(result) => Ok((result, 0)),
            Err(throw) if inst.ends_block() && throw.catchable().is_some() => {
                self.exception = throw.catchable().cloned();
                Ok((Value::UNDEFINED, 1))
            }
            Err(throw) => Err(Exit::Finished(Err(throw))),
        }
    }

    fn code_at(&self, id: ValueId) -> &Rc<crate::runtime::Code> {
        let graph = &self.program.graph;
        graph.linkage.live_code(graph.frames[graph[id].site.frame].function)
    }

    fn leave(&self, at: ValueId, exit: Exit) -> Outcome {
        let graph = &self.program.graph;
        let broken = |what: String| {
            Outcome::Broken(format!(
                "`{}` in `{}` {what}",
                graph.summary(at),
                graph.function_of(Graph::root()).name
            ))
        };
        match (exit, graph[at].resume) {
            (Exit::Finished(result), _) => Outcome::Finished(result),
            (Exit::Stopped(Stop::BailsOut), Some(resume)) => {
                let slot = |slot| match slot {
                    Slot::Variable(variable) => self.variables[variable].clone(),
                    Slot::Value(value) => self.values[value].clone(),
                    Slot::OptimizedOut => Value::OPTIMIZED_OUT,
                };
                rebuild_frames(self.realm, graph, resume, slot)
                    .map_or_else(broken, |frames| Outcome::BailedOut { at, frames })
            }
            (Exit::Mistyped(value), _) => {
                broken(format!("gave a value of kind {}, and is declared {}", value.kind(), graph[at].ty))
            }
            (Exit::FalseAssumption(row), _) => {
                broken(format!("showed that the validator wrongly assumes this: {}", row.statement()))
            }
            (Exit::Stopped(_), _) => {
                let kinds: Vec<String> =
                    graph[at].args.iter().map(|arg| self.value(*arg).kind().to_string()).collect();
                broken(format!("was not safe to run, with operands of kinds [{}]", kinds.join(", ")))
            }
        }
    }
}
