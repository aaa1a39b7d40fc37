export CGO_ENABLED = 0
export GOFLAGS += -trimpath

.PHONY: build example test golden options bench lint e2e e2e-core

build:
	go build -o bin/render ./cmd/render

# Renders an example into assets/.
example: build
	bin/render --config examples/metal/cluster.yaml --out assets

test:
	go test ./...

# Rewrites the expected trees and diffs, and removes those that are stale.
golden:
	go test ./golden ./pkg/internal/schema -count=1 -update

# Rewrites the tables of flags and gates from the real programs. Like the lab, it needs root.
options:
	cd e2e && go test -v -count=1 -timeout 2h -run TestFlagTables . -update

bench:
	go test ./cmd/... -run '^$$' -bench FirstRender -benchtime 20x
	go test ./cmd/... -run '^$$' -bench 'Serve|Pools|Limits' -benchtime 3x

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
