# Generated from client-go's schema by: go test ./pkg/internal/build/apicheck -run KeyedListsSchema -update
types:
- name: any
  scalar: untyped
  list:
    elementType:
      namedType: any
    elementRelationship: atomic
  map:
    elementType:
      namedType: any
- name: io.k8s.apimachinery.pkg.apis.meta.v1.OwnerReference/uid
  map:
    fields:
    - name: uid
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
  map:
    fields:
    - name: finalizers
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    - name: ownerReferences
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.OwnerReference/uid
          elementRelationship: associative
          keys:
          - uid
    elementType:
      namedType: any
- name: AnyKind
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ComponentCondition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: v1/ComponentStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ComponentCondition/type
          elementRelationship: associative
          keys:
          - type
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.NamespaceCondition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.NamespaceStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.NamespaceCondition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: v1/Namespace
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.core.v1.NamespaceStatus
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.NodePodPreemptionPolicy
  map:
    fields:
    - name: disableResizePreemption
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.NodeSpec
  map:
    fields:
    - name: podCIDRs
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    - name: podPreemptionPolicy
      type:
        namedType: io.k8s.api.core.v1.NodePodPreemptionPolicy
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.NodeAddress/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.NodeCondition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.NodeStatus
  map:
    fields:
    - name: addresses
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.NodeAddress/type
          elementRelationship: associative
          keys:
          - type
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.NodeCondition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: v1/Node
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.core.v1.NodeSpec
    - name: status
      type:
        namedType: io.k8s.api.core.v1.NodeStatus
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.PersistentVolumeClaimCondition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.VolumeHealthCondition/status/reason
  map:
    fields:
    - name: reason
      type:
        namedType: any
      default: ""
    - name: status
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.VolumeHealthStatus
  map:
    fields:
    - name: healthConditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.VolumeHealthCondition/status/reason
          elementRelationship: associative
          keys:
          - status
          - reason
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.PersistentVolumeClaimStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.PersistentVolumeClaimCondition/type
          elementRelationship: associative
          keys:
          - type
    - name: healthStatus
      type:
        namedType: io.k8s.api.core.v1.VolumeHealthStatus
    elementType:
      namedType: any
