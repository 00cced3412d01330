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
/// edge sends it. `None` if the merge has no resume point, or recovers a slot from one of its phis.
pub fn resume_on_edge(graph: &mut Graph, from: BlockId, merge: BlockId) -> Option<ResumeId> {
    let resume = graph[merge].resume?;
    let sends = |&id: &ValueId| match graph[id].data {
        Data::Phi(phi) => Some((phi, unconverted(graph, graph[id].args[0]))),
        _ => None,
    };
    let sent: FxHashMap<ValueId, ValueId> = graph[from].insts.iter().filter_map(sends).collect();
    let recovered =
        graph.resume_chain(resume).flat_map(|frame| frame.slots.values()).filter(|&id| graph[id].recover);
    let mut steps = recovered.flat_map(|root| graph.recover_order(root));
    if steps.any(|step| graph[step].args.iter().any(|arg| sent.contains_key(arg))) {
        return None;
    }
    drop(steps);
    Some(rewrite_resume(graph, resume, |value| sent.get(&value).copied().unwrap_or(value)))
}
