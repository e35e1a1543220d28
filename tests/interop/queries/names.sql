-- Names match in any case, quoted or not, and keep the case they were given
SELECT name FROM customers;
SELECT NAME, "name", "COUNTRY" FROM "Customers";
SELECT C.Id FROM customers c;
SELECT id AS CustomerId, country AS "Home Country" FROM customers;
SELECT customerid FROM (SELECT id AS CustomerId FROM customers);
WITH Big AS (SELECT id AS Id FROM customers) SELECT ID FROM big;
SELECT country AS Land, count(*) AS N FROM customers GROUP BY land ORDER BY n DESC, LAND;
SELECT "yearly goal" FROM SALES.targets;
SELECT lake.main.customers.id FROM lake.main.customers;
SELECT id FROM main.customers;
SELECT id FROM lake.customers;
SELECT * FROM LAKE.Sales."TARGETS";
SELECT * FROM targets; -- error
SELECT * FROM customers JOIN sales.targets USING (COUNTRY);
SELECT place.zip, place.CITY FROM events;
SELECT UPPER(name) AS a, Count(*) AS b FROM customers GROUP BY ALL;
SELECT 1 AS "a.b", 2 AS "q""uote", 3 AS "select", 4 AS größe;
SELECT "a.b" FROM (SELECT 1 AS "a.b");
SELECT "no such column" FROM customers; -- error

-- The same name twice
SELECT id, id FROM customers;
SELECT 1 AS a, 2 AS a;
SELECT a.id, b.id FROM customers a JOIN numbers b ON a.id = b.id;
SELECT * FROM customers a JOIN words b ON a.id = b.id;
SELECT * FROM (SELECT * FROM customers a JOIN words b ON a.id = b.id);

-- A column with no alias is named after its expression, as DuckDB prints it
SELECT 1, 1.50, 'text', NULL;
SELECT true, -1;
SELECT 7 / 2, 7 // 2, 1 + 2 * 3;
SELECT count(*) FROM orders;
SELECT count(1), count(amount), count(DISTINCT status) FROM orders;
SELECT status, SUM(amount), Avg(quantity), min(o.shipped) FROM orders o GROUP BY status;
SELECT round(avg(amount), 2), sum(amount) / count(*) FROM orders;
SELECT sum(quantity) FILTER (WHERE status = 'paid') FROM orders;
SELECT upper(name), length(NAME), name || '!' FROM customers;
SELECT (id), -id, id + 1, (id + 1) * 2 FROM customers;
SELECT id > 3, id <> 3, id = 3 AND vip, NOT vip FROM customers;
SELECT country IS NULL, country IS NOT NULL, id IN (1, 2), id BETWEEN 1 AND 2 FROM customers;
SELECT country LIKE 'N%', country NOT LIKE 'N%', country ILIKE 'n%' FROM customers;
SELECT id::VARCHAR, CAST(id AS DOUBLE), TRY_CAST(id AS DECIMAL(4,1)), id::INT FROM customers;
SELECT coalesce(country, 'none'), nullif(id, 1) FROM customers;
SELECT CASE WHEN vip THEN 1 ELSE 0 END FROM customers;
SELECT year(signup), date_trunc('month', signup), strftime(signup, '%Y') FROM customers;
SELECT extract(year FROM signup) FROM customers;
SELECT DATE '2024-01-01', INTERVAL '1 day';
SELECT place.city, tags[1] FROM events;
SELECT [1, 2], {a: 1};
SELECT row_number() OVER (ORDER BY id), sum(id) OVER (PARTITION BY country) FROM customers;
SELECT max("Yearly Goal") FROM sales.targets;
SELECT (SELECT max(id) FROM customers);
SELECT unnest(scores) FROM events;
SELECT "count_star()" FROM (SELECT count(*) FROM orders);
SELECT * FROM (SELECT max(id), min(id) + 1 FROM customers);
SELECT id AS first FROM customers UNION ALL SELECT i AS second FROM numbers;
