package install

import (
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/node/installed"
)

// newReceipt compares a config as it was rendered with what is written for it.
func newReceipt(source []byte, config *machine.Machine, written entries) *installed.Receipt {
	receipt := &installed.Receipt{Config: installed.Digest(source), Files: map[string]installed.Digests{}}
	for _, f := range config.AllFiles() {
		if entry := written[f.Path]; entry != nil && !entry.IsLink() {
			receipt.Files[f.Path] = installed.Digests{
				Rendered: installed.Digest(f.Data),
				Written:  installed.Digest(entry.Data),
			}
		}
	}
	return receipt
}

// amendedReceipt returns the host's receipt with some files of another config, or nil if the host has none.
func (in Installer) amendedReceipt(files []machine.File) *installed.Receipt {
	text, _ := in.Host.ReadFile(installed.ReceiptFile) // the next whole installation writes one
	receipt, err := installed.ParseReceipt(text)
	if err != nil || receipt.Files == nil {
		return nil
	}
	for _, f := range files {
		digest := installed.Digest(f.Data)
		if receipt.Files[f.Path].Rendered != digest {
			receipt.Config = ""
		}
		receipt.Files[f.Path] = installed.Digests{Rendered: digest, Written: digest}
	}
	return &receipt
}
