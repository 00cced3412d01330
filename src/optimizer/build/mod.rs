//! `build`: turns bytecode and its profile into a CPS graph that speculates.
//!
//! It steps the frame-state tracker through the bytecode. Where the profile shows a common case, it
//! guards for that case and emits plain instructions. Anything else is one `generic`.
//!
//! ```text
//! GetLocal 3         v1 = get_local(x3) : any
//! Push 1             v2 = guard_type(int32) v1 else r0 type
//! Add                v3 = add_i32(overflow) v2, 1 else r0 overflow
//! SetLocal 3         set_local(x3) v3
//! ```
//!
//! | File | Job |
//! |---|---|
//! | `plan` | The order of the bytecode's blocks, and its loops |
//! | `entry`, `control`, `merge` | Entries, branches and exceptions, merges and loop headers |
//! | `slots`, `guards` | Reading and writing the frame; resume points and guesses |
//! | `predictions` | What a value is likely to be, by where it comes from |
//! | `operations` | Which specialization to try, and the small ones |
//! | `arithmetic`, `comparisons`, `properties`, `elements`, `intrinsics`, `calls`, `methods`, `array_methods`, `constructors`, `instances` | The large ones |

mod arithmetic;
mod array_methods;
mod calls;
mod comparisons;
mod constructors;
mod control;
mod elements;
mod entry;
mod guards;
mod instances;
mod intrinsics;
mod merge;
mod methods;
mod operations;
mod plan;
mod predictions;
mod properties;
mod slots;

pub use calls::InliningDecision;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::plan::{Plan, Rank};
use self::predictions::{GuardedShapes, Predictions};
use super::tracker::{Fact, Tracker};
use super::{Cancelled, Context, Request, budget};
use crate::bytecode::{Function, Pc};
use crate::ir::{
    BlockId, BlockKind, Cfg, Constant, Data, Entry, Form, FrameId, FunctionId, Graph, Inst, Linkage, Opcode,
    ResumeId, Site, ValueId,
};
use crate::runtime::{self, Code};

pub fn build(request: &Request, context: &Context) -> Result<(Graph, Vec<InliningDecision>), Cancelled> {
    budget::check_bytecode(&request.code.function)?;
    let (entry, plan) = choose_entry(request);
    let graph = Graph::new(Linkage::new(&request.code), entry, Form::Cps);
    let mut builder = Builder {
        request,
        context,
        path: Path { block: graph.start, ..Path::ended() },
        graph,
        frame: Activation::new(Graph::root(), request.code.clone(), Rc::new(plan), 0),
        callers: Vec::new(),
        plans: FxHashMap::default(),
        inlined_size: 0,
        decisions: Vec::new(),
        predictions: Predictions::default(),
    };
    let entrances = builder.enter();
    builder.build_activation()?;
    for entrance in entrances {
        builder.guard_stack(entrance);
    }
    request.code.inlined_size.set(builder.inlined_size);
    label_loops(&mut builder.graph);
    Ok((builder.graph, builder.decisions))
}

/// A second way into an inner loop would make the loops around it irreducible. A graph that starts at that
/// loop has only natural ones, so it is the faster.
fn choose_entry(request: &Request) -> (Entry, Plan) {
    let planned = |entry| (entry, Plan::new(&request.code, entry, request));
    let Some(osr) = &request.osr else { return planned(Entry::Call) };
    if osr.may_serve_calls {
        let (both, plan) = planned(Entry::Both(osr.pc));
        if plan.is_reducible() {
            return (both, plan);
        }
    }
    planned(Entry::Osr(osr.pc))
}

struct Builder<'a> {
    request: &'a Request<'a>,
    context: &'a Context<'a>,
    graph: Graph,
    path: Path,
    /// The innermost activation.
    frame: Activation,
    /// Those that it is inlined into, outermost first.
    callers: Vec<Activation>,
    plans: FxHashMap<FunctionId, Rc<Plan>>,
    /// How many bytecode instructions have been inlined.
    inlined_size: usize,
    decisions: Vec<InliningDecision>,
    predictions: Predictions,
}

/// A block that has no terminator yet, and the state at its end.
#[derive(Clone)]
struct Path {
    block: BlockId,
    state: Tracker,
    /// It has gone, on purpose, into code that never ran.
    cold: bool,
    /// The resume point that the guards of the instruction at this site share.
    exit: Option<(Site, ResumeId)>,
    shapes: GuardedShapes,
}

