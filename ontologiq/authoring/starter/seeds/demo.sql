DROP TABLE IF EXISTS rides;
DROP TABLE IF EXISTS riders;

CREATE TABLE riders (rider_id INTEGER PRIMARY KEY, full_name TEXT, city TEXT, phone TEXT);
INSERT INTO riders VALUES
  (1, 'Noor Haddad', 'Utrecht', '555-0101'),
  (2, 'Tomas Berg', 'Ghent', '555-0102');

CREATE TABLE rides (
  ride_id INTEGER PRIMARY KEY, rider_id INTEGER, started_at TIMESTAMP, returned_at TIMESTAMP,
  fare DECIMAL(8, 2), refunded DECIMAL(8, 2)
);
INSERT INTO rides VALUES
  (1, 1, '2025-05-02 08:10:00', '2025-05-02 08:34:00', 3.60, 0),
  (2, 1, '2025-05-09 17:00:00', '2025-05-09 19:15:00', 18.00, 2.50),
  (3, 2, '2025-05-11 21:40:00', NULL, 40.00, 0),
  (4, 2, CURRENT_TIMESTAMP, NULL, 1.00, 0);
