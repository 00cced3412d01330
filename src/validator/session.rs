//! What both sides of a proof work with: the prover, the graph's linkage, and ways to state obligations.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::failure::{Checked, Failure};
use super::heap::{Heap, Place, stores_since_fork};
use super::logic::{Effort, Head, Part, Prover, Sort, Term, select};
use super::reference::{Specifications, Traced, Virtual};
use crate::bytecode::Pc;
use crate::ir::assumptions::{Assuming, Assumption};
use crate::ir::meaning::{self, Domain};
use crate::ir::{FunctionId, Linkage, Lookup, ObjectId, Prim, ShapeId, Text, term};
use crate::runtime::Kinds;

/// How many lists of shapes are tried for a value, from its tests and then from the linkage.
const MAX_GUESSES: usize = 8;
/// How many earlier tests of one value a test of its shape is set against.
const MAX_EXCLUSIONS: usize = 32;

pub struct Session<'a> {
    pub prover: &'a mut Prover,
    pub linkage: &'a Linkage,
    pub specifications: &'a mut Specifications,
    pub effort: Effort,
    /// The shape that adding each name to each shape leads to.
    pub transitions: Rc<FxHashMap<(ShapeId, &'a Text), ShapeId>>,
    /// The names that some shape has an accessor for.
    pub accessors: FxHashSet<&'a Text>,
    /// Objects, and shapes that they were tested for, oldest first. Only a guide to what to try.
    pub shape_tests: Vec<(Term, SmallVec<[ShapeId; 4]>)>,
    /// What the optimized graph has allocated, while the reference catches up with it.
    pub allocations_ahead: Option<Term>,
    /// The function and pc of each frame, for each allocation of the optimized graph.
    pub allocation_sites: FxHashSet<Vec<(FunctionId, Pc)>>,
    /// Whether the allocation that is being modelled may be paired at once. If it is not, it is `newborn`.
    pub may_pair: bool,
    pub newborn: Option<(Term, Virtual)>,
    /// How many virtual things there have been.
    pub identities: u32,
    /// What the reference did on its latest run.
    pub trace: Vec<Traced>,
}

impl<'a> Session<'a> {
    pub fn new(
        prover: &'a mut Prover,
        linkage: &'a Linkage,
        specifications: &'a mut Specifications,
        effort: Effort,
    ) -> Self {
        let (mut transitions, mut accessors) = (FxHashMap::default(), FxHashSet::default());
        for (shape, facts) in linkage.shapes() {
            for (name, lookup) in &facts.lookups {
                if let Lookup::Accessor { .. } = lookup {
                    accessors.insert(name);
                }
            }
            if let Some((parent, added)) = &facts.transition {
                transitions.insert((*parent, &added.name), shape);
            }
        }
        Session {
            transitions: Rc::new(transitions),
            accessors,
            prover,
            linkage,
            specifications,
            effort,
            shape_tests: Vec::new(),
            allocations_ahead: None,
            allocation_sites: FxHashSet::default(),
            may_pair: true,
            newborn: None,
            identities: 0,
            trace: Vec::new(),
        }
    }

    /// A failure that `goal`'s being false would confirm.
    pub fn failure(&self, goal: Option<Term>, complaint: String) -> Box<Failure> {
        let (facts, exhausted) = (self.prover.facts().to_vec(), self.prover.exhausted);
        Box::new(Failure { complaint, goal, guard_passes: None, facts, shown: Vec::new(), exhausted })
    }

    /// Two ways to meet one obligation have failed. A counterexample must defeat both.
    pub fn neither(&mut self, mut shown: Box<Failure>, other: &Failure) -> Box<Failure> {
        shown.goal = shown.goal.zip(other.goal).map(|(a, b)| self.prover.terms.prim(Prim::Or, &[a, b]));
        shown
    }

    /// A failure that any state on this path confirms, unless there is none.
    pub fn unreachable(&mut self, complaint: impl FnOnce() -> String) -> Checked {
        let never = self.prover.truth(false);
        self.require(never, complaint)
    }

