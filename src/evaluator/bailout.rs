//! Turns a resume point back into interpreter frames. Native code bails out through here too.

use rustc_hash::FxHashMap;

use super::has_type;
use crate::ir::{Graph, Opcode, ResumeId, Slot, ValueId};
use crate::runtime::{FrameState, Object, Realm, Value, VariableCell};

/// The frames, outermost first. `read` is asked for each of [`Graph::each_resume_input`], and for each slot
/// that has no value. The error says which post-condition does not hold.
pub fn rebuild_frames(
    realm: &Realm,
    graph: &Graph,
    resume: ResumeId,
    read: impl FnMut(Slot) -> Value,
) -> Result<Vec<FrameState>, String> {
    let mut rebuilder = Rebuilder { realm, graph, read, recovered: FxHashMap::default() };
    let mut frames = Vec::new();
    for frame in graph.resume_chain(resume) {
        for root in frame.slots.values().filter(|value| graph[*value].recover) {
            rebuilder.recover(root)?;
        }
        let slots: Vec<Value> = frame.slots.iter().map(|slot| rebuilder.fetch(slot)).collect();
        for &(index, kinds) in
            frame.known.iter().filter(|(index, _)| frame.slots.get(*index as usize) != Slot::OptimizedOut)
        {
            let found = slots[index as usize].kind();
            if !found.within(kinds) {
                return Err(format!(
                    "bailed out with {found} in slot {index}, against the post-condition {kinds}"
                ));
            }
        }
        let code = graph.linkage.live_code(graph.frames[frame.site.frame].function).clone();
        frames.push(FrameState { code, pc: frame.site.pc, slots });
    }
    frames.reverse();
    Ok(frames)
}

struct Rebuilder<'a, F> {
    realm: &'a Realm,
    graph: &'a Graph,
    read: F,
    /// Each is made once, so two slots that name one descriptor get one thing.
    recovered: FxHashMap<ValueId, Value>,
}

impl<F: FnMut(Slot) -> Value> Rebuilder<'_, F> {
    fn fetch(&mut self, slot: Slot) -> Value {
        match slot.value().map(|value| (value, self.graph.as_constant(value))) {
            Some((_, Some(constant))) => constant.to_value(&self.graph.linkage),
            Some((value, _)) if self.graph[value].recover => self.recovered[&value].clone(),
            _ => (self.read)(slot),
        }
    }

    fn operands(&mut self, id: ValueId) -> Vec<Value> {
        self.graph[id].args.iter().map(|arg| self.fetch(Slot::Value(*arg))).collect()
    }

    /// Virtual things may hold each other, so all are made before any is filled.
    fn recover(&mut self, root: ValueId) -> Result<(), String> {
        let graph = self.graph;
        let mut steps = graph.recover_order(root);
        steps.retain(|step| !self.recovered.contains_key(step));
        // A closure is made with its cells.
        steps.sort_by_key(|&step| graph[step].opcode == Opcode::NewClosure);
        for &step in &steps {
            let value = if graph[step].is_descriptor() { self.make(step)? } else { self.compute(step)? };
            self.recovered.insert(step, value);
        }
        for step in steps.into_iter().filter(|&step| graph[step].is_descriptor()) {
            self.fill(step);
        }
        Ok(())
    }

    fn compute(&mut self, step: ValueId) -> Result<Value, String> {
        let (operands, ty) = (self.operands(step), self.graph[step].ty);
        let value = self.graph.compute(step, &operands).map_err(|_| format!("cannot recover {step}"))?;
        if !has_type(&value, ty) {
            return Err(format!("recovered {step} as {}, and it is declared {ty}", value.kind()));
        }
        Ok(value)
    }

    fn make(&mut self, descriptor: ValueId) -> Result<Value, String> {
        let (graph, inst) = (self.graph, &self.graph[descriptor]);
        Ok(match inst.opcode {
            Opcode::VirtualObject => {
                let shapes =
                    graph.linkage.shapes_leading_to(*inst.data.shape()).expect("the verifier found them");
                let object = Object::with_room(graph.linkage.live_shape(shapes[0]), 4, 0);
                for &shape in &shapes[1..] {
                    object.add_slot(graph.linkage.live_shape(shape), Value::UNDEFINED);
                }
                object.into()
            }
            Opcode::NewArray => self.realm.new_array(&vec![Value::UNDEFINED; inst.args.len()]).into(),
            Opcode::NewCell => VariableCell::new(Value::UNDEFINED).into(),
            _ => {
                let is_unmade = |arg: &ValueId| graph[*arg].recover && !self.recovered.contains_key(arg);
                let cells = if inst.args.iter().any(is_unmade) {
                    vec![Value::UNDEFINED]
                } else {
                    self.operands(descriptor)
                };
                if cells.iter().any(|cell| cell.as_cell().is_none()) {
                    return Err(format!("{descriptor} captures what is no cell"));
                }
                let parent = graph.linkage.live_code(graph.frames[inst.site.frame].function);
                self.realm.new_closure(parent.child(self.realm, *inst.data.index()), &cells).into()
            }
        })
    }

    fn fill(&mut self, descriptor: ValueId) {
        let (thing, contents) = (self.recovered[&descriptor].clone(), self.operands(descriptor));
        for (index, content) in (0..).zip(contents) {
            match (self.graph[descriptor].opcode, thing.as_object(), thing.as_cell()) {
                (Opcode::VirtualObject, Some(object), _) => _ = object.set_slot(index, content),
                (Opcode::NewArray, Some(array), _) => array.store_dense(index, content),
                (_, _, Some(cell)) => cell.set(content),
                _ => {}
            }
        }
    }
}
