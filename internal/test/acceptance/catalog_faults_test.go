//go:build unix

package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var kills = flag.Int("kills", 2, "how many times to kill the provider on each catalog store")

// catalogHome is a catalog that several workspaces can share.
type catalogHome struct {
	// settings and lab are for provider.
	settings, lab string
	open          func() store.Store
}

// entries fails the test at any object that is torn.
func (s catalogHome) entries(t *testing.T) []store.Entry {
	t.Helper()
	_, err := store.New(s.open()).Metrics.All(t.Context())
	Must(t, err)
	entries, err := store.New(s.open()).Specs.All(t.Context())
	Must(t, err)
	return entries
}

func onBothStores(t *testing.T, test func(*testing.T, catalogHome)) {
	t.Run("directory", func(t *testing.T) {
		root := t.TempDir()
		test(t, catalogHome{fmt.Sprintf("catalog_path = %q", root), `snapshot = "lab.json"`, func() store.Store {
			return store.InDirectory(root)
		}})
	})
	t.Run("cluster", func(t *testing.T) {
		c := cluster(t, gpuNodes()...)
		test(t, catalogHome{catalogInLab, reaching(c, AdminToken), func() store.Store {
			return store.InCluster(kube.NewClient("lab", kube.Connection{ConfigPaths: []string{c.Kubeconfig}}))
		}})
	})
}

// wrapped is a workspace whose provider starts through a shell line.
func wrapped(t testing.TB, line string) *Workspace { return wrappedOn(t, "terraform", line) }

func wrappedOn(t testing.TB, cli, line string) *Workspace {
	t.Helper()
	script := TempFile(t, "terraform-provider-aiinfra", fmt.Sprintf("#!/bin/sh\n%s\nexec %q\n", line, providerBinary(t)))
	Must(t, os.Chmod(script, 0o755))
	w := NewWorkspace(t, cli, filepath.Dir(script))
	w.Write("lab.json", dump(t, gpuNodes()))
	return w
}

var importID = regexp.MustCompile(`id = (".*")`)

// converge applies, adding the import blocks that errors show, and returns how many it took.
func converge(t *testing.T, w *Workspace) (imported int) {
	t.Helper()
	var blocks string
	// A round can uncover only the next layer: metrics, specs, associations.
	for range 4 {
		result := w.Apply()
		if result.Succeeded {
			w.Write("imports.tf", "")
			return imported
		}
		for _, diagnostic := range result.Diagnostics {
			if id := importID.FindStringSubmatch(diagnostic.Detail); id != nil {
				blocks += fmt.Sprintf("import {\nto = %s\nid = %s\n}\n", diagnostic.Address, id[1])
				imported += 1
			} else if diagnostic.Severity == "error" {
				t.Fatalf("an error with no import block:\n%s", diagnostic)
			}
		}
		w.Write("imports.tf", blocks)
	}
	t.Fatal("the import blocks did not make the apply converge")
	return imported
}

