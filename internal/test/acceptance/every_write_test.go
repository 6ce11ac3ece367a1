//go:build linux

package acceptance

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/publish"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var everyWrite = flag.Bool("every-write", false, "try both faults at every write, and not a seeded few")

// tripwire counts the provider's writes, to the directory and to the cluster, and strikes at one of them.
type tripwire struct {
	t *testing.T
	w *Workspace

	mutex sync.Mutex
	// left is the number of writes that still go through. It is negative while the tripwire is not set.
	left, seen int
	kills      bool
	// takesEffect lets the write that is struck reach the cluster all the same.
	takesEffect bool
}

// pass reports whether a write may go on, and whether it is the one that is struck.
func (tw *tripwire) pass() (passes, isStruck bool) {
	tw.mutex.Lock()
	defer tw.mutex.Unlock()
	tw.seen++
	if tw.seen == tw.left && !tw.kills {
		tw.pointLockAt("missing/lock")
	}
	return tw.left < 0 || tw.seen <= tw.left, tw.seen == tw.left+1
}

func (tw *tripwire) killProvider() {
	if pid, err := strconv.Atoi(strings.TrimSpace(tw.w.Read("provider.pid"))); err == nil && tw.kills {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

func (tw *tripwire) pointLockAt(target string) {
	link := tw.w.Path("aiinfra-catalog/.lock")
	Must(tw.t, cmp.Or(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link+".new"), os.Rename(link+".new", link)))
}

// watchCluster is the address of a proxy that counts writes.
func (tw *tripwire) watchCluster(c *ControlPlane) string {
	direct, err := url.Parse(c.Proxy(tw.t, func(http.ResponseWriter, *http.Request) bool { return false }))
	Must(tw.t, err)
	return c.Proxy(tw.t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet {
			return false
		}
		passes, isStruck := tw.pass()
		if passes {
			return false
		}
		if isStruck && tw.takesEffect {
			httputil.NewSingleHostReverseProxy(direct).ServeHTTP(httptest.NewRecorder(), r)
		}
		tw.killProvider()
		http.Error(w, "struck", http.StatusInternalServerError)
		return true
	})
}

// apply runs with the tripwire set. Each write to the directory first opens the lock, which is made a
// named pipe here, so that it waits until it has been counted. It reports whether the tripwire struck.
func (tw *tripwire) apply(left int) bool {
	tw.left, tw.seen = left, 0
	pipe := filepath.Join(tw.t.TempDir(), "pipe")
	Must(tw.t, syscall.Mkfifo(pipe, 0o600))
	tw.pointLockAt(pipe)
	if left == 0 && !tw.kills {
		tw.pointLockAt("missing/lock")
	}
	var ended atomic.Bool
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for ; !ended.Load(); time.Sleep(time.Millisecond) {
			if !tw.isWaitingOnPipe() {
				continue
			}
			if passes, _ := tw.pass(); !passes {
				tw.killProvider()
			}
			if file, err := os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
				_ = file.Close()
			}
		}
	})
	result := tw.w.Apply("-parallelism=1")
	ended.Store(true)
	watcher.Wait()
	Must(tw.t, os.Remove(tw.w.Path("aiinfra-catalog/.lock")))
	tw.mutex.Lock()
	defer tw.mutex.Unlock()
	tw.left = -1
	return tw.seen > left || !result.Succeeded
}

func (tw *tripwire) isWaitingOnPipe() bool {
	pid, _ := os.ReadFile(tw.w.Path("provider.pid"))
	threads, _ := filepath.Glob("/proc/" + strings.TrimSpace(string(pid)) + "/task/*/wchan")
	return slices.ContainsFunc(threads, func(thread string) bool {
		function, _ := os.ReadFile(thread)
		return string(function) == "wait_for_partner" || string(function) == "fifo_open"
	})
}

// sizes is a configuration: the CPU of each spec. All of them use one metric, and are offered on the cluster.
type sizes map[string]int

func (s sizes) asCatalog() string {
	if s == nil {
		return ""
	}
	return fmt.Sprintf(`resource "aiinfra_catalog" "gpu" {
	  metrics  = { a100 = { k8s_key = "nvidia.com/gpu" } }
	  specs    = { for name, cpu in %s : name => { cpu = cpu, accelerator = "a100" } }
	  clusters = { lab = {} }
	}`, kube.Encode(s))
}

func (s sizes) asSingleResources() string {
	if s == nil {
		return ""
	}
	return metric + fmt.Sprintf(`
	resource "aiinfra_resource_spec" "many" {
	  for_each    = %s
	  name        = each.key
	  cpu         = each.value
	  accelerator = aiinfra_spec_metric.a100
	}
	resource "aiinfra_cluster_association" "many" {
	  for_each = aiinfra_resource_spec.many
	  spec     = each.value
	  cluster  = "lab"
	}`, kube.Encode(s))
}

// objects is what the store and the cluster should hold.
func (s sizes) objects() (lines []string) {
	if s != nil {
		lines = []string{"metric a100"}
	}
	for name, cpu := range s {
		lines = append(lines, fmt.Sprint("spec ", name, " ", cpu), fmt.Sprint("offer ", name, " ", cpu), fmt.Sprint("copy ", name, " ", cpu))
	}
	return slices.Sorted(slices.Values(lines))
}

