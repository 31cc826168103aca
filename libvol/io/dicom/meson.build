sources += files(
  'convert.c',
  'format.c',
  'jpeg.c',
  'rle.c',
  'scan.c',
  'series.c',
  'stack.c',
  'unpack.c',
)
