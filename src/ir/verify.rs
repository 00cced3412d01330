//! The structural verifier. It knows nothing of meaning. Its invariants, for reachable blocks:
//!
//! 1. A block is phis, then instructions, then one terminator with the right number of successors.
//!    An instruction is in one block at most, and constants and recover expressions are in none.
//! 2. Nothing leads to the start block. No edge is critical. A block where paths merge has a resume
//!    point. No loop header is pending, and each has a back edge.
//! 3. A block starts with `catch` exactly when it is a generic operation's second successor.
//! 4. An instruction has the data and operands that its opcode asks for, a site that its function can
//!    reach, and a resume point if it may bail out. Entry values are read in the start block,
//!    or, with two entries, before those meet.
//! 5. Every operand, slot, claim and release is defined on all paths to its use.
//! 6. A resume point has one slot for each of its frame's, and one caller for each inlined call.
//! 7. Each predecessor of a phi's block has one Upsilon for it, and no other block has any.
//! 8. After CPS each variable is flushed, in a format that has no count. Counting comes only once the
//!    graph is counted.
//! 9. Once converted, every operand has the representation that its use wants. So a float32 meets a
//!    double operation only through a conversion: float32 coherency.
//! 10. With two entries, the start block only reads the callee, and ends with the one `entry_switch`.
//! 11. Once threaded, each read of a variable is linked to just what it sees: see `variables.rs`.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::variables::check_links;
use super::{
    BlockId, BlockKind, Cfg, Claim, Data, Entry, Form, Graph, Inst, Opcode, Region, Repr, ResumeId, Site,
    Slot, Slots, ValueId, Variable,
};
use crate::bytecode::{Local, Op, Operation};

/// Where in a graph something is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// At the start of a block, or in the block as a whole.
    Block(BlockId),
    /// At an instruction.
    Inst(ValueId),
}

/// A structural rule that a graph breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct VerifyError {
    /// Where.
    pub place: Place,
    /// Which rule, and how.
    pub message: String,
}

type Check = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)*));
        }
    };
}

/// Before the instruction with this index.
type Point = (BlockId, usize);

struct Verifier<'a> {
    graph: &'a Graph,
    cfg: Cfg,
    /// The first point at which each instruction has run.
    defined: SecondaryMap<ValueId, Option<Point>>,
}

/// The last row that was checked, at a point that dominates this one, for each depth of inlining. What was
/// defined there is defined here, so only the hints need checking.
type CheckedRows = SmallVec<[Slots; 2]>;

/// Checks the graph's structure, and says nothing of its meaning. Gives the first rule that it breaks.
pub fn verify(graph: &Graph) -> Result<(), VerifyError> {
    let mut verifier = Verifier { graph, cfg: Cfg::new(graph), defined: graph.value_map() };
    let order = verifier.cfg.order().to_vec();
    let in_block = |block: BlockId| {
        move |message| VerifyError { place: Place::Block(block), message: format!("{block}: {message}") }
    };
    let in_inst = |id: ValueId| {
        move |message| VerifyError {
            place: Place::Inst(id),
            message: format!("`{}`: {message}", graph.summary(id)),
        }
    };
    verifier.frames().and_then(|()| verifier.entries_and_formats()).map_err(in_block(graph.start))?;
    for &block in &order {
        verifier.layout(block).map_err(in_block(block))?;
        for &id in &graph[block].insts {
            verifier.signature(&graph[id]).map_err(in_inst(id))?;
        }
    }
    // In this order a value's representation is asked for only once its definition has been checked.
    let mut rows_at_end: SecondaryMap<BlockId, CheckedRows> = graph.block_map();
    for &block in &order {
        let dominator = verifier.cfg.immediate_dominator(block);
        let mut rows = dominator.map(|dominator| rows_at_end[dominator].clone()).unwrap_or_default();
        verifier.head(block, &mut rows).map_err(in_block(block))?;
        if graph.form == Form::Threaded {
            check_links(graph, &verifier.cfg, block).map_err(in_block(block))?;
        }
        for (index, &id) in graph[block].insts.iter().enumerate() {
            verifier.uses(&graph[id], (block, index), &mut rows).map_err(in_inst(id))?;
        }
        rows_at_end[block] = rows;
    }
    Ok(())
}