    pub fn require(&mut self, goal: Term, complaint: impl FnOnce() -> String) -> Checked {
        if self.prover.prove(goal, self.effort) { Ok(()) } else { Err(self.failure(Some(goal), complaint())) }
    }

    /// Whether the condition holds, if that is quick to tell.
    pub fn decide(&mut self, condition: Term) -> Option<bool> {
        self.prover.known(condition).or_else(|| {
            let opposite = self.prover.apply(Prim::Not, &[condition]);
            let holds = self.prover.prove(condition, Effort::Quick);
            (holds || self.prover.prove(opposite, Effort::Quick)).then_some(holds)
        })
    }

    pub fn has_kind(&mut self, value: Term, kinds: Kinds) -> Term {
        meaning::has_kind(self.prover, &value, kinds)
    }

    /// Whether the value is plainly of these kinds.
    pub fn is(&mut self, value: Term, kinds: Kinds) -> bool {
        let test = self.has_kind(value, kinds);
        self.prover.known(test) == Some(true)
    }

    pub fn require_kind(&mut self, value: Term, kinds: Kinds, what: impl FnOnce() -> String) -> Checked {
        let goal = self.has_kind(value, kinds);
        self.require(goal, || format!("{} is not {kinds}", what()))
            .map_err(|failure| failure.showing("it is", value))
    }

    pub fn require_same(&mut self, ours: Term, reference: Term, what: impl FnOnce() -> String) -> Checked {
        let goal = self.prover.apply(Prim::Same, &[ours, reference]);
        let proved = self.require(goal, || format!("{} differs", what()));
        proved.map_err(|failure| {
            failure.showing("this graph has", ours).showing("the reference has", reference)
        })
    }

    /// Remembers that the value may have one of these shapes, as a guide to what to try.
    pub fn note_shapes(&mut self, value: Term, shapes: &[ShapeId]) {
        self.shape_tests.push((value, shapes.into()));
    }

    /// The same, for a test. An object has only one shape, so the test fails if an earlier one for other
    /// shapes would pass.
    pub fn note_shape_test(&mut self, heap: &Heap, value: Term, shapes: &[ShapeId]) {
        let (test, p) = (heap.has_shape(self.prover, self.linkage, value, shapes), &mut *self.prover);
        let earlier =
            self.shape_tests.iter().rev().filter(|(object, _)| *object == value).take(MAX_EXCLUSIONS);
        for (_, others) in earlier.filter(|(_, others)| others.iter().all(|other| !shapes.contains(other))) {
            let exclusive = term!(p, (Not (And test {heap.has_shape(p, self.linkage, value, others)})));
            p.rely_on(Assumption::OneShape, exclusive);
        }
        self.note_shapes(value, shapes);
    }

    /// The value has been shown to be this object, whose name it goes by from now on. What was read under
    /// either name is the same under the other.
    pub fn identify(&mut self, heap: &Heap, value: Term, object: ObjectId) {
        let (constant, mut parts) = (self.prover.object(object), Vec::new());
        let tests = self.shape_tests.iter().filter(|(tested, _)| *tested == value && value != constant);
        for shapes in Vec::from_iter(tests.map(|(_, shapes)| shapes.clone())) {
            for &shape in &shapes {
                let names = self.linkage.shape(shape).known_properties();
                parts.extend(names.map(|(name, _)| Part::Field(name.clone())).chain([Part::Shape(shape)]));
            }
            self.note_shapes(constant, &shapes);
        }
        let p = &mut *self.prover;
        let read = |part: Part| [value, constant].map(|name| heap.read(p, part.clone(), Place::of(name)));
        let contents: Vec<[Term; 2]> = parts.into_iter().map(read).collect();
        p.equate(value, constant);
        for [old, new] in contents {
            if old != new && !is_familiar(p, new) {
                p.equate(new, old);
            }
        }
    }

