//! Reads the rewrites and lemmas in `proofs/`, and matches them against terms. That text is their one
//! source: the simplifier applies it, the solver is given instances of it, and `prove` checks it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::term::{Head, Sort, Term, Terms};
use crate::bytecode::text::{Cursor, TextError};
use crate::ir::{Prim, Scalar};
use crate::names::named_enum;
use crate::runtime::{Intrinsic, Kinds};

const SOURCES: [&str; 4] = [
    include_str!("../../../proofs/values.rules"),
    include_str!("../../../proofs/integers.rules"),
    include_str!("../../../proofs/whole-doubles.rules"),
    include_str!("../../../proofs/floats.rules"),
];

/// How deeply a pattern may nest. Everything that walks one is recursive.
const MAX_DEPTH: usize = 64;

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

pub type Bindings = SmallVec<[Option<Term>; 6]>;

pub struct Rules {
    pub all: Vec<Rule>,
    by_prim: FxHashMap<Prim, Vec<usize>>,
}

pub static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let all: Vec<Rule> =
        SOURCES.iter().flat_map(|text| parse(text).expect("the rules are well formed")).collect();
    let mut by_prim: FxHashMap<Prim, Vec<usize>> = FxHashMap::default();
    for (index, rule) in all.iter().enumerate() {
        if let Pattern::Apply(prim, _) = rule.trigger {
            by_prim.entry(prim).or_default().push(index);
        }
    }
    Rules { all, by_prim }
});

