//! `licm`: moves what is the same on every trip round a loop to the end of the loop's preheader.
//!
//! ```text
//! b0: jump -> b1                        b0: v2 = guard_shape(s0) v0 else r0 hoisted
//! b1: v1 = phi(int32)                       v3 = load_slot("n", 0) v2
//!     v2 = guard_shape(s0) v0    =>         jump -> b1
//!     v3 = load_slot("n", 0) v2         b1: v1 = phi(int32)
//!     ...                                   ...
//! ```
//!
//! An instruction is invariant if its operands are, and the loop writes nothing that it reads. Inner
//! loops go first, so it may climb several.
//!
//! A hoisted guard resumes before the loop. It may fail where the loop would never have reached it, so
//! only guards that every completed trip runs are hoisted, and none that has failed there before.
//! An instruction with a safety need, such as a load, moves only when its operands come from guards that
//! meet the need. Since its operands are invariant, those guards are outside the loop already.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::analysis::{
    Loop, Memory, Stamp, aliases, dominator_preorder, pin_below_shape_test, shallow_loops,
};
use super::edit::{Editor, rewrite_next_resume};
use super::{Cancelled, Context};
use crate::ir::hints::SlotRewriter;
use crate::ir::{BailoutKind, BlockId, BlockKind, Cfg, Constant, Data, Graph, Lookup, Opcode, Repr, ValueId};
use crate::runtime::{Class, Kinds};

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let mut editor = Editor::new(graph, context);
    let cfg = editor.cfg();
    let mut loops = shallow_loops(&cfg);
    // When OSR enters an inner loop, the OSR block serves as the preheader of the loop around that.
    loops.retain(|cycle| {
        editor[cycle.header].kind == BlockKind::LoopHeader
            && matches!(editor[cycle.preheader].kind, BlockKind::Preheader | BlockKind::Osr)
    });
    if loops.is_empty() {
        return Ok(false);
    }
    let shape_tests =
        cfg.order().iter().filter_map(|&block| pin_below_shape_test(&editor, &cfg, block)).collect();
    let mut hoister =
        Hoister { cfg: &cfg, context, memory: Memory::default(), stamps: editor.value_map(), shape_tests };
    for block in dominator_preorder(&cfg) {
        context.poll()?;
        hoister.memory.enter(&editor, &cfg, block);
        for &id in &editor[block].insts {
            hoister.stamps[id] = hoister.memory.stamp(block, &editor.effects(id).reads);
            hoister.memory.run(&editor, block, id);
        }
    }
    for cycle in &loops {
        hoister.hoist_from(&mut editor, cycle)?;
    }
    editor.finish()
}

struct Hoister<'a> {
    cfg: &'a Cfg,
    context: &'a Context<'a>,
    memory: Memory,
    /// For each instruction, the latest write that it may see.
    stamps: SecondaryMap<ValueId, Stamp>,
    /// The `has_shape` that each pin is right below, if any.
    shape_tests: FxHashMap<ValueId, ValueId>,
}

