//! One compilation as a self-contained web page, with a column for each stage.
//!
//! A row says where it came from in `data-site` (a function and a pc) and `data-line` (a function and a
//! source line), and a value says which it is in `data-value`. `page.js` follows those on a click.

use html_escape::encode_safe as escape;
use rustc_hash::FxHashSet;

use super::diagram;
use super::trace::{Trace, TracedStage};
use crate::bytecode::text::format_op;
use crate::bytecode::{Function, Pc};
use crate::cli::diagnostic::lines;
use crate::ir::{Cfg, FunctionId, Graph, Linkage, Place};
use crate::reference;
use crate::testing::oracle::{PassReport, display_name};
use crate::validator::Verdict;

pub fn render(trace: &Trace) -> String {
    let reference = reference::compile(Linkage::detached(trace.function.clone()));
    let functions = || trace.stages.last().map_or(&reference, |stage| &stage.graph).linkage.functions();
    let mut columns =
        column("source", "", true, &functions().map(|(id, it)| source(id, it)).collect::<String>());
    columns +=
        &column("bytecode", "", true, &functions().map(|(id, it)| bytecode(id, it)).collect::<String>());
    let specification = diagram::draw(&reference, None) + &listing(&reference, "reference ", None, None);
    columns += &column("reference", "", false, &specification);
    for (index, stage) in trace.stages.iter().enumerate() {
        columns += &pass(stage, index.checked_sub(1).map(|before| &trace.stages[before].graph));
    }
    if let Some((stage, text)) = &trace.machine_code {
        // Refuted code is never installed, so it is shown as its file has it.
        let listing =
            trace.assembly.as_deref().unwrap_or_else(|| text.rsplit("\n\n").next().unwrap_or_default());
        let rows: String =
            listing.lines().map(|line| format!("<div>{}</div>\n", mark_values(line, ""))).collect();
        columns += &stage_column(stage, &rows);
    }

    let name = escape(display_name(&trace.function));
    let verdict = trace
        .stages
        .iter()
        .chain(trace.machine_code.iter().map(|(stage, _)| stage))
        .map(|stage| stage.report.verdict)
        .max()
        .map(|it| it.to_string())
        .unwrap_or_default();
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{name} - phidelity</title>\n\
         <style>\n{}</style>\n\
         <header><h1>{name}</h1> <b class=\"{verdict}\">{verdict}</b> Click a value, an instruction or a source line to \
         follow it, and a heading to fold its column. Green rows are new or changed.</header>\n\
         <main>\n{columns}</main>\n<script>\n{}</script>\n</html>\n",
        include_str!("page.css"),
        include_str!("page.js"),
    )
}

/// `note` and `body` are HTML.
fn column(title: &str, note: &str, is_open: bool, body: &str) -> String {
    let open = if is_open { " open" } else { "" };
    format!(
        "<details{open}><summary><h2>{}</h2> {note}</summary><section>\n{body}</section></details>\n",
        escape(title)
    )
}

fn pass(stage: &TracedStage, before: Option<&Graph>) -> String {
    let guilty = match stage.verdict.as_deref() {
        Some(Verdict::Refuted(counterexample)) => Some(counterexample.place),
        _ => None,
    };
    stage_column(stage, &(diagram::draw(&stage.graph, guilty) + &listing(&stage.graph, "", before, guilty)))
}

/// `content` is HTML, which follows the verdict.
fn stage_column(stage: &TracedStage, content: &str) -> String {
    let PassReport { verdict, certified, changed, ms, assumes, reason, .. } = &stage.report;
    let effort = if *changed { format!("{ms:.1} ms") } else { "unchanged".to_owned() };
    let mut remarks = Vec::from_iter(reason.clone());
    if *certified {
        remarks.push("z3 has confirmed every step".to_owned());
    }
    if !assumes.is_empty() {
        remarks.push(format!("assumes {}", assumes.join(", ")));
    }
    if let Some(Verdict::Refuted(counterexample)) = stage.verdict.as_deref() {
        remarks.push(counterexample.to_string());
    }
    let mut body: String =
        remarks.iter().map(|it| format!("<aside class=\"{verdict}\">{}</aside>\n", escape(it))).collect();
    body += content;
    column(&stage.name, &format!("<b class=\"{verdict}\">{verdict}</b> {effort}"), *changed, &body)
}

fn origin(id: FunctionId, function: &Function, pc: Pc) -> String {
    let line = function.positions.get(pc as usize).map_or(0, |position| position.line);
    format!(" data-site=\"{id}:{pc}\" data-line=\"{id}:{line}\"")
}

