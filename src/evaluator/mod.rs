//! Runs a graph of any stage, one instruction at a time, on real values.
//!
//! It checks everything that native code takes on trust: representations, declared types, what each
//! opcode needs, and post-conditions. Rust keeps its reference counts, so `retain` and `release` do nothing.

mod bailout;
mod memory;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

pub use bailout::rebuild_frames;

use crate::ir::{BlockId, Data, Graph, Opcode, Region, Slot, Stop, Type, ValueId, Variable};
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
}

impl Program {
    /// The graph must pass the structural verifier, and have a live linkage.
    pub fn new(graph: Graph) -> Program {
        let resolved = graph.insts.keys().map(|_| OnceCell::new()).collect();
        Program { graph, resolved, arithmetic: Cell::new(0) }
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// How many unboxed arithmetic instructions have run since this was last asked.
    pub fn take_arithmetic_count(&self) -> u64 {
        self.arithmetic.take()
    }

    /// `entry` is the locals that a call fills, or all the slots of a frame for an OSR graph.
    pub fn run(&self, realm: &Realm, entry: &[Value]) -> Outcome {
        self.run_watching(realm, entry, &mut |_| false)
    }

    /// Calls `watch` before each instruction. If it returns true for one that may bail out, that one does.
    pub fn run_watching(
        &self,
        realm: &Realm,
        entry: &[Value],
        watch: &mut dyn FnMut(ValueId) -> bool,
    ) -> Outcome {
        let mut values = SecondaryMap::with_default(Value::UNDEFINED);
        values.resize(self.graph.insts.len());
        let variables = SecondaryMap::with_default(Value::OPTIMIZED_OUT);
        let mut frame =
            Frame { program: self, realm, entry, values, variables, sent: Vec::new(), exception: None };
        let mut block = self.graph.start;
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
}

impl From<Stop> for Exit {
    fn from(stop: Stop) -> Exit {
        Exit::Stopped(stop)
    }
}

struct Frame<'a> {
    program: &'a Program,
    realm: &'a Realm,
    entry: &'a [Value],
    values: SecondaryMap<ValueId, Value>,
    variables: SecondaryMap<Variable, Value>,
    /// What Upsilons have sent to the next block's phis.
    sent: Vec<(ValueId, Value)>,
    exception: Option<Value>,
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
        let inst = &graph[id];
        let mut operands: SmallVec<[Value; 4]> = SmallVec::new();
        inst.args.iter().for_each(|arg| operands.push(self.value(*arg)));
        let info = inst.opcode.info();
        let is_pure = !info.pinned && info.reads == Region::Nothing && inst.opcode != Opcode::GuardStack;
        let fits = |(index, operand)| graph.operand_repr(inst, index).is_none_or(|repr| repr.holds(operand));
        // `compute` checks its own operands.
        if !is_pure && inst.opcode != Opcode::Generic && !operands.iter().enumerate().all(fits) {
            return Err(Stop::Unsafe.into());
        }
        let mut edge = 0;
        let result = match (inst.opcode, &inst.data) {
            (Opcode::Argument | Opcode::OsrValue, Data::Index(slot)) => {
                self.entry.get(*slot as usize).cloned().ok_or(Stop::Unsafe)?
            }
            (Opcode::GetLocal | Opcode::LocalPhi, Data::Variable(variable)) => {
                self.variables[*variable].clone()
            }
            (Opcode::SetLocal, Data::Variable(variable)) => {
                std::mem::replace(&mut self.variables[*variable], operands[0].clone())
            }
            (Opcode::Phi, _) => self.values[id].clone(),
            (Opcode::Upsilon, Data::Phi(phi)) => {
                self.sent.push((*phi, operands[0].clone()));
                return Ok(None);
            }
            (Opcode::Copy, _) => operands[0].clone(),
            (Opcode::Catch, _) => self.exception.take().ok_or(Stop::Unsafe)?,
            (Opcode::Nop | Opcode::Retain | Opcode::Release | Opcode::Jump, _) => Value::UNDEFINED,
            (Opcode::Poll, _) => {
                self.realm.poll().map(|()| Value::UNDEFINED).map_err(|throw| Exit::Finished(Err(throw)))?
            }
            (Opcode::Branch, _) => {
                edge = usize::from(!operands[0].is_truthy());
                Value::UNDEFINED
            }
            (Opcode::Return, _) => return Err(Exit::Finished(Ok(operands[0].clone()))),
            (Opcode::Throw, _) => {
                return Err(Exit::Finished(Err(
                    Throw::exception(operands[0].clone()).at(self.code_at(id), inst.site.pc)
                )));
            }
            (Opcode::Bailout, _) => return Err(Stop::BailsOut.into()),
            (Opcode::Generic, Data::Operation(operation)) => {
                let inlined = graph.call_chain(inst.site).count() as u32 - 1;
                self.realm.depth.update(|depth| depth + inlined);
                let outcome = self.realm.operate(self.code_at(id), inst.site.pc, *operation, &operands);
                self.realm.depth.update(|depth| depth - inlined);
                match outcome {
                    Ok(result) => result,
                    Err(throw) if inst.ends_block() && throw.catchable().is_some() => {
                        self.exception = throw.catchable().cloned();
                        return Ok(Some(inst.successors[1]));
                    }
                    Err(throw) => return Err(Exit::Finished(Err(throw))),
                }
            }
            _ if is_pure || inst.opcode == Opcode::Pin => graph.compute(id, &operands)?,
            _ => self.access_memory(id, &operands)?,
        };
        self.program.arithmetic.update(|count| count + u64::from(info.arithmetic));
        if graph.has_result(id) {
            if !has_type(&result, inst.ty) {
                return Err(Exit::Mistyped(result));
            }
            self.values[id] = result;
        }
        Ok(inst.successors.get(edge).copied())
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
                bailout::rebuild(graph, resume, slot)
                    .map_or_else(broken, |frames| Outcome::BailedOut { at, frames })
            }
            (Exit::Mistyped(value), _) => {
                broken(format!("gave a value of kind {}, and is declared {}", value.kind(), graph[at].ty))
            }
            (Exit::Stopped(_), _) => {
                let kinds: Vec<String> =
                    graph[at].args.iter().map(|arg| self.value(*arg).kind().to_string()).collect();
                broken(format!("was not safe to run, with operands of kinds [{}]", kinds.join(", ")))
            }
        }
    }
}
