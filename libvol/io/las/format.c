/* LAS, the format of laser surveys: the descriptor, and what reading and writing share. */
#include "io/las/las.h"

#include "core/base.h"

const VolLasFormat vol_las_formats[] = {
  {20},     {28, 20},     {26, 0, 20},  {34, 20, 28}, {57, 20},     {63, 20, 28},
  {30, 22}, {36, 22, 30}, {38, 22, 30}, {59, 22},     {67, 22, 30},
};

static const VolParam params[] = {
  {.name = "las-version",
   .type = VOL_PARAM_CHOICE,
   .flags = VOL_PARAM_WRITING,
   .choices = "1.2|1.3|1.4",
   .help = N_("The version to write; by default that of the points' own file, or else 1.4")},
  {.name = "las-scale",
   .flags = VOL_PARAM_WRITING | VOL_PARAM_POSITIVE,
   .help = N_("The step that coordinates are rounded to; by default, one that loses least")},
  {0},
};

VolLasHeader vol_las_get_header(const void *head, size_t length) {
  VolLasHeader header = {0};

  memcpy(&header, head, MIN(length, sizeof header));

  /* Some programs give a file a later version than its header has room for. */
  size_t size =
    CLAMP(header.header_size, vol_las_get_header_size(0), vol_las_get_header_size(header.minor));

  memset((char *)&header + size, 0, sizeof header - size);
  return header;
}

const VolLasNote *vol_las_next_note(GBytes *head, const VolLasNote *note) {
  size_t length;
  const char *bytes = g_bytes_get_data(head, &length);
  size_t start = note ? (const char *)(note + 1) - bytes + note->length
                      : vol_las_get_header(bytes, length).header_size;

  if (start + sizeof *note > length)
    return NULL;
  note = (const VolLasNote *)(bytes + start);
  return start + sizeof *note + note->length <= length ? note : NULL;
}

bool vol_las_is_from(const char user[16], const char *name) {
  return strncmp(user, name, 16) == 0;
}

static VolMatch probe_las(const VolProbe *probe, const VolCall *call) {
  return memcmp(probe->head, "LASF", 4) == 0 && !probe->is_gzip ? VOL_MATCH_CERTAIN : VOL_MATCH_NO;
}

const VolFormat vol_format_las = {
  .name = "las",
  .summary = N_("LAS laser survey"),
  .extensions = ".las",
  .kinds = VOL_KIND_POINTS,
  .params = params,
  .probe = probe_las,
  .read = vol_las_read,
  .write = vol_las_write,
};
