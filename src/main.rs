//! The `phidelity` command.

fn main() -> std::process::ExitCode {
    phidelity::cli::main([])
}
