import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertAccessible } from "./support/accessibility.js";
import { host } from "./support/host.js";
import { duckdbTrips, editCatalog, makeLake, python, scratch } from "./support/lakes.js";
import { eventually, newTab, settles } from "./support/tab.js";

const keeping = (tab) => () => tab.page.locator(".keeping").innerText();
const news = (tab) => () => tab.page.locator(".news").innerText();
const SAVED = "Saved in this browser";

/** Runs a script, and waits until the page shows the version that it ends at. */
async function commit(tab, sql, version) {
  await tab.run(sql);
  await settles(news(tab), new RegExp(`^Committed (v\\d+ to )?v${version}\\b`));
  await settles(tab.selectedVersion, `v${version}`);
}

/** Downloads the open playground, and has DuckDB check each query's rows in it, given as Python prints them. */
async function checkDownload(t, tab, expected) {
  const folder = scratch(t);
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.click("Download zip")]);
  await download.saveAs(join(folder, "lake.zip"));
  const program = `
import json, os, zipfile
from tests.fixtures import duck
zipfile.ZipFile("lake.zip").extractall()
os.chdir(${JSON.stringify(tab.link().get("playground"))})
with duck.connect() as db:
    duck.run_script(db, open("README.txt").read().split("run:")[1])
    for query, rows in json.loads(input).items():
        assert str(found := db.execute(query).fetchall()) == rows, (query, found)`;
  python(folder, program, JSON.stringify(expected));
}

/** A playground's stored manifest, after replacing it with `text` if that is given. */
function manifest(tab, name, text) {
  const inPage = async ([name, text]) => {
    const all = await (await navigator.storage.getDirectory()).getDirectoryHandle("lakeglass-playgrounds");
    const file = await (await all.getDirectoryHandle(name)).getFileHandle("manifest.json");
    if (text) await new Blob([text]).stream().pipeTo(await file.createWritable());
    return (await file.getFile()).text();
  };
  return tab.page.evaluate(inPage, [name, text]);
}

