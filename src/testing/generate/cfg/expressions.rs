//! Code that pushes one value, mostly of the type that was asked for.

use super::function::{Role, Writer};
use crate::testing::generate::values::{
    EDGE_DOUBLES, EDGE_INTS, ODDBALLS, SMALL_DOUBLES, SMALL_INTS, STRINGS,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Int,
    Double,
    Float32,
    Any,
}

const INT_OPERATORS: &[&str] = &[
    "Add",
    "Add",
    "Add",
    "Subtract",
    "Subtract",
    "Multiply",
    "Multiply",
    "Remainder",
    "BitAnd",
    "BitOr",
    "BitXor",
    "ShiftLeft",
    "ShiftRight",
    "ShiftRightUnsigned",
    "Divide",
];
const DOUBLE_OPERATORS: &[&str] =
    &["Add", "Add", "Add", "Subtract", "Subtract", "Multiply", "Multiply", "Divide", "Remainder"];
const COMPARISONS: &[&str] = &[
    "Less",
    "Less",
    "LessOrEqual",
    "Greater",
    "GreaterOrEqual",
    "StrictEqual",
    "StrictNotEqual",
    "Equal",
    "NotEqual",
];

impl Writer<'_, '_> {
    pub fn any_expression(&mut self, depth: usize) {
        let wanted = self.choices.pick(self.plan.palette);
        self.expression(wanted, depth);
    }

    pub fn expression(&mut self, wanted: Type, depth: usize) {
        if depth == 0 || self.choices.one_in(4) {
            return self.leaf(wanted);
        }
        let depth = depth - 1;
        match (self.choices.below(12), wanted) {
            (10, _) if self.plan.uses_heap => self.load(),
            (9 | 11, _) if self.plan.has_helper && self.role == Role::Hot => self.call_helper(),
            (_, Type::Float32) => self.math("fround", 1, |writer| {
                writer.expression(wanted, depth);
                writer.combine_with_top(wanted, 0);
                // With a second step in double precision, the chain must not be narrowed to float32.
                if writer.choices.one_in(6) {
                    writer.combine_with_top(wanted, 0);
                }
            }),
            (0..=3, Type::Any) => self.leaf(wanted),
            (4, Type::Any) => self.condition(),
            (6, _) => {
                self.expression(wanted, depth);
                let operator = self.choices.pick(&["Negate", "Increment", "Decrement", "BitNot", "ToNumber"]);
                self.code.emit(operator);
            }
            (7, Type::Int) => {
                self.any_expression(depth + 1);
                self.code.emit("Push 0; BitOr");
            }
            (8, _) => {
                let (name, count) = self.choices.pick(match wanted {
                    Type::Int => &[("abs", 1), ("min", 2), ("max", 2), ("imul", 2), ("clz32", 1)],
                    _ => &[
                        ("abs", 1),
                        ("min", 2),
                        ("max", 2),
                        ("sqrt", 1),
                        ("floor", 1),
                        ("round", 1),
                        ("pow", 2),
                    ],
                });
                self.math(name, count, |writer| writer.expression(wanted, depth));
            }
            _ => {
                self.expression(wanted, depth);
                self.combine_with_top(wanted, depth);
            }
        }
    }

    /// Applies a binary operator to the top of the stack and a new value.
    pub fn combine_with_top(&mut self, wanted: Type, depth: usize) {
        self.expression(wanted, depth);
        let operator = self.choices.pick(if wanted == Type::Int { INT_OPERATORS } else { DOUBLE_OPERATORS });
        self.code.emit(operator);
        // A string that was added to itself in a loop would double on each trip.
        if operator == "Add" && self.plan.with_strings {
            self.code.emit("ToNumber");
        }
    }

