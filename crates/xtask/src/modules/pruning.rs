//! Takes out code that the linker keeps only because a vtable, a destructor or an export names it.
//!
//! The functions to cut are named by hand. What else can go follows from the linker's own record of every reference,
//! so a function that anything else can reach stays, however the libraries change.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::Result;
use wasm_encoder::RawSection;
use wasmparser::{ExternalKind, KnownCustom, Linking, Parser, Payload, RelocationType, SymbolInfo, TypeRef};

const UNREACHABLE: u8 = 0x00;
const END: u8 = 0x0b;

/// Where a function's body or a constant lies in the module.
type Span = Range<u64>;

#[derive(Default)]
struct Graph {
    /// The functions that the module defines, by their demangled names.
    functions: Vec<(String, Span)>,
    exports: Vec<Span>,
    /// Where each reference lies, in ascending order, and what it refers to.
    references: Vec<(u64, Span)>,
}

/// Makes a trap of each function in `unused`, and of each that only those reach. A name may have one `*`.
/// `module` must be linked with `--emit-relocs`.
pub fn prune(module: &[u8], unused: &[&str]) -> Result<Vec<u8>> {
    let graph = Graph::of(module)?;
    let mut cuts = HashSet::new();
    for pattern in unused {
        let fits = |name: &str| match pattern.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => name == *pattern,
        };
        let mut named = graph.functions.iter().filter(|(name, _)| fits(name)).peekable();
        if named.peek().is_none() {
            eprintln!("warning: no function is called {pattern}, so the module may be larger than it need be");
        }
        cuts.extend(named.map(|(_, span)| span.clone()));
    }

    let suspects = graph.reach(cuts.iter().cloned().collect(), &HashSet::new());
    let suspect_references: HashSet<usize> = suspects.iter().flat_map(|span| graph.references_in(span)).collect();
    let others = graph.references.iter().enumerate().filter(|(at, _)| !suspect_references.contains(at));
    let needed = graph.reach(others.map(|(_, (_, target))| target).chain(&graph.exports).cloned().collect(), &cuts);

    let mut pruned = module.to_vec();
    for (_, span) in graph.functions.iter().filter(|(_, span)| suspects.contains(span) && !needed.contains(span)) {
        // The first zero is the number of locals.
        let body = &mut pruned[span.start as usize..span.end as usize];
        body.fill(UNREACHABLE);
        body[body.len() - 1] = END;
    }
    without_relocations(&pruned)
}

impl Graph {
    fn of(module: &[u8]) -> Result<Graph> {
        let mut graph = Graph::default();
        let (mut sections, mut bodies, mut segments) = (Vec::new(), Vec::<Span>::new(), Vec::new());
        let (mut exports, mut symbols) = (Vec::new(), Vec::<Span>::new());
        for payload in Parser::new(0).parse_all(module) {
            let payload = payload?;
            sections.extend(payload.as_section().map(|(_, span)| span.start));
            match payload {
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        bodies.extend(matches!(import?.ty, TypeRef::Func(_)).then(Span::default));
                    }
                }
                Payload::ExportSection(section) => exports = section.into_iter().collect::<Result<_, _>>()?,
                Payload::CodeSectionEntry(body) => bodies.push(body.range()),
                Payload::DataSection(section) => {
                    for segment in section {
                        segments.push(segment.map(|segment| segment.range.end - segment.data.len() as u64)?);
                    }
                }
                Payload::CustomSection(section) => match section.as_known() {
                    KnownCustom::Linking(linking) => {
                        for part in linking {
                            let Linking::SymbolTable(table) = part? else { continue };
                            for symbol in table {
                                symbols.push(graph.add_symbol(symbol?, &bodies, &segments));
                            }
                        }
                    }
                    KnownCustom::Reloc(relocations) => {
                        let start = sections[relocations.section_index() as usize];
                        for entry in relocations.entries() {
                            let entry = entry?;
                            // The index of this one kind is a type's, not a symbol's.
                            if entry.ty != RelocationType::TypeIndexLeb {
                                let target = symbols[entry.index as usize].clone();
                                graph.references.push((start + u64::from(entry.offset), target));
                            }
                        }
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        let functions = exports.iter().filter(|export| export.kind == ExternalKind::Func);
        graph.exports = functions.map(|export| bodies[export.index as usize].clone()).collect();
        graph.references.sort_unstable_by_key(|(place, _)| *place);
        Ok(graph)
    }

    /// The span is empty for what the module has no bytes of: an import, a global or zeroed memory.
    fn add_symbol(&mut self, symbol: SymbolInfo, bodies: &[Span], segments: &[u64]) -> Span {
        match symbol {
            SymbolInfo::Func { index, name: Some(name), .. } if !bodies[index as usize].is_empty() => {
                let body = &bodies[index as usize];
                self.functions.push((format!("{:#}", rustc_demangle::demangle(name)), body.clone()));
                body.clone()
            }
            SymbolInfo::Data { symbol: Some(data), .. } => {
                let start = segments.get(data.index as usize).map(|segment| segment + u64::from(data.offset));
                start.map_or(0..0, |start| start..start + u64::from(data.size))
            }
            _ => Span::default(),
        }
    }

    fn references_in(&self, span: &Span) -> Range<usize> {
        let first_from = |offset: u64| self.references.partition_point(|(place, _)| *place < offset);
        first_from(span.start)..first_from(span.end)
    }

    /// Everything that `starts` lead to, without entering a `barrier`.
    fn reach(&self, mut starts: Vec<Span>, barriers: &HashSet<Span>) -> HashSet<Span> {
        let mut reached = HashSet::new();
        while let Some(span) = starts.pop() {
            if !barriers.contains(&span) && reached.insert(span.clone()) {
                starts.extend(self.references[self.references_in(&span)].iter().map(|(_, target)| target.clone()));
            }
        }
        reached
    }
}

fn without_relocations(module: &[u8]) -> Result<Vec<u8>> {
    let mut kept = wasm_encoder::Module::new();
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload?;
        let is_linkers = matches!(&payload, Payload::CustomSection(section)
            if matches!(section.as_known(), KnownCustom::Linking(_) | KnownCustom::Reloc(_)));
        if let Some((id, span)) = payload.as_section().filter(|_| !is_linkers) {
            kept.section(&RawSection { id, data: &module[span.start as usize..span.end as usize] });
        }
    }
    Ok(kept.finish())
}
