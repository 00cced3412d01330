//! Writes terms as SMT-LIB. What each function means there is in `proofs/theory/`.
//!
//! Variables are named in the order that they are met, so two queries that differ only in their
//! variables are the same text, and the second is answered from the cache.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::rules::preimage;
use super::solver::Answer;
use super::term::{Head, Sort, Term, Terms};
use crate::ir::{Constant, Prim, Scalar};
use crate::runtime::{Intrinsic, Kinds, Model};

const STEPS_PER_SCRIPT: usize = 100;
/// A step of more bytes than this gets a script of its own.
const LARGE_STEP: usize = 4000;

pub const WORD_FACTS: &str = include_str!("../../../proofs/theory/words-facts.smt2");

/// How much the solver is told. For graphs, and for machine code, each theory has every model of the next, so a
/// proof in any is sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Theory {
    /// Floats and integer products are uninterpreted.
    Abstract,
    /// Only floats are.
    Integers,
    /// Only `%` on doubles and the approximated `Math` functions are.
    Exact,
    /// For machine code. Arithmetic on floats, and integer products, are known only by some facts.
    Words,
    /// They are defined. It is not standard SMT-LIB, which cannot ask for a float's bits.
    ExactWords,
}

impl Theory {
    pub fn prelude(self) -> String {
        let integers = include_str!("../../../proofs/theory/integers.smt2");
        let words = |opaque: &str| {
            [integers, include_str!("../../../proofs/theory/words.smt2"), opaque, WORD_FACTS].concat()
        };
        if self == Theory::Words {
            return words(include_str!("../../../proofs/theory/words-abstract.smt2"));
        } else if self == Theory::ExactWords {
            return words(concat!(
                include_str!("../../../proofs/theory/floats-exact.smt2"),
                include_str!("../../../proofs/theory/words-exact.smt2")
            ));
        }
        let floats = match self {
            Theory::Exact => include_str!("../../../proofs/theory/floats-exact.smt2"),
            _ => include_str!("../../../proofs/theory/floats-abstract.smt2"),
        };
        let products = match self {
            Theory::Abstract => include_str!("../../../proofs/theory/products-abstract.smt2"),
            _ => include_str!("../../../proofs/theory/products-exact.smt2"),
        };
        let mut values = values_theory();
        // z3 knows a datatype by its name alone, even across solvers, and this one holds another `F64`.
        if self == Theory::Exact {
            values = values.replace("Tagged", "ExactTagged");
        }
        [integers, products, floats, &values].concat()
    }
}

/// JavaScript's values, and the functions that every theory leaves unknown.
pub fn values_theory() -> String {
    let mut theory = String::new();
    for intrinsic in Intrinsic::ALL {
        let prim = Prim::Math(intrinsic);
        if is_uninterpreted(prim) {
            let operands = vec!["F64"; intrinsic.definition().arity].join(" ");
            _ = writeln!(theory, "(declare-fun {} ({operands}) F64)", prim.smt_symbol(Sort::F64));
        }
    }
    theory + include_str!("../../../proofs/theory/values.smt2")
}

/// Whether it is a function of doubles that even the exact theory leaves unknown.
pub fn is_uninterpreted(prim: Prim) -> bool {
    match prim {
        Prim::Math(intrinsic) => intrinsic.definition().model == Model::Uninterpreted,
        _ => prim == Prim::FRem,
    }
}

#[derive(PartialEq, Eq, Hash)]
pub struct Query {
    pub theory: Theory,
    /// What has no model, if there is a proof.
    pub formula: String,
    /// How many variables of each sort it has.
    pub variables: [usize; Sort::ALL.len()],
    /// How many terms have their values named `kind_N`, `id_N` and `bits_N`.
    pub probes: usize,
    /// The constants that strings' and objects' ids stand for.
    pub constants: Vec<Constant>,
}

pub fn sort_name(sort: Sort) -> &'static str {
    ["Bool", "I32", "I64", "F32", "F64", "Value", "Memory"][sort as usize]
}

pub fn declare_variable(sort: Sort, index: usize) -> String {
    format!("(declare-const {}_{index} {})\n", sort.name(), sort_name(sort))
}

pub fn declare_probe(index: usize) -> String {
    format!(
        "(declare-const kind_{index} Int) (declare-const id_{index} Int) (declare-const bits_{index} I64)\n"
    )
}

/// The constructors of `Value` that take no operand.
const SINGLETONS: Kinds = Kinds::BOOLEAN.union(Kinds::NULLISH).union(Kinds::MAGIC).union(Kinds::ZERO_BIGINT);

impl Query {
    pub fn new(terms: &Terms, theory: Theory, assertions: &[Term], probes: &[Term]) -> Query {
        let mut query = Query {
            theory,
            formula: String::new(),
            variables: Default::default(),
            probes: probes.len(),
            constants: Vec::new(),
        };
        let mut names: FxHashMap<Term, String> = FxHashMap::default();
        let mut depth = 0;
        for term in terms.cone(&[assertions, probes].concat(), |_| false) {
            let args: Vec<&str> = terms[term].args.iter().map(|arg| names[arg].as_str()).collect();
            let mut name = query.write_term(terms, term, &args);
            if !args.is_empty() {
                _ = writeln!(query.formula, "(let ((t{depth} {name}))");
                name = format!("t{depth}");
                depth += 1;
            }
            names.insert(term, name);
        }
        query.formula += "(and true";
        for assertion in assertions {
            _ = write!(query.formula, " {}", names[assertion]);
        }
        for (index, probe) in probes.iter().enumerate() {
            let sort = terms[*probe].sort.name();
            _ = write!(
                query.formula,
                "\n(probe_{sort} {} kind_{index} id_{index} bits_{index})",
                names[probe]
            );
        }
        query.formula += &")".repeat(depth + 1);
        query
    }

