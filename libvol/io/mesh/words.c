#include "io/mesh/words.h"

#include "core/base.h"

#define BLANKS " \t\r\n"

/* Coordinates shrink to a tenth at best. */
enum { MOST_GROWTH = 100, ANY_GROWTH_BYTES = 16 << 20 };

static char *cut(char **rest, const char *ends) {
  char *start = *rest;
  char *end = start + strcspn(start, ends);

  if (!*start)
    return NULL;
  *rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
  *end = '\0';
  return start;
}

char *vol_text_cut_line(char **rest) {
  return cut(rest, "\r\n");
}

char *vol_text_cut_word(char **rest) {
  *rest += strspn(*rest, BLANKS);
  return cut(rest, BLANKS);
}

/* Older programs for Windows print NaN and infinity as -1.#IND00, 1.#QNAN0 and 1.#INF00. */
int vol_text_cut_numbers(char **rest, double *numbers, int most) {
  for (int count = 0; count < most; count++) {
    char *end;
    double number = g_ascii_strtod(*rest, &end);

    if (end == *rest || (*end && *end != '#' && !g_ascii_isspace(*end)))
      return count;
    if (end[-1] == '.' && end[0] == '#' && g_ascii_isupper(end[1])) {
      number = NAN;
      end += strcspn(end, BLANKS);
    }
    numbers[count] = number;
    *rest = end;
  }
  return most;
}

bool vol_text_check_bytes(const char *text, size_t length, GError **error) {
  return length == 0 || !memchr(text, 0, length - 1) ||
         vol_fail(error, VOL_ERROR_FORMAT,
                  _("The file is damaged, or is not text in the UTF-8 encoding. Save it again as "
                    "UTF-8"));
}

bool vol_text_check_growth(const VolStream *stream, uint64_t length, GError **error) {
  return length <= ANY_GROWTH_BYTES || length / MOST_GROWTH <= vol_stream_count_consumed(stream) ||
         vol_fail(error, VOL_ERROR_FORMAT,
                  _("The file inflates to more than %d times its size. If that is right, unpack it "
                    "first"),
                  MOST_GROWTH);
}