- name: v1/PersistentVolumeClaim
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.core.v1.PersistentVolumeClaimStatus
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.EnvVar/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ContainerPort/containerPort/protocol
  map:
    fields:
    - name: containerPort
      type:
        namedType: any
      default: 0
    - name: protocol
      type:
        namedType: any
      default: TCP
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ResourceClaim/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ResourceRequirements
  map:
    fields:
    - name: claims
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ResourceClaim/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ContainerRestartRuleOnExitCodes
  map:
    fields:
    - name: values
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ContainerRestartRule
  map:
    fields:
    - name: exitCodes
      type:
        namedType: io.k8s.api.core.v1.ContainerRestartRuleOnExitCodes
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.VolumeDevice/devicePath
  map:
    fields:
    - name: devicePath
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.VolumeMount/mountPath
  map:
    fields:
    - name: bindMountOptions
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    - name: mountPath
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.Container/name
  map:
    fields:
    - name: env
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.EnvVar/name
          elementRelationship: associative
          keys:
          - name
    - name: name
      type:
        namedType: any
      default: ""
    - name: ports
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ContainerPort/containerPort/protocol
          elementRelationship: associative
          keys:
          - containerPort
          - protocol
    - name: resources
      type:
        namedType: io.k8s.api.core.v1.ResourceRequirements
    - name: restartPolicyRules
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ContainerRestartRule
          elementRelationship: atomic
    - name: volumeDevices
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.VolumeDevice/devicePath
          elementRelationship: associative
          keys:
          - devicePath
    - name: volumeMounts
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.VolumeMount/mountPath
          elementRelationship: associative
          keys:
          - mountPath
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.EphemeralContainer/name
  map:
    fields:
    - name: env
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.EnvVar/name
          elementRelationship: associative
          keys:
          - name
    - name: name
      type:
        namedType: any
      default: ""
    - name: ports
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ContainerPort/containerPort/protocol
          elementRelationship: associative
          keys:
          - containerPort
          - protocol
    - name: resources
      type:
        namedType: io.k8s.api.core.v1.ResourceRequirements
    - name: restartPolicyRules
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ContainerRestartRule
          elementRelationship: atomic
    - name: volumeDevices
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.VolumeDevice/devicePath
          elementRelationship: associative
          keys:
          - devicePath
    - name: volumeMounts
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.VolumeMount/mountPath
          elementRelationship: associative
          keys:
          - mountPath
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.EvictionResponder/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.HostAlias/ip
  map:
    fields:
    - name: ip
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.LocalObjectReference/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.PodResourceClaim/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.PodSchedulingGate/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.TopologySpreadConstraint/topologyKey/whenUnsatisfiable
  map:
    fields:
    - name: topologyKey
      type:
        namedType: any
      default: ""
    - name: whenUnsatisfiable
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.PersistentVolumeClaimTemplate
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.EphemeralVolumeSource
  map:
    fields:
    - name: volumeClaimTemplate
      type:
        namedType: io.k8s.api.core.v1.PersistentVolumeClaimTemplate
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.Volume/name
  map:
    fields:
    - name: ephemeral
      type:
        namedType: io.k8s.api.core.v1.EphemeralVolumeSource
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.PodSpec
  map:
    fields:
    - name: containers
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.Container/name
          elementRelationship: associative
          keys:
          - name
    - name: ephemeralContainers
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.EphemeralContainer/name
          elementRelationship: associative
          keys:
          - name
    - name: evictionResponders
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.EvictionResponder/name
          elementRelationship: associative
          keys:
          - name
    - name: hostAliases
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.HostAlias/ip
          elementRelationship: associative
          keys:
          - ip
    - name: imagePullSecrets
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.LocalObjectReference/name
          elementRelationship: associative
          keys:
          - name
    - name: initContainers
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.Container/name
          elementRelationship: associative
          keys:
          - name
    - name: resourceClaims
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.PodResourceClaim/name
          elementRelationship: associative
          keys:
          - name
    - name: resources
      type:
        namedType: io.k8s.api.core.v1.ResourceRequirements
    - name: schedulingGates
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.PodSchedulingGate/name
          elementRelationship: associative
          keys:
          - name
    - name: topologySpreadConstraints
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.TopologySpreadConstraint/topologyKey/whenUnsatisfiable
          elementRelationship: associative
          keys:
          - topologyKey
          - whenUnsatisfiable
    - name: volumes
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.Volume/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.PodCondition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ResourceHealth/resourceID
  map:
    fields:
    - name: resourceID
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ResourceStatus/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    - name: resources
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ResourceHealth/resourceID
          elementRelationship: associative
          keys:
          - resourceID
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.VolumeMountStatus/mountPath
  map:
    fields:
    - name: mountPath
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ContainerStatus
  map:
    fields:
    - name: allocatedResourcesStatus
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ResourceStatus/name
          elementRelationship: associative
          keys:
          - name
    - name: resources
      type:
        namedType: io.k8s.api.core.v1.ResourceRequirements
    - name: volumeMounts
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.VolumeMountStatus/mountPath
          elementRelationship: associative
          keys:
          - mountPath
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.NodeAllocatableMappedResources/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.NodeAllocatableOverheadResources/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.NodeAllocatableResourceClaimStatus/resourceClaimName
  map:
    fields:
    - name: containers
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    - name: mapping
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.NodeAllocatableMappedResources/name
          elementRelationship: associative
          keys:
          - name
    - name: overhead
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.NodeAllocatableOverheadResources/name
          elementRelationship: associative
          keys:
          - name
    - name: resourceClaimName
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.PodIP/ip
  map:
    fields:
    - name: ip
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.PodResourceClaimStatus/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.PodVolumeHealth/name
  map:
    fields:
    - name: healthConditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.VolumeHealthCondition/status/reason
          elementRelationship: associative
          keys:
          - status
          - reason
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.PodStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.PodCondition/type
          elementRelationship: associative
          keys:
          - type
    - name: containerStatuses
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ContainerStatus
          elementRelationship: atomic
    - name: ephemeralContainerStatuses
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ContainerStatus
          elementRelationship: atomic
    - name: initContainerStatuses
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ContainerStatus
          elementRelationship: atomic
    - name: nodeAllocatableResourceClaimStatuses
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.NodeAllocatableResourceClaimStatus/resourceClaimName
          elementRelationship: associative
          keys:
          - resourceClaimName
    - name: podIPs
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.PodIP/ip
          elementRelationship: associative
          keys:
          - ip
    - name: resourceClaimStatuses
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.PodResourceClaimStatus/name
          elementRelationship: associative
          keys:
          - name
    - name: resources
      type:
        namedType: io.k8s.api.core.v1.ResourceRequirements
    - name: volumeHealth
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.PodVolumeHealth/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: v1/Pod
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.core.v1.PodSpec
    - name: status
      type:
        namedType: io.k8s.api.core.v1.PodStatus
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.PodTemplateSpec
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.core.v1.PodSpec
    elementType:
      namedType: any