fn source(id: FunctionId, function: &Function) -> String {
    let mut html = format!("<h3>{id} {}</h3>\n", escape(display_name(function)));
    let Some((source, span)) = &function.source else { return html + "<div>(no source)</div>\n" };
    for (number, (start, line)) in
        (1..).zip(lines(&source.text)).take_while(|(_, (start, _))| *start < span.end)
    {
        if let Some(text) = source.text.get(start.max(span.start)..span.end.min(start + line.len())) {
            html += &format!(
                "<div class=\"source\" data-line=\"{id}:{number}\"><i>{number:4}</i> {}</div>\n",
                escape(text)
            );
        }
    }
    html
}

fn bytecode(id: FunctionId, function: &Function) -> String {
    let row = |(pc, op)| {
        format!("<div{}><i>{pc:4}</i> {}</div>\n", origin(id, function, pc), escape(&format_op(op, function)))
    };
    let rows: String = (0..).zip(function.code.iter().copied()).map(row).collect();
    format!("<h3>{id} {}</h3>\n{rows}", escape(display_name(function)))
}

/// The graph's text, and then the lines of the stage before that are gone.
fn listing(graph: &Graph, family: &str, before: Option<&Graph>, guilty: Option<Place>) -> String {
    let (text, old_text) = (graph.to_string(), before.map(Graph::to_string).unwrap_or_default());
    let (kept, old): (FxHashSet<&str>, FxHashSet<&str>) =
        (text.lines().collect(), old_text.lines().collect());
    let cfg = Cfg::new(graph);
    let mut blocks = cfg.order().iter().copied().peekable();
    let mut insts = cfg.order().iter().flat_map(|block| graph[*block].insts.iter().copied()).peekable();
    let mut html = String::new();
    for line in text.lines() {
        let block = blocks.next_if(|block| line.split([' ', ':']).next() == Some(&block.to_string()));
        let inst = insts.next_if(|inst| line.trim_start() == graph.spell_inst(*inst));
        let place = block.map(Place::Block).or(inst.map(Place::Inst));
        let classes = [
            (place.is_none(), "minor"),
            (before.is_some() && !old.contains(line), "new"),
            (place.is_some() && place == guilty, "guilty"),
        ];
        let classes: Vec<&str> =
            classes.iter().filter(|(applies, _)| *applies).map(|(_, class)| *class).collect();
        let mut data = block.map(|block| format!(" data-block=\"{block}\"")).unwrap_or_default();
        if let Some(id) = inst.filter(|id| graph.frames.is_valid(graph[*id].site.frame)) {
            let site = graph[id].site;
            data += &origin(graph.frames[site.frame].function, graph.function_of(site.frame), site.pc);
            data += &format!(" data-defines=\"{family}{id}\"");
        }
        html += &format!("<div class=\"{}\"{data}>{}</div>\n", classes.join(" "), mark_values(line, family));
    }
    let gone = old_text.lines().filter(|line| !kept.contains(line));
    let gone: String =
        gone.map(|line| format!("<div class=\"gone\">{}</div>\n", mark_values(line, family))).collect();
    if gone.is_empty() { html } else { format!("{html}<h3>removed or changed</h3>\n{gone}") }
}

/// The line as HTML, with each value's name marked, except in strings. `family` keeps graphs' names apart.
fn mark_values(line: &str, family: &str) -> String {
    let (mut html, mut in_string, mut is_escaped) = (String::new(), false, false);
    for piece in
        line.split_inclusive(|character: char| !character.is_ascii_alphanumeric() && character != '_')
    {
        let word =
            piece.trim_end_matches(|character: char| !character.is_ascii_alphanumeric() && character != '_');
        let ending = &piece[word.len()..];
        if !in_string && word.strip_prefix('v').is_some_and(|digits| digits.parse::<u32>().is_ok()) {
            html += &format!("<span data-value=\"{family}{word}\">{word}</span>{}", escape(ending));
        } else {
            html += &escape(piece);
        }
        is_escaped &= word.is_empty();
        in_string ^= ending == "\"" && !is_escaped;
        is_escaped = ending == "\\" && !is_escaped;
    }
    html
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_are_marked_outside_strings_only() {
        assert_eq!(
            super::mark_values(r#"v1 = f("v2 \" <v3\\") v4"#, ""),
            "<span data-value=\"v1\">v1</span> = f(&quot;v2 \\&quot; &lt;v3\\\\&quot;) <span data-value=\"v4\">v4</span>"
        );
    }
}
