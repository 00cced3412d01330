//! Commands that are printed for the user to run.

use std::path::Path;

use super::console::Console;

/// This binary and its arguments, quoted for a shell.
pub fn command(console: &Console, arguments: impl IntoIterator<Item = String>) -> String {
    let mut line = quote(&binary(console));
    for argument in arguments {
        line += " ";
        line += &quote(&argument);
    }
    line
}

/// A binary with passes of its own is named as it was run, since `phidelity` does not have them.
fn binary(console: &Console) -> String {
    let invoked = std::env::args_os().next().unwrap_or_default();
    if console.passes.is_empty() && Path::new(&invoked).ends_with("phidelity") {
        return "phidelity".to_owned();
    }
    invoked.to_string_lossy().into_owned()
}

fn quote(word: &str) -> String {
    // shlex quotes every `=`, which is harmless in a flag.
    if let Some((flag, value)) = word.split_once('=').filter(|_| word.starts_with("--")) {
        return format!("{}={}", quote(flag), quote(value));
    }
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), String::from)
}
