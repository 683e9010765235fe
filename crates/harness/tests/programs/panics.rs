use std::hint::black_box;

#[inline(never)]
fn fragile(round: u32, breaks: u32) -> u32 {
    assert!(round != breaks, "broke at {}", round);
    black_box(round % 7)
}

#[inline(never)]
fn sum_up(breaks: u32) -> u32 {
    black_box((1..3_000_000).map(|round| fragile(round, breaks)).sum())
}

fn main() {
    let breaks = std::env::args().nth(1).unwrap().parse().unwrap();
    println!("{:?}", std::panic::catch_unwind(|| sum_up(breaks)).ok());
}
