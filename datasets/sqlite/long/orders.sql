-- Training: bulk inserts, indexes, joins and grouping.
CREATE TABLE buyer (id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE line (id INTEGER PRIMARY KEY, buyer INTEGER, article TEXT, price REAL, count INTEGER);
CREATE INDEX line_by_buyer ON line (buyer);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 8000)
INSERT INTO buyer SELECT i, 'buyer ' || (i * 37 % 8000), i % 40 FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 120000)
INSERT INTO line SELECT i, i * 7919 % 8000 + 1, printf('A-%04d', i * 31 % 3000), i % 977 / 10.0, i % 5 + 1 FROM n;
CREATE INDEX line_by_article ON line (article, price);
SELECT region, count(*), round(sum(price * count)) FROM buyer JOIN line ON line.buyer = buyer.id GROUP BY 1 ORDER BY 3 LIMIT 3;
SELECT article, count(DISTINCT buyer) FROM line WHERE article LIKE 'A-1%' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3;
SELECT count(*) FROM buyer WHERE EXISTS (SELECT 1 FROM line WHERE buyer = buyer.id AND price > 95);
SELECT name FROM buyer JOIN line ON line.buyer = buyer.id ORDER BY price DESC, name LIMIT 3 OFFSET 20000;
