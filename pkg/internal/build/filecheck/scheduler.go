package filecheck

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	componentconfig "k8s.io/component-base/config/v1alpha1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/utils/ptr"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/flagcheck"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// scheduler sees the file without its defaults. Those and its validator are not exported.
func scheduler(c *check, r diag.Report, data []byte) {
	version := schedulerv1.SchemeGroupVersion
	want := kind{name: "KubeSchedulerConfiguration", apiVersion: version.String(), into: schema.GroupVersions{version}}
	config, ok := decode[*schedulerv1.KubeSchedulerConfiguration](c, r, data, want)
	if !ok {
		return
	}
	at := r.At("clientConnection", "kubeconfig")
	if config.ClientConnection.Kubeconfig == "" {
		at.Errorf("required, since with --config the scheduler ignores --kubeconfig, and would have no credentials; "+
			"write `clientConnection: {kubeconfig: %s}`", path.Join(paths.Keys, staticpod.Scheduler, "kubeconfig"))
	}
	c.refer(at, workingDir, config.ClientConnection.Kubeconfig, kubeconfig)
	c.checkLease(r, config.LeaderElection)
	checkProfiles(r.At("profiles"), config.Profiles)
	if percentage := ptr.Deref(config.PercentageOfNodesToScore, 0); percentage < 0 || percentage > 100 {
		r.At("percentageOfNodesToScore").Errorf("expected 0 to 100, where 0 leaves it to the scheduler")
	}
}

func checkProfiles(r diag.Report, profiles []schedulerv1.KubeSchedulerProfile) {
	isDefault := func(p schedulerv1.KubeSchedulerProfile) bool {
		if p.SchedulerName == nil {
			return len(profiles) == 1
		}
		return *p.SchedulerName == corev1.DefaultSchedulerName
	}
	if len(profiles) > 0 && !slices.ContainsFunc(profiles, isDefault) {
		r.Errorf("nothing would schedule the cluster's own pods; add a profile with `schedulerName: %s`",
			corev1.DefaultSchedulerName)
	}
}

func (c *check) checkLease(root diag.Report, election componentconfig.LeaderElectionConfiguration) {
	r := root.At("leaderElection")
	if !ptr.Deref(election.LeaderElect, true) {
		r.At("leaderElect").Warnf("the built-in --leader-elect=true wins over this; remove it")
	}
	checkWatched := func(key, flag, value, usual string) {
		if value != "" && value != usual && !c.Flags.Has(flag) {
			r.At(key).Errorf("got %s, expected %s, where the guard watches the lease; remove it",
				c.quote(value), usual)
		}
	}
	checkWatched("resourceName", "leader-elect-resource-name", election.ResourceName, staticpod.Scheduler)
	checkWatched("resourceNamespace", "leader-elect-resource-namespace", election.ResourceNamespace,
		metav1.NamespaceSystem)

	lease := flagcheck.Lease{
		Duration:      election.LeaseDuration.Duration,
		RenewDeadline: election.RenewDeadline.Duration,
		RetryPeriod:   election.RetryPeriod.Duration,
		Lock:          election.ResourceLock,
	}
	for _, problem := range flagcheck.LeaderElection(c.Flags, lease) {
		switch {
		case len(problem.Flags) > 0:
			c.FlagProblems = append(c.FlagProblems, problem)
		case c.file.Secret:
			r.Errorf("the scheduler refuses these times or this lock; leave them out for the defaults")
		default:
			problem.ReportIn(root)
		}
	}
}

// eachPluginArgs visits the arguments of the plugins in a scheduler's config, which are documents of their own kinds.
func eachPluginArgs(r diag.Report, config any, visit func(diag.Report, any, schema.GroupVersionKind)) {
	profiles, _ := object.ValueAt(config, "profiles").([]any)
	for i, profile := range profiles {
		entries, _ := object.ValueAt(profile, "pluginConfig").([]any)
		for j, entry := range entries {
			gvk := schedulerv1.SchemeGroupVersion.WithKind(object.TextAt(entry, "name") + "Args")
			visit(r.At("profiles").Index(i).At("pluginConfig").Index(j).At("args"), object.ValueAt(entry, "args"), gvk)
		}
	}
}