    /// A few shapes, all `suitable`, of which the value is proved to have one.
    pub fn shapes_of(
        &mut self,
        heap: &Heap,
        value: Term,
        suitable: impl Fn(ShapeId) -> bool,
    ) -> Checked<Vec<ShapeId>> {
        let shapes = self.likely_shapes(heap, value, suitable);
        let test = heap.has_shape(self.prover, self.linkage, value, &shapes);
        let proved =
            self.require(test, || "a property is used on a value whose shape is not known to suit".into());
        proved.map(|()| shapes).map_err(|failure| failure.showing("the value is", value))
    }

    /// The fewest `suitable` shapes that the value is quickly seen to have one of, or else all of them.
    pub fn likely_shapes(
        &mut self,
        heap: &Heap,
        value: Term,
        suitable: impl Fn(ShapeId) -> bool,
    ) -> Vec<ShapeId> {
        let mut guesses: Vec<Vec<ShapeId>> = Vec::new();
        for (object, shapes) in self.shape_tests.iter().rev() {
            if guesses.len() == MAX_GUESSES {
                break;
            }
            if *object == value && shapes.iter().all(|shape| suitable(*shape)) {
                let test = heap.has_shape(self.prover, self.linkage, value, shapes);
                if self.prover.known(test) == Some(true) {
                    return self.narrowest_known(heap, value, shapes.to_vec());
                }
                guesses.push(shapes.to_vec());
            }
        }
        let all: Vec<ShapeId> =
            self.linkage.shapes().map(|(shape, _)| shape).filter(|shape| suitable(*shape)).collect();
        guesses.extend(all.iter().map(|shape| vec![*shape]).take(MAX_GUESSES));
        for guess in guesses {
            let test = heap.has_shape(self.prover, self.linkage, value, &guess);
            if self.prover.prove(test, Effort::Quick) {
                return guess;
            }
        }
        all
    }

    /// A branch may reuse a test that is older than the latest guard, and still say more than that does.
    fn narrowest_known(&mut self, heap: &Heap, value: Term, mut known: Vec<ShapeId>) -> Vec<ShapeId> {
        for (object, shapes) in self.shape_tests.iter().rev() {
            if known.len() == 1 {
                break;
            }
            if *object == value
                && shapes.len() < known.len()
                && shapes.iter().all(|shape| known.contains(shape))
            {
                let test = heap.has_shape(self.prover, self.linkage, value, shapes);
                if self.prover.known(test) == Some(true) {
                    known = shapes.to_vec();
                }
            }
        }
        known
    }

    pub fn require_same_heap(&mut self, ours: &Heap, reference: &Heap) -> Checked {
        if ours.epoch() != reference.epoch() {
            return Err(self.failure(None, "the two heaps have no common history".into()));
        }
        for part in ours.differing_parts(self.prover, reference) {
            let (a, b) = (ours.memory(self.prover, &part), reference.memory(self.prover, &part));
            match part {
                Part::Allocations => self.require_same_allocations(a, b)?,
                Part::Bytes => self.require_same_bytes(a, b)?,
                _ => self.require_same_contents(&part, a, b)?,
            }
        }
        Ok(())
    }

    fn stores_since_fork(&self, a: Term, b: Term) -> Option<[Vec<Term>; 2]> {
        stores_since_fork(self.prover, a, b).map(|(stores, _)| stores)
    }

    /// Two memories with one origin can differ only where one of them was stored to.
    fn require_same_contents(&mut self, part: &Part, ours: Term, reference: Term) -> Checked {
        let stores = self
            .stores_since_fork(ours, reference)
            .ok_or_else(|| self.failure(None, "the heaps differ".into()))?;
        for store in stores.concat() {
            let keys = [self.prover.terms[store].args[1], self.prover.terms[store].args[2]];
            let [a, b] = [ours, reference].map(|memory| select(self.prover, memory, part.content(), keys));
            self.require_same(a, b, || describe(part))?;
        }
        Ok(())
    }

