sources += files(
  'convert.c',
  'format.c',
  'rle.c',
  'scan.c',
  'stack.c',
)
