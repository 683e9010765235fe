//! Links every image by one recipe, and reads it back.
//!
//! | file | job |
//! |---|---|
//! | `recipe` | what a layout is made of; the recipes of the catalog's strategies |
//! | `ordered` | links an image in an order, and proves that the order took |
//! | `levers` | what a plan does beyond that: data, hints and packing |
//! | `lld`, `bolt` | the peers' own orderings |
//! | `blocks` | has BOLT lay out the blocks too |
//! | `finish` | makes a layout fit to ship |

mod blocks;
mod bolt;
mod finish;
mod levers;
mod lld;
mod ordered;
mod recipe;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use catalog::Reads;
use host::text::describe;
use host::{Steps, files};
use profile::Run;
use serde::{Deserialize, Serialize};

use crate::baseline::{Baseline, Layout};
use crate::placed::Placed;
pub use blocks::{BlockLayout, Rewriting, require_rewritable};
pub use bolt::Bolt;
pub use finish::{DebugFile, Finished, adopted, copy_of_built, finish};
use levers::Prepared;
pub use levers::{Planning, Pulled};
pub use lld::LldOrder;
use ordered::Ordered;
pub use recipe::{Ingredients, Method, Recipe};

#[derive(Default, Serialize, Deserialize)]
struct Linked {
    digest: String,
    applied: Option<f64>,
    order_ms: Option<f64>,
    #[serde(default)]
    left: BTreeMap<usize, String>,
}

/// The ordering is timed, so make one layout at a time.
pub fn relink(baseline: &Baseline, recipe: &Recipe, steps: &Steps) -> Result<Layout> {
    let Recipe {
        name,
        method,
        training,
    } = recipe;
    let training = (method.reads() != Reads::Nothing).then_some(training);
    let step = steps.folder("link", (name, training.map(|it| it.kind())));
    let placed = Placed::new(&baseline.input.placed.originals, step);
    let inputs = (
        &baseline.link_digest,
        &placed.files,
        training.map(|it| &it.digest),
        settings(method, steps),
    );
    let linked = steps.once(&placed.step, inputs, || {
        link_images(baseline, recipe, &placed)
    });
    let linked = linked.with_context(|| format!("cannot make the layout {name}"))?;
    placed.mirror_neighbours()?;
    Ok(Layout {
        applied: linked.applied,
        order_ms: linked.order_ms,
        left: linked.left,
        trained_on: trained_on(baseline, recipe),
        is_rewritten: matches!(method, Method::Bolt(_) | Method::Blocks(_)),
        ..Layout::unordered(name, placed, linked.digest)
    })
}

/// What else a method's result depends on, beside the link and the training.
fn settings(method: &Method, steps: &Steps) -> String {
    match method {
        Method::Unordered | Method::AsBuilt => String::new(),
        Method::Ours(strategy, options) => format!("{strategy} {options:?} {}", steps.own_code),
        Method::Planned(planning) => format!("{planning:?} {}", steps.own_code),
        Method::Lld(order) => order.options().join(" "),
        Method::Bolt(bolt) => format!("{} {}", bolt.version, steps.own_code),
        Method::Blocks(blocks) => format!(
            "{} {:?} {}",
            blocks.bolt.version, blocks.planning, steps.own_code,
        ),
        Method::Listed(_) => steps.own_code.clone(),
    }
}

/// `compare` takes two orders with different digests for two draws, and not for a regression.
fn trained_on(baseline: &Baseline, recipe: &Recipe) -> Option<String> {
    let read = match recipe.method.reads() {
        Reads::Nothing => return None,
        Reads::Traces => &recipe.training.trace_digest,
        Reads::TracesAndAnyCalls | Reads::Calls => &recipe.training.digest,
    };
    let mut images = baseline.images.iter();
    let has_learnt_from_map = matches!(recipe.method, Method::Ours(..) | Method::Planned(_))
        && !images.all(|image| image.map.confirms_guess(&image.binary));
    Some(match has_learnt_from_map {
        true => files::digest((read, "and the link's map")),
        false => read.clone(),
    })
}

