//! Collects one function's instructions: labels, handlers and locals. It drops unreachable code.

use crate::bytecode::{ConstantPool, Function, Handler, Local, Op, Pc, Position};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);

#[derive(Clone, Copy, Default)]
struct LabelState {
    pc: Pc,
    /// The depth of the stack there, once something has jumped to it.
    depth: Option<u32>,
}

pub struct Assembler {
    /// Its jumps hold the numbers of labels until `finish`.
    pub function: Function,
    pub constants: ConstantPool,
    /// The position of the instructions that are emitted next.
    pub position: Position,
    /// Locals are taken and given back in stack order.
    pub locals_in_use: u32,
    /// How many values are on the stack.
    pub depth: u32,
    pub is_reachable: bool,
    labels: Vec<LabelState>,
}

impl Assembler {
    pub fn new(header: Function, position: Position) -> Self {
        let locals = header.entry_locals();
        Assembler {
            function: Function { locals, ..header },
            constants: ConstantPool::default(),
            position,
            locals_in_use: locals,
            depth: 0,
            labels: Vec::new(),
            is_reachable: true,
        }
    }

    pub fn emit(&mut self, op: Op) {
        if self.is_reachable {
            self.function.code.push(op);
            self.function.positions.push(self.position);
            self.is_reachable = op.falls_through();
            let (needed, left) = op.stack_effect();
            self.depth = self.depth + left as u32 - needed as u32;
        }
    }

    pub fn pc(&self) -> Pc {
        self.function.code.len() as Pc
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(LabelState::default());
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        let pc = self.pc();
        let state = &mut self.labels[label.0 as usize];
        state.pc = pc;
        if let Some(depth) = state.depth {
            (self.is_reachable, self.depth) = (true, depth);
        }
    }

    pub fn jump(&mut self, label: Label) {
        self.jump_by(Op::Jump, label);
    }

    /// Pops a value, and jumps if its truth is `when`.
    pub fn jump_if(&mut self, when: bool, label: Label) {
        self.jump_by(if when { Op::JumpIfTrue } else { Op::JumpIfFalse }, label);
    }

    fn jump_by(&mut self, op: fn(Pc) -> Op, label: Label) {
        if self.is_reachable {
            self.emit(op(label.0));
            self.labels[label.0 as usize].depth = Some(self.depth);
        }
    }

    /// Starts a handler here for the code from `start` on, which must not fall through into it.
    pub fn catch_from(&mut self, start: Pc) {
        if self.function.code[start as usize..].iter().any(|op| op.may_throw()) {
            self.function.handlers.push(Handler { covers: start..self.pc(), target: self.pc() });
            (self.is_reachable, self.depth) = (true, 1);
        }
    }

    pub fn take_local(&mut self) -> Local {
        self.locals_in_use += 1;
        self.function.locals = self.function.locals.max(self.locals_in_use);
        Local(self.locals_in_use - 1)
    }

    /// Whether the next local to be taken has never been used, and so holds `undefined`.
    pub fn next_local_is_fresh(&self) -> bool {
        self.locals_in_use == self.function.locals
    }

    pub fn finish(mut self) -> Function {
        for op in &mut self.function.code {
            if let Op::Jump(target) | Op::JumpIfTrue(target) | Op::JumpIfFalse(target) = op {
                *target = self.labels[*target as usize].pc;
            }
        }
        Function { constants: self.constants.finish(), ..self.function }
    }
}
