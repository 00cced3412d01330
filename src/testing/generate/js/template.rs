//! Expands templates: JavaScript with holes.
//!
//! | Hole | Becomes |
//! |---|---|
//! | `«a¦b»` | One of the alternatives |
//! | `$int`, `$double`, `$float`, `$number`, `$bool`, `$string`, `$any` | An expression |
//! | `$array`, `$typed`, `$floats`, `$object`, `$function` | A name for one |
//! | `$value`, `$text` | A number or a string that is safe to store: it cannot grow without end |
//! | `$small`, `$edge`, `$fraction`, `$extreme`, `$oddball`, `$word` | A literal |
//! | `$index`, `$slot` | An index to read at; one to write at, which is small |
//! | `$place`, `$assign`, `$plus` | A variable to assign; an assignment operator; `+=` if that is safe |
//! | `$v`, `$i` | A new name. `$i` is a loop's counter, which its `$body` can read |
//! | `$block`, `$body` | Statements; those of a loop |
//! | `$(a¦b)` | `a` for this engine, and `b` for any engine |
//!
//! A hole that ends in a digit, like `$int1`, is the same wherever it is in the template. If it is an
//! expression, it is a variable.

use super::scope::{Type, Variable};
use super::{Dialect, Writer, expressions, statements, world};
use crate::testing::generate::values::{
    EDGE_DOUBLES, EDGE_INTS, ODDBALLS, SMALL_DOUBLES, SMALL_INTS, STRINGS,
};

/// How deep templates go inside each other in one expression.
const EXPRESSION_DEPTH: usize = 2;

/// The holes of one template that have been filled.
type Filled<'t> = Vec<(&'t str, String)>;

impl Writer<'_, '_> {
    pub fn expand(&mut self, template: &str) -> String {
        self.expand_to(template, EXPRESSION_DEPTH)
    }

    fn expand_to(&mut self, template: &str, depth: usize) -> String {
        let template = self.choose_alternatives(template);
        let (mut text, mut filled) = (String::new(), Filled::new());
        let mut rest = template.as_str();
        while let Some((before, after)) = rest.split_once('$') {
            text += before;
            let length = after.find(|letter: char| !letter.is_ascii_alphanumeric()).unwrap_or(after.len());
            let hole;
            (hole, rest) = after.split_at(length);
            if hole.is_empty() {
                text.push('$');
                continue;
            }
            let earlier = filled.iter().find(|(name, _)| *name == hole).map(|(_, filling)| filling.clone());
            let filling = earlier.unwrap_or_else(|| self.fill(hole, depth, &filled));
            let stands_alone = (text.is_empty()
                || ["(", "[", ", ", " = ", "return "].iter().any(|open| text.ends_with(open)))
                && (rest.is_empty() || rest.starts_with([')', ']', ',', ';']));
            let is_expression = !matches!(hole, "block" | "body" | "assign" | "plus");
            text += &if is_expression && !stands_alone { parenthesize(&filling) } else { filling.clone() };
            if matches!(hole, "v" | "i") || hole.ends_with(|last: char| last.is_ascii_digit()) {
                filled.push((hole, filling));
            }
        }
        text + rest
    }

    /// Innermost first, so that alternatives nest.
    fn choose_alternatives(&mut self, template: &str) -> String {
        let mut text = template.to_owned();
        while let Some(start) = text.find("$(") {
            let mut depth = 0;
            let closes = |letter: char| {
                depth += i32::from(letter == '(') - i32::from(letter == ')');
                letter == ')' && depth == 0
            };
            let end = start + text[start..].find(closes).expect("a template closes its brackets");
            let (eager, any) = text[start + 2..end].split_once('¦').expect("two audiences");
            let chosen = if self.dialect == Dialect::Quick { eager } else { any }.to_owned();
            text.replace_range(start..=end, &chosen);
        }
        while let Some(end) = text.find('»') {
            let start = text[..end].rfind('«').expect("a template opens its brackets");
            let alternatives: Vec<&str> = text[start + '«'.len_utf8()..end].split('¦').collect();
            let chosen = self.choices.pick(&alternatives).to_owned();
            text.replace_range(start..end + '»'.len_utf8(), &chosen);
        }
        text
    }

