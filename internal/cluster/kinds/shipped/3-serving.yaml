- apiVersion: serving.kserve.io/v1beta1
  kind: InferenceService
  shortNames: [isvc]
  podLabel: serving.kserve.io/inferenceservice
  makes: [Deployment, Revision]
  reader: inferenceService

- apiVersion: serving.kserve.io/v1alpha2
  otherVersions: [v1alpha1]
  kind: LLMInferenceService
  shortNames: [llmisvc]
  reader: llmInferenceService

- apiVersion: serving.knative.dev/v1
  kind: Service
  title: KnativeService
  shortNames: [ksvc, kservice]
  run: true
  podLabel: serving.knative.dev/service
  makes: [Revision]
  podSets:
    - name: main
      count: >-
        cel.bind(scale, self.spec.template.?metadata.annotations.orValue({}), math.greatest([1] +
          ['min-scale', 'minScale', 'initial-scale', 'initialScale'].map(name, int(scale[?'autoscaling.knative.dev/' + name].orValue('0')))))
      template: >-
        merge(self.spec.template, {'spec': {'containers':
          self.spec.template.spec.containers + [{'name': 'queue-proxy', 'resources': {'requests': {'cpu': '25m'}}}]}})
      labels: "{'serving.knative.dev/service': self.metadata.name}"
  update: {allAtOnce: true}
  unverified:
    - when: self.spec.template.?metadata.annotations.orValue({}).exists(name, name.startsWith('queue.sidecar.serving.knative.dev/'))
      because: its annotations size the queue-proxy

- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  shortNames: [ro]
  scalable: true
  run: true
  makes: [ReplicaSet]
  hashLabel: rollouts-pod-template-hash
  queuedByPod: true
  podSets:
    - name: main
      when: "!has(self.spec.workloadRef)"
      count: self.spec.?replicas.orValue(1)
      template: self.spec.template
      labels: "{'rollouts-pod-template-hash': self.metadata.name}"
  update:
    allAtOnce: >-
      has(self.spec.strategy.blueGreen) ||
      self.spec.strategy.?canary.trafficRouting.hasValue() && !self.spec.strategy.canary.?dynamicStableScale.orValue(false)
    replicas: self.spec.?replicas.orValue(1)
    maxSurge: self.spec.strategy.?canary.maxSurge.orValue('25%')
    maxUnavailable: self.spec.strategy.?canary.maxUnavailable.orValue('25%')
  unverified:
    - when: has(self.spec.workloadRef)
      because: its pod template is in the Deployment that workloadRef names

