/* OME-TIFF: the XML in the first description lists images, and the directories that make each. */
#include "core/base.h"
#include "core/text.h"
#include "io/choices.h"
#include "io/fields.h"
#include "io/tiff/tiff.h"
#include "io/units.h"
#include "model/header.h"

enum { MOST_DIRECTORIES = 1 << 24 };

/* An element that we use, with its attributes. Its text is among them, under the name "". */
typedef GHashTable Element;

typedef struct {
  Element *image;
  Element *pixels;
  GPtrArray *runs; /* TiffData, each merged with its UUID */
  int64_t samples; /* in the first channel; 0 before there is one */
} Image;

typedef struct {
  char *uuid;
  GArray *images;
  Element *open; /* the element whose text we want */
} Document;

/* The files of an image, each scanned once. */
typedef struct {
  VolTiff *own;
  const char *uuid;
  GHashTable *others; /* from a name to a VolTiff */
  VolJob *job;
} Files;

static const char *get(Element *element, const char *name) {
  return g_hash_table_lookup(element, name);
}

static int64_t get_count(Element *element, const char *name, int64_t fallback) {
  double value = vol_fields_get_real(element, name, (double)fallback);

  return (int64_t)CLAMP(value, 0, VOL_MAX_LENGTH);
}

static Element *add_attributes(Element *element, const char **names, const char **values) {
  for (int i = 0; names[i]; i++)
    g_hash_table_replace(element, g_strdup(names[i]), g_strdup(values[i]));
  return element;
}

static void start_element(GMarkupParseContext *context, const char *qualified, const char **names,
                          const char **values, void *data, GError **error) {
  Document *document = data;
  const char *name = strchr(qualified, ':') ? strchr(qualified, ':') + 1 : qualified;
  GArray *images = document->images;
  Image *last = images->len > 0 ? &g_array_index(images, Image, images->len - 1) : NULL;
  g_autoptr(GHashTable) element = add_attributes(vol_fields_new(), names, values);

  if (g_str_equal(name, "OME") && !document->uuid) {
    document->uuid = g_strdup(get(element, "UUID"));
  } else if (g_str_equal(name, "Image")) {
    Image image = {g_steal_pointer(&element), vol_fields_new(),
                   g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref), 0};

    g_array_append_val(images, image);
  } else if (last && g_str_equal(name, "Description") && !get(last->pixels, "SizeX")) {
    document->open = last->image;
  } else if (last && g_str_equal(name, "Pixels")) {
    add_attributes(last->pixels, names, values);
  } else if (last && g_str_equal(name, "Channel") && last->samples == 0) {
    last->samples = get_count(element, "SamplesPerPixel", 1);
  } else if (last && g_str_equal(name, "TiffData")) {
    g_ptr_array_add(last->runs, g_steal_pointer(&element));
  } else if (last && g_str_equal(name, "UUID") && last->runs->len > 0) {
    document->open = add_attributes(last->runs->pdata[last->runs->len - 1], names, values);
  }
}

static void end_element(GMarkupParseContext *context, const char *name, void *data,
                        GError **error) {
  ((Document *)data)->open = NULL;
}

static void add_text(GMarkupParseContext *context, const char *text, size_t length, void *data,
                     GError **error) {
  Document *document = data;

  if (document->open)
    g_hash_table_replace(document->open, g_strdup(""), g_strstrip(g_strndup(text, length)));
}

static void clear_image(void *data) {
  Image *image = data;

  g_hash_table_unref(image->image);
  g_hash_table_unref(image->pixels);
  g_ptr_array_unref(image->runs);
}

