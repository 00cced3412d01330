//! Stops a run that is out of time, or that goes on for far longer than the interpreter's did.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Weak};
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

#[derive(Clone)]
pub struct Watchdog {
    state: Arc<Mutex<State>>,
}

/// A watchdog's state, for as long as a clone of it lives, and when its time runs out.
type Charge = (Weak<Mutex<State>>, Option<Instant>);

/// One thread serves every watchdog, since a check can take less time than a new thread does.
static CHARGES: LazyLock<Sender<Charge>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || patrol(&receiver));
    sender
});

fn patrol(arrivals: &Receiver<Charge>) {
    while let Ok(first) = arrivals.recv() {
        let mut charges = vec![first];
        while !charges.is_empty() {
            thread::sleep(TICK);
            charges.extend(arrivals.try_iter());
            charges.retain(|(state, deadline)| {
                let is_late = deadline.is_some_and(|deadline| Instant::now() >= deadline);
                state.upgrade().inspect(|state| lock(state).tick(is_late)).is_some()
            });
        }
    }
}

impl Watchdog {
    pub fn start(time_limit: Option<Duration>) -> Watchdog {
        let (state, deadline) =
            (Arc::default(), time_limit.and_then(|limit| Instant::now().checked_add(limit)));
        CHARGES.send((Arc::downgrade(&state), deadline)).expect("the patrol never ends");
        Watchdog { state }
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
        if self.expiry.is_some() {
            self.interrupter.iter().for_each(Interrupter::interrupt);
        }
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().expect("nothing panics while it holds the state")
}
