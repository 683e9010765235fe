//! Lists of indices by key, such as the arcs at each node, in two allocations.

pub(crate) struct Groups {
    starts: Vec<usize>,
    members: Vec<usize>,
}

impl Groups {
    /// `pairs` holds `(key, member)`. Members keep their order.
    pub(crate) fn new(keys: usize, pairs: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let mut starts = vec![0; keys + 2];
        pairs.clone().for_each(|(key, _)| starts[key + 2] += 1);
        for key in 1..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut members = vec![0; starts[keys + 1]];
        pairs.for_each(|(key, member)| {
            members[starts[key + 1]] = member;
            starts[key + 1] += 1;
        });
        Self { starts, members }
    }

    pub(crate) fn of(&self, key: usize) -> &[usize] {
        &self.members[self.starts[key]..self.starts[key + 1]]
    }
}
