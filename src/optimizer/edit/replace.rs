//! Replacing and removing instructions, many at a time, in one sweep.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};

use crate::ir::{Claim, Data, Graph, Opcode, ValueId};

/// Instructions that are to go, each with the value that its users get instead.
#[derive(Default)]
pub struct Replacements {
    by: SecondaryMap<ValueId, PackedOption<ValueId>>,
    any: bool,
}

impl Replacements {
    /// Notes that `old` is to go. The new value must dominate its uses.
    pub fn replace(&mut self, old: ValueId, new: ValueId) {
        let new = self.resolve(new);
        assert_ne!(old, new, "a value cannot replace itself");
        if self.by.get(old).is_none() {
            self.by.resize(2 * old.index() + 64);
        }
        self.by[old] = new.into();
        self.any = true;
    }

    /// Whether the value has been given a replacement.
    pub fn is_replaced(&self, value: ValueId) -> bool {
        self.by[value].is_some()
    }

    /// What the value's users will get: the end of its chain of replacements, or else itself.
    pub fn resolve(&self, mut value: ValueId) -> ValueId {
        while let Some(next) = self.by[value].expand() {
            value = next;
        }
        value
    }

    /// Brings one instruction's operands up to date, ahead of [`apply`](Self::apply).
    pub fn update_operands(&self, graph: &mut Graph, id: ValueId) {
        for arg in &mut graph[id].args {
            *arg = self.resolve(*arg);
        }
    }

    /// Removes the replaced instructions and rewrites their uses. Gives whether there were any.
    pub fn apply(self, graph: &mut Graph) -> bool {
        if self.any {
            self.redirect_uses(graph);
            remove_instructions(graph, |id| self.is_replaced(id));
        }
        self.any
    }

    /// Rewrites the uses, and leaves the instructions. A claim about one need not hold of its replacement
    /// where it stands, so it goes.
    pub(super) fn redirect_uses(&self, graph: &mut Graph) {
        if !self.any {
            return;
        }
        for block in graph.blocks.values_mut() {
            block.claims.retain(|&claim| match claim {
                Claim::Same { phi: subject, .. }
                | Claim::Rounds { phi: subject, .. }
                | Claim::Range { value: subject, .. }
                | Claim::Holds(subject) => !self.is_replaced(subject),
            });
        }
        graph.replace_uses(|value| self.resolve(value));
    }
}

/// Takes instructions out of their blocks, along with the Upsilons that feed them and the claims about
/// them. Gives whether there were any.
pub fn remove_instructions(graph: &mut Graph, goes: impl Fn(ValueId) -> bool) -> bool {
    let Graph { blocks, insts, .. } = graph;
    let mut removed = false;
    for block in blocks.values_mut() {
        let before = block.insts.len();
        block.insts.retain(|&id| !goes(id) && !matches!(insts[id].data, Data::Phi(phi) if goes(phi)));
        let stale = |claim: Claim| {
            claim.values().into_iter().any(|id| insts[id].opcode != Opcode::Constant && goes(id))
        };
        block.claims.retain(|&claim| !stale(claim));
        removed |= block.insts.len() != before;
    }
    removed
}
