-- # copying out and in
CREATE TABLE t AS SELECT i AS id, ['plain', 'a, "b"', E'two\nlines', NULL][i % 4 + 1] AS note, i / 4 AS share,
  DATE '2024-02-20' + i::INT AS day, TIMESTAMP '2024-01-01 10:00:00.5' AS moment, i > 5 AS flag FROM range(12) r(i);
COPY t TO 't.csv';
COPY t TO 't.parquet' (FORMAT parquet, COMPRESSION zstd);
COPY (SELECT id, {note: note, ids: [id]} AS s FROM t) TO 't.json';
COPY t (note, id) TO 'bare.txt' (FORMAT csv, HEADER false, DELIMITER '|');
CREATE TABLE from_csv AS FROM read_csv('t.csv');
CREATE TABLE from_parquet AS FROM 't.parquet';
CREATE TABLE from_json AS FROM read_json('t.json');
CREATE TABLE from_bare AS FROM read_csv('bare.txt', header = false, delim = '|', columns = {note: 'TEXT', id: 'INT'});
INSERT INTO from_csv BY NAME SELECT id, day FROM read_parquet(['t.parquet', 't.parquet']) WHERE id = 3;
COPY from_parquet FROM 't.csv';
COPY from_csv (note, id) FROM 'bare.txt' (HEADER false, DELIMITER '|');
MERGE INTO from_bare USING 't.csv' AS s USING (id) WHEN MATCHED AND s.flag THEN DELETE;
CREATE TABLE read_by_duckdb AS FROM 't.csv' UNION ALL FROM 't.parquet'; -- by DuckDB
INSERT INTO t FROM read_csv('missing.csv'); -- error
COPY missing TO 't.csv'; -- error
COPY (SELECT ('x' || id)::INT FROM t) TO 't.csv'; -- error
SELECT count(*) AS n FROM 't.csv';

-- # adding data files
CREATE TABLE t (id BIGINT, name TEXT DEFAULT 'none');
COPY (SELECT 'r' || range AS name, range::INT AS id FROM range(20)) TO 'a1.parquet';
COPY (SELECT range AS ID, 'upper' AS NAME FROM range(20, 23)) TO 'a2.parquet';
COPY (SELECT 30 AS id) TO 'fewer.parquet';
COPY (SELECT 40 AS id, 'x' AS name, true AS extra) TO 'more.parquet';
COPY (SELECT 'text' AS id, 'x' AS name) TO 'other.parquet';
CALL ducklake_add_data_files('lake', 't', 'a*.parquet');
CALL ducklake_add_data_files('lake', 't', 'fewer.parquet'); -- error
CALL ducklake_add_data_files('lake', 't', 'fewer.parquet', allow_missing => true);
CALL ducklake_add_data_files('lake', 't', 'more.parquet'); -- error
CALL ducklake_add_data_files('lake', 't', ['more.parquet'], ignore_extra_columns => true, schema = 'main');
CALL ducklake_add_data_files('lake', 't', 'other.parquet'); -- error
CALL ducklake_add_data_files('lake', 't', 'missing.parquet'); -- error
ALTER TABLE t RENAME name TO label;
UPDATE t SET label = 'changed' WHERE id IN (1, 21);
DELETE FROM t WHERE id BETWEEN 5 AND 18;
FROM t WHERE id > 20;
CREATE TABLE parted (id INT, k INT);
ALTER TABLE parted SET PARTITIONED BY (k);
INSERT INTO parted SELECT range, 2 FROM range(12);
COPY (SELECT 99 AS id) TO 'data/main/parted/k=2/added.parquet';
CALL ducklake_add_data_files('lake', 'parted', 'data/main/parted/k=2/added.parquet');
SELECT count(*) AS n FROM parted WHERE k = 2;
