//! The simple compiler, whose graph is the specification that optimized graphs are held to.
//!
//! It walks the bytecode with a row of slots. Every value is boxed, every operation is generic, and
//! every bytecode instruction becomes an instruction whose resume point is the row before it. Where
//! paths merge, each live slot that may differ gets a phi. It reads no profile, and shares no code with the
//! optimizer but the bytecode's liveness. A mistake in that could not go unseen: a dead slot cannot be read.
//!
//! ```text
//! GetLocal 3         v4 = copy v3              at [v0, v1, v2, v3]
//! Push 1             v5 = copy 1               at [v0, v1, v2, v3, v4]
//! Add                v6 = generic(Add) v4, v5  at [v0, v1, v2, v3, v4, v5]
//! SetLocal 3         nop                       at [v0, v1, v2, v3, v6]
//! ```
//!
//! No value is ever in two slots at once, so the graph can be started at any pc from any slots.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::bytecode::{Flow, Function, Liveness, Local, Op, Pc};
use crate::ir::{
    BlockId, BlockKind, Constant, Data, Entry, Form, Graph, Inst, Linkage, Opcode, Repr, Resume, ResumeId,
    Site, Slot, Slots, ValueId,
};

/// Compiles the first function of `linkage`, which must be verified bytecode.
pub fn compile(linkage: Linkage) -> Graph {
    let mut graph = Graph::new(linkage, Entry::Call, Form::Converted);
    let function = graph.function_of(Graph::root()).clone();
    graph.insts.reserve(3 * function.code.len());
    graph.resumes.reserve(function.code.len() + function.code.len() / 8);
    let flow = graph.linkage.flow(graph.frames[Graph::root()].function).clone();
    let edges_into = count_edges(&function, &flow);
    let mut compiler = Compiler {
        graph,
        function: &function,
        flow,
        liveness: Liveness::of(&function),
        edges_into,
        merges: FxHashMap::default(),
        waiting: BTreeMap::new(),
    };
    compiler.enter();
    // In this order, most merges are reached by all their edges before they are compiled.
    while let Some((pc, mut paths)) = compiler.waiting.pop_first() {
        let path =
            if compiler.edges_into[pc as usize] == 1 { paths.remove(0) } else { compiler.merge(pc, paths) };
        compiler.compile_op(path);
    }
    compiler.graph
}

/// How many ways there are to get to each pc.
fn count_edges(function: &Function, flow: &Flow) -> Vec<u32> {
    let mut edges = vec![0; function.code.len()];
    edges[0] = 1;
    for (pc, op) in (0..).zip(&function.code).filter(|(pc, _)| flow.depth(*pc).is_some()) {
        for target in [op.falls_through().then_some(pc + 1), op.jump_target(), flow.catch_target(pc)]
            .into_iter()
            .flatten()
        {
            edges[target as usize] += 1;
        }
    }
    edges
}

/// An open block, about to run the instruction at `pc` with these slots.
#[derive(Clone)]
struct Path {
    block: BlockId,
    pc: Pc,
    slots: Slots,
}

impl Path {
    fn site(&self) -> Site {
        Site { frame: Graph::root(), pc: self.pc }
    }

    fn get(&self, index: usize) -> ValueId {
        let Slot::Value(value) = self.slots.get(index) else { unreachable!("a slot that is read is live") };
        value
    }

    fn push(&mut self, value: ValueId) {
        self.slots.push(Slot::Value(value));
    }

    /// Removes this many values, and gives them in the order they were pushed.
    fn pop(&mut self, count: usize) -> Vec<ValueId> {
        let values = (self.slots.len() - count..self.slots.len()).map(|index| self.get(index)).collect();
        for _ in 0..count {
            self.slots.pop();
        }
        values
    }
}

struct Compiler<'a> {
    graph: Graph,
    function: &'a Function,
    flow: Rc<Flow>,
    edges_into: Vec<u32>,
    liveness: Liveness,
    merges: FxHashMap<Pc, Merge>,
    /// The paths that have come to each pc that is still to be compiled.
    waiting: BTreeMap<Pc, Vec<Path>>,
}

#[derive(Clone)]
struct Merge {
    block: BlockId,
    /// Each with its slot.
    phis: Vec<(usize, ValueId)>,
}

