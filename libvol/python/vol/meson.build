# The package is copied into the build folder, where it finds the library that was built.
python_dir = get_option('python_dir')
if python_dir == ''
  python_dir = run_command(python, files('../../../build-aux/find-python-dir'), prefix,
    check: true,
  ).stdout().strip()
endif

foreach name : [
  '__init__.py',
  '_data.py',
  '_job.py',
  '_kinds.py',
  '_native.py',
  '_nibabel.py',
  '_operations.py',
  '_volume.py',
  'py.typed',
]
  fs.copyfile(name, install: true, install_dir: python_dir / 'vol')
endforeach

to_library = run_command(relative, prefix / python_dir / 'vol', prefix / get_option('libdir'),
  check: true,
)
configure_file(
  input: '_place.py',
  output: '_place.py',
  configuration: {'LIBDIR': to_library.stdout().strip(), 'VERSION': meson.project_version()},
  install_dir: python_dir / 'vol',
)
