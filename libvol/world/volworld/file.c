/* Each save counts up the file's revision, and marks its rows with it. A reader that meets a row
 * from after its opening takes the copy that it set aside, or else knows of another writer. */
#include "world/volworld/file.h"

#include "core/base.h"
#include "core/file.h"
#include "io/output.h"
#include "world/box.h"
#include "world/volworld/database.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  APPLICATION_ID = 0x566F6C57, /* "VolW" */
  APPLICATION_ID_OFFSET = 68,
  VERSION = 1,
};

struct VolWorldFile {
  char *path;
  struct stat identity;
  char *settings;
  int64_t first_revision;

  GMutex lock; /* guards the rest */
  sqlite3 *database;
  sqlite3_stmt *select;
  GHashTable *originals; /* of the regions saved since: their packed blocks, or NULL */
  int64_t revision;
  VolWorldChange *state;
};

struct VolWorldDraft {
  sqlite3 *database;
  sqlite3_stmt *insert;
};

static const char schema[] =
  "CREATE TABLE world (revision INTEGER, settings TEXT);"
  "CREATE TABLE regions (x INTEGER, y INTEGER, z INTEGER, revision INTEGER, blocks BLOB,"
  " PRIMARY KEY (x, y, z));"
  "INSERT INTO world VALUES (0, NULL)";
static const char select_region[] =
  "SELECT revision, blocks FROM regions WHERE x = ? AND y = ? AND z = ?";
static const char insert_region[] = "INSERT OR REPLACE INTO regions VALUES (?, ?, ?, ?, ?)";

bool vol_world_file_has_signature(const uint8_t *head) {
  return g_str_has_prefix((const char *)head, "SQLite format 3") &&
         memcmp(head + APPLICATION_ID_OFFSET, &(uint32_t){GUINT32_TO_BE(APPLICATION_ID)}, 4) == 0;
}

static bool fail_changed(GError **error) {
  return vol_fail(error, VOL_ERROR_IO,
                  _("The world was saved by another writer since it was opened; open it again"));
}

static bool check_version(sqlite3 *database, GError **error) {
  g_autoptr(sqlite3_stmt) kind = vol_database_ask(database, "PRAGMA application_id", error);
  g_autoptr(sqlite3_stmt) version =
    kind ? vol_database_ask(database, "PRAGMA user_version", error) : NULL;

  if (!version)
    return false;
  if (sqlite3_column_int(kind, 0) != APPLICATION_ID)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is not a world"));
  return sqlite3_column_int(version, 0) == VERSION ||
         vol_fail(error, VOL_ERROR_FORMAT,
                  _("The world is of version %d, and this Volscope reads version %d"),
                  sqlite3_column_int(version, 0), VERSION);
}

static bool fail_corrupt(GError **error, const char *reason) {
  return vol_fail(error, VOL_ERROR_FORMAT, _("The file is truncated or corrupt%s%s"), ": ", reason);
}

/* A computed column could cost any time or memory, and without its key each region is a search. */
static bool check_tables(sqlite3 *database, GError **error) {
  g_autoptr(sqlite3_stmt) row = vol_database_ask(
    database,
    "SELECT group_concat(name || pk) = 'revision0,settings0,x1,y2,z3,revision0,blocks0'"
    " AND sum(hidden) = 0 FROM (SELECT * FROM pragma_table_xinfo('world')"
    " UNION ALL SELECT * FROM pragma_table_xinfo('regions'))",
    error);

  return row && (sqlite3_column_int(row, 0) ||
                 fail_corrupt(error, _("its tables are not those of a world")));
}

/* The connection only reads, so that it never rolls back the journal of a file that has taken the
 * place of its own. */
static bool connect_to(VolWorldFile *file, GError **error) {
  vol_database_recover(file->path);
  file->database = vol_database_open(file->path, SQLITE_OPEN_READONLY, NULL, error);
  if (!file->database || !check_version(file->database, error) ||
      !check_tables(file->database, error))
    return false;

  g_autoptr(sqlite3_stmt) row =
    vol_database_ask(file->database, "SELECT revision, settings FROM world", error);

  if (!row)
    return false;
  file->revision = file->first_revision = sqlite3_column_int(row, 0);
  file->settings = g_strdup((const char *)sqlite3_column_text(row, 1));
  file->select = vol_database_prepare(file->database, select_region, error);
  return file->select != NULL;
}

