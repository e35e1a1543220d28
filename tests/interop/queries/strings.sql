-- Joining
SELECT id, s || '!' AS a, concat(s, '!') AS b, concat_ws('-', s, NULL, 'x') AS c FROM words;
SELECT 'n' || 1 AS a, 1 || 2 AS b, 'p' || 1.50 AS c, 'b' || true AS d;
SELECT id, 'd=' || d AS a, concat(d, '/', f, '/', n) AS b FROM numbers;
SELECT id, 'at ' || ts AS a, concat(d, ' ', tz) AS b FROM moments;
SELECT concat(NULL, NULL) AS a, concat_ws(NULL, 'a', 'b') AS b, concat_ws(', ', 1, 2.50) AS c;

-- Measuring and changing
SELECT id, length(s) AS a, len(s) AS b, char_length(s) AS c FROM words;
SELECT id, strlen(s) AS a, bit_length(s) AS b FROM words;
SELECT id, upper(s) AS a, lower(s) AS b FROM words;
SELECT lower('İSTANBUL ΟΔΟΣ') AS a, upper('ﬁn') AS b;
SELECT id, trim(s) AS a, ltrim(s) AS b, rtrim(s) AS c FROM words;
SELECT trim('xxhixx', 'x') AS a, ltrim('abcab', 'ba') AS b, rtrim('1.500', '0') AS c, trim(E'\tx\n') AS d;
SELECT trim(BOTH 'x' FROM 'xxhixx') AS a, trim(LEADING '0' FROM '007') AS b;
SELECT id, lpad(s, 8, '*') AS a, rpad(s, 8, 'ab') AS b FROM words;
SELECT lpad(id::VARCHAR, 3, '0') AS v FROM customers;
SELECT lpad('a', 3, '') AS v; -- error
SELECT id, reverse(s) AS a, repeat(s, 2) AS b, repeat(s, -1) AS c FROM words;
SELECT id, replace(s, 'l', 'L') AS a, replace(s, '', '-') AS b, translate(s, 'lo', '1') AS c FROM words;
SELECT id, ascii(s) AS v FROM words;
SELECT id, unicode(s) AS a, chr(id + 200) AS b FROM words;
SELECT strip_accents('Écluse Zürich') AS v; -- may refuse

-- Cutting
SELECT id, substring(s, 2, 3) AS a, substr(s, 3) AS b, substring(s FROM 2 FOR 2) AS c FROM words;
SELECT id, substring(s, 0, 3) AS v FROM words;
SELECT id, substring(s, -3) AS a, substring(s, -3, 2) AS b FROM words;
SELECT id, substring(s, 4, -2) AS v FROM words;
SELECT id, substring(s, 50, 2) AS a, substring(s, -50, 48) AS b, substring(s, NULL, 1) AS c FROM words;
SELECT id, left(s, 2) AS a, right(s, 2) AS b, left(s, -2) AS c, right(s, -2) AS d, left(s, 0) AS e FROM words;
SELECT id, s[1] AS a, s[-1] AS b, s[50] AS c FROM words;
SELECT id, s[2:4] AS a, s[:2] AS b, s[-3:] AS c FROM words;
SELECT id, split_part(s, ',', 2) AS a, split_part(s, ',', 9) AS b, split_part(s, ',', -1) AS c FROM words;
SELECT split_part('a,b', ',', 0) AS a, split_part('abc', '', 2) AS b;
SELECT id, split_part(email, '@', 2) AS domain FROM customers;
SELECT id, string_split(s, ',') AS a, str_split(s, ' ')[1] AS b FROM words;
SELECT string_split('abc', '') AS a, string_to_array('a b', ' ') AS b, split('a-b', '-') AS c;

-- Searching
SELECT id, position('l' IN s) AS a, strpos(s, 'duck') AS b, instr(s, '') AS c FROM words;
SELECT id, contains(s, 'll') AS a, starts_with(s, 'he') AS b, ends_with(s, 'e') AS c FROM words;
SELECT id, prefix(s, 'H') AS a, suffix(s, '%') AS b, s ^@ 'h' AS c FROM words;
SELECT id FROM words WHERE s LIKE 'h%';
SELECT id FROM words WHERE s ILIKE '%HELLO%' OR s ILIKE 'ZÜ%';
SELECT id FROM words WHERE s NOT LIKE '%l%';
SELECT id FROM words WHERE s LIKE '_ duck' OR s LIKE 'two_lines';
SELECT id FROM words WHERE s LIKE '%';
SELECT id FROM words WHERE s LIKE '%\%';
SELECT id FROM words WHERE s LIKE 'back\slash';
SELECT id FROM words WHERE s LIKE '%\_%' ESCAPE '\';
SELECT id FROM words WHERE s LIKE '%!%' ESCAPE '!';
SELECT id FROM words WHERE s SIMILAR TO '[a-z ]+';
SELECT id FROM words WHERE s SIMILAR TO 'h%';
SELECT id FROM words WHERE s GLOB '[hH]*'; -- may refuse
SELECT id, s ~ 'ell' AS a, s ~ '.ell.' AS b, s !~ '\d+' AS c FROM words;
SELECT id, regexp_matches(s, '\d+') AS a, regexp_matches(s, '^HELLO', 'i') AS b FROM words;
SELECT id, regexp_full_match(s, '\w+') AS v FROM words;
SELECT id, regexp_extract(s, '\d+') AS a, regexp_extract(s, '(\w+)-(\d+)', 2) AS b FROM words;
SELECT id, regexp_extract_all(s, '\d+') AS v FROM words;
SELECT id, regexp_replace(s, 'l', 'L') AS a, regexp_replace(s, '[aeiou]', '', 'g') AS b FROM words;
SELECT id, regexp_replace(s, '(\w+) (\w+)', '\2 \1') AS v FROM words;
SELECT regexp_replace('cost', 'cost', '$1 each') AS a, regexp_replace('ab', 'a', '[\0]') AS b;
SELECT id, regexp_split_to_array(s, '[ ,]+') AS v FROM words;
SELECT regexp_matches('a', '(') AS v; -- error

-- Comparing
SELECT s FROM words ORDER BY s;
SELECT min(name) AS a, max(name) AS b FROM customers;
SELECT 'a' < 'B' AS a, 'a' = 'a ' AS b, '' < ' ' AS c;
SELECT name FROM customers ORDER BY name COLLATE NOCASE; -- may refuse
SELECT id FROM words WHERE s COLLATE NOCASE = 'HELLO'; -- may refuse
SELECT levenshtein('kitten', 'sitting') AS a, levenshtein('Zürich', 'Zurich') AS b;
SELECT jaro_winkler_similarity('duck', 'dock') AS v; -- may refuse

-- Formatting and encoding
SELECT printf('%s has %d (%.2f) %05d', 'x', 3, 1.005::DOUBLE, 42) AS v;
SELECT format('{} of {}', 1, 'two') AS a, format('{:.1f} {:,}', 2.25::DOUBLE, 1234567) AS b;
SELECT id, md5(s) AS v FROM words;
SELECT sha256('lake') AS v;
SELECT to_hex(255) AS v;
SELECT hex('ab') AS a, to_base64('ab'::BLOB) AS b; -- may refuse
SELECT id, octet_length(raw) AS v FROM events;
SELECT encode('é') AS a, decode('ab'::BLOB) AS b;
SELECT id, key, raw FROM events ORDER BY key;
