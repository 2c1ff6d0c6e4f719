//! The TTCN-3 support module, which is the same in every export. Its source is in `shared/`, with a file for each job.

/// The source files of the module, in order. The first one opens the module.
const PARTS: [&str; 11] = [
    include_str!("shared/port.ttcn"),
    include_str!("shared/state.ttcn"),
    include_str!("shared/stages.ttcn"),
    include_str!("shared/verdict.ttcn"),
    include_str!("shared/before.ttcn"),
    include_str!("shared/answer.ttcn"),
    include_str!("shared/events.ttcn"),
    include_str!("shared/read_back.ttcn"),
    include_str!("shared/restore.ttcn"),
    include_str!("shared/requests.ttcn"),
    include_str!("shared/values.ttcn"),
];

pub(super) fn text() -> String {
    PARTS.join("\n") + "\n}\n"
}

/// Every word in the module's code. A module that imports it must not define any of them again.
pub(super) fn words<'w>() -> impl Iterator<Item = &'w str> {
    let code = PARTS.iter().flat_map(|part| part.lines()).filter_map(|line| line.split("//").next());
    code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
}
