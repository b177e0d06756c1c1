-- The database and its four roles. Run once with psql 15 or later, as a superuser, with the four
-- passwords in the environment. `secondkey database grant` then gives the roles their rights.
\set ON_ERROR_STOP on
\getenv owner OWNER_PASSWORD
\getenv gateway GATEWAY_PASSWORD
\getenv console CONSOLE_PASSWORD
\getenv worker WORKER_PASSWORD

CREATE ROLE secondkey_owner LOGIN PASSWORD :'owner';
CREATE ROLE secondkey_gateway LOGIN PASSWORD :'gateway';
CREATE ROLE secondkey_console LOGIN PASSWORD :'console';
CREATE ROLE secondkey_worker LOGIN PASSWORD :'worker';

CREATE DATABASE secondkey OWNER secondkey_owner;
REVOKE ALL ON DATABASE secondkey FROM PUBLIC;
GRANT CONNECT ON DATABASE secondkey TO secondkey_gateway, secondkey_console, secondkey_worker;

-- A machine that vanishes in the middle of a transaction would keep its locks, and hold up sealing.
ALTER DATABASE secondkey SET idle_in_transaction_session_timeout = '60s';
ALTER ROLE secondkey_owner SET idle_in_transaction_session_timeout = 0;
