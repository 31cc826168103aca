#include "world/volworld/database.h"

#include "core/base.h"

#include <errno.h>

enum { PATIENCE_MS = 10000, LONGEST_VALUE = 1 << 26 };

bool vol_database_fail(sqlite3 *database, GError **error) {
  int cause = errno; /* SQLite does not keep that of a failed commit */
  const char *message = sqlite3_errmsg(database);

  switch (sqlite3_errcode(database)) {
  case SQLITE_IOERR:
  case SQLITE_CANTOPEN:
    return vol_fail(error, VOL_ERROR_IO, _("Cannot use the world's file: %s"),
                    g_strerror(sqlite3_system_errno(database) ?: cause));
  case SQLITE_ERROR:
  case SQLITE_CORRUPT:
  case SQLITE_NOTADB:
  case SQLITE_TOOBIG:
  case SQLITE_DONE:
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is truncated or corrupt%s%s"), ": ",
                    message);
  default:
    return vol_fail(error, VOL_ERROR_IO, _("Cannot use the world's file: %s"), message);
  }
}

/* A file may come from anyone, so it gets no say through views, triggers or modules. */
sqlite3 *vol_database_open(const char *path, int flags, const char *system, GError **error) {
  g_autoptr(sqlite3) database = NULL;

  if (sqlite3_open_v2(path, &database, flags, system) != SQLITE_OK) {
    vol_database_fail(database, error);
    return NULL;
  }
  sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
  sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
  sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
  sqlite3_drop_modules(database, NULL);
  sqlite3_limit(database, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
  sqlite3_busy_timeout(database, PATIENCE_MS);
  return g_steal_pointer(&database);
}

bool vol_database_run(sqlite3 *database, const char *statements, GError **error) {
  return sqlite3_exec(database, statements, NULL, NULL, NULL) == SQLITE_OK ||
         vol_database_fail(database, error);
}

sqlite3_stmt *vol_database_prepare(sqlite3 *database, const char *statement, GError **error) {
  sqlite3_stmt *prepared = NULL;

  if (sqlite3_prepare_v2(database, statement, -1, &prepared, NULL) != SQLITE_OK)
    vol_database_fail(database, error);
  return prepared;
}

sqlite3_stmt *vol_database_ask(sqlite3 *database, const char *query, GError **error) {
  g_autoptr(sqlite3_stmt) row = vol_database_prepare(database, query, error);

  if (row && sqlite3_step(row) != SQLITE_ROW) {
    vol_database_fail(database, error);
    return NULL;
  }
  return g_steal_pointer(&row);
}

/* SQLite rolls its journal back at the first read of a connection that may write. */
void vol_database_recover(const char *path) {
  g_autoptr(sqlite3) database = vol_database_open(path, SQLITE_OPEN_READWRITE, NULL, NULL);

  if (database)
    vol_database_run(database, "PRAGMA schema_version", NULL);
}
