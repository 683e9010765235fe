-- Test workload: window functions and an outer join on a file.
WITH monthly AS (SELECT strftime('%m', day) AS month, customer, total(amount) AS spent FROM sale GROUP BY 1, 2)
SELECT month, coalesce(name, 'unknown'), spent FROM (
  SELECT *, rank() OVER (PARTITION BY month ORDER BY spent DESC) AS place FROM monthly
) LEFT JOIN customer ON customer.id = customer WHERE place = 1 ORDER BY month, name;
