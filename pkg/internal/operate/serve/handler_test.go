package serve

import (
	"net/http"
	"strings"
	"testing"
)

func TestAnswers(t *testing.T) {
	s := newSite(t).render()
	check(t, s.Check())
	s.takeLog()
	w0 := "Bearer " + tokenOf("w0")
	e1 := "Bearer " + tokenOf("e1")
	for _, test := range []struct {
		method, path, authorization, accept string
		status                              int
		// logged is the config that the log names.
		logged string
	}{
		{"GET", "/config/w0", w0, "", 200, "w0"},
		{"GET", "/config/w0", strings.ToLower(w0), "", 200, "w0"},
		{"GET", "/config/pool", "Bearer " + tokenOf("pool"), "text/cloud-config", 200, "pool"},
		{"GET", "/config/etcd?etcd_index=1", e1, "", 200, "e1"},
		{"GET", "/config/etcd?etcd_index=0", e1, "", 403, "e0"},
		{"GET", "/config/etcd?etcd_index=2", e1, "", 404, "-"},
		{"GET", "/config/etcd?etcd_index=-1", e1, "", 400, "-"},
		{"GET", "/config/e1", w0, "", 403, "e1"},
		{"GET", "/config/" + tokenOf("w0"), w0, "", 403, "-"},
		{"GET", "/config/w9", "Bearer " + tokenOf("w9"), "", 503, "w9"},
		{"GET", "/config/w0", "", "", 401, "-"},
		{"GET", "/config/w0", "Bearer ", "", 401, "-"},
		{"GET", "/config/w0", "Basic " + tokenOf("w0"), "", 401, "-"},
		{"GET", "/config/w0", w0, "text/html", 406, "w0"},
		{"POST", "/config/w0", w0, "", 405, "-"},
		{"GET", "/config/", w0, "", 404, "-"},
		{"GET", "/config/w0/more", w0, "", 404, "-"},
		{"GET", "/machines/w0.ign", w0, "", 404, "-"},
	} {
		answer := s.request(test.method, test.path, test.authorization, test.accept)
		body := answer.Body.String()
		if answer.Code != test.status || (body == "config of "+test.logged) != (test.status == http.StatusOK) {
			t.Errorf("%+v: got %d %q", test, answer.Code, body)
		}
		if log := strings.Fields(s.takeLog()); len(log) != 3 || log[1] != test.logged {
			t.Errorf("%+v: the log has %q", test, log)
		}
		needed := map[int]string{200: "Cache-Control", 401: "WWW-Authenticate", 405: "Allow", 503: "Retry-After"}
		if header := needed[test.status]; header != "" && answer.Header().Get(header) == "" {
			t.Errorf("%+v: there is no %s", test, header)
		}
	}
}

func TestHealthFollowsTheOutputAndIsNotLogged(t *testing.T) {
	s := newSite(t)
	before := s.request(http.MethodGet, "/healthz", "", "").Code
	after := s.render().request(http.MethodGet, "/healthz", "", "").Code
	if before != http.StatusServiceUnavailable || after != http.StatusOK {
		t.Errorf("got %d before a render, and %d after it", before, after)
	}
	if log := s.takeLog(); strings.Contains(log, " - ") {
		t.Errorf("the log has a request:\n%s", log)
	}
}

func TestBusyIsA503(t *testing.T) {
	s := newSite(t).render()
	for range maxRequests - 1 {
		s.slots <- struct{}{}
	}
	s.wantW0(tokenOf("w0"), http.StatusOK, "config of w0")
	s.wantW0(tokenOf("w0"), http.StatusOK, "config of w0") // the first gave its slot back
	s.slots <- struct{}{}
	s.wantW0(tokenOf("w0"), http.StatusServiceUnavailable, "busy")
}

func TestAccepts(t *testing.T) {
	for _, test := range []struct {
		header                string
		ignition, cloudConfig bool
	}{
		{" ", true, true},
		{"*/*", true, true},
		{"*/*;q=0", false, false},
		{"application/json", true, false},
		{"text/*", false, true},
		{"no type, text/cloud-config", false, true},
		{ignitionType, true, false},
		{ignitionType + ";version=3.4.0, */*;q=0.1", true, false},
		{ignitionType + ";version=3.10.0", true, false},
		{ignitionType + ";version=3.3.0, */*;q=0.1", false, false},
		{ignitionType + ";version=2.4.0, */*", false, false},
		{ignitionType + ";version=2.4.0, " + ignitionType + ";version=3.5.0", true, false},
	} {
		ignition := accepts(test.header, contentTypes[".ign"])
		cloudConfig := accepts(test.header, contentTypes[".yaml"])
		if ignition != test.ignition || cloudConfig != test.cloudConfig {
			t.Errorf("%+v: got %t and %t", test, ignition, cloudConfig)
		}
	}
}
