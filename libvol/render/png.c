/* Pictures as PNG. Several frames make an animated PNG, whose first frame any reader shows.
 * The libpng of Debian 12 is not promised to write animations, and the chunks are few. */
#include "core/base.h"
#include "io/history.h"
#include "model/image.h"

#include <vol/call.h>
#include <zlib.h>

enum { CHUNK_BYTES = 1 << 16, FILTER_UP = 2, TYPE_RGB = 2, TYPE_RGBA = 6, LEVEL = 4 };

typedef struct {
  const VolImage *image;
  VolOutput *output;
  VolJob *job;
  const char *history;
  int channels;
  uint32_t sequence; /* of the chunks of an animation */
} Writer;

static const VolParam params[] = {
  {.name = "png-rate",
   .type = VOL_PARAM_INT,
   .flags = VOL_PARAM_WRITING,
   .fallback = "25",
   .min = 1,
   .max = 100,
   .help = N_("Frames a second of an animation")},
  {.name = "png-frames",
   .type = VOL_PARAM_BOOL,
   .flags = VOL_PARAM_WRITING,
   .fallback = "false",
   .help = N_("Also write each frame by itself, as NAME-0000.png and so on")},
  {0},
};

static void put_word(uint8_t *bytes, uint32_t value) {
  value = GUINT32_TO_BE(value);
  memcpy(bytes, &value, sizeof value);
}

static bool write_chunk(Writer *writer, const char *type, const uint8_t *bytes, uint32_t length,
                        GError **error) {
  uint8_t head[8];
  uint8_t checksum[4];

  put_word(head, length);
  memcpy(head + 4, type, 4);
  put_word(checksum, crc32(crc32(0, head + 4, 4), bytes, length));
  return vol_output_write(writer->output, head, sizeof head, error) &&
         vol_output_write(writer->output, bytes, length, error) &&
         vol_output_write(writer->output, checksum, sizeof checksum, error);
}

/* PNG is not premultiplied. */
static uint8_t get_channel(uint32_t pixel, int channel) {
  uint32_t alpha = pixel >> 24;

  if (channel == 3 || alpha == 0)
    return alpha;

  uint32_t value = pixel >> (16 - 8 * channel) & 0xff;

  return alpha == 0xff ? value : MIN((value * 0xff + alpha / 2) / alpha, 0xff);
}

static void filter_row(const Writer *writer, const uint32_t *row, bool is_first, uint8_t *bytes) {
  int width = writer->image->width;

  *bytes++ = FILTER_UP;
  for (int x = 0; x < width; x++)
    for (int channel = 0; channel < writer->channels; channel++)
      *bytes++ = get_channel(row[x], channel) - get_channel(is_first ? 0 : row[x - width], channel);
}

/* `chunk` starts with room for the sequence number that frames after the first have. */
static bool drain(Writer *writer, z_stream *stream, uint8_t *chunk, bool is_first, GError **error) {
  uint32_t length = CHUNK_BYTES - stream->avail_out;

  stream->next_out = chunk + 4;
  stream->avail_out = CHUNK_BYTES;
  if (is_first)
    return write_chunk(writer, "IDAT", chunk + 4, length, error);
  put_word(chunk, writer->sequence++);
  return write_chunk(writer, "fdAT", chunk, length + 4, error);
}

static bool write_pixels(Writer *writer, int frame, bool is_first, GError **error) {
  const VolImage *image = writer->image;
  size_t row_bytes = 1 + (size_t)image->width * writer->channels;
  g_autofree uint8_t *row = g_malloc(row_bytes);
  g_autofree uint8_t *chunk = g_malloc(CHUNK_BYTES + 4);
  z_stream stream = {.next_out = chunk + 4, .avail_out = CHUNK_BYTES};
  bool ok = deflateInit(&stream, LEVEL) == Z_OK || vol_fail_memory(error);

  for (int y = 0; ok && y < image->height; y++) {
    int flush = y == image->height - 1 ? Z_FINISH : Z_NO_FLUSH;

    filter_row(writer, image->pixels + ((size_t)frame * image->height + y) * image->width, y == 0,
               row);
    stream.next_in = row;
    stream.avail_in = row_bytes;
    ok = vol_job_check(writer->job, error);
    while (ok && deflate(&stream, flush) == Z_OK && stream.avail_out == 0)
      ok = drain(writer, &stream, chunk, is_first, error);
  }
  ok = ok && drain(writer, &stream, chunk, is_first, error);
  deflateEnd(&stream);
  return ok;
}

static bool write_frame_control(Writer *writer, int rate, GError **error) {
  uint8_t control[26] = {[21] = 1, [23] = rate};

  put_word(control, writer->sequence++);
  put_word(control + 4, writer->image->width);
  put_word(control + 8, writer->image->height);
  return write_chunk(writer, "fcTL", control, sizeof control, error);
}

/* A keyword and its text, with a zero between them. */
static bool write_history(Writer *writer, GError **error) {
  g_autoptr(GString) text = g_string_new_len("Comment", sizeof "Comment");

  g_string_append_printf(text, "%s\n", writer->history);
  return write_chunk(writer, "tEXt", (uint8_t *)text->str, text->len, error);
}

static bool write_file(Writer writer, int first, int count, int rate, GError **error) {
  uint8_t header[13] = {[8] = 8, [9] = writer.channels == 4 ? TYPE_RGBA : TYPE_RGB};
  uint8_t animation[8] = {0};

  put_word(header, writer.image->width);
  put_word(header + 4, writer.image->height);
  put_word(animation, count);
  if (!vol_output_write(writer.output, "\x89PNG\r\n\x1a\n", 8, error) ||
      !write_chunk(&writer, "IHDR", header, sizeof header, error) ||
      !write_history(&writer, error) ||
      (count > 1 && !write_chunk(&writer, "acTL", animation, sizeof animation, error)))
    return false;

  for (int frame = 0; frame < count; frame++)
    if ((count > 1 && !write_frame_control(&writer, rate, error)) ||
        !write_pixels(&writer, first + frame, frame == 0, error))
      return false;
  return write_chunk(&writer, "IEND", header, 0, error);
}

static bool is_opaque(const VolImage *image) {
  uint32_t common = UINT32_MAX;

  for (size_t i = 0; i < (size_t)image->width * image->height * image->frames; i++)
    common &= image->pixels[i];
  return common >> 24 == 0xff;
}

static bool write_png(void *data, VolOutput *output, VolCall *call, GError **error) {
  const VolImage *image = data;
  const char *path = vol_output_get_path(output);
  int stem = (int)(strlen(path) - strlen(".png"));
  g_autofree char *history = vol_history_take_token(output);
  Writer writer = {image, output, vol_call_get_job(call), history, is_opaque(image) ? 3 : 4};

  if (!write_file(writer, 0, image->frames, (int)vol_call_get_int(call, "png-rate"), error))
    return false;

  for (int frame = 0; frame < image->frames && vol_call_get_bool(call, "png-frames"); frame++) {
    g_autofree char *name = g_strdup_printf("%.*s-%04d.png", stem, path, frame);

    writer.output = vol_output_add_sibling(output, name, error);
    if (!writer.output || !write_file(writer, frame, 1, 0, error))
      return false;
  }
  return true;
}

const VolFormat vol_format_png = {
  .name = "png",
  .summary = N_("PNG pictures, still or animated"),
  .extensions = ".png",
  .kinds = VOL_KIND_IMAGE,
  .params = params,
  .write = write_png,
};