- name: v1/PodTemplate
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: template
      type:
        namedType: io.k8s.api.core.v1.PodTemplateSpec
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ReplicationControllerSpec
  map:
    fields:
    - name: template
      type:
        namedType: io.k8s.api.core.v1.PodTemplateSpec
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ReplicationControllerCondition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ReplicationControllerStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ReplicationControllerCondition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: v1/ReplicationController
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.core.v1.ReplicationControllerSpec
    - name: status
      type:
        namedType: io.k8s.api.core.v1.ReplicationControllerStatus
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ServicePort/port/protocol
  map:
    fields:
    - name: port
      type:
        namedType: any
      default: 0
    - name: protocol
      type:
        namedType: any
      default: TCP
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ServiceSpec
  map:
    fields:
    - name: ports
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ServicePort/port/protocol
          elementRelationship: associative
          keys:
          - port
          - protocol
    elementType:
      namedType: any
- name: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ServiceStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: v1/Service
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.core.v1.ServiceSpec
    - name: status
      type:
        namedType: io.k8s.api.core.v1.ServiceStatus
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.ObjectReference/name
  map:
    elementType:
      namedType: any
- name: v1/ServiceAccount
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: secrets
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.ObjectReference/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1.MatchCondition/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1.MutatingAdmissionPolicySpec
  map:
    fields:
    - name: matchConditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.admissionregistration.v1.MatchCondition/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: admissionregistration.k8s.io/v1/MutatingAdmissionPolicy
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.admissionregistration.v1.MutatingAdmissionPolicySpec
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1.MutatingWebhook/name
  map:
    fields:
    - name: matchConditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.admissionregistration.v1.MatchCondition/name
          elementRelationship: associative
          keys:
          - name
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: admissionregistration.k8s.io/v1/MutatingWebhookConfiguration
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: webhooks
      type:
        list:
          elementType:
            namedType: io.k8s.api.admissionregistration.v1.MutatingWebhook/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1.Variable/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1.ValidatingAdmissionPolicySpec
  map:
    fields:
    - name: matchConditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.admissionregistration.v1.MatchCondition/name
          elementRelationship: associative
          keys:
          - name
    - name: variables
      type:
        list:
          elementType:
            namedType: io.k8s.api.admissionregistration.v1.Variable/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1.ValidatingAdmissionPolicyStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.admissionregistration.v1.ValidatingAdmissionPolicySpec
    - name: status
      type:
        namedType: io.k8s.api.admissionregistration.v1.ValidatingAdmissionPolicyStatus
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec
  map:
    fields:
    - name: validationActions
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: admissionregistration.k8s.io/v1/ValidatingAdmissionPolicyBinding
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1.ValidatingWebhook/name
  map:
    fields:
    - name: matchConditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.admissionregistration.v1.MatchCondition/name
          elementRelationship: associative
          keys:
          - name
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: webhooks
      type:
        list:
          elementType:
            namedType: io.k8s.api.admissionregistration.v1.ValidatingWebhook/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1alpha1.MatchCondition/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1alpha1.MutatingAdmissionPolicySpec
  map:
    fields:
    - name: matchConditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.admissionregistration.v1alpha1.MatchCondition/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: admissionregistration.k8s.io/v1alpha1/MutatingAdmissionPolicy
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.admissionregistration.v1alpha1.MutatingAdmissionPolicySpec
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1beta1.MatchCondition/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1beta1.MutatingAdmissionPolicySpec
  map:
    fields:
    - name: matchConditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.admissionregistration.v1beta1.MatchCondition/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.admissionregistration.v1beta1.MutatingAdmissionPolicySpec
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1beta1.Variable/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1beta1.ValidatingAdmissionPolicySpec
  map:
    fields:
    - name: matchConditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.admissionregistration.v1beta1.MatchCondition/name
          elementRelationship: associative
          keys:
          - name
    - name: variables
      type:
        list:
          elementType:
            namedType: io.k8s.api.admissionregistration.v1beta1.Variable/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1beta1.ValidatingAdmissionPolicyStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: admissionregistration.k8s.io/v1beta1/ValidatingAdmissionPolicy
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.admissionregistration.v1beta1.ValidatingAdmissionPolicySpec
    - name: status
      type:
        namedType: io.k8s.api.admissionregistration.v1beta1.ValidatingAdmissionPolicyStatus
    elementType:
      namedType: any
- name: io.k8s.api.admissionregistration.v1beta1.ValidatingAdmissionPolicyBindingSpec
  map:
    fields:
    - name: validationActions
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: admissionregistration.k8s.io/v1beta1/ValidatingAdmissionPolicyBinding
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.admissionregistration.v1beta1.ValidatingAdmissionPolicyBindingSpec
    elementType:
      namedType: any
- name: io.k8s.api.apps.v1.DaemonSetSpec
  map:
    fields:
    - name: template
      type:
        namedType: io.k8s.api.core.v1.PodTemplateSpec
    elementType:
      namedType: any
