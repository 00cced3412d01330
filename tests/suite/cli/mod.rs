//! The command line, through the binary.

mod certify;
mod check;
mod corpus;
mod docs;
mod dump;
mod engines;
mod inconclusive;
#[cfg(all(target_arch = "x86_64", unix))]
mod machine_code;
mod observing;
mod programs;
mod refusals;
mod rules;
mod run;
mod signals;
mod test;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_phidelity");

fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// An empty folder to run commands in.
struct Sandbox(TempDir);

#[derive(Debug)]
struct Answer {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Sandbox {
    fn new() -> Sandbox {
        Sandbox(TempDir::new().unwrap())
    }

    fn with(name: &str, contents: impl AsRef<[u8]>) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write(name, contents);
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn run(&self, arguments: &[&str]) -> Answer {
        self.finish(Command::new(BINARY).args(arguments))
    }

    /// Runs a line of shell, in which `phidelity` is the binary.
    fn shell(&self, line: &str) -> Answer {
        let folder = Path::new(BINARY).parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        self.finish(Command::new("sh").args(["-c", line]).env("PATH", path))
    }

    fn finish(&self, command: &mut Command) -> Answer {
        let output = command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE").output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Answer { code: output.status.code(), stdout, stderr }
    }
}

impl Answer {
    #[track_caller]
    fn exits(self, code: i32) -> Answer {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    /// The text is on either stream.
    #[track_caller]
    fn says(self, text: &str) -> Answer {
        let is_there = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(is_there, "{text:?} is not in\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Standard output must be one object and nothing else.
    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

fn passes(report: &Value) -> impl Iterator<Item = &Value> {
    report["compilations"].as_array().unwrap().iter().flat_map(|it| it["passes"].as_array().unwrap())
}
