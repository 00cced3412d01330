//! Statements with control flow of their own, in shapes that a pass waits for and chance seldom makes.

use std::fmt::Write;

use super::expressions::Type;
use super::function::Writer;

impl Writer<'_, '_> {
    fn new_label(&mut self) -> String {
        self.labels += 1;
        format!("inner{}", self.labels)
    }

    fn local_for(&mut self, wanted: Type) -> usize {
        let mut fitting = self.variables.clone();
        fitting.retain(|&(_, usual)| usual == wanted);
        self.choices.pick(if fitting.is_empty() { &self.variables } else { &fitting }).0
    }

    /// `x = Math.fround(c ? a + b : a * b)`
    pub fn round_a_choice(&mut self) {
        let (otherwise, end, local) = (self.new_label(), self.new_label(), self.local_for(Type::Float32));
        self.math("fround", 1, |writer| {
            writer.condition();
            writer.code.emit(&format!("JumpIfFalse {otherwise}"));
            writer.combine_two_float32s();
            writer.code.emit(&format!("Jump {end}"));
            writer.code.label(&otherwise);
            writer.combine_two_float32s();
            writer.code.label(&end);
        });
        self.code.emit(&format!("SetLocal {local}"));
    }

    fn combine_two_float32s(&mut self) {
        for _ in 0..2 {
            self.math("fround", 1, |writer| writer.variable(Type::Double));
        }
        self.code.emit(self.choices.pick(&["Add", "Subtract", "Multiply", "Divide"]));
    }

    /// `if (n % d === 0) n /= d`
    pub fn divide_if_whole(&mut self) {
        let (end, dividend, divisor) =
            (self.new_label(), self.local_for(Type::Int), self.local_for(Type::Int));
        let operands = format!("GetLocal {dividend}; GetLocal {divisor}");
        self.code.emit(&format!(
            "{operands}; Remainder; JumpIfTrue {end}; {operands}; Divide; SetLocal {dividend}"
        ));
        self.code.label(&end);
    }

    /// `try { x = 1; mayThrow(); mayThrow(); x = y; mayThrow(); } catch { x += y; }`
    pub fn assign_between_throws(&mut self) {
        let [start, handler, end] = [(); 3].map(|()| self.new_label());
        let wanted = self.choices.pick(&[Type::Int, Type::Int, Type::Double]);
        let local = self.local_for(wanted);
        let _ = writeln!(self.inner_handlers, "  try {start} to {handler} catch {handler}");
        let first = self.choices.within(0..=3);
        self.code.emit(&format!("Push {first}; SetLocal {local}"));
        self.code.label(&start);
        for _ in 0..self.choices.within(2..=3) {
            for _ in 0..self.choices.within(1..=2) {
                // `in` is generic, and throws unless it is given an object.
                let (object, join) = (self.new_label(), self.new_label());
                self.code.emit(r#"Push "x""#);
                self.condition();
                self.code.emit(&format!("JumpIfTrue {object}; Push null; Jump {join}"));
                self.code.label(&object);
                self.code.emit(r#"GetGlobal "Math""#);
                self.code.label(&join);
                self.code.emit(r#"In; Pop; Push "y"; GetGlobal "Math"; In; Pop"#);
            }
            self.code.emit(&format!("GetLocal {local}"));
            self.combine_with_top(wanted, 0);
            self.code.emit(&format!("ToNumber; SetLocal {local}"));
        }
        self.code.emit(&format!("Jump {end}"));
        self.code.label(&handler);
        self.code.emit(&format!("Pop; GetLocal {local}"));
        self.combine_with_top(wanted, 0);
        self.code.emit(&format!("SetLocal {local}"));
        self.code.label(&end);
    }
}
