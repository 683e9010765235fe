//! What a plan does beyond ordering functions. A lever is pulled only where it helps, and is safe.
//!
//! This file chooses the levers and adds them to a link. `hints` then fills their table, and
//! `pulled` is the account of what was done.

mod hints;
mod pulled;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use binary::{Anatomy, Binary, FuncId, Glibc, Hint};
use catalog::Lever;
use host::files;
use host::text::describe;
use layout::{DataOrder, DataSection, LinkMap, PAGE_BYTES, Zoned};
use profile::Run;

use crate::baseline::Image;
use crate::link::arguments::Purpose;
use crate::link::plain_path::{PlainPath, with_path};
use crate::link::{Link, LinkerKind};
pub use pulled::Pulled;
use pulled::{Data, Hints, Packing};

/// The settings of a plan.
#[derive(Clone, Debug)]
pub struct Planning {
    /// Of `joint`, which orders the functions.
    pub options: layout::Options,
    pub levers: Vec<Lever>,
    /// The oldest glibc to run on, if that is newer than the files need.
    pub min_glibc: Option<Glibc>,
}

/// The plan of one image, until it is linked.
pub(super) struct Prepared<'a> {
    pub order: Vec<FuncId>,
    image: &'a Image,
    folder: PathBuf,
    data: Vec<DataOrder<'a>>,
    zones: Option<hints::Zones>,
    pulled: Pulled,
}

impl Planning {
    /// Nothing in it depends on this machine.
    pub fn new(levers: &[Lever], seed: u64) -> Self {
        let mut options = layout::Options::default();
        options.seed = seed;
        Self {
            options,
            levers: levers.to_vec(),
            min_glibc: None,
        }
    }
}

impl<'a> Prepared<'a> {
    /// The files that the link needs go into `folder`, and stay there.
    pub(super) fn new(
        planning: &Planning,
        image: &'a Image,
        runs: &[Run],
        folder: PathBuf,
    ) -> Result<Self> {
        let (binary, options) = (&image.binary, &planning.options);
        // BOLT moves functions whatever their sections.
        let map = (!options.splits_functions).then_some(&image.map);
        let joint = |has_pilots: bool| {
            let mut options = options.clone();
            if !has_pilots {
                options.read_ahead_bytes = 0;
            }
            layout::plan(binary, map, runs, layout::Strategy::Joint, &options).map(|it| it.order)
        };
        let anatomy = Anatomy::read(binary.path()).context("cannot read the program's segments")?;
        files::create_folder(&folder)?;
        let mut prepared = Self {
            order: Vec::new(),
            image,
            folder,
            data: Vec::new(),
            zones: None,
            pulled: Pulled::default(),
        };
        for &lever in Lever::ALL {
            let chosen = match (&image.link, lever) {
                _ if !planning.levers.contains(&lever) => Err(Pulled::SWITCHED_OFF.into()),
                (None, _) => Err("the file was given without its build".into()),
                (_, Lever::Packing) if options.splits_functions => {
                    Err("BOLT can damage packed relocations".into())
                }
                (Some(link), Lever::Data) => prepared.choose_data(link, &anatomy, runs),
                (Some(link), Lever::Packing) => {
                    prepared.choose_packing(link, &anatomy, planning.min_glibc)
                }
                (Some(link), Lever::Hints) => {
                    // Hints do the pilots' job, and on more kernels.
                    let zoned = Zoned::new(binary, map, runs, joint(false)?, options)?;
                    prepared.choose_hints(link, &anatomy, zoned)
                }
            };
            prepared
                .pulled
                .left
                .extend(chosen.err().map(|why| (lever, why)));
        }
        if prepared.zones.is_none() {
            // Pilots need the functions' final sizes.
            prepared.order = joint(!options.splits_functions)?;
        }
        Ok(prepared)
    }

    fn choose_data(&mut self, link: &Link, anatomy: &Anatomy, runs: &[Run]) -> Result<(), String> {
        require_usual_script(link)?;
        self.data = DataOrder::plan(
            &self.image.binary,
            &self.image.map,
            runs,
            anatomy.is_movable,
        );
        match self.data[..] {
            [] => {
                Err("the data that the runs use lies close enough, or lacks -fdata-sections".into())
            }
            _ => Ok(()),
        }
    }

    fn choose_hints(&mut self, link: &Link, anatomy: &Anatomy, zoned: Zoned) -> Result<(), String> {
        require_usual_script(link)?;
        self.zones = Some(hints::Zones::new(&self.image.binary, anatomy, &zoned)?);
        self.order = zoned.order;
        Ok(())
    }

    fn choose_packing(
        &mut self,
        link: &Link,
        anatomy: &Anatomy,
        min_glibc: Option<Glibc>,
    ) -> Result<(), String> {
        let (saved_bytes, least) = (
            anatomy.relative_relocations * Anatomy::RELOCATION_BYTES,
            Glibc::PACKS_RELOCATIONS,
        );
        let why_not = match anatomy.glibc {
            _ if anatomy.is_packed => "the build packs them already".into(),
            _ if saved_bytes < PAGE_BYTES => "there are too few relocations".into(),
            None => "the file names no version of glibc, so its loader may not read them".into(),
            needed if needed.max(min_glibc) < Some(least) => {
                self.pulled.bytes_for_newer_glibc = Some(saved_bytes);
                format!("the file would need glibc {least}, which --min-glibc {least} allows")
            }
            _ if !link.help().contains("pack-relative-relocs") && !link.is_lld_since(15) => {
                format!("this {} cannot pack them", link.linker.kind.name())
            }
            _ => {
                self.pulled.packing = Some(Packing {
                    relocations: anatomy.relative_relocations,
                    saved_bytes,
                });
                return Ok(());
            }
        };
        Err(why_not)
    }

