//! `fuzz --corpus`, and the other flags that make a campaign mutate programs.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::cli::console::Console;
use crate::cli::diagnostic::{self, Refusal};
use crate::cli::discovery::{self, Exclusions};
use crate::cli::files;
use crate::testing::campaign::MutationOptions;
use crate::testing::mutator::silence_assertions;
use crate::testing::{is_bytecode, load, syntax};

const MAX_WARNINGS: usize = 5;

#[derive(Args)]
pub struct MutationFlags {
    /// Also mutate and splice the scripts in this folder; may be repeated. Implies --mutate
    #[arg(long, value_name = "DIR")]
    corpus: Vec<PathBuf>,
    /// Put this before each script of the corpus; may be repeated
    #[arg(long, value_name = "FILE", requires = "corpus")]
    prelude: Vec<PathBuf>,
    /// Also mutate generated programs, and go on from those that reach something new
    #[arg(long)]
    mutate: bool,
    /// Save the programs that reach something new here, as a later --corpus. Implies --mutate
    #[arg(long, value_name = "DIR")]
    pub keep: Option<PathBuf>,
}

impl MutationFlags {
    pub fn are_given(&self) -> bool {
        self.mutate || self.keep.is_some() || !self.corpus.is_empty()
    }

    /// A script that cannot be used is left out, with a warning.
    pub fn options(
        &self,
        any_javascript: bool,
        console: &Console,
    ) -> Result<Option<MutationOptions>, Refusal> {
        if !self.are_given() {
            return Ok(None);
        }
        let added_passes = console.passes.iter().map(|extra| extra.pass.name().to_owned()).collect();
        let mut options =
            MutationOptions { added_passes, keep: self.keep.clone(), ..MutationOptions::default() };
        if self.corpus.is_empty() {
            return Ok(Some(options));
        }
        for path in &self.prelude {
            options.prelude += &(read(path, any_javascript)? + "\n;\n");
        }
        let found = discovery::find(&self.corpus, &Exclusions::new(&[], &self.prelude)?)?;
        console.tell(&found.describe_skipped());
        let mut unusable = 0;
        for path in &found.programs {
            match read(path, any_javascript) {
                Ok(text) => options.corpus.push((path.display().to_string(), text)),
                Err(refusal) => {
                    unusable += 1;
                    if unusable <= MAX_WARNINGS {
                        let warning = format!("{} is left out: {}", path.display(), refusal.message);
                        console.tell(&diagnostic::warning(&warning));
                    }
                }
            }
        }
        if options.corpus.is_empty() {
            return Err(Refusal::usage("no script of the corpus can be used"));
        }
        console.tell(&format!(
            "using {} of the corpus's {} scripts\n",
            options.corpus.len(),
            found.programs.len()
        ));
        Ok(Some(options))
    }
}

fn read(path: &Path, any_javascript: bool) -> Result<String, Refusal> {
    let source = files::read(path)?;
    if is_bytecode(&source) {
        return Err(Refusal::usage("only JavaScript is mutated, and not bytecode"));
    }
    if !any_javascript {
        load(source.clone()).map_err(|error| Refusal::of_load(&source, error))?;
    }
    let text = syntax::embeddable(&source.text);
    silence_assertions(&text).ok_or_else(|| Refusal::new("syntax", format!("{} does not parse", source.name)))
}
