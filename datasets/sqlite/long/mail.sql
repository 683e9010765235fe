-- Test: threads of messages, with upserts, a recursive query and a clean-up.
CREATE TABLE message (id INTEGER PRIMARY KEY, parent INTEGER, sender TEXT, subject TEXT, size INTEGER);
CREATE TABLE quota (sender TEXT PRIMARY KEY, used INTEGER);
CREATE INDEX replies ON message (parent);
CREATE INDEX sent ON message (sender, size);
WITH RECURSIVE step(k) AS (VALUES (1) UNION ALL SELECT k + 1 FROM step LIMIT 260000)
INSERT INTO message SELECT k, k / 3, printf('user%d@example.org', k * 211 % 9001), 'Re: topic ' || (k % 517), k * 97 % 20000 FROM step;
INSERT INTO quota SELECT sender, size FROM message WHERE true ON CONFLICT (sender) DO UPDATE SET used = used + excluded.used;
WITH RECURSIVE thread(id, depth) AS (VALUES (1, 0) UNION ALL SELECT message.id, depth + 1 FROM message JOIN thread ON parent = thread.id)
SELECT depth, count(*) FROM thread GROUP BY 1 ORDER BY 1 DESC LIMIT 3;
SELECT lower(substr(subject, 5)), count(*) FROM message JOIN quota USING (sender) WHERE used > 150000 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3;
DELETE FROM message WHERE subject LIKE '%1_' OR size < 4000;
SELECT count(DISTINCT sender), total(size) FROM message;
