-- Test: a timetable, with connections found by joining it to itself.
CREATE TABLE flight (id INTEGER PRIMARY KEY, origin TEXT, goal TEXT, leaves INTEGER, minutes INTEGER, fare REAL);
WITH RECURSIVE step(k) AS (VALUES (1) UNION ALL SELECT k + 1 FROM step LIMIT 160000)
INSERT INTO flight SELECT k, 'P' || (k * 17 % 2003), 'P' || (k * k % 1999), k * 53 % 1440, 40 + k % 300, 20 + k % 811 / 4.0 FROM step;
CREATE INDEX departures ON flight (origin, leaves);
SELECT a.origin, count(*), round(min(a.fare + b.fare)) FROM flight a JOIN flight b
  ON b.origin = a.goal AND b.leaves BETWEEN a.leaves + a.minutes + 30 AND a.leaves + a.minutes + 120
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3;
UPDATE flight SET leaves = (leaves + 15) % 1440, fare = fare * 1.1 WHERE minutes > 200;
SELECT goal, round(avg(fare), 2) FROM flight GROUP BY goal HAVING count(*) > 50 ORDER BY 2, 1 LIMIT 3;
SELECT count(*) FROM flight WHERE goal IN (SELECT origin FROM flight WHERE leaves < 10);
