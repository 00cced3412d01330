//! What a value is likely to be, by where it comes from.
//!
//! A site's profile mixes all the callers of its function. Once that is inlined, the graph often shows more: the
//! closure that was passed in, or the shape of the object that is being constructed. These are guesses like any
//! other, and are guarded.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Builder;
use crate::bytecode::Operation;
use crate::ir::{BailoutKind, Callee, Constant, Data, Graph, Opcode, ShapeId, ValueId};
use crate::runtime::{Code, MAX_CACHE_ENTRIES, Object};

/// By the value's origin.
#[derive(Default)]
pub(super) struct Predictions {
    functions: FxHashMap<ValueId, Object>,
    /// For an object that the graph makes, the shape that it was last given.
    shapes: FxHashMap<ValueId, ShapeId>,
    /// The new arrays that may have grown.
    grown: FxHashSet<ValueId>,
}

impl Predictions {
    pub(super) fn follow(&mut self, graph: &Graph, id: ValueId) {
        let inst = &graph[id];
        if inst.opcode == Opcode::NewObject {
            self.shapes.insert(id, *inst.data.shape());
        } else if inst.opcode == Opcode::AddSlot
            && let Some(shape) = self.shapes.get_mut(&graph.origin(inst.args[0]))
        {
            *shape = *inst.data.shape();
        } else if inst.opcode == Opcode::Append
            || matches!(inst.data, Data::Operation(Operation::Append | Operation::Spread))
        {
            self.grown.insert(graph.origin(inst.args[0]));
        }
    }
}

pub(super) type Shapes = SmallVec<[ShapeId; 4]>;

/// The shapes that the objects last guarded on a path had then, by their origins. The latest is last.
#[derive(Clone, Default)]
pub(super) struct GuardedShapes(SmallVec<[(ValueId, Shapes); GuardedShapes::MAX]>);

impl GuardedShapes {
    const MAX: usize = 4;

    pub(super) fn follow(&mut self, graph: &Graph, id: ValueId) {
        let inst = &graph[id];
        if inst.opcode == Opcode::GuardShape && graph.as_constant(inst.args[0]).is_none() {
            self.note(graph.origin(id), inst.data.shapes().clone());
        } else if inst.opcode == Opcode::AddSlot {
            self.note(graph.origin(inst.args[0]), [*inst.data.shape()].into_iter().collect());
        } else if let Data::Operation(Operation::Construct(_) | Operation::SetProperty(_)) = inst.data {
            self.0.retain(|(object, _)| inst.args.iter().all(|&operand| graph.origin(operand) != *object));
        }
    }

    pub(super) fn note(&mut self, object: ValueId, shapes: Shapes) {
        self.0.retain(|(other, _)| *other != object);
        if self.0.len() == GuardedShapes::MAX {
            self.0.remove(0);
        }
        self.0.push((object, shapes));
    }

    pub(super) fn of(&self, object: ValueId) -> Option<&Shapes> {
        self.0.iter().find(|(other, _)| *other == object).map(|(_, shapes)| shapes)
    }

    /// What is likely where paths meet.
    pub(super) fn common<'a>(mut paths: impl Iterator<Item = &'a GuardedShapes>) -> GuardedShapes {
        let mut common = paths.next().cloned().unwrap_or_default();
        for path in paths {
            common.0.retain(|(object, shapes)| {
                let Some(others) = path.of(*object) else { return false };
                shapes.extend(others.iter().copied());
                shapes.sort_unstable();
                shapes.dedup();
                shapes.len() <= MAX_CACHE_ENTRIES
            });
        }
        common
    }
}

impl Builder<'_> {
    pub(super) fn predict_function(&mut self, value: ValueId, function: Object) {
        self.predictions.functions.insert(self.graph.origin(value), function);
    }

    pub(super) fn predicted_function(&self, value: ValueId) -> Option<Object> {
        let origin = self.graph.origin(value);
        match self.graph.as_constant(origin) {
            Some(Constant::Object(object)) => Some(self.graph.linkage.live_object(*object).clone()),
            _ => self.predictions.functions.get(&origin).cloned(),
        }
    }

    pub(super) fn predicted_code(&self, value: ValueId) -> Option<Rc<Code>> {
        let made = &self.graph[self.graph.origin(value)];
        if made.opcode != Opcode::NewClosure {
            return self.predicted_function(value)?.code();
        }
        let parent = self.graph.linkage.live_code(self.graph.frames[made.site.frame].function);
        Some(parent.child(self.request.realm, *made.data.index()).clone())
    }

    pub(super) fn predicted_shape(&mut self, value: ValueId) -> Option<ShapeId> {
        let origin = self.graph.origin(value);
        let Some(&Constant::Object(object)) = self.graph.as_constant(origin) else {
            return self.predictions.shapes.get(&origin).copied();
        };
        Some(self.shape_now(object))
    }

    pub(super) fn predicted_length(&self, array: ValueId) -> Option<usize> {
        let origin = self.graph.origin(array);
        let made = &self.graph[origin];
        (made.opcode == Opcode::NewArray && !self.predictions.grown.contains(&origin))
            .then(|| made.args.len())
    }

    /// Whether the value is a constant or a new closure, and so has the code that is predicted.
    pub(super) fn is_known_function(&self, value: ValueId) -> bool {
        let made = &self.graph[self.graph.origin(value)];
        made.opcode == Opcode::NewClosure || matches!(made.data, Data::Constant(Constant::Object(_)))
    }

    /// The code of such a function. The linkage then says so too.
    pub(super) fn known_callee(&mut self, value: ValueId) -> Option<Callee> {
        let made = &self.graph[self.graph.origin(value)];
        match (made.opcode, &made.data) {
            (_, &Data::Constant(Constant::Object(object))) => self.graph.linkage.link_callee(object),
            (Opcode::NewClosure, &Data::Index(child)) => {
                let parent = self.graph.frames[made.site.frame].function;
                Some(self.graph.linkage.link_child(self.request.realm, parent, child))
            }
            _ => None,
        }
    }

    /// Guards that the value is this very object, and gives the constant. That needs no count and no register.
    pub(super) fn guard_identity(&mut self, value: ValueId, object: &Object, reason: BailoutKind) -> ValueId {
        let object = self.graph.linkage.link_object(self.request.realm, object);
        let constant = self.graph.constant(Constant::Object(object));
        if self.graph.origin(value) != constant {
            self.guard(Opcode::GuardObject, Data::Object(object), &[value], reason);
        }
        constant
    }
}
