-- # update
CREATE TABLE t AS SELECT i::INT AS id, (i % 4)::INT AS k, 'r' || i AS name, {a: i, b: [i]} AS s FROM range(40) r(i);
INSERT INTO t VALUES (40, NULL, 'inlined', NULL), (41, 1, NULL, {a: 0, b: []});
UPDATE t SET name = upper(name) WHERE id IN (3, 40);
UPDATE t AS x SET id = k, k = x.id WHERE x.id BETWEEN 10 AND 12;
UPDATE lake.main.t x SET (k, name) = (k + 0.5, id) WHERE k = 3;
UPDATE t SET s = {a: s.a + 1, b: list_append(s.b, k)} WHERE s.a > 37;
UPDATE t SET k = rowid WHERE rowid IN (3, 20, 41);
UPDATE t SET k = k;
UPDATE t SET k = 0 WHERE NULL;
UPDATE t SET k = name::INT WHERE name SIMILAR TO '[0-9]+';
UPDATE t SET k = name::INT; -- error
UPDATE t SET k = 1, K = 2; -- error
UPDATE t SET missing = 1; -- error
UPDATE t SET rowid = 1; -- error
UPDATE t SET k = max(k); -- error
UPDATE t SET k = row_number() OVER (); -- error
UPDATE t AS x SET k = 1 WHERE t.id = 1; -- error

-- # update from other rows
CREATE TABLE t AS SELECT i::INT AS id, (i % 4)::INT AS k, 0 AS v FROM range(30) r(i);
CREATE TABLE u AS FROM (VALUES (0, 10), (1, 20), (1, 20), (NULL, 30), (9, 40)) u(k, w);
UPDATE t SET v = (SELECT max(w) FROM u) WHERE id < 2;
UPDATE t SET v = (SELECT sum(w) FROM u WHERE u.k = t.k) WHERE id BETWEEN 4 AND 7;
UPDATE t SET v = (SELECT count(*) FROM t AS other WHERE other.k = t.k) WHERE id > 26;
UPDATE t SET v = v + 1 WHERE k IN (SELECT k FROM u) AND id < 10;
UPDATE t SET v = -1 WHERE k NOT IN (SELECT k FROM u);
UPDATE t SET v = v + 100 WHERE NOT EXISTS (FROM u WHERE u.k = t.k) AND id > (SELECT avg(id) FROM t);
UPDATE t SET v = CASE WHEN k IN (SELECT k FROM u) THEN 5 ELSE 6 END WHERE id IN (12, 14);
UPDATE t SET v = v + w FROM u WHERE t.k = u.k AND u.k = 0;
UPDATE t SET v = v + w FROM u WHERE t.k = u.k AND id = 13;
UPDATE t SET v = previous.v FROM t AS previous WHERE previous.id = t.id - 1 AND t.id > 20;
UPDATE t SET v = n FROM (SELECT id, rank() OVER (ORDER BY id DESC) AS n FROM t) r, (VALUES (2)) c(k)
  WHERE r.id = t.id AND t.k = c.k;
WITH top AS (SELECT max(id) AS id FROM t) UPDATE t SET k = a.w FROM top JOIN u a ON a.k = 9 WHERE t.id = top.id;
UPDATE t SET v = (SELECT w FROM u); -- error
UPDATE t SET v = k FROM u; -- error

-- # delete
CREATE TABLE t AS SELECT i::INT AS id, (i % 10)::INT AS k FROM range(100) r(i);
INSERT INTO t VALUES (100, NULL), (101, 1), (101, 1), (102, 2);
CREATE TABLE u AS FROM (VALUES (1), (1), (NULL)) u(k);
DELETE FROM t WHERE id = 5;
DELETE FROM t WHERE id = 5;
DELETE FROM t WHERE rowid NOT IN (SELECT min(rowid) FROM t GROUP BY id);
DELETE FROM t AS x WHERE x.id BETWEEN 60 AND 79;
DELETE FROM t WHERE k NOT IN (SELECT k FROM u);
DELETE FROM t WHERE EXISTS (FROM u WHERE u.k = t.k + 1) OR k IS NULL;
-- DuckDB counts a row once for each match.
DELETE FROM t USING u WHERE t.k = u.k; -- in DuckDB: DELETE FROM t WHERE k = 1
DELETE FROM t a USING t b, (SELECT 2 AS k) c WHERE a.k = b.k AND a.id = b.id + 10 AND a.k = c.k;
DELETE FROM t WHERE id = (SELECT max(id) FROM t AS other WHERE other.k = t.k);
WITH low AS (SELECT id FROM t ORDER BY id LIMIT 3) DELETE FROM t WHERE id IN (FROM low);
INSERT INTO t FROM t AT (VERSION => 1) WHERE id = 5;
DELETE FROM t WHERE ('x' || id)::INT = 1; -- error
DELETE FROM t WHERE (id, k) IN (SELECT 43, 3 UNION ALL SELECT 44, NULL);
DELETE FROM t WHERE missing = 1; -- error
DELETE FROM u;
DELETE FROM u;
CREATE TABLE emptied AS FROM t;
TRUNCATE emptied;
INSERT INTO emptied VALUES (1, 1);
TRUNCATE TABLE lake.emptied;
INSERT INTO emptied VALUES (2, 2);
TRUNCATE missing; -- error

