//! Evaluates terms on one concrete state, in real arithmetic.
//!
//! The solver's models may rest on functions that it was not told the meaning of. A replay does not, so
//! it is from a replay that the two graphs are run.

use std::fmt;
use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::term::{Head, Node, Sort, Term, Terms};
use crate::ir::{Constant, Prim, Scalar};
use crate::runtime::{Class, Kinds};

/// Variables that are not free: each is the first of its cases whose condition holds.
pub type Definitions = FxHashMap<Term, Vec<(Term, Term)>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Datum {
    Scalar(Scalar),
    Constant(Constant),
    /// A string, object or cell that the graph does not name.
    Thing(Kinds, i64),
    /// The part of the heap that this variable stands for, and the stores made to it since.
    Memory(Term, Rc<Vec<Store>>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Store {
    pub head: Head,
    pub operands: Vec<Datum>,
}

impl Datum {
    pub fn kind(&self) -> Kinds {
        match self {
            Datum::Constant(constant) => constant.ty().kinds(),
            Datum::Thing(kind, _) => *kind,
            _ => Kinds::NONE,
        }
    }

    fn number(&self) -> Scalar {
        Scalar::from(if let Datum::Constant(constant) = self {
            constant.as_number().unwrap_or(f64::NAN)
        } else {
            f64::NAN
        })
    }

    /// The variable that it started as, and the stores since.
    pub fn as_memory(&self) -> Option<(Term, &[Store])> {
        if let Datum::Memory(base, stores) = self { Some((*base, stores)) } else { None }
    }

    /// What storing it in a typed array writes, of which the element takes the first few.
    pub fn bytes(&self) -> [u8; 8] {
        let bits = match self {
            Datum::Scalar(Scalar::F64(bits)) => *bits,
            Datum::Scalar(Scalar::F32(bits)) => u64::from(*bits),
            other => other.int32() as u64,
        };
        bits.to_le_bytes()
    }

    pub fn int32(&self) -> i32 {
        if let Datum::Scalar(Scalar::I32(int)) = self { *int } else { 0 }
    }

    /// A value of one kind, which is not a number. The id tells things apart.
    pub fn of_kind(kind: Kinds, id: i64) -> Datum {
        if kind.within(Kinds::COUNTED) {
            Datum::Thing(kind, id)
        } else {
            Datum::Constant(Constant::Singleton(kind))
        }
    }

    /// The number, as a term of this sort would hold it.
    pub fn of_number(number: f64, sort: Sort) -> Datum {
        match sort {
            Sort::Bool => Datum::Scalar(Scalar::Bool(number != 0.0)),
            Sort::I32 => Datum::Scalar(Scalar::I32(number as i32)),
            Sort::I64 => Datum::Scalar(Scalar::I64(number as i64)),
            Sort::F32 => Datum::Scalar(Scalar::from(number as f32)),
            Sort::F64 => Datum::Scalar(Scalar::from(number)),
            Sort::Value | Sort::Memory => Datum::Constant(Constant::number(number)),
        }
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Datum::Scalar(Scalar::Bool(truth)) => write!(f, "{truth}"),
            Datum::Scalar(Scalar::I32(int)) => write!(f, "{int}"),
            Datum::Scalar(Scalar::I64(int)) => write!(f, "{int}"),
            Datum::Scalar(Scalar::F32(bits)) => {
                write!(f, "{}", Datum::of_number(f32::from_bits(*bits).into(), Sort::Value))
            }
            Datum::Scalar(Scalar::F64(bits)) => write!(f, "{}", Datum::Constant(Constant::Number(*bits))),
            Datum::Constant(constant) => match constant.as_number() {
                Some(zero) if zero == 0.0 && zero.is_sign_negative() => f.write_str("-0"),
                Some(number) => f.write_str(ryu_js::Buffer::new().format(number)),
                None => write!(f, "{constant}"),
            },
            Datum::Thing(kind, id) => write!(f, "<{kind} {}>", id.unsigned_abs() % 1000),
            Datum::Memory(..) => f.write_str("<memory>"),
        }
    }
}

/// Whether the state is free to say what the node is.
pub fn is_input(node: &Node) -> bool {
    match node.head {
        Head::Variable(_) => node.sort != Sort::Memory,
        Head::Select | Head::LoadTyped(_) | Head::Allocated => true,
        Head::Prim(prim) => prim.is_attribute(),
        _ => false,
    }
}

/// The roots and all that they depend on, operands and definitions first.
pub fn dependencies(terms: &Terms, definitions: &Definitions, roots: &[Term]) -> Vec<Term> {
    let mut seen = FxHashSet::default();
    let mut order = Vec::new();
    let mut stack: Vec<(Term, bool)> = roots.iter().rev().map(|root| (*root, false)).collect();
    while let Some((term, expanded)) = stack.pop() {
        if expanded {
            order.push(term);
        } else if seen.insert(term) {
            stack.push((term, true));
            let cases = definitions
                .get(&term)
                .into_iter()
                .flatten()
                .flat_map(|(condition, value)| [*condition, *value]);
            stack.extend(terms[term].args.iter().copied().chain(cases).map(|needed| (needed, false)));
        }
    }
    order
}

/// A concrete state.
#[derive(Clone, Default)]
pub struct Choices {
    /// What each input is, unless an earlier one with the same operands has settled that.
    pub inputs: FxHashMap<Term, Datum>,
    /// Whether all typed arrays are views of one buffer. If not, none overlap.
    pub views_overlap: bool,
}

/// One thing that a replay has taken its state to hold.
pub enum Reading<'a> {
    /// Indexes [`Terms::unknown`].
    Variable(u32, &'a Datum),
    /// A primitive that is an attribute, its operands, and its value.
    Attribute(Prim, &'a [Datum], &'a Datum),
    /// A memory's variable, an object and an index, and what is there before any store.
    Heap(Term, &'a [Datum], &'a Datum),
    /// A memory's variable, a buffer unless all are one, an offset, and the byte there.
    Byte(Term, Option<&'a Datum>, i64, u8),
}

pub struct Replay {
    pub(super) choices: Choices,
    values: FxHashMap<Term, Datum>,
    settled: FxHashMap<(Head, Vec<Datum>), Datum>,
    /// The bytes of typed arrays before any store: by variable, buffer and offset.
    bytes: FxHashMap<(Term, Option<Datum>, i64), u8>,
}

impl Replay {
    pub(super) fn new(choices: Choices) -> Replay {
        Replay {
            choices,
            values: FxHashMap::default(),
            settled: FxHashMap::default(),
            bytes: FxHashMap::default(),
        }
    }

    /// Every term must come after its [`dependencies`].
    pub(super) fn run(&mut self, terms: &Terms, definitions: &Definitions, order: &[Term]) {
        self.values.reserve(order.len());
        for &term in order {
            if !self.values.contains_key(&term) {
                let value = self.step(terms, definitions, term);
                self.values.insert(term, value);
            }
        }
    }

    pub fn value(&mut self, terms: &Terms, definitions: &Definitions, term: Term) -> Datum {
        if !self.values.contains_key(&term) {
            self.run(terms, definitions, &dependencies(terms, definitions, &[term]));
        }
        self.values[&term].clone()
    }

    /// For a term that has been run.
    pub fn known(&self, term: Term) -> &Datum {
        &self.values[&term]
    }

    pub(super) fn is_true(&self, term: Term) -> bool {
        *self.known(term) == Datum::Scalar(Scalar::Bool(true))
    }

    /// What a defined variable is in this state.
    pub(super) fn case_taken(&self, cases: &[(Term, Term)]) -> Option<Term> {
        cases.iter().find(|case| self.is_true(case.0)).map(|case| case.1)
    }

    /// Whether two inputs are one in this state, such as a field that is read through two aliases.
    pub(super) fn reads_alike(&self, terms: &Terms, a: Term, b: Term) -> bool {
        let are_alike = |(a, b): (&Term, &Term)| match (self.known(*a), self.known(*b)) {
            (Datum::Memory(a, _), Datum::Memory(b, _)) => a == b,
            (a, b) => a == b,
        };
        terms[a].head == terms[b].head
            && terms[a].sort == terms[b].sort
            && terms[a].args.iter().zip(&terms[b].args).all(are_alike)
    }

    pub fn views_overlap(&self) -> bool {
        self.choices.views_overlap
    }

    pub fn readings<'a>(&'a self, terms: &'a Terms) -> impl Iterator<Item = Reading<'a>> {
        let variables = self.values.iter().filter_map(|(term, found)| match terms[*term].head {
            Head::Variable(index) => Some(Reading::Variable(index, found)),
            _ => None,
        });
        let settled = self.settled.iter().filter_map(|((head, operands), found)| match head {
            Head::Prim(prim) => Some(Reading::Attribute(*prim, operands, found)),
            _ => Some(Reading::Heap(operands[0].as_memory()?.0, &operands[1..], found)),
        });
        let bytes = self
            .bytes
            .iter()
            .map(|((base, buffer, offset), byte)| Reading::Byte(*base, buffer.as_ref(), *offset, *byte));
        variables.chain(settled).chain(bytes)
    }

    pub fn has_run(&self, term: Term) -> bool {
        self.values.contains_key(&term)
    }

    fn step(&mut self, terms: &Terms, definitions: &Definitions, term: Term) -> Datum {
        let node = &terms[term];
        let args: SmallVec<[Datum; 4]> = node.args.iter().map(|arg| self.values[arg].clone()).collect();
        let chosen =
            || self.choices.inputs.get(&term).cloned().unwrap_or_else(|| Datum::of_number(0.0, node.sort));
        match (node.head, args.as_slice()) {
            (Head::Scalar(scalar), _) => Datum::Scalar(scalar),
            (Head::Constant(index), _) => Datum::Constant(terms.constant(index).clone()),
            (Head::Variable(_), _) => match definitions.get(&term).and_then(|cases| self.case_taken(cases)) {
                Some(value) => self.known(value).clone(),
                None if node.sort == Sort::Memory => Datum::Memory(term, Rc::default()),
                None => chosen(),
            },
            (
                Head::Store | Head::StoreTyped(_) | Head::Record,
                [Datum::Memory(base, stores), operands @ ..],
            ) => {
                let store = Store { head: node.head, operands: operands.to_vec() };
                Datum::Memory(*base, Rc::new([&stores[..], &[store]].concat()))
            }
            (Head::Allocated, [history]) => Datum::Thing(
                if chosen().kind() == Kinds::CELL { Kinds::CELL } else { Kinds::OBJECT },
                !(FxBuildHasher.hash_one(history) >> 1) as i64,
            ),
            (Head::Select, [Datum::Memory(base, stores), place @ ..]) => {
                match stores.iter().rfind(|store| store.operands[..2] == *place) {
                    Some(store) => store.operands[2].clone(),
                    None => {
                        let (chosen, key) =
                            (chosen(), [&[Datum::Memory(*base, Rc::default())], place].concat());
                        self.settled.entry((node.head, key)).or_insert(chosen).clone()
                    }
                }
            }
            (Head::LoadTyped(class), [Datum::Memory(base, stores), array, index]) => {
                let chosen = chosen();
                self.load_typed(class, *base, stores, [array, index], &chosen)
            }
            (Head::Prim(prim), _)
                if !is_input(node) || matches!(args[0], Datum::Constant(Constant::String(_))) =>
            {
                apply(prim, &args).unwrap_or_else(chosen)
            }
            _ => {
                let chosen = chosen();
                self.settled.entry((node.head, args.to_vec())).or_insert(chosen).clone()
            }
        }
    }

    fn load_typed(
        &mut self,
        class: Class,
        base: Term,
        stores: &[Store],
        place: [&Datum; 2],
        chosen: &Datum,
    ) -> Datum {
        let span = |class: Class, array: &Datum, index: &Datum| {
            let size = class.element_size().unwrap_or(1) as i64;
            let start = i64::from(index.int32()) * size;
            ((!self.choices.views_overlap).then(|| array.clone()), start..start + size)
        };
        let (buffer, offsets) = span(class, place[0], place[1]);
        let mut bits = [0; 8];
        for (position, offset) in offsets.enumerate() {
            let stored = stores.iter().rev().find_map(|store| {
                let Head::StoreTyped(class) = store.head else { return None };
                let (written, range) = span(class, &store.operands[0], &store.operands[1]);
                (written == buffer && range.contains(&offset))
                    .then(|| store.operands[2].bytes()[(offset - range.start) as usize])
            });
            bits[position] = stored.unwrap_or_else(|| {
                *self.bytes.entry((base, buffer.clone(), offset)).or_insert(chosen.bytes()[position])
            });
        }
        Datum::Scalar(element_from_bytes(class, bits))
    }
}

/// The bytes past the element's own must be zero.
pub fn element_from_bytes(class: Class, bytes: [u8; 8]) -> Scalar {
    let bits = u64::from_le_bytes(bytes);
    match class {
        Class::Int8Array => Scalar::I32((bits as i8).into()),
        Class::Int16Array => Scalar::I32((bits as i16).into()),
        Class::Float32Array => Scalar::from(f32::from_bits(bits as u32)),
        Class::Float64Array => Scalar::from(f64::from_bits(bits)),
        _ => Scalar::I32(bits as i32),
    }
}

/// A primitive on concrete operands, which may be JavaScript values.
pub fn apply(prim: Prim, args: &[Datum]) -> Option<Datum> {
    let truth = |datum: &Datum| *datum == Datum::Scalar(Scalar::Bool(true));
    Some(Datum::Scalar(match (prim, args) {
        (Prim::Ite, [condition, then, otherwise]) => {
            return Some(if truth(condition) { then } else { otherwise }.clone());
        }
        (Prim::BoxNumber, [Datum::Scalar(Scalar::F64(bits))]) => {
            return Some(Datum::Constant(Constant::Number(*bits)));
        }
        (Prim::BoxBool, [bit]) => return Some(Datum::Constant(Constant::boolean(truth(bit)))),
        (Prim::Same, [a, b]) => Scalar::Bool(a == b),
        (Prim::HasKind(kinds), [value]) => Scalar::Bool(value.kind().overlaps(kinds)),
        (Prim::NumberOf, [value]) => value.number(),
        (Prim::IntOf, [value]) => Prim::ToInt32.evaluate(&[value.number()])?,
        (Prim::StringLength, [Datum::Constant(Constant::String(units))]) => Scalar::I32(units.len() as i32),
        (Prim::CharCode, [Datum::Constant(Constant::String(units)), index]) => {
            Scalar::I32((*units.get(index.int32() as usize)?).into())
        }
        (_, [Datum::Scalar(a)]) => prim.evaluate(&[*a])?,
        (_, [Datum::Scalar(a), Datum::Scalar(b)]) => prim.evaluate(&[*a, *b])?,
        _ => return None,
    }))
}
