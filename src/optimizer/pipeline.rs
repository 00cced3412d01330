//! The pass table, and the loop that runs it.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use super::{Cancelled, Context, Fault, Request, faults};
use crate::ir::Graph;

/// A transformation of a graph. It must leave one that [`verify`](crate::ir::verify) accepts.
pub trait Pass {
    /// As it is written on the command line and in reports.
    fn name(&self) -> &str;

    /// Transforms the graph, and gives whether it changed.
    fn run(&self, graph: &mut Graph, context: &Context) -> Result<bool, Cancelled>;
}

/// A row of [`PASSES`].
pub struct BuiltinPass {
    /// As it is written on the command line and in reports.
    pub name: &'static str,
    run: fn(&mut Graph, &Context) -> Result<bool, Cancelled>,
    /// Why it cannot be disabled, if it cannot.
    pub required: Option<&'static str>,
    /// The passes that must come before it, each with the reason.
    #[cfg_attr(not(feature = "internals"), expect(dead_code, reason = "a test checks the order"))]
    pub after: &'static [(&'static str, &'static str)],
}

impl Pass for BuiltinPass {
    fn name(&self) -> &str {
        self.name
    }

    fn run(&self, graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
        (self.run)(graph, context)
    }
}

/// The stage that makes the graph. It comes before every pass in the table.
pub const BUILD: &str = "build";

/// The built-in passes, in the order in which they run.
pub static PASSES: &[BuiltinPass] = &[
    BuiltinPass { name: "reoptimize", run: super::reoptimize::run, required: None, after: &[] },
    BuiltinPass {
        name: "relax-guards",
        run: super::relax_guards::run,
        required: None,
        after: &[("reoptimize", "a loop's own guard hides what it needs of the values that enter it")],
    },
    BuiltinPass {
        name: "thread",
        run: super::thread::run,
        required: Some("`ssa` follows its links"),
        after: &[("relax-guards", "each pass that removes reads would have to link the rest again")],
    },
    BuiltinPass {
        name: "ssa",
        run: super::ssa::run,
        required: Some("later passes follow values through phis, and not through variables"),
        after: &[
            ("relax-guards", "the frame-state tracker follows variables"),
            ("thread", "it follows the links"),
        ],
    },
    BuiltinPass {
        name: "peel-loops",
        run: super::peel_loops::run,
        required: None,
        after: &[("ssa", "it goes by what phis receive")],
    },
    BuiltinPass {
        name: "scalar-replacement",
        run: super::scalar_replacement::run,
        required: None,
        after: &[("peel-loops", "a phi is replaced only if every edge sends it a new thing")],
    },
    BuiltinPass {
        name: "float32",
        run: super::float32::run,
        required: None,
        after: &[("scalar-replacement", "it follows values through phis, and fields become those")],
    },
    BuiltinPass {
        name: "specialize-phis",
        run: super::specialize_phis::run,
        required: None,
        after: &[("float32", "a phi that could be float32 would otherwise become float64")],
    },
    BuiltinPass {
        name: "propagate-unbox",
        run: super::propagate_unbox::run,
        required: None,
        after: &[("specialize-phis", "that pass adds guards, and reads the loop's own as hints")],
    },
    BuiltinPass {
        name: "insert-conversions",
        run: super::insert_conversions::run,
        required: Some("the back end needs every operand in the right representation"),
        after: &[("specialize-phis", "an Upsilon converts to its phi's representation")],
    },
    BuiltinPass {
        name: "gvn",
        run: super::gvn::run,
        required: None,
        after: &[("insert-conversions", "guards on unboxed values are gone by then, so more is alike")],
    },
    BuiltinPass {
        name: "specialize-generics",
        run: super::specialize_generics::run,
        required: None,
        after: &[("gvn", "that is the last pass to narrow types")],
    },
    BuiltinPass {
        name: "licm",
        run: super::licm::run,
        required: None,
        after: &[("gvn", "a guard that repeats one outside the loop need not be hoisted")],
    },
    BuiltinPass {
        name: "range",
        run: super::range::run,
        required: None,
        after: &[
            ("gvn", "a bounds check and the loop's test must name one length"),
            ("licm", "a load whose bounds check is gone can no longer move"),
        ],
    },
    BuiltinPass {
        name: "dead-stores",
        run: super::dead_stores::run,
        required: None,
        after: &[("range", "a store must stay if a check after it may bail out")],
    },
    BuiltinPass {
        name: "dce",
        run: super::dce::run,
        required: None,
        after: &[("range", "that pass leaves dead operands and conversions behind")],
    },
    BuiltinPass {
        name: "pair-divisions",
        run: super::pair_divisions::run,
        required: None,
        after: &[("dce", "a division with two results can no longer be moved, folded or removed")],
    },
    BuiltinPass {
        name: "flush",
        run: super::flush::run,
        required: None,
        after: &[(
            "dce",
            "a dead phi needs no stores, and the passes before follow values only through phis",
        )],
    },
    BuiltinPass {
        name: "refcounts",
        run: super::refcounts::run,
        required: Some("without it the code would leak, and use what was freed"),
        after: &[("dce", "a dead use would keep a count for nothing")],
    },
];

/// A pass from outside the table, and where it goes.
#[derive(Clone)]
pub struct ExtraPass {
    /// `build`, a pass in the table, or an extra pass that is listed earlier.
    pub after: String,
    /// The pass itself.
    pub pass: Rc<dyn Pass>,
}

impl ExtraPass {
    /// Places `pass` right after the stage named `after`.
    pub fn new(after: &str, pass: impl Pass + 'static) -> ExtraPass {
        ExtraPass { after: after.to_owned(), pass: Rc::new(pass) }
    }
}

