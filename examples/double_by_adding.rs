//! A correct pass: `x * 2` becomes `x + x`.
//!
//!     cargo run --example double_by_adding -- check examples/arithmetic.js

use std::process::ExitCode;

use phidelity::edit::Editor;
use phidelity::ir::{Checks, Constant, Data, Graph, Opcode};
use phidelity::{Cancelled, Context, ExtraPass, Pass};

pub struct DoubleByAdding;

impl Pass for DoubleByAdding {
    fn name(&self) -> &str {
        "double-by-adding"
    }

    fn run(&self, graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
        let mut editor = Editor::new(graph, context);
        let two = editor.constant(Constant::number(2));
        for (_, id) in editor.instructions() {
            if editor[id].opcode == Opcode::MulI32 && editor[id].args[1] == two {
                editor.update(id, |inst| {
                    // The sum overflows exactly when the product does, and neither can be -0.
                    inst.data = Data::Checks(Checks { negative_zero: false, ..*inst.data.checks() });
                    inst.opcode = Opcode::AddI32;
                    inst.args[1] = inst.args[0];
                });
            }
        }
        editor.finish()
    }
}

fn main() -> ExitCode {
    phidelity::main([ExtraPass::new("gvn", DoubleByAdding)])
}
