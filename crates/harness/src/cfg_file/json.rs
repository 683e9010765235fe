//! From bytes to a graph, with errors that name the block or the edge.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use anyhow::{Result, anyhow, ensure};
use flowgraph::Graph;
use serde::de::{Error, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Number;

use super::CfgFile;

const FORMAT: u64 = 1;

type Unknown = BTreeMap<String, IgnoredAny>;

#[derive(Deserialize)]
#[serde(expecting = r#"an object such as {"blocks": [...], "edges": [...]}"#)]
struct Document {
    format: Option<u64>,
    blocks: List<Block>,
    edges: List<Edge>,
    #[serde(flatten)]
    unknown: Unknown,
}

/// Another format may have any shape besides this.
#[derive(Deserialize)]
struct Version {
    format: u64,
    /// Without it, serde would take the array `[2]` for a version too.
    #[serde(flatten)]
    _rest: Unknown,
}

#[derive(Deserialize)]
#[serde(expecting = r#"an object such as {"samples": 100}"#)]
struct Block {
    samples: Option<Number>,
    name: Option<String>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Deserialize)]
#[serde(expecting = r#"an object such as {"from": 0, "to": 1, "weight": 3}"#)]
struct Edge {
    from: Number,
    to: Number,
    weight: Option<f64>,
    #[serde(flatten)]
    unknown: Unknown,
}

trait Item {
    const NOUN: &str;
    const MOST: usize;
    fn unknown(&mut self) -> &mut Unknown;
}

impl Item for Block {
    const NOUN: &str = "block";
    const MOST: usize = 1_000_000;
    fn unknown(&mut self) -> &mut Unknown {
        &mut self.unknown
    }
}

impl Item for Edge {
    const NOUN: &str = "edge";
    const MOST: usize = 4_000_000;
    fn unknown(&mut self) -> &mut Unknown {
        &mut self.unknown
    }
}

/// An array of limited length, whose errors give the position of the item.
struct List<T> {
    items: Vec<T>,
    unknown_field: Option<String>,
}

impl<'de, T: Item + Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(ListVisitor(PhantomData))
    }
}

struct ListVisitor<T>(PhantomData<T>);

impl<'de, T: Item + Deserialize<'de>> Visitor<'de> for ListVisitor<T> {
    type Value = List<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "an array of {}s", T::NOUN)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<List<T>, A::Error> {
        let (noun, mut items, mut unknown_field) = (T::NOUN, Vec::new(), None);
        loop {
            let index = items.len();
            let next = array.next_element::<T>();
            let Some(mut item) =
                next.map_err(|error| Error::custom(format!("{noun} {index}: {error}")))?
            else {
                return Ok(List {
                    items,
                    unknown_field,
                });
            };
            if index == T::MOST {
                return Err(Error::custom(format!(
                    "there are more than {index} {noun}s; give one function at a time"
                )));
            }
            if let Some(field) = std::mem::take(item.unknown()).into_keys().next() {
                unknown_field.get_or_insert_with(|| format!("`{field}` of {noun} {index}"));
            }
            items.push(item);
        }
    }
}

/// Other programs often write 100 as `100.0` or `1e2`.
fn whole(number: &Number) -> Option<u64> {
    let is_whole = |value: &f64| value.fract() == 0.0 && (0.0..u64::MAX as f64).contains(value);
    number
        .as_u64()
        .or_else(|| number.as_f64().filter(is_whole).map(|value| value as u64))
}

