//! What a value is likely to be, by where it comes from.
//!
//! A site's profile mixes all the callers of its function. Once that is inlined, the graph often shows more: the
//! closure that was passed in, or the shape of the object that is being constructed. These are guesses like any
//! other, and are guarded.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Builder;
use crate::ir::{Constant, Graph, Opcode, ShapeId, ValueId};
use crate::runtime::{Code, Object};

/// By the value's origin.
#[derive(Default)]
pub(super) struct Predictions {
    functions: FxHashMap<ValueId, Object>,
    /// For an object that the graph makes, the shape that it was last given.
    shapes: FxHashMap<ValueId, ShapeId>,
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
        }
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

    pub(super) fn predicted_shape(&self, value: ValueId) -> Option<ShapeId> {
        self.predictions.shapes.get(&self.graph.origin(value)).copied()
    }
}
