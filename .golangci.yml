version: "2"
run:
  build-tags: [e2e, liqo, runners]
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
        the-engine-knows-no-driver:
          files: ["**/composer/internal/engine/*.go"]
          deny:
            - {pkg: github.com/purlin-dev/purlin/composer/internal/driver/, desc: "only composer/drivers.go names a driver"}
        drivers-stand-alone:
          files: ["**/composer/internal/driver/**", "!$test"]
          deny:
            - {pkg: github.com/purlin-dev/purlin/composer/internal/engine, desc: "a driver sees the engine only through driver.View"}
            - {pkg: github.com/purlin-dev/purlin/composer/internal/driver/, desc: "drivers do not import each other; what they share belongs in package driver"}
        advance-sees-only-the-graph:
          files: ["**/composer/*.go", "**/composer/graph/**", "**/composer/internal/engine/**", "**/composer/internal/driver/**", "!$test"]
          deny:
            - {pkg: github.com/purlin-dev/purlin/composer/catalog, desc: "what follows the graph does not reach back to what made it"}
            - {pkg: github.com/purlin-dev/purlin/composer/expand, desc: "what follows the graph does not reach back to what made it"}
        the-function-needs-no-command-line:
          files: ["**/function/**", "!$test"]
          deny:
            - {pkg: github.com/purlin-dev/purlin/internal, desc: imports point towards the composer}
        cue-stays-in-the-catalog:
          files: ["**/composer/**", "**/function/**", "!**/composer/catalog/**", "!$test"]
          deny:
            - {pkg: cuelang.org/go, desc: only the catalog evaluates CUE}
    misspell:
      ignore-rules: [addres, aproval, nmae, ouput] # The tests of suggestions misspell these.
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
