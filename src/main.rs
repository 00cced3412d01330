//! The command line.

use std::process::ExitCode;
use std::rc::Rc;

use phidelity::bytecode::Source;
use phidelity::frontend;
use phidelity::interpreter::InterpreterOnly;
use phidelity::runtime::{self, Cause, Options, Realm};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((command, files)) if command == "run" => runtime::with_big_stack(|| {
            let realm = InterpreterOnly::realm(Options::default());
            files.iter().try_for_each(|file| run(&realm, file))
        }),
        _ => Err((2, "usage: phidelity run FILE...".to_owned())),
    };
    let Err((status, message)) = outcome else { return ExitCode::SUCCESS };
    eprintln!("{message}");
    ExitCode::from(status)
}

/// The error is an exit status and a message.
fn run(realm: &Realm, file: &str) -> Result<(), (u8, String)> {
    let text = std::fs::read_to_string(file).map_err(|error| (2, format!("{file}: {error}")))?;
    let source = Rc::new(Source { name: file.to_owned(), text });
    let script = frontend::compile(source).map_err(|error| (2, format!("{file}:{error}")))?;
    realm.run_script(script).map(drop).map_err(|throw| {
        let (status, message) = match throw.cause() {
            Cause::Exception(value) => (1, format!("Uncaught {}", realm.describe_exception(value))),
            Cause::Refused(feature) => (2, format!("not supported: {feature}")),
            Cause::Interrupted => (3, "interrupted".to_owned()),
        };
        (status, throw.location().iter().fold(message, |message, at| format!("{message}\n    at {at}")))
    })
}
