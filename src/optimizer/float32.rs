//! `float32`: computes in single precision where that gives the very same result.
//!
//! If `a` and `b` are float32s, rounding the double `a + b` gives their float32 sum; likewise for
//! `- * /` and `sqrt` (Figueroa, "When is double rounding innocuous?"). So an operation is narrowed when
//! its inputs all *produce* float32s and its uses all round:
//!
//! ```text
//! v2 = add_f64 v0, v1                   v4 = add_f32 v0, v1
//!   r0 = resume @7 [v2]          =>       v2 = recover add_f64 v0, v1
//! guard_true v9 else r0                   r0 = resume @7 [v2]
//! v3 = fround v2                        guard_true v9 else r0
//! ```
//!
//! A resume point needs the unrounded sum, so the double operation lives on as its recover expression.
//! That sum is no float32 itself: `fround(a + b + c)` keeps its doubles. A phi becomes float32 when it
//! both produces one and has a use that *consumes* one. Each of the two is a fixed point.

use cranelift_entity::EntitySet;

use super::analysis::{PhiInputs, Uses, aliases, instructions};
use super::edit::Replacements;
use super::insert_conversions::restore;
use super::{Cancelled, Context, Fault};
use crate::ir::{BailoutKind, Cfg, Data, Graph, Inst, Opcode, Repr, ValueId};

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let cfg = Cfg::new(graph);
    let placed = instructions(graph, &cfg);
    if placed.iter().all(|&(_, id)| graph[id].opcode != Opcode::Fround) {
        return Ok(false);
    }
    let (uses, inputs) = (Uses::new(graph, &cfg), PhiInputs::new(graph, &cfg));
    let producers = Producers::new(graph, &uses, &inputs, context);
    let mut replacements = Replacements::default();
    let mut consumed = Vec::new();
    for &block in cfg.order() {
        context.poll()?;
        for (index, id) in graph[block].insts.clone().into_iter().enumerate() {
            let inst = &graph[id];
            let exact = inst.args.iter().all(|&arg| producers.gives_float32(graph, arg, context));
            if inst.opcode == Opcode::Fround && exact && !replacements.is_replaced(id) {
                consumed.push(inst.args[0]);
                replacements.replace(id, inst.args[0]);
            }
            let Some(twin) = inst.opcode.info().float32 else { continue };
            let users = uses.of(id);
            if exact && !users.is_empty() && users.iter().all(|&user| graph[user].opcode == Opcode::Fround) {
                consumed.extend(&inst.args);
                let narrow = graph.add(Inst::new(twin, Data::None, &inst.args, inst.site));
                graph[block].insts[index] = narrow;
                graph[id].recover = true;
                users.iter().for_each(|&fround| replacements.replace(fround, narrow));
                if context.fault(Fault::ResumeWithRounded) {
                    replacements.replace(id, narrow);
                }
            }
        }
    }
    promote_phis(graph, &inputs, consumed);
    let changed = replacements.apply(graph);
    restore(graph, &cfg, context)?;
    Ok(changed)
}

/// The phis that only ever receive float32s.
struct Producers(EntitySet<ValueId>);

impl Producers {
    /// Assumes that every phi is one, and strikes out those with an input that says otherwise.
    fn new(graph: &Graph, uses: &Uses, inputs: &PhiInputs, context: &Context) -> Producers {
        let trusted = inputs.phis().iter().filter(|&&(block, _)| {
            let site = graph[block].resume.map(|resume| graph[resume].site);
            !site.is_some_and(|site| context.failed_before(graph, site, BailoutKind::SpeculativePhi))
        });
        let mut pending: Vec<ValueId> = trusted.map(|&(_, phi)| phi).collect();
        let mut producers = Producers(EntitySet::new());
        producers.0.extend(pending.iter().copied());
        while let Some(phi) = pending.pop() {
            let mut values = inputs.of(phi).iter().map(|input| input.value);
            if producers.0.contains(phi)
                && !values.all(|value| producers.gives_float32(graph, value, context))
            {
                producers.0.remove(phi);
                let mut names = vec![phi];
                while let Some(name) = names.pop() {
                    pending.extend(uses.phis_fed_by(graph, name));
                    let passes_it_on = |user: &&ValueId| {
                        graph[**user].opcode.info().passes_through && graph[**user].args[0] == name
                    };
                    names.extend(uses.of(name).iter().filter(passes_it_on));
                }
            }
        }
        producers
    }

    fn gives_float32(&self, graph: &Graph, value: ValueId, context: &Context) -> bool {
        aliases(graph, value).any(|id| match graph.as_constant(id) {
            Some(constant) => constant.fits(Repr::Float32),
            None if graph[id].opcode == Opcode::AddF64 && context.fault(Fault::SumIsFloat32) => true,
            None => graph.repr(id) == Repr::Float32 || self.0.contains(id),
        })
    }
}

/// Makes float32 the phis among these producers, and the phis that feed them.
fn promote_phis(graph: &mut Graph, inputs: &PhiInputs, mut consumed: Vec<ValueId>) {
    while let Some(value) = consumed.pop() {
        let phi = graph.origin(value);
        if graph[phi].opcode == Opcode::Phi && aliases(graph, value).all(|id| graph.repr(id) != Repr::Float32)
        {
            graph[phi].data = Data::Repr(Repr::Float32);
            consumed.extend(inputs.of(phi).iter().map(|input| input.value));
        }
    }
}
