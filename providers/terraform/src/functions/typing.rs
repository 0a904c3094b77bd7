//! Type conversions, and the functions that only mark a value.

use crate::term::{Outcome, Stop, Term, Type};

pub(super) fn call(name: &str, arguments: &[Term]) -> Outcome<Option<Term>> {
    let [value] = arguments else { return Ok(None) };
    let any = || Box::new(Type::Any);
    let target = match name {
        "sensitive" | "nonsensitive" => Type::Any,
        "tostring" => Type::String,
        "tonumber" => Type::Number,
        "tobool" => Type::Bool,
        "tolist" => Type::List(any()),
        "toset" => Type::Set(any()),
        "tomap" => Type::Map(any()),
        _ => return Ok(None),
    };
    // A declared type is known to fit. These may be asked of anything, to see in `try` whether they fail.
    let may_fail = match value {
        Term::Pending(_) if matches!(target, Type::List(_) | Type::Set(_) | Type::Map(_)) => {
            matches!(value.is(&Term::tuple([])), Ok(false))
        }
        _ => !value.is_settled() && !matches!(target, Type::Any | Type::String),
    };
    if may_fail { Err(Stop::Unknown(value.obstacle())) } else { target.convert(value).map(Some) }
}
