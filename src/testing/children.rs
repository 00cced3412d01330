//! Child processes and temporary folders that do not outlive this process.
//!
//! Each child leads a process group of its own. So Ctrl-C does not reach it, which would look like a
//! crash, and whatever it has started can be ended with it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Child, ChildStdin, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tempfile::TempDir;
use wait_timeout::ChildExt;

/// How often a wait looks at its stop flag.
const STOP_POLL: Duration = Duration::from_millis(50);
/// How long a child gets to end, once its input has closed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);
pub const MAX_OUTPUT_BYTES: u64 = 1 << 30;

/// What an exit that runs no destructors must clean up.
struct Live {
    groups: BTreeSet<u32>,
    folders: BTreeSet<PathBuf>,
}

static LIVE: Mutex<Live> = Mutex::new(Live { groups: BTreeSet::new(), folders: BTreeSet::new() });

fn live() -> MutexGuard<'static, Live> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn kill_group(leader: u32) {
    _ = killpg(Pid::from_raw(leader as i32), Signal::SIGKILL);
}

/// Ends every child and removes every folder. From then on, a thread that makes or drops one blocks, so
/// none can report the kill as a crash. The caller must end the process.
pub fn clean_up_for_exit() {
    let live = live();
    for &leader in &live.groups {
        kill_group(leader);
    }
    for folder in &live.folders {
        _ = fs::remove_dir_all(folder);
    }
    std::mem::forget(live);
}

pub fn exit(code: i32) -> ! {
    clean_up_for_exit();
    process::exit(code)
}

/// How a wait ended.
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    Stopped,
}

/// Dropping it ends the child, and all that the child has started.
pub struct Subprocess {
    pub child: Child,
    /// Kept apart, since waiting for a `Child` closes its input.
    pub input: Option<ChildStdin>,
}

impl Subprocess {
    pub fn start(command: &mut Command) -> io::Result<Subprocess> {
        let mut live = live();
        let mut child = command.process_group(0).spawn()?;
        live.groups.insert(child.id());
        Ok(Subprocess { input: child.stdin.take(), child })
    }

    pub fn wait(&mut self, limit: Duration, stop: &AtomicBool) -> io::Result<Ending> {
        let start = Instant::now();
        loop {
            let left = limit.saturating_sub(start.elapsed());
            if stop.load(Ordering::Relaxed) {
                return Ok(Ending::Stopped);
            }
            if let Some(status) = self.child.wait_timeout(left.min(STOP_POLL))? {
                return Ok(Ending::Exited(status));
            }
            if left.is_zero() {
                return Ok(Ending::TimedOut);
            }
        }
    }
}

impl Drop for Subprocess {
    fn drop(&mut self) {
        // A child of our own cleans up when its input closes, and an instrumented one writes its profile.
        if self.input.take().is_some() {
            _ = self.child.wait_timeout(EXIT_TIMEOUT);
        }
        kill_group(self.child.id());
        _ = self.child.wait();
        live().groups.remove(&self.child.id());
    }
}

pub enum Reply {
    Received(String),
    /// The child's output has ended.
    Closed,
    TimedOut,
    Stopped,
}

/// Waits for the thread that reads a child's answers.
pub fn receive(answers: &Receiver<String>, limit: Duration, stop: &AtomicBool) -> Reply {
    let start = Instant::now();
    while !stop.load(Ordering::Relaxed) {
        let left = limit.saturating_sub(start.elapsed());
        match answers.recv_timeout(left.min(STOP_POLL)) {
            Ok(answer) => return Reply::Received(answer),
            Err(RecvTimeoutError::Disconnected) => return Reply::Closed,
            Err(RecvTimeoutError::Timeout) if left.is_zero() => return Reply::TimedOut,
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
    Reply::Stopped
}

/// What two crashes share if they are one bug: the signal or exit code, and the message.
pub fn crash_signature(status: ExitStatus, errors: &str) -> String {
    const ALARMS: [&str; 5] = ["assert", "check failed", "fatal", "error", "panic"];
    let is_alarm = |line: &&str| ALARMS.iter().any(|alarm| line.to_lowercase().contains(alarm));
    let message =
        errors.lines().find(is_alarm).or(errors.lines().find(|line| line.contains(char::is_alphabetic)));
    let message = format!("{:.300}", message.unwrap_or_default().trim());
    // Addresses, process ids and values change from run to run. A line number follows a colon.
    let mut signature = format!("{} ", status.to_string().trim_end_matches(" (core dumped)"));
    for piece in message.split_inclusive(|letter: char| !letter.is_alphanumeric()) {
        let is_line_number =
            (signature.ends_with(':') || signature.ends_with("line ")) && !signature.contains(".js:");
        let is_number = piece.starts_with(|first: char| first.is_ascii_digit());
        signature += if is_number && !is_line_number { "_" } else { piece };
    }
    signature.trim_end().to_owned()
}

pub struct TemporaryFolder(TempDir);

impl TemporaryFolder {
    pub fn with_files(files: &[(&str, &str)]) -> io::Result<TemporaryFolder> {
        let mut live = live();
        let folder = tempfile::Builder::new().prefix("phidelity-").tempdir()?;
        for (name, contents) in files {
            fs::write(folder.path().join(name), contents)?;
        }
        live.folders.insert(folder.path().to_owned());
        Ok(TemporaryFolder(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(self.path());
        live().folders.remove(self.path());
    }
}

/// What a child process wrote to this file.
pub fn read_back(file: &mut File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn a_crash_keeps_its_signature_from_run_to_run() {
        let signature = |signal, errors| crash_signature(ExitStatus::from_raw(signal), errors);
        let first = signature(6, "a warning\n==17==ERROR: bad index 3 at 0x7f00 in heap.cpp:40");
        assert_eq!(first, signature(6, "==251==ERROR: bad index 12 at 0x55aa in heap.cpp:40"));
        assert_ne!(first, signature(6, "==17==ERROR: bad index 3 at 0x7f00 in heap.cpp:41"));
        assert_ne!(first, signature(6, "==17==ERROR: bad shape 3 at 0x7f00 in heap.cpp:40"));
        assert_ne!(first, signature(11, "==17==ERROR: bad index 3 at 0x7f00 in heap.cpp:40"));
    }
}
