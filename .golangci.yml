version: "2"
run:
  build-tags: [e2e, liqo]
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 30
    depguard:
      rules:
        pure-core:
          files: ["**/composer/**", "!$test"]
          deny:
            - {pkg: google.golang.org/grpc, desc: the composer does no I/O}
            - {pkg: k8s.io/client-go, desc: the composer does no I/O}
            - {pkg: sigs.k8s.io/controller-runtime, desc: the composer does no I/O}
            - {pkg: github.com/purlin-dev/purlin/function, desc: imports point towards the composer}
            - {pkg: github.com/purlin-dev/purlin/internal, desc: imports point towards the composer}
        cue-stays-in-the-catalog:
          files: ["**/composer/**", "**/function/**", "!**/composer/catalog/**", "!$test"]
          deny:
            - {pkg: cuelang.org/go, desc: only the catalog evaluates CUE}
    misspell:
      ignore-rules: [aproval, nmae] # The tests of suggestions misspell these.
    staticcheck:
      dot-import-whitelist: [github.com/onsi/gomega]
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowedPackages: [github.com/onsi/gomega, github.com/onsi/gomega/gstruct]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/purlin-dev/purlin]
