version: "2"
run:
  build-tags: [servers]
linters:
  enable: [bodyclose, errorlint, misspell, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [cancelled]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
