//! The graph: arenas of instructions, blocks and resume points.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::hints::SlotRewriter;
use super::signature::{Exits, Ownership};
use super::variables::BlockVariables;
use super::{
    BailoutKind, BlockId, Checks, Constant, Data, FrameId, FunctionId, Linkage, Opcode, Repr, Resume,
    ResumeId, Site, Type, ValueId, Variable,
};
use crate::bytecode::{Function, Pc, Position};
use crate::names::named_enum;
use crate::runtime::Code;

/// An instruction. `spec/ir.md` lists the opcodes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inst {
    /// What it does.
    pub opcode: Opcode,
    /// What it carries besides its operands.
    pub data: Data,
    /// Its operands.
    pub args: SmallVec<[ValueId; 3]>,
    /// What the result is declared to be. The validator proves it.
    pub ty: Type,
    /// The bytecode instruction that it comes from.
    pub site: Site,
    /// Where a bailout goes on. In the reference graph, the state before each bytecode instruction.
    pub resume: Option<ResumeId>,
    /// The guess that a bailout here is recorded against.
    pub reason: BailoutKind,
    /// The blocks that it may go to, if it ends its own.
    pub successors: SmallVec<[BlockId; 2]>,
    /// The counts to give up when the function is left here, by a bailout or by unwinding.
    pub releases: Vec<ValueId>,
    /// A recover expression is in no block. Only resume points and others like it use it.
    pub recover: bool,
    /// A phi of a counted graph that has no count of its own. Its Upsilons only lend it their operands.
    pub borrows: bool,
}

impl Inst {
    /// An instruction with no resume point and no successors. [`Graph::add`] gives it its type.
    pub fn new(opcode: Opcode, data: Data, args: &[ValueId], site: Site) -> Inst {
        Inst {
            opcode,
            data,
            args: args.into(),
            ty: Type::NONE,
            site,
            resume: None,
            reason: BailoutKind::default(),
            successors: SmallVec::new(),
            releases: Vec::new(),
            recover: false,
            borrows: false,
        }
    }

    /// The same, bailing out to this resume point.
    pub fn with_exit(self, resume: ResumeId, reason: BailoutKind) -> Inst {
        Inst { resume: Some(resume), reason, ..self }
    }

    /// The same, ending its block with edges to these.
    pub fn with_successors(self, successors: &[BlockId]) -> Inst {
        Inst { successors: successors.into(), ..self }
    }

    /// Whether it is a guard, or has a check.
    pub fn may_bail_out(&self) -> bool {
        match self.opcode.info().exits {
            Exits::Never => false,
            Exits::Guard => true,
            Exits::IfChecked => self.data != Data::Checks(Checks::NONE),
        }
    }

    /// Whether its operands, if it has any, are links to the definitions of a variable.
    pub(crate) fn reads_variable(&self) -> bool {
        matches!(self.opcode, Opcode::GetLocal | Opcode::LocalPhi)
    }

    /// Whether it describes a *virtual* thing: one that the graph has not made, and that a bailout must. It
    /// is a recover expression, which others of its kind may name in a cycle.
    pub fn is_descriptor(&self) -> bool {
        use Opcode::*;
        self.recover && matches!(self.opcode, VirtualObject | NewArray | NewCell | NewClosure)
    }

    /// Whether it is a terminator.
    pub fn ends_block(&self) -> bool {
        self.opcode.info().successors.is_some() || !self.successors.is_empty()
    }
}

named_enum! {
    /// What a block is for. The loop passes go by it, and no proof does.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[non_exhaustive]
    pub enum BlockKind {
        #[default]
        Normal = "normal",
        /// A loop header whose back edges are still to be built.
        PendingLoopHeader = "pending_loop_header",
        LoopHeader = "loop_header",
        Preheader = "preheader",
        SplitEdge = "split_edge",
        Osr = "osr",
        Dead = "dead",
    }
}

/// A fact about the start of a block. The validator proves it on every edge before it believes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Claim {
    /// The value is an int32 in `min..=max`.
    Range {
        /// It is defined before the block, or is one of its phis.
        value: ValueId,
        /// The least that it can be.
        min: i32,
        /// The most.
        max: i32,
    },
    /// One of the block's phis is always this value, which is defined before the block.
    Same {
        /// A phi of this block.
        phi: ValueId,
        /// What it equals.
        value: ValueId,
    },
    /// One of the block's phis is always this number, rounded to single precision.
    Rounds {
        /// A phi of this block.
        phi: ValueId,
        /// Another, or a value that is defined before the block.
        number: ValueId,
    },
    /// This earlier load would give the same result here, or this earlier guard would pass.
    Holds(ValueId),
}