- name: io.k8s.api.apps.v1.DaemonSetCondition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.apps.v1.DaemonSetStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.apps.v1.DaemonSetCondition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: apps/v1/DaemonSet
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.apps.v1.DaemonSetSpec
    - name: status
      type:
        namedType: io.k8s.api.apps.v1.DaemonSetStatus
    elementType:
      namedType: any
- name: io.k8s.api.apps.v1.DeploymentSpec
  map:
    fields:
    - name: template
      type:
        namedType: io.k8s.api.core.v1.PodTemplateSpec
    elementType:
      namedType: any
- name: io.k8s.api.apps.v1.DeploymentCondition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.apps.v1.DeploymentStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.apps.v1.DeploymentCondition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: apps/v1/Deployment
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.apps.v1.DeploymentSpec
    - name: status
      type:
        namedType: io.k8s.api.apps.v1.DeploymentStatus
    elementType:
      namedType: any
- name: io.k8s.api.apps.v1.ReplicaSetSpec
  map:
    fields:
    - name: template
      type:
        namedType: io.k8s.api.core.v1.PodTemplateSpec
    elementType:
      namedType: any
- name: io.k8s.api.apps.v1.ReplicaSetCondition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.apps.v1.ReplicaSetStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.apps.v1.ReplicaSetCondition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: apps/v1/ReplicaSet
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.apps.v1.ReplicaSetSpec
    - name: status
      type:
        namedType: io.k8s.api.apps.v1.ReplicaSetStatus
    elementType:
      namedType: any
- name: io.k8s.api.core.v1.PersistentVolumeClaim
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.core.v1.PersistentVolumeClaimStatus
    elementType:
      namedType: any
- name: io.k8s.api.apps.v1.StatefulSetSpec
  map:
    fields:
    - name: template
      type:
        namedType: io.k8s.api.core.v1.PodTemplateSpec
    - name: volumeClaimTemplates
      type:
        list:
          elementType:
            namedType: io.k8s.api.core.v1.PersistentVolumeClaim
          elementRelationship: atomic
    elementType:
      namedType: any
- name: io.k8s.api.apps.v1.StatefulSetCondition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.apps.v1.StatefulSetStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.apps.v1.StatefulSetCondition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: apps/v1/StatefulSet
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.apps.v1.StatefulSetSpec
    - name: status
      type:
        namedType: io.k8s.api.apps.v1.StatefulSetStatus
    elementType:
      namedType: any
- name: io.k8s.api.autoscaling.v2.HorizontalPodAutoscalerCondition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.autoscaling.v2.HorizontalPodAutoscalerStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.autoscaling.v2.HorizontalPodAutoscalerCondition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: autoscaling/v2/HorizontalPodAutoscaler
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.autoscaling.v2.HorizontalPodAutoscalerStatus
    elementType:
      namedType: any
- name: io.k8s.api.batch.v1.PodFailurePolicyOnExitCodesRequirement
  map:
    fields:
    - name: values
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: io.k8s.api.batch.v1.PodFailurePolicyRule
  map:
    fields:
    - name: onExitCodes
      type:
        namedType: io.k8s.api.batch.v1.PodFailurePolicyOnExitCodesRequirement
    elementType:
      namedType: any
- name: io.k8s.api.batch.v1.PodFailurePolicy
  map:
    fields:
    - name: rules
      type:
        list:
          elementType:
            namedType: io.k8s.api.batch.v1.PodFailurePolicyRule
          elementRelationship: atomic
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1alpha3.WorkloadPodGroupResourceClaim/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.batch.v1.JobSchedulingConfiguration
  map:
    fields:
    - name: resourceClaims
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1alpha3.WorkloadPodGroupResourceClaim/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.batch.v1.JobSpec
  map:
    fields:
    - name: podFailurePolicy
      type:
        namedType: io.k8s.api.batch.v1.PodFailurePolicy
    - name: scheduling
      type:
        namedType: io.k8s.api.batch.v1.JobSchedulingConfiguration
    - name: template
      type:
        namedType: io.k8s.api.core.v1.PodTemplateSpec
    elementType:
      namedType: any
- name: io.k8s.api.batch.v1.JobTemplateSpec
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.batch.v1.JobSpec
    elementType:
      namedType: any
- name: io.k8s.api.batch.v1.CronJobSpec
  map:
    fields:
    - name: jobTemplate
      type:
        namedType: io.k8s.api.batch.v1.JobTemplateSpec
    elementType:
      namedType: any
- name: batch/v1/CronJob
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.batch.v1.CronJobSpec
    elementType:
      namedType: any
