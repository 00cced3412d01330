//! Edits of JavaScript: each replaces the text of a piece of the syntax tree with less.

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{Expression, Function, Statement};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::Parser;
use oxc_span::{GetSpan, SourceType, Span};

use super::{Edits, Program, Sweep, halving_runs};
use crate::runtime;

enum Replacement {
    Text(&'static str),
    /// A part of what is replaced.
    Part(Span),
}

pub struct Splices {
    text: String,
    sweep: Sweep,
    splices: Vec<(Span, Replacement)>,
    /// The statements and the expressions around the node that is being visited, innermost last.
    statements: Vec<Span>,
    expressions: Vec<Span>,
}

impl Splices {
    /// The text must be one that the front end accepts, which bounds its nesting.
    pub fn of(text: &str, sweep: Sweep) -> Splices {
        let mut splices = Splices {
            text: text.to_owned(),
            sweep,
            splices: vec![],
            statements: vec![],
            expressions: vec![],
        };
        runtime::with_big_stack(|| {
            let allocator = Allocator::default();
            let program = Parser::new(&allocator, text, SourceType::script()).parse().program;
            splices.visit_program(&program);
            for comment in &program.comments {
                splices.add(Sweep::Statements, comment.span, Replacement::Text(""));
            }
        });
        splices
    }

    fn add(&mut self, sweep: Sweep, span: Span, replacement: Replacement) {
        if sweep == self.sweep {
            self.splices.push((span, replacement));
        }
    }

    fn delete_runs(&mut self, items: &[impl GetSpan]) {
        for run in halving_runs(items.len()) {
            self.add(
                Sweep::Statements,
                items[run.start].span().merge(items[run.end - 1].span()),
                Replacement::Text(""),
            );
        }
    }

    /// Each item of a list with commas, and one of its commas.
    fn delete_items(&mut self, items: &[impl GetSpan]) {
        for (index, item) in items.iter().enumerate().rev() {
            let span = match (index.checked_sub(1), items.get(index + 1)) {
                (Some(before), _) => Span::new(items[before].span().end, item.span().end),
                (None, Some(after)) => Span::new(item.span().start, after.span().start),
                (None, None) => item.span(),
            };
            self.add(Sweep::Expressions, span, Replacement::Text(""));
        }
    }

    /// The first such word in the span.
    fn delete_word(&mut self, span: Span, word: &str) {
        if let Some(offset) = span.source_text(&self.text).find(word) {
            self.add(
                Sweep::Expressions,
                Span::sized(span.start + offset as u32, word.len() as u32),
                Replacement::Text(""),
            );
        }
    }

    /// Takes away what makes a function a coroutine. That is written between the start of `whole` and its parameters.
    fn make_plain(&mut self, function: &Function, whole: Span) {
        let head = Span::new(whole.start, function.params.span.start);
        self.delete_word(head, "async ");
        self.delete_word(head, "*");
    }

