//! An engine that is kept running between programs, since starting it costs more than most programs do.
//!
//! It reads one program a line, runs it in a fresh realm, and answers with the transcript.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use super::script::{self, Embedding};
use super::{Family, OutsideEngine, Run, STARTUP_LIMIT};
use crate::testing::children::{self, Ending, MAX_OUTPUT_BYTES, Reply, Subprocess, TemporaryFolder};

/// Old realms and compiled code add up, and slow an engine down.
const DEFAULT_PROGRAMS_PER_PROCESS: usize = 500;

pub struct KeptEngine {
    pub engine: OutsideEngine,
    most_programs: usize,
    /// How many programs the current process is to run. It doubles from one process to the next, so that a
    /// short campaign sees some of them exit.
    quota: usize,
    process: Option<Process>,
}

struct Process {
    /// Dropping it closes the engine's input.
    programs: Option<Sender<String>>,
    answers: Receiver<String>,
    subprocess: Subprocess,
    /// Read up to the end of the last program's.
    errors: File,
    folder: TemporaryFolder,
    served: usize,
}

impl OutsideEngine {
    /// The most programs that one process should run: `wanted`, or 1 if the engine cannot be kept.
    pub fn programs_per_process(&self, wanted: Option<usize>) -> io::Result<usize> {
        // A wrapper may look at the script, and a file that is loaded first is not in a fresh realm.
        let is_plain_flag = |word: &String| {
            word.parse::<f64>().is_ok()
                || word.starts_with('-') && !word.contains('/') && !word.ends_with("js")
        };
        let is_plain = Family::of(&self.words[0]).is_some() && self.words[1..].iter().all(is_plain_flag);
        let wanted = wanted.unwrap_or(if is_plain { DEFAULT_PROGRAMS_PER_PROCESS } else { 1 });
        if wanted == 1 || self.embedding == Embedding::Inlined {
            return Ok(1);
        }
        let run = Process::start(self)?.run(self, "", STARTUP_LIMIT, true)?;
        Ok(if run.is_of_an_empty_program() { wanted } else { 1 })
    }
}

impl KeptEngine {
    pub fn new(engine: OutsideEngine, most_programs: usize) -> KeptEngine {
        KeptEngine { engine, most_programs, quota: 1, process: None }
    }

    pub fn is_kept(&self) -> bool {
        self.most_programs > 1
    }

    pub fn run(&mut self, program: &str, limit: Duration) -> io::Result<Run> {
        if !self.is_kept() {
            return self.engine.run(&[program], limit);
        }
        let mut process = match self.process.take() {
            Some(process) => process,
            None => {
                self.quota = self.most_programs.min(2 * self.quota);
                Process::start(&self.engine)?
            }
        };
        process.served += 1;
        let is_last = process.served == self.quota;
        // A short limit is for the program, and not for the engine's start.
        if process.served == 1 {
            let run = process.run(&self.engine, "", STARTUP_LIMIT, false)?;
            if !run.is_of_an_empty_program() {
                return Ok(run);
            }
        }
        let run = process.run(&self.engine, program, limit, is_last)?;
        if !is_last && matches!(run, Run::Finished(_)) {
            self.process = Some(process);
        }
        Ok(run)
    }
}

impl Process {
    fn start(engine: &OutsideEngine) -> io::Result<Process> {
        // Opened twice, so that reading does not move the place at which the engine writes.
        let log = tempfile::NamedTempFile::new()?;
        let (errors, written) = (log.reopen()?, log.into_file());
        let (mut subprocess, folder) = engine.start(&script::server(), |command| {
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(written)
        })?;
        let mut input = subprocess.input.take().expect("it is piped");
        let mut output = BufReader::new(subprocess.child.stdout.take().expect("it is piped"));
        let ((programs, requests), (replies, answers)) = (mpsc::channel::<String>(), mpsc::channel());
        // Either pipe can block for as long as the engine likes.
        thread::spawn(move || {
            for program in requests {
                _ = input.write_all(program.as_bytes());
                let Some(answer) = read_answer(&mut output) else { return };
                _ = replies.send(answer);
            }
            drop(input);
            _ = io::copy(&mut output, &mut io::sink());
        });
        Ok(Process { programs: Some(programs), answers, subprocess, errors, folder, served: 0 })
    }

    /// After the last program the engine is let exit, and that must go well too.
    fn run(
        &mut self,
        engine: &OutsideEngine,
        program: &str,
        limit: Duration,
        is_last: bool,
    ) -> io::Result<Run> {
        if let Some(programs) = &self.programs {
            _ = programs.send(script::literal(program) + "\n");
        }
        let output = match children::receive(&self.answers, limit, &engine.stop) {
            Reply::Received(output) => Some(output),
            Reply::Closed => None,
            Reply::TimedOut => return Ok(Run::TimedOut(limit)),
            Reply::Stopped => return Ok(Run::Stopped),
        };
        let mut status = ExitStatus::default();
        if is_last || output.is_none() {
            self.programs = None;
            match self.subprocess.wait(STARTUP_LIMIT, &engine.stop)? {
                Ending::Exited(exited) => status = exited,
                Ending::TimedOut => return Ok(Run::TimedOut(STARTUP_LIMIT)),
                Ending::Stopped => return Ok(Run::Stopped),
            }
        }
        let mut errors = Vec::new();
        (&self.errors).take(MAX_OUTPUT_BYTES).read_to_end(&mut errors)?;
        let (output, errors) = (output.unwrap_or_default(), String::from_utf8_lossy(&errors));
        Ok(engine.read_run(&[program], status, &output, &errors, &self.folder))
    }
}

/// All up to the line with the end marker, or `None` if the output ends first.
fn read_answer(output: &mut impl BufRead) -> Option<String> {
    let (mut output, mut bytes) = (output.take(MAX_OUTPUT_BYTES), Vec::new());
    while !bytes.trim_ascii_end().ends_with(script::END.as_bytes()) {
        if output.read_until(b'\n', &mut bytes).ok()? == 0 {
            return None;
        }
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
