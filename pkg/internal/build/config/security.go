package config

import (
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// checkSecurity checks the API server's keys podSecurity, authentication and encryption, and its audit policy.
func (c *Config) checkSecurity() {
	server := c.ControlPlane.APIServer
	r := c.Source.At("controlPlane", "apiServer")
	server.Encryption.check(r.At("encryption"))
	if server.PodSecurity != nil {
		server.PodSecurity.check(r.At("podSecurity"))
		if i := slices.IndexFunc(server.ExtraArgs, DisablesPodSecurity); i >= 0 {
			r.At("extraArgs").Index(i).Errorf("this turns off the plugin that podSecurity configures")
		}
	}
	if server.Audit.IsOn() {
		c.checkFileOf("audit-policy-file", server.Audit.Policy, server.Audit.PolicyFile())
	}
	if server.Authentication == nil {
		return
	}
	c.checkFileOf("authentication-config", server.Authentication, server.Authentication.Decoded())
	const conflict = "the API server refuses this beside authentication; list the provider under jwt in that file"
	if server.OIDC != nil {
		r.At("oidc").Errorf(conflict)
	}
	isOIDC := func(flag cmdline.Flag) bool { return strings.HasPrefix(flag.Name(), "oidc-") }
	if i := slices.IndexFunc(server.ExtraArgs, isOIDC); i >= 0 {
		r.At("extraArgs").Index(i).Errorf(conflict)
	}
}
