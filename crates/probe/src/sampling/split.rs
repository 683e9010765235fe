//! One image's part of the samples of several.

use super::{Samples, Stack};
use crate::IMAGE_SPAN;

impl Samples {
    /// What a run that sampled only the image at that index would have given. Branches are left out.
    #[doc(hidden)]
    pub fn of_image(&self, image: usize) -> Self {
        let own =
            |offset: u64| (offset / IMAGE_SPAN == image as u64).then_some(offset % IMAGE_SPAN);
        let stack = |stack: &Stack| {
            let words = stack.words.iter();
            Some(Stack {
                hit: own(stack.hit)?,
                words: words
                    .filter_map(|&(depth, word)| Some((depth, own(word)?)))
                    .collect(),
                chain: stack.chain.iter().copied().map_while(own).collect(),
            })
        };
        let in_others = self.hits.iter().filter(|hit| own(hit.0).is_none());
        Self {
            hits: (self.hits.iter())
                .filter_map(|&(at, times)| Some((own(at)?, times)))
                .collect(),
            stacks: self.stacks.iter().filter_map(stack).collect(),
            branches: Vec::new(),
            stretches: Vec::new(),
            elsewhere: self.elsewhere + in_others.map(|hit| hit.1).sum::<u64>(),
            ..*self
        }
    }
}
