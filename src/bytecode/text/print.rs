//! Writes the text form. A label is named after its pc, and a position is written where it changes.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use super::{Keyword, VERSION, format_number, format_operation, format_string};
use crate::bytecode::{Constant, ConstantId, Function, Literal, Op, Pc, Position};

/// A whole `.bc` file.
pub fn print(function: &Function) -> String {
    format!("phidelity bytecode {VERSION}\n\n{}", print_function(function))
}

/// A function and its children, without the version line.
pub fn print_function(function: &Function) -> String {
    let mut text = String::new();
    write_function(&mut text, function, "").expect("a String takes every write");
    text
}

/// One instruction of `function`.
pub fn format_op(op: Op, function: &Function) -> String {
    match op {
        Op::Push(literal) => format!("Push {}", format_literal(literal, function)),
        Op::Pick(depth) => format!("Pick {depth}"),
        Op::Bury(depth) => format!("Bury {depth}"),
        Op::GetLocal(local) => format!("GetLocal {}", local.0),
        Op::SetLocal(local) => format!("SetLocal {}", local.0),
        Op::GetCapture(index) => format!("GetCapture {index}"),
        Op::Do(operation) => format_operation(operation, function),
        Op::Jump(target) => format!("Jump L{target}"),
        Op::JumpIfTrue(target) => format!("JumpIfTrue L{target}"),
        Op::JumpIfFalse(target) => format!("JumpIfFalse L{target}"),
        Op::Pop => "Pop".into(),
        Op::LoopHint => "LoopHint".into(),
        Op::Return => "Return".into(),
        Op::Throw => "Throw".into(),
    }
}

fn format_literal(literal: Literal, function: &Function) -> String {
    match literal {
        Literal::Undefined => "undefined".into(),
        Literal::Null => "null".into(),
        Literal::Boolean(value) => value.to_string(),
        Literal::Int(value) => value.to_string(),
        Literal::Hole => "hole".into(),
        Literal::Uninitialized => "uninitialized".into(),
        Literal::Constant(id) => format_constant(id, function),
    }
}

fn format_constant(id: ConstantId, function: &Function) -> String {
    match function.constants.get(id.0 as usize) {
        Some(Constant::Number(value)) => format_number(*value),
        Some(Constant::String(units)) => format_string(units),
        None => format!("?{}", id.0),
    }
}

fn write_function(out: &mut String, function: &Function, indent: &str) -> fmt::Result {
    let name: Vec<u16> = function.name.encode_utf16().collect();
    write!(out, "{indent}{} {}", function.kind.word(), format_string(&name))?;
    let list = if function.collects_rest { "rest" } else { "arguments" };
    for (flag, set) in
        [("strict", function.strict), ("bigints", function.bigints), (list, function.uses_arguments)]
    {
        if set {
            write!(out, " {flag}")?;
        }
    }
    let Function { parameters, length, locals, captures, .. } = *function;
    for (key, count) in
        [("parameters", parameters), ("length", length), ("locals", locals), ("captures", captures)]
    {
        if count != 0 {
            write!(out, " {key}={count}")?;
        }
    }
    writeln!(out, " {{")?;

    for declaration in &function.declarations {
        writeln!(
            out,
            "{indent}  declare {} {}",
            declaration.kind.word(),
            format_constant(declaration.name, function)
        )?;
    }
    let mut labels: BTreeSet<Pc> = function.code.iter().filter_map(|op| op.jump_target()).collect();
    for handler in &function.handlers {
        let (start, end, target) = (handler.covers.start, handler.covers.end, handler.target);
        writeln!(out, "{indent}  try L{start} to L{end} catch L{target}")?;
        labels.extend([start, end, target]);
    }

    let mut current = Position::default();
    for (pc, &op) in (0..).zip(&function.code) {
        if labels.remove(&pc) {
            writeln!(out, "{indent}  L{pc}:")?;
        }
        write!(out, "{indent}    {}", format_op(op, function))?;
        if let Some(&position) = function.positions.get(pc as usize).filter(|&&position| position != current)
        {
            write!(out, " @{}:{}", position.line, position.column)?;
            current = position;
        }
        writeln!(out)?;
    }
    for pc in labels {
        writeln!(out, "{indent}  L{pc}:")?;
    }

    for (index, child) in function.children.iter().enumerate() {
        writeln!(out, "\n{indent}  // child {index}")?;
        write_function(out, child, &format!("{indent}  "))?;
    }
    writeln!(out, "{indent}}}")
}
