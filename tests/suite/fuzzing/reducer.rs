//! The reducer, with plain predicates in the place of a check.

use phidelity::testing::reduce::reduce;
use phidelity::testing::{Generator, Program, Recipe};
use pretty_assertions::assert_eq;

fn smallest_with(needle: &str, program: &Program) -> String {
    assert!(program.text().contains(needle));
    reduce(program, |_| true, |candidate| Ok(candidate.text().contains(needle))).unwrap().text().to_owned()
}

#[test]
fn javascript_loses_statements_wrappers_and_operands() {
    let text = "var a = 1; // one
function f(x, y) {
  for (let i = 0; i < 3; i++) {
    try {
      if (x) {
        g(1 + needle(x * y, 2), 3);
      } else y++;
    } finally {
      x--;
    }
  }
}
f(1, 2);
";
    assert_eq!(
        smallest_with("needle(", &Program::JavaScript(text.to_owned())),
        "function f() {\n  needle();\n}\n"
    );
}

#[test]
fn a_coroutine_becomes_a_plain_function() {
    let text = "async function* f([a, b], ...rest) {\n  for await (const { x, y } of a) yield* needle(...await x, 10n);\n}\n";
    assert_eq!(
        smallest_with("needle(", &Program::JavaScript(text.to_owned())),
        "function f() {\n  needle();\n}\n"
    );
}

#[test]
fn bytecode_loses_functions_blocks_and_operands() {
    let program = Recipe { size: 6, ..Recipe::quick(Generator::Cfg) }.program(3);
    let reduced = smallest_with("Multiply", &program);
    assert!(program.text().lines().count() > 500 && reduced.lines().count() < 25, "{reduced}");
}

#[test]
fn a_reduction_can_be_stopped() {
    let program = Recipe::quick(Generator::Js).program(1);
    assert_eq!(reduce(&program, |_| false, |_| Ok(true)).unwrap(), program);
}
