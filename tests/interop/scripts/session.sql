-- # transactions, with any row ids
CREATE TABLE t AS SELECT i::INT AS id, 0 AS v FROM range(20) r(i);
BEGIN TRANSACTION;
CALL ducklake_set_commit_message('lake', 'Ann', 'It''s all one', extra_info => '{"run": 1}');
CREATE SCHEMA s;
CREATE TABLE s.u AS FROM t WHERE id < 3;
CREATE VIEW s.both AS FROM main.t UNION ALL FROM s.u;
DELETE FROM t WHERE id > 17;
INSERT INTO t VALUES (100, 0), (101, 0);
UPDATE t SET v = v + 1 WHERE id IN (1, 100);
UPDATE t SET v = v + 1 WHERE id IN (1, 100);
DELETE FROM t WHERE id = 101;
FROM s.both;
COMMIT;
BEGIN;
DROP SCHEMA s CASCADE;
INSERT INTO t FROM t;
ALTER TABLE t RENAME TO gone;
SELECT count(*) AS n FROM gone;
ROLLBACK;
START TRANSACTION;
END;
FROM lake.last_committed_snapshot();
BEGIN READ ONLY;
DELETE FROM t; -- error
ROLLBACK;
COMMIT; -- error
ROLLBACK; -- error
BEGIN;
INSERT INTO t VALUES (200, 0);
INSERT INTO t VALUES ('x', 0); -- error
FROM t; -- error
ABORT;
INSERT INTO t VALUES (300, 0);

-- # schemas change in transactions
CREATE TABLE cars AS SELECT i AS id FROM range(15) r(i);
BEGIN;
ALTER TABLE cars ADD colour TEXT;
UPDATE cars SET colour = 'red' WHERE id < 12;
COMMENT ON COLUMN cars.colour IS 'paint';
COMMIT;
BEGIN;
CREATE TABLE next AS FROM cars WHERE colour IS NULL;
ALTER TABLE cars RENAME TO previous;
ALTER TABLE next RENAME TO cars;
FROM cars;
COMMIT;
BEGIN;
CREATE TABLE passing AS FROM range(20);
DROP TABLE passing;
DROP TABLE previous;
CREATE TABLE previous (a INT);
INSERT INTO previous FROM range(20);
ALTER TABLE previous ADD b INT DEFAULT 1;
ALTER TABLE previous RENAME a TO c;
COMMIT;

-- # several lakes
INSTALL ducklake; -- in DuckDB: LOAD ducklake
LOAD ducklake;
ATTACH 'ducklake:sqlite:catalog.sqlite' AS lake (DATA_PATH 'data/', DATA_INLINING_ROW_LIMIT 0);
ATTACH 'ducklake:sqlite:second.sqlite' AS second (DATA_PATH 'second');
ATTACH IF NOT EXISTS 'ducklake:sqlite:second.sqlite' AS second;
ATTACH 'ducklake:sqlite:third.sqlite' AS second (DATA_PATH 'third'); -- refused
CREATE TABLE second.t AS FROM range(5);
CREATE TABLE lake.t AS FROM second.t;
CALL lake.set_option('data_inlining_row_limit', 10, table_name => 't');
INSERT INTO lake.t VALUES (7);
SELECT count(*) AS files FROM ducklake_list_files('lake', 't');
USE second;
INSERT INTO t VALUES (9);
DELETE FROM t WHERE range < 2;
MERGE INTO lake.t USING t AS s USING (range) WHEN NOT MATCHED THEN INSERT WHEN NOT MATCHED BY SOURCE THEN DELETE;
BEGIN;
INSERT INTO t VALUES (10);
INSERT INTO lake.t VALUES (10); -- error
ROLLBACK;
DETACH second; -- error
USE lake;
DETACH second;
ATTACH 'ducklake:sqlite:second.sqlite' AS old (SNAPSHOT_VERSION 1);
INSERT INTO t FROM old.t;
INSERT INTO old.t VALUES (1); -- error
DETACH old;
ATTACH 'ducklake:sqlite:second.sqlite' AS future (SNAPSHOT_VERSION 99); -- error
ATTACH 'ducklake:sqlite:second.sqlite' AS moved (DATA_PATH 'elsewhere/'); -- error
ATTACH 'ducklake:sqlite:second.sqlite' AS early (SNAPSHOT_TIME '2000-01-01 00:00:00'); -- error
ATTACH 'ducklake:sqlite:second.sqlite' AS guarded (READ_ONLY, DATA_PATH './second/', OVERRIDE_DATA_PATH true);
DROP TABLE guarded.t; -- error
FROM guarded.t;
ATTACH 'ducklake:sqlite:missing.sqlite' (READ_ONLY); -- error
ATTACH 'ducklake:sqlite:missing.sqlite' (DATA_PATH 'missing', CREATE_IF_NOT_EXISTS false); -- error
