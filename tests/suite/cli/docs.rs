//! The guides' examples do what the guides say.

use std::fs;

use super::{Sandbox, repository};

fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository(page)).unwrap();
    let opening = format!("```{language}\n");
    text.split(&opening).skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

/// Ids and times shift with every change to a pass, so a number matches any other.
fn without_numbers(line: &str) -> String {
    line.split(|character: char| character.is_ascii_digit() || character.is_whitespace()).collect()
}

/// In a `console` block, the lines after a command occur in its output, in order. `...` skips some.
#[test]
fn each_command_prints_what_is_shown() {
    for page in ["README.md", "docs/command-line.md", "docs/tour.md", "docs/ci.md"] {
        let sandbox = Sandbox::new();
        std::os::unix::fs::symlink(repository("tests"), sandbox.path("tests")).unwrap();
        // A copy, since a command may save a finding there.
        sandbox.shell(&format!("cp -R '{}' .", repository("examples"))).exits(0);
        let transcript = format!("\n{}", blocks(page, "console").concat());
        assert!(transcript.contains("\n$ "), "{page}");
        for example in transcript.split("\n$ ").skip(1) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let printed = sandbox.shell(&format!("({command}) 2>&1")).stdout;
            let mut lines = printed.lines().map(without_numbers);
            for expected in shown.lines().filter(|line| line.trim() != "...") {
                let is_there = lines.any(|line| line == without_numbers(expected));
                assert!(is_there, "{page}: `{command}` does not print\n{expected}\nbut\n{printed}");
            }
        }
    }
}

#[test]
fn the_guides_quote_the_examples() {
    let read = |name: &str| fs::read_to_string(repository(&format!("examples/{name}"))).unwrap();
    assert_eq!(blocks("docs/tour.md", "js"), [read("tour.js")]);
    assert_eq!(blocks("docs/ci.md", "toml"), [read("project/phidelity.toml")]);
    let examples = read("double_by_adding.rs") + &read("drop_masks.rs");
    let quoted = blocks("docs/writing-a-pass.md", "rust");
    assert!(!quoted.is_empty());
    for block in quoted {
        assert!(examples.contains(block.trim()), "no example has\n{block}");
    }
}
