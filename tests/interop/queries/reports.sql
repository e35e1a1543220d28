-- Whole questions, each mixing several features.
SELECT strftime(ordered_at, '%Y-%m') AS month, count(*) AS orders, sum(amount) AS revenue, round(avg(amount), 2) AS mean
FROM orders GROUP BY ALL ORDER BY ALL;

WITH monthly AS (SELECT date_trunc('month', ordered_at)::DATE AS month, sum(amount) AS revenue FROM orders GROUP BY 1)
SELECT month, revenue, round(100 * (revenue / lag(revenue) OVER (ORDER BY month) - 1), 1) AS growth FROM monthly ORDER BY month;

SELECT c.Name, count(*) AS orders, sum(o.amount * o.quantity) AS spent, max(o.ordered_at)::DATE AS last_seen
FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY ALL ORDER BY spent DESC LIMIT 3;

SELECT coalesce(country, 'unknown') AS country, round(100.0 * count_if(status = 'returned') / count(*), 1) AS returned_percent
FROM orders LEFT JOIN customers ON id = customer_id GROUP BY ALL HAVING count(*) >= 5 ORDER BY 2 DESC, 1;

SELECT CASE WHEN amount < 0 THEN 'refund' WHEN amount < 100 THEN 'small' WHEN amount < 300 THEN 'medium' ELSE 'large' END AS size,
    count(*) AS n, min(amount) AS low, max(amount) AS high
FROM orders GROUP BY size ORDER BY low;

SELECT floor(amount / 100) * 100 AS bucket, count(*) AS n, repeat('#', count(*)::INTEGER) AS bar FROM orders GROUP BY bucket ORDER BY bucket;

SELECT dayname(ordered_at) AS weekday, count(*) AS n, median(amount) AS typical
FROM orders GROUP BY weekday, isodow(ordered_at) ORDER BY isodow(ordered_at);

WITH firsts AS (SELECT customer_id, min(ordered_at) AS first_order FROM orders GROUP BY ALL)
SELECT year(first_order) AS cohort, date_diff('month', first_order, ordered_at) AS age, count(DISTINCT customer_id) AS active
FROM orders JOIN firsts USING (customer_id) GROUP BY ALL ORDER BY ALL;

WITH gaps AS (
    SELECT customer_id, ordered_at,
        coalesce(date_diff('day', lag(ordered_at) OVER (PARTITION BY customer_id ORDER BY ordered_at), ordered_at) > 10, true) AS starts
    FROM orders
)
SELECT customer_id, ordered_at, sum(starts::INTEGER) OVER (PARTITION BY customer_id ORDER BY ordered_at) AS visit FROM gaps;

SELECT day::DATE AS day, count(order_id) AS n, coalesce(sum(amount), 0) AS revenue
FROM range(DATE '2024-01-01', DATE '2024-01-08', INTERVAL 1 DAY) AS days(day) LEFT JOIN orders ON ordered_at::DATE = day
GROUP BY ALL ORDER BY ALL;

SELECT t.country, "Yearly Goal", coalesce(total, 0) AS total, coalesce(total, 0) >= "Yearly Goal" AS met
FROM sales.targets t LEFT JOIN revenue r ON r.country = t.country ORDER BY t.country;

SELECT status, quantile_cont(date_diff('day', ordered_at, shipped), 0.9) AS slow, avg(shipped - ordered_at::DATE) AS mean
FROM orders WHERE shipped IS NOT NULL GROUP BY status ORDER BY status NULLS FIRST;

SELECT order_id, round((amount - avg(amount) OVER ()) / stddev(amount) OVER (), 3) AS z FROM orders QUALIFY abs(z) > 1.5 ORDER BY z;

SELECT customer_id, sum(amount) AS total, sum(sum(amount)) OVER (ORDER BY sum(amount) DESC) / sum(sum(amount)) OVER () AS cumulative
FROM orders GROUP BY customer_id ORDER BY total DESC;

SELECT lower(regexp_extract(email, '@(.+)$', 1)) AS domain, list(name ORDER BY name) AS names
FROM customers WHERE email <> '' GROUP BY domain ORDER BY len(names) DESC, domain;

SELECT customer_id, sum(amount) FILTER (WHERE year(ordered_at) = 2023) AS "2023", sum(amount) FILTER (WHERE year(ordered_at) = 2024) AS "2024"
FROM orders GROUP BY customer_id ORDER BY customer_id;

SELECT count(*) - count(amount) AS no_amount, count(*) - count(DISTINCT order_id) AS duplicates, avg((status IS NULL)::INTEGER) AS no_status
FROM orders;

SELECT name || ' (' || coalesce(country, '?') || '): ' || round(sum(amount) / 1000, 1) || 'k' AS line
FROM customers JOIN orders ON id = customer_id GROUP BY name, country ORDER BY line;

SELECT 'Q' || quarter(ordered_at) || ' ' || year(ordered_at) AS period, sum(amount * (1 - coalesce(discount, 0)))::DECIMAL(12,1) AS net
FROM orders GROUP BY period ORDER BY min(ordered_at);

SELECT c.snapshot_id, s.snapshot_time, count(*) AS changed
FROM ducklake_table_changes('lake', 'main', 'prices', 2, 7) c JOIN ducklake_snapshots('lake') s USING (snapshot_id)
GROUP BY ALL ORDER BY ALL;
