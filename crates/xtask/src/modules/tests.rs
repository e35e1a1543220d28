use wasm_encoder::{
    CodeSection, CustomSection, Encode, ExportKind, ExportSection, Function, FunctionSection, LinkingSection, Module,
    NameMap, NameSection, SymbolTable, TypeSection,
};
use wasmparser::{Operator, Parser, Payload};

use super::{ordering, pruning};

/// Each function's name, and the functions that it calls. The first is exported.
const FUNCTIONS: [(&str, &[u32]); 5] =
    [("main", &[1, 2]), ("unused", &[2, 3]), ("shared", &[]), ("helper", &[4]), ("deep", &[3])];

/// As the linker leaves it. A function begins with its index as a constant, by which to know it later.
fn linked() -> Vec<u8> {
    let (mut module, mut types, mut exports) = (Module::new(), TypeSection::new(), ExportSection::new());
    let (mut functions, mut code) = (FunctionSection::new(), CodeSection::new());
    let (mut names, mut symbols) = (NameMap::new(), SymbolTable::new());
    for (index, (name, callees)) in (0..).zip(FUNCTIONS) {
        let mut function = Function::new([]);
        function.instructions().i32_const(index as i32).drop();
        callees.iter().for_each(|callee| _ = function.instructions().call(*callee));
        function.instructions().end();
        functions.function(0);
        code.function(&function);
        names.append(index, name);
        symbols.function(0, index, Some(name));
    }
    types.ty().function([], []);
    module.section(&types).section(&functions).section(exports.export("main", ExportKind::Func, 0)).section(&code);

    let (mut calls, mut start) = (Vec::new(), 0);
    for payload in Parser::new(0).parse_all(module.as_slice()) {
        match payload.unwrap() {
            Payload::CodeSectionStart { unchecked_range, .. } => start = unchecked_range.start,
            Payload::CodeSectionEntry(body) => {
                for operator in body.get_operators_reader().unwrap().into_iter_with_offsets() {
                    if let (Operator::Call { function_index }, offset) = operator.unwrap() {
                        calls.push([0, (offset + 1 - start) as u32, function_index]);
                    }
                }
            }
            _ => {}
        }
    }
    let mut relocations = Vec::new();
    [3, calls.len() as u32].iter().chain(calls.as_flattened()).for_each(|number| number.encode(&mut relocations));
    let mut name_section = NameSection::new();
    name_section.functions(&names);
    module.section(LinkingSection::new().symbol_table(&symbols));
    module.section(&CustomSection { name: "reloc.CODE".into(), data: relocations.into() }).section(&name_section);
    module.finish()
}

/// The exported function, and then each function in turn with those that it calls.
fn describe(module: &[u8]) -> Vec<String> {
    let (mut export, mut names, mut calls) = (0, Vec::new(), Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        match payload.unwrap() {
            Payload::ExportSection(exports) => export = exports.into_iter().next().unwrap().unwrap().index,
            Payload::CodeSectionEntry(body) => {
                let operators: Vec<_> = body.get_operators_reader().unwrap().into_iter().map(Result::unwrap).collect();
                names.push(if let Operator::I32Const { value } = operators[0] {
                    FUNCTIONS[value as usize].0
                } else {
                    "trap"
                });
                let callee = |operator| {
                    if let Operator::Call { function_index } = operator { Some(function_index) } else { None }
                };
                calls.push(operators.into_iter().filter_map(callee).collect::<Vec<_>>());
            }
            _ => {}
        }
    }
    let name = |index: u32| names[index as usize];
    let lines = names.iter().zip(calls).map(|(caller, callees)| {
        callees.into_iter().fold(caller.to_string(), |line, callee| format!("{line} {}", name(callee)))
    });
    [format!("export {}", name(export))].into_iter().chain(lines).collect()
}

#[test]
fn pruning_keeps_whatever_another_function_reaches() {
    let pruned = pruning::prune(&linked(), &["un*ed"]).unwrap();
    assert_eq!(describe(&pruned), ["export main", "main trap shared", "trap", "shared", "trap", "trap"]);
}

#[test]
fn a_name_that_is_gone_prunes_nothing() {
    assert_eq!(describe(&pruning::prune(&linked(), &["renamed"]).unwrap()), describe(&linked()));
}

#[test]
fn ordering_keeps_every_call_and_export() {
    let expected =
        ["export main", "deep helper", "helper deep", "main unused shared", "shared", "unused shared helper"];
    assert_eq!(describe(&ordering::by_likeness(&linked()).unwrap()), expected);
}
