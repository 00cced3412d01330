//! Forwarding trivial phis, after Aycock and Horspool, "Simple Generation of Static Single-Assignment
//! Form": a phi whose inputs are itself and one other value is that value.
//!
//! A guard's result is the same value as its operand, so `v1 = phi(v0, guard(v1))` is trivial too. But
//! `phi(guard(v0), guard(v0))` stays, because nothing else that is in scope has its narrower type.

use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Replacements;
use crate::ir::{Cfg, Graph, Opcode, ValueId};
use crate::optimizer::analysis::{PhiInputs, unconverted};

/// Replaces each phi that can only be one value with that value, and gives whether there were any.
/// A replacement may have another representation than its phi had.
pub fn forward_trivial_phis(graph: &mut Graph, cfg: &Cfg) -> bool {
    let inputs = PhiInputs::new(graph, cfg);
    let mut search =
        Search { graph, replacements: Replacements::default(), always_equals: SecondaryMap::new() };
    // The phis to look at again when this one turns out to be another value.
    let mut waiting: FxHashMap<ValueId, SmallVec<[ValueId; 4]>> = FxHashMap::default();
    let mut pending: VecDeque<ValueId> = inputs.phis().iter().map(|&(_, phi)| phi).collect();
    while let Some(phi) = pending.pop_front() {
        if search.replacements.is_replaced(phi) {
            continue;
        }
        let values = inputs.of(phi).iter().map(|input| search.resolve(input.value));
        let others: SmallVec<[ValueId; 4]> = values.filter(|&value| !search.is_from(value, phi)).collect();
        let Some(&first) = others.first() else { continue };
        let common =
            search.chain(first).find(|&ancestor| others.iter().all(|&other| search.is_from(other, ancestor)));
        match common {
            Some(common) if others.contains(&common) => search.replacements.replace(phi, common),
            _ => {
                let phis = others.iter().flat_map(|&other| search.chain(other));
                for link in phis.filter(|&link| graph[link].opcode == Opcode::Phi) {
                    waiting.entry(link).or_default().push(phi);
                }
                if common.is_none() || search.always_equals[phi].is_some() {
                    continue;
                }
                search.always_equals[phi] = common.into();
            }
        }
        pending.extend(waiting.remove(&phi).unwrap_or_default());
    }
    search.replacements.apply(graph)
}

struct Search<'a> {
    graph: &'a Graph,
    replacements: Replacements,
    /// For a phi that stays only for its type, the value that it always equals.
    always_equals: SecondaryMap<ValueId, PackedOption<ValueId>>,
}

impl Search<'_> {
    fn resolve(&self, value: ValueId) -> ValueId {
        self.replacements.resolve(unconverted(self.graph, self.replacements.resolve(value)))
    }

    /// The value, then ever earlier names for it.
    fn chain(&self, value: ValueId) -> impl Iterator<Item = ValueId> + '_ {
        std::iter::successors(Some(value), |&id| {
            let inst = &self.graph[id];
            let earlier = if inst.opcode.info().passes_through {
                inst.args[0]
            } else {
                self.always_equals[id].expand()?
            };
            Some(self.resolve(earlier))
        })
    }

    fn is_from(&self, value: ValueId, ancestor: ValueId) -> bool {
        self.chain(value).any(|link| link == ancestor)
    }
}
