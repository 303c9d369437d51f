# conda env create -f environment.yml && conda activate roughlib && roughlib build
# Binder builds from this file too.
name: roughlib
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - beautifulsoup4
  - ipykernel
  - jinja2
  - joblib
  - jupyter-book>=1.0.4,<2
  - jupyterlab
  - lazy-loader
  - markdownify
  - matplotlib-base
  - numba
  - numpy
  - openpyxl
  - pandas
  - papermill
  - pip
  - pooch
  - psutil
  - pypdf
  - python-calamine
  - scikit-learn
  - scipy
  - sphinx-book-theme>=1.1,<1.3
  - sphinxcontrib-bibtex>=2.6
  - tabulate
  - tqdm
  - pip:
      - brython
      - sphinx-mathjax-offline
      - -e .
