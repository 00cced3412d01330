//! Lowers a coroutine to two plain functions, so that no tier needs to know about suspension.
//!
//! The function that a script calls gathers its locals into an array, the *frame*, and hands that and a
//! closure of the *body* to `StartCoroutine`. The runtime calls `body(frame, state, resumption, sent)`.
//! The body jumps by the state to a stub that unpacks the frame, and runs on to the next suspension.
//! There another stub packs and returns a new frame: `[stack..., live locals..., value, state, signal]`.
//!
//! The body is first emitted as a draft that runs straight through each suspension, which gives the
//! liveness. The stubs go after the draft, where no handler covers them.

use std::rc::Rc;

use super::assembler::Assembler;
use super::{Emitter, verified};
use crate::bytecode::{
    Coroutine, Function, Literal, Liveness, Local, Op, Operation, Pc, Position, Signal, limits,
};

const FRAME: Local = Local::FIRST_PARAMETER;
const STATE: Local = Local(FRAME.0 + 1);
const RESUMPTION: Local = Local(FRAME.0 + 2);
const SENT: Local = Local(FRAME.0 + 3);
const PARAMETERS: u32 = 4;

/// Suspensions times locals, which is what finding the live ones costs.
const MAX_LIVENESS_QUERIES: usize = 1 << 26;

/// In the draft, one instruction that turns `[value]` into `[sent resumption]`.
struct Suspension {
    pc: Pc,
    /// How many values are below the one that is yielded or awaited.
    depth: u32,
    signal: Signal,
}

pub struct Resumable {
    pub kind: Coroutine,
    /// The function that a script calls, as far as the place where the body takes over.
    outer: Assembler,
    /// Holds the outer function's callee, since the body's local 0 is the body.
    callee: Local,
    suspensions: Vec<Suspension>,
}

impl Emitter<'_, '_> {
    /// What is emitted from here on is the coroutine's body.
    pub(super) fn begin_body(&mut self, kind: Coroutine) {
        // A local that the body reads before it writes must not be taken for one of its parameters.
        while self.code.locals_in_use < self.code.function.locals.max(SENT.0 + 1) {
            self.code.take_local();
        }
        self.emit(Op::GetLocal(Local::CALLEE));
        let callee = self.save();
        let Function { ref name, kind: function_kind, strict, bigints, captures, ref source, .. } =
            self.code.function;
        let header = Function {
            name: name.clone(),
            kind: function_kind,
            strict,
            bigints,
            captures,
            source: source.clone(),
            parameters: PARAMETERS,
            ..Function::default()
        };
        let mut body = Assembler::new(header, self.code.position);
        (body.locals_in_use, body.function.locals) = (callee.0 + 1, callee.0 + 1);
        // It keeps the place of the jump to the dispatch.
        body.emit(Op::LoopHint);
        let outer = std::mem::replace(&mut self.code, body);
        self.resumable = Some(Resumable { kind, outer, callee, suspensions: Vec::new() });
        self.nesting += 1;
    }

    /// `[value]` to `[sent resumption]`.
    pub(super) fn suspend(&mut self, signal: Signal) {
        if let Some(resumable) = self.resumable.as_mut().filter(|_| self.code.is_reachable) {
            resumable.suspensions.push(Suspension { pc: self.code.pc(), depth: self.code.depth - 1, signal });
        }
        self.push_int(0);
    }

    /// Returns the value on top, once no enclosing statement has anything left to do.
    pub(super) fn leave_function(&mut self) {
        if self.resumable.is_some() {
            self.push_int(0);
            self.push_int(Signal::Return as i32);
            self.run(Operation::NewArray(3));
        }
        self.emit(Op::Return);
    }
}

