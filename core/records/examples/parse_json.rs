//! Parses a JSON file and keeps nothing. `bench/measure` shows this as the floor for any check.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args_os().nth(1).ok_or("usage: parse_json FILE")?;
    serde_json::from_str::<serde::de::IgnoredAny>(&std::fs::read_to_string(file)?)?;
    Ok(())
}
