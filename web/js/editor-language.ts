// The editor's SQL dialect, and completion of the lake's tables and columns.

import { type Completion, type CompletionSource, ifNotIn } from "@codemirror/autocomplete";
import { SQLDialect, type SQLNamespace, sql } from "@codemirror/lang-sql";
import type { Extension } from "@codemirror/state";

/** The parts of `Schema` in `crates/protocol` that completion needs. */
export interface Schema {
  name: string;
  tables: Table[];
}

interface Table {
  name: string;
  isView: boolean;
  columns: { name: string; typeName: string }[];
}

const KEYWORDS = `all and anti any as asc at between by case cast cross cube current desc describe distinct else end
  escape except exclude exists explain extract false filter first following from full group grouping having ilike in
  inner intersect interval is join last lateral left like limit natural not null nulls offset on or order outer over
  partition preceding qualify range recursive right rollup row rows select semi show then true try_cast unbounded union
  unnest using values version when where window with`.split(/\s+/);

const dialect = SQLDialect.define({
  keywords: KEYWORDS.join(" "),
  types:
    "bigint blob boolean date decimal double float hugeint integer smallint time timestamp timestamptz uuid varchar",
  builtin: "abs avg coalesce count date_trunc ducklake_snapshots length lower max min round sum upper",
  doubleDollarQuotedStrings: true,
});

export function language(schemas: Schema[]): Extension {
  const tables = schemas.flatMap((schema) => schema.tables);
  const namespace = (schema: Schema): SQLNamespace => Object.fromEntries(schema.tables.map(tableEntry));
  const schema = Object.fromEntries(schemas.map((schema) => [escapeDots(schema.name), namespace(schema)]));
  return [
    sql({ dialect, schema, defaultSchema: "main", upperCaseKeywords: true }),
    dialect.language.data.of({ autocomplete: bareColumns(tables) }),
  ];
}

function tableEntry(table: Table): [string, SQLNamespace] {
  const self = completion(table.name, table.isView ? "view" : "table");
  return [escapeDots(table.name), { self, children: columns(table) }];
}

/** CodeMirror offers columns only after `table.`. This adds those of the tables that the text names. */
function bareColumns(tables: Table[]): CompletionSource {
  return ifNotIn(["String", "LineComment", "BlockComment", "QuotedIdentifier"], (context) => {
    const word = context.matchBefore(/[\p{L}\p{N}_.]*/u);
    if (!word || word.text.includes(".") || (!word.text && !context.explicit)) return null;
    const text = context.state.doc.toString().toLowerCase();
    const named = tables.filter((table) => text.includes(table.name.toLowerCase()));
    const options = (named.length > 0 ? named : tables).flatMap(columns);
    return { from: word.from, options, validFor: /^[\p{L}\p{N}_]*$/u };
  });
}

function columns(table: Table): Completion[] {
  return table.columns.map((column) => completion(column.name, column.typeName));
}

function completion(label: string, detail: string): Completion {
  const plain = /^[a-z_][a-z\d_]*$/.test(label) && !KEYWORDS.includes(label);
  return { label, detail, apply: plain ? undefined : `"${label.replaceAll('"', '""')}"` };
}

/** CodeMirror reads a dot in a key as a step down the namespace. */
function escapeDots(name: string): string {
  return name.replaceAll(".", "\\.");
}
