//! The SDK's types as the `aws` CLI prints them, with only the fields that are read.

use std::collections::HashMap;

use serde_json::{Map, Value};

pub(crate) trait Printed {
    fn printed(&self) -> Value;
}

macro_rules! plain {
    ($($type:ty),*) => {
        $(impl Printed for $type {
            fn printed(&self) -> Value {
                Value::from(self.to_owned())
            }
        })*
    };
}

plain!(String, bool, i32, i64);

impl<T: Printed> Printed for Option<T> {
    fn printed(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::printed)
    }
}

impl<T: Printed> Printed for Vec<T> {
    fn printed(&self) -> Value {
        self.iter().map(T::printed).collect()
    }
}

impl<T: Printed> Printed for HashMap<String, T> {
    fn printed(&self) -> Value {
        let mut entries: Vec<_> = self.iter().map(|(key, value)| (key.clone(), value.printed())).collect();
        entries.sort_by(|(a, _), (b, _)| a.cmp(b));
        Value::Object(entries.into_iter().collect())
    }
}

/// How a service spells its fields.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Case {
    Pascal,
    Camel,
}

/// An object of the fields that have a value. Each comes with the SDK's name, and the CLI's if that is irregular.
pub(crate) fn object(case: Case, fields: Vec<(&[&str], Value)>) -> Value {
    let spelt = |names: &[&str]| match names {
        [_, irregular] => (*irregular).to_owned(),
        _ => {
            let words = names.iter().flat_map(|name| name.trim_start_matches("r#").split('_')).enumerate();
            let word = |(index, word): (usize, &str)| match word.split_at_checked(1) {
                Some((first, rest)) if index > 0 || case == Case::Pascal => first.to_uppercase() + rest,
                _ => word.to_owned(),
            };
            words.map(word).collect()
        }
    };
    let set = fields.into_iter().filter(|(_, value)| !value.is_null());
    Value::Object(set.map(|(names, value)| (spelt(names), value)).collect::<Map<_, _>>())
}

/// Lists the fields that are kept of each of a module's structures, and then its enumerations.
macro_rules! shapes {
    ($module:ident, $case:ident; $($shape:ident { $($field:ident $(as $name:literal)?),* })* ; $($word:ident),*) => {
        $(impl $crate::printed::Printed for $module::$shape {
            fn printed(&self) -> serde_json::Value {
                let fields = vec![$((
                    &[stringify!($field) $(, $name)?][..],
                    $crate::printed::Printed::printed(&self.$field),
                )),*];
                $crate::printed::object($crate::printed::Case::$case, fields)
            }
        })*
        $(impl $crate::printed::Printed for $module::$word {
            fn printed(&self) -> serde_json::Value {
                self.as_str().into()
            }
        })*
    };
}

pub(crate) use shapes;
