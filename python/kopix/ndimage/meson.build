foreach name : [
  '__init__.py',
  '_arguments.py',
  '_derivatives.py',
  '_interpolation.py',
  '_kernels.py',
  '_morphology.py',
  '_ranks.py',
  '_separable.py',
  '_work.py',
]
  python_files += import('fs').copyfile(name)
  python_for_module.install_sources(name, subdir: 'kopix/ndimage')
endforeach
