//! Checks that some realm could have the objects and shapes that a file declares.
//!
//! The validator believes a linkage. A live one has its facts from the runtime, but a file can say
//! anything, and what no realm could have would make a proof vacuous or wrong.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bytecode::text::{format_string, print_function};
use crate::ir::{FunctionId, Linkage, Lookup, ObjectFacts, ShapeFacts, ShapeId, Text};
use crate::runtime::{Class, Intrinsic, Key, MAX_SHAPE_PROPERTIES, Model, layout};

/// An accessor takes two slots.
const MAX_SLOTS: u32 = 2 * MAX_SHAPE_PROPERTIES as u32;
/// A block is rounded up, which may add a slot.
const MAX_ROOM: u32 = layout::MAX_INLINE_VALUES + 1;

/// Of a claim that is about to join the linkage.
pub fn check_child(
    linkage: &Linkage,
    parent: FunctionId,
    index: u32,
    child: FunctionId,
) -> Result<(), String> {
    let Some(function) = linkage.function(parent).children.get(index as usize) else {
        return Err(format!("{parent} has no child {index}"));
    };
    if linkage.children().iter().any(|(place, other)| *place == (parent, index) || *other == child) {
        return Err("a child is one function, and a function is one child".into());
    }
    if print_function(function) != print_function(linkage.function(child)) {
        return Err(format!("{child} does not have the bytecode of that child"));
    }
    Ok(())
}

/// Of a loop that is about to join the linkage.
pub fn check_array_loop(
    linkage: &Linkage,
    function: FunctionId,
    method: Intrinsic,
    callback: FunctionId,
) -> Result<(), String> {
    let Model::ArrayLoop(which) = method.definition().model else {
        return Err(format!("`{method}` has no loop"));
    };
    if linkage.array_loops().contains_key(&function) || linkage.array_loop(method, callback).is_some() {
        return Err("a method has one loop for each callback, and a loop has one callback".into());
    }
    if print_function(&which.function()) != print_function(linkage.function(function)) {
        return Err(format!("{function} does not have the bytecode of that loop"));
    }
    Ok(())
}

/// Of an object that is about to join the linkage.
pub fn check_object(linkage: &Linkage, facts: &ObjectFacts) -> Result<(), String> {
    if facts.class == Class::Global
        && let Some((other, _)) = linkage.objects().find(|(_, other)| other.class == Class::Global)
    {
        return Err(format!("{other} is the global object already"));
    }
    if facts.callee.is_some() && (facts.class != Class::Function || facts.role.is_some()) {
        return Err("only an object of class `function`, with no role, runs code".into());
    }
    let Some(role) = facts.role else { return Ok(()) };
    if facts.class != role.class() {
        return Err(format!("`{}` is of class `{}`", role.name(), role.class().name()));
    }
    match linkage.objects().find(|(_, other)| other.role == Some(role)) {
        Some((other, _)) => Err(format!("{other} is `{}` already", role.name())),
        None => Ok(()),
    }
}

/// Gives the first shape that cannot be, and why.
pub fn check_shapes(linkage: &Linkage) -> Result<(), (ShapeId, String)> {
    let mut empty_shapes = FxHashMap::default();
    let mut transitions = FxHashMap::default();
    let mut children: SecondaryMap<ShapeId, Vec<ShapeId>> = SecondaryMap::new();
    let mut roots = Vec::new();
    for (id, facts) in linkage.shapes() {
        check_alone(facts).map_err(|why| (id, why))?;
        let same = match &facts.transition {
            Some((parent, added)) => {
                children[*parent].push(id);
                transitions.insert((*parent, &added.name), id)
            }
            None => {
                roots.push(id);
                if facts.empty { empty_shapes.insert((facts.class, facts.prototype), id) } else { None }
            }
        };
        if let Some(same) = same {
            return Err((id, format!("it is the same shape as {same}")));
        }
    }
    let mut reached = FxHashSet::default();
    for root in roots {
        check_tree(linkage, root, &children, &mut reached)?;
        check_rooms(linkage, root, &children)?;
    }
    match linkage.shapes().find(|(id, _)| !reached.contains(id)) {
        Some((id, _)) => Err((id, "its transitions go round in a circle".into())),
        None => Ok(()),
    }
}

fn check_alone(facts: &ShapeFacts) -> Result<(), String> {
    if facts.empty && facts.transition.is_some() {
        return Err("an empty shape has no property added".into());
    }
    for (name, lookup) in facts.known_properties() {
        if facts.class == Class::Global || facts.class.has_exotic_property(&Key::from_units(name)) {
            let (class, name) = (facts.class.name(), format_string(name));
            return Err(format!("no shape of class `{class}` says anything of {name}"));
        }
        if lookup.slot().is_some_and(|slot| slot >= MAX_SLOTS) {
            return Err(format!("no object has more than {MAX_SLOTS} slots"));
        }
    }
    Ok(())
}

