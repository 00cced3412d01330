//! Learns what a script's loops depend on. Variables are told apart only by name, which errs on the side of
//! leaving things alone.

use std::collections::{BTreeMap, BTreeSet};

use oxc_ast::AstKind;
use oxc_ast::ast::{BindingPattern, Statement};
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};

#[derive(Default)]
pub struct Loops {
    /// Where each loop's head and each test that leaves a loop starts, and where it ends.
    pub controls: BTreeMap<u32, u32>,
    /// The end of the one that the walk is in.
    control_end: u32,
    /// The names that they read.
    pub counters: BTreeSet<String>,
    pub declared: BTreeSet<String>,
    /// Each named function's parameters.
    pub functions: BTreeMap<String, Vec<String>>,
}

impl Loops {
    pub fn add_control(&mut self, span: Span) {
        self.controls.insert(span.start, span.end);
    }

    pub fn is_counter(&self, name: Option<&str>) -> bool {
        name.is_some_and(|name| self.counters.contains(name))
    }
}

fn leaves(statement: &Statement) -> bool {
    match statement {
        Statement::BlockStatement(block) => block.body.last().is_some_and(leaves),
        _ => matches!(statement, Statement::BreakStatement(_)),
    }
}

pub fn name_of<'a>(pattern: &BindingPattern<'a>) -> Option<&'a str> {
    pattern.get_binding_identifier().map(|identifier| identifier.name.as_str())
}

impl<'a> Visit<'a> for Loops {
    fn enter_node(&mut self, node: AstKind<'a>) {
        if let Some(&end) = self.controls.get(&node.span().start) {
            self.control_end = self.control_end.max(end);
        }
        match node {
            AstKind::ForStatement(for_loop) => {
                let init = for_loop.init.as_ref().map(GetSpan::span);
                let rest = [&for_loop.test, &for_loop.update].map(|part| part.as_ref().map(GetSpan::span));
                for span in init.into_iter().chain(rest.into_iter().flatten()) {
                    self.add_control(span);
                }
            }
            AstKind::WhileStatement(while_loop) => self.add_control(while_loop.test.span()),
            AstKind::DoWhileStatement(do_loop) => self.add_control(do_loop.test.span()),
            AstKind::IfStatement(branch) if leaves(&branch.consequent) => {
                self.add_control(branch.test.span())
            }
            AstKind::IdentifierReference(reference) if reference.span.start < self.control_end => {
                self.counters.insert(reference.name.to_string());
            }
            AstKind::BindingIdentifier(binding) => _ = self.declared.insert(binding.name.to_string()),
            AstKind::Function(function) => {
                if let Some(name) = function.name() {
                    let parameters =
                        function.params.items.iter().map(|parameter| name_of(&parameter.pattern));
                    let parameters = parameters.map(|name| name.unwrap_or_default().to_owned());
                    self.functions.insert(name.to_string(), parameters.collect());
                }
            }
            _ => {}
        }
    }
}