    /// Has `run` link with the levers' options, and again without them should that fail.
    /// It also gets the lines that belong at the end of gold's order.
    pub(super) fn link<T>(&mut self, run: impl Fn(&[OsString], &str) -> Result<T>) -> Result<T> {
        let (mut options, gold_lines) = self.options()?;
        files::write_whole(&options_file(&self.folder), serde_json::to_vec(&options)?)?;
        let map = PlainPath::new(&self.folder.join("map"))?;
        if !self.data.is_empty() {
            options.extend([with_path("-Map=", &map.path), "--no-demangle".into()]);
        }
        match run(&options, &gold_lines) {
            Err(error) if !options.is_empty() && !probe::interrupted() => {
                self.pulled.give_up(&describe(&error));
                (self.data, self.zones) = (Vec::new(), None);
                self.link(run)
            }
            linked => linked,
        }
    }

    fn options(&self) -> Result<(Vec<OsString>, String)> {
        let (mut options, mut gold_lines) = (Vec::new(), String::new());
        let (map, script) = (&self.image.map, self.folder.join("data.ld"));
        let mut add_script = |text: String| {
            options.push(with_path("--script=", &script));
            files::write_whole(&script, text)
        };
        match self
            .image
            .linker()
            .filter(|_| !self.data.is_empty())
            .map(|it| it.kind)
        {
            None => {}
            Some(LinkerKind::Lld) => add_script(map.lld_data_script(&self.data))?,
            Some(LinkerKind::GnuLd) => add_script(map.gnu_ld_data_script(&self.data))?,
            Some(LinkerKind::Gold) => gold_lines = LinkMap::gold_data_order(&self.data),
        }
        if self.zones.is_some() {
            let object = self.folder.join("hints.o");
            files::write_whole(&object, Hint::object())?;
            options.push(object.into());
        }
        if self.pulled.packing.is_some() {
            options.extend(["-z".into(), "pack-relative-relocs".into()]);
        }
        Ok((options, gold_lines))
    }

    /// Reads back what each lever did to the linked file, fills in its hints, and saves the account.
    pub(super) fn complete(mut self, linked: &Binary) -> Result<()> {
        let anatomy = Anatomy::read(linked.path()).context("cannot read the program's segments")?;
        let constants = self.read_back_data()?;
        if self
            .pulled
            .packing
            .take_if(|_| !anatomy.is_packed)
            .is_some()
        {
            self.pulled.left.insert(Lever::Packing, IGNORED.into());
        }
        if self
            .zones
            .take_if(|_| Hint::slot(linked.path()).is_none())
            .is_some()
        {
            self.pulled.left.insert(Lever::Hints, IGNORED.into());
        }
        if let Some(zones) = &self.zones {
            let (hints, is_limited) = zones.hints(linked, &anatomy, constants);
            write_hints(&hints, linked.path())?;
            self.pulled.hints = Some(Hints::of(
                &hints,
                is_limited.then(|| hints::Zones::HUGE_PAGES.into()),
            ));
        }
        self.pulled.save(&self.folder)
    }

    /// Returns where the used constants lie.
    fn read_back_data(&mut self) -> Result<Option<std::ops::Range<binary::LinkAddress>>> {
        if self.data.is_empty() {
            return Ok(None);
        }
        let map = LinkMap::read(&self.folder.join("map"))?;
        fs::remove_file(self.folder.join("map"))?;
        let moved = Vec::from_iter(
            self.data
                .iter()
                .filter_map(|it| Some((it, it.place_in(&map)?))),
        );
        match moved[..] {
            [] => drop(self.pulled.left.insert(Lever::Data, IGNORED.into())),
            _ => {
                self.pulled.data = Some(Data {
                    sections: moved
                        .iter()
                        .map(|(it, _)| it.section.name().into())
                        .collect(),
                    bytes: moved.iter().map(|(it, _)| it.bytes()).sum(),
                })
            }
        }
        let constants = moved
            .into_iter()
            .find(|(it, _)| it.section == DataSection::Constants);
        Ok(constants.map(|(_, place)| place))
    }
}

const IGNORED: &str = "the linker ignored it";

fn require_usual_script(link: &Link) -> Result<(), String> {
    match link.has(Purpose::Script) {
        true => Err("the build has a linker script of its own".into()),
        false => Ok(()),
    }
}

fn options_file(folder: &Path) -> PathBuf {
    folder.join("options.json")
}

fn write_hints(hints: &[Hint], file: &Path) -> Result<()> {
    Hint::write_all(hints, file)
        .with_context(|| format!("cannot write the hints of {}", file.display()))
}

/// Has `run` link `output` with the levers that made `proven`, whose files are in `folder`.
pub(super) fn repeat(
    folder: &Path,
    proven: &Path,
    output: &Path,
    run: impl FnOnce(Vec<OsString>) -> Result<()>,
) -> Result<()> {
    if !folder.exists() {
        return run(Vec::new());
    }
    run(serde_json::from_slice(&fs::read(options_file(folder))?)?)?;
    let hints = Hint::read_all(proven);
    if hints.is_empty() {
        return Ok(());
    }
    let places = |file| {
        Some(
            Anatomy::read(file)?
                .section(Hint::SECTION)?
                .addresses
                .clone(),
        )
    };
    ensure!(
        places(proven) == places(output),
        "two links of one plan differ, so its hints would not fit; use --without hints"
    );
    write_hints(&hints, output)
}
