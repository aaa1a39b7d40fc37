package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
	"k8s.io/apimachinery/pkg/util/validation"
	kubeletapis "k8s.io/kubelet/pkg/apis"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

func checkLabel(key, value string) error {
	domain, _, qualified := strings.Cut(key, "/")
	inKubernetesDomain := strings.HasSuffix("."+domain, ".kubernetes.io") || strings.HasSuffix("."+domain, ".k8s.io")
	reserved := qualified && inKubernetesDomain
	switch {
	case key == record.ControlPlaneLabel || key == record.PoolLabel:
		return fmt.Errorf("%s is set by the renderer, from the node's place in the config", key)
	case reserved && !kubeletapis.IsKubeletLabel(key):
		return fmt.Errorf("a kubelet may not give itself %s, and would not start; "+
			"use a key under node.kubernetes.io/ or a domain of your own", key)
	}
	return cmp.Or(checkLabelKey(key), checkLabelValue(value))
}

const labelRule = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"

func checkLabelKey(key string) error {
	if len(validation.IsQualifiedName(key)) > 0 {
		return fmt.Errorf("%q is not a valid key: an optional lower-case domain and /, then %s", key, labelRule)
	}
	return nil
}

func checkLabelValue(value string) error {
	if len(validation.IsValidLabelValue(value)) > 0 {
		return fmt.Errorf("%q is not a valid value: %s", value, labelRule)
	}
	return nil
}

// Taint is written as kubectl takes it: key=value:Effect, or key:Effect.
type Taint struct{ Key, Value, Effect string }

func (t *Taint) decodeNode(_ *decoder, r diag.Report, node *yaml.Node) {
	if node.Kind != yaml.ScalarNode {
		r.Reject(errors.New("write a taint as kubectl takes it: key=value:Effect, or key:Effect"))
		return
	}
	r.Reject(t.UnmarshalText([]byte(node.Value)))
}

func (t *Taint) UnmarshalText(text []byte) error {
	pair, effect, ok := strings.Cut(string(text), ":")
	if !ok {
		return fmt.Errorf("%q has no effect; write it as %[1]s:NoSchedule", text)
	}
	t.Key, t.Value, _ = strings.Cut(pair, "=")
	var err error
	t.Effect, err = yamldoc.Choose(effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
	return cmp.Or(checkLabelKey(t.Key), checkLabelValue(t.Value), err)
}

func (t Taint) MarshalText() ([]byte, error) {
	if t.Value == "" {
		return []byte(t.Key + ":" + t.Effect), nil
	}
	return []byte(t.Key + "=" + t.Value + ":" + t.Effect), nil
}

// identity returns what two taints of one node may not share.
func (t Taint) identity() string {
	if t.Effect == "" {
		return ""
	}
	return strings.ToLower(t.Key) + ":" + t.Effect
}
