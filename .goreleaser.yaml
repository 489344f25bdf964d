version: 2
project_name: icdlab

before:
  hooks:
    - mkdir -p completions
    - sh -c 'for shell in bash zsh fish powershell; do go run ./cmd/icdlab completion $shell > completions/icdlab.$shell; done'

builds:
  - main: ./cmd/icdlab
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/icdlab/icdlab/internal/version.Number={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, CHANGELOG.md, LICENSE, NOTICE, completions/*, docs/**/*]

checksum:
  name_template: checksums.txt

changelog:
  disable: true
