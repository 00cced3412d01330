//! A control-flow graph as a small SVG picture. Each block is one row below its lowest predecessor.

use cranelift_entity::SecondaryMap;

use crate::ir::{BlockId, Cfg, Graph, Place};

const BLOCK: (i32, i32) = (40, 18);
const PITCH: (i32, i32) = (60, 34);
/// An edge that skips rows runs in a margin, clear of every block: the right one if it goes back.
const MARGIN: i32 = 46;
const LANES: i32 = 6;

pub fn draw(graph: &Graph, guilty: Option<Place>) -> String {
    let cfg = Cfg::new(graph);
    let mut cells: SecondaryMap<BlockId, (i32, i32)> = SecondaryMap::new();
    let mut row_lengths: Vec<i32> = Vec::new();
    for &block in cfg.order() {
        let above = cfg.predecessors(block).iter().filter(|from| !cfg.is_retreating(**from, block));
        let row = above.map(|from| cells[*from].1 + 1).max().unwrap_or(0);
        row_lengths.resize(row_lengths.len().max(row as usize + 1), 0);
        cells[block] = (row_lengths[row as usize], row);
        row_lengths[row as usize] += 1;
    }
    let widest = row_lengths.iter().copied().max().unwrap_or(1);
    let centre = |block: BlockId| {
        let (column, row) = cells[block];
        let indent = (widest - row_lengths[row as usize]) * PITCH.0 / 2;
        (MARGIN + BLOCK.0 / 2 + indent + column * PITCH.0, BLOCK.1 + row * PITCH.1)
    };

    let (mut edges, mut nodes) = (String::new(), String::new());
    let (right, mut detours) = (MARGIN + (widest - 1) * PITCH.0 + BLOCK.0, [0, 0]);
    for &block in cfg.order() {
        let (x, y) = centre(block);
        for &successor in graph.successors(block) {
            let (to_x, to_y) = centre(successor);
            let goes_back = cfg.is_retreating(block, successor);
            edges += &if to_y - y == PITCH.1 {
                format!("<path d=\"M{x} {} L{to_x} {}\"/>", y + BLOCK.1 / 2, to_y - BLOCK.1 / 2)
            } else {
                let count = &mut detours[usize::from(goes_back)];
                let out = (MARGIN / LANES) * (1 + *count % LANES);
                *count += 1;
                let (lane, class) = if goes_back { (right + out, "back") } else { (MARGIN - out, "") };
                let (from, to, gap) = (y + BLOCK.1 / 2, to_y - BLOCK.1 / 2, (PITCH.1 - BLOCK.1) / 3);
                let (below, above, entry) =
                    (from + gap, to - gap, to_x + (lane - to_x).signum() * BLOCK.0 / 4);
                format!(
                    "<path class=\"{class}\" d=\"M{x} {from} V{below} H{lane} V{above} H{entry} V{to}\"/>"
                )
            };
        }
        let is_guilty = guilty.is_some_and(|place| match place {
            Place::Block(guilty) => guilty == block,
            Place::Inst(guilty) => graph[block].insts.contains(&guilty),
        });
        nodes += &format!(
            "<g data-block=\"{block}\" class=\"{}\"><rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" rx=\"4\"/>\
             <text x=\"{x}\" y=\"{y}\">{block}</text></g>",
            if is_guilty { "guilty" } else { "" },
            x - BLOCK.0 / 2,
            y - BLOCK.1 / 2,
            BLOCK.0,
            BLOCK.1,
        );
    }
    let (width, height) = (2 * MARGIN + widest * PITCH.0, row_lengths.len() as i32 * PITCH.1);
    format!(
        "<figure><svg role=\"img\" aria-label=\"control-flow graph\" width=\"{width}\" height=\"{height}\">{edges}{nodes}</svg></figure>\n"
    )
}
