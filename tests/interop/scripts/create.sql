-- # schemas
CREATE SCHEMA sales;
CREATE SCHEMA SALES; -- error
CREATE SCHEMA IF NOT EXISTS sales;
CREATE SCHEMA lake.staging;
CREATE OR REPLACE SCHEMA staging;
CREATE TABLE sales.orders (id INTEGER);
CREATE VIEW sales.ids AS SELECT id FROM sales.orders;
CREATE OR REPLACE SCHEMA sales; -- error
DROP SCHEMA sales; -- error
DROP SCHEMA sales RESTRICT; -- error
DROP SCHEMA sales CASCADE;
DROP SCHEMA sales; -- error
DROP SCHEMA IF EXISTS sales;
CREATE TABLE sales.orders (id INTEGER); -- error
CREATE TABLE orders AS SELECT 'main' AS place;
USE staging;
FROM orders;
CREATE TABLE orders AS SELECT 'staging' AS place;
INSERT INTO orders VALUES ('here');
INSERT INTO main.orders VALUES ('there');
USE lake.main;
FROM orders;

-- # tables
CREATE TABLE t (a INT NOT NULL, b TEXT NULL, c NUMERIC(9, 2), d DOUBLE PRECISION, e VARCHAR(10), f DECIMAL, g REAL);
CREATE TABLE T (a INT); -- error
CREATE TABLE IF NOT EXISTS t (other INT);
CREATE TABLE IF NOT EXISTS t AS SELECT 1 AS other;
CREATE TABLE twice (a INT, A INT); -- error
CREATE TABLE unknown (a WHOLE); -- error
CREATE TABLE keyed (a INT PRIMARY KEY); -- error
CREATE TABLE checked (a INT CHECK (a > 0)); -- error
CREATE TABLE nested (l INT[], ll TEXT[][], s STRUCT(a INT, "b c" DATE[]), m MAP(TEXT, STRUCT(x DOUBLE)));
CREATE TABLE times (a DATETIME, b TIMESTAMP WITH TIME ZONE, c TIMESTAMP_NS, d TIMESTAMP(3), e TIME, f INTERVAL,);
CREATE TABLE others (a BOOL, b INT8, c INT2, d UTINYINT, e HUGEINT, f BYTEA, g UUID, h JSON, i FLOAT8, j CHAR(2));
CREATE OR REPLACE TABLE replaced (a INT);
INSERT INTO replaced VALUES (1);
CREATE OR REPLACE TABLE replaced (b TEXT);
DROP VIEW replaced; -- error
CREATE TABLE dropped AS FROM range(20);
DROP TABLE lake.main.dropped;
DROP TABLE dropped; -- error
DROP TABLE IF EXISTS dropped;
DROP TABLE IF EXISTS nowhere.dropped;
CREATE TEMPORARY TABLE scratch (a INT); -- refused

-- # tables from queries
CREATE TABLE t AS SELECT i, i * 1.5 AS half, i / 2 AS ratio, 'r' || i AS label, NULL AS nothing FROM range(30) r(i);
CREATE TABLE named (x, y) AS SELECT i, label, half FROM t WHERE i < 3;
CREATE TABLE unnamed AS SELECT 1, 'a', i + 1, i, i FROM t LIMIT 1;
CREATE TABLE listed AS VALUES (1, 'a'), (2.5, NULL);
CREATE TABLE bracketed AS (WITH few AS (FROM t WHERE i > 27) SELECT i FROM few ORDER BY i DESC);
CREATE TABLE totals AS SELECT count(*) AS n, sum(i) AS total, avg(half) AS mean, list(i ORDER BY i) AS every FROM t;
CREATE TABLE shapes AS SELECT {a: 1, b: [NULL]} AS s, [] AS l, MAP {'k': 1.0} AS m, DATE '2024-02-29' + 1 AS d;
CREATE TABLE empty AS FROM t WHERE false;
CREATE OR REPLACE TABLE t AS SELECT i + 100 AS i FROM t WHERE i % 2 = 0;
CREATE OR REPLACE TABLE t AS SELECT label::INTEGER AS n FROM (VALUES ('1'), ('x')) v(label); -- error
CREATE TABLE lost AS FROM nowhere; -- error

