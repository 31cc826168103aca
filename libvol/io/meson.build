sources += files(
  'choices.c',
  'chunks.c',
  'convert.c',
  'csv-sheet.c',
  'csv-table.c',
  'csv.c',
  'data-files.c',
  'deflate.c',
  'extras.c',
  'fields.c',
  'fit.c',
  'formats.c',
  'frames.c',
  'hdf5.c',
  'history.c',
  'json.c',
  'load.c',
  'mgh.c',
  'minc.c',
  'output.c',
  'pages.c',
  'payload.c',
  'raw.c',
  'save.c',
  'set-geometry.c',
  'staging.c',
  'stl.c',
  'stream.c',
  'text-file.c',
  'units.c',
  'unpacking.c',
  'voxels-load.c',
  'voxels-save.c',
)
simd_sources += files('shuffle-simd.c')
subdir('dicom')
subdir('gifti')
subdir('gltf')
subdir('hdf5')
subdir('las')
subdir('mesh')
subdir('metaimage')
subdir('mrc')
subdir('nifti')
subdir('nrrd')
subdir('obj')
subdir('ply')
subdir('segy')
subdir('slices')
subdir('tiff')
subdir('transform')
subdir('xyz')

nifti = declare_dependency(
  compile_args: ['-isystem', '/usr/include/nifti'],
  dependencies: cc.find_library('nifti2'),
)
dependencies += [
  nifti,
  dependency('libcjson'),
  dependency('libisal'),
  dependency('libjpeg'),
  dependency('libpng'),
  dependency('libtiff-4', version: '>= 4.5'),
  dependency('zlib'),
  cc.find_library('bz2'),
  cc.find_library('csv'),
]