impl Resumable {
    /// Gives the outer function, with the finished body as its last child.
    pub fn finish(self, mut draft: Function) -> Result<Function, String> {
        let Resumable { kind, mut outer, callee, suspensions } = self;
        for op in &mut draft.code {
            if *op == Op::GetLocal(Local::CALLEE) {
                *op = Op::GetLocal(callee);
            }
        }
        let draft = verified(draft)?;
        if suspensions.len() * draft.locals as usize > MAX_LIVENESS_QUERIES {
            return Err("it has too many locals for so many places to suspend".into());
        }
        let (liveness, locals) = (Liveness::of(&draft), draft.locals);
        let live_at = |pc: Pc, end: u32| -> Vec<Local> {
            (Local::THIS.0..end).map(Local).filter(|local| liveness.is_live(pc, *local)).collect()
        };

        let first_locals = live_at(0, callee.0 + 1);
        let mut stubs = Stubs { position: draft.positions[0], body: draft };
        let mut entries = vec![stubs.pc()];
        stubs.unpack(0, &first_locals, &[], 1);
        for (state, suspension) in (1..).zip(&suspensions) {
            if stubs.body.code.len() > limits::INSTRUCTIONS {
                break;
            }
            let live = live_at(suspension.pc + 1, locals);
            stubs.pack(suspension, &live, state);
            entries.push(stubs.pc());
            stubs.unpack(suspension.depth, &live, &[SENT, RESUMPTION], suspension.pc + 1);
        }
        stubs.body.code[0] = Op::Jump(stubs.dispatch(0, &entries));

        for &local in &first_locals {
            outer.emit(Op::GetLocal(local));
        }
        outer.emit(Op::Do(Operation::NewArray(first_locals.len() as u32)));
        let (child, captures) = (outer.function.children.len() as u32, outer.function.captures);
        for index in 0..captures {
            outer.emit(Op::GetCapture(index));
        }
        outer.emit(Op::Do(Operation::NewClosure { child, captures }));
        outer.emit(Op::GetLocal(Local::CALLEE));
        outer.emit(Op::Do(Operation::StartCoroutine(kind)));
        outer.emit(Op::Return);
        outer.function.children.push(Rc::new(verified(stubs.body)?));
        verified(outer.finish())
    }
}

/// Adds code to the end of a body.
struct Stubs {
    body: Function,
    position: Position,
}

impl Stubs {
    fn pc(&self) -> Pc {
        self.body.code.len() as Pc
    }

    fn emit(&mut self, ops: impl IntoIterator<Item = Op>) {
        self.body.code.extend(ops);
        self.body.positions.resize(self.body.code.len(), self.position);
    }

    fn pack(&mut self, suspension: &Suspension, live: &[Local], state: i32) {
        self.position = self.body.positions[suspension.pc as usize];
        self.body.code[suspension.pc as usize] = Op::Jump(self.pc());
        self.emit(live.iter().flat_map(|&local| [Op::GetLocal(local), Op::Bury(1)]));
        let length = suspension.depth + live.len() as u32 + 3;
        self.emit([
            int(state),
            int(suspension.signal as i32),
            Op::Do(Operation::NewArray(length)),
            Op::Return,
        ]);
    }

    /// Reads all that it needs before it sets a local, since the parameters are locals too.
    fn unpack(&mut self, depth: u32, live: &[Local], parameters: &[Local], target: Pc) {
        let element = |index: u32| [Op::GetLocal(FRAME), int(index as i32), Op::Do(Operation::GetElement)];
        self.emit((0..depth).flat_map(element));
        self.emit(parameters.iter().map(|&parameter| Op::GetLocal(parameter)));
        self.emit((depth..depth + live.len() as u32).flat_map(element));
        self.emit(live.iter().rev().map(|&local| Op::SetLocal(local)));
        self.emit([Op::Jump(target)]);
    }

    /// A binary search among the entries of the states from `first` on. Gives the pc where it starts.
    fn dispatch(&mut self, first: usize, entries: &[Pc]) -> Pc {
        if let [only] = entries {
            return *only;
        }
        let middle = entries.len() / 2;
        let below = self.dispatch(first, &entries[..middle]);
        let above = self.dispatch(first + middle, &entries[middle..]);
        let start = self.pc();
        self.emit([Op::GetLocal(STATE), int((first + middle) as i32), Op::Do(Operation::Less)]);
        self.emit([Op::JumpIfTrue(below), Op::Jump(above)]);
        start
    }
}

fn int(int: i32) -> Op {
    Op::Push(Literal::Int(int))
}
