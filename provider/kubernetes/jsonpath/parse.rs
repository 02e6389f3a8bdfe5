//! The grammar of templates.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::{Operand, Part, Step, Test};

/// Also bounds how deep parsing and evaluation recurse.
const LONGEST_TEMPLATE: usize = 1000;
const OPERATORS: [(&str, &[Ordering]); 6] = [
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
    ("<", &[Less]),
    (">", &[Greater]),
];

type Parsed<T> = Result<T, String>;

pub(super) fn template(text: &str) -> Parsed<Vec<Part>> {
    if text.len() > LONGEST_TEMPLATE {
        return Err(format!("it is longer than {LONGEST_TEMPLATE} bytes"));
    }
    Cursor(text).parts(false)
}

/// The text that is still to be read.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    /// Consumes `token` if it comes next, spaces aside.
    fn eat(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        self.eat(token).then_some(()).ok_or_else(|| self.unexpected(&format!("`{token}`")))
    }

    fn unexpected(&self, expected: &str) -> String {
        match self.0.trim_start().chars().next() {
            Some(found) => format!("expected {expected}, found `{found}`"),
            None => format!("expected {expected} at the end"),
        }
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.find(|c| !wanted(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    /// Text up to an unescaped character that `ends` it.
    fn unescape_until(&mut self, ends: impl Fn(char) -> bool, escape: fn(char) -> char) -> String {
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|c| c != '\\' && !ends(c)));
            let Some(mut rest) = self.0.strip_prefix('\\').map(str::chars) else { return text };
            text.extend(rest.next().map(escape));
            self.0 = rest.as_str();
        }
    }

    fn parts(&mut self, in_range: bool) -> Parsed<Vec<Part>> {
        let mut parts = Vec::new();
        loop {
            parts.push(Part::Text(self.take_while(|c| c != '{').to_owned()));
            if !self.eat("{") {
                return if in_range { Err(self.unexpected("`{end}`")) } else { Ok(parts) };
            }
            if in_range && self.eat("end") {
                return self.expect("}").map(|()| parts);
            }
            let is_range = self.eat("range");
            let part = match self.quoted()? {
                Some(text) => Part::Text(text),
                None => Part::Path(self.path()?),
            };
            self.expect("}")?;
            parts.push(match part {
                Part::Path(steps) if is_range => Part::Range(steps, self.parts(true)?),
                _ if is_range => return Err("`range` takes a path".to_owned()),
                part => part,
            });
        }
    }

    fn quoted(&mut self) -> Parsed<Option<String>> {
        let Some(quote) = ["\"", "'"].into_iter().find(|quote| self.eat(quote)) else {
            return Ok(None);
        };
        let escape = |c| match c {
            'n' => '\n',
            't' => '\t',
            other => other,
        };
        let text = self.unescape_until(|c| quote.starts_with(c), escape);
        self.expect(quote).map(|()| Some(text))
    }

    fn path(&mut self) -> Parsed<Vec<Step>> {
        let _ = self.eat("$") || self.eat("@");
        let mut steps = Vec::new();
        loop {
            if self.eat("..") {
                if steps.last() == Some(&Step::Descendants) {
                    return Err("`..` follows `..`".to_owned());
                }
                steps.push(Step::Descendants);
                steps.extend(self.field());
            } else if self.eat(".") {
                steps.extend(self.field());
            } else if self.eat("[") {
                steps.push(self.bracket()?);
                self.expect("]")?;
            } else {
                return Ok(steps);
            }
        }
    }

    fn field(&mut self) -> Option<Step> {
        if let Some(rest) = self.0.strip_prefix('*') {
            self.0 = rest;
            return Some(Step::Children);
        }
        let ends = |c: char| c.is_whitespace() || ".,[]$@{}()=!<>".contains(c);
        Some(self.unescape_until(ends, |c| c)).filter(|name| !name.is_empty()).map(Step::Field)
    }

    fn bracket(&mut self) -> Parsed<Step> {
        if self.eat("?(") {
            return self.filter();
        }
        let mut paths = vec![self.selector()?];
        while self.eat(",") {
            paths.push(self.selector()?);
        }
        Ok(Step::Union(paths))
    }

    fn selector(&mut self) -> Parsed<Vec<Step>> {
        if self.eat("'") {
            let key = format!(".{}", self.take_while(|c| c != '\''));
            let mut key = Cursor(&key);
            let steps = key.path()?;
            if !key.0.is_empty() {
                return Err(key.unexpected("a name"));
            }
            return self.expect("'").map(|()| steps);
        }
        if self.eat("*") {
            return Ok(vec![Step::Slice { start: None, end: None, stride: 1 }]);
        }
        let start = self.integer()?;
        if !self.eat(":") {
            return Ok(vec![Step::Index(start.ok_or_else(|| self.unexpected("an index"))?)]);
        }
        let end = self.integer()?;
        let stride = if self.eat(":") { self.integer()?.unwrap_or(1) } else { 1 };
        let stride = usize::try_from(stride).ok().filter(|stride| *stride > 0);
        Ok(vec![Step::Slice { start, end, stride: stride.ok_or("a stride must be above zero")? }])
    }

    fn integer(&mut self) -> Parsed<Option<i64>> {
        self.0 = self.0.trim_start();
        match self.take_while(|c| c == '-' || c.is_ascii_digit()) {
            "" => Ok(None),
            digits => digits.parse().map(Some).map_err(|_| format!("`{digits}` is not an index")),
        }
    }

    fn filter(&mut self) -> Parsed<Step> {
        let path = self.path()?;
        let test = match OPERATORS.into_iter().find(|(operator, _)| self.eat(operator)) {
            Some((_, passing)) => Some(Test { passing, against: self.operand()? }),
            None => None,
        };
        self.expect(")").map(|()| Step::Filter(path, test))
    }

    fn operand(&mut self) -> Parsed<Operand> {
        if let Some(text) = self.quoted()? {
            return Ok(Operand::Literal(text.into()));
        }
        if self.eat("@") {
            return self.path().map(Operand::Path);
        }
        let literal = serde_json::from_str(self.take_while(|c| c != ')')).ok();
        let literal =
            literal.filter(|value: &serde_json::Value| value.is_number() || value.is_boolean());
        Ok(Operand::Literal(literal.ok_or("text in a filter must be quoted")?))
    }
}
