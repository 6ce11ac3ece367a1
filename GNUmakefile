VERSION ?= 0.4.0
ADDRESS := terraform.local/aiinfra/aiinfra
BIN     := $(CURDIR)/.tools/bin
export CGO_ENABLED := 0

ifeq (,$(shell command -v go))
$(error Go is needed: install version 1.26 or later)
endif

PLATFORM := $(shell go env GOOS)_$(shell go env GOARCH)
EXE      := $(shell go env GOEXE)
BINARY   := bin/terraform-provider-aiinfra$(EXE)
# Terraform and OpenTofu both look here, unless the CLI configuration has a provider_installation block.
PLUGINS  ?= $(if $(EXE),$(APPDATA)/terraform.d,$(HOME)/.terraform.d)/plugins

CLIS          := terraform tofu
CONTROL_PLANE := etcd kube-apiserver kube-scheduler kube-controller-manager kubectl
GO_TEST       := go test -count=1
# The live tests mostly wait, so more of them run at once than a small machine has cores.
PARALLEL      ?= 4

.PHONY: demo test test-kueue test-all test-newest test-race build install tools browser picture lint cross docs docs-check
.PHONY: oracle oracle-nodes oracle-namespaces oracle-jobs oracle-changes oracle-moves oracle-volumes oracle-plans oracle-gauges
.PHONY: oracle-operators oracle-kueue oracle-karpenter oracle-kai oracle-dra faults faults-reads faults-writes fuzz bench release release-check

demo: ## Show the main job. Needs no account or cluster.
	@$(MAKE) --no-print-directory install PLUGINS=$(CURDIR)/.tools/mirror >/dev/null
	@scripts/tools.sh terraform=1.8 || scripts/tools.sh tofu=1.8
	@scripts/demo.sh "$$(ls $(BIN)/terraform $(BIN)/tofu 2>/dev/null | head -n 1)" $(CURDIR)/.tools/mirror

test: tools ## Run the quick tests, on both CLIs and a real control plane.
	$(GO_TEST) -timeout 30m -parallel $(PARALLEL) ./...

test-kueue: tools ## Compare a few cases with the real Kueue, which it builds from source.
	@scripts/component.sh kueue
	$(GO_TEST) ./internal/test/acceptance -run '^Test(CountsMatchKueue|WholeJobsOnRacksMatchKueue)$$' -kueue-cases 6 -topology-cases 10

test-all: test test-newest test-race oracle faults fuzz release-check ## Run every test. It takes hours.

test-newest: tools ## Run the live tests on the newest Kubernetes that is supported.
	@scripts/newest-kubernetes.sh
	KUBERNETES=newest $(GO_TEST) -timeout 30m -parallel $(PARALLEL) ./internal/catalog/specpolicy ./internal/catalog/store ./internal/test/acceptance

test-race: ## Run the live reader's tests under the race detector, which needs a C compiler.
	CGO_ENABLED=1 $(GO_TEST) -race ./internal/cluster/live

build:
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o $(BINARY) .

install: build ## Put the provider where Terraform and OpenTofu find it, and link the kubectl plugin in bin/.
	mkdir -p "$(PLUGINS)/$(ADDRESS)/$(VERSION)/$(PLATFORM)"
	install $(BINARY) "$(PLUGINS)/$(ADDRESS)/$(VERSION)/$(PLATFORM)/terraform-provider-aiinfra_v$(VERSION)$(EXE)"
	ln -f $(BINARY) bin/kubectl-aiinfra$(EXE)

tools:
	@scripts/tools.sh $(CLIS) $(CONTROL_PLANE) terraform-provider-kubernetes

browser: ## Provide Chromium. Without it, the tests skip the report's page.
	@scripts/browser.sh

picture: tools browser ## Take the README's picture of the report again.
	$(GO_TEST) ./internal/test/acceptance -run '^TestThePictureOfTheReport$$' -picture $(CURDIR)/.github/report.png

