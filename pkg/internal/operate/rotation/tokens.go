package rotation

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// tokenSecrets returns the Secrets in which the controller-manager keeps a service account's lasting token.
func (v View) tokenSecrets(ctx context.Context) ([]corev1.Secret, error) {
	collection := kube.WithField("/api/v1/secrets", "type", string(corev1.SecretTypeServiceAccountToken))
	return kube.List[corev1.Secret](ctx, v.Cluster.API, collection)
}

// hasOldToken reports whether another key than the cluster's signer has signed a Secret's token.
func (v View) hasOldToken(secret corev1.Secret) bool {
	progress := v.Progress[record.ServiceAccountRoot]
	signer := progress.Stage.Like(progress.From).Signer
	want := pki.TokenKeyID(v.trusted(secrets.ServiceAccountPublicKey), signer)
	encoded, _, _ := strings.Cut(string(secret.Data[corev1.ServiceAccountTokenKey]), ".")
	text, _ := base64.RawURLEncoding.DecodeString(encoded) // what is no token names no key
	var header struct{ Kid string }
	return json.Unmarshal(text, &header) == nil && want != "" && header.Kid != want
}

func (v View) tokenDependents(ctx context.Context, root record.Root) ([]Dependent, error) {
	if root != record.ServiceAccountRoot || !v.Progress[root].Stage.Rotating() {
		return nil, nil
	}
	all, err := v.tokenSecrets(ctx)
	var names []string
	for _, secret := range all {
		if v.hasOldToken(secret) {
			names = append(names, secret.Namespace+"/"+secret.Name)
		}
	}
	if len(names) == 0 {
		return nil, err
	}
	return []Dependent{{"the other key has signed the token in " + someOf("Secret", names), true}}, nil
}

// reissueTokens returns nil once no token is old or missing. The controller-manager fills in one that is taken out.
func (v View) reissueTokens(ctx context.Context) error {
	all, err := v.tokenSecrets(ctx)
	if err != nil {
		return err
	}
	var failures error
	for _, secret := range slices.DeleteFunc(all, func(s corev1.Secret) bool { return s.DeletionTimestamp != nil }) {
		if v.hasOldToken(secret) {
			patch := map[string]map[string]*string{"data": {corev1.ServiceAccountTokenKey: nil}}
			target := path.Join("/api/v1/namespaces", secret.Namespace, "secrets", secret.Name)
			failures = errors.Join(failures, kube.Merge(ctx, v.Cluster.API, target, patch))
		} else if len(secret.Data[corev1.ServiceAccountTokenKey]) > 0 {
			continue
		}
		failures = errors.Join(failures, errors.New(secret.Namespace+"/"+secret.Name+" has no new token yet"))
	}
	return failures
}
