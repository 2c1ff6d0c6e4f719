//! Measures how near two files are. When several files define a name, a reference means the nearest definition.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use specline_asn1::Nearness;
use specline_source::SourceFile;

use crate::Definitions;

/// The distances between files. From nearest to farthest, they are: the file itself; its twin, which differs only in
/// extension; the files that either of those includes; and all others, by how much of the path they share.
#[derive(Debug, Default)]
pub(crate) struct FileDistances {
    /// For each file, how many includes lead from it to each other file. Paths have no extensions here.
    hops: FxHashMap<PathBuf, FxHashMap<PathBuf, u64>>,
}

impl FileDistances {
    pub(crate) fn new(definitions: &Definitions) -> Self {
        let mut edges: FxHashMap<PathBuf, Vec<PathBuf>> = FxHashMap::default();
        for (source, _, file) in definitions.files.iter().filter(|(.., file)| !file.includes.is_empty()) {
            let included = file.includes.iter().map(|(name, _)| source.path().with_file_name(name).with_extension(""));
            edges.entry(source.path().with_extension("")).or_default().extend(included);
        }
        let reach = |start: &PathBuf| {
            let mut hops = FxHashMap::default();
            let mut queue = VecDeque::from([(start, 0)]);
            while let Some((stem, count)) = queue.pop_front() {
                if !hops.contains_key(stem) {
                    hops.insert(stem.clone(), count);
                    queue.extend(edges.get(stem).into_iter().flatten().map(|next| (next, count + 1)));
                }
            }
            (start.clone(), hops)
        };
        Self { hops: edges.keys().map(reach).collect() }
    }

    /// Whether two files differ at most in their extensions, as `m3100.gdmo` and `m3100.asn` do.
    pub(crate) fn are_twins(a: &SourceFile, b: &SourceFile) -> bool {
        a.path().parent() == b.path().parent() && a.path().file_stem() == b.path().file_stem()
    }
}

impl Nearness for FileDistances {
    fn distance(&self, from: &SourceFile, to: &SourceFile) -> u64 {
        const UNRELATED: u64 = 1 << 40;
        if Self::are_twins(from, to) {
            return u64::from(from.path() != to.path());
        }
        let (from, to) = (from.path().with_extension(""), to.path().with_extension(""));
        if let Some(hops) = self.hops.get(&from).and_then(|hops| hops.get(&to)) {
            return 1 + hops;
        }
        let (here, there) = (from.parent().unwrap_or(&from), to.parent().unwrap_or(&to));
        let shared = here.components().zip(there.components()).take_while(|(a, b)| a == b).count();
        let steps = here.components().count() + there.components().count() - 2 * shared;
        // Files of one edition tend to share the first parts of their names, as `m3100_2005_Types` and
        // `m3100_2005_Classes` do.
        let parts = |path: &Path| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .split(['_', '.', '-', ' '])
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let common = parts(&from).into_iter().zip(parts(&to)).take_while(|(a, b)| a == b).count();
        UNRELATED + 1000 * steps as u64 - common as u64
    }
}
