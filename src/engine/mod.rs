//! The embedding API: runs scripts in one realm, moving hot code up the tiers.

mod background;
mod compile;
mod events;
mod history;
mod hooks;
mod options;
mod report;
mod stage_checker;
mod tiering;

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::bytecode::{self, Function, Source};
use crate::frontend;
pub use crate::native::Forcing;
use crate::optimizer::OptionsError;
use crate::runtime::{self, Cause, Realm, Throw};
pub use options::{EngineOptions, Tier, Validation};
pub use report::{Failure, FunctionStats, Stats};
use tiering::Tiering;

internal_use! {
    events::{Event, EventKind},
    history::failed_guesses,
    hooks::Hooks,
    report::{CompilationRecord, StageRecord},
    stage_checker::TimedVerdict,
}

/// Runs scripts in one global scope. It stays on the thread that made it.
pub struct Engine {
    realm: Rc<Realm>,
    tiering: Rc<Tiering>,
    cancel: Arc<AtomicBool>,
}

/// Stops an engine from any thread, whether it is running or compiling.
#[derive(Clone)]
pub struct Interrupter {
    running: runtime::Interrupter,
    compiling: Arc<AtomicBool>,
}

impl Interrupter {
    /// The script ends with [`Failure::Interrupted`], and so does any later one.
    pub fn interrupt(&self) {
        self.running.interrupt();
        self.compiling.store(true, Ordering::Relaxed);
    }
}

impl Engine {
    /// Fails if the options name a pass that does not exist, or disable one that is required.
    pub fn new(options: EngineOptions) -> Result<Engine, OptionsError> {
        Engine::with_hooks(options, Rc::new(hooks::NoHooks))
    }

    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn with_hooks(
        mut options: EngineOptions,
        hooks: Rc<dyn Hooks>,
    ) -> Result<Engine, OptionsError> {
        options.optimizer.check()?;
        let cancel = options.optimizer.cancel.get_or_insert_default().clone();
        let host = runtime::HostOptions {
            deterministic: options.deterministic,
            capture_output: options.capture_output,
        };
        let tiering = Tiering::new(options, hooks);
        Ok(Engine { realm: Realm::new(host, tiering.clone()), tiering, cancel })
    }

    /// Runs JavaScript as a script. Scripts share their globals.
    pub fn run_source(&self, name: &str, text: &str) -> Result<(), Failure> {
        let source = Rc::new(Source { name: name.to_owned(), text: text.to_owned() });
        let script = frontend::compile(source).map_err(|error| Failure::Syntax(Box::new(error)))?;
        self.run(&script)
    }

    /// Runs bytecode as a script, if the verifier accepts it. Engines can share one script.
    pub fn run(&self, script: &Rc<Function>) -> Result<(), Failure> {
        bytecode::verify(script).map_err(|error| Failure::Invalid(error.to_string()))?;
        self.run_verified(script)
    }

    pub(crate) fn run_verified(&self, script: &Rc<Function>) -> Result<(), Failure> {
        runtime::with_big_stack(|| {
            let ending = self.realm.run_script(script.clone()).map(drop);
            ending.and(self.tiering.install_proved(true)).map_err(|throw| self.explain(&throw))
        })
    }

    fn explain(&self, throw: &Throw) -> Failure {
        let location = throw.location().cloned();
        match throw.cause() {
            Cause::Interrupted => self.tiering.take_stop().unwrap_or(Failure::Interrupted),
            Cause::Refused(feature) => Failure::Refused { feature: feature.clone(), location },
            Cause::Exception(value) => {
                let (name, text) = (self.realm.exception_name(value), self.realm.describe_exception(value));
                self.tiering.take_stop().unwrap_or(Failure::Exception { name, text, location })
            }
        }
    }

    /// A handle that stops this engine from another thread.
    pub fn interrupter(&self) -> Interrupter {
        Interrupter { running: self.realm.interrupter(), compiling: self.cancel.clone() }
    }

    /// What has been printed since the last time, under [`EngineOptions::capture_output`].
    pub fn take_output(&self) -> String {
        self.realm.host.take_output()
    }

    /// How many objects are alive. It is the same in every tier, because it first drops all profiles and
    /// compiled code. Any other engine on this thread must be as it was when this one was made.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn live_objects(&self) -> usize {
        self.realm.live_objects()
    }

    /// What the compiler and its code have done so far.
    pub fn stats(&self) -> Stats {
        self.tiering.stats(&self.realm)
    }

    /// Every compilation since the last time, oldest first, whether or not its code ran.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn take_compilations(&self) -> Vec<CompilationRecord> {
        self.tiering.compilations.take()
    }

    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn realm(&self) -> &Realm {
        &self.realm
    }
}
