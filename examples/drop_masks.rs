//! A pass that needs a claim: `phi & 255` becomes `phi`, if all that flows into the phi fits the mask.
//!
//! That the phi fits is a fact about every trip round the loop, and the validator looks at one trip at a
//! time. So the pass states the fact. The validator proves it on each edge, and only then uses it.
//!
//!     cargo run --example drop_masks -- check examples/arithmetic.js

use std::process::ExitCode;

use phidelity::analysis::PhiInputs;
use phidelity::edit::Editor;
use phidelity::ir::{Claim, Constant, Graph, Opcode, ValueId};
use phidelity::{Cancelled, Context, ExtraPass, Pass};

pub struct DropMasks;

impl Pass for DropMasks {
    fn name(&self) -> &str {
        "drop-masks"
    }

    fn run(&self, graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
        let mut editor = Editor::new(graph, context);
        let inputs = PhiInputs::new(&editor, &editor.cfg());
        for (_, id) in editor.instructions() {
            let Some((phi, mask)) = as_masking(&editor, id) else { continue };
            let Some(&(block, _)) = inputs.phis().iter().find(|(_, other)| *other == phi) else { continue };
            if inputs.of(phi).iter().all(|input| fits(&editor, input.value, mask)) {
                editor.claim(block, Claim::Range { value: phi, min: 0, max: mask });
                editor.replace_with(id, phi);
            }
        }
        editor.finish()
    }
}

/// The operand and the mask, if the instruction keeps only some low bits.
fn as_masking(graph: &Graph, id: ValueId) -> Option<(ValueId, i32)> {
    let (Opcode::And, &[operand, mask]) = (graph[id].opcode, &graph[id].args[..]) else { return None };
    let mask = graph.as_constant(mask)?.as_int32()?;
    (mask >= 0 && mask & mask.wrapping_add(1) == 0).then_some((operand, mask))
}

fn fits(graph: &Graph, value: ValueId, mask: i32) -> bool {
    let constant = graph.as_constant(value).and_then(Constant::as_int32);
    let bound = constant.or(as_masking(graph, value).map(|(_, mask)| mask));
    bound.is_some_and(|bound| (0..=mask).contains(&bound))
}

fn main() -> ExitCode {
    phidelity::main([ExtraPass::new("gvn", DropMasks)])
}
