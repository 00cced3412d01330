//! A vector, as a tree of small arrays. A change copies only the path down to it.

use std::fmt;
use std::ops::Index;
use std::rc::Rc;

use smallvec::SmallVec;

const BITS: u32 = 4;
const WIDTH: usize = 1 << BITS;

pub type Indices = SmallVec<[usize; 16]>;

#[derive(Clone)]
enum Node<T> {
    Leaf([T; WIDTH]),
    Branch([Link<T>; WIDTH]),
}

type Link<T> = Option<Rc<Node<T>>>;

/// What lies past `len` is left over, and is never looked at.
#[derive(Clone)]
pub struct Row<T> {
    root: Link<T>,
    len: u32,
    /// How many branches there are above each leaf.
    height: u32,
}

impl<T> Default for Row<T> {
    fn default() -> Row<T> {
        Row { root: None, len: 0, height: 0 }
    }
}

fn child_index(index: usize, height: u32) -> usize {
    (index >> (BITS * height)) % WIDTH
}

impl<T: Copy + PartialEq> Row<T> {
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn get(&self, index: usize) -> Option<T> {
        if index < self.len() { Some(self[index]) } else { None }
    }

    /// It panics past the end.
    pub fn set(&mut self, index: usize, item: T) {
        if self[index] != item {
            self.write(index, item);
        }
    }

    /// Grows the row as far as it must, with `filler`.
    pub fn put(&mut self, index: usize, item: T, filler: T) {
        while self.len() <= index {
            self.push(filler);
        }
        self.set(index, item);
    }

    pub fn push(&mut self, item: T) {
        if self.len() == WIDTH << (BITS * self.height) {
            let mut children: [Link<T>; WIDTH] = Default::default();
            children[0] = self.root.take();
            self.root = Some(Rc::new(Node::Branch(children)));
            self.height += 1;
        }
        self.write(self.len(), item);
        self.len += 1;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len().min(len) as u32;
    }

    pub fn iter(&self) -> impl Iterator<Item = T> + '_ {
        let starts = (0..self.len()).step_by(WIDTH);
        starts.flat_map(|start| self.leaf(start)[..WIDTH.min(self.len() - start)].iter().copied())
    }

    /// The indices, in order, at which the rows have different items, or only one has any. It takes no
    /// time over what they share.
    pub fn differences(&self, other: &Row<T>) -> Indices {
        let (mut found, common) = (Indices::new(), self.len().min(other.len()));
        if common > 0 {
            let height = self.height.min(other.height);
            find_differences(
                [self.first_node(height), other.first_node(height)],
                height,
                0..common,
                &mut found,
            );
        }
        found.extend(common..self.len().max(other.len()));
        found
    }

    fn first_node(&self, height: u32) -> &Link<T> {
        let mut link = &self.root;
        for _ in height..self.height {
            if let Some(Node::Branch(children)) = link.as_deref() {
                link = &children[0];
            }
        }
        link
    }

    fn leaf(&self, index: usize) -> &[T; WIDTH] {
        let (mut link, mut height) = (&self.root, self.height);
        loop {
            match link.as_deref().expect("every index below the length has a leaf") {
                Node::Leaf(items) => return items,
                Node::Branch(children) => link = &children[child_index(index, height)],
            }
            height -= 1;
        }
    }

    fn write(&mut self, index: usize, item: T) {
        let (mut link, mut height) = (&mut self.root, self.height);
        loop {
            let blank =
                || if height == 0 { Node::Leaf([item; WIDTH]) } else { Node::Branch(Default::default()) };
            match Rc::make_mut(link.get_or_insert_with(|| Rc::new(blank()))) {
                Node::Leaf(items) => return items[index % WIDTH] = item,
                Node::Branch(children) => link = &mut children[child_index(index, height)],
            }
            height -= 1;
        }
    }
}

/// The two nodes start at the first of `indices`.
fn find_differences<T: PartialEq>(
    [a, b]: [&Link<T>; 2],
    height: u32,
    indices: std::ops::Range<usize>,
    found: &mut Indices,
) {
    let (Some(a), Some(b)) = (a, b) else { unreachable!("every index below the length has a leaf") };
    if Rc::ptr_eq(a, b) {
        return;
    }
    match (&**a, &**b) {
        (Node::Leaf(a), Node::Leaf(b)) => {
            for (index, (a, b)) in indices.zip(a.iter().zip(b)) {
                if a != b {
                    found.push(index);
                }
            }
        }
        (Node::Branch(a), Node::Branch(b)) => {
            let (span, end) = (1 << (BITS * height), indices.end);
            for (start, (a, b)) in indices.step_by(span).zip(a.iter().zip(b)) {
                find_differences([a, b], height - 1, start..end.min(start + span), found);
            }
        }
        _ => unreachable!("the nodes are equally high"),
    }
}

impl<T: Copy + PartialEq> Index<usize> for Row<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        assert!(index < self.len(), "item {index} of {}", self.len);
        &self.leaf(index)[index % WIDTH]
    }
}

impl<T: Copy + PartialEq> PartialEq for Row<T> {
    fn eq(&self, other: &Row<T>) -> bool {
        self.len == other.len && self.differences(other).is_empty()
    }
}

impl<T: Copy + Eq> Eq for Row<T> {}

impl<T: Copy + PartialEq + fmt::Debug> fmt::Debug for Row<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<T: Copy + PartialEq> FromIterator<T> for Row<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Row<T> {
        let mut row = Row::default();
        for item in items {
            row.push(item);
        }
        row
    }
}

#[cfg(test)]
mod tests {
    use super::Row;

    #[test]
    fn copies_that_go_their_own_ways_agree_with_vectors() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut copies = vec![(Row::default(), Vec::new())];
        for _ in 0..600 {
            let (mut row, mut vector) = copies[random.usize(..copies.len())].clone();
            match random.u8(..4) {
                0 => {
                    for _ in 0..random.choice([1, 15, 300, 2000]).unwrap() {
                        vector.push(random.u8(..3));
                        row.push(vector[vector.len() - 1]);
                    }
                }
                1 => {
                    vector.truncate(random.usize(..=vector.len()));
                    row.truncate(vector.len());
                }
                _ if vector.is_empty() => {}
                _ => {
                    let index = random.usize(..vector.len());
                    vector[index] = random.u8(..3);
                    row.set(index, vector[index]);
                }
            }
            assert_eq!(row.iter().collect::<Vec<_>>(), vector);
            let (other_row, other) = &copies[random.usize(..copies.len())];
            let indices = 0..vector.len().max(other.len());
            let expected: Vec<usize> =
                indices.filter(|&index| vector.get(index) != other.get(index)).collect();
            assert_eq!(row.differences(other_row).to_vec(), expected);
            copies.push((row, vector));
        }
    }
}
