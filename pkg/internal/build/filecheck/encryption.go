package filecheck

import (
	"encoding/base64"
	"slices"

	"k8s.io/apiserver/pkg/apis/apiserver"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

var (
	aesKeySizes       = []int{16, 24, 32}
	secretboxKeySizes = []int{32}
)

func encryption(c *check, r diag.Report, data []byte) {
	c.file.Secret = true // it holds keys, however it was written
	want := kind{name: "EncryptionConfiguration", apiVersion: apiServerV1}
	config, ok := decode[*apiserver.EncryptionConfiguration](c, r, data, want)
	if !ok {
		return
	}
	for i, rule := range config.Resources {
		for j, provider := range rule.Providers {
			at := r.At("resources").Index(i).At("providers").Index(j)
			if provider.AESCBC != nil {
				checkKeys(at.At("aescbc", "keys"), provider.AESCBC.Keys, aesKeySizes)
			}
			if provider.AESGCM != nil {
				checkKeys(at.At("aesgcm", "keys"), provider.AESGCM.Keys, aesKeySizes)
			}
			if provider.Secretbox != nil {
				checkKeys(at.At("secretbox", "keys"), provider.Secretbox.Keys, secretboxKeySizes)
			}
		}
	}
}

func checkKeys(r diag.Report, keys []apiserver.Key, sizes []int) {
	for i, key := range keys {
		secret, err := base64.StdEncoding.DecodeString(key.Secret)
		if err != nil || !slices.Contains(sizes, len(secret)) {
			r.Index(i).At("secret").Errorf("expected 32 bytes in base64, as from `head -c 32 /dev/urandom | base64`")
		}
	}
}
