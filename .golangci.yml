version: "2"

run:
  relative-path-mode: gomod
  allow-parallel-runners: true
  build-tags: [servers]

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    # No misspell: the project is written in British English around American API names.
  exclusions:
    presets:
      - std-error-handling
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
          arguments: [disable-stuttering-check]

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/taograph/taograph

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
