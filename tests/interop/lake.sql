-- The lake that `queries/` run on. `prices` comes first, so that its snapshots keep their numbers.
CREATE TABLE prices (item VARCHAR, price DECIMAL(6,2));                       -- 1
INSERT INTO prices VALUES ('tea', 2.50), ('coffee', 3.00), ('cocoa', 3.25);   -- 2
INSERT INTO prices SELECT 'bun ' || i, 1 + i / 4 FROM range(24) r(i);         -- 3
UPDATE prices SET price = 2.75 WHERE item = 'tea';                            -- 4
DELETE FROM prices WHERE item IN ('cocoa', 'bun 3');                          -- 5
ALTER TABLE prices ADD COLUMN currency VARCHAR DEFAULT 'EUR';                 -- 6
UPDATE prices SET price = price * 2 WHERE price >= 3.5;                       -- 7

BEGIN;
CALL lake.set_commit_message('loader', 'Load the shop', extra_info => 'run 1');

CREATE TABLE customers (id INTEGER NOT NULL, "Name" VARCHAR, country VARCHAR, signup DATE, vip BOOLEAN, email VARCHAR);
INSERT INTO customers VALUES
    (1, 'Acme', 'NO', '2021-01-03', true, 'sales@acme.example'),
    (2, 'Bäckerei Süd', 'DE', '2021-12-31', false, 'Info@Baeckerei.example'),
    (3, 'corner shop', 'NO', '2022-02-28', NULL, NULL),
    (4, 'Delta & Co', 'PE', '2020-02-29', false, 'delta@shop.example'),
    (5, 'Écluse', 'FR', '2023-07-14', true, 'ecluse@shop.example'),
    (6, 'Fisher''s', NULL, NULL, false, ''),
    (7, 'Granary', 'DE', '2022-10-30', false, 'orders@granary.example'),
    (8, '東京商店', 'JP', '2023-01-01', true, 'tokyo@shop.example'),
    (9, 'Idle Ltd', 'FR', '2023-12-25', false, 'nobody@idle.example');

