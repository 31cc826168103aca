sources += files(
  'affine.c',
  'cpu.c',
  'error.c',
  'exhaustion.c',
  'file.c',
  'job.c',
  'machine.c',
  'matrix.c',
  'memory.c',
  'module.c',
  'parallel.c',
  'paths.c',
  'source.c',
  'text.c',
)
dependencies += dependency('nettle')
