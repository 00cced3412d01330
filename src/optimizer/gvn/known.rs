//! What `gvn` knows at a point: the results, guards, stores and branches that dominate it.
//!
//! Everything is keyed by the *origins* of its operands, so guards and conversions hide no repeat.
//! A fact about the heap carries a [`Stamp`], and counts only while no write may have come between.

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};

use super::fold::Folded;
use crate::ir::{AliasClass, BlockId, Cfg, Constant, Data, Graph, Opcode, ShapeId, ValueId};
use crate::optimizer::analysis::{Memory, Stamp, pin_below_shape_test, unconverted};
use crate::optimizer::edit::Editor;
use crate::runtime::Class;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    opcode: Opcode,
    data: Data,
    operands: SmallVec<[ValueId; 3]>,
}

impl Key {
    fn new(graph: &Graph, opcode: Opcode, data: &Data, operands: &[ValueId]) -> Key {
        let mut operands: SmallVec<_> = operands.iter().map(|&operand| graph.origin(operand)).collect();
        if opcode.info().commutative {
            operands.sort_unstable();
        }
        // Guards of these kinds subsume each other, so they share a key.
        let data =
            if matches!(opcode, Opcode::GuardType | Opcode::GuardShape) { Data::None } else { data.clone() };
        Key { opcode, data, operands }
    }
}

struct Fact {
    block: BlockId,
    /// What an instruction with the fact's key comes to.
    value: ValueId,
    /// The parts of the heap that it depends on, and their stamp when it was learnt.
    classes: SmallVec<[AliasClass; 2]>,
    stamp: Stamp,
}

pub struct Known<'a> {
    cfg: &'a Cfg,
    block: BlockId,
    memory: Memory,
    /// See [`pin_below_shape_test`].
    tested: Option<(ValueId, ValueId)>,
    /// Each list is a path down the dominator tree, perhaps with a tail that the walk has left behind.
    facts: FxHashMap<Key, SmallVec<[Fact; 1]>>,
}

