-- Counts and sums
SELECT count(*) AS a, count(amount) AS b, count(DISTINCT status) AS c, count(NULL) AS d FROM orders;
SELECT count() AS v FROM orders;
SELECT count(DISTINCT (status, quantity)) AS v FROM orders;
SELECT count_if(amount > 100) AS a, countif(status = 'nope') AS b FROM orders;
SELECT count(*) FILTER (WHERE status = 'paid') AS a, sum(amount) FILTER (WHERE quantity > 9) AS b FROM orders;
SELECT count(*) FILTER (status = 'paid') AS v FROM orders;
SELECT sum(amount) AS a, sum(quantity) AS b, sum(discount) AS c, sum(DISTINCT quantity) AS d FROM orders;
SELECT sum(t) AS a, sum(u) AS b, sum(f) AS c, sum(n) AS d FROM numbers;
SELECT sum(vip) AS a, sum(vip::INTEGER) AS b FROM customers;
SELECT sum(CASE WHEN status = 'paid' THEN 1 ELSE 0 END) / count(*) AS share FROM orders;
SELECT sum(quantity) / 7 AS a, sum(quantity) // 7 AS b, sum(quantity) % 7 AS c, sum(quantity) * 1.5 AS d FROM orders;
SELECT sum(t) AS a, sum(i) AS b FROM extremes WHERE id < 3;
SELECT sum(b) AS a, sum(ub) AS c FROM extremes WHERE id < 3;
SELECT t, sum(b) AS v FROM extremes GROUP BY t;
SELECT id, sum(b) OVER (ORDER BY id) AS v FROM extremes;
SELECT sum(h) AS v FROM extremes;
SELECT sum(wide) AS v FROM extremes; -- error
SELECT sum(status) AS v FROM orders; -- error
SELECT product(quantity) AS v FROM orders WHERE order_id < 5;

-- Averages are doubles
SELECT avg(amount) AS a, avg(quantity) AS b, avg(discount) AS c, mean(order_id) AS d FROM orders;
SELECT status, avg(amount) AS a, round(avg(amount), 2) AS b FROM orders GROUP BY status;
SELECT avg(b) AS a, avg(ub) AS c FROM extremes;
SELECT avg(DISTINCT quantity) AS v FROM orders;
SELECT avg(ordered_at) AS v FROM orders;
SELECT sum(amount * quantity) / sum(quantity) AS weighted FROM orders;

-- No rows
SELECT count(*) AS a, sum(amount) AS b, avg(amount) AS c, min(label) AS d, list(id) AS e, string_agg(label) AS f FROM nothing;
SELECT count_if(id > 0) AS a, median(id) AS b, arg_max(label, id) AS c, bool_and(id > 0) AS d, first(id) AS e FROM nothing;
SELECT label, count(*) AS n FROM nothing GROUP BY label;
SELECT count(*) AS n FROM orders HAVING count(*) > 1000;

-- Extremes and picks
SELECT min(amount) AS a, max(amount) AS b, min(status) AS c, max(shipped) AS d FROM orders;
SELECT min(vip) AS a, max(vip) AS b, bool_and(vip) AS c, bool_or(vip) AS d FROM customers;
SELECT arg_max(order_id, amount) AS a, arg_min(order_id, amount) AS b FROM orders;
SELECT status, max_by(order_id, amount) AS a, min_by(amount, ordered_at) AS b, argmax(quantity, order_id) AS c FROM orders GROUP BY status;
SELECT arg_max(discount, order_id) AS a, arg_min(i, -id) AS b FROM orders, numbers WHERE id IN (5, 6);
SELECT arg_max(order_id, amount) FILTER (WHERE status = 'open') AS v FROM orders;
SELECT arg_max(order_id, amount, 3) AS a, max(amount, 2) AS b FROM orders; -- may refuse
SELECT status, first(order_id ORDER BY ordered_at) AS a, last(discount ORDER BY ordered_at) AS b FROM orders GROUP BY status;
SELECT any_value(discount ORDER BY order_id DESC) AS v FROM orders;
SELECT id, any_value(country) AS a, first(name) AS b FROM customers GROUP BY id;
SELECT mode(status) AS v FROM orders;
SELECT bit_and(quantity) AS a, bit_or(quantity) AS b, bit_xor(quantity) AS c FROM orders;