/// The graph, and where the first field that means nothing to us stands.
pub(super) fn parse(bytes: &[u8]) -> Result<(CfgFile, Option<String>)> {
    let text = str::from_utf8(bytes).map_err(|error| anyhow!("{error}; save it as UTF-8"))?;
    let document = serde_json::from_str::<Document>(text);
    let format = match &document {
        Ok(document) => document.format,
        Err(_) => serde_json::from_str(text)
            .ok()
            .map(|Version { format, .. }| format),
    };
    let format = format.unwrap_or(FORMAT);
    ensure!(
        format == FORMAT,
        "it has format {format}, and this layoutlab reads format {FORMAT}"
    );
    let Document {
        blocks,
        edges,
        unknown,
        ..
    } = document.map_err(|error| {
        let error = host::text::printable(&error.to_string());
        anyhow!("{error}; --help shows the JSON that is expected")
    })?;

    let mut samples = Vec::with_capacity(blocks.items.len());
    for (index, block) in blocks.items.iter().enumerate() {
        let count = block.samples.as_ref().map(|number| {
            whole(number).ok_or_else(|| {
                anyhow!(
                    "block {index} has {number} samples; give a whole number from 0 to 2^64 - 1, \
                     or null for unknown"
                )
            })
        });
        samples.push(count.transpose()?);
    }
    let mut ends = Vec::with_capacity(edges.items.len());
    for (index, edge) in edges.items.iter().enumerate() {
        let block = |number| {
            whole(number)
                .and_then(|block| usize::try_from(block).ok())
                .ok_or_else(|| {
                    anyhow!(
                        "edge {index} names block {number}; give a position in `blocks`, from 0"
                    )
                })
        };
        ends.push((block(&edge.from)?, block(&edge.to)?));
        let weight = edge.weight.unwrap_or_default();
        ensure!(
            weight >= 0.0,
            "edge {index} has the weight {weight}; give 0 or more"
        );
    }
    let file = CfgFile {
        graph: Graph::new(samples.len(), ends)?,
        samples,
        weights: edges.items.iter().map(|edge| edge.weight).collect(),
        names: blocks.items.into_iter().map(|block| block.name).collect(),
    };
    let at_top = unknown.into_keys().next().map(|field| format!("`{field}`"));
    Ok((
        file,
        blocks.unknown_field.or(edges.unknown_field).or(at_top),
    ))
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::mutation::mutated;

    const SAMPLE: &str = r#"{"format": 1,
        "blocks": [{"samples": 100, "name": "entry"}, {"samples": null}, {"samples": 1e2}],
        "edges": [{"from": 0, "to": 1, "weight": 3}, {"from": 1.0, "to": 2}]}"#;

    #[test]
    fn reads_the_sample_however_it_was_saved() {
        for text in [
            SAMPLE.into(),
            format!("{}\r\n", SAMPLE.replace('\n', "\r\n\t")),
        ] {
            let (file, unknown_field) = parse(text.as_bytes()).unwrap();
            assert_eq!(file.graph, Graph::new(3, [(0, 1), (1, 2)]).unwrap());
            assert_eq!(file.samples, [Some(100), None, Some(100)]);
            assert_eq!(file.weights().unwrap(), [3.0, 1.0]);
            assert_eq!(unknown_field, None);
        }
    }

    #[test]
    fn damaged_input_is_refused_or_gives_a_whole_graph() {
        for length in 0..SAMPLE.len() {
            assert!(parse(&SAMPLE.as_bytes()[..length]).is_err());
        }
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut accepted = 0;
        for _ in 0..5000 {
            if let Ok((file, _)) = parse(&mutated(SAMPLE.as_bytes(), &mut random)) {
                assert_eq!(file.samples.len(), file.graph.blocks());
                if let Ok(flow) = flowinfer::infer(&file.graph, &file.samples, &Default::default())
                {
                    assert_eq!(flow.blocks.len(), file.graph.blocks());
                }
                if let Ok(weights) = file.weights() {
                    assert!(bfi::frequencies(&file.graph, &weights).is_ok());
                }
                accepted += 1;
            }
        }
        assert!((100..2500).contains(&accepted), "{accepted}");
    }

    #[test]
    fn refuses_too_many_blocks_or_edges_and_deep_nesting() {
        let refusal = |text: String| parse(text.as_bytes()).err().unwrap().to_string();
        let many = format!(
            r#"{{"blocks": [{}{{}}], "edges": []}}"#,
            "{},".repeat(Block::MOST)
        );
        assert!(refusal(many).contains("more than 1000000 blocks"));
        let edges = r#"{"from":0,"to":0},"#.repeat(Edge::MOST + 1);
        assert!(refusal(format!(r#"{{"edges": [{edges}"#)).contains("more than 4000000 edges"));
        assert!(refusal(format!(r#"{{"x": {}"#, "[".repeat(100_000))).contains("recursion limit"));
    }
}
