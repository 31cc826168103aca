#include "io/units.h"

#include "io/fields.h"

typedef struct {
  const char *names;
  double size;
} Unit;

static double find_unit(const Unit *units, const char *name) {
  while (units->names && !vol_is_one_of(name, units->names))
    units++;
  return units->size;
}

/* ImageJ writes µ and Å as Java escapes, or in Latin-1. */
double vol_unit_to_millimetres(const char *name) {
  static const Unit units[] = {
    {"pm|picometer|picometre", 1e-9},
    {"a|\u00C5|\u212B|\\u00C5|\\u212B|\xC5|angstrom|angstroms", 1e-7},
    {"nm|nanometer|nanometre|nanometers|nanometres", 1e-6},
    {"um|\u00B5m|\u03BCm|\\u00B5m|\\u03BCm|\xB5m|micron|microns|micrometer|micrometre|micrometers|"
     "micrometres",
     1e-3},
    {"mm|millimeter|millimetre|millimeters|millimetres", 1},
    {"cm|centimeter|centimetre|centimeters|centimetres", 10},
    {"in|inch|inches", 25.4},
    {"ft|foot|feet", 304.8},
    {"m|meter|metre|meters|metres", 1e3},
    {"km|kilometer|kilometre", 1e6},
    {0},
  };

  return find_unit(units, name);
}

double vol_unit_to_seconds(const char *name) {
  static const Unit units[] = {
    {"ns|nsec", 1e-9},
    {"us|usec|\u00B5s|\u03BCs|\\u00B5s", 1e-6},
    {"ms|msec|millisecond|milliseconds", 1e-3},
    {"s|sec|second|seconds", 1},
    {"min|minute|minutes", 60},
    {"h|hr|hour|hours", 3600},
    {"d|day|days", 86400},
    {0},
  };

  return find_unit(units, name);
}
