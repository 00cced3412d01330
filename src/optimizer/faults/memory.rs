//! Wrong steps after `gvn` and `licm`, most of which overlook a write to the heap.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::select;
use crate::ir::{AliasClass, BailoutKind, BlockId, Graph, Inst, Opcode, ValueId};
use crate::optimizer::analysis::{Memory, Stamp, dominator_preorder, natural_loops};
use crate::optimizer::edit::Editor;

/// The value that an earlier access gives a later one, if nothing has been written between them.
type Reuse = fn(&Graph, ValueId, &Inst) -> Option<ValueId>;

/// Replaces accesses by the rule, and takes no notice of what the `overlooked` opcode writes.
pub fn reuse(editor: &mut Editor, overlooked: Option<Opcode>, rule: Reuse) {
    let cfg = editor.cfg();
    let mut memory = Memory::default();
    // The accesses so far, by the origins of their objects.
    let mut accesses: FxHashMap<Option<ValueId>, Vec<(BlockId, ValueId, Stamp)>> = FxHashMap::default();
    let touched = |graph: &Graph, id: ValueId| {
        let effects = graph.effects(id);
        if effects.reads.is_empty() { effects.writes } else { effects.reads }
    };
    for block in dominator_preorder(&cfg) {
        memory.enter(editor, &cfg, block);
        for id in editor.insts(block) {
            editor.resolve_operands(id);
            let classes = touched(editor, id);
            if classes.is_empty() {
                continue;
            }
            let earlier =
                accesses.entry(editor[id].args.first().map(|&object| editor.origin(object))).or_default();
            let mut current = earlier.iter().rev().filter(|&&(home, access, stamp)| {
                cfg.dominates(home, block) && stamp == memory.stamp(block, &touched(editor, access))
            });
            if let Some(value) = current.find_map(|&(_, access, _)| rule(editor, access, &editor[id])) {
                editor.replace_with(id, value);
                continue;
            }
            if Some(editor[id].opcode) != overlooked {
                memory.run(editor, block, id);
            }
            earlier.push((block, id, memory.stamp(block, &classes)));
        }
    }
}

/// Whether the later instruction's operands are the earlier one's first.
fn has_operands_of(graph: &Graph, earlier: &Inst, later: &Inst) -> bool {
    earlier.args.iter().zip(&later.args).all(|(&a, &b)| graph.origin(a) == graph.origin(b))
}

pub fn same_read(graph: &Graph, earlier: ValueId, later: &Inst) -> Option<ValueId> {
    let inst = &graph[earlier];
    let is_same =
        (inst.opcode, &inst.data) == (later.opcode, &later.data) && has_operands_of(graph, inst, later);
    (is_same && !inst.opcode.info().pinned && graph.has_result(earlier)).then_some(earlier)
}

pub fn overlapping_shape_guard(graph: &Graph, earlier: ValueId, later: &Inst) -> Option<ValueId> {
    let inst = &graph[earlier];
    let overlaps = (inst.opcode, later.opcode) == (Opcode::GuardShape, Opcode::GuardShape)
        && inst.data.shapes().iter().any(|shape| later.data.shapes().contains(shape));
    overlaps.then_some(earlier)
}

pub fn drop_guards_below_shape_tests(editor: &mut Editor) {
    let cfg = editor.cfg();
    let mut tests: FxHashMap<ValueId, Vec<(BlockId, ValueId)>> = FxHashMap::default();
    for &block in cfg.order() {
        if let &[.., test, branch] = &editor[block].insts[..]
            && editor[test].opcode == Opcode::HasShape
            && editor[branch].args[..] == [test]
            && let &[taken, _] = &editor[branch].successors[..]
        {
            tests.entry(editor.origin(editor[test].args[0])).or_default().push((taken, test));
        }
    }
    for (block, id) in editor.instructions() {
        if editor[id].opcode != Opcode::GuardShape {
            continue;
        }
        let (object, shapes) = (editor[id].args[0], editor[id].data.shapes());
        let has_passed = |&(home, test): &(BlockId, ValueId)| {
            cfg.dominates(home, block)
                && editor[test].data.shapes().iter().all(|shape| shapes.contains(shape))
        };
        if tests.get(&editor.origin(object)).is_some_and(|tests| tests.iter().any(has_passed)) {
            editor.replace_with(id, object);
        }
    }
}

pub fn stored_element(graph: &Graph, earlier: ValueId, later: &Inst) -> Option<ValueId> {
    let store = &graph[earlier];
    let is_same_element = (store.opcode, later.opcode) == (Opcode::StoreTyped, Opcode::LoadTyped)
        && store.data == later.data
        && has_operands_of(graph, store, later);
    is_same_element.then(|| store.args[2])
}

/// Hoists each load of this class whose operands are invariant, whatever the loop writes.
pub fn hoist_loads(editor: &mut Editor, class: &AliasClass) {
    for cycle in natural_loops(&editor.cfg()) {
        let mut varying = EntitySet::new();
        for &block in &cycle.body {
            for id in editor.insts(block) {
                let is_load = editor.effects(id).reads.contains(class) && !editor[id].may_bail_out();
                if is_load && editor[id].args.iter().all(|&arg| !varying.contains(arg)) {
                    editor.move_to_end(cycle.preheader, id);
                } else {
                    varying.insert(id);
                }
            }
        }
    }
}

pub fn resume_hoisted_guards_at_entry(editor: &mut Editor) {
    let Some(first) = editor[editor.start].insts.iter().find_map(|&id| editor[id].resume) else { return };
    for guard in select(editor, |inst| inst.may_bail_out() && inst.reason == BailoutKind::Hoisted) {
        editor.set_exit(guard, first, BailoutKind::Hoisted);
    }
}
