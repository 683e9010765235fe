//! Has BOLT lay out the blocks of each function, and move away those that never ran.
//!
//! It first tries to write all the code again in the place of the old, so that the file hardly
//! grows. Failing that, it appends a copy of the functions that ran.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use binary::{Anatomy, Binary, Hint, Outline, SpareHeader};
use host::{files, tools};
use layout::Format;
use profile::Run;
use serde::{Deserialize, Serialize};

use super::bolt::{Bolt, fdata_for, order_in};
use super::levers::{Planning, Prepared};
use super::ordered::{LEAST_APPLIED, Ordered};
use crate::baseline::{Image, Layout};
use crate::check::Failed;
use crate::link::LinkerKind;
use crate::placed::Placed;

const OPTIONS: &[&str] = &[
    "--reorder-blocks=ext-tsp",
    "--reorder-functions=user",
    "--split-functions",
    "--split-all-cold",
    "--split-eh",
    // Without the padding that these spare, the new code would not fit where the old was.
    "--no-huge-pages",
    "--hot-text=false",
    "--align-text=64",
    "--align-functions=16",
    // It would hold the command line, with this machine's paths.
    "--bolt-info=false",
];
const IN_PLACE: &[&str] = &["--use-old-text", "--lite=false"];
/// What BOLT needs for each byte of code that it writes again.
const MEMORY_PER_BYTE: u64 = 170;

/// How the blocks of a layout are laid out.
pub struct BlockLayout<'a> {
    pub bolt: &'a Bolt,
    pub planning: Planning,
}

/// What BOLT made of an image.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Rewriting {
    /// Those whose blocks it laid out by their counts.
    pub functions: u64,
    /// Those that ran and that it kept as they were, since it could not follow their jumps or counts.
    pub functions_kept: u64,
    /// Why the new code did not take the place of the old, if it did not.
    pub appended_since: Option<String>,
    pub survives_gnu_strip: bool,
    /// Whether it gave some source files the numbers of others, as it does in GCC's DWARF 5.
    pub confuses_source_files: bool,
}

/// The files that BOLT reads.
struct Handed {
    input: PathBuf,
    fdata: PathBuf,
    order: PathBuf,
    spare: Option<SpareHeader>,
}

impl Rewriting {
    /// Of an image that a [`BlockLayout`] has laid out.
    pub fn of(layout: &Layout, image: usize) -> Result<Self> {
        Ok(serde_json::from_slice(&fs::read(findings(
            &layout.placed,
            image,
        ))?)?)
    }
}

fn findings(placed: &Placed, image: usize) -> PathBuf {
    placed.step.join(format!("rewriting-{image}.json"))
}

impl BlockLayout<'_> {
    /// Of the layout that `optimize --blocks` makes.
    pub const NAME: &'static str = catalog::Strategy::BLOCKS.name;

    /// Writes the image's file with all its symbols, and leaves BOLT's log beside it.
    pub(super) fn rewrite(
        &self,
        image: &Image,
        training: &[Run],
        placed: &Placed,
        index: usize,
    ) -> Result<Ordered> {
        let (output, scratch) = (&placed.files[index], &placed.step);
        require_rewritable(image)?;
        let mut planning = self.planning.clone();
        planning.options.splits_functions = true;
        let mut prepared = Prepared::new(&planning, image, training, placed.levers(index))?;
        let input = scratch.join("with-relocations");
        prepared.link(|options, gold_lines| {
            let (mut options, order) = (options.to_vec(), scratch.join("gold-order"));
            if !gold_lines.is_empty() {
                files::write_whole(&order, gold_lines)?;
                options.extend(LinkerKind::Gold.order_options(&order));
            }
            image.write_with_relocations(&options, &input)
        })?;
        let handed = Handed {
            spare: SpareHeader::of(&input),
            fdata: scratch.join("fdata"),
            order: scratch.join("bolt-order"),
            input,
        };
        let input = Binary::open(&handed.input)?;
        require_plain_debug_info(&input)?;
        files::write_whole(&handed.fdata, fdata_for(&input, image, training)?)?;
        let order = image.functions_in(&input, &[&prepared.order]).concat();
        files::write_whole(
            &handed.order,
            layout::write_order(&input, &order, Format::Bolt).text,
        )?;
        let listed = Vec::from_iter(order.iter().map(|&id| input.function(id).name.clone()));
        let (source_files, hints) = (numbered_files(&input), Hint::slot(&handed.input));
        drop(input);
        let (log, appended_since) = match self.rewrite_in_place(image, &handed, output) {
            Ok(log) => (log, None),
            Err(why) => {
                ensure!(!probe::interrupted(), "interrupted");
                let log = self.run(&handed, &["--lite"], output);
                let remedy =
                    "cannot lay out the blocks; without --blocks, functions are still ordered";
                (log.context(remedy)?, Some(why))
            }
        };
        [&handed.input, &handed.fdata]
            .into_iter()
            .try_for_each(fs::remove_file)?;
        files::write_whole(&scratch.join(format!("bolt-{index}.log")), &log)?;
        (handed
            .spare
            .iter()
            .try_for_each(|spare| spare.spend(output)))
        .and_then(|()| {
            hints
                .into_iter()
                .try_for_each(|slot| Hint::reconnect(output, slot))
        })
        .and_then(|()| binary::renew_build_id(output))
        .with_context(|| format!("cannot write {}", output.display()))?;
        let linked = Binary::open(output)?;
        let kept = count_in(&log, "functions with profile could not be optimized");
        let rewriting = Rewriting {
            functions: count_in(&log, "have non-empty execution profile")
                .saturating_sub(count_in(&log, "(possibly stale) profile. Use")),
            functions_kept: kept + count_in(&log, "(possibly stale) profile. Use"),
            appended_since,
            survives_gnu_strip: handed.spare.is_some(),
            confuses_source_files: source_files != numbered_files(&linked),
        };
        files::write_whole(&findings(placed, index), serde_json::to_vec(&rewriting)?)?;
        ensure!(
            rewriting.functions > 0,
            Failed("BOLT could lay out none of the functions that ran; leave out --blocks".into())
        );
        require_sequence(&linked, &listed)?;
        prepared.complete(&linked)?;
        Ok(Ordered {
            text: order_in(&linked),
            linked,
            stated: None,
            order_ms: None,
        })
    }

    /// BOLT's log, or else why this cannot be done.
    fn rewrite_in_place(
        &self,
        image: &Image,
        handed: &Handed,
        output: &Path,
    ) -> Result<String, String> {
        let needed = image.binary.text().len() as u64 * MEMORY_PER_BYTE;
        if host::usage::available_memory().is_some_and(|available| available < needed) {
            return Err(format!(
                "BOLT would need {} MB of memory to write it all again",
                needed / 1_000_000
            ));
        }
        match self.run(handed, IN_PLACE, output) {
            Ok(log) if log.contains("using original .text") => Ok(log),
            Ok(_) => Err("the new code does not fit in the place of the old".into()),
            Err(_) => Err("BOLT cannot move all of the code".into()),
        }
    }

    fn run(&self, handed: &Handed, options: &[&str], output: &Path) -> Result<String> {
        let mut bolt = Command::new(&self.bolt.path);
        bolt.arg(&handed.input).args(OPTIONS).args(options);
        bolt.arg("--data")
            .arg(&handed.fdata)
            .arg("--function-order")
            .arg(&handed.order);
        bolt.args(handed.spare.is_some().then_some("--use-gnu-stack"));
        bolt.args(Outline::has_debug_sections(&handed.input).then_some("--update-debug-sections"));
        bolt.arg("-o").arg(output);
        tools::log_of(bolt, "BOLT", tools::GENEROUS_TIMEOUT)
    }
}

