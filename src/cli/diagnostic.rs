//! Messages that point at the source.

use std::io;
use std::ops::Range;
use std::rc::Rc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value, json};

use crate::bytecode::{Position, Source, TextError};
use crate::frontend::FrontendErrorKind;
use crate::runtime::Location;
use crate::testing::LoadError;
use crate::testing::outside::SetupError;

/// How many characters past the place the renderer gets. It trims a long line to fit.
const REACH: usize = 400;
const MAX_UNDERLINED: usize = 80;
const MAX_MESSAGE_BYTES: usize = 4_000;

/// A place in a file, and how many bytes to underline there.
#[derive(Clone, Debug)]
pub struct Spot {
    source: Rc<Source>,
    position: Position,
    width: usize,
}

/// The lines of a text as JavaScript counts them, each with its offset.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let first = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
    let line_at = move |start: usize| {
        (start, text[start..].split(['\n', '\r', '\u{2028}', '\u{2029}']).next().unwrap_or_default())
    };
    std::iter::successors(Some(line_at(first)), move |(start, line)| {
        let rest = &text[start + line.len()..];
        let ending = if rest.starts_with("\r\n") { 2 } else { rest.chars().next()?.len_utf8() };
        Some(line_at(start + line.len() + ending))
    })
}

impl Spot {
    pub fn of_span(source: &Rc<Source>, span: Range<usize>) -> Spot {
        let earlier = lines(&source.text).take_while(|(start, _)| *start <= span.start);
        let (index, (start, line)) = earlier.enumerate().last().unwrap_or_default();
        let column = line[..line.floor_char_boundary(span.start - start)].chars().count() as u32 + 1;
        Spot {
            source: source.clone(),
            position: Position { line: index as u32 + 1, column },
            width: span.len(),
        }
    }

    /// `None` for code that has no source.
    pub fn of(location: &Location) -> Option<Spot> {
        let source = location.source.clone().filter(|_| location.position.line > 0)?;
        Some(Spot { source, position: location.position, width: 0 })
    }

    /// The line up to a little past the place, and the bytes of it to underline.
    fn excerpt(&self) -> (&str, Range<usize>) {
        let (_, line) = lines(&self.source.text).nth(self.position.line as usize - 1).unwrap_or_default();
        let offset = |column: usize| line.char_indices().nth(column).map_or(line.len(), |(offset, _)| offset);
        let column = (self.position.column as usize).saturating_sub(1);
        let place = offset(column);
        let end = line.ceil_char_boundary((place + self.width.max(1)).min(offset(column + MAX_UNDERLINED)));
        (&line[..offset(column + REACH)], place..end)
    }

    pub fn add_to(&self, object: &mut Value) {
        object["file"] = json!(self.source.name);
        object["line"] = json!(self.position.line);
        object["column"] = json!(self.position.column);
    }
}

/// A title, the line that it is about, and perhaps some advice.
pub fn render(level: Level<'static>, title: &str, spot: Option<&Spot>, help: Option<&str>) -> String {
    let cut = title.floor_char_boundary(MAX_MESSAGE_BYTES);
    let title = format!("{}{}", &title[..cut], if cut < title.len() { "..." } else { "" });
    let mut group = Group::with_title(level.primary_title(title));
    if let Some(spot @ Spot { source, position, .. }) = spot {
        let (line, underlined) = spot.excerpt();
        let snippet = Snippet::source(line).path(&source.name).line_start(position.line as usize);
        group = group.element(snippet.annotation(AnnotationKind::Primary.span(underlined)));
    }
    group = group.elements(help.map(|help| Level::HELP.message(help)));
    Renderer::styled().render(&[group]) + "\n"
}

pub fn warning(title: &str) -> String {
    render(Level::WARNING, title, None, None)
}

/// Why a command will not go on. Its exit code is 2.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// For scripts: `usage`, `io`, `encoding`, `syntax`, `unsupported`, `limit`, `setup` or `engine`.
    kind: &'static str,
    pub message: String,
    spot: Option<Spot>,
    help: Option<String>,
    /// What the program had printed.
    output: String,
}

impl Refusal {
    pub fn new(kind: &'static str, message: impl Into<String>) -> Refusal {
        Refusal { kind, message: message.into(), spot: None, help: None, output: String::new() }
    }

    pub fn usage(message: impl Into<String>) -> Refusal {
        Refusal::new("usage", message)
    }

    pub fn at(self, spot: Spot) -> Refusal {
        Refusal { spot: Some(spot), ..self }
    }

    pub fn with_help(self, help: impl Into<String>) -> Refusal {
        Refusal { help: Some(help.into()), ..self }
    }

    /// A running program reached a feature or a limit.
    pub fn at_run_time(feature: &str, location: Option<&Location>, output: String) -> Refusal {
        let refusal = Refusal::new("unsupported", format!("not supported: {feature}"));
        Refusal { spot: location.and_then(Spot::of), output, ..refusal }
    }

    pub fn of_text(source: &Rc<Source>, error: TextError) -> Refusal {
        Refusal::new("syntax", error.message).at(Spot::of_span(source, error.offset..error.offset))
    }

    pub fn of_load(source: &Rc<Source>, error: LoadError) -> Refusal {
        let error = match error {
            LoadError::Bytecode(error) => return Refusal::of_text(source, error),
            LoadError::JavaScript(error) => error,
        };
        let refusal = match error.kind {
            FrontendErrorKind::Syntax => Refusal::new("syntax", format!("SyntaxError: {}", error.message)),
            FrontendErrorKind::Unsupported => Refusal::new("unsupported", error.message),
            FrontendErrorKind::Limit => Refusal::new("limit", error.message),
        };
        refusal.at(Spot::of_span(source, error.span))
    }

    pub fn render(&self) -> String {
        render(Level::ERROR, &self.message, self.spot.as_ref(), self.help.as_deref())
    }

    pub fn to_json(&self) -> Value {
        let mut error = json!({ "kind": self.kind, "message": self.message });
        if let Some(spot) = &self.spot {
            spot.add_to(&mut error);
        }
        if let Some(help) = &self.help {
            error["help"] = json!(help);
        }
        json!({ "result": "refused", "error": error, "output": self.output })
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Refusal {
        let is_of_an_engine = error.get_ref().is_some_and(|cause| cause.is::<SetupError>());
        Refusal::new(if is_of_an_engine { "engine" } else { "io" }, error.to_string())
    }
}

/// An uncaught exception, as a field of a JSON report.
pub fn exception_json(name: Option<&str>, message: &str, location: Option<&Location>) -> Value {
    let mut object = json!({ "name": name, "message": message });
    if let Some(spot) = location.and_then(Spot::of) {
        spot.add_to(&mut object);
    }
    object
}