- apiVersion: apps.nvidia.com/v1alpha1
  kind: NIMService
  claims: >-
    !hasStorage || !self.spec.?storage.pvc.create.orValue(false) ? [] : [{
      'metadata': {'name': self.spec.storage.pvc.?name.orValue(self.metadata.name + '-pvc')},
      'spec': {
        ?'storageClassName': optional.ofNonZeroValue(self.spec.storage.pvc.?storageClass.orValue('')),
        'accessModes': [self.spec.storage.pvc.?volumeAccessMode.orValue('ReadWriteOnce')],
        'resources': {'requests': {?'storage': self.spec.storage.pvc.?size}}}}]
  podSets:
    - name: main
      count: >-
        (self.spec.?scale.enabled.orValue(false) ? self.spec.scale.?hpa.minReplicas.orValue(1) : self.spec.?replicas.orValue(1)) *
        self.spec.?multiNode.parallelism.pipeline.orValue(1)
      template: >-
        cel.bind(stated, self.spec.?resources.orValue({}),
        cel.bind(hasCards, has(self.spec.draResources) || [stated.?requests, stated.?limits].exists(list, 'nvidia.com/gpu' in list.orValue({})),
        cel.bind(cards, {'nvidia.com/gpu': self.spec.?multiNode.parallelism.tensor.orValue(1)},
        cel.bind(own, self.spec.?storage.pvc.name.orValue(''),
        cel.bind(claim, own != '' ? own : self.spec.?storage.nimCache.name.orValue(self.metadata.name) + '-pvc', {
          'metadata': {'labels': merge(self.spec.?labels.orValue({}), {'app': self.metadata.name}), ?'annotations': self.spec.?annotations},
          'spec': {
            'containers': [{'name': 'nim', 'resources': hasCards ? stated : merge(stated, {'limits': cards})}] +
              self.spec.?sidecarContainers.orValue([]).map(c, {'name': c.name, ?'resources': c.?resources}),
            'initContainers': self.spec.?initContainers.orValue([]).map(c, {'name': c.name, ?'resources': c.?resources}),
            'volumes': claim in claims || own != '' && !self.spec.storage.pvc.?create.orValue(false) ?
              [{'name': 'model-store', 'persistentVolumeClaim': {'claimName': claim}}] : [],
            'resourceClaims': self.spec.?draResources.orValue([]).transformList(i, r, !has(r.claimCreationSpec), {
              'name': 'claim-' + string(i), ?'resourceClaimName': r.?resourceClaimName, ?'resourceClaimTemplateName': r.?resourceClaimTemplateName}),
            'affinity': self.spec.?affinity.orValue({?'podAffinity': self.spec.?podAffinity}),
            ?'nodeSelector': self.spec.?nodeSelector,
            ?'tolerations': self.spec.?tolerations,
            ?'schedulerName': self.spec.?schedulerName,
            ?'priorityClassName': self.spec.?priorityClassName,
            ?'runtimeClassName': optional.ofNonZeroValue(self.spec.?runtimeClassName.orValue(''))}})))))
  unverified:
    - when: >-
        self.spec.?storage.nimCache.profile.orValue('') != '' && !has(self.spec.multiNode) && !has(self.spec.draResources) &&
        ![self.spec.?resources.requests, self.spec.?resources.limits].exists(list, 'nvidia.com/gpu' in list.orValue({}))
      because: its number of cards comes from its cached profile; state it under resources
    - when: self.spec.?draResources.orValue([]).exists(r, has(r.claimCreationSpec)) || self.spec.?multiNode.computeDomain.hasValue()
      because: its operator makes claims for devices
    - when: hasStorage && self.spec.?storage.nimCache.name.optMap(name, !(name + '-pvc' in claims)).orValue(false)
      because: the claim of its NIMCache was not found by its usual name
    - when: self.spec.?inferencePlatform.orValue('') == 'kserve'
      because: KServe adds to its pods
  notes:
    - when: "!hasStorage && (self.spec.?storage.nimCache.hasValue() || self.spec.?storage.pvc.create.orValue(false))"
      because: the source has no StorageClass, so the volume that its operator makes was taken to be within reach of every node

- apiVersion: apps.nvidia.com/v1alpha1
  kind: NIMPipeline
  podSets:
    - each: self.spec.services
      when: item.?enabled.orValue(false)
      as: NIMService
      spec: item.spec

- apiVersion: apps.nvidia.com/v1alpha1
  kind: NIMCache
  ends: true
  claims: >-
    !hasStorage || !self.spec.?storage.pvc.create.orValue(false) ? [] : [{
      'metadata': {'name': self.spec.storage.pvc.?name.orValue(self.metadata.name + '-pvc')},
      'spec': {
        ?'storageClassName': optional.ofNonZeroValue(self.spec.storage.pvc.?storageClass.orValue('')),
        'accessModes': [self.spec.storage.pvc.?volumeAccessMode.orValue('ReadWriteOnce')],
        'resources': {'requests': {?'storage': self.spec.storage.pvc.?size}}}}]
  podSets:
    - name: main
      template: >-
        {'spec': {
          'containers': [{'name': 'nim-cache', 'resources': {'limits': self.spec.?resources.orValue({})}}],
          ?'nodeSelector': self.spec.?nodeSelector,
          ?'tolerations': self.spec.?tolerations}}

