//! The verifier, liveness, the `.bc` text form, and the tables in `spec/bytecode.md`.

use std::collections::HashSet;
use std::rc::Rc;

use phidelity::bytecode::text::{format_op, format_operation};
use phidelity::bytecode::*;
use pretty_assertions::assert_eq;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SAMPLE: &str = include_str!("../formats/version-1.bc");
const SPEC: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/spec/bytecode.md");
/// More than one word of a bit set.
const LOCALS: u32 = 70;

fn function(body: &str) -> Result<Rc<Function>, TextError> {
    parse(&format!("phidelity bytecode 1\nfunction \"f\" locals=5 {{\n{body}\n}}"))
}

#[test]
fn the_sample_of_version_1_reads_and_prints_unchanged() {
    assert_eq!(print(&parse(SAMPLE).unwrap()), SAMPLE);
}

#[test]
fn a_file_cut_short_anywhere_is_an_error() {
    for (end, _) in SAMPLE.trim_end().char_indices() {
        assert!(parse(&SAMPLE[..end]).is_err(), "{}", &SAMPLE[..end]);
    }
}

#[test]
fn a_later_version_is_named() {
    let error = parse(&SAMPLE.replace("bytecode 1", "bytecode 2")).unwrap_err();
    assert_eq!(error.to_string(), "1:20: this is bytecode version 2; only 1 can be read");
}

