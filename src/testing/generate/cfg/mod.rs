//! Bytecode over random control-flow graphs, with shapes that no JavaScript compiles to.
//!
//! `skeleton` draws a graph, `function` and `idioms` fill its blocks, and `expressions` computes their values.
//! This file writes the script around them, which sets up a small heap and makes the calls.

mod expressions;
mod function;
mod idioms;
mod skeleton;

use std::fmt::Write;

use super::values::{EDGE_DOUBLES, EDGE_INTS, ODDBALLS, SMALL_DOUBLES, SMALL_INTS, STRINGS};
use super::{Choices, Dialect, Recipe};
use expressions::Type;
use function::{Plan, Role};

/// Instructions and labels, in the text form.
#[derive(Default)]
struct Listing(String);

impl Listing {
    /// Appends instructions that are separated by `; `.
    fn emit(&mut self, instructions: &str) {
        for instruction in instructions.split("; ") {
            let _ = writeln!(self.0, "    {instruction}");
        }
    }

    fn label(&mut self, name: &str) {
        let _ = writeln!(self.0, "  {name}:");
    }
}

const HEAP: &str = r#"Push 1; Push 2; Push 3; Push 4; NewArray 4; SetGlobal "list"; NewObject; Pick 0; Push 1; InitProperty "x"; SetGlobal "point"; Push 0; SetGlobal "total""#;

/// What may happen to the heap once a function has been compiled against it.
const CHANGES: &[&str] = &[
    r#"Push 0.5; SetGlobal "total""#,
    r#"Push 1.5; Push hole; Push -0.0; NewArray 3; SetGlobal "list""#,
    r#"NewArray 0; SetGlobal "list""#,
    r#"GetGlobal "Object"; Push undefined; GetGlobal "point"; Call 1; Push 2147483647; SetProperty "x""#,
    r#"NewObject; Pick 0; Push 5; InitProperty "y"; Pick 0; Push 6; InitProperty "x"; SetGlobal "point""#,
    r#"Push undefined; SetGlobal "point""#,
    r#"GetGlobal "Math"; GetProperty "abs"; SetGlobal "helper""#,
];

/// Prints the array on the stack, then which of its elements are -0. Only built-ins take part, so
/// there is nothing more to compile.
const REPORT: &str = r#"SetLocal 3; GetGlobal "print"; Push undefined; GetLocal 3; GetProperty "map"; GetLocal 3; GetGlobal "String"; Call 1; GetLocal 3; GetProperty "map"; GetLocal 3; GetGlobal "Object"; GetProperty "is"; Pick 0; GetProperty "bind"; Bury 1; Push null; Push -0.0; Call 2; Call 1; Call 2; Pop"#;

/// The script's locals: the cell that every function captures, the hot function, a counter, results.
const CELL: usize = 4;
const HOT: usize = 5;
const ROUND: usize = 6;
const FIRST_RESULT: usize = 7;

#[derive(Default)]
struct Script {
    code: Listing,
    handlers: String,
    children: Vec<String>,
    calls: usize,
}

pub fn program(choices: &mut Choices, recipe: Recipe) -> String {
    let mut script = Script::default();
    // Strings get into arithmetic in some programs only, which then convert each sum to a number.
    let with_strings = choices.one_in(4);
    script.code.emit(&format!("Push 1; NewCell; SetLocal {CELL}"));
    for unit in 0..recipe.size {
        script.exercise_a_function(choices, unit, with_strings, recipe);
    }
    script.code.emit("Push undefined; Return");
    let Script { code: Listing(code), handlers, children, calls } = script;
    let (locals, children) = (FIRST_RESULT + calls, children.concat());
    format!("phidelity bytecode 1\n\nscript \"cfg\" locals={locals} {{\n{handlers}{code}{children}}}\n")
}

