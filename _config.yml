title: How Health Spreads
author: The How Health Spreads developers
copyright: "2027"
only_build_toc_files: true

# `healthbook build` executes the notebooks itself: Jupyter Book's cache misses changes to helpers.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents:
    targetname: how-health-spreads.tex

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - helpers.publishing.sphinx_extension
  config:
    autodoc_typehints: none
    autodoc_member_order: bysource
    add_module_names: false
    default_role: code
    toc_object_entries_show_parents: hide
    # The default style drops the underscore that ends a fitted attribute's name.
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_param: false
    napoleon_use_rtype: false
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    mathjax_path: tex-svg-full.js
    html_static_path: [book/static]
    html_css_files: [book.css]
    html_js_files: [[exercises.js, {defer: defer}], [reading.js, {defer: defer}]]
    html_favicon: book/static/icon.svg
    html_context:
      default_mode: auto
    html_theme_options:
      navbar_persistent: []
      use_download_button: true
      use_fullscreen_button: false
      home_page_in_toc: true
    latex_use_xindy: false
    latex_domain_indices: false
    latex_elements:
      papersize: a4paper
      extraclassoptions: oneside
      tableofcontents: '\setcounter{tocdepth}{0}\renewcommand{\contentsname}{Contents}\sphinxtableofcontents'
      printindex: ""
      fvset: '\fvset{fontsize=\footnotesize}'
      # The chapters carry their own numbers.
      preamble: '\setcounter{secnumdepth}{-2}'
