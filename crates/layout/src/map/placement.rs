//! Finds a binary's functions in a map's units, and notices when the two are of different links.

use binary::{Binary, FuncId, LinkAddress};

use super::unit::Unit;

pub(super) fn functions_in(
    unit: &Unit,
    binary: &Binary,
) -> impl DoubleEndedIterator<Item = FuncId> + ExactSizeIterator + Clone + use<> {
    let count_before = |address| {
        (binary.functions()).partition_point(|function| LinkAddress(function.address) < address)
    };
    let (first, end) = (count_before(unit.address), count_before(unit.end()));
    binary.ids().take(end).skip(first)
}

/// The input section of each function of the main code section, as a number. An error says how
/// the map and the binary differ.
pub(super) fn homes(units: &[Unit], binary: &Binary) -> Result<Vec<usize>, String> {
    let units = main_code(units, binary);
    if units.is_empty() {
        return Err("the main code section has another address or size".to_owned());
    }
    let home = |id: FuncId| {
        let function = binary.function(id);
        let start = LinkAddress(function.address);
        let before = units.partition_point(|unit| unit.address <= start);
        // An empty function may stand at the very end of its section.
        (before.checked_sub(1))
            .filter(|&home| start < units[home].end().saturating_add((!function.sized).into()))
            .ok_or_else(|| format!("{} is in no input section", function.name))
    };
    if let Some(name) = units.iter().find_map(|unit| misplaced(unit, binary)) {
        return Err(format!("{name} has another address"));
    }
    let orderable = binary.ids().filter(|&id| binary.in_text(id));
    orderable.map(home).collect()
}

/// By rising address, and an empty unit before one that starts at the same place.
pub(super) fn main_code<'a>(units: &'a [Unit], binary: &Binary) -> Vec<&'a Unit> {
    let start = binary.address_at(binary.text_offset()).map(LinkAddress);
    let size = binary.text().len() as u64;
    let is_main = |unit: &&Unit| Some(unit.output.address) == start && unit.output.size == size;
    let mut units = Vec::from_iter(units.iter().filter(is_main));
    units.sort_by_key(|unit| (unit.address, unit.size));
    units
}

/// The unit's first symbol, if the binary has that function elsewhere and another one here. It
/// proves nothing that a name is merely missing: the link may have discarded local symbols.
fn misplaced<'a>(unit: &'a Unit, binary: &Binary) -> Option<&'a str> {
    let name = unit.first_symbol.as_deref()?;
    let here = binary.function(binary.containing(unit.address.0)?);
    let is_here = here.names().any(|own| own == name);
    (here.sized && !is_here && !binary.named(name).is_empty()).then_some(name)
}
