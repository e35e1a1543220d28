// A web server's log: wide rows of text, with many groups, LIKE, top-N and windows. DuckDB writes it, at two sizes.

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { published } from "../host.ts";
import { timeWorkload } from "../workload.ts";
import { scaled } from "../writing/shapes.ts";
import { duckdb, newLake, once } from "../writing/writers.ts";

const ROWS = 300_000;
const FILES = 6;

const random = (salt: number, limit: number): string => `(hash(i * 64 + ${salt}) % ${limit})::BIGINT`;
/** Small numbers are the most common. */
const skewed = (salt: number, limit: number): string => `(${random(salt, limit)} * ${random(salt + 32, 1000)} // 1000)`;
const pick = (salt: number, words: string): string =>
  `${JSON.stringify(words.split(" ")).replaceAll('"', "'")}[1 + ${skewed(salt, words.split(" ").length + 1)}]`;

const WORDS = "lake river delta harbour island glacier meadow canyon forest valley summit lagoon Ödland marsh reef";

function columns(rows: number): Record<string, string> {
  const page = skewed(3, Math.ceil(rows / 2));
  return {
    id: "i",
    moment: `TIMESTAMP '2025-01-01' + to_seconds(i * 2 + ${random(1, 60)})`,
    visitor: `md5(${skewed(2, Math.ceil(rows / 4))}::VARCHAR)`,
    url: `'https://' || ${pick(4, "www shop blog docs help")} || '.example.com/' || ${pick(5, WORDS)} || '/' || ${page}`,
    title: `concat_ws(' ', ${[6, 7, 8, 9, 10, 11].map((salt) => pick(salt, WORDS))}, ${page})`,
    referrer: `if(${random(12, 3)} = 0, NULL, 'https://site' || ${skewed(13, 5000)} || '.org/?from=' || ${random(14, 1e6)})`,
    search: `if(${random(15, 8)} = 0, ${pick(16, WORDS)} || ' ' || ${skewed(17, 20000)}, NULL)`,
    agent: `'Mozilla/5.0 (' || ${pick(18, "Windows Android iPhone Macintosh Linux")} || ') Browser/' || ${skewed(19, 140)}`,
    country: pick(20, "US DE IN BR JP FR GB NG CA AU"),
    address: `concat_ws('.', ${[21, 22, 23, 24].map((salt) => skewed(salt, 256))})`,
    status: `${pick(25, "200 200 200 200 304 404 500")}::INTEGER`,
    bytes: skewed(26, 1e6),
    seconds: `${skewed(27, 1e5)} / 1000`,
  };
}

const QUERIES = {
  "top-urls": "SELECT url, count(*) AS n FROM visits GROUP BY url ORDER BY n DESC, url LIMIT 10",
  "top-visitors": `SELECT visitor, country, count(*) AS n, sum(bytes) AS sent, avg(seconds) AS wait FROM visits
    GROUP BY ALL ORDER BY sent DESC, visitor, country LIMIT 10`,
  distinct: "SELECT country, count(DISTINCT visitor), count(*) FROM visits GROUP BY country ORDER BY country",
  like: "SELECT count(*), min(url) FROM visits WHERE title LIKE '%glacier%reef%' AND url NOT LIKE '%shop%'",
  ilike:
    "SELECT agent, count(*) AS n FROM visits WHERE title ILIKE '%LAGOON lake%' GROUP BY agent ORDER BY n DESC, agent LIMIT 10",
  "text-functions": `SELECT split_part(referrer, '/', 3) AS site, count(*) AS n, max(length(title)) FROM visits
    WHERE referrer IS NOT NULL GROUP BY site ORDER BY n DESC, site LIMIT 10`,
  "wide-matches": "FROM visits WHERE search LIKE 'marsh 12%' ORDER BY id LIMIT 100",
  "wide-top": "FROM visits ORDER BY seconds DESC, id LIMIT 20",
  latest: "FROM visits ORDER BY moment DESC, id LIMIT 20",
  "by-hour": `SELECT date_trunc('hour', moment) AS hour, count(*), count(*) FILTER (status >= 400), median(bytes) FROM visits
    GROUP BY hour ORDER BY hour LIMIT 48`,
  "first-pages": `SELECT url, count(*) AS n FROM (
      SELECT url FROM visits QUALIFY row_number() OVER (PARTITION BY visitor ORDER BY moment, id) = 1
    ) GROUP BY url ORDER BY n DESC, url LIMIT 10`,
  sessions: `SELECT count(*) FILTER (moment > previous + INTERVAL 30 MINUTE), max(running) FROM (
      SELECT moment, lag(moment) OVER own AS previous, sum(bytes) OVER own AS running FROM visits
      WINDOW own AS (PARTITION BY visitor ORDER BY moment, id))`,
};

function script(rows: number): string {
  const values = Object.entries(columns(rows)).map(([name, value]) => `${value} AS ${name}`);
  const part = (from: number, to: number): string =>
    `SELECT ${values} FROM range(${Math.floor((rows * from) / FILES)}, ${Math.floor((rows * to) / FILES)}) AS numbers(i)`;
  const inserts = Array.from({ length: FILES }, (_, at) => `INSERT INTO visits ${part(at, at + 1)}`);
  return [`CREATE TABLE visits AS ${part(0, 0)}`, ...inserts].join(";\n");
}

const lakeOf = once(async (rows: number) => {
  const folder = await newLake(duckdb, script(rows));
  symlinkSync(folder, join(published, `visits-${rows}`));
  return { served: `published/visits-${rows}`, folder };
});

export async function visits(): Promise<void> {
  for (const size of [1, 10]) {
    const rows = scaled(ROWS * size);
    const title = `A log of ${rows.toLocaleString("en")} visits`;
    await timeWorkload({ name: `visits-${size}x`, title, lake: () => lakeOf(rows), queries: QUERIES });
  }
}
