//! A store over a number has nothing to release, and so need not look at what it displaces.
//!
//! ```text
//! v1 = load_slot("x", 0) v0             v1 = load_slot("x", 0) v0
//! v2 = guard_type(number) v1     =>     v2 = guard_type(number) v1
//! store_slot("x", 0) v0, v9             replace_slot("x", 0) v0, v9
//! ```

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{BlockId, Cfg, Graph, Opcode, Region, Text, ValueId};
use crate::runtime::Kinds;

/// Keeps the pass linear.
const MAX_FIELDS: usize = 24;

/// A field that has not been stored to, on any object, since it was seen to hold this.
#[derive(Clone)]
struct Seen {
    object: ValueId,
    name: Text,
    content: ValueId,
    is_uncounted: bool,
}

pub fn skip_releases(graph: &mut Graph, cfg: &Cfg) {
    let mut at_end: SecondaryMap<BlockId, Vec<Seen>> = graph.block_map();
    let mut replacing = EntitySet::new();
    for &block in cfg.order() {
        let mut fields = match cfg.predecessors(block) {
            &[only] => at_end[only].clone(),
            _ => Vec::new(),
        };
        for &id in &graph[block].insts {
            if displaces_no_count(graph, id, &fields) {
                replacing.insert(id);
            }
            follow(graph, id, &mut fields);
        }
        at_end[block] = fields;
    }
    for store in replacing.iter() {
        graph[store].opcode = Opcode::ReplaceSlot;
    }
}

fn displaces_no_count(graph: &Graph, id: ValueId, fields: &[Seen]) -> bool {
    let inst = &graph[id];
    let is_its_field =
        |seen: &Seen| seen.object == graph.origin(inst.args[0]) && seen.name == inst.data.field().name;
    inst.opcode == Opcode::StoreSlot && fields.iter().any(|seen| seen.is_uncounted && is_its_field(seen))
}

fn follow(graph: &Graph, id: ValueId, fields: &mut Vec<Seen>) {
    let inst = &graph[id];
    let is_uncounted = |value: ValueId| !graph[value].ty.may_be(Kinds::COUNTED);
    let holding = |content: ValueId| Seen {
        object: graph.origin(inst.args[0]),
        name: inst.data.field().name.clone(),
        content: graph.origin(content),
        is_uncounted: is_uncounted(content),
    };
    match inst.opcode {
        Opcode::LoadSlot => fields.push(holding(id)),
        Opcode::StoreSlot => {
            fields.retain(|seen| seen.name != inst.data.field().name);
            fields.push(holding(inst.args[1]));
        }
        Opcode::GuardType if is_uncounted(id) => {
            for seen in fields.iter_mut().filter(|seen| seen.content == graph.origin(id)) {
                seen.is_uncounted = true;
            }
        }
        _ if matches!(inst.opcode.info().writes, Region::Field | Region::Transition | Region::All) => {
            fields.clear()
        }
        _ => {}
    }
    if fields.len() > MAX_FIELDS {
        fields.remove(0);
    }
}
