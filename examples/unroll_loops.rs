//! A loop pass: makes two trips of an innermost loop into one, each with its own test.
//!
//! The copy leaves the loop too, so its way out has to meet the original's. The validator needs no hint: it
//! finds that the back edge stands for the reference's second arrival at the loop's head.
//!
//!     cargo run --example unroll_loops -- check examples/arithmetic.js

use std::process::ExitCode;

use phidelity::analysis::{Loop, natural_loops};
use phidelity::edit::Editor;
use phidelity::ir::{BlockId, Cfg, Graph};
use phidelity::{Cancelled, Context, ExtraPass, Pass};

pub struct UnrollLoops;

impl Pass for UnrollLoops {
    fn name(&self) -> &str {
        "unroll-loops"
    }

    fn run(&self, graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
        let mut editor = Editor::new(graph, context);
        let cfg = editor.cfg();
        let Some(cycle) = natural_loops(&cfg).into_iter().find(|cycle| can_unroll(&editor, &cfg, cycle))
        else {
            return Ok(false);
        };
        // Each way out is copied too, as far as a place where paths may merge.
        let mut region = cycle.body.clone();
        for exit in exits(&editor, &cycle) {
            editor.insts(exit).into_iter().find_map(|id| editor.split_for_merge(id));
            region.push(exit);
        }
        let (header, latch) = (cycle.header, cfg.predecessors(cycle.header)[1]);
        let copy = editor.clone_region(&region)?;
        editor.redirect(latch, copy.blocks[&header], |phi| copy.value(phi));
        editor.redirect(copy.blocks[&latch], header, |phi| copy.original(phi));
        editor.repair_ssa(&copy);
        editor.finish()
    }
}

fn exits(graph: &Graph, cycle: &Loop) -> Vec<BlockId> {
    let successors = cycle.body.iter().flat_map(|&block| graph.successors(block));
    successors.filter(|next| !cycle.body.contains(next)).copied().collect()
}

fn can_unroll(graph: &Graph, cfg: &Cfg, cycle: &Loop) -> bool {
    let is_innermost = cycle.body.iter().all(|&block| block == cycle.header || !cfg.is_cycle_head(block));
    let can_merge = |exit: BlockId| {
        graph.successors(exit).is_empty() || graph[exit].insts.iter().any(|&id| graph[id].resume.is_some())
    };
    is_innermost && exits(graph, cycle).into_iter().all(can_merge)
}

fn main() -> ExitCode {
    phidelity::main([ExtraPass::new("gvn", UnrollLoops)])
}
