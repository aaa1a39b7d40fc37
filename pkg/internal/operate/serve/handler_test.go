package serve

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestBusyIsA503(t *testing.T) {
	h := NewHandler(t.TempDir(), nil, t.Logf)
	for range maxRequests {
		h.slots <- struct{}{}
	}
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/config/a", nil))
	if recorder.Code != http.StatusServiceUnavailable || recorder.Body.String() != "busy\n" || recorder.Header().Get("Retry-After") == "" {
		t.Errorf("got %d %q", recorder.Code, recorder.Body)
	}
}