/// Fails for an image that BOLT would damage, or could not take apart.
pub fn require_rewritable(image: &Image) -> Result<()> {
    let file = image.binary.path();
    ensure!(
        Outline::has_section(file, ".eh_frame_hdr") || !Outline::has_section(file, ".eh_frame"),
        "the program has no index of its unwind tables, as with GCC's -static, and BOLT would break \
         its exceptions; link with -static-pie or dynamically, or leave out --blocks"
    );
    // It writes their values as if each address were its own place in the file.
    let is_shifted = |it: &Anatomy| {
        it.segments
            .iter()
            .any(|own| own.shift() != it.segments[0].shift())
    };
    ensure!(
        !Anatomy::read(file).is_some_and(|it| it.is_packed && is_shifted(&it)),
        "BOLT would damage the packed relocations; link without -z pack-relative-relocs, or leave out --blocks"
    );
    Ok(())
}

fn require_plain_debug_info(input: &Binary) -> Result<()> {
    ensure!(
        !Outline::has_compressed_sections(input.path()),
        "BOLT would damage the compressed debug information; link with -gz=none and compress the \
         new file with `objcopy --compress-debug-sections`, or leave out --blocks"
    );
    ensure!(
        !input.has_split_debug_info(),
        "BOLT would have to write the build's .dwo files again; compile without -gsplit-dwarf \
         (Rust: -C split-debuginfo=off), or leave out --blocks"
    );
    Ok(())
}

/// BOLT may change the order of the units, and spell a file's folder in another way.
fn numbered_files(binary: &Binary) -> BTreeSet<Vec<String>> {
    let last_part = |path: &String| files::file_name(Path::new(path));
    let units = binary.source_files().into_iter();
    units
        .map(|paths| paths.iter().map(last_part).collect())
        .collect()
}

/// The number that opens the line of BOLT's log that has these words, or 0 without one.
fn count_in(log: &str, words: &str) -> u64 {
    let line = log.lines().find(|line| line.contains(words));
    (line.and_then(|line| line.split(' ').nth(1)?.parse().ok())).unwrap_or(0)
}

/// BOLT moves aside what it cannot follow, so each function need only come after the one listed before it.
fn require_sequence(linked: &Binary, listed: &[String]) -> Result<()> {
    let place = |name: &String| match linked.named(name) {
        &[id] if linked.in_text(id) => Some(id),
        _ => None,
    };
    let places = Vec::from_iter(listed.iter().filter_map(place));
    let steps = places.len().saturating_sub(1);
    let followed = places.array_windows().filter(|[a, b]| a < b).count();
    ensure!(
        followed as f64 >= LEAST_APPLIED * steps as f64,
        Failed(format!(
            "BOLT followed only {followed} of the order's {steps} steps; use BOLT 22, or leave out --blocks"
        ))
    );
    Ok(())
}