- name: io.k8s.api.batch.v1.UncountedTerminatedPods
  map:
    fields:
    - name: failed
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    - name: succeeded
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: io.k8s.api.batch.v1.JobStatus
  map:
    fields:
    - name: uncountedTerminatedPods
      type:
        namedType: io.k8s.api.batch.v1.UncountedTerminatedPods
    elementType:
      namedType: any
- name: batch/v1/Job
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.batch.v1.JobSpec
    - name: status
      type:
        namedType: io.k8s.api.batch.v1.JobStatus
    elementType:
      namedType: any
- name: io.k8s.api.certificates.v1.CertificateSigningRequestCondition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.certificates.v1.CertificateSigningRequestStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.certificates.v1.CertificateSigningRequestCondition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: certificates.k8s.io/v1/CertificateSigningRequest
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.certificates.v1.CertificateSigningRequestStatus
    elementType:
      namedType: any
- name: io.k8s.api.certificates.v1.PodCertificateRequestStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: certificates.k8s.io/v1/PodCertificateRequest
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.certificates.v1.PodCertificateRequestStatus
    elementType:
      namedType: any
- name: io.k8s.api.certificates.v1beta1.PodCertificateRequestStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: certificates.k8s.io/v1beta1/PodCertificateRequest
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.certificates.v1beta1.PodCertificateRequestStatus
    elementType:
      namedType: any
- name: io.k8s.api.discovery.v1.Endpoint
  map:
    fields:
    - name: addresses
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: discovery.k8s.io/v1/EndpointSlice
  map:
    fields:
    - name: endpoints
      type:
        list:
          elementType:
            namedType: io.k8s.api.discovery.v1.Endpoint
          elementRelationship: atomic
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    elementType:
      namedType: any
- name: io.k8s.api.flowcontrol.v1.NonResourcePolicyRule
  map:
    fields:
    - name: nonResourceURLs
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    - name: verbs
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: io.k8s.api.flowcontrol.v1.ResourcePolicyRule
  map:
    fields:
    - name: apiGroups
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    - name: namespaces
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    - name: resources
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    - name: verbs
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: io.k8s.api.flowcontrol.v1.PolicyRulesWithSubjects
  map:
    fields:
    - name: nonResourceRules
      type:
        list:
          elementType:
            namedType: io.k8s.api.flowcontrol.v1.NonResourcePolicyRule
          elementRelationship: atomic
    - name: resourceRules
      type:
        list:
          elementType:
            namedType: io.k8s.api.flowcontrol.v1.ResourcePolicyRule
          elementRelationship: atomic
    elementType:
      namedType: any
- name: io.k8s.api.flowcontrol.v1.FlowSchemaSpec
  map:
    fields:
    - name: rules
      type:
        list:
          elementType:
            namedType: io.k8s.api.flowcontrol.v1.PolicyRulesWithSubjects
          elementRelationship: atomic
    elementType:
      namedType: any
- name: io.k8s.api.flowcontrol.v1.FlowSchemaCondition/type
  map:
    elementType:
      namedType: any
- name: io.k8s.api.flowcontrol.v1.FlowSchemaStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.flowcontrol.v1.FlowSchemaCondition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: flowcontrol.apiserver.k8s.io/v1/FlowSchema
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.flowcontrol.v1.FlowSchemaSpec
    - name: status
      type:
        namedType: io.k8s.api.flowcontrol.v1.FlowSchemaStatus
    elementType:
      namedType: any
- name: io.k8s.api.flowcontrol.v1.PriorityLevelConfigurationCondition/type
  map:
    elementType:
      namedType: any
- name: io.k8s.api.flowcontrol.v1.PriorityLevelConfigurationStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.flowcontrol.v1.PriorityLevelConfigurationCondition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: flowcontrol.apiserver.k8s.io/v1/PriorityLevelConfiguration
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.flowcontrol.v1.PriorityLevelConfigurationStatus
    elementType:
      namedType: any
- name: io.k8s.api.apiserverinternal.v1alpha1.StorageVersionCondition/type
  map:
    fields:
    - name: type
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.apiserverinternal.v1alpha1.ServerStorageVersion/apiServerID
  map:
    fields:
    - name: decodableVersions
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    - name: servedVersions
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: io.k8s.api.apiserverinternal.v1alpha1.StorageVersionStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.api.apiserverinternal.v1alpha1.StorageVersionCondition/type
          elementRelationship: associative
          keys:
          - type
    - name: storageVersions
      type:
        list:
          elementType:
            namedType: io.k8s.api.apiserverinternal.v1alpha1.ServerStorageVersion/apiServerID
          elementRelationship: associative
          keys:
          - apiServerID
    elementType:
      namedType: any
- name: internal.apiserver.k8s.io/v1alpha1/StorageVersion
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.apiserverinternal.v1alpha1.StorageVersionStatus
    elementType:
      namedType: any
