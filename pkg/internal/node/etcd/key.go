package etcd

import (
	"context"
	"errors"
	"slices"

	"github.com/renderer/renderer/pkg/internal/node/host"
)

// Key is one key of the renderer's own in etcd, outside the API server's prefix.
// Each call connects anew, since calls are rare and the member's certificate is renewed in between.
type Key struct {
	Host     host.Host
	Endpoint string
	Name     string
}

// The requests and answers of etcd's KV API. The gateway has bytes in base64, and 64-bit numbers as strings.
type (
	keyValue struct {
		Key         []byte `json:"key"`
		Value       []byte `json:"value,omitempty"`
		ModRevision string `json:"mod_revision,omitempty"`
	}
	comparison struct {
		keyValue
		Target string `json:"target"`
		Result string `json:"result"`
	}
	operation struct {
		Put keyValue `json:"request_put"`
	}
	txnRequest struct {
		Compare []comparison `json:"compare"`
		Success []operation  `json:"success"`
	}
)

func callOnce[Answer, Request any](ctx context.Context, k Key, path string, request Request) (Answer, error) {
	c, err := Connect(k.Host, k.Endpoint)
	if err != nil {
		var none Answer
		return none, err
	}
	defer c.http.CloseIdleConnections()
	return call[Answer](ctx, c, k.Endpoint+path, request)
}

// Load returns the key's value, which is empty if it has never been set. It needs a quorum.
func (k Key) Load(ctx context.Context) (value, version string, err error) {
	answer, err := callOnce[struct{ KVs []keyValue }](ctx, k, "/v3/kv/range", keyValue{Key: []byte(k.Name)})
	if err != nil || len(answer.KVs) == 0 {
		return "", "0", err
	}
	return string(answer.KVs[0].Value), answer.KVs[0].ModRevision, nil
}

// Swap sets the key, and fails if that has been set since Load returned this version.
func (k Key) Swap(ctx context.Context, version, value string) error {
	name := []byte(k.Name)
	answer, err := callOnce[struct{ Succeeded bool }](ctx, k, "/v3/kv/txn", txnRequest{
		Compare: []comparison{{keyValue: keyValue{Key: name, ModRevision: version}, Target: "MOD", Result: "EQUAL"}},
		Success: []operation{{Put: keyValue{Key: name, Value: []byte(value)}}},
	})
	if err == nil && !answer.Succeeded {
		return errors.New("another member has just changed " + k.Name)
	}
	return err
}

// SharedWith reports whether a node is a member of etcd.
func (k Key) SharedWith(ctx context.Context, node string) (bool, error) {
	request := listRequest{Linearizable: true}
	list, err := callOnce[struct{ Members []Member }](ctx, k, "/v3/cluster/member/list", request)
	return slices.ContainsFunc(list.Members, func(m Member) bool { return m.Name == node }), err
}