    fn fill(&mut self, hole: &str, depth: usize, filled: &Filled) -> String {
        let name = hole.trim_end_matches(|last: char| last.is_ascii_digit());
        let wanted = match name {
            "int" => Type::Int,
            "double" => Type::Double,
            "float" => Type::Float32,
            "number" => self.number_type(),
            "bool" => Type::Bool,
            "string" => Type::String,
            "any" => Type::Any,
            "array" => Type::Array,
            "typed" => Type::Typed,
            "floats" => Type::Floats,
            "object" => Type::Object,
            "function" => Type::Function,
            _ => return self.fill_untyped(name, depth, filled),
        };
        if name == hole { self.expression(wanted, depth) } else { self.variable(wanted) }
    }

    fn fill_untyped(&mut self, name: &str, depth: usize, filled: &Filled) -> String {
        let literals = match name {
            "small" => SMALL_INTS,
            "edge" => EDGE_INTS,
            "fraction" => SMALL_DOUBLES,
            "extreme" => EDGE_DOUBLES,
            "oddball" => ODDBALLS,
            "word" => STRINGS,
            "plus" if self.with_strings => &["-="],
            "plus" => &["+="],
            "assign" if self.with_strings => &["=", "=", "-=", "*=", "|=", "^="],
            "assign" => &["=", "+=", "+=", "-=", "*=", "^="],
            "value" => {
                let wanted = self.number_type();
                return self.storable(wanted, depth);
            }
            "text" => return self.storable(Type::String, depth),
            "index" => return self.expand_to("«$slot¦$slot¦$int1¦$int1 + 1¦$int1 - 1¦$int1 % 4»", 0),
            "slot" => return self.expand_to("«0¦1¦$int1 & 3¦$int1 & 3¦$int1 & 7¦3»", 0),
            "place" => return self.place(),
            "v" | "i" => return self.fresh(name),
            "block" => return self.block(None),
            "body" => {
                return self.block(Some(filled.iter().find(|(hole, _)| *hole == "i").map(|(_, name)| name)));
            }
            _ => unreachable!("no template has a hole named {name}"),
        };
        self.choices.pick(literals).trim_end_matches(".0").to_owned()
    }

