//! Fills a skeleton's blocks with assignments, and joins them with whatever the stack needs.

use std::fmt::Write;

use super::expressions::Type;
use super::skeleton::{Exit, MIN_BLOCKS, Skeleton};
use super::{Choices, Listing};

const FIRST_PARAMETER: usize = 3;

/// The types that meet in one function. The narrow ones keep phis unboxed.
const PALETTES: &[(usize, &[Type])] = &[
    (3, &[Type::Int]),
    (4, &[Type::Int, Type::Double]),
    (1, &[Type::Double]),
    (1, &[Type::Float32]),
    (2, &[Type::Float32, Type::Float32, Type::Double, Type::Int]),
    (3, &[Type::Int, Type::Double, Type::Any]),
];

/// What a hot function and its helper have in common.
pub struct Plan {
    pub palette: &'static [Type],
    pub parameters: Vec<Type>,
    pub with_strings: bool,
    pub uses_heap: bool,
    pub has_helper: bool,
    max_blocks: usize,
}

impl Plan {
    pub fn draw(choices: &mut Choices, with_strings: bool, length: usize) -> Plan {
        let palette = choices.weighted(PALETTES);
        let parameters = (0..choices.within(1..=3)).map(|_| choices.pick(palette)).collect();
        Plan {
            palette,
            parameters,
            with_strings,
            uses_heap: choices.one_in(3),
            has_helper: choices.one_in(4),
            max_blocks: length.max(MIN_BLOCKS),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Hot,
    /// Small enough to inline. It returns no array, since its result goes into arithmetic.
    Helper,
}

pub struct Writer<'a, 'b> {
    pub choices: &'a mut Choices<'b>,
    pub plan: &'a Plan,
    pub role: Role,
    pub code: Listing,
    /// Each local that may be assigned, and the type that it mostly has.
    pub variables: Vec<(usize, Type)>,
    /// Each loop's counter, which only its back edge assigns.
    pub counters: Vec<usize>,
    /// How many values are on the stack between statements.
    pub depth: usize,
    /// The lines that declare the handlers of single statements. They come first, being the innermost.
    pub inner_handlers: String,
    pub labels: usize,
}

pub fn write(choices: &mut Choices, name: &str, plan: &Plan, role: Role) -> String {
    let skeleton = Skeleton::draw(choices, if role == Role::Hot { plan.max_blocks } else { MIN_BLOCKS });
    let variables: Vec<_> = (FIRST_PARAMETER..).zip(plan.parameters.iter().copied()).collect();
    let mut writer = Writer {
        choices,
        plan,
        role,
        code: Listing::default(),
        variables,
        counters: vec![],
        depth: 0,
        inner_handlers: String::new(),
        labels: 0,
    };
    let locals = writer.initialize_locals(&skeleton);
    for index in 0..skeleton.blocks.len() {
        writer.block(&skeleton, index);
    }
    let handlers = writer.handlers(&skeleton);
    let strict = if writer.choices.one_in(4) { " strict" } else { "" };
    let (parameters, code) = (plan.parameters.len(), writer.code.0);
    let body: String = handlers.lines().chain(code.lines()).flat_map(|line| ["  ", line, "\n"]).collect();
    format!(
        "\n  function \"{name}\"{strict} parameters={parameters} locals={locals} captures=1 {{\n{body}  }}\n"
    )
}

impl Writer<'_, '_> {
    /// Gives how many locals there are.
    fn initialize_locals(&mut self, skeleton: &Skeleton) -> usize {
        let mut next = FIRST_PARAMETER + self.variables.len();
        // Now and then, more than there are registers, or than a short frame has.
        let count = if self.role == Role::Hot && self.choices.one_in(20) {
            self.choices.pick(&[16, 36])
        } else {
            self.choices.within(1..=3)
        };
        for _ in 0..count {
            let wanted = self.choices.pick(self.plan.palette);
            if !self.choices.one_in(12) {
                self.expression(wanted, usize::from(count > 3));
                self.code.emit(&format!("SetLocal {next}"));
            }
            self.variables.push((next, wanted));
            next += 1;
        }
        for _ in &skeleton.loops {
            self.code.emit(&format!("Push 0; SetLocal {next}"));
            self.counters.push(next);
            next += 1;
        }
        next
    }

    fn block(&mut self, skeleton: &Skeleton, index: usize) {
        let block = &skeleton.blocks[index];
        self.depth = block.depth;
        self.code.label(&format!("b{index}"));
        // The verifier allows a loop with no hint.
        if skeleton.is_header(index) && !self.choices.one_in(16) {
            self.code.emit("LoopHint");
        }
        for _ in 0..self.choices.weighted(&[(5, 1), (3, 2), (1, 3), (2, 0)]) {
            self.statement();
        }
        for (number, each) in skeleton.loops.iter().enumerate().filter(|(_, each)| each.latch == index) {
            self.settle(skeleton.blocks[each.header].depth);
            let (counter, trips, header) = (self.counters[number], each.trips, each.header);
            let test = self.choices.pick(&[
                "Less; JumpIfTrue",
                "LessOrEqual; JumpIfTrue",
                "GreaterOrEqual; JumpIfFalse",
            ]);
            self.code.emit(&format!(
                "GetLocal {counter}; Increment; Pick 0; SetLocal {counter}; Push {trips}; {test} b{header}"
            ));
        }
        self.exit(skeleton, index);
    }

    fn exit(&mut self, skeleton: &Skeleton, index: usize) {
        let next = match skeleton.blocks[index].exit {
            Exit::Jump(target) => target,
            Exit::Branch { taken, otherwise } => {
                self.settle(skeleton.blocks[taken].depth);
                self.jump_on_condition(&format!("b{taken}"));
                otherwise
            }
            Exit::Leave { throws, otherwise } => {
                self.jump_on_condition(&format!("stay{index}"));
                if throws {
                    self.any_expression(1);
                    self.code.emit("Throw");
                } else {
                    self.give_result();
                }
                self.code.label(&format!("stay{index}"));
                otherwise
            }
            Exit::Return => return self.give_result(),
        };
        self.settle(skeleton.blocks[next].depth);
        if next != index + 1 {
            self.code.emit(&format!("Jump b{next}"));
        }
    }

    fn jump_on_condition(&mut self, label: &str) {
        self.condition();
        let jump = self.choices.pick(&["JumpIfTrue", "JumpIfFalse"]);
        self.code.emit(&format!("{jump} {label}"));
    }

    /// A variable that is left out may be dead, or used only where it is truncated or rounded.
    fn give_result(&mut self) {
        if self.role == Role::Helper || self.choices.one_in(4) {
            self.any_expression(2);
            return self.code.emit("Return");
        }
        let mut count = self.depth;
        for (local, _) in self.variables.clone() {
            if !self.choices.one_in(4) {
                self.code.emit(&format!("GetLocal {local}"));
                count += 1;
            }
        }
        self.code.emit(&format!("NewArray {count}; Return"));
    }

    /// Writes each handler's code, and gives the lines that declare them.
    fn handlers(&mut self, skeleton: &Skeleton) -> String {
        let mut declarations = std::mem::take(&mut self.inner_handlers);
        for (index, block) in skeleton.blocks.iter().enumerate() {
            let Some(target) = block.handler else { continue };
            let _ = writeln!(declarations, "  try b{index} to b{} catch caught{index}", index + 1);
            self.code.label(&format!("caught{index}"));
            // An error object would turn sums into strings.
            if !self.plan.with_strings {
                self.code.emit("ToNumber");
            }
            self.depth = 1;
            self.settle(skeleton.blocks[target].depth);
            self.code.emit(&format!("Jump b{target}"));
        }
        declarations
    }

    /// Brings the stack to the depth that a successor starts with.
    fn settle(&mut self, depth: usize) {
        while self.depth < depth {
            self.any_expression(1);
            self.depth += 1;
        }
        while self.depth > depth {
            let (local, _) = self.choices.pick(&self.variables);
            self.code.emit(&format!("SetLocal {local}"));
            self.depth -= 1;
        }
    }

    fn statement(&mut self) {
        match self.choices.below(14) {
            12 if self.plan.palette.contains(&Type::Float32) => self.round_a_choice(),
            12 if self.plan.palette.contains(&Type::Int) => self.divide_if_whole(),
            13 if self.role == Role::Hot && self.depth == 0 => self.assign_between_throws(),
            6 | 7 => self.rotate_variables(),
            8 | 9 if self.depth > 0 => self.work_on_stack(),
            10 | 11 if self.plan.uses_heap => self.store(),
            _ => {
                let (local, usual) = self.choices.pick(&self.variables);
                let wanted =
                    if self.choices.one_in(6) { self.choices.pick(self.plan.palette) } else { usual };
                self.expression(wanted, 2);
                self.code.emit(&format!("SetLocal {local}"));
            }
        }
    }

    /// In a loop, this makes a cycle of phis.
    fn rotate_variables(&mut self) {
        let count = self.choices.within(2..=self.variables.len());
        let first = self.choices.within(0..=self.variables.len() - count);
        let cycle = &self.variables[first..first + count];
        for (local, _) in cycle {
            self.code.emit(&format!("GetLocal {local}"));
        }
        self.code.emit(&format!("Bury {}", count - 1));
        for (local, _) in cycle.iter().rev() {
            self.code.emit(&format!("SetLocal {local}"));
        }
    }

    fn work_on_stack(&mut self) {
        let below = self.choices.below(self.depth);
        let (local, wanted) = self.choices.pick(&self.variables);
        match self.choices.below(4) {
            0 => self.code.emit(&format!("Pick {below}; SetLocal {local}")),
            1 => self.code.emit(&format!("GetLocal {local}; Bury {}; SetLocal {local}", below + 1)),
            2 if below > 0 => self.code.emit(&format!("Bury {below}")),
            _ => self.combine_with_top(wanted, 1),
        }
    }
}
