//! Control-flow graphs in Graphviz's language.

use std::collections::BTreeSet;

use crate::bytecode::text::format_op;
use crate::bytecode::{Function, Op, Pc};
use crate::ir::{BlockKind, Cfg, Graph, Opcode};
use crate::testing::oracle::display_name;

pub fn of_graph(graph: &Graph) -> String {
    let (cfg, mut body) = (Cfg::new(graph), String::new());
    for &id in cfg.order() {
        let block = &graph[id];
        let heading = if block.kind == BlockKind::Normal {
            format!("{id}:")
        } else {
            format!("{id} {}:", block.kind.name())
        };
        let claims = block.claims.iter().map(|claim| format!("claim {}", graph.spell_claim(*claim)));
        let insts = block.insts.iter().map(|inst| graph.spell_inst(*inst));
        body += &node(&id.to_string(), [heading].into_iter().chain(claims).chain(insts));
        let is_branch = graph.terminator(id).is_some_and(|last| graph[last].opcode != Opcode::Generic);
        for (index, &successor) in graph.successors(id).iter().enumerate() {
            let label = match (graph.successors(id).len(), is_branch, index) {
                (2, true, 0) => "true",
                (2, true, _) => "false",
                (2, false, 1) => "catch",
                _ => "",
            };
            body += &edge(&id.to_string(), &successor.to_string(), label, cfg.is_retreating(id, successor));
        }
    }
    digraph(graph.function_of(Graph::root()), &body)
}

pub fn of_bytecode(function: &Function) -> String {
    let exits = |pc: Pc| match function.code[pc as usize] {
        Op::Jump(target) => Some(vec![(target, "")]),
        Op::JumpIfTrue(target) => Some(vec![(target, "true"), (pc + 1, "false")]),
        Op::JumpIfFalse(target) => Some(vec![(pc + 1, "true"), (target, "false")]),
        Op::Return | Op::Throw => Some(Vec::new()),
        _ => None,
    };
    let end = function.code.len() as Pc;
    let mut starts = BTreeSet::from([0, end]);
    for (pc, exits) in (0..end).filter_map(|pc| Some((pc, exits(pc)?))) {
        starts.extend(exits.iter().map(|(target, _)| *target).chain([pc + 1]));
    }
    starts.extend(function.handlers.iter().flat_map(|it| [it.covers.start, it.covers.end, it.target]));

    let mut body = String::new();
    for (&start, &next) in starts.iter().zip(starts.iter().skip(1)) {
        let lines =
            (start..next).map(|pc| format!("{pc}: {}", format_op(function.code[pc as usize], function)));
        body += &node(&format!("L{start}"), lines);
        let mut targets = exits(next - 1).unwrap_or(vec![(next, "")]);
        targets.extend(function.handler_at(start).map(|handler| (handler, "catch")));
        for (target, label) in targets.into_iter().filter(|(target, _)| *target < end) {
            body += &edge(&format!("L{start}"), &format!("L{target}"), label, target <= start);
        }
    }
    digraph(function, &body)
}

fn digraph(function: &Function, body: &str) -> String {
    let name = escape(display_name(function));
    format!("digraph \"{name}\" {{\n  node [shape=box, fontname=\"monospace\", fontsize=10];\n{body}}}\n")
}

fn node(name: &str, lines: impl Iterator<Item = String>) -> String {
    // Graphviz limits the length of one quoted string, but not of a sum of them.
    let label: Vec<String> = lines.map(|line| format!("\"{}\\l\"", escape(&line))).collect();
    format!("  {name} [label={}];\n", label.join("\n    + "))
}

fn edge(from: &str, to: &str, label: &str, goes_back: bool) -> String {
    format!("  {from} -> {to} [label=\"{label}\"{}];\n", if goes_back { ", style=dashed" } else { "" })
}

/// Graphviz gives a meaning to backslashes and to HTML entities, even in a plain label.
fn escape(text: &str) -> String {
    const MAX_CHARACTERS: usize = 400;
    let shown = text
        .chars()
        .take(MAX_CHARACTERS)
        .map(|character| if character.is_control() { ' ' } else { character });
    shown.collect::<String>().replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
