//! A small example of the API.

use specline_space::{Formula, Space, Tree};

#[test]
fn a_condition_removes_cases_from_a_product() {
    let mut tree = Tree::default();
    let slot = tree.leaf(3u8.into());
    let port = tree.leaf(4u8.into());
    let root = tree.product(vec![slot, port]);
    let forbidden = Formula::and([Formula::Picks(slot, vec![0..=0]), Formula::Picks(port, vec![2..=3])]);
    let space = Space::new(tree, root, vec![!forbidden]);
    assert_eq!(space.count(), Ok(10u8.into()));
}
