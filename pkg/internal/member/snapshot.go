// Package backup takes snapshots of the etcd member on this node.
package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/cluster"
	"github.com/renderer/renderer/pkg/internal/diag"
	"github.com/renderer/renderer/pkg/internal/durable"
	"github.com/renderer/renderer/pkg/internal/host"
	"github.com/renderer/renderer/pkg/internal/pki"
)

const nameLayout = "etcd-20060102T150405Z.db"

// Take saves a snapshot in dir, and returns its path. Only then does it remove all but the newest keep.
func Take(ctx context.Context, dir string, keep int) (string, error) {
	if node, err := host.ThisNode(); err != nil {
		return "", err
	} else if !node.Etcd {
		return "", diag.Errorf("this runs on a member of etcd, and %s is not one", node.Name)
	}
	client, err := memberClient()
	if err != nil {
		return "", err
	}
	// etcd's JSON gateway, which saves this program a gRPC client.
	url := fmt.Sprintf("https://127.0.0.1:%d/v3/maintenance/snapshot", cluster.EtcdClientPort)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader("{}"))
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("etcd answers %s", response.Status)
	}
	return save(ctx, dir, keep, time.Now(), response.Body)
}

func memberClient() (*http.Client, error) {
	keys := path.Join(host.Keys, string(pki.Etcd))
	pair, pairErr := tls.LoadX509KeyPair(keys+"/etcd-server.crt", keys+"/etcd-server.key")
	ca, caErr := os.ReadFile(path.Join(keys, pki.EtcdCA.Cert()))
	config := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(ca)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config}}, errors.Join(pairErr, caErr)
}

func save(ctx context.Context, dir string, keep int, now time.Time, stream io.Reader) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	folder, err := durable.Lock(ctx, dir, func() {})
	if err != nil {
		return "", err
	}
	defer folder.Close()
	name := now.UTC().Format(nameLayout)
	if err := folder.WriteStream(name, 0o600, func(w io.Writer) error { return copySnapshot(w, stream) }); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	var older []string
	for _, entry := range slices.Backward(entries) {
		if _, foreign := time.Parse(nameLayout, entry.Name()); foreign == nil && entry.Name() != name {
			older = append(older, entry.Name())
		}
	}
	return path.Join(dir, name), errors.Join(err, folder.Delete(older[min(keep-1, len(older)):]))
}

// copySnapshot writes the database, followed as etcdutl expects by its SHA-256, which etcd sends last.
func copySnapshot(w io.Writer, stream io.Reader) error {
	sum := sha256.New()
	var last []byte
	for decoder := json.NewDecoder(stream); ; {
		var message struct {
			Result struct{ Blob []byte }
			Error  *struct{ Message string }
		}
		switch err := decoder.Decode(&message); {
		case errors.Is(err, io.EOF) && bytes.Equal(last, sum.Sum(nil)):
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("the snapshot does not end with its own checksum")
		case err != nil:
			return fmt.Errorf("reading the snapshot: %w", err)
		case message.Error != nil:
			return fmt.Errorf("etcd says: %s", message.Error.Message)
		}
		sum.Write(last)
		last = message.Result.Blob
		if _, err := w.Write(last); err != nil {
			return err
		}
	}
}
