-- # forms
CREATE TABLE t (id INT, name TEXT DEFAULT 'none', score DOUBLE);
INSERT INTO t VALUES (1, 'a', 1.5), (2, DEFAULT, NULL);
INSERT INTO t (score, ID) VALUES (3, 3);
INSERT INTO t BY NAME SELECT 4 AS score, 4 AS Id;
INSERT INTO t BY POSITION (SELECT 5, 'e', 5);
INSERT INTO t DEFAULT VALUES;
INSERT INTO lake.main.t AS own (id) (VALUES (6), (7));
INSERT INTO t FROM t WHERE id = 1;
INSERT INTO t (id) FROM range(100, 120) SELECT range * 2;
WITH next AS (SELECT max(id) + 1 AS id FROM t) INSERT INTO t BY NAME FROM next;
INSERT INTO t (id) WITH RECURSIVE n(i) AS (SELECT 8 UNION ALL SELECT i + 1 FROM n WHERE i < 10) FROM n ORDER BY i;
INSERT INTO t VALUES ((SELECT count(*) FROM t), DEFAULT, 0), (11, (SELECT min(name) FROM t), 0);
INSERT INTO t (id) SELECT id FROM t WHERE id > 0 ORDER BY id DESC LIMIT 2;
INSERT INTO t FROM t WHERE false;
INSERT INTO t VALUES (1, 'a'); -- error
INSERT INTO t VALUES (1, 'a', 1), (2); -- error
INSERT INTO t (id, id) VALUES (1, 2); -- error
INSERT INTO t (missing) VALUES (1); -- error
INSERT INTO t BY NAME SELECT 1 AS missing; -- error
INSERT INTO t (id) VALUES (1) RETURNING id; -- error
INSERT OR REPLACE INTO t (id) VALUES (1); -- error

-- # casts
CREATE TABLE t (i INT, s TEXT, d DECIMAL(5, 2), day DATE, moment TIMESTAMPTZ, b BOOLEAN);
INSERT INTO t VALUES (1.5, 1, 1.005, '2024-01-31', '2024-01-31 10:00:00+02', 'yes'),
  ('2', 2.50, '3.1', TIMESTAMP '2024-02-01 23:00', DATE '2024-02-01', 0), (true, DATE '2024-01-01', 1e0, NULL, NULL, 't');
INSERT INTO t (i, s) SELECT * FROM (VALUES (2.5, 1), (-2.5, 2.50));
INSERT INTO t (i, s) SELECT 2.5::DOUBLE, [1, 2] UNION ALL SELECT 3.5, [];
INSERT INTO t (i) VALUES (1), ('x'); -- error
INSERT INTO t (i) VALUES (2147483648); -- error
INSERT INTO t (d) VALUES (999.995); -- error
INSERT INTO t (day) VALUES ('2023-02-29'); -- error
INSERT INTO t (day) VALUES (20240101); -- error
INSERT INTO t (i) SELECT 2147483000 + range FROM range(5000); -- error
CREATE TABLE n (l BIGINT[], s STRUCT(a INT, b TEXT), m MAP(TEXT, INT), j JSON, u UUID, bytes BLOB, span INTERVAL);
INSERT INTO n VALUES ([1, NULL], {b: 1, a: '2'}, MAP {'k': 1.0}, '{"a": 1}', NULL, '\x00\xFF', '1 day'),
  ('[3]', (4, 'x'), MAP {}, '[]', '00000000-0000-0000-0000-00000000002a', 'abc', INTERVAL 90 MINUTE);
INSERT INTO n (s, j) VALUES ({a: 5}, {a: [1]}), (row(6, NULL), 7);
INSERT INTO n (j) VALUES ('{broken'); -- error
INSERT INTO n (s) VALUES ({c: 1}); -- error
CREATE TABLE zoned (t TIMETZ, v VARIANT);
INSERT INTO zoned (t) VALUES ('10:00:00+02'); -- refused
INSERT INTO zoned (v) VALUES (1); -- refused

