# `make test` needs only Go. The other targets take programs from PATH, or else
# install them into a cache outside the checkout: see CONTRIBUTING.md.

tool = "$$(go run ./test/tools/cmd/which $(1))"
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BIN ?= bin/purlin
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# The built-in catalog has placeholders for AWS, so only its environment `local` can be published as it is.
PACKAGE_FLAGS ?= --env local
GITHUB_FILES ?= https://raw.githubusercontent.com

release = purlin_$(VERSION)
sha256 = $(if $(shell command -v sha256sum 2>/dev/null),sha256sum,shasum -a 256)
checksums = cd dist && $(sha256) $(release)_*.tar.gz >$(release)_checksums.txt

# The binary must be static. With the tests and the linters on the same setting, each package is compiled once.
export CGO_ENABLED = 0

# golangci-lint caches findings by content, with their paths. From another checkout's, it cannot read the nolint comments.
export GOLANGCI_LINT_CACHE ?= $(shell go env GOCACHE)/golangci-lint$(CURDIR)

.PHONY: build test lint lint-workflows generate crds e2e demo bench dist packages

build: ## Build bin/purlin.
	go build -trimpath -ldflags "-s -w -X github.com/purlin-dev/purlin/internal/cli.version=$(VERSION)" -o $(BIN) .

test: ## Unit, property and command-line tests, and the simulation.
	go test ./...

lint: lint-workflows ## Type-check and lint all Go and CUE, and the workflows.
	go vet -tags e2e,liqo,runners ./...
	$(call tool,golangci-lint) run --allow-parallel-runners ./...
	$(call tool,cue) fmt --check --files .
	cue=$(call tool,cue) && cd schemas && "$$cue" vet -c .

lint-workflows:
	$(call tool,actionlint) -shellcheck $(call tool,shellcheck) -pyflakes '' \
		$$(find .github examples -path '*.github/workflows/*.y*ml')

generate: ## Write package/ and the reference pages again. `make test` fails if they are stale.
	go run . package --out package
	go run . catalog docs builtin --out docs/reference
	go run . docgen --out docs/reference

crds: ## Download the CRDs of tofu-controller and Liqo into bin/crds, for PURLIN_CRDS.
	mkdir -p bin/crds
	grep -v '^#' test/tools/crds.txt | while read -r sum path; do \
		file=bin/crds/$${path##*/} && curl -fsSL -o $$file.part $(GITHUB_FILES)/$$path && \
		echo "$$sum  $$file.part" | $(sha256) -c - && mv $$file.part $$file || exit 1; \
	done

e2e: ## Tests on a real control plane, and of the modules with the real AWS provider.
	go test -tags e2e -count=1 -parallel 8 -p 2 -timeout 60m $(TEST_FLAGS) $$(go list -tags e2e ./test/... | grep -v /limit$$)
	go test -tags e2e -count=1 -timeout 60m $(TEST_FLAGS) ./test/e2e/limit # Alone, since it takes all the CPU.

demo: ## Roll out Gitea on a real cluster, and leave it running.
	go run ./test/demo $(if $(PICTURE),-picture $(PICTURE))

bench: ## Server CPU, latency and memory over real gRPC.
	go run ./test/bench

# An archive also holds each source file that the manual links to, so that no link in it is broken.
dist: ## An archive of the binary, the manual and the examples for each of TARGETS, and their checksums, in dist/.
	linked=$$(grep -oh '](\.\./[^)#]*' docs/*.md | cut -c6- | grep -Ev '^(examples|[A-Z]+(\.md)?)(/|$$)' | sort -u); \
	for target in $(TARGETS); do \
		name=$(release)_$${target%/*}_$${target#*/} && rm -rf dist/$$name && mkdir -p dist/$$name && \
		GOOS=$${target%/*} GOARCH=$${target#*/} $(MAKE) -s build BIN=dist/$$name/purlin && \
		tar -cf dist/$$name.tar LICENSE *.md docs examples $$linked && tar -C dist/$$name -xf dist/$$name.tar && \
		tar -C dist -czf dist/$$name.tar.gz $$name && rm -r dist/$$name dist/$$name.tar || exit 1; \
	done
	$(checksums)

# The Function holds the very binaries of the Linux archives. A package cannot carry rights, so they go in an archive too.
packages: ## After `make dist`, push the Function and the Configuration to REGISTRY, and archive the files that install them.
	$(if $(REGISTRY),,$(error set REGISTRY, such as REGISTRY=registry.example.com/platform))
	cd dist && $(sha256) -c $(release)_checksums.txt
	work=$$(mktemp -d) && trap 'rm -r "$$work"' EXIT && \
	for archive in dist/$(release)_*_*.tar.gz; do tar -C "$$work" -xzf $$archive || exit 1; done && \
	set -- && for binary in "$$work"/$(release)_linux_*/purlin; do set -- "$$@" --function "$$binary"; done && \
	"$$work/$(release)_$$(go env GOHOSTOS)_$$(go env GOHOSTARCH)/purlin" package $(PACKAGE_FLAGS) "$$@" \
		--registry $(REGISTRY) --tag $(VERSION) --push --out "$$work/$(release)_install" && \
	rm -r "$$work/$(release)_install/artifacts" && cp LICENSE "$$work/$(release)_install" && \
	tar -C "$$work" -czf dist/$(release)_install.tar.gz $(release)_install
	$(checksums)
