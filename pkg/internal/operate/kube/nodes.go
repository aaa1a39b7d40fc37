package kube

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
)

// NodeLeases is where each kubelet shows that it is alive.
const NodeLeases = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"

// EditNode changes a Node, and writes nothing if edit leaves it as it is. It sends a patch, so that fields which
// this program does not know stay, and it fails with a conflict if someone else has changed the Node meanwhile.
func (c *Client) EditNode(ctx context.Context, name string, edit func(*corev1.Node)) error {
	node, err := Get[corev1.Node](ctx, c, Nodes+"/"+name)
	if err != nil {
		return err
	}
	before, err := json.Marshal(node)
	if err != nil {
		return err
	}
	edit(&node)
	after, err := json.Marshal(node)
	if err != nil || string(after) == string(before) {
		return err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(before, after, before)
	if err != nil {
		return err
	}
	patch, err = withVersion(patch, node.ResourceVersion)
	if err != nil {
		return err
	}
	request := c.rest.Patch(types.MergePatchType).AbsPath(Nodes, name).Param("fieldManager", mergeManager)
	_, err = send(ctx, request.Body(patch))
	return err
}

func withVersion(patch []byte, version string) ([]byte, error) {
	parts := map[string]map[string]json.RawMessage{}
	if err := json.Unmarshal(patch, &parts); err != nil {
		return nil, err
	}
	if parts["metadata"] == nil {
		parts["metadata"] = map[string]json.RawMessage{}
	}
	quoted, err := json.Marshal(version)
	if err != nil {
		return nil, err
	}
	parts["metadata"]["resourceVersion"] = quoted
	return json.Marshal(parts)
}

// DeleteNode deletes a Node, if it is there.
func (c *Client) DeleteNode(ctx context.Context, name string) error {
	_, err := send(ctx, c.rest.Delete().AbsPath(Nodes, name))
	return unlessAbsent(err)
}
