# `make help` lists the targets.

TOOLS := $(CURDIR)/.tools
VENV := $(TOOLS)/venv
pulumi_in = $(shell sed -n 's|.*github.com/pulumi/pulumi/pkg/v3 v\([^ ]*\).*|\1|p' $(1))
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
PLUGIN := pulumi-resource-flotilla
BUILT := $(CURDIR)/target/examples
NPM_PACKAGE := dist/pulumi-flotilla-$(VERSION).tgz
NPM_INSTALL := npm install --silent --no-audit --no-fund --no-package-lock --ignore-scripts
LANGUAGES := nodejs python go dotnet java
KUBERNETES := $(addprefix $(TOOLS)/bin/,kube-controller-manager system-upgrade-controller)
# The readiness check is tested on both sides of two removals.
OLD_KUBERNETES := $(addprefix $(TOOLS)/kubernetes-,1.24 1.25 1.31 1.32)

# `demo` and `install` take the user's Pulumi if there is one, and then need no Go.
ANY_PULUMI := $(if $(shell command -v pulumi),,$(TOOLS)/bin/pulumi)
demo demo-upgrade install: export PATH := $(PATH):$(TOOLS)/bin
PINNED := PATH="$(TOOLS)/bin:$(PATH)"

# One set of flags, so that every Go build shares the compiled Pulumi packages.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath
export PULUMI_SKIP_UPDATE_CHECK := true
# Many tests spend their time waiting.
export RUST_TEST_THREADS ?= 4
# Cargo and Go schedule their own jobs.
unexport MAKEFLAGS

.PHONY: help demo demo-upgrade removed-apis build debug test-binaries install test faults lint protocol schema sdks examples dist packages bench tools clean
.DELETE_ON_ERROR:

help:
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile

demo: debug $(ANY_PULUMI) ## Deploy an application to the sandbox's Qovery, and clean up
	tools/demo.sh

demo-upgrade: debug $(ANY_PULUMI) $(TOOLS)/bin/kube-controller-manager ## Upgrade five simulated platforms in gated waves
	tools/demo-upgrade.sh

build: ## Build the plugin and the sandbox into target/release
	cargo build --release --locked --package flotilla --package flotilla-sandbox

debug:
	cargo build --locked

test-binaries:
	cargo build --locked --all-targets

install: build $(ANY_PULUMI) ## Put the plugin into your Pulumi
	pulumi plugin install resource flotilla $(VERSION) --file target/release/$(PLUGIN) --reinstall

test: test-binaries tools examples ## Run every test; FLOTILLA_SPECS=DIR adds the contract tests
	cargo test --locked --no-fail-fast

faults: test-binaries tools ## Run the whole fault sweep, and print its counts
	FLOTILLA_FAULTS=all cargo test --locked --test suite faults -- --nocapture