impl Hoister<'_> {
    fn hoist_from(&self, editor: &mut Editor, cycle: &Loop) -> Result<(), Cancelled> {
        let mut varying: EntitySet<ValueId> = EntitySet::new();
        let mut hoisted = Vec::new();
        let before_loop = editor.resume_on_edge(cycle.preheader, cycle.header);
        for &block in &cycle.body {
            self.context.poll()?;
            let on_every_trip = self.cfg.dominates(block, cycle.last_on_every_trip);
            for id in editor.insts(block) {
                let inst = &editor[id];
                let may_bail_out = inst.may_bail_out();
                let is_worth_moving = || match may_bail_out {
                    true => on_every_trip && before_loop.is_some() && !self.has_failed(editor, id),
                    // What only a rare path needs would hold a register on every trip, to save it one step.
                    false => on_every_trip || !matches!(inst.opcode, Opcode::Box | Opcode::LoadGlobal),
                };
                let moves = !inst.opcode.info().pinned
                    && inst.args.iter().all(|&arg| !varying.contains(arg))
                    && is_worth_moving()
                    && self.reads_the_same(editor, id, cycle.preheader)
                    && self.is_safe(editor, id, cycle.preheader);
                if !moves {
                    varying.insert(id);
                    continue;
                }
                editor.move_to_end(cycle.preheader, id);
                if may_bail_out && let Some(resume) = before_loop {
                    editor.set_exit(id, resume, BailoutKind::Hoisted);
                }
                hoisted.push(id);
            }
        }
        resume_with_unboxed(editor, cycle, &hoisted);
        Ok(())
    }

    fn has_failed(&self, graph: &Graph, guard: ValueId) -> bool {
        self.context.failed_before(graph, graph[guard].site, BailoutKind::Hoisted)
    }

    /// Whether nothing that the instruction reads can change between it and the end of the block.
    fn reads_the_same(&self, graph: &Graph, id: ValueId, block: BlockId) -> bool {
        self.stamps[id] == self.memory.stamp(block, &graph.effects(id).reads)
    }

    /// Whether its operands' definitions alone give what the opcode needs, at the end of the block.
    fn is_safe(&self, graph: &Graph, id: ValueId, block: BlockId) -> bool {
        use Opcode::*;
        let inst = &graph[id];
        let Some(&subject) = inst.args.first() else { return true };
        let is = |kinds: Kinds| graph[subject].ty.within(kinds);
        let class = || aliases(graph, subject).find_map(|alias| class_of(graph, alias));
        let in_bounds = |length: Opcode| {
            aliases(graph, inst.args[1]).filter(|&alias| graph[alias].opcode == GuardBounds).any(|guard| {
                let limit = graph.origin(graph[guard].args[1]);
                let of_subject = graph[limit].opcode == length
                    && graph.origin(graph[limit].args[0]) == graph.origin(subject);
                of_subject && self.reads_the_same(graph, limit, block)
            })
        };
        match inst.opcode {
            AsInt32 | AsFloat64 | AsBool => is(graph.repr(id).kinds()),
            AsFloat32 => aliases(graph, subject).any(|alias| graph.repr(alias) == Repr::Float32),
            ToNumber => is(Kinds::NUMERIC),
            StringLength => is(Kinds::STRING),
            CharCode => is(Kinds::STRING) && in_bounds(StringLength),
            LoadCell => is(Kinds::CELL),
            ArrayLength | DenseLength | GuardPlain | GuardAppendable => class() == Some(Class::Array),
            LoadElement => class() == Some(Class::Array) && in_bounds(DenseLength),
            TypedLength => class().is_some_and(|class| class.element_size().is_some()),
            LoadTyped => class() == Some(*inst.data.class()) && in_bounds(TypedLength),
            Capture => aliases(graph, subject).any(|alias| {
                let is_callee =
                    matches!(graph[alias].opcode, Argument | OsrValue) && *graph[alias].data.index() == 0;
                is_callee || graph[alias].opcode == GuardCallee
            }),
            LoadSlot => {
                let shape_test = |alias: ValueId| match graph[alias].opcode {
                    GuardShape => Some(alias),
                    _ => self.shape_tests.get(&alias).copied(),
                };
                aliases(graph, subject).filter_map(shape_test).any(|guard| {
                    let field = inst.data.field();
                    let has_field = |&shape: &_| {
                        graph.linkage.shape(shape).lookup(&field.name).and_then(Lookup::slot)
                            == Some(field.slot)
                    };
                    graph[guard].data.shapes().iter().all(has_field)
                        && self.reads_the_same(graph, guard, block)
                })
            }
            opcode => opcode.info().needs.is_none(),
        }
    }
}

/// Lets the loop's guards resume with what a hoisted guard unboxed. Otherwise the boxed load would stay
/// alive through the loop just for them, and need a count.
fn resume_with_unboxed(editor: &mut Editor, cycle: &Loop, hoisted: &[ValueId]) {
    let unboxes = hoisted
        .iter()
        .filter(|&&id| editor[id].opcode == Opcode::GuardType && editor.repr(id) != Repr::Boxed);
    let unboxed: FxHashMap<ValueId, ValueId> = unboxes.map(|&id| (editor[id].args[0], id)).collect();
    if unboxed.is_empty() {
        return;
    }
    let rewrite = |value| unboxed.get(&value).copied().unwrap_or(value);
    let (mut rewriter, mut rewritten) = (SlotRewriter::default(), FxHashMap::default());
    for &block in &cycle.body {
        for id in editor.insts(block) {
            if let Some(old) = editor[id].resume {
                let new = *rewritten
                    .entry(old)
                    .or_insert_with(|| rewrite_next_resume(editor.graph_mut(), &mut rewriter, old, rewrite));
                editor.set_exit(id, new, editor[id].reason);
            }
        }
    }
}

/// The class that this very instruction shows its result to have.
fn class_of(graph: &Graph, id: ValueId) -> Option<Class> {
    match (graph[id].opcode, &graph[id].data) {
        (Opcode::GuardClass, Data::Class(class)) => Some(*class),
        (Opcode::NewArray | Opcode::NewHoles, _) => Some(Class::Array),
        (_, Data::Object(object) | Data::Constant(Constant::Object(object))) => {
            Some(graph.linkage.object(*object).class)
        }
        (Opcode::GuardShape, Data::Shapes(shapes)) => {
            let mut classes = shapes.iter().map(|&shape| graph.linkage.shape(shape).class);
            classes.next().filter(|&first| classes.all(|class| class == first))
        }
        _ => None,
    }
}
