//! Summaries of a list's items. They serve `list_sum` and its like, and every aggregate that needs all values at once.

use lakeglass_core::value::i256;
use lakeglass_core::{Error, Type, Value};

use super::lists::element;
use super::{Computed, Contents, fail, intervals, string};
use crate::error::{Result, invalid, unsupported};
use crate::typed::{Nulls, Typed, by_rows};

pub(super) const NAMES: &str = "count sum avg mean min max first last any_value product string_agg group_concat listagg bool_and bool_or \
    median quantile quantile_cont quantile_disc approx_quantile mode mad histogram entropy skewness kurtosis \
    stddev stddev_samp stddev_pop variance var_samp var_pop fsum sumkahan kahan_sum favg";

pub(super) fn exists(name: &str) -> bool {
    NAMES.split(' ').any(|own| own == name)
}

/// The type in which values of `ty` are added up.
pub(super) fn sum_type(ty: &Type) -> Result<Type> {
    Ok(match ty {
        Type::Integer { bits: 128, signed: false } | Type::Float32 | Type::Float64 => Type::Float64,
        Type::Integer { .. } | Type::Boolean | Type::Null => Type::HUGEINT,
        Type::Decimal { scale, .. } => Type::Decimal { precision: 38, scale: *scale },
        _ => return invalid(format!("A {ty} cannot be added up")),
    })
}

