-- Stretches of snapshots with no version missing.
CREATE TABLE lakeglass_runs (position INTEGER PRIMARY KEY, version, count);

-- The tables whose files are grouped. From the snapshot `settled` on, each has this many inlined rows.
CREATE TABLE lakeglass_tables (table_id INTEGER PRIMARY KEY, settled, inlined_rows);

-- Files that follow each other in a table's order. From the snapshot `settled` on, the totals hold.
CREATE TABLE lakeglass_groups (
    table_id, number, first_snapshot, first_id, last_snapshot, last_id, settled, files, bytes, rows,
    PRIMARY KEY (table_id, number)
) WITHOUT ROWID;

-- The bounds of a column over a group, while the column has that type. The key joins the column's id and the group.
CREATE TABLE lakeglass_zones (key INTEGER PRIMARY KEY, type, min, max, may_be_null, may_have_value);

-- The picture of the history: the snapshots, and then each table's lane. Lists hold the steps between their numbers.
CREATE TABLE lakeglass_activity (table_id, name, lists);

-- The group of each file, while the rows are sorted.
CREATE TEMP TABLE places (table_id BIGINT, data_file_id BIGINT, number, PRIMARY KEY (table_id, data_file_id)) WITHOUT ROWID;
