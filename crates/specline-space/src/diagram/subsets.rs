//! Counting and numbering the subsets of a given size.

use crate::int::Int;

/// `C(n, k + 1)`, from `ways = C(n, k)`.
pub(super) fn one_more(ways: &Int, n: &Int, k: usize) -> Int {
    (ways * &(n - &k.into())).div_rem(&(k + 1).into()).0
}

fn binomial(n: &Int, k: usize) -> Int {
    (0..k).fold(Int::ONE, |ways, taken| one_more(&ways, n, taken))
}

/// The subset at `rank` among the `total` subsets of `size` members of `0..n`, in lexicographic order.
///
/// Each member is given by its *room*: how much it could increase and still leave values for the members after it. For
/// example, the subset {0, 2} of `0..4` has the rooms 2 and 1.
pub(super) fn rooms(n: &Int, size: usize, total: &Int, rank: &Int) -> Vec<Int> {
    // Counted from the end, the rank is a sum of C(room + k - 1, k) for k = size down to 1, each as large as fits.
    let mut rest = (total - rank).previous();
    let mut top = n.clone();
    let mut ways = total.clone();
    let mut rooms = Vec::with_capacity(size);
    for k in (1..=size).rev() {
        // Here `ways` is C(top, k), which is too large. First lower `top` one by one, which is cheap. If the answer is
        // far away, bisect.
        for _ in 0..8 * k {
            if ways <= rest {
                break;
            }
            ways = (&ways * &(&top - &k.into())).div_rem(&top).0;
            top = top.previous();
        }
        if ways > rest {
            let mut fits = Int::from(k - 1);
            while fits.next() < top {
                let middle = fits.midpoint(&top);
                if binomial(&middle, k) <= rest { fits = middle } else { top = middle }
            }
            ways = binomial(&fits, k);
            top = fits;
        }
        let room = &top - &(k - 1).into();
        rest = &rest - &ways;
        ways = if room.is_zero() { Int::ONE } else { (&ways * &k.into()).div_rem(&room).0 };
        rooms.push(room);
    }
    rooms
}
