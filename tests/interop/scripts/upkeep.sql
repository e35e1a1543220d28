-- # options and flushing
CREATE SCHEMA s;
CREATE TABLE t (a INT);
CREATE TABLE s.u (a INT);
CALL ducklake_set_option('lake', 'data_inlining_row_limit', 2, table_name => 't');
CALL lake.set_option('parquet_compression', 'snappy', schema => 's');
CALL lake.set_option('target_file_size', '5MB');
CALL lake.set_option('no_such_option', 1); -- error
CALL lake.set_option('parquet_compression', 'tight'); -- error
CALL lake.set_option('target_file_size', '1MB', table_name => 'missing'); -- error
SELECT option_name, value, scope, scope_entry FROM lake.options() WHERE option_name SIMILAR TO '(data_in|parq|target).*';
INSERT INTO t VALUES (1), (2), (3);
INSERT INTO t VALUES (4), (5);
INSERT INTO s.u VALUES (1), (2), (3);
DELETE FROM s.u WHERE a = 2;
CALL ducklake_flush_inlined_data('lake', schema_name => 's', table_name => 'u');
SELECT table_name, rows_flushed FROM ducklake_flush_inlined_data('lake');
CALL ducklake_flush_inlined_data('lake');
CALL ducklake_flush_inlined_data('nowhere'); -- error
SELECT count(*) AS files FROM ducklake_list_files('lake', 't');
FROM s.u AT (VERSION => 6);
CALL lake.set_option('require_commit_message', true);
INSERT INTO t VALUES (6); -- error
BEGIN;
INSERT INTO t VALUES (6);
CALL lake.set_commit_message('Ann', 'With a reason');
COMMIT;

-- # compaction and clean-up
CREATE TABLE t AS FROM range(20);
INSERT INTO t FROM range(20, 40);
INSERT INTO t FROM range(40, 60);
CALL ducklake_merge_adjacent_files('lake', 't', max_file_size => 1);
CALL ducklake_merge_adjacent_files('lake', 'missing'); -- error
CALL ducklake_merge_adjacent_files('lake', 't', schema => 'main');
CALL lake.merge_adjacent_files();
DELETE FROM t WHERE range % 2 = 0;
CALL ducklake_rewrite_data_files('lake');
CALL ducklake_rewrite_data_files('lake', 't', delete_threshold => 0.4);
CALL ducklake_rewrite_data_files('lake', 't', delete_threshold => 2); -- error
SELECT count(*) AS n FROM t AT (VERSION => 2);
SELECT snapshot_id FROM ducklake_expire_snapshots('lake', older_than => now(), dry_run => true);
SELECT snapshot_id, changes FROM ducklake_expire_snapshots('lake', versions => [1, 2]);
CALL ducklake_expire_snapshots('lake', older_than => now() - INTERVAL 1 WEEK);
CALL ducklake_expire_snapshots('lake', versions => [3], older_than => now()); -- error
FROM t AT (VERSION => 2); -- error
SELECT count(*) AS n FROM ducklake_cleanup_old_files('lake', cleanup_all => true, dry_run => true);
CALL ducklake_cleanup_old_files('lake', older_than => now() - INTERVAL 1 DAY);
SELECT count(path) AS n FROM ducklake_cleanup_old_files('lake', cleanup_all => true);
CALL ducklake_cleanup_old_files('lake', cleanup_all => true);
COPY (SELECT 1 AS a) TO 'data/stray.parquet';
CALL ducklake_delete_orphaned_files('lake');
SELECT count(*) AS n FROM ducklake_delete_orphaned_files('lake', cleanup_all => true, dry_run => true);
SELECT path LIKE '%data/stray.parquet' AS found FROM ducklake_delete_orphaned_files('lake', cleanup_all => true);
INSERT INTO t VALUES (100);
CHECKPOINT;
SELECT count(*) AS files FROM ducklake_list_files('lake', 't');
