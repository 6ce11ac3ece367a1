package command

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// progress shows on a terminal that long work goes on. Work of less than a second shows nothing.
type progress struct {
	counted atomic.Pointer[string]
	stop    func()
}

func (e Environment) startProgress() *progress {
	p := &progress{stop: func() {}}
	if !e.IsTerminal {
		return p
	}
	p.counted.Store(new(""))
	stopped := make(chan struct{})
	var shown sync.WaitGroup
	shown.Go(func() {
		const clearLine = "\r\x1b[K"
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for seconds := 1; ; seconds++ {
			select {
			case <-ticker.C:
				_, _ = fmt.Fprintf(e.Stderr, "%sChecking%s, for %d s", clearLine, *p.counted.Load(), seconds)
			case <-stopped:
				_, _ = fmt.Fprint(e.Stderr, clearLine)
				return
			}
		}
	})
	p.stop = func() {
		close(stopped)
		shown.Wait()
	}
	return p
}

func (p *progress) count(done, all int) { p.counted.Store(new(fmt.Sprintf(" %d of %d", done, all))) }
