//! The things whose addresses are in a unit's code. They stay put for as long as the unit lives.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::generic::{Performer, performer};
use super::{Forcing, Machine, Unit, helpers};
use crate::bytecode::{Operation, Pc};
use crate::ir::machine_code::{Addresses, Helper, Symbol};
use crate::ir::{Cfg, Constant, Data, Graph, Opcode, ValueId, text};
use crate::runtime::{Access, CacheEntry, Class, Code, Global, Key, Realm, Value, layout};

const TYPE_NAMES: [&str; 8] =
    ["undefined", "object", "boolean", "number", "string", "function", "symbol", "bigint"];

/// What the runtime must know to carry out an instruction.
pub struct Site {
    pub machine: Rc<Machine>,
    /// The one that has the instruction; or for `new_closure`, that of the closure.
    pub code: Rc<Code>,
    pub pc: Pc,
    pub operation: Operation,
    pub operands: usize,
    pub performer: Performer,
    /// The inlined frames round it, which the realm's depth leaves out.
    pub inlined_frames: u32,
    /// Where its errors are said to have happened.
    pub position: (Rc<Code>, Pc),
    /// For `GetProperty`, a cache indexed by shape. For `InstanceOf`, one entry for `prototype`.
    pub cache: RefCell<Vec<Option<CacheEntry>>>,
}

pub struct Linked {
    pub machine: Rc<Machine>,
    pub realm_address: usize,
    pub object_shape: usize,
    pub array_shape: usize,
    pub floats_were_private: bool,
    type_names: [Value; TYPE_NAMES.len()],
    constants: FxHashMap<ValueId, Value>,
    globals: FxHashMap<ValueId, Rc<Global>>,
    sites: FxHashMap<ValueId, Site>,
    forcing: Option<Forcing>,
    countdowns: Vec<Cell<u32>>,
}

impl Linked {
    pub fn new(realm: &Realm, machine: &Rc<Machine>, graph: &Graph, forcing: Option<Forcing>) -> Linked {
        let mut linked = Linked {
            machine: machine.clone(),
            realm_address: std::ptr::from_ref(realm).expose_provenance(),
            object_shape: realm.shapes.object.address(),
            array_shape: realm.shapes.array.address(),
            floats_were_private: realm.has_private_floats(),
            type_names: TYPE_NAMES.map(|name| Key::from(name).into()),
            constants: FxHashMap::default(),
            globals: FxHashMap::default(),
            sites: FxHashMap::default(),
            forcing,
            countdowns: Vec::new(),
        };
        match forcing {
            Some(Forcing::Each(nth)) => linked.countdowns = vec![Cell::new(nth.get()); graph.insts.len()],
            Some(Forcing::Every(period)) if machine.countdown.get() == 0 => {
                machine.countdown.set(period.get())
            }
            _ => {}
        }
        graph.insts.keys().for_each(|id| linked.link(realm, graph, id));
        linked
    }

    fn link(&mut self, realm: &Realm, graph: &Graph, id: ValueId) {
        let inst = &graph[id];
        let operands = inst.args.len();
        match &inst.data {
            Data::Constant(Constant::String(units)) => {
                _ = self.constants.insert(id, Key::from_units(units).into())
            }
            Data::Constant(constant) => _ = self.constants.insert(id, constant.to_value(&graph.linkage)),
            Data::Global(name) => _ = self.globals.insert(id, realm.global(&Key::from_units(name))),
            _ => {}
        }
        let operation = match (inst.opcode, &inst.data) {
            (_, Data::Operation(operation)) => *operation,
            (Opcode::NewClosure, Data::Index(child)) => {
                Operation::NewClosure { child: *child, captures: operands as u32 }
            }
            // A `throw` wants only its position.
            (Opcode::NewArray | Opcode::NewHoles | Opcode::Throw, _) => Operation::NewArray(operands as u32),
            _ => return,
        };
        let mut code = graph.linkage.live_code(graph.frames[inst.site.frame].function).clone();
        if let (Opcode::NewClosure, &Data::Index(child)) = (inst.opcode, &inst.data) {
            code = code.child(realm, child).clone();
        }
        let inlined_frames = graph.visible_call_chain(inst.site).count() as u32 - 1;
        let (shown, shown_pc) = graph.visible_position(inst.site);
        let machine = self.machine.clone();
        let seen =
            (operation == Operation::InstanceOf).then(|| code.site(inst.site.pc).cache().into_iter().next());
        let cache = RefCell::new(seen.into_iter().collect());
        let (pc, performer) = (inst.site.pc, performer(operation));
        self.sites.insert(
            id,
            Site {
                machine,
                code,
                pc,
                operation,
                operands,
                performer,
                inlined_frames,
                position: (shown.clone(), shown_pc),
                cache,
            },
        );
    }

