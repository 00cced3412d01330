//! `dump`, and `validate` on what it writes.

use super::{Sandbox, passes, repository};

fn dump(sandbox: &Sandbox, after: &str) -> String {
    let tour = repository("examples/tour.js");
    sandbox.run(&["dump", "--eager", &tour, "--function=sum", "--after", after]).exits(0).stdout
}

#[test]
fn every_stage_stands_alone_and_is_proved() {
    let sandbox = Sandbox::new();
    let report = sandbox.run(&["check", "--json", "--no-smt", &repository("examples/demo.js")]).json();
    let stages: std::collections::BTreeSet<&str> =
        passes(&report).map(|pass| pass["name"].as_str().unwrap()).collect();
    assert!(stages.contains("ssa"));
    for stage in stages.into_iter().chain(["reference"]) {
        sandbox.write("f.ir", dump(&sandbox, stage));
        let report = sandbox.run(&["validate", "--json", "f.ir"]).exits(0).json();
        assert_eq!(report["compilations"][0]["passes"][0]["verdict"], "proved", "{stage}");
    }
    assert!(dump(&sandbox, "asm").contains(" jo "));
}

#[test]
fn an_edited_graph_is_refuted_in_its_own_lines() {
    let sandbox = Sandbox::new();
    let edited = dump(&sandbox, "ssa").replace("compare_i32(less)", "compare_i32(less_or_equal)");
    sandbox.write("f.ir", &edited);
    let report = sandbox.run(&["validate", "--json", "f.ir"]).exits(1).json();
    let line = edited.lines().nth(report["refutation"]["line"].as_u64().unwrap() as usize - 1).unwrap();
    assert!(line.contains(report["refutation"]["counterexample"]["instruction"].as_str().unwrap()), "{line}");
    sandbox.run(&["validate", "f.ir"]).exits(1).says("--> f.ir:");
}

#[test]
fn a_graph_that_is_cut_short_is_refused() {
    let sandbox = Sandbox::new();
    let whole = dump(&sandbox, "ssa");
    for length in (0..whole.trim_end().len()).step_by(53) {
        sandbox.write("f.ir", &whole[..length]);
        sandbox.run(&["validate", "f.ir"]).exits(2).says("--> f.ir:");
    }
}

#[test]
fn the_text_of_a_script_stays_text() {
    let hostile =
        r#"function f(o) { return o["</script><img src=x>\"]\\"]; } print("mine"); f({}); f({}); f({});"#;
    let sandbox = Sandbox::with("a.js", hostile);
    let page = sandbox.shell("phidelity dump --eager a.js --function f --format html").exits(0).stdout;
    assert!(page.starts_with("<!DOCTYPE html>") && page.contains("&lt;img") && page.contains("<svg"));
    assert!(!page.contains("<img") && page.matches("</script>").count() == 1 && !page.contains("http"));
    let dot = sandbox.shell("phidelity dump a.js --function f --format dot --after bytecode").exits(0).stdout;
    assert!(dot.starts_with("digraph") && dot.contains(r#"\"</script><img src=x>\\\"]\\\\\""#), "{dot}");
}

#[test]
fn a_page_marks_the_counterexample() {
    let witness = repository("tests/faults/wrong-upsilon.js");
    let arguments = ["dump", &witness, "--function=f", "--format=html", "--fault=wrong-upsilon"];
    Sandbox::new().run(&arguments).exits(0).says("<aside class=\"refuted\">").says("class=\"guilty\"><rect");
}

#[test]
#[ignore = "it needs `chromium` on the path"]
fn in_a_browser_a_click_follows_a_value_through_the_columns() {
    const CLICK: &str = r#"<script>
      const product = [...document.querySelectorAll("[data-defines]")].find(row => row.textContent.includes("mul_i32"));
      product.querySelector("[data-value]").click();
      const columns = new Set([...document.querySelectorAll(".chosen")].map(value => value.closest("section")));
      document.body.textContent = `${columns.size > 4}: ${document.querySelector(".source.related").textContent}`;
    </script>"#;
    let (sandbox, demo) = (Sandbox::new(), repository("examples/demo.js"));
    let page =
        sandbox.run(&["dump", "--eager", &demo, "--function=sumOfSquares", "--format=html"]).exits(0).stdout;
    sandbox.write("page.html", page + CLICK);
    let browser = "chromium $([ $(id -u) = 0 ] && echo --no-sandbox) --headless --disable-gpu --no-first-run \
                   --disable-background-networking --disable-component-update --user-data-dir=profile";
    let shown = sandbox.shell(&format!("{browser} --dump-dom \"file://$PWD/page.html\"")).exits(0).stdout;
    let body = shown.split_once("<body>").unwrap().1;
    assert!(body.starts_with("true: ") && body.contains("total += i * i"), "{body}");
}
