<domain type="kvm">
  <name>desk-master-1</name>
  <uuid>23a15a52-bed7-80e6-87fb-eb9fc7541ff8</uuid>
  <memory unit="MiB">4096</memory>
  <vcpu>2</vcpu>
  <sysinfo type="fwcfg">
    <entry name="opt/org.flatcar-linux/config" file="/var/lib/libvirt/images/desk/machines/master-1.ign"/>
  </sysinfo>
  <os>
    <type arch="x86_64" machine="q35">hvm</type>
    <boot dev="hd"/>
  </os>
  <features>
    <acpi/>
  </features>
  <cpu mode="host-passthrough"/>
  <devices>
    <disk type="file" device="disk">
      <driver name="qemu" type="qcow2" discard="unmap"/>
      <source file="/var/lib/libvirt/images/desk/master-1.qcow2"/>
      <target dev="vda" bus="virtio"/>
    </disk>
    <interface type="network">
      <mac address="52:54:00:64:e2:d1"/>
      <source network="default"/>
      <model type="virtio"/>
    </interface>
    <console type="pty">
      <target type="serial"/>
    </console>
    <rng model="virtio">
      <backend model="random">/dev/urandom</backend>
    </rng>
  </devices>
</domain>
