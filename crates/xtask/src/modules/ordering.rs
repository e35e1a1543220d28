//! Puts similar functions side by side. Gzip looks back only 32 kB, and wasm-bindgen orders functions by size.

use std::convert::Infallible;

use anyhow::Result;
use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{
    CodeSectionReader, CustomSectionReader, FunctionSectionReader, KnownCustom, Name, Parser, Payload, TypeRef,
};

struct Order {
    imports: u32,
    /// For each place among the functions that the module defines, the place that its function had.
    old_places: Vec<usize>,
    /// The reverse.
    new_places: Vec<u32>,
}

/// The same module in that order, and without its names or any other custom section.
pub fn by_likeness(module: &[u8]) -> Result<Vec<u8>> {
    let (mut imports, mut names) = (0, Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    imports += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::FunctionSection(section) => names = vec![""; section.count() as usize],
            Payload::CustomSection(section) => {
                let KnownCustom::Name(parts) = section.as_known() else { continue };
                for part in parts {
                    let Name::Function(functions) = part? else { continue };
                    for function in functions {
                        let function = function?;
                        function.index.checked_sub(imports).inspect(|place| names[*place as usize] = function.name);
                    }
                }
            }
            _ => {}
        }
    }
    let mut old_places: Vec<usize> = (0..names.len()).collect();
    old_places.sort_by_cached_key(|place| kinship(names[*place]));
    let mut new_places = vec![0; names.len()];
    (0..).zip(&old_places).for_each(|(new, old)| new_places[*old] = new);

    let mut ordered = Module::new();
    Order { imports, old_places, new_places }.parse_core_module(&mut ordered, Parser::new(0), module)?;
    Ok(ordered.finish())
}

/// A function's crate, its own name, and its whole path: copies of a generic function differ only in the last.
fn kinship(path: &str) -> (Option<&str>, Option<&str>, &str) {
    let without_arguments = path.split("::<").next().unwrap_or(path);
    let mut words = without_arguments.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    (words.next(), words.next_back(), path)
}

impl Reencode for Order {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(index.checked_sub(self.imports).map_or(index, |place| self.imports + self.new_places[place as usize]))
    }

    fn parse_function_section(&mut self, out: &mut FunctionSection, types: FunctionSectionReader) -> Result<(), Error> {
        let types = types.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.old_places.iter().for_each(|place| _ = out.function(types[*place]));
        Ok(())
    }

    fn parse_code_section(&mut self, out: &mut CodeSection, bodies: CodeSectionReader) -> Result<(), Error> {
        let bodies = bodies.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.old_places.clone().into_iter().try_for_each(|place| self.parse_function_body(out, bodies[place].clone()))
    }

    fn parse_custom_section(&mut self, _: &mut Module, _: CustomSectionReader) -> Result<(), Error> {
        Ok(())
    }
}
