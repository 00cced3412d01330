//! Readable JavaScript over the whole subset.
//!
//! The language is in tables of templates (`expressions`, `statements`, `world`), which `template`
//! expands. To teach the generator an idiom, add a line to a table. This file writes the program
//! around them: helpers, a hot function, and the calls that warm it up and then surprise it.

mod expressions;
mod scope;
mod statements;
mod template;
mod world;

use super::{Choices, Dialect, Recipe, WARM_UP_CALLS, WARM_UP_ROUNDS};
use scope::{Scope, Type};
use world::Mood;

struct Writer<'a, 'b> {
    choices: &'a mut Choices<'b>,
    dialect: Dialect,
    length: usize,
    /// Whether strings and objects may turn up where numbers are expected. If so, no sum is stored
    /// before it is converted to a number, or a string could double on each trip round a loop.
    with_strings: bool,
    theme: &'static Theme,
    scope: Scope,
    /// The functions that may be called, which were all written before the current one.
    helpers: Vec<String>,
    /// How many more statements the current function may have.
    budget: usize,
    names: usize,
}

/// A function that sticks to a few features makes them meet more often than one that has them all.
struct Theme {
    numbers: &'static [Type],
    /// What else its parameters may be.
    others: &'static [Type],
    /// The loads and the statements that it adds to those that every function has.
    loads: &'static [&'static str],
    statements: &'static [&'static str],
}

const THEMES: &[(usize, Theme)] = {
    use Type::*;
    use expressions as e;
    use statements as s;
    &[
        (4, Theme { numbers: &[Int], others: &[], loads: &[], statements: s::INTEGERS }),
        (4, Theme { numbers: &[Int, Double], others: &[], loads: &[], statements: s::MERGES }),
        (2, Theme { numbers: &[Float32], others: &[Floats], loads: e::FLOAT_LOADS, statements: s::FLOATS }),
        (
            2,
            Theme {
                numbers: &[Int, Double],
                others: &[Any, Any, Bool],
                loads: e::DYNAMIC_LOADS,
                statements: s::DYNAMIC,
            },
        ),
        (3, Theme { numbers: &[Int], others: &[Array], loads: e::ARRAY_LOADS, statements: s::ARRAYS }),
        (
            2,
            Theme {
                numbers: &[Int, Int, Double],
                others: &[Typed],
                loads: e::TYPED_LOADS,
                statements: s::TYPED_ARRAYS,
            },
        ),
        (
            3,
            Theme {
                numbers: &[Int, Int, Double],
                others: &[Object],
                loads: e::OBJECT_LOADS,
                statements: s::OBJECTS,
            },
        ),
        (
            3,
            Theme {
                numbers: &[Int, Int, Double],
                others: &[Function],
                loads: e::CALLS,
                statements: s::CLOSURES,
            },
        ),
        (
            3,
            Theme { numbers: &[Int, Int, Double], others: &[Object], loads: &[], statements: s::ALLOCATIONS },
        ),
        (
            3,
            Theme {
                numbers: &[Int, Int, Double],
                others: &[Object, Array],
                loads: &[],
                statements: s::MEDDLING,
            },
        ),
        (1, Theme { numbers: &[Int], others: &[String], loads: e::STRING_LOADS, statements: s::STRINGS }),
        (
            3,
            Theme {
                numbers: &[Int, Int, Double],
                others: &[Array],
                loads: e::ITERATIONS,
                statements: s::ITERATORS,
            },
        ),
        (1, Theme { numbers: &[Int, Double], others: &[Any], loads: e::BIGINTS, statements: s::BIGINTS }),
        (
            2,
            Theme {
                numbers: &[Int, Int, Double],
                others: &[Object, String],
                loads: e::LIBRARY,
                statements: s::LIBRARY,
            },
        ),
    ]
};

/// Filling the stack costs as much as several programs.
const NEAR_STACK_LIMIT_ODDS: usize = 64;

