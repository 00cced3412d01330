//! Decides whether a smaller program still shows the same bug, and not just some failure.

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::testing::checker::{Checked, Checker, Confirmed, Processes, is_alike};
use crate::testing::worker::CheckRequest;
use crate::testing::{FailureKind, Program, syntax};

/// What each attempt of one reduction is held to.
struct Target<'a> {
    original: &'a Confirmed,
    /// An edit may well make a loop endless, so this is a few times what the original takes.
    limit: Duration,
    /// Whether the failure shows in kept engines, which can then turn most edits down quickly.
    shows_when_kept: bool,
    /// What the program declares, and an engine's shell would stand in for if the declaration went.
    shadowed_globals: BTreeSet<String>,
}

impl Checker {
    /// The smallest program that it finds to have the same bug, and its failure. `go_on` is shown the
    /// smallest so far before each attempt.
    pub fn reduce(
        &mut self,
        program: &Program,
        original: &Confirmed,
        mut go_on: impl FnMut(&Program) -> bool,
    ) -> io::Result<(Program, Confirmed)> {
        let mut smallest = (program.clone(), original.clone());
        if !go_on(program) {
            return Ok(smallest);
        }
        let target = self.target(program, original)?;
        super::reduce(program, go_on, |candidate| {
            let Some(again) = self.same_bug(candidate, &target)? else { return Ok(false) };
            smallest = (candidate.clone(), again);
            Ok(true)
        })?;
        // An engine that broke on the way, or a stroke of bad luck, would have let a wrong edit through.
        if smallest.0 != *program && !self.setup.is_stopped() {
            let again = self.confirm(&smallest.0, &original.failure)?;
            if again.is_none() && !self.setup.is_stopped() {
                return Ok((program.clone(), original.clone()));
            }
        }
        Ok(smallest)
    }

    fn target<'a>(&mut self, program: &Program, original: &'a Confirmed) -> io::Result<Target<'a>> {
        let full_limit = self.setup.time_limit;
        let mut target =
            Target { original, limit: full_limit, shows_when_kept: false, shadowed_globals: BTreeSet::new() };
        if original.failure.kind == FailureKind::Hang {
            return Ok(target);
        }
        let start = Instant::now();
        self.fails_alike(program, &target, Processes::Fresh)?;
        let limit = full_limit.min(Duration::from_millis(100) + start.elapsed() * 3);
        if original.failure.engine.is_some() {
            let is_any_kept = self.engines.iter().chain(&self.against).any(|engine| engine.is_kept());
            target.shows_when_kept =
                is_any_kept && self.fails_alike(program, &target, Processes::Kept)?.is_some();
            target.shadowed_globals = self.shadowed_globals(program)?;
        }
        Ok(Target { limit, ..target })
    }

    fn shadowed_globals(&self, program: &Program) -> io::Result<BTreeSet<String>> {
        let names = syntax::names(program.text());
        let declared = json!(Vec::from_iter(names.declared.difference(&names.free)));
        let probe =
            format!("{declared}.forEach(function (name) {{ if (name in globalThis) print(name); }});");
        let mut shadowed = BTreeSet::new();
        for kept in self.engines.iter().chain(&self.against) {
            let output = kept.engine.run(&[&probe], self.setup.time_limit)?.into_output();
            shadowed.extend(output.lines().map(str::to_owned));
        }
        Ok(shadowed)
    }

    fn same_bug(&mut self, candidate: &Program, target: &Target) -> io::Result<Option<Confirmed>> {
        let Target { original, limit, shows_when_kept, shadowed_globals } = target;
        if !shadowed_globals.is_empty() && !syntax::names(candidate.text()).free.is_disjoint(shadowed_globals)
        {
            return Ok(None);
        }
        // Most edits lose the failure, and one stage's proof is enough to see that.
        if let Some(pass) = &original.failure.pass {
            let request = CheckRequest::new(candidate.clone(), *limit);
            let screening = self.worker.ask(&CheckRequest { only_stage: Some(pass.clone()), ..request })?;
            if !screening.failure.is_some_and(|failure| is_alike(&failure, &original.failure)) {
                return Ok(None);
            }
        }
        if *shows_when_kept && self.fails_alike(candidate, target, Processes::Kept)?.is_none() {
            return Ok(None);
        }
        let Some(checked) = self.fails_alike(candidate, target, Processes::Fresh)? else { return Ok(None) };
        let again = self.diagnose(candidate, &checked, *limit)?;
        Ok(again.filter(|again| again.diagnosis == original.diagnosis))
    }

    fn fails_alike(
        &mut self,
        program: &Program,
        target: &Target,
        processes: Processes,
    ) -> io::Result<Option<Checked>> {
        let wanted = &target.original.failure;
        let request = CheckRequest::new(program.clone(), target.limit);
        let request = CheckRequest { interpreter_only: wanted.engine.is_some(), ..request };
        let checked = if wanted.engine.is_some() {
            self.check(&request, target.limit, processes)?
        } else {
            Checked { summary: self.worker.ask(&request)?, tiers: Vec::new(), difference: None }
        };
        let is_the_same = checked.summary.failure.as_ref().is_some_and(|failure| is_alike(failure, wanted));
        Ok(is_the_same.then_some(checked))
    }
}
