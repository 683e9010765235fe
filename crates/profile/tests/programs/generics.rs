//! Hundreds of generic instances, of which a quarter run. Instances of one function have the same
//! code and callees: they differ only in a constant's address, and in what leads to them.

use std::collections::BTreeMap;
use std::hint::black_box;

#[derive(Debug, Default, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Tag<const N: usize>(u64);

macro_rules! work {
    ($seed:expr, $($factor:literal)*) => {{
        let mut state = $seed ^ black_box(std::any::type_name::<T>()).len() as u64;
        $(state = black_box(state.wrapping_mul($factor).rotate_left(7));)*
        state
    }};
}

#[inline(never)]
fn inner<T>(seed: u64) -> u64 {
    work!(seed, 3 5 7 9 11 13 15 17 19 21 23 25)
}

#[inline(never)]
fn outer<T>(seed: u64) -> u64 {
    work!(inner::<T>(seed), 27 29 31 33)
}

trait Job: Sync {
    fn run(&self, seed: u64) -> u64;
    fn run_from_table(&self, seed: u64) -> u64;
}

impl<T: Sync> Job for Option<T> {
    fn run(&self, seed: u64) -> u64 {
        work!(seed, 35 37 39 41 43 45 47 49 51 53 55 57)
    }

    fn run_from_table(&self, seed: u64) -> u64 {
        work!(seed, 59 61 63 65 67 69 71 73 75 77 79 81)
    }
}

#[inline(never)]
fn through_vtable<T: Sync + 'static>(seed: u64) -> u64 {
    let job: Box<dyn Job> = Box::new(None::<T>);
    black_box(job).run(seed)
}

#[inline(never)]
fn through_library<T: Default + Ord + Clone + std::fmt::Debug>(seed: u64) -> u64 {
    let mut items = vec![T::default(); seed as usize % 5 + 2];
    items.sort();
    let counts: BTreeMap<_, _> = items.into_iter().zip(0..seed).collect();
    format!("{counts:?}").len() as u64
}

macro_rules! for_tags {
    ($($n:literal)*) => {
        static JOBS: &[&dyn Job] = &[$(&None::<Tag<{ $n + 100 }>>),*];

        fn run_some(choice: usize, mut seed: u64) -> u64 {
            $(if $n % 4 == black_box(choice) {
                seed = through_vtable::<Tag<$n>>(outer::<Tag<$n>>(seed));
            })*
            for job in black_box(JOBS).iter().skip(choice).step_by(4) {
                seed = job.run_from_table(seed);
            }
            seed
        }
    };
}

for_tags!(10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41);

fn main() {
    let choice = std::env::args().count();
    let library: [fn(u64) -> u64; 3] =
        [through_library::<Tag<1>>, through_library::<Tag<2>>, through_library::<Tag<3>>];
    println!("{}", black_box(library)[choice % 3](run_some(choice, 1) % 9 + 1));
}
