//! The graph editor, through the public API alone. Every edited graph is verified and proved.

use std::cell::Cell;
use std::rc::Rc;

use phidelity::edit::Editor;
use phidelity::ir::text::parse;
use phidelity::ir::{BlockKind, Cfg, Claim, Constant, Data, Graph, Inst, Opcode, Repr, ValueId, verify};
use phidelity::{
    Budget, Cancelled, CheckOptions, Context, ExtraPass, Kinds, Outcome, Pass, Source, StageVerdict,
    Validator, Verdict,
};

/// A converted graph with two phis, `total` and `i`, round a loop that has guards.
fn counted_loop() -> Graph {
    parse(include_str!("../passes/licm/guards-and-loads.ir")).unwrap().graph
}

fn all(graph: &Graph, opcode: Opcode) -> Vec<ValueId> {
    let placed = phidelity::analysis::instructions(graph, &Cfg::new(graph));
    placed.into_iter().map(|(_, id)| id).filter(|&id| graph[id].opcode == opcode).collect()
}

fn plain(graph: &Graph, opcode: Opcode, operands: &[ValueId], beside: ValueId) -> Inst {
    Inst::new(opcode, Data::None, operands, graph[beside].site)
}

#[track_caller]
fn edit_and_prove(mut graph: Graph, edit: impl FnOnce(&mut Editor)) -> Graph {
    let mut editor = Editor::new(&mut graph, &Context::default());
    edit(&mut editor);
    assert_eq!(editor.finish(), Ok(true));
    verify(&graph).unwrap_or_else(|error| panic!("{error}\n{graph}"));
    let verdict = Validator::new(Budget::default()).validate(&graph);
    assert!(matches!(verdict, Verdict::Proved { .. }), "{verdict:?}\n{graph}");
    graph
}

#[test]
fn with_no_edit_nothing_changes() {
    let mut graph = counted_loop();
    assert_eq!(Editor::new(&mut graph, &Context::default()).finish(), Ok(false));
    assert_eq!(graph.to_string(), counted_loop().to_string());
}

#[test]
fn a_replacement_gets_the_conversions_that_it_needs() {
    let graph = edit_and_prove(counted_loop(), |editor| {
        let test = all(editor, Opcode::CompareI32)[0];
        editor.update(test, |inst| inst.opcode = Opcode::CompareF64);
    });
    assert_eq!(all(&graph, Opcode::AsFloat64).len(), 2);
}

#[test]
fn insertions_keep_phis_first_and_upsilons_last() {
    let mut added = Vec::new();
    let graph = edit_and_prove(counted_loop(), |editor| {
        let (phi, upsilon) = (all(editor, Opcode::Phi)[0], all(editor, Opcode::Upsilon)[2]);
        let (latch, _) = editor.instructions().into_iter().find(|&(_, id)| id == upsilon).unwrap();
        let sum = editor[upsilon].args[0];
        added.push(editor.insert_after(phi, plain(editor, Opcode::Clz, &[phi], phi)));
        added.push(editor.insert_at_end(latch, plain(editor, Opcode::MaxI32, &[sum, sum], sum)));
        editor.update(upsilon, |upsilon| upsilon.args[0] = added[1]);
    });
    let order: Vec<ValueId> =
        phidelity::analysis::instructions(&graph, &Cfg::new(&graph)).into_iter().map(|(_, id)| id).collect();
    let place = |id: ValueId| order.iter().position(|&other| other == id).unwrap();
    assert_eq!(place(added[0]), place(all(&graph, Opcode::Phi)[1]) + 1);
    assert_eq!(place(added[1]) + 1, place(all(&graph, Opcode::Upsilon)[2]));
}

