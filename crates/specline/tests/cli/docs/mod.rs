//! The README and docs/ against the product. Each page's blocks are run in order, in a scratch lab of its own.

mod editors;
mod page;
mod terminal;

use std::fs;

use clap::CommandFactory;
use itertools::Itertools;
use specline_cli::Cli;

use self::page::{Block, Page};
use self::terminal::Terminal;
use crate::harness::{example, workspace};

#[test]
#[ignore = "slow"]
fn every_example_does_what_its_page_says() {
    try_pages(Page::all(), false);
}

#[test]
#[ignore = "needs cargo-nextest, Titan, tclsh, tshark and ../shared"]
fn so_does_each_that_needs_another_tool() {
    try_pages(Page::all().into_iter().filter(|page| page.blocks.iter().any(Block::needs_tools)).collect(), true);
}

fn try_pages(pages: Vec<Page>, has_tools: bool) {
    let failures = std::thread::scope(|scope| {
        let tries = pages.iter().map(|page| scope.spawn(move || try_page(page, has_tools))).collect_vec();
        tries.into_iter().filter_map(|thread| thread.join().unwrap().err()).collect_vec()
    });
    assert!(pages.len() > 1 && failures.is_empty(), "{}", failures.join("\n\n"));
}

fn try_page(page: &Page, has_tools: bool) -> Result<(), String> {
    let mut terminal = Terminal::for_page(page);
    for (index, block) in page.blocks.iter().enumerate().filter(|(_, block)| has_tools || !block.needs_tools()) {
        try_block(&mut terminal, block, &page.blocks[..index], &page.blocks[index + 1..])
            .map_err(|why| format!("{}:{}: {why}", page.name, block.line))?;
    }
    Ok(())
}

