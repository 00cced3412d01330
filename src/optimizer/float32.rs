//! `float32`: computes in single precision where that gives the very same result.
//!
//! If `a` and `b` are float32s, rounding the double `a + b` gives their float32 sum; likewise for
//! `- * /` and `sqrt` (Figueroa, "When is double rounding innocuous?"). So an operation is done in single
//! precision when its inputs all *produce* float32s and its uses all round:
//!
//! ```text
//! v2 = add_f64 v0, v1                   v4 = add_f32 v0, v1
//!   r0 = resume @7 [v2]          =>       v2 = recover add_f64 v0, v1
//! guard_true v9 else r0                   r0 = resume @7 [v2]
//! v3 = fround v2                        guard_true v9 else r0
//! ```
//!
//! A resume point needs the unrounded sum, so the double operation lives on as its recover expression.
//! That sum is no float32 itself: `fround(a + b + c)` keeps its doubles.
//!
//! Phis take two fixed points. A *producer* receives only float32s, and becomes float32 if a use wants one.
//! A *consumer* has only uses that round, or that send it to other consumers. It gets a float32 twin, so
//! `Math.fround(c ? a + b : a * b)` is done in single precision:
//!
//! ```text
//! v2 = add_f64 v0, v1                   v2 = add_f64 v0, v1
//! upsilon(v5) v2                        v7 = add_f32 v0, v1
//! ...                            =>     upsilon(v5) v2
//! v5 = phi                              upsilon(v8) v7
//! v6 = fround v5                        ...
//!                                       v5 = phi
//!                                       v8 = phi(float32)
//!                                       claim v8 rounds v5
//! ```
//!
//! The merge's resume point still names the double. Unless an exit does too, it gets no code.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::analysis::{PhiInputs, Uses, aliases};
use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::{BailoutKind, Claim, Data, Graph, Inst, Opcode, Repr, ValueId};

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    if graph.insts.values().all(|inst| inst.opcode != Opcode::Fround) {
        return Ok(false);
    }
    let mut editor = Editor::new(graph, context);
    let cfg = editor.cfg();
    let (uses, inputs) = (Uses::new(&editor, &cfg), PhiInputs::new(&editor, &cfg));
    let producers = Producers::new(&editor, &uses, &inputs, context);
    let mut consumed = Vec::new();
    for (_, id) in editor.instructions() {
        let inst = &editor[id];
        if editor.is_removed(id) || !inst.args.iter().all(|&arg| producers.gives_float32(&editor, arg)) {
            continue;
        }
        if inst.opcode == Opcode::Fround {
            consumed.push(inst.args[0]);
            editor.replace_with(id, inst.args[0]);
        } else if let Some(single) = rounded_opcode(&editor, &uses, id) {
            consumed.extend(&inst.args);
            compute_in_float32(&mut editor, &uses, id, single);
        }
    }
    let consumers = find_consumers(&editor, &uses, &inputs, &producers);
    consumed.extend(add_rounded_phis(&mut editor, &uses, &inputs, &producers, &consumers));
    promote_phis(&mut editor, &inputs, consumed);
    editor.finish()
}

/// The operation's single-precision opcode, if it has one and all its uses round it.
pub(super) fn rounded_opcode(graph: &Graph, uses: &Uses, id: ValueId) -> Option<Opcode> {
    let users = uses.of(id);
    let all_round = || !users.is_empty() && users.iter().all(|&user| graph[user].opcode == Opcode::Fround);
    graph[id].opcode.info().float32.filter(|_| all_round())
}

