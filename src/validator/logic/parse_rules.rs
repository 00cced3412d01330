//! Reads the text of rules.

use super::rules::{Method, Pattern, Rule, Statement, plain_prims};
use super::term::Sort;
use crate::bytecode::text::{Cursor, TextError};
use crate::ir::{Prim, Scalar};
use crate::runtime::Kinds;

/// How deeply a pattern may nest. Everything that walks one is recursive.
const MAX_DEPTH: usize = 64;

fn prim_named(name: &str) -> Option<Prim> {
    let fits =
        name.strip_prefix("fits").and_then(|bits| bits.parse().ok()).filter(|bits| (1..=64).contains(bits));
    let kinds = name.strip_prefix("is_").and_then(Kinds::from_name);
    (fits.map(Prim::Fits).or(kinds.map(Prim::HasKind)))
        .or_else(|| plain_prims().find(|prim| prim.name() == name))
}

/// `proofs/README.md` has the syntax. Every rule that this gives is well sorted.
pub fn parse(text: &str) -> Result<Vec<Rule>, TextError> {
    let cursor = &mut Cursor::new(text);
    let mut rules = Vec::new();
    while !cursor.at_end() {
        rules.push(parse_rule(cursor)?);
    }
    Ok(rules)
}

fn parse_rule(cursor: &mut Cursor) -> Result<Rule, TextError> {
    let Some(keyword) = ["rewrite", "lemma", "interval"].into_iter().find(|keyword| cursor.eat(keyword))
    else {
        return Err(cursor.expected("`rewrite` or `lemma`"));
    };
    let name = cursor.word()?.to_owned();
    let parameters = parse_parameters(cursor)?;
    cursor.expect("by")?;
    let method = Method::ALL.into_iter().find(|method| cursor.eat(method.name()));
    let method = method.ok_or_else(|| {
        cursor.expected(&format!("a method ({})", Method::ALL.map(Method::name).join(", ")))
    })?;
    let citation =
        if cursor.peek() == Some('"') { Some(String::from_utf16_lossy(&cursor.string()?)) } else { None };

    let start = *cursor;
    let trigger = parse_pattern(cursor, &parameters, 0)?;
    if !matches!(trigger, Pattern::Apply(..)) {
        return Err(start.error("a trigger must apply a primitive"));
    }
    let is_bound = |index: &usize| trigger.contains(&|pattern| *pattern == Pattern::Parameter(*index));
    let needed = if keyword == "interval" { 2 } else { parameters.len() };
    let is_like_first = |(_, sort): &(String, Sort)| sort.is_integer() && *sort == parameters[0].1;
    if keyword == "interval" && !(parameters.len() == 6 && parameters.iter().all(is_like_first)) {
        return Err(
            start.error("an interval rule has six integers of one sort: two operands, and their ends")
        );
    }
    if let Some(index) = (0..needed).find(|index| !is_bound(index)) {
        return Err(start.error(format!("the trigger does not mention `{}`", parameters[index].0)));
    }
    cursor.expect(if keyword == "rewrite" { "=>" } else { ":" })?;
    let statement = match keyword {
        "rewrite" => Statement::Rewrite(parse_of_sort(cursor, &parameters, trigger.sort(&parameters))?),
        "lemma" => Statement::Lemma(parse_of_sort(cursor, &parameters, Sort::Bool)?),
        _ => Statement::Interval(parse_of_sort(cursor, &parameters, Sort::Bool)?),
    };
    let mut conditions = Vec::new();
    while cursor.eat(if conditions.is_empty() { "if" } else { "," }) {
        conditions.push(parse_of_sort(cursor, &parameters, Sort::Bool)?);
    }
    Ok(Rule { name, parameters, method, citation, trigger, statement, conditions })
}

fn parse_parameters(cursor: &mut Cursor) -> Result<Vec<(String, Sort)>, TextError> {
    cursor.expect("(")?;
    let mut parameters: Vec<(String, Sort)> = Vec::new();
    while parameters.is_empty() || cursor.eat(",") {
        let start = *cursor;
        let name = cursor.word()?.to_owned();
        if parameters.iter().any(|(earlier, _)| *earlier == name) {
            return Err(start.error(format!("`{name}` is already a parameter")));
        }
        cursor.expect(":")?;
        let sort = Sort::ALL.into_iter().find(|sort| *sort != Sort::Memory && cursor.eat(sort.name()));
        parameters.push((name, sort.ok_or_else(|| cursor.expected("a sort"))?));
    }
    cursor.expect(")")?;
    Ok(parameters)
}

fn parse_of_sort(
    cursor: &mut Cursor,
    parameters: &[(String, Sort)],
    wanted: Sort,
) -> Result<Pattern, TextError> {
    let start = *cursor;
    let pattern = parse_pattern(cursor, parameters, 0)?;
    match pattern.sort(parameters) {
        sort if sort == wanted => Ok(pattern),
        sort => Err(start.error(format!("this is of sort {}, and must be {}", sort.name(), wanted.name()))),
    }
}

fn parse_pattern(
    cursor: &mut Cursor,
    parameters: &[(String, Sort)],
    depth: usize,
) -> Result<Pattern, TextError> {
    let start = *cursor;
    if depth > MAX_DEPTH {
        return Err(start.error(format!("terms nest more than {MAX_DEPTH} deep")));
    }
    let name = cursor.take_while(|character| character.is_ascii_alphanumeric() || "_-.".contains(character));
    if let Some(index) = parameters.iter().position(|(parameter, _)| parameter == name) {
        return Ok(Pattern::Parameter(index));
    }
    if !cursor.eat("(") {
        let scalar = (name.parse().ok().map(Scalar::Bool))
            .or_else(|| name.parse().ok().map(Scalar::I32))
            .or_else(|| name.strip_suffix('L')?.parse().ok().map(Scalar::I64))
            .or_else(|| name.parse::<f64>().ok().map(Scalar::from));
        return scalar.map(Pattern::Scalar).ok_or_else(|| start.expected("a term"));
    }
    let prim = prim_named(name).ok_or_else(|| start.expected("a primitive"))?;
    let mut operands = Vec::new();
    while operands.is_empty() || cursor.eat(",") {
        operands.push(parse_pattern(cursor, parameters, depth + 1)?);
    }
    cursor.expect(")")?;
    let sorts: Vec<Sort> = operands.iter().map(|operand| operand.sort(parameters)).collect();
    if prim.result_sort(&sorts).is_none() {
        let sorts: Vec<&str> = sorts.into_iter().map(Sort::name).collect();
        return Err(start.error(format!("`{name}` does not take ({})", sorts.join(", "))));
    }
    Ok(Pattern::Apply(prim, operands))
}
