//! Reads the text form, and verifies what it reads.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::operations::parse_operation_with;
use super::{Cursor, Keyword, TextError, VERSION};
use crate::bytecode::verify::verify_alone;
use crate::bytecode::{
    ConstantPool, Declaration, Function, FunctionKind, Handler, Literal, Local, Op, Pc, Position, limits,
};

/// Reads a whole `.bc` file.
pub fn parse(text: &str) -> Result<Rc<Function>, TextError> {
    let mut cursor = Cursor::new(text);
    if !(cursor.eat("phidelity") && cursor.eat("bytecode")) {
        return Err(Cursor::new(text).expected(&format!("the line `phidelity bytecode {VERSION}`")));
    }
    let at_version = cursor;
    let version: u32 = cursor.integer()?;
    if version != VERSION {
        return Err(
            at_version.error(format!("this is bytecode version {version}; only {VERSION} can be read"))
        );
    }
    let function = parse_function(&mut cursor)?;
    if cursor.at_end() { Ok(function) } else { Err(cursor.expected("the end of the file")) }
}

/// Reads one function, with its children, and leaves the cursor after its closing brace.
pub fn parse_function(cursor: &mut Cursor) -> Result<Rc<Function>, TextError> {
    let mut parents = Vec::new();
    let mut open = OpenFunction::header(cursor)?;
    loop {
        if cursor.eat("}") {
            let function = open.finish()?;
            let Some(parent) = parents.pop() else { return Ok(function) };
            open = parent;
            open.function.children.push(function);
        } else if FunctionKind::eat(&mut { *cursor }).is_some() {
            if parents.len() + 1 == limits::NESTING {
                return Err(cursor.error(format!("functions are nested more than {} deep", limits::NESTING)));
            }
            parents.push(std::mem::replace(&mut open, OpenFunction::header(cursor)?));
        } else {
            open.item(cursor)?;
        }
    }
}

/// A function whose closing brace is still to come. Its jumps and handlers hold indices into
/// `label_uses` until then.
struct OpenFunction<'a> {
    function: Function,
    constants: ConstantPool,
    labels: FxHashMap<&'a str, Pc>,
    label_uses: Vec<(&'a str, Cursor<'a>)>,
    header: Cursor<'a>,
    instructions: Vec<Cursor<'a>>,
}

impl<'a> OpenFunction<'a> {
    fn header(cursor: &mut Cursor<'a>) -> Result<Self, TextError> {
        let header = *cursor;
        let kind = FunctionKind::parse(cursor)?;
        let name = String::from_utf16_lossy(&cursor.string()?);
        let mut function = Function { name, kind, ..Function::default() };
        while !cursor.eat("{") {
            let start = *cursor;
            let count = |cursor: &mut Cursor| cursor.expect("=").and_then(|()| cursor.integer());
            match cursor.word_if_any().unwrap_or_default() {
                "strict" => function.strict = true,
                "bigints" => function.bigints = true,
                "arguments" => function.uses_arguments = true,
                "rest" => (function.uses_arguments, function.collects_rest) = (true, true),
                "parameters" => function.parameters = count(cursor)?,
                "length" => function.length = count(cursor)?,
                "locals" => function.locals = count(cursor)?,
                "captures" => function.captures = count(cursor)?,
                _ => return Err(start.expected("an attribute of the function, or `{`")),
            }
        }
        Ok(OpenFunction {
            function,
            constants: ConstantPool::default(),
            labels: FxHashMap::default(),
            label_uses: Vec::new(),
            header,
            instructions: Vec::new(),
        })
    }