func TestKilledApplyConverges(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, s catalogHome) {
		const specs = 8
		random := rand.New(rand.NewPCG(1, 3))
		w := wrapped(t, "echo $$ >provider.pid")
		killed, imported := 0, 0
		// Each round replaces half the specs and resizes the rest, so that creates, updates and deletes are all under way.
		for round := 0; killed < *kills; round++ {
			if round > 3**kills {
				t.Fatalf("only %d of %d applies were killed in time", killed, round)
			}
			w.Configure(provider(s.settings, s.lab), strings.NewReplacer(
				fmt.Sprintf("range(%d)", specs), fmt.Sprintf("range(%d, %d)", round*specs/2, round*specs/2+specs), "1024 +", fmt.Sprint(1024+round, " +"),
			).Replace(manySpecs(specs, "lab")))
			running := w.Start("apply", "-auto-approve")
			point := 1 + random.IntN(2*specs)
			Eventually(t, "the point to kill at", func() bool {
				return strings.Count(ReadFile(t, running.OutputPath), `"apply_start"`) >= point
			})
			time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
			pid, err := strconv.Atoi(strings.TrimSpace(w.Read("provider.pid")))
			Must(t, err)
			_ = syscall.Kill(pid, syscall.SIGKILL)
			result := running.Wait()
			if !result.Succeeded {
				killed++
			}

			entries := s.entries(t)
			for _, address := range result.Applied {
				_, key, isMany := strings.Cut(strings.TrimSuffix(address, `"]`), `["`)
				index, _ := strconv.Atoi(strings.TrimPrefix(key, "spec-"))
				memory := fmt.Sprintf("%dMi", 1024+round+index)
				stored := slices.ContainsFunc(entries, func(entry store.Entry) bool {
					if strings.HasPrefix(address, "aiinfra_cluster_association") {
						entry.Spec = entry.Offers["lab"].Accepted
					}
					return entry.Name == key && (string(entry.Memory) == memory || result.Changes[address] == "delete")
				})
				if isMany && stored == (result.Changes[address] == "delete") {
					t.Fatalf("round %d: the acknowledged %s of %s was lost", round, result.Changes[address], address)
				}
			}
			imported += converge(t, w)
			w.Plan().Plans()
			Equal(t, "specs in the catalog", len(s.entries(t)), specs)
		}
		t.Logf("%d kills, after which %d import blocks were needed", killed, imported)
	})
}

// Six runs associate the same specs with a cluster each, while one run edits some of the specs and one deletes others.
func TestEightRunsAtOnce(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, s catalogHome) {
		const specs, associators = 6, 6
		owned := func(prefix string) string {
			return fmt.Sprintf("resource \"aiinfra_resource_spec\" \"own\" {\ncount = %d\nname = \"%s-${count.index}\"\ncpu = 1\n}", specs, prefix)
		}
		editor := terraform(t).Configure(provider(s.settings, s.lab), owned("edited"))
		deleter := terraform(t).Configure(provider(s.settings, s.lab), owned("deleted"))
		editor.Apply().OK()
		deleter.Apply().OK()
		workspaces := []*Workspace{editor.Edit("main.tf", "cpu = 1", "cpu = 1 + count.index % 2"), deleter.Configure(provider(s.settings, s.lab))}
		for i := range associators {
			workspaces = append(workspaces, terraform(t).Configure(provider(fmt.Sprintf("%s\ncluster {\nname = \"c%d\"\nsnapshot = \"lab.json\"\n}", s.settings, i), s.lab), fmt.Sprintf(`
			data "aiinfra_resource_specs" "all" {}
			resource "aiinfra_cluster_association" "all" {
			  for_each = { for s in data.aiinfra_resource_specs.all.specs : s.name => s }
			  spec     = each.value
			  cluster  = "c%d"
			}`, i)))
		}
		for _, w := range workspaces {
			w.Plan("-out=plan").OK()
		}
		results := make([]*Result, len(workspaces))
		var runs sync.WaitGroup
		for _, i := range []int{2, 3, 4, 0, 1, 5, 6, 7} {
			running := workspaces[i].Start("apply", "plan")
			runs.Go(func() { results[i] = running.Wait() })
		}
		runs.Wait()

		results[0].OK()
		var acknowledged, stored []string
		for i, result := range results {
			for _, diagnostic := range result.Diagnostics {
				if diagnostic.Severity == "error" && !regexp.MustCompile("is still associated|differs from the catalog|is not in the catalog").MatchString(diagnostic.Summary) {
					t.Errorf("run %d: %s", i, diagnostic)
				}
			}
			for _, address := range workspaces[i].State() {
				if _, name, isAssociation := strings.Cut(address, `association.all["`); isAssociation {
					acknowledged = append(acknowledged, fmt.Sprintf("c%d/%s", i-2, strings.TrimSuffix(name, `"]`)))
				}
			}
		}
		entries := s.entries(t)
		for _, entry := range entries {
			for _, cluster := range entry.Clusters() {
				stored = append(stored, cluster+"/"+entry.Name)
			}
			if index, err := strconv.Atoi(strings.TrimPrefix(entry.Name, "edited-")); err == nil {
				Equal(t, entry.Name+"'s CPU", string(entry.CPU), fmt.Sprint(1+index%2))
				Equal(t, entry.Name+" is edited or has every association", index%2 == 1 || len(entry.Offers) == associators, true)
			}
		}
		Equal(t, "associations", slices.Sorted(slices.Values(stored)), slices.Sorted(slices.Values(acknowledged)))
		Equal(t, "specs", len(entries), specs+len(deleter.State()))
		t.Logf("%d of %d associations and %d of %d deletes got in first", len(stored), 2*specs*associators, specs-len(deleter.State()), specs)
	})
}

