//! Truths taken out of their span, in a form that is the same whatever the registers and values are called.
//! So most queries have been answered before.

use std::fmt::Write;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::diagram;
use super::terms::{Node, Op, Term, Terms, Told, Variable};
use crate::validator::logic::Sort;
use crate::validator::logic::smt::{Query, Theory, WORD_FACTS};

static OPS_WITH_FACTS: LazyLock<FxHashSet<Op>> = LazyLock::new(|| {
    let has_facts =
        |op: &Op| facts_of(*op).is_some_and(|name| WORD_FACTS.contains(&format!("(define-fun {name} ")));
    Op::ALL.iter().copied().filter(has_facts).collect()
});

fn facts_of(op: Op) -> Option<String> {
    op.symbol().strip_prefix("w_").map(|name| format!("facts.{name}"))
}

/// It says that all its roots are true.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Formula {
    /// Operands first. A term here is an index, and variables are numbered in order.
    nodes: Vec<Node>,
    roots: Vec<Term>,
}

struct Copier<'a> {
    terms: &'a Terms,
    parameters: &'a [u64],
    copies: Vec<Option<Term>>,
    formula: Formula,
    variables: Vec<Term>,
}

impl Copier<'_> {
    fn copy(&mut self, root: Term) -> Term {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            if self.copies[term.0 as usize].is_some() {
                pending.pop();
                continue;
            }
            let node = match self.terms.node(term) {
                Node::Apply(op, operands) => {
                    let copies = operands.map(|operand| self.copies[operand.0 as usize]);
                    if let Some(missing) = copies.iter().position(Option::is_none) {
                        pending.push(operands[missing]);
                        continue;
                    }
                    Node::Apply(op, copies.map(|copy| copy.expect("none is missing")))
                }
                Node::Truth(truth) => Node::Truth(truth),
                Node::Word(bits) if !self.parameters.contains(&bits) => Node::Word(bits),
                Node::Word(_) | Node::Variable(_) => {
                    self.variables.push(term);
                    Node::Variable(Variable::Fresh(self.variables.len() as u32 - 1))
                }
            };
            self.copies[term.0 as usize] = Some(Term(self.formula.nodes.len() as u32));
            self.formula.nodes.push(node);
        }
        self.copies[root.0 as usize].expect("it has just been copied")
    }
}

impl Formula {
    /// Each of the `parameters` becomes a variable, which can only add models. Also gives the term that each
    /// variable stands for.
    pub fn new(terms: &Terms, roots: &[Term], parameters: &[u64]) -> (Formula, Vec<Term>) {
        let copies = vec![None; terms.len()];
        let mut copier =
            Copier { terms, parameters, copies, formula: Formula::default(), variables: Vec::new() };
        for &root in roots {
            let copy = copier.copy(root);
            copier.formula.roots.push(copy);
        }
        (copier.formula, copier.variables)
    }

    /// False means only that it has not been shown without the solver.
    pub fn is_impossible_by_diagrams(&self) -> bool {
        diagram::has_no_model(&self.nodes, &self.roots)
    }

    pub fn variables(&self) -> usize {
        self.nodes.iter().filter(|node| matches!(node, Node::Variable(_))).count()
    }

    /// In SMT-LIB. Products are opaque unless `defines_products`.
    pub fn text(&self, defines_products: bool) -> String {
        let (mut text, mut conjuncts, mut depth) = (String::new(), String::new(), 1);
        let mut names: Vec<String> = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            let name = match *node {
                Node::Word(bits) => format!("#x{bits:016x}"),
                Node::Truth(truth) => truth.to_string(),
                Node::Variable(Variable::Fresh(number)) => format!("i64_{number}"),
                Node::Variable(other) => unreachable!("{other:?} was numbered"),
                Node::Apply(op, operands) => {
                    let operands: Vec<&str> = operands[..op.arity()]
                        .iter()
                        .map(|operand| names[operand.0 as usize].as_str())
                        .collect();
                    let operands = operands.join(" ");
                    let symbol = match op.told() {
                        Told::Product(definition) if defines_products => definition,
                        _ => op.symbol(),
                    };
                    if let Some(facts) =
                        facts_of(op).filter(|_| !defines_products && OPS_WITH_FACTS.contains(&op))
                    {
                        _ = write!(conjuncts, " ({facts} {operands})");
                    }
                    _ = writeln!(text, "(let ((t{index} ({symbol} {operands})))");
                    depth += 1;
                    format!("t{index}")
                }
            };
            names.push(name);
        }
        for root in &self.roots {
            _ = write!(conjuncts, " {}", names[root.0 as usize]);
        }
        format!("{text}(and true{conjuncts}{}", ")".repeat(depth))
    }
}

pub fn query(theory: Theory, formula: String, words: usize) -> Query {
    let mut variables = [0; Sort::ALL.len()];
    variables[Sort::I64 as usize] = words;
    Query { theory, formula, variables, probes: 0, constants: Vec::new() }
}

/// The value of every term, by index, with the real operations.
pub fn evaluate(terms: &Terms, mut variable: impl FnMut(Term) -> u64) -> Vec<u64> {
    let mut values: Vec<u64> = Vec::with_capacity(terms.len());
    for term in (0..terms.len() as u32).map(Term) {
        values.push(match terms.node(term) {
            Node::Word(bits) => bits,
            Node::Truth(truth) => truth.into(),
            Node::Variable(_) => variable(term),
            Node::Apply(op, operands) => op.evaluate(operands.map(|operand| values[operand.0 as usize])),
        });
    }
    values
}