#[test]
fn a_new_phi_gets_its_type_and_takes_over_from_an_old_one() {
    let graph = edit_and_prove(counted_loop(), |editor| {
        let old = all(editor, Opcode::Phi)[0];
        let (header, _) = editor.instructions().into_iter().find(|&(_, id)| id == old).unwrap();
        let site = editor[old].site;
        let new = editor.insert_at_start(header, Inst::new(Opcode::Phi, Data::Repr(Repr::Boxed), &[], site));
        for (block, id) in editor.instructions() {
            if editor[id].data == Data::Phi(old) {
                editor
                    .insert_at_end(block, Inst::new(Opcode::Upsilon, Data::Phi(new), &editor[id].args, site));
            }
        }
        editor.claim(header, Claim::Range { value: old, min: 0, max: 0 });
        editor.replace_with(old, new);
    });
    let phi = all(&graph, Opcode::Phi)[0];
    assert_eq!((graph.repr(phi), graph[phi].ty.kinds()), (Repr::Boxed, Kinds::INT32));
    assert_eq!(all(&graph, Opcode::Upsilon).len(), 4);
    assert!(graph.blocks.values().all(|block| block.claims.is_empty()));
}

#[test]
fn a_loop_that_always_bails_out_loses_its_back_edge_and_its_phis() {
    let graph = edit_and_prove(counted_loop(), |editor| {
        for guard in
            [all(editor, Opcode::AddI32)[0], all(editor, Opcode::MulI32)[0], all(editor, Opcode::AddI32)[1]]
        {
            editor.bail_out_at(guard);
        }
    });
    assert_eq!(all(&graph, Opcode::Bailout).len(), 1);
    assert_eq!((all(&graph, Opcode::Phi), all(&graph, Opcode::Upsilon)), (vec![], vec![]));
    assert!(graph.blocks.values().all(|block| block.kind != BlockKind::LoopHeader));
}

#[test]
fn a_branch_that_becomes_a_jump_leaves_a_dead_block() {
    let graph = edit_and_prove(counted_loop(), |editor| {
        let (branch, first_guard) = (all(editor, Opcode::Branch)[0], all(editor, Opcode::GuardShape)[0]);
        let (header, _) = editor.instructions().into_iter().find(|&(_, id)| id == branch).unwrap();
        let guard = plain(editor, Opcode::GuardTrue, &editor[branch].args, branch);
        editor.insert_before(
            branch,
            guard.with_exit(editor[header].resume.unwrap(), editor[first_guard].reason),
        );
        editor.jump_to(branch, editor[branch].successors[0]);
    });
    assert_eq!(all(&graph, Opcode::Return), []);
    assert_eq!(
        graph.blocks.values().filter(|block| block.kind == BlockKind::Dead && block.insts.is_empty()).count(),
        1
    );
}

/// A pass that makes the same edit to every graph, and counts what the edit reports.
struct Everywhere(fn(&mut Editor) -> usize, Rc<Cell<usize>>);

impl Pass for Everywhere {
    fn name(&self) -> &str {
        "everywhere"
    }

    fn run(&self, graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
        let mut editor = Editor::new(graph, context);
        self.1.set(self.1.get() + self.0(&mut editor));
        editor.finish()
    }
}

const PROGRAM: &str = "
    function f(list, x) {
      var total = 0, kind;
      for (var i = 0; i < list.length; i++) {
        try { total += list[i].size(i); kind = x + '!'; } catch (thrown) { total -= 0.5; }
      }
      return total + kind;
    }
    var item = { size: function (i) { if (i & 1) throw i; return i; }.bind(null) };
    for (var round = 0; round < 8; round++) print(f([item, item, item], round));";

/// The later passes and the back end take the edited graphs too, and all must agree with the interpreter.
#[track_caller]
fn assert_is_right_after(stages: &[&str], edit: fn(&mut Editor) -> usize) {
    for stage in stages {
        let script =
            phidelity::load(Source { name: "edited.js".to_owned(), text: PROGRAM.to_owned() }).unwrap();
        let (mut options, edits) = (CheckOptions::default(), Rc::new(Cell::new(0)));
        options.eager = true;
        options.compiler.extra_passes.push(ExtraPass::new(stage, Everywhere(edit, edits.clone())));
        let report = phidelity::check(&[script], &options);
        assert!(matches!(report.outcome, Outcome::Agreed), "after {stage}: {:?}", report.outcome);
        assert_eq!(report.count(StageVerdict::Proved), report.compilations.len(), "after {stage}");
        assert!(edits.get() > 0, "nothing was edited after {stage}");
    }
}

