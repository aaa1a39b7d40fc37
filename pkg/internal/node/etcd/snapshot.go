package etcd

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/durable"
)

const nameLayout = "etcd-20060102T150405Z.db"

// Snapshot saves one in dir, and returns its path. Only then does it remove all but the newest keep.
func (c *Client) Snapshot(ctx context.Context, dir string, keep int) (string, error) {
	stream, err := post(ctx, c, local+"/v3/maintenance/snapshot", none{})
	if err != nil {
		return "", err
	}
	defer func() { _ = stream.Close() }()
	return save(ctx, dir, keep, time.Now(), stream)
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