func storedObjects(t *testing.T, catalog store.Store, c *ControlPlane) (lines []string) {
	metrics, err := store.New(catalog).Metrics.All(t.Context())
	Must(t, err)
	for _, stored := range metrics {
		lines = append(lines, "metric "+stored.Name)
	}
	entries, err := store.New(catalog).Specs.All(t.Context())
	Must(t, err)
	for _, entry := range entries {
		lines = append(lines, fmt.Sprint("spec ", entry.Name, " ", entry.CPU))
		for _, offer := range entry.Offers {
			lines = append(lines, fmt.Sprint("offer ", entry.Name, " ", offer.Accepted.CPU))
		}
	}
	copies, err := publish.New(kube.NewClient("lab", kube.Connection{ConfigPaths: []string{c.Kubeconfig}})).Offered(t.Context())
	Must(t, err)
	for name, demand := range copies {
		lines = append(lines, fmt.Sprint("copy ", name, " ", demand.Requests["cpu"]/1000))
	}
	return slices.Sorted(slices.Values(lines))
}

// faultTrial is one apply that is struck, and the apply after it.
type faultTrial struct {
	cli                string
	inCluster, isWhole bool
	before, struck     sizes
	// after is struck again, before again, or a correction.
	after              sizes
	write              int
	kills, takesEffect bool
}

// run reports whether the apply got as far as the write.
func (f faultTrial) run(t *testing.T) (reached bool) {
	c := cluster(t, gpuNodes()...)
	w := wrappedOn(t, f.cli, "echo $$ >provider.pid")
	tw := &tripwire{t: t, w: w, left: -1, kills: f.kills, takesEffect: f.takesEffect}
	settings, catalog := "", store.InDirectory(w.Path("aiinfra-catalog"))
	if f.inCluster {
		settings = catalogInLab
		catalog = store.InCluster(kube.NewClient("lab", kube.Connection{ConfigPaths: []string{c.Kubeconfig}}))
	}
	block := provider(settings, fmt.Sprintf("host = %q", tw.watchCluster(c)))
	configure := func(s sizes) *Workspace {
		if f.isWhole {
			return w.Configure(block, s.asCatalog())
		}
		return w.Configure(block, s.asSingleResources())
	}
	if f.before != nil {
		configure(f.before).Apply().OK()
	}
	configure(f.struck)
	reached = tw.apply(f.write)

	// Terraform forgets a create that was killed, and calls no provider for a resource that is in neither state nor
	// configuration. Nothing can name what that wrote. The struck configuration brings it back, with an import block.
	if f.kills && f.dropsWhatItCreates() {
		converge(t, w)
	}
	converge(t, configure(f.after))
	Equal(t, "objects", storedObjects(t, catalog, c), f.after.objects())
	w.Plan().Silent().Plans()
	w.Destroy().OK()
	Equal(t, "objects after destroy", storedObjects(t, catalog, c), nil)
	return reached
}

func (f faultTrial) dropsWhatItCreates() bool {
	if f.isWhole {
		// After its last write, nothing tells a create that was killed from one that ended.
		return f.before == nil && (f.after == nil || f.takesEffect)
	}
	for name := range f.struck {
		if f.before[name] == 0 && f.after[name] == 0 {
			return true
		}
	}
	return false
}

func TestAFaultAtEachWriteLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	providerBinary(t) // Without the tools, the whole test is skipped, and not each trial.
	first := sizes{"resized": 1, "dropped": 2}
	second := sizes{"resized": 3, "added": 4}
	corrected := sizes{"resized": 5, "other": 6}
	random := rand.New(rand.NewPCG(22, 1))
	for i, step := range [][2]sizes{{nil, first}, {first, second}, {first, nil}} {
		for variant := range 8 {
			f := faultTrial{cli: clis[variant%2], inCluster: variant&2 > 0, isWhole: variant&4 > 0, before: step[0], struck: step[1]}
			recoveries := []sizes{f.struck, f.before, corrected}
			t.Run(fmt.Sprintf("%s/%s,cluster=%t,catalog=%t", []string{"create", "update", "destroy"}[i], f.cli, f.inCluster, f.isWhole), func(t *testing.T) {
				try := func(write int, kills bool) (reached bool) {
					f.write = write
					f.kills = kills
					f.takesEffect = random.IntN(2) == 0
					f.after = recoveries[random.IntN(3)]
					t.Run(fmt.Sprintf("write=%d,kill=%t,effect=%t,then=%v", write, kills, f.takesEffect, f.after), func(t *testing.T) { reached = f.run(t) })
					return reached
				}
				if !*everyWrite {
					if (variant+variant/2+variant/4+i)%2 == 0 {
						write := 1 + random.IntN(4)
						Equal(t, "the write was reached", try(write, random.IntN(2) == 0), true)
					}
					return
				}
				write := 0
				for ; try(write, true); write++ {
					try(write, false)
				}
				Equal(t, "there were writes", write >= 5, true)
			})
		}
	}
}
