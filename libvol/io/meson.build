sources += files(
  'affine-fsl.c',
  'affine-itk.c',
  'affine-text.c',
  'choices.c',
  'chunks.c',
  'companion.c',
  'convert.c',
  'csv-sheet.c',
  'csv-table.c',
  'csv.c',
  'deflate.c',
  'extras.c',
  'fields.c',
  'fit.c',
  'frames.c',
  'gifti-array.c',
  'gifti-read.c',
  'gifti.c',
  'hdf5.c',
  'history.c',
  'json.c',
  'las-read.c',
  'las-write.c',
  'las.c',
  'load.c',
  'materials.c',
  'mesh-save.c',
  'mesh-space.c',
  'mgh.c',
  'minc.c',
  'mtl.c',
  'numbered.c',
  'obj-read.c',
  'obj.c',
  'output.c',
  'pages.c',
  'payload.c',
  'ply-header.c',
  'ply-read.c',
  'ply.c',
  'png-slice.c',
  'raw.c',
  'set-geometry.c',
  'slices.c',
  'soup-faces.c',
  'soup-finish.c',
  'soup.c',
  'stl.c',
  'stream.c',
  'text-file.c',
  'texture-file.c',
  'voxels-load.c',
  'voxels-save.c',
  'warp-text.c',
  'xyz-cells.c',
  'xyz-layout.c',
  'xyz-read.c',
  'xyz.c',
)
simd_sources += files('shuffle-simd.c')
subdir('dicom')
subdir('gltf')
subdir('hdf5')
subdir('metaimage')
subdir('mrc')
subdir('nifti')
subdir('nrrd')
subdir('segy')
subdir('tiff')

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
