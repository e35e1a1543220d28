//! `strptime`.

use lakeglass_core::value::TimeFormat;
use lakeglass_core::{Error, Type, Value};

use super::How::Built;
use super::times::moment;
use super::{Contents, Function, take};
use crate::error::Result;
use crate::typed::{Nulls, Typed, by_rows};

pub(super) const FUNCTIONS: &[Function] = &[
    Function("strptime try_strptime", "text, text", Built(read)),
    Function("strptime try_strptime", "text, text[]", Built(read)),
];

fn read(name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let [text, formats] = take(arguments);
    let formats = formats.evaluate("A format")?;
    let formats: Vec<&str> = match &formats {
        Value::List(formats) => formats.iter().map(Contents::text).collect(),
        format => vec![format.text()],
    };
    let all = formats.iter().map(|format| TimeFormat::new(format)).collect::<lakeglass_core::Result<Vec<_>>>()?;
    let ty = if all.iter().any(TimeFormat::has_offset) { Type::TIMESTAMP_TZ } else { Type::TIMESTAMP };
    let (is_try, shown) = (name == "try_strptime", formats.join("' or '"));
    Ok(by_rows(&format!("{name}_{formats:?}"), vec![text], ty, Nulls::Propagate, move |a| {
        let text = a[0].text().trim_ascii_start();
        if ["infinity", "-infinity", "epoch"].iter().any(|word| text.trim_ascii().eq_ignore_ascii_case(word)) {
            return Value::parse(text, &Type::TIMESTAMP);
        }
        let read = all.iter().find_map(|format| format.read_start(text).filter(|(.., rest)| rest.is_empty()));
        read.map(|(days, micros, _)| moment(days, micros)).or(is_try.then_some(Ok(Value::Null))).unwrap_or_else(|| {
            Err(Error::invalid(format!("'{text}' does not match the format '{shown}'"))
                .hint("try_strptime gives NULL instead."))
        })
    }))
}