// One tab serves every case, so that the SQL module is seldom compiled.
test("the playground", async (t) => {
  const tab = await newTab(t, { sql: true });
  const { page } = tab;
  const warnings = [];
  page.on("dialog", (dialog) => {
    warnings.push(dialog.type());
    dialog.accept();
  });

  await t.test("a CSV is imported and updated, outlasts a reload, and opens in DuckDB", async (t) => {
    const file = join(scratch(t), "City Trips.csv");
    const lines = Array.from(
      { length: 500 },
      (_, id) => `${id},${id ? "Oslo" : "<img src=x onerror=alert(1)>"},${id}.5`,
    );
    writeFileSync(file, `id,city,fare\n${lines.join("\n")}\n`);
    await tab.visit();
    await tab.click(/Start an empty lake/);
    await page.getByRole("heading", { name: "An empty lake" }).waitFor();
    await assertAccessible(page, "an empty playground");
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), tab.click("Choose files")]);
    await chooser.setFiles(file);
    await settles(news(tab), "Committed v1: created main.city_trips with 500 rows.");
    await settles(tab.firstRow, ["0", "<img src=x onerror=alert(1)>", "0.5"]);
    await tab.click("SQL", "link");
    await commit(tab, "UPDATE city_trips SET fare = 1, city = 'Lima' WHERE id < 100", 2);
    assert.equal(await news(tab)(), "Committed v2: 100 rows changed.");
    await settles(keeping(tab), SAVED);

    await page.reload();
    await tab.shows("Ready to run");
    await settles(tab.versions, ["v2", "v1", "v0"]);
    await tab.run("SELECT count(*) FROM city_trips WHERE city = 'Lima'");
    await settles(tab.rows, [["100"]]);
    await checkDownload(t, tab, {
      "SELECT count(*), sum(fare) FROM city_trips": "[(500, 120100.0)]",
      "SELECT sum(fare) FROM city_trips AT (VERSION => 1)": "[(125000.0,)]",
    });
  });

  await t.test("SQL in a link waits for Run, and neither Back nor the timeline runs it again", async () => {
    await tab.visit("playground=lake-1&sql=DELETE FROM city_trips WHERE id = (SELECT max(id) FROM city_trips)");
    await tab.shows("Ready to run");
    assert.equal(await tab.selectedVersion(), "v2");
    await tab.click("Run");
    await settles(news(tab), "Committed v3: 1 row changed.");
    await tab.pickSnapshot(2);
    await tab.shows("Ready to run");
    await tab.click("Run");
    await settles(tab.alert, /the past cannot be changed/);
    await page.goBack();
    await settles(tab.selectedVersion, "v3");
    await tab.run("SELECT count(*) FROM city_trips");
    await settles(tab.rows, [["499"]]);
  });

  await t.test("dropped JSON and Parquet files become tables, up to one that is broken", async (t) => {
    const folder = python(
      scratch(t),
      "import duckdb\nduckdb.sql(\"COPY (SELECT range AS n FROM range(30)) TO 'n.parquet'\")",
    );
    const files = [
      ["city_trips.json", [...Buffer.from('[{"a": [1, 2]}]')]],
      ["2024.parquet", [...readFileSync(join(folder, "n.parquet"))]],
      ["broken.parquet", [...Buffer.from("PAR1 and no more")]],
    ];
    const dataTransfer = await page.evaluateHandle((files) => {
      const transfer = new DataTransfer();
      for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    }, files);
    await page.dispatchEvent("main", "dragenter", { dataTransfer });
    await tab.shows("Drop to import");
    await page.dispatchEvent(".drop-target", "drop", { dataTransfer });
    await settles(news(tab), /created main.city_trips_2 with 1 row.*created main.table_2024 with 30 rows/);
    await settles(tab.alert, /broken\.parquet/);
    await assertAccessible(page, "an import");
    await settles(tab.firstRow, ["0"]);
  });

  await t.test("a second tab only reads, until the first leaves", async () => {
    await tab.visit("playground=lake-1&sql=");
    const other = await tab.duplicate();
    await settles(other.alert, /Another tab has this playground open/);
    await other.run("DROP TABLE city_trips");
    await settles(other.alert, /Work in that tab/);
    await commit(tab, "DROP TABLE table_2024", 6);
    await tab.visit();
    await settles(keeping(other), SAVED);
    await commit(other, "DROP TABLE city_trips_2", 7);
    await tab.click("Discard");
    await tab.click("Discard it");
    await settles(tab.alert, /Another tab/);
    await other.page.close();
  });

  await t.test("with storage full, work goes on unsaved and what was stored stays whole", async (t) => {
    const devTools = await page.context().newCDPSession(page);
    const limit = (quotaSize) => devTools.send("Storage.overrideQuotaForOrigin", { origin: tab.site.url, quotaSize });
    t.after(() => limit(undefined));
    const NOISE = "CREATE TABLE noise AS SELECT md5(range::VARCHAR) AS text FROM range(30000)";
    const { usage } = await page.evaluate(() => navigator.storage.estimate());
    await limit(usage + 100_000);
    await tab.visit("playground=lake-1&sql=");
    await commit(tab, `${NOISE}; SELECT count(DISTINCT text) FROM noise`, 8);
    await settles(tab.rows, [["30000"]]);
    assert.equal(await keeping(tab)(), "Not being saved");
    assert.match(await tab.alert(), /storage is full/);
    await assertAccessible(page, "unsaved work");
    await checkDownload(t, tab, { "SELECT count(DISTINCT text) FROM noise": "[(30000,)]" });

    await page.reload();
    await settles(tab.selectedVersion, "v7");
    assert.deepEqual(warnings, ["beforeunload"]);
    await commit(tab, NOISE, 8);
    assert.equal(await keeping(tab)(), "Not being saved");
    await limit(undefined);
    await commit(tab, "DELETE FROM city_trips WHERE id = 0", 9);
    assert.equal(await keeping(tab)(), SAVED);
    await page.reload();
    await tab.run("SELECT count(DISTINCT text), (SELECT count(*) FROM city_trips) FROM noise");
    await settles(tab.rows, [["30000", "498"]]);
  });

  await t.test("an error, an open transaction and Stop each keep the commits before them", async () => {
    await tab.visit("playground=stops&sql=");
    await commit(tab, "CREATE TABLE t (n BIGINT); INSERT INTO missing VALUES (1)", 1);
    await settles(tab.alert, /missing/);
    await tab.run("BEGIN; INSERT INTO t VALUES (1)");
    await settles(tab.alert, /rolled back/);
    const before = await manifest(tab, "stops");
    await tab.run("INSERT INTO t VALUES (2); INSERT INTO t SELECT sum(range % 7) FROM range(1000000000000)");
    await eventually(async () => assert.notEqual(await manifest(tab, "stops"), before));
    await tab.click("Stop");
    await settles(news(tab), "Stopped, with the lake at v2.");
    await commit(tab, "INSERT INTO t VALUES (3); FROM t", 3);
    await settles(tab.rows, [["2"], ["3"]]);
  });

  await t.test("every kind of writing statement runs", async (t) => {
    await tab.visit("playground=kinds&sql=");
    await tab.run(`
      CREATE SCHEMA s; CREATE TABLE s.t (id INTEGER NOT NULL, day DATE, note VARCHAR DEFAULT 'none');
      ALTER TABLE s.t SET PARTITIONED BY (year(day)); ALTER TABLE s.t SET SORTED BY (id DESC);
      INSERT INTO s.t (id, day) SELECT range, DATE '2024-12-01' + range::INTEGER FROM range(60);
      INSERT INTO s.t (id, day) SELECT range, DATE '2025-06-01' FROM range(60, 80);
      INSERT INTO s.t VALUES (80, '2025-01-01', 'inlined');
      BEGIN; DELETE FROM s.t WHERE id < 20; UPDATE s.t SET note = 'even' WHERE id IN (SELECT range * 2 FROM range(50));
      CALL lake.set_commit_message('Ada', 'Tidy'); COMMIT;
      BEGIN; TRUNCATE s.t; ROLLBACK;
      MERGE INTO s.t USING (VALUES (21), (99)) v(id) ON t.id = v.id
        WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (v.id);
      ALTER TABLE s.t ADD COLUMN x INTEGER DEFAULT 1; ALTER TABLE s.t ALTER x TYPE BIGINT;
      ALTER TABLE s.t RENAME COLUMN x TO y; COMMENT ON TABLE s.t IS 'Kinds';
      CREATE TABLE gone AS FROM s.t; ALTER TABLE gone RENAME TO going; TRUNCATE going; DROP TABLE going;
      CREATE VIEW totals AS SELECT count(*) AS n, sum(id) AS ids, sum(y) AS ys FROM s.t;
      CALL lake.set_option('parquet_compression', 'snappy'); CALL lake.flush_inlined_data();
      CALL lake.merge_adjacent_files(); CALL lake.rewrite_data_files(delete_threshold => 0.01);
      CALL lake.expire_snapshots(older_than => now() + INTERVAL 1 DAY);
      CALL lake.cleanup_old_files(cleanup_all => true); CALL lake.delete_orphaned_files(cleanup_all => true);
      CHECKPOINT; FROM totals`);
    await settles(async () => [await tab.alert(), await tab.rows()], ["", [["61", "3128", "61"]]]);
    await checkDownload(t, tab, {
      "FROM totals": "[(61, 3128, 61)]",
      "FROM ducklake_delete_orphaned_files('lake', cleanup_all => true, dry_run => true)": "[]",
    });
  });

  await t.test("a private copy reads the original's files, and its clean-up leaves them", async (t) => {
    const folder = makeLake(t, "CREATE TABLE a AS FROM range(100) t(n); CREATE TABLE b AS FROM range(50) t(n)");
    const lake = await tab.openFolder(folder, "sql=DELETE FROM a WHERE n >= 40");
    await tab.shows("only open for reading");
    await assertAccessible(page, "SQL that needs a copy");
    await tab.click("Go on in a private copy");
    await tab.shows("Ready to run");
    await tab.click("Run");
    await settles(news(tab), "Committed v3: 60 rows changed.");
    await tab.run(`DROP TABLE b; CALL lake.expire_snapshots(older_than => now() + INTERVAL 1 DAY);
      CALL lake.cleanup_old_files(cleanup_all => true)`);
    await settles(async () => (await tab.firstRow())[0], /^data\/main\/b\//);
    lake.requests.length = 0;
    await tab.pickTable("a");
    await page.reload();
    await settles(tab.status, /^40 rows/);
    assert.ok(lake.requests.some((path) => path.includes("/main/a/")));
    await checkDownload(t, tab, { "SELECT count(*), max(n) FROM a": "[(40, 39)]" });
    await tab.visit(`lake=${lake.url}/catalog.sqlite&sql=SELECT (SELECT sum(n) FROM a), sum(n) FROM b`);
    await settles(tab.rows, [["4950", "1225"]]);
  });

  await t.test(
    "a copy of a local folder needs the folder no more, and one of a DuckDB catalog is written to",
    async (t) => {
      const folder = scratch(t, "added_files");
      await tab.visit();
      const [chooser] = await Promise.all([page.waitForEvent("filechooser"), tab.click(/Choose a local folder/)]);
      await chooser.setFiles(folder);
      await settles(tab.status, /^\d+ rows/);
      const rows = await tab.rows();
      await tab.click("Make a private copy");
      await settles(keeping(tab), SAVED);
      for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true });
      await page.reload();
      await settles(tab.rows, rows);

      const lake = await host(t, { "/": duckdbTrips(t) });
      await tab.visit(`lake=${lake.url}/metadata.ducklake&sql=`);
      await tab.click("Make a private copy");
      await settles(keeping(tab), SAVED);
      await commit(tab, "INSERT INTO trips VALUES (3, 'Pune', 4, 1)", 5);
      await checkDownload(t, tab, { "SELECT city FROM trips ORDER BY trip_id": "[('Oslo',), ('Lima',), ('Pune',)]" });
    },
  );

  await t.test("a lake of an older format is not copied", async (t) => {
    const older = "UPDATE ducklake_metadata SET value = '0.3' WHERE key = 'version'";
    await tab.openFolder(editCatalog(scratch(t, "trips"), older));
    await tab.click("Make a private copy");
    await settles(tab.alert, /format 0\.3, and lakeglass writes only 1\.0/);
  });

  await t.test("the guided example runs step by step, and is then discarded", async () => {
    await tab.visit();
    await tab.click(/Follow the guided example/);
    for (const version of [1, 2, 3, 4]) {
      await tab.shows(`${version} of 6`);
      await tab.shows("Ready to run");
      await tab.click("Run");
      await settles(tab.selectedVersion, `v${version}`);
      await tab.click("Next step");
    }
    await settles(tab.sortedRows, [
      ["1", "Oslo", "21.50"],
      ["2", "Lima", "9.75"],
    ]);
    await tab.click("Next step");
    await tab.shows("update_postimage");
    await assertAccessible(page, "the guide");
    await tab.click("Discard");
    await assertAccessible(page, "the confirmation");
    await tab.click("Discard it");
    await settles(
      () => page.locator(".stored a").allInnerTexts(),
      ["copy-1", "copy-2", "copy-3", "kinds", "lake-1", "stops"],
    );
    await assertAccessible(page, "the list of playgrounds");
  });

  await t.test("a playground of a later layout is refused, and left as it is", async () => {
    const LATER = '{"layout":2}';
    await manifest(tab, "kinds", LATER);
    await tab.click("kinds", "link");
    await settles(tab.alert, /a newer lakeglass stored it/);
    assert.equal(await manifest(tab, "kinds"), LATER);
  });

  await t.test("with no storage, the user is told, and work lasts as long as the tab", async () => {
    await page.addInitScript(() => delete StorageManager.prototype.getDirectory);
    await tab.visit("playground=lake-1&sql=");
    await page.reload();
    await settles(tab.alert, /gives the page no storage/);
    await commit(tab, "CREATE TABLE t AS FROM range(20)", 1);
    await tab.visit();
    await tab.click("lake-1", "link");
    await settles(tab.status, /^20 rows/);
    assert.equal(await keeping(tab)(), "Not being saved");
  });
});
