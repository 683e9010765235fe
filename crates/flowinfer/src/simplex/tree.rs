//! The spanning tree of the simplex method, as a link-cut tree (Sleator and Tarjan, 1983).
//!
//! Control flow makes deep trees: in a function that is one long line, the usual parent pointers
//! cost a walk over everything at each pivot. Here the tree is cut into paths, each held in a splay
//! tree that knows its total cost and its least room, so a pivot takes O(log n) amortised.
//!
//! Both the network's nodes and the tree's arcs are *items* of those paths. A splay tree has the
//! items nearer the root on its left. Its top item is always an arc, or the root itself.

use super::Cost;

/// Sides of an item in its splay tree, and directions along the path.
pub(super) const UP: usize = 0;
pub(super) const DOWN: usize = 1;
/// The side of the root of a splay tree.
const NEITHER: u8 = 2;
/// An item that stands for none. It has no cost and unlimited room, so that it needs few tests.
const NIL: u32 = 0;

/// An arc while it is in the tree, where its flow stays within one piece of its cost.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) arc: u32,
    /// The direction in which the arc points.
    pub(super) points_up: bool,
    /// How much more can go [`UP`] and [`DOWN`] before the piece ends.
    pub(super) room: [u64; 2],
    /// Of sending a unit up.
    pub(super) cost: Cost,
}

const NO_LINK: Link = Link {
    arc: u32::MAX,
    points_up: false,
    room: [u64::MAX; 2],
    cost: 0,
};

/// What a parent reads of its children is in the first cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Item {
    /// Over this item and all below it in the splay tree.
    total_cost: Cost,
    least_room: [u64; 2],
    /// Flow sent up, modulo 2^64, of which the children have not yet heard.
    unsent: u64,
    children: [u32; 2],
    /// For the root of a splay tree: the node from which its path hangs.
    parent: u32,
    /// Which child of its parent this is, once the parent has handed down.
    side: u8,
    /// Whether the children have yet to be turned.
    unturned: bool,
    link: Link,
}

impl Item {
    fn new(link: Link, parent: u32) -> Self {
        Self {
            total_cost: link.cost,
            least_room: link.room,
            unsent: 0,
            children: [NIL; 2],
            parent,
            side: NEITHER,
            unturned: false,
            link,
        }
    }

    fn send_up(&mut self, amount: u64) {
        let after = |[up, down]: [u64; 2], sent| [up.wrapping_sub(sent), down.wrapping_add(sent)];
        // A node has unlimited room, and keeps it.
        let is_arc = self.link.arc != NO_LINK.arc;
        let has_arc = is_arc | (self.children != [NIL; 2]);
        self.link.room = after(self.link.room, amount * u64::from(is_arc));
        self.least_room = after(self.least_room, amount * u64::from(has_arc));
        self.unsent = self.unsent.wrapping_add(amount);
    }

    /// Reverses the stretch of path below this item.
    fn turn(&mut self) {
        self.children.reverse();
        self.least_room.reverse();
        self.link.room.reverse();
        self.link.points_up ^= true;
        self.link.cost = -self.link.cost;
        self.total_cost = -self.total_cost;
        self.unsent = self.unsent.wrapping_neg();
        self.unturned ^= true;
        self.side ^= 1;
    }
}

fn item_of(node: usize) -> u32 {
    node as u32 + 1
}

/// The arcs from a node up to an ancestor. It is valid until the next [`Tree::paths`].
#[derive(Clone, Copy)]
pub(super) struct Path(u32);

pub(super) struct Tree {
    /// [`NIL`], the nodes, and the arcs.
    items: Vec<Item>,
    ancestors: Vec<u32>,
}

impl Tree {
    /// Every node is a root.
    pub(super) fn new(nodes: usize) -> Self {
        let mut items = Vec::with_capacity(2 * nodes);
        items.resize(nodes + 1, Item::new(NO_LINK, NIL));
        Self {
            items,
            ancestors: Vec::new(),
        }
    }

    /// Hangs `node`, which nothing has touched yet, from `parent`.
    pub(super) fn attach(&mut self, node: usize, parent: usize, link: Link) {
        self.items.push(Item::new(link, item_of(parent)));
        self.adopt(self.items.len() as u32 - 1, DOWN, item_of(node));
    }

    /// The paths from two connected nodes to their nearest common ancestor.
    pub(super) fn paths(&mut self, a: usize, b: usize) -> [Path; 2] {
        let (a, b) = (item_of(a), item_of(b));
        self.expose(a);
        let apex = self.expose(b);
        let from_b = self.replace_below(apex, NIL);
        if a == apex {
            return [Path(NIL), Path(from_b)];
        }
        self.splay(a);
        [Path(a), Path(from_b)]
    }

    pub(super) fn cost_up(&self, path: Path) -> Cost {
        self.items[path.0 as usize].total_cost
    }

    /// `None` for an empty path.
    pub(super) fn room(&self, path: Path, direction: usize) -> Option<u64> {
        (path.0 != NIL).then_some(self.items[path.0 as usize].least_room[direction])
    }

