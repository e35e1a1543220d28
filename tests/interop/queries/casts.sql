-- To integers: rounded, and refused when out of range
SELECT 2.5::INTEGER AS a, 3.5::INTEGER AS b, (-2.5)::INTEGER AS c, 2.49::INTEGER AS d;
SELECT id, d::INTEGER AS a, f::BIGINT AS b FROM numbers;
SELECT id, CAST(n AS INTEGER) AS v FROM numbers;
SELECT (7 / 2)::INTEGER AS a, (5 / 2)::INTEGER AS b;
SELECT '42'::INTEGER AS a, ' 42 '::INTEGER AS b, '+7'::INTEGER AS c;
SELECT '2.5'::INTEGER AS a, '1e3'::INTEGER AS b;
SELECT '0x1F'::INTEGER AS a, '1_000'::INTEGER AS b;
SELECT 'abc'::INTEGER AS v; -- error
SELECT ''::INTEGER AS v; -- error
SELECT 300::TINYINT AS v; -- error
SELECT (-1)::UINTEGER AS v; -- error
SELECT b::INTEGER AS v FROM extremes; -- error
SELECT x::INTEGER AS v FROM floats WHERE id = 1; -- error
SELECT id, TRY_CAST(s AS INTEGER) AS v FROM words;
SELECT id, TRY_CAST(x AS INTEGER) AS v FROM floats;
SELECT id, TRY_CAST(i AS TINYINT) AS v FROM numbers;
SELECT TRY_CAST('2.7' AS INTEGER) AS a, TRY_CAST(' 1 ' AS BIGINT) AS b, TRY_CAST('1,000' AS INTEGER) AS c;
SELECT true::INTEGER AS a, 2::BOOLEAN AS b, 0::BOOLEAN AS c;
SELECT 1::INT8 AS a, 300::INT8 AS b, 2::INT4 AS c, 3::INT2 AS d, 5000000000::INT64 AS e;
SELECT 4::LONG AS a, 5::SHORT AS b, 200::UINT8 AS c;

-- To decimals and floats
SELECT 1.005::DECIMAL(4,2) AS a, (-1.005)::DECIMAL(4,2) AS b, '1.005'::DECIMAL(4,2) AS c;
SELECT id, d::DECIMAL(10,2) AS a, n::DECIMAL(10,1) AS b, i::DECIMAL(10,2) AS c FROM numbers;
SELECT 1.23456::DECIMAL AS a, 1.5::NUMERIC AS b, 1.5::DECIMAL(5) AS c;
SELECT 1000::DECIMAL(4,2) AS v; -- error
SELECT 99.995::DOUBLE::DECIMAL(3,1) AS v; -- error
SELECT 0.1::FLOAT AS a, 0.1::REAL AS b, 0.1::DOUBLE AS c, 0.1::FLOAT8 AS d, 0.1::FLOAT::DOUBLE AS e;
SELECT '1.5'::DOUBLE AS a, 'inf'::DOUBLE AS b, '-Infinity'::DOUBLE AS c, 'NaN'::DOUBLE AS d, ' 2 '::DOUBLE AS e;
SELECT 1e300::FLOAT AS v; -- error
SELECT id, b::DOUBLE AS a, n::DOUBLE AS c FROM numbers;

-- To text
SELECT id, i::VARCHAR AS a, n::VARCHAR AS b, u::TEXT AS c, b::STRING AS e FROM numbers;
SELECT id, d::VARCHAR AS a, f::VARCHAR AS b FROM numbers;
SELECT id, x::VARCHAR AS v FROM floats WHERE id <> 2;
SELECT 1e15::VARCHAR AS a, 1e16::VARCHAR AS b, 1e-4::VARCHAR AS c, 1e-5::VARCHAR AS d, (1 / 3)::VARCHAR AS e;
SELECT true::VARCHAR AS a, NULL::VARCHAR AS b, 0.50::VARCHAR AS c;
SELECT id, d::VARCHAR AS a, ts::VARCHAR AS b, t::VARCHAR AS c FROM moments;
SELECT id, tz::VARCHAR AS v FROM moments;
SELECT id, span::VARCHAR AS v FROM moments;
SELECT id, d::VARCHAR AS a, ts::VARCHAR AS b FROM eras;
SELECT id, tags::VARCHAR AS a, scores::VARCHAR AS b FROM events;
SELECT id, place::VARCHAR AS a, attrs::VARCHAR AS b FROM events;
SELECT id, key::VARCHAR AS a, raw::VARCHAR AS b, payload::VARCHAR AS c FROM events;
SELECT 'abcdef'::VARCHAR(3) AS a, 'ab'::CHAR(5) AS b;

