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
  - Start here: index.md
  - Tutorials:
      - tutorials/first-diagram.md
      - tutorials/new-samples.md
      - tutorials/what-you-know.md
      - tutorials/extend.md
      - tutorials/blank-page.md
      - tutorials/compare.md
      - tutorials/policies.md
      - tutorials/regression.md
  - Recipes:
      - recipes/shaping.md
      - recipes/running.md
      - faq.md
  - Concepts:
      - concepts/problems.md
      - concepts/solving.md
      - concepts/optimality.md
      - concepts/certificates.md
      - concepts/heuristics.md
      - concepts/exact-search.md
      - concepts/diagram-models.md
      - concepts/tree-models.md
      - glossary.md
  - Reference:
      - reference/api.md
      - reference/docstrings.md
      - reference/rules.md
      - reference/blocks.md
      - reference/solvers.md
      - reference/estimators.md
      - reference/data.md
      - reference/model-files.md
      - reference/export.md
      - reference/pictures.md
      - reference/command-line.md
      - reference/grids.md
      - reference/explorer.md
      - results.md
      - architecture.md
      - development.md

exclude_docs: "*.py"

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
            allow_inspection: false  # it would load every build of the native code at once
            docstring_style: numpy
            docstring_options:
              warn_missing_types: false
              warn_unknown_params: false
            docstring_section_style: list
            heading_level: 3
            inherited_members: true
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
