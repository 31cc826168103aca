/* The use of SQLite that reading and writing a .volworld have in common. */
#pragma once

#include <sqlite3.h>
#include <vol/error.h>

/* Sets the error from the database's last one, and returns false. */
bool vol_database_fail(sqlite3 *database, GError **error);

/* `path` is absolute; `system` is one of SQLite's file systems, or NULL. */
sqlite3 *vol_database_open(const char *path, int flags, const char *system, GError **error);

bool vol_database_run(sqlite3 *database, const char *statements, GError **error);
sqlite3_stmt *vol_database_prepare(sqlite3 *database, const char *statement, GError **error);

/* A query, stepped to its first row. Fails if there is none. */
sqlite3_stmt *vol_database_ask(sqlite3 *database, const char *query, GError **error);

/* Takes back what a writer that was killed left half done. */
void vol_database_recover(const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)
