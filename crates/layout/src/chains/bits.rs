//! A set of small numbers, which takes no room while it is empty.

#[derive(Clone, Default)]
pub(super) struct Bits {
    words: Vec<u64>,
    len: u32,
}

impl Bits {
    pub(super) fn len(&self) -> u32 {
        self.len
    }

    /// `number` must be new to the set.
    pub(super) fn insert(&mut self, number: usize) {
        self.reach(number / 64 + 1);
        self.words[number / 64] |= 1 << (number % 64);
        self.len += 1;
    }

    pub(super) fn shared_with(&self, other: &Self) -> u32 {
        self.words
            .iter()
            .zip(&other.words)
            .map(|(ours, theirs)| (ours & theirs).count_ones())
            .sum()
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.len += other.len - self.shared_with(other);
        self.reach(other.words.len());
        self.words
            .iter_mut()
            .zip(&other.words)
            .for_each(|(ours, theirs)| *ours |= theirs);
    }

    fn reach(&mut self, words: usize) {
        if self.words.len() < words {
            self.words.resize(words, 0);
        }
    }
}
