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
//! Guesses only place guards. Representations then come from types, so a bad guess costs one bailout,
//! after which that loop is left alone.

use cranelift_entity::SecondaryMap;

use super::analysis::{Incoming, PhiInputs, Uses};
use super::edit::{insert_at_end, resume_on_edge, rewrite_resume};
use super::{Cancelled, Context, Fault};
use crate::ir::{BailoutKind, BlockId, Cfg, Constant, Data, Graph, Inst, Opcode, Repr, ValueId};
use crate::runtime::Kinds;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let cfg = Cfg::new(graph);
    let inputs = PhiInputs::new(graph, &cfg);
    let mut guesser = Guesser::new(graph, &cfg, &inputs, context);
    guesser.guess(context)?;
    let Guesser { guesses, hopes, .. } = guesser;

    let mut changed = false;
    for &block in cfg.order().iter().filter(|&&block| cfg.is_cycle_head(block)) {
        for &from in cfg.predecessors(block) {
            changed |= guard_edge(graph, (from, block), &guesses, &hopes, context);
        }
    }
    graph.reflow_types(&cfg);
    for &(_, phi) in inputs.phis() {
        let mut repr = Repr::for_kinds(graph[phi].ty.kinds());
        let is_int32 = |input: &Incoming| graph[input.value].ty.within(Kinds::INT32);
        if repr == Repr::Float64
            && context.fault(Fault::Int32PhiTakesDouble)
            && inputs.of(phi).iter().any(is_int32)
        {
            repr = Repr::Int32;
        }
        if graph.repr(phi) == Repr::Boxed && repr != Repr::Boxed {
            graph[phi].data = Data::Repr(repr);
            changed = true;
        }
    }
    Ok(changed)
}

/// Whether a phi of these kinds gains anything: a register of its own, or becoming a constant.
fn is_worth_a_guard(kinds: Kinds) -> bool {
    Repr::for_kinds(kinds) != Repr::Boxed || Constant::of_type(kinds.into()).is_some()
}

struct Guesser<'a> {
    graph: &'a Graph,
    inputs: &'a PhiInputs,
    uses: Uses,
    /// For each phi, the kinds that it has if every hope comes true.
    guesses: SecondaryMap<ValueId, Kinds>,
    /// For each Upsilon that may be guarded, the kinds that it is expected to send.
    hopes: SecondaryMap<ValueId, Option<Kinds>>,
}

