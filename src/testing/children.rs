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
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tempfile::TempDir;
use wait_timeout::ChildExt;

/// How often a wait looks at its stop flag.
pub const STOP_POLL: Duration = Duration::from_millis(50);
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
