package secrets

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// historyFile is missing from the secrets of 0.1.0, and from a control-plane node's copy of the roots.
const historyFile = "history.json"

// history returns the zero History if none is stored.
func (s Stored) history() (record.History, error) {
	var history record.History
	file, present := s.files[historyFile]
	if !present {
		return history, nil
	}
	if json.Unmarshal(textfile.Decode(file.Data), &history) != nil || history.Cluster == "" {
		return history, diag.Position{File: path.Join(s.dir, historyFile)}.Errorf(
			"this file is damaged; restore it, or delete it to forget which credentials were revoked")
	}
	return history, nil
}

// apiNames returns what the stored certificates of the API servers serve.
func (s Stored) apiNames() []string {
	var names []string
	for name, file := range s.files {
		if path.Base(name) != "apiserver.crt" {
			continue
		}
		if cert, err := pki.ParseCert(file.Data); err == nil {
			names = append(names, pki.Names(cert)...)
		}
	}
	return names
}

// CertifiedOthers reports whether API servers' certificates are stored, and none has any of these names. That tells
// whose the secrets are where there is no history, or where two clusters have one name.
func (u *Update) CertifiedOthers(names []string) bool {
	wasCertified := func(name string) bool { return slices.Contains(u.apiNames, name) }
	return len(u.apiNames) > 0 && !slices.ContainsFunc(names, wasCertified)
}

// Remember has the next history stored. Secrets that have none are left as they are, until they change anyway or
// there is a revocation to remember.
func (u *Update) Remember(next record.History) {
	worthStoring := u.History.Cluster != "" || len(u.write) > 0 || next.HasRevoked()
	text := encodeHistory(next)
	if worthStoring && !bytes.Equal(text, encodeHistory(u.History)) {
		u.write[historyFile] = asset.File{Data: text}
	}
}

func encodeHistory(history record.History) []byte {
	text, _ := json.MarshalIndent(history, "", "  ") // strings and numbers always marshal
	return append(text, '\n')
}
