package flagcheck

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-base/config"
	"k8s.io/component-base/config/validation"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// Lease is the leader election of the scheduler's config file. A field that is zero has its default.
type Lease struct {
	Duration, RenewDeadline, RetryPeriod time.Duration
	Lock                                 string
}

// retryJitter is client-go's JitterFactor. Its package is too big to link.
const retryJitter = 1.2

// LeaderElection checks the lease that results from laying the flags over a config file's.
func LeaderElection(line cmdline.Line, file Lease) Problems {
	duration := timingOf(line, "lease-duration", "leaseDuration", cmp.Or(file.Duration, 15*time.Second))
	renew := timingOf(line, "renew-deadline", "renewDeadline", cmp.Or(file.RenewDeadline, 10*time.Second))
	retry := timingOf(line, "retry-period", "retryPeriod", cmp.Or(file.RetryPeriod, 2*time.Second))

	lockFlag := line.Last("leader-elect-resource-lock")
	lock := cmp.Or(file.Lock, "leases")
	if lockFlag != "" {
		lock = lockFlag.Value()
	}
	if lock != "leases" {
		return errorAt(lockFlag, "the lock is %q, and Kubernetes has only leases; leave out "+
			"--leader-elect-resource-lock and resourceLock", lock).orIn("leaderElection.resourceLock")
	}

	errs := validation.ValidateLeaderElectionConfiguration(&config.LeaderElectionConfiguration{
		LeaderElect:       true,
		LeaseDuration:     metav1.Duration{Duration: duration.value},
		RenewDeadline:     metav1.Duration{Duration: renew.value},
		RetryPeriod:       metav1.Duration{Duration: retry.value},
		ResourceLock:      lock,
		ResourceName:      "any",
		ResourceNamespace: metav1.NamespaceSystem,
	}, nil)
	for _, t := range []timing{duration, renew, retry} {
		if len(errs) > 0 && t.value <= 0 {
			return errorAt(t.flag, "%s has to be more than zero", t).orIn(t.setting)
		}
	}
	switch {
	case len(errs) > 0:
		return errorAmong(cmdline.Line{renew.flag, duration.flag}, "%s has to be shorter than %s; change one of them",
			renew, duration).orIn(renew.setting, duration.setting)
	case renew.value <= time.Duration(retryJitter*float64(retry.value)):
		return errorAmong(cmdline.Line{retry.flag, renew.flag},
			"%s has to be more than %v times %s; change one of them",
			renew, retryJitter, retry).orIn(retry.setting, renew.setting)
	}
	return nil
}

// timing is one of the lease's durations, and where it may be written.
type timing struct {
	value             time.Duration
	flagName, setting string
	flag              cmdline.Flag // empty if it is not given
}

func timingOf(line cmdline.Line, suffix, key string, otherwise time.Duration) timing {
	t := timing{value: otherwise, flagName: "leader-elect-" + suffix, setting: "leaderElection." + key}
	t.flag = line.Last(t.flagName)
	if value, err := time.ParseDuration(t.flag.Value()); err == nil {
		t.value = value
	}
	return t
}

func (t timing) String() string {
	if t.flag == "" {
		return t.setting + " or --" + t.flagName + " (" + t.value.String() + ")"
	}
	return "--" + t.flagName + " (" + t.value.String() + ")"
}
