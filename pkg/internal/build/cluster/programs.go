package cluster

import (
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// OIDCCAFile is the identity provider's CA, in the API server's directory of keys.
const OIDCCAFile = "oidc-ca.crt"

// Program is a component of the control plane, and the flags that the config gives it.
type Program struct {
	Name string
	// ConfigKey is where the config sets its flags, such as etcd.extraArgs. Source is that place.
	ConfigKey string
	Source    diag.Report
	// ExtraArgs are the items at Source. KeyArgs follow from other keys, and lie below them.
	ExtraArgs, KeyArgs []cmdline.Flag
	// FixedFlags are those that a user may not set, each with the reason.
	FixedFlags map[string]string
}

// SourceOf returns the item of ExtraArgs that became a flag of the pod, trying the flags in turn.
func (p Program) SourceOf(flags ...cmdline.Flag) (diag.Report, bool) {
	for _, flag := range flags {
		for i, written := range slices.Backward(p.ExtraArgs) {
			if staticpod.Literal(string(written)) == string(flag) {
				return p.Source.Index(i), true
			}
		}
	}
	return p.Source, false
}

func programs(cfg *config.Config) []Program {
	all := []Program{{
		Name:       staticpod.APIServer,
		ConfigKey:  "controlPlane.apiServer.extraArgs",
		ExtraArgs:  cfg.ControlPlane.APIServer.ExtraArgs,
		KeyArgs:    apiServerArgs(cfg),
		FixedFlags: cfg.ControlPlane.APIServer.FixedFlags(),
	}, {
		Name:       staticpod.ControllerManager,
		ConfigKey:  "controlPlane.controllerManager.extraArgs",
		ExtraArgs:  cfg.ControlPlane.ControllerManager.ExtraArgs,
		FixedFlags: config.FixedControllerManagerFlags,
	}, {
		Name:       staticpod.Scheduler,
		ConfigKey:  "controlPlane.scheduler.extraArgs",
		ExtraArgs:  cfg.ControlPlane.Scheduler.ExtraArgs,
		FixedFlags: config.FixedSchedulerFlags,
	}, {
		Name:       staticpod.Etcd,
		ConfigKey:  "etcd.extraArgs",
		ExtraArgs:  cfg.Etcd.ExtraArgs,
		FixedFlags: config.FixedEtcdFlags,
	}}
	for i, program := range all {
		all[i].Source = cfg.Source.At(strings.Split(program.ConfigKey, ".")...)
	}
	return all
}

// apiServerArgs returns the flags that follow from the config's keys.
func apiServerArgs(cfg *config.Config) []cmdline.Flag {
	server := cfg.ControlPlane.APIServer
	var flags []cmdline.Flag
	for _, arg := range append(oidcArgs(server.OIDC), securityArgs(cfg)...) {
		flags = append(flags, cmdline.Flag(arg))
	}
	return flags
}

func oidcArgs(oidc *config.OIDC) []string {
	if oidc == nil {
		return nil
	}
	var args []string
	add := func(name, value string) {
		if value != "" {
			args = append(args, "--"+name+"="+value)
		}
	}
	add("oidc-issuer-url", oidc.IssuerURL)
	add("oidc-client-id", oidc.ClientID)
	if oidc.CA != nil {
		add("oidc-ca-file", path.Join(paths.Keys, string(pki.APIServer), OIDCCAFile))
	}
	add("oidc-username-claim", oidc.UsernameClaim)
	add("oidc-username-prefix", oidc.UsernamePrefix)
	add("oidc-groups-claim", oidc.GroupsClaim)
	add("oidc-groups-prefix", oidc.GroupsPrefix)
	return args
}
