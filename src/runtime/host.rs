//! What a script can see of the outside: where it prints, the clock, and random numbers.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::time::{Instant, SystemTime};

use super::{Cause, Throw};

/// The most text that a realm captures.
pub const MAX_CAPTURED_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct HostOptions {
    /// Makes `Math.random` and the clock give the same sequence on every run.
    pub deterministic: bool,
    /// Keeps what is printed for [`Host::take_output`], instead of writing it to standard output.
    pub capture_output: bool,
}

pub struct Host {
    options: HostOptions,
    output: RefCell<String>,
    random_state: Cell<u32>,
    start: Instant,
    ticks: Cell<f64>,
}

impl Host {
    /// The deterministic generator is xorshift32 (13, 17, 5) from this seed, divided by 2³².
    pub const RANDOM_SEED: u32 = 0x2545_f491;
    /// The deterministic clock starts at this date, and each reading adds a millisecond.
    pub const EPOCH_MS: f64 = 1e12;

    pub(super) fn new(options: HostOptions) -> Host {
        let seed =
            if options.deterministic { Host::RANDOM_SEED } else { RandomState::new().hash_one(0) as u32 | 1 };
        let (output, ticks) = Default::default();
        Host { options, output, random_state: Cell::new(seed), start: Instant::now(), ticks }
    }

    pub fn print(&self, text: &str) -> Result<(), Throw> {
        if !self.options.capture_output {
            let written = io::stdout().write_all(text.as_bytes());
            return written.map_err(|error| match error.kind() {
                // Nobody is reading any more.
                io::ErrorKind::BrokenPipe => Throw::new(Cause::Interrupted),
                _ => Throw::refusal(format!("printing to a failed output ({error})")),
            });
        }
        let mut output = self.output.borrow_mut();
        if output.len() + text.len() > MAX_CAPTURED_BYTES {
            return Err(Throw::refusal(format!("more than {} MiB of output", MAX_CAPTURED_BYTES >> 20)));
        }
        output.push_str(text);
        Ok(())
    }

    /// Goes to standard error, unless the output is being captured.
    pub fn print_error(&self, text: &str) -> Result<(), Throw> {
        if self.options.capture_output {
            return self.print(text);
        }
        self.warn(text);
        Ok(())
    }

    /// A remark that is no part of what the script prints, and so is never captured.
    pub(super) fn warn(&self, text: &str) {
        if !self.options.capture_output {
            // There is nowhere left to report a failure.
            _ = io::stderr().write_all(text.as_bytes());
        }
    }

    /// What has been captured since the last time.
    pub fn take_output(&self) -> String {
        self.output.take()
    }

    pub fn random(&self) -> f64 {
        let mut state = self.random_state.get();
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.random_state.set(state);
        f64::from(state) / (f64::from(u32::MAX) + 1.0)
    }

    /// `performance.now()`.
    pub fn elapsed_ms(&self) -> f64 {
        if self.options.deterministic {
            self.ticks.update(|ticks| ticks + 1.0);
            return self.ticks.get();
        }
        self.start.elapsed().as_secs_f64() * 1e3
    }

    /// `Date.now()`.
    pub fn date_ms(&self) -> f64 {
        if self.options.deterministic {
            return Host::EPOCH_MS + self.elapsed_ms();
        }
        SystemTime::UNIX_EPOCH.elapsed().map_or(0.0, |since| since.as_millis() as f64)
    }
}