/// Only built-ins take part, so that the hot functions are all that is compiled.
const QUIET_REPORT: &str = "var results = [];\nconst report = results.push.bind(results);\n";
const QUIET_SUMMARY: &str = "results = [].concat.apply([], results);
print.apply(null, results.concat(Array.from(results, Object.is.bind(null, -0))));\n";
/// JavaScriptCore, compiling early, would spend more time on optimizing these than on the hot functions.
const LOUD_REPORT: &str = r#"function show(v) { return Object.is(v, -0) ? "-0" : typeof v === "string" ? `"${v}"` : String(v); }
function report(result) { var all = [].concat(result), line = ""; for (var at = 0; at < all.length; at++) line += (at ? " " : "") + show(all[at]); print(line); }
if (typeof noDFG === "function") noDFG(show), noDFG(report), noInline(report);
"#;

pub fn program(choices: &mut Choices, recipe: Recipe) -> String {
    let with_strings = choices.one_in(4);
    let strict = if choices.one_in(5) { "\"use strict\";\n" } else { "" };
    let mut writer = Writer {
        choices,
        dialect: recipe.dialect,
        length: recipe.length,
        with_strings,
        theme: &THEMES[0].1,
        scope: Scope::default(),
        helpers: Vec::new(),
        budget: 0,
        names: 0,
    };
    let units: String = (0..recipe.size).map(|unit| writer.exercise_a_function(unit)).collect();
    let world = writer.declare_world(&units);
    let (reporter, summary) = match recipe.dialect {
        Dialect::Quick => (QUIET_REPORT, QUIET_SUMMARY),
        Dialect::Portable => (LOUD_REPORT, ""),
    };
    indent(&[strict, reporter, &world, &units, summary].concat())
}

impl Writer<'_, '_> {
    fn exercise_a_function(&mut self, unit: usize) -> String {
        let themes: Vec<_> = THEMES.iter().map(|(weight, theme)| (*weight, theme)).collect();
        self.theme = self.choices.weighted(&themes);
        self.helpers.clear();
        let mut text = String::from("\n");
        for _ in 0..self.choices.weighted(&[(6, 0), (3, 1), (1, 2)]) {
            text += &self.helper();
        }

        let name = format!("hot{unit}");
        let mut parameters: Vec<Type> = (0..self.choices.within(1..=3)).map(|_| self.number_type()).collect();
        if !self.theme.others.is_empty() {
            parameters
                .extend((0..self.choices.pick(&[1, 2, 0])).map(|_| self.choices.pick(self.theme.others)));
        }
        text += &self.hot_function(&name, &parameters);

        let parameters: Vec<_> =
            parameters.into_iter().map(|wanted| (wanted, self.expand(world::constant(wanted)))).collect();
        let has_loop = self.choices.one_in(8);
        let first_calls = self.calls(&name, &parameters, Mood::Tame, WARM_UP_CALLS - 1);
        let last_call = self.calls(&name, &parameters, Mood::Tame, 1);
        let warm_up = [&*first_calls, &*last_call].concat();
        text += &match self.dialect {
            // The loop is compiled too, with the hot function inlined.
            Dialect::Quick if has_loop => first_calls + &repeat(&last_call, 3),
            Dialect::Quick => warm_up.clone(),
            Dialect::Portable => repeat(&warm_up, WARM_UP_ROUNDS),
        };
        let count = self.choices.within(2..=4);
        let mut surprises = self.calls(&name, &parameters, Mood::Edge, count);
        // Compiled, this loop has the hot function inlined with constant arguments.
        text += &if has_loop && self.choices.one_in(2) { repeat(&surprises, 3) } else { surprises.clone() };
        if self.choices.one_in(NEAR_STACK_LIMIT_ODDS) {
            text += &self.call_near_stack_limit(&name, &parameters);
        }
        for _ in 0..self.choices.within(0..=2) {
            let change = self.change_world(&text);
            let call =
                self.calls(&name, &parameters, if change.is_empty() { Mood::Wrong } else { Mood::Tame }, 1);
            text += &(change + &call);
            surprises += &call;
        }
        // An engine that compiles late needs these rounds to compile again, with what it has learnt.
        if self.dialect == Dialect::Portable {
            text += &repeat(&(warm_up + &surprises), WARM_UP_ROUNDS / 2);
        }
        text += &world::report_state(&text);
        text
    }

