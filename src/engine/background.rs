//! Proves machine code on another thread, while the script goes on in the interpreter.
//!
//! A graph belongs to its thread, so the other one is sent the text of an `.ir` file. It answers only whether
//! that is proved. Anything else is worked out again on the engine's thread, where it can be reported.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::time::{Duration, Instant};

use super::{CompilationRecord, EngineOptions};
use crate::ir::text::{parse_with_code, print_without_comments};
use crate::native::Unit;
use crate::runtime::{self, Code};
use crate::validator::{CodeValidator, Verdict};

/// With this many, the other thread has work for as long as the engine's thread takes to make a proof itself.
const MAX_WAITING: usize = 3;

/// A compilation whose graph is proved, and whose code is not yet.
pub struct Waiting {
    pub code: Rc<Code>,
    pub unit: Rc<Unit>,
    pub serial: u32,
    pub record: CompilationRecord,
}

pub struct BackgroundProver {
    texts: Sender<String>,
    /// For each text in turn: how long its proof took, if it has one.
    answers: Receiver<Option<Duration>>,
    waiting: VecDeque<Waiting>,
}

impl BackgroundProver {
    /// `None` if no thread can be had.
    pub fn start(options: &EngineOptions) -> Option<BackgroundProver> {
        let ((texts, inbox), (outbox, answers)) = (mpsc::channel::<String>(), mpsc::channel());
        let (budget, cancel) = (options.budget, options.optimizer.cancel.clone());
        let work = move || {
            for text in inbox {
                let (start, mut validator) = (Instant::now(), CodeValidator::new(budget));
                if let Some(flag) = &cancel {
                    validator.cancel_on(flag.clone());
                }
                _ = outbox.send(is_proved(&validator, &text).then(|| start.elapsed()));
            }
        };
        std::thread::Builder::new().spawn(|| runtime::with_big_stack(work)).ok()?;
        Some(BackgroundProver { texts, answers, waiting: VecDeque::new() })
    }

    pub fn has_room(&self) -> bool {
        self.waiting.len() < MAX_WAITING
    }

    pub fn is_proving(&self, code: &Rc<Code>) -> bool {
        self.waiting.iter().any(|other| Rc::ptr_eq(&other.code, code))
    }

    pub fn submit(&mut self, waiting: Waiting) {
        // If the thread has gone, so has its end of `answers`, which is then noticed.
        _ = self.texts.send(print_without_comments(waiting.unit.graph(), &waiting.unit.machine_code()));
        self.waiting.push_back(waiting);
    }

    /// The oldest compilation, once it has its answer.
    pub fn take(&mut self, blocks: bool) -> Option<(Waiting, Option<Duration>)> {
        self.waiting.front()?;
        let answer = match self.answers.try_recv() {
            Ok(answer) => answer,
            Err(TryRecvError::Empty) if !blocks => return None,
            Err(_) => self.answers.recv().ok().flatten(),
        };
        Some((self.waiting.pop_front()?, answer))
    }
}

fn is_proved(validator: &CodeValidator, text: &str) -> bool {
    let Ok((parsed, Some(code))) = parse_with_code(text) else { return false };
    matches!(validator.validate(&parsed.graph, &code), Verdict::Proved { assumes } if assumes.is_empty())
}
