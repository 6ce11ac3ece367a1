package check

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// judgeEachDomain loses the nodes of each value of a label in turn, and gives the worst.
func (c *checker) judgeEachDomain(whole change.Change) (*verdict, error) {
	key := c.LoseEach
	nodes, known := map[string][]*inventory.Node{}, sets.New[string]()
	var unlabelled []string
	for _, node := range c.Objects.Nodes.Items {
		known.Insert(slices.Collect(maps.Keys(node.Labels))...)
		switch value, isLabelled := node.Labels[key]; {
		case isLabelled:
			nodes[value] = append(nodes[value], node)
		case key == corev1.LabelHostname:
			nodes[node.Name] = append(nodes[node.Name], node)
		default:
			unlabelled = append(unlabelled, node.Name)
		}
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("--lose-each: no node has the label %q. %s", key, wording.Nearest(key, sets.List(known)))
	}
	if unlabelled != nil {
		subject := wording.Few(unlabelled) + wording.Agree(len(unlabelled), " was", " were")
		whole.Note(fit.Always, reason.Remark{Finding: fmt.Sprintf("With no label %s, %s never lost.", key, subject)})
	}
	lose := func(value string) change.Change {
		lost := whole.Plus(change.Lose(nodes[value], "--lose-each "+key+"="+value))
		// The cloud has no new node to give there either.
		lost.PoolsAfter = slices.DeleteFunc(lost.PoolsAfter, func(pool fit.Pool) bool { return pool.Node.Labels[key] == value })
		return lost
	}
	values := slices.Sorted(maps.Keys(nodes))
	statuses, err := c.judgeInParallel(values, lose)
	if err != nil {
		return nil, err
	}
	worst := slices.MaxFunc(values, func(a, b string) int { return statuses[a].compare(statuses[b]) })
	found, err := c.judge(lose(worst))
	if err != nil {
		return nil, err
	}
	found.domains = map[string]fit.Status{}
	for value, own := range statuses {
		found.domains[value] = own.status
		found.statusNow = fit.Worst(found.statusNow, own.now)
	}
	return found, nil
}

// severity is all that is kept of a verdict, which holds a whole cluster.
type severity struct {
	status, now fit.Status
	rows        int
}

func (v *verdict) severity() severity { return severity{v.status, v.statusNow, len(v.rows)} }

func (s severity) compare(other severity) int {
	return cmp.Or(s.status.Compare(other.status), s.now.Compare(other.now), cmp.Compare(s.rows, other.rows))
}

func (c *checker) judgeInParallel(values []string, lose func(string) change.Change) (map[string]severity, error) {
	statuses := map[string]severity{}
	quiet := *c
	quiet.Progress = nil
	var lock sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, value := range values {
		group.Go(func() error {
			if c.ctx.Err() != nil {
				return c.ctx.Err()
			}
			found, err := quiet.judge(lose(value))
			if err != nil {
				return err
			}
			lock.Lock()
			defer lock.Unlock()
			statuses[value] = found.severity()
			c.report(len(statuses), len(values))
			return nil
		})
	}
	return statuses, group.Wait()
}
