package nodeconfig

// slowFirmwareConfig is the size from which a config in QEMU's fw_cfg gets a warning. For each page that Ignition
// reads, the kernel reads all before it again, so this size takes 32 MiB of reads from an emulated device.
const slowFirmwareConfig = 512 << 10

// CheckFirmwareConfigs warns, at the config's Source, of each libvirt domain whose first boot would be slow.
func CheckFirmwareConfigs(in Inputs) error {
	c := in.Cluster
	if c.Config.Platform.Libvirt == nil {
		return nil
	}
	for _, m := range c.Machines {
		inFirmware := m.OS().FirmwareKey != "" && !bootsFromPointer(c, m)
		if !inFirmware || m.LikeItsPool { // the pool's own config stands for those
			continue
		}
		model, size, err := measure(in, m)
		if err != nil {
			return err
		}
		if size > slowFirmwareConfig {
			m.Source.Warnf("the config of %s has about %d bytes, and the time to read it from QEMU grows with the "+
				"square of that; its largest parts are %s; "+
				"with `render serve` on another host as delivery.url, it boots from a small pointer",
				m.Name, size, largestParts(c.Config, m.OS(), model))
		}
	}
	return nil
}
