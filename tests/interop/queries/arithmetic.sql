-- Division
SELECT 7 / 2 AS a, -7 / 2 AS b, 6 / 3 AS c;
SELECT 7 // 2 AS a, -7 // 2 AS b, 7 // -2 AS c;
SELECT 7 % 3 AS a, -7 % 3 AS b, 7 % -3 AS c, mod(7, 3) AS d;
SELECT id, i / b AS v FROM numbers;
SELECT id, i // b AS v FROM numbers;
SELECT id, i % b AS v FROM numbers;
SELECT 1 / 0 AS a, -1 / 0 AS b, 0 / 0 AS c;
SELECT 1 // 0 AS a, 1 % 0 AS b;
SELECT 1.5 / 0 AS a, 1.5::DOUBLE / 0 AS b;
SELECT 1.5 % 0 AS a, 1.5::DOUBLE % 0 AS b;
SELECT 7.5 // 2 AS a, 7.5::DOUBLE // 2 AS b;
SELECT id, d % 2 AS a, n % 2 AS b FROM numbers;
SELECT id, i / nullif(b, 0) AS v FROM numbers;
SELECT id, f / 2 AS a, f * 2 AS b, f + d AS c FROM numbers;
SELECT id, f + i AS a, f * 1.5 AS b FROM numbers;
SELECT 2 + 7 // 2 * 3 AS a, 2 * 7 // 4 AS b, 10 - 6 / 4 AS c;

-- Literals and decimals
SELECT 0.1 + 0.2 AS a, 0.1 + 0.2 = 0.3 AS b, 0.1::DOUBLE + 0.2::DOUBLE = 0.3::DOUBLE AS c;
SELECT 1.50 AS a, .5 AS b, 100.0 AS c, -0.010 AS d;
SELECT 1e3 AS a, 1.5e-3 AS b, 2E2 AS c;
SELECT 1_000_000 AS a;
SELECT 9223372036854775807 AS a, 9223372036854775808 AS b, -9223372036854775808 AS c;
SELECT 123456789012345678901234567890 AS a;
SELECT 0.1234567890123456789012345678901234567890123 AS a;
SELECT 1.5 * 2.25 AS a, 1.5 + 2.25 AS b, 1.5 - 2 AS c, 1.50 * 2 AS d;
SELECT 1.0 / 3 AS a, 10.00 / 4.0 AS b;
SELECT id, n * n AS a, n + 1 AS b, n - 0.0001 AS c, -n AS e FROM numbers;
SELECT id, n / 3 AS a, n * d AS b FROM numbers;
SELECT order_id, amount * quantity AS a, amount * 1.25 AS b, amount * (1 - discount) AS c FROM orders;
SELECT order_id, 100.0 * quantity / 7 AS a, quantity * 100 / 7 AS b FROM orders;
SELECT id, coalesce(n, 0) AS a, coalesce(i, 0.5) AS b, coalesce(d, 1) AS c FROM numbers;
SELECT id, CASE WHEN i > 0 THEN 1 ELSE 0.25 END AS a, CASE WHEN i > 0 THEN n ELSE d END AS b FROM numbers;
SELECT id FROM numbers WHERE f = 0.1;
SELECT id FROM numbers WHERE d = 1234.5678;
SELECT id FROM numbers WHERE i > 6.5 AND n <> 2.5;
SELECT id FROM numbers WHERE b = 9007199254740992;
SELECT id FROM numbers WHERE b = 9007199254740992::DOUBLE;
SELECT id FROM numbers WHERE t < 1000 AND u > -1;

