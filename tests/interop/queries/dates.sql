-- Parts
SELECT id, year(d) AS a, month(d) AS b, day(d) AS c, quarter(d) AS e FROM moments;
SELECT id, hour(ts) AS a, minute(ts) AS b, second(ts) AS c FROM moments;
SELECT id, millisecond(ts) AS a, microsecond(ts) AS b FROM moments;
SELECT id, dayofweek(d) AS a, isodow(d) AS b, dayofyear(d) AS c, dayofmonth(d) AS e, weekday(d) AS f FROM moments;
SELECT id, week(d) AS a, weekofyear(d) AS b, isoyear(d) AS c, yearweek(d) AS e FROM moments;
SELECT id, dayname(d) AS a, monthname(ts) AS b, last_day(d) AS c FROM moments;
SELECT id, year(tz) AS a, day(tz) AS b, hour(tz) AS c FROM moments;
SELECT id, hour(t) AS a, minute(t) AS b, second(t) AS c, hour(d) AS e FROM moments;
SELECT id, extract(year FROM d) AS a, extract(month FROM ts) AS b, extract('day' FROM tz) AS c FROM moments;
SELECT id, extract(second FROM ts) AS a, extract(milliseconds FROM ts) AS b FROM moments;
SELECT id, extract(dow FROM d) AS a, extract(isodow FROM d) AS b, extract(doy FROM d) AS c, extract(week FROM d) AS e FROM moments;
SELECT id, date_part('year', d) AS a, date_part('quarter', ts) AS b, datepart('hour', ts) AS c FROM moments;
SELECT id, date_part('decade', d) AS a, date_part('century', d) AS b FROM moments;
SELECT date_part('fortnight', DATE '2024-01-01') AS v; -- error
SELECT id, epoch(ts) AS a, epoch(d) AS b, extract(epoch FROM tz) AS c FROM moments;
SELECT id, epoch_ms(ts) AS a, epoch_us(ts) AS b FROM moments;
SELECT id, epoch(span) AS v FROM moments;
SELECT id, extract(month FROM span) AS a, extract(day FROM span) AS b, extract(hour FROM span) AS c FROM moments;
SELECT id, year(d) AS a, year(ts) AS b FROM eras;
SELECT id, isfinite(d) AS a, isinf(ts) AS b FROM eras;

-- Truncating
SELECT id, date_trunc('month', d) AS a, date_trunc('year', d) AS b, date_trunc('week', d) AS c FROM moments;
SELECT id, date_trunc('day', ts) AS a, date_trunc('quarter', ts) AS b, date_trunc('week', ts) AS c FROM moments;
SELECT id, date_trunc('hour', ts) AS a, date_trunc('minute', ts) AS b, date_trunc('second', ts) AS c FROM moments;
SELECT id, date_trunc('day', tz) AS a, datetrunc('MONTH', tz) AS b FROM moments;
SELECT id, date_trunc('month', ts) AS v FROM eras;
SELECT id, time_bucket(INTERVAL 15 MINUTE, ts) AS a, time_bucket(INTERVAL '1 week', d) AS b FROM moments;
SELECT id, time_bucket(INTERVAL 3 MONTH, ts) AS v FROM moments;

-- Intervals
SELECT INTERVAL 1 DAY AS a, INTERVAL '2 hours' AS b, INTERVAL '3' MONTH AS c, INTERVAL 2 WEEKS AS d;
SELECT INTERVAL '1 year 2 months 3 days 4 hours' AS a, INTERVAL '-90 minutes' AS b, INTERVAL '1.5 days' AS c;
SELECT id, INTERVAL (id) DAY AS a, id * INTERVAL 1 HOUR AS b FROM moments;
SELECT to_days(3) AS a, to_hours(5) AS b, to_months(2) AS c, to_seconds(90) AS d;
SELECT id, span + INTERVAL 1 DAY AS a, -span AS b, span * 2 AS c FROM moments;
SELECT id, span / 2 AS v FROM moments; -- may refuse
SELECT id FROM moments WHERE span = INTERVAL 30 DAY;
SELECT id FROM moments WHERE span > INTERVAL 1 DAY;
SELECT id FROM moments ORDER BY span, id;