impl<'a> Guesser<'a> {
    fn new(graph: &'a Graph, cfg: &Cfg, inputs: &'a PhiInputs, context: &Context) -> Guesser<'a> {
        let uses = Uses::new(graph, cfg);
        let mut guesser =
            Guesser { graph, inputs, uses, guesses: SecondaryMap::new(), hopes: SecondaryMap::new() };
        let demands = guesser.demands();
        for &(block, phi) in inputs.phis().iter().filter(|(block, _)| cfg.is_cycle_head(*block)) {
            let Some(resume) = graph[block].resume else { continue };
            if context.failed_before(graph, graph[resume].site, BailoutKind::SpeculativePhi) {
                continue;
            }
            for input in inputs.of(phi).iter().filter(|input| !cfg.is_retreating(input.from, block)) {
                let (source, demand) = (&graph[graph.origin(input.value)], demands[phi]);
                let hope = match source.opcode {
                    // What the waiting frame holds widens the guess, or the entry would fail at once.
                    Opcode::OsrValue => {
                        Some(demand | context.osr_slot(*source.data.index()).unwrap_or(Kinds::NONE))
                    }
                    _ => Some(demand).filter(|&demand| graph[input.value].ty.may_be(demand)),
                };
                guesser.hopes[input.upsilon] = hope.map(|hope| hope & graph[input.value].ty.kinds());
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
            let wanted = self.uses.of(phi).iter().filter_map(|&user| match graph[user].opcode {
                Opcode::GuardType => Some(*graph[user].data.kinds()),
                opcode => (opcode == Opcode::GuardInt32).then_some(Kinds::INT32),
            });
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
        // With hopes left out, an empty guess shows a phi that nothing else feeds.
        self.propagate(false, context)?;
        for &(_, phi) in self.inputs.phis().iter().filter(|(_, phi)| self.guesses[*phi].is_empty()) {
            self.inputs.of(phi).iter().for_each(|input| self.hopes[input.upsilon] = None);
        }
        self.propagate(true, context)
    }

    /// Grows the guesses to a fixed point, and gives up the hopes of a phi that stays boxed anyway.
    fn propagate(&mut self, with_hopes: bool, context: &Context) -> Result<(), Cancelled> {
        let mut pending: Vec<ValueId> = self.inputs.phis().iter().rev().map(|&(_, phi)| phi).collect();
        while let Some(phi) = pending.pop() {
            context.poll()?;
            let sent = self.inputs.of(phi).iter().map(|input| {
                let expected = expected_kinds(self.graph, &self.guesses, input.value);
                match self.hopes[input.upsilon] {
                    Some(hope) if self.graph[input.value].opcode == Opcode::Phi => hope & expected,
                    Some(hope) => {
                        if with_hopes {
                            hope
                        } else {
                            Kinds::NONE
                        }
                    }
                    None => expected,
                }
            });
            let guess = sent.fold(self.guesses[phi], Kinds::union);
            if guess != self.guesses[phi] {
                self.guesses[phi] = guess;
                pending.extend(self.uses.phis_fed_by(self.graph, phi));
                if !is_worth_a_guard(guess) {
                    self.inputs.of(phi).iter().for_each(|input| self.hopes[input.upsilon] = None);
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

/// Guards each value that is sent along the edge on a hope. Gives whether there were any.
fn guard_edge(
    graph: &mut Graph,
    (from, header): (BlockId, BlockId),
    guesses: &SecondaryMap<ValueId, Kinds>,
    hopes: &SecondaryMap<ValueId, Option<Kinds>>,
    context: &Context,
) -> bool {
    let doubtful = |&upsilon: &ValueId| {
        hopes[upsilon]?;
        let guess = guesses[*graph[upsilon].data.phi()];
        // Ask for no more than the representation needs.
        let kinds =
            Some(Repr::for_kinds(guess)).filter(|&repr| repr != Repr::Boxed).map_or(guess, Repr::kinds);
        let sure = expected_kinds(graph, guesses, graph[upsilon].args[0]).within(kinds);
        (!sure && is_worth_a_guard(guess)).then_some((upsilon, kinds))
    };
    let wanted: Vec<(ValueId, Kinds)> = graph[from].insts.iter().filter_map(doubtful).collect();
    if wanted.is_empty() {
        return false;
    }
    let Some(mut resume) = resume_on_edge(graph, from, header) else { return false };
    if context.fault(Fault::EntryGuardSwapsSlots) {
        let (first, last) = (graph[wanted[0].0].args[0], graph[wanted[wanted.len() - 1].0].args[0]);
        resume = rewrite_resume(graph, resume, |value| if value == first { last } else { value });
    }
    let guard = |(upsilon, kinds): (ValueId, Kinds)| {
        let (value, site) = (graph[upsilon].args[0], graph[resume].site);
        let mut guard = Inst::new(Opcode::GuardType, Data::Kinds(kinds), &[value], site);
        if context.fault(Fault::UnguardedOsrValue) && graph[value].opcode == Opcode::OsrValue {
            guard.opcode = Opcode::Pin;
        } else {
            guard = guard.with_exit(resume, BailoutKind::SpeculativePhi);
        }
        let guard = graph.add(guard);
        graph[upsilon].args[0] = guard;
        guard
    };
    let guards: Vec<ValueId> = wanted.into_iter().map(guard).collect();
    insert_at_end(graph, from, &guards);
    true
}