-- Quantiles and spread
SELECT median(id) AS a, median(i) AS b, median(d) AS c FROM numbers;
SELECT median(amount) AS v FROM orders;
SELECT status, median(quantity) AS a, median(amount) AS b FROM orders GROUP BY status;
SELECT median(signup) AS a, median(name) AS b FROM customers;
SELECT quantile_cont(quantity, 0.25) AS a, quantile_cont(order_id, 0.9) AS b, quantile_cont(discount, 0.5) AS c FROM orders;
SELECT quantile_cont(amount, 0.9) AS v FROM orders;
SELECT quantile_disc(order_id, 0.5) AS a, quantile_disc(amount, 0.9) AS b, quantile(order_id, 0.25) AS c FROM orders;
SELECT quantile_cont(order_id, [0.25, 0.5, 0.75]) AS v FROM orders;
SELECT percentile_cont(0.33) WITHIN GROUP (ORDER BY order_id) AS v FROM orders;
SELECT percentile_disc(0.33) WITHIN GROUP (ORDER BY order_id) AS v FROM orders;
SELECT quantile_cont(quantity, 2) AS v FROM orders; -- error
SELECT stddev(amount) AS a, stddev_samp(quantity) AS b, stddev_pop(discount) AS c FROM orders;
SELECT variance(quantity) AS a, var_samp(amount) AS b, var_pop(quantity) AS c FROM orders;
SELECT stddev(id) AS a, var_pop(id) AS b, corr(id, id) AS c FROM customers WHERE id = 1;
SELECT corr(amount, quantity) AS a, covar_pop(amount, quantity) AS b, covar_samp(amount, discount) AS c FROM orders;
SELECT regr_slope(amount, order_id) AS a, regr_intercept(amount, order_id) AS b, regr_count(amount, order_id) AS c FROM orders;
SELECT skewness(amount) AS a, kurtosis(amount) AS b, mad(quantity) AS c FROM orders;
SELECT approx_count_distinct(status) AS v FROM orders;

-- Collecting
SELECT string_agg(name, ', ' ORDER BY id) AS a, string_agg(country ORDER BY id) AS b FROM customers;
SELECT string_agg(DISTINCT country, '|' ORDER BY country) AS v FROM customers;
SELECT country, string_agg(id, '+' ORDER BY id DESC) AS a, group_concat(name, '/' ORDER BY name) AS b FROM customers GROUP BY country;
SELECT list(country ORDER BY id) AS a, array_agg(id ORDER BY signup DESC) AS b FROM customers;
SELECT list(DISTINCT country ORDER BY country) AS v FROM customers;
SELECT list(id ORDER BY id) FILTER (WHERE vip) AS v FROM customers;
SELECT list({id: id, vip: vip} ORDER BY id) AS v FROM customers;
SELECT histogram(status) AS v FROM orders;

-- Grouping
SELECT status, quantity > 3 AS many, count(*) AS n FROM orders GROUP BY ROLLUP (status, many);
SELECT country, vip, count(*) AS n FROM customers GROUP BY CUBE (country, vip);
SELECT country, vip, grouping(country, vip) AS g, count(*) AS n FROM customers GROUP BY GROUPING SETS ((country), (vip), ());
SELECT label, count(*) AS n FROM nothing GROUP BY ROLLUP (label);
SELECT customer_id FROM orders GROUP BY customer_id HAVING sum(amount) > 1500 AND count(*) > 2;
SELECT status FROM orders GROUP BY status ORDER BY sum(amount) DESC;
SELECT upper(status) || '!' AS s, count(*) AS n FROM orders GROUP BY upper(status);
SELECT quantity // 2 AS pair, quantity // 2 * 2 AS low, count(*) AS n FROM orders GROUP BY quantity // 2;
SELECT tags, count(*) AS n FROM events GROUP BY tags;
SELECT max(count(*)) AS v FROM orders; -- error
