//! `flush`: a variable that a handler reads is stored in the frame, and is no longer sent to the handler
//! along each catch edge. It is the DFG's `Flush`, for values that have no count.
//!
//! ```text
//!     generic(Call 0) ... -> b1, b2             set_local(x0) v1
//! b2: catch                                     generic(Call 0) ... -> b1, b2
//!     upsilon(v9) v1                    =>  b2: catch
//! b1: generic(Call 0) ... -> b3, b4         b1: generic(Call 0) ... -> b3, b4
//! b4: catch                                 b4: catch
//!     upsilon(v9) v1                        ...
//! ...                                       b9: v9 = local_phi(x0)
//! b9: v9 = phi(int32)
//! ```
//!
//! The variable's format is the phi's representation. Its store comes before the first instruction that may
//! throw with that value, so a phi is flushed only if that takes fewer stores than it had Upsilons. Until the
//! next merge, a bailout that needs the value finds it in the frame too, and keeps no register for it.

use cranelift_entity::SecondaryMap;

use super::analysis::{Incoming, PhiInputs, unconverted};
use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::hints::SHORT_FRAME;
use crate::ir::{BlockId, Cfg, Data, Form, Graph, Inst, Opcode, Repr, Slot, ValueId, Variable};

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    context.poll()?;
    if graph.form != Form::Converted || graph.insts.values().all(|inst| inst.opcode != Opcode::Catch) {
        return Ok(false);
    }
    let mut editor = Editor::new(graph, context);
    let cfg = editor.cfg();
    let (inputs, planner) = (PhiInputs::new(&editor, &cfg), Planner::new(&editor, &cfg));
    let mut flushed_any = false;
    for &(block, phi) in inputs.phis() {
        let is_handler = cfg.predecessors(block).iter().any(|&from| is_catch_block(&editor, from));
        if !is_handler || editor[phi].opcode != Opcode::Phi || editor.repr(phi) == Repr::Boxed {
            continue;
        }
        let stores = planner.stores(&editor, inputs.of(phi));
        if stores.len() < inputs.of(phi).len() {
            flush(&mut editor, phi, inputs.of(phi), &stores);
            flushed_any = true;
        }
    }
    if flushed_any {
        editor.commit()?;
        resume_from_frame(&mut editor, &cfg);
    }
    editor.finish()
}

fn is_catch_block(graph: &Graph, block: BlockId) -> bool {
    graph[graph[block].insts[0]].opcode == Opcode::Catch
}

/// A value to store at the end of a block, just before its terminator.
#[derive(Clone, Copy)]
struct Store {
    block: BlockId,
    value: ValueId,
}

struct Planner<'a> {
    cfg: &'a Cfg,
    /// How many heads of cycles there are in reverse postorder, up to and including each block.
    cycles_before: SecondaryMap<BlockId, u32>,
}

impl Planner<'_> {
    fn new<'a>(graph: &Graph, cfg: &'a Cfg) -> Planner<'a> {
        let (mut cycles_before, mut cycles) = (graph.block_map(), 0);
        for &block in cfg.order() {
            cycles += u32::from(cfg.is_cycle_head(block));
            cycles_before[block] = cycles;
        }
        Planner { cfg, cycles_before }
    }

    fn stores(&self, graph: &Graph, inputs: &[Incoming]) -> Vec<Store> {
        let mut stores: Vec<Store> = inputs.iter().map(|input| self.store_for(graph, input)).collect();
        stores.sort_by_key(|store| self.cfg.rank(store.block));
        // Only by going round a cycle could a later store come between these two.
        stores.dedup_by(|later, earlier| {
            later.value == earlier.value
                && self.cfg.dominates(earlier.block, later.block)
                && self.cycles_before[earlier.block] == self.cycles_before[later.block]
        });
        stores
    }

    fn store_for(&self, graph: &Graph, input: &Incoming) -> Store {
        let value = unconverted(graph, input.value);
        let is_known_before_throw =
            is_catch_block(graph, input.from) && !graph[input.from].insts.contains(&value);
        let block = if is_known_before_throw { self.cfg.predecessors(input.from)[0] } else { input.from };
        Store { block, value }
    }
}

fn flush(editor: &mut Editor, phi: ValueId, inputs: &[Incoming], stores: &[Store]) {
    let format = editor.repr(phi);
    let variable = Data::Variable(editor.graph_mut().flush_formats.push(format));
    for store in stores {
        let site = editor[editor.terminator(store.block).expect("the block is reachable")].site;
        editor
            .insert_at_end(store.block, Inst::new(Opcode::SetLocal, variable.clone(), &[store.value], site));
    }
    for input in inputs {
        editor.remove(input.upsilon);
    }
    editor.update(phi, |phi| (phi.opcode, phi.data) = (Opcode::LocalPhi, variable));
}

/// Makes each exit name the variable, in place of a value that it is known to hold.
fn resume_from_frame(editor: &mut Editor, cfg: &Cfg) {
    let mut at_end: SecondaryMap<BlockId, Vec<(Variable, ValueId)>> = editor.block_map();
    for &block in cfg.order() {
        let mut held = if let [only] = cfg.predecessors(block) { at_end[*only].clone() } else { Vec::new() };
        for id in editor.insts(block) {
            if let Data::Variable(variable) = editor[id].data {
                held.retain(|(other, _)| *other != variable);
                let value = editor[id].args.first().map_or(id, |&stored| unconverted(editor, stored));
                if editor.as_constant(value).is_none() && held.len() < SHORT_FRAME {
                    held.push((variable, value));
                }
            } else if let Some(exit) = editor[id].resume.filter(|_| !held.is_empty()) {
                let mut resume = editor[exit].clone();
                for index in 0..resume.slots.len().min(SHORT_FRAME) {
                    let holder =
                        held.iter().find(|(_, value)| resume.slots.get(index) == Slot::Value(*value));
                    if let Some(&(variable, _)) = holder {
                        resume.slots.set(index, Slot::Variable(variable));
                    }
                }
                if resume != editor[exit] {
                    let resume = editor.graph_mut().resumes.push(resume);
                    editor.set_exit(id, resume, editor[id].reason);
                }
            }
        }
        at_end[block] = held;
    }
}
