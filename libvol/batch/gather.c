/* One table and one contact sheet, from the entries in the ledger. */
#include "batch/parts.h"
#include "core/source.h"
#include "model/data.h"
#include "render/module.h"
#include "render/thumbnail.h"

#include <vol/format.h>

/* A column of the gathered table. */
typedef struct {
  char *name;
  VolColumnType type;
  int64_t filled;
  void *cells;
} Column;

/* Some rows of the gathered table, which take their cells from another table. */
typedef struct {
  VolTable *table;
  char *origin; /* "stats", or "stats2" for a second such step */
  int64_t from; /* its row for all of them; or -1 to take its rows in turn */
  int64_t first;
  int64_t count;
} Block;

typedef struct {
  GArray *blocks;
  GPtrArray *columns;
  GHashTable *by_origin; /* columns, by "origin.name" */
  GHashTable *names;     /* of the columns */
  GPtrArray *subjects;   /* for each row */
  GPtrArray *sources;
  GHashTable *paths; /* of the sources */
} Gathering;

static void clear_block(void *data) {
  vol_unref(((Block *)data)->table);
  g_free(((Block *)data)->origin);
}

static void free_column(void *column) {
  g_free(((Column *)column)->name);
  g_free(column);
}

static void clear_gathering(Gathering *gathering) {
  g_array_unref(gathering->blocks);
  g_ptr_array_unref(gathering->columns);
  g_hash_table_unref(gathering->by_origin);
  g_hash_table_unref(gathering->names);
  g_ptr_array_unref(gathering->subjects);
  g_ptr_array_unref(gathering->sources);
  g_hash_table_unref(gathering->paths);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gathering, clear_gathering)

static GVariant *read_entry(const VolCohort *cohort, const VolSubject *subject) {
  bool is_done = subject->state == VOL_SUBJECT_DONE || subject->state == VOL_SUBJECT_SKIPPED;

  return is_done ? vol_ledger_read(cohort, subject) : NULL;
}

static void add_sources(Gathering *gathering, GVariant *entry) {
  g_autoptr(GVariantIter) sources = NULL;
  const char *path;
  const char *checksum;

  if (!g_variant_lookup(entry, "sources", "a(ayss)", &sources))
    return;
  while (g_variant_iter_next(sources, "(^&ay&s&s)", &path, NULL, &checksum))
    if (g_hash_table_add(gathering->paths, g_strdup(path)))
      g_ptr_array_add(gathering->sources, vol_source_new_known(path, checksum));
}

/* Returns the number of rows that the subject's tables have, one below the other. */
static int64_t add_figures(Gathering *gathering, GVariant *entry) {
  g_autoptr(GVariantIter) figures = NULL;
  g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
  const char *op;
  gboolean is_record;
  GVariant *columns;
  int64_t rows = 0;

  if (!g_variant_lookup(entry, "figures", "a(sba{sv})", &figures))
    return 0;
  while (g_variant_iter_loop(figures, "(&sb@a{sv})", &op, &is_record, &columns)) {
    int use = GPOINTER_TO_INT(g_hash_table_lookup(uses, op)) + 1;
    Block block = {vol_table_from_variant(columns),
                   use > 1 ? g_strdup_printf("%s%d", op, use) : g_strdup(op), is_record ? 0 : -1,
                   gathering->subjects->len + rows};

    block.count = is_record ? 0 : vol_table_count_rows(block.table);
    rows += block.count;
    g_hash_table_insert(uses, (char *)op,
                        GINT_TO_POINTER(use)); // NOLINT(performance-no-int-to-ptr)
    g_array_append_val(gathering->blocks, block);
  }
  return rows;
}

/* Single figures are repeated on each of a subject's rows. */
static void add_subject(Gathering *gathering, const VolCohort *cohort, guint index) {
  VolSubject *subject = vol_cohort_get_subject(cohort, index);
  g_autoptr(GVariant) entry = read_entry(cohort, subject);
  guint start = gathering->blocks->len;

  if (cohort->columns && index < vol_table_count_rows(cohort->columns))
    g_array_append_val(gathering->blocks,
                       ((Block){vol_ref(cohort->columns), g_strdup("subjects"), index}));
  if (entry)
    add_sources(gathering, entry);

  int64_t rows = entry ? add_figures(gathering, entry) : 0;

  rows = MAX(rows, 1);
  for (guint i = start; i < gathering->blocks->len; i++) {
    Block *block = &g_array_index(gathering->blocks, Block, i);

    if (block->from >= 0)
      *block = (Block){block->table, block->origin, block->from, gathering->subjects->len, rows};
  }
  for (int64_t row = 0; row < rows; row++)
    g_ptr_array_add(gathering->subjects, subject);
}

/* In any letter case. False if it was taken already. */
static bool take_name(Gathering *gathering, const char *name) {
  return g_hash_table_add(gathering->names, g_ascii_strdown(name, -1));
}

/* A name that is taken gets the step's before it. */
static Column *find_column(Gathering *gathering, const Block *block, int index) {
  const char *name = vol_table_get_name(block->table, index);
  g_autofree char *full = g_strconcat(block->origin, ".", name, NULL);
  Column *column = g_hash_table_lookup(gathering->by_origin, full);

  if (!column) {
    column = g_new0(Column, 1);
    column->name = g_strdup(take_name(gathering, name) ? name : full);
    column->type = VOL_COLUMN_INT;
    g_ptr_array_add(gathering->columns, column);
    g_hash_table_insert(gathering->by_origin, g_steal_pointer(&full), column);
  }
  return column;
}