impl Claim {
    /// The values that it speaks of, to change.
    pub fn values_mut(&mut self) -> SmallVec<[&mut ValueId; 2]> {
        match self {
            Claim::Range { value, .. } | Claim::Holds(value) => [value].into_iter().collect(),
            Claim::Same { phi, value } | Claim::Rounds { phi, number: value } => [phi, value].into(),
        }
    }

    /// The values that it speaks of.
    pub fn values(mut self) -> SmallVec<[ValueId; 2]> {
        self.values_mut().into_iter().map(|value| *value).collect()
    }
}

/// A run of instructions that is entered at its first and left at its last.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Block {
    /// What it is for.
    pub kind: BlockKind,
    /// Phis first; the last one ends the block.
    pub insts: Vec<ValueId>,
    /// The state once the phis have their values. Required where paths merge.
    pub resume: Option<ResumeId>,
    /// What is stated of its start, for the validator to prove and then use.
    pub claims: Vec<Claim>,
    /// In a threaded graph.
    pub(crate) variables: BlockVariables,
}

/// One activation: the compiled function's own, or an inlined call's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The function that runs in it.
    pub function: FunctionId,
    /// The call that was inlined.
    pub caller: Option<Site>,
}

/// How a graph is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Entry {
    /// By a call of its function.
    Call,
    /// From the interpreter, at the loop hint with this pc. Such a graph has no other entry.
    Osr(Pc),
    /// In either way. The start block ends with an `entry_switch`, which makes it the dominator of both.
    Both(Pc),
}

impl Entry {
    /// The loop hint at which the interpreter can enter.
    pub fn osr_pc(self) -> Option<Pc> {
        match self {
            Entry::Call => None,
            Entry::Osr(pc) | Entry::Both(pc) => Some(pc),
        }
    }

    /// Each way in by itself, the call first.
    pub fn ways_in(self) -> SmallVec<[Entry; 2]> {
        match self {
            Entry::Call | Entry::Osr(_) => [self].into_iter().collect(),
            Entry::Both(pc) => [Entry::Call, Entry::Osr(pc)].into(),
        }
    }
}

named_enum! {
    /// How far the graph has come. Each form has the rules of the one before it, and more.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    #[non_exhaustive]
    pub enum Form {
        /// Slots live in mutable variables.
        Cps = "cps",
        /// Each read of a variable is linked to the stores and phis that it sees.
        Threaded = "threaded",
        /// Phi and Upsilon. The only variables are flushed ones.
        Ssa = "ssa",
        /// Every operand has the representation that its opcode wants.
        Converted = "converted",
        /// Reference counts balance.
        Counted = "counted",
    }
}

/// Blocks that cannot be reached from [`Graph::start`], and instructions in no block, are ignored.
#[derive(Clone, Debug)]
pub struct Graph {
    /// How it is entered.
    pub entry: Entry,
    /// Which rules it keeps.
    pub form: Form,
    /// The block that runs first.
    pub start: BlockId,
    /// Every block, reachable or not.
    pub blocks: PrimaryMap<BlockId, Block>,
    /// Every instruction, constant and recover expression.
    pub insts: PrimaryMap<ValueId, Inst>,
    /// Every resume point.
    pub resumes: PrimaryMap<ResumeId, Resume>,
    /// The compiled function's frame, and then each inlined call's.
    pub frames: PrimaryMap<FrameId, Frame>,
    /// The functions, objects and shapes that it names.
    pub linkage: Linkage,
    /// After CPS, each variable is flushed: it is a slot of the native frame, in this format.
    pub(crate) flush_formats: PrimaryMap<Variable, Repr>,
    constants: FxHashMap<Constant, ValueId>,
}

const MAX_RESERVED_INSTS: usize = 256;

fn filled<K: EntityRef, T: Clone + Default>(length: usize) -> SecondaryMap<K, T> {
    let mut map = SecondaryMap::new();
    map.resize(length);
    map
}

impl Graph {
    /// A graph with one empty block, for the first function of `linkage`.
    pub fn new(linkage: Linkage, entry: Entry, form: Form) -> Graph {
        let mut blocks = PrimaryMap::new();
        let start = blocks.push(Block::default());
        let frames = [Frame { function: FunctionId::new(0), caller: None }].into_iter().collect();
        // A first guess at the size, which saves most of the copying as the arenas grow.
        let ops = linkage.function(FunctionId::new(0)).code.len().min(MAX_RESERVED_INSTS);
        let (insts, resumes) = (PrimaryMap::with_capacity(ops), PrimaryMap::with_capacity(ops / 2));
        let constants = FxHashMap::with_capacity_and_hasher(ops / 8, FxBuildHasher);
        let flush_formats = PrimaryMap::new();
        Graph { entry, form, start, blocks, insts, resumes, frames, linkage, flush_formats, constants }
    }