static void clear_document(Document *document) {
  g_free(document->uuid);
  g_clear_pointer(&document->images, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Document, clear_document)

static bool parse(const VolTiff *tiff, Document *document, GError **error) {
  static const GMarkupParser parser = {start_element, end_element, add_text};
  g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, document, NULL);
  g_autofree char *xml = g_utf8_make_valid(tiff->description, -1);
  g_autoptr(GError) problem = NULL;

  document->images = g_array_new(false, false, sizeof(Image));
  g_array_set_clear_func(document->images, clear_image);
  if (g_markup_parse_context_parse(context, xml, -1, &problem) &&
      g_markup_parse_context_end_parse(context, &problem) && document->images->len > 0)
    return true;
  return vol_fail(error, VOL_ERROR_FORMAT, _("Its OME-XML is damaged: %s"),
                  problem ? problem->message : _("it has no image"));
}

bool vol_ome_is_present(const VolTiff *tiff) {
  return g_regex_match_simple("<(\\w+:)?OME[ \t\r\n>]", tiff->description, G_REGEX_RAW, 0) &&
         strstr(tiff->description, "Pixels ");
}

static void calibrate(const Image *image, VolTiffStack *stack) {
  const char *text = get(image->image, "") ?: "";

  for (int axis = 0; axis < 3; axis++) {
    g_autofree char *size = g_strdup_printf("PhysicalSize%c", "XYZ"[axis]);
    g_autofree char *unit = g_strconcat(size, "Unit", NULL);

    stack->spacing[axis] = fmax(vol_fields_get_real(image->pixels, size, 0), 0);
    stack->units[axis] =
      stack->spacing[axis] > 0 ? vol_unit_to_millimetres(get(image->pixels, unit) ?: "um") : 0;
  }
  stack->time_step = fmax(vol_fields_get_real(image->pixels, "TimeIncrement", 0), 0) *
                     vol_unit_to_seconds(get(image->pixels, "TimeIncrementUnit") ?: "s");
  stack->variant = "OME";
  if (g_str_has_prefix(text, VOL_TIFF_EXTRAS))
    stack->extras = g_strdup(text + strlen(VOL_TIFF_EXTRAS));
}

void vol_ome_describe(const VolTiff *tiff, VolTiffStack *stack) {
  g_auto(Document) document = {0};

  if (parse(tiff, &document, NULL))
    calibrate(&g_array_index(document.images, Image, 0), stack);
}

static bool describe_axes(const Image *image, VolTiffStack *stack, GError **error) {
  const char *order = get(image->pixels, "DimensionOrder");
  double count = 1;

  stack->sizes[VOL_TIFF_Z] = get_count(image->pixels, "SizeZ", 1);
  stack->sizes[VOL_TIFF_C] = get_count(image->pixels, "SizeC", 1) / MAX(image->samples, 1);
  stack->sizes[VOL_TIFF_T] = get_count(image->pixels, "SizeT", 1);
  for (int axis = 0; axis < 3; axis++)
    count *= (double)stack->sizes[axis];
  if (!vol_is_one_of(order, "XYZCT|XYZTC|XYCZT|XYCTZ|XYTZC|XYTCZ") || count < 1 ||
      count > MOST_DIRECTORIES)
    return vol_fail(error, VOL_ERROR_FORMAT, _("Its OME-XML is damaged: %s"),
                    _("the sizes of the axes, or their order, are impossible"));

  for (int axis = 0; axis < 3; axis++)
    stack->order[axis] = g_ascii_toupper(order[2 + axis]);
  return true;
}

/* A file that has been renamed still knows itself by its UUID. */
static VolTiff *find_file(Files *files, Element *run, GError **error) {
  const char *name = get(run, "FileName");

  if (!name || (files->uuid && g_strcmp0(get(run, ""), files->uuid) == 0))
    return files->own;
  if (g_hash_table_contains(files->others, name))
    return g_hash_table_lookup(files->others, name);

  g_autofree char *folder = g_path_get_dirname(((VolPage *)files->own->pages->pdata[0])->path);
  g_autofree char *path = g_build_filename(folder, name, NULL);
  VolTiff *tiff = vol_tiff_scan(path, files->job, error);

  if (tiff)
    g_hash_table_insert(files->others, g_strdup(name), tiff);
  else
    g_prefix_error(error, _("Its data file %s: "), name);
  return tiff;
}

