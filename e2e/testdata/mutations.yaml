# What TestOfflineAgreesWithThePrograms draws from. Sound values and mistakes are mixed, and not marked: the real
# programs say which is which.

# For any flag of this type in manifests/options.
values:
  bool: ["true", "false", "1", "yes"]
  duration: [30s, 5m, 1h30m, 0s, "-1s", 1d, "10"]
  float32: ["20", "0.5", "-1"]
  int: ["0", "5", "200", "-1", "1.5"]
  int32: ["0", "5", "200", "-1", "4294967296"]
  uint: ["0", "10", "5000", "-1"]

# What a value in a file is replaced with.
leaves: ["", "*", None, Request, ResponseStarted, apps, apps/v1, /healthz, email, "https://other.example.test",
  "http://id.example.test", RBAC, Node, v1.30, restricted, Namespace, "claims.", 0, 50, 101, -1, true, false]

programs:
  etcd:
    count: 36
    flags:
      auto-compaction-mode: [periodic, revision, hourly]
      auto-compaction-retention: ["1", 30m, 72h, 1d]
      cipher-suites: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305, ECDHE-RSA-AES128]
      election-timeout: ["400", "1000", "2500", "5000", "60000"]
      heartbeat-interval: ["0", "50", "200", "250", "500"]
      log-format: [json, console, text]
      log-level: [debug, warn, verbose]
      metrics: [basic, extensive, all]
      quota-backend-bytes: ["8589934592", 8Gi]
      snapshot-count: ["10000", 1e4]
      tls-max-version: [TLS1.2, TLS1.3, "1.3"]
      tls-min-version: [TLS1.2, TLS1.3, VersionTLS12]

  kube-apiserver:
    count: 110
    flags:
      allow-privileged: ["true", "false"]
      anonymous-auth: ["true", "false"]
      audit-log-format: [json, legacy, text]
      audit-log-mode: [batch, blocking-strict, async]
      authorization-mode: ["Node,RBAC", "Node,RBAC,AlwaysDeny", "Node,RBAC,Webhook", "Node,rbac", "Node,RBAC,RBAC"]
      default-watch-cache-size: ["0", "200"]
      disable-admission-plugins: [DefaultStorageClass, PodPreset]
      enable-admission-plugins:
        - NodeRestriction,AlwaysPullImages
        - NodeRestriction,EventRateLimit
        - NodeRestriction,PodNodeSelector
        - NodeRestriction,ImagePolicyWebhook
        - NodeRestriction,PodSecurityPolicy
      feature-gates: [MutatingAdmissionPolicy=true, WatchList=false, NoSuchGate=true, SidecarContainers=false, WatchList]
      goaway-chance: ["0", "0.02", "0.1"]
      kubelet-preferred-address-types: ["InternalIP,Hostname", InternalIp]
      logging-format: [json, text, yaml]
      runtime-config:
        - api/all=true
        - api/all
        - api/beta=false
        - admissionregistration.k8s.io/v1beta1
        - storage.k8s.io/v1beta1=true
        - batch/v2alpha1=true
        - example.com/v1=true
        - "'api/alpha=true'"
        - autoscaling/v2=no
      service-account-max-token-expiration: [24h, 30m]
      service-node-port-range: [20000-32767, 30000+100, 32767-30000, "30000:32767"]
      tls-cipher-suites:
        - TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
        - TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384
        - TLS_AES_128_GCM_SHA256
        - ECDHE-ECDSA-AES128-GCM-SHA256
      tls-min-version: [VersionTLS12, VersionTLS13, TLS1.2]
      v: ["2", "-1", high]
      vmodule: [httplog=3, httplog]
      watch-cache-sizes: ["secrets#0", "secrets=0"]
    files:
      - flag: audit-policy-file
        with: [--audit-log-path=-]
        text:
          apiVersion: audit.k8s.io/v1
          kind: Policy
          omitStages: [RequestReceived]
          rules:
            - {level: None, nonResourceURLs: ["/readyz*"]}
            - {level: None, verbs: [get], resources: [{group: apps, resources: [deployments], resourceNames: [a]}]}
      - flag: authentication-config
        text:
          apiVersion: apiserver.config.k8s.io/v1
          kind: AuthenticationConfiguration
          anonymous: {enabled: true, conditions: [{path: /livez}, {path: /readyz}]}
          jwt:
            - issuer: {url: "https://id.example.test", audiences: [kube]}
              claimMappings:
                username: {claim: sub, prefix: "id:"}
                groups: {expression: "claims.roles.split(',')"}
              claimValidationRules: [{claim: hd, requiredValue: example.test}]
      - flag: authorization-config
        text:
          apiVersion: apiserver.config.k8s.io/v1
          kind: AuthorizationConfiguration
          authorizers: [{type: Node, name: node}, {type: RBAC, name: rbac}]
      - flag: admission-control-config-file
        with: ["--enable-admission-plugins=NodeRestriction,EventRateLimit"]
        text:
          apiVersion: apiserver.config.k8s.io/v1
          kind: AdmissionConfiguration
          plugins:
            - name: EventRateLimit
              configuration:
                apiVersion: eventratelimit.admission.k8s.io/v1alpha1
                kind: Configuration
                limits: [{type: Server, qps: 50, burst: 100}]
            - name: PodSecurity
              configuration:
                apiVersion: pod-security.admission.config.k8s.io/v1
                kind: PodSecurityConfiguration
                defaults: {enforce: baseline, enforce-version: latest}
                exemptions: {namespaces: [kube-system]}

  kube-controller-manager:
    count: 36
    flags:
      allocate-node-cidrs: ["true", "false"]
      controllers: ["*,tokencleaner,bootstrapsigner", "*,tokencleaner,-ttl", "*,tokencleaner,bootstrap-signer"]
      feature-gates: [RotateKubeletServerCertificate=true, NoSuchGate=false]
      leader-elect-lease-duration: [10s, 11s, 60s]
      leader-elect-renew-deadline: [2s, 5s, 15s]
      leader-elect-resource-lock: [leases, endpoints]
      leader-elect-retry-period: [1s, 5s, 9s]
      logging-format: [json, xml]
      terminated-pod-gc-threshold: ["100", "0"]
      tls-cipher-suites: [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, AES128-SHA]
      tls-min-version: [VersionTLS13, VersionTLS14]

  kube-scheduler:
    count: 30
    flags:
      leader-elect-lease-duration: [10s, 30s]
      leader-elect-renew-deadline: [2s, 12s, 20s]
      leader-elect-retry-period: [0s, 1s, 8s]
      log-flush-frequency: [1s, 0s]
      tls-min-version: [VersionTLS12, "1.2"]
    files:
      - flag: config
        text:
          apiVersion: kubescheduler.config.k8s.io/v1
          kind: KubeSchedulerConfiguration
          clientConnection: {kubeconfig: /etc/kubernetes/pki/kube-scheduler/kubeconfig}
          percentageOfNodesToScore: 60
          profiles: [{schedulerName: default-scheduler, plugins: {score: {disabled: [{name: ImageLocality}]}}}]

  kubelet:
    count: 72
    flags:
      allowed-unsafe-sysctls: ["net.*", "kernel.msg*,net.core.somaxconn", vm.swappiness]
      enforce-node-allocatable: [pods, "pods,kube-reserved", nodes]
      eviction-hard: ["memory.available<200Mi", "memory.available=200Mi", "memory.free<5%", "pid.available<101%"]
      image-gc-low-threshold: ["50", "100", "101"]
      kube-reserved: ["cpu=100m,memory=100Mi", memory=1GB, gpu=1]
      max-pods: ["200", "-1"]
      tls-min-version: [VersionTLS13, TLS13]
      topology-manager-policy: [best-effort, strict]
    settings:
      allowedUnsafeSysctls: [[net.ipv4.ip_forward], ["kernel.shm*"], [fs.mqueue.msg_max], [fs.aio-max-nr], ["*"]]
      containerLogMaxFiles: [1, 2, 10]
      containerLogMaxSize: [50Mi, 50M, 50MB]
      cpuManagerPolicy: [none, static, dynamic]
      enforceNodeAllocatable: [[pods], [], [none], [none, pods], [pods, system-reserved]]
      eventRecordQPS: [0, 100, -1]
      evictionMinimumReclaim: [{nodefs.available: 1Gi}, {nodefs.free: 1Gi}, {memory.available: "-1"}]
      evictionSoft: [{memory.available: 300Mi}]
      evictionSoftGracePeriod: [{memory.available: 1m}, {memory.available: "60"}]
      featureGates: [{RotateKubeletServerCertificate: true}, {RotateKubeletServerCertificate: false}, {NoSuch: true}]
      hairpinMode: [hairpin-veth, none, "on"]
      imageMaximumGCAge: [168h, 1m, 7d]
      kubeAPIQPS: [100, -5]
      kubeReserved: [{cpu: 200m}, {pid: "100"}, {memory: "-1Gi"}, {disk: 1Gi}]
      logging: [{format: json}, {verbosity: 3}, {format: yaml}, {format: json, vmodule: [{filePattern: a, verbosity: 1}]}]
      maxParallelImagePulls: [0, 1, 5]
      memoryManagerPolicy: [None, none, Static]
      nodeLeaseDurationSeconds: [20, -1]
      nodeStatusMaxImages: [-1, -2, 10]
      oomScoreAdj: [0, -1001]
      podPidsLimit: [4096, -1]
      registryPullQPS: [0, 10, -1]
      serializeImagePulls: [true, false]
      systemReserved: [{memory: 256Mi}, {cpu: one}]
      tlsCipherSuites: [[TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256], [AES128-GCM-SHA256]]
      topologyManagerScope: [pod, node]

  kube-proxy:
    count: 36
    settings:
      configSyncPeriod: [5m, -1s]
      conntrack: [{min: 1000}, {min: -1}, {maxPerCore: 0}, {tcpEstablishedTimeout: 1h}, {udpTimeout: -1s}]
      detectLocalMode: [ClusterCIDR, NodeCIDR, BridgeInterface, Node]
      featureGates: [{NFTablesProxyMode: true}, {NFTablesProxyMode: false}, {NoSuch: true}]
      iptables: [{minSyncPeriod: 5s}, {minSyncPeriod: 1m}, {syncPeriod: 2m, minSyncPeriod: 1m}, {masqueradeBit: 32}]
      ipvs: [{minSyncPeriod: 1m}, {excludeCIDRs: [10.0.0.1]}]
      logging: [{verbosity: 2}, {format: json}, {format: yaml}]
      metricsBindAddress: ["0.0.0.0:10249", 0.0.0.0, "localhost:10249", "0.0.0.0:70000"]
      nodePortAddresses: [[192.0.2.0/24], [primary], [192.0.2.10], [primary, 10.0.0.0/8]]
      oomScoreAdj: [-999, 2000]
