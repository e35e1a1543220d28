// The JavaScript API, against the values that DuckDB reads.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { tableFromIPC } from "apache-arrow";
import { newSite, privateHost } from "./support/embedding.js";
import { host } from "./support/host.js";
import { editCatalog, FIXTURES, makeLake, python, scratch } from "./support/lakes.js";
import { settles } from "./support/tab.js";

const TYPED_LAKES = ["types_in_files", "types_inlined", "nested_in_files", "nested_inlined"];

/** Has DuckDB turn each Arrow stream into text, and compares that with what it read from the lake. */
const CHECK_ARROW = `
import json, pyarrow as pa
from tests.fixtures import duck
db = duck.connect()
def texts(name, expected):
    arrow = pa.ipc.open_stream(name).read_all()
    # DuckDB has the time 24:00:00, which Arrow does not.
    arrow.validate(full=expected["table"] != "main.times")
    assert arrow.column_names == expected["columns"]
    is_wide = lambda column: pa.types.is_decimal256(column.type)
    arrow = pa.table({f"c{at}": c.cast(pa.string()) if is_wide(c) else c for at, c in enumerate(arrow.columns)})
    casts = ", ".join(f"c{at}::{ty}::VARCHAR" for at, ty in enumerate(expected["types"]))
    return [list(row) for row in db.execute(f"SELECT {casts} FROM arrow").fetchall()]
for at, expected in enumerate(json.loads(input)):
    rows = texts(f"{at}.whole", expected)
    assert sorted(rows, key=repr) == sorted(expected["rows"], key=repr), (rows, expected)
    assert texts(f"{at}.rest", expected) == rows[1:], expected["table"]
`;

const expectations = (lake) => JSON.parse(readFileSync(join(FIXTURES, lake, "expected.json"), "utf8"));

/** The value that the API gives for DuckDB's text. */
function exact(text, type) {
  if (text === null) return null;
  if (type === "BOOLEAN") return text === "true";
  if (/^U?(BIG|HUGE)INT$/.test(type)) return BigInt(text);
  if (/^U?(TINYINT|SMALLINT|INTEGER)$/.test(type)) return Number(text);
  if (type === "FLOAT") return Math.fround(exact(text, "DOUBLE"));
  if (type === "DOUBLE") return Number(text.replace("inf", "Infinity"));
  if (type !== "BLOB") return text;
  const bytes = text.replace(/\\x(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));
}

/** Runs `use(lake, argument)` in the page. A rejection comes back as its members. */
function using(page, url, use, argument, options = {}) {
  const run = async ([url, use, argument, options]) => {
    let lake;
    try {
      lake = await lakeglass.open(url, options);
      return await new Function(`return ${use}`)()(lake, argument);
    } catch (error) {
      return { ...error, name: error.name, message: error.message };
    } finally {
      lake?.close();
    }
  };
  return page.evaluate(run, [url, String(use), argument, options]);
}

const fixture = (name) => `lakes/${name}/catalog.sqlite`;