-- Overflow is an error, never a wrap
SELECT 2147483647 + 1 AS v; -- error
SELECT 100000 * 100000 AS v; -- error
SELECT 2147483648 + 1 AS a, 100000::BIGINT * 100000 AS b;
SELECT 9223372036854775807 + 1 AS v; -- error
SELECT i + 1 AS v FROM extremes; -- error
SELECT i - 1 AS v FROM extremes; -- error
SELECT b * 2 AS v FROM extremes; -- error
SELECT t + t AS v FROM extremes; -- error
SELECT t + 1 AS v FROM extremes; -- error
SELECT id, t + 1000 AS v FROM extremes;
SELECT -i AS v FROM extremes; -- error
SELECT abs(b) AS v FROM extremes; -- error
SELECT b // -1 AS v FROM extremes; -- error
SELECT ub + ub AS v FROM extremes; -- error
SELECT u - 1 AS v FROM numbers; -- error
SELECT wide + wide AS v FROM extremes; -- error
SELECT wide * 10 AS v FROM extremes; -- error
SELECT id, i::BIGINT + 1 AS a, b::HUGEINT * 2 AS c FROM extremes;
SELECT id, ub + b AS a, ub > b AS c FROM extremes;
SELECT id, h + 1 AS a, h // 2 AS b, h / 2 AS c FROM extremes;
SELECT id, u + t AS v FROM numbers;
SELECT id, CASE WHEN i < 2147483647 THEN i + 1 END AS v FROM extremes;
SELECT 1e308 * 10 AS v;

-- Rounding
SELECT round(2.5) AS a, round(-2.5) AS b, round(3.5) AS c, round(0.125, 2) AS d;
SELECT id, round(d) AS a, round(d, 2) AS b, round(d, -2) AS c FROM numbers;
SELECT id, round(n) AS a, round(n, 2) AS b, round(n, 5) AS c FROM numbers;
SELECT id, round(n, -1) AS v FROM numbers;
SELECT id, round(i) AS a, round(i, -2) AS b, round(b, 1) AS c FROM numbers;
SELECT id, round(f, 1) AS v FROM numbers;
SELECT id, floor(d) AS a, ceil(d) AS b, ceiling(d) AS c, trunc(d) AS e FROM numbers;
SELECT id, floor(n) AS a, ceil(n) AS b, trunc(n) AS c FROM numbers;
SELECT id, floor(i) AS a, ceil(i) AS b, trunc(i) AS c FROM numbers;
SELECT id, floor(i / 2) AS v FROM numbers;
SELECT id, round_even(d, 0) AS v FROM numbers; -- may refuse
SELECT id, abs(i) AS a, abs(d) AS b, abs(n) AS c FROM numbers;
SELECT id, sign(i) AS a, sign(d) AS b, sign(n) AS c FROM numbers;

-- Functions
SELECT 2 ^ 10 AS a, 2 ^ 0.5 AS b;
SELECT 2 ** 3 AS v;
SELECT -2 ^ 2 AS a, 2 * 3 ^ 2 AS b, 2 ^ 3 ^ 2 AS c;
SELECT pow(2, 10) AS a, power(2, -1) AS b, pow(1.5, 2) AS c, pow(10, 20) AS d;
SELECT log(100) AS a, log10(1000) AS b, log2(8) AS c, ln(10) AS d, log(2, 32) AS e;
SELECT ln(0) AS v; -- error
SELECT log(i) AS v FROM numbers; -- error
SELECT sqrt(-1) AS v; -- error
SELECT id, CASE WHEN i > 0 THEN ln(i) END AS v FROM numbers;
SELECT sqrt(2) AS a, sqrt(16) AS b, cbrt(27) AS c, exp(1) AS d, sqrt(2.25) AS e;
SELECT pi() AS a, sin(1) AS b, cos(0) AS c, atan2(1, 2) AS d, degrees(1) AS e, radians(180) AS f;
SELECT acos(2) AS v; -- error
SELECT gcd(12, 18) AS a, lcm(4, 6) AS b, factorial(5) AS c;
SELECT id, greatest(i, b) AS a, least(i, b, 3) AS c, greatest(i, NULL) AS e FROM numbers;
SELECT greatest(1, 2.5) AS a, least('b', 'a') AS b;
SELECT 12 & 10 AS a, 12 | 3 AS b, 1 << 4 AS c, 256 >> 2 AS d;
SELECT xor(12, 10) AS a, ~5 AS b, bit_count(7) AS c; -- may refuse
SELECT 1 << 40 AS v; -- error
SELECT true + 1 AS v; -- error
SELECT random() BETWEEN 0 AND 1 AS v;
