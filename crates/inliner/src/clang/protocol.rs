//! The messages of LLVM's interactive inliner.
//!
//! Each module opens with a JSON line that names the inputs. Each call is then a line
//! `{"observation":N}`, the inputs as 64-bit integers, and a newline. Clang waits for one
//! 64-bit integer in return, which is 1 to inline.

use std::io::{self, BufRead, Read, Write};

use serde::Deserialize;

use crate::Error;
use crate::question::{INPUTS, Question};

/// LLVM 22's longest line has under 3,000 bytes.
const LONGEST_LINE: u64 = 1 << 20;

/// Answers clang.
pub(crate) trait Adviser {
    /// Called before the questions about each module.
    fn begin_module(&mut self) {}

    fn should_inline(&mut self, question: Question) -> Result<bool, Error>;
}

#[derive(Deserialize)]
struct Line {
    features: Option<Vec<Tensor>>,
    observation: Option<u64>,
}

#[derive(Deserialize)]
struct Tensor {
    name: String,
    r#type: String,
    shape: Vec<u64>,
}

/// Where each of [`INPUTS`] lies among the integers of an observation.
struct Layout {
    positions: Vec<usize>,
    integers: usize,
}

impl Layout {
    fn of(tensors: &[Tensor]) -> Result<Self, Error> {
        let is_integer = |tensor: &Tensor| tensor.r#type == "int64_t" && tensor.shape == [1];
        if let Some(Tensor { name, .. }) = tensors.iter().find(|tensor| !is_integer(tensor)) {
            return Err(Error::Protocol(format!(
                "sends {name:?}, which is not one integer"
            )));
        }
        let position = |name: &&str| {
            let found = tensors.iter().position(|tensor| tensor.name == *name);
            found.ok_or_else(|| Error::Protocol(format!("does not send `{name}`")))
        };
        Ok(Self {
            positions: INPUTS.iter().map(position).collect::<Result<_, _>>()?,
            integers: tensors.len(),
        })
    }
}

/// Answers until the questions end. If they end in the middle of one, clang has died, and its
/// exit status says more than we could.
pub(super) fn converse(
    mut questions: impl BufRead,
    mut answers: impl Write,
    adviser: &mut impl Adviser,
) -> Result<(), Error> {
    let broken = |error: io::Error| Error::Protocol(format!("cannot be reached: {error}"));
    let (mut layout, mut bytes) = (None, Vec::new());
    loop {
        bytes.clear();
        let mut limited = questions.by_ref().take(LONGEST_LINE);
        limited.read_until(b'\n', &mut bytes).map_err(broken)?;
        if !bytes.ends_with(b"\n") && limited.limit() > 0 {
            return Ok(());
        }
        let line: Line = serde_json::from_slice(&bytes)
            .map_err(|error| Error::Protocol(format!("sent an unknown message ({error})")))?;
        if let Some(tensors) = line.features {
            layout = Some(Layout::of(&tensors)?);
            adviser.begin_module();
        }
        if line.observation.is_none() {
            continue;
        }
        let layout = layout
            .as_ref()
            .ok_or_else(|| Error::Protocol("did not name its inputs".to_owned()))?;
        bytes.resize(layout.integers * size_of::<i64>() + "\n".len(), 0);
        match questions.read_exact(&mut bytes) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            read => read.map_err(broken)?,
        }
        let (integers, _) = bytes.as_chunks();
        let values = std::array::from_fn(|n| i64::from_ne_bytes(integers[layout.positions[n]]));
        let answer = i64::from(adviser.should_inline(Question::new(values))?);
        answers.write_all(&answer.to_ne_bytes()).map_err(broken)?;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    struct InlineIfCheap;

    impl Adviser for InlineIfCheap {
        fn should_inline(&mut self, question: Question) -> Result<bool, Error> {
            Ok(question.get("cost_estimate") < 0)
        }
    }

    fn stream(names: &[&str], costs: &[i64]) -> Vec<u8> {
        let tensor = |name| serde_json::json!({"name": name, "type": "int64_t", "shape": [1]});
        let header = serde_json::json!({"features": names.iter().map(tensor).collect::<Vec<_>>()});
        let mut bytes = format!("{header}\n{{\"context\":\"\"}}\n").into_bytes();
        for (n, &cost) in costs.iter().enumerate() {
            bytes.extend(format!("{{\"observation\":{n}}}\n").bytes());
            for &name in names {
                // Ten is a newline.
                bytes.extend(if name == "cost_estimate" { cost } else { 10 }.to_ne_bytes());
            }
            bytes.push(b'\n');
        }
        bytes
    }

    fn answers(stream: &[u8]) -> Result<Vec<i64>, Error> {
        let mut bytes = Vec::new();
        converse(stream, &mut bytes, &mut InlineIfCheap)?;
        let (integers, _) = bytes.as_chunks();
        Ok(integers.iter().map(|&n| i64::from_ne_bytes(n)).collect())
    }

    #[test]
    fn inputs_are_found_by_name_in_each_module() {
        let reordered: Vec<_> = INPUTS.into_iter().chain(["newer"]).rev().collect();
        let both = [stream(&INPUTS, &[-5, 5]), stream(&reordered, &[5, -5])].concat();
        assert_eq!(answers(&both).unwrap(), [1, 0, 0, 1]);
    }

    #[test]
    fn a_missing_input_is_named() {
        let error = answers(&stream(&INPUTS[1..], &[0])).unwrap_err();
        assert!(error.to_string().contains("`sroa_savings`"), "{error}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_cut_stream_is_answered_so_far(cut: prop::sample::Index) {
            let whole = stream(&INPUTS, &[-5, 5, -5]);
            let given = answers(&whole[..cut.index(whole.len())]).unwrap();
            prop_assert!([1, 0].starts_with(&given));
        }

        #[test]
        fn a_damaged_stream_gets_no_extra_answer(at: prop::sample::Index, byte: u8) {
            let mut damaged = stream(&INPUTS, &[-5, 5, -5]);
            *at.get_mut(&mut damaged) = byte;
            prop_assert!(answers(&damaged).map_or(0, |given| given.len()) <= 3);
        }
    }
}