- name: io.k8s.api.lifecycle.v1alpha1.Requester/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.lifecycle.v1alpha1.ResponderStatus/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.lifecycle.v1alpha1.TargetResponder/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.lifecycle.v1alpha1.EvictionStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    - name: requesters
      type:
        list:
          elementType:
            namedType: io.k8s.api.lifecycle.v1alpha1.Requester/name
          elementRelationship: associative
          keys:
          - name
    - name: responders
      type:
        list:
          elementType:
            namedType: io.k8s.api.lifecycle.v1alpha1.ResponderStatus/name
          elementRelationship: associative
          keys:
          - name
    - name: targetResponders
      type:
        list:
          elementType:
            namedType: io.k8s.api.lifecycle.v1alpha1.TargetResponder/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: lifecycle.k8s.io/v1alpha1/Eviction
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.lifecycle.v1alpha1.EvictionStatus
    elementType:
      namedType: any
- name: io.k8s.api.lifecycle.v1alpha1.EvictionRequestStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: lifecycle.k8s.io/v1alpha1/EvictionRequest
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.lifecycle.v1alpha1.EvictionRequestStatus
    elementType:
      namedType: any
- name: io.k8s.api.networking.v1.ServiceCIDRStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: networking.k8s.io/v1/ServiceCIDR
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.networking.v1.ServiceCIDRStatus
    elementType:
      namedType: any
- name: io.k8s.api.networking.v1beta1.ServiceCIDRStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: networking.k8s.io/v1beta1/ServiceCIDR
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.networking.v1beta1.ServiceCIDRStatus
    elementType:
      namedType: any
- name: io.k8s.api.policy.v1.PodDisruptionBudgetStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: policy/v1/PodDisruptionBudget
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.policy.v1.PodDisruptionBudgetStatus
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1.DeviceTaintRuleStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: resource.k8s.io/v1/DeviceTaintRule
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.resource.v1.DeviceTaintRuleStatus
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1.DeviceRequestAllocationResult
  map:
    fields:
    - name: skipNodeOperations
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1.DeviceAllocationResult
  map:
    fields:
    - name: results
      type:
        list:
          elementType:
            namedType: io.k8s.api.resource.v1.DeviceRequestAllocationResult
          elementRelationship: atomic
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1.AllocationResult
  map:
    fields:
    - name: devices
      type:
        namedType: io.k8s.api.resource.v1.DeviceAllocationResult
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1.AllocatedDeviceStatus/driver/device/pool/shareID
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    - name: device
      type:
        namedType: any
      default: ""
    - name: driver
      type:
        namedType: any
      default: ""
    - name: pool
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1.ResourceClaimConsumerReference/uid
  map:
    fields:
    - name: uid
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1.ResourceClaimStatus
  map:
    fields:
    - name: allocation
      type:
        namedType: io.k8s.api.resource.v1.AllocationResult
    - name: devices
      type:
        list:
          elementType:
            namedType: io.k8s.api.resource.v1.AllocatedDeviceStatus/driver/device/pool/shareID
          elementRelationship: associative
          keys:
          - driver
          - device
          - pool
          - shareID
    - name: reservedFor
      type:
        list:
          elementType:
            namedType: io.k8s.api.resource.v1.ResourceClaimConsumerReference/uid
          elementRelationship: associative
          keys:
          - uid
    elementType:
      namedType: any
- name: resource.k8s.io/v1/ResourceClaim
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.resource.v1.ResourceClaimStatus
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1.ResourceClaimTemplateSpec
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    elementType:
      namedType: any
- name: resource.k8s.io/v1/ResourceClaimTemplate
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.resource.v1.ResourceClaimTemplateSpec
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1.ResourceSliceSpec
  map:
    fields:
    - name: skipNodeOperations
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: resource.k8s.io/v1/ResourceSlice
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.resource.v1.ResourceSliceSpec
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1alpha3.DeviceTaintRuleStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: resource.k8s.io/v1alpha3/DeviceTaintRule
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.resource.v1alpha3.DeviceTaintRuleStatus
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1alpha3.ResourcePoolStatusRequestStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: resource.k8s.io/v1alpha3/ResourcePoolStatusRequest
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.resource.v1alpha3.ResourcePoolStatusRequestStatus
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta1.DeviceRequestAllocationResult
  map:
    fields:
    - name: skipNodeOperations
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta1.DeviceAllocationResult
  map:
    fields:
    - name: results
      type:
        list:
          elementType:
            namedType: io.k8s.api.resource.v1beta1.DeviceRequestAllocationResult
          elementRelationship: atomic
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta1.AllocationResult
  map:
    fields:
    - name: devices
      type:
        namedType: io.k8s.api.resource.v1beta1.DeviceAllocationResult
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta1.AllocatedDeviceStatus/driver/device/pool/shareID
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    - name: device
      type:
        namedType: any
      default: ""
    - name: driver
      type:
        namedType: any
      default: ""
    - name: pool
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta1.ResourceClaimConsumerReference/uid
  map:
    fields:
    - name: uid
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta1.ResourceClaimStatus
  map:
    fields:
    - name: allocation
      type:
        namedType: io.k8s.api.resource.v1beta1.AllocationResult
    - name: devices
      type:
        list:
          elementType:
            namedType: io.k8s.api.resource.v1beta1.AllocatedDeviceStatus/driver/device/pool/shareID
          elementRelationship: associative
          keys:
          - driver
          - device
          - pool
          - shareID
    - name: reservedFor
      type:
        list:
          elementType:
            namedType: io.k8s.api.resource.v1beta1.ResourceClaimConsumerReference/uid
          elementRelationship: associative
          keys:
          - uid
    elementType:
      namedType: any
