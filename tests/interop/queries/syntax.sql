-- FROM first
FROM customers;
FROM customers SELECT id, country;
FROM orders WHERE amount > 400 ORDER BY order_id LIMIT 3;
FROM orders SELECT status, count(*) AS n GROUP BY status HAVING n > 5;
FROM (FROM customers WHERE vip) SELECT count(*) AS n;
WITH rich AS (FROM orders WHERE amount > 400) FROM rich SELECT order_id;
FROM customers c JOIN orders o ON o.customer_id = c.id SELECT c.id, o.order_id WHERE o.quantity = 0;
TABLE customers;

-- ALL
SELECT status, count(*) AS n FROM orders GROUP BY ALL;
SELECT year(ordered_at) AS y, status, sum(amount) AS total FROM orders GROUP BY ALL ORDER BY ALL;
SELECT sum(quantity) + 1 AS n, upper(status) AS s, 'constant' AS c FROM orders GROUP BY ALL;
SELECT count(*) AS n FROM orders GROUP BY ALL;
SELECT status, quantity FROM orders GROUP BY ALL;
SELECT country, id FROM customers ORDER BY ALL;
SELECT country, id FROM customers ORDER BY ALL DESC;
SELECT * FROM numbers ORDER BY ALL DESC LIMIT 2;
SELECT country FROM customers UNION SELECT country FROM sales.targets ORDER BY ALL;

-- Stars
SELECT * EXCLUDE (email, signup) FROM customers;
SELECT * EXCLUDE name FROM customers;
SELECT * REPLACE (lower(country) AS country, id * 10 AS id) FROM customers;
SELECT * EXCLUDE (email) REPLACE (upper(name) AS "Name") FROM customers;
SELECT * RENAME (id AS customer_id) FROM customers;
SELECT c.* EXCLUDE (email), o.amount FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.order_id < 5;
SELECT * EXCLUDE (missing) FROM customers; -- error
SELECT *, id + 1 AS next FROM customers;
SELECT COLUMNS('^(id|country)$') FROM customers;
SELECT max(COLUMNS(*)) FROM numbers;
SELECT count(*) FROM customers WHERE COLUMNS(*) IS NOT NULL;
SELECT -id AS id, country FROM customers ORDER BY COLUMNS(*) DESC LIMIT 5;
SELECT id FROM customers ORDER BY COLUMNS('^country$') DESC, COLUMNS('^id$') LIMIT 5;
SELECT * LIKE '%id' FROM orders; -- may refuse

-- Aliases can be used again
SELECT quantity * 2 AS twice FROM orders WHERE twice > 10;
SELECT quantity * 2 AS twice, twice + 1 AS more FROM orders;
SELECT order_id, quantity + 100 AS quantity FROM orders WHERE quantity < 1;
SELECT quantity + 100 AS quantity, quantity AS original FROM orders;
SELECT quantity % 2 AS odd, count(*) AS n FROM orders GROUP BY odd ORDER BY n DESC, odd;
SELECT quantity % 2 AS quantity, count(*) AS n FROM orders GROUP BY quantity;
SELECT -id AS id FROM customers ORDER BY id;
SELECT status, sum(amount) AS total, total / count(*) AS mean FROM orders GROUP BY status;
SELECT status, sum(amount) AS amount FROM orders GROUP BY status HAVING sum(amount) > 2000 ORDER BY amount;
SELECT doubled: id * 2 FROM customers; -- may refuse
SELECT id n, country c FROM customers;
SELECT status, count(*) AS n FROM orders GROUP BY 1 ORDER BY 2 DESC, 1;
SELECT a, b FROM customers AS c(a, b);

-- QUALIFY, DISTINCT, LIMIT
SELECT customer_id, order_id FROM orders QUALIFY row_number() OVER (PARTITION BY customer_id ORDER BY order_id DESC) = 1;
SELECT order_id, rank() OVER (ORDER BY amount DESC) AS place FROM orders QUALIFY place <= 3;
SELECT status, sum(amount) AS total FROM orders GROUP BY status QUALIFY rank() OVER (ORDER BY sum(amount) DESC) = 1;
SELECT * FROM orders WHERE status = 'paid' QUALIFY amount > avg(amount) OVER ();
SELECT DISTINCT status, quantity > 3 AS many FROM orders;
SELECT DISTINCT ON (customer_id) customer_id, order_id FROM orders ORDER BY customer_id, amount DESC;
SELECT id FROM customers ORDER BY id LIMIT 3 OFFSET 2;
SELECT id FROM customers ORDER BY id OFFSET 7;
SELECT id FROM customers ORDER BY id LIMIT 1 + 1;
SELECT id FROM customers LIMIT 0;
SELECT id FROM customers ORDER BY id FETCH FIRST 2 ROWS ONLY;
SELECT order_id FROM orders ORDER BY order_id LIMIT 10%; -- may refuse
SELECT count(*) AS n FROM (SELECT * FROM orders USING SAMPLE 5 ROWS); -- may refuse
SELECT count(*) AS n FROM orders TABLESAMPLE reservoir(5 ROWS); -- may refuse
SELECT id FROM customers ORDER BY length(name) DESC, id;
SELECT id FROM (SELECT id FROM customers ORDER BY id DESC) LIMIT 2;

-- Rows from nowhere
VALUES (1, 'a'), (2, NULL);
SELECT * FROM (VALUES (1, 1.5), (2, 2)) AS t(k, v);
SELECT * FROM (VALUES (1), (2));
SELECT * FROM range(3);
SELECT i FROM range(2, 10, 3) AS r(i);
SELECT * FROM generate_series(1, 3);
SELECT d FROM generate_series(DATE '2024-01-30', DATE '2024-02-02', INTERVAL 1 DAY) AS g(d);
SELECT 1 AS v WHERE false;

-- Spelling
SELECT id, country, FROM customers;
select /* inline */ ID from CUSTOMERS where VIP order by 1;
SELECT 'it''s' AS a, $$dollar 'quoted'$$ AS b, E'tab\there' AS c, 'back\n' AS d;
SELECT 'semi;colon' AS v;
SELECT id FROM customers WHERE id == 1 OR country != 'NO';
SELECT name.upper() AS v FROM customers;
SELECT id FROM customers WHERE (country, vip) = ('DE', false);
SELECT id FROM customers WHERE id IN [1, 3];
PIVOT orders ON status USING sum(quantity) GROUP BY customer_id; -- may refuse
SELECT * FROM (SELECT status, quantity FROM orders) PIVOT (sum(quantity) FOR status IN ('paid', 'open')); -- may refuse
SELECT * FROM (SELECT id, i, b FROM numbers) UNPIVOT (v FOR k IN (i, b)); -- may refuse

-- Mistakes
SELEC 1; -- error
SELECT nope FROM customers; -- error
SELECT * FROM nope; -- error
SELECT nope(1); -- error
SELECT country, id FROM customers GROUP BY country; -- error
SELECT id FROM customers, numbers; -- error
SELECT id FROM customers WHERE count(*) > 1; -- error
SELECT id FROM customers ORDER BY 2; -- error
SELECT id FROM customers LIMIT -1; -- error
