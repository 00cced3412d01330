//! The `phidelity` command.

fn main() -> std::process::ExitCode {
    phidelity::main([])
}
