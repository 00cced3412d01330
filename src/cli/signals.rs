//! Ctrl-C and SIGTERM, for the commands that have children to end or a report to write.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::testing::children;

static IS_WATCHING: AtomicBool = AtomicBool::new(false);
static STOP: OnceLock<Arc<AtomicBool>> = OnceLock::new();
static RECEIVED: OnceLock<i32> = OnceLock::new();

/// From now on, a signal ends every child and removes every temporary file before it kills the process.
pub fn clean_up_on_signal() -> io::Result<()> {
    if IS_WATCHING.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    // Under `nohup` there is no terminal, and a hang-up must stay ignored.
    if io::stderr().is_terminal() {
        signals.add_signal(SIGHUP)?;
    }
    thread::spawn(move || {
        for signal in signals.forever() {
            match (RECEIVED.set(signal), STOP.get()) {
                (Ok(()), Some(stop)) => stop.store(true, Ordering::Relaxed),
                _ => die_of(signal),
            }
        }
    });
    Ok(())
}

/// From now on, the first signal only sets the flag.
pub fn stop_on_signal(stop: Arc<AtomicBool>) -> io::Result<()> {
    STOP.get_or_init(|| stop);
    clean_up_on_signal()
}

pub fn received() -> Option<i32> {
    RECEIVED.get().copied()
}

/// Ends the process as the signal would have, so that a shell script that runs it stops too.
pub fn die_of(signal: i32) {
    children::clean_up_for_exit();
    _ = signal_hook::low_level::emulate_default_handler(signal);
}