impl<'a> Known<'a> {
    pub fn new(graph: &Graph, cfg: &'a Cfg) -> Known<'a> {
        let facts = FxHashMap::with_capacity_and_hasher(graph.insts.len() / 3, FxBuildHasher);
        Known { cfg, block: cfg.order()[0], memory: Memory::default(), tested: None, facts }
    }

    pub fn enter(&mut self, editor: &mut Editor, block: BlockId) {
        self.block = block;
        self.memory.enter(editor, self.cfg, block);
        if let [from] = self.cfg.predecessors(block)
            && let Some(branch) =
                editor.terminator(*from).filter(|&last| editor[last].opcode == Opcode::Branch)
        {
            self.learn_truth(editor, editor[branch].args[0], editor[branch].successors[0] == block);
        }
        self.tested = pin_below_shape_test(editor, self.cfg, block);
    }

    /// The value of a condition, from its type, or from a branch or a guard above.
    pub fn truth(&self, graph: &Graph, condition: ValueId) -> Option<bool> {
        let decided = self.find(&Key::new(graph, Opcode::Branch, &Data::None, &[condition]));
        let constant = Constant::of_type(graph[decided.map_or(condition, |fact| fact.value)].ty)?;
        [false, true].into_iter().find(|&truth| Constant::boolean(truth) == constant)
    }

    /// What the instruction comes to, if that is known already.
    pub fn look_up(&self, graph: &Graph, id: ValueId) -> Option<Folded> {
        let inst = &graph[id];
        if inst.opcode.info().pinned {
            return None;
        }
        if let (Opcode::GuardShape | Opcode::HasShape, Data::Shapes(wanted)) = (inst.opcode, &inst.data) {
            let fact = self.find(&Key::new(graph, Opcode::GuardShape, &Data::None, &inst.args));
            let is_wanted =
                |class: &AliasClass| matches!(class, AliasClass::Shape(shape) if wanted.contains(shape));
            let matching =
                fact.map(|fact| (fact, fact.classes.iter().filter(|class| is_wanted(class)).count()));
            match (inst.opcode, matching) {
                (Opcode::GuardShape, Some((fact, count))) if count == fact.classes.len() => {
                    return Some(Folded::Value(fact.value));
                }
                (Opcode::GuardShape, _) => return None,
                (_, Some((fact, count))) if count == 0 || count == fact.classes.len() => {
                    return Some(Folded::boolean(count > 0));
                }
                _ => {}
            }
        }
        let earlier = self.find(&Key::new(graph, inst.opcode, &inst.data, &inst.args))?.value;
        if !graph.has_result(id) {
            return Some(Folded::Passes);
        }
        graph[earlier].ty.is_subtype_of(inst.ty).then_some(Folded::Value(earlier))
    }

    /// Takes in an instruction that stays.
    pub fn learn(&mut self, editor: &mut Editor, id: ValueId) {
        self.memory.run(editor, self.block, id);
        let (opcode, data, args) = (editor[id].opcode, editor[id].data.clone(), editor[id].args.clone());
        let written = || editor.effects(id).writes;
        match opcode {
            Opcode::GuardTrue | Opcode::GuardFalse => {
                self.learn_truth(editor, args[0], opcode == Opcode::GuardTrue)
            }
            // A store tells what the matching load gives. Not so for a typed array, which converts.
            Opcode::StoreSlot => {
                self.record(Key::new(editor, Opcode::LoadSlot, &data, &args[..1]), args[1], written())
            }
            Opcode::StoreCell => {
                self.record(Key::new(editor, Opcode::LoadCell, &data, &args[..1]), args[1], written())
            }
            Opcode::StoreGlobal => {
                self.record(Key::new(editor, Opcode::LoadGlobal, &data, &[]), args[0], written())
            }
            Opcode::StoreElement => {
                self.record(Key::new(editor, Opcode::LoadElement, &data, &args[..2]), args[2], written())
            }
            Opcode::AddSlot => {
                self.learn_shape(editor, args[0], *data.shape());
                if let Some((_, field)) = &editor.linkage.shape(*data.shape()).transition {
                    let key = Key::new(editor, Opcode::LoadSlot, &Data::Field(field.clone()), &args[..1]);
                    self.record(key, args[1], smallvec![AliasClass::Field(field.name.clone())]);
                }
            }
            Opcode::NewObject => self.learn_shape(editor, id, *data.shape()),
            Opcode::NewCell => self.record(
                Key::new(editor, Opcode::LoadCell, &data, &[id]),
                args[0],
                smallvec![AliasClass::Cells],
            ),
            Opcode::NewArray => {
                let length = editor.constant(Constant::number(args.len() as u32));
                self.learn_array(editor, id, length, &args);
            }
            Opcode::NewHoles => self.learn_array(editor, id, unconverted(editor, args[0]), &[]),
            Opcode::Pin if let Some((_, test)) = self.tested.take_if(|(pin, _)| *pin == id) => {
                let key = Key::new(editor, Opcode::GuardShape, &Data::None, &args);
                self.record(key, id, editor.effects(test).reads);
            }
            _ if opcode.info().pinned || opcode.info().converts_to.is_some() => {}
            _ => self.record(Key::new(editor, opcode, &data, &args), id, editor.effects(id).reads),
        }
    }

    fn learn_truth(&mut self, editor: &mut Editor, condition: ValueId, truth: bool) {
        let value = editor.constant(Constant::boolean(truth));
        self.record(Key::new(editor, Opcode::Branch, &Data::None, &[condition]), value, smallvec![]);
    }

    fn learn_shape(&mut self, graph: &Graph, object: ValueId, shape: ShapeId) {
        let key = Key::new(graph, Opcode::GuardShape, &Data::None, &[object]);
        self.record(key, object, smallvec![AliasClass::Shape(shape)]);
    }

    fn learn_array(&mut self, editor: &mut Editor, array: ValueId, length: ValueId, elements: &[ValueId]) {
        if let Some(shape) = editor.linkage.array_shape() {
            self.learn_shape(editor, array, shape);
        }
        self.record(
            Key::new(editor, Opcode::GuardClass, &Data::Class(Class::Array), &[array]),
            array,
            smallvec![],
        );
        for opcode in [Opcode::ArrayLength, Opcode::DenseLength] {
            self.record(
                Key::new(editor, opcode, &Data::None, &[array]),
                length,
                smallvec![AliasClass::Lengths],
            );
        }
        for (index, &element) in (0_u32..).zip(elements) {
            let operands = [array, editor.constant(Constant::number(index))];
            let key = Key::new(editor, Opcode::LoadElement, &Data::None, &operands);
            self.record(key, element, smallvec![AliasClass::Elements]);
        }
    }

    fn record(&mut self, key: Key, value: ValueId, classes: SmallVec<[AliasClass; 2]>) {
        let facts = self.facts.entry(key).or_default();
        while facts
            .last()
            .is_some_and(|old| old.block == self.block || !self.cfg.dominates(old.block, self.block))
        {
            facts.pop();
        }
        facts.push(Fact {
            block: self.block,
            value,
            stamp: self.memory.stamp(self.block, &classes),
            classes,
        });
    }

    fn find(&self, key: &Key) -> Option<&Fact> {
        let nearest =
            self.facts.get(key)?.iter().rev().find(|fact| self.cfg.dominates(fact.block, self.block))?;
        (nearest.stamp == self.memory.stamp(self.block, &nearest.classes)).then_some(nearest)
    }
}