static void measure_block(Gathering *gathering, const Block *block) {
  for (int index = 0; index < vol_table_count_columns(block->table); index++) {
    Column *column = find_column(gathering, block, index);
    VolColumnType type = vol_table_get_type(block->table, index);

    if (type != VOL_COLUMN_INT && column->type != VOL_COLUMN_TEXT)
      column->type = type;
    column->filled += block->count;
  }
}

/* Only reals have a way to be missing. */
static void add_column(VolTable *table, Column *column) {
  if (column->type == VOL_COLUMN_INT && column->filled < vol_table_count_rows(table))
    column->type = VOL_COLUMN_REAL;

  if (column->type == VOL_COLUMN_TEXT)
    column->cells = vol_table_add_texts(table, column->name);
  else if (column->type == VOL_COLUMN_INT)
    column->cells = vol_table_add_ints(table, column->name);
  else
    column->cells = vol_table_add_reals(table, column->name);
  for (int64_t row = 0; column->type == VOL_COLUMN_REAL && row < vol_table_count_rows(table); row++)
    ((double *)column->cells)[row] = NAN;
}

static void copy_block(Gathering *gathering, const Block *block) {
  for (int index = 0; index < vol_table_count_columns(block->table); index++) {
    const Column *column = find_column(gathering, block, index);

    for (int64_t i = 0; i < block->count; i++) {
      int64_t from = block->from >= 0 ? block->from : i;
      g_autofree char *text =
        column->type == VOL_COLUMN_REAL ? NULL : vol_table_dup_text(block->table, from, index);

      if (column->type == VOL_COLUMN_REAL)
        ((double *)column->cells)[block->first + i] = vol_table_get_real(block->table, from, index);
      else if (column->type == VOL_COLUMN_INT)
        ((int64_t *)column->cells)[block->first + i] = g_ascii_strtoll(text, NULL, 10);
      else
        ((char **)column->cells)[block->first + i] = g_steal_pointer(&text);
    }
  }
}

/* The table is the same whether a subject was done now or before. */
static VolTable *make_table(Gathering *gathering) {
  VolTable *table = vol_table_new(gathering->subjects->len);
  char **names = vol_table_add_texts(table, "subject");
  char **states = vol_table_add_texts(table, "status");

  take_name(gathering, "subject");
  take_name(gathering, "status");
  for (guint row = 0; row < gathering->subjects->len; row++) {
    const VolSubject *subject = gathering->subjects->pdata[row];

    names[row] = g_strdup(subject->name);
    states[row] = g_strdup(subject->state == VOL_SUBJECT_FAILED ? "failed" : "done");
  }

  for (guint i = 0; i < gathering->blocks->len; i++)
    measure_block(gathering, &g_array_index(gathering->blocks, Block, i));
  for (guint i = 0; i < gathering->columns->len; i++)
    add_column(table, gathering->columns->pdata[i]);
  for (guint i = 0; i < gathering->blocks->len; i++)
    copy_block(gathering, &g_array_index(gathering->blocks, Block, i));
  return table;
}

static VolContact make_contact(guint index, const void *data) {
  const VolSubject *subject = vol_cohort_get_subject(data, index);
  g_autoptr(GVariant) entry = read_entry(data, subject);
  g_autoptr(GVariant) thumbnail = entry ? g_variant_lookup_value(entry, "thumbnail", NULL) : NULL;

  return (VolContact){subject->name, subject->state == VOL_SUBJECT_FAILED,
                      thumbnail ? vol_thumbnail_from_variant(thumbnail) : NULL};
}

static bool save(void *data, const char *path, const VolCohort *cohort, GPtrArray *sources,
                 VolJob *job, GError **error) {
  g_autofree char *history = g_strdup_printf("# %s\n%s", cohort->command, cohort->recipe);

  vol_data_set_history(data, history);
  vol_data_set_sources(data, sources);
  return vol_save(data, path, NULL, job, error);
}

static bool save_sheet(const VolCohort *cohort, const char *path, GPtrArray *sources, VolJob *job,
                       GError **error) {
  __auto_type draw = VOL_DRAW_FIND(vol_contact_sheet_draw, error);
  g_autoptr(VolImage) sheet =
    draw ? draw(cohort->subjects->len, make_contact, cohort, job, error) : NULL;

  return sheet && save(sheet, path, cohort, sources, job, error);
}

VolTable *vol_cohort_gather(const VolCohort *cohort, VolJob *job, GError **error) {
  const char *table_path = vol_call_get_text(cohort->options, "table");
  const char *sheet_path = vol_call_get_text(cohort->options, "contact-sheet");
  g_auto(Gathering) gathering = {
    g_array_new(false, false, sizeof(Block)),
    g_ptr_array_new_with_free_func(free_column),
    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    g_ptr_array_new(),
    vol_sources_new(),
    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
  };

  g_array_set_clear_func(gathering.blocks, clear_block);
  for (guint i = 0; i < cohort->subjects->len; i++)
    add_subject(&gathering, cohort, i);

  g_autoptr(VolTable) table = make_table(&gathering);
  bool ok = (!table_path || save(table, table_path, cohort, gathering.sources, job, error)) &&
            (!sheet_path || save_sheet(cohort, sheet_path, gathering.sources, job, error));

  return ok ? g_steal_pointer(&table) : NULL;
}
