.PHONY: test test-main test-race test-plain test-operator test-servers chaos lint lint-main lint-operator lint-drivers lint-sdks generate bench dist

install := scripts/install-tools.sh
with_tools := PATH="$(CURDIR)/.tools/bin:$$PATH"

# A cache that checkouts share reports each one's findings under another's paths.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

# A server or a browser that is named, or turned off, needs no install.
servers := redis $(if $(TAOGRAPH_TEST_MARIADB),,mariadb) $(if $(TAOGRAPH_TEST_MYSQL),,mysql)
browser := $(if $(TAOGRAPH_TEST_CHROMIUM),,chromium)
release := $(if $(TAOGRAPH_TEST_FORMAT_1),,format-1)

# The race detector makes two kinds of test ten times slower, so they run without it: those named TestBulk,
# which move much data, and the command line's, which parse its grammar for every command.
cli := ./cmd/taograph
raced = $(shell go list ./... | grep -v '/cmd/taograph$$')
bulk = $(sort $(dir $(shell grep -rl --include='*_test.go' --exclude-dir=.tools --exclude-dir=cmd '^func TestBulk' .)))
go_test := go test -vet=off -p 3 -timeout 15m

# The operator is a module of its own, which ./... leaves out.
operator := deploy/operator
test: test-main test-operator
test-main: test-race test-plain
lint: lint-main lint-operator lint-drivers lint-sdks

# go test hides the output of a package that passes, so the skips are named here.
test-race:
	$(install) $(servers) $(browser) $(release) drivers typescript python
	$(go_test) -race -skip '^TestBulk' $(TESTFLAGS) $(raced)
	@[ "$$TAOGRAPH_TEST_MARIADB" != off ] || echo "SKIPPED the tests on MariaDB: TAOGRAPH_TEST_MARIADB is off."
	@[ "$$TAOGRAPH_TEST_CHROMIUM" != off ] || echo "SKIPPED the tests of the console in a browser: TAOGRAPH_TEST_CHROMIUM is off."
	@[ "$$TAOGRAPH_TEST_FORMAT_1" != off ] || echo "SKIPPED the tests beside the release of format 1: TAOGRAPH_TEST_FORMAT_1 is off."
	@[ -d "$${TAOGRAPH_TEST_DATA:-../shared/data}" ] || echo "SKIPPED the tests on public data sets: set TAOGRAPH_TEST_DATA to their folder."

test-plain:
	$(go_test) -run '^TestBulk' $(TESTFLAGS) $(bulk)
	$(go_test) -parallel 4 $(TESTFLAGS) $(cli)

# The tests run the operator as a process, so the race detector would not see it. They mostly wait, so all run at once.
test-operator:
	cd $(operator) && $(go_test) -parallel 9 $(TESTFLAGS) ./...
	@[ "$$(uname)" = Linux ] || echo "SKIPPED the operator's tests against Kubernetes: they need Linux."

# Other versions of MySQL, and clusters of three nodes. They take long, and so are not part of test.
MYSQL_VERSIONS ?= 8.0.33 9.6
test-servers:
	$(install) mysql mysqldump mariadb galera $(addprefix mysql-,$(MYSQL_VERSIONS))
	$(with_tools) go test -vet=off -count=1 -timeout 60m -parallel 1 -tags servers $(TESTFLAGS) ./test/moves -run '^TestServers'
	for version in $(MYSQL_VERSIONS); do \
		echo "MySQL $$version"; \
		PATH="$(CURDIR)/.tools/mysql-$$version/bin:$$PATH" $(go_test) -count=1 $(TESTFLAGS) ./kcv/mysql ./graph || exit 1; \
	done

# SEED replays a run.
FOR ?= 10m
chaos:
	$(install) mysql redis
	go test ./test/chaos -v -count=1 -timeout 0 -run TestFaults -chaos.for=$(FOR) -chaos.seed=$(or $(SEED),0) $(CHAOSFLAGS)

lint-main:
	$(install) golangci-lint
	$(with_tools) golangci-lint run ./...

lint-operator:
	$(install) golangci-lint
	cd $(operator) && $(with_tools) golangci-lint run ./...

lint-drivers:
	$(install) drivers
	cd test/drivers && $(with_tools) drivers-node $(CURDIR)/.tools/drivers/node_modules/eslint/bin/eslint.js .

python := $(CURDIR)/.tools/python/bin/python
lint-sdks:
	$(install) typescript python
	cd sdk/typescript && $(with_tools) with-node npm run --silent lint
	cd sdk/python && "$(python)" -m ruff check --config pyproject.toml . ../../examples
	cd sdk/python && "$(python)" -m ruff format --check --config pyproject.toml . ../../examples
	cd sdk/python && "$(python)" -m mypy

generate:
	$(install) buf
	$(with_tools) buf generate
	go generate ./internal/calls
	$(operator)/generate.sh

bench:
	go run ./bench $(BENCHFLAGS)

# VERSION and PLATFORMS, such as linux/arm64, are passed on in the environment.
dist:
	scripts/dist.sh
