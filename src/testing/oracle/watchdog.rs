//! Interrupts a run at its time limit, and makes a slow run start to count its work.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Weak};
use std::thread;
use std::time::{Duration, Instant};

use crate::engine::{Engine, Interrupter};
use crate::runtime;

const TICK: Duration = Duration::from_millis(10);

#[derive(Default)]
struct State {
    deadline: Option<Instant>,
    timed_out: bool,
    engine: Option<Interrupter>,
    /// How much longer the realm runs before it starts to count its work.
    until_counting: Option<(Duration, runtime::Interrupter)>,
    is_compiling: bool,
}

#[derive(Clone)]
pub struct Watchdog(Arc<Mutex<State>>);

/// One thread serves every watchdog, since a check can take less time than a new thread does.
static TIMER: LazyLock<Sender<Weak<Mutex<State>>>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || tick_all(&receiver));
    sender
});

/// Ticks each watchdog until it is dropped, and sleeps while there is none.
fn tick_all(arrivals: &Receiver<Weak<Mutex<State>>>) {
    while let Ok(first) = arrivals.recv() {
        let mut states = vec![first];
        while !states.is_empty() {
            thread::sleep(TICK);
            states.extend(arrivals.try_iter());
            states.retain(|state| state.strong_count() > 0);
            for state in states.iter().filter_map(Weak::upgrade) {
                lock(&state).tick();
            }
        }
    }
}

impl Watchdog {
    pub fn start(time_limit: Option<Duration>) -> Watchdog {
        let deadline = time_limit.and_then(|limit| Instant::now().checked_add(limit));
        let state = Arc::new(Mutex::new(State { deadline, ..State::default() }));
        TIMER.send(Arc::downgrade(&state)).expect("the timer's thread never ends");
        Watchdog(state)
    }

    /// Forgets any earlier engine. The time limit runs on.
    pub fn watch(&self, engine: &Engine) {
        let mut state = lock(&self.0);
        *state = State { deadline: state.deadline, engine: Some(engine.interrupter()), ..State::default() };
    }

    /// The delay leaves out the time spent compiling and proving.
    pub fn count_work_after(&self, delay: Duration, engine: &Engine) {
        lock(&self.0).until_counting = Some((delay, engine.realm().interrupter()));
    }

    pub fn set_compiling(&self, is_compiling: bool) {
        lock(&self.0).is_compiling = is_compiling;
    }

    pub fn timed_out(&self) -> bool {
        lock(&self.0).timed_out
    }
}

impl State {
    fn tick(&mut self) {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            self.timed_out = true;
            if let Some(engine) = &self.engine {
                engine.interrupt();
            }
        }
        if let Some((left, realm)) = &mut self.until_counting
            && !self.is_compiling
        {
            *left = left.saturating_sub(TICK);
            if left.is_zero() {
                realm.start_counting_work();
            }
        }
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().expect("nothing panics while it holds the state")
}