    pub fn condition(&mut self) {
        match self.choices.below(10) {
            // These go both ways within one call, so the profile sees both.
            0..=2 if !self.counters.is_empty() => {
                let counter = self.choices.pick(&self.counters);
                let test = self.choices.pick(&[
                    "Push 1; BitAnd",
                    "Push 2; Less",
                    "Push 1; StrictEqual",
                    "Push 3; Remainder",
                ]);
                self.code.emit(&format!("GetLocal {counter}; {test}"));
            }
            // These go both ways too, but from one warm-up call to the next.
            0..=2 | 5 | 6 => {
                let (parameter, _) = self.variables[self.choices.below(self.plan.parameters.len())];
                let test = self.choices.pick(&["Push 1; BitAnd", "Push 2; Greater", "Push 2; BitAnd"]);
                self.code.emit(&format!("GetLocal {parameter}; {test}"));
            }
            3 => self.any_expression(1),
            4 => {
                self.any_expression(0);
                let test = self.choices.pick(&[
                    "Not",
                    "IsNullish",
                    r#"Typeof; Push "number"; StrictEqual"#,
                    r#"Typeof; Push "undefined"; StrictEqual"#,
                ]);
                self.code.emit(test);
            }
            _ => {
                let wanted = self.choices.pick(self.plan.palette);
                self.variable(wanted);
                self.expression(wanted, 1);
                self.code.emit(self.choices.pick(COMPARISONS));
                if self.choices.one_in(5) {
                    self.code.emit("Not");
                }
            }
        }
    }

    fn leaf(&mut self, wanted: Type) {
        if !self.choices.one_in(if wanted == Type::Any { 2 } else { 3 }) {
            return self.variable(wanted);
        }
        let at_edge = self.choices.one_in(5);
        let pool = match wanted {
            Type::Int if at_edge => EDGE_INTS,
            Type::Int => SMALL_INTS,
            Type::Any if at_edge && self.plan.with_strings => STRINGS,
            Type::Any => ODDBALLS,
            _ if at_edge => EDGE_DOUBLES,
            Type::Float32 => &["0.5", "1.5", "-0.25", "3", "0.1"],
            Type::Double => SMALL_DOUBLES,
        };
        self.code.emit(&format!("Push {}", self.choices.pick(pool)));
    }

    pub fn variable(&mut self, wanted: Type) {
        let fits = |&&(_, usual): &&(usize, Type)| usual == wanted;
        let mut locals: Vec<usize> = self.variables.iter().filter(fits).map(|&(local, _)| local).collect();
        if wanted == Type::Int {
            locals.extend(&self.counters);
        }
        if locals.is_empty() {
            locals.extend(self.variables.iter().map(|&(local, _)| local));
        }
        let local = self.choices.pick(&locals);
        let get = |writer: &mut Self| writer.code.emit(&format!("GetLocal {local}"));
        // An argument is a double until it is rounded.
        let is_parameter = self.variables[..self.plan.parameters.len()].contains(&(local, wanted));
        if wanted == Type::Float32 && is_parameter { self.math("fround", 1, get) } else { get(self) }
    }

    pub fn math(&mut self, name: &str, count: usize, mut argument: impl FnMut(&mut Self)) {
        self.code.emit(&format!(r#"GetGlobal "Math"; GetProperty "{name}"; Push undefined"#));
        for _ in 0..count {
            argument(self);
        }
        self.code.emit(&format!("Call {count}"));
    }

    fn call_helper(&mut self) {
        self.code.emit(r#"GetGlobal "helper"; Push undefined"#);
        // Mostly as many arguments as parameters.
        let count =
            if self.choices.one_in(6) { self.choices.within(0..=4) } else { self.plan.parameters.len() };
        for index in 0..count {
            self.leaf(self.plan.parameters.get(index).copied().unwrap_or(Type::Int));
        }
        self.code.emit(&format!("Call {count}"));
    }

    fn load(&mut self) {
        match self.choices.below(6) {
            0 => self.code.emit(r#"GetGlobal "total""#),
            1 => self.code.emit("GetCapture 0; GetCell"),
            2 => self.code.emit(r#"GetGlobal "point"; GetProperty "x""#),
            3 => self.code.emit(r#"GetGlobal "list"; GetProperty "length""#),
            _ => {
                self.code.emit(r#"GetGlobal "list""#);
                self.variable(Type::Int);
                let narrow = self.choices.pick(&["Push 3; BitAnd; ", "Push 4; Remainder; ", ""]);
                self.code.emit(&format!("{narrow}GetElement"));
            }
        }
    }

    pub fn store(&mut self) {
        let (before, after) = self.choices.pick(&[
            ("", r#"SetGlobal "total""#),
            ("GetCapture 0", "SetCell"),
            (r#"GetGlobal "point""#, r#"SetProperty "x""#),
            (r#"GetGlobal "list""#, "SetElement"),
        ]);
        if !before.is_empty() {
            self.code.emit(before);
        }
        if after == "SetElement" {
            self.variable(Type::Int);
            self.code.emit("Push 7; BitAnd");
        }
        self.any_expression(1);
        self.code.emit(after);
    }
}