-- From text
SELECT 'true'::BOOLEAN AS a, 'F'::BOOLEAN AS b, '1'::BOOLEAN AS c, 'yes'::BOOL AS d;
SELECT TRY_CAST('on' AS BOOLEAN) AS a, TRY_CAST('maybe' AS BOOLEAN) AS b, TRY_CAST('tr' AS BOOLEAN) AS c;
SELECT '2024-02-29'::DATE AS a, '2024-2-9'::DATE AS b, '2024-02-29 13:00:00'::DATE AS c;
SELECT '2024/02/29'::DATE AS v;
SELECT '2023-02-29'::DATE AS v; -- error
SELECT TRY_CAST('2023-02-30' AS DATE) AS a, TRY_CAST('20240229' AS DATE) AS b, TRY_CAST('soon' AS TIMESTAMP) AS c;
SELECT '2024-02-29'::TIMESTAMP AS a, '2024-02-29T01:02:03'::TIMESTAMP AS b, '2024-02-29 01:02'::DATETIME AS c;
SELECT '2024-02-29 01:02:03.123456789'::TIMESTAMP AS a, '2024-02-29 01:02:03.123456789'::TIMESTAMP_NS AS b;
SELECT '2024-02-29 01:02:03+02'::TIMESTAMPTZ AS a, '2024-02-29T01:02:03Z'::TIMESTAMP WITH TIME ZONE AS b;
SELECT '2024-02-29 01:02:03+02'::TIMESTAMP AS v;
SELECT '9999-12-31'::TIMESTAMP AS a, TIMESTAMP '1500-01-01 00:00:00' AS b;
SELECT 'infinity'::DATE AS a, '-infinity'::TIMESTAMP AS b;
SELECT '13:45'::TIME AS a, TIME '01:02:03.25' AS b;
SELECT '1 day 2 hours'::INTERVAL AS a, '01:30:00'::INTERVAL AS b;
SELECT '80112233-4455-4677-8899-AABBCCDDEEFF'::UUID AS v;
SELECT 'not a uuid'::UUID AS v; -- error
SELECT 'a\x00b'::BLOB AS v;
SELECT '[1, 2, NULL]'::INTEGER[] AS v;
SELECT [1.5, 2.5]::INTEGER[] AS a, [1, 2]::VARCHAR[] AS b;
SELECT {a: 1, b: 2.5}::STRUCT(b INTEGER, a VARCHAR) AS v;

-- Between times
SELECT id, ts::DATE AS a, ts::TIME AS b, d::TIMESTAMP AS c FROM moments;
SELECT id, tz::DATE AS a, tz::TIMESTAMP AS b, ts::TIMESTAMPTZ AS c FROM moments;
SELECT id, ts::TIMESTAMP_S AS a, ts::TIMESTAMP_MS AS b FROM moments;
SELECT id, d::TIMESTAMP AS a, ts::DATE AS b FROM eras;
SELECT d::INTEGER AS v FROM moments; -- error
SELECT ts::BIGINT AS v FROM moments; -- error
SELECT 20240229::DATE AS v; -- error

-- Implicit: a string literal takes the other side's type, a string column does not
SELECT id FROM numbers WHERE i = '7';
SELECT id FROM numbers WHERE i > '10';
SELECT id FROM numbers WHERE n IN ('2.5', '0');
SELECT id FROM numbers WHERE i BETWEEN '2' AND '100';
SELECT id FROM numbers WHERE i = 'seven'; -- error
SELECT id FROM words WHERE s = 42; -- error
SELECT id FROM words WHERE s > 5; -- error
SELECT 1 = '01' AS a, '10' > 9 AS b, '10' > '9' AS c;
SELECT s + 1 AS v FROM words; -- error
SELECT length(i) AS v FROM numbers; -- error
SELECT id FROM numbers WHERE i LIKE '7%'; -- error
SELECT coalesce(i, 'none') AS v FROM numbers; -- error
SELECT id, coalesce(i, '0') AS v FROM numbers;
SELECT CASE WHEN i > 0 THEN i ELSE 'negative' END AS v FROM numbers; -- error
SELECT id FROM customers WHERE vip = 'true';
SELECT id FROM customers WHERE vip = 1;
SELECT id FROM numbers WHERE i;
SELECT id FROM events WHERE key = '80112233-4455-4677-8899-AABBCCDDEEFF';
SELECT typeof(1) AS a, typeof(3000000000) AS b, typeof(1.50) AS c, typeof(1e0) AS d, typeof('x') AS e;
SELECT typeof(amount) AS a, typeof(ordered_at) AS b, typeof(quantity + 1) AS c FROM orders LIMIT 1;
