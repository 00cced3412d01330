//! The script that an outside engine runs, and how its output is read back.

use serde_json::json;

use crate::runtime::Host;
use crate::testing::Transcript;

const HARNESS: &str = include_str!("harness.js");
const BEGIN: &str = "<phidelity-transcript>";
const END: &str = "</phidelity-transcript>";

/// A shell's `print`, or node's stand-in for it.
const WRITE: &str = r#"typeof print === "function" ? print : (function (write) {
  return function (line) { write(1, line + "\n"); };
})(require("fs").writeSync)"#;

/// Runs a text as a global script, in each engine's own way. An indirect `eval` comes close.
const EVALUATE: &str = r#"typeof loadString === "function" ? loadString
  : typeof evaluate === "function" ? evaluate
  : typeof require === "function" ? require("vm").runInThisContext : eval"#;

/// Makes a realm, and gives a function that runs a text there.
const NEW_REALM: &str = r#"function () {
  if (typeof createGlobalObject === "function") return createGlobalObject().loadString;
  if (typeof newGlobal === "function") return newGlobal().evaluate;
  var vm = require("vm"), context = vm.createContext();
  return function (text) { return vm.runInContext(text, context); };
}"#;

/// How a program is put into the script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Embedding {
    /// As strings, which are run as global scripts. The output is `escape`d, so no encoding can change it.
    Evaluated,
    /// As the body of a function, for an engine that cannot run a string, such as phidelity itself.
    Inlined,
}

fn harness(global: &str, write: &str, encode: &str, run: &str) -> String {
    let settings =
        json!({ "randomSeed": Host::RANDOM_SEED, "epoch": Host::EPOCH_MS, "begin": BEGIN, "end": END });
    format!("(\n{HARNESS})({global}, {settings}, {write}, {encode}, {run})")
}

const GLOBAL: &str = "(function () { return this; })()";

/// One program, whose scripts share the engine's global scope.
pub fn alone(scripts: &[&str], embedding: Embedding) -> String {
    let call = match embedding {
        Embedding::Evaluated => {
            let calls: String = scripts.iter().map(|script| format!("run({});\n", json!(script))).collect();
            harness(
                GLOBAL,
                WRITE,
                "escape",
                &format!("(function (run) {{ return function () {{\n{calls}}}; }})({EVALUATE})"),
            )
        }
        Embedding::Inlined => harness(
            GLOBAL,
            WRITE,
            "String",
            &format!("function () {{\n{}\n}}.bind({GLOBAL})", scripts.join("\n;")),
        ),
    };
    call + ";\n"
}

/// Several programs, each in a realm of its own.
pub fn batch(programs: &[&str]) -> String {
    let setup = json!(format!("(function (write, run) {{ {} }})", harness(GLOBAL, "write", "escape", "run")));
    format!(
        "var write = {WRITE}, newRealm = {NEW_REALM};
{}.forEach(function (program) {{
  var run = newRealm();
  run({setup})(write, function () {{ run(program); }});
}});\n",
        json!(programs)
    )
}

/// The transcripts that the engine got to the end of, in order.
pub fn transcripts(output: &str, embedding: Embedding) -> Vec<Transcript> {
    let read = |part: &str| {
        let (body, _) = part.rsplit_once(END)?;
        let body = if embedding == Embedding::Evaluated { unescape(body) } else { body.to_owned() };
        let (ending, output) = body.split_once('\n')?;
        Some(Transcript {
            output: output.to_owned(),
            exception: ending.strip_prefix("threw ").map(str::to_owned),
        })
    };
    output.split(BEGIN).skip(1).map_while(read).collect()
}

/// Undoes JavaScript's `escape`, which writes `%XX` and `%uXXXX`.
fn unescape(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut units: Vec<u16> = pieces.next().unwrap_or_default().encode_utf16().collect();
    for piece in pieces {
        let (digits, rest) = piece
            .strip_prefix('u')
            .map_or(piece.split_at_checked(2), |wide| wide.split_at_checked(4))
            .unwrap_or(("", piece));
        units.extend(u16::from_str_radix(digits, 16).into_iter().chain(rest.encode_utf16()));
    }
    String::from_utf16_lossy(&units)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transcript_counts_only_with_its_end_marker() {
        let output =
            format!("noise\n{BEGIN}threw%20TypeError%0Aa%u0100%25%0A{END}\n{BEGIN}returned%0Acut%20sho");
        let expected =
            Transcript { output: "a\u{100}%\n".to_owned(), exception: Some("TypeError".to_owned()) };
        assert_eq!(transcripts(&output, Embedding::Evaluated), [expected]);
    }
}
