-- Joins, grouping and subqueries.
SELECT town, count(DISTINCT customer.id), round(avg(amount), 2), max(day)
FROM customer JOIN sale ON sale.customer = customer.id GROUP BY town HAVING sum(amount) > 100 ORDER BY 3;
SELECT name FROM customer WHERE name LIKE '%7' AND NOT EXISTS (SELECT 1 FROM sale WHERE customer = customer.id AND amount > 96)
UNION SELECT upper(town) FROM customer;