impl Rules {
    /// The rules whose trigger starts with this primitive, with their indices, in the order written.
    pub fn about(&self, prim: Prim) -> impl Iterator<Item = (usize, &Rule)> {
        self.by_prim.get(&prim).into_iter().flatten().map(|index| (*index, &self.all[*index]))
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
            Statement::Lemma(fact) => fact.clone(),
            Statement::Rewrite(replacement) => {
                Pattern::Apply(Prim::Same, vec![self.trigger.clone(), replacement.clone()])
            }
        }
    }

    /// Matches the trigger against its own primitive applied to `args`.
    pub fn match_operands(&self, terms: &mut Terms, args: &[Term]) -> Option<Bindings> {
        let Pattern::Apply(prim, patterns) = &self.trigger else { return None };
        let mut bindings = smallvec![None; self.parameters.len()];
        self.match_all(terms, *prim, patterns, args, &mut bindings).then_some(bindings)
    }

    fn match_all(
        &self,
        terms: &mut Terms,
        prim: Prim,
        patterns: &[Pattern],
        args: &[Term],
        bindings: &mut Bindings,
    ) -> bool {
        let before = bindings.clone();
        if patterns.iter().zip(args).all(|(pattern, arg)| self.match_one(terms, pattern, *arg, bindings)) {
            return true;
        }
        *bindings = before;
        prim.is_commutative()
            && patterns
                .iter()
                .zip(args.iter().rev())
                .all(|(pattern, arg)| self.match_one(terms, pattern, *arg, bindings))
    }

    fn match_one(&self, terms: &mut Terms, pattern: &Pattern, term: Term, bindings: &mut Bindings) -> bool {
        match (pattern, terms[term].head) {
            (Pattern::Parameter(index), _) => {
                terms[term].sort == self.parameters[*index].1 && *bindings[*index].get_or_insert(term) == term
            }
            (Pattern::Scalar(wanted), head) => head == Head::Scalar(*wanted),
            (Pattern::Apply(wanted, patterns), Head::Prim(prim)) if *wanted == prim => {
                let args = terms[term].args.clone();
                self.match_all(terms, prim, patterns, &args, bindings)
            }
            (Pattern::Apply(prim, patterns), Head::Scalar(scalar)) => {
                preimage(*prim, scalar).is_some_and(|operands| {
                    let args: SmallVec<[Term; 2]> =
                        operands.into_iter().map(|operand| terms.scalar(operand)).collect();
                    self.match_all(terms, *prim, patterns, &args, bindings)
                })
            }
            _ => false,
        }
    }

    /// The rule for these terms, as one fact, exactly as it is written.
    pub fn instance(&self, terms: &mut Terms, bindings: &Bindings) -> Term {
        let conclusion = match &self.statement {
            Statement::Lemma(fact) => fact.build_verbatim(terms, bindings),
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

    pub fn build_verbatim(&self, terms: &mut Terms, bindings: &Bindings) -> Term {
        match self {
            Pattern::Parameter(index) => bindings[*index].expect("a trigger binds every parameter"),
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

fn prim_named(name: &str) -> Option<Prim> {
    let fits =
        name.strip_prefix("fits").and_then(|bits| bits.parse().ok()).filter(|bits| (1..=64).contains(bits));
    let kinds = name.strip_prefix("is_").and_then(Kinds::from_name);
    (fits.map(Prim::Fits).or(kinds.map(Prim::HasKind)))
        .or_else(|| plain_prims().find(|prim| prim.name() == name))
}

/// `proofs/README.md` has the syntax. Every rule that this gives is well sorted.
pub fn parse(text: &str) -> Result<Vec<Rule>, TextError> {
    let cursor = &mut Cursor::new(text);
    let mut rules = Vec::new();
    while !cursor.at_end() {
        rules.push(parse_rule(cursor)?);
    }
    Ok(rules)
}

fn parse_rule(cursor: &mut Cursor) -> Result<Rule, TextError> {
    let is_lemma = cursor.eat("lemma");
    if !is_lemma && !cursor.eat("rewrite") {
        return Err(cursor.expected("`rewrite` or `lemma`"));
    }
    let name = cursor.word()?.to_owned();
    let parameters = parse_parameters(cursor)?;
    cursor.expect("by")?;
    let method = Method::ALL.into_iter().find(|method| cursor.eat(method.name()));
    let method = method.ok_or_else(|| {
        cursor.expected(&format!("a method ({})", Method::ALL.map(Method::name).join(", ")))
    })?;
    let citation = (cursor.peek() == Some('"')).then(|| cursor.string()).transpose()?;
    let citation = citation.map(|units| String::from_utf16_lossy(&units));

    let start = *cursor;
    let trigger = parse_pattern(cursor, &parameters, 0)?;
    if !matches!(trigger, Pattern::Apply(..)) {
        return Err(start.error("a trigger must apply a primitive"));
    }
    let is_bound = |index: &usize| trigger.contains(&|pattern| *pattern == Pattern::Parameter(*index));
    if let Some(index) = (0..parameters.len()).find(|index| !is_bound(index)) {
        return Err(start.error(format!("the trigger does not mention `{}`", parameters[index].0)));
    }
    cursor.expect(if is_lemma { ":" } else { "=>" })?;
    let statement = if is_lemma {
        Statement::Lemma(parse_of_sort(cursor, &parameters, Sort::Bool)?)
    } else {
        Statement::Rewrite(parse_of_sort(cursor, &parameters, trigger.sort(&parameters))?)
    };
    let mut conditions = Vec::new();
    while cursor.eat(if conditions.is_empty() { "if" } else { "," }) {
        conditions.push(parse_of_sort(cursor, &parameters, Sort::Bool)?);
    }
    Ok(Rule { name, parameters, method, citation, trigger, statement, conditions })
}

fn parse_parameters(cursor: &mut Cursor) -> Result<Vec<(String, Sort)>, TextError> {
    cursor.expect("(")?;
    let mut parameters: Vec<(String, Sort)> = Vec::new();
    while parameters.is_empty() || cursor.eat(",") {
        let start = *cursor;
        let name = cursor.word()?.to_owned();
        if parameters.iter().any(|(earlier, _)| *earlier == name) {
            return Err(start.error(format!("`{name}` is already a parameter")));
        }
        cursor.expect(":")?;
        let sort = Sort::ALL.into_iter().find(|sort| *sort != Sort::Memory && cursor.eat(sort.name()));
        parameters.push((name, sort.ok_or_else(|| cursor.expected("a sort"))?));
    }
    cursor.expect(")")?;
    Ok(parameters)
}

fn parse_of_sort(
    cursor: &mut Cursor,
    parameters: &[(String, Sort)],
    wanted: Sort,
) -> Result<Pattern, TextError> {
    let start = *cursor;
    let pattern = parse_pattern(cursor, parameters, 0)?;
    match pattern.sort(parameters) {
        sort if sort == wanted => Ok(pattern),
        sort => Err(start.error(format!("this is of sort {}, and must be {}", sort.name(), wanted.name()))),
    }
}

fn parse_pattern(
    cursor: &mut Cursor,
    parameters: &[(String, Sort)],
    depth: usize,
) -> Result<Pattern, TextError> {
    let start = *cursor;
    if depth > MAX_DEPTH {
        return Err(start.error(format!("terms nest more than {MAX_DEPTH} deep")));
    }
    let name = cursor.take_while(|character| character.is_ascii_alphanumeric() || "_-.".contains(character));
    if let Some(index) = parameters.iter().position(|(parameter, _)| parameter == name) {
        return Ok(Pattern::Parameter(index));
    }
    if !cursor.eat("(") {
        let scalar = (name.parse().ok().map(Scalar::Bool))
            .or_else(|| name.parse().ok().map(Scalar::I32))
            .or_else(|| name.strip_suffix('L')?.parse().ok().map(Scalar::I64))
            .or_else(|| name.parse::<f64>().ok().map(Scalar::from));
        return scalar.map(Pattern::Scalar).ok_or_else(|| start.expected("a term"));
    }
    let prim = prim_named(name).ok_or_else(|| start.expected("a primitive"))?;
    let mut operands = Vec::new();
    while operands.is_empty() || cursor.eat(",") {
        operands.push(parse_pattern(cursor, parameters, depth + 1)?);
    }
    cursor.expect(")")?;
    let sorts: Vec<Sort> = operands.iter().map(|operand| operand.sort(parameters)).collect();
    if prim.result_sort(&sorts).is_none() {
        let sorts: Vec<&str> = sorts.into_iter().map(Sort::name).collect();
        return Err(start.error(format!("`{name}` does not take ({})", sorts.join(", "))));
    }
    Ok(Pattern::Apply(prim, operands))
}