    fn require_same_bytes(&mut self, ours: Term, reference: Term) -> Checked {
        if self.require_same(ours, reference, String::new).is_ok() {
            return Ok(());
        }
        let mut agree = self.prover.truth(true);
        let mut shown = Vec::new();
        for store in self.stores_since_fork(ours, reference).unwrap_or_default().concat() {
            let node = self.prover.terms[store].clone();
            let Head::StoreTyped(class) = node.head else { continue };
            let sort: Sort = self.prover.terms[node.args[3]].sort;
            let p = &mut *self.prover;
            let [a, b] = [ours, reference].map(|memory| {
                p.terms.node(Head::LoadTyped(class), sort, &[memory, node.args[1], node.args[2]])
            });
            agree = term!(p, (And agree (Same a b)));
            shown.extend([("this graph leaves".to_owned(), a), ("the reference leaves".to_owned(), b)]);
        }
        Err(Box::new(Failure {
            shown,
            ..*self.failure(Some(agree), "an element of a typed array differs".into())
        }))
    }

    fn require_same_allocations(&mut self, ours: Term, reference: Term) -> Checked {
        let stores = self.stores_since_fork(ours, reference).filter(|[a, b]| a.len() == b.len());
        let [a, b] =
            stores.ok_or_else(|| self.failure(None, "the graphs do not make the same allocations".into()))?;
        for (a, b) in a.into_iter().zip(b).rev() {
            self.require_same(self.prover.terms[a].args[1], self.prover.terms[b].args[1], || {
                "what is allocated".into()
            })?;
        }
        Ok(())
    }
}

/// Whether what was read from the heap is more than an unknown that nothing has been asked about.
fn is_familiar(p: &mut Prover, content: Term) -> bool {
    if p.terms[content].head != Head::Select {
        return true;
    }
    match p.terms[content].sort {
        Sort::Value => p.kinds(content) != Kinds::ANY,
        _ => p.known(content).is_some(),
    }
}

fn describe(part: &Part) -> String {
    match part {
        Part::Shape(shape) => format!("whether an object has shape {shape}"),
        Part::Field(name) => format!("the property `{}`", String::from_utf16_lossy(name)),
        Part::Global(name) => format!("the global `{}`", String::from_utf16_lossy(name)),
        Part::Cells => "a captured variable".into(),
        Part::Elements => "an array's element".into(),
        Part::ArrayLength => "an array's length".into(),
        Part::DenseLength => "an array's dense length".into(),
        Part::Plain => "whether an array is plain".into(),
        Part::Writable(name) => format!("whether `{}` is writable", String::from_utf16_lossy(name)),
        Part::Bytes => "an element of a typed array".into(),
        Part::Allocations => "what is allocated".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bytecode::Source;
    use crate::interpreter::InterpreterOnly;
    use crate::validator::logic::{Budget, Definitions, Unknown};

    #[test]
    fn a_counterexample_to_neither_defeats_both_ways() {
        let source = std::rc::Rc::new(Source { name: "empty".into(), text: "".into() });
        let realm = InterpreterOnly::realm(Default::default());
        let linkage = Linkage::new(&realm.load(crate::frontend::compile(source).unwrap()));
        let (prover, specifications) = (&mut Prover::new(Budget::default()), &mut Default::default());
        let value = prover.terms.variable(Unknown::Slot(0), Sort::Value);
        let mut s = Session::new(prover, &linkage, specifications, Effort::Full);
        let mut is_refuted = |one: Kinds, other: Option<Kinds>| {
            let [one, other] = [Some(one), other].map(|kinds| {
                let goal = kinds.map(|kinds| s.has_kind(value, kinds));
                s.failure(goal, String::new())
            });
            s.neither(one, &other).goal.is_some_and(|goal| {
                s.prover.find_failing_state(&[], goal, &Definitions::default(), Effort::Full, false).is_some()
            })
        };
        assert!(is_refuted(Kinds::INT32, Some(Kinds::STRING)));
        assert!(!is_refuted(Kinds::INT32, Some(Kinds::ANY - Kinds::INT32)));
        assert!(!is_refuted(Kinds::INT32, None));
    }
}
