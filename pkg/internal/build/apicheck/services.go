package apicheck

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

const (
	defaultNodePorts = "30000-32767"
	// relaxedNamesSince is the minor from which a Service's name may start with a digit. Earlier ones have a gate.
	relaxedNamesSince = 36
)

// allocator hands out the addresses and node ports that Services ask for, each once.
type allocator struct {
	server Server
	// ranges are the server's own, and those of the ServiceCIDR objects.
	ranges []netip.Prefix
	// nodePorts is nil if the range is not known.
	nodePorts *utilnet.PortRange

	addressOwners map[netip.Addr]object.ID
	portOwners    map[int32]object.ID
}

func checkServices(objects []object.Object, server Server) diag.Diagnostics {
	a := newAllocator(objects, server)
	var diagnostics diag.Diagnostics
	for _, usersTurn := range []bool{false, true} { // so that a clash is reported at a line of the user's
		for _, o := range objects {
			if o.IsUsers() != usersTurn || o.ID() == object.KubernetesService {
				continue
			}
			if spec, isService := o.ServiceSpec(); isService {
				f := &object.Findings{Object: o}
				checkServiceName(f, server)
				a.checkFamilies(f, spec)
				a.claimAddresses(f, spec)
				a.claimNodePorts(f, spec)
				diagnostics = append(diagnostics, f.Diagnostics...)
			}
		}
	}
	return diagnostics
}

func newAllocator(objects []object.Object, server Server) *allocator {
	a := &allocator{
		server:        server,
		ranges:        slices.Clone(server.ServiceCIDR),
		addressOwners: map[netip.Addr]object.ID{server.ServiceCIDR[0].Addr().Next(): object.KubernetesService},
		portOwners:    map[int32]object.ID{},
	}
	for _, o := range objects {
		if isKind(o, "ServiceCIDR") {
			more, _ := object.Part[[]netip.Prefix](o, "spec", "cidrs")
			a.ranges = append(a.ranges, more...)
		}
	}
	if written, isKnown := server.flagValues("service-node-port-range"); isKnown {
		written = append([]string{defaultNodePorts}, written...)
		a.nodePorts, _ = utilnet.ParsePortRange(written[len(written)-1]) // the check of flags reports a wrong one
	}
	return a
}

func checkServiceName(f *object.Findings, server Server) {
	name := f.ID().Name
	gates, isKnown := server.flagValues("feature-gates")
	mayBeRelaxed := server.Minor >= relaxedNamesSince || !isKnown || slices.ContainsFunc(gates, func(set string) bool {
		return strings.Contains(set, "RelaxedServiceNameValidation") || strings.Contains(set, "AllAlpha")
	})
	startsWithDigit := len(validation.IsDNS1123Label(name)) == 0 && len(validation.IsDNS1035Label(name)) > 0
	if startsWithDigit && !mayBeRelaxed {
		f.Errorf(field.NewPath("metadata", "name"),
			"before Kubernetes 1.%d a Service's name has to start with a letter", relaxedNamesSince)
	}
}

func (a *allocator) checkFamilies(f *object.Findings, spec corev1.ServiceSpec) {
	isBareHeadless := spec.ClusterIP == corev1.ClusterIPNone && len(spec.Selector) == 0
	if len(a.server.ServiceCIDR) > 1 || isBareHeadless {
		return
	}
	only := corev1.IPv4Protocol
	if a.server.ServiceCIDR[0].Addr().Is6() {
		only = corev1.IPv6Protocol
	}
	if policy := spec.IPFamilyPolicy; policy != nil && *policy == corev1.IPFamilyPolicyRequireDualStack {
		f.Errorf(field.NewPath("spec", "ipFamilyPolicy"),
			"%s needs both families, and network.serviceCIDR has only %s; write PreferDualStack", *policy, only)
	}
	for i, family := range spec.IPFamilies {
		if family != only {
			f.Errorf(field.NewPath("spec", "ipFamilies").Index(i),
				"network.serviceCIDR has only %s, and not %q; remove this", only, family)
		}
	}
}

func (a *allocator) claimAddresses(f *object.Findings, spec corev1.ServiceSpec) {
	a.claimAddress(f, field.NewPath("spec", "clusterIP"), spec.ClusterIP)
	for i, written := range spec.ClusterIPs {
		if written != spec.ClusterIP {
			a.claimAddress(f, field.NewPath("spec", "clusterIPs").Index(i), written)
		}
	}
}

func (a *allocator) claimAddress(f *object.Findings, at *field.Path, written string) {
	if written == "" || written == corev1.ClusterIPNone {
		return
	}
	const remedy = "choose another, or remove it and Kubernetes picks one"
	address, isValid := netip.AddrFromSlice(netutils.ParseIPSloppy(written))
	address = address.Unmap()
	owner, isTaken := a.addressOwners[address]
	switch {
	case !isValid:
		f.Errorf(at, "expected an IP address or None, found %q", written)
	case !slices.ContainsFunc(a.ranges, func(r netip.Prefix) bool { return hasHost(r, address) }):
		f.Errorf(at, "%s is not an address for a Service in %s (network.serviceCIDR); %s",
			address, strings.Join(record.Strings(a.ranges), ", "), remedy)
	case isTaken && owner != f.ID():
		f.Errorf(at, "%s is the address of %s; %s", address, owner, remedy)
	default:
		a.addressOwners[address] = f.ID()
	}
}

// hasHost leaves out the first address of a range, and the last of an IPv4 one.
func hasHost(r netip.Prefix, address netip.Addr) bool {
	isBroadcast := address.Is4() && !r.Contains(address.Next())
	return r.Contains(address) && address != r.Addr() && !isBroadcast
}

func (a *allocator) claimNodePorts(f *object.Findings, spec corev1.ServiceSpec) {
	if spec.Type != corev1.ServiceTypeNodePort && spec.Type != corev1.ServiceTypeLoadBalancer {
		return
	}
	for i, port := range spec.Ports {
		a.claimNodePort(f, field.NewPath("spec", "ports").Index(i).Child("nodePort"), port.NodePort)
	}
	a.claimNodePort(f, field.NewPath("spec", "healthCheckNodePort"), spec.HealthCheckNodePort)
}

func (a *allocator) claimNodePort(f *object.Findings, at *field.Path, port int32) {
	owner, isTaken := a.portOwners[port]
	hasRange := a.nodePorts != nil && a.nodePorts.Size > 0
	switch {
	case port == 0:
	case hasRange && !a.nodePorts.Contains(int(port)):
		f.Errorf(at, "%d is outside the range %s; choose a port in it, or set --service-node-port-range in "+
			"controlPlane.apiServer.extraArgs", port, a.nodePorts)
	case isTaken && owner != f.ID():
		f.Errorf(at, "%d is a node port of %s; choose another, or remove it and Kubernetes picks one", port, owner)
	default:
		a.portOwners[port] = f.ID()
	}
}
