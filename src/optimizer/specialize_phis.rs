//! `specialize-phis`: gives each phi the cheapest representation that holds all its inputs. int32 with
//! double is float64, booleans are bool, `float32` has marked its own, and the rest stay boxed.
//!
//! One boxed value on the way into a loop would keep its phi boxed on every trip. So the pass first
//! guesses what the phi would be without that input, and guards the input on its edge:
//!
//! ```text
//! b0: v0 = osr_value(3) : any            b0: v0 = osr_value(3) : any
//!     upsilon(v1) v0                         v4 = guard_type(int32) v0 else r1 speculative_phi
//! b1: v1 = phi(boxed) : any       =>         upsilon(v1) v4
//!     ...                                b1: v1 = phi(int32) : int32
//!     upsilon(v1) v3 : int32                 ...
//! ```
//!
//! It speculates on OSR values, and on any input to a loop that guards the phi to a number anyway.
//!
//! With two entries, the OSR block meets the normal path at the loop's preheader. Then the pass
//! 1. guesses each phi from the normal path and the back edges, and ignores the OSR values;
//! 2. carries each header's guess back to the preheader's phi, so that the two agree;
//! 3. leaves boxed a phi that only OSR values feed, since nothing tells what it holds;
//! 4. guards the other OSR values in the OSR block.
//!
//! Guesses only place guards. Representations then come from types, so a bad guess costs one bailout,
//! after which that loop is left alone.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::analysis::{PhiInputs, Uses};
use super::edit::Editor;
use super::reoptimize::guarded_kinds;
use super::{Cancelled, Context};
use crate::ir::{BailoutKind, BlockId, BlockKind, Cfg, Constant, Data, Graph, Inst, Opcode, Repr, ValueId};
use crate::runtime::Kinds;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let mut editor = Editor::new(graph, context);
    let cfg = editor.cfg();
    let inputs = PhiInputs::new(&editor, &cfg);
    let mut guesser = Guesser::new(&editor, &cfg, &inputs, context);
    guesser.guess(context)?;
    let Guesser { guesses, speculated, .. } = guesser;

    for &block in cfg.order() {
        for &from in cfg.predecessors(block) {
            guard_edge(&mut editor, (from, block), &guesses, &speculated);
        }
    }
    // The phis' types now take in the guards.
    editor.commit()?;
    for &(_, phi) in inputs.phis() {
        let repr = Repr::for_kinds(editor[phi].ty.kinds());
        if editor.repr(phi) == Repr::Boxed && repr != Repr::Boxed {
            editor.update(phi, |phi| phi.data = Data::Repr(repr));
        }
    }
    editor.finish()
}

/// Whether values come into a loop here: it is a header, or the preheader where the two entries meet.
fn is_way_into_loop(graph: &Graph, block: BlockId) -> bool {
    matches!(graph[block].kind, BlockKind::LoopHeader | BlockKind::Preheader)
}

/// Whether a phi of these kinds gains anything: a register of its own, or becoming a constant.
fn is_worth_a_guard(kinds: Kinds) -> bool {
    Repr::for_kinds(kinds) != Repr::Boxed || Constant::of_type(kinds.into()).is_some()
}

struct Guesser<'a> {
    graph: &'a Graph,
    inputs: &'a PhiInputs,
    uses: Uses,
    /// For each phi, the kinds that it has if every speculation is right.
    guesses: SecondaryMap<ValueId, Kinds>,
    /// For each Upsilon that may be guarded, the kinds that it is expected to send.
    speculated: SecondaryMap<ValueId, Option<Kinds>>,
    /// The phis of preheaders.
    before_loop: EntitySet<ValueId>,
}