VolWorldFile *vol_world_file_open(const char *path, VolWorldChange *state, GError **error) {
  g_autoptr(VolWorldFile) file = g_atomic_rc_box_new0(VolWorldFile);

  g_mutex_init(&file->lock);
  file->originals = vol_places_new((GDestroyNotify)g_bytes_unref);
  file->state = vol_world_change_ref(state);
  file->path = realpath(path, NULL);
  if (!file->path || stat(file->path, &file->identity) != 0) {
    vol_fail_errno(error, _("Cannot open"));
    return NULL;
  }
  return connect_to(file, error) ? g_steal_pointer(&file) : NULL;
}

VolWorldFile *vol_world_file_ref(VolWorldFile *file) {
  return file ? g_atomic_rc_box_acquire(file) : NULL;
}

static void clear_file(void *data) {
  VolWorldFile *file = data;

  sqlite3_finalize(file->select);
  sqlite3_close_v2(file->database);
  g_hash_table_unref(file->originals);
  vol_world_change_unref(file->state);
  g_mutex_clear(&file->lock);
  g_free(file->settings);
  free(file->path);
}

void vol_world_file_unref(VolWorldFile *file) {
  if (file)
    g_atomic_rc_box_release_full(file, clear_file);
}

const char *vol_world_file_get_path(const VolWorldFile *file) {
  return file->path;
}

const char *vol_world_file_get_settings(const VolWorldFile *file) {
  return file->settings;
}

VolWorldChange *vol_world_file_dup_state(VolWorldFile *file) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&file->lock);

  return vol_world_change_ref(file->state);
}

bool vol_world_file_is_at(const VolWorldFile *file, const char *path) {
  struct stat named;

  return stat(path, &named) == 0 && named.st_dev == file->identity.st_dev &&
         named.st_ino == file->identity.st_ino;
}

static void bind_corner(sqlite3_stmt *statement, const int64_t corner[3]) {
  for (int axis = 0; axis < 3; axis++)
    sqlite3_bind_int64(statement, axis + 1, corner[axis] / VOL_REGION_SIZE);
}

/* Call it with the lock. */
static bool fetch(VolWorldFile *file, const int64_t corner[3], GBytes **packed, GError **error) {
  if (g_hash_table_lookup_extended(file->originals, corner, NULL, (void **)packed)) {
    *packed = *packed ? g_bytes_ref(*packed) : NULL;
    return true;
  }

  /* Once another file has its name, one endless transaction keeps that one's journal unseen. */
  if (sqlite3_get_autocommit(file->database) && !vol_world_file_is_at(file, file->path))
    vol_database_run(file->database, "BEGIN", NULL);
  bind_corner(file->select, corner);

  int result = sqlite3_step(file->select);
  bool ok = result == SQLITE_ROW
              ? sqlite3_column_int64(file->select, 0) <= file->first_revision || fail_changed(error)
              : result == SQLITE_DONE || vol_database_fail(file->database, error);

  if (ok && result == SQLITE_ROW) {
    const void *bytes = sqlite3_column_blob(file->select, 1);

    *packed = g_bytes_new(bytes, sqlite3_column_bytes(file->select, 1));
  }
  sqlite3_reset(file->select);
  return ok;
}

bool vol_world_file_fetch(VolWorldFile *file, const int64_t corner[3], GBytes **packed,
                          GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&file->lock);

  *packed = NULL;
  return fetch(file, corner, packed, error);
}

bool vol_world_file_list(VolWorldFile *file, GHashTable *places, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&file->lock);
  g_autoptr(sqlite3_stmt) rows =
    vol_database_prepare(file->database, "SELECT x, y, z FROM regions", error);
  VolBlockBox limits = vol_blocks_get_limits();
  int result;

  if (!rows)
    return false;
  while ((result = sqlite3_step(rows)) == SQLITE_ROW) {
    int64_t corner[3];

    for (int axis = 0; axis < 3; axis++)
      corner[axis] = (int64_t)sqlite3_column_int(rows, axis) * VOL_REGION_SIZE;

    /* Pages that share their children would give the same rows over and over. */
    if (!vol_blocks_hold(&limits, corner) || g_hash_table_contains(places, corner))
      return fail_corrupt(error, _("a region is stored twice, or outside the world"));
    vol_places_insert(places, corner, NULL);
  }
  return result == SQLITE_DONE || vol_database_fail(file->database, error);
}

/* The lock is on the first byte, far from those that SQLite locks. It belongs to the open file, so
 * it parts two writers in one process too, and ends with a process however that ends. */
int vol_world_file_claim(const char *path, GError **error) {
  struct flock lock = {.l_type = F_WRLCK, .l_len = 1};
  int claim = open(path, O_RDWR | O_CLOEXEC);

  if (claim < 0) {
    vol_fail_errno(error, _("Cannot write"));
  } else if (fcntl(claim, F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES)) {
    vol_fail(error, VOL_ERROR_IO,
             _("The world is open for writing elsewhere; close it there, or save under another "
               "name"));
    vol_file_close(claim);
    return -1;
  }
  return claim;
}

