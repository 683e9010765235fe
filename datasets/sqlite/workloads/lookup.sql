-- Point queries on a file.
SELECT * FROM customer WHERE name = 'customer 042';
SELECT day, amount FROM sale WHERE customer IN (7, 8) AND day BETWEEN '2024-03-01' AND '2024-09-01' ORDER BY day DESC LIMIT 5;
