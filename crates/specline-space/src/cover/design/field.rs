//! Arithmetic in finite fields, using tables of powers and logarithms.

/// The field of `order` elements. An element is a polynomial with coefficients modulo `prime`, stored as a number whose
/// digits in that base are the coefficients.
pub(super) struct Field {
    pub(super) order: u32,
    prime: u32,
    /// The powers of a generator. They are listed twice, so that a sum of two logarithms is a valid index.
    powers: Vec<u32>,
    /// The exponent of each element other than 0.
    logarithms: Vec<u32>,
}

impl Field {
    /// The smallest field with at least so many elements.
    pub(super) fn at_least(size: u32) -> Field {
        (size.max(2)..).find_map(Field::new).expect("there is always a larger prime")
    }

    /// `None` unless the order is a power of a prime.
    pub(super) fn new(order: u32) -> Option<Field> {
        let prime = (2..=order).find(|&divisor| order.is_multiple_of(divisor))?;
        if prime.pow(order.ilog(prime)) != order {
            return None;
        }
        let mut field = Field { order, prime, powers: Vec::new(), logarithms: vec![0; order as usize] };
        // Multiplying by x shifts the digits up by one. Each unit that overflows the top digit is replaced by the
        // element `rest`. Try each `rest` until one makes x a generator.
        let top = order / prime;
        let cycle = |rest: u32| {
            let times_x = |&element: &u32| {
                let overflow = if order == prime {
                    element * rest % prime
                } else {
                    (0..element / top).fold(0, |sum, _| field.add(sum, rest))
                };
                Some(field.add(element % top * prime, overflow))
            };
            let powers: Vec<u32> = std::iter::successors(Some(1), times_x).take(order as usize).collect();
            (powers[1..].iter().position(|&power| power == 1) == Some(order as usize - 2)).then_some(powers)
        };
        let powers = &(1..order).find_map(cycle)?[..order as usize - 1];
        for (exponent, &power) in (0..).zip(powers) {
            field.logarithms[power as usize] = exponent;
        }
        field.powers = powers.repeat(2);
        Some(field)
    }

    #[inline]
    pub(super) fn add(&self, mut a: u32, mut b: u32) -> u32 {
        if self.prime == 2 {
            return a ^ b;
        }
        if self.prime == self.order {
            return if a + b >= self.order { a + b - self.order } else { a + b };
        }
        let mut sum = 0;
        let mut place = 1;
        while a + b > 0 {
            sum += (a % self.prime + b % self.prime) % self.prime * place;
            a /= self.prime;
            b /= self.prime;
            place *= self.prime;
        }
        sum
    }

    #[inline]
    pub(super) fn multiply(&self, a: u32, b: u32) -> u32 {
        if a == 0 || b == 0 {
            0
        } else {
            self.powers[(self.logarithms[a as usize] + self.logarithms[b as usize]) as usize]
        }
    }

    #[inline]
    pub(super) fn negate(&self, a: u32) -> u32 {
        self.multiply(a, self.prime - 1)
    }

    #[inline]
    pub(super) fn dot(&self, a: &[u32], b: &[u32]) -> u32 {
        a.iter().zip(b).fold(0, |sum, (&a, &b)| self.add(sum, self.multiply(a, b)))
    }
}
