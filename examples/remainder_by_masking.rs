//! A subtly wrong pass: `x % 8` becomes `x & 7`, though `x` may be negative. The example program never
//! gives it a negative number, so no test would notice. The validator does.
//!
//!     cargo run --example remainder_by_masking -- check examples/arithmetic.js

use std::process::ExitCode;

use phidelity::edit::Editor;
use phidelity::ir::{Constant, Data, Graph, Inst, Opcode};
use phidelity::{Cancelled, Context, ExtraPass, Pass};

pub struct RemainderByMasking;

impl Pass for RemainderByMasking {
    fn name(&self) -> &str {
        "remainder-by-masking"
    }

    fn run(&self, graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
        let mut editor = Editor::new(graph, context);
        for (_, id) in editor.instructions() {
            if let (Opcode::RemI32, &[dividend, divisor]) = (editor[id].opcode, &editor[id].args[..])
                && let Some(divisor) = editor.as_constant(divisor).and_then(Constant::as_int32)
                && divisor > 0
                && divisor.count_ones() == 1
            {
                let mask = editor.constant(Constant::number(divisor - 1));
                editor.replace(id, Inst::new(Opcode::And, Data::None, &[dividend, mask], editor[id].site));
            }
        }
        editor.finish()
    }
}

fn main() -> ExitCode {
    phidelity::main([ExtraPass::new("gvn", RemainderByMasking)])
}
