//! Orders for start-up.
use crate::error::{Error, is_weight};
use crate::{Config, Graph};

/// One run of a program.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// How much this run matters beside the others.
    pub weight: f64,
    /// The items in the order of their first use.
    pub items: Vec<u32>,
}

/// Orders the items that occur in `traces`.
pub fn order_for_startup(
    sizes: &[u64],
    traces: &[Trace],
    config: &Config,
) -> Result<Vec<u32>, Error> {
    let mut labels = vec![Vec::new(); sizes.len()];
    let mut traced = Vec::new();
    for (trace, Trace { weight, items }) in traces.iter().enumerate() {
        if !is_weight(*weight) {
            return Err(Error::TraceWeight {
                trace,
                weight: *weight,
            });
        }
        for (at, &item) in items.iter().enumerate() {
            let list = labels.get_mut(item as usize).ok_or(Error::UnknownItem {
                trace,
                item,
                items: sizes.len(),
            })?;
            if list.is_empty() {
                traced.push(item);
            }
            list.extend(
                ((at + 1).ilog2()..=items.len().ilog2()).map(|level| trace as u32 * 32 + level),
            );
        }
    }
    let mut graph = Graph::new();
    for &item in &traced {
        graph.add_item(labels[item as usize].iter().copied())?;
    }
    Ok(crate::order(&graph, config)
        .iter()
        .map(|&i| traced[i as usize])
        .collect())
}
