package cli

import (
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/outdir"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// checkChange holds a config against what the earlier output and the secrets know of the cluster. It prints the
// warnings, and gives the secrets their next history.
func (o renderOptions) checkChange(dir *outdir.Dir, keys *secrets.Update, l *loaded, streams Streams) error {
	c := l.cluster
	source := c.Config.Source
	known := source.Diagnostics()
	history := keys.History
	var breaks []change.Breakage
	earlier, hasEarlier := dir.EarlierRecord()
	if hasEarlier {
		etcd, err := o.earlierEtcdVersion(dir, earlier)
		if err != nil {
			return err
		}
		breaks = change.WithEtcdBreak(change.Breaks(earlier, c.Record), etcd, change.EtcdVersionOf(l.plan.EtcdPod()))
	}
	if hasEarlier && history.Cluster == "" {
		history = history.After(earlier)
	}
	o.reportBreaks(source, breaks)
	o.reportRevivals(source, change.Revivals(history, c.Record), breaks)
	if !o.review {
		o.reportOwner(source, otherOwner(keys, history, c.Record, hasEarlier))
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

func (o renderOptions) earlierEtcdVersion(dir *outdir.Dir, earlier record.Record) (change.EtcdVersion, error) {
	files, err := dir.Earlier()
	if err != nil {
		return "", err
	}
	return change.RenderedEtcdVersion(files, o.review, earlier.Etcd)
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

// owner is another cluster that the secrets seem to belong to. It is zero if there is none.
type owner struct {
	description string
	isCertain   bool
}

// otherOwner leaves a new endpoint to change.Breaks if there is an earlier output.
func otherOwner(keys *secrets.Update, history record.History, now record.Record, hasEarlier bool) owner {
	dialled := []string{now.Endpoint.Host}
	for _, name := range now.ExtraSANs {
		dialled = append(dialled, string(name))
	}
	var addresses []string
	for _, node := range now.ControlPlaneNodes {
		addresses = append(addresses, record.Strings(node.Addresses)...)
	}
	switch {
	case history.Cluster != "" && history.Cluster != now.Name:
		return owner{"the cluster " + history.Cluster, true}
	case !hasEarlier && keys.CertifiedOthers(dialled):
		return owner{"a cluster whose API is not at " + now.Endpoint.Host, keys.CertifiedOthers(addresses)}
	}
	return owner{}
}

// reportOwner refuses another cluster's secrets. Whoever could get into one of the two could get into the other.
func (o renderOptions) reportOwner(source diag.Report, other owner) {
	message := fmt.Sprintf("the secrets in %s are those of %s, and two clusters with the same keys are open to "+
		"each other; a new cluster needs an empty --out, and with --secrets an empty directory and --new-secrets",
		o.secretsPath(), other.description)
	mustAllow := other.isCertain || o.config.strict
	switch at := source.At("name"); {
	case other.description == "":
	case mustAllow && !o.allow.Has(change.Rename):
		at.Errorf("%s; if this is the same cluster, add --allow %s", message, change.Rename)
	default:
		at.Warnf("%s", message)
	}
}

func (o renderOptions) remember(keys *secrets.Update, history record.History, now record.Record) {
	if o.allow.Has(change.Revoked) {
		keys.Remember(history.Accepting(now))
	} else {
		keys.Remember(history.After(now))
	}
}
