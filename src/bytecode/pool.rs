//! Collects a function's constants, each once.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Constant, ConstantId};

#[derive(Debug, Default)]
pub struct ConstantPool {
    constants: Vec<Constant>,
    strings: FxHashMap<Rc<[u16]>, ConstantId>,
    /// Keyed by bits, which tell -0 from 0 and let NaN equal itself.
    numbers: FxHashMap<u64, ConstantId>,
}

impl ConstantPool {
    pub fn string(&mut self, units: &[u16]) -> ConstantId {
        if let Some(&id) = self.strings.get(units) {
            return id;
        }
        let id = ConstantId(self.constants.len() as u32);
        let units: Rc<[u16]> = units.into();
        self.constants.push(Constant::String(units.clone()));
        self.strings.insert(units, id);
        id
    }

    pub fn name(&mut self, name: &str) -> ConstantId {
        self.string(&name.encode_utf16().collect::<Vec<_>>())
    }

    pub fn number(&mut self, value: f64) -> ConstantId {
        let value = if value.is_nan() { f64::NAN } else { value };
        *self.numbers.entry(value.to_bits()).or_insert_with(|| {
            self.constants.push(Constant::Number(value));
            ConstantId(self.constants.len() as u32 - 1)
        })
    }

    pub fn finish(self) -> Vec<Constant> {
        self.constants
    }
}
