//! A network whose arcs have convex piecewise-linear costs.

pub(crate) type Cost = i128;

/// Where a piece of an arc's cost starts. The last corner of an arc is its capacity, and has no
/// meaningful slope.
#[derive(Clone, Copy)]
pub(crate) struct Corner {
    pub(crate) flow: u64,
    pub(crate) slope: Cost,
}

#[derive(Clone, Copy)]
pub(crate) struct Arc {
    pub(crate) tail: usize,
    pub(crate) head: usize,
    /// Its corners in [`Arcs::corners`], both included. Their flows rise, from 0.
    pub(crate) first: usize,
    pub(crate) last: usize,
}

pub(crate) struct Arcs {
    pub(crate) nodes: usize,
    pub(crate) list: Vec<Arc>,
    pub(crate) corners: Vec<Corner>,
}

impl Arcs {
    pub(crate) fn new(nodes: usize, expected_arcs: usize) -> Self {
        Self {
            nodes,
            list: Vec::with_capacity(expected_arcs),
            corners: Vec::with_capacity(4 * expected_arcs),
        }
    }

    pub(crate) fn cheapest_corner(&self, arc: &Arc) -> usize {
        arc.first + self.corners[arc.first..arc.last].partition_point(|corner| corner.slope < 0)
    }

    /// Adds an arc whose cost starts with `slope`. Each of `bends`, in rising order of flow, adds
    /// to the slope from that flow on. `capacity` is positive.
    #[inline]
    pub(crate) fn push(
        &mut self,
        tail: usize,
        head: usize,
        mut slope: Cost,
        bends: impl IntoIterator<Item = (u64, Cost)>,
        capacity: u64,
    ) {
        let first = self.corners.len();
        let mut flow = 0;
        for (at, rise) in bends {
            if at < capacity && rise != 0 {
                if at > flow {
                    self.corners.push(Corner { flow, slope });
                    flow = at;
                }
                slope += rise;
            }
        }
        self.corners
            .extend([flow, capacity].map(|flow| Corner { flow, slope }));
        let last = self.corners.len() - 1;
        self.list.push(Arc {
            tail,
            head,
            first,
            last,
        });
    }
}
