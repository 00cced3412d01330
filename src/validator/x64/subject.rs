//! The graph and the code that a proof is about, and what the validator works out from the graph by itself.

use std::cell::RefCell;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::kept::Kept;
use crate::ir::machine_code::{Helper, MachineCode, Storage, Symbol};
use crate::ir::{BlockId, Cfg, Data, Entry, Field, Graph, Opcode, Region, ValueId};

#[derive(Clone, Copy, Default)]
struct Facts {
    block: Option<BlockId>,
    /// The value that is held in the same bits as this one.
    shares: Option<ValueId>,
    /// Two instructions are in one stretch if no block boundary, no write and no safe point lies between them.
    stretch: u32,
}

pub struct Subject<'a> {
    pub graph: &'a Graph,
    pub code: &'a MachineCode,
    pub cfg: Cfg,
    /// It grows as the walk goes on.
    pub kept: RefCell<Kept>,
    /// For each offset that has been tried, whether a right [`exit_routine`](super::exit_routine) starts there.
    pub exit_routines: RefCell<FxHashMap<usize, bool>>,
    facts: SecondaryMap<ValueId, Facts>,
    /// What the Upsilon in each block sends to each phi.
    sent: FxHashMap<(BlockId, ValueId), ValueId>,
    helpers: FxHashMap<u64, Helper>,
    inline_fields: RefCell<FxHashMap<Field, bool>>,
}

impl<'a> Subject<'a> {
    pub fn new(graph: &'a Graph, code: &'a MachineCode) -> Subject<'a> {
        let address = |helper| Some((*code.addresses.symbols.get(&Symbol::Helper(helper))?, helper));
        let mut subject = Subject {
            graph,
            code,
            cfg: Cfg::new(graph),
            kept: RefCell::new(Kept::new(&code.records)),
            exit_routines: RefCell::default(),
            facts: graph.value_map(),
            sent: FxHashMap::default(),
            inline_fields: RefCell::default(),
            helpers: Helper::ALL.into_iter().filter_map(address).collect(),
        };
        let (mut stretch, mut entry_values) = (0, FxHashMap::default());
        for block in subject.cfg.order().to_vec() {
            stretch += 1;
            for &id in &graph[block].insts {
                let shares = match subject.entry_slot(id) {
                    Some(slot) => Some(*entry_values.entry(slot).or_insert(id)),
                    None => subject.shared_by(block, id),
                };
                subject.facts[id] = Facts { block: Some(block), shares, stretch };
                if let Some(slot) = subject.entry_slot(id).filter(|&slot| slot < code.records.entry_slots)
                    && !subject.is_deferred(id)
                {
                    let slot = Storage::Frame(code.records.entry_offset(slot));
                    subject.kept.borrow_mut().note(&subject, slot, subject.home(id));
                }
                if let Data::Phi(phi) = graph[id].data {
                    subject.sent.insert((block, phi), graph[id].args[0]);
                }
                let info = graph[id].opcode.info();
                stretch += u32::from(info.unwinds || info.writes != Region::Nothing);
            }
        }
        subject
    }

    fn shared_by(&self, block: BlockId, id: ValueId) -> Option<ValueId> {
        let graph = self.graph;
        let source = match (graph[id].opcode, self.cfg.predecessors(block)) {
            (Opcode::Phi, &[only]) => self.sent(only, id)?,
            (opcode, _) if opcode.info().passes_through => graph[id].args[0],
            _ => return None,
        };
        let home = self.home(source);
        (graph.as_constant(home).is_some() || graph.repr(home) == graph.repr(id)).then_some(home)
    }

    /// The value whose bits this one has, or the constant that it is.
    pub fn home(&self, id: ValueId) -> ValueId {
        self.facts[id].shares.unwrap_or(id)
    }

    pub fn block_of(&self, id: ValueId) -> Option<BlockId> {
        self.facts[id].block
    }

    pub fn in_one_stretch(&self, a: ValueId, b: ValueId) -> bool {
        self.facts[a].stretch == self.facts[b].stretch
    }

    pub fn sent(&self, from: BlockId, phi: ValueId) -> Option<ValueId> {
        self.sent.get(&(from, phi)).copied()
    }

    /// See [`Linkage::is_inline`](crate::ir::Linkage::is_inline).
    pub fn is_inline(&self, field: &Field) -> bool {
        *self
            .inline_fields
            .borrow_mut()
            .entry(field.clone())
            .or_insert_with(|| self.graph.linkage.is_inline(field))
    }

    pub fn helper_at(&self, address: u64) -> Option<Helper> {
        self.helpers.get(&address).copied()
    }

    pub fn entry_slot(&self, id: ValueId) -> Option<u32> {
        let inst = &self.graph[id];
        matches!(inst.opcode, Opcode::Argument | Opcode::OsrValue).then(|| *inst.data.index())
    }

    /// The entry slot of the arguments object, if there is one.
    pub fn arguments_slot(&self) -> Option<u32> {
        let function = self.graph.function_of(Graph::root());
        function.uses_arguments.then(|| function.entry_locals() - 1)
    }

    pub fn is_arguments_object(&self, id: ValueId) -> bool {
        let origin = self.graph.origin(id);
        self.graph[origin].opcode == Opcode::Argument && self.entry_slot(origin) == self.arguments_slot()
    }

    /// Whether the value is an arguments object that may not have been made. Rust always makes it.
    pub fn is_deferred(&self, id: ValueId) -> bool {
        self.code.hints.defers_arguments && self.graph.entry == Entry::Call && self.is_arguments_object(id)
    }

    pub fn may_have_payload(&self, id: ValueId) -> bool {
        self.code.hints.payloads.contains(&self.home(id))
    }

    /// The offsets of the flushed variables.
    pub fn variables(&self) -> std::ops::Range<i32> {
        let start = self.code.records.variables_offset;
        start..start + 8 * self.graph.flush_formats.len() as i32
    }

    /// Whether a span may leave something there for a later one.
    pub fn is_free(&self, storage: Storage) -> bool {
        match storage {
            Storage::General(number) => !matches!(number, 4 | 13..),
            Storage::Float(number) => number < 16,
            Storage::Frame(offset) => {
                offset % 8 == 0
                    && (0..self.code.records.frame_bytes).contains(&offset)
                    && !self.variables().contains(&offset)
            }
        }
    }
}