    pub fn assertion(&self) -> String {
        format!("(assert\n{})\n", self.formula)
    }

    /// The query as a file that any solver can read.
    pub fn script(&self, answer: Answer) -> String {
        let probes: String = (0..self.probes).map(declare_probe).collect();
        let heading = format!("z3 found this {}", answer.name());
        script(&heading, self.theory, self.variables, &(probes + &self.assertion()))
    }

    fn write_term(&mut self, terms: &Terms, term: Term, args: &[&str]) -> String {
        let node = &terms[term];
        let operands = args.join(" ");
        let function = match node.head {
            Head::Scalar(scalar) => return self.write_scalar(scalar),
            Head::Constant(index) => return self.write_constant(terms.constant(index)),
            Head::Variable(_) => {
                self.variables[node.sort as usize] += 1;
                return format!("{}_{}", node.sort.name(), self.variables[node.sort as usize] - 1);
            }
            Head::Prim(Prim::HasKind(kinds)) => return write_has_kind(kinds, &operands),
            Head::Prim(Prim::Fits(bits)) => {
                return format!(
                    "(= {operands} ((_ sign_extend {}) ((_ extract {} 0) {operands})))",
                    64 - bits,
                    bits - 1
                );
            }
            Head::Prim(prim) => prim.smt_symbol(terms[node.args[0]].sort),
            Head::Select => format!("select.{}", node.sort.name()),
            Head::Store => format!("store.{}", terms[node.args[3]].sort.name()),
            Head::LoadTyped(class) => format!("load_typed.{} {}", node.sort.name(), class as u8),
            Head::StoreTyped(class) => {
                format!("store_typed.{} {}", terms[node.args[3]].sort.name(), class as u8)
            }
            Head::Record => "record".into(),
            Head::Allocated => "allocated".into(),
        };
        format!("({function} {operands})")
    }

    fn write_scalar(&self, scalar: Scalar) -> String {
        match (scalar, preimage(Prim::Whole, scalar).filter(|_| self.theory != Theory::Exact)) {
            (_, Some(operands)) => {
                format!("(whole.i64 {} {})", self.write_scalar(operands[0]), self.write_scalar(operands[1]))
            }
            (Scalar::Bool(truth), _) => truth.to_string(),
            (Scalar::I32(int), _) => format!("#x{int:08x}"),
            (Scalar::I64(int), _) => format!("#x{int:016x}"),
            (Scalar::F32(bits), _) => format!("(literal.f32 #x{bits:08x})"),
            (Scalar::F64(bits), _) => format!("(literal.f64 #x{bits:016x})"),
        }
    }

    fn write_constant(&mut self, constant: &Constant) -> String {
        let kind = constant.ty().kinds();
        if kind.within(SINGLETONS) {
            return format!("js_{kind}");
        }
        let id = self.constants.iter().position(|known| known == constant).unwrap_or_else(|| {
            self.constants.push(constant.clone());
            self.constants.len() - 1
        });
        format!("(js_{kind} {id})")
    }
}

pub fn write_has_kind(kinds: Kinds, value: &str) -> String {
    let mut tests = String::new();
    for kind in (kinds - Kinds::NUMBER).iter() {
        _ = write!(tests, " ((_ is js_{kind}) {value})");
    }
    if kinds.overlaps(Kinds::NUMBER) {
        _ = write!(tests, " (is_{} {value})", kinds & Kinds::NUMBER);
    }
    // Standard SMT-LIB gives `or` two operands or more.
    if tests.is_empty() { "false".into() } else { format!("(or false{tests})") }
}

fn script(heading: &str, theory: Theory, variables: [usize; Sort::ALL.len()], commands: &str) -> String {
    let mut script = format!("; {heading}\n(set-logic ALL)\n{}", theory.prelude());
    for sort in Sort::ALL {
        script.extend((0..variables[sort as usize]).map(|index| declare_variable(sort, index)));
    }
    script + commands + "(check-sat)\n"
}

/// Scripts that are all unsatisfiable exactly when the queries are. Each asks whether any of several has a
/// model, since solvers do not agree on how a script asks for more than one `check-sat`.
pub fn certificates(queries: &[Query]) -> Vec<String> {
    let mut scripts = Vec::new();
    for theory in [Theory::Abstract, Theory::Integers, Theory::Exact, Theory::Words, Theory::ExactWords] {
        let (large, small): (Vec<&Query>, Vec<&Query>) = queries
            .iter()
            .filter(|query| query.theory == theory)
            .partition(|query| query.formula.len() > LARGE_STEP);
        for steps in small.chunks(STEPS_PER_SCRIPT).chain(large.chunks(1)) {
            let variables =
                std::array::from_fn(|sort| steps.iter().map(|step| step.variables[sort]).max().unwrap_or(0));
            let formulas: String =
                steps.iter().map(|step| format!("\n; A step, denied.\n{}\n", step.formula)).collect();
            let heading = "`unsat` confirms every step here.";
            scripts.push(script(heading, theory, variables, &format!("(assert (or false\n{formulas}))\n")));
        }
    }
    scripts
}
