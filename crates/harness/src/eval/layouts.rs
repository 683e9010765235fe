//! Makes an evaluation's layouts, and hands out their orders.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use catalog::Strategy;
use host::text::describe;
use host::{Steps, Watcher, files};
use pipeline::check::Checker;
use pipeline::relink::{Ingredients, Method, Pulled, Recipe, relink};
use pipeline::{Baseline, Layout, LinkerKind, Training};

use crate::outputs::OutputFolder;

/// Each of `stale` gets the default strategy.
pub(super) fn recipes<'a>(
    ingredients: &Ingredients<'a>,
    strategies: &[Strategy],
    stale: &'a [(String, Training)],
    watcher: &dyn Watcher,
) -> Result<Vec<Recipe<'a>>> {
    let mut recipes = ingredients.recipes(strategies, watcher)?;
    recipes.extend(stale.iter().map(|(name, training)| Recipe {
        name: name.clone(),
        method: ingredients.ours(layout::Strategy::default()),
        training,
    }));
    Ok(recipes)
}

/// `input` comes first.
pub(super) fn link_all(
    baseline: &Baseline,
    recipes: &[Recipe],
    checker: &Checker,
    steps: &Steps,
    watcher: &dyn Watcher,
) -> Result<Vec<Layout>> {
    let phase = watcher.begin("Ordering and linking", recipes.len());
    let mut layouts = vec![baseline.input.clone()];
    for recipe in recipes {
        let layout = phase.step(&recipe.name, || relink(baseline, recipe, steps));
        // These do more than move functions, so a change of behaviour is their failure and not the program's.
        let maker = match recipe.method {
            Method::Bolt(_) => "BOLT",
            Method::Planned(_) => "the plan",
            _ => {
                layouts.push(layout?);
                continue;
            }
        };
        let check = |layout: Layout| {
            let why_idle = recipe.why_idle(&layout)?;
            if why_idle.is_none() && (layout.is_rewritten || Pulled::of(&layout, 0)?.has_any()) {
                checker.check(std::slice::from_ref(&layout))?;
            }
            Ok((layout, why_idle))
        };
        match layout.and_then(check) {
            Ok((layout, None)) => layouts.push(layout),
            Ok((_, Some(why))) => watcher.lacks(&[&recipe.name], &why),
            Err(error) if probe::interrupted() => return Err(error),
            Err(error) => watcher.lacks(
                &[&recipe.name],
                &format!("{maker} failed on this program: {}", describe(&error)),
            ),
        }
    }
    Ok(layouts)
}

/// Each as a list of symbols and, for another linker than lld, in that one's format too.
pub(super) fn hand_out_orders(
    layouts: &[Layout],
    linker: LinkerKind,
    out: &OutputFolder,
) -> Result<()> {
    for layout in layouts {
        let symbols = layout
            .order_file(0)
            .map(|kept| (kept, order_file(layout, out)));
        let native = layout
            .order_for_linker(0)
            .map(|kept| (kept, order_file_for(linker, layout, out)));
        for (kept, path) in symbols.into_iter().chain(native) {
            out.write(&path, &fs::read(kept)?)?;
        }
    }
    Ok(())
}

pub(super) fn order_file(layout: &Layout, out: &OutputFolder) -> PathBuf {
    order_file_for(LinkerKind::Lld, layout, out)
}

pub(super) fn order_file_for(linker: LinkerKind, layout: &Layout, out: &OutputFolder) -> PathBuf {
    let stem = files::stem_for(&layout.name.replace('@', "-"));
    out.root
        .join("orders")
        .join(format!("{stem}.{}", linker.extension()))
}
