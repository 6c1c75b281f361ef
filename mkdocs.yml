# `make docs` builds this. The home page is README.md, and scripts/manual makes the reference.
site_name: Fibril
site_dir: build/site
strict: true
use_directory_urls: false

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.footer, search.highlight]

extra_css: [style.css]
hooks: [scripts/manual/pages.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [scripts/manual/native_classes.py]
            docstring_options: {warn_missing_types: false}
            docstring_section_style: list
            filters: ["!^_"]
            line_length: 80
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_overloads: false
            show_root_heading: true
            show_source: false

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

nav:
  - Overview: index.md
  - quickstart.md
  - Guide:
      - tensors.md
      - computing.md
      - verbs.md
      - solvers.md
      - formats.md
      - files.md
      - labels.md
      - cli.md
      - cpp.md
      - performance.md
      - platforms.md
  - With other tools:
      - migrating.md
      - ecosystem.md
      - gradients.md
      - gpu.md
      - dask.md
  - Recipes:
      - recipes/knowledge-graph.md
      - recipes/single-cell.md
      - recipes/matching-names.md
      - recipes/event-cube.md
      - recipes/finite-elements.md
  - Reference:
      - All functions: functions.md
      - Python: []  # These two are filled by scripts/manual/pages.py.
      - C++: []
      - fib.md
  - Development:
      - architecture.md
      - contributing.md
