package install

import (
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/receipt"
)

// newReceipt compares a config as it was rendered with what is written for it.
func newReceipt(source []byte, config *machine.Machine, written entries) *receipt.Receipt {
	stored := &receipt.Receipt{Config: receipt.Digest(source), Files: map[string]receipt.Digests{}}
	for _, f := range config.AllFiles() {
		if entry := written[f.Path]; entry != nil && !entry.IsLink() {
			stored.Files[f.Path] = receipt.Digests{
				Rendered: receipt.Digest(f.Data),
				Written:  receipt.Digest(entry.Data),
			}
		}
	}
	return stored
}

// amendedReceipt returns the host's receipt with some files of another config, or nil if the host has none.
func (in Installer) amendedReceipt(files []machine.File) *receipt.Receipt {
	text, _ := in.Host.ReadFile(paths.Receipt) // the next whole installation writes one
	stored, err := receipt.Parse(text)
	if err != nil || stored.Files == nil {
		return nil
	}
	for _, f := range files {
		digest := receipt.Digest(f.Data)
		if stored.Files[f.Path].Rendered != digest {
			stored.Config = ""
		}
		stored.Files[f.Path] = receipt.Digests{Rendered: digest, Written: digest}
	}
	return &stored
}
