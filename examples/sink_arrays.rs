//! An allocation pass: an array that only a bailout could need is made only by a bailout.
//!
//! Resume points get a descriptor in its place. The built-in `scalar-replacement` does much more, so this goes
//! before it.
//!
//!     cargo run --example sink_arrays -- check examples/arithmetic.js

use std::process::ExitCode;

use phidelity::analysis::Uses;
use phidelity::edit::Editor;
use phidelity::ir::{Graph, Opcode};
use phidelity::{Cancelled, Context, ExtraPass, Pass};

pub struct SinkArrays;

impl Pass for SinkArrays {
    fn name(&self) -> &str {
        "sink-arrays"
    }

    fn run(&self, graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
        let mut editor = Editor::new(graph, context);
        let uses = Uses::new(&editor, &editor.cfg());
        for (_, id) in editor.instructions() {
            if editor[id].opcode == Opcode::NewArray && uses.of(id).is_empty() {
                let array = editor[id].clone();
                let descriptor = editor.describe(&array, None, &array.args);
                editor.replace_with(id, descriptor);
            }
        }
        editor.finish()
    }
}

fn main() -> ExitCode {
    phidelity::main([ExtraPass::new("ssa", SinkArrays)])
}
