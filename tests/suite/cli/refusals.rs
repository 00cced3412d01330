//! Bad input: exit code 2, and a message that points at the place.

use super::Sandbox;

#[test]
fn bad_files_are_refused_at_the_place() {
    let long_line = format!("{}x = (;{}", "é=1;".repeat(200_000), "y=2;".repeat(50_000));
    let deep = format!("x = {}1{}", "(".repeat(100_000), ")".repeat(100_000));
    let files: [(&str, &[u8], &str, &str); 9] = [
        ("a.js", b"var x;\r\n\tx = (1 +;", "syntax", "a.js:2:10"),
        ("a.js", b"if (x) {", "syntax", "a.js:1:"),
        ("a.js", b"var x;\rexport {}", "unsupported", "a.js:2:1"),
        ("a.js", b"print(1);\neval('2')", "unsupported", "a.js:2:1"),
        ("a.js", b"\nvar caf\xe9;", "encoding", "a.js:2:8"),
        ("a.js", long_line.as_bytes(), "syntax", "a.js:1:800006"),
        ("a.js", deep.as_bytes(), "limit", "a.js:1:"),
        ("a.bc", b"phidelity bytecode 1\nscript \"a\" locals=3 {\n  Pusj 1", "syntax", "a.bc:3:3"),
        ("a.bc", b"", "syntax", "a.bc:1:1"),
    ];
    for (name, contents, kind, place) in files {
        let sandbox = Sandbox::with(name, contents);
        for command in ["run", "check"] {
            assert!(sandbox.run(&[command, name]).exits(2).says(place).stderr.len() < 2_000);
            let report = sandbox.run(&[command, "--json", name]).exits(2).json();
            assert_eq!((&report["result"], &report["error"]["kind"]), (&"refused".into(), &kind.into()));
        }
    }
}

#[test]
fn a_file_in_utf16_is_refused_by_that_name() {
    for text in ["print(1)", "\u{feff}print(1)"] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let sandbox = Sandbox::with("a.js", text.encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>());
            let report = sandbox.run(&["run", "--json", "a.js"]).exits(2).says("a.js is UTF-16").json();
            assert_eq!(report["error"]["kind"], "encoding");
        }
    }
}

#[test]
fn bytecode_may_start_with_a_byte_order_mark() {
    let text = std::fs::read_to_string(super::repository("tests/formats/version-1.bc")).unwrap();
    let sandbox = Sandbox::with("marked", format!("\u{feff}{text}"));
    sandbox.write("plain", text);
    assert_eq!(
        sandbox.run(&["run", "marked"]).exits(0).stdout,
        sandbox.run(&["run", "plain"]).exits(0).stdout
    );
}

#[test]
fn bad_usage_is_refused_in_json_too() {
    let sandbox = Sandbox::with("a.js", "function f() {}");
    for (arguments, message) in [
        ("run missing.js", "cannot read missing.js"),
        ("check", "<FILE>"),
        ("check --frobnicate a.js", "--frobnicate"),
        ("check --fault nothing a.js", "no such fault"),
        ("check --disable nothing a.js", "no pass named `nothing`"),
        ("run --disable ssa a.js", "cannot be disabled"),
        ("run --max-seconds nan a.js", "number of seconds"),
        ("dump a.js --function g", "no function named `g`"),
        ("dump a.js --function f", "never compiled"),
        ("dump a.js --function f --after nothing", "no stage named"),
        ("validate a.js", "phidelity ir 1"),
    ] {
        assert_eq!(sandbox.shell(&format!("phidelity {arguments}")).exits(2).says(message).stdout, "");
        let report = sandbox.shell(&format!("phidelity {arguments} --json")).exits(2).says(message).json();
        assert_eq!(report["result"], "refused");
    }
}
