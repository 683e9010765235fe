//! `order_for_compression`, judged by a real compressor.

mod support;

use std::io::Write;

use bp::{Config, check};
use flate2::Compression;
use flate2::write::GzEncoder;
use proptest::collection::vec;
use proptest::prelude::*;
use support::{inputs, oracle};

fn order(contents: &[Vec<u8>]) -> Vec<u32> {
    let contents = Vec::from_iter(contents.iter().map(Vec::as_slice));
    bp::order_for_compression(&contents, &Config::default()).unwrap()
}

fn gzip_size(contents: &[Vec<u8>], order: &[u32]) -> usize {
    check::permutation(contents.len(), order).unwrap();
    let bytes = Vec::from_iter(
        order
            .iter()
            .flat_map(|&item| &contents[item as usize])
            .copied(),
    );
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(6));
    encoder.write_all(&bytes).unwrap();
    encoder.finish().unwrap().len()
}

proptest! {
    #![proptest_config(support::seeded())]

    #[test]
    fn any_contents_give_a_permutation(contents in vec(vec(0..3_u8, 0..20), 0..60)) {
        check::permutation(contents.len(), &order(&contents))?;
    }
}

#[test]
fn gzip_gains_more_than_from_llvms_order() {
    let contents = inputs::similar_contents(4000, 24, 0);
    let llvms = oracle::llvm_order(&inputs::gram_graph(&contents)).order;
    let [ours, llvms, input] = [order(&contents), llvms, Vec::from_iter(0..4000)]
        .map(|order| gzip_size(&contents, &order));
    assert!(
        ours < llvms && ours < input * 2 / 3,
        "{ours}, {llvms}, {input}"
    );
}

#[test]
fn a_flood_of_copies_is_split_into_its_kinds() {
    let contents = Vec::from_iter((0..50_000).map(|item| vec![1 + u8::from(item % 3 == 0); 9]));
    let order = order(&contents);
    let kinds = order.chunk_by(|&a, &b| contents[a as usize] == contents[b as usize]);
    assert_eq!(kinds.count(), 2);
}