-- # merge
CREATE TABLE t (id INT, v INT DEFAULT -1, note TEXT DEFAULT 'new');
INSERT INTO t SELECT range, range, 'old' FROM range(20);
CREATE TABLE s AS FROM (VALUES (1, 10, 'a'), (2, NULL, 'b'), (30, 30, 'c')) s(id, v, note);
MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = t.v + s.v
  WHEN NOT MATCHED THEN INSERT VALUES (s.id, DEFAULT, s.note);
MERGE INTO t USING s USING (id) WHEN MATCHED THEN UPDATE;
MERGE INTO t AS x USING (SELECT id + 1 AS id, v, note FROM s) y ON x.id = y.id WHEN NOT MATCHED THEN INSERT;
MERGE INTO t USING (SELECT 'named' AS note, 4 AS id UNION ALL SELECT 'named', 40) USING (id)
  WHEN MATCHED THEN UPDATE BY NAME WHEN NOT MATCHED BY TARGET THEN INSERT BY NAME;
MERGE INTO t USING (VALUES (5, 5, 'star'), (50, 5, 'star')) s(id, v, note) ON t.id = s.id
  WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
MERGE INTO t USING s ON t.id = s.id WHEN MATCHED AND s.v IS NULL THEN DELETE WHEN MATCHED THEN DO NOTHING;
MERGE INTO t USING (FROM range(15)) s ON id = range WHEN NOT MATCHED BY SOURCE AND id < 18 THEN DELETE
  WHEN NOT MATCHED THEN INSERT (note, id) VALUES ('back', range);
MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED BY SOURCE AND t.id > 30 THEN UPDATE SET note = 'stale';
WITH one AS (SELECT NULL::INT AS id) MERGE INTO t USING one ON t.id = one.id WHEN NOT MATCHED THEN INSERT DEFAULT VALUES;
MERGE INTO t USING t AS next ON next.id = t.id + 1 AND t.id < 3
  WHEN MATCHED THEN UPDATE SET v = next.v + (SELECT max(v) FROM s);
MERGE INTO t USING (FROM s WHERE false) s USING (id) WHEN MATCHED THEN ERROR;
MERGE INTO t USING s USING (id) WHEN MATCHED AND s.id = 30 THEN ERROR 'met ' || s.note WHEN MATCHED THEN DELETE; -- error
MERGE INTO t USING s USING (id) WHEN MATCHED THEN DELETE WHEN MATCHED THEN DO NOTHING; -- error
MERGE INTO t USING (SELECT 1 AS id) s USING (id) WHEN MATCHED THEN UPDATE; -- error
MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN INSERT; -- refused
-- DuckDB takes whichever match comes first.
MERGE INTO t USING (VALUES (1, 1), (1, 2)) s(id, v) USING (id) WHEN MATCHED THEN UPDATE SET v = s.v; -- refused
-- DuckDB allows one clause that updates or deletes.
MERGE INTO t USING s USING (id) WHEN MATCHED AND s.v = 10 THEN DELETE WHEN MATCHED THEN UPDATE SET v = DEFAULT
  WHEN NOT MATCHED BY SOURCE AND t.id = 5 THEN UPDATE SET v = 0;
  -- in DuckDB: BEGIN; DELETE FROM t WHERE id = 1; UPDATE t SET v = -(id <> 5)::INT WHERE id IN (2, 5, 30); COMMIT

-- # partitions, with any row ids
CREATE TABLE t (id INT, region TEXT, moment TIMESTAMP);
ALTER TABLE t SET PARTITIONED BY (region, year(moment));
INSERT INTO t SELECT i, ['a/b', 'NULL', NULL][i % 3 + 1], DATE '2023-12-20' + i::INT FROM range(24) r(i);
UPDATE t SET region = 'é %' WHERE id < 12;
DELETE FROM t WHERE region IS NULL;
ALTER TABLE t DROP region; -- error
ALTER TABLE t SET PARTITIONED BY (missing); -- error
ALTER TABLE t SET PARTITIONED BY (id + 1); -- error
ALTER TABLE t SET PARTITIONED BY (month(moment), day(moment), hour(moment));
ALTER TABLE t RENAME moment TO seen;
ALTER TABLE t RESET PARTITIONED BY;
CREATE TABLE buckets (id INT, name TEXT);
ALTER TABLE buckets SET PARTITIONED BY (bucket(3, id), bucket(2, name));
INSERT INTO buckets SELECT range, range % 5 FROM range(20);
DELETE FROM buckets WHERE id = 7 OR name = '3'; -- by DuckDB
DELETE FROM buckets WHERE id = 11 AND name = '1'; -- by DuckDB

-- # sort orders
CREATE TABLE sorted (id INT, k INT);
ALTER TABLE sorted SET SORTED BY (k DESC NULLS FIRST, id * -1);
INSERT INTO sorted SELECT i, nullif(i % 3, 0) FROM range(20) r(i);
ALTER TABLE sorted SET SORTED BY (missing); -- error
ALTER TABLE sorted RESET SORTED BY;
INSERT INTO sorted SELECT i, i % 3 FROM range(20) r(i);
SELECT rowid, * FROM sorted;
