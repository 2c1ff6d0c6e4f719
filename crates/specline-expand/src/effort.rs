//! The option `--effort`.

use clap::Args;
use specline_plan::Effort;

/// How hard to look for a small covering suite.
#[derive(Args, Clone, Copy)]
pub struct EffortOption {
    /// How hard to search for a small covering suite: low, default, high, or a number of steps
    #[arg(long, value_parser = effort, default_value = "default")]
    pub effort: Effort,
}

fn effort(text: &str) -> Result<Effort, &'static str> {
    match text {
        "low" => Ok(Effort::Low),
        "default" => Ok(Effort::Default),
        "high" => Ok(Effort::High),
        steps => steps.parse().map(Effort::Steps).map_err(|_| "write low, default, high, or a number of steps"),
    }
}
