//! The installed command, which works in the current folder.

fn main() -> std::process::ExitCode {
    specline_cli::main()
}
