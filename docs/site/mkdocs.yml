# `make docs` builds the manual into .site/. The order of the pages is in docs/.nav.yml.
site_name: solvi and corollary
docs_dir: ..
site_dir: ../../.site
exclude_docs: /site/
use_directory_urls: false  # so that the site also works from a folder, with no server
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.indexes, navigation.tabs, navigation.sections, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

hooks: [pages.py]

plugins:
  - search
  - awesome-nav:
      logs: {no_matches: info}
  - mkdocstrings:
      handlers:
        python:
          paths: [../../packages/tracecore/src, ../../packages/solvi/src, ../../packages/corollary/src]
          options:
            docstring_style: null
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            preload_modules: [tracecore]  # its siblings export a few of its names
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # GitHub's anchors
