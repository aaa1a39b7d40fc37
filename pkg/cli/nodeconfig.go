package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
	"github.com/renderer/renderer/pkg/internal/model/machine"
)

const maxNodeConfig = 64 << 20

// loadNodeConfig reads what --from names. If that is a pointer, it fetches the config that it points to.
func loadNodeConfig(ctx context.Context, from string, in io.Reader) (m *machine.Machine, text []byte, err error) {
	name, text, err := readNodeConfig(ctx, from, in)
	if err != nil {
		return nil, nil, err
	}
	text, err = decodeNodeConfig(name, text)
	if err != nil {
		return nil, nil, err
	}
	if pointer, isPointer := machine.DecodePointer(text); isPointer {
		name, text, err = fetch(ctx, pointer)
		if err != nil {
			return nil, nil, err
		}
	}
	m, err = machine.Decode(text)
	if err != nil {
		return nil, nil, diag.Position{File: name}.Errorf("%v", err)
	}
	return m, text, nil
}

// decodeNodeConfig undoes what an editor or a Windows shell does to a file on its way to the machine.
func decodeNodeConfig(name string, data []byte) ([]byte, error) {
	text := textfile.Decode(data)
	if textfile.NULLine(text) > 0 {
		return nil, diag.Position{File: name}.Errorf("%v", textfile.ErrEncoding)
	}
	if damage := textfile.FindDamage(data); len(damage) > 0 {
		return nil, diag.Position{File: name, Line: damage[0].Line}.Errorf("%v", textfile.ErrDamaged)
	}
	return text, nil
}

func readNodeConfig(ctx context.Context, from string, in io.Reader) (name string, text []byte, err error) {
	if !strings.Contains(from, "://") {
		return readInput(from, in, maxNodeConfig)
	}
	return fetch(ctx, machine.Pointer{URL: from})
}

func isWebURL(address *url.URL) bool {
	return slices.Contains([]string{"http", "https"}, address.Scheme) && address.Host != ""
}

// fetch downloads a node config. The name is its URL without the user and the query, which may hold a token.
func fetch(ctx context.Context, from machine.Pointer) (name string, text []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from.URL, nil)
	if err != nil || !isWebURL(request.URL) {
		return "", nil, diag.Errorf("--from takes a file, or an http or https URL")
	}
	name = request.URL.Scheme + "://" + request.URL.Host + request.URL.Path
	client := http.DefaultClient
	if from.Token != "" {
		trust := &tls.Config{RootCAs: x509.NewCertPool()}
		trust.RootCAs.AppendCertsFromPEM(from.CA)
		client = &http.Client{Transport: &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}}
		request.Header.Set("Authorization", "Bearer "+from.Token)
	}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return name, nil, fmt.Errorf("fetching %s: %w", name, failed.Err)
	}
	defer func() { _ = response.Body.Close() }()
	switch status := response.StatusCode; {
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return name, nil, fmt.Errorf("fetching %s: %s", name, response.Status)
	case status != http.StatusOK:
		return name, nil, diag.Position{File: name}.Errorf("the server says %s", response.Status)
	}
	text, err = io.ReadAll(io.LimitReader(response.Body, maxNodeConfig))
	return name, text, err
}
