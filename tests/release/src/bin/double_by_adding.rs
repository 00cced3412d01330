//! A correct pass: `x * 2` becomes `x + x`.
//!
//!     cargo run --example double_by_adding -- check examples/arithmetic.js

use std::process::ExitCode;

use phidelity::analysis::instructions;
use phidelity::ir::{Cfg, Checks, Constant, Data, Graph, Opcode};
use phidelity::{Cancelled, Context, ExtraPass, Pass};

pub struct DoubleByAdding;

impl Pass for DoubleByAdding {
    fn name(&self) -> &str {
        "double-by-adding"
    }

    fn run(&self, graph: &mut Graph, _: &Context) -> Result<bool, Cancelled> {
        let (two, mut changed) = (graph.constant(Constant::number(2)), false);
        for (_, id) in instructions(graph, &Cfg::new(graph)) {
            let inst = &mut graph[id];
            if let (Opcode::MulI32, Data::Checks(checks)) = (inst.opcode, &inst.data)
                && inst.args[1] == two
            {
                // The sum overflows exactly when the product does, and neither can be -0.
                inst.data = Data::Checks(Checks { negative_zero: false, ..*checks });
                inst.opcode = Opcode::AddI32;
                inst.args[1] = inst.args[0];
                changed = true;
            }
        }
        Ok(changed)
    }
}

fn main() -> ExitCode {
    phidelity::main([ExtraPass::new("gvn", DoubleByAdding)])
}