fn split_at(editor: &mut Editor, places: Vec<ValueId>) -> usize {
    let stays = |opcode: Opcode| opcode.is_phi() || opcode == Opcode::Catch;
    let (start, mut splits) = (editor[editor.start].insts.clone(), 0);
    for id in places {
        if !stays(editor[id].opcode) && !start.contains(&id) {
            editor.split_block(id);
            splits += 1;
        }
    }
    splits
}

#[test]
fn blocks_can_be_split_anywhere_in_either_order() {
    let stages = ["build", "ssa", "gvn", "refcounts"];
    assert_is_right_after(&stages, |editor| {
        split_at(editor, editor.instructions().iter().map(|it| it.1).collect())
    });
    assert_is_right_after(&stages, |editor| {
        split_at(editor, editor.instructions().iter().rev().map(|it| it.1).collect())
    });
}

#[test]
fn every_edge_can_be_split() {
    assert_is_right_after(&["build", "ssa", "gvn", "refcounts"], |editor| {
        let cfg = editor.cfg();
        let mut edges = 0;
        // Splitting a catch edge splits the block that it leads to, so that block's own edges come first.
        for &from in cfg.order().iter().rev() {
            for to in editor.successors(from).to_vec() {
                let block = editor.split_edge(from, to);
                assert_eq!(editor[*editor.insts(block).last().unwrap()].opcode, Opcode::Jump);
                edges += 1;
            }
        }
        edges
    });
}

#[test]
fn what_follows_an_operation_with_a_catch_edge_goes_on_its_normal_path() {
    assert_is_right_after(&["ssa", "gvn"], |editor| {
        let mut throwing = all(editor, Opcode::Generic);
        throwing.retain(|&id| editor[id].ends_block() && editor.has_result(id));
        for &id in &throwing {
            editor.insert_after(id, plain(editor, Opcode::Truthy, &[id], id));
        }
        throwing.len()
    });
}

#[test]
fn an_operation_that_is_replaced_by_a_value_loses_its_catch_edge() {
    let mut graph = parse(
        r#"phidelity ir 1
        f0 = function "f" parameters=0 locals=3 {
          L0:
            Push 5
            Negate
          L2:
            Return
          L3:
            Return
            try L0 to L2 catch L3
        }
        graph ssa {
        b0:
            v0 = generic(Negate) 5 @1 -> b1, b2
        b1:
            return v0 @2
        b2:
            v1 = catch @1
            return v1 @3
        }"#,
    )
    .unwrap()
    .graph;
    graph = edit_and_prove(graph, |editor| {
        let negated = editor.constant(Constant::number(-5));
        editor.replace_with(all(editor, Opcode::Generic)[0], negated);
    });
    assert_eq!((all(&graph, Opcode::Catch).len(), all(&graph, Opcode::Return).len()), (0, 1));
}

#[test]
fn many_edits_at_one_place_all_stay() {
    let count = 2000;
    let mut graph = counted_loop();
    let product = all(&graph, Opcode::MulI32)[0];
    let mut editor = Editor::new(&mut graph, &Context::default());
    let (block, _) = editor.instructions().into_iter().find(|&(_, id)| id == product).unwrap();
    let inst = plain(&editor, Opcode::Clz, &[all(&editor, Opcode::Phi)[0]], product);
    let mut added = Vec::new();
    for _ in 0..count {
        added.push(editor.insert_at_start(block, inst.clone()));
        added.push(editor.insert_after(product, inst.clone()));
        added.push(editor.insert_at_end(block, inst.clone()));
    }
    for id in added {
        editor.split_block(id);
    }
    editor.finish().unwrap();
    assert_eq!(all(&graph, Opcode::Clz).len(), 3 * count);
    verify(&graph).unwrap();
}
