version: "2"

run:
  allow-parallel-runners: true
  build-tags:
    - install

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # cgo itself writes 0 == 0 into each call that takes an address.
      - path: nodes/ros/
        text: dupSubExpr

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - gswam

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
