site_name: skcompare
site_dir: build/site
strict: true
theme: readthedocs
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Which test?: index.md
  - Estimators: compare.md
  - Predictions: predictions.md
  - Scores by case: cases.md
  - Your own metric, and clinical studies: clinical.md
  - Features, blends and your own loop: daily-loop.md
  - Time and panels: time.md
  - Hyperparameter search: searches.md
  - Scores and searches: selection.md
  - Several data sets: datasets.md
  - Score tables: tables.md
  - Reading a result: results.md
  - Diagnostics: diagnostics.md
  - Reports and plots: reports.md
  - Stopping and racing: fewer-fits.md
  - Long runs: long-runs.md
  - From other libraries: migrating.md
  - Methods: methods.md
  - Calibration: calibration.md
  - Calibration tables: calibration-tables.md
  - Performance: performance.md
  - API: api.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            merge_init_into_class: true
            members_order: source
