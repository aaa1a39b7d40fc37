export CGO_ENABLED = 0
export GOFLAGS += -trimpath

VERSION ?= $(shell sed -n 's/^var Version = "\(.*\)"/\1/p' pkg/internal/base/buildinfo/buildinfo.go)
BUILDINFO = github.com/renderer/renderer/pkg/internal/base/buildinfo
# A recipe runs FIND_ID before it uses STAMP, so that it fails if the source cannot be named.
FIND_ID = id=$$(GOOS= GOARCH= go run ./cmd/sourceid)
STAMP = -X $(BUILDINFO).Version=$(VERSION) -X $(BUILDINFO).sourceID=$$id
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
DOCKER ?= docker

.PHONY: build dist image test race cover golden options bench lint vuln e2e e2e-core e2e-vm conformance

build:
	$(FIND_ID) && go build -ldflags "$(STAMP)" -o bin/render ./cmd/render

# The same commit and Go give the same bytes. Taking the docs from git keeps a stray rendered output out.
dist:
	rm -rf dist
	set -e; $(FIND_ID); for platform in $(PLATFORMS); do \
	  name=render-$(VERSION)-$$platform; mkdir -p dist/$$name; \
	  GOOS=$${platform%-*} GOARCH=$${platform#*-} \
	    go build -buildvcs=false -ldflags "-s -w $(STAMP)" -o dist/$$name/render ./cmd/render; \
	  VERSION=$(VERSION) GOOS= GOARCH= go run ./cmd/thirdparty dist/$$name/render dist/$$name; \
	  git archive HEAD README.md CONTRIBUTING.md SECURITY.md docs examples | tar -x -C dist/$$name; \
	  tar -C dist --format=ustar --sort=name --mtime=2026-01-01T00:00Z --owner=0 --group=0 --numeric-owner \
	    --mode=a-s,u+w,go-w,a+rX -cf dist/$$name.tar $$name; \
	  gzip -n dist/$$name.tar; rm -r dist/$$name; \
	done
	cd dist && sha256sum *.tar.gz >SHA256SUMS

# The second tag is the default of images.renderer.
image:
	$(DOCKER) build --build-arg VERSION=$(VERSION) --build-arg REVISION=$$(git rev-parse HEAD 2>/dev/null) \
	  $(BUILD_FLAGS) -t renderer -t renderer:$(VERSION) .

test:
	go test -timeout 30m ./...

# The race detector needs cgo, and so a C compiler, and makes a render ten times as slow. So it leaves out the tests that
# only take hundreds of inputs through code which others run too; `make race TOO_BROAD=` does not.
TOO_BROAD ?= TestNoSecretShowsAnywhere|TestBreakingChangesNeedAPermit|TestEachKeyHasItsEffect|TestNothingMultipliesWithoutALimit|TestAnyCountsSpreadEvenlyInAnyOrder|TestOneLineGivesAShortDiff|TestAnyOrderKeepsEveryHolderTrusted|TestEachPhaseSurvivesAKillAfterEachChange|TestCAsOfTheUsersOwn|TestOutputsThatAreOutOfStep|TestTheFirstNodeRendersEachPhaseFromItsOwnRoots|TestManagedPoolsRollOnlyForTheirKubeletsCAs|TestWhatConfigPrintsRendersTheSame|TestFilesThatFlagsName|TestFlagsOfTheControlPlane|TestAnErrorFollowsItsFlagAmongOthers|TestAKubeletsVerdictDoesNotDependOnTheForm|TestValuesAsSystemdReadsThem|TestTLSAndLoggingOfTheKubeletAndKubeProxy
race:
	CGO_ENABLED=1 go test -race -timeout 1h -skip '^($(TOO_BROAD))$$' ./...

# Each package counts only what its own tests run. A package whose name ends in "test" is support for tests.
cover:
	@mkdir -p bin
	@set -e; for dir in pkg/internal/node pkg/internal/operate; do \
	  go test -coverprofile bin/cover.out $$(go list ./$$dir/... | grep -v 'test$$'); \
	  go tool cover -func bin/cover.out | awk -v dir=$$dir 'END { print dir ": " $$NF " of statements" }'; \
	done

# Rewrites the expected files and diffs, and removes those that are stale.
golden:
	go test ./golden ./pkg/internal/build/schema -count=1 -update

# Rewrites the tables of flags and gates from the real programs. Like the lab, it needs root.
options:
	cd e2e && go test -v -count=1 -timeout 2h -run TestFlagTables . -update

# The peers come from conda-forge. It needs root, to keep kubeadm out of /etc and for the lab.
bench:
	go test ./cmd/render -run '^$$' -bench . -benchtime 3x -timeout 1h
	cd e2e && go test -run '^$$' -bench Peers -benchtime 21x .
	cd e2e && go test -run '^$$' -bench LargeAddons -benchtime 5x .
	cd e2e && go test -run '^$$' -bench HandOver -benchtime 1x -timeout 1h .
	cd e2e && go test -run '^$$' -bench ValidateWithBinaries -benchtime 3x .

# .ci/linters installs the tools. The last line checks the workflow that the manual prints.
# Each checkout has its own cache, since golangci-lint would report one checkout's findings under another's paths.
CHECKOUT_ID = $(firstword $(shell pwd | cksum))
lint: export GOLANGCI_LINT_CACHE = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/renderer-lint/$(CHECKOUT_ID)
lint:
	go vet ./...
	golangci-lint run
	cd e2e && go vet ./...
	cd e2e && golangci-lint run --config ../.golangci.yaml
	actionlint
	sed -n '/^```yml$$/,/^```$$/{/^```/!p;}' docs/how-to/pull-request-ci.md | actionlint -

# Checks the code that is linked into the binary. VULN_FLAGS='-db file:///DIR' takes a copy of the database.
vuln: build
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 -mode binary $(VULN_FLAGS) bin/render

# The lab needs root on Debian; docs/development/testing.md says what it installs.
e2e:
	cd e2e && go test -v -count=1 -timeout 8h -skip '^Test(VM|Conformance)' .

e2e-core:
	cd e2e && go test -v -count=1 -timeout 1h -run '^TestCore' .

e2e-vm:
	cd e2e && go test -v -count=1 -timeout 3h -run '^TestVM' .

conformance:
	cd e2e && go test -v -count=1 -timeout 3h -run '^TestConformance$$' .