lint: $(VENV)/installed $(TOOLS)/bin/shellcheck tools/node_modules ## Check formatting, lints and types
	cargo fmt --check
	cargo clippy --locked --all-targets -- --deny warnings
	$(TOOLS)/bin/shellcheck .ci/run tools/*.sh
	test -z "$$(gofmt -l sdk-gen examples tests)"
	go vet -C sdk-gen
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy --cache-dir target/mypy --package bench
	$(VENV)/bin/mypy --cache-dir target/mypy tools/removed_apis.py
	tools/node_modules/.bin/eslint --config tools/eslint.config.mjs --max-warnings 0 examples tests tools
	mvn --batch-mode --no-transfer-progress --file examples/azure-java checkstyle:check

protocol: ## Regenerate proto/generated
	FLOTILLA_RECORD_PROTOCOL=1 cargo test --locked --package flotilla-tests --test suite committed_grpc_code

schema: debug $(TOOLS)/bin/sdk-gen ## Regenerate schema.json and docs/reference
	target/debug/$(PLUGIN) schema > target/schema.json
	mv target/schema.json schema.json
	$(TOOLS)/bin/sdk-gen reference schema.json docs/reference
	FLOTILLA_RECORD_SCHEMA=1 cargo test --locked --test suite schema::released

removed-apis: ## Regenerate the table of removed Kubernetes APIs from k8s.io/api
	mkdir -p target && python3 tools/removed_apis.py > target/removed-apis.tsv
	mv target/removed-apis.tsv provider/readiness/removed-apis.tsv

sdks: $(LANGUAGES:%=sdk/%) ## Generate the SDKs into sdk/

sdk/%: schema.json $(TOOLS)/bin/sdk-gen $(TOOLS)/bin/pulumi
	$(PINNED) sdk-gen $* schema.json $@

examples: sdk/dotnet $(BUILT)/python $(BUILT)/typescript $(BUILT)/outscale-go $(BUILT)/java ## Build and type-check the examples

$(BUILT)/python: $(NPM_PACKAGE) $(wildcard examples/qovery-python/*.py)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --force-reinstall --no-deps \
		dist/pulumi_flotilla-$(VERSION)-py3-none-any.whl
	$(VENV)/bin/mypy --strict --cache-dir target/mypy examples/qovery-python/__main__.py
	mkdir -p $(@D) && touch $@

$(BUILT)/typescript: $(NPM_PACKAGE) $(wildcard examples/upgrade-waves-typescript/*.*)
	cd examples/upgrade-waves-typescript && rm -rf node_modules/pulumi-flotilla && \
		$(NPM_INSTALL) && npx tsc
	mkdir -p $(@D) && touch $@

$(BUILT)/outscale-go: sdk/go tests/inline/inline.go $(wildcard examples/outscale-go/*)
	rm -rf $@.src && mkdir -p $@.src && cp examples/outscale-go/* tests/inline/inline.go $@.src
	go mod edit -C $@.src -replace pulumi-flotilla/sdk/go=$(CURDIR)/sdk/go
	go vet -C $@.src -mod=mod . pulumi-flotilla/sdk/go/...
	go build -C $@.src -ldflags "-s -w" -o $@

$(BUILT)/java: sdk/java examples/azure-java/pom.xml $(shell find examples/azure-java/src -type f)
	mvn --quiet --batch-mode --file examples/azure-java package
	mkdir -p $(@D) && touch $@

dist: build packages ## Build the plugin's tarball and the Python and npm packages into dist/
	tools/package-plugin.sh target/release/$(PLUGIN) dist

packages: $(NPM_PACKAGE)

$(NPM_PACKAGE): sdk/nodejs sdk/python $(VENV)/installed tools/package-sdks.sh
	tools/package-sdks.sh dist

bench: build tools $(TOOLS)/peers ## Measure size, start-up, memory and scaling
	$(PINNED) $(VENV)/bin/python -m bench

tools: $(TOOLS)/bin/pulumi $(TOOLS)/newest/pulumi $(KUBERNETES) $(OLD_KUBERNETES) $(TOOLS)/prometheus $(VENV)/installed ## Fill .tools with what the tests run

clean: ## Remove what was built, but not the tools
	rm -rf target sdk dist $(addprefix examples/*/,bin node_modules target)

$(TOOLS)/bin/pulumi: tools/go.mod tools/go.sum
	GOBIN=$(@D) go install -C tools -ldflags \
		"-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=$(call pulumi_in,$<)" tool
	touch $@

$(TOOLS)/newest/pulumi: tools/newest/go.mod tools/newest/go.sum
	GOBIN=$(@D) go install -C tools/newest -ldflags \
		"-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=$(call pulumi_in,$<)" tool
	touch $@

$(TOOLS)/bin/sdk-gen: $(wildcard sdk-gen/*)
	go build -C sdk-gen -ldflags "-s -w" -o $@
	touch $@

# The script also links etcd, kubectl and kube-apiserver.
$(TOOLS)/bin/kube-controller-manager:
	tools/kubernetes.sh $(TOOLS)

$(TOOLS)/bin/system-upgrade-controller: tools/upgrade-controller/go.mod tools/upgrade-controller/go.sum
	GOBIN=$(@D) go install -C tools/upgrade-controller -ldflags "-s -w" tool
	touch $@

$(OLD_KUBERNETES): $(TOOLS)/kubernetes-%:
	micromamba create -qy -c conda-forge --no-deps -p $@ kubernetes-server=$*

$(TOOLS)/prometheus:
	micromamba create -qy -c conda-forge -p $@ prometheus

$(TOOLS)/bin/shellcheck:
	mkdir -p $(@D)
	command -v $(@F) || micromamba create -qy -c conda-forge -p $(TOOLS)/$(@F) $(@F)
	ln -sf "$$(command -v $(@F) || echo $(TOOLS)/$(@F)/bin/$(@F))" $@

tools/node_modules: tools/package.json
	cd tools && $(NPM_INSTALL)
	touch $@

$(TOOLS)/peers:
	micromamba create -qy -c conda-forge -p $@ terraform-provider-azurerm terraform-provider-google

$(VENV)/installed: tools/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
