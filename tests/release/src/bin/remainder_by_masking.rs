//! A subtly wrong pass: `x % 8` becomes `x & 7`, though `x` may be negative. The example program never
//! gives it a negative number, so no test would notice. The validator does.
//!
//!     cargo run --example remainder_by_masking -- check examples/arithmetic.js

use std::process::ExitCode;

use phidelity::analysis::instructions;
use phidelity::ir::{Cfg, Constant, Data, Graph, Opcode};
use phidelity::{Cancelled, Context, ExtraPass, Pass};

pub struct RemainderByMasking;

impl Pass for RemainderByMasking {
    fn name(&self) -> &str {
        "remainder-by-masking"
    }

    fn run(&self, graph: &mut Graph, _: &Context) -> Result<bool, Cancelled> {
        let mut changed = false;
        for (_, id) in instructions(graph, &Cfg::new(graph)) {
            if graph[id].opcode == Opcode::RemI32
                && let Some(divisor) = graph.as_constant(graph[id].args[1]).and_then(Constant::as_int32)
                && divisor > 0
                && divisor.count_ones() == 1
            {
                let mask = graph.constant(Constant::number(divisor - 1));
                let inst = &mut graph[id];
                (inst.opcode, inst.data, inst.args[1], inst.resume) = (Opcode::And, Data::None, mask, None);
                changed = true;
            }
        }
        Ok(changed)
    }
}

fn main() -> ExitCode {
    phidelity::main([ExtraPass::new("gvn", RemainderByMasking)])
}
