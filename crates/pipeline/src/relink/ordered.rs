//! One image linked in an order, and the proof that the order took.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};
use binary::{Binary, FuncId};
use host::files;
use layout::Format;

use crate::baseline::Image;
use crate::check::Failed;
use crate::link::LinkerKind;

/// Of the listed functions that have a section to themselves. The slack is for
/// aliases that lld's own orderings do not follow.
pub(super) const LEAST_APPLIED: f64 = 0.8;

pub(super) struct Ordered {
    pub linked: Binary,
    /// Its order, for lld.
    pub text: String,
    /// The order that a tool says it meant, which is a stricter test than the one read back.
    pub stated: Option<Vec<String>>,
    pub order_ms: Option<f64>,
}

impl Ordered {
    /// Leaves the order at `for_linker`, in the format of the image's linker. The link also gets
    /// `options`, and an order for gold ends with `gold_lines`.
    pub(super) fn link(
        image: &Image,
        order: &[FuncId],
        (options, gold_lines): (&[OsString], &str),
        for_linker: &Path,
        output: &Path,
    ) -> Result<Self> {
        let (binary, map, link) = (&image.binary, &image.map, image.link()?);
        // gold leaves such functions where they are, so `verify` must not look for them.
        let is_left = |id: &FuncId| {
            link.linker.kind == LinkerKind::Gold
                && image.sharing.functions.contains(&binary.function(*id).name)
        };
        let listed = Vec::from_iter(order.iter().copied().filter(|id| !is_left(id)));
        let text = layout::write_order(
            binary,
            if listed.is_empty() { order } else { &listed },
            Format::Lld,
        )
        .text;
        match link.linker.kind {
            LinkerKind::Lld => files::write_whole(for_linker, &text)?,
            LinkerKind::GnuLd => files::write_whole(for_linker, map.gnu_ld_script(binary, order)?)?,
            LinkerKind::Gold => {
                files::write_whole(for_linker, map.gold_order(binary, order)? + gold_lines)?
            }
        }
        link.replay(
            &[&link.linker.kind.order_options(for_linker), options].concat(),
            output,
        )?;
        Ok(Self {
            linked: Binary::open(output)?,
            text,
            stated: None,
            order_ms: None,
        })
    }

    /// Saves the order, and returns the share of it that `verify` finds.
    pub(super) fn save_and_prove(self, image: &Image, order_file: &Path) -> Result<f64> {
        files::write_whole(order_file, self.text)?;
        let order = (self.stated).map_or_else(|| layout::read_order(order_file), Ok)?;
        require_followed(image, &self.linked, &order)?;
        Ok(layout::verify(&self.linked, &order).share())
    }
}

/// `verify` has to guess which functions share a section, and here the link has told. Among the
/// others, each listed function must directly follow the one listed before it.
fn require_followed(image: &Image, linked: &Binary, order: &[String]) -> Result<()> {
    let can_move =
        |name: &str| matches!(linked.named(name), [_]) && !image.sharing.functions.contains(name);
    let movable: Vec<_> = linked
        .ids()
        .filter(|&id| can_move(&linked.function(id).name))
        .collect();
    let rank = |name: &String| movable.binary_search(linked.named(name).first()?).ok();
    let ranks: Vec<_> = order.iter().filter_map(rank).collect();
    let steps = ranks.len().saturating_sub(1);
    let followed = ranks
        .array_windows()
        .filter(|&&[before, after]| after == before + 1)
        .count();
    ensure!(
        followed as f64 >= LEAST_APPLIED * steps as f64,
        Failed(format!(
            "the linker followed only {followed} of the order's {steps} steps; if the link has a \
             linker script, let one pattern such as *(.text .text.*) take all the code"
        ))
    );
    Ok(())
}
