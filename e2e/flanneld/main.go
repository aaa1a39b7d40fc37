// Flanneld is the lab's substitute for flannel's daemon, whose own main package needs
// a cloud SDK. It wires flannel's packages for the Kubernetes API, VXLAN and iptables,
// and takes only the flags that the rendered DaemonSet passes.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"net/http"
	"os/signal"
	"sync"
	"syscall"

	"github.com/flannel-io/flannel/pkg/backend"
	_ "github.com/flannel-io/flannel/pkg/backend/vxlan"
	"github.com/flannel-io/flannel/pkg/ipmatch"
	"github.com/flannel-io/flannel/pkg/subnet/kube"
	"github.com/flannel-io/flannel/pkg/trafficmngr/iptables"
)

const resyncSeconds = 60

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	fromAPI := flag.Bool("kube-subnet-mgr", false, "")
	masquerade := flag.Bool("ip-masq", false, "")
	device := flag.String("iface", "", "")
	healthIP := flag.String("healthz-ip", "", "")
	healthPort := flag.String("healthz-port", "", "")
	flag.Parse()
	if !*fromAPI {
		log.Fatal("without --kube-subnet-mgr flannel would look for an etcd of its own")
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()

	const configFile = "/etc/kube-flannel/net-conf.json"
	subnets := must(kube.NewSubnetManager(ctx, "", "", "flannel.alpha.coreos.com", configFile, true))
	config := must(subnets.GetNetworkConfig(ctx))
	families := must(ipmatch.GetIPFamily(config.EnableIPv4, config.EnableIPv6))
	underlay := must(ipmatch.LookupExtIface(*device, "", "", families, ipmatch.PublicIPOpts{}))
	var running sync.WaitGroup
	vxlan := must(backend.NewManager(ctx, subnets, underlay).GetBackend(config.BackendType))
	network := must(vxlan.RegisterNetwork(ctx, &running, config))
	lease := network.Lease()

	rules := &iptables.IPTablesManager{}
	check(rules.Init(ctx))
	if *masquerade { // with the present ranges as the previous ones, so that there is nothing to clean up
		check(rules.SetupAndEnsureMasqRules(ctx,
			config.Network, lease.Subnet, config.Network,
			config.IPv6Network, lease.IPv6Subnet, config.IPv6Network,
			lease, resyncSeconds, false))
	}
	rules.SetupAndEnsureForwardRules(ctx, config.Network, config.IPv6Network, resyncSeconds)
	const subnetFile = "/run/flannel/subnet.env"
	check(subnets.HandleSubnetFile(subnetFile, config, *masquerade, lease.Subnet, lease.IPv6Subnet, network.MTU()))
	check(subnets.CompleteLease(ctx, lease, &running))

	http.HandleFunc("/readyz", func(http.ResponseWriter, *http.Request) {})
	go func() { check(http.ListenAndServe(net.JoinHostPort(*healthIP, *healthPort), nil)) }()
	network.Run(ctx)
}
