//! Writes bytecode for a resolved syntax tree, in one recursive walk.
//!
//! The stack is empty between statements. A comment such as `[object key]` shows its top.

mod assembler;
mod calls;
mod classes;
mod control;
mod coroutines;
mod expressions;
mod functions;
mod iterators;
mod literals;
mod loops;
mod patterns;
mod places;
mod resumable;
mod statements;
mod variables;

use std::rc::Rc;

use cranelift_entity::EntityRef;
use oxc_ast::ast::Program;
use oxc_span::Span;

use super::lines::Lines;
use super::scopes::{FunctionId, FunctionScopes, ScopeId, Scopes};
use super::{Goal, Rejection};
use crate::bytecode::{
    ConstantId, Declaration, ErrorKind, Function, FunctionKind, Literal, Local, Op, Operation, Source,
    verify_alone,
};
use assembler::{Assembler, Label};
use control::Enclosing;
use resumable::Resumable;

pub fn script<'t>(
    program: &'t Program<'t>,
    scopes: &'t Scopes<'t>,
    source: &'t Rc<Source>,
    lines: &'t Lines,
    goal: Goal,
) -> Result<Rc<Function>, Rejection> {
    let mut script =
        Script { scopes, source, lines, homes: vec![Local::CALLEE; scopes.variables.len()], rejection: None };
    let header = Function { name: source.name.clone(), ..Function::default() };
    let mut emitter = Emitter::new(&mut script, FunctionId::new(0), header, program.span, 1);
    emitter.prologue(None);
    for &(name, kind) in &scopes.globals {
        let name = emitter.name(name);
        emitter.code.function.declarations.push(Declaration { kind, name });
    }
    if !scopes.globals.is_empty() {
        emitter.run(if goal == Goal::Script {
            Operation::DeclareGlobals
        } else {
            Operation::DeclareEvalGlobals
        });
    }
    if goal != Goal::Script {
        match program.directives.last() {
            Some(last) => emitter.string(&super::syntax::string_units(
                &last.expression.value,
                last.expression.lone_surrogates,
            )),
            None => emitter.push(Literal::Undefined),
        }
        emitter.completion = Some(emitter.save());
    }
    emitter.statements(&program.body);
    let function = emitter.finish(program.span);
    script.rejection.map_or(Ok(function), Err)
}

/// The emitter's code is well formed, so only a limit can fail.
fn verified(function: Function) -> Result<Function, String> {
    verify_alone(&function).map_err(|error| error.message)?;
    Ok(function)
}

/// What the emitters of all of a script's functions share.
struct Script<'t> {
    scopes: &'t Scopes<'t>,
    source: &'t Rc<Source>,
    lines: &'t Lines,
    /// The local of each variable whose scope is open, in the frame of its owner.
    homes: Vec<Local>,
    /// The first limit that a function went over.
    rejection: Option<Rejection>,
}

/// Emits one function.
struct Emitter<'s, 't> {
    script: &'s mut Script<'t>,
    scopes: &'t Scopes<'t>,
    id: FunctionId,
    function: &'t FunctionScopes,
    nesting: usize,
    code: Assembler,
    scope: ScopeId,
    /// The statements that a `break`, `continue` or `return` here would leave, outermost first.
    enclosing: Vec<Enclosing<'t>>,
    /// Whether a `catch` of this function would take an exception from here.
    is_in_try: bool,
    /// Where a derived constructor takes the value that it returns, outside every `try`.
    epilogue: Label,
    /// In the code of an `eval`, holds the value of the last statement that had one.
    completion: Option<Local>,
    /// In a coroutine, once the code is that of its body.
    resumable: Option<Resumable>,
}

impl<'s, 't> Emitter<'s, 't> {
    fn new(script: &'s mut Script<'t>, id: FunctionId, header: Function, span: Span, nesting: usize) -> Self {
        let scopes = script.scopes;
        let function = &scopes.functions[id];
        let header = Function {
            kind: function.kind,
            strict: function.strict,
            bigints: true,
            captures: function.captures.len() as u32,
            uses_arguments: header.uses_arguments || function.arguments.is_some(),
            collects_rest: header.uses_arguments && function.arguments.is_none()
                || function.argument_array.is_some(),
            source: Some((script.source.clone(), span.start as usize..span.end as usize)),
            ..header
        };
        let mut code = Assembler::new(header, script.lines.position(span.start));
        let epilogue = code.label();
        Emitter {
            script,
            scopes,
            id,
            function,
            nesting,
            code,
            scope: function.outer,
            enclosing: Vec::new(),
            is_in_try: false,
            epilogue,
            completion: None,
            resumable: None,
        }
    }

    fn finish(mut self, span: Span) -> Rc<Function> {
        self.at(span.end.saturating_sub(1).max(span.start));
        match self.completion {
            Some(completion) => self.emit(Op::GetLocal(completion)),
            None => self.push(Literal::Undefined),
        }
        if self.function.kind == FunctionKind::DerivedClass {
            self.code.bind(self.epilogue);
            self.load(self.function.receiver.this);
            self.run(Operation::DerivedResult);
        }
        self.leave_function();
        let function = self.code.finish();
        let finished = match self.resumable {
            Some(resumable) => resumable.finish(function),
            None => verified(function),
        };
        Rc::new(finished.unwrap_or_else(|reason| {
            let message = format!("this function is too large: {reason}");
            self.script.rejection.get_or_insert(Rejection::limit(message, Span::empty(span.start)));
            Function::default()
        }))
    }

    /// Gives the instructions that follow the position of this source offset.
    fn at(&mut self, offset: u32) {
        self.code.position = self.script.lines.position(offset);
    }

    fn emit(&mut self, op: Op) {
        self.code.emit(op);
    }

    fn run(&mut self, operation: Operation) {
        self.emit(Op::Do(operation));
    }

    fn push(&mut self, literal: Literal) {
        self.emit(Op::Push(literal));
    }

    fn push_int(&mut self, int: i32) {
        self.push(Literal::Int(int));
    }

    /// Jumps if whether the value on top is this literal is `when`. The value stays.
    fn jump_if_literal(&mut self, literal: Literal, when: bool, target: Label) {
        self.emit(Op::Pick(0));
        self.push(literal);
        self.run(Operation::StrictEqual);
        self.code.jump_if(when, target);
    }

    fn name(&mut self, name: &str) -> ConstantId {
        self.code.constants.name(name)
    }

    fn run_named(&mut self, operation: fn(ConstantId) -> Operation, name: &str) {
        let name = self.name(name);
        self.run(operation(name));
    }

    fn raise(&mut self, kind: ErrorKind, message: &str) {
        let message = self.name(message);
        self.run(Operation::Raise(kind, message));
    }

    /// Stops the program, in place of an expression.
    fn refuse(&mut self, feature: &str, span: Span) {
        self.at(span.start);
        self.run_named(Operation::Refuse, feature);
        self.push(Literal::Undefined);
    }

    /// Pops into a new temporary, which lasts until the enclosing scope ends.
    fn save(&mut self) -> Local {
        let local = self.code.take_local();
        self.emit(Op::SetLocal(local));
        local
    }
}
