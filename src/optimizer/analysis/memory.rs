//! When each alias class may last have been written.
//!
//! A walk down the dominator tree gives every write the next tick of a clock. A merge keeps the latest
//! tick of each class, and the head of a cycle ticks for all that the cycle writes. So what was read at
//! a dominating point is still there exactly when its classes have the same stamp here as there.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{AliasClass, BlockId, Cfg, Graph, Region, ValueId};

/// The time of a write, on a [`Memory`]'s clock. 0 is before every write.
pub type Stamp = u32;

/// Tells whether a part of the heap may have been written between two points.
///
/// [`enter`](Self::enter) each block in [`dominator_preorder`](super::dominator_preorder), and
/// [`run`](Self::run) its instructions in turn. A load still holds at a point that it dominates if its
/// classes have the same [`stamp`](Self::stamp) at both.
#[derive(Default)]
pub struct Memory {
    clock: Stamp,
    columns: FxHashMap<AliasClass, usize>,
    /// A stamp for each column, at the end of each block so far. Missing columns are 0.
    rows: SecondaryMap<BlockId, Rc<Vec<Stamp>>>,
}

impl Memory {
    /// Starts a block from what its predecessors wrote, and from all that its cycle writes if it heads one.
    pub fn enter(&mut self, graph: &Graph, cfg: &Cfg, block: BlockId) {
        let mut row: Rc<Vec<Stamp>> = Rc::default();
        for &from in cfg.predecessors(block).iter().filter(|&&from| !cfg.is_retreating(from, block)) {
            let other = &self.rows[from];
            if row.is_empty() {
                row = other.clone();
            } else if !Rc::ptr_eq(&row, other) {
                let merged = Rc::make_mut(&mut row);
                merged.resize(merged.len().max(other.len()), 0);
                for (stamp, other) in merged.iter_mut().zip(other.iter()) {
                    *stamp = (*stamp).max(*other);
                }
            }
        }
        self.rows[block] = row;
        if cfg.heads_deep_nest(block) {
            self.write(block, [AliasClass::All]);
        } else if cfg.is_cycle_head(block) {
            for inside in cfg.blocks_since_dominator(block) {
                for &id in &graph[inside].insts {
                    self.run(graph, block, id);
                }
            }
        }
    }

    /// Notes what the instruction writes.
    pub fn run(&mut self, graph: &Graph, block: BlockId, id: ValueId) {
        if graph[id].opcode.info().writes != Region::Nothing {
            self.write(block, graph.effects(id).writes);
        }
    }

    fn write(&mut self, block: BlockId, classes: impl IntoIterator<Item = AliasClass>) {
        self.clock += 1;
        let row = Rc::make_mut(&mut self.rows[block]);
        for class in classes {
            let next = self.columns.len();
            let column = *self.columns.entry(class).or_insert(next);
            row.resize(row.len().max(column + 1), 0);
            row[column] = self.clock;
        }
    }

    /// The latest write that can change these classes, as far into the block as the walk has come.
    pub fn stamp(&self, block: BlockId, classes: &[AliasClass]) -> Stamp {
        if classes.is_empty() {
            return 0;
        }
        let columns = classes.iter().chain([&AliasClass::All]).filter_map(|class| self.columns.get(class));
        columns.filter_map(|&column| self.rows[block].get(column).copied()).max().unwrap_or(0)
    }
}
