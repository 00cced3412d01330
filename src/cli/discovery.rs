//! Finds the programs under the files and folders that a command is given.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path, PathBuf};

use glob::{MatchOptions, Pattern};
use walkdir::WalkDir;

use super::diagnostic::Refusal;
use super::report::counted;

const MAX_SKIPPED_LISTED: usize = 6;

#[derive(Default)]
pub struct Exclusions {
    patterns: Vec<Pattern>,
    /// Files that have another job, such as preludes.
    files: BTreeSet<PathBuf>,
}

impl Exclusions {
    /// A glob matches the end of a path, in whole names.
    pub fn new<'a>(
        globs: &[String],
        files: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Exclusions, Refusal> {
        let mut patterns = Vec::new();
        for glob in globs {
            let end = glob.trim_start_matches("./").trim_end_matches('/');
            let pattern =
                Pattern::new(&if end.starts_with('/') { end.to_owned() } else { format!("**/{end}") });
            patterns.push(
                pattern.map_err(|error| Refusal::usage(format!("`{glob}` is no glob: {}", error.msg)))?,
            );
        }
        Ok(Exclusions { patterns, files: files.into_iter().map(|file| identity(file)).collect() })
    }

    fn match_glob(&self, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
        self.patterns.iter().any(|pattern| pattern.matches_with(&path.to_string_lossy(), options))
    }
}

/// The same for every spelling of a file's path.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

#[derive(Default)]
pub struct Found {
    /// In order of name, and each once.
    pub programs: Vec<PathBuf>,
    /// What is under the folders and might have been meant as a program.
    pub skipped: Vec<PathBuf>,
}

/// A file that is named is a program whatever it is called.
pub fn find(paths: &[PathBuf], exclusions: &Exclusions) -> Result<Found, Refusal> {
    let mut found = Found::default();
    for path in paths {
        if path == Path::new("-") {
            return Err(Refusal::usage("standard input cannot be one of several programs: name a file"));
        }
        let before = found.programs.len();
        let has_excluded = found.walk(path, exclusions)?;
        if found.programs.len() == before && !has_excluded {
            return Err(Refusal::usage(format!("there is no .js or .bc file under {}", path.display())));
        }
    }
    let expected_outputs: BTreeSet<PathBuf> =
        found.programs.iter().map(|path| path.with_extension("")).collect();
    found
        .skipped
        .retain(|path| !(has_extension(path, "out") && expected_outputs.contains(&path.with_extension(""))));
    let mut seen = BTreeSet::new();
    found.programs.retain(|path| seen.insert(identity(path)));
    if found.programs.is_empty() {
        return Err(Refusal::usage("every program is excluded, or is a prelude"));
    }
    Ok(found)
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

impl Found {
    /// Says whether anything was excluded.
    fn walk(&mut self, root: &Path, exclusions: &Exclusions) -> Result<bool, Refusal> {
        let mut has_excluded = false;
        let mut entries = WalkDir::new(root).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry
                .map_err(|error| Refusal::new("io", format!("cannot read {}: {error}", root.display())))?;
            let (path, name, is_named) = (entry.path(), entry.file_name(), entry.depth() == 0);
            if is_named && path.is_dir() {
                continue;
            }
            let is_hidden =
                !is_named && (name.as_encoded_bytes().starts_with(b".") || name == "node_modules");
            let is_excluded = exclusions.match_glob(path) || exclusions.files.contains(&identity(path));
            has_excluded |= is_excluded;
            if entry.file_type().is_dir() {
                if is_hidden || is_excluded {
                    entries.skip_current_dir();
                }
            } else if !is_hidden && !is_excluded {
                // A broken link is refused when it is read. A pipe would block.
                let is_readable = path.is_file() || !path.exists();
                if is_named || is_readable && (has_extension(path, "js") || has_extension(path, "bc")) {
                    self.programs.push(entry.into_path());
                } else if name != super::test::SETTINGS_FILE {
                    self.skipped.push(entry.into_path());
                }
            }
        }
        Ok(has_excluded)
    }

    /// One line, with an example of each sort of file.
    pub fn describe_skipped(&self) -> String {
        if self.skipped.is_empty() {
            return String::new();
        }
        let mut by_extension: BTreeMap<_, Vec<&PathBuf>> = BTreeMap::new();
        for path in &self.skipped {
            by_extension.entry((path.extension(), path.is_dir())).or_default().push(path);
        }
        let mut examples = Vec::new();
        for paths in by_extension.values().take(MAX_SKIPPED_LISTED) {
            let what = if paths[0].is_dir() { " (a link to a folder)" } else { "" };
            let more = if paths.len() > 1 {
                format!(" and {} more like it", paths.len() - 1)
            } else {
                String::new()
            };
            examples.push(format!("{}{what}{more}", paths[0].display()));
        }
        if by_extension.len() > MAX_SKIPPED_LISTED {
            examples.push("and others".to_owned());
        }
        format!("skipped {}: {}\n", counted(self.skipped.len(), "other file"), examples.join(", "))
    }
}
