//! A random control-flow graph that always ends.
//!
//! Blocks are in a row. Every edge goes forward but for the loops' back edges, and each of those has
//! a counter that is never reset, so it is taken only a few times in a call.

use super::Choices;

pub const MIN_BLOCKS: usize = 3;

pub struct Loop {
    pub header: usize,
    /// The block with the back edge.
    pub latch: usize,
    pub trips: usize,
}

/// How a block ends, once its back edges have had their turn.
#[derive(Clone, Copy)]
pub enum Exit {
    Jump(usize),
    Branch {
        taken: usize,
        otherwise: usize,
    },
    /// Returns or throws on a condition, and else goes on.
    Leave {
        throws: bool,
        otherwise: usize,
    },
    Return,
}

pub struct Block {
    /// How many values are on the stack as it starts.
    pub depth: usize,
    pub exit: Exit,
    /// Where control goes on after an exception in it.
    pub handler: Option<usize>,
}

pub struct Skeleton {
    pub blocks: Vec<Block>,
    pub loops: Vec<Loop>,
}

impl Skeleton {
    pub fn draw(choices: &mut Choices, max_blocks: usize) -> Skeleton {
        let count = choices.within(MIN_BLOCKS..=max_blocks);
        let last = count - 1;
        let irreducible = count > 3 && choices.one_in(3);
        // A second way into a loop needs a second block in it.
        let span = usize::from(irreducible);
        let loop_count = choices.weighted(&[(9, 1), (5, 2), (2, 3), (1, 0)]).min(count - 2);
        let loops = (0..loop_count).map(|_| {
            let header = choices.within(1..=last - 1 - span);
            Loop { header, latch: choices.within(header + span..=last - 1), trips: choices.within(2..=6) }
        });
        let mut skeleton = Skeleton { loops: loops.collect(), blocks: Vec::new() };

        let max_depth = choices.pick(&[0, 1, 2, 3]);
        let with_handlers = choices.one_in(3);
        for index in 0..last {
            let forward = |choices: &mut Choices| {
                let target = choices.within(index + 1..=last.min(index + 4));
                if irreducible { target } else { skeleton.through_headers(index, target) }
            };
            let handler = (with_handlers && choices.one_in(2)).then(|| forward(choices));
            let far = forward(choices);
            let next = index + 1;
            let is_entered = |each: &&Loop| irreducible && each.header == next && each.latch > next;
            let side_door =
                skeleton.loops.iter().find(is_entered).map(|each| choices.within(next + 1..=each.latch));
            let exit = match choices.below(8) {
                _ if let Some(taken) = side_door => Exit::Branch { taken, otherwise: next },
                _ if handler.is_some() && choices.one_in(2) => Exit::Leave { throws: true, otherwise: next },
                0..=4 if far != next => Exit::Branch { taken: far, otherwise: next },
                5 => Exit::Leave { throws: choices.one_in(4), otherwise: next },
                6 | 7 if skeleton.enters(next) => Exit::Jump(far),
                _ => Exit::Jump(next),
            };
            let depth = if index == 0 { 0 } else { choices.within(0..=max_depth) };
            skeleton.blocks.push(Block { depth, exit, handler });
        }
        skeleton.blocks.push(Block {
            depth: choices.within(0..=max_depth),
            exit: Exit::Return,
            handler: None,
        });
        skeleton
    }

    pub fn is_header(&self, block: usize) -> bool {
        self.loops.iter().any(|each| each.header == block)
    }

    /// Whether one of the blocks so far branches to this one.
    fn enters(&self, block: usize) -> bool {
        self.blocks.iter().any(|from| matches!(from.exit, Exit::Branch { taken, .. } if taken == block))
    }

    /// Turns an edge into the middle of a loop to that loop's header, which keeps the graph reducible.
    fn through_headers(&self, from: usize, mut target: usize) -> usize {
        while let Some(entered) =
            self.loops.iter().find(|each| from < each.header && each.header < target && target <= each.latch)
        {
            target = entered.header;
        }
        target
    }
}
