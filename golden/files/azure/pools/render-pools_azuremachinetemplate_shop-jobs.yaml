apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: shop
    node.kubernetes.io/pool: jobs
  name: shop-jobs-69ef23d61f
  namespace: render-pools
spec:
  template:
    spec:
      additionalTags:
        team: shop
      dataDisks:
      - cachingType: ReadOnly
        diskSizeGB: 256
        lun: 0
        managedDisk:
          storageAccountType: Premium_LRS
        nameSuffix: data0
      disableVMBootstrapExtension: true
      image:
        marketplace:
          offer: ubuntu-24_04-lts
          publisher: Canonical
          sku: server-arm64
          version: latest
      networkInterfaces:
      - privateIPConfigs: 1
        subnetName: nodes
      osDisk:
        cachingType: ReadWrite
        diskSizeGB: 64
        managedDisk:
          storageAccountType: StandardSSD_LRS
        osType: Linux
      spotVMOptions:
        evictionPolicy: Delete
        maxPrice: "0.05"
      sshPublicKey: c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSU0wOXVEdm5vKzhjbExxaEU4ck8zNVpsSkZOTVdKZnhGaXJ2RS85UitkY0ggeW91QGV4YW1wbGUuY29t
      vmSize: Standard_D4ps_v5