func TestAWriteThatFailsLeavesTheOldFileWhole(t *testing.T) {
	t.Parallel()
	// A file size limit stops a write midway, as a full disk does, and needs no privileges.
	w := wrapped(t, `trap '' XFSZ; [ -e full ] && ulimit -f 1`).Configure(onLab, metric, smallSpec)
	w.Apply().OK()
	before := w.Read(specFile)
	w.Write("full", "")
	w.Edit("main.tf", "# spec", `description = "`+strings.Repeat("long ", 1000)+`"`).Apply().Fails(specFile+" was left as it was", "file too large", "has space")
	Equal(t, "the file", w.Read(specFile), before)
	Equal(t, "files", filesIn(t, w.Path("aiinfra-catalog/resourcespecs")), []string{"small.yaml"})
	Must(t, os.Remove(w.Path("full")))
	w.Apply().Plans(specAddress + " update")
}

func TestAReadOnlyOrFullDisk(t *testing.T) {
	w := terraform(t).Configure(onLab, metric, smallSpec)
	root := w.Path("aiinfra-catalog")
	Must(t, os.Mkdir(root, 0o755))
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=64k", "tmpfs", root).CombinedOutput(); err != nil {
		t.Skipf("needs the right to mount a tmpfs: %s", output)
	}
	t.Cleanup(func() { Must(t, exec.Command("umount", root).Run()) })
	w.Apply().OK()
	before := w.Read(specFile)

	ErrorContains(t, os.WriteFile(filepath.Join(root, "filler"), make([]byte, 1<<20), 0o644), "no space")
	w.Edit("main.tf", "cpu         = 8", "cpu = 4").Apply().Fails("was left as it was", "no space left on device")
	Must(t, exec.Command("mount", "-o", "remount,ro", root).Run())
	w.Plan().Plans(specAddress + " update")
	w.Apply().Fails("was left as it was", "read-only file system")
	Equal(t, "the file", w.Read(specFile), before)
}

func TestAClusterThatRefusesWritesKeepsTheOldObject(t *testing.T) {
	c := cluster(t)
	w := terraform(t).Configure(provider(catalogInLab, reaching(c, AdminToken)), metric, smallSpec)
	w.Apply().OK()
	w.Edit("main.tf", AdminToken, c.Token(t, "aiinfra-catalog-reader")).Edit("main.tf", "cpu         = 8", "cpu = 4").Apply().Fails("Grant them the aiinfra-catalog role")
	Contains(t, c.Kubectl(t, "get", "resourcespecs"), "small 8 64Gi")
}