# The linter's shared cache names files by absolute path, so results from another checkout can fail this one.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
lint:
	@scripts/tools.sh golangci-lint terraform actionlint
	go vet ./...
	$(BIN)/golangci-lint run ./...
	$(BIN)/terraform fmt -check -recursive examples
	$(BIN)/actionlint .github/workflows/*.yml
	$(BIN)/actionlint examples/ci-repository/.github/workflows/*.yml

cross: ## Check that the provider compiles for Windows and macOS.
	GOOS=windows GOARCH=amd64 go build -o /dev/null .
	GOOS=darwin GOARCH=arm64 go build -o /dev/null .

docs: ## Generate docs/ from the schema, templates/ and examples/.
	@scripts/docs.sh generate

docs-check:
	@scripts/docs.sh check

ORACLE := $(GO_TEST) -timeout 2h ./internal/test/acceptance -v -run
oracle: oracle-nodes oracle-namespaces oracle-jobs oracle-changes oracle-moves oracle-volumes oracle-plans oracle-gauges
oracle: oracle-operators oracle-kueue oracle-karpenter oracle-kai oracle-dra ## Compare generated cases with the real components.

oracle-nodes: tools
	$(ORACLE) '^TestCountsMatchTheScheduler$$' -oracle-cases 1000

oracle-namespaces: tools
	$(ORACLE) '^TestCountsMatchAdmission$$' -namespace-cases 1000

oracle-kueue: tools
	@scripts/component.sh kueue
	$(ORACLE) '^Test(CountsMatchKueue|WholeJobsOnRacksMatchKueue)$$' -kueue-cases 200 -topology-cases 200

oracle-jobs: tools
	$(GO_TEST) ./internal/engine/fit -v -questions 2000
	$(ORACLE) 'PlainSearch|ExplainAgrees|Mixes|Trace' -replays 300 -explain-cases 40 -mixes 200

oracle-changes: tools
	$(GO_TEST) ./internal/app/check -v -run Exhaustive -changes 5000
	$(ORACLE) '^TestA(Change|Restart)EndsAsTheCheckSaid$$' -real-changes 200

oracle-moves: tools
	$(GO_TEST) ./internal/app/pending -v -run BruteForce -fleets 500
	$(ORACLE) '^TestThePrintedCommandsStartTheJob$$' -recipes 100

oracle-volumes: tools
	$(ORACLE) '^TestVolumesMatchTheScheduler$$' -volume-cases 200

oracle-plans: tools
	@scripts/tools.sh terraform-provider-azurerm terraform-provider-google
	$(ORACLE) '^Test(TheDefaultPoolOfAKS|TheOwnPoolsOfAGKECluster)$$' -cloud-providers
	$(GO_TEST) ./internal/command -v -run Secret -every-secret

oracle-gauges:
	@scripts/component.sh promtool
	$(GO_TEST) ./internal/app/report -v -run Promtool -promtool

oracle-operators: tools
	@scripts/component.sh jobset lws kuberay rollouts tekton knative
	$(ORACLE) '^TestThePodsOfAManifestAreThoseOfItsOperator$$' -operators

oracle-karpenter: tools
	@scripts/component.sh karpenter
	$(ORACLE) '^TestCountsMatchKarpenter$$' -karpenter-cases 100

oracle-kai: tools
	@scripts/component.sh kai
	$(ORACLE) '^TestCountsMatchKAI$$' -kai-cases 100

oracle-dra: tools
	@scripts/newest-kubernetes.sh
	KUBERNETES=newest $(ORACLE) '^TestCountsMatchDRA$$' -dra-cases 300

faults: faults-reads faults-writes

faults-reads: tools ## Fail each list of a cluster in each way, in every command and in a plan.
	$(ORACLE) '^TestNoFailedListMakesAPass$$' -every-fault

faults-writes: tools ## Fail and kill an apply at every write, and kill it at 200 random moments, on each catalog store.
	$(ORACLE) '^TestAFaultAtEachWrite' -every-write
	$(ORACLE) '^TestKilled' -kills 200

FUZZTIME ?= 30s
fuzz: ## Fuzz each parser for FUZZTIME.
	@grep -roE '^func Fuzz[A-Za-z]+' internal | while IFS=': ' read -r file _ name; do \
		go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x || exit 1; done

BENCH ?= .
bench: tools ## Measure against hashicorp/kubernetes and terraform_data, side by side.
	$(GO_TEST) -timeout 2h ./internal/test/acceptance -run '^$$' -bench '$(BENCH)' -benchtime 1x

release: ## Build and publish the tagged release. GPG_FINGERPRINT names the key that signs it.
	$(if $(GPG_FINGERPRINT)$(UNSIGNED),,$(error The Registry refuses a release that is not signed. Set GPG_FINGERPRINT, or UNSIGNED=1 to publish only the zips))
	@scripts/tools.sh goreleaser
	$(BIN)/goreleaser release --clean $(if $(GPG_FINGERPRINT),,--skip=sign)

release-check: ## Build this platform's release as a snapshot, and install and run it in each way.
	@scripts/tools.sh goreleaser terraform kubectl
	@scripts/release-check.sh $(PLATFORM)
