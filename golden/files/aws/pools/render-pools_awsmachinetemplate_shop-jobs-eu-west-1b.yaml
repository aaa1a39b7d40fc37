apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: shop
    node.kubernetes.io/pool: jobs
  name: shop-jobs-eu-west-1b-a9119a625e
  namespace: render-pools
spec:
  template:
    spec:
      additionalSecurityGroups:
      - id: sg-0123456789abcdef0
      additionalTags:
        team: data
      ami:
        id: ami-0123456789abcdef1
      cloudInit:
        insecureSkipSecretsManager: true
      iamInstanceProfile: shop-worker
      instanceMetadataOptions:
        httpEndpoint: enabled
        httpPutResponseHopLimit: 1
        httpTokens: required
      instanceType: m7i.large
      nonRootVolumes:
      - deviceName: /dev/sdf
        encrypted: true
        size: 200
        throughput: 250
        type: gp3
      rootVolume:
        encrypted: true
        size: 50
        type: gp3
      spotMarketOptions: {}
      sshKeyName: ""
      subnet:
        id: subnet-0123456789abcdef1
      uncompressedUserData: true