fn try_block(terminal: &mut Terminal, block: &Block, earlier: &[Block], later: &[Block]) -> Result<(), String> {
    let Block { kind, file, text, .. } = block;
    let save = |terminal: &Terminal, usual: &'static str| {
        let path = file.as_deref().unwrap_or(usual);
        terminal.write(path, text);
        path
    };
    let stated_count = text.strip_prefix("-- ").and_then(|text| Some(text.split_once(" cases\n")?.0));
    match (kind.as_str(), file.as_deref(), stated_count) {
        ("sh" | "console", ..) => block.commands().iter().try_for_each(|command| terminal.follow(command)),
        ("plan", _, Some(count)) => {
            let path = save(terminal, "plans/example.plan");
            terminal.prints(&format!("specline count {path} 2>/dev/null"), count)?;
            terminal.ends(0, &format!("specline run {path} --out \"$(mktemp -d)\""))
        }
        ("plan" | "gdmo" | "python", Some(path), _)
            if later.iter().any(|block| block.is_shell() && block.text.contains(path)) =>
        {
            terminal.write(path, text);
            Ok(())
        }
        ("gdmo", Some(path), _) if later.first().is_some_and(|block| block.kind == "plan") => {
            terminal.write(path, text);
            terminal.ends(0, &format!("specline check {path}"))
        }
        ("inventory", Some(path), _) => {
            terminal.write(path, text);
            terminal
                .write("inventory.plan", &format!("USE \"gdmo\", \"{path}\" ON top AT EVERY INSTANCE GET objectClass"));
            terminal.ends(0, "specline count inventory.plan")
        }
        ("excerpt", Some(path), _) => {
            terminal.read(path).contains(text).then_some(()).ok_or(format!("this is not in {path}"))
        }
        ("rules", ..) => terminal.ends(0, &format!("specline verify {}", save(terminal, "plans/example.rules"))),
        ("trig", ..) => terminal.ends(0, &format!("specline run {}", save(terminal, "generated/example/example.trig"))),
        ("header", ..) => terminal.ends(0, &format!("specline check {}", save(terminal, "plans/example.header"))),
        ("toml", Some(path), _) => {
            terminal.write(path, &format!("{}\n{text}", terminal.read(path)));
            terminal.ends(0, &format!("specline check {path}"))
        }
        ("faults", ..) => {
            let run = |fault| terminal.ends(0, &format!("specline run plans/msi.plan --dry-run --fault '{fault}'"));
            text.lines().try_for_each(run)
        }
        ("rust", ..) => {
            terminal.ends(0, "specline expand plans/msi.plan")?;
            let generated = terminal.read("generated/msi/tests.rs");
            generated.contains(text).then_some(()).ok_or("this is not among the generated tests".into())
        }
        ("python", Some(path), _) => {
            terminal.write(path, &text.replace(r#"if request["op"] == "set""#, r#"if request.get("value", 2) != 2"#));
            terminal.ends(1, "specline run plans/msi.plan --target bench")?;
            terminal.write(path, text);
            terminal.ends(0, "specline ping bench && specline run plans/msi.plan --target bench")
        }
        ("jinja", ..) => {
            terminal.ends(0, &format!("specline export plans/msi.plan --template {}", save(terminal, "example.txt")))
        }
        ("text", ..) if earlier.last().is_some_and(|block| block.kind == "jinja") => {
            terminal.prints("specline export plans/msi.plan --template example.txt", &format!("{text}..."))
        }
        ("tcl", ..) => {
            terminal.write(
                "library.tcl",
                &format!("namespace eval lab {{ proc cmis args {{ puts \"sent $args\" }} }}\n{text}"),
            );
            let run = "specline export plans/msi.plan --to tcl --out msi.tcl 2>/dev/null && tclsh msi.tcl library.tcl";
            terminal.prints(&format!("{run} | grep -c '^sent set msiFp'"), "1008")
        }
        // A drawing is no example.
        ("" | "text", ..) if text.contains('►') => Ok(()),
        _ => Err(format!("nothing checks this block of kind `{kind}`")),
    }
}

#[test]
fn an_example_that_is_wrong_or_unchecked_is_caught() {
    for (text, why) in [
        ("```perl\nprint 1\n```", "nothing checks"),
        ("```\nspecline run\n```", "nothing checks"),
        ("- item\n\n  ~~~plan\n  T4SelectedReference\n  ~~~", "nothing checks"),
        ("```plan\n-- 6 cases\nT4SelectedReference\n```", "it printed"),
        ("```sh\nspecline run plans/none.plan\n```", "status 2"),
        ("```console\n$ specline check\n...: 1 error...\n```", "it printed"),
        ("```toml file=plans/lab.toml\n[targets.a]\nadress = ''\n```", "unknown field"),
    ] {
        let failure = try_page(&Page::new("page.md", text), false).unwrap_err();
        assert!(failure.contains(why), "{failure}");
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_to_every_page() {
    let pages = Page::all();
    for page in &pages {
        assert!(page.name == "README.md" || pages[0].text.contains(&format!("]({})", page.name)), "{}", page.name);
        let links = page.text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let own = workspace(&page.name);
            let path = match file.trim_start_matches("../") {
                "" => own,
                // The user may have changed the workspace's copy.
                users if matches!(users.split('/').next(), Some("gdmo" | "plans")) => example(users),
                _ => own.with_file_name(file),
            };
            let has_anchor = || Page::new(file, &fs::read_to_string(&path).unwrap()).anchors().contains(&anchor.into());
            assert!(path.exists() && (anchor.is_empty() || has_anchor()), "{}: {link}", page.name);
        }
    }
}

#[test]
fn every_verb_is_listed() {
    let page = fs::read_to_string(workspace("docs/commands.md")).unwrap();
    for verb in Cli::command().get_subcommands().filter(|verb| !verb.is_hide_set()) {
        assert!([' ', '`'].iter().any(|end| page.contains(&format!("`{verb}{end}"))), "{verb}");
    }
}