- name: resource.k8s.io/v1beta1/ResourceClaim
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.resource.v1beta1.ResourceClaimStatus
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta1.ResourceClaimTemplateSpec
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    elementType:
      namedType: any
- name: resource.k8s.io/v1beta1/ResourceClaimTemplate
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.resource.v1beta1.ResourceClaimTemplateSpec
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta1.ResourceSliceSpec
  map:
    fields:
    - name: skipNodeOperations
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: resource.k8s.io/v1beta1/ResourceSlice
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.resource.v1beta1.ResourceSliceSpec
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta2.DeviceTaintRuleStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: resource.k8s.io/v1beta2/DeviceTaintRule
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.resource.v1beta2.DeviceTaintRuleStatus
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta2.DeviceRequestAllocationResult
  map:
    fields:
    - name: skipNodeOperations
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta2.DeviceAllocationResult
  map:
    fields:
    - name: results
      type:
        list:
          elementType:
            namedType: io.k8s.api.resource.v1beta2.DeviceRequestAllocationResult
          elementRelationship: atomic
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta2.AllocationResult
  map:
    fields:
    - name: devices
      type:
        namedType: io.k8s.api.resource.v1beta2.DeviceAllocationResult
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta2.AllocatedDeviceStatus/driver/device/pool/shareID
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    - name: device
      type:
        namedType: any
      default: ""
    - name: driver
      type:
        namedType: any
      default: ""
    - name: pool
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta2.ResourceClaimConsumerReference/uid
  map:
    fields:
    - name: uid
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta2.ResourceClaimStatus
  map:
    fields:
    - name: allocation
      type:
        namedType: io.k8s.api.resource.v1beta2.AllocationResult
    - name: devices
      type:
        list:
          elementType:
            namedType: io.k8s.api.resource.v1beta2.AllocatedDeviceStatus/driver/device/pool/shareID
          elementRelationship: associative
          keys:
          - driver
          - device
          - pool
          - shareID
    - name: reservedFor
      type:
        list:
          elementType:
            namedType: io.k8s.api.resource.v1beta2.ResourceClaimConsumerReference/uid
          elementRelationship: associative
          keys:
          - uid
    elementType:
      namedType: any
- name: resource.k8s.io/v1beta2/ResourceClaim
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.resource.v1beta2.ResourceClaimStatus
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta2.ResourceClaimTemplateSpec
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    elementType:
      namedType: any
- name: resource.k8s.io/v1beta2/ResourceClaimTemplate
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.resource.v1beta2.ResourceClaimTemplateSpec
    elementType:
      namedType: any