static int64_t find_first_slot(const VolTiffStack *stack, Element *run) {
  int64_t slot = 0;

  for (int i = 2; i >= 0; i--) {
    char letter = stack->order[i];
    int64_t size = stack->sizes[vol_tiff_find_axis(letter)];
    int64_t first = get_count(run, (char[]){'F', 'i', 'r', 's', 't', letter, '\0'}, 0);

    slot = slot * size + MIN(first, size - 1);
  }
  return slot;
}

/* With no IFD and no PlaneCount, a run is all the directories of its file. */
static bool place_run(Files *files, const VolTiffStack *stack, Element *run, GPtrArray *pages,
                      GError **error) {
  const VolTiff *tiff = find_file(files, run, error);
  int64_t planes = files->own->planes;
  int64_t from = get_count(run, "IFD", 0) * planes;
  int64_t to = find_first_slot(stack, run) * planes;
  int64_t count = get_count(run, "NumPlanes", get(run, "IFD") ? 1 : VOL_MAX_LENGTH);

  count = get_count(run, "PlaneCount", count) * planes;
  for (int64_t i = 0; tiff && i < count && from + i < tiff->pages->len && to + i < pages->len;
       i++) {
    vol_page_unref(pages->pdata[to + i]);
    pages->pdata[to + i] = vol_page_ref(tiff->pages->pdata[from + i]);
  }
  return tiff != NULL;
}

static bool check_pages(const Image *image, const GPtrArray *pages, GError **error) {
  for (guint i = 0; i < pages->len; i++) {
    const VolPage *page = pages->pdata[i];

    if (!page)
      return vol_fail(
        error, VOL_ERROR_FORMAT,
        _("The file is truncated, or its OME-XML is wrong: plane %u of %u is missing"), i + 1,
        pages->len);
    if (!vol_page_matches(page, pages->pdata[0]) ||
        page->width != get_count(image->pixels, "SizeX", 0) ||
        page->height != get_count(image->pixels, "SizeY", 0))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("Plane %u is not of the size or type that the OME-XML gives"), i + 1);
  }
  return true;
}

static const Image *choose(const Document *document, const char *series, GError **error) {
  g_autoptr(VolChoices) choices = vol_choices_new("series");

  for (guint i = 0; i < document->images->len; i++) {
    const Image *image = &g_array_index(document->images, Image, i);

    vol_choices_add(choices, vol_format_int(i + 1).text, "%d×%d×%d  %s",
                    (int)get_count(image->pixels, "SizeX", 1),
                    (int)get_count(image->pixels, "SizeY", 1),
                    (int)get_count(image->pixels, "SizeZ", 1), get(image->image, "Name") ?: "");
  }

  int index = vol_choices_pick_series(choices, document->images->len > 1 ? series : NULL, error);

  return index >= 0 ? &g_array_index(document->images, Image, index) : NULL;
}

VolVolume *vol_ome_load(VolTiff *tiff, const char *series, VolJob *job, GError **error) {
  g_auto(Document) document = {0};
  g_auto(VolTiffStack) stack = {0};
  const Image *image = parse(tiff, &document, error) ? choose(&document, series, error) : NULL;

  if (!image || !describe_axes(image, &stack, error))
    return NULL;
  calibrate(image, &stack);
  if (image->runs->len == 0)
    g_ptr_array_add(image->runs, vol_fields_new());

  g_autoptr(GHashTable) others =
    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)vol_tiff_free);
  g_autoptr(GPtrArray) pages = vol_pages_new();
  Files files = {tiff, document.uuid, others, job};
  int64_t count = stack.sizes[0] * stack.sizes[1] * stack.sizes[2] * tiff->planes;

  g_ptr_array_set_size(pages, (int)MIN(count, MOST_DIRECTORIES + 1));
  for (guint i = 0; i < image->runs->len; i++)
    if (!place_run(&files, &stack, image->runs->pdata[i], pages, error))
      return NULL;
  return check_pages(image, pages, error)
           ? vol_tiff_load_stack(&stack, pages, tiff->planes, job, error)
           : NULL;
}
