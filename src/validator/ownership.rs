//! Proves that a counted graph's reference counts balance, and that nothing is used once it may be freed.
//!
//! At each point it knows how many counts of each value are owned, and which values are *recent*:
//! loaded or given up since the last instruction that may free. A value is safe to use if it is held
//! for the whole activation, owned or recent. The owned counts must agree wherever paths merge, be
//! listed by each instruction that may leave the function, and be none at a return or a throw.
//! A borrowed phi is recent where it is defined, since nothing is freed between an Upsilon and its edge.
//! A script cannot observe counts, so the proof about meaning leaves them out.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::hints::ResumeInputs;
use crate::ir::{BlockId, Cfg, Form, Graph, Opcode, Ownership, Place, Repr, ValueId, VerifyError};
use crate::runtime::Kinds;

#[derive(Clone, Default)]
struct Counts {
    owned: BTreeMap<ValueId, usize>,
    recent: BTreeSet<ValueId>,
    /// Whether an Upsilon has sent a counted value that its phi does not yet have.
    in_transit: bool,
}

/// The graph must pass the structural verifier. One that is not yet counted has nothing to check.
pub fn check_ownership(graph: &Graph) -> Result<(), VerifyError> {
    if graph.form < Form::Counted {
        return Ok(());
    }
    let cfg = Cfg::new(graph);
    let mut starts: FxHashMap<BlockId, Counts> = FxHashMap::default();
    // A cycle's head starts with what is recent before it. If a trip may free some of that, all is checked again.
    while check_blocks(graph, &cfg, &mut starts)? {}
    Ok(())
}

/// Gives whether the head of a cycle has turned out to start with less than it was taken to.
fn check_blocks(
    graph: &Graph,
    cfg: &Cfg,
    starts: &mut FxHashMap<BlockId, Counts>,
) -> Result<bool, VerifyError> {
    let (mut resume_inputs, mut has_changed) = (ResumeInputs::default(), false);
    for &block in cfg.order() {
        let start = starts.entry(block).or_default();
        let first = graph[block].insts.iter().map(|&id| graph[id].opcode).find(|opcode| !opcode.is_phi());
        if first.is_some_and(|opcode| opcode.info().frees) {
            start.recent.clear();
        }
        let mut counts = start.clone();
        for &id in &graph[block].insts {
            let at = |problem: String| VerifyError {
                place: Place::Inst(id),
                message: format!("`{}`: {problem}", graph.summary(id)),
            };
            counts.run(graph, id, &mut resume_inputs).map_err(at)?;
            for (edge, &next) in graph[id].successors.iter().enumerate() {
                let mut arriving = Counts { in_transit: false, ..counts.clone() };
                if edge == 0 {
                    arriving.define(graph, id);
                }
                let there = starts.entry(next).or_insert_with(|| arriving.clone());
                if there.owned != arriving.owned {
                    return Err(at(format!(
                        "it owns {:?}, and another edge into {next} owns {:?}",
                        arriving.owned, there.owned
                    )));
                }
                let assumed = there.recent.len();
                there.recent.retain(|value| arriving.recent.contains(value));
                if there.recent.len() < assumed && cfg.is_retreating(block, next) {
                    has_changed = true;
                }
            }
            counts.define(graph, id);
        }
    }
    Ok(has_changed)
}

/// The value whose count this one shares, if it can have one.
fn counted(graph: &Graph, value: ValueId) -> Option<ValueId> {
    let origin = graph.origin(value);
    let may_count = |value: ValueId| {
        graph.has_result(value) && graph[value].ty.may_be(Kinds::COUNTED) && graph.repr(value) == Repr::Boxed
    };
    (may_count(value) && may_count(origin)).then_some(origin)
}

fn is_held(graph: &Graph, mut origin: ValueId) -> bool {
    while graph[origin].opcode == Opcode::Capture {
        origin = graph.origin(graph[origin].args[0]);
    }
    graph.ownership(origin) == Ownership::Held
}

impl Counts {
    fn run(&mut self, graph: &Graph, id: ValueId, resume_inputs: &mut ResumeInputs) -> Result<(), String> {
        let (inst, info) = (&graph[id], graph[id].opcode.info());
        if info.frees {
            self.recent.clear();
        }
        let mut used: SmallVec<[ValueId; 32]> = SmallVec::from_slice(&inst.args);
        if let Some(resume) = inst.resume.filter(|_| inst.may_bail_out()) {
            let may_be_freed = |value| counted(graph, value).is_some_and(|origin| !is_held(graph, origin));
            used.extend(resume_inputs.at(graph, resume, may_be_freed));
        }
        for origin in used.into_iter().filter_map(|value| counted(graph, value)) {
            if !(self.owned.contains_key(&origin) || self.recent.contains(&origin) || is_held(graph, origin))
            {
                return Err(format!("{origin} may have been freed"));
            }
        }
        if info.unwinds || inst.may_bail_out() {
            let mut listed = BTreeMap::new();
            inst.releases
                .iter()
                .filter_map(|value| counted(graph, *value))
                .for_each(|origin| *listed.entry(origin).or_default() += 1);
            if listed != self.owned || self.in_transit {
                return Err(format!("leaving here gives up {listed:?}, and {:?} are owned", self.owned));
            }
        }
        for origin in graph.consumed_operands(id).iter().filter_map(|value| counted(graph, *value)) {
            let count = self.owned.remove(&origin).ok_or_else(|| {
                format!("it takes a count of {}, and none is owned", graph.spell_value(origin))
            })?;
            self.owned.extend((count > 1).then_some((origin, count - 1)));
            self.recent.insert(origin);
        }
        self.in_transit |= inst.opcode == Opcode::Upsilon && counted(graph, inst.args[0]).is_some();
        if let (Opcode::Retain, Some(origin)) =
            (inst.opcode, inst.args.first().and_then(|value| counted(graph, *value)))
        {
            *self.owned.entry(origin).or_default() += 1;
        }
        match inst.opcode {
            Opcode::Return | Opcode::Throw if !self.owned.is_empty() => {
                Err(format!("it leaks {:?}", self.owned))
            }
            _ => Ok(()),
        }
    }

    fn define(&mut self, graph: &Graph, id: ValueId) {
        if counted(graph, id) == Some(id) {
            match graph.ownership(id) {
                Ownership::Owned => *self.owned.entry(id).or_default() += 1,
                Ownership::Borrowed => _ = self.recent.insert(id),
                Ownership::Held => {}
            }
        }
    }
}