    /// Puts statements in the place of the one that holds them.
    fn unwrap(&mut self, statements: &[Statement]) {
        if let (Some(&outer), Some(first), Some(last)) =
            (self.statements.last(), statements.first(), statements.last())
        {
            self.add(Sweep::Statements, outer, Replacement::Part(first.span().merge(last.span())));
        }
    }
}

impl<'a> Visit<'a> for Splices {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::Program(program) => {
                self.delete_runs(&program.body);
                self.delete_runs(&program.directives);
            }
            AstKind::FunctionBody(body) => self.delete_runs(&body.statements),
            AstKind::BlockStatement(block) => {
                self.unwrap(&block.body);
                self.delete_runs(&block.body);
            }
            AstKind::SwitchCase(case) => {
                self.unwrap(&case.consequent);
                self.delete_runs(&case.consequent);
            }
            AstKind::SwitchStatement(switch) => self.delete_runs(&switch.cases),
            AstKind::ClassBody(class) => self.delete_runs(&class.body),
            AstKind::IfStatement(branch) => {
                if let Some(alternate) = &branch.alternate {
                    self.add(
                        Sweep::Statements,
                        Span::new(branch.consequent.span().end, alternate.span().end),
                        Replacement::Text(""),
                    );
                }
            }
            AstKind::CallExpression(call) => self.delete_items(&call.arguments),
            AstKind::NewExpression(call) => self.delete_items(&call.arguments),
            AstKind::ArrayExpression(array) => self.delete_items(&array.elements),
            AstKind::ObjectExpression(object) => self.delete_items(&object.properties),
            AstKind::FormalParameters(parameters) => self.delete_items(&parameters.items),
            AstKind::VariableDeclaration(declaration) => self.delete_items(&declaration.declarations),
            AstKind::ObjectPattern(pattern) => self.delete_items(&pattern.properties),
            AstKind::ArrayPattern(pattern) => {
                let elements: Vec<Span> = pattern.elements.iter().flatten().map(GetSpan::span).collect();
                self.delete_items(&elements);
            }
            AstKind::StaticBlock(block) => self.delete_runs(&block.body),
            AstKind::SpreadElement(spread) => self.delete_word(spread.span, "..."),
            AstKind::FormalParameterRest(rest) => self.delete_word(rest.span, "..."),
            AstKind::BindingRestElement(rest) => self.delete_word(rest.span, "..."),
            AstKind::ForOfStatement(statement) if statement.r#await => {
                self.delete_word(statement.span, " await")
            }
            AstKind::YieldExpression(expression) if expression.delegate => {
                self.delete_word(expression.span, "*")
            }
            AstKind::ArrowFunctionExpression(arrow) if arrow.r#async => {
                self.delete_word(arrow.span, "async ")
            }
            AstKind::Function(function) => self.make_plain(function, function.span),
            AstKind::MethodDefinition(method) => self.make_plain(&method.value, method.span),
            AstKind::BigIntLiteral(literal) => self.delete_word(literal.span, "n"),
            _ => {}
        }
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        // A block stands aside, so that its contents can replace the `if` or the loop that it belongs to.
        if matches!(statement, Statement::BlockStatement(_)) && self.belongs_to_statement(statement.span()) {
            return walk::walk_statement(self, statement);
        }
        if self.belongs_to_statement(statement.span()) {
            self.unwrap(std::slice::from_ref(statement));
        }
        self.statements.push(statement.span());
        walk::walk_statement(self, statement);
        self.statements.pop();
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        let span = expression.span();
        if let Some(&outer) = self.expressions.last() {
            self.add(Sweep::Expressions, outer, Replacement::Part(span));
        }
        for simplest in ["0", "1"] {
            self.add(Sweep::Expressions, span, Replacement::Text(simplest));
        }
        self.expressions.push(span);
        walk::walk_expression(self, expression);
        self.expressions.pop();
    }
}

impl Splices {
    /// Whether the statement is the body of another, like a loop's, and not one in a list.
    fn belongs_to_statement(&self, span: Span) -> bool {
        let before = self.text[..span.start as usize].trim_end();
        before.ends_with([')', ':']) || before.ends_with("else") || before.ends_with("do")
    }
}

impl Edits for Splices {
    fn count(&self) -> usize {
        self.splices.len()
    }

    fn apply(&self, index: usize) -> Option<Program> {
        let (span, replacement) = &self.splices[index];
        let (before, after) = (&self.text[..span.start as usize], &self.text[span.end as usize..]);
        let middle = match replacement {
            Replacement::Text(text) => (*text).to_owned(),
            // Its later lines move left as far as its first does.
            Replacement::Part(part) => {
                let shift =
                    indentation(&self.text[..part.start as usize]).saturating_sub(indentation(before));
                part.source_text(&self.text).replace(&format!("\n{:shift$}", ""), "\n")
            }
        };
        let spliced = [before, &middle, after].concat();
        let text: String =
            spliced.lines().filter(|line| !line.trim().is_empty()).flat_map(|line| [line, "\n"]).collect();
        (middle.len() < span.size() as usize).then_some(Program::JavaScript(text))
    }
}

/// That of the last line.
fn indentation(text: &str) -> usize {
    text.rsplit('\n').next().unwrap_or_default().bytes().take_while(|&byte| byte == b' ').count()
}
