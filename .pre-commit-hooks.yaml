- id: goldenspec-validate
  name: goldenspec validate
  description: Report errors, duplicates and blanks in LLM evaluation datasets.
  entry: goldenspec validate --only-datasets
  language: python
  files: (?i)\.((json|jsonl|ndjson|yaml|yml|csv|tsv|tab)(\.gz|\.zst)?|parquet|xlsx)$
  require_serial: true
  verbose: true # or pre-commit would hide the warnings of a run that passes

- id: goldenspec-fmt
  name: goldenspec fmt
  description: Rewrite LLM evaluation datasets in canonical form.
  entry: goldenspec fmt --only-datasets
  language: python
  files: (?i)\.(json|jsonl|ndjson|yaml|yml|csv|tsv|tab)(\.gz|\.zst)?$
  require_serial: true
