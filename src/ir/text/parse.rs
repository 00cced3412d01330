//! Reads an `.ir` file. The graph keeps the file's own ids. It is not verified.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::parse_code::parse_code;
use super::parse_data::{MAX_ID, parse_constant, parse_data, parse_type, skip_data};
use super::parse_linkage::{eat_definition, parse_linkage};
use super::{VERSION, eat_id, eat_word, parse_id, parse_list, parse_word};
use crate::bytecode::text::{Cursor, TextError};
use crate::ir::machine_code::{MachineCode, X64};
use crate::ir::{
    BailoutKind, BlockId, BlockKind, Cfg, Claim, Data, DataKind, Entry, Form, Frame, Graph, Inst, Opcode,
    Place, Repr, Resume, ResumeId, Site, Slot, Slots, ValueId,
};

/// A graph, and where its parts are in the text that it was read from.
pub struct Parsed {
    /// It has the file's own ids, and is not verified.
    pub graph: Graph,
    /// Where each block and instruction starts in the text, in bytes.
    pub offsets: FxHashMap<Place, usize>,
}

struct Parser<'a> {
    graph: Graph,
    offsets: FxHashMap<Place, usize>,
    /// How many ids of values the file may name. Constants and nameless instructions come after.
    named_values: usize,
    defined: FxHashSet<(char, usize)>,
    used: Vec<(char, usize, Cursor<'a>)>,
    /// A line that gives no site has that of the line before.
    site: Site,
}

/// Reads a whole `.ir` file. If it has machine code too, that is left out.
pub fn parse(text: &str) -> Result<Parsed, TextError> {
    parse_with_code(text).map(|(parsed, _)| parsed)
}

pub fn parse_with_code(text: &str) -> Result<(Parsed, Option<MachineCode>), TextError> {
    let cursor = &mut Cursor::new(text.trim_start_matches('\u{feff}'));
    let skipped = text.len() - text.trim_start_matches('\u{feff}').len();
    if !(cursor.eat("phidelity") && cursor.eat("ir")) {
        return Err(cursor.expected("a line such as `phidelity ir 1`"));
    }
    let start = *cursor;
    if !(1..=VERSION).contains(&cursor.integer::<u32>()?) {
        return Err(
            start.error(format!("this phidelity reads versions 1 to {VERSION} of the IR's text form"))
        );
    }
    let mut parser = Parser::new(
        Graph::new(parse_linkage(cursor)?, Entry::Call, Form::Cps),
        &text[skipped + cursor.offset()..],
    );
    parser.graph_header(cursor)?;
    parser.blocks(cursor)?;
    let code = if cursor.eat(X64) { Some(parse_code(cursor, &parser.graph)?) } else { None };
    if !cursor.at_end() {
        return Err(cursor.expected("the end of the file"));
    }
    if let Some((prefix, index, place)) =
        parser.used.iter().find(|(prefix, index, _)| !parser.defined.contains(&(*prefix, *index)))
    {
        return Err(place.error(format!("{prefix}{index} is never defined")));
    }
    if parser.graph.form == Form::Threaded {
        parser.graph.find_block_variables(&Cfg::new(&parser.graph));
    }
    parser.offsets.values_mut().for_each(|offset| *offset += skipped);
    Ok((Parsed { graph: parser.graph, offsets: parser.offsets }, code))
}

