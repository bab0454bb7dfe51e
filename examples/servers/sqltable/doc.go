// Package sqltable shows properties.TestStore on the real clock, for a SQL table
// whose expired rows a janitor deletes. The database is an embedded SQLite.
package sqltable