/// Which passes the optimizing compiler runs, and how to cancel it. The default runs every built-in pass.
#[derive(Clone, Default)]
pub struct CompilerOptions {
    /// The names of passes to leave out.
    pub disabled: Vec<String>,
    /// A mistake for the compiler to make on purpose, to see it caught.
    pub fault: Option<Fault>,
    /// Setting it, from any thread, makes a compilation give up soon.
    pub cancel: Option<Arc<AtomicBool>>,
    /// Passes to add. Those that follow the same stage run in this order.
    pub extra_passes: Vec<ExtraPass>,
}

/// Why [`CompilerOptions::check`] refused the options.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionsError {
    /// A pass to disable, or to run after, does not exist.
    #[error("there is no pass named `{name}`; the passes are {known}")]
    Unknown {
        /// The name that was given.
        name: String,
        /// The names that exist, with commas between them.
        known: String,
    },
    /// A pass to disable is one that later stages need.
    #[error("`{name}` cannot be disabled: {reason}")]
    Required {
        /// The pass.
        name: String,
        /// Why it is needed.
        reason: &'static str,
    },
    /// An extra pass has this name, which is taken.
    #[error("two passes are named `{0}`")]
    Duplicate(String),
}

impl CompilerOptions {
    /// Checks that every name means something. A compilation ignores those that do not.
    pub fn check(&self) -> Result<(), OptionsError> {
        let mut names: Vec<&str> = [BUILD].into_iter().chain(PASSES.iter().map(|pass| pass.name)).collect();
        let require_known = |names: &[&str], name: &str| match names.contains(&name) {
            true => Ok(()),
            false => Err(OptionsError::Unknown { name: name.to_owned(), known: names.join(", ") }),
        };
        for extra in &self.extra_passes {
            require_known(&names, &extra.after)?;
            if names.contains(&extra.pass.name()) {
                return Err(OptionsError::Duplicate(extra.pass.name().to_owned()));
            }
            names.push(extra.pass.name());
        }
        for name in &self.disabled {
            require_known(&names, name)?;
            if let Some(reason) = why_required(name) {
                return Err(OptionsError::Required { name: name.clone(), reason });
            }
        }
        Ok(())
    }

    /// The passes that run after `build`, in order.
    pub fn passes(&self) -> Vec<&dyn Pass> {
        let extras_after = |name: &str| -> Vec<&dyn Pass> {
            self.extra_passes
                .iter()
                .filter(|extra| extra.after == name)
                .map(|extra| &*extra.pass)
                .rev()
                .collect()
        };
        let mut pending: Vec<&dyn Pass> = PASSES.iter().rev().map(|pass| pass as &dyn Pass).collect();
        pending.extend(extras_after(BUILD));
        let mut passes: Vec<&dyn Pass> = Vec::new();
        while let Some(pass) = pending.pop() {
            if passes.iter().all(|earlier| earlier.name() != pass.name()) {
                pending.extend(extras_after(pass.name()));
                passes.push(pass);
            }
        }
        let disabled =
            |name: &str| self.disabled.iter().any(|off| off == name) && why_required(name).is_none();
        passes.retain(|pass| !disabled(pass.name()));
        passes
    }
}

fn why_required(name: &str) -> Option<&'static str> {
    if name == BUILD {
        return Some("it makes the graph");
    }
    PASSES.iter().find(|pass| pass.name == name)?.required
}

/// The graph as one pass left it.
#[non_exhaustive]
pub struct Stage<'a> {
    /// The name of the pass, or `build`.
    pub name: &'a str,
    /// Its result.
    pub graph: &'a Graph,
    /// Whether the pass said that it changed the graph.
    pub changed: bool,
    /// How long the pass took, without its validation.
    pub time: Duration,
}

/// Builds the graph and runs every pass. The observer sees each stage, and stops the compilation by
/// giving an error.
pub fn compile(
    request: &Request,
    options: &CompilerOptions,
    observer: impl FnMut(Stage) -> Result<(), Cancelled>,
) -> Result<Graph, Cancelled> {
    Built::new(request, options)?.optimize(observer)
}

/// A compilation whose passes are still to run.
pub(crate) struct Built<'a> {
    pub graph: Graph,
    pub inlinings: Vec<super::build::InliningDecision>,
    time: Duration,
    options: &'a CompilerOptions,
    context: Context<'a>,
}

impl<'a> Built<'a> {
    pub fn new(request: &'a Request, options: &'a CompilerOptions) -> Result<Built<'a>, Cancelled> {
        let context =
            Context { request: Some(request), fault: options.fault, cancel: options.cancel.as_deref() };
        context.poll()?;
        let start = Instant::now();
        let (mut graph, inlinings) = super::build::build(request, &context)?;
        faults::run_and_plant(BUILD, &mut graph, &context, |_| Ok(true))?;
        Ok(Built { graph, inlinings, time: start.elapsed(), options, context })
    }

    pub fn optimize(
        self,
        mut observer: impl FnMut(Stage) -> Result<(), Cancelled>,
    ) -> Result<Graph, Cancelled> {
        let Built { mut graph, time, options, context, .. } = self;
        observer(Stage { name: BUILD, graph: &graph, changed: true, time })?;
        for pass in options.passes() {
            context.poll()?;
            let start = Instant::now();
            let changed =
                faults::run_and_plant(pass.name(), &mut graph, &context, |graph| pass.run(graph, &context))?;
            observer(Stage { name: pass.name(), graph: &graph, changed, time: start.elapsed() })?;
        }
        Ok(graph)
    }
}
