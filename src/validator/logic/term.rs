//! Hash-consed terms: two that are built alike are the same id.

use std::hash::{Hash, Hasher};

use cranelift_entity::{PrimaryMap, entity_impl};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::bounds::{self, Interval};
use super::kinds;
use super::rules::Rules;
pub(crate) use crate::ir::Sort;
use crate::ir::{BlockId, Constant, Prim, Scalar, ShapeId, Text, ValueId};
use crate::runtime::{Class, Kinds};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);
entity_impl!(Term, "t");

/// The validator's own partition of the heap. Each part maps an object and an index to something.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Whether the object has this shape.
    Shape(ShapeId),
    /// The object's own data property of this name, in whichever slot.
    Field(Text),
    Cells,
    Global(Text),
    Writable(Text),
    /// Whether filling one of the array's holes is an ordinary store.
    Plain,
    ArrayLength,
    DenseLength,
    Elements,
    /// All typed arrays, which may overlap.
    Bytes,
    /// What has been allocated, in order.
    Allocations,
}

impl Part {
    pub fn content(&self) -> Sort {
        match self {
            Part::Shape(_) | Part::Writable(_) | Part::Plain => Sort::Bool,
            Part::ArrayLength | Part::DenseLength => Sort::I32,
            _ => Sort::Value,
        }
    }
}

/// A point at which the heap, or a part of it, is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Epoch {
    Entry,
    After(ValueId),
    Merge(BlockId),
}

/// What a variable stands for. Names come from the graph, so the stages of a compilation share terms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Unknown {
    /// A slot at the entry.
    Slot(u32),
    /// A phi, or what an opaque operation gave.
    Result(ValueId),
    /// What an opaque operation threw.
    Exception(ValueId),
    /// Whatever an optimized-out slot holds in the reference, at this inlining depth and index.
    Dead(u32, u32),
    /// The identity of a thing that the reference has made, and that is in no heap yet.
    Virtual(u32),
    Heap(Epoch, Part),
    /// How many more frames the stack limit allows.
    StackRoom,
    /// One of the variables of a step that is being certified.
    Parameter(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Scalar(Scalar),
    /// Indexes [`Terms::constant`]. Numbers and booleans are boxed scalars instead.
    Constant(u32),
    /// Indexes [`Terms::unknown`].
    Variable(u32),
    Prim(Prim),
    /// memory, object, index → content
    Select,
    /// memory, object, index, content → memory
    Store,
    /// memory, array, index → element
    LoadTyped(Class),
    /// memory, array, index, element → memory
    StoreTyped(Class),
    /// memory, value → memory: one more ingredient of an allocation.
    Record,
    /// memory → the thing that was allocated last
    Allocated,
}

const MAX_OPERANDS: usize = 4;
pub type Args = SmallVec<[Term; MAX_OPERANDS]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub head: Head,
    pub sort: Sort,
    pub args: Args,
}

/// The sort follows from the rest.
impl Hash for Node {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.head.hash(hasher);
        self.args.iter().for_each(|arg| arg.hash(hasher));
    }
}

/// What a term's structure alone says about it.
#[derive(Clone, Copy)]
struct Evident {
    interval: Interval,
    kinds: Kinds,
}

#[derive(Default)]
pub struct Terms {
    /// What is known to be true of the primitives.
    pub rules: Rules,
    nodes: PrimaryMap<Term, Node>,
    evident: PrimaryMap<Term, Evident>,
    ids: FxHashMap<Node, Term>,
    /// `false` and `true`, which are asked for more than any other term.
    truths: [Option<Term>; 2],
    constants: IndexSet<Constant, FxBuildHasher>,
    unknowns: IndexSet<Unknown, FxBuildHasher>,
}

impl std::ops::Index<Term> for Terms {
    type Output = Node;
    fn index(&self, term: Term) -> &Node {
        &self.nodes[term]
    }
}

