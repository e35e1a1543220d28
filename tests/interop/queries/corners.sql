-- A condition that names no column still filters the groups, not their rows
SELECT count(*) AS n FROM orders HAVING (SELECT count(*) FROM customers) > 100;
SELECT * FROM (SELECT count(*) AS n FROM orders) WHERE (SELECT max(id) FROM customers) > 100;
SELECT status, count(*) AS n FROM orders GROUP BY ROLLUP (status) HAVING (SELECT false);
SELECT count(*) AS n FROM orders HAVING random() > 2;

-- random() is drawn once for each row that it filters
SELECT count(*) < 990 AS v FROM (SELECT i % 1000 FROM range(100000) r(i) GROUP BY 1 HAVING random() < 0.5);
SELECT count(*) NOT IN (0, 1000) AS v FROM range(1) a, range(1000) b WHERE random() < 0.5;
SELECT count(*) AS v FROM range(2000) WHERE random() BETWEEN 0.6 AND 0.5;

-- One aggregate's ORDER BY does not reorder the others
SELECT first(id) AS a, list(id) AS b, list(id ORDER BY id DESC) AS c FROM numbers;
SELECT b, string_agg(id) AS up, string_agg(id, ',' ORDER BY id DESC) AS down FROM numbers GROUP BY b;

-- Parentheses around a position or an alias change nothing
SELECT id FROM numbers ORDER BY (1) DESC;
SELECT -id AS id FROM numbers ORDER BY (id);
SELECT id FROM numbers UNION SELECT 1 ORDER BY (1) DESC;
SELECT DISTINCT ON ((1)) b FROM numbers;
SELECT id % 2 AS k, count(*) AS n FROM numbers GROUP BY (1);
SELECT id FROM numbers ORDER BY -1; -- error

-- Correlated subqueries that aggregate
SELECT id, (SELECT sum(quantity) FROM orders WHERE customer_id = c.id HAVING count(*) < 6) AS v FROM customers c; -- may refuse
SELECT id FROM customers c WHERE id > ANY (SELECT count(*) FROM orders WHERE customer_id = c.id);
SELECT id FROM customers c WHERE id > ALL (SELECT max(quantity) FROM orders WHERE customer_id = c.id);
SELECT id, s FROM customers c, LATERAL (SELECT DISTINCT status AS s FROM orders WHERE customer_id > c.id); -- may refuse
SELECT id, s FROM customers c, LATERAL (SELECT status AS s FROM orders WHERE customer_id % 2 = c.id GROUP BY 1); -- may refuse

-- Everyday correlated subqueries
SELECT order_id, (SELECT "Name" FROM customers WHERE id = customer_id) AS v FROM orders;
SELECT id, (SELECT amount FROM orders WHERE customer_id = c.id ORDER BY ordered_at DESC LIMIT 1) AS v FROM customers c;
SELECT id, (SELECT count(*) FROM orders WHERE customer_id < c.id) AS v FROM customers c; -- may refuse
SELECT id, (SELECT count(*) FROM orders WHERE year(shipped) = year(c.signup)) AS v FROM customers c; -- may refuse
SELECT id, order_id FROM customers c, LATERAL (FROM orders WHERE customer_id = c.id ORDER BY order_id LIMIT 2); -- may refuse
SELECT id, twice FROM customers c, LATERAL (SELECT c.id * 2 AS twice); -- may refuse
SELECT id, x FROM events LEFT JOIN unnest(scores) t(x) ON true;
SELECT id, x, n FROM events, unnest(scores) WITH ORDINALITY t(x, n);
SELECT id FROM numbers WHERE (i, b) IN (SELECT i, b FROM numbers WHERE id < 3); -- may refuse
SELECT sum((customer_id IN (SELECT id FROM customers WHERE vip))::INTEGER) AS v FROM orders;
SELECT id, ARRAY(SELECT order_id FROM orders WHERE customer_id = c.id ORDER BY order_id DESC LIMIT 2 OFFSET 1) AS v FROM customers c;
SELECT id, (SELECT order_id FROM orders WHERE customer_id = c.id) AS v FROM customers c; -- error
SELECT id, (SELECT order_id FROM orders WHERE customer_id = c.id ORDER BY 1 LIMIT 0) AS v FROM customers c;
SELECT id, (SELECT DISTINCT customer_id FROM orders WHERE customer_id = c.id) AS v FROM customers c;
SELECT id, x, n FROM events LEFT JOIN unnest(scores) WITH ORDINALITY t(x, n) ON true;
SELECT id FROM customers c WHERE id NOT IN (SELECT count(*) FROM orders WHERE customer_id = c.id);
SELECT id FROM customers c WHERE EXISTS (SELECT count(*) FROM orders WHERE customer_id = c.id);

