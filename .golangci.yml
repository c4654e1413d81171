version: "2"
run:
  tests: true
  build-tags: [agents, crash, exhaustive, machines, soak, tools]
linters:
  default: standard
  enable: [copyloopvar, errorlint, misspell, nilerr, nolintlint, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