impl Verifier<'_> {
    fn frames(&self) -> Check {
        let graph = self.graph;
        for (id, frame) in &graph.frames {
            let Some(call) = frame.caller else {
                require!(id == Graph::root(), "{id} has no caller");
                continue;
            };
            require!(call.frame < id, "{id} is called from a later frame");
            self.site(call)?;
            let op = graph.function_of(call.frame).code[call.pc as usize];
            use Operation::*;
            require!(
                matches!(
                    op,
                    Op::Do(Call(_) | CallWithList | Construct(_) | ConstructForwarding | GetProperty(_))
                ),
                "{id} is inlined at no call"
            );
        }
        Ok(())
    }

    fn entries_and_formats(&self) -> Check {
        let graph = self.graph;
        if let Some(pc) = graph.entry.osr_pc() {
            self.site(Site { frame: Graph::root(), pc })?;
        }
        if let Entry::Both(_) = graph.entry {
            let reads_callee =
                |inst: &Inst| inst.opcode == Opcode::OsrValue && inst.data == Data::Index(Local::CALLEE.0);
            let is_bare = graph[graph.start].insts.split_last().is_some_and(|(last, rest)| {
                graph[*last].opcode == Opcode::EntrySwitch && rest.iter().all(|id| reads_callee(&graph[*id]))
            });
            require!(is_bare, "with two entries, it may only read the callee before its `entry_switch`");
        }
        for (variable, &format) in &graph.flush_formats {
            require!(graph.form >= Form::Ssa, "{variable} is flushed in CPS");
            require!(format != Repr::Boxed, "{variable} is flushed as boxed, and the frame keeps no counts");
        }
        Ok(())
    }

    fn allows(&self, variable: Variable) -> bool {
        self.graph.form < Form::Ssa || self.graph.flush_format(variable).is_some()
    }

    /// How many slots the frame has before the instruction at the site.
    fn site(&self, Site { frame, pc }: Site) -> Result<usize, String> {
        let function = self.graph.function_of(frame);
        let flow = self.graph.linkage.flow(self.graph.frames[frame].function);
        let depth = ((pc as usize) < function.code.len()).then(|| flow.depth(pc)).flatten();
        let depth = depth.ok_or_else(|| format!("the function of {frame} never reaches pc {pc}"))?;
        Ok((function.locals + depth) as usize)
    }

    fn layout(&mut self, block: BlockId) -> Check {
        let graph = self.graph;
        let (insts, kind, predecessors) =
            (&graph[block].insts, graph[block].kind, self.cfg.predecessors(block));
        require!(insts.last().is_some_and(|last| graph[*last].ends_block()), "the block has no terminator");
        require!(block != graph.start || predecessors.is_empty(), "an edge leads to the start block");
        require!(
            !matches!(kind, BlockKind::PendingLoopHeader | BlockKind::Dead),
            "a reachable block is {kind:?}"
        );
        require!(kind != BlockKind::LoopHeader || predecessors.len() > 1, "the loop header has no back edge");
        let phis = graph.phis(block).count();
        require!(phis == 0 || graph.entry_of(block).is_none(), "an entry's block has a phi");
        if predecessors.len() > 1 || phis > 0 {
            let jumps = |from: &BlockId| graph.successors(*from).len() == 1;
            require!(
                block != graph.start && predecessors.iter().all(jumps),
                "an edge into the block is critical"
            );
            require!(
                predecessors.len() == 1 || graph[block].resume.is_some(),
                "paths merge with no resume point"
            );
        }
        let catches = predecessors.iter().filter_map(|from| graph.terminator(*from)).any(|last| {
            graph[last].opcode == Opcode::Generic && graph[last].successors.get(1) == Some(&block)
        });
        for (index, &id) in insts.iter().enumerate() {
            let inst = &graph[id];
            require!(
                !matches!(inst.opcode, Opcode::Constant | Opcode::VirtualObject) && !inst.recover,
                "{id} belongs in no block"
            );
            require!(index + 1 == insts.len() || !inst.ends_block(), "a terminator is not last");
            require!(index < phis || !inst.opcode.is_phi(), "the phi {id} is not at the start");
            require!(
                (inst.opcode == Opcode::Catch) == (catches && index == 0),
                "`catch` is missing or misplaced"
            );
            let point = inst.successors.first().map_or((block, index + 1), |normal| (*normal, 0));
            require!(self.defined[id].replace(point).is_none(), "{id} is placed twice");
        }
        Ok(())
    }

    fn signature(&self, inst: &Inst) -> Check {
        let (graph, info) = (self.graph, inst.opcode.info());
        self.site(inst.site)?;
        require!(inst.data.kind() == info.data, "it needs {:?} data", info.data);
        let function = graph.function_of(inst.site.frame);
        let operands = match (inst.opcode, &inst.data) {
            (_, Data::Operation(operation)) => {
                let named = operation.string_operand().is_none_or(|name| function.string(name).is_some());
                require!(named, "its function has no such string");
                operation.operand_count()
            }
            (Opcode::NewClosure, Data::Index(child)) => {
                function.children.get(*child as usize).ok_or("its function has no such child")?.captures
                    as usize
            }
            (Opcode::GetLocal | Opcode::LocalPhi, _) if graph.form == Form::Threaded => inst.args.len(),
            (Opcode::VirtualObject, Data::Shape(shape)) => {
                graph
                    .linkage
                    .shapes_leading_to(*shape)
                    .ok_or("its shape is not known to come from an empty one")?
                    .len()
                    - 1
            }
            _ if info.second_result_of.is_some() => {
                let source = inst.args.first().map(|source| graph[*source].opcode);
                require!(source == info.second_result_of, "its operand has no such result");
                1
            }
            _ if info.variadic => inst.args.len(),
            _ => info.operands.len(),
        };
        require!(inst.args.len() == operands, "it needs {operands} operands");
        let successors = info.successors.unwrap_or(if inst.opcode == Opcode::Generic && inst.ends_block() {
            2
        } else {
            0
        });
        require!(inst.successors.len() == successors, "it needs {successors} successors");
        require!(inst.resume.is_some() || !inst.may_bail_out(), "it may bail out, and has no resume point");
        let form_allows = match inst.opcode {
            Opcode::GetLocal | Opcode::SetLocal | Opcode::LocalPhi => {
                self.allows(*inst.data.variable()) && inst.releases.is_empty()
            }
            Opcode::Retain | Opcode::Release => graph.form == Form::Counted,
            _ => graph.form == Form::Counted || inst.releases.is_empty(),
        };
        require!(form_allows, "it has no place in a graph of form {:?}", graph.form);
        require!(
            inst.releases.is_empty() || info.unwinds || inst.may_bail_out(),
            "it has no way out to release on"
        );
        require!(
            !inst.borrows || inst.opcode == Opcode::Phi && graph.form == Form::Counted,
            "only a phi of a counted graph is borrowed"
        );
        require!(self.data_is_valid(inst), "its data does not suit it");
        Ok(())
    }

    fn data_is_valid(&self, inst: &Inst) -> bool {
        let graph = self.graph;
        match (inst.opcode, &inst.data) {
            (_, Data::Intrinsic(intrinsic)) => intrinsic.math_arity() == Some(inst.args.len()),
            (Opcode::LoadTyped | Opcode::StoreTyped, Data::Class(class)) => class.element_size().is_some(),
            (Opcode::AddSlot, Data::Shape(shape)) => graph.linkage.shape(*shape).transition.is_some(),
            (_, Data::Phi(phi)) => {
                graph[*phi].opcode == Opcode::Phi && matches!(graph[*phi].data, Data::Repr(_))
            }
            (_, Data::Shapes(shapes)) => !shapes.is_empty(),
            _ => true,
        }
    }

    /// Whether an instruction that is about the way in is where that is known, and suits it.
    fn suits_entry(&self, inst: &Inst, block: BlockId) -> bool {
        let graph = self.graph;
        let way = match inst.opcode {
            Opcode::Argument => Entry::Call,
            Opcode::OsrValue => graph.entry.osr_pc().map_or(Entry::Call, Entry::Osr),
            opcode => {
                return opcode != Opcode::EntrySwitch
                    || (block == graph.start && graph.entry.ways_in().len() == 2);
            }
        };
        let is_in_place = match graph.entry {
            Entry::Both(_) if block == graph.start => true,
            Entry::Both(_) => {
                self.cfg.dominates(graph.successors(graph.start)[usize::from(way != Entry::Call)], block)
            }
            only => {
                block == graph.start
                    && only == way
                    && (way == Entry::Call) == (inst.opcode == Opcode::Argument)
            }
        };
        is_in_place && *inst.data.index() < graph.entry_slots(way)
    }

    fn head(&self, block: BlockId, rows: &mut CheckedRows) -> Check {
        let graph = self.graph;
        let point = (block, graph.phis(block).count());
        if let Some(resume) = graph[block].resume {
            self.resume(resume, point, rows)?;
        }
        for &claim in &graph[block].claims {
            match claim {
                Claim::Range { value, .. } => self.operand(value, point)?,
                Claim::Same { phi, value } => {
                    require!(self.is_phi_of(phi, block), "{phi} is no phi of this block");
                    self.operand(value, (block, 0))?;
                }
                Claim::Rounds { phi, number } => {
                    require!(self.is_phi_of(phi, block), "{phi} is no phi of this block");
                    self.operand(number, point)?;
                }
                Claim::Holds(value) => {
                    let reads = graph[value].opcode.info().reads != Region::Nothing;
                    require!(
                        reads && self.has_run(value, (block, 0)),
                        "{value} is no earlier read of the heap"
                    );
                }
            }
        }
        let mut fed: SmallVec<[ValueId; 16]> = graph[block]
            .insts
            .iter()
            .filter_map(|id| match graph[*id].data {
                Data::Phi(phi) => Some(phi),
                _ => None,
            })
            .collect();
        let next = graph.successors(block).iter().flat_map(|next| graph.phis(*next));
        let mut hungry: SmallVec<[ValueId; 16]> =
            next.filter(|phi| graph[*phi].opcode == Opcode::Phi).collect();
        fed.sort_unstable();
        hungry.sort_unstable();
        require!(fed == hungry, "its Upsilons feed {fed:?}, but the phis that follow are {hungry:?}");
        Ok(())
    }

    fn uses(&self, inst: &Inst, point: Point, rows: &mut CheckedRows) -> Check {
        let graph = self.graph;
        require!(
            self.suits_entry(inst, point.0),
            "it is outside the start block, or else the blocks of its own entry"
        );
        let operands = if inst.reads_variable() { &[] } else { &inst.args[..] };
        for &value in operands.iter().chain(&inst.releases) {
            self.operand(value, point)?;
        }
        for (index, &arg) in inst.args.iter().enumerate().filter(|_| graph.form >= Form::Converted) {
            let Some(wanted) = graph.operand_repr(inst, index) else { continue };
            let fits =
                graph.as_constant(arg).map_or(graph.repr(arg) == wanted, |constant| constant.fits(wanted));
            require!(fits, "{} is {:?} where {wanted:?} is wanted", graph.spell_value(arg), graph.repr(arg));
        }
        inst.resume.map_or(Ok(()), |resume| self.resume(resume, point, rows))
    }

    fn is_phi_of(&self, phi: ValueId, block: BlockId) -> bool {
        self.graph[phi].opcode.is_phi() && self.defined[phi].is_some_and(|(home, _)| home == block)
    }

    fn has_run(&self, value: ValueId, (block, index): Point) -> bool {
        self.defined[value].is_some_and(|(home, from)| {
            if home == block { from <= index } else { self.cfg.dominates(home, block) }
        })
    }

    fn operand(&self, value: ValueId, point: Point) -> Check {
        let inst = &self.graph[value];
        if inst.opcode == Opcode::Constant {
            let is_honest = matches!(&inst.data, Data::Constant(constant) if constant.ty() == inst.ty && constant.is_canonical());
            require!(
                is_honest && !inst.recover,
                "the constant {value} is malformed, or is not of its declared type"
            );
        } else {
            require!(self.has_run(value, point), "{value} is not defined on every path to here");
            require!(self.graph.has_result(value), "{value} has no result");
        }
        Ok(())
    }

    fn resume(&self, innermost: ResumeId, point: Point, rows: &mut CheckedRows) -> Check {
        let graph = self.graph;
        let depth = graph.call_chain(graph[innermost].site).count();
        rows.resize(rows.len().max(depth), Slots::default());
        let mut next = Some(innermost);
        for (level, site) in graph.call_chain(graph[innermost].site).enumerate() {
            let id = next.ok_or_else(|| format!("{innermost} lacks a caller"))?;
            let resume = &graph[id];
            require!(resume.site == site, "{id} is not at the call that was inlined");
            let mut slots = self.site(site)?;
            if level > 0 {
                slots -= graph.function_of(site.frame).code[site.pc as usize].stack_effect().0;
            }
            require!(resume.slots.len() == slots, "{id} needs {slots} slots");
            require!(
                resume.known.iter().all(|(slot, _)| (*slot as usize) < slots),
                "{id} knows of a slot that it lacks"
            );
            let earlier = std::mem::replace(&mut rows[depth - 1 - level], resume.slots.clone());
            for (_, slot) in resume.slots.hints(&earlier) {
                match slot {
                    Slot::Value(value) if graph[value].recover => self.recover(value, point)?,
                    Slot::Value(value) => self.operand(value, point)?,
                    Slot::Variable(variable) if !self.allows(variable) => {
                        return Err(format!("{id} names {variable}"));
                    }
                    Slot::Variable(_) | Slot::OptimizedOut => {}
                }
            }
            next = resume.caller;
        }
        require!(next.is_none(), "{innermost} has too many callers");
        Ok(())
    }

    fn recover(&self, root: ValueId, point: Point) -> Check {
        let graph = self.graph;
        let order = graph.recover_order(root);
        let mut computed = FxHashSet::default();
        for id in order {
            let (inst, info) = (&graph[id], graph[id].opcode.info());
            self.signature(inst)?;
            let pure =
                !info.pinned && info.reads == Region::Nothing && !inst.may_bail_out() && graph.has_result(id);
            require!(
                inst.is_descriptor() || (pure && !info.passes_through),
                "{id} cannot be a recover expression"
            );
            for &arg in &inst.args {
                if graph[arg].is_descriptor() {
                    require!(inst.is_descriptor(), "{id} computes with {arg}, which is only described");
                } else if graph[arg].recover {
                    require!(computed.contains(&arg), "{arg} is recovered from itself");
                } else {
                    self.operand(arg, point)?;
                }
            }
            if inst.is_descriptor() {
                require!(inst.ty == graph.infer_type(inst), "{id} is not of its declared type");
            }
            computed.insert(id);
        }
        Ok(())
    }
}
