//! Times FF1 in the `fpe` crate, and prints `NAME NANOSECONDS` for each case.

use std::hint::black_box;
use std::time::{Duration, Instant};

use aes::Aes128;
use fpe::ff1::{FF1, FlexibleNumeralString, NumeralString, Operations};

/// The key of NIST's first FF1 sample.
const KEY: [u8; 16] = 0x2b7e151628aed2a6abf7158809cf4f3c_u128.to_be_bytes();

/// Up to 18 decimal digits in one word, in place of the crate's vectors and big integers.
#[derive(Clone, Copy)]
struct Decimal {
    number: u64,
    length: usize,
    /// 10^length.
    modulus: u64,
}

impl Decimal {
    fn new(number: u64, length: usize) -> Self {
        let modulus = 10u64.pow(length as u32);
        Self { number, length, modulus }
    }

    /// With at most nine digits to a half, FF1's y has eight bytes.
    fn reduce(&self, y: impl Iterator<Item = u8>) -> u64 {
        y.fold(0, |sum, byte| sum << 8 | u64::from(byte)) % self.modulus
    }

    /// `sum` is below twice the modulus.
    fn with_sum(self, sum: u64) -> Self {
        let number = sum.min(sum.wrapping_sub(self.modulus));
        Self { number, ..self }
    }
}

/// The last `count` bytes of a word.
struct Tail {
    bytes: [u8; 8],
    count: usize,
}

impl AsRef<[u8]> for Tail {
    fn as_ref(&self) -> &[u8] {
        &self.bytes[8 - self.count..]
    }
}

impl NumeralString for Decimal {
    type Ops = Self;

    fn is_valid(&self, radix: u32) -> bool {
        radix == 10 && self.length <= 18 && self.number < self.modulus
    }

    fn numeral_count(&self) -> usize {
        self.length
    }

    fn split(&self) -> (Self, Self) {
        let low = Self::new(0, self.length - self.length / 2);
        let number = self.number % low.modulus;
        (Self::new(self.number / low.modulus, self.length / 2), Self { number, ..low })
    }

    fn concat(high: Self, low: Self) -> Self {
        Self {
            number: high.number * low.modulus + low.number,
            length: high.length + low.length,
            modulus: high.modulus * low.modulus,
        }
    }
}

impl Operations for Decimal {
    type Bytes = Tail;

    fn numeral_count(&self) -> usize {
        self.length
    }

    fn to_be_bytes(&self, _radix: u32, count: usize) -> Tail {
        Tail { bytes: self.number.to_be_bytes(), count }
    }

    fn add_mod_exp(self, y: impl Iterator<Item = u8>, _radix: u32, _length: usize) -> Self {
        self.with_sum(self.number + self.reduce(y))
    }

    fn sub_mod_exp(self, y: impl Iterator<Item = u8>, _radix: u32, _length: usize) -> Self {
        self.with_sum(self.number + self.modulus - self.reduce(y))
    }
}

fn shipped(number: u64, length: usize) -> FlexibleNumeralString {
    let digits = format!("{number:0length$}").into_bytes();
    digits.iter().map(|digit| u16::from(digit - b'0')).collect::<Vec<_>>().into()
}

/// The time for a value in the fastest of many passes, with the key and the inputs made beforehand.
fn time<T: NumeralString>(ff1: &FF1<Aes128>, length: usize, make: fn(u64, usize) -> T) -> f64 {
    let scatter = |i: u64| i.wrapping_mul(0x9e3779b97f4a7c15) % 10u64.pow(length as u32);
    let values: Vec<T> = (0..512).map(|i| make(scatter(i), length)).collect();
    let mut fastest = Duration::MAX;
    let first_start = Instant::now();
    while first_start.elapsed() < Duration::from_millis(150) {
        let start = Instant::now();
        for value in &values {
            black_box(ff1.encrypt(&[], black_box(value)).unwrap());
        }
        fastest = fastest.min(start.elapsed());
    }
    fastest.as_nanos() as f64 / values.len() as f64
}

fn check_nist_sample(ff1: &FF1<Aes128>) {
    let (plaintext, ciphertext) = (123456789, 2433477484);
    let as_shipped = ff1.encrypt(&[], &shipped(plaintext, 10)).unwrap();
    assert_eq!(Vec::from(as_shipped), Vec::from(shipped(ciphertext, 10)));
    assert_eq!(ff1.encrypt(&[], &Decimal::new(plaintext, 10)).unwrap().number, ciphertext);
    assert_eq!(ff1.decrypt(&[], &Decimal::new(ciphertext, 10)).unwrap().number, plaintext);
}

fn main() {
    let ff1 = FF1::<Aes128>::new(&KEY, 10).unwrap();
    check_nist_sample(&ff1);
    for length in [9, 16] {
        println!("shipped/{length} {}", time(&ff1, length, shipped));
        println!("tuned/{length} {}", time(&ff1, length, Decimal::new));
    }
}
