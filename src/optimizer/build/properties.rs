//! Named properties, by the shapes in the site's inline cache.
//!
//! Nothing tells compiled code when a prototype changes, so every prototype that a lookup passes
//! through has its shape guarded too. Shapes that need the same code share one arm of a diamond.

use smallvec::SmallVec;

use super::Builder;
use crate::ir::{
    BailoutKind, Constant, Data, Field, Lookup, ObjectId, Opcode, Role, ShapeId, Text, ValueId, text,
};
use crate::runtime::{Class, Event, Intent, Kinds};

/// A longer chain costs more to guard than to walk.
const MAX_PROTOTYPES: usize = 8;

/// How to reach a property from a receiver of some shape.
#[derive(Clone, PartialEq)]
struct Route {
    /// Each prototype that is asked, with the shape that it has now.
    prototypes: Vec<(ObjectId, ShapeId)>,
    action: Action,
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    /// From the last prototype, or else from the receiver.
    Load(u32),
    Undefined,
    Store(u32),
    Add(ShapeId),
}

impl Builder<'_> {
    pub(super) fn get_property(&mut self, name: &Text) -> Option<()> {
        let is_string = self.expected(0).within(Kinds::STRING);
        if *name == text("length")
            && let Some(length) = self.length(is_string)
        {
            return self.give(length);
        }
        if !is_string {
            return self.dispatch_on_shape(name, Intent::Get);
        }
        let realm = self.request.realm;
        let prototype = self.graph.linkage.link_object(realm, &Role::StringPrototype.object(realm));
        let route = self
            .search(Some(prototype), name)
            .map(|(prototypes, found)| Route { prototypes, action: load(found) });
        let (route, reason) = route.zip(self.guess_shape()).filter(|_| *name != text("length"))?;
        let string = self.guard_boxed_operand(0, Kinds::STRING)?;
        self.follow(&route, string, name, reason);
        Some(())
    }

    fn length(&mut self, is_string: bool) -> Option<ValueId> {
        if is_string {
            return self
                .guard_boxed_operand(0, Kinds::STRING)
                .map(|string| self.emit(Opcode::StringLength, &[string]));
        }
        let class = self.seen().receiver_class()?;
        let receiver = self.with_class(0, class)?;
        if class != Class::Array {
            return Some(self.emit(Opcode::TypedLength, &[receiver]));
        }
        let bits = self.emit(Opcode::ArrayLength, &[receiver]);
        Some(self.read_unsigned(bits))
    }

    pub(super) fn dispatch_on_shape(&mut self, name: &Text, intent: Intent) -> Option<()> {
        let defeats_cache = self.seen().saw(Event::Megamorphic) || self.seen().saw(Event::Uncacheable);
        let reason = self
            .guess_shape()
            .filter(|_| !defeats_cache && self.expected(0).within(Kinds::OBJECT | Kinds::NULLISH))?;
        let mut arms: Vec<(SmallVec<[ShapeId; 4]>, Route)> = Vec::new();
        for shape in self.possible_shapes() {
            let route = self.route(shape, name, intent)?;
            match arms.iter_mut().find(|(_, known)| *known == route) {
                Some((shapes, _)) => shapes.push(shape),
                None => arms.push(([shape].into_iter().collect(), route)),
            }
        }
        let (last_shapes, last_route) = arms.pop().filter(|_| self.known(0).overlaps(Kinds::OBJECT))?;
        let receiver = self.operand(0);
        let mut finished = Vec::new();
        for (shapes, route) in arms {
            let matches = self.emit_with(Opcode::HasShape, Data::Shapes(shapes), &[receiver]);
            self.when(matches, &mut finished, |builder| {
                let object = builder.pin(receiver, Kinds::OBJECT);
                builder.follow(&route, object, name, reason);
            });
        }
        let object = self.guard(Opcode::GuardShape, Data::Shapes(last_shapes), &[receiver], reason);
        self.follow(&last_route, object, name, reason);
        self.rejoin(finished)
    }

    /// The site's shapes, less those that an object made in this graph cannot have grown into.
    fn possible_shapes(&mut self) -> Vec<ShapeId> {
        let receiver = self.operand(0);
        let origin = &self.graph[self.graph.origin(receiver)];
        let prototype = (origin.opcode == Opcode::NewObject)
            .then(|| self.graph.linkage.shape(*origin.data.shape()).prototype);
        let (seen, realm) = (self.seen().shapes(), self.request.realm);
        let shapes: Vec<ShapeId> =
            seen.iter().map(|shape| self.graph.linkage.link_shape(realm, shape)).collect();
        let mut possible = shapes.clone();
        possible.retain(|&shape| prototype == Some(self.graph.linkage.shape(shape).prototype));
        if possible.is_empty() || self.guess(BailoutKind::Shape).is_none() { shapes } else { possible }
    }

    fn route(&mut self, shape: ShapeId, name: &Text, intent: Intent) -> Option<Route> {
        let own = self.graph.linkage.link_lookup(shape, name)?;
        let (prototypes, found) = match (own, intent) {
            (Lookup::Absent, Intent::Get | Intent::Set) => {
                self.search(self.graph.linkage.shape(shape).prototype, name)?
            }
            _ => (Vec::new(), own),
        };
        let action = match (intent, own, found) {
            (Intent::Get, ..) => load(found),
            (Intent::Set, Lookup::Data { slot, writable: true }, _) => Action::Store(slot),
            (_, Lookup::Absent, Lookup::Absent | Lookup::Data { writable: true, .. }) => {
                Action::Add(self.graph.linkage.link_transition(self.request.realm, shape, name)?)
            }
            _ => return None,
        };
        Some(Route { prototypes, action })
    }

    /// Looks for a name from this prototype up, as the heap stands.
    fn search(
        &mut self,
        mut next: Option<ObjectId>,
        name: &Text,
    ) -> Option<(Vec<(ObjectId, ShapeId)>, Lookup)> {
        let linkage = &mut self.graph.linkage;
        let (mut prototypes, mut found) = (Vec::new(), Lookup::Absent);
        while let Some(prototype) = next.filter(|_| found == Lookup::Absent) {
            let shape = linkage.link_shape(self.request.realm, &linkage.live_object(prototype).shape());
            found = linkage.link_lookup(shape, name).filter(|_| prototypes.len() < MAX_PROTOTYPES)?;
            prototypes.push((prototype, shape));
            next = linkage.shape(shape).prototype;
        }
        Some((prototypes, found))
    }

    /// Finishes the operation, on a receiver that is known to take this route.
    fn follow(&mut self, route: &Route, receiver: ValueId, name: &Text, reason: BailoutKind) {
        let mut holder = receiver;
        for &(prototype, shape) in &route.prototypes {
            let prototype = self.graph.constant(Constant::Object(prototype));
            let shapes = Data::Shapes([shape].into_iter().collect());
            holder = self.guard(Opcode::GuardShape, shapes, &[prototype], reason);
        }
        let field = |slot| Data::Field(Field { name: name.clone(), slot });
        let result = match route.action {
            Action::Load(slot) => Some(self.emit_with(Opcode::LoadSlot, field(slot), &[holder])),
            Action::Undefined => Some(self.undefined()),
            Action::Store(slot) => self.store_operand(Opcode::StoreSlot, field(slot), receiver),
            Action::Add(shape) => self.store_operand(Opcode::AddSlot, Data::Shape(shape), receiver),
        };
        self.finish(result);
    }

    fn store_operand(&mut self, opcode: Opcode, data: Data, receiver: ValueId) -> Option<ValueId> {
        let value = self.operand(1);
        self.emit_with(opcode, data, &[receiver, value]);
        None
    }
}

fn load(found: Lookup) -> Action {
    match found {
        Lookup::Data { slot, .. } => Action::Load(slot),
        Lookup::Absent => Action::Undefined,
    }
}