impl Path {
    /// What stands in for the current path once that has been ended or put aside.
    fn ended() -> Path {
        use cranelift_entity::packed_option::ReservedValue;
        Path {
            block: BlockId::reserved_value(),
            state: Tracker::default(),
            cold: false,
            exit: None,
            shapes: GuardedShapes::default(),
        }
    }

    /// The value on top of the stack, if one is at hand.
    fn top(&self) -> Option<ValueId> {
        self.state.get(self.state.depth() - 1)?.available
    }
}

/// One function, compiled or inlined, while its bytecode is being walked.
struct Activation {
    id: FrameId,
    code: Rc<Code>,
    plan: Rc<Plan>,
    /// Where its slots start in the tracker's row.
    base: usize,
    rank: Rank,
    pc: Pc,
    /// The callee slot, which nothing ever assigns.
    callee: Option<Fact>,
    /// For each block, the paths that wait for it to be built.
    waiting: Vec<Vec<Path>>,
    headers: FxHashMap<Rank, merge::Header>,
    /// The paths that have returned, each with the result on its caller's stack.
    returns: Vec<Path>,
    /// It is one of several callees of its call, or is inlined into one.
    is_alternative: bool,
    /// The next resume point is made from this one, and from what has changed since this state.
    last_resume: Option<(ResumeId, Tracker)>,
}

impl Activation {
    fn new(id: FrameId, code: Rc<Code>, plan: Rc<Plan>, base: usize) -> Activation {
        Activation {
            id,
            code,
            base,
            rank: 0,
            pc: plan.nodes[0].pcs.start,
            callee: None,
            waiting: vec![Vec::new(); plan.nodes.len()],
            headers: FxHashMap::default(),
            returns: Vec::new(),
            is_alternative: false,
            last_resume: None,
            plan,
        }
    }

    fn function(&self) -> &Function {
        &self.code.function
    }

    fn site(&self) -> Site {
        Site { frame: self.id, pc: self.pc }
    }

    /// Where its stack starts in the tracker's row.
    fn stack_base(&self) -> usize {
        self.base + self.function().locals as usize
    }
}

/// Whether the current path goes on to the next instruction.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    FallsThrough,
    Ended,
}

impl Builder<'_> {
    /// The profile of the current instruction.
    fn seen(&self) -> &runtime::Site {
        self.frame.code.site(self.frame.pc)
    }

    fn emit_with(&mut self, opcode: Opcode, data: Data, operands: &[ValueId]) -> ValueId {
        self.append(Inst::new(opcode, data, operands, self.frame.site()))
    }

    fn append(&mut self, inst: Inst) -> ValueId {
        let id = self.graph.append(self.path.block, inst);
        self.path.state.apply(&self.graph, id);
        self.predictions.follow(&self.graph, id);
        self.path.shapes.follow(&self.graph, id);
        id
    }

    fn emit(&mut self, opcode: Opcode, operands: &[ValueId]) -> ValueId {
        self.emit_with(opcode, Data::None, operands)
    }

    fn int(&mut self, int: i32) -> ValueId {
        self.graph.constant(Constant::number(int))
    }

    fn undefined(&mut self) -> ValueId {
        self.graph.constant(Constant::UNDEFINED)
    }

    fn take_path(&mut self) -> Path {
        std::mem::replace(&mut self.path, Path::ended())
    }
}

/// Pruning may have taken a header's back edges, or moved the head of an irreducible cycle.
fn label_loops(graph: &mut Graph) {
    let cfg = Cfg::new(graph);
    for (id, block) in &mut graph.blocks {
        if !cfg.is_reachable(id) {
            block.kind = BlockKind::Dead;
        } else if cfg.is_cycle_head(id) {
            block.kind = BlockKind::LoopHeader;
        } else if matches!(block.kind, BlockKind::LoopHeader | BlockKind::PendingLoopHeader) {
            block.kind = BlockKind::Normal;
        }
    }
    for &id in cfg.order() {
        let leads_to_loop =
            graph.successors(id).iter().any(|next| graph[*next].kind == BlockKind::LoopHeader);
        if graph[id].kind == BlockKind::Preheader && !leads_to_loop {
            graph[id].kind = BlockKind::Normal;
        }
    }
}