func TestAnInterruptEndsAnyWait(t *testing.T) {
	t.Parallel()
	interrupt := func(t *testing.T, running *Running, waiting func() bool, says ...string) {
		Eventually(t, "the provider to wait", waiting)
		Must(t, running.Process.Signal(os.Interrupt))
		running.Wait().Fails(says...)
	}
	t.Run("for the lock", func(t *testing.T) {
		w := terraform(t).Configure(onLab, metric)
		w.Write("aiinfra-catalog/.lock", "")
		lock := flock.New(w.Path("aiinfra-catalog/.lock"))
		Must(t, lock.Lock())
		defer func() { _ = lock.Unlock() }()
		running := w.Start("apply", "-auto-approve")
		interrupt(t, running, func() bool {
			time.Sleep(300 * time.Millisecond)
			return strings.Contains(ReadFile(t, running.OutputPath), "apply_start")
		}, "interrupted")
	})
	// Terraform may drop the provider's error here, so the wait is one that only the signal can end.
	t.Run("for a cluster", func(t *testing.T) {
		var log requestLog
		var hangs atomic.Bool
		host := cluster(t).Proxy(t, func(w http.ResponseWriter, r *http.Request) bool {
			if !hangs.Load() {
				return false
			}
			log.record(w, r)
			<-r.Context().Done()
			return true
		})
		w := terraform(t).Configure(provider(catalogInLab, fmt.Sprintf("host = %q\nrequest_timeout = \"1h\"", host)), metric)
		// Terraform passes on no interrupt while an apply makes its own plan.
		w.Plan("-out=plan.out").OK()
		hangs.Store(true)
		interrupt(t, w.Start("apply", "plan.out"), func() bool { return log.take() != nil })
	})
}

// manyInACatalog is the specs with these numbers, of the sizes of manySpecs, on each of the clusters.
func manyInACatalog(from, to, memory int, clusters string) string {
	return fmt.Sprintf(`resource "aiinfra_catalog" "gpu" {
  metrics  = { a100 = { k8s_key = "nvidia.com/gpu", selector_key = "nvidia.com/gpu.product", selector_values = ["NVIDIA-A100"] } }
  specs    = { for i in range(%d, %d) : "spec-${i}" => { cpu = "${1000 + i}m", memory = "${%d + i}Mi", accelerator = "a100" } }
  clusters = %s
}
`, from, to, memory, clusters)
}

// The whole change is one call, so each kill comes at a random part of the time that the last whole apply took.
func TestKilledCatalogConverges(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, s catalogHome) {
		const specs = 20
		random := rand.New(rand.NewPCG(1, 4))
		w := wrapped(t, "echo $$ >provider.pid")
		killed, partial, imported, longest := 0, 0, 0, 20*time.Millisecond
		for round := 0; killed < *kills; round++ {
			if round > 20+5**kills {
				t.Fatalf("only %d of %d applies were killed in time", killed, round)
			}
			running := w.Configure(provider(s.settings, s.lab), manyInACatalog(round*specs/2, round*specs/2+specs, 1024+round, "{ lab = {} }")).Start("apply", "-auto-approve")
			for !strings.Contains(ReadFile(t, running.OutputPath), `"apply_start"`) {
				Lacks(t, ReadFile(t, running.OutputPath), `"severity":"error"`)
				time.Sleep(time.Millisecond)
			}
			time.Sleep(time.Duration(random.Int64N(int64(longest))))
			pid, err := strconv.Atoi(strings.TrimSpace(w.Read("provider.pid")))
			Must(t, err)
			_ = syscall.Kill(pid, syscall.SIGKILL)
			if running.Wait().Succeeded {
				longest = longest * 2 / 3
			} else {
				killed, longest = killed+1, longest*11/10
			}
			current := func() (count int) {
				for _, entry := range s.entries(t) {
					Equal(t, entry.Name+" differs from its offer in", entry.Diff(entry.Offers["lab"].Accepted), nil)
					if index, _ := strconv.Atoi(strings.TrimPrefix(entry.Name, "spec-")); string(entry.Memory) == fmt.Sprintf("%dMi", 1024+round+index) {
						count++
					}
				}
				return count
			}
			if written := current(); written > 0 && written < specs {
				partial++
			}
			imported += converge(t, w)
			w.Plan().Plans()
			Equal(t, "specs in the catalog, and those of the new size", []int{len(s.entries(t)), current()}, []int{specs, specs})
			if s.settings == catalogInLab {
				Equal(t, "published specs", strings.Count(planes.lentTo(t.Name()).Kubectl(t, "get", "publishedspecs", "-o", "name"), "\n"), specs)
			}
		}
		t.Logf("%d kills, %d of them with only some specs written, after which %d import blocks were needed", killed, partial, imported)
	})
}
