//! Lays out the text of a list, a struct, a map or JSON, one item to a line.

/// JSON may nest thousands deep, which would make the indentation far longer than the value.
const MAX_INDENT: usize = 24;

pub fn indented(text: &str) -> String {
    let (mut out, mut depth, mut quote) = (String::new(), 0, None);
    let mut letters = text.chars().peekable();
    let line = |depth: usize| format!("\n{}", "  ".repeat(depth.min(MAX_INDENT)));
    while let Some(letter) = letters.next() {
        if quote.is_none() && matches!(letter, ']' | '}') && depth > 0 {
            depth -= 1;
            out.truncate(out.trim_end().len());
            out += &if out.ends_with(['[', '{']) { String::new() } else { line(depth) };
        }
        out.push(letter);
        match (quote, letter) {
            (Some(_), '\\') => out.extend(letters.next()),
            (Some(mark), _) if letter == mark => quote = None,
            (None, '"' | '\'') => quote = Some(letter),
            (None, '[' | '{' | ',') => {
                depth += usize::from(letter != ',');
                out += &line(depth);
                while letters.next_if(char::is_ascii_whitespace).is_some() {}
            }
            _ => {}
        }
    }
    out
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_marks_outside_quotes_break_lines() {
        let laid_out = "{\n  'a': [\n    1,\n    'x, \\'[y'\n  ],\n  'b': []\n}";
        assert_eq!(super::indented(r"{'a': [1, 'x, \'[y'], 'b': []}"), laid_out);
        assert_eq!(super::indented(r#"["it's",2]"#), "[\n  \"it's\",\n  2\n]");
    }
}
