//! LLVM's `computeCacheDirectedLayout`, through `scripts/oracles/cdsort.cpp`.

use std::collections::HashMap;
use std::fmt::Write;
use std::time::Duration;

use super::ask::ask;
use super::graphs::Graph;

pub(crate) struct Answer {
    pub(crate) order: Vec<usize>,
    /// Of the library call alone.
    pub(crate) time: Duration,
}

/// Numbers and counts the functions as lld would, and asks LLVM for their order.
pub(crate) fn cdsort(graph: &Graph, config: &c3::CdsortConfig) -> Answer {
    let mut calls = graph.distinct_calls();
    calls.retain(|call| call.count > 0);
    let (mut functions, mut numbers) = (Vec::new(), HashMap::new());
    for function in calls.iter().flat_map(|call| [call.caller, call.callee]) {
        numbers.entry(function).or_insert_with(|| {
            functions.push(function);
            functions.len() - 1
        });
    }
    calls.retain(|call| call.caller != call.callee);
    let mut counts = vec![0; graph.sizes.len()];
    for call in &calls {
        counts[call.callee] += call.count;
    }

    let mut input = String::new();
    let c3::CdsortConfig {
        cache_entries,
        cache_entry_bytes,
        max_chain_len,
        ..
    } = config;
    writeln!(input, "{cache_entries} {cache_entry_bytes} {max_chain_len}").unwrap();
    writeln!(
        input,
        "{} {}",
        config.distance_power, config.frequency_scale
    )
    .unwrap();
    writeln!(input, "{} {}", functions.len(), calls.len()).unwrap();
    for &function in &functions {
        writeln!(input, "{} {}", graph.sizes[function], counts[function]).unwrap();
    }
    for call in &calls {
        let (caller, callee) = (numbers[&call.caller], numbers[&call.callee]);
        writeln!(
            input,
            "{caller} {callee} {} {}",
            call.count,
            call.offset.unwrap()
        )
        .unwrap();
    }

    let output = ask("cdsort", &input);
    let mut numbers = output.lines().map(|line| line.parse::<u64>().unwrap());
    Answer {
        time: Duration::from_nanos(numbers.next().unwrap()),
        order: numbers.map(|node| functions[node as usize]).collect(),
    }
}
