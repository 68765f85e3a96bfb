version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable: [bodyclose, errorlint, nolintlint, rowserrcheck, unconvert]
  settings:
    errcheck:
      exclude-functions:
        - (net/http.ResponseWriter).Write
    staticcheck:
      # Many error texts follow Ansible's, which playbooks match on.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022, -QF1008]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