-- # not null
CREATE TABLE t (id INT NOT NULL, name TEXT NOT NULL DEFAULT 'none', l INT[] NOT NULL);
INSERT INTO t (id, l) VALUES (1, [NULL]);
INSERT INTO t VALUES (NULL, 'a', []); -- error
INSERT INTO t (name, l) VALUES ('a', []); -- error
INSERT INTO t VALUES (2, 'a', NULL); -- refused
INSERT INTO t SELECT nullif(range, 4999), 'a', [] FROM range(5000); -- error
UPDATE t SET name = NULL; -- error
UPDATE t SET name = NULL WHERE id = 0;
MERGE INTO t USING (SELECT 2 AS id) s USING (id) WHEN NOT MATCHED THEN INSERT (l) VALUES ([]); -- error
ALTER TABLE t ALTER name DROP NOT NULL;
INSERT INTO t VALUES (2, NULL, []);
ALTER TABLE t ALTER name SET NOT NULL; -- error
ALTER TABLE t ADD extra INT;
ALTER TABLE t ALTER extra SET NOT NULL; -- error

-- # defaults of ours
CREATE TABLE t (id INT, n INT DEFAULT -1, s TEXT DEFAULT 'it''s', blank TEXT DEFAULT '', d DECIMAL(4, 2) DEFAULT 1.5,
  day DATE DEFAULT DATE '2024-02-29', b BOOLEAN DEFAULT true, sum INT DEFAULT 1 + 2, bytes BLOB DEFAULT '\x00a',
  span INTERVAL DEFAULT INTERVAL 2 DAY, f DOUBLE DEFAULT 'inf', word TEXT DEFAULT 'now()', nothing INT DEFAULT NULL);
INSERT INTO t (id) VALUES (1);
INSERT INTO t (id) VALUES (2); -- by DuckDB
ALTER TABLE t ALTER n SET DEFAULT 7;
ALTER TABLE t ALTER s DROP DEFAULT;
INSERT INTO t (id) VALUES (3); -- by DuckDB
UPDATE t SET n = DEFAULT, s = DEFAULT WHERE id = 1; -- in DuckDB: UPDATE t SET n = 7, s = NULL WHERE id = 1
CREATE TABLE varying (id INT, u UUID DEFAULT uuid(), made TIMESTAMP DEFAULT now(), day DATE DEFAULT current_date);
INSERT INTO varying (id) VALUES (1), (2);
INSERT INTO varying (id) FROM range(20);
INSERT INTO varying (id) VALUES (3), (4); -- by DuckDB
SELECT count(DISTINCT u) AS ids, count(DISTINCT made) AS times, bool_and(day = made::DATE) AS agree FROM varying;
DELETE FROM varying;
CREATE TABLE wrong (a INT, b INT DEFAULT a); -- error
CREATE TABLE wrong (a INT DEFAULT (SELECT 1)); -- error

-- # defaults of DuckDB's
CREATE TABLE t (id INT, n INT DEFAULT -1, s TEXT DEFAULT 'it''s', blank TEXT DEFAULT '', d DECIMAL(4, 2) DEFAULT 1.5,
  day DATE DEFAULT DATE '2024-02-29', b BOOLEAN DEFAULT true, sum INT DEFAULT 1 + 2, bytes BLOB DEFAULT '\x00a',
  span INTERVAL DEFAULT INTERVAL 2 DAY, f DOUBLE DEFAULT 'inf', word TEXT DEFAULT 'now()', loud TEXT DEFAULT upper('a'),
  made TIMESTAMPTZ DEFAULT current_timestamp); -- by DuckDB
INSERT INTO t (id) VALUES (1);
ALTER TABLE t ADD added TEXT DEFAULT 'old'; -- by DuckDB
ALTER TABLE t ALTER added SET DEFAULT 'new'; -- by DuckDB
ALTER TABLE t RENAME sum TO total;
INSERT INTO t (id) VALUES (2);
INSERT INTO t (id) VALUES (3); -- by DuckDB
SELECT count(DISTINCT made) AS times FROM t;
ALTER TABLE t DROP made;
