export CGO_ENABLED = 0
export GOFLAGS += -trimpath

VERSION ?= $(shell sed -n 's/^var Version = "\(.*\)"/\1/p' pkg/internal/base/buildinfo/buildinfo.go)
STAMP = -X github.com/renderer/renderer/pkg/internal/base/buildinfo.Version=$(VERSION)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
DOCKER ?= docker

.PHONY: build dist image test golden options bench lint e2e e2e-core

build:
	go build -ldflags '$(STAMP)' -o bin/render ./cmd/render

# The same commit and Go give the same bytes. Taking the docs from git keeps a stray rendered tree out.
dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
	  name=render-$(VERSION)-$$platform; mkdir -p dist/$$name; \
	  GOOS=$${platform%-*} GOARCH=$${platform#*-} go build -buildvcs=false -ldflags '-s -w $(STAMP)' -o dist/$$name/render ./cmd/render; \
	  git archive HEAD README.md docs examples | tar -x -C dist/$$name; \
	  tar -C dist --format=ustar --sort=name --mtime=2026-01-01T00:00Z --owner=0 --group=0 --numeric-owner --mode=a-s,u+w,go-w,a+rX -cf dist/$$name.tar $$name; \
	  gzip -n dist/$$name.tar; rm -r dist/$$name; \
	done
	cd dist && sha256sum *.tar.gz >SHA256SUMS

# The second tag is the default of images.renderer.
image:
	$(DOCKER) build --build-arg VERSION=$(VERSION) --build-arg REVISION=$$(git rev-parse HEAD 2>/dev/null) $(BUILD_FLAGS) -t renderer -t renderer:$(VERSION) .

test:
	go test ./...

# Rewrites the expected trees and diffs, and removes those that are stale.
golden:
	go test ./golden ./pkg/internal/build/schema -count=1 -update

# Rewrites the tables of flags and gates from the real programs. Like the lab, it needs root.
options:
	cd e2e && go test -v -count=1 -timeout 2h -run TestFlagTables . -update

# The peers come from conda-forge, and kubeadm needs root to be kept out of /etc.
bench:
	go test ./cmd/render -run '^$$' -bench . -benchtime 3x
	cd e2e && go test -run '^$$' -bench Peers -benchtime 21x .

lint:
	go vet ./...
	golangci-lint run
	cd e2e && go vet ./...
	cd e2e && golangci-lint run --config ../.golangci.yaml

# The lab needs root on Debian; docs/testing.md says what it installs.
e2e:
	cd e2e && go test -v -count=1 -timeout 3h .

e2e-core:
	cd e2e && go test -v -count=1 -timeout 1h -run '^TestCore' .