impl<'a> Parser<'a> {
    /// Makes room for every id that `rest` names, since a line may use one that a later line defines.
    fn new(mut graph: Graph, rest: &str) -> Self {
        let [mut named_values, mut resumes, mut blocks] = [0; 3];
        for word in rest.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
            let (count, digits) = match word {
                [b'v', digits @ ..] => (&mut named_values, digits),
                [b'r', digits @ ..] => (&mut resumes, digits),
                [b'b', digits @ ..] => (&mut blocks, digits),
                _ => continue,
            };
            let index = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<usize>().ok());
            *count = index.filter(|index| *index < MAX_ID).map_or(0, |index| index + 1).max(*count);
        }
        let site = Site { frame: Graph::root(), pc: 0 };
        let resume = Resume { site, slots: Slots::default(), caller: None, known: Vec::new() };
        graph.insts =
            std::iter::repeat_n(Inst::new(Opcode::Nop, Data::None, &[], site), named_values).collect();
        graph.resumes = std::iter::repeat_n(resume, resumes).collect();
        graph.blocks = std::iter::repeat_n(Default::default(), blocks).collect();
        Parser {
            graph,
            offsets: FxHashMap::default(),
            named_values,
            defined: FxHashSet::default(),
            used: Vec::new(),
            site,
        }
    }

    fn graph_header(&mut self, cursor: &mut Cursor<'a>) -> Result<(), TextError> {
        while eat_definition(cursor, 'i', self.graph.frames.len())? {
            cursor.expect("inline")?;
            let function = parse_id(cursor, 'f', self.graph.linkage.functions().len())?;
            let caller = Some(self.site(cursor)?);
            self.graph.frames.push(Frame { function, caller });
        }
        while eat_definition(cursor, 'x', self.graph.flush_formats.len())? {
            cursor.expect("flushed")?;
            self.graph.flush_formats.push(parse_word(cursor, &Repr::ALL)?);
        }
        cursor.expect("graph")?;
        self.graph.form = parse_word(cursor, &Form::ALL)?;
        let takes_calls = cursor.eat("call");
        if cursor.eat("osr") {
            cursor.expect("@")?;
            let pc = cursor.integer()?;
            self.graph.entry = if takes_calls { Entry::Both(pc) } else { Entry::Osr(pc) };
        }
        cursor.expect("{")
    }

    fn blocks(&mut self, cursor: &mut Cursor<'a>) -> Result<(), TextError> {
        let mut block = self.block_header(cursor)?;
        self.graph.start = block;
        while !cursor.eat("}") {
            if eat_id(&mut cursor.clone(), 'b').is_some() {
                block = self.block_header(cursor)?;
            } else if eat_id(&mut cursor.clone(), 'r').is_some() {
                self.resume(cursor)?;
            } else if cursor.eat("claim") {
                let claim = self.claim(cursor)?;
                self.graph[block].claims.push(claim);
            } else {
                self.inst(cursor, block)?;
            }
        }
        Ok(())
    }

    fn count(&self, prefix: char) -> usize {
        match prefix {
            'v' => self.named_values,
            'r' => self.graph.resumes.len(),
            _ => self.graph.blocks.len(),
        }
    }

    fn define<T: EntityRef>(&mut self, cursor: &mut Cursor<'a>, prefix: char) -> Result<T, TextError> {
        let start = *cursor;
        let id: T = parse_id(cursor, prefix, self.count(prefix))?;
        if self.defined.insert((prefix, id.index())) {
            Ok(id)
        } else {
            Err(start.error(format!("{prefix}{} is defined twice", id.index())))
        }
    }

    fn mention<T: EntityRef>(&mut self, cursor: &mut Cursor<'a>, prefix: char) -> Result<T, TextError> {
        let start = *cursor;
        let id: T = parse_id(cursor, prefix, self.count(prefix))?;
        self.used.push((prefix, id.index(), start));
        Ok(id)
    }

    fn value(&mut self, cursor: &mut Cursor<'a>) -> Result<ValueId, TextError> {
        if cursor.peek() == Some('v') {
            return self.mention(cursor, 'v');
        }
        parse_constant(cursor, &self.graph.linkage).map(|constant| self.graph.constant(constant))
    }

    fn site(&self, cursor: &mut Cursor<'a>) -> Result<Site, TextError> {
        cursor.expect("@")?;
        let mut frame = Graph::root();
        if cursor.peek() == Some('i') {
            frame = parse_id(cursor, 'i', self.graph.frames.len())?;
            cursor.expect(":")?;
        }
        Ok(Site { frame, pc: cursor.integer()? })
    }

    fn block_header(&mut self, cursor: &mut Cursor<'a>) -> Result<BlockId, TextError> {
        let offset = cursor.offset();
        let block: BlockId = self.define(cursor, 'b')?;
        self.offsets.insert(Place::Block(block), offset);
        self.graph[block].kind = eat_word(cursor, &BlockKind::ALL).unwrap_or_default();
        self.graph[block].resume = cursor.eat("at").then(|| self.mention(cursor, 'r')).transpose()?;
        cursor.expect(":")?;
        Ok(block)
    }

    fn resume(&mut self, cursor: &mut Cursor<'a>) -> Result<(), TextError> {
        let id: ResumeId = self.define(cursor, 'r')?;
        cursor.expect("=")?;
        cursor.expect("resume")?;
        let site = self.site(cursor)?;
        let slots = if cursor.eat("like") {
            self.hinted_slots(cursor, id)?
        } else {
            cursor.expect("[")?;
            parse_list(cursor, "]", |cursor| self.slot(cursor))?.into_iter().collect()
        };
        let caller = cursor.eat("in").then(|| self.mention(cursor, 'r')).transpose()?;
        let mut known = Vec::new();
        if cursor.eat("knowing") {
            cursor.expect("{")?;
            known = parse_list(cursor, "}", |cursor| {
                let slot = cursor.integer()?;
                cursor.expect(":")?;
                Ok((slot, parse_type(cursor)?.kinds()))
            })?;
        }
        self.graph[id] = Resume { site, slots, caller, known };
        Ok(())
    }

    fn slot(&mut self, cursor: &mut Cursor<'a>) -> Result<Slot, TextError> {
        match cursor.peek() {
            Some('_') => cursor.expect("_").map(|()| Slot::OptimizedOut),
            Some('x') => parse_id(cursor, 'x', MAX_ID).map(Slot::Variable),
            _ => self.value(cursor).map(Slot::Value),
        }
    }

    /// `r1 length 40 {3: v7}`
    fn hinted_slots(&mut self, cursor: &mut Cursor<'a>, own: ResumeId) -> Result<Slots, TextError> {
        let start = *cursor;
        let earlier: ResumeId = self.mention(cursor, 'r')?;
        if earlier == own || !self.defined.contains(&('r', earlier.index())) {
            return Err(start.error(format!("{earlier} must be defined before one that is like it")));
        }
        let mut slots = self.graph[earlier].slots.clone();
        cursor.expect("length")?;
        let length: usize = cursor.integer()?;
        slots.resize(length.min(slots.len()));
        cursor.expect("{")?;
        parse_list(cursor, "}", |cursor| {
            let start = *cursor;
            let index: usize = cursor.integer()?;
            if index >= length || index > slots.len() {
                return Err(start.error(format!("slot {index} is past the end, or leaves a gap")));
            }
            cursor.expect(":")?;
            slots.resize(slots.len().max(index + 1));
            slots.set(index, self.slot(cursor)?);
            Ok(())
        })?;
        if slots.len() < length {
            return Err(start.error(format!("neither {earlier} nor a hint gives slot {}", slots.len())));
        }
        Ok(slots)
    }

    fn claim(&mut self, cursor: &mut Cursor<'a>) -> Result<Claim, TextError> {
        let value = self.value(cursor)?;
        if cursor.eat("holds") {
            return Ok(Claim::Holds(value));
        }
        if cursor.eat("is") {
            return Ok(Claim::Same { phi: value, value: self.value(cursor)? });
        }
        if cursor.eat("rounds") {
            return Ok(Claim::Rounds { phi: value, number: self.value(cursor)? });
        }
        if !(cursor.eat("in") && cursor.eat("[")) {
            return Err(cursor.expected("`in [min, max]`, `is`, `rounds` or `holds`"));
        }
        let min = cursor.integer()?;
        cursor.expect(",")?;
        let max = cursor.integer()?;
        cursor.expect("]")?;
        Ok(Claim::Range { value, min, max })
    }

    fn inst(&mut self, cursor: &mut Cursor<'a>, block: BlockId) -> Result<(), TextError> {
        let offset = cursor.offset();
        let mut name = None;
        if eat_id(&mut cursor.clone(), 'v').is_some() {
            name = Some(self.define(cursor, 'v')?);
            cursor.expect("=")?;
        }
        let recover = cursor.eat("recover");
        let opcode = Opcode::ALL.iter().find(|opcode| cursor.eat(opcode.name()));
        let opcode = *opcode.ok_or_else(|| cursor.expected("an instruction"))?;
        let mut inst = Inst { recover, ..Inst::new(opcode, Data::None, &[], self.site) };
        let mut data = None;
        if opcode.info().data != DataKind::None {
            cursor.expect("(")?;
            data = Some(*cursor);
            skip_data(cursor)?;
        }
        let mut ahead = *cursor;
        let mut more = !cursor.starts_line()
            && ![":", "@", "->", "else", "at", "borrowed", "releasing"].iter().any(|next| ahead.eat(next));
        while more {
            inst.args.push(self.value(cursor)?);
            more = cursor.eat(",");
        }
        let declared = cursor.eat(":").then(|| parse_type(cursor)).transpose()?;
        self.trailer(cursor, &mut inst)?;
        if let Some(mut data) = data {
            let function = self.graph.function_of(inst.site.frame);
            inst.data =
                parse_data(&mut data, opcode.info().data, &self.graph.linkage, function, self.named_values)?;
        }
        inst.ty = declared.unwrap_or_else(|| self.graph.infer_type(&inst));
        let id = name.unwrap_or_else(|| self.graph.insts.push(inst.clone()));
        self.graph[id] = inst;
        self.offsets.insert(Place::Inst(id), offset);
        if !recover {
            self.graph[block].insts.push(id);
        }
        Ok(())
    }

    /// The site, successors, resume point and releases.
    fn trailer(&mut self, cursor: &mut Cursor<'a>, inst: &mut Inst) -> Result<(), TextError> {
        if cursor.peek() == Some('@') {
            self.site = self.site(cursor)?;
            inst.site = self.site;
        }
        let mut more = cursor.eat("->");
        while more {
            inst.successors.push(self.mention(cursor, 'b')?);
            more = cursor.eat(",");
        }
        if cursor.eat("else") || cursor.eat("at") {
            inst.resume = Some(self.mention(cursor, 'r')?);
            if !cursor.starts_line() {
                inst.reason = eat_word(cursor, &BailoutKind::ALL).unwrap_or_default();
            }
        }
        inst.borrows = cursor.eat("borrowed");
        if cursor.eat("releasing") {
            cursor.expect("[")?;
            inst.releases = parse_list(cursor, "]", |cursor| self.value(cursor))?;
        }
        if cursor.starts_line() || cursor.at_end() {
            Ok(())
        } else {
            Err(cursor.expected("the end of the line"))
        }
    }
}
