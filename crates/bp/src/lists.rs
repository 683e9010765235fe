//! Many short lists of numbers in two flat arrays.

use rayon::prelude::*;

#[derive(Clone, Debug)]
pub(crate) struct Lists {
    /// List `i` is `values[starts[i]..starts[i + 1]]`.
    pub(crate) starts: Vec<u32>,
    pub(crate) values: Vec<u32>,
}

impl Default for Lists {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl Lists {
    pub(crate) fn with_capacity(lists: usize, values: usize) -> Self {
        let mut starts = Vec::with_capacity(lists + 1);
        starts.push(0);
        Self {
            starts,
            values: Vec::with_capacity(values),
        }
    }

    /// The caller keeps the number of values within 32 bits.
    pub(crate) fn concatenated(all: Vec<Self>) -> Self {
        let mut values = vec![0; all.iter().map(|lists| lists.values.len()).sum()];
        let (mut starts, mut places, mut rest) = (vec![0], Vec::new(), &mut values[..]);
        for lists in &all {
            let before = starts[starts.len() - 1];
            starts.extend(lists.starts[1..].iter().map(|start| before + start));
            places.extend(rest.split_off_mut(..lists.values.len()));
        }
        // Most of the time goes on first touching the new memory, which threads can share.
        (places.into_par_iter().zip(all))
            .for_each(|(place, lists)| place.copy_from_slice(&lists.values));
        Self { starts, values }
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(u32) -> bool) {
        let (mut read, mut kept) = (0, 0);
        for end in &mut self.starts[1..] {
            for at in read..*end as usize {
                // Always writing avoids a branch that no processor could predict.
                self.values[kept] = self.values[at];
                kept += usize::from(keep(self.values[at]));
            }
            (read, *end) = (*end as usize, kept as u32);
        }
        self.values.truncate(kept);
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> &[u32] {
        &self.values[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> + DoubleEndedIterator {
        self.starts
            .windows(2)
            .map(|ends| &self.values[ends[0] as usize..ends[1] as usize])
    }

    /// The caller keeps the number of values within 32 bits.
    pub(crate) fn push(&mut self, list: impl IntoIterator<Item = u32>) {
        self.values.extend(list);
        self.starts.push(self.values.len() as u32);
    }

    /// For each value below `bound`, the rising indices of the lists that hold it.
    pub(crate) fn transposed(&self, bound: usize) -> Self {
        let mut starts = vec![0; bound + 1];
        for &value in &self.values {
            starts[value as usize] += 1;
        }
        for index in 0..bound {
            starts[index + 1] += starts[index];
        }
        // Each entry now marks a list's end, and filling backwards brings it to the start.
        let mut values = vec![0; self.values.len()];
        for (index, list) in self.iter().enumerate().rev() {
            for &value in list {
                starts[value as usize] -= 1;
                values[starts[value as usize] as usize] = index as u32;
            }
        }
        Self { starts, values }
    }
}