    /// A copy that holds nothing of a realm's, and so cannot be run.
    pub(crate) fn detached(&self) -> Graph {
        let mut copy = self.clone();
        copy.linkage.let_go();
        copy
    }

    /// Whether the two are the same in every id and fact, though perhaps for different realms.
    pub(crate) fn is_same_as(&self, other: &Graph) -> bool {
        let Graph {
            entry,
            form,
            start,
            blocks,
            insts,
            resumes,
            frames,
            linkage,
            flush_formats,
            constants: _,
        } = self;
        linkage.has_facts_of(&other.linkage)
            && *flush_formats == other.flush_formats
            && (entry, form, start, frames) == (&other.entry, &other.form, &other.start, &other.frames)
            && (insts, blocks, resumes) == (&other.insts, &other.blocks, &other.resumes)
    }

    /// A table with room for every value, which is cheaper than one that grows an entry at a time.
    pub(crate) fn value_map<T: Clone + Default>(&self) -> SecondaryMap<ValueId, T> {
        filled(self.insts.len())
    }

    /// The same for blocks.
    pub(crate) fn block_map<T: Clone + Default>(&self) -> SecondaryMap<BlockId, T> {
        filled(self.blocks.len())
    }

    /// The way in that leads straight to this block, if it is one that reads arguments or OSR values.
    pub fn entry_of(&self, block: BlockId) -> Option<Entry> {
        let Entry::Both(_) = self.entry else { return (block == self.start).then_some(self.entry) };
        let side = self.successors(self.start).iter().position(|&successor| successor == block)?;
        self.entry.ways_in().get(side).copied()
    }

    /// How many slots the frame has on this way in.
    pub(crate) fn entry_slots(&self, way: Entry) -> u32 {
        let (root, function) = (self.frames[Graph::root()].function, self.function_of(Graph::root()));
        match way.osr_pc() {
            Some(pc) => function.locals + self.linkage.flow(root).depth(pc).unwrap_or(0),
            None => function.entry_locals(),
        }
    }

    /// The frame of the compiled function itself.
    pub fn root() -> FrameId {
        FrameId::new(0)
    }

    /// The bytecode that runs in the frame.
    pub fn function_of(&self, frame: FrameId) -> &Rc<Function> {
        self.linkage.function(self.frames[frame].function)
    }

    /// Where the site is in its function's source.
    pub fn position(&self, site: Site) -> Position {
        self.function_of(site.frame).positions.get(site.pc as usize).copied().unwrap_or_default()
    }

