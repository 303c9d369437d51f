title: Rough-Set Recommenders, Replicated
author: The roughlib contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", "_build", "**.ipynb_checkpoints"]

# Give the repository's address here, or in ROUGHLIB_REPOSITORY, to get the repository,
# Binder and Colab buttons.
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
  extra_extensions: [sphinx-mathjax-offline, roughlib.book.extension]
  config:
    myst_heading_anchors: 3
    smartquotes_action: q  # leave dashes and dots as they were typed
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    numfig_format: {figure: "Figure %s.", table: "Table %s.", code-block: "Listing %s."}
