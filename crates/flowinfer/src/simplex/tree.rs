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
const NIL: u32 = u32::MAX;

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
    arc: NIL,
    points_up: false,
    room: [u64::MAX; 2],
    cost: 0,
};

#[derive(Clone, Copy)]
struct Item {
    link: Link,
    /// Over this item and all below it in the splay tree.
    total_cost: Cost,
    least_room: [u64; 2],
    /// Flow sent up, modulo 2^64, of which the children have not yet heard.
    unsent: u64,
    /// Whether the children have yet to be reversed.
    unturned: bool,
    children: [u32; 2],
    /// For the root of a splay tree: the node from which its path hangs.
    parent: u32,
}

impl Item {
    fn new(link: Link, parent: u32) -> Self {
        Self {
            link,
            total_cost: link.cost,
            least_room: link.room,
            unsent: 0,
            unturned: false,
            children: [NIL; 2],
            parent,
        }
    }
}

/// The arcs from a node up to an ancestor. It is valid until the next [`Tree::paths`].
#[derive(Clone, Copy)]
pub(super) struct Path(u32);

pub(super) struct Tree {
    items: Vec<Item>,
    nodes: usize,
    ancestors: Vec<u32>,
}

impl Tree {
    /// Every node is a root.
    pub(super) fn new(nodes: usize) -> Self {
        let mut items = Vec::with_capacity(2 * nodes);
        items.resize(nodes, Item::new(NO_LINK, NIL));
        Self {
            items,
            nodes,
            ancestors: Vec::new(),
        }
    }

    /// Hangs `node`, which nothing has touched yet, from `parent`.
    pub(super) fn attach(&mut self, node: usize, parent: usize, link: Link) {
        let mut item = Item::new(link, parent as u32);
        item.children[DOWN] = node as u32;
        self.items[node].parent = self.items.len() as u32;
        self.items.push(item);
    }

    /// The paths from two connected nodes to their nearest common ancestor.
    pub(super) fn paths(&mut self, a: usize, b: usize) -> [Path; 2] {
        let (a, b) = (a as u32, b as u32);
        self.expose(a);
        let apex = self.expose(b);
        self.splay(apex);
        let from_b = std::mem::replace(&mut self.item(apex).children[DOWN], NIL);
        self.gather(apex);
        if a == apex {
            return [Path(NIL), Path(from_b)];
        }
        self.splay(a);
        [Path(a), Path(from_b)]
    }

    pub(super) fn cost_up(&self, path: Path) -> Cost {
        self.items
            .get(path.0 as usize)
            .map_or(0, |top| top.total_cost)
    }

    /// `None` for an empty path.
    pub(super) fn room(&self, path: Path, direction: usize) -> Option<u64> {
        self.items
            .get(path.0 as usize)
            .map(|top| top.least_room[direction])
    }

    pub(super) fn send(&mut self, path: Path, direction: usize, amount: u64) {
        let up = if direction == UP {
            amount
        } else {
            amount.wrapping_neg()
        };
        self.send_up(path.0, up);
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
        let old = std::mem::replace(self.item(full), Item::new(link, parent as u32));
        if old.children[UP] != NIL {
            self.item(old.children[UP]).parent = old.parent;
        }
        self.turn(old.children[DOWN]);
        self.item(full).children[DOWN] = old.children[DOWN];
        self.gather(full);
        old.link
    }

    /// Every arc of the tree, brought up to date.
    pub(super) fn into_links(mut self) -> impl Iterator<Item = Link> {
        let all = 0..self.items.len() as u32;
        let mut stack: Vec<u32> = all.filter(|&id| self.side(id).is_none()).collect();
        while let Some(id) = stack.pop() {
            self.hand_down(id);
            stack.extend(
                self.item(id)
                    .children
                    .into_iter()
                    .filter(|&child| child != NIL),
            );
        }
        self.items
            .into_iter()
            .skip(self.nodes)
            .map(|item| item.link)
    }

    fn item(&mut self, id: u32) -> &mut Item {
        &mut self.items[id as usize]
    }

    /// Which child of its parent `id` is, unless it is the root of its splay tree.
    fn side(&self, id: u32) -> Option<usize> {
        let parent = self.items.get(self.items[id as usize].parent as usize)?;
        parent.children.iter().position(|&child| child == id)
    }

    fn send_up(&mut self, id: u32, amount: u64) {
        let Some(item) = self.items.get_mut(id as usize) else {
            return;
        };
        let after = |[up, down]: [u64; 2]| [up.wrapping_sub(amount), down.wrapping_add(amount)];
        if item.link.arc != NIL {
            item.link.room = after(item.link.room);
        } else if item.children == [NIL; 2] {
            // A lone node has unlimited room, and keeps it.
            return;
        }
        item.least_room = after(item.least_room);
        item.unsent = item.unsent.wrapping_add(amount);
    }

    fn turn(&mut self, id: u32) {
        if let Some(item) = self.items.get_mut(id as usize) {
            item.children.reverse();
            item.least_room.reverse();
            item.link.room.reverse();
            item.link.points_up ^= true;
            item.link.cost = -item.link.cost;
            item.total_cost = -item.total_cost;
            item.unsent = item.unsent.wrapping_neg();
            item.unturned ^= true;
        }
    }

    fn hand_down(&mut self, id: u32) {
        let item = self.item(id);
        let children = item.children;
        let unsent = std::mem::take(&mut item.unsent);
        if std::mem::take(&mut item.unturned) {
            children.into_iter().for_each(|child| self.turn(child));
        }
        if unsent != 0 {
            children
                .into_iter()
                .for_each(|child| self.send_up(child, unsent));
        }
    }

    fn gather(&mut self, id: u32) {
        let item = &self.items[id as usize];
        let (mut cost, mut room) = (item.link.cost, item.link.room);
        for child in item.children {
            if let Some(child) = self.items.get(child as usize) {
                cost += child.total_cost;
                room = [UP, DOWN].map(|way| room[way].min(child.least_room[way]));
            }
        }
        let item = self.item(id);
        (item.total_cost, item.least_room) = (cost, room);
    }

    /// Lifts `id` above its parent, of which it is the child on `side`.
    fn rotate(&mut self, id: u32, side: usize) {
        let parent = self.item(id).parent;
        let grandparent = self.item(parent).parent;
        if let Some(parents_side) = self.side(parent) {
            self.item(grandparent).children[parents_side] = id;
        }
        let inner = std::mem::replace(&mut self.item(id).children[1 - side], parent);
        if inner != NIL {
            self.item(inner).parent = parent;
        }
        self.item(id).parent = grandparent;
        self.item(parent).parent = id;
        self.item(parent).children[side] = inner;
        self.gather(parent);
    }

    /// Makes `id` the root of its splay tree.
    fn splay(&mut self, id: u32) {
        let mut top = id;
        while self.side(top).is_some() {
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
        while let Some(side) = self.side(id) {
            let parent = self.item(id).parent;
            match self.side(parent) {
                None => self.rotate(id, side),
                Some(above) => {
                    self.rotate(if above == side { parent } else { id }, side);
                    self.rotate(id, above);
                }
            }
        }
        self.gather(id);
    }

    /// Makes one path from the root to `node`, and returns where it left the root's former path.
    fn expose(&mut self, node: u32) -> u32 {
        let (mut below, mut at) = (NIL, node);
        while at != NIL {
            self.splay(at);
            self.item(at).children[DOWN] = below;
            self.gather(at);
            (below, at) = (at, self.item(at).parent);
        }
        self.splay(node);
        below
    }
}
