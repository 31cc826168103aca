#include "core/base.h"
#include "core/file.h"
#include "core/text.h"
#include "io/nifti/nifti.h"
#include "io/voxels.h"
#include "model/data.h"
#include "model/views.h"
#include "model/volume.h"

#include <vol/call.h>
#include <vol/table.h>

enum { LONGEST_HISTORY = 1 << 24, FIRST_CIFTI_INTENT = 3000, LAST_CIFTI_INTENT = 3099 };

typedef struct {
  nifti_2_header nifti; /* whatever the version, in the machine's byte order */
  int version;          /* 0 for Analyze */
  bool swapped;
  bool is_pair;
  int64_t header_bytes;
  VolEncoding encoding;
  char *history;
} File;

static void clear_file(File *file) {
  g_free(file->history);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(File, clear_file)

/* Analyze has other things where NIfTI has its geometry. SPM's use of the slope field is common. */
static void keep_analyze_fields(nifti_2_header *nifti) {
  nifti->qform_code = nifti->sform_code = nifti->intent_code = 0;
  nifti->xyzt_units = NIFTI_UNITS_MM;
}

static void adopt_version_1(File *file, nifti_1_header *old) {
  if (file->swapped)
    nifti_swap_as_nifti1(old);
  VOL_NIFTI_COPY_FIELDS(&file->nifti, old);
  file->nifti.vox_offset = fabsf(old->vox_offset) < 1e15F ? (int64_t)old->vox_offset : -1;
  file->version = NIFTI_VERSION(*old) == 1;
  file->is_pair = file->version == 0 || !NIFTI_ONEFILE(*old);
  if (file->version == 0)
    keep_analyze_fields(&file->nifti);
}

static bool read_fields(File *file, VolStream *stream, GError **error) {
  union {
    uint32_t size;
    nifti_1_header one;
    nifti_2_header two;
  } raw;

  if (!vol_stream_read(stream, &raw.size, sizeof raw.size, error))
    return false;

  file->swapped = raw.size > UINT16_MAX;
  file->header_bytes = file->swapped ? GUINT32_SWAP_LE_BE(raw.size) : raw.size;
  if (file->header_bytes != sizeof raw.one && file->header_bytes != sizeof raw.two)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("This is not NIfTI or Analyze: it does not start with a header's size"));
  if (!vol_stream_read(stream, (char *)&raw + sizeof raw.size, file->header_bytes - sizeof raw.size,
                       error))
    return false;

  if (file->header_bytes == sizeof raw.one) {
    adopt_version_1(file, &raw.one);
    return true;
  }
  if (memcmp(raw.two.magic + 4, "\r\n\032\n", 4) != 0 && raw.two.magic[4] != '\0')
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The file is damaged: its line ends were changed, as in a transfer of text. "
                      "Copy it again as binary"));
  if (file->swapped)
    nifti_swap_as_nifti2(&raw.two);
  file->nifti = raw.two;
  file->version = 2;
  file->is_pair = !NIFTI_ONEFILE(raw.two);
  return true;
}

/* We write our history as the first extension. Anything amiss there only means there is none. */
static void read_history(File *file, VolStream *stream) {
  uint32_t start[3]; /* the extender, then the extension's size and code */

  if (!vol_stream_read(stream, start, sizeof start, NULL) || start[0] == 0)
    return;
  if (file->swapped)
    nifti_swap_4bytes(G_N_ELEMENTS(start), start);
  if (start[2] != NIFTI_ECODE_COMMENT || start[1] < 8 || start[1] > LONGEST_HISTORY)
    return;

  g_autofree char *text = g_malloc0(start[1]);

  if (vol_stream_read(stream, text, start[1] - 8, NULL) &&
      g_str_has_prefix(text, VOL_NIFTI_HISTORY))
    file->history = g_strdup(text + strlen(VOL_NIFTI_HISTORY));
}

static bool read_header(File *file, const char *path, VolJob *job, GError **error) {
  g_autoptr(VolStream) stream = vol_stream_open_any(path, job, error);

  if (!stream || !read_fields(file, stream, error))
    return false;
  file->encoding = vol_stream_get_encoding(stream);
  read_history(file, stream);
  return true;
}

