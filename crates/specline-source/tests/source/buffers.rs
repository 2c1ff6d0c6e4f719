//! Buffers that stand in front of the disk.

use std::fs;
use std::path::Path;

use specline_source::{Buffers, Disk, Sources};

/// The files under a folder, relative to it.
fn listing(sources: &dyn Sources, folder: &Path) -> Vec<String> {
    let relative = |path: &Path| specline_source::paths::spelled(path.strip_prefix(folder).unwrap());
    sources.files_under(folder).into_iter().map(|path| relative(&path.unwrap())).collect()
}

#[test]
fn a_buffer_replaces_one_file() {
    let folder = tempfile::tempdir().unwrap();
    let [edited, other] = ["a.plan", "b.plan"].map(|name| folder.path().join(name));
    fs::write(&edited, "saved").unwrap();
    fs::write(&other, "other").unwrap();
    let mut buffers = Buffers::default();
    buffers.insert(&edited, "unsaved");

    assert_eq!(buffers.read(&edited).unwrap().text(), "unsaved");
    assert_eq!(buffers.read(&folder.path().join("./a.plan")).unwrap().text(), "unsaved");
    assert_eq!(buffers.read(&other).unwrap().text(), "other");
    assert_eq!(Disk.read(&edited).unwrap().text(), "saved");
    assert_eq!(listing(&buffers, folder.path()), ["a.plan", "b.plan"]);
}

#[test]
fn a_buffer_adds_a_file_to_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.asn"), "").unwrap();
    fs::write(folder.path().join("c.asn"), "").unwrap();
    let added = folder.path().join("b.asn");
    let mut buffers = Buffers::default();
    buffers.insert(&added, "new");
    buffers.insert(&folder.path().join(".hidden.asn"), "");

    assert!(buffers.exists(&added) && buffers.is_file(&added) && !buffers.is_folder(&added));
    assert!(!Disk.exists(&added));
    assert_eq!(listing(&buffers, folder.path()), ["a.asn", "b.asn", "c.asn"]);
}

#[test]
fn a_buffer_makes_its_folders() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("gdmo");
    let mut buffers = Buffers::default();
    buffers.insert(&folder.join("vendor/a.asn"), "new");

    assert!(buffers.exists(&folder) && buffers.is_folder(&folder) && !buffers.is_file(&folder));
    assert!(!buffers.exists(&root.path().join("gd")));
    assert_eq!(listing(&buffers, &folder), ["vendor/a.asn"]);
    assert!(buffers.read(&folder.join("b.asn")).unwrap_err().message.ends_with("there is no such file"));
}