impl Script {
    fn exercise_a_function(
        &mut self,
        choices: &mut Choices,
        unit: usize,
        with_strings: bool,
        recipe: Recipe,
    ) {
        let plan = Plan::draw(choices, with_strings, recipe.length);
        if plan.uses_heap {
            self.code.emit(HEAP);
        }
        if plan.has_helper {
            self.closure(function::write(choices, &format!("helper{unit}"), &plan, Role::Helper));
            self.code.emit(r#"SetGlobal "helper""#);
        }
        self.closure(function::write(choices, &format!("hot{unit}"), &plan, Role::Hot));
        self.code.emit(&format!("SetLocal {HOT}"));

        let first_call = self.calls;
        self.warm_up(choices, &plan, unit, recipe.dialect);
        for _ in 0..choices.within(1..=3) {
            self.call(choices, &plan, edge_argument);
        }
        for _ in 0..choices.within(0..=2) {
            if plan.uses_heap && choices.one_in(2) {
                self.code.emit(choices.pick(CHANGES));
            }
            self.call(choices, &plan, |choices, wanted| match choices.below(4) {
                0 => tame_argument(choices, wanted),
                1 => choices.pick(ODDBALLS),
                2 if with_strings => choices.pick(STRINGS),
                _ => choices.pick(EDGE_DOUBLES),
            });
        }
        self.report(first_call, plan.uses_heap);
    }

    fn closure(&mut self, function: String) {
        self.code.emit(&format!("GetLocal {CELL}; NewClosure {} 1", self.children.len()));
        self.children.push(function);
    }

    fn warm_up(&mut self, choices: &mut Choices, plan: &Plan, unit: usize, dialect: Dialect) {
        // A loop here is compiled too, with the hot function inlined.
        let (rounds, calls_in_loop) = match (choices.one_in(8), dialect) {
            (_, Dialect::Portable) => (super::WARM_UP_ROUNDS, super::WARM_UP_CALLS),
            (true, _) => (3, 1),
            (false, _) => (1, 0),
        };
        for _ in calls_in_loop..super::WARM_UP_CALLS {
            self.call(choices, plan, tame_argument);
        }
        if rounds > 1 {
            self.code.emit(&format!("Push 0; SetLocal {ROUND}"));
            self.code.label(&format!("warm{unit}"));
            self.code.emit("LoopHint");
        }
        for _ in 0..calls_in_loop {
            self.call(choices, plan, tame_argument);
        }
        if rounds > 1 {
            self.code.emit(&format!(
                "GetLocal {ROUND}; Increment; Pick 0; SetLocal {ROUND}; Push {rounds}; Less; JumpIfTrue warm{unit}"
            ));
        }
    }

    /// Keeps what the call returns or throws in a local of its own.
    fn call(
        &mut self,
        choices: &mut Choices,
        plan: &Plan,
        argument: impl Fn(&mut Choices, Type) -> &'static str,
    ) {
        let number = self.calls;
        self.calls += 1;
        let _ = writeln!(self.handlers, "  try call{number} to done{number} catch done{number}");
        self.code.label(&format!("call{number}"));
        self.code.emit(&format!("GetLocal {HOT}; Push undefined"));
        for &wanted in &plan.parameters {
            self.code.emit(&format!("Push {}", argument(choices, wanted)));
        }
        self.code.emit(&format!("Call {}", plan.parameters.len()));
        self.code.label(&format!("done{number}"));
        self.code.emit(&format!("SetLocal {}", FIRST_RESULT + number));
    }

    fn report(&mut self, first_call: usize, uses_heap: bool) {
        self.code.emit(r#"NewArray 0; GetProperty "concat"; NewArray 0"#);
        let mut values: Vec<_> =
            (first_call..self.calls).map(|call| format!("GetLocal {}", FIRST_RESULT + call)).collect();
        if uses_heap {
            values.extend([
                r#"GetGlobal "total""#.into(),
                r#"GetGlobal "list""#.into(),
                format!("GetLocal {CELL}; GetCell"),
            ]);
        }
        self.code.emit(&format!("{}; Call {}", values.join("; "), values.len()));
        self.code.emit(REPORT);
    }
}

fn tame_argument(choices: &mut Choices, wanted: Type) -> &'static str {
    let pool = match wanted {
        Type::Int => SMALL_INTS,
        Type::Double | Type::Float32 => SMALL_DOUBLES,
        Type::Any => choices.pick(&[SMALL_INTS, SMALL_DOUBLES, ODDBALLS]),
    };
    choices.pick(pool)
}

/// Of the type that the function was warmed up on, so that it gets past the first guards.
fn edge_argument(choices: &mut Choices, wanted: Type) -> &'static str {
    match wanted {
        _ if choices.one_in(4) => tame_argument(choices, wanted),
        Type::Int => choices.pick(EDGE_INTS),
        Type::Double | Type::Float32 => choices.pick(EDGE_DOUBLES),
        Type::Any => choices.pick(ODDBALLS),
    }
}
