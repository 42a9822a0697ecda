site_name: oddmodels
site_description: Optimal classification diagrams and trees as composable Pyomo blocks, on any MILP solver

theme:
  name: material
  font: false
  features:
    - content.code.copy
    - navigation.sections
    - navigation.footer
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Dark mode}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Light mode}

nav:
  - Home: index.md
  - Basics:
      - concepts.md
      - optimality.md
      - solvers.md
      - rules.md
      - near-optimal.md
      - data.md
  - Interfaces:
      - estimators.md
      - policies.md
      - regression.md
      - command-line.md
      - model-files.md
      - pictures.md
      - explorer.md
  - Formulations:
      - odd.md
      - odd-threshold.md
      - soct.md
      - oct.md
      - binoct.md
      - flowoct.md
      - flowoct-accelerated.md
      - cut.md
  - Search and presolve:
      - search.md
      - oblique-search.md
      - presolve.md
      - exact-search.md
      - proofs-under-rules.md
  - Research:
      - studying.md
      - experiments.md
      - extend.md
      - cuts.md
      - guide-solver.md
  - Reference:
      - api.md
      - results.md
      - architecture.md
      - development.md

validation:
  omitted_files: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_options:
              warn_missing_types: false
            docstring_section_style: list
            heading_level: 3
            members_order: source
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false

markdown_extensions:
  - admonition
  - attr_list
  - tables
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.highlight
  - pymdownx.superfences

extra_javascript:
  - https://cdn.jsdelivr.net/npm/mathjax@3.2.2/es5/tex-mml-chtml.js
