// What can work natively and still fail in wasm: 32-bit sizes, a small stack and memory, the clock and randomness.

import assert from "node:assert/strict";
import { test } from "node:test";
import { python, scratch } from "./support/lakes.js";
import { newTab, settles } from "./support/tab.js";

/** Two row groups with 5 GB of nothing between them, which takes no room on disk. */
const SPARSE_LAKE = `
import os, pyarrow as pa, pyarrow.parquet as pq
from tests.fixtures import duck
os.mkdir("data")
groups = [pa.table({"id": [id], "word": [word]}) for id, word in [(1, "near"), (2, "far")]]
with pa.OSFile("data/sparse.parquet", "wb") as file, pq.ParquetWriter(file, groups[0].schema, write_page_index=True) as writer:
    writer.write_table(groups[0])
    os.lseek(file.fileno(), 5 << 30, os.SEEK_CUR)
    writer.write_table(groups[1])
assert pq.read_metadata("data/sparse.parquet").row_group(1).column(0).data_page_offset > 1 << 32
with duck.open_lake() as db:
    db.execute("CREATE TABLE t (id BIGINT, word VARCHAR); CALL ducklake_add_data_files('lake', 't', 'data/sparse.parquet')")
`;

const nested = (depth, opening, core) => `SELECT ${opening.repeat(depth)}${core}${")".repeat(depth)}`;

/** Each with the text of its cells, joined by commas. */
const STATEMENTS = [
  ["EXPLAIN SELECT city FROM trips", /trips/],
  ["EXPLAIN ANALYZE SELECT count(DISTINCT city) FROM trips", /output_rows/],
  ["SHOW TABLES", "trips"],
  ["DESCRIBE SELECT fare FROM trips", /^fare,DECIMAL/],
  ["SUMMARIZE SELECT 7 AS n", /^n,INTEGER,7,7,/],
  ["SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9 LIMIT 2", "7,8"],
  ["WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 100) SELECT sum(n) FROM r", "5050"],
  ["SELECT sum(n) OVER (ORDER BY n) FROM range(4) r(n) ORDER BY n", "0,1,3,6"],
  ["SELECT count(DISTINCT random()), count(DISTINCT uuid()) FROM range(50)", "50,50"],
  ["SELECT year(now())", String(new Date().getUTCFullYear())],
  ["SELECT TIMESTAMPTZ '2024-07-01 12:00:00+02'", "2024-07-01 10:00:00+00"],
  ["SELECT TIMESTAMPTZ '2024-07-01 12:00:00+00' AT TIME ZONE 'Asia/Tokyo'", "2024-07-01 21:00:00"],
  [nested(90, "abs(", "-5"), "5"],
  [nested(45, "* FROM (SELECT ", "6"), "6"],
];

test("the wasm modules", async (t) => {
  const tab = await newTab(t, { sql: true });
  const cells = async () => (await tab.alert()) || (await tab.rows()).join();
  const ask = (sql) => tab.openFixture("trips", `sql=${encodeURIComponent(sql)}`);

  await t.test("read past 4 GB of a file", async () => {
    const folder = python(scratch(t), SPARSE_LAKE);
    await tab.openFolder(folder);
    await settles(cells, "1,near,2,far");
    await tab.openFolder(folder, "sql=SELECT word FROM t WHERE id = 2");
    await settles(cells, "far");
  });

  for (const codec of ["uncompressed", "snappy", "zstd", "gzip", "brotli", "lz4_raw"]) {
    await t.test(`show a file in ${codec}`, async () => {
      await tab.visit();
      await tab.shows("Open the sample lake");
      await tab.openFixture("codecs", `table=main.${codec}`);
      await settles(tab.lastRow, ["19", "row 19", "false", "4.75"]);
      assert.ok(tab.fixtures.requests.some((path) => path.includes(`/${codec}/`)));
    });
  }

  for (const [sql, expected] of STATEMENTS) {
    await t.test(sql.slice(0, 60), async () => {
      await ask(sql);
      await settles(cells, expected);
    });
  }

  await t.test("end a query that outgrows the tab, and run the next", async () => {
    await ask("SELECT count(*) FROM range(500000000) a(n) JOIN range(500000000) b(n) USING (n)");
    await settles(tab.alert, /needs more memory/);
    await ask("SELECT count(*) FROM trips");
    await settles(cells, "2");
  });
});
