//! The engines that are known by name, and what each can be asked.

use std::path::Path;

#[derive(Debug)]
pub struct Family {
    names: &'static [&'static str],
    /// Turns the JIT off.
    pub interpreter_flag: &'static str,
    pub compilation_log: Option<CompilationLog>,
}

/// A line of output for each function that the engine compiles.
#[derive(Debug)]
pub struct CompilationLog {
    pub flag: &'static str,
    line_start: &'static str,
    /// What comes before the function's name.
    name_marker: &'static str,
    /// From the lowest: each tier's name, and what a line about it has.
    pub tiers: &'static [(&'static str, &'static str)],
}

const FAMILIES: &[Family] = &[
    Family {
        names: &["jsc"],
        interpreter_flag: "--useJIT=false",
        compilation_log: Some(CompilationLog {
            flag: "--reportCompileTimes=true",
            line_start: "Optimized ",
            name_marker: "Optimized ",
            tiers: &[("Baseline", " using Baseline"), ("DFG", " using DFG"), ("FTL", " using FTL")],
        }),
    },
    Family {
        names: &["node", "nodejs"],
        interpreter_flag: "--jitless",
        compilation_log: Some(CompilationLog {
            flag: "--trace-opt",
            line_start: "[completed ",
            name_marker: "<JSFunction ",
            tiers: &[("Maglev", "(target MAGLEV"), ("TurboFan", "(target TURBOFAN")],
        }),
    },
    // A release build of SpiderMonkey logs nothing.
    Family { names: &["js"], interpreter_flag: "--no-jit-backend", compilation_log: None },
];

impl Family {
    /// A version may follow the name, as in `js102`.
    pub fn of(executable: &str) -> Option<&'static Family> {
        let name = Path::new(executable).file_name()?.to_str()?;
        let name = name.trim_end_matches(|last: char| last.is_ascii_digit());
        FAMILIES.iter().find(|family| family.names.contains(&name))
    }
}

impl CompilationLog {
    pub fn is_entry(&self, line: &str) -> bool {
        line.starts_with(self.line_start)
    }

    /// The tiers that compiled a function of the program, and not only the harness or the engine's own.
    pub fn tiers_reached<'a>(
        &self,
        lines: impl Iterator<Item = &'a str>,
        scripts: &[&str],
    ) -> Vec<&'static str> {
        let is_of_the_program = |line: &&str| {
            let rest = line.split_once(self.name_marker).map_or("", |(_, rest)| rest);
            // Top-level code and anonymous functions have an empty name here.
            let name = rest.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter)).next();
            let name = name.unwrap_or_default();
            // After a dot it is likely a built-in that the engine has written in JavaScript.
            let has_name =
                |script: &&str| script.match_indices(name).any(|(at, _)| !script[..at].ends_with('.'));
            scripts.iter().any(has_name)
        };
        let entries: Vec<&str> = lines.filter(|line| self.is_entry(line)).collect();
        let is_reached = |marker: &str| {
            entries.iter().copied().filter(|line| line.contains(marker)).any(|line| is_of_the_program(&line))
        };
        self.tiers.iter().filter(|(_, marker)| is_reached(marker)).map(|(name, _)| *name).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tiers(engine: &str, log: &str) -> Vec<&'static str> {
        let format = Family::of(engine).unwrap().compilation_log.as_ref().unwrap();
        format.tiers_reached(log.lines(), &["function hot() { [].map(hot); }"])
    }

    #[test]
    fn only_the_programs_own_functions_count() {
        let log =
            "Optimized <global>#AO39Nk:[0x7f66, LLIntGlobal, 43] using Baseline with Baseline into 2304 bytes
Optimized hot#DmbaZ2:[0x7f66, NoneFunctionCall, 102] using DFG with DFG into 352 bytes
Optimized map#CPBdlN:[0x7f66, NoneFunctionCall, 108] using FTL with FTL into 1376 bytes
Optimized phidelityPrint#DkX3LS:[0x7f66, NoneFunctionCall, 91] using FTL with FTL into 2304 bytes";
        assert_eq!(tiers("/usr/bin/jsc", log), ["Baseline", "DFG"]);
        let log =
            "[compiling method 0x1491 <JSFunction hot (sfi = 0xeada)> (target MAGLEV), mode: Concurrent]
[completed compiling 0x1491 <JSFunction hot (sfi = 0xeada)> (target TURBOFAN) - took 0.006, 5.918, 0.005 ms]";
        assert_eq!(tiers("node", log), ["TurboFan"]);
    }
}
