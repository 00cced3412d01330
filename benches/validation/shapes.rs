//! How the cost of a command grows with a program of one shape, at ten times the size.

use std::path::Path;
use std::process::{Command, Stdio};

use wait4::Wait4;

/// A function's body. `N` is the size, and each `<<text>>` is repeated that often, with its number for `#`.
struct Shape {
    name: &'static str,
    command: &'static str,
    size: usize,
    body: &'static str,
}

const fn shape(name: &'static str, command: &'static str, size: usize, body: &'static str) -> Shape {
    Shape { name, command, size, body }
}

/// This one is a script, and not a function.
const LOOPS_IN_A_ROW: &str = "loops in a row";

const SHAPES: &[Shape] = &[
    shape(
        "switch",
        "check",
        50,
        "var s = 0; for (var i = 0; i < Math.max(N / 20, 5); i++) \
        switch ((x * 31 + i) % N) { <<case #: s = (s + 7 * #) | 0; break;>> } return s;",
    ),
    shape(
        "switch that returns",
        "check",
        50,
        "switch ((x * 31) % N) { <<case #: return x + #;>> } return 0;",
    ),
    shape(
        "switch on strings",
        "check",
        50,
        "switch ('k' + ((x * 31) % N)) { <<case 'k#': return x + #;>> } return 0;",
    ),
    shape(
        "chain of ifs",
        "check",
        50,
        "var s = 0, k = (x * 31) % N; <<if (k === #) s = (x + 7 * #) | 0; else>> s = 1; return s;",
    ),
    shape("object literal", "check", 50, "var a = { <<p#: x + #,>> }; return a.p3;"),
    shape("added properties", "check", 50, "var a = {}; <<a.p# = x + #;>> return a.p3;"),
    shape("array literal", "check", 50, "var a = [ <<x + #,>> ]; return a[3];"),
    shape(
        "nested try",
        "check",
        50,
        "var s = 0; try { <<try { s = (s + #) | 0;>> if (x % 3 == 0) throw x; if (x % 3 == 1) return s; \
        <<} catch (e) { s ^= e; if (x & 1) throw e + 1; } finally { s = (s * 3) | 0; }>> } catch (e) { s += e; } return s;",
    ),
    shape("live locals", "check", 100, "<<var v# = x + #;>> var s = 0; <<s += v#;>> return s;"),
    shape(
        "live locals",
        "run",
        1000,
        "<<var v# = (x + #) | 0;>> var s = 0; for (var i = 0; i < 3; i++) { <<s = (s + v#) | 0;>> } return s;",
    ),
    shape("locals and guards", "run", 1000, "<<var v# = x + #;>> var s = 0; <<s += v#;>> return s;"),
    shape("locals and ifs", "run", 200, "<<var v# = x + #;>> var s = 0; <<if (x & 1) s ^= v#;>> return s;"),
    shape(
        "objects and calls",
        "run",
        200,
        "<<var v# = [x];>> var s = 0; <<s += String(v#).length;>> return s;",
    ),
    shape(
        "nested loops",
        "run",
        40,
        "var s = 0; <<for (var i# = 0; i# < 1; i#++) { s = (s + x) | 0;>> <<}>> return s;",
    ),
    shape(
        LOOPS_IN_A_ROW,
        "run",
        100,
        "var s = 0; <<for (var i = 0; i < 500; i++) s = (s + i * #) | 0;>> print(s);",
    ),
];

fn program(shape: &Shape, size: usize) -> String {
    let (mut body, template) = (String::new(), shape.body.replace('N', &size.to_string()));
    for piece in template.split(">>") {
        let (once, repeated) = piece.split_once("<<").unwrap_or((piece, ""));
        body += once;
        for index in (0..size).filter(|_| !repeated.is_empty()) {
            body += &(repeated.replace('#', &index.to_string()) + "\n");
        }
    }
    if shape.name == LOOPS_IN_A_ROW {
        return body;
    }
    format!(
        "function f(x) {{ {body} }}\nvar t = 0; for (var k = 0; k < 200; k++) t = (t + f(k)) | 0; print(t);"
    )
}

/// Processor time in milliseconds, and peak memory in MiB.
fn measure(shape: &Shape, size: usize) -> [f64; 2] {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("shape.js");
    std::fs::write(&path, program(shape, size)).expect("the target folder is writable");
    let mut command = Command::new(env!("CARGO_BIN_EXE_phidelity"));
    let child = command.arg(shape.command).arg(path).stdout(Stdio::null()).spawn().expect("phidelity starts");
    let ended = child.wait4().expect("it ends");
    assert!(ended.status.success(), "`{}` fails on {}", shape.command, shape.name);
    [
        (ended.rusage.utime + ended.rusage.stime).as_secs_f64() * 1e3,
        ended.rusage.maxrss as f64 / f64::from(1 << 20),
    ]
}

pub fn run() {
    const ROUNDS: usize = 3;
    println!("\nLong functions, best of {ROUNDS}");
    println!("{:>33}{:>8}{:>10}{:>8}{:>14}", "size", "ms", "ten times", "ratio", "memory ratio");
    for shape in SHAPES {
        let mut best = [[f64::INFINITY; 2]; 2];
        for _ in 0..ROUNDS {
            for (best, size) in best.iter_mut().zip([shape.size, 10 * shape.size]) {
                let [time, memory] = measure(shape, size);
                *best = [best[0].min(time), best[1].min(memory)];
            }
        }
        let ([small, large], Shape { name, command, size, .. }) = (best, shape);
        let (times, ratios) = ([small[0], large[0]], [large[0] / small[0], large[1] / small[1]]);
        println!(
            "{command:<6}{name:<21}{size:>6}{:>8.0}{:>10.0}{:>8.1}{:>14.1}",
            times[0], times[1], ratios[0], ratios[1]
        );
    }
}
