//! A graph as bytes, by which two are compared. It has all that the text form has, and is far quicker to make.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Block, Cfg, FrameId, Graph, Inst, Resume, ResumeId, Slot, Slots, ValueId};

/// `Hash` writes no value's bytes as the start of another's, so nothing is lost by keeping all that it writes.
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes themselves are the result")
    }
}

struct Writer<'a> {
    graph: &'a Graph,
    bytes: Bytes,
    resumes: EntitySet<ResumeId>,
    recovers: EntitySet<ValueId>,
    /// Recover expressions that have been named, and are still to be written.
    pending: Vec<ValueId>,
    last_slots: SecondaryMap<FrameId, Slots>,
}

impl Graph {
    /// It leaves out the linkage, and whatever cannot be reached. The graph must be well formed.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn image(&self) -> Vec<u8> {
        let (resumes, recovers, pending, last_slots) = Default::default();
        let bytes = Bytes(Vec::with_capacity(64 * self.insts.len()));
        let mut writer = Writer { graph: self, bytes, resumes, recovers, pending, last_slots };
        writer.write((discriminant(&self.entry), self.entry.osr_pc(), discriminant(&self.form)));
        writer.write((self.frames.len(), self.flush_formats.len()));
        self.frames.values().for_each(|frame| writer.write((frame.function, frame.caller)));
        self.flush_formats.values().for_each(|format| writer.write(format));
        for &id in Cfg::new(self).order() {
            let Block { kind, insts, resume, claims, variables: _ } = &self[id];
            writer.write((id, discriminant(kind), claims.len(), insts.len()));
            claims.iter().for_each(|claim| writer.write(self.spell_claim(*claim)));
            writer.resume(*resume);
            insts.iter().for_each(|inst| writer.inst(*inst));
            while let Some(recover) = writer.pending.pop() {
                writer.inst(recover);
            }
        }
        writer.bytes.0
    }
}

impl Writer<'_> {
    fn write(&mut self, part: impl Hash) {
        part.hash(&mut self.bytes);
    }

    fn value(&mut self, id: ValueId) {
        let constant = self.graph.as_constant(id);
        self.write(constant.ok_or((id, self.graph[id].recover)));
        if self.graph[id].recover && self.recovers.insert(id) {
            self.pending.push(id);
        }
    }

    fn inst(&mut self, id: ValueId) {
        let inst = &self.graph[id];
        let Inst { opcode, data, args, ty, site, resume, reason, successors, releases, recover, borrows } =
            inst;
        self.write((self.graph.is_named(id).then_some(id), self.graph.has_result(id).then_some(ty)));
        self.write((opcode, data, site, inst.may_bail_out().then_some(reason), successors, recover, borrows));
        self.write((args.len(), releases.len()));
        args.iter().chain(releases).for_each(|value| self.value(*value));
        self.resume(*resume);
    }

    /// Each is written in full only once, and then with only the slots that differ from the last of its frame.
    fn resume(&mut self, mut next: Option<ResumeId>) {
        self.write(next);
        while let Some(id) = next.filter(|id| self.resumes.insert(*id)) {
            let Resume { site, slots, caller, known } = &self.graph[id];
            let earlier = std::mem::replace(&mut self.last_slots[site.frame], slots.clone());
            self.write((site, caller, known, slots.len()));
            for (index, slot) in slots.hints(&earlier) {
                self.write((Some(index as u32), discriminant(&slot)));
                match slot {
                    Slot::OptimizedOut => {}
                    Slot::Value(value) => self.value(value),
                    Slot::Variable(variable) => self.write(variable),
                }
            }
            self.write(None::<u32>);
            next = *caller;
        }
    }
}