#[test]
fn each_broken_invariant_is_reported_at_its_place() {
    for (body, expected) in [
        ("Push 1", "3:1: control runs off the end of the function"),
        ("Push 1 Add Return", "3:8: the instruction needs 2 values, and the stack has 1"),
        ("top: Push 1 Jump top", "3:6: the stack is 0 deep here, but 1 deep from 1"),
        ("Push 1 SetLocal 0", "3:8: local 0, the callee, cannot be written"),
        ("GetLocal 5 Return", "3:1: there is no local 5"),
        ("GetCapture 0 Return", "3:1: there is no capture 0"),
        ("NewClosure 0 0 Return", "3:1: there is no child 0"),
        ("Jump nowhere", "3:6: there is no label `nowhere`"),
        ("Jump end end:", "3:1: there is no pc 1"),
        ("a: a: Jump a", "3:4: the label `a` is defined twice"),
        ("Pick 4294967295", "3:1: 4294967296 operands are over the limit of 131072"),
        ("try a to a catch a a: Push 1 Return", "3:23: a handler starts 0 deep, not 1"),
        ("try b to a catch a a: Push 1 b: Return", "2:1: a handler covers no range of pcs"),
        ("declare var \"x\" Push 1 Return", "2:1: only a script can declare globals"),
        ("Frobnicate", "3:1: expected an instruction or `}`, found `Frobnicate`"),
        (
            "NewClosure 0 0 Return method \"g\" locals=3 captures=1 { Push 1 Return }",
            "3:1: child 0 captures 1 cells, not 0",
        ),
    ] {
        assert_eq!(function(body).unwrap_err().to_string(), expected, "{body}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let error = function(&"function \"g\" {".repeat(100_000)).unwrap_err();
    assert_eq!(error.message, "functions are nested more than 1000 deep");
}

#[test]
fn flow_allows_irreducible_loops_with_values_on_the_stack() {
    let function = function("Push 1 GetLocal 3 JumpIfTrue b  a: Negate  b: Pick 0 JumpIfTrue a Return Pop");
    let flow = Flow::of(&function.unwrap());
    let depths: Vec<_> = (0..8).map(|pc| flow.depth(pc)).collect();
    assert_eq!(depths, [Some(0), Some(1), Some(2), Some(1), Some(1), Some(2), Some(1), None]);
    assert_eq!(flow.max_depth(), 2);
}

/// A statement leaves the stack empty, so any statement can jump to any other.
#[derive(Clone, Debug)]
enum Statement {
    Store(Constant, u32),
    Branch(u32, usize),
    Jump(usize),
    /// With a string for its name, and a statement that handles what it throws.
    Run(usize, Vec<u16>, Option<usize>),
    ReadCapture,
}

fn statement() -> impl Strategy<Value = Statement> {
    let local = || prop_oneof![1..4u32, 62..66u32];
    let units = || prop::collection::vec(prop_oneof![any::<u16>(), 0..128u16, 0xd800..0xe000u16], 0..6);
    let constant = prop_oneof![
        prop::num::f64::ANY.prop_map(Constant::Number),
        units().prop_map(|units| Constant::String(units.into()))
    ];
    prop_oneof![
        3 => (constant, local()).prop_map(|(constant, local)| Statement::Store(constant, local)),
        3 => (local(), any::<usize>()).prop_map(|(local, target)| Statement::Branch(local, target)),
        1 => any::<usize>().prop_map(Statement::Jump),
        3 => (0..Operation::ALL.len(), units(), any::<Option<usize>>())
            .prop_map(|(index, name, handler)| Statement::Run(index, name, handler)),
        1 => Just(Statement::ReadCapture),
    ]
}

fn assemble(statements: &[Statement]) -> Function {
    let mut function = Function { locals: LOCALS, captures: 1, ..Function::default() };
    let mut pool = ConstantPool::default();
    let (mut code, mut starts, mut catches) = (Vec::new(), Vec::new(), Vec::new());
    let number = |target: usize| (target % (statements.len() + 1)) as Pc;
    for statement in statements {
        starts.push(code.len() as Pc);
        match statement {
            Statement::Store(constant, local) => {
                let id = match constant {
                    Constant::Number(value) => pool.number(*value),
                    Constant::String(units) => pool.string(units),
                };
                code.extend([Op::Push(Literal::Constant(id)), Op::SetLocal(Local(*local))]);
            }
            Statement::Branch(local, target) => {
                code.extend([Op::GetLocal(Local(*local)), Op::JumpIfTrue(number(*target))]);
            }
            Statement::Jump(target) => code.push(Op::Jump(number(*target))),
            Statement::ReadCapture => code.extend([Op::GetCapture(0), Op::Pop]),
            Statement::Run(index, name, handler) => {
                let operation = match Operation::ALL[*index] {
                    Operation::NewClosure { .. }
                    | Operation::DeclareGlobals
                    | Operation::DeclareEvalGlobals => Operation::NewObject,
                    named if named.string_operand().is_some() => Operation::GetProperty(pool.string(name)),
                    other => other,
                };
                code.extend((0..operation.operand_count()).map(|n| Op::Push(Literal::Int(-(n as i32)))));
                catches.extend(handler.map(|target| (code.len() as Pc, number(target))));
                code.push(Op::Do(operation));
                code.extend(operation.has_result().then_some(Op::Pop));
            }
        }
    }
    starts.push(code.len() as Pc);
    code.extend([Op::Push(Literal::Null), Op::Return]);
    for (pc, target) in catches {
        function.handlers.push(Handler { covers: pc..pc + 1, target: code.len() as Pc });
        code.extend([Op::Pop, Op::Jump(target)]);
    }
    for op in &mut code {
        if let Op::Jump(target) | Op::JumpIfTrue(target) = op {
            *target = starts[*target as usize];
        }
    }
    let positions = (0..code.len() as u32).map(|pc| Position { line: pc / 5, column: pc / 3 % 2 }).collect();
    Function { code, positions, constants: pool.finish(), ..function }
}

/// Liveness by its definition: a search for a path to a read.
fn is_read_later(function: &Function, start: Pc, local: Local) -> bool {
    let (mut pending, mut seen) = (vec![start], HashSet::new());
    while let Some(pc) = pending.pop() {
        let op = function.code[pc as usize];
        if op == Op::GetLocal(local) || local == Local::CALLEE && matches!(op, Op::GetCapture(_)) {
            return true;
        }
        if op != Op::SetLocal(local) && seen.insert(pc) {
            pending.extend(op.falls_through().then_some(pc + 1));
            pending.extend(op.jump_target());
            pending.extend(function.handler_at(pc).filter(|_| op.may_throw()));
        }
    }
    false
}

fn constant_bits(function: &Function) -> Vec<Result<u64, Rc<[u16]>>> {
    let bits = |constant: &Constant| match constant {
        Constant::Number(value) => Ok(value.to_bits()),
        Constant::String(units) => Err(units.clone()),
    };
    function.constants.iter().map(bits).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_text_form_round_trips(statements in prop::collection::vec(statement(), 0..24)) {
        let function = assemble(&statements);
        let read = parse(&print(&function)).unwrap();
        prop_assert_eq!(constant_bits(&read), constant_bits(&function));
        let without_constants = |function: &Function| Function { constants: Vec::new(), ..function.clone() };
        prop_assert_eq!(without_constants(&read), without_constants(&function));
    }

    #[test]
    fn liveness_agrees_with_a_search(statements in prop::collection::vec(statement(), 0..24)) {
        let function = assemble(&statements);
        verify(&function).unwrap();
        let liveness = Liveness::of(&function);
        for pc in 0..function.code.len() as Pc {
            for local in (0..5).chain(61..67).map(Local) {
                prop_assert_eq!(liveness.is_live(pc, local), is_read_later(&function, pc, local));
            }
        }
    }

    #[test]
    fn a_damaged_file_is_an_error_or_verifies(at in 0..SAMPLE.chars().count(), damage in "[ -~\né]{0,3}") {
        let (before, after) = (SAMPLE.chars().take(at), SAMPLE.chars().skip(at + 1));
        if let Ok(function) = parse(&before.chain(damage.chars()).chain(after).collect::<String>()) {
            prop_assert_eq!(verify(&function), Ok(()));
        }
    }
}

fn named_function() -> Function {
    let name = Constant::String("name".encode_utf16().collect());
    Function { constants: vec![name], ..Function::default() }
}

#[test]
fn every_operation_reads_back() {
    let function = named_function();
    for &operation in Operation::ALL {
        let written = format_op(Op::Do(operation), &function);
        assert_eq!(text::parse_operation(&mut text::Cursor::new(&written), &function), Ok(operation));
    }
}

/// A row for each variant of `Operation`, with its comment.
fn operation_table() -> String {
    let source = include_str!("../../src/bytecode/operation.rs");
    let variants = source.split("pub enum Operation {").nth(1).unwrap().split("\n}").next().unwrap();
    let mut table =
        String::from("| Operation | Pops | Pushes | May throw | Meaning |\n|---|---|---|---|---|\n");
    let mut comment = Vec::new();
    // A field's lines are indented further, and match nothing below.
    for line in variants.lines().filter_map(|line| line.strip_prefix("    ")) {
        let word = line.split(|c: char| !c.is_alphanumeric()).next().unwrap();
        if let Some(text) = line.strip_prefix("/// ") {
            comment.push(text);
        } else if let Some(&operation) = Operation::ALL.iter().find(|operation| operation.name() == word) {
            let mut written = format_operation(operation, &named_function());
            let mut pops = operation.operand_count().to_string();
            if let Some(stem) = written.strip_suffix(" 0") {
                written = format!("{} n", stem.replace(" 0", " child"));
                pops = format!("n + {pops}").replace(" + 0", "");
            }
            assert!(!comment.is_empty(), "{word} has no meaning");
            let meaning = comment.join(" ").replace('|', "\\|");
            let (pushes, throws) =
                (u8::from(operation.has_result()), if operation.may_throw() { "yes" } else { "no" });
            table += &format!("| `{written}` | {pops} | {pushes} | {throws} | {meaning} |\n");
            comment.clear();
        }
    }
    assert_eq!(table.lines().count(), Operation::ALL.len() + 2);
    table
}

#[test]
fn the_spec_matches_the_code() {
    let spec = std::fs::read_to_string(SPEC).unwrap();
    let (before, rest) = spec.split_once("<!-- operations -->\n").unwrap();
    let (_, after) = rest.split_once("<!-- end -->").unwrap();
    let current = format!("{before}<!-- operations -->\n{}<!-- end -->{after}", operation_table());
    if std::env::var_os("PHIDELITY_UPDATE").is_some() {
        std::fs::write(SPEC, current).unwrap();
    } else {
        assert_eq!(spec, current);
    }
    parse(spec.split("```").nth(1).unwrap()).unwrap();
}