-- A limit far beyond the rows
SELECT DISTINCT id FROM numbers ORDER BY 1 LIMIT 4000000000000;
SELECT DISTINCT id FROM numbers ORDER BY 1 LIMIT 9223372036854775807;

-- Windows
SELECT id, count(*) OVER (ORDER BY ts RANGE BETWEEN INTERVAL 1 DAY PRECEDING AND INTERVAL 1 DAY FOLLOWING) AS v FROM eras; -- may refuse
SELECT sum(m) AS v FROM (SELECT median(i) OVER (PARTITION BY i % 2) AS m FROM range(100000) r(i));
SELECT id, arg_max(id, d) OVER (PARTITION BY b) AS v FROM numbers;
SELECT id, lag(i, 1, i) OVER (ORDER BY id) AS v FROM numbers;
SELECT id, rank() OVER (ORDER BY scores) AS v FROM events; -- may refuse
SELECT id, arg_min(id, i) OVER (ORDER BY id ROWS 2 PRECEDING) AS a, median(n) OVER (ORDER BY id) AS b FROM numbers;
SELECT sum(m) AS v FROM (SELECT sum(i::DOUBLE) OVER (ORDER BY i ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS m FROM range(100000) r(i));
SELECT id, sum(i) OVER (ORDER BY b RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS a, count(i) OVER (ORDER BY id DESC ROWS BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING) AS b FROM numbers;
SELECT id, string_agg(id) FILTER (id > 3) OVER (ORDER BY id) AS v FROM numbers;
SELECT id, max(i) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS s FROM numbers ORDER BY s, id LIMIT 1;
SELECT s, rank() OVER (ORDER BY s) AS r FROM (SELECT max(i) OVER (ORDER BY id DESC) AS s FROM numbers WHERE id < 7);
SELECT id, sum(id) OVER (ORDER BY t::INTEGER RANGE BETWEEN 100 PRECEDING AND 100 FOLLOWING) AS v FROM numbers;
SELECT id, count(*) OVER (ORDER BY i DESC RANGE BETWEEN 8 PRECEDING AND CURRENT ROW) AS v FROM numbers;
SELECT id FROM numbers n WHERE EXISTS (FROM numbers m WHERE m.id > n.id);

-- Aggregates
SELECT median(x) AS v FROM unnest([-0.03, 0.00]) t(x);
SELECT quantile_cont(n, 0.3) AS v FROM numbers;
SELECT fsum(x) AS a, favg(x) AS b FROM unnest([1e16, 1, 1, -1e16]) t(x);
SELECT kahan_sum(id) AS a, fsum(n) AS b FROM numbers;
SELECT regr_r2(1, id) AS v FROM numbers;
SELECT stddev(x) AS v FROM floats; -- error
SELECT max(order_id, 3) AS a, arg_max(order_id, amount, 3) AS b FROM orders; -- may refuse

-- Dates, times and intervals
SELECT id, d AT TIME ZONE 'Asia/Tokyo' AS v FROM moments;
SELECT coalesce(d + NULL, '2024-01-01') AS v FROM moments;
SELECT INTERVAL '1 month -1 day' = INTERVAL '29 days' AS a, INTERVAL '1 day -1 hour' < INTERVAL '23.5 hours' AS b;
SELECT span, count(*) AS n FROM moments WHERE id = 3 GROUP BY ROLLUP (span); -- may refuse
SELECT INTERVAL 1 DAY / 2 AS a, INTERVAL 1 HOUR * 1.5 AS b; -- may refuse
SELECT date_sub('month', DATE '2024-01-31', DATE '2024-03-30') AS a, date_diff('minute', TIME '10:00', TIME '12:30') AS b;
SELECT id, age(TIMESTAMPTZ '2024-06-01', tz) AS a, ts + '1 day' AS b FROM moments;
SELECT sum(date_sub('month', a, b) * (day(a) + 31 * day(b))) AS m, sum(date_sub('week', a, b) * day(a)) AS w FROM range(TIMESTAMP '2024-01-26', TIMESTAMP '2024-04-03', INTERVAL 17 HOUR) x(a), range(TIMESTAMP '2024-01-27', TIMESTAMP '2024-04-03', INTERVAL 19 HOUR) y(b);

-- strptime is strict
SELECT try_strptime('Jan 5, 2024', '%B %d, %Y') AS a, try_strptime('Mon', '%A') AS b;
SELECT try_strptime('10:00:00', '%H:%M:%S.%f') AS a, try_strptime('1.123456789', '%S.%f') AS b, try_strptime('1.1234', '%S.%g') AS c;
SELECT try_strptime('Jan 5,2024', '%b %d, %Y') AS a, try_strptime('2024- 3', '%Y-%m') AS b, try_strptime('+2024', '%Y') AS c;
SELECT strptime('12:30', '%I:%M') AS v;
SELECT try_strptime('01:30 PM', '%H:%M %p') AS a, try_strptime('13:30 PM', '%H:%M %p') AS b;
SELECT try_strptime('10:00Z', '%H:%M%z') AS v;

-- Casts
SELECT s, TRY_CAST(s AS DATE) AS v FROM unnest(['2024-03-05 10:00 AM', '2024-03-05 10', '2024-03-05x', '2024-03-051']) t(s);
SELECT s, TRY_CAST(s AS TIMESTAMP) AS v FROM unnest(['2024-03-05 10:00:00 +0200', '2024-03-05 10:00Z', '2024-03-05t10:00:00']) t(s);
SELECT s, TRY_CAST(s AS TIMESTAMPTZ) AS v FROM unnest(['2024-03-05 10:00:00 PST', '2024-03-05 10:00:00 europe/oslo']) t(s); -- may refuse
SELECT TRY_CAST('10:00:00 PM' AS TIME) AS v;
SELECT TRY_CAST('1_000' AS DOUBLE) AS a, TRY_CAST('0x1' AS DECIMAL(5,2)) AS b, TRY_CAST(' true' AS BOOLEAN) AS c;
SELECT TRY_CAST(-0.4e0 AS UINTEGER) AS a, TRY_CAST(-128.4e0 AS TINYINT) AS b;
SELECT 1234.567::FLOAT::DECIMAL(18,6) AS v;
SELECT (1, 'a')::VARCHAR AS a, to_json((1, 2)) AS b;
SELECT 255::UTINYINT * (-128)::TINYINT * 2 AS a, typeof(1::USMALLINT + 1::SMALLINT) AS b;
SELECT 1.5::DECIMAL(38,2) % 1.555 AS v;
SELECT 1.5 + '1.25' AS v; -- may refuse
SELECT i + '1.5' AS v FROM numbers; -- error
DESCRIBE SELECT [] AS a, {x: NULL} AS b, NULL AS c;

-- JSON
SELECT '{"c": 938.2345678901237}' ->> 'c' AS v;
SELECT '{"a": 123456789012345678901234567890}' ->> 'a' AS v;
SELECT '{"a": 1, "a": 2}' -> 'a' AS v;
SELECT to_json(1.50::DECIMAL(16,2)) AS a, to_json(100::DECIMAL(5,0)) AS b, to_json(12345678901234567890123) AS c;
SELECT to_json(chr(31)) AS a, json('-0') AS b;
SELECT json_valid('nan') AS a, json_valid('1e999') AS b; -- may refuse
SELECT '{"*": 1, "b": 2}' -> '*' AS a, '[1, 2]' -> '/01' AS b;
SELECT id, payload.user.id AS a, payload['user']['id'] AS b FROM events;
SELECT id FROM events WHERE (payload -> 'user' -> 'id') > 5; -- may refuse
SELECT json_group_array(id) AS a, json_group_object(id, i) AS b FROM numbers; -- may refuse
SELECT ('[10, 20]'::JSON)[1] AS v;
SELECT list(i ORDER BY i DESC NULLS FIRST) AS a, mode() WITHIN GROUP (ORDER BY id) AS b FROM numbers;
SELECT id FROM words WHERE s NOT ILIKE '%!%%' ESCAPE '!';

-- Text
SELECT string_split('a,b', NULL) AS a, regexp_split_to_array('abc', NULL) AS b;
SELECT regexp_matches('-', '[+--]') AS a, regexp_matches(',', '[+--/]') AS b;
SELECT regexp_matches('aa', 'a{1, 2}') AS v;
SELECT regexp_split_to_array('a b', '\b') AS v; -- may refuse
SELECT 'İ' ILIKE 'i' AS a, 'ς' ILIKE 'σ' AS b, upper('ᾳ') AS c;
SELECT printf('%-05d', 12) AS a, format('{:<05}', 12) AS b; -- may refuse