    pub fn number_type(&mut self) -> Type {
        self.choices.pick(self.theme.numbers)
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn declare(&mut self, prefix: &str, usual: Type, assignable: bool) -> String {
        let name = self.fresh(prefix);
        self.scope.variables.push(Variable { name: name.clone(), usual, assignable, assigned: false });
        name
    }

    fn expression(&mut self, wanted: Type, depth: usize) -> String {
        let table = expressions::of(wanted);
        let wants_leaf = depth == 0 || self.choices.one_in(if depth == EXPRESSION_DEPTH { 8 } else { 2 });
        if table.is_empty() || (wants_leaf && wanted != Type::Bool) {
            return if self.choices.one_in(4) { self.constant(wanted) } else { self.variable(wanted) };
        }
        let is_number = wanted.is_number();
        let template = match self.choices.below(8) {
            _ if depth == 0 => "$number1 «<¦>¦<=¦===» $small".to_owned(),
            4..=6 if is_number && !self.theme.loads.is_empty() => {
                self.choices.pick(self.theme.loads).to_owned()
            }
            // A helper calls another outside loops only, or the trips would multiply.
            3 | 7
                if is_number && !self.helpers.is_empty() && !(self.scope.in_loop && self.scope.loops > 1) =>
            {
                let helper = self.choices.below(self.helpers.len());
                self.choices.pick(expressions::HELPER_CALLS).replace("HELPER", &self.helpers[helper])
            }
            _ => self.choices.pick(table).to_owned(),
        };
        self.expand_to(&template, depth.saturating_sub(1))
    }

    fn storable(&mut self, wanted: Type, depth: usize) -> String {
        let text = self.expression(wanted, depth);
        match wanted {
            Type::String if text.contains([' ', '`']) => format!("{}.slice(0, 12)", parenthesize(&text)),
            _ if self.with_strings && text.contains(" + ") => format!("+{}", parenthesize(&text)),
            _ => text,
        }
    }

    fn constant(&mut self, wanted: Type) -> String {
        self.expand_to(world::constant(wanted), 0)
    }

    /// The later of two draws, so that a new value tends to be used.
    fn pick_recent(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<&mut Variable> {
        let count = self.scope.variables.iter().filter(|each| fits(each)).count();
        let index = (count > 0).then(|| self.choices.below(count).max(self.choices.below(count)))?;
        self.scope.variables.iter_mut().filter(|each| fits(each)).nth(index)
    }

    fn variable(&mut self, wanted: Type) -> String {
        let mut name = |fits: &dyn Fn(Type) -> bool| {
            self.pick_recent(|each| fits(each.usual)).map(|each| each.name.clone())
        };
        let found = name(&|usual| usual == wanted).or_else(|| match wanted {
            Type::Int => name(&Type::is_number).map(|number| format!("{number} | 0")),
            Type::Float32 => name(&Type::is_number).map(|number| format!("Math.fround({number})")),
            Type::Double | Type::Any | Type::Bool => name(&Type::is_number),
            _ => None,
        });
        found.unwrap_or_else(|| self.constant(wanted))
    }

    fn place(&mut self) -> String {
        let place = self.pick_recent(|each| each.assignable && each.usual.is_number());
        place.map_or("total".to_owned(), |variable| {
            variable.assigned = true;
            variable.name.clone()
        })
    }

    pub fn declaration(&mut self) -> String {
        let others = self.theme.others;
        let wanted = if !others.is_empty() && self.choices.one_in(4) {
            self.choices.pick(others)
        } else {
            self.number_type()
        };
        let value = self.storable(wanted, EXPRESSION_DEPTH);
        let keyword = self.choices.pick(&["let", "let", "var", "const"]);
        format!("{keyword} {} = {value};\n", self.declare("v", wanted, keyword != "const"))
    }

    pub fn statements(&mut self, count: usize) -> String {
        let mut text = String::new();
        for _ in 0..count {
            if self.budget == 0 {
                break;
            }
            self.budget -= 1;
            text += &self.statement();
        }
        text
    }

    fn statement(&mut self) -> String {
        let table = match self.choices.below(16) {
            0..=2 => statements::ASSIGNMENTS,
            3 => return self.declaration(),
            4 | 5 => statements::BRANCHES,
            6 | 7 if self.scope.loops < 2 => statements::LOOPS,
            8 if self.scope.loops < 2 => self.choices.pick(&[statements::LOOPS, statements::ODD_LOOPS]),
            6 if self.scope.in_loop => statements::LOOP_EXITS,
            9 => statements::EXCEPTIONS,
            _ => self.theme.statements,
        };
        let template = self.choices.pick(table);
        let too_deep = self.scope.loops >= 2 && template.contains("for (");
        self.expand(if too_deep { statements::ASSIGNMENTS[0] } else { template }) + "\n"
    }

    /// A loop's body is given the name of its counter, if it has one.
    fn block(&mut self, counter: Option<Option<&String>>) -> String {
        let outside = (self.scope.variables.len(), self.scope.loops, self.scope.in_loop);
        if let Some(counter) = counter {
            self.scope.loops += 1;
            self.scope.in_loop = true;
            let variable = |name: &String| Variable {
                name: name.clone(),
                usual: Type::Int,
                assignable: false,
                assigned: false,
            };
            self.scope.variables.extend(counter.map(variable));
        }
        let count = self.choices.within(1..=2);
        let mut text = self.statements(count);
        if text.is_empty() {
            text = self.expand_to(statements::ASSIGNMENTS[0], 1);
        }
        self.scope.variables.truncate(outside.0);
        (_, self.scope.loops, self.scope.in_loop) = outside;
        text.trim_end().to_owned()
    }
}

/// Adds parentheses, unless the expression is a name, a call or the like.
fn parenthesize(expression: &str) -> String {
    let mut depth = 0;
    let has_operator = expression.chars().any(|letter| {
        depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
        depth == 0 && " +-~!?".contains(letter)
    });
    if has_operator { format!("({expression})") } else { expression.to_owned() }
}
