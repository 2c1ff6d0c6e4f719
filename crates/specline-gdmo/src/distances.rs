//! Which of several namesakes a file means: the nearest.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use specline_asn1::Nearness;
use specline_source::SourceFile;

use crate::Definitions;

/// How near files are: the same file, its twin of another extension, what either includes, then by a common path.
#[derive(Debug, Default)]
pub(crate) struct Neighbourhood {
    /// Steps along includes, between files without their extensions.
    hops: FxHashMap<PathBuf, FxHashMap<PathBuf, u64>>,
}

impl Neighbourhood {
    pub(crate) fn new(definitions: &Definitions) -> Self {
        let mut edges: FxHashMap<PathBuf, Vec<PathBuf>> = FxHashMap::default();
        for (source, _, file) in definitions.files.iter().filter(|(.., file)| !file.includes.is_empty()) {
            let included = file.includes.iter().map(|(name, _)| source.path().with_file_name(name).with_extension(""));
            edges.entry(source.path().with_extension("")).or_default().extend(included);
        }
        let reach = |start: &PathBuf| {
            let (mut hops, mut queue) = (FxHashMap::default(), VecDeque::from([(start, 0)]));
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

    pub(crate) fn are_twins(a: &SourceFile, b: &SourceFile) -> bool {
        a.path().parent() == b.path().parent() && a.path().file_stem() == b.path().file_stem()
    }
}

impl Nearness for Neighbourhood {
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
        // Editions are told apart by whole parts of their names, as in `m3100_2005_Types`.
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