impl Compiler<'_> {
    fn enter(&mut self) {
        let mut path = Path { block: self.graph.start, pc: 0, slots: Slots::default() };
        let undefined = self.graph.constant(Constant::UNDEFINED);
        for local in 0..self.function.locals {
            let value = if local < self.function.entry_locals() {
                self.emit(&path, Opcode::Argument, Data::Index(local), &[])
            } else {
                self.emit(&path, Opcode::Copy, Data::None, &[undefined])
            };
            path.push(value);
        }
        self.go_to(path, 0);
    }

    fn compile_op(&mut self, mut path: Path) {
        let (pc, block) = (path.pc, path.block);
        let (before, first) = (self.resume_point(&path), self.graph[block].insts.len());
        let op = self.function.code[pc as usize];
        if let Some(source) = self.source_of_push(&path, op) {
            let copy = self.emit(&path, Opcode::Copy, Data::None, &[source]);
            path.push(copy);
            self.go_to(path, pc + 1);
        } else {
            let operands = path.pop(op.stack_effect().0);
            self.consume(path, op, operands);
        }
        let first = self.graph[block].insts[first];
        self.graph[first].resume = Some(before);
    }

    /// What an instruction that only pushes is to push.
    fn source_of_push(&mut self, path: &Path, op: Op) -> Option<ValueId> {
        Some(match op {
            Op::Push(literal) => self.graph.constant(Constant::of_literal(literal, self.function)),
            Op::Pick(depth) => path.get(path.slots.len() - 1 - depth as usize),
            Op::GetLocal(local) => path.get(local.index()),
            Op::GetCapture(index) => {
                self.emit(path, Opcode::Capture, Data::Index(index), &[path.get(Local::CALLEE.index())])
            }
            _ => return None,
        })
    }

    fn consume(&mut self, mut path: Path, op: Op, mut operands: Vec<ValueId>) {
        let (next, handler) = (path.pc + 1, self.flow.catch_target(path.pc));
        match op {
            Op::Do(operation) => {
                let result = self.emit(&path, Opcode::Generic, Data::Operation(operation), &operands);
                if let Some(handler) = handler {
                    let [normal, exceptional] = self.fork(result, &path);
                    let exception = self.emit(&exceptional, Opcode::Catch, Data::None, &[]);
                    self.handle(exceptional, exception, handler);
                    path = normal;
                }
                if operation.has_result() {
                    path.push(result);
                }
                self.go_to(path, next);
            }
            Op::JumpIfTrue(target) | Op::JumpIfFalse(target) => {
                let truth = self.emit(&path, Opcode::Truthy, Data::None, &operands);
                let branch = self.emit(&path, Opcode::Branch, Data::None, &[truth]);
                let [if_true, if_false] = self.fork(branch, &path);
                let (taken, not_taken) =
                    if op == Op::JumpIfTrue(target) { (if_true, if_false) } else { (if_false, if_true) };
                self.go_to(taken, target);
                self.go_to(not_taken, next);
            }
            Op::Return => _ = self.emit(&path, Opcode::Return, Data::None, &operands),
            Op::Throw if handler.is_none() => _ = self.emit(&path, Opcode::Throw, Data::None, &operands),
            _ => {
                self.emit(
                    &path,
                    if op == Op::LoopHint { Opcode::Poll } else { Opcode::Nop },
                    Data::None,
                    &[],
                );
                match (op, handler) {
                    (Op::Throw, Some(handler)) => return self.handle(path, operands[0], handler),
                    (Op::SetLocal(local), _) => path.slots.set(local.index(), Slot::Value(operands[0])),
                    (Op::Bury(_), _) => {
                        operands.rotate_right(1);
                        for value in operands {
                            path.push(value);
                        }
                    }
                    _ => {}
                }
                self.go_to(path, op.jump_target().unwrap_or(next));
            }
        }
    }

    /// Ends the path's block with `last`, and opens a block for each of its two edges.
    fn fork(&mut self, last: ValueId, path: &Path) -> [Path; 2] {
        let blocks = [(); 2].map(|()| self.graph.add_block(BlockKind::Normal));
        self.graph[last].successors = blocks.into();
        blocks.map(|block| Path { block, ..path.clone() })
    }

    fn handle(&mut self, mut path: Path, exception: ValueId, handler: Pc) {
        path.pop(path.slots.len() - self.function.locals as usize);
        path.push(exception);
        self.go_to(path, handler);
    }

    fn go_to(&mut self, path: Path, pc: Pc) {
        match self.merges.get(&pc).cloned() {
            Some(merge) => self.jump(&path, &merge),
            None => self.waiting.entry(pc).or_default().push(Path { pc, ..path }),
        }
    }

    /// Each edge brings its own Upsilons, so the block can be compiled before its back edges exist. Then
    /// any slot may differ.
    fn merge(&mut self, pc: Pc, paths: Vec<Path>) -> Path {
        let mut merged =
            Path { block: self.graph.add_block(BlockKind::Normal), pc, slots: paths[0].slots.clone() };
        let mut differing: Vec<usize> = if paths.len() == self.edges_into[pc as usize] as usize {
            paths.windows(2).flat_map(|pair| pair[0].slots.differences(&pair[1].slots)).collect()
        } else {
            (0..merged.slots.len()).collect()
        };
        differing.sort_unstable();
        differing.dedup();
        let mut merge = Merge { block: merged.block, phis: Vec::new() };
        for slot in differing {
            let local = Local(slot as u32);
            if local.0 < self.function.locals && !self.liveness.is_live(pc, local) {
                merged.slots.set(slot, Slot::OptimizedOut);
                continue;
            }
            let phi = self.emit(&merged, Opcode::Phi, Data::Repr(Repr::Boxed), &[]);
            merged.slots.set(slot, Slot::Value(phi));
            merge.phis.push((slot, phi));
        }
        self.graph[merge.block].resume = Some(self.resume_point(&merged));
        for path in &paths {
            self.jump(path, &merge);
        }
        self.merges.insert(pc, merge);
        merged
    }

    fn jump(&mut self, path: &Path, merge: &Merge) {
        for &(slot, phi) in &merge.phis {
            self.emit(path, Opcode::Upsilon, Data::Phi(phi), &[path.get(slot)]);
        }
        let jump = self.emit(path, Opcode::Jump, Data::None, &[]);
        self.graph[jump].successors.push(merge.block);
    }

    fn resume_point(&mut self, path: &Path) -> ResumeId {
        self.graph.resumes.push(Resume {
            site: path.site(),
            slots: path.slots.clone(),
            caller: None,
            known: Vec::new(),
        })
    }

    fn emit(&mut self, path: &Path, opcode: Opcode, data: Data, operands: &[ValueId]) -> ValueId {
        self.graph.append(path.block, Inst::new(opcode, data, operands, path.site()))
    }
}
