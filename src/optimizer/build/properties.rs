//! Named properties, by the shapes in the site's inline cache.
//!
//! Nothing tells compiled code when a prototype changes, so every prototype that a lookup passes
//! through has its shape guarded too. Shapes that need the same code share one arm of a diamond. A getter
//! that a prototype holds is inlined.

use super::calls::{Inlining, Invoked};
use super::predictions::Shapes;
use super::{Builder, Next, Path};
use crate::bytecode::{ConstantId, is_reserved_name};
use crate::ir::{
    BailoutKind, Constant, Data, Field, Lookup, ObjectId, Opcode, Role, ShapeId, Text, ValueId, text,
};
use crate::optimizer::Cancelled;
use crate::optimizer::tracker::Fact;
use crate::runtime::{Class, Event, Intent, Kinds, Object};

/// A longer chain costs more to guard than to walk.
pub(super) const MAX_PROTOTYPES: usize = 8;

/// How to reach a property from a receiver of some shape.
#[derive(Clone, PartialEq)]
struct Route {
    /// Each prototype that is asked, with the shape that it has now.
    prototypes: Vec<(ObjectId, ShapeId)>,
    action: Action,
    /// Whether a method that it loads is to be a constant. That is no use if it merges with others before its call.
    wants_constant: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    /// From the last prototype, or else from the receiver.
    Load(u32),
    /// The getter is in this slot of the last prototype.
    CallGetter(u32),
    Undefined,
    Store(u32),
    Add(ShapeId),
}

/// The shapes that take one route.
struct Arm {
    shapes: Shapes,
    route: Route,
    /// The getter, and the reason for its guard.
    getter: Option<(Inlining, BailoutKind)>,
}

