//! Makes an evaluation's layouts, and hands out their orders.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use catalog::Strategy;
use host::text::describe;
use host::{Steps, Watcher, files};
use pipeline::advice::Advice;
use pipeline::check::Checker;
use pipeline::relink::{Ingredients, Method, Pulled, Recipe, relink};
use pipeline::{Baseline, Layout, LinkerKind, Training};

use crate::outputs::OutputFolder;

/// Each of `stale` gets the default strategy.
pub(super) fn recipes<'a>(
    ingredients: &Ingredients<'a>,
    strategies: &[Strategy],
    with_blocks: Option<&'a Training>,
    stale: &'a [(String, Training)],
    watcher: &dyn Watcher,
) -> Result<Vec<Recipe<'a>>> {
    let mut recipes = ingredients.recipes(strategies, watcher)?;
    for recipe in recipes
        .iter_mut()
        .filter(|it| matches!(it.method, Method::Blocks(_)))
    {
        recipe.training = with_blocks.unwrap_or(recipe.training);
    }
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
            Method::Bolt(_) | Method::Blocks(_) => "BOLT",
            Method::Planned(_) => "the plan",
            _ => {
                layouts.push(layout?);
                continue;
            }
        };
        let check = |layout: Layout| {
            let why_idle = recipe.why_idle(&layout)?;
            if why_idle.is_none() && (layout.is_rewritten || Pulled::of_all(&layout)?.has_any()) {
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
    for layout in &layouts {
        let left = crate::answer::left_images(layout);
        left.iter()
            .for_each(|text| watcher.note(&format!("In {}: {text}", layout.name)));
    }
    Ok(layouts)
}

/// Each as a list of symbols and, for another linker than lld, in that one's format too.
pub(super) fn hand_out_orders(
    layouts: &[Layout],
    advice: &[Advice],
    out: &OutputFolder,
) -> Result<()> {
    for layout in layouts {
        for (image, advice) in advice.iter().enumerate() {
            let symbols = layout.order_file(image).map(|kept| (kept, LinkerKind::Lld));
            let native = layout
                .order_for_linker(image)
                .map(|kept| (kept, advice.linker()));
            for (kept, linker) in symbols.into_iter().chain(native) {
                out.write(&order_file(linker, layout, image, out), &fs::read(kept)?)?;
            }
        }
    }
    Ok(())
}

/// Those of further images are in a folder for each.
pub(super) fn order_file(
    linker: LinkerKind,
    layout: &Layout,
    image: usize,
    out: &OutputFolder,
) -> PathBuf {
    let mut path = out.root.join("orders");
    path.extend((image > 0).then(|| layout.image_names().swap_remove(image)));
    let stem = files::stem_for(&layout.name.replace('@', "-"));
    path.join(format!("{stem}.{}", linker.extension()))
}
