apiVersion: v1
kind: Service
metadata:
  name: kube-dns
  namespace: kube-system
  labels: {k8s-app: kube-dns, kubernetes.io/name: CoreDNS}
spec:
  selector: {k8s-app: kube-dns}
  ipFamilyPolicy: {{ if .DualStack }}RequireDualStack{{ else }}SingleStack{{ end }}
  clusterIP: {{ first .DNSAddresses | quote }}
  clusterIPs: {{ mustToRawJson .DNSAddresses }}
  ports:
    - {name: dns, port: 53, protocol: UDP}
    - {name: dns-tcp, port: 53, protocol: TCP}
    - {name: metrics, port: 9153, protocol: TCP}