    /// Reads a label, a declaration, a handler or an instruction.
    fn item(&mut self, cursor: &mut Cursor<'a>) -> Result<(), TextError> {
        let start = *cursor;
        let word = cursor.word_if_any().unwrap_or_default();
        if !word.is_empty() && cursor.eat(":") {
            return match self.labels.insert(word, self.function.code.len() as Pc) {
                Some(_) => Err(start.error(format!("the label `{word}` is defined twice"))),
                None => Ok(()),
            };
        }
        let op = match word {
            "declare" => {
                let kind = Keyword::parse(cursor)?;
                let name = self.constants.string(&cursor.string()?);
                self.function.declarations.push(Declaration { kind, name });
                return Ok(());
            }
            "try" => {
                let start = self.label_use(cursor)?;
                cursor.expect("to")?;
                let end = self.label_use(cursor)?;
                cursor.expect("catch")?;
                let target = self.label_use(cursor)?;
                self.function.handlers.push(Handler { covers: start..end, target });
                return Ok(());
            }
            "Push" => Op::Push(self.literal(cursor)?),
            "Pop" => Op::Pop,
            "Pick" => Op::Pick(cursor.integer()?),
            "Bury" => Op::Bury(cursor.integer()?),
            "GetLocal" => Op::GetLocal(Local(cursor.integer()?)),
            "SetLocal" => Op::SetLocal(Local(cursor.integer()?)),
            "GetCapture" => Op::GetCapture(cursor.integer()?),
            "LoopHint" => Op::LoopHint,
            "Jump" => Op::Jump(self.label_use(cursor)?),
            "JumpIfTrue" => Op::JumpIfTrue(self.label_use(cursor)?),
            "JumpIfFalse" => Op::JumpIfFalse(self.label_use(cursor)?),
            "Return" => Op::Return,
            "Throw" => Op::Throw,
            _ => {
                *cursor = start;
                Op::Do(parse_operation_with(cursor, "an instruction or `}`", |units| {
                    Some(self.constants.string(units))
                })?)
            }
        };
        let mut position = self.function.positions.last().copied().unwrap_or_default();
        if cursor.eat("@") {
            let line = cursor.integer()?;
            cursor.expect(":")?;
            position = Position { line, column: cursor.integer()? };
        }
        self.function.code.push(op);
        self.function.positions.push(position);
        self.instructions.push(start);
        Ok(())
    }

    fn literal(&mut self, cursor: &mut Cursor) -> Result<Literal, TextError> {
        let start = *cursor;
        if cursor.peek() == Some('"') {
            return Ok(Literal::Constant(self.constants.string(&cursor.string()?)));
        }
        let word =
            cursor.take_while(|character| character.is_ascii_alphanumeric() || "+-.".contains(character));
        Ok(match (word, word.parse::<i32>(), word.parse::<f64>()) {
            ("undefined", ..) => Literal::Undefined,
            ("null", ..) => Literal::Null,
            ("true", ..) => Literal::Boolean(true),
            ("false", ..) => Literal::Boolean(false),
            ("hole", ..) => Literal::Hole,
            ("uninitialized", ..) => Literal::Uninitialized,
            (_, Ok(integer), _) if word != "-0" => Literal::Int(integer),
            (_, _, Ok(number)) => Literal::Constant(self.constants.number(number)),
            _ => return Err(start.expected("a literal")),
        })
    }

    fn label_use(&mut self, cursor: &mut Cursor<'a>) -> Result<Pc, TextError> {
        let start = *cursor;
        self.label_uses.push((cursor.word().map_err(|_| start.expected("a label"))?, start));
        Ok(self.label_uses.len() as Pc - 1)
    }

    fn finish(self) -> Result<Rc<Function>, TextError> {
        let mut function = Function { constants: self.constants.finish(), ..self.function };
        let jumps = function.code.iter_mut().filter_map(|op| match op {
            Op::Jump(target) | Op::JumpIfTrue(target) | Op::JumpIfFalse(target) => Some(target),
            _ => None,
        });
        let handlers = function.handlers.iter_mut();
        let edges =
            handlers.flat_map(|Handler { covers, target }| [&mut covers.start, &mut covers.end, target]);
        for target in jumps.chain(edges) {
            let (label, place) = self.label_uses[*target as usize];
            *target =
                *self.labels.get(label).ok_or_else(|| place.error(format!("there is no label `{label}`")))?;
        }
        verify_alone(&function).map_err(|error| {
            error.pc.map_or(self.header, |pc| self.instructions[pc as usize]).error(error.message)
        })?;
        Ok(Rc::new(function))
    }
}
