version: "2"
run:
  build-tags: [servers, rest, pipeline, jobs, faults, shippers]
linters:
  enable: [bodyclose, errorlint, misspell, unconvert, unparam]
  settings:
    errcheck:
      # Its error is the context's, which a loop checks anyway.
      exclude-functions: [github.com/shardsmith/shardsmith/internal/parallel.Sleep]
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    rules:
      # Examples clean up as briefly as their readers would.
      - {path: '(^|/)example_.*test\.go$', source: '^\s*defer ', linters: [errcheck]}
      # These hold other languages' words.
      - {path: 'analysis/internal/language/', linters: [misspell]}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