    /// The site, then the call that it was inlined into, and so on outwards.
    pub fn call_chain(&self, site: Site) -> impl Iterator<Item = Site> + '_ {
        std::iter::successors(Some(site), |site| self.frames[site.frame].caller)
    }

    /// The same, without the inlined loops of array methods. Those count toward no limit, and have no positions.
    pub(crate) fn visible_call_chain(&self, site: Site) -> impl Iterator<Item = Site> + '_ {
        let is_loop = |frame: FrameId| self.linkage.array_loops().contains_key(&self.frames[frame].function);
        self.call_chain(site).filter(move |site| site.frame == Graph::root() || !is_loop(site.frame))
    }

    /// The code and the pc at which an error from this site is said to have happened.
    pub(crate) fn visible_position(&self, site: Site) -> (&Rc<Code>, Pc) {
        let site = self.visible_call_chain(site).next().unwrap_or(site);
        (self.linkage.live_code(self.frames[site.frame].function), site.pc)
    }

    /// The resume point, then its callers'.
    pub fn resume_chain(&self, resume: ResumeId) -> impl Iterator<Item = &Resume> + '_ {
        std::iter::successors(Some(&self[resume]), |resume| resume.caller.map(|caller| &self[caller]))
    }

    /// An empty block, which no edge leads to yet.
    pub fn add_block(&mut self, kind: BlockKind) -> BlockId {
        self.blocks.push(Block { kind, ..Block::default() })
    }

    /// Gives the instruction an id and the type that its operands imply, but no place in a block.
    pub fn add(&mut self, mut inst: Inst) -> ValueId {
        inst.ty = self.infer_type(&inst);
        self.insts.push(inst)
    }

    /// Adds the instruction, at the very end of the block.
    pub fn append(&mut self, block: BlockId, inst: Inst) -> ValueId {
        let id = self.add(inst);
        self[block].insts.push(id);
        id
    }

    /// Empties a block that is about to be filled again.
    pub(crate) fn take_insts(&mut self, block: BlockId) -> Vec<ValueId> {
        let room = Vec::with_capacity(self[block].insts.len() + 2);
        std::mem::replace(&mut self[block].insts, room)
    }

    /// The constant's id. Equal constants share one.
    pub fn constant(&mut self, constant: Constant) -> ValueId {
        if let Some(id) = self.constants.get(&constant) {
            return *id;
        }
        let site = Site { frame: Graph::root(), pc: 0 };
        let id = self.add(Inst::new(Opcode::Constant, Data::Constant(constant.clone()), &[], site));
        self.constants.insert(constant, id);
        id
    }

    /// The constant, if the value is one.
    pub fn as_constant(&self, id: ValueId) -> Option<&Constant> {
        match &self[id].data {
            Data::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// The block's last instruction.
    pub fn terminator(&self, block: BlockId) -> Option<ValueId> {
        self[block].insts.last().copied()
    }

    /// Where the block's last instruction may go.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        self.terminator(block).map_or(&[], |last| &self[last].successors)
    }

    /// The phis that the block starts with.
    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = ValueId> + '_ {
        self[block].insts.iter().copied().take_while(|id| self[*id].opcode.is_phi())
    }

    /// The values that the instruction's meaning is about. They are its operands, except that a link is
    /// none, and that a second result is computed from the operands of the instruction that has it.
    pub fn inputs<'a>(&'a self, inst: &'a Inst) -> &'a [ValueId] {
        match inst.opcode.info().second_result_of {
            Some(_) => &self[inst.args[0]].args,
            None if inst.reads_variable() => &[],
            None => &inst.args,
        }
    }

    /// The value behind any guards, pins and conversions.
    pub fn origin(&self, mut id: ValueId) -> ValueId {
        while self[id].opcode.info().passes_through {
            id = self[id].args[0];
        }
        id
    }

    /// Who keeps the instruction's result alive.
    pub(crate) fn ownership(&self, id: ValueId) -> Ownership {
        if self[id].borrows { Ownership::Borrowed } else { self[id].opcode.info().ownership }
    }

    /// The operands of which the instruction takes over one count each.
    pub(crate) fn consumed_operands(&self, id: ValueId) -> &[ValueId] {
        match self[id].data {
            Data::Phi(phi) if self[phi].borrows => &[],
            _ => self[id].args.get(self[id].opcode.info().consumes_from..).unwrap_or_default(),
        }
    }

    /// The recover expressions that make up this one, operands first and itself last.
    pub fn recover_order(&self, root: ValueId) -> Vec<ValueId> {
        let mut order = Vec::new();
        let mut seen: FxHashSet<ValueId> = [root].into_iter().collect();
        let mut stack = vec![(root, self[root].args.iter())];
        while let Some((id, args)) = stack.last_mut() {
            match args.find(|arg| self[**arg].recover && seen.insert(**arg)) {
                Some(&arg) => stack.push((arg, self[arg].args.iter())),
                None => {
                    order.push(*id);
                    stack.pop();
                }
            }
        }
        order
    }

    /// Visits every value in a block that a bailout to this resume point reads, through callers and
    /// recover expressions. A value may be visited more than once.
    pub fn each_resume_input(&self, resume: ResumeId, mut visit: impl FnMut(ValueId)) {
        for value in self.resume_chain(resume).flat_map(|frame| frame.slots.values()) {
            self.each_slot_input(value, &mut visit);
        }
    }

    /// The same for the value of one slot.
    pub(super) fn each_slot_input(&self, value: ValueId, mut visit: impl FnMut(ValueId)) {
        let placed = |value: &ValueId| !self[*value].recover && self[*value].opcode != Opcode::Constant;
        if self[value].recover {
            let inputs =
                self.recover_order(value).into_iter().flat_map(|step| self[step].args.iter().copied());
            inputs.filter(placed).for_each(visit);
        } else if placed(&value) {
            visit(value);
        }
    }

    /// Rewrites every operand, slot, claim and release, in one sweep.
    pub fn replace_uses(&mut self, mut replacement: impl FnMut(ValueId) -> ValueId) {
        for inst in self.insts.values_mut() {
            inst.args.iter_mut().chain(&mut inst.releases).for_each(|value| *value = replacement(*value));
        }
        let mut rewriter = SlotRewriter::default();
        for resume in self.resumes.values_mut() {
            rewriter.rewrite_values(resume, &mut replacement);
        }
        for claim in self.blocks.values_mut().flat_map(|block| &mut block.claims) {
            claim.values_mut().into_iter().for_each(|value| *value = replacement(*value));
        }
    }
}

macro_rules! index_by {
    ($($id:ty => $arena:ident: $output:ty;)*) => {$(
        impl Index<$id> for Graph {
            type Output = $output;
            fn index(&self, id: $id) -> &$output {
                &self.$arena[id]
            }
        }

        impl IndexMut<$id> for Graph {
            fn index_mut(&mut self, id: $id) -> &mut $output {
                &mut self.$arena[id]
            }
        }
    )*};
}

index_by! {
    ValueId => insts: Inst;
    BlockId => blocks: Block;
    ResumeId => resumes: Resume;
}