CREATE TABLE orders (
    order_id BIGINT, customer_id INTEGER, status VARCHAR, amount DECIMAL(10,2), quantity SMALLINT, discount DOUBLE,
    ordered_at TIMESTAMP, shipped DATE
);
INSERT INTO orders SELECT
    i,
    CASE WHEN i % 17 = 0 THEN NULL WHEN i = 40 THEN 99 ELSE i * i % 11 % 8 + 1 END,
    CASE WHEN i % 19 = 0 THEN NULL ELSE ['paid', 'open', 'paid', 'returned', 'shipped'][i % 5 + 1] END,
    CASE WHEN i % 23 = 0 THEN NULL ELSE (i * 7919 % 50000 - 2500) / 100 END,
    i * 5 % 7,
    CASE WHEN i % 4 = 0 THEN NULL ELSE i % 6 / 16 END,
    TIMESTAMP '2023-11-20 08:15:00' + to_minutes(i * 3137),
    CASE WHEN i % 5 <> 1 THEN DATE '2023-11-22' + (i * 3137 // 1440 + i % 4)::INTEGER END
FROM range(1, 61) r(i);

CREATE TABLE numbers (id INTEGER, i INTEGER, b BIGINT, t TINYINT, u UTINYINT, d DOUBLE, f FLOAT, n DECIMAL(9,3));
INSERT INTO numbers VALUES
    (1, 7, 2, 100, 200, 2.5, 0.1, 2.500), (2, -7, 2, -100, 0, -2.5, 1.5, -2.500), (3, 7, -2, 1, 1, 3.5, -0.25, 0.125),
    (4, 0, 0, 0, 255, 0, 0, 0), (5, 15, 0, 27, 3, 0.5, 100, 1234.565), (6, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
    (7, 1250, 9007199254740993, -1, 10, 1234.5678, 2.5, -0.005), (8, -1, 3, 5, 7, 1e-7, 16777216, 999999.999);

CREATE TABLE extremes (id INTEGER, t TINYINT, i INTEGER, b BIGINT, ub UBIGINT, wide DECIMAL(38,0), h HUGEINT);
INSERT INTO extremes VALUES
    (1, 127, 2147483647, 9223372036854775807, 18446744073709551615, repeat('9', 38), 12345678901234567890123),
    (2, 127, 2147483647, 9223372036854775807, 18446744073709551615, repeat('9', 38), 1),
    (3, -128, -2147483648, -9223372036854775808, 0, 0, -5);

CREATE TABLE floats (id INTEGER, x DOUBLE);
INSERT INTO floats VALUES
    (1, 'nan'), (2, '-nan'), (3, '0'), (4, '-0.0'), (5, 'inf'), (6, '-inf'), (7, NULL), (8, '1.5'), (9, '-1.5'),
    (10, '1e300'), (11, '1.5'), (12, NULL);

CREATE TABLE words (id INTEGER, s VARCHAR);
INSERT INTO words VALUES
    (1, 'hello world'), (2, 'Hello'), (3, ''), (4, NULL), (5, '  padded  '), (6, 'Zürich'), (7, '🦆 duck'), (8, 'a,b,,c'),
    (9, '100%'), (10, 'snake_case'), (11, 'back\slash'), (12, '42'), (13, 'order-66 of 2024'), (14, E'two\nlines'),
    (15, 'straße');

CREATE TABLE moments (id INTEGER, d DATE, ts TIMESTAMP, tz TIMESTAMPTZ, t TIME, span INTERVAL);
INSERT INTO moments VALUES
    (1, '2024-02-29', '2024-02-29 13:45:30.123456', '2024-02-29 23:30:00-05', '13:45:30.5', '1 month'),
    (2, '2023-12-31', '2023-12-31 23:59:59.999', '2024-01-01 00:30:00+01', '23:59:59', '30 days'),
    (3, '2021-01-03', '2021-01-03 00:00:00', '2021-07-01 12:00:00+00', '00:00:00', '36 hours'),
    (4, '1969-07-20', '1969-07-20 20:17:40.5', '1969-07-20 20:17:40+00', '08:05:00', '1 year 2 months 3 days 04:05:06'),
    (5, '2024-01-31', '2024-01-31 06:00:00', '2024-03-31 01:30:00+00', '12:00:00', '0 seconds'),
    (6, NULL, NULL, NULL, NULL, NULL);

CREATE TABLE eras (id INTEGER, d DATE, ts TIMESTAMP);
INSERT INTO eras VALUES
    (1, 'infinity', 'infinity'), (2, '-infinity', '-infinity'), (3, '9999-12-31', '9999-12-31 23:59:59'),
    (4, '1500-06-01', '1500-06-01 12:00:00'), (5, '2024-01-01', '2024-01-01');

CREATE TABLE events (
    id INTEGER, tags VARCHAR[], scores INTEGER[], place STRUCT(city VARCHAR, "Zip" INTEGER, geo STRUCT(lat DOUBLE)),
    attrs MAP(VARCHAR, INTEGER), payload JSON, key UUID, raw BLOB
);
CREATE TABLE nothing (id INTEGER, amount DECIMAL(10,2), label VARCHAR);
CREATE SCHEMA sales;
CREATE TABLE sales."Targets" AS FROM (VALUES ('NO', 2000), ('DE', 1500), ('SE', 100)) t(country, "Yearly Goal");
COMMIT;

-- In a file, because DuckDB 1.5.5 misreads some of the structs that it inlines.
CALL lake.set_option('data_inlining_row_limit', 0, table_name => 'events');
INSERT INTO events VALUES
    (1, ['red', 'green', 'red'], [3, 1, 2], ('Oslo', 150, {lat: 59.9}), MAP {'a': 1, 'b': 2},
     '{"user": {"id": 7, "name": "it''s"}, "items": [1, 2, 3], "ok": true, "price": 1.50}',
     '80112233-4455-4677-8899-aabbccddeeff', '\x00\xFFab'),
    (2, [], [], ('Lima', NULL, NULL), MAP {}, '{"user": null, "items": [], "a b": "spaced"}',
     '00000000-0000-4000-8000-000000000001', ''),
    (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
    (4, ['a,b', NULL, ''], [10, NULL, -5], (NULL, 9, {lat: -12.0}), MAP {'a': NULL, 'c': 3}, '[{"k": "é"}, 2.5, null]',
     'ffffffff-0000-4000-8000-000000000000', 'text');

-- The orders end up as a file, deletes on it and inlined rows.
UPDATE orders SET status = 'returned' WHERE order_id IN (2, 30);
DELETE FROM orders WHERE order_id = 13;

BEGIN;
CREATE VIEW revenue AS
    SELECT c.country, sum(o.amount) AS total, avg(o.quantity) AS mean_quantity, count(*) // 2 AS pairs
    FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY ALL;
CREATE VIEW latest_orders (customer, latest) AS
    SELECT customer_id, order_id FROM lake.main.orders
    QUALIFY row_number() OVER (PARTITION BY customer_id ORDER BY ordered_at DESC) = 1;
CREATE VIEW top_countries AS FROM revenue WHERE total > 1000;
CREATE VIEW sales.goals AS SELECT * EXCLUDE ("Yearly Goal"), "Yearly Goal" / 12 AS monthly FROM sales."Targets";
-- DuckDB stores a view as it prints it, in spellings that nobody types.
CREATE VIEW printed AS
    SELECT order_id, amount::INTEGER AS whole, status LIKE 'p%' AS p, status NOT ILIKE 'O%' AS not_o, true AS yes,
        ordered_at + INTERVAL 1 DAY AS next_day, extract(year FROM ordered_at) AS y, [quantity, 1][1] AS q,
        {n: quantity}.n AS n, CASE status WHEN 'paid' THEN 1 END AS paid, substring(status FROM 2 FOR 2) AS part,
        trim(status) AS trimmed, -quantity AS negative, shipped > DATE '2024-01-01' AS late
    FROM orders WHERE quantity BETWEEN 1 AND 5 AND status IN ('paid', 'open') AND amount IS NOT NULL;
CREATE VIEW first_prices AS FROM prices AT (VERSION => 2);
CREATE MACRO with_tax(net, rate := 0.25) AS net * (1 + rate);
CREATE MACRO initial(word) AS upper(word[1]);
CREATE MACRO orders_of(who) AS TABLE SELECT order_id, amount FROM orders WHERE customer_id = who;
COMMIT;
COMMENT ON TABLE orders IS 'One row per order';
COMMENT ON COLUMN orders.amount IS 'Net of tax';

INSERT INTO prices VALUES ('juice', 4.00, 'NOK');
