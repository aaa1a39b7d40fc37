package binaries

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/trial"
)

// lockedOut is a probe's failure that waiting does not cure.
type lockedOut struct{ error }

// A kubelet verifies no certificate either.
var prober = &http.Client{
	Timeout:   5 * time.Second,
	Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true},
}

func probeAll(ctx context.Context, probes []trial.Probe, mustBeReady bool) error {
	for _, p := range probes {
		if err := probe(ctx, p, mustBeReady); err != nil {
			return err
		}
	}
	return nil
}

func probe(ctx context.Context, p trial.Probe, mustBeReady bool) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL, nil)
	if err != nil {
		return lockedOut{err}
	}
	response, err := prober.Do(request)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "remote error" {
		return lockedOut{fmt.Errorf("the kubelet's probe of %s gets %w", p.URL, failure.Err)}
	}
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	refusal := fmt.Errorf("the kubelet's probe of %s gets %s%s", p.URL, response.Status, failedChecks(string(body)))
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusUnauthorized:
		return lockedOut{refusal}
	case !mustBeReady:
		return nil
	case response.StatusCode >= http.StatusBadRequest:
		return refusal
	case !strings.Contains(string(body), p.Expect):
		return errors.New("it is healthy, but has not begun its work")
	}
	return nil
}

func failedChecks(body string) string {
	var checks string
	for line := range strings.Lines(body) {
		if check, failed := strings.CutPrefix(line, "[-]"); failed {
			checks += "; " + strings.TrimSuffix(strings.TrimSpace(check), ": reason withheld")
		}
	}
	return checks
}
