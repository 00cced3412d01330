//! `--rules`.

use super::{Sandbox, passes, repository};

/// `x / 1024` as a product, which no built-in rule covers.
fn sandbox_with(rules: &str) -> Sandbox {
    let graph = std::fs::read_to_string(repository("tests/validator/half.ir")).unwrap();
    let sandbox = Sandbox::with("my.rules", rules);
    sandbox.write("graph.ir", graph.replace("Push 2", "Push 1024").replace("v10, 0.5", "v10, 0.0009765625"));
    sandbox
}

fn lemma(method: &str, factor: &str) -> String {
    format!("lemma mine(d: f64) by {method} f_div(d, 1024.0): same(f_div(d, 1024.0), f_mul(d, {factor}))")
}

const VALIDATE: [&str; 7] = ["validate", "graph.ir", "--rlimit", "200000", "--json", "--rules", "my.rules"];

#[test]
fn a_true_rule_gets_a_graph_proved() {
    let sandbox = sandbox_with(&lemma("z3", "0.0009765625"));
    sandbox.run(&VALIDATE[..5]).exits(3);
    let report = sandbox.run(&[&VALIDATE[..], &["--certify"]].concat()).exits(0).json();
    assert!(passes(&report).all(|pass| pass["verdict"] == "proved") && !report.to_string().contains("mine"));
}

#[test]
fn a_rule_that_was_not_proved_is_named_in_the_verdict() {
    for method in ["assumed \"A table of reciprocals\"", "bitwuzla"] {
        let report = sandbox_with(&lemma(method, "0.0009765625")).run(&VALIDATE).exits(0).json();
        assert!(passes(&report).any(|pass| pass["assumes"].to_string().contains("mine")), "{report}");
    }
}

#[test]
fn a_false_or_malformed_rule_is_refused_by_each_command() {
    let demo = repository("examples/demo.js");
    for (rules, words) in
        [(lemma("z3", "0.001"), "`mine` is refuted"), ("lemma mine(".to_owned(), "my.rules")]
    {
        let sandbox = sandbox_with(&rules);
        for command in
            [&["validate", "graph.ir"][..], &["check", &demo], &["test", &demo], &["fuzz", "--count", "1"]]
        {
            sandbox.run(&[command, &["--rules", "my.rules"]].concat()).exits(2).says(words);
        }
    }
}

#[test]
fn rewrites_that_loop_come_to_an_end() {
    let rules = "rewrite there(d: f64) by z3 f_div(d, 1024.0) => f_mul(d, 0.0009765625)
                 rewrite back(d: f64) by z3 f_mul(d, 0.0009765625) => f_div(d, 1024.0)";
    let answer = sandbox_with(rules).run(&VALIDATE);
    assert!(matches!(answer.code, Some(0 | 3)), "{answer:?}");
}