impl<'a> Guesser<'a> {
    fn new(graph: &'a Graph, cfg: &Cfg, inputs: &'a PhiInputs, context: &Context) -> Guesser<'a> {
        let uses = Uses::new(graph, cfg);
        let mut guesser = Guesser {
            graph,
            inputs,
            uses,
            guesses: SecondaryMap::new(),
            speculated: SecondaryMap::new(),
            before_loop: EntitySet::new(),
        };
        let demands = guesser.demands();
        for &(block, phi) in inputs.phis().iter().filter(|(block, _)| is_way_into_loop(graph, *block)) {
            let Some(resume) = graph[block].resume else { continue };
            if context.failed_before(graph, graph[resume].site, BailoutKind::SpeculativePhi) {
                continue;
            }
            if graph[block].kind == BlockKind::Preheader {
                guesser.before_loop.insert(phi);
            }
            for input in inputs.of(phi).iter().filter(|input| !cfg.is_retreating(input.from, block)) {
                // Its guards come one block earlier.
                if guesser.before_loop.contains(input.value) {
                    continue;
                }
                let (source, demand) = (&graph[graph.origin(input.value)], demands[phi]);
                let kinds = match source.opcode {
                    // What the waiting frame holds widens the guess, or the entry would fail at once.
                    Opcode::OsrValue => {
                        Some(demand | context.osr_slot(*source.data.index()).unwrap_or(Kinds::NONE))
                    }
                    _ => Some(demand).filter(|&demand| graph[input.value].ty.may_be(demand)),
                };
                guesser.speculated[input.upsilon] = kinds.map(|kinds| kinds & graph[input.value].ty.kinds());
            }
        }
        guesser
    }

    /// For each phi, the kinds of number that it is guarded to, itself or by way of other phis.
    fn demands(&self) -> SecondaryMap<ValueId, Kinds> {
        let graph = self.graph;
        let mut demands: SecondaryMap<ValueId, Kinds> = SecondaryMap::new();
        let mut pending = Vec::new();
        for &(_, phi) in self.inputs.phis() {
            let wanted = self.uses.of(phi).iter().filter_map(|&user| guarded_kinds(&graph[user]));
            pending.extend(wanted.filter(|kinds| kinds.within(Kinds::NUMBER)).map(|kinds| (phi, kinds)));
        }
        while let Some((phi, kinds)) = pending.pop() {
            if !kinds.within(demands[phi]) {
                demands[phi] |= kinds;
                pending.extend(self.inputs.of(phi).iter().map(|input| (input.value, kinds)));
            }
        }
        demands
    }

    fn guess(&mut self, context: &Context) -> Result<(), Cancelled> {
        // A phi that only speculated inputs feed gives no evidence of its type, so it is left alone. Its
        // guess is empty while those inputs are left out.
        self.propagate(false, context)?;
        for &(_, phi) in self.inputs.phis() {
            if self.guesses[phi].is_empty() {
                self.stop_speculating(phi);
            }
        }
        self.propagate(true, context)
    }

    fn stop_speculating(&mut self, phi: ValueId) {
        for input in self.inputs.of(phi) {
            self.speculated[input.upsilon] = None;
        }
    }

    /// Grows the guesses to a fixed point, and stops speculating on a phi that stays boxed anyway.
    fn propagate(&mut self, with_speculated: bool, context: &Context) -> Result<(), Cancelled> {
        let mut pending: Vec<ValueId> = self.inputs.phis().iter().rev().map(|&(_, phi)| phi).collect();
        while let Some(phi) = pending.pop() {
            context.poll()?;
            let sent = self.inputs.of(phi).iter().map(|input| {
                let expected = expected_kinds(self.graph, &self.guesses, input.value);
                match self.speculated[input.upsilon] {
                    Some(kinds) if self.graph[input.value].opcode == Opcode::Phi => kinds & expected,
                    Some(kinds) if with_speculated => kinds,
                    // On the normal path, that the loop guards it is evidence enough.
                    Some(kinds)
                        if self.before_loop.contains(phi)
                            && self.graph[input.value].opcode != Opcode::OsrValue =>
                    {
                        kinds
                    }
                    Some(_) => Kinds::NONE,
                    None => expected,
                }
            });
            let mut guess = sent.fold(self.guesses[phi], Kinds::union);
            if self.before_loop.contains(phi) {
                let in_loop = self.uses.phis_fed_by(self.graph, phi).map(|header| self.guesses[header]);
                guess = in_loop.filter(|&kinds| is_worth_a_guard(kinds)).fold(guess, Kinds::union);
            }
            if guess != self.guesses[phi] {
                self.guesses[phi] = guess;
                pending.extend(self.uses.phis_fed_by(self.graph, phi));
                let sources = self.inputs.of(phi).iter().map(|input| input.value);
                pending.extend(sources.filter(|&source| self.before_loop.contains(source)));
                if !is_worth_a_guard(guess) {
                    self.stop_speculating(phi);
                    pending.push(phi);
                }
            }
        }
        Ok(())
    }
}

fn expected_kinds(graph: &Graph, guesses: &SecondaryMap<ValueId, Kinds>, value: ValueId) -> Kinds {
    if graph[value].opcode == Opcode::Phi { guesses[value] } else { graph[value].ty.kinds() }
}

/// Guards each speculated value that is sent along the edge.
fn guard_edge(
    editor: &mut Editor,
    (from, header): (BlockId, BlockId),
    guesses: &SecondaryMap<ValueId, Kinds>,
    speculated: &SecondaryMap<ValueId, Option<Kinds>>,
) {
    let mut wanted = Vec::new();
    for &upsilon in editor[from].insts.iter().filter(|&&id| speculated[id].is_some()) {
        let guess = guesses[*editor[upsilon].data.phi()];
        // Ask for no more than the representation needs.
        let kinds = match Repr::for_kinds(guess) {
            Repr::Boxed => guess,
            repr => repr.kinds(),
        };
        if is_worth_a_guard(guess) && !expected_kinds(editor, guesses, editor[upsilon].args[0]).within(kinds)
        {
            wanted.push((upsilon, kinds));
        }
    }
    if wanted.is_empty() {
        return;
    }
    let Some(resume) = editor.resume_on_edge(from, header) else { return };
    for (upsilon, kinds) in wanted {
        let guard =
            Inst::new(Opcode::GuardType, Data::Kinds(kinds), &editor[upsilon].args, editor[resume].site);
        let guard = editor.insert_at_end(from, guard.with_exit(resume, BailoutKind::SpeculativePhi));
        editor.update(upsilon, |upsilon| upsilon.args[0] = guard);
    }
}
