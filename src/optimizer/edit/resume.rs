//! Making one resume point from another. They are shared, so none is changed for a single user.

use rustc_hash::FxHashMap;

use crate::ir::hints::SlotRewriter;
use crate::ir::{BlockId, Data, Graph, Resume, ResumeId, ValueId};
use crate::optimizer::analysis::unconverted;

/// A resume point like this one, callers and all, with other values in its slots. Frames that do not
/// change are shared with it.
pub fn rewrite_resume(graph: &mut Graph, resume: ResumeId, rewrite: impl Fn(ValueId) -> ValueId) -> ResumeId {
    rewrite_next_resume(graph, &mut SlotRewriter::default(), resume, rewrite)
}

/// The same for one of many, which all get the same `rewrite`.
pub(crate) fn rewrite_next_resume(
    graph: &mut Graph,
    rewriter: &mut SlotRewriter,
    resume: ResumeId,
    rewrite: impl Fn(ValueId) -> ValueId,
) -> ResumeId {
    let chain: Vec<ResumeId> = std::iter::successors(Some(resume), |&id| graph[id].caller).collect();
    let mut rewritten = None;
    for id in chain.into_iter().rev() {
        let mut copy = Resume { caller: rewritten, ..graph[id].clone() };
        rewriter.rewrite_values(&mut copy, &rewrite);
        rewritten = Some(if copy == graph[id] { id } else { graph.resumes.push(copy) });
    }
    rewritten.expect("a chain has at least one frame")
}

/// The state at the end of a merge's predecessor: the merge's own, with each phi replaced by what that
/// edge sends it. `None` if the merge has no resume point.
pub fn resume_on_edge(graph: &mut Graph, from: BlockId, merge: BlockId) -> Option<ResumeId> {
    let resume = graph[merge].resume?;
    let sends = |&id: &ValueId| match graph[id].data {
        Data::Phi(phi) => Some((phi, unconverted(graph, graph[id].args[0]))),
        _ => None,
    };
    let mut sent: FxHashMap<ValueId, ValueId> = graph[from].insts.iter().filter_map(sends).collect();
    Some(substitute_in_resume(graph, resume, &mut sent))
}

/// A resume point like this one with the map's values for its keys, inside recover expressions too. The map
/// gains the copies that were made of those.
pub(super) fn substitute_in_resume(
    graph: &mut Graph,
    resume: ResumeId,
    map: &mut FxHashMap<ValueId, ValueId>,
) -> ResumeId {
    let roots =
        graph.resume_chain(resume).flat_map(|frame| frame.slots.values()).filter(|&id| graph[id].recover);
    let mut steps: Vec<ValueId> = roots.flat_map(|root| graph.recover_order(root)).collect();
    if !steps.iter().any(|&step| graph[step].args.iter().any(|arg| map.contains_key(arg))) {
        steps.clear();
    }
    // Descriptors may name each other in a cycle, so all are copied before any is changed.
    let mut copies = Vec::new();
    for step in steps {
        map.entry(step).or_insert_with(|| {
            copies.push(graph.insts.push(graph[step].clone()));
            copies[copies.len() - 1]
        });
    }
    let substitute = |value: ValueId| map.get(&value).copied().unwrap_or(value);
    for copy in copies {
        for arg in &mut graph[copy].args {
            *arg = substitute(*arg);
        }
    }
    rewrite_resume(graph, resume, substitute)
}
