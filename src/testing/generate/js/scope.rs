//! The variables that the code being written can see, and the types that they mostly have.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Int,
    Double,
    Float32,
    Bool,
    String,
    /// A primitive or a plain object. It reaches arithmetic only through a conversion.
    Any,
    Array,
    Typed,
    /// A `Float32Array`.
    Floats,
    Object,
    Function,
}

impl Type {
    pub fn is_number(self) -> bool {
        matches!(self, Type::Int | Type::Double | Type::Float32)
    }
}

pub struct Variable {
    pub name: String,
    pub usual: Type,
    pub assignable: bool,
    pub assigned: bool,
}

#[derive(Default)]
pub struct Scope {
    /// Oldest first.
    pub variables: Vec<Variable>,
    /// How many loops are around this point, counting those that callers may have.
    pub loops: usize,
    /// Whether `break` and `continue` are allowed here.
    pub in_loop: bool,
}

impl Scope {
    pub fn printable(&self) -> Vec<String> {
        let prints =
            |usual: Type| usual.is_number() || matches!(usual, Type::Bool | Type::String | Type::Any);
        self.variables.iter().filter(|each| prints(each.usual)).map(|each| each.name.clone()).collect()
    }

    pub fn was_assigned(&self, name: &str) -> bool {
        self.variables.iter().any(|each| each.name == name && each.assigned)
    }
}
