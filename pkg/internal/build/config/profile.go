package config

// Profile is a set of defaults. A key that the user has written wins over it.
type Profile string

// The profiles.
const (
	NoProfile Profile = "none"
	CIS       Profile = "cis"
)

func (Profile) Choices() []string { return names(NoProfile, CIS) }

// setProfileDefaults sets those that have a key. The rest are flags, file modes and an owner.
func (c *Config) setProfileDefaults() {
	audit := &c.ControlPlane.APIServer.Audit
	if c.Profile == CIS {
		setDefault(&audit.Enabled, new(true))
		return
	}
	if !audit.IsOn() && audit.Policy == nil { // the canonical form leaves out a false that overrides nothing
		audit.Enabled = nil
	}
}
