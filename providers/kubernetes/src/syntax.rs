//! Values as Go and Kubernetes spell them.

/// As `strconv.ParseBool`.
pub(crate) fn boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// As `strconv.ParseInt` with the base taken from the prefix.
pub(crate) fn integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) || unsigned.contains(['-', '+']) {
        return None;
    }
    let digits = unsigned.replace('_', "").to_lowercase();
    let (radix, digits) = [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| {
            Some((radix, digits.strip_prefix(prefix).filter(|rest| !rest.is_empty())?))
        })
        .unwrap_or((10, &digits));
    let magnitude = i64::from_str_radix(digits, radix).ok()?;
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Splits text before the first character that passes the test.
pub(crate) fn split_before(text: &str, test: impl Fn(char) -> bool) -> (&str, &str) {
    text.find(test).and_then(|at| text.split_at_checked(at)).unwrap_or((text, ""))
}

fn is_numeric(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}

/// As `time.ParseDuration`, in seconds.
pub(crate) fn duration(text: &str) -> Option<f64> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0.0);
    }
    let mut nanoseconds = 0.0;
    loop {
        let (number, after) = split_before(rest, |c| !is_numeric(c));
        let (unit, after) = split_before(after, is_numeric);
        let scale = match unit {
            "ns" => 1.0,
            "us" | "µs" | "μs" => 1e3,
            "ms" => 1e6,
            "s" => 1e9,
            "m" => 60e9,
            "h" => 3600e9,
            _ => return None,
        };
        nanoseconds += (number.parse::<f64>().ok()? * scale).round();
        rest = after;
        if rest.is_empty() {
            return Some(if text.starts_with('-') { -nanoseconds } else { nanoseconds } / 1e9);
        }
    }
}

/// The number in a resource quantity such as `100m` or `1.5Gi`, unscaled: enough to tell its sign.
pub(crate) fn quantity(text: &str) -> Option<f64> {
    const SUFFIXES: [&str; 16] =
        ["", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    let (number, suffix) = split_before(text, |c| !is_numeric(c) && c != '-' && c != '+');
    let is_exponent = suffix.strip_prefix(['e', 'E']).is_some_and(|power| power.parse::<i32>().is_ok());
    number.parse().ok().filter(|_| is_exponent || SUFFIXES.contains(&suffix))
}

/// The items of a comma list, trimmed, without the empty ones.
pub(crate) fn comma_list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// Whether the text may be a label's value.
pub(crate) fn is_label_value(text: &str) -> bool {
    let is_inner = |c: char| "-_.".contains(c);
    text.len() <= 63
        && text.chars().all(|c| c.is_ascii_alphanumeric() || is_inner(c))
        && text.trim_matches(is_inner) == text
}

/// Whether the text may be the key of a label or a taint.
pub(crate) fn is_qualified_name(text: &str) -> bool {
    let is_dns_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
    };
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    !name.is_empty()
        && is_label_value(name)
        && prefix.is_none_or(|prefix| prefix.len() <= 253 && prefix.split('.').all(is_dns_label))
}

/// Whether `name` is `domain` or lies below it.
pub(crate) fn is_in_domain(name: &str, domain: &str) -> bool {
    name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_need_a_unit_unless_zero() {
        assert_eq!(duration("1h30m0.5s"), Some(5400.5));
        assert_eq!(duration("100ms"), Some(0.1));
        assert_eq!(duration("-5s"), Some(-5.0));
        assert_eq!(duration("0"), Some(0.0));
        for bad in ["", "30", "1d", "s", "5 m"] {
            assert_eq!(duration(bad), None, "{bad}");
        }
    }

    #[test]
    fn integers_take_their_base_from_the_prefix() {
        assert_eq!(["0", "-12", "010", "0x1F"].map(integer), [0, -12, 8, 31].map(Some));
        assert_eq!(["", "1.0", "09", "--1", "0-3", "1k"].map(integer), [None; 6]);
    }

    #[test]
    fn quantities_have_kubernetes_suffixes() {
        assert_eq!(["100m", "1.5Gi", "-1", "1e3"].map(quantity), [100.0, 1.5, -1.0, 1.0].map(Some));
        assert_eq!(["1GB", "1K", "1 Gi", "Gi", ""].map(quantity), [None; 5]);
    }
}