test("the API without SQL", async (t) => {
  const { page, site, hasSqlModule } = await newSite(t);
  const on = (name, use, argument) => using(page, fixture(name), use, argument);

  await t.test("lists tables and snapshots, and reads any of them", async () => {
    const [tables, snapshots, then, byTime] = await on("trips", async (lake) => {
      const snapshots = await lake.snapshots();
      const scans = [2, snapshots[2].time].map(async (at) => (await lake.scan("trips", { at })).rows);
      return [await lake.tables({ at: 2n }), snapshots, ...(await Promise.all(scans))];
    });
    const types = { trip_id: "INTEGER", city: "VARCHAR", fare: "DECIMAL(8,2)" };
    const columns = Object.entries(types).map(([name, type]) => ({ name, type, comment: null }));
    const plain = { isView: false, comment: null, error: null };
    assert.deepEqual(tables, [{ id: "main.trips", schema: "main", name: "trips", columns, rowCount: 2, ...plain }]);
    assert.deepEqual(snapshots.map(({ version }) => version).join(), "0,1,2,3,4");
    assert.deepEqual(snapshots[4].changes, ["Added column tip to trips"]);
    assert.deepEqual(then, [
      { trip_id: 1, city: "Oslo", fare: "21.50" },
      { trip_id: 2, city: "Lima", fare: "9.75" },
    ]);
    assert.deepEqual(byTime, then);
  });

  await t.test("gives every scalar exactly", async () => {
    for (const name of TYPED_LAKES.slice(0, 2)) {
      const read = (lake, all) => Promise.all(all.map(({ table, version }) => lake.scan(table, { at: version })));
      const results = await on(name, read, expectations(name));
      expectations(name).forEach(({ columns, types, rows }, at) => {
        const object = (row) => Object.fromEntries(row.map((text, at) => [columns[at], exact(text, types[at])]));
        assert.deepEqual(new Set(results[at].rows), new Set(rows.map(object)));
      });
    }
  });

  await t.test("gives Arrow that pyarrow and DuckDB read as the same values", async (t) => {
    const [folder, all] = [scratch(t), []];
    for (const name of TYPED_LAKES) {
      const read = (lake, all) => {
        const scans = all.flatMap(({ table, version: at }) => [0, 1].map((offset) => [table, { at, offset }]));
        return Promise.all(scans.map(([table, options]) => lake.scan(table, { ...options, format: "arrow" })));
      };
      const results = await on(name, read, expectations(name));
      for (const expected of expectations(name)) {
        for (const part of ["whole", "rest"])
          writeFileSync(join(folder, `${all.length}.${part}`), results.shift().arrow);
        all.push(expected);
      }
    }
    python(folder, CHECK_ARROW, JSON.stringify(all));
  });

  await t.test("gives nested values, and any name as a member", async (t) => {
    const folder = makeLake(
      t,
      `CREATE TABLE t AS SELECT {'__proto__': [1::BIGINT, NULL]} AS "__proto__", MAP {2: 1.50} AS "constructor"`,
    );
    const lake = await host(t, { "/": folder });
    const seen = await using(page, `${lake.url}/catalog.sqlite`, async (lake) => {
      const [row] = (await lake.scan("t")).rows;
      const [[name, struct], [, map]] = Object.entries(row);
      return [name, Object.entries(struct), [...map], Object.getPrototypeOf(row) === Object.prototype];
    });
    assert.deepEqual(seen, ["__proto__", [["__proto__", [1n, null]]], [[2, "1.50"]], true]);
  });

  await t.test("filters, picks columns and windows, and fetches only the files that it needs", async () => {
    site.requests.length = 0;
    const [found, window, none] = await on("pruning", async (lake) => {
      const filters = [{ column: "day", op: "eq", value: new Date("2024-01-02") }];
      return [
        await lake.scan("t", { columns: ["label"], filters }),
        await lake.scan("t", { columns: ["label"], filters, offset: 49, limit: 2 }),
        await lake.scan("t", { columns: ["label"], limit: 0, format: "arrow" }),
      ];
    });
    assert.equal(found.rows.length, 99);
    assert.deepEqual(window.rows, [{ label: "row-00149" }, { label: "row-00151" }]);
    assert.deepEqual(tableFromIPC(none.arrow).schema.names, ["label"]);
    assert.equal(new Set(site.requests.filter((path) => /(?<!-delete)\.parquet$/.test(path))).size, 1);
  });

  await t.test("streams batches, each a whole Arrow stream", async () => {
    const streams = await on("pruning", (lake) => Array.fromAsync(lake.batches.scan("t", { format: "arrow" })));
    const labels = streams.flatMap(({ arrow }) => [...tableFromIPC(arrow).getChild("label")]);
    assert.ok(streams.length > 1);
    assert.deepEqual([labels.length, labels[0], labels.at(-1)], [19_799, "row-00000", "row-19999"]);
  });

  await t.test("reads no further than the batches are taken", async (t) => {
    const inserts = Array.from({ length: 40 }, () => "INSERT INTO t FROM range(100);").join("");
    const lake = await host(t, { "/": makeLake(t, `CREATE TABLE t (n BIGINT); ${inserts}`) });
    const count = await using(page, `${lake.url}/catalog.sqlite`, async (lake) => {
      for await (const { rows } of lake.batches.scan("t")) {
        for (let turn = 0; turn < 50; turn++) await lake.tables();
        return rows.length;
      }
    });
    assert.equal(count, 100);
    assert.ok(new Set(lake.requests).size < 30);
  });

  await t.test("compares two snapshots", async () => {
    const { rows, counts, schemaChanges } = await on("trips", (lake) => lake.diff("trips", 2, 4, { keys: ["city"] }));
    assert.deepEqual(counts, { changed: 1, removed: 0, added: 0 });
    assert.match(schemaChanges.join(), /tip/);
    const changes = rows.map((row) => [row.change, row.rowid, row.old_fare, row.new_fare, row.new_tip]);
    assert.deepEqual(changes, [["changed", 1n, "9.75", "10.25", null]]);
  });

  await t.test("rejects with a kind and a hint", async () => {
    for (const [name, use, kind, words] of [
      ["absent", () => {}, "notFound", /404.*URL of the lake's catalog/],
      ["trips", (lake) => lake.scan("trip"), "invalid", /no table.*trips/],
      ["trips", (lake) => lake.scan("trips", { at: 9 }), "invalid", /no snapshot/],
      ["trips", (lake) => lake.scan("trips", { where: "fare > 1" }), "invalid", /'where'.*filters/],
      ["trips", (lake) => lake.scan("trips", { limit: -1 }), "invalid", /whole numbers/],
      ["trips", (lake) => lake.scan("trips", { filters: [{ column: "city", op: "eq" }] }), "invalid", /value/],
      ["trips", (lake) => [lake.scan("trips"), lake.close()][0], "closed", /closed/],
      ["trips", (lake) => lake.close() ?? lake.tables(), "closed", /closed/],
    ]) {
      const error = await on(name, use);
      assert.deepEqual([error.name, error.kind], ["LakeError", kind], String(use));
      assert.match(`${error.message} ${error.hint}`, words);
    }
  });

  await t.test("aborts every call, and goes on afterwards", async (t) => {
    const lake = await host(t, { "/": join(FIXTURES, "pruning") });
    const held = lake.hold(/parquet$/);
    const outcome = using(page, `${lake.url}/catalog.sqlite`, async (lake) => {
      window.stopping = new AbortController();
      const { signal } = stopping;
      const calls = [
        () => lake.scan("t", { signal }),
        () => lake.tables({ signal }),
        () => lake.snapshots({ signal }),
        () => lake.diff("t", 2, 3, { signal }),
        () => lake.sql("SELECT 1", { signal }),
        () => lakeglass.open("lakes/trips/catalog.sqlite", { signal }),
      ];
      const names = [];
      for (const call of calls) await call().catch((error) => names.push(error.name));
      return [names, (await lake.tables()).length];
    });
    await held.reached;
    await page.evaluate(() => stopping.abort());
    assert.deepEqual(await outcome, [Array(6).fill("AbortError"), 2]);
    held.release();
  });

  await t.test("has downloaded no SQL module, and has left no worker", async () => {
    assert.equal(hasSqlModule(), false);
    await settles(() => page.workers().length, 0);
  });
});

test("headers for private hosts", async (t) => {
  const { page } = await newSite(t);
  const folder = join(FIXTURES, "pruning");
  const count = async (lake) => (await lake.scan("t", { limit: 5 })).rows.length;
  const open = (lake, options) => using(page, `${lake.url}/catalog.sqlite`, count, null, options);
  const [key, token] = [{ "X-Key": "secret" }, { Authorization: "secret" }];

  await t.test("go with the catalog and the data", async (t) => {
    const lake = await privateHost(t, folder, "x-key");
    assert.equal((await open(lake)).kind, "notFound");
    assert.equal(await open(lake, { headers: key }), 5);
  });

  await t.test("do not go where the catalog's paths lead, unless that origin is named", async (t) => {
    const other = await privateHost(t, folder, "x-key", { isOpen: true });
    const moved = `UPDATE ducklake_metadata SET value = '${other.url}/data/' WHERE key = 'data_path'`;
    const lake = await privateHost(t, editCatalog(scratch(t, "pruning"), moved), "x-key");
    assert.equal(await open(lake, { headers: key }), 5);
    assert.deepEqual([...other.seen], [undefined]);
    assert.equal(await open(lake, { headers: key, hosts: { [other.url]: { "x-key": "its own" } } }), 5);
    assert.deepEqual([...other.seen], [undefined, "its own"]);
  });

  await t.test("do not follow a redirect", async (t) => {
    for (const [name, headers] of Object.entries({ "x-key": key, authorization: token })) {
      const other = await privateHost(t, folder, name, { isOpen: true });
      const outcome = await open(await privateHost(t, folder, name, { redirect: other.url }), { headers });
      if (headers === token) assert.equal(outcome, 5);
      else assert.match(outcome.message, /it redirects/);
      assert.ok(!other.seen.has("secret"));
    }
  });
});

test("the API with SQL", async (t) => {
  const { page } = await newSite(t);
  const on = (name, use) => using(page, fixture(name), use);

  await t.test("gives exact values, at any snapshot, and tells columns apart", async () => {
    const [objects, arrow, empty] = await on("trips", (lake) =>
      Promise.all([
        lake.sql("SELECT sum(fare) a, sum(trip_id + 9007199254740992) a, 'nan'::DOUBLE, (1, 'x') r FROM trips", {
          at: 2,
        }),
        lake.sql("SELECT city, NULL AS nothing, list(trip_id) FROM trips GROUP BY 1 ORDER BY 1", { format: "arrow" }),
        lake.sql("SELECT city FROM trips WHERE false"),
      ]),
    );
    assert.deepEqual(Object.values(objects.rows[0]), ["31.25", 18014398509481987n, Number.NaN, [1, "x"]]);
    const rows = [...tableFromIPC(arrow.arrow)].map((row) => JSON.stringify(row.toArray()));
    assert.deepEqual(rows, ['["Lima",null,[2]]', '["Oslo",null,[1]]']);
    assert.deepEqual(empty, { columns: [{ name: "city", type: "VARCHAR", comment: null }], rows: [] });
  });

  await t.test("only reads, and points at a mistake", async () => {
    const [errors, count] = await on("trips", async (lake) => {
      const texts = ["SELECT 1; DELETE FROM trips", "COPY trips TO 'a.csv'", "SELECT\n  fair FROM trips"];
      const errors = await Promise.all(texts.map((text) => lake.sql(text).catch((error) => ({ ...error }))));
      return [errors, (await lake.sql("SELECT count(*) n FROM trips")).rows];
    });
    assert.equal(errors[0].kind, "wouldWrite");
    assert.equal(errors[1].name, "LakeError");
    assert.deepEqual(errors[2].span, { line: 2, column: 3, endLine: 2, endColumn: 7 });
    assert.deepEqual(count, [{ n: 2n }]);
  });

  await t.test("leaves an endless result, and aborts a query without harm to another", async () => {
    const outcomes = await on("trips", async (lake) => {
      let first;
      for await (first of lake.batches.sql("FROM range(1000000000000) r(n)")) break;
      const endless = "SELECT count(*) FROM range(100000) a(n), range(100000000) b(m) WHERE n + m < 0";
      const aborted = lake.sql(endless, { signal: AbortSignal.timeout(500) }).catch((error) => error.name);
      return [first.rows[1], (await lake.sql("SELECT 7 n")).rows, await aborted];
    });
    assert.deepEqual(outcomes, [{ n: 1n }, [{ n: 7 }], "TimeoutError"]);
  });

  await t.test("goes on in the SQL module when a scan meets a rare codec", async (t) => {
    const inserts = (from) =>
      Array.from({ length: 3 }, (_, at) => `INSERT INTO t FROM range(${from + at * 20}, ${from + at * 20 + 20});`).join(
        "",
      );
    const sql = `CREATE TABLE t (n BIGINT); ${inserts(0)} CALL lake.set_option('parquet_compression', 'gzip'); ${inserts(60)}`;
    const lake = await host(t, { "/": makeLake(t, sql) });
    const { rows } = await using(page, `${lake.url}/catalog.sqlite`, (lake) => lake.scan("t"));
    assert.deepEqual(
      rows,
      Array.from({ length: 120 }, (_, n) => ({ n: BigInt(n) })),
    );
  });
});
