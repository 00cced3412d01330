//! Puts a concrete run's values, heap and differences into words.

use super::Finding;
use super::inputs::Inputs;
use super::value::{Content, Item, Key, Root, Thing, Value};
use super::world::Observation;
use crate::ir::{Constant, Scalar};
use crate::runtime::{Class, Kinds};
use crate::validator::logic::Datum;

const MAX_HEAP_ROWS: usize = 16;

pub fn value(inputs: &Inputs, value: Value) -> String {
    match value {
        Value::Number(bits) => Datum::Constant(Constant::Number(bits)).to_string(),
        Value::Singleton(kind) => kind.to_string(),
        Value::String(string) => Constant::String(inputs.string(string).clone()).to_string(),
        Value::Object(identity) => thing(Kinds::OBJECT, identity),
        Value::Cell(identity) => thing(Kinds::CELL, identity),
        Value::Opaque(kind, id) => Datum::Thing(kind, id).to_string(),
    }
}

fn thing(kind: Kinds, identity: Thing) -> String {
    match identity {
        Thing::Linked(object) => object.to_string(),
        Thing::Old(id) => Datum::Thing(kind, id).to_string(),
        Thing::New(number) => format!("<new {kind} {number}>"),
    }
}

fn location(inputs: &Inputs, key: Key) -> String {
    let kind = if key.item == Item::CellContent { Kinds::CELL } else { Kinds::OBJECT };
    let owner = key.owner.map_or_else(|| "the shared buffer".to_owned(), |owner| thing(kind, owner));
    let name = |name| String::from_utf16_lossy(inputs.string(name));
    match key.item {
        Item::Class => format!("the class of {owner}"),
        Item::Callee => format!("the code of {owner}"),
        Item::Capture(index) => format!("capture {index} of {owner}"),
        Item::Shape => format!("the shape of {owner}"),
        Item::Field(field) => format!("{owner}.{}", name(field)),
        Item::CellContent => format!("the content of {owner}"),
        Item::Plain => format!("whether {owner} is plain"),
        Item::ArrayLength | Item::TypedLength => format!("{owner}.length"),
        Item::DenseLength => format!("the dense length of {owner}"),
        Item::Element(index) => format!("{owner}[{index}]"),
        Item::Byte(offset) => format!("byte {offset} of {owner}"),
        Item::ErrorType => format!("the type of {owner}"),
        Item::Global(global) => format!("the global {}", name(global)),
        Item::Writable(global) => format!("whether the global {} is writable", name(global)),
        Item::Slot(slot) => format!("slot {slot}"),
        Item::StackRoom => "the frames that the stack has room for".to_owned(),
    }
}

fn content(inputs: &Inputs, key: Key, content: Content) -> String {
    match (key.item, content) {
        (Item::Class, _) => {
            Class::ALL.get(content.as_int32() as usize).map_or("none", |class| class.name()).to_owned()
        }
        (Item::Callee, _) => match inputs.function(content.as_int32()) {
            Some(function) => format!("`{}`", function.name),
            None => "none that the graph has".to_owned(),
        },
        (_, Content::Value(held)) => value(inputs, held),
        (_, Content::Scalar(Scalar::I32(bits))) => (bits as u32).to_string(),
        (_, Content::Scalar(scalar)) => Datum::Scalar(scalar).to_string(),
        (_, Content::Shape(index)) => shape(inputs, index),
    }
}

fn shape(inputs: &Inputs, index: u32) -> String {
    if let Some((id, _)) = inputs.linkage.shapes().find(|(id, _)| inputs.linked_shape(*id) == index) {
        return id.to_string();
    }
    let mut words = match inputs.shape(index).root {
        Root::Linked(id) => id.to_string(),
        Root::Empty(prototype) => format!("a new object's that inherits {}", thing(Kinds::OBJECT, prototype)),
        Root::Foreign | Root::BuiltIn => "none that the graph names".to_owned(),
    };
    for &name in &inputs.shape(index).added {
        words += &format!(", then `{}`", String::from_utf16_lossy(inputs.string(name)));
    }
    words
}

/// The part of the start state that the runs read, less what is as a reader would expect.
pub fn heap(inputs: &Inputs) -> Vec<(String, String)> {
    let mut rows = Vec::new();
    for &key in &inputs.used {
        let held = inputs.initial[&key];
        let is_expected = match key.item {
            Item::Slot(_) | Item::Class | Item::Callee => true,
            Item::StackRoom => held.as_int32() > 100,
            Item::Writable(_) | Item::Plain => held.is_true(),
            _ => false,
        };
        if !is_expected && rows.len() < MAX_HEAP_ROWS {
            rows.push((location(inputs, key), content(inputs, key, held)));
        }
    }
    rows
}

fn action(inputs: &Inputs, observation: &Observation) -> String {
    let operand = |operand: &Value| {
        let error_type =
            operand.thing().and_then(|error| observation.changes.get(&Key::of(error, Item::ErrorType)));
        match error_type {
            Some(Content::Value(Value::String(name))) => {
                format!("a {}", String::from_utf16_lossy(inputs.string(*name)))
            }
            _ => value(inputs, *operand),
        }
    };
    let operands: Vec<String> = observation.operands.iter().map(operand).collect();
    format!("{} {}", observation.action, operands.join(", "))
}

/// A row for each graph.
pub fn finding(inputs: &Inputs, finding: &Finding) -> Vec<(String, String)> {
    let (ours, theirs) = match finding {
        Finding::Unsafe(why) => return vec![("this graph".into(), format!("goes wrong: {why}"))],
        Finding::StillRunning { ours, theirs, next } => (
            format!("is still running after {ours} steps"),
            format!("{} after {theirs}", action(inputs, next)),
        ),
        Finding::ReferenceNeverEnds(next) => (action(inputs, next), "runs for ever".to_owned()),
        Finding::MissingStore(key, stored) => (
            format!("bails out with {} unchanged", location(inputs, *key)),
            format!("has made it {} by then", content(inputs, *key, *stored)),
        ),
        Finding::Observations(ours, theirs) => {
            let actions = (action(inputs, ours), action(inputs, theirs));
            let mut keys = ours.changes.keys().chain(theirs.changes.keys());
            match keys.find(|key| ours.changes.get(key) != theirs.changes.get(key)) {
                Some(&key) if actions.0 == actions.1 => {
                    let with = |action: String, observation: &Observation| match observation.changes.get(&key)
                    {
                        Some(held) => format!(
                            "{action}, and {} is {}",
                            location(inputs, key),
                            content(inputs, key, *held)
                        ),
                        None => format!("{action}, and has not changed {}", location(inputs, key)),
                    };
                    (with(actions.0, ours), with(actions.1, theirs))
                }
                _ => actions,
            }
        }
    };
    vec![("this graph".into(), ours), ("the reference".into(), theirs)]
}
