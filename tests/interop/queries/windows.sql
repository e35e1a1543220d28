SELECT order_id, row_number() OVER (PARTITION BY status ORDER BY ordered_at) AS v FROM orders;
SELECT order_id, rank() OVER (ORDER BY quantity) AS a, dense_rank() OVER (ORDER BY quantity DESC) AS b FROM orders;
SELECT order_id, percent_rank() OVER w AS a, cume_dist() OVER w AS b FROM orders WINDOW w AS (ORDER BY quantity);
SELECT order_id, ntile(4) OVER (ORDER BY order_id) AS a, ntile(7) OVER (ORDER BY order_id) AS b FROM orders;
SELECT id, row_number() OVER (ORDER BY id) - 5 AS a, rank() OVER (ORDER BY id) / 2 AS b FROM customers;
SELECT order_id, order_id - row_number() OVER (PARTITION BY status ORDER BY order_id) AS island FROM orders;
SELECT max(n) AS v FROM (SELECT row_number() OVER () AS n FROM orders);
SELECT order_id, lag(amount) OVER w AS a, lead(amount, 2) OVER w AS b, lag(amount, 1, 0) OVER w AS c FROM orders WINDOW w AS (ORDER BY order_id);
SELECT order_id, ordered_at - lag(ordered_at) OVER (PARTITION BY customer_id ORDER BY ordered_at) AS gap FROM orders;
SELECT id, lag(i, 1, id) OVER (ORDER BY id) AS v FROM numbers;
SELECT order_id, first_value(amount) OVER w AS a, last_value(amount) OVER w AS b, nth_value(amount, 2) OVER w AS c FROM orders WINDOW w AS (PARTITION BY status ORDER BY order_id);
SELECT order_id, last_value(discount IGNORE NULLS) OVER (ORDER BY order_id) AS filled FROM orders;
SELECT order_id, lag(discount IGNORE NULLS) OVER (ORDER BY order_id) AS v FROM orders;
SELECT order_id, first(amount) OVER (PARTITION BY status ORDER BY order_id) AS v FROM orders;
SELECT order_id, sum(amount) OVER (ORDER BY order_id) AS running FROM orders;
SELECT order_id, sum(quantity) OVER (ORDER BY status) AS with_peers FROM orders;
SELECT order_id, amount / sum(amount) OVER (PARTITION BY status) AS share FROM orders;
SELECT order_id, avg(amount) OVER (ORDER BY order_id ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) AS v FROM orders;
SELECT order_id, sum(quantity) OVER (ORDER BY order_id ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) AS v FROM orders;
SELECT order_id, sum(discount) OVER (ORDER BY order_id ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING) AS v FROM orders;
SELECT order_id, min(amount) OVER w AS a, max(amount) OVER w AS b FROM orders WINDOW w AS (ORDER BY order_id ROWS 3 PRECEDING);
SELECT order_id, count(*) OVER (ORDER BY quantity RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS v FROM orders;
SELECT order_id, sum(amount) OVER (ORDER BY ordered_at RANGE BETWEEN INTERVAL 7 DAY PRECEDING AND CURRENT ROW) AS v FROM orders;
SELECT order_id, count(*) OVER (ORDER BY shipped RANGE BETWEEN INTERVAL '3 days' PRECEDING AND CURRENT ROW) AS v FROM orders;
SELECT order_id, count(*) OVER (ORDER BY quantity GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW) AS v FROM orders;
SELECT id, sum(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW) AS v FROM customers; -- may refuse
SELECT order_id, count(*) OVER () AS a, count(amount) OVER (PARTITION BY status) AS b FROM orders;
SELECT order_id, count(DISTINCT status) OVER (PARTITION BY customer_id) AS v FROM orders;
SELECT order_id, sum(quantity) FILTER (WHERE status = 'paid') OVER (ORDER BY order_id) AS v FROM orders;
SELECT order_id, median(quantity) OVER (PARTITION BY status) AS a, count_if(quantity > 3) OVER (ORDER BY order_id) AS b FROM orders;
SELECT order_id, arg_max(order_id, amount) OVER (PARTITION BY status) AS v FROM orders;
SELECT id, list(id) OVER (ORDER BY id) AS a, string_agg(country, '-') OVER (ORDER BY id) AS b FROM customers;
SELECT id, list(id ORDER BY id DESC) OVER (PARTITION BY country) AS v FROM customers; -- may refuse
SELECT id, sum(x) OVER (ORDER BY id ROWS 1 PRECEDING) AS v FROM floats;
SELECT status, count(*) AS n, 100.0 * count(*) / sum(count(*)) OVER () AS percent FROM orders GROUP BY status;
SELECT id FROM customers ORDER BY row_number() OVER (ORDER BY signup DESC);
SELECT id FROM customers WHERE row_number() OVER () = 1; -- error
