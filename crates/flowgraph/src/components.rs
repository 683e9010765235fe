//! Strongly connected components, by Kosaraju's two searches.

use crate::Graph;

const UNASSIGNED: u32 = u32::MAX;

/// The strongly connected components of a [`Graph`], numbered so that no edge leads to an
/// earlier one. Those that the entry cannot reach come before the entry's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Components {
    component_of: Vec<u32>,
    starts: Vec<u32>,
    members: Vec<usize>,
}

impl Components {
    /// The component that holds `block`.
    #[inline]
    pub fn of(&self, block: usize) -> usize {
        self.component_of[block] as usize
    }

    /// The blocks of each component, in the order of [`Graph::reverse_post_order`].
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[usize]> + DoubleEndedIterator + Clone {
        self.starts
            .windows(2)
            .map(|range| &self.members[range[0] as usize..range[1] as usize])
    }
}

impl Graph {
    /// Every block, such that only an edge that closes a cycle leads backwards. The search
    /// starts at the entry, so the blocks before the entry are those that it cannot reach.
    pub fn reverse_post_order(&self) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.blocks());
        let mut seen = vec![false; self.blocks()];
        let mut path = Vec::with_capacity(self.blocks().min(256));
        for root in 0..self.blocks() {
            if std::mem::replace(&mut seen[root], true) {
                continue;
            }
            let mut top = Some((root, self.successors(root)));
            while let Some((block, mut successors)) = top {
                top = if let Some(next) = successors.find(|&next| !seen[next]) {
                    seen[next] = true;
                    path.push((block, successors));
                    Some((next, self.successors(next)))
                } else {
                    order.push(block);
                    path.pop()
                };
            }
        }
        order.reverse();
        order
    }

    /// The strongly connected components, in topological order.
    pub fn components(&self) -> Components {
        let order = self.reverse_post_order();
        let mut component_of = vec![UNASSIGNED; self.blocks()];
        let mut starts = Vec::with_capacity(self.blocks() + 1);
        let mut assigned = 0;
        let mut pending = Vec::new();
        for &root in &order {
            if component_of[root] != UNASSIGNED {
                continue;
            }
            let component = starts.len() as u32;
            component_of[root] = component;
            pending.push(root);
            while let Some(block) = pending.pop() {
                assigned += 1;
                for earlier in self.predecessors(block) {
                    if component_of[earlier] == UNASSIGNED {
                        component_of[earlier] = component;
                        pending.push(earlier);
                    }
                }
            }
            starts.push(assigned);
        }
        // `starts` holds the ends so far; filling backwards moves each to its beginning.
        let mut members = vec![0; self.blocks()];
        for &block in order.iter().rev() {
            let start = &mut starts[component_of[block] as usize];
            *start -= 1;
            members[*start as usize] = block;
        }
        starts.push(assigned);
        Components {
            component_of,
            starts,
            members,
        }
    }
}