    pub(super) fn send(&mut self, path: Path, direction: usize, amount: u64) {
        let up = if direction == UP {
            amount
        } else {
            amount.wrapping_neg()
        };
        self.item(path.0).send_up(up);
    }

    /// Takes out the last full arc met along `path` in `direction`, and returns it. The part
    /// that this cuts off is hung, by the path's lowest node, from `parent` through `link`.
    pub(super) fn exchange(
        &mut self,
        path: Path,
        direction: usize,
        parent: usize,
        link: Link,
    ) -> Link {
        let mut full = path.0;
        loop {
            self.hand_down(full);
            let Item { children, link, .. } = *self.item(full);
            full = match self.room(Path(children[direction]), direction) {
                Some(0) => children[direction],
                _ if link.room[direction] == 0 => break,
                _ => children[1 - direction],
            };
        }
        self.splay(full);
        let old = std::mem::replace(self.item(full), Item::new(link, item_of(parent)));
        let above = self.item(old.children[UP]);
        (above.parent, above.side) = (old.parent, NEITHER);
        self.item(old.children[DOWN]).turn();
        self.adopt(full, DOWN, old.children[DOWN]);
        self.gather(full);
        old.link
    }

    /// Every arc of the tree, brought up to date.
    pub(super) fn into_links(mut self) -> impl Iterator<Item = Link> {
        let all = 1..self.items.len() as u32;
        let mut stack: Vec<u32> = all.filter(|&id| self.item(id).side == NEITHER).collect();
        while let Some(id) = stack.pop() {
            self.hand_down(id);
            stack.extend(
                self.item(id)
                    .children
                    .into_iter()
                    .filter(|&child| child != NIL),
            );
        }
        let links = self.items.into_iter().map(|item| item.link);
        links.filter(|link| link.arc != NO_LINK.arc)
    }

    fn item(&mut self, id: u32) -> &mut Item {
        &mut self.items[id as usize]
    }

    fn adopt(&mut self, parent: u32, side: usize, child: u32) {
        self.item(parent).children[side] = child;
        let child = self.item(child);
        (child.parent, child.side) = (parent, side as u8);
    }

    #[inline(always)]
    fn hand_down(&mut self, id: u32) {
        let item = self.item(id);
        let children = item.children;
        let unsent = std::mem::take(&mut item.unsent);
        if std::mem::take(&mut item.unturned) {
            children
                .into_iter()
                .for_each(|child| self.item(child).turn());
        }
        if unsent != 0 {
            children
                .into_iter()
                .for_each(|child| self.item(child).send_up(unsent));
        }
    }

    #[inline(always)]
    fn gather(&mut self, id: u32) {
        let item = &self.items[id as usize];
        let [a, b] = item.children.map(|child| &self.items[child as usize]);
        let cost = item.link.cost + a.total_cost + b.total_cost;
        let room = [UP, DOWN].map(|way| {
            item.link.room[way]
                .min(a.least_room[way])
                .min(b.least_room[way])
        });
        let item = self.item(id);
        (item.total_cost, item.least_room) = (cost, room);
    }

    /// Makes `id` the root of its splay tree.
    fn splay(&mut self, id: u32) {
        let mut top = id;
        while self.item(top).side != NEITHER {
            self.ancestors.push(top);
            top = self.item(top).parent;
        }
        self.hand_down(top);
        if top == id {
            return;
        }
        while let Some(ancestor) = self.ancestors.pop() {
            self.hand_down(ancestor);
        }
        // `id` itself is linked in only at the end: meanwhile these stand for its fields.
        let Item {
            mut children,
            mut parent,
            mut side,
            ..
        } = *self.item(id);
        while side != NEITHER {
            let (near, near_side) = (parent, usize::from(side & 1));
            Item { parent, side, .. } = *self.item(near);
            self.adopt(near, near_side, children[1 - near_side]);
            children[1 - near_side] = near;
            if side != NEITHER {
                let (far, far_side) = (parent, usize::from(side & 1));
                Item { parent, side, .. } = *self.item(far);
                if far_side == near_side {
                    let between = self.item(near).children[1 - far_side];
                    self.adopt(far, far_side, between);
                    self.adopt(near, 1 - far_side, far);
                } else {
                    self.adopt(far, far_side, children[near_side]);
                    children[near_side] = far;
                }
                self.gather(far);
            }
            self.gather(near);
        }
        self.adopt(id, UP, children[UP]);
        self.adopt(id, DOWN, children[DOWN]);
        let item = self.item(id);
        (item.parent, item.side) = (parent, NEITHER);
        self.gather(id);
    }

    /// Continues the path below `node`, the root of its splay tree, with another. Returns the old.
    fn replace_below(&mut self, node: u32, below: u32) -> u32 {
        let old = self.item(node).children[DOWN];
        self.item(old).side = NEITHER;
        self.adopt(node, DOWN, below);
        self.gather(node);
        old
    }

    /// Makes one path from the root to `node`, and returns where it left the root's former path.
    /// That is now the root of the splay tree.
    fn expose(&mut self, node: u32) -> u32 {
        let (mut below, mut at) = (NIL, node);
        while at != NIL {
            self.splay(at);
            self.replace_below(at, below);
            (below, at) = (at, self.item(at).parent);
        }
        below
    }
}
