//! `--emit-smt`: writes each query to a file of its own, numbered in the order that they were asked.

use std::cell::{Cell, OnceCell};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::diagnostic::Refusal;
use super::files;
use crate::testing::oracle::QuerySink;

/// With no folder, it writes nothing.
pub struct QueryWriter {
    folder: Option<PathBuf>,
    count: Cell<usize>,
    failure: OnceCell<Refusal>,
}

impl QueryWriter {
    pub fn new(folder: Option<&Path>) -> Result<Rc<QueryWriter>, Refusal> {
        if let Some(folder) = folder {
            fs::create_dir_all(folder).map_err(|error| {
                Refusal::new("io", format!("cannot create {}: {error}", folder.display()))
            })?;
        }
        let folder = folder.map(Path::to_owned);
        Ok(Rc::new(QueryWriter { folder, count: Cell::new(0), failure: OnceCell::new() }))
    }

    pub fn sink(self: &Rc<Self>) -> Option<QuerySink> {
        let (writer, folder) = (self.clone(), self.folder.clone()?);
        Some(Rc::new(move |function, pass, queries| {
            for query in queries {
                writer.count.update(|count| count + 1);
                let name = format!("{:06}-{}.smt2", writer.count.get(), files::file_stem(function, pass));
                if let Err(refusal) = files::write(&folder.join(name), query) {
                    writer.failure.get_or_init(|| refusal);
                }
            }
        }))
    }

    /// The first write that failed. A folder that lacks a query must not pass for the whole proof.
    pub fn finish(&self) -> Result<(), Refusal> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}
