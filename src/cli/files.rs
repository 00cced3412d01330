//! Reads the files that a command is given, and writes the ones that it makes.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use super::diagnostic::{Refusal, Spot};
use crate::bytecode::{Function, Source};
use crate::testing::load;
use crate::testing::oracle::Refutation;

const MAX_FILE_BYTES: u64 = 256 << 20;

/// The file's name for messages, and its contents. `-` is standard input.
pub fn read_bytes(path: &Path) -> Result<(String, Vec<u8>), Refusal> {
    let is_input = path == Path::new("-");
    let name = if is_input { "<stdin>".to_owned() } else { path.display().to_string() };
    let mut bytes = Vec::new();
    let mut fill = |reader: &mut dyn Read| reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
    let length =
        if is_input { fill(&mut io::stdin()) } else { File::open(path).and_then(|mut file| fill(&mut file)) };
    if length.map_err(|error| Refusal::new("io", format!("cannot read {name}: {error}")))? as u64
        > MAX_FILE_BYTES
    {
        let message = format!("{name} is longer than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Refusal::new("limit", message));
    }
    Ok((name, bytes))
}

/// A byte order mark tells, and so do two ASCII characters that each have a zero byte. No script starts so.
fn looks_like_utf16(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..]
    )
}

pub fn read(path: &Path) -> Result<Rc<Source>, Refusal> {
    let (name, bytes) = read_bytes(path)?;
    if looks_like_utf16(&bytes) {
        let refusal = Refusal::new("encoding", format!("{name} is UTF-16, not UTF-8"));
        return Err(refusal.with_help("save the file as UTF-8"));
    }
    match String::from_utf8(bytes) {
        Ok(text) => Ok(Rc::new(Source { name, text })),
        Err(error) => {
            let offset = error.utf8_error().valid_up_to();
            let message =
                format!("{name} is not UTF-8: it has the byte {:#04x} here", error.as_bytes()[offset]);
            let shown = &error.as_bytes()[..error.as_bytes().len().min(offset + 200)];
            let source = Rc::new(Source { name, text: String::from_utf8_lossy(shown).into_owned() });
            let spot = Spot::of_span(&source, offset..offset);
            Err(Refusal::new("encoding", message).at(spot).with_help("save the file as UTF-8"))
        }
    }
}

/// Expected output, a list or settings. A byte order mark says which Unicode encoding it has.
pub fn read_text(path: &Path) -> Result<String, Refusal> {
    let (name, bytes) = read_bytes(path)?;
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        let refusal = Refusal::new("encoding", format!("{name} is not {}", encoding.name()));
        return Err(refusal.with_help("save the file as UTF-8"));
    }
    Ok(text.into_owned())
}

/// Every file is read and compiled before any runs.
pub fn load_scripts(paths: &[PathBuf]) -> Result<Vec<Rc<Function>>, Refusal> {
    let load_one =
        |source: Rc<Source>| load(source.clone()).map_err(|error| Refusal::of_load(&source, error));
    paths.iter().map(|path| read(path).and_then(load_one)).collect()
}

/// Makes the file's folder too.
pub fn write(path: &Path, contents: &str) -> Result<(), Refusal> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, contents));
    written.map_err(|error| Refusal::new("io", format!("cannot write {}: {error}", path.display())))
}

/// A script chooses its functions' names, so only their harmless characters go into a file's.
pub fn file_stem(function: &str, pass: &str) -> String {
    let harmless = |name: &str| -> String {
        name.chars()
            .filter(|character| character.is_ascii_alphanumeric() || "_-".contains(*character))
            .take(40)
            .collect()
    };
    format!("{}-{}", harmless(function), harmless(pass)).trim_start_matches('-').to_owned()
}

/// The name depends on the contents, so one finding never overwrites another.
pub fn save_refuted_graph(folder: &Path, refutation: &Refutation) -> Result<PathBuf, Refusal> {
    let digest = FxBuildHasher.hash_one(&refutation.ir) as u32;
    let path = folder.join(format!("{}-{digest:08x}.ir", file_stem(&refutation.function, &refutation.pass)));
    write(&path, &refutation.ir).map(|()| path)
}
