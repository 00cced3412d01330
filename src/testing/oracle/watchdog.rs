//! Stops a run that is out of time, or that goes on for far longer than the interpreter's did.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use crate::engine::Interrupter;

const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expiry {
    TimeLimit,
    Patience,
}

#[derive(Default)]
struct State {
    interrupter: Option<Interrupter>,
    /// Counted down in ticks and not read off the clock, so a suspended process does not use it up.
    patience: Option<Duration>,
    paused: bool,
    expiry: Option<Expiry>,
}

/// Its thread ends when the last clone is dropped.
#[derive(Clone)]
pub struct Watchdog {
    state: Arc<Mutex<State>>,
    _alive: mpsc::Sender<()>,
}

impl Watchdog {
    pub fn start(time_limit: Option<Duration>) -> Watchdog {
        let (alive, dropped) = mpsc::channel();
        let watchdog = Watchdog { state: Arc::default(), _alive: alive };
        let (state, start) = (watchdog.state.clone(), Instant::now());
        thread::spawn(move || {
            while dropped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let mut state = lock(&state);
                state.tick(time_limit.is_some_and(|limit| start.elapsed() >= limit));
                if state.expiry.is_some() {
                    state.interrupter.iter().for_each(Interrupter::interrupt);
                }
            }
        });
        watchdog
    }

    /// Turns to a new engine.
    pub fn watch(&self, interrupter: Interrupter, patience: Option<Duration>) {
        let mut state = lock(&self.state);
        *state = State { interrupter: Some(interrupter), patience, ..State::default() };
    }

    /// Compiling and proving take no patience. The time limit runs on.
    pub fn pause(&self, paused: bool) {
        lock(&self.state).paused = paused;
    }

    pub fn expiry(&self) -> Option<Expiry> {
        lock(&self.state).expiry
    }
}

impl State {
    fn tick(&mut self, is_late: bool) {
        if !self.paused {
            self.patience = self.patience.map(|left| left.saturating_sub(TICK));
        }
        let is_impatient = self.patience == Some(Duration::ZERO);
        self.expiry =
            self.expiry.or(is_late.then_some(Expiry::TimeLimit)).or(is_impatient.then_some(Expiry::Patience));
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().expect("nothing panics while it holds the state")
}