- apiVersion: nvidia.com/v1alpha1
  otherVersions: [v1beta1]
  kind: DynamoGraphDeployment
  shortNames: [dgd]
  podLabel: nvidia.com/dynamo-graph-deployment-name
  makes: [DynamoComponentDeployment, PodClique]
  podSets:
    - each: self.spec.?services.orValue({})
      count: item.?replicas.orValue(1) * item.?multinode.nodeCount.orValue(1)
      template: >-
        cel.bind(extra, item.?extraPodSpec.orValue({}),
        cel.bind(stated, item.?resources.orValue({}),
        cel.bind(resources, stated.transformMap(side, list, side == 'claims' ? list :
          merge(list.?custom.orValue({}), {?'cpu': list.?cpu, ?'memory': list.?memory, ?list.?gpuType.orValue('nvidia.com/gpu'): list.?gpu})), {
          'metadata': item.?extraPodMetadata.orValue({}),
          'spec': merge(extra, {'containers':
            [{'name': 'main', 'resources': merge(resources, extra.?mainContainer.resources.orValue({}))}] + extra.?containers.orValue([])})})))
    - each: self.spec.?components.orValue([])
      count: item.?replicas.orValue(1) * item.?multinode.nodeCount.orValue(1)
      template: "merge({'spec': {'containers': [{'name': 'main'}]}}, item.?podTemplate.orValue({}))"
  update: {allAtOnce: true, atWorst: true}
  unverified:
    - when: >-
        has(self.spec.topologyConstraint) ||
        (self.spec.?components.orValue([]) + self.spec.?services.orValue({}).transformList(name, service, service)).exists(part,
          ['topologyConstraint', 'gpuMemoryService', 'failover', 'experimental'].exists(field, field in part))
      because: it has a topology constraint, a memory service or a failover, for which its operator makes more than is read here
    - when: has(self.spec.pvcs) && hasStorage
      because: its operator mounts the claims in pvcs

- apiVersion: orchestration.aibrix.ai/v1alpha1
  kind: StormService
  scalable: true
  podLabel: storm-service-name
  makes: [RoleSet, PodSet]
  podSets:
    - each: self.spec.template.spec.roles
      count: self.spec.?replicas.orValue(1) * item.?replicas.orValue(0) * math.greatest(item.?podGroupSize.orValue(1), 1)
      template: >-
        self.metadata.?annotations['model.aibrix.ai/sidecar-injection'].orValue('') != 'true' ? item.template :
        merge(item.template, {'spec': {'containers':
          item.template.spec.containers + [{'name': 'aibrix-runtime', 'resources': {'requests': {'cpu': '100m', 'memory': '256Mi'}}}]}})
      labels: "{'storm-service-name': self.metadata.name, 'role-name': key}"
      varying: [roleset-name]
  update:
    replicas: self.spec.?replicas.orValue(1)
    maxSurge: self.spec.?updateStrategy.maxSurge.orValue(0)
    maxUnavailable: self.spec.?updateStrategy.maxUnavailable.orValue(0)
    replicaLabel: roleset-name
  unverified:
    - when: self.spec.template.spec.?topologyPolicy.mode.orValue('') == 'Required'
      because: its topologyPolicy keeps pods together
    - when: has(self.spec.template.spec.schedulingStrategy) || self.spec.template.spec.roles.exists(role, has(role.schedulingStrategy))
      because: its schedulingStrategy makes gangs

- apiVersion: orchestration.aibrix.ai/v1alpha1
  kind: RayClusterFleet
  scalable: true
  podLabel: orchestration.aibrix.ai/raycluster-fleet-name
  makes: [RayClusterReplicaSet]
  podSets:
    - name: ray
      count: self.spec.?replicas.orValue(1)
      as: RayCluster
      spec: self.spec.template.spec
      varying: [ray.io/cluster]
  update:
    when: self.spec.?strategy.type.orValue('') != 'Recreate'
    replicas: self.spec.?replicas.orValue(1)
    maxSurge: self.spec.?strategy.rollingUpdate.maxSurge.orValue('25%')
    maxUnavailable: self.spec.?strategy.rollingUpdate.maxUnavailable.orValue('25%')
    replicaLabel: ray.io/cluster

- apiVersion: kaito.sh/v1beta1
  otherVersions: [v1alpha1]
  kind: Workspace
  podSets: []
  unverified:
    - because: KAITO works out its pods from its own tables of models and machines, and may add the nodes itself
