//! The lock on a target.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use specline_lab::Target;

use crate::fixtures::*;

#[test]
fn the_lock_admits_one_at_a_time_and_names_a_holder_that_stays() {
    let folder = tempfile::tempdir().unwrap();
    let target = Target {
        lock_file: Some(folder.path().join("rack.lock")),
        ..target("address = 'cmip://localhost:1'").unwrap()
    };
    let inside = AtomicUsize::new(0);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let mut lock = target.lock();
                for _ in 0..50 {
                    let _turn = lock.take(&|| false).unwrap();
                    assert_eq!(inside.fetch_add(1, Ordering::SeqCst), 0);
                    thread::yield_now();
                    inside.fetch_sub(1, Ordering::SeqCst);
                }
            });
        }
    });
    let (turn, hasty) =
        (target.lock().take(&|| false).unwrap(), Target { lock_timeout: Duration::ZERO, ..target.clone() });
    let refusal = hasty.lock().take(&|| false).err().unwrap().message;
    assert!(refusal.starts_with(&format!("the target is locked: process {}", std::process::id())), "{refusal}");
    assert!(target.lock().take(&|| true).is_err());
    drop(turn);
    assert!(hasty.lock().take(&|| false).is_ok());
}
