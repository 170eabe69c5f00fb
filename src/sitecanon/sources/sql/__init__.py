"""SQLite, PostgreSQL and MySQL. `worker` reads whole sources for a build, and `probing` looks up single rows."""
