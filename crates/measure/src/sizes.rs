//! The compressed size of a layout's code.

use anyhow::Result;
use binary::Binary;
use host::Steps;
use pipeline::Layout;

/// The bytes under gzip and under zstd, over all images.
pub fn compressed_sizes(layout: &Layout, steps: &Steps) -> Result<(u64, u64)> {
    let folder = steps.folder("compress", layout.folder());
    steps.once(&folder, &layout.digest, || {
        let (mut gzip, mut zstd) = (0, 0);
        for file in layout.files() {
            let binary = Binary::open(file)?;
            gzip += layout::gzip_size(binary.text());
            zstd += layout::zstd_size(binary.text());
        }
        Ok((gzip, zstd))
    })
}
