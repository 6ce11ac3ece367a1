package acceptance

import (
	"path"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// planePool lends control planes to tests, since one takes seconds to start.
type planePool struct {
	sync.Mutex
	idle []*ControlPlane
	// lent is by the name of the test. Its subtests share it.
	lent map[string]*ControlPlane
}

var planes = planePool{lent: map[string]*ControlPlane{}}

// cluster is the test's control plane, emptied and given nodes.
func cluster(t testing.TB, nodes ...*corev1.Node) *ControlPlane {
	t.Helper()
	c := planes.lentTo(t.Name())
	if c == nil {
		c = planes.lend(t)
	}
	c.Reset(t)
	c.AddNodes(t, nodes...)
	return c
}

func (p *planePool) lentTo(test string) *ControlPlane {
	p.Lock()
	defer p.Unlock()
	for ; test != "."; test = path.Dir(test) {
		if c := p.lent[test]; c != nil {
			return c
		}
	}
	return nil
}

func (p *planePool) lend(t testing.TB) *ControlPlane {
	p.Lock()
	defer p.Unlock()
	if len(p.idle) == 0 {
		started := StartControlPlane(t, true)
		p.idle = append(p.idle, started)
		started.Kubectl(t, "apply", "-f", Path("deploy", "crds"))
	}
	c := p.idle[0]
	p.idle = p.idle[1:]
	p.lent[t.Name()] = c
	t.Cleanup(func() {
		p.Lock()
		defer p.Unlock()
		delete(p.lent, t.Name())
		p.idle = append(p.idle, c)
	})
	return c
}
