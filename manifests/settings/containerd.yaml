# The table of containerd's CRI plugin, which a machine's `containerd` settings are laid over.
sandbox_image: {{ quote .PauseImage }}
cni: {bin_dir: /opt/cni/bin, conf_dir: /etc/cni/net.d}
registry: {config_path: /etc/containerd/certs.d}
containerd:
  runtimes:
    runc:
      runtime_type: io.containerd.runc.v2
      options: {SystemdCgroup: true}
