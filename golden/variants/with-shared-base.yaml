# A config that is laid over an example.
extends: ../../examples/metal/cluster.yaml
pools:
  - name: general
    labels:
      example.com/rack: null
      example.com/stage: staging
    nodes:
      - {name: worker-1, address: 198.51.100.21}
