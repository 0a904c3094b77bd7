//! Parses the expressions of HCL's native syntax.

use super::cursor::{Cursor, Parsed};
use super::{Access, BinaryOperator, Call, Expr, ExprKind, For, Loop, Reference, UnaryOperator};
use crate::limits::{Limit, OPERATORS};

/// Each operator and how tightly it binds. A sign comes before any that it starts with.
const BINARY: [(&str, BinaryOperator, u8); 13] = [
    ("||", BinaryOperator::Or, 1),
    ("&&", BinaryOperator::And, 2),
    ("==", BinaryOperator::Eq, 3),
    ("!=", BinaryOperator::NotEq, 3),
    ("<=", BinaryOperator::LessEq, 4),
    (">=", BinaryOperator::GreaterEq, 4),
    ("<", BinaryOperator::Less, 4),
    (">", BinaryOperator::Greater, 4),
    ("+", BinaryOperator::Plus, 5),
    ("-", BinaryOperator::Minus, 5),
    ("*", BinaryOperator::Mul, 6),
    ("/", BinaryOperator::Div, 6),
    ("%", BinaryOperator::Mod, 6),
];

impl Cursor<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.peek();
        let (start, expr) = (self.offset, self.conditional()?);
        Ok(Expr { span: self.span_from(start), ..expr })
    }

    fn conditional(&mut self) -> Parsed<Expr> {
        let condition = self.operation(0, &mut 0)?;
        if !self.take("?") {
            return Ok(condition);
        }
        let (line, yes) = (condition.line, self.nested(Self::expression)?);
        self.expect(":")?;
        let no = self.nested(Self::expression)?;
        Ok(Expr::new(line, ExprKind::Conditional(Box::new([condition, yes, no]))))
    }

    /// Takes the operators that bind more tightly than `above`. `count` is how many the expression has so far.
    fn operation(&mut self, above: u8, count: &mut usize) -> Parsed<Expr> {
        let mut left = self.operand()?;
        loop {
            let rest = self.peek();
            let next = BINARY.iter().find(|(sign, ..)| rest.starts_with(sign));
            let Some(&(sign, operator, strength)) = next.filter(|(.., strength)| *strength > above) else {
                return Ok(left);
            };
            *count += 1;
            if *count > OPERATORS {
                return Err(self.over(Limit::Operators));
            }
            self.offset += sign.len();
            let (line, right) = (left.line, self.operation(strength, count)?);
            left = Expr::new(line, ExprKind::Binary(operator, Box::new([left, right])));
        }
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let (first, line) = (self.peek().chars().next(), self.line());
        let operator = match first {
            Some('-') => UnaryOperator::Neg,
            Some('!') => UnaryOperator::Not,
            _ => return self.traversal(first),
        };
        self.offset += 1;
        let kind = match self.nested(Self::operand)? {
            Expr { kind: ExprKind::Number(number), .. } if first == Some('-') => ExprKind::Number(-number),
            operand => ExprKind::Unary(operator, Box::new(operand)),
        };
        Ok(Expr::new(line, kind))
    }

    fn traversal(&mut self, first: Option<char>) -> Parsed<Expr> {
        let (subject, accesses) = (self.term(first)?, self.accesses()?);
        let line = subject.line;
        let kind = match subject.kind {
            kind if accesses.is_empty() => kind,
            ExprKind::Reference(Reference { root, .. }) if !matches!(first, Some('(' | '"')) => {
                ExprKind::Reference(Reference { root, accesses })
            }
            kind => ExprKind::Traversal(Box::new(Expr::new(line, kind)), accesses),
        };
        Ok(Expr::new(line, kind))
    }

    pub(super) fn accesses(&mut self) -> Parsed<Vec<Access>> {
        // Each access, and whether it is written with a dot.
        let mut written = Vec::new();
        loop {
            let is_dotted = !self.peek().starts_with("...") && self.take_here(".");
            let access = if is_dotted {
                self.dotted_access()?
            } else if self.take_here("[") {
                self.bracketed(true, |inside| {
                    let access = if inside.take("*") {
                        Access::Splat { reach: 0 }
                    } else {
                        Access::Index(inside.expression()?)
                    };
                    inside.expect("]").map(|()| access)
                })?
            } else {
                break;
            };
            written.push((access, is_dotted));
        }
        // `[*]` reaches to the end, and the older `.*` only as far as the dots go.
        let mut dots = 0;
        for (following, (access, is_dotted)) in written.iter_mut().rev().enumerate() {
            if let Access::Splat { reach } = access {
                *reach = if *is_dotted { dots } else { following };
            }
            dots = if *is_dotted && !matches!(access, Access::Splat { .. }) { dots + 1 } else { 0 };
        }
        Ok(written.into_iter().map(|(access, _)| access).collect())
    }

    fn dotted_access(&mut self) -> Parsed<Access> {
        if self.take("*") {
            return Ok(Access::Splat { reach: 0 });
        }
        let line = self.line();
        Ok(match self.take_while(|next| next.is_ascii_digit()).parse() {
            Ok(index) => Access::Index(Expr::new(line, ExprKind::Number(index))),
            Err(_) => Access::Attribute(self.name()?),
        })
    }

    fn term(&mut self, first: Option<char>) -> Parsed<Expr> {
        let line = self.line();
        let kind = match first {
            Some('(' | '[' | '{') => {
                self.offset += 1;
                match first {
                    Some('[') => self.bracketed(true, Self::tuple)?,
                    Some('{') => self.bracketed(false, Self::object)?,
                    _ => {
                        return self.bracketed(true, |inside| {
                            (inside.expression()).and_then(|inner| inside.expect(")").map(|()| inner))
                        });
                    }
                }
            }
            Some('"') => self.quoted()?,
            Some('<') => self.heredoc()?,
            Some('0'..='9') => self.number()?,
            _ => self.named()?,
        };
        Ok(Expr::new(line, kind))
    }

    fn number(&mut self) -> Parsed<ExprKind> {
        let (text, start) = (self.rest(), self.offset);
        for marks in [&[""][..], &["."], &["e", "E", "e+", "E+", "e-", "E-"]] {
            let rest = self.rest();
            let leads_to_digits = |mark: &&&str| {
                rest.strip_prefix(**mark)
                    .is_some_and(|own| own.starts_with(|next: char| next.is_ascii_digit()))
            };
            if let Some(mark) = marks.iter().find(leads_to_digits) {
                self.offset += mark.len();
                self.take_while(|next| next.is_ascii_digit());
            }
        }
        let number = text.get(..self.offset - start).and_then(|digits| digits.parse::<f64>().ok());
        number.filter(|number| number.is_finite()).map(ExprKind::Number).ok_or_else(|| self.error())
    }

    /// A keyword, a variable or a call.
    fn named(&mut self) -> Parsed<ExprKind> {
        let mut name = self.name()?;
        while self.take("::") {
            name = format!("{name}::{}", self.name()?).into();
        }
        if self.take("(") {
            let (arguments, expands) = self.bracketed(true, |inside| inside.list(")"))?;
            let name = name.strip_prefix("core::").unwrap_or(&name).into();
            return Ok(ExprKind::Call(Call { name, arguments, expands }));
        }
        Ok(match &*name {
            "null" => ExprKind::Null,
            "true" | "false" => ExprKind::Bool(&*name == "true"),
            _ => ExprKind::Reference(Reference { root: name, accesses: Vec::new() }),
        })
    }

    /// The expressions up to `end`, and whether `...` follows the last.
    fn list(&mut self, end: &str) -> Parsed<(Vec<Expr>, bool)> {
        let mut items = Vec::new();
        while !self.take(end) {
            items.push(self.expression()?);
            let expands = end == ")" && self.take("...");
            if expands || !self.take(",") {
                return self.expect(end).map(|()| (items, expands));
            }
        }
        Ok((items, false))
    }

    fn tuple(&mut self) -> Parsed<ExprKind> {
        if self.take_keyword("for") {
            self.comprehension("]")
        } else {
            Ok(ExprKind::Tuple(self.list("]")?.0))
        }
    }

    fn object(&mut self) -> Parsed<ExprKind> {
        self.peek_past_breaks();
        if self.take_keyword("for") {
            return self.bracketed(true, |inside| inside.comprehension("}"));
        }
        let mut entries = Vec::new();
        while !self.peek_past_breaks().starts_with('}') {
            let key = self.key()?;
            if !self.take("=") {
                self.expect(":")?;
            }
            entries.push((key, self.expression()?));
            if !self.take(",") && !self.rest().starts_with(['\n', '}']) {
                return Err(self.error());
            }
        }
        self.expect("}").map(|()| ExprKind::Object(entries))
    }

    /// A word alone stands for itself.
    fn key(&mut self) -> Parsed<Expr> {
        let (start, line) = (self.offset, self.line());
        if let Some(word) = self.word()
            && let rest = self.peek()
            && rest.starts_with(['=', ':'])
            && !["==", "::"].iter().any(|sign| rest.starts_with(sign))
        {
            return Ok(Expr {
                span: self.span_from(start),
                ..Expr::new(line, ExprKind::String(word.into()))
            });
        }
        self.offset = start;
        self.expression()
    }

    fn comprehension(&mut self, end: &str) -> Parsed<ExprKind> {
        let head = self.loop_head()?;
        self.expect(":")?;
        let first = self.expression()?;
        let (key, value) = match end {
            "}" => (Some(first), self.expect("=>").and_then(|()| self.expression())?),
            _ => (None, first),
        };
        let groups = key.is_some() && self.take("...");
        let condition = self.take_keyword("if").then(|| self.expression()).transpose()?;
        self.expect(end).map(|()| ExprKind::For(Box::new(For { head, key, value, condition, groups })))
    }

    /// What follows the word `for`.
    pub(super) fn loop_head(&mut self) -> Parsed<Loop> {
        let first = self.name()?;
        let (key, value) = if self.take(",") { (Some(first), self.name()?) } else { (None, first) };
        if !self.take_keyword("in") {
            return Err(self.error());
        }
        Ok(Loop { key, value, collection: self.expression()? })
    }
}
