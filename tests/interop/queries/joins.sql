-- Joins
SELECT c.name, o.order_id FROM customers c JOIN orders o ON o.customer_id = c.id;
SELECT c.id, count(o.order_id) AS n FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id;
SELECT c.id, o.order_id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.amount > 400;
SELECT c.id, o.order_id FROM customers c RIGHT JOIN orders o ON o.customer_id = c.id WHERE c.id IS NULL;
SELECT c.id, t.country FROM customers c FULL JOIN sales.targets t ON c.country = t.country;
SELECT * FROM customers JOIN sales.targets USING (country);
SELECT country, id FROM customers FULL JOIN sales.targets USING (country);
SELECT * FROM customers RIGHT JOIN sales.targets USING (country);
SELECT * FROM sales.targets JOIN customers USING (country);
SELECT * FROM customers NATURAL JOIN words;
SELECT id, s, i FROM customers JOIN words USING (id) LEFT JOIN numbers USING (id);
SELECT count(*) AS n FROM customers CROSS JOIN numbers;
SELECT c.id, o.order_id FROM customers c, orders o WHERE c.id = o.customer_id AND c.vip;
SELECT a.id AS l, b.id AS r FROM customers a JOIN customers b ON a.country = b.country AND a.id < b.id;
SELECT o.order_id, m.id FROM orders o JOIN moments m ON o.ordered_at BETWEEN m.ts AND m.ts + INTERVAL 3 DAY;
SELECT a.id AS l, b.id AS r FROM numbers a JOIN numbers b ON a.d = b.n OR a.t = b.u;
SELECT id FROM customers c SEMI JOIN orders o ON o.customer_id = c.id;
SELECT id FROM customers c ANTI JOIN orders o ON o.customer_id = c.id;
SELECT o.order_id, m.id FROM orders o ASOF JOIN moments m ON o.ordered_at >= m.ts; -- may refuse
SELECT count(*) AS n FROM customers POSITIONAL JOIN numbers; -- may refuse
SELECT c.id, t.n FROM customers c, LATERAL (SELECT count(*) AS n FROM orders WHERE customer_id = c.id) t;
SELECT c.id, n.label FROM customers c LEFT JOIN nothing n ON n.id = c.id;

-- Subqueries
SELECT order_id FROM orders WHERE amount > (SELECT avg(amount) FROM orders);
SELECT order_id FROM orders o WHERE amount = (SELECT max(amount) FROM orders WHERE customer_id = o.customer_id);
SELECT id, (SELECT count(*) FROM orders WHERE customer_id = c.id) AS n FROM customers c;
SELECT id, (SELECT sum(quantity) FROM orders WHERE customer_id = c.id) AS n FROM customers c;
SELECT id, (SELECT order_id FROM orders WHERE customer_id = c.id ORDER BY amount DESC LIMIT 1) AS best FROM customers c;
SELECT (SELECT id FROM nothing) AS v;
SELECT (SELECT id FROM customers) AS v; -- error
SELECT id FROM customers c WHERE EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id AND status = 'open');
SELECT id FROM customers c WHERE NOT EXISTS (FROM orders WHERE customer_id = c.id);
SELECT id FROM customers WHERE vip OR id IN (SELECT customer_id FROM orders WHERE quantity = 0);
SELECT id, id IN (SELECT customer_id FROM orders) AS v FROM customers;
SELECT id, EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id) AS v FROM customers c;
SELECT id FROM customers WHERE id > ALL (SELECT quantity FROM orders);
SELECT id FROM customers WHERE id = ANY (SELECT quantity FROM orders);
SELECT status FROM orders GROUP BY status HAVING count(*) > (SELECT count(*) FROM customers);

-- Common table expressions
WITH paid AS (SELECT * FROM orders WHERE status = 'paid'), totals AS (SELECT customer_id, sum(amount) AS total FROM paid GROUP BY 1)
SELECT * FROM totals WHERE total > (SELECT avg(total) FROM totals);
WITH t(a, b) AS (SELECT id, country FROM customers) SELECT b, max(a) AS v FROM t GROUP BY b;
WITH orders AS (SELECT * FROM main.orders WHERE quantity = 1) SELECT count(*) AS n FROM orders;
WITH t AS MATERIALIZED (SELECT id FROM customers) SELECT count(*) AS n FROM t a, t b;
WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 5) SELECT n FROM up;
WITH RECURSIVE ring AS (SELECT 0 AS n UNION SELECT (n + 1) % 3 FROM ring) SELECT n FROM ring;

-- Set operations
SELECT country FROM customers UNION SELECT country FROM sales.targets;
SELECT country FROM customers UNION ALL SELECT country FROM sales.targets ORDER BY country DESC LIMIT 4;
SELECT country FROM customers INTERSECT SELECT country FROM sales.targets;
SELECT country FROM customers EXCEPT SELECT country FROM sales.targets;
SELECT country FROM customers EXCEPT ALL SELECT country FROM sales.targets;
SELECT country FROM customers INTERSECT ALL SELECT country FROM sales.targets;
SELECT 1 AS v UNION SELECT 2 INTERSECT SELECT 3;
SELECT i FROM numbers UNION ALL SELECT n FROM numbers;
SELECT n FROM numbers UNION ALL SELECT d FROM numbers;
SELECT id FROM customers UNION ALL SELECT s FROM words;
SELECT d FROM moments UNION ALL SELECT ts FROM moments;
SELECT id, country FROM customers UNION ALL BY NAME SELECT s, id FROM words;
(SELECT id FROM customers ORDER BY id LIMIT 2) UNION ALL (SELECT id FROM customers ORDER BY id DESC LIMIT 2);
SELECT id, country FROM customers UNION SELECT id FROM words; -- error