fn link_images(baseline: &Baseline, recipe: &Recipe, placed: &Placed) -> Result<Linked> {
    placed.create_folders()?;
    let mut all = Linked::default();
    for (index, image) in baseline.images.iter().enumerate() {
        let mut lay_out = || {
            if let Some(ordered) = link_image(baseline, recipe, placed, index)? {
                let order_ms = ordered.order_ms;
                let applied = ordered.save_and_prove(image, &placed.order_file(index))?;
                all.order_ms = (all.order_ms.into_iter().chain(order_ms)).reduce(|a, b| a + b);
                all.applied = Some(all.applied.map_or(applied, |least| least.min(applied)));
            }
            anyhow::Ok(())
        };
        let lack = lack(&recipe.method, &recipe.training.runs[index]);
        let why = match lack.filter(|_| baseline.images.len() > 1) {
            Some(lack) => lack.into(),
            None => match lay_out() {
                Ok(()) => continue,
                Err(error) if image.is_named || probe::interrupted() => return Err(error),
                Err(error) => describe(&error),
            },
        };
        all.left.insert(index, why);
        match &image.link {
            Some(link) => link.replay(&link.own_ordering(), &placed.files[index])?,
            None => files::link_or_copy(image.binary.path(), &placed.files[index])?,
        }
    }
    if all.left.len() == baseline.images.len() {
        bail!(
            "no image could be laid out: {}",
            all.left[&(all.left.len() - 1)]
        );
    }
    all.digest = placed.digest()?;
    Ok(all)
}

/// What one image's runs lack for a method, if anything.
fn lack(method: &Method, runs: &[Run]) -> Option<&'static str> {
    match method.reads() {
        Reads::Nothing => None,
        _ if matches!(method, Method::Listed(_)) => None,
        _ if runs.iter().all(is_idle) => Some("no profile has any of its functions"),
        Reads::Calls if profile::merged_calls(runs).is_empty() => {
            Some("none of its functions called another")
        }
        _ => None,
    }
}

/// A workload may well leave one of several images alone.
fn is_idle(run: &Run) -> bool {
    run.trace.is_empty() && run.blocks.as_ref().is_none_or(|it| it.blocks.is_empty())
}

/// `None` if the recipe has no order of its own.
fn link_image(
    baseline: &Baseline,
    recipe: &Recipe,
    placed: &Placed,
    index: usize,
) -> Result<Option<Ordered>> {
    let (image, mut runs) = (
        &baseline.images[index],
        Cow::from(&recipe.training.runs[index]),
    );
    if baseline.images.len() > 1 && runs.iter().any(is_idle) {
        runs.to_mut().retain(|run| !is_idle(run));
    }
    let runs = &*runs;
    let output = &placed.files[index];
    let for_linker = placed.order_for_linker(index);
    let link = |order: &[_]| Ordered::link(image, order, (&[], ""), &for_linker, output);
    let start = Instant::now();
    let elapsed = || Some(start.elapsed().as_micros() as f64 / 1000.0);
    let replay = |options: &[OsString]| image.link()?.replay(options, output).map(|()| None);
    let ordered = match &recipe.method {
        // Linked rather than copied: a copy may share its disk blocks with the original.
        Method::Unordered => return replay(&[]),
        Method::AsBuilt => return replay(&image.link()?.own_ordering()),
        Method::Ours(strategy, options) => {
            let plan = layout::plan(&image.binary, Some(&image.map), runs, *strategy, options)?;
            Ordered {
                order_ms: elapsed(),
                ..link(&plan.order)?
            }
        }
        Method::Planned(planning) => {
            let mut prepared = Prepared::new(planning, image, runs, placed.levers(index))?;
            let (order_ms, order) = (elapsed(), prepared.order.clone());
            let ordered = prepared.link(|options, gold_lines| {
                Ordered::link(image, &order, (options, gold_lines), &for_linker, output)
            })?;
            prepared.complete(&ordered.linked)?;
            Ordered {
                order_ms,
                ..ordered
            }
        }
        Method::Listed(order) => link(&order(&image.binary)?)?,
        Method::Lld(order) => order.link(image, runs, output, &placed.step)?,
        Method::Bolt(bolt) => bolt.rewrite(image, runs, output, &placed.step)?,
        Method::Blocks(blocks) => blocks.rewrite(image, runs, placed, index)?,
    };
    Ok(Some(ordered))
}