impl Terms {
    /// The term exactly as given, with no simplification.
    pub fn node(&mut self, head: Head, sort: Sort, args: &[Term]) -> Term {
        let node = Node { head, sort, args: Args::from_slice(args) };
        if let Some(term) = self.ids.get(&node) {
            return *term;
        }
        let interval = bounds::of_node(self, &node, |arg| self.evident[arg].interval);
        self.evident.push(Evident { interval, kinds: kinds::of_node(self, &node) });
        let term = self.nodes.push(Node { head, sort, args: Args::from_slice(args) });
        self.ids.insert(node, term);
        term
    }

    pub fn prim(&mut self, prim: Prim, args: &[Term]) -> Term {
        let mut sorts = [Sort::Bool; MAX_OPERANDS];
        for (sort, arg) in sorts.iter_mut().zip(args) {
            *sort = self[*arg].sort;
        }
        let sort = prim.result_sort(&sorts[..args.len()]).expect("terms are well sorted");
        self.node(Head::Prim(prim), sort, args)
    }

    pub fn scalar(&mut self, scalar: Scalar) -> Term {
        let make = |terms: &mut Terms| terms.node(Head::Scalar(scalar), Sort::of_scalar(scalar), &[]);
        let Scalar::Bool(truth) = scalar else { return make(self) };
        let term = self.truths[usize::from(truth)].unwrap_or_else(|| make(self));
        self.truths[usize::from(truth)] = Some(term);
        term
    }

    pub fn value(&mut self, constant: &Constant) -> Term {
        let (prim, scalar) = match constant {
            Constant::Number(bits) => (Prim::BoxNumber, Scalar::F64(*bits)),
            Constant::Singleton(kind) if kind.within(Kinds::BOOLEAN) => {
                (Prim::BoxBool, Scalar::Bool(*kind == Kinds::TRUE))
            }
            _ => {
                let index = self
                    .constants
                    .get_index_of(constant)
                    .unwrap_or_else(|| self.constants.insert_full(constant.clone()).0);
                return self.node(Head::Constant(index as u32), Sort::Value, &[]);
            }
        };
        let scalar = self.scalar(scalar);
        self.prim(prim, &[scalar])
    }

    pub fn variable(&mut self, unknown: Unknown, sort: Sort) -> Term {
        let index = self.unknowns.insert_full(unknown).0;
        self.node(Head::Variable(index as u32), sort, &[])
    }

    pub fn constant(&self, index: u32) -> &Constant {
        &self.constants[index as usize]
    }

    pub fn unknown(&self, index: u32) -> &Unknown {
        &self.unknowns[index as usize]
    }

    /// The unknowns in the order that they were made, as far as there are any.
    pub fn unknown_at(&self, index: usize) -> Option<&Unknown> {
        self.unknowns.get_index(index)
    }

    pub fn as_scalar(&self, term: Term) -> Option<Scalar> {
        if let Head::Scalar(scalar) = self[term].head { Some(scalar) } else { None }
    }

    pub fn as_bool(&self, term: Term) -> Option<bool> {
        if let Head::Scalar(Scalar::Bool(truth)) = self[term].head { Some(truth) } else { None }
    }

    pub fn as_constant(&self, term: Term) -> Option<&Constant> {
        if let Head::Constant(index) = self[term].head { Some(self.constant(index)) } else { None }
    }

    /// The operands, if the term is this primitive.
    pub fn operands_of(&self, prim: Prim, term: Term) -> Option<&[Term]> {
        if self[term].head == Head::Prim(prim) { Some(&self[term].args) } else { None }
    }

    pub(super) fn evident_interval(&self, term: Term) -> Interval {
        self.evident[term].interval
    }

    pub(super) fn evident_kinds(&self, term: Term) -> Kinds {
        self.evident[term].kinds
    }

    /// The roots and their subterms, operands first. It does not look inside a term that `stop` accepts.
    pub fn cone(&self, roots: &[Term], stop: impl Fn(&Node) -> bool) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut order = Vec::new();
        let mut stack: Vec<(Term, bool)> = roots.iter().rev().map(|root| (*root, false)).collect();
        while let Some((term, expanded)) = stack.pop() {
            if expanded {
                order.push(term);
            } else if seen.insert(term) {
                stack.push((term, true));
                if !stop(&self[term]) {
                    stack.extend(self[term].args.iter().rev().map(|arg| (*arg, false)));
                }
            }
        }
        order
    }
}
