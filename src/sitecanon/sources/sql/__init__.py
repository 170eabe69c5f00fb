"""SQLite, PostgreSQL and MySQL. `worker` reads whole sources for a build, and `lookup.sql` looks up single rows."""
