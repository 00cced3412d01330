//! The script that an outside engine runs, and how its output is read back.

use std::fmt::Write;

use serde_json::json;

use crate::runtime::Host;
use crate::testing::{Transcript, syntax};

const HARNESS: &str = include_str!("harness.js");
const SHELL: &str = include_str!("shell.js");
const BEGIN: &str = "<phidelity-transcript>";
pub const END: &str = "</phidelity-transcript>";

/// How a program is put into the script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Embedding {
    /// As strings, which are run as global scripts.
    Evaluated,
    /// As the body of a function, for an engine that cannot run a string, such as phidelity itself.
    Inlined,
}

const GLOBAL: &str = "(function () { return this; })()";

/// An expression that installs the harness in the realm that it runs in.
fn harness(embedding: Embedding) -> String {
    let settings =
        json!({ "randomSeed": Host::RANDOM_SEED, "epoch": Host::EPOCH_MS, "begin": BEGIN, "end": END });
    // phidelity refuses a program that so much as asks for a built-in that it lacks.
    let proxy = if embedding == Embedding::Evaluated { "Proxy" } else { "null" };
    format!("(\n{HARNESS})({GLOBAL}, {settings}, {proxy})")
}

/// A string literal of one line, in ASCII, so that no shell's idea of an encoding can change it.
pub fn literal(text: &str) -> String {
    let mut literal = String::with_capacity(text.len() + 2);
    for unit in json!(text).to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => literal.push(byte.into()),
            _ => _ = write!(literal, "\\u{unit:04x}"),
        }
    }
    literal
}

/// One program, whose scripts share the engine's global scope.
pub fn alone(scripts: &[&str], embedding: Embedding) -> String {
    let harness = harness(embedding);
    let scripts: Vec<String> = scripts.iter().map(|script| syntax::embeddable(script)).collect();
    if embedding == Embedding::Inlined {
        let program = scripts.join("\n;");
        return format!(
            "(function (write, harness, program) {{
  try {{ program(); }} catch (thrown) {{ harness.caught(thrown); }}
  write(harness.transcript());
}})(print, {harness}, function () {{\n{program}\n}}.bind({GLOBAL}));\n"
        );
    }
    let calls: String = scripts.iter().map(|script| format!("run({}); ", literal(script))).collect();
    format!(
        "(\n{SHELL})(function phidelityMain(shell) {{
  const harness = {harness}, run = shell.evaluate;
  try {{ {calls}}} catch (thrown) {{ harness.caught(thrown); }}
  shell.afterJobs(function phidelityEnd() {{ shell.write(harness.transcript()); }});
}});\n"
    )
}

/// Reads one [`literal`] a line, and runs each in a realm of its own.
pub fn server() -> String {
    let harness = literal(&harness(Embedding::Evaluated));
    format!(
        "(\n{SHELL})(function phidelityMain(shell) {{
  for (let line; (line = shell.readLine()); ) {{
    const {{ evaluate, runJobs }} = shell.newRealm(), harness = evaluate({harness});
    try {{ evaluate(JSON.parse(line)); }} catch (thrown) {{ harness.caught(thrown); }}
    runJobs();
    shell.write(harness.transcript());
  }}
}});\n"
    )
}

/// What the program did, and its uncaught exception's message, if the engine got to the end marker.
pub fn transcript(output: &str) -> Option<(Transcript, String)> {
    let (body, _) = output.rsplit_once(BEGIN)?.1.split_once(END)?;
    let (output, exception, message) = match body.split(' ').collect::<Vec<_>>()[..] {
        [output, "returned"] => (output, None, ""),
        [output, "threw", name, message] => (output, Some(unescape(name)), message),
        _ => return None,
    };
    Some((Transcript { output: unescape(output), exception }, unescape(message)))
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
        let cut = format!("noise\n{BEGIN}a%u0100%25%0A threw Odd%0AName why");
        let expected =
            Transcript { output: "a\u{100}%\n".to_owned(), exception: Some("Odd\nName".to_owned()) };
        assert_eq!(transcript(&format!("{cut}{END}\n")), Some((expected, "why".to_owned())));
        assert_eq!(transcript(&cut), None);
    }

    #[test]
    fn a_literal_is_one_line_of_ascii() {
        assert_eq!(literal("é\n\u{2028}😀\""), r#""\u00e9\n\u2028\ud83d\ude00\"""#);
    }
}
