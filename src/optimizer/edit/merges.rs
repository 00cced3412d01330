//! New merges: the resume point that one needs, and the phis that join a region's values with their copies.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::resume::substitute_in_resume;
use super::{Cloned, Editor};
use crate::ir::hints::ResumeInputs;
use crate::ir::{BlockId, Cfg, Claim, Data, Inst, Opcode, ValueId};

impl Editor<'_> {
    /// Splits a block before an instruction that may bail out, and gives the new block that instruction's resume
    /// point. So other edges may lead there too. `None` if the instruction has no resume point.
    pub fn split_for_merge(&mut self, at: ValueId) -> Option<BlockId> {
        let resume = self[at].resume?;
        let merge = self.split_block(at);
        self.graph[merge].resume = Some(resume);
        Some(merge)
    }

    /// Call it once the copies have their edges, and before any commit. Each use below the region gets the value
    /// from the original or the copy, whichever ran last, through new phis. Each block where they meet needs a
    /// resume point: see [`split_for_merge`](Self::split_for_merge).
    pub fn repair_ssa(&mut self, cloned: &Cloned) {
        self.write_back();
        let cfg = self.cfg();
        let mut repair = Repair { cfg: cfg.clone(), at_end: FxHashMap::default(), unfed: Vec::new() };
        for (&block, &copy) in &cloned.blocks {
            for &id in &self[block].insts {
                repair.at_end.extend([((block, id), id), ((copy, id), cloned.value(id))]);
            }
        }
        let originals: FxHashSet<ValueId> = repair.at_end.keys().map(|&(_, id)| id).collect();
        let inside: FxHashSet<BlockId> =
            cloned.blocks.iter().flat_map(|(&block, &copy)| [block, copy]).collect();
        let mut resume_inputs = ResumeInputs::default();
        for &block in cfg.order().iter().filter(|block| !inside.contains(block)) {
            let insts = self[block].insts.clone();
            let mut used: Vec<ValueId> = insts.iter().flat_map(|&id| self[id].args.clone()).collect();
            used.extend(self.graph[block].claims.iter_mut().flat_map(Claim::values_mut).map(|value| *value));
            for resume in self[block].resume.into_iter().chain(insts.iter().filter_map(|&id| self[id].resume))
            {
                used.extend(resume_inputs.at(self, resume, |value| originals.contains(&value)));
            }
            used.retain(|value| originals.contains(value));
            let mut latest: FxHashMap<_, _> =
                used.into_iter().map(|value| (value, repair.latest(self, block, value))).collect();
            if !latest.is_empty() {
                self.substitute_in_block(block, &mut latest);
            }
        }
        while let Some((merge, value, phi)) = repair.unfed.pop() {
            for &from in cfg.predecessors(merge) {
                let sent = repair.latest(self, from, value);
                self.insert_at_end(from, Inst::new(Opcode::Upsilon, Data::Phi(phi), &[sent], self[phi].site));
            }
        }
        self.note_new_edges();
    }

    /// In its operands, claims and resume points.
    pub(super) fn substitute_in_block(&mut self, block: BlockId, map: &mut FxHashMap<ValueId, ValueId>) {
        let graph = &mut *self.graph;
        graph[block].resume = graph[block].resume.map(|resume| substitute_in_resume(graph, resume, map));
        for value in graph[block].claims.iter_mut().flat_map(Claim::values_mut) {
            *value = map.get(value).copied().unwrap_or(*value);
        }
        for id in graph[block].insts.clone() {
            graph[id].resume = graph[id].resume.map(|resume| substitute_in_resume(graph, resume, map));
            let inst = &mut graph[id];
            for value in inst.args.iter_mut().chain(&mut inst.releases) {
                *value = map.get(value).copied().unwrap_or(*value);
            }
        }
    }
}

struct Repair {
    cfg: Rc<Cfg>,
    /// What stands for each of the region's values at the end of a block.
    at_end: FxHashMap<(BlockId, ValueId), ValueId>,
    /// New phis that have no Upsilons yet, each with its block and the value that it stands for.
    unfed: Vec<(BlockId, ValueId, ValueId)>,
}

impl Repair {
    /// Each merge on the way back gets a phi. The next commit forwards those that are trivial.
    fn latest(&mut self, editor: &mut Editor, mut block: BlockId, value: ValueId) -> ValueId {
        let mut passed = Vec::new();
        let found = loop {
            if let Some(&known) = self.at_end.get(&(block, value)) {
                break known;
            }
            passed.push(block);
            match *self.cfg.predecessors(block) {
                // No definition reaches the use, as the verifier will say.
                [] => break value,
                [only] => block = only,
                _ => {
                    let phi = Inst::new(Opcode::Phi, Data::Repr(editor.repr(value)), &[], editor[value].site);
                    let phi = editor.insert_at_start(block, phi);
                    self.unfed.push((block, value, phi));
                    break phi;
                }
            }
        };
        self.at_end.extend(passed.into_iter().map(|block| ((block, value), found)));
        found
    }
}