    pub fn constant(&self, id: ValueId) -> u64 {
        self.constants[&id].bits()
    }

    pub fn type_name(&self, name: &str) -> u64 {
        self.type_names[TYPE_NAMES.iter().position(|known| *known == name).expect("`typeof` gives it")].bits()
    }

    pub fn global(&self, id: ValueId) -> usize {
        self.globals[&id].address()
    }

    pub fn site(&self, id: ValueId) -> usize {
        std::ptr::from_ref(&self.sites[&id]).expose_provenance()
    }

    /// For `InstanceOf`, the shape of a function that it has seen, and the slot of that one's `prototype`.
    pub fn prototype_slot(&self, id: ValueId) -> Option<(usize, u32)> {
        match self.sites[&id].cache.borrow().first()? {
            Some(CacheEntry { shape, access: Access::Own { slot }, .. })
                if shape.class() == Class::Function =>
            {
                Some((shape.address(), *slot))
            }
            _ => None,
        }
    }

    /// The guard subtracts one from this each time, and fails if that leaves zero.
    pub fn countdown(&self, guard: ValueId) -> Option<&Cell<u32>> {
        Some(match self.forcing? {
            Forcing::Each(_) => &self.countdowns[guard.as_u32() as usize],
            Forcing::Every(_) => &self.machine.countdown,
        })
    }

    /// Whether the guard, which has just failed, was made to. It also winds the countdown up again.
    pub fn was_forced(&self, guard: ValueId) -> bool {
        let Some(countdown) = self.countdown(guard).filter(|countdown| countdown.get() == 0) else {
            return false;
        };
        countdown.set(if let Some(Forcing::Every(period)) = self.forcing { period.get() } else { u32::MAX });
        true
    }
}

fn bytes_of<T: ?Sized>(thing: &T) -> Range<u64> {
    let start = std::ptr::from_ref(thing).addr() as u64;
    start..start + size_of_val(thing) as u64
}

impl Unit {
    /// It asks the things themselves, and takes nothing from the code.
    pub(super) fn addresses(&self) -> Addresses {
        let (graph, linked, machine) = (&self.graph, &self.linked, &self.linked.machine);
        let mut addresses = Addresses::default();
        let mut add = |symbol: Symbol, address: usize| _ = addresses.symbols.insert(symbol, address as u64);
        add(Symbol::Realm, linked.realm_address);
        add(Symbol::Unit, self.address() as usize);
        add(Symbol::Aside, bytes_of(&machine.aside).start as usize);
        add(Symbol::FreeLists, layout::free_lists());
        add(Symbol::ArrayShape, linked.array_shape);
        for helper in Helper::ALL {
            add(Symbol::Helper(helper), helpers::address(helper) as usize);
        }
        for (id, _) in graph.linkage.functions() {
            add(Symbol::Function(id), layout::code_identity(graph.linkage.live_code(id)));
        }
        for (id, _) in graph.linkage.objects() {
            let object = graph.linkage.live_object(id);
            add(Symbol::Object(id), object.address());
            if let Some(code) = object.code() {
                add(Symbol::CodeOf(id), layout::code_identity(&code));
            }
        }
        for (id, _) in graph.linkage.shapes() {
            add(Symbol::Shape(id), graph.linkage.live_shape(id).address());
        }
        for name in TYPE_NAMES {
            add(Symbol::String(text(name)), linked.type_name(name) as usize);
        }
        for (id, inst) in &graph.insts {
            match &inst.data {
                Data::Constant(Constant::String(units)) => {
                    add(Symbol::String(units.clone()), linked.constant(id) as usize)
                }
                Data::Global(name) => add(Symbol::Global(name.clone()), linked.global(id)),
                _ => {}
            }
        }
        for &id in Cfg::new(graph).order().iter().flat_map(|&block| &graph[block].insts) {
            if linked.sites.contains_key(&id) {
                add(Symbol::Site(id), linked.site(id));
                if let Some((shape, slot)) = linked.prototype_slot(id) {
                    addresses.prototype_slots.insert(id, (shape as u64, slot));
                }
            }
        }
        addresses.counters = vec![
            bytes_of(&machine.entries),
            bytes_of(&machine.arithmetic),
            bytes_of(&machine.made_progress),
            bytes_of(&machine.countdown),
        ];
        if !linked.countdowns.is_empty() {
            addresses.counters.push(bytes_of(&linked.countdowns[..]));
        }
        addresses
    }
}