    fn helper(&mut self) -> String {
        let name = self.fresh("helper");
        self.scope = Scope::default();
        // One loop at most, since it may be called from within two.
        self.scope.loops = 1;
        self.budget = self.choices.within(0..=2).min(self.length - 1);
        let types = [self.number_type(), self.number_type()];
        let [first, second] = types.map(|wanted| self.declare("p", wanted, true));
        let extra = if self.choices.one_in(5) {
            self.expand("« = $small¦ = $small¦, ...unused»")
        } else {
            String::new()
        };
        let body = self.statements(self.budget) + &self.expand("return $value;\n");
        let head = match self.choices.below(4) {
            3 => format!("var {name} = ({first}, {second}{extra}) =>"),
            _ => format!("function {name}({first}, {second}{extra})"),
        };
        let end = if head.starts_with("var") { ";" } else { "" };
        self.helpers.push(name);
        format!("{head} {{\n{body}}}{end}\n")
    }

    fn hot_function(&mut self, name: &str, parameters: &[Type]) -> String {
        self.scope = Scope::default();
        self.budget =
            self.choices.weighted(&[(3, 1), (4, 2), (4, 3), (3, 5), (1, 8), (2, 0)]).min(self.length);
        let names: Vec<String> = parameters
            .iter()
            // An argument is a double until it is rounded.
            .map(|&wanted| {
                self.declare(
                    "p",
                    if wanted == Type::Float32 { Type::Double } else { wanted },
                    wanted.is_number(),
                )
            })
            .collect();
        let mut body = String::new();
        for _ in 0..self.choices.within(1..=2).min(self.budget) {
            body += &self.declaration();
        }
        body += &self.statements(self.budget);

        // A variable that is left out may be dead, or used only where it is truncated or rounded.
        let mut results = self.scope.printable();
        results.retain(|name| {
            if names.contains(name) { self.scope.was_assigned(name) } else { !self.choices.one_in(8) }
        });
        if results.is_empty() || self.choices.one_in(2) {
            results.push(self.expand("«$number¦$number¦$number¦$bool»"));
        }
        let result = if results.len() == 1 { results.concat() } else { format!("[{}]", results.join(", ")) };
        format!("function {name}({}) {{\n{body}return {result};\n}}\n", names.join(", "))
    }

    fn call(&mut self, name: &str, parameters: &[(Type, String)], mood: Mood) -> String {
        let arguments: Vec<String> =
            parameters.iter().map(|(wanted, usual)| self.argument(*wanted, usual, mood)).collect();
        format!("{name}({})", arguments.join(", "))
    }

    fn calls(&mut self, name: &str, parameters: &[(Type, String)], mood: Mood, count: usize) -> String {
        (0..count).map(|_| report(&self.call(name, parameters, mood))).collect()
    }

    /// A hot function that overflows may have had effects by then, and engines differ in where that is. So for
    /// another engine, the call is of a function that has none.
    fn call_near_stack_limit(&mut self, name: &str, parameters: &[(Type, String)]) -> String {
        let own = self.call(name, parameters, Mood::Tame);
        let pure = self.expand("descend(3, $edge)");
        let call = if self.dialect == Dialect::Quick { own } else { pure };
        // Any other exception would be tried again at every depth.
        report(&format!(
            "nearStackLimit(() => {{ try {{ return {call}; }} catch (e) {{ if (e?.message?.match(/stack|recursion/)) throw e; }} }})"
        ))
    }
}

fn report(call: &str) -> String {
    format!("try {{ report({call}); }} catch (e) {{ report(e?.name ?? e); }}\n")
}

fn repeat(calls: &str, rounds: usize) -> String {
    format!("for (let round = 0; round < {rounds}; round++) {{\n{calls}}}\n")
}

/// Indents each line by the braces that are open around it.
fn indent(text: &str) -> String {
    let mut indented = String::with_capacity(text.len() * 2);
    let mut depth = 0;
    for line in text.lines().map(str::trim_start) {
        depth -= usize::from(line.starts_with('}'));
        indented.extend(std::iter::repeat_n("  ", depth).chain([line, "\n"]));
        depth += usize::from(line.ends_with('{'));
    }
    indented
}
