//! `phidelity.toml`. Each setting is turned into the flag of the same name, so the two cannot drift apart.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{self, Path, PathBuf};
use std::rc::Rc;

use clap::parser::ValueSource;
use clap::{Arg, CommandFactory, Parser, ValueHint};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::Arguments;
use crate::bytecode::Source;
use crate::cli::console::Console;
use crate::cli::diagnostic::{Refusal, Spot};
use crate::cli::{self, files};

pub const SETTINGS_FILE: &str = "phidelity.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    test: BTreeMap<Spanned<String>, Value>,
}

/// The arguments, with the settings file's in the place of those that the command line leaves out.
pub fn apply(mut arguments: Arguments, console: &Console) -> Result<Arguments, Refusal> {
    let Some(path) = arguments.config.clone().or_else(|| find_nearest(&arguments.paths)) else {
        return Ok(arguments);
    };
    let source = Rc::new(Source { name: path.display().to_string(), text: files::read_text(&path)? });
    let refuse = |message: &str, span: Range<usize>| Refusal::usage(message).at(Spot::of_span(&source, span));
    let settings: Settings = toml::from_str(&source.text).map_err(|error| {
        refuse(error.message(), error.span().unwrap_or_default())
            .with_help("settings go under [test], as in `jobs = 4` or `prelude = [\"tests/harness.js\"]`")
    })?;

    let mut command = cli::Arguments::command();
    let given = command.get_matches_mut();
    let given = given.subcommand_matches("test").expect("this is the command that runs");
    let flags = command.find_subcommand("test").expect("it was matched");
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let after_test = 2 + words[1..].iter().position(|word| word == "test").expect("it was matched");
    let mut paths = arguments.paths.clone();
    for (key, value) in &settings.test {
        let name = key.get_ref().replace('_', "-");
        let is_named = |flag: &&Arg| flag.get_long().unwrap_or(flag.get_id().as_str()) == name;
        let flag =
            flags.get_arguments().find(is_named).filter(|_| !["config", "json", "help"].contains(&&*name));
        let Some(flag) = flag else {
            return Err(refuse(&format!("there is no setting `{name}`"), key.span())
                .with_help("the settings are `paths`, and the flags that `phidelity test --help` lists"));
        };
        if given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine) {
            continue;
        }
        let values = values(flag, value, &path.with_file_name(""))
            .map_err(|expected| refuse(&format!("`{name}` must be {expected}"), key.span()))?;
        if flag.is_positional() {
            paths = values.into_iter().flatten().map(PathBuf::from).collect();
            continue;
        }
        words.splice(after_test..after_test, values.into_iter().map(|value| word(&name, value)));
        // Parsing again after each setting puts an error at its own line.
        arguments = parse(&words).map_err(|message| refuse(&message, key.span()))?;
    }
    console.tell(&format!("settings from {}\n", source.name));
    Ok(Arguments { paths, ..arguments })
}

/// Looks upward from the first test, and then from the current folder.
fn find_nearest(tests: &[PathBuf]) -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let first = tests.first().and_then(|test| path::absolute(test).ok()).unwrap_or_default();
    let folders = first.ancestors().chain(here.ancestors());
    let nearest = folders.map(|folder| folder.join(SETTINGS_FILE)).find(|file| file.is_file())?;
    Some(nearest.strip_prefix(&here).unwrap_or(&nearest).to_owned())
}

/// One for each time that the flag is to be given, and `None` where it has no value.
fn values(flag: &Arg, value: &Value, folder: &Path) -> Result<Vec<Option<OsString>>, &'static str> {
    let is_path = flag.get_value_hint() == ValueHint::AnyPath;
    let counts = flag.get_num_args().unwrap_or_default();
    let mut values = Vec::new();
    for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
        match item {
            Value::Boolean(false) if counts.min_values() == 0 => {}
            Value::Boolean(true) if counts.min_values() == 0 => values.push(None),
            _ if !counts.takes_values() => return Err("true or false"),
            Value::String(text) if is_path => values.push(Some(folder.join(text.replace('\\', "/")).into())),
            _ if is_path => return Err("a path in quotes"),
            Value::String(text) => values.push(Some(text.into())),
            Value::Integer(number) => values.push(Some(number.to_string().into())),
            Value::Float(number) => values.push(Some(number.to_string().into())),
            _ => return Err("a string or a number"),
        }
    }
    Ok(values)
}

fn word(name: &str, value: Option<OsString>) -> OsString {
    let mut word = OsString::from(format!("--{name}"));
    if let Some(value) = value {
        word.push("=");
        word.push(value);
    }
    word
}

fn parse(words: &[OsString]) -> Result<Arguments, String> {
    match cli::Arguments::try_parse_from(words) {
        Ok(cli::Arguments { command: Some(cli::Command::Test(arguments)), .. }) => Ok(arguments),
        Ok(_) => unreachable!("only flags were added"),
        Err(error) => {
            let text = error.render().to_string();
            Err(text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().to_owned())
        }
    }
}