impl Builder<'_> {
    /// `None` if it declines.
    pub(super) fn access_property(
        &mut self,
        name: ConstantId,
        intent: Intent,
    ) -> Result<Option<Next>, Cancelled> {
        let Some(name) = self.name(name) else { return Ok(None) };
        if intent == Intent::Get {
            let is_string = self.expected(0).within(Kinds::STRING);
            if name == text("length")
                && let Some(length) = self.length(is_string)
            {
                return Ok(self.give(length).map(|()| Next::FallsThrough));
            }
            if is_string {
                return Ok(self.get_property_of_string(&name).map(|()| Next::FallsThrough));
            }
        }
        let Some((arms, reason)) = self.plan_arms(&name, intent) else { return Ok(None) };
        let call = self.upcoming_call().filter(|_| intent == Intent::Get && arms.len() > 1);
        let (receiver, last, mut finished) = (self.operand(0), arms.len() - 1, Vec::new());
        for (index, mut arm) in arms.into_iter().enumerate() {
            arm.route.wants_constant |= call.is_some();
            let (shapes, mut others) = (arm.shapes.clone(), None);
            let object = if index == last {
                self.guard(Opcode::GuardShape, Data::Shapes(shapes.clone()), &[receiver], reason)
            } else {
                let matches = self.emit_with(Opcode::HasShape, Data::Shapes(shapes.clone()), &[receiver]);
                let [holds, otherwise] = self.fork(matches);
                (self.path, others) = (holds, Some(otherwise));
                self.path.shapes.note(self.graph.origin(receiver), shapes.clone());
                self.pin(receiver, Kinds::OBJECT)
            };
            finished.extend(
                self.build_arm(arm, object, &name, reason)?.into_iter().map(|path| (shapes.clone(), path)),
            );
            if let Some(path) = others {
                self.path = path;
            }
        }
        let has_closure = |(_, path): &(Shapes, Path)| {
            self.brings_constant(path) && path.top().and_then(|method| self.predicted_code(method)).is_some()
        };
        match call.filter(|_| !finished.is_empty() && finished.iter().all(has_closure)) {
            Some(call) => self.call_apart(receiver, finished, call).map(Some),
            None => Ok(Some(self.merge_returns(finished.into_iter().map(|(_, path)| path).collect()))),
        }
    }

    fn get_property_of_string(&mut self, name: &Text) -> Option<()> {
        let realm = self.request.realm;
        let prototype = self.graph.linkage.link_object(realm, &Role::StringPrototype.object(realm));
        let route = self.route_to_value(prototype, name);
        let (route, reason) = route.zip(self.guess_shape()).filter(|_| *name != text("length"))?;
        let string = self.guard_boxed_operand(0, Kinds::STRING)?;
        self.follow(&route, string, name, reason);
        Some(())
    }

    pub(super) fn get_prototype(&mut self) -> Option<ValueId> {
        let ([seen], reason) = (<[_; 1]>::try_from(self.seen().operand_shapes()?).ok()?, self.guess_shape()?);
        let shape = self.graph.linkage.link_shape(self.request.realm, &seen);
        let prototype =
            self.graph.linkage.shape(shape).prototype.filter(|_| self.known(0).overlaps(Kinds::OBJECT))?;
        let object = self.operand(0);
        self.guard_shape(object, shape, reason);
        Some(self.graph.constant(Constant::Object(prototype)))
    }

    pub(super) fn guard_shape(&mut self, value: ValueId, shape: ShapeId, reason: BailoutKind) -> ValueId {
        self.guard(Opcode::GuardShape, Data::Shapes([shape].into_iter().collect()), &[value], reason)
    }

    pub(super) fn get_super(&mut self) -> Option<()> {
        let [base, key] = [0, 1].map(|index| self.operand(index));
        let (&Constant::Object(prototype), Constant::String(name)) =
            (self.graph.as_constant(base)?, self.graph.as_constant(key)?)
        else {
            return None;
        };
        let (name, reason) =
            (Some(name.clone()).filter(|name| !is_reserved_name(name))?, self.guess_shape()?);
        let route = self.route_to_value(prototype, &name)?;
        self.follow(&route, base, &name, reason);
        Some(())
    }

    /// For a read that starts at this object, and calls no getter.
    fn route_to_value(&mut self, start: ObjectId, name: &Text) -> Option<Route> {
        let (prototypes, found) = self.search(Some(start), name)?;
        (!matches!(found, Lookup::Accessor { .. })).then(|| Route {
            prototypes,
            action: load(found),
            wants_constant: true,
        })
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

    /// At least one, and the reason for their guards.
    fn plan_arms(&mut self, name: &Text, intent: Intent) -> Option<(Vec<Arm>, BailoutKind)> {
        let (shapes, reason) = self.expected_shapes().filter(|_| self.known(0).overlaps(Kinds::OBJECT))?;
        let mut arms: Vec<Arm> = Vec::new();
        for shape in shapes {
            let route = self.route(shape, name, intent)?;
            match arms.iter_mut().find(|arm| arm.route == route) {
                Some(arm) => arm.shapes.push(shape),
                None => arms.push(Arm { shapes: [shape].into_iter().collect(), route, getter: None }),
            }
        }
        let is_only_one = arms.len() == 1;
        let invoked = if is_only_one { Invoked::Called } else { Invoked::AmongOthers };
        let mut getters = Vec::new();
        for arm in &mut arms {
            arm.route.wants_constant = is_only_one;
            if let Action::CallGetter(slot) = arm.route.action {
                let holder = self.graph.linkage.live_object(arm.route.prototypes.last()?.0);
                let (code, reason) =
                    (holder.slot(slot).as_object()?.code()?, self.guess(BailoutKind::Callee)?);
                match self.prepare_inlining(&code, invoked) {
                    Ok(call) => arm.getter = Some((call, reason)),
                    Err(refusal) => return self.decide(Some(&code), Err(refusal)),
                }
                getters.push(code);
            }
        }
        for code in &getters {
            self.decide(Some(code), Ok(()));
        }
        (!arms.is_empty()).then_some((arms, reason))
    }

    /// The object in this slot of a constant, which has just passed a guard of its shape.
    fn held_now(&self, guard: ValueId, slot: u32) -> Option<Object> {
        let Constant::Object(holder) = self.graph.as_constant(self.graph.origin(guard))? else { return None };
        let (linkage, Data::Shapes(shapes)) = (&self.graph.linkage, &self.graph[guard].data) else {
            return None;
        };
        let holder = linkage.live_object(*holder);
        shapes.iter().find(|shape| holder.has_shape(linkage.live_shape(**shape)))?;
        holder.slot(slot).as_object().cloned()
    }

    fn expected_shapes(&mut self) -> Option<(Vec<ShapeId>, BailoutKind)> {
        let receiver = self.operand(0);
        if self.seen().shapes().len() > 1
            && let Some((shape, reason)) =
                self.predicted_shape(receiver).zip(self.guess(BailoutKind::NewShape))
        {
            return Some((vec![shape], reason));
        }
        let is_megamorphic = self.seen().saw(Event::Megamorphic);
        if let Some((guarded, reason)) =
            self.path.shapes.of(self.graph.origin(receiver)).zip(self.guess(BailoutKind::NewShape))
        {
            let seen = self.seen().shapes();
            let is_likely =
                |shape: &ShapeId| is_megamorphic || seen.contains(self.graph.linkage.live_shape(*shape));
            let likely: Vec<ShapeId> = guarded.iter().copied().filter(is_likely).collect();
            if !likely.is_empty() && (is_megamorphic || likely.len() < seen.len()) {
                return Some((likely, reason));
            }
        }
        let defeats_cache = is_megamorphic || self.seen().saw(Event::Uncacheable);
        let reason = self
            .guess_shape()
            .filter(|_| !defeats_cache && self.expected(0).within(Kinds::OBJECT | Kinds::NULLISH))?;
        let (seen, realm) = (self.seen().shapes(), self.request.realm);
        Some((seen.iter().map(|shape| self.graph.linkage.link_shape(realm, shape)).collect(), reason))
    }

    fn route(&mut self, shape: ShapeId, name: &Text, intent: Intent) -> Option<Route> {
        let own = self.graph.linkage.link_property(shape, name)?;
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
        Some(Route { prototypes, action, wants_constant: false })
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
            found = linkage.link_property(shape, name).filter(|_| prototypes.len() < MAX_PROTOTYPES)?;
            prototypes.push((prototype, shape));
            next = linkage.shape(shape).prototype;
        }
        Some((prototypes, found))
    }

    pub(super) fn shape_now(&mut self, object: ObjectId) -> ShapeId {
        let shape = self.graph.linkage.live_object(object).shape();
        self.graph.linkage.link_shape(self.request.realm, &shape)
    }

    /// Gives the paths that finish the operation.
    fn build_arm(
        &mut self,
        arm: Arm,
        receiver: ValueId,
        name: &Text,
        reason: BailoutKind,
    ) -> Result<Vec<Path>, Cancelled> {
        let Some((call, getter_reason)) = arm.getter else {
            self.follow(&arm.route, receiver, name, reason);
            return Ok(vec![self.take_path()]);
        };
        let loaded = self.take_route(&arm.route, receiver, name, reason).expect("the route loads the getter");
        let getter = match self.known_callee(loaded) {
            Some(_) => loaded,
            None => self.guard(Opcode::GuardCallee, Data::Callee(call.callee()), &[loaded], getter_reason),
        };
        self.pop_operands();
        let operands = vec![Fact::of(&self.graph, getter), Fact::of(&self.graph, receiver)];
        self.inline(call, operands)
    }

    /// Finishes the operation, on a receiver that is known to take this route.
    fn follow(&mut self, route: &Route, receiver: ValueId, name: &Text, reason: BailoutKind) {
        let result = self.take_route(route, receiver, name, reason);
        self.finish(result);
    }

    /// Gives what it loads.
    fn take_route(
        &mut self,
        route: &Route,
        receiver: ValueId,
        name: &Text,
        reason: BailoutKind,
    ) -> Option<ValueId> {
        let mut holder = receiver;
        for &(prototype, shape) in &route.prototypes {
            let prototype = self.graph.constant(Constant::Object(prototype));
            holder = self.guard_shape(prototype, shape, reason);
        }
        let field = |slot| Data::Field(Field { name: name.clone(), slot });
        match route.action {
            Action::Load(slot) | Action::CallGetter(slot) => {
                let loaded = self.emit_with(Opcode::LoadSlot, field(slot), &[holder]);
                let Some(method) = self.held_now(holder, slot).filter(Object::is_callable) else {
                    return Some(loaded);
                };
                if let Some(reason) = self.guess(BailoutKind::Identity).filter(|_| route.wants_constant) {
                    return Some(self.guard_identity(loaded, &method, reason));
                }
                self.predict_function(loaded, method);
                Some(loaded)
            }
            Action::Undefined => Some(self.undefined()),
            Action::Store(slot) => self.store_operand(Opcode::StoreSlot, field(slot), receiver),
            Action::Add(shape) => self.store_operand(Opcode::AddSlot, Data::Shape(shape), receiver),
        }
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
        Lookup::Accessor { slot } => Action::CallGetter(slot),
        Lookup::Absent => Action::Undefined,
    }
}
