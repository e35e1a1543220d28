SELECT id, payload FROM events;
SELECT id, payload -> 'user' AS a, payload ->> 'user' AS b FROM events;
SELECT id, payload -> 'user' ->> 'name' AS a, payload -> 'user' -> 'name' AS b FROM events;
SELECT id, payload ->> '$.user.id' AS a, payload ->> '$.items[0]' AS b, payload ->> '$.items[#-1]' AS c FROM events;
SELECT id, payload -> 0 AS a, payload -> 0 ->> 'k' AS b, payload ->> 1 AS c, payload -> 2 AS d, payload ->> 2 AS e FROM events;
SELECT id, payload ->> 'price' AS a, payload ->> 'ok' AS b, payload ->> 'nope' AS c FROM events;
SELECT id, payload ->> 'a b' AS a, payload ->> '$."a b"' AS b FROM events;
SELECT id, json_extract(payload, '$.items') AS a, json_extract(payload, '$.user.name') AS b FROM events;
SELECT id, json_extract_string(payload, '$.user.name') AS a, json_extract_string(payload, '/user/id') AS b FROM events;
SELECT id, json_extract(payload, '$.items[*]') AS v FROM events;
SELECT id, json_extract_string(payload, ['$.ok', '$.price']) AS v FROM events;
SELECT id, (payload ->> '$.user.id')::INTEGER + 1 AS a, CAST(payload ->> 'price' AS DOUBLE) AS b FROM events;
SELECT id, (payload -> 'user' -> 'id')::INTEGER AS a, (payload -> 'ok')::BOOLEAN AS b FROM events;
SELECT id FROM events WHERE (payload ->> 'ok') = 'true';
SELECT payload ->> 'ok' AS ok, count(*) AS n FROM events GROUP BY ALL;
SELECT id, payload.user.name AS v FROM events;
SELECT id, payload['user'] AS v FROM events;
SELECT id, json_array_length(payload) AS a, json_array_length(payload, '$.items') AS b FROM events;
SELECT id, json_type(payload) AS a, json_type(payload, '$.price') AS b, json_type(payload, '$.user.id') AS c FROM events;
SELECT id, json_keys(payload) AS v FROM events;
SELECT id, json_exists(payload, '$.user') AS v FROM events;
SELECT json_valid('{"a": 1}') AS a, json_valid('{a}') AS b, json_valid(NULL) AS c;
SELECT '{"a": {"b": [10, 20]}}'::JSON -> 'a' -> 'b' ->> 1 AS v;
SELECT '{"b": 1,  "a": 2}'::JSON AS a, json('{"b": 1,  "a": 2}') AS b;
SELECT '{broken'::JSON AS v; -- error
SELECT json_extract('{broken', '$.a') AS v; -- error
SELECT id, to_json(tags) AS a, to_json(place) AS b, to_json(attrs) AS c FROM events;
SELECT json_object('id', id, 'name', name) AS a, json_array(id, vip) AS b FROM customers;
SELECT id, (payload -> 'items')::INTEGER[] AS v FROM events;
SELECT key, value FROM json_each('{"a": 1, "b": [2]}'); -- may refuse