static bool finish_statement(sqlite3_stmt *statement, GError **error) {
  bool ok = sqlite3_step(statement) == SQLITE_DONE ||
            vol_database_fail(sqlite3_db_handle(statement), error);

  sqlite3_reset(statement);
  return ok;
}

static bool put_row(sqlite3_stmt *insert, const VolRegionRow *row, int64_t revision,
                    GError **error) {
  bind_corner(insert, row->region.low);
  sqlite3_bind_int64(insert, 4, revision);
  sqlite3_bind_blob64(insert, 5, g_bytes_get_data(row->packed, NULL), g_bytes_get_size(row->packed),
                      SQLITE_STATIC);
  return finish_statement(insert, error);
}

/* Commits, unless the file is no longer at revision `before`. */
static bool commit(sqlite3 *database, const char *settings, int64_t before, GError **error) {
  g_autoptr(sqlite3_stmt) update = vol_database_prepare(
    database, "UPDATE world SET revision = revision + 1, settings = ? WHERE revision = ?", error);

  if (!update)
    return false;
  sqlite3_bind_text(update, 1, settings, -1, SQLITE_STATIC);
  sqlite3_bind_int64(update, 2, before);
  return finish_statement(update, error) &&
         (sqlite3_changes(database) > 0 || fail_changed(error)) &&
         vol_database_run(database, "COMMIT", error);
}

static bool transact(VolWorldFile *file, const char *settings, const VolRegionRow *rows,
                     size_t count, GError **error) {
  g_autoptr(sqlite3) database = vol_database_open(file->path, SQLITE_OPEN_READWRITE, NULL, error);

  if (!database || !vol_database_run(database, "BEGIN IMMEDIATE", error))
    return false;

  g_autoptr(sqlite3_stmt) insert = vol_database_prepare(database, insert_region, error);

  for (size_t i = 0; insert && i < count; i++)
    if (!put_row(insert, &rows[i], file->revision + 1, error))
      return false;
  return insert && commit(database, settings, file->revision, error);
}

bool vol_world_file_update(VolWorldFile *file, const char *settings, const VolRegionRow *rows,
                           size_t count, VolWorldChange *state, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&file->lock);

  for (size_t i = 0; i < count; i++) {
    GBytes *original = NULL;

    if (!fetch(file, rows[i].region.low, &original, error))
      return false;
    vol_places_insert(file->originals, rows[i].region.low, original);
  }
  if (!transact(file, settings, rows, count, error))
    return false;

  file->revision++;
  vol_world_change_unref(file->state);
  file->state = vol_world_change_ref(state);
  return true;
}

/* A journal that outlived the old file would be rolled back into the new one. */
static bool make_way(VolOutput *output, GError **error) {
  g_autofree char *old = realpath(vol_output_get_path(output), NULL);
  g_autofree char *journal = g_strconcat(old ?: vol_output_get_path(output), "-journal", NULL);

  if (old) {
    int claim = vol_world_file_claim(old, error);

    if (claim < 0)
      return false;
    vol_output_hold(output, claim);
    vol_database_recover(old);
  }
  unlink(journal);
  return true;
}

/* The output is locked, synced and renamed as a whole, so SQLite need do none of that. */
VolWorldDraft *vol_world_draft_new(VolOutput *output, GError **error) {
  g_autoptr(VolWorldDraft) draft = g_new0(VolWorldDraft, 1);
  g_autofree char *path = realpath(vol_output_get_temporary_path(output), NULL);

  if (!(path ? make_way(output, error) : vol_fail_errno(error, _("Cannot write"))))
    return NULL;

  g_autofree char *start =
    g_strdup_printf("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                    "PRAGMA application_id = %d; PRAGMA user_version = %d; %s",
                    APPLICATION_ID, VERSION, schema);

  draft->database = vol_database_open(path, SQLITE_OPEN_READWRITE, "unix-none", error);
  if (draft->database && vol_database_run(draft->database, start, error))
    draft->insert = vol_database_prepare(draft->database, insert_region, error);
  return draft->insert ? g_steal_pointer(&draft) : NULL;
}

bool vol_world_draft_add(VolWorldDraft *draft, const VolRegionRow *row, GError **error) {
  return put_row(draft->insert, row, 1, error);
}

bool vol_world_draft_finish(VolWorldDraft *draft, const char *settings, GError **error) {
  return commit(draft->database, settings, 0, error);
}

void vol_world_draft_free(VolWorldDraft *draft) {
  sqlite3_finalize(draft->insert);
  sqlite3_close_v2(draft->database);
  g_free(draft);
}
