//! Edits of bytecode: most cut out a run of instructions, and leave the stack as deep as the run did.

use std::ops::Range;
use std::rc::Rc;

use super::{Edits, Program, Sweep, halving_runs};
use crate::bytecode::{self, Flow, Function, Literal, Op, Operation, Pc};

/// The longest run that is tried at every pc.
const SHORT_RUN: usize = 8;

#[derive(Clone)]
enum Cut {
    /// Replaces the instructions with at most one.
    Run(Range<usize>, Option<Op>),
    Handler(usize),
    /// Drops a child that no instruction makes a closure of.
    Child(u32),
    UnusedLocals,
}

pub struct Cuts {
    script: Rc<Function>,
    /// Each with the indices of the children that lead to its function.
    cuts: Vec<(Rc<[usize]>, Cut)>,
}

impl Cuts {
    pub fn of(text: &str, sweep: Sweep) -> Cuts {
        let script = bytecode::parse(text).unwrap_or_default();
        let mut cuts = Vec::new();
        let mut pending: Vec<(Rc<[usize]>, &Function)> = vec![(Rc::new([]), &script)];
        while let Some((path, function)) = pending.pop() {
            cuts.extend(cuts_of(function, sweep).into_iter().map(|cut| (path.clone(), cut)));
            let children = function.children.iter().enumerate();
            pending.extend(children.map(|(index, child)| ([&path[..], &[index]].concat().into(), &**child)));
        }
        Cuts { script, cuts }
    }
}

fn cuts_of(function: &Function, sweep: Sweep) -> Vec<Cut> {
    let (flow, length) = (Flow::of(function), function.code.len());
    let depth = |pc: usize| if pc < length { flow.depth(pc as Pc) } else { None };
    let mut cuts = Vec::new();
    if sweep == Sweep::Statements {
        cuts.extend((0..function.children.len() as u32).rev().map(Cut::Child));
        let mut dead: Vec<usize> = (0..length).filter(|&pc| depth(pc).is_none()).collect();
        dead.reverse();
        cuts.extend(
            dead.chunk_by(|a, b| *a == b + 1).map(|run| Cut::Run(run[run.len() - 1]..run[0] + 1, None)),
        );
        // A statement is what lies between two points where the stack is empty.
        let starts: Vec<usize> = (0..length).filter(|&pc| depth(pc) == Some(0)).collect();
        cuts.extend(
            halving_runs(starts.len().saturating_sub(1))
                .map(|run| Cut::Run(starts[run.start]..starts[run.end], None)),
        );
        cuts.extend((0..function.handlers.len()).rev().map(Cut::Handler));
        cuts.push(Cut::UnusedLocals);
        return cuts;
    }
    for start in (0..length).rev() {
        for end in (start + 1..length.min(start + 4 * SHORT_RUN)).rev() {
            let (Some(before), Some(after)) = (depth(start), depth(end)) else { continue };
            // A long run is worth trying only if it is one whole expression.
            if end - start > SHORT_RUN && (start + 1..end).any(|pc| depth(pc) <= Some(before)) {
                continue;
            }
            let is_branch = function.code[start].jump_target().is_some();
            match i64::from(after) - i64::from(before) {
                0 => cuts.push(Cut::Run(start..end, None)),
                1 if end - start > 1 => cuts.push(Cut::Run(start..end, Some(Op::Push(Literal::Int(1))))),
                -1 if end - start > 1 || is_branch => cuts.push(Cut::Run(start..end, Some(Op::Pop))),
                _ => {}
            }
        }
    }
    cuts
}

impl Edits for Cuts {
    fn count(&self) -> usize {
        self.cuts.len()
    }

    fn apply(&self, index: usize) -> Option<Program> {
        let (path, cut) = &self.cuts[index];
        let mut script = self.script.clone();
        let root = Rc::make_mut(&mut script);
        let function = path.iter().fold(root, |parent, &child| Rc::make_mut(&mut parent.children[child]));
        match cut.clone() {
            Cut::Run(run, replacement) => replace_run(function, run, replacement),
            Cut::Handler(index) => _ = function.handlers.remove(index),
            Cut::Child(index) => drop_child(function, index)?,
            Cut::UnusedLocals => drop_unused_locals(function)?,
        }
        bytecode::verify(&script).ok()?;
        Some(Program::Bytecode(bytecode::print(&script)))
    }
}

fn replace_run(function: &mut Function, run: Range<usize>, replacement: Option<Op>) {
    let (start, end, kept) = (run.start as Pc, run.end as Pc, Pc::from(replacement.is_some()));
    let moved = |pc: Pc| if pc >= end { pc - (end - start) + kept } else { pc.min(start) };
    function.positions.drain(run.start + kept as usize..run.end);
    function.code.splice(run, replacement);
    for op in &mut function.code {
        if let Op::Jump(target) | Op::JumpIfTrue(target) | Op::JumpIfFalse(target) = op {
            *target = moved(*target);
        }
    }
    for handler in &mut function.handlers {
        handler.covers = moved(handler.covers.start)..moved(handler.covers.end);
        handler.target = moved(handler.target);
    }
    function.handlers.retain(|handler| !handler.covers.is_empty());
}

fn drop_child(function: &mut Function, index: u32) -> Option<()> {
    for op in &mut function.code {
        if let Op::Do(Operation::NewClosure { child, .. }) = op {
            if *child == index {
                return None;
            }
            if *child > index {
                *child -= 1;
            }
        }
    }
    function.children.remove(index as usize);
    Some(())
}

/// Those after the last one that is used.
fn drop_unused_locals(function: &mut Function) -> Option<()> {
    let end_of = |op: &Op| match op {
        Op::GetLocal(local) | Op::SetLocal(local) => local.0 + 1,
        _ => 0,
    };
    let needed = function.code.iter().map(end_of).fold(function.entry_locals(), u32::max);
    (needed < function.locals).then(|| function.locals = needed)
}