static bool has_intent_word(const nifti_2_header *nifti, const char *word) {
  g_autofree char *name = g_strndup(nifti->intent_name, sizeof nifti->intent_name);
  g_auto(GStrv) words = g_strsplit(name, " ", -1);

  return g_strv_contains((const char *const *)words, word);
}

static VolContent find_content(const nifti_2_header *nifti) {
  bool is_label =
    nifti->intent_code == NIFTI_INTENT_LABEL || nifti->intent_code == NIFTI_INTENT_NEURONAME;

  for (VolContent content = VOL_CONTENT_LABEL; content <= VOL_CONTENT_MASK; content++)
    if ((is_label || nifti->intent_code == NIFTI_INTENT_VECTOR) &&
        has_intent_word(nifti, vol_content_get_name(content)))
      return content;
  return is_label ? VOL_CONTENT_LABEL : VOL_CONTENT_INTENSITY;
}

/* Time is the fourth dimension. The three after it are taken together, as channels. */
static bool describe_shape(const nifti_2_header *nifti, VolHeader *header, GError **error) {
  int64_t lengths[8] = {1, 1, 1, 1, 1, 1, 1, 1};
  int64_t rank = nifti->dim[0];

  if (nifti->intent_code >= FIRST_CIFTI_INTENT && nifti->intent_code <= LAST_CIFTI_INTENT)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("This is CIFTI, which is a matrix and not a volume. Take its voxels out with "
                      "`wb_command -cifti-separate`"));
  if (rank < 1 || rank > 7)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The header gives %s dimensions, not 1 to 7"),
                    vol_format_int(rank).text);
  for (int i = 1; i <= rank; i++) {
    lengths[i] = nifti->dim[i] == 0 && i > 3 ? 1 : nifti->dim[i];
    if (lengths[i] < 1 || lengths[i] > VOL_MAX_LENGTH)
      return vol_fail(error, VOL_ERROR_FORMAT, _("Dimension %d has the impossible size %s"), i,
                      vol_format_int(lengths[i]).text);
  }

  int64_t channels = MIN(lengths[5] * lengths[6], VOL_MAX_LENGTH + 1) * lengths[7];

  channels = MIN(channels, VOL_MAX_LENGTH + 1);
  memcpy(header->shape, lengths + 1, sizeof header->shape);
  if (channels > 1 && lengths[4] == 1) {
    bool is_vector = nifti->intent_code != 0 && !has_intent_word(nifti, VOL_NIFTI_CHANNELS);

    vol_header_set_frames(header, is_vector ? VOL_AXIS_VECTOR : VOL_AXIS_CHANNEL, channels);
  } else if (rank == 4 || lengths[4] > 1) {
    vol_header_set_frames(header, VOL_AXIS_TIME, lengths[4] * channels);
    header->channels = channels;
  }
  return true;
}

/* A complex number is read as a vector of two. */
static VolType complex_part(int datatype) {
  return datatype == DT_COMPLEX64    ? VOL_FLOAT32
         : datatype == DT_COMPLEX128 ? VOL_FLOAT64
                                     : VOL_STORED;
}

static bool describe_voxels(const nifti_2_header *nifti, VolHeader *header, GError **error) {
  header->type = vol_nifti_decode_type(nifti->datatype) ?: complex_part(nifti->datatype);
  if (header->type == VOL_STORED)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The data type %d (%s) is not supported"),
                    nifti->datatype, nifti_datatype_string(nifti->datatype));

  if (nifti->scl_slope != 0 && isfinite(nifti->scl_slope) && !vol_type_is_colour(header->type)) {
    header->slope = nifti->scl_slope;
    header->intercept = isfinite(nifti->scl_inter) ? nifti->scl_inter : 0;
  }
  header->content = find_content(nifti);
  return true;
}

/* Either half of a pair may have been compressed or unpacked on its own. */
static char *find_partner(const char *path) {
  g_autofree char *same = vol_nifti_name_partner(path);

  if (!same || g_file_test(same, G_FILE_TEST_EXISTS))
    return g_steal_pointer(&same);

  g_autofree char *other = vol_has_extension(same, ".gz") ? g_strndup(same, strlen(same) - 3)
                                                          : g_strconcat(same, ".gz", NULL);

  return g_file_test(other, G_FILE_TEST_EXISTS) ? g_steal_pointer(&other) : g_steal_pointer(&same);
}

