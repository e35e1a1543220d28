-- Lists
SELECT * FROM events;
SELECT [1, 2, NULL] AS a, ['x'] AS b, [[1], []] AS c, [] AS d;
SELECT [1, 2.5] AS a, list_value(1, 2) AS b, ARRAY[1, 2] AS c;
SELECT [1, 'a'] AS v; -- error
SELECT id, scores[1] AS a, scores[-1] AS b, scores[0] AS c, scores[9] AS d, scores[id] AS e FROM events;
SELECT id, scores[2:3] AS a, scores[:2] AS b, scores[2:] AS c FROM events;
SELECT id, scores[-2:] AS a, scores[0:1] AS b, scores[3:1] AS c, scores[1:-2] AS d, scores[-9:9] AS e FROM events;
SELECT id, list_extract(tags, 2) AS a, list_slice(tags, 1, 2) AS b FROM events;
SELECT id, len(tags) AS a, length(scores) AS b, array_length(tags) AS c, len(tags) - 1 AS d FROM events;
SELECT id, list_contains(tags, 'red') AS a, array_contains(scores, 10) AS b, list_has(scores, NULL) AS c FROM events;
SELECT id, contains(tags, 'red') AS v FROM events;
SELECT id FROM events WHERE 'red' = ANY (tags);
SELECT id FROM events WHERE 'red' IN tags;
SELECT id, list_position(tags, 'green') AS v FROM events;
SELECT id, list_has_any(scores, [1, 10]) AS a, list_has_all(scores, [1, 2]) AS b FROM events;
SELECT id, list_sort(scores) AS a, list_reverse_sort(scores) AS b FROM events;
SELECT id, list_sort(scores, 'DESC') AS a, list_reverse(scores) AS b FROM events;
SELECT id, list_sort(list_distinct(tags)) AS v FROM events;
SELECT id, list_concat(scores, [0]) AS v FROM events;
SELECT id, scores || [0] AS v FROM events;
SELECT id, list_append(scores, 0) AS a, list_prepend(0, scores) AS b FROM events;
SELECT id, array_to_string(tags, '|') AS v FROM events;
SELECT id, list_min(scores) AS a, list_max(scores) AS b FROM events;
SELECT id, list_sum(scores) AS a, list_avg(scores) AS b FROM events;
SELECT id, list_aggregate(scores, 'sum') AS a, list_unique(tags) AS b FROM events;
SELECT id, list_transform(scores, lambda x: x * 2) AS a, list_filter(scores, lambda x: x > 1) AS b FROM events;
SELECT id, list_transform(scores, x -> x / 2) AS v FROM events;
SELECT id, [x + 1 FOR x IN scores IF x > 1] AS v FROM events;
SELECT flatten([[1, 2], [], [3]]) AS a, range(3) AS b, generate_series(1, 3) AS c, range(5, 0, -2) AS d;
SELECT [1, 2] = [1, 2] AS a, [1, 2] < [1, 3] AS b, [1] < [1, 0] AS c;
SELECT [1, NULL] = [1, NULL] AS v;
SELECT id FROM events ORDER BY scores;

-- Unnesting
SELECT id, unnest(tags) AS tag FROM events;
SELECT id, unnest(tags) AS tag, unnest([1, 2]) AS n FROM events;
SELECT id, tag FROM events, unnest(tags) AS t(tag);
SELECT e.id, t.score FROM events e CROSS JOIN unnest(e.scores) AS t(score) WHERE t.score > 1;
SELECT tag, count(*) AS n FROM (SELECT unnest(tags) AS tag FROM events) GROUP BY tag;
SELECT * FROM unnest([3, 1, NULL]) AS t(n);
SELECT * FROM unnest([3, 1]);
SELECT * FROM unnest(['a', 'b']) WITH ORDINALITY AS t(s, n);
SELECT unnest(string_split('a b c', ' ')) AS word;
SELECT unnest([[1, 2], [3]], recursive := true) AS v; -- may refuse

-- Structs
SELECT {'a': 1, 'B': 'x'} AS a, {n: NULL, deep: {m: 1.50}} AS b;
SELECT struct_pack(a := 1, b := 'x') AS v;
SELECT id, place.city AS a, place.geo.lat AS b, place['Zip'] AS c, (place).city AS d, e.place.city AS f FROM events e;
SELECT id, struct_extract(place, 'city') AS v FROM events;
SELECT {a: 1}.a AS a, [{n: 1}, {n: 2}][2].n AS b;
SELECT place.nope FROM events; -- error
SELECT id FROM events WHERE place.zip > 100 OR place.geo.lat < 0;
SELECT id, place IS NULL AS a, place.geo IS NULL AS b, place.geo.lat IS NULL AS c FROM events;
SELECT place.city, count(*) AS n FROM events GROUP BY place.city;
SELECT id, place.* FROM events;
SELECT id, unnest(place) FROM events;
SELECT {a: 1, b: 2} = {a: 1, b: 2} AS a, {a: 1, b: 2} < {a: 1, b: 3} AS b;
SELECT c FROM customers c;

-- Maps
SELECT MAP {'a': 1, 'b': NULL} AS a, MAP {1: [1.5]} AS b;
SELECT map(['a', 'b'], [1, 2]) AS v;
SELECT MAP {'a': 1, 'a': 2} AS v; -- error
SELECT id, attrs['a'] AS a, attrs['nope'] AS b FROM events;
SELECT id, map_keys(attrs) AS a, map_values(attrs) AS b, cardinality(attrs) AS c FROM events;
SELECT id, map_extract(attrs, 'b') AS a, element_at(attrs, 'a') AS b FROM events;
SELECT id, map_entries(attrs) AS v FROM events;
SELECT id, map_contains(attrs, 'a') AS v FROM events;
SELECT id FROM events WHERE attrs['c'] = 3;
