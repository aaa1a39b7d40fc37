package cli

import (
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/outdir"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// checkChange holds a config against what the earlier output and the secrets know of the cluster. It prints the
// warnings, and gives the secrets their next history.
func (o renderOptions) checkChange(dir *outdir.Dir, keys *secrets.Update, c *cluster.Cluster, streams Streams) error {
	source := c.Config.Source
	known := source.Diagnostics()
	history := keys.History
	var breaks []change.Breakage
	earlier, hasEarlier := dir.EarlierRecord()
	if hasEarlier {
		breaks = change.Breaks(earlier, c.Record)
	}
	if hasEarlier && history.Cluster == "" {
		history = history.After(earlier)
	}
	o.reportBreaks(source, breaks)
	o.reportRevivals(source, change.Revivals(history, c.Record), breaks)
	if !o.review {
		o.checkOwner(source, history, !hasEarlier && keys.CertifiedOther(c.Record), c.Record)
		o.remember(keys, history, c.Record)
	}

	found := slices.DeleteFunc(source.Diagnostics(), func(f diag.Diagnostic) bool { return slices.Contains(known, f) })
	found = append(found, keys.Warnings...)
	if err := found.Err(); err != nil {
		return err
	}
	streams.report(found)
	if o.config.strict && len(keys.Warnings) > 0 {
		return errStrict
	}
	return nil
}

// reportBreaks refuses what the cluster of the earlier output would not survive.
func (o renderOptions) reportBreaks(source diag.Report, breaks []change.Breakage) {
	for _, b := range breaks {
		switch r := source.At(b.Key...); {
		case o.allow.Has(b.Permit):
		case b.Fixable && !o.config.strict:
			r.Warnf("%s; `render apply` takes this only with --allow %s", b.Message, b.Permit)
		default:
			r.Errorf("%s; if the cluster of %s is not running, or to go on regardless, add --allow %s",
				b.Message, o.out, b.Permit)
		}
	}
}

// reportRevivals adds those that only the secrets know of.
func (o renderOptions) reportRevivals(source diag.Report, revivals, reported []change.Breakage) {
	for _, b := range revivals {
		isReported := slices.ContainsFunc(reported, func(other change.Breakage) bool {
			return other.Message == b.Message
		})
		const message = "%s; if no one else ever held it, render once with --allow %s"
		switch r := source.At(b.Key...); {
		case isReported || o.allow.Has(b.Permit):
		case o.config.strict:
			r.Errorf(message, b.Message, b.Permit)
		default:
			r.Warnf(message, b.Message, b.Permit)
		}
	}
}

// checkOwner refuses another cluster's secrets. Whoever could get into one of the two could get into the other.
func (o renderOptions) checkOwner(source diag.Report, history record.History, certifiedOther bool, now record.Record) {
	var owner string
	switch {
	case history.Cluster != "" && history.Cluster != now.Name:
		owner = "the cluster " + history.Cluster
	case certifiedOther:
		owner = "a cluster whose API is not at " + now.Endpoint.Host
	default:
		return
	}
	const message = "the secrets in %s are those of %s, and two clusters with the same keys are open to each other; " +
		"a new cluster needs an empty --out, and with --secrets an empty directory and --new-secrets"
	at := source.At("name")
	if o.allow.Has(change.Rename) {
		at.Warnf(message, o.secrets.Path(o.out), owner)
	} else {
		at.Errorf(message+"; if this is the same cluster, add --allow %s", o.secrets.Path(o.out), owner, change.Rename)
	}
}

func (o renderOptions) remember(keys *secrets.Update, history record.History, now record.Record) {
	if o.allow.Has(change.Revoked) {
		keys.Remember(history.Accepting(now))
	} else {
		keys.Remember(history.After(now))
	}
}
