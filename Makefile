# `make test` needs only Go. The other targets take programs from PATH, or else
# install them into a cache outside the checkout: see docs/testing.md.

tool = "$$(go run ./test/tools/cmd/which $(1))"
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# The binary must be static. With the tests and the linters on the same setting, each package is compiled once.
export CGO_ENABLED = 0

.PHONY: build test lint generate e2e demo bench dist

build: ## Build bin/purlin.
	go build -trimpath -ldflags "-s -w -X github.com/purlin-dev/purlin/internal/cli.version=$(VERSION)" -o bin/purlin .

test: ## Unit, property and command-line tests, and the simulation.
	go test ./...

lint: ## Type-check and lint all Go and CUE.
	go vet -tags e2e,liqo,runners ./...
	$(call tool,golangci-lint) run --allow-parallel-runners ./...
	$(call tool,cue) fmt --check --files .
	cue=$(call tool,cue) && cd schemas && "$$cue" vet -c .

generate: ## Write package/ and the reference pages again. `make test` fails if they are stale.
	go run . package --out package
	go run . catalog docs builtin --out docs/reference
	go run . docgen --out docs/reference

e2e: ## Tests on a real control plane, and of the modules with the real AWS provider.
	go test -tags e2e -count=1 -parallel 8 -p 2 -timeout 60m ./test/...

demo: ## Roll out Gitea on a real cluster, and leave it running.
	go run ./test/demo

bench: ## Server CPU, latency and memory over real gRPC.
	go run ./test/bench

dist: ## Archives of the binary and the examples, in dist/.
	for target in $(or $(TARGETS),linux/amd64 linux/arm64 darwin/amd64 darwin/arm64); do \
		name=purlin_$(VERSION)_$${target%/*}_$${target#*/} && mkdir -p dist/$$name && \
		GOOS=$${target%/*} GOARCH=$${target#*/} $(MAKE) -s build && \
		mv bin/purlin dist/$$name/ && cp -R README.md docs examples dist/$$name/ && \
		tar -C dist -czf dist/$$name.tar.gz $$name && rm -r dist/$$name || exit 1; \
	done
