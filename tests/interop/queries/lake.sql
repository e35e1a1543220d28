-- Time travel. Snapshot n is dated n days after 2024-01-01, except the last, which is from just now.
SELECT * FROM prices AT (VERSION => 1);
SELECT * FROM prices AT (VERSION => 2);
FROM prices AT (version => 5) WHERE price < 3;
SELECT p.item FROM prices p AT (VERSION => 2);
SELECT p.item FROM lake.main.prices AS p AT (VERSION => 1 + 1);
SELECT count(*) AS n FROM prices AT (VERSION => 3);
SELECT * FROM prices AT (TIMESTAMP => '2024-01-03');
SELECT * FROM prices AT (TIMESTAMP => TIMESTAMP '2024-01-03 23:59:59');
SELECT * FROM prices AT (TIMESTAMP => TIMESTAMPTZ '2024-01-04 01:00:00+02');
SELECT * FROM prices AT (TIMESTAMP => DATE '2024-01-01' + INTERVAL 4 DAY);
SELECT * FROM prices AT (TIMESTAMP => now());
SELECT * FROM prices AT (TIMESTAMP => now() - INTERVAL '1 week');
SELECT item, old.price AS was, new.price AS is_now FROM prices old AT (VERSION => 3) JOIN prices new USING (item) WHERE old.price <> new.price;
SELECT item FROM prices AT (VERSION => 4) EXCEPT SELECT item FROM prices AT (VERSION => 5);
WITH old AS (FROM prices AT (VERSION => 2)) SELECT item FROM old WHERE item NOT IN (SELECT item FROM prices AT (VERSION => 6));
SELECT prices.item FROM prices AT (VERSION => 2);
SELECT currency FROM prices AT (VERSION => 5); -- error
SELECT * FROM prices AT (VERSION => 0); -- error
SELECT * FROM prices AT (VERSION => 999); -- error
SELECT * FROM prices AT (TIMESTAMP => '2020-01-01'); -- error
SELECT * FROM orders AT (VERSION => 2); -- error

-- Hidden columns
SELECT rowid, item FROM prices;
SELECT snapshot_id, item FROM prices;
SELECT rowid, snapshot_id, * FROM prices AT (VERSION => 4) WHERE rowid < 5;
SELECT max(rowid) AS v FROM orders;

-- Snapshots
SELECT snapshot_id, snapshot_time, schema_version FROM ducklake_snapshots('lake') ORDER BY snapshot_id;
SELECT snapshot_id, author, commit_message, commit_extra_info FROM ducklake_snapshots('lake');
SELECT * FROM ducklake_snapshots('lake') WHERE snapshot_id < 8;
SELECT max(snapshot_id) AS v FROM lake.snapshots();
FROM ducklake_current_snapshot('lake');
FROM lake.current_snapshot();
FROM ducklake_snapshots('nope'); -- error

-- Changes
FROM ducklake_table_changes('lake', 'main', 'prices', 2, 2);
FROM ducklake_table_changes('lake', 'main', 'prices', 4, 5);
FROM ducklake_table_changes('lake', 'main', 'prices', 1, 7);
FROM ducklake_table_changes('lake', 'main', 'prices', 6, 6);
FROM ducklake_table_changes('lake', 'main', 'prices', TIMESTAMPTZ '2024-01-04 12:00:00', TIMESTAMPTZ '2024-01-06 12:00:00');
SELECT change_type, count(*) AS n FROM lake.table_changes('prices', 2, 7) GROUP BY ALL;
SELECT order_id, change_type, status FROM ducklake_table_changes('lake', 'main', 'orders', 9, 12);
FROM ducklake_table_insertions('lake', 'main', 'prices', 3, 4);
FROM ducklake_table_deletions('lake', 'main', 'prices', 4, 7);
SELECT rowid, snapshot_id, item FROM ducklake_table_deletions('lake', 'main', 'prices', 5, 5);
FROM ducklake_table_changes('lake', 'main', 'nope', 1, 2); -- error
FROM ducklake_table_changes('lake', 'main', 'prices', 1, 999); -- error

-- Files and options. Paths differ by where each engine finds the data.
FROM ducklake_table_info('lake');
SELECT table_name, file_count FROM lake.table_info();
SELECT * EXCLUDE (data_file, delete_file) FROM ducklake_list_files('lake', 'prices');
SELECT right(data_file, 60) AS a, right(delete_file, 60) AS b FROM ducklake_list_files('lake', 'prices');
SELECT count(*) AS n FROM ducklake_list_files('lake', 'prices', snapshot_version => 3);
SELECT count(*) AS n FROM ducklake_list_files('lake', 'Targets', schema => 'sales');
SELECT option_name, value, scope, scope_entry FROM ducklake_options('lake');

-- The catalog's own tables
SELECT table_id, table_name, begin_snapshot, end_snapshot FROM __ducklake_metadata_lake.ducklake_table;
SELECT key, value FROM __ducklake_metadata_lake.ducklake_metadata;
SELECT table_name, sum(record_count) AS n
FROM __ducklake_metadata_lake.ducklake_data_file JOIN __ducklake_metadata_lake.ducklake_table USING (table_id) GROUP BY ALL;
SELECT value FROM __ducklake_metadata_lake.ducklake_tag WHERE key = 'comment';
DELETE FROM __ducklake_metadata_lake.ducklake_table; -- error

-- Views and macros
FROM revenue;
SELECT total FROM Revenue r WHERE r.country = 'NO';
FROM latest_orders;
FROM top_countries;
FROM sales.goals;
FROM printed;
FROM first_prices;
FROM revenue AT (VERSION => 12);
FROM revenue AT (VERSION => 2); -- error
SELECT order_id, with_tax(amount) AS a, with_tax(amount, rate := 0.1) AS b FROM orders;
SELECT initial(name) AS v FROM customers;
SELECT with_tax(sum(amount)) AS v FROM orders;
FROM orders_of(2);
SELECT with_tax() AS v; -- error

-- Describing
SHOW TABLES;
SHOW TABLES FROM sales;
DESCRIBE customers;
DESCRIBE orders;
DESCRIBE events;
DESCRIBE extremes;
DESCRIBE moments;
DESCRIBE prices;
DESCRIBE sales.targets;
SHOW numbers;
DESCRIBE SELECT order_id, amount, quantity / 2 AS half, status || '!' AS loud FROM orders;
DESCRIBE FROM prices AT (VERSION => 2);
SELECT column_name, column_type FROM (DESCRIBE numbers);
DESCRIBE nope; -- error
-- SUMMARIZE's distinct counts and quartiles are estimates, and its averages are text.
SELECT column_name, column_type, min, max, count, null_percentage FROM (SUMMARIZE orders);
SELECT column_name, avg::DOUBLE AS a, std::DOUBLE AS b FROM (SUMMARIZE SELECT quantity, amount, status FROM orders);
SUMMARIZE SELECT 5 AS n, 'x' AS s;
SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_catalog = 'lake'; -- may refuse
SELECT column_name, data_type FROM information_schema.columns WHERE table_name = 'orders'; -- may refuse
SELECT comment FROM duckdb_tables() WHERE table_name = 'orders'; -- may refuse
SELECT current_database() AS a, current_schema() AS b;
