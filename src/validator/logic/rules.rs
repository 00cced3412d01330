//! The rewrites and lemmas in `proofs/`. That text is their one source: the simplifier applies it, the
//! solver is given instances of it, and `prove` checks it.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub use super::parse_rules::parse;
use super::term::{Args, Sort, Term, Terms};
use crate::ir::{Prim, Scalar};
use crate::names::named_enum;
use crate::runtime::Intrinsic;

const SOURCES: [&str; 6] = [
    include_str!("../../../proofs/values.rules"),
    include_str!("../../../proofs/integers.rules"),
    include_str!("../../../proofs/whole-doubles.rules"),
    include_str!("../../../proofs/floats.rules"),
    include_str!("../../../proofs/quotients.rules"),
    include_str!("../../../proofs/intervals.rules"),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    Parameter(usize),
    Scalar(Scalar),
    Apply(Prim, Vec<Pattern>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// The trigger equals this, and is replaced by it.
    Rewrite(Pattern),
    /// This is true. The solver is told so wherever the trigger occurs.
    Lemma(Pattern),
    /// This is true. It is used only to certify the trigger's interval, from those of its operands.
    Interval(Pattern),
}

named_enum! {
    /// How a rule is proved. `proofs/README.md` describes each.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Method {
        Z3 = "z3",
        Integers = "integers",
        Bitwuzla = "bitwuzla",
        Exhaustion = "exhaustion",
        ReducedWidth = "reduced_width",
        Assumed = "assumed",
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub parameters: Vec<(String, Sort)>,
    pub method: Method,
    /// Where a proof is published.
    pub citation: Option<String>,
    pub trigger: Pattern,
    pub statement: Statement,
    pub conditions: Vec<Pattern>,
}

/// A term for each of a rule's parameters.
pub type Bindings = Args;

pub struct RuleTable {
    /// The built-in rules come first, so they have the same indices in every table.
    pub all: Vec<Rule>,
    by_prim: FxHashMap<Prim, Vec<usize>>,
}

pub static RULES: LazyLock<RuleTable> = LazyLock::new(|| {
    RuleTable::new(SOURCES.iter().flat_map(|text| parse(text).expect("the rules are well formed")).collect())
});

/// The rewrites and lemmas that a validator uses: the built-in ones, and those that you [`add`](Self::add).
#[derive(Clone, Default)]
pub struct Rules {
    extended: Option<Arc<RuleTable>>,
}

impl Rules {
    pub(crate) fn table(&self) -> &RuleTable {
        self.extended.as_deref().unwrap_or(&RULES)
    }

    /// The caller has proved them, or marked them as assumed.
    pub(in crate::validator) fn extend(&mut self, added: Vec<Rule>) {
        let all = self.table().all.iter().cloned().chain(added).collect();
        self.extended = Some(Arc::new(RuleTable::new(all)));
    }
}

impl RuleTable {
    fn new(all: Vec<Rule>) -> RuleTable {
        let mut by_prim: FxHashMap<Prim, Vec<usize>> = FxHashMap::default();
        for (index, rule) in all.iter().enumerate() {
            if let Pattern::Apply(prim, _) = rule.trigger {
                by_prim.entry(prim).or_default().push(index);
            }
        }
        RuleTable { all, by_prim }
    }

    /// The rules whose trigger starts with this primitive, with their indices, in the order written.
    pub fn about(&self, prim: Prim) -> impl Iterator<Item = (usize, &Rule)> {
        self.by_prim.get(&prim).into_iter().flatten().map(|index| (*index, &self.all[*index]))
    }

    pub fn index_of(&self, name: &str) -> usize {
        self.all.iter().position(|rule| rule.name == name).expect("the rule is built in")
    }
}

impl Rule {
    /// Whether a verdict that uses it must say so.
    pub fn is_assumed(&self) -> bool {
        matches!(self.method, Method::Assumed | Method::ReducedWidth)
    }

    /// What is true whenever the conditions are.
    pub fn conclusion(&self) -> Pattern {
        match &self.statement {
            Statement::Lemma(fact) | Statement::Interval(fact) => fact.clone(),
            Statement::Rewrite(replacement) => {
                Pattern::Apply(Prim::Same, vec![self.trigger.clone(), replacement.clone()])
            }
        }
    }

    /// The rule for these terms, as one fact, exactly as it is written.
    pub fn instance(&self, terms: &mut Terms, bindings: &[Term]) -> Term {
        let conclusion = match &self.statement {
            Statement::Lemma(fact) | Statement::Interval(fact) => fact.build_verbatim(terms, bindings),
            Statement::Rewrite(replacement) => {
                let sides = [
                    self.trigger.build_verbatim(terms, bindings),
                    replacement.build_verbatim(terms, bindings),
                ];
                terms.prim(Prim::Same, &sides)
            }
        };
        self.conditions.iter().fold(conclusion, |rest, condition| {
            let holds = condition.build_verbatim(terms, bindings);
            let fails = terms.prim(Prim::Not, &[holds]);
            terms.prim(Prim::Or, &[fails, rest])
        })
    }
}

/// Operands for which a conversion gives this constant, so that `whole(x, z)` matches `5.0`.
pub fn preimage(prim: Prim, scalar: Scalar) -> Option<SmallVec<[Scalar; 2]>> {
    let operands: SmallVec<[Scalar; 2]> = match (prim, scalar) {
        (Prim::SignExtend, Scalar::I64(int)) => smallvec![Scalar::I32(int as i32)],
        (Prim::Whole, Scalar::F64(_)) => {
            smallvec![Prim::ToInt64.evaluate(&[scalar])?, Scalar::Bool(scalar == Scalar::from(-0.0_f64))]
        }
        _ => return None,
    };
    (prim.evaluate(&operands) == Some(scalar)).then_some(operands)
}

impl Pattern {
    pub fn sort(&self, parameters: &[(String, Sort)]) -> Sort {
        match self {
            Pattern::Parameter(index) => parameters[*index].1,
            Pattern::Scalar(scalar) => Sort::of_scalar(*scalar),
            Pattern::Apply(prim, operands) => {
                let sorts: Vec<Sort> = operands.iter().map(|operand| operand.sort(parameters)).collect();
                prim.result_sort(&sorts).expect("the parser checks sorts")
            }
        }
    }

    /// Whether it, or any pattern inside it, passes the test.
    pub fn contains(&self, test: &impl Fn(&Pattern) -> bool) -> bool {
        test(self)
            || matches!(self, Pattern::Apply(_, operands) if operands.iter().any(|operand| operand.contains(test)))
    }

    pub fn build_verbatim(&self, terms: &mut Terms, bindings: &[Term]) -> Term {
        match self {
            Pattern::Parameter(index) => bindings[*index],
            Pattern::Scalar(scalar) => terms.scalar(*scalar),
            Pattern::Apply(prim, patterns) => {
                let args: SmallVec<[Term; 3]> =
                    patterns.iter().map(|pattern| pattern.build_verbatim(terms, bindings)).collect();
                terms.prim(*prim, &args)
            }
        }
    }
}

/// The primitives that a rule can name, other than `fitsN` and `is_KIND`.
pub fn plain_prims() -> impl Iterator<Item = Prim> {
    let defined = Prim::PLAIN.iter().copied().filter(|prim| !prim.is_attribute());
    defined.chain(Intrinsic::ALL.map(Prim::Math))
}
