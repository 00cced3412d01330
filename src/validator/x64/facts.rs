//! What it takes to prove each fact in `proofs/theory/words-facts.smt2`, from the operations' exact definitions.

use crate::validator::logic::rules::Method;
use crate::validator::logic::smt::{Theory, WORD_FACTS};

const OVER_INTEGERS: &str = include_str!("../../../proofs/theory/words-integers.smt2");
/// Where the facts about floats start. Those before are stated in words that both encodings have.
const FLOAT_FACTS: &str = "; Floats.";

/// Two integers, by their magnitudes, with each pair of signs.
const SIGNS: [[&str; 2]; 4] = [["m", "n"], ["m", "(- n)"], ["(- m)", "n"], ["(- m)", "(- n)"]];

pub struct Fact {
    pub name: String,
    pub method: Method,
    /// It is true if none of these has a model.
    pub denials: Vec<String>,
}

pub fn word_facts() -> Vec<Fact> {
    let (of_products, _) = WORD_FACTS.split_once(FLOAT_FACTS).expect("the file has both parts");
    let mut facts = Vec::new();
    for line in WORD_FACTS.lines() {
        let Some((name, parameters)) =
            line.strip_prefix("(define-fun facts.").and_then(|rest| rest.split_once(' '))
        else {
            continue;
        };
        let operands = if parameters.contains("(b I64)") { "a b" } else { "a" };
        let denial = format!("(not (facts.{name} {operands}))");
        let exactly = |case: &str| {
            let variables = "(declare-const a I64)\n(declare-const b I64)";
            format!("{}{variables}\n(assert (and {case} {denial}))\n", Theory::ExactWords.prelude())
        };
        let with_signs = |[a, b]: [&str; 2]| {
            let operands = format!(
                "(declare-const m Int)\n(declare-const n Int)\n(define-fun a () Int {a})\n(define-fun b () Int {b})"
            );
            let premises = "(>= m 0) (>= n 0) (is_word a) (is_word b)";
            format!("{OVER_INTEGERS}{of_products}{operands}\n(assert (and {premises} {denial}))\n")
        };
        let (method, denials) = match name {
            _ if of_products.contains(line) => (Method::Integers, SIGNS.map(with_signs).into()),
            // Whole, it is beyond z3. For one exponent at a time it takes half a minute in all.
            "round" => (Method::Exhaustion, exponents().map(|case| exactly(&case)).collect()),
            _ => (Method::Z3, vec![exactly("true")]),
        };
        facts.push(Fact { name: format!("x64.{name}"), method, denials });
    }
    facts
}

/// Cases that cover every double: those below a quarter, those above 2^54, and each exponent between.
fn exponents() -> impl Iterator<Item = String> {
    let compare =
        |relation: &str, exponent: u32| format!("({relation} ((_ extract 62 52) a) (_ bv{exponent} 11))");
    let (first, last) = (1021, 1076);
    (first..=last)
        .map(move |exponent| compare("=", exponent))
        .chain([compare("bvult", first), compare("bvugt", last)])
}
