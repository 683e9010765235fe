use layout::Format;
use profile::Call;
use rand::{RngCore, SeedableRng};

use crate::project::{Project, ids};

/// From a page boundary: `a` is on page 0, `b` on pages 0 to 2 with `inner` inside it, `main` on 3.
const PAGES: &str = "
.macro function name, size
.globl \\name
.type \\name,@function
.size \\name, \\size
\\name: .fill \\size, 1, 0xc3
.endm
.p2align 12
function a, 96
.type inner,@function
.set inner, b + 10
.size inner, 5000
function b, 12192
function main, 10
";

#[test]
fn footprint_and_locality_match_a_count_by_hand() {
    let binary = Project::with(&[("a.s", PAGES)]).link(Format::Lld, "a.s");
    let first = binary.file_offset(ids(&binary, "a")[0]) / 4096;
    let footprint = layout::footprint(&binary, &ids(&binary, "main a b inner"), 4096);
    assert_eq!(footprint.curve, [1, 2, 4, 4]);
    assert_eq!(footprint.pages, [first, first + 1, first + 2, first + 3]);
    assert_eq!((footprint.area, footprint.least_area), (11, 1 + 1 + 4 + 4));
    assert_eq!(footprint.area_ratio(), 1.1);
    assert_eq!(layout::footprint(&binary, &[], 4096).area_ratio(), 1.0);

    let ends = ids(&binary, "b main");
    let call = |offset, count| Call {
        caller: ends[0],
        callee: ends[1],
        offset,
        count,
    };
    let calls = [call(Some(12_000), 6), call(Some(0), 1), call(None, 1)];
    assert_eq!(layout::call_locality(&binary, &calls, 4096), Some(0.75));
    assert_eq!(layout::call_locality(&binary, &calls, 6096), Some(0.875));
    assert_eq!(layout::call_locality(&binary, &[], 4096), None);
}

#[test]
fn only_zstd_sees_a_repeat_beyond_gzips_window() {
    let mut noise = vec![0; 50_000];
    rand_chacha::ChaCha8Rng::seed_from_u64(0).fill_bytes(&mut noise);
    let twice = noise.repeat(2);
    assert!((100_000..101_000).contains(&layout::gzip_size(&twice)));
    assert!((50_000..51_000).contains(&layout::zstd_size(&twice)));
    assert!(layout::gzip_size(&noise[..1000].repeat(100)) < 2000);
}
