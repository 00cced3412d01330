//! Alias classes: which instructions can change what another one reads.

use smallvec::{SmallVec, smallvec};

use super::signature::Region;
use super::{Graph, ShapeId, Text, ValueId};

/// Two different classes never share memory, except that `All` covers everything.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AliasClass {
    /// Which objects have this shape.
    Shape(ShapeId),
    /// This named property, on every object.
    Field(Text),
    /// Every captured variable.
    Cells,
    /// The value of the global with this name.
    Global(Text),
    /// Whether arrays are plain and globals writable. Only a generic operation changes that.
    Attributes,
    /// Every array's length and dense length.
    Lengths,
    /// Every array's elements.
    Elements,
    /// Every typed array, since views overlap.
    Bytes,
    /// What has been allocated. Writing it keeps allocations in order.
    Allocator,
    /// Everything.
    All,
}

/// What an instruction reads and writes in the heap.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// The classes that its result, or its check, depends on.
    pub reads: SmallVec<[AliasClass; 2]>,
    /// The classes that it may change.
    pub writes: SmallVec<[AliasClass; 2]>,
}

impl Effects {
    /// Whether an instruction with these effects can change what one with `reader`'s sees.
    pub fn interferes(&self, reader: &Effects) -> bool {
        let clobbers =
            |write: &AliasClass| reader.reads.iter().any(|read| write == read || *write == AliasClass::All);
        self.writes.iter().any(clobbers)
    }
}

impl Graph {
    /// What the instruction reads and writes.
    pub fn effects(&self, id: ValueId) -> Effects {
        if self.is_inert(&self[id]) {
            return Effects::default();
        }
        let info = self[id].opcode.info();
        Effects { reads: self.alias_classes(id, info.reads), writes: self.alias_classes(id, info.writes) }
    }

    fn alias_classes(&self, id: ValueId, region: Region) -> SmallVec<[AliasClass; 2]> {
        let data = &self[id].data;
        match region {
            Region::Nothing => smallvec![],
            Region::Shapes => data.shapes().iter().map(|shape| AliasClass::Shape(*shape)).collect(),
            Region::Field => smallvec![AliasClass::Field(data.field().name.clone())],
            Region::Transition => {
                let transition = self.linkage.shape(*data.shape()).transition.iter();
                let old = transition.flat_map(|(parent, added)| {
                    [AliasClass::Shape(*parent), AliasClass::Field(added.name.clone())]
                });
                old.chain([AliasClass::Shape(*data.shape())]).collect()
            }
            Region::Cells => smallvec![AliasClass::Cells],
            Region::Global => smallvec![AliasClass::Global(data.global().clone())],
            Region::Attributes => smallvec![AliasClass::Attributes],
            Region::Lengths => smallvec![AliasClass::Lengths],
            Region::Elements => smallvec![AliasClass::Elements],
            Region::Growth => smallvec![AliasClass::Lengths, AliasClass::Elements],
            Region::Bytes => smallvec![AliasClass::Bytes],
            Region::Allocator => smallvec![AliasClass::Allocator],
            Region::All => smallvec![AliasClass::All],
        }
    }
}
