//! Wrong steps after `peel-loops` and `scalar-replacement`.

use crate::ir::{Cfg, Graph, Slot};
use crate::optimizer::analysis::PhiInputs;
use crate::optimizer::edit::Editor;
use crate::runtime::Kinds;

pub fn restart_counters(editor: &mut Editor, before: &Graph) {
    let (old, new) = (PhiInputs::new(before, &Cfg::new(before)), PhiInputs::new(editor, &editor.cfg()));
    for &(_, phi) in old.phis() {
        if let ([first, ..], [peeled, ..]) = (old.of(phi), new.of(phi))
            && first.upsilon != peeled.upsilon
            && editor[peeled.value].ty.within(Kinds::INT32)
        {
            editor.update(peeled.upsilon, |upsilon| upsilon.args[0] = first.value);
        }
    }
}

pub fn repeat_first_fields(editor: &mut Editor) {
    for id in editor.insts.keys() {
        if editor[id].is_descriptor()
            && let [first, .., _] = editor[id].args[..]
        {
            editor.update(id, |descriptor| *descriptor.args.last_mut().expect("it has two") = first);
        }
    }
}

pub fn copy_shared_descriptors(editor: &mut Editor) {
    for (_, id) in editor.instructions() {
        let Some(exit) = editor[id].resume else { continue };
        let (mut resume, graph) = (editor[exit].clone(), editor.graph_mut());
        resume.slots.update(|slot| match slot {
            Slot::Value(value) if graph[value].is_descriptor() => {
                Slot::Value(graph.insts.push(graph[value].clone()))
            }
            _ => slot,
        });
        if resume != graph[exit] {
            let resume = graph.resumes.push(resume);
            editor.set_exit(id, resume, editor[id].reason);
        }
    }
}