/// Replaces the roundings of a double operation with the `single` one.
pub(super) fn compute_in_float32(editor: &mut Editor, uses: &Uses, double: ValueId, single: Opcode) {
    let Inst { ref args, site, .. } = editor[double];
    let rounded = Inst::new(single, Data::None, args, site);
    let rounded = editor.insert_before(double, rounded);
    editor.make_recover(double);
    for &fround in uses.of(double) {
        editor.replace_with(fround, rounded);
    }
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
            if producers.0.contains(phi) && !values.all(|value| producers.gives_float32(graph, value)) {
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

    fn gives_float32(&self, graph: &Graph, value: ValueId) -> bool {
        aliases(graph, value).any(|id| match graph.as_constant(id) {
            Some(constant) => constant.fits(Repr::Float32),
            None => graph.repr(id) == Repr::Float32 || self.0.contains(id),
        })
    }
}

/// The single-precision opcode that gives the operation's rounded result.
fn exact_single(graph: &Graph, producers: &Producers, id: ValueId) -> Option<Opcode> {
    let has_float32_operands = || graph[id].args.iter().all(|&arg| producers.gives_float32(graph, arg));
    graph[id].opcode.info().float32.filter(|_| has_float32_operands())
}

/// The phis that are only ever rounded, and whose inputs can each be had rounded at no cost. It assumes
/// that every phi but the producers is one, and strikes out those with a use or an input that says otherwise.
fn find_consumers(
    graph: &Graph,
    uses: &Uses,
    inputs: &PhiInputs,
    producers: &Producers,
) -> EntitySet<ValueId> {
    let mut pending: Vec<ValueId> = inputs.phis().iter().map(|&(_, phi)| phi).collect();
    pending.retain(|&phi| graph[phi].opcode == Opcode::Phi && !producers.0.contains(phi));
    let mut consumers = EntitySet::new();
    consumers.extend(pending.iter().copied());
    while let Some(phi) = pending.pop() {
        let rounds = |&user: &ValueId| match graph[user].data {
            Data::Phi(next) => consumers.contains(next),
            _ => graph[user].opcode == Opcode::Fround,
        };
        let comes_rounded = |value: ValueId| {
            consumers.contains(value)
                || producers.gives_float32(graph, value)
                || exact_single(graph, producers, value).is_some()
        };
        let values = || inputs.of(phi).iter().map(|input| input.value);
        let is_consumer =
            !uses.of(phi).is_empty() && uses.of(phi).iter().all(rounds) && values().all(comes_rounded);
        if !is_consumer && consumers.remove(phi) {
            pending.extend(
                values().chain(uses.phis_fed_by(graph, phi)).filter(|&next| consumers.contains(next)),
            );
        }
    }
    consumers
}

/// Gives each consumer its float32 twin. Gives the producers that the twins' inputs use.
fn add_rounded_phis(
    editor: &mut Editor,
    uses: &Uses,
    inputs: &PhiInputs,
    producers: &Producers,
    consumers: &EntitySet<ValueId>,
) -> Vec<ValueId> {
    let phis = || inputs.phis().iter().copied().filter(|&(_, phi)| consumers.contains(phi));
    let (mut rounded, mut consumed) = (FxHashMap::default(), Vec::new());
    for (block, phi) in phis() {
        let twin = Inst::new(Opcode::Phi, Data::Repr(Repr::Float32), &[], editor[phi].site);
        let twin = editor.insert_at_start(block, twin);
        editor.claim(block, Claim::Rounds { phi: twin, number: phi });
        rounded.insert(phi, twin);
    }
    for (_, phi) in phis() {
        for input in inputs.of(phi) {
            let value = *rounded.entry(input.value).or_insert_with(|| {
                let Some(single) = exact_single(editor, producers, input.value) else {
                    consumed.push(input.value);
                    return input.value;
                };
                let Inst { ref args, site, .. } = editor[input.value];
                consumed.extend(args);
                let single = Inst::new(single, Data::None, args, site);
                editor.insert_before(input.value, single)
            });
            let upsilon =
                Inst::new(Opcode::Upsilon, Data::Phi(rounded[&phi]), &[value], editor[input.upsilon].site);
            editor.insert_before(input.upsilon, upsilon);
        }
        for &user in uses.of(phi) {
            if editor[user].opcode == Opcode::Fround {
                editor.replace_with(user, rounded[&phi]);
            }
        }
    }
    consumed
}

/// Makes float32 the phis among these producers, and the phis that feed them.
fn promote_phis(editor: &mut Editor, inputs: &PhiInputs, mut consumed: Vec<ValueId>) {
    while let Some(value) = consumed.pop() {
        let phi = editor.origin(value);
        if editor[phi].opcode == Opcode::Phi
            && aliases(editor, value).all(|id| editor.repr(id) != Repr::Float32)
        {
            editor.update(phi, |phi| phi.data = Data::Repr(Repr::Float32));
            consumed.extend(inputs.of(phi).iter().map(|input| input.value));
        }
    }
}