-- Arithmetic
SELECT id, d + 1 AS a, d - 31 AS b, 7 + d AS c, d + id AS e FROM moments;
SELECT id, d - DATE '2024-01-01' AS v FROM moments;
SELECT id, d + INTERVAL 1 DAY AS a, d + INTERVAL 1 MONTH AS b, d - INTERVAL 1 YEAR AS c FROM moments;
SELECT id, d + INTERVAL 36 HOUR AS v FROM moments;
SELECT id, ts + INTERVAL 90 MINUTE AS a, ts - span AS b, tz + span AS c FROM moments;
SELECT id, ts - TIMESTAMP '2024-01-01 12:00:00' AS v FROM moments;
SELECT id, ts - d AS a, tz - ts AS b FROM moments;
SELECT id, t + INTERVAL 12 HOUR AS a, d + t AS b FROM moments;
SELECT ts + 1 AS v FROM moments; -- error
SELECT id, d + 1 AS a, ts + INTERVAL 1 DAY AS b FROM eras;
SELECT id, date_add(d, INTERVAL 2 MONTH) AS v FROM moments;
SELECT id, date_diff('day', d, DATE '2024-03-01') AS a, date_diff('month', d, DATE '2024-03-01') AS b, datediff('year', d, DATE '2024-01-01') AS c FROM moments;
SELECT id, date_diff('week', d, DATE '2024-03-04') AS a, date_diff('quarter', d, DATE '2024-04-01') AS b FROM moments;
SELECT id, date_diff('hour', ts, TIMESTAMP '2024-01-01') AS a, date_diff('minute', ts, tz) AS b, date_diff('second', d, ts) AS c FROM moments;
SELECT id, date_diff('day', ts, TIMESTAMP '2024-01-01') AS a, date_diff('millisecond', ts, TIMESTAMP '2024-01-01') AS b FROM moments;
SELECT id, date_sub('month', d, DATE '2024-03-01') AS a, date_sub('day', ts, TIMESTAMP '2024-03-01') AS b FROM moments;
SELECT id, age(TIMESTAMP '2024-03-15', ts) AS v FROM moments;
SELECT order_id, shipped - ordered_at::DATE AS days FROM orders;
SELECT order_id FROM orders WHERE shipped - ordered_at > INTERVAL 3 DAY;
SELECT order_id, epoch(shipped - ordered_at) / 3600 AS hours FROM orders;
SELECT avg(shipped - ordered_at) AS v FROM orders;

-- Making, printing and parsing
SELECT make_date(2024, 2, 29) AS a, make_time(1, 2, 3.5) AS b, make_timestamp(2024, 2, 29, 1, 2, 3.5) AS c;
SELECT make_date(2023, 2, 29) AS v; -- error
SELECT to_timestamp(1700000000) AS a, to_timestamp(1.5) AS b;
SELECT epoch_ms(1700000000123) AS a, make_timestamp(1700000000000000) AS b;
SELECT id, strftime(d, '%Y-%m') AS a, strftime(d, '%d/%m/%y') AS b, strftime('%Y', d) AS c FROM moments;
SELECT id, strftime(ts, '%Y-%m-%dT%H:%M:%S') AS a, strftime(ts, '%I:%M %p') AS b, strftime(d, '%H:%M') AS c FROM moments;
SELECT id, strftime(ts, '%a %A %b %B %-d %j %%') AS v FROM moments;
SELECT id, strftime(ts, '%S.%f') AS a, strftime(ts, '%g') AS b FROM moments;
SELECT id, strftime(d, '%G-W%V-%u') AS a, strftime(d, '%U %W %w') AS b FROM moments;
SELECT id, strftime(ts, '%c | %x | %X') AS a, strftime(tz, '%H:%M%z %Z') AS b FROM moments;
SELECT strftime(DATE '2024-01-01', '%Q') AS v; -- error
SELECT strptime('29/02/2024', '%d/%m/%Y') AS a, strptime('2024-02-29 1:02 PM', '%Y-%m-%d %I:%M %p') AS b;
SELECT strptime('March 2024', '%B %Y') AS a, strptime('2024-01-01 00:00:01.5', '%Y-%m-%d %H:%M:%S.%f') AS b;
SELECT strptime('2024-01-01 12:00 +0200', '%Y-%m-%d %H:%M %z') AS v;
SELECT strptime('soon', '%Y') AS v; -- error
SELECT try_strptime('soon', '%Y-%m-%d') AS a, try_strptime('2024-01-02', '%Y-%m-%d') AS b;
SELECT date('2024-02-29') AS v;

-- Comparing
SELECT order_id FROM orders WHERE ordered_at >= '2024-03-01';
SELECT order_id FROM orders WHERE ordered_at BETWEEN '2024-01-01' AND '2024-01-10';
SELECT order_id FROM orders WHERE ordered_at < DATE '2023-12-01' OR shipped IN ('2024-01-01', '2024-01-02', '2024-01-03');
SELECT order_id FROM orders WHERE year(ordered_at) = 2024 AND month(ordered_at) = 2;
SELECT order_id FROM orders WHERE date_trunc('month', ordered_at) = DATE '2024-02-01';
SELECT id FROM moments WHERE ts::DATE = '2024-02-29';
SELECT id FROM moments WHERE d = ts;
SELECT id FROM moments WHERE d < TIMESTAMP '2024-02-29 12:00:00';
SELECT id FROM moments WHERE tz > '2024-01-01 00:00:00+01' AND t > '12:00';
SELECT id FROM eras WHERE d > DATE '2024-01-01' AND ts > TIMESTAMP '2024-01-01';
SELECT id FROM eras WHERE d < now() AND ts < now();
SELECT id, d, ts FROM eras ORDER BY d;
SELECT min(d) AS a, max(ts) AS b, min(tz) AS c, max(t) AS e FROM moments;
SELECT id, greatest(d, DATE '2024-01-01') AS a, coalesce(d, ts) AS b FROM moments;

-- The clock and time zones
SELECT now() > TIMESTAMP '2025-01-01' AS a, current_date - 1 < today() AS b, current_timestamp = now() AS c;
SELECT count(*) AS n FROM orders WHERE ordered_at < now() - INTERVAL '1 week' AND shipped < current_date - INTERVAL 30 DAY;
SELECT id, tz AT TIME ZONE 'America/New_York' AS v FROM moments;
SELECT id, ts AT TIME ZONE 'Europe/Oslo' AS v FROM moments;
SELECT id, tz AT TIME ZONE 'UTC' AS a, timezone('Asia/Kolkata', tz) AS b FROM moments;
