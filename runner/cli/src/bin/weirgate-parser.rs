//! The worker of the `parse` step. As a program of its own, it adds nothing to an idle runner.

fn main() -> std::process::ExitCode {
    weirgate_parsers::worker::main()
}