/// `arguments` are the list, and whatever else the summary takes.
pub(super) fn of_list(name: &str, mut arguments: Vec<Typed>) -> Result<Typed> {
    let list = arguments.remove(0);
    let item = element(&list);
    if !matches!(list.ty, Type::List(_)) {
        return invalid(format!("list_{name} takes a list, not a {}", list.ty));
    }
    // The type of the items that `body` is given, which are never none and never NULL; and its own.
    let summary = |label: &str,
                   items: &Type,
                   returns: Type,
                   body: Box<dyn Fn(Vec<Value>) -> Computed + Send + Sync>| {
        Ok(by_rows(label, vec![list.clone().cast(&Type::list(items.clone()))?], returns, Nulls::Propagate, move |a| {
            let items: Vec<Value> = a[0].items().iter().filter(|item| **item != Value::Null).cloned().collect();
            if items.is_empty() { Ok(Value::Null) } else { body(items) }
        }))
    };
    let of_floats = |body: fn(&[f64]) -> Option<f64>| match item.is_number() || item == Type::Null {
        true => summary(
            name,
            &Type::Float64,
            Type::Float64,
            Box::new(move |items| {
                Ok(body(&items.iter().map(Contents::float).collect::<Vec<_>>()).map_or(Value::Null, Value::Float))
            }),
        ),
        false => invalid(format!("{name} takes numbers, not {item}")),
    };
    let picked = |pick: fn(Vec<Value>) -> Option<Value>| {
        summary(name, &item, item.clone(), Box::new(move |items| Ok(pick(items).unwrap_or(Value::Null))))
    };
    match (name, &arguments[..]) {
        ("count", []) => Ok(by_rows(name, vec![list.clone()], Type::BIGINT, Nulls::Propagate, |a| {
            Ok(Value::integer(a[0].items().iter().filter(|item| **item != Value::Null).count() as u64))
        })),
        ("first" | "last", []) => {
            super::call("array_extract", vec![list.clone(), Typed::integer(if name == "first" { 1 } else { -1 })])
        }
        ("any_value", []) => picked(|items| items.into_iter().next()),
        ("min", []) => picked(|items| items.into_iter().min_by(Value::order)),
        ("max", []) => picked(|items| items.into_iter().max_by(Value::order)),
        // Of pairs, by their second part. The first of equals wins.
        ("arg_min", []) => picked(|pairs| pairs.into_iter().min_by(|a, b| a.items()[1].order(&b.items()[1]))),
        ("arg_max", []) => picked(|pairs| pairs.into_iter().min_by(|a, b| b.items()[1].order(&a.items()[1]))),
        ("bool_and" | "bool_or", []) if item == Type::Boolean => {
            of_list(if name == "bool_or" { "max" } else { "min" }, vec![list.clone()])
        }
        // Of equally common values, the one that came first.
        ("mode", []) => picked(|items| {
            tally(items)
                .into_iter()
                .max_by_key(|(_, count, first)| (*count, std::cmp::Reverse(*first)))
                .map(|run| run.0)
        }),
        ("histogram", []) => summary(
            name,
            &item,
            Type::map(item.clone(), Type::UBIGINT),
            Box::new(|items| {
                Ok(Value::Map(
                    tally(items).into_iter().map(|(value, count, _)| (value, Value::integer(count as u64))).collect(),
                ))
            }),
        ),
        ("entropy", []) => summary(
            name,
            &item,
            Type::Float64,
            Box::new(|items| {
                let total = items.len() as f64;
                Ok(Value::Float(
                    tally(items)
                        .iter()
                        .map(|(_, count, _)| *count as f64 / total * (total / *count as f64).log2())
                        .sum(),
                ))
            }),
        )
        .and_then(|entropy| super::call("coalesce", vec![entropy, Typed::integer(0)])),
        ("string_agg" | "group_concat" | "listagg", [] | [_]) => {
            let separator =
                arguments.first().map_or(Ok(",".into()), |separator| separator.evaluate_text("A separator"))?;
            summary(
                &format!("string_agg_{separator}"),
                &Type::Varchar,
                Type::Varchar,
                Box::new(move |items| string(items.iter().map(Contents::text).collect::<Vec<_>>().join(&separator))),
            )
        }
        ("sum", []) if item == Type::Interval => {
            summary(name, &item, item.clone(), Box::new(|spans| intervals::divided(intervals::total(&spans), 1)))
        }
        ("avg" | "mean", []) if item == Type::Interval => summary(
            name,
            &item,
            item.clone(),
            Box::new(|spans| intervals::divided(intervals::total(&spans), spans.len() as i128)),
        ),
        ("avg" | "mean", []) if item.infinity().is_some() => {
            let ty = if matches!(item, Type::TimestampTz(_)) { Type::TIMESTAMP_TZ } else { Type::TIMESTAMP };
            summary(
                name,
                &ty,
                ty.clone(),
                Box::new(|moments| {
                    let (total, count) =
                        (moments.iter().map(|moment| i128::from(moment.int())).sum::<i128>(), moments.len() as i128);
                    Ok(Value::integer((2 * total + count - 1).div_euclid(2 * count)))
                }),
            )
        }
        ("sum", []) => match sum_type(&item)? {
            Type::Float64 => of_floats(|x| Some(x.iter().sum())),
            ty => summary(
                name,
                &ty,
                ty.clone(),
                Box::new({
                    let ty = ty.clone();
                    move |items| {
                        let total = items
                            .iter()
                            .map(|item| if let Value::Integer(digits) = item { *digits } else { i256::ZERO })
                            .fold(i256::ZERO, i256::wrapping_add);
                        Value::fitted(total, &ty)
                            .ok_or_else(|| Error::invalid(format!("Overflow: the sum does not fit {ty}")))
                    }
                }),
            ),
        },
        ("avg" | "mean", []) => {
            super::aggregates::mean(of_list("sum", vec![list.clone()])?, of_list("count", vec![list.clone()])?)
        }
        ("fsum" | "sumkahan" | "kahan_sum", []) => of_floats(|x| Some(compensated_sum(x).0)),
        ("favg", []) => of_floats(|x| {
            let (sum, error) = compensated_sum(x);
            Some(sum / x.len() as f64 + error / x.len() as f64)
        }),
        ("product", []) => of_floats(|x| Some(x.iter().product())),
        ("var_pop", []) => of_floats(|x| Some(moment(x, 2))),
        ("stddev_pop", []) => of_floats(|x| Some(moment(x, 2).sqrt())),
        ("var_samp" | "variance", []) => of_floats(sample_variance),
        ("stddev_samp" | "stddev", []) => of_floats(|x| sample_variance(x).map(f64::sqrt)),
        ("skewness", []) => of_floats(|x| {
            let n = x.len() as f64;
            (n > 2.0).then(|| (n * (n - 1.0)).sqrt() / (n - 2.0) * moment(x, 3) / moment(x, 2).powf(1.5))
        }),
        ("kurtosis", []) => of_floats(|x| {
            let n = x.len() as f64;
            (n > 3.0 && moment(x, 2) > 0.0).then(|| {
                (n - 1.0) * ((n + 1.0) * moment(x, 4) / moment(x, 2).powi(2) - 3.0 * (n - 1.0))
                    / ((n - 2.0) * (n - 3.0))
            })
        }),
        ("mad", []) if !matches!(item, Type::Decimal { .. } | Type::Float32) => of_floats(|x| {
            let median = |x: Vec<f64>| {
                quantile_of(&mut x.into_iter().map(Value::Float).collect::<Vec<_>>(), 0.5, Some(&Type::Float64)).float()
            };
            let middle = median(x.to_vec());
            Some(median(x.iter().map(|x| (x - middle).abs()).collect()))
        }),
        ("median", []) | ("quantile" | "quantile_cont" | "quantile_disc" | "approx_quantile", [_]) => {
            let wanted = match arguments.pop() {
                Some(shares @ Typed { ty: Type::List(_), .. }) => {
                    shares.cast(&Type::list(Type::Float64))?.evaluate("A quantile")?
                }
                Some(share) => share.cast(&Type::Float64)?.evaluate("A quantile")?,
                None => Value::Float(0.5),
            };
            let shares = if let Value::List(shares) = &wanted { shares.clone() } else { vec![wanted.clone()] };
            if !shares.iter().all(|share| (0.0..=1.0).contains(&share.float())) {
                return invalid("A quantile is between 0 and 1");
            }
            let can_blend = item.is_number() || item.tick().is_some() || item == Type::Interval;
            let blends = name == "quantile_cont" || (name == "median" && can_blend);
            let ty = match item {
                Type::Integer { .. } | Type::Null if blends => Type::Float64,
                Type::Date if blends => Type::TIMESTAMP,
                Type::Interval | Type::TimeTz if blends => return unsupported(format_args!("{name} of {item}")),
                _ if blends && !can_blend => return invalid(format!("{name} takes numbers or times, not {item}")),
                _ => item.clone(),
            };
            let (is_list, blend_as) = (matches!(wanted, Value::List(_)), blends.then(|| ty.clone()));
            summary(
                &format!("{name}_{wanted:?}"),
                &ty,
                if is_list { Type::list(ty.clone()) } else { ty.clone() },
                Box::new(move |mut items| {
                    let mut found: Vec<_> =
                        shares.iter().map(|share| quantile_of(&mut items, share.float(), blend_as.as_ref())).collect();
                    if is_list {
                        Ok(Value::List(found))
                    } else {
                        found.pop().map_or_else(|| fail("A quantile is needed"), Ok)
                    }
                }),
            )
        }
        _ => unsupported(format_args!("{name} with these arguments")),
    }
}

