# These make a module of their own, so that libvol does not link libhdf5: see io/hdf5.h.
hdf5_sources = files(
  'dataset-read.c',
  'dataset-write.c',
  'filters.c',
  'header.c',
  'library.c',
  'minc.c',
  'module.c',
  'read.c',
  'write.c',
)
hdf5_dependencies = [
  dependency('hdf5', version: '>= 1.10.7', method: 'pkg-config', include_type: 'system'),
  dependency('libdeflate'),
  dependency('libisal'),
  dependency('liblzf', include_type: 'system'),
]