static bool find_layout(const File *file, const char *path, VolLayout *layout, VolJob *job,
                        GError **error) {
  int64_t offset = file->nifti.vox_offset;

  if (offset < 0)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The header's vox_offset is negative or absurd"));

  layout->big_endian = vol_needs_swap(false) != file->swapped;
  layout->skip = file->is_pair || offset >= file->header_bytes ? offset : file->header_bytes + 4;
  layout->encoding = file->encoding;
  if (!file->is_pair)
    return true;

  g_autoptr(VolStream) stream = vol_stream_open_any(path, job, error);

  if (stream)
    layout->encoding = vol_stream_get_encoding(stream);
  return stream != NULL;
}

static VolVolume *load_voxels(const File *file, const VolHeader *header, const char *path,
                              VolJob *job, GError **error) {
  bool is_complex = complex_part(file->nifti.datatype) != VOL_STORED;
  VolHeader stored = *header;
  VolLayout layout = {0};

  if (!find_layout(file, path, &layout, job, error))
    return NULL;

  stored.shape[0] *= is_complex ? 2 : 1;

  g_autoptr(VolVolume) volume = vol_voxels_load(&stored, path, &layout, job, error);

  if (volume && header->channels > 1) {
    g_autoptr(VolVolume) by_time = volume;

    volume = vol_view_interleaved(by_time, header->channels);
  }
  return volume && is_complex ? vol_view_components(volume, 2) : g_steal_pointer(&volume);
}

static void annotate(VolVolume *volume, const File *file, const GPtrArray *doubts,
                     const GPtrArray *notes, VolJob *job) {
  VolRecord *details = vol_data_edit_details(volume);
  g_autofree char *description = g_strndup(file->nifti.descrip, sizeof file->nifti.descrip);

  vol_record_set_text(details, "variant",
                      (const char *[]){"Analyze 7.5", "NIfTI-1", "NIfTI-2"}[file->version]);
  if (*description)
    vol_record_set_text(details, "description", description);
  if (file->nifti.intent_code == NIFTI_INTENT_ZSCORE ||
      file->nifti.intent_code == NIFTI_INTENT_TTEST)
    vol_record_set_text(details, "statistic",
                        file->nifti.intent_code == NIFTI_INTENT_ZSCORE ? "z" : "t");
  vol_data_set_history(volume, file->history);

  for (guint i = 0; i < doubts->len; i++) {
    vol_job_warn(job, "%s", (char *)doubts->pdata[i]);
    vol_data_add_note(volume, "%s", (char *)doubts->pdata[i]);
  }
  for (guint i = 0; i < notes->len; i++)
    vol_data_add_note(volume, "%s", (char *)notes->pdata[i]);
}

static void blame_partner(const char *partner, const char *path, GError **error) {
  if (partner != path)
    vol_file_blame(partner, error);
}

void *vol_nifti_read(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_autofree char *partner = find_partner(path);
  bool is_image = vol_has_extension(path, ".img") || vol_has_extension(path, ".img.gz");
  const char *header_path = is_image ? partner : path;
  VolHeader header = vol_header_make(VOL_UINT8, 1, 1, 1);
  g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
  g_auto(File) file = {0};

  if (!read_header(&file, header_path, job, error)) {
    blame_partner(header_path, path, error);
    return NULL;
  }
  if (file.is_pair && !partner) {
    vol_fail(error, VOL_ERROR_FORMAT,
             _("The header has no NIfTI magic for a single file, so it must be named .hdr, with "
               "its voxels in a .img beside it"));
    return NULL;
  }
  if (!describe_shape(&file.nifti, &header, error) || !describe_voxels(&file.nifti, &header, error))
    return NULL;
  vol_nifti_read_geometry(&file.nifti, &header, doubts, notes);

  const char *voxel_path = !file.is_pair ? header_path : is_image ? path : partner;
  VolVolume *volume = load_voxels(&file, &header, voxel_path, job, error);

  if (volume)
    annotate(volume, &file, doubts, notes, job);
  else
    blame_partner(voxel_path, path, error);
  return volume;
}