/// Each value in order, with how often it occurs and where first.
fn tally(items: Vec<Value>) -> Vec<(Value, usize, usize)> {
    let mut runs: Vec<_> = items.into_iter().enumerate().map(|(at, value)| (value, 1, at)).collect();
    runs.sort_by(|a, b| a.0.order(&b.0));
    runs.dedup_by(|next, run| {
        let is_same = next.0.order(&run.0).is_eq();
        run.1 += usize::from(is_same);
        is_same
    });
    runs
}

/// Kahan's sum, and the error that it still carries.
fn compensated_sum(x: &[f64]) -> (f64, f64) {
    x.iter().fold((0.0, 0.0), |(sum, error), x| {
        let next = sum + (x - error);
        (next, (next - sum) - (x - error))
    })
}

fn moment(x: &[f64], order: i32) -> f64 {
    let mean = x.iter().sum::<f64>() / x.len() as f64;
    x.iter().map(|x| (x - mean).powi(order)).sum::<f64>() / x.len() as f64
}

fn sample_variance(x: &[f64]) -> Option<f64> {
    (x.len() > 1).then(|| moment(x, 2) * x.len() as f64 / (x.len() - 1) as f64)
}

/// With `blend_as`, a value of that type between two neighbours, rounded as DuckDB does.
fn quantile_of(items: &mut [Value], share: f64, blend_as: Option<&Type>) -> Value {
    let count = items.len() as f64;
    // A share such as 0.1 is a hair off as a double, which must not tip an exact rank over.
    let place = if blend_as.is_some() {
        (count - 1.0) * share
    } else {
        ((count * share * (1.0 - 4.0 * f64::EPSILON)).ceil() - 1.0).max(0.0)
    };
    let (_, low, above) = items.select_nth_unstable_by(place as usize, Value::order);
    let Some(high) = above.iter().min_by(|a, b| a.order(b)).filter(|_| place.fract() > 0.0) else { return low.clone() };
    match (&*low, high) {
        (Value::Integer(low), Value::Integer(high)) => {
            let (base, step) = (low.as_i128() as f64, (*high - *low).as_i128() as f64 * place.fract());
            let step = match blend_as {
                Some(Type::Decimal { precision: 19.., .. }) if base + step < 0.0 => step.ceil(),
                Some(Type::Decimal { .. }) => step.floor(),
                _ => step.round(),
            };
            Value::Integer(*low + i256::from_i128(step as i128))
        }
        _ => Value::Float(low.float() * (1.0 - place.fract()) + high.float() * place.fract()),
    }
}