/// The properties of the root of a tree of transitions. Every shape of the tree has them too.
#[derive(Default)]
struct RootProperties<'a> {
    by_name: FxHashMap<&'a Text, Lookup>,
    by_slot: FxHashMap<u32, &'a Text>,
    /// The slot that the first added property gets, once that is known.
    slot_count: Option<u32>,
}

impl<'a> RootProperties<'a> {
    fn learn(&mut self, name: &'a Text, lookup: Lookup) -> Result<(), String> {
        if *self.by_name.entry(name).or_insert(lookup) != lookup {
            return Err(contradiction(name));
        }
        match lookup {
            Lookup::Data { slot, .. } => self.occupy(name, slot),
            Lookup::Accessor { slot } => self.occupy(name, slot).and_then(|()| self.occupy(name, slot + 1)),
            Lookup::Absent => Ok(()),
        }
    }

    fn occupy(&mut self, name: &'a Text, slot: u32) -> Result<(), String> {
        let holder = *self.by_slot.entry(slot).or_insert(name);
        if holder != name {
            return Err(format!("{} and {} are in one slot", format_string(holder), format_string(name)));
        }
        if self.slot_count.is_some_and(|count| slot >= count) {
            return Err(format!("{} cannot be in slot {slot}, which is not in use yet", format_string(name)));
        }
        Ok(())
    }
}

fn contradiction(name: &Text) -> String {
    format!(
        "what it says of {} contradicts itself, or a shape that a transition joins it to",
        format_string(name)
    )
}

/// A shape has its root's properties, then those added on the way to it, each in the next slot.
fn check_tree(
    linkage: &Linkage,
    root: ShapeId,
    children: &SecondaryMap<ShapeId, Vec<ShapeId>>,
    reached: &mut FxHashSet<ShapeId>,
) -> Result<(), (ShapeId, String)> {
    let root_facts = linkage.shape(root);
    let first_added = children[root].first().and_then(|child| linkage.shape(*child).transition.as_ref());
    let slot_count = if root_facts.empty { Some(0) } else { first_added.map(|(_, added)| added.slot) };
    let mut inherited = RootProperties { slot_count, ..RootProperties::default() };
    // The properties added on the way to the shape at hand, with their slots.
    let mut added: indexmap::IndexMap<&Text, u32> = indexmap::IndexMap::new();
    let mut pending = vec![(root, 0)];
    while let Some((id, added_before)) = pending.pop() {
        let (facts, fail) = (linkage.shape(id), |why: String| (id, why));
        reached.insert(id);
        added.truncate(added_before);
        if let Some((parent, field)) = &facts.transition {
            if (facts.class, facts.prototype) != (root_facts.class, root_facts.prototype) {
                return Err(fail(format!("it must have the class and the prototype of {parent}")));
            }
            let next_slot = slot_count.unwrap_or(0) + added_before as u32;
            if field.slot != next_slot {
                return Err(fail(format!("a property that is added to {parent} goes in slot {next_slot}")));
            }
            inherited.learn(&field.name, Lookup::Absent).map_err(fail)?;
            if added.insert(&field.name, field.slot).is_some() {
                return Err(fail(contradiction(&field.name)));
            }
        }
        for (name, lookup) in &facts.lookups {
            match added.get(name) {
                Some(&slot) if *lookup == (Lookup::Data { slot, writable: true }) => {}
                Some(_) => return Err(fail(contradiction(name))),
                None => inherited.learn(name, *lookup).map_err(fail)?,
            }
        }
        pending.extend(children[id].iter().map(|child| (*child, added.len())));
    }
    Ok(())
}

/// A new object is made with the room of its empty shape, and keeps that whatever shapes it goes on to.
fn check_rooms(
    linkage: &Linkage,
    root: ShapeId,
    children: &SecondaryMap<ShapeId, Vec<ShapeId>>,
) -> Result<(), (ShapeId, String)> {
    let most = if linkage.shape(root).empty { linkage.room(root).min(MAX_ROOM) } else { MAX_ROOM };
    let mut pending = vec![root];
    while let Some(shape) = pending.pop() {
        if linkage.room(shape) > most {
            return Err((shape, format!("its objects cannot be sure of room for more than {most} slots")));
        }
        pending.extend(&children[shape]);
    }
    Ok(())
}
