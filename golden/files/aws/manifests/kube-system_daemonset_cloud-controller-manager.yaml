apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    component: cloud-controller-manager
    tier: cloud
  name: cloud-controller-manager
  namespace: kube-system
spec:
  minReadySeconds: 10
  selector:
    matchLabels:
      component: cloud-controller-manager
      tier: cloud
  template:
    metadata:
      annotations:
        renderer/config-hash: 46c8ad4d406ebdf7
      labels:
        component: cloud-controller-manager
        tier: cloud
    spec:
      containers:
      - args:
        - --cluster-name=$(CLUSTER_NAME)
        - --leader-elect=true
        - --allocate-node-cidrs=false
        - --configure-cloud-routes=false
        - --bind-address=127.0.0.1
        - --secure-port=10258
        - --cloud-provider=aws
        - --cloud-config=/etc/cloud/cloud.conf
        env:
        - name: CLUSTER_NAME
          valueFrom:
            configMapKeyRef:
              key: CLUSTER_NAME
              name: cloud-controller-manager
        - name: KUBERNETES_SERVICE_HOST
          valueFrom:
            fieldRef:
              fieldPath: status.hostIP
        - name: KUBERNETES_SERVICE_PORT
          value: "6443"
        - name: SSL_CERT_FILE
          value: /etc/ca-bundle.crt
        image: registry.k8s.io/provider-aws/cloud-controller-manager:v1.36.2
        name: cloud-controller-manager
        readinessProbe:
          httpGet:
            host: 127.0.0.1
            path: /healthz
            port: 10258
            scheme: HTTPS
          periodSeconds: 5
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/cloud
          name: config
          readOnly: true
        - mountPath: /etc/ca-bundle.crt
          name: ca-bundle
          readOnly: true
      hostNetwork: true
      nodeSelector:
        node.kubernetes.io/control-plane: ""
      priorityClassName: system-node-critical
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: cloud-controller-manager
      tolerations:
      - operator: Exists
      volumes:
      - configMap:
          name: cloud-controller-manager
        name: config
      - hostPath:
          path: /etc/kubernetes/ca-bundle.crt
          type: File
        name: ca-bundle
