//! One process's addresses, and the file and link address behind each.

use binary::{LinkAddress, RunAddress};
use layout::PAGE_BYTES;
use probe::Area;
use rangemap::RangeMap;

use crate::files::{FileId, Files};

#[derive(Clone, Default)]
pub(crate) struct Space {
    areas: RangeMap<RunAddress, FileId>,
    /// Each with the distance by which the loader moved it.
    images: RangeMap<RunAddress, (FileId, u64)>,
}

impl Space {
    pub(crate) fn add(&mut self, area: &Area, files: &mut Files) {
        if area.addresses.is_empty() {
            return;
        }
        let id = files.id(&area.name);
        self.areas.insert(area.addresses.clone(), id);
        let Some(anatomy) = files
            .image(id)
            .filter(|_| area.is_code)
            .map(|it| &it.anatomy)
        else {
            return;
        };
        let mut code = anatomy.segments.iter().filter(|it| it.is_code);
        if let Some(segment) = code.find(|it| area.offset < it.offsets.end) {
            let linked = area.offset.0.wrapping_add(segment.shift());
            let (moved_by, span) = (
                area.addresses.start.0.wrapping_sub(linked),
                anatomy.addresses(),
            );
            let start =
                RunAddress((span.start.0 - span.start.0 % PAGE_BYTES).wrapping_add(moved_by));
            let end = RunAddress(
                span.end
                    .0
                    .wrapping_add(moved_by)
                    .wrapping_add(PAGE_BYTES - 1)
                    & !(PAGE_BYTES - 1),
            );
            if start < end {
                self.images.insert(start..end, (id, moved_by));
            }
        }
    }

    /// There is a link address only in an image.
    pub(crate) fn locate(
        &self,
        address: RunAddress,
        files: &mut Files,
    ) -> (FileId, Option<LinkAddress>) {
        let area = self
            .areas
            .get(&address)
            .copied()
            .unwrap_or_else(|| files.id("".as_ref()));
        let in_image = self.images.get(&address).and_then(|&(id, moved_by)| {
            let linked = LinkAddress(address.0.wrapping_sub(moved_by));
            // Its zeros are in no file. Anything else took its place after it was unloaded.
            let is_zeros = files.image(id)?.anatomy.file_offset(linked).is_none()
                && !files[area].path.is_absolute();
            (id == area || is_zeros).then_some((id, Some(linked)))
        });
        in_image.unwrap_or((area, None))
    }
}
