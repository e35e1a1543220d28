//! Shows a geometry, which is stored as WKB, as WKT.

use bytes::Buf;

use super::{MAX_NESTING, Type, Value};

const NAMES: [&str; 7] =
    ["POINT", "LINESTRING", "POLYGON", "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON", "GEOMETRYCOLLECTION"];

/// `None` if the bytes are not WKB.
pub(super) fn to_wkt(mut wkb: &[u8]) -> Option<String> {
    let (name, body) = geometry(&mut wkb, 0)?;
    wkb.is_empty().then(|| format!("{name} {body}"))
}

/// The name with its dimensions, and what follows it.
fn geometry(wkb: &mut &[u8], depth: usize) -> Option<(String, String)> {
    let little_endian = wkb.try_get_u8().ok().filter(|_| depth < MAX_NESTING)? == 1;
    let count = |wkb: &mut &[u8]| if little_endian { wkb.try_get_u32_le().ok() } else { wkb.try_get_u32().ok() };
    let code = count(wkb)? as usize;
    let (suffix, dimensions) = *[("", 2), (" Z", 3), (" M", 3), (" ZM", 4)].get(code / 1000)?;
    let name = NAMES.get((code % 1000).checked_sub(1)?)?;

    let vertex = |wkb: &mut &[u8]| {
        let coordinates = (0..dimensions).map(|_| {
            let value = if little_endian { wkb.try_get_f64_le() } else { wkb.try_get_f64() }.ok()?;
            let text = Value::Float(value).to_text(&Type::Float64);
            Some(text.strip_suffix(".0").unwrap_or(&text).to_owned())
        });
        let coordinates = coordinates.collect::<Option<Vec<_>>>()?;
        Some(if coordinates.iter().all(|text| text == "nan") { "EMPTY".into() } else { coordinates.join(" ") })
    };
    let bracket = |text: String| if text.is_empty() || text == "EMPTY" { "EMPTY".into() } else { format!("({text})") };
    let many = |wkb: &mut &[u8], item: &dyn Fn(&mut &[u8]) -> Option<String>| {
        let items = (0..count(wkb)?).map(|_| item(wkb)).collect::<Option<Vec<_>>>()?;
        Some(if items.is_empty() { "EMPTY".into() } else { format!("({})", items.join(", ")) })
    };
    let part = |wkb: &mut &[u8]| geometry(wkb, depth + 1);
    let body = match code % 1000 {
        1 => bracket(vertex(wkb)?),
        2 => many(wkb, &vertex)?,
        3 => many(wkb, &|wkb| many(wkb, &vertex))?,
        4 => many(wkb, &|wkb| Some(part(wkb)?.1.replace(['(', ')'], "")))?,
        5 | 6 => many(wkb, &|wkb| Some(part(wkb)?.1))?,
        _ => many(wkb, &|wkb| part(wkb).map(|(name, body)| format!("{name} {body}")))?,
    };
    Some((format!("{name}{suffix}"), body))
}