-- # comments
CREATE TABLE t (a INT, b TEXT);
CREATE VIEW v AS SELECT 1 AS a;
COMMENT ON TABLE t IS 'It''s a table';
COMMENT ON COLUMN t.a IS 'first';
COMMENT ON COLUMN lake.main.t.b IS 'second';
COMMENT ON COLUMN t.b IS NULL;
COMMENT ON VIEW v IS 'A view';
COMMENT ON COLUMN t.missing IS 'x'; -- refused
COMMENT ON TABLE missing IS 'x'; -- error
COMMENT ON SCHEMA main IS 'x'; -- error
ALTER TABLE t RENAME a TO c;
ALTER TABLE t ALTER c TYPE BIGINT;
ALTER TABLE t RENAME TO u;
CREATE TABLE replaced (a INT);
COMMENT ON TABLE replaced IS 'gone with it';
CREATE OR REPLACE TABLE replaced (a INT);

-- # views
CREATE SCHEMA s;
CREATE TABLE t AS SELECT i, i % 3 AS k FROM range(12) r(i);
CREATE TABLE s.t AS SELECT -1 AS i;
CREATE VIEW counts (kind, n) AS SELECT k, count(*) FROM t GROUP BY ALL;
CREATE VIEW counts AS SELECT 1; -- error
CREATE VIEW IF NOT EXISTS counts AS SELECT 1;
CREATE VIEW t AS SELECT 1; -- error
CREATE OR REPLACE VIEW t AS SELECT 1; -- error
CREATE VIEW broken AS FROM nowhere; -- error
CREATE VIEW wide (a, b, c) AS FROM t; -- error
CREATE VIEW qualified AS SELECT lake.main.t.i, 'lake.t' AS text FROM lake.main.t JOIN lake.counts ON k = kind;
CREATE VIEW s.nearest AS FROM t;
CREATE VIEW past AS FROM t AT (VERSION => 2);
CREATE VIEW unnamed AS SELECT i + 1, sum(k) -- a remark
  FROM t GROUP BY 1;
CREATE OR REPLACE VIEW replaced AS SELECT 1 AS a;
CREATE OR REPLACE VIEW replaced (b) AS VALUES (2);
ALTER VIEW replaced RENAME TO renamed;
INSERT INTO renamed VALUES (1); -- error
DELETE FROM counts; -- error
DROP TABLE counts; -- error
DROP VIEW renamed;
DROP VIEW IF EXISTS renamed;
DELETE FROM t WHERE i > 9;
USE memory;
DETACH lake;
ATTACH 'ducklake:sqlite:catalog.sqlite' AS other;
FROM other.qualified;
FROM other.s.nearest;
FROM other.past;
DETACH other;

-- # odd names
CREATE SCHEMA "a.b c";
CREATE TABLE "a.b c"."it's ""x"", y/../z" ("select" INT, "a.b" TEXT, "Ünï 😀" INT, "%" INT, "from" STRUCT("x""y" INT));
INSERT INTO "a.b c"."it's ""x"", y/../z" SELECT i, 'v', i, i, {'x"y': i} FROM range(20) r(i);
INSERT INTO "a.b c"."it's ""x"", y/../z" ("a.b", "SELECT") VALUES ('inlined', 99);
UPDATE "a.b c"."it's ""x"", y/../z" SET "a.b" = 'w', "%" = "Ünï 😀" + 1 WHERE "select" = 3;
CREATE TABLE hidden (id INT, snapshot_id INT, filename TEXT);
INSERT INTO hidden VALUES (7, 8, 'f'), (7, 1, 'g');
UPDATE hidden SET snapshot_id = 0 WHERE filename = 'f' AND id = 7;
CREATE TABLE data (key INT, value INT, name TEXT, type TEXT, comment TEXT, "default" INT, year INT);
INSERT INTO data (key, value, name, type, comment, "default", year) VALUES (1, 2, 'n', 't', 'c', 3, 4);
UPDATE data SET value = "default", comment = name, year = key;
ALTER TABLE data RENAME key TO "KEY";
ALTER TABLE data RENAME TO "Data";
