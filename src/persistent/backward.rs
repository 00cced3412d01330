//! The least solution of a backward flow problem, such as liveness, with a set before each instruction.

use std::collections::BTreeSet;

use super::BitSet;

/// `transfer` gives an instruction's set from its successors' sets, and must be monotonic.
///
/// One sweep from the end settles all but the backward jumps. Each of those is then followed until nothing
/// changes, outermost first, so that a nest of loops does not take a sweep for each level.
pub fn solve_backward<S: IntoIterator<Item = usize>>(
    length: usize,
    successors: impl Fn(usize) -> S,
    transfer: impl Fn(usize, &[BitSet]) -> BitSet,
) -> Vec<BitSet> {
    let mut sets = vec![BitSet::default(); length];
    let mut edges = Vec::with_capacity(length);
    for from in (0..length).rev() {
        sets[from] = transfer(from, &sets);
        edges.extend(successors(from).into_iter().map(|to| (to, from)));
    }
    edges.sort_unstable();
    for &(_, jump) in edges.iter().filter(|(to, from)| to <= from) {
        let mut outdated = BTreeSet::from([jump]);
        while let Some(next) = outdated.pop_last() {
            let set = transfer(next, &sets);
            if set != sets[next] {
                sets[next] = set;
                let first = edges.partition_point(|&(to, _)| to < next);
                outdated
                    .extend(edges[first..].iter().take_while(|(to, _)| *to == next).map(|(_, from)| *from));
            }
        }
    }
    sets
}
