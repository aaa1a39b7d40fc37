apiVersion: v1
data:
  Corefile: |
    .:53 {
        kubernetes cluster.local in-addr.arpa ip6.arpa {
            pods insecure
            fallthrough in-addr.arpa ip6.arpa
        }
        forward . /etc/resolv.conf
        cache 30
        loadbalance
        loop
        reload
        errors
        ready :8181
        health :8080 {
            lameduck 5s
        }
        prometheus :9153
    }
kind: ConfigMap
metadata:
  name: coredns
  namespace: kube-system
