package kubetest

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	apiwatch "k8s.io/apimachinery/pkg/watch"
)

// event is one change to the store. One with no type ends every watch.
type event struct {
	change  apiwatch.EventType
	key     key
	content fields
}

// watch is one client's place in the events. Like a real watch that names no resourceVersion,
// it opens with the objects that exist.
type watch struct {
	kind     resource
	selected selector
	existing []event
	next     int
}

func (s *Server) announce(e event) {
	s.events = append(s.events, e)
	close(s.changed)
	s.changed = make(chan struct{})
}

// EndWatches ends the watches that are open, as a server does when it shuts down.
func (s *Server) EndWatches() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.announce(event{})
}

func (s *Server) startWatch(kind resource, r Request) response {
	selected, err := selectorOf(kind, r)
	if err != nil {
		return errorResponse(err)
	}
	w := &watch{kind: kind, selected: selected, next: len(s.events)}
	for _, k := range s.keysOf(kind.groupResource()) {
		w.existing = append(w.existing, event{apiwatch.Added, k, s.objects[k].content})
	}
	return response{code: http.StatusOK, contentType: "application/json", watch: w}
}

// stream writes a watch's events until ctx or the watch ends.
func (s *Server) stream(ctx context.Context, w *watch, to io.Writer, flush func()) error {
	encoder := json.NewEncoder(to)
	pending := w.existing
	for {
		s.mutex.Lock()
		pending = append(pending, s.events[w.next:]...)
		w.next = len(s.events)
		changed := s.changed
		s.mutex.Unlock()

		for _, e := range pending {
			if e.change == "" {
				return nil
			}
			if !w.selected(e.key, e.content) {
				continue
			}
			if err := encoder.Encode(fields{"type": e.change, "object": w.kind.present(e.content)}); err != nil {
				return err
			}
		}
		pending = nil
		flush()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		}
	}
}
