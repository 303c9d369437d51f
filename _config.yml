title: Rough-Set Recommenders, Replicated
author: The roughlib contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", "_build", "**.ipynb_checkpoints"]

# Give the repository's address here, or in ROUGHLIB_REPOSITORY, to get the repository,
# Binder and (on GitHub) Colab buttons, and to have it in the book's citation.
repository:
  url: ""
  branch: main

# papermill runs the chapters: Jupyter Book's cache would miss changes to the library.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [attrs_block, colon_fence, deflist, dollarmath]

html:
  favicon: _static/icon.svg

sphinx:
  local_extensions: {_ext: .}
  config:
    # In place of Jupyter Book's own list, whose Thebe logs an error on every page.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx_design
      - sphinx_book_theme
      - sphinx-mathjax-offline
      - sphinxcontrib.bibtex
      - _ext
    # Copy takes the code alone: no prompt, output or traceback, and no mere signature.
    copybutton_exclude: ".linenos, .gp, .go, .gt, .gr"
    copybutton_selector: "div:not(.signature) > div.highlight pre"
    bibtex_bibfiles: [chapters/references.bib]
    bibtex_cite_id: "{key}"
    bibtex_default_style: plain
    bibtex_reference_style: round
    myst_heading_anchors: 3
    smartquotes_action: q  # leave dashes and dots as they were typed
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    numfig_format: {figure: "Figure %s", table: "Table %s", code-block: "Listing %s"}
