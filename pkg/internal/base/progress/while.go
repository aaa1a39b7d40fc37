package progress

import (
	"sync"
	"time"
)

const reportEvery = 3 * time.Second

// saying keeps apart the lines of work that runs side by side.
var saying sync.Mutex

// While says every few seconds that some work is still going on, until stop is called. Quick work gets no line.
func (log Log) While(doing string) (stop func()) {
	began := time.Now()
	stopped := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for ticks := time.Tick(reportEvery); ; {
			select {
			case <-stopped:
				return
			case <-ticks:
				saying.Lock()
				log("still %s (%s)", doing, time.Since(began).Round(time.Second))
				saying.Unlock()
			}
		}
	})
	return func() {
		close(stopped)
		reporter.Wait()
	}
}