- name: io.k8s.api.resource.v1beta2.ResourceSliceSpec
  map:
    fields:
    - name: skipNodeOperations
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: resource.k8s.io/v1beta2/ResourceSlice
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.resource.v1beta2.ResourceSliceSpec
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1alpha3.CompositePodGroupStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: scheduling.k8s.io/v1alpha3/CompositePodGroup
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.scheduling.v1alpha3.CompositePodGroupStatus
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1alpha3.PodGroupResourceClaim/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1alpha3.PodGroupSpec
  map:
    fields:
    - name: resourceClaims
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1alpha3.PodGroupResourceClaim/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1alpha3.PodGroupResourceClaimStatus/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1alpha3.PodGroupStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    - name: resourceClaimStatuses
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1alpha3.PodGroupResourceClaimStatus/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: scheduling.k8s.io/v1alpha3/PodGroup
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.scheduling.v1alpha3.PodGroupSpec
    - name: status
      type:
        namedType: io.k8s.api.scheduling.v1alpha3.PodGroupStatus
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1alpha3.PodGroupTemplate/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    - name: resourceClaims
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1alpha3.PodGroupResourceClaim/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1alpha3.CompositePodGroupTemplate/name
  map:
    fields:
    - name: compositePodGroupTemplates
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1alpha3.CompositePodGroupTemplate/name
          elementRelationship: associative
          keys:
          - name
    - name: name
      type:
        namedType: any
      default: ""
    - name: podGroupTemplates
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1alpha3.PodGroupTemplate/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1alpha3.WorkloadSpec
  map:
    fields:
    - name: compositePodGroupTemplates
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1alpha3.CompositePodGroupTemplate/name
          elementRelationship: associative
          keys:
          - name
    - name: podGroupTemplates
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1alpha3.PodGroupTemplate/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: scheduling.k8s.io/v1alpha3/Workload
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.scheduling.v1alpha3.WorkloadSpec
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1beta1.PodGroupResourceClaim/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1beta1.PodGroupSpec
  map:
    fields:
    - name: resourceClaims
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1beta1.PodGroupResourceClaim/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1beta1.PodGroupResourceClaimStatus/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1beta1.PodGroupStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    - name: resourceClaimStatuses
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1beta1.PodGroupResourceClaimStatus/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: scheduling.k8s.io/v1beta1/PodGroup
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.scheduling.v1beta1.PodGroupSpec
    - name: status
      type:
        namedType: io.k8s.api.scheduling.v1beta1.PodGroupStatus
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1beta1.PodGroupTemplate/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    - name: resourceClaims
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1beta1.PodGroupResourceClaim/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1beta1.CompositePodGroupTemplate/name
  map:
    fields:
    - name: compositePodGroupTemplates
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1beta1.CompositePodGroupTemplate/name
          elementRelationship: associative
          keys:
          - name
    - name: name
      type:
        namedType: any
      default: ""
    - name: podGroupTemplates
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1beta1.PodGroupTemplate/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.scheduling.v1beta1.WorkloadSpec
  map:
    fields:
    - name: compositePodGroupTemplates
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1beta1.CompositePodGroupTemplate/name
          elementRelationship: associative
          keys:
          - name
    - name: podGroupTemplates
      type:
        list:
          elementType:
            namedType: io.k8s.api.scheduling.v1beta1.PodGroupTemplate/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: scheduling.k8s.io/v1beta1/Workload
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.scheduling.v1beta1.WorkloadSpec
    elementType:
      namedType: any
- name: io.k8s.api.storage.v1.CSIDriverSpec
  map:
    fields:
    - name: volumeLifecycleModes
      type:
        list:
          elementType:
            namedType: any
          elementRelationship: associative
    elementType:
      namedType: any
- name: storage.k8s.io/v1/CSIDriver
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.storage.v1.CSIDriverSpec
    elementType:
      namedType: any
- name: io.k8s.api.storage.v1.CSINodeDriver/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.storage.v1.CSINodeSpec
  map:
    fields:
    - name: drivers
      type:
        list:
          elementType:
            namedType: io.k8s.api.storage.v1.CSINodeDriver/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: io.k8s.api.storage.v1.StorageHealth/name
  map:
    fields:
    - name: name
      type:
        namedType: any
      default: ""
    elementType:
      namedType: any
- name: io.k8s.api.storage.v1.CSINodeStatus
  map:
    fields:
    - name: storageHealth
      type:
        list:
          elementType:
            namedType: io.k8s.api.storage.v1.StorageHealth/name
          elementRelationship: associative
          keys:
          - name
    elementType:
      namedType: any
- name: storage.k8s.io/v1/CSINode
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: spec
      type:
        namedType: io.k8s.api.storage.v1.CSINodeSpec
    - name: status
      type:
        namedType: io.k8s.api.storage.v1.CSINodeStatus
    elementType:
      namedType: any
- name: io.k8s.api.storagemigration.v1.StorageVersionMigrationStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: storagemigration.k8s.io/v1/StorageVersionMigration
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.storagemigration.v1.StorageVersionMigrationStatus
    elementType:
      namedType: any
- name: io.k8s.api.storagemigration.v1beta1.StorageVersionMigrationStatus
  map:
    fields:
    - name: conditions
      type:
        list:
          elementType:
            namedType: io.k8s.apimachinery.pkg.apis.meta.v1.Condition/type
          elementRelationship: associative
          keys:
          - type
    elementType:
      namedType: any
- name: storagemigration.k8s.io/v1beta1/StorageVersionMigration
  map:
    fields:
    - name: metadata
      type:
        namedType: io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta
    - name: status
      type:
        namedType: io.k8s.api.storagemigration.v1beta1.StorageVersionMigrationStatus
    elementType:
      namedType: any
