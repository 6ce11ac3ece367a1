- apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  plural: pytorchjobs
  ends: true
  volcanoQueue: self.spec.?runPolicy.schedulingPolicy.queue.orValue('')
  volcanoNeeds: the operator's --gang-scheduler-name=volcano
  podSets:
    - each: self.spec.?pytorchReplicaSpecs.orValue({})
      count: item.?replicas.orValue(1)
      template: >-
        key.lowerAscii() == 'master' || size(self.spec.pytorchReplicaSpecs) == 1 ? item.template :
        merge(item.template, {'spec': {'initContainers': item.template.spec.?initContainers.orValue([]) + [{'name': 'init-pytorch',
          'resources': {'requests': {'cpu': '50m', 'memory': '10Mi'}, 'limits': {'cpu': '100m', 'memory': '20Mi'}}}]}})
      labels: >-
        {'training.kubeflow.org/job-name': self.metadata.name, 'training.kubeflow.org/operator-name': 'pytorchjob-controller',
          'training.kubeflow.org/replica-type': key.lowerAscii(),
          ?'training.kubeflow.org/job-role': key.lowerAscii() in ['master', 'chief'] ? optional.of('master') : optional.none()}
      varying: [training.kubeflow.org/replica-index]
  refused:
    - when: size(self.spec.?pytorchReplicaSpecs.orValue({})) == 0
      because: it has no pytorchReplicaSpecs
    - when: self.spec.?pytorchReplicaSpecs.orValue({}).exists(role, !(role.lowerAscii() in ['master', 'worker']))
      because: pytorchReplicaSpecs has a role that is none of Master and Worker
    - when: self.spec.?pytorchReplicaSpecs.orValue({}).exists(role, r, role.lowerAscii() in ['master', 'chief'] && r.?replicas.orValue(1) != 1)
      because: its master must have 1 replica
  notes:
    - when: self.metadata.?labels['kueue.x-k8s.io/queue-name'].hasValue()
      because: its queue counts only with its kind in Kueue's integrations.frameworks, which v0.19 leaves out
    - when: self.spec.?elasticPolicy.metrics.hasValue()
      because: only the first pods were counted, and its elasticPolicy can add more
  admission: {templates: [spec.pytorchReplicaSpecs.Master.template, spec.pytorchReplicaSpecs.Worker.template], predatesStamps: true}

- apiVersion: kubeflow.org/v1
  kind: TFJob
  plural: tfjobs
  ends: true
  volcanoQueue: self.spec.?runPolicy.schedulingPolicy.queue.orValue('')
  volcanoNeeds: the operator's --gang-scheduler-name=volcano
  podSets:
    - each: self.spec.?tfReplicaSpecs.orValue({})
      count: item.?replicas.orValue(1)
      template: item.template
      labels: >-
        {'training.kubeflow.org/job-name': self.metadata.name, 'training.kubeflow.org/operator-name': 'tfjob-controller',
          'training.kubeflow.org/replica-type': key.lowerAscii(),
          ?'training.kubeflow.org/job-role': key.lowerAscii() in ['master', 'chief'] ? optional.of('master') : optional.none()}
      varying: [training.kubeflow.org/replica-index]
  refused:
    - when: size(self.spec.?tfReplicaSpecs.orValue({})) == 0
      because: it has no tfReplicaSpecs
    - when: self.spec.?tfReplicaSpecs.orValue({}).exists(role, !(role.lowerAscii() in ['chief', 'master', 'ps', 'worker', 'evaluator']))
      because: tfReplicaSpecs has a role that is none of Chief, Master, PS, Worker and Evaluator
    - when: self.spec.?tfReplicaSpecs.orValue({}).exists(role, r, role.lowerAscii() in ['master', 'chief'] && r.?replicas.orValue(1) != 1)
      because: its master must have 1 replica
  notes:
    - when: self.metadata.?labels['kueue.x-k8s.io/queue-name'].hasValue()
      because: its queue counts only with its kind in Kueue's integrations.frameworks, which v0.19 leaves out

- apiVersion: kubeflow.org/v2beta1
  kind: MPIJob
  plural: mpijobs
  ends: true
  podLabel: training.kubeflow.org/job-name
  makes: [Job]
  volcanoQueue: self.spec.?runPolicy.schedulingPolicy.queue.or(self.metadata.?annotations['scheduling.volcano.sh/queue-name']).orValue('')
  volcanoNeeds: the operator's --gang-scheduling=volcano
  podSets:
    - each: self.spec.?mpiReplicaSpecs.orValue({})
      count: "key == 'Launcher' ? 1 : item.?replicas.orValue(1)"
      template: item.template
      labels: >-
        {'training.kubeflow.org/job-name': self.metadata.name, 'training.kubeflow.org/operator-name': 'mpi-operator',
          'training.kubeflow.org/job-role': key.lowerAscii()}
      varying: [training.kubeflow.org/replica-index]
  refused:
    - when: size(self.spec.?mpiReplicaSpecs.orValue({})) == 0
      because: it has no mpiReplicaSpecs
    - when: self.spec.?mpiReplicaSpecs.orValue({}).exists(role, !(role in ['Launcher', 'Worker']))
      because: mpiReplicaSpecs has a role that is none of Launcher and Worker
    - when: self.spec.?mpiReplicaSpecs.Worker.optMap(worker, !has(worker.replicas)).orValue(false)
      because: its Worker has no replicas
  admission: {templates: [spec.mpiReplicaSpecs.Launcher.template, spec.mpiReplicaSpecs.Worker.template]}

- apiVersion: ray.io/v1
  otherVersions: [v1alpha1]
  kind: RayCluster
  plural: rayclusters
  run: true
  reader: rayCluster
  admission: {templates: [spec.headGroupSpec.template, "spec.workerGroupSpecs[groupName].template"]}

- apiVersion: ray.io/v1
  otherVersions: [v1alpha1]
  kind: RayJob
  plural: rayjobs
  ends: true
  makes: [RayCluster, Job]
  reader: rayJob
  admission:
    templates:
      - spec.rayClusterSpec.headGroupSpec.template
      - spec.rayClusterSpec.workerGroupSpecs[groupName].template
      - spec.submitterPodTemplate

- apiVersion: ray.io/v1
  otherVersions: [v1alpha1]
  kind: RayService
  plural: rayservices
  makes: [RayCluster]
  podSets:
    - name: ray
      as: RayCluster
      spec: self.spec.?rayClusterConfig.orValue({})
  update:
    when: self.spec.?upgradeStrategy.type.orValue('') != 'None'
    allAtOnce: true
  admission:
    templates:
      - spec.rayClusterConfig.headGroupSpec.template
      - spec.rayClusterConfig.workerGroupSpecs[groupName].template

- apiVersion: jobset.x-k8s.io/v1alpha2
  kind: JobSet
  plural: jobsets
  ends: true
  run: true
  podLabel: jobset.sigs.k8s.io/jobset-name
  makes: [Job]
  reader: jobSet
  admission: {templates: ["spec.replicatedJobs[name].template.spec.template"]}

- apiVersion: trainer.kubeflow.org/v1alpha1
  kind: TrainJob
  plural: trainjobs
  ends: true
  makes: [JobSet]
  reader: trainJob

- apiVersion: leaderworkerset.x-k8s.io/v1
  kind: LeaderWorkerSet
  plural: leaderworkersets
  shortNames: [lws]
  scalable: true
  run: true
  podLabel: leaderworkerset.sigs.k8s.io/name
  makes: [StatefulSet, Pod]
  reader: leaderWorkerSet
  admission: {templates: [spec.leaderWorkerTemplate.leaderTemplate, spec.leaderWorkerTemplate.workerTemplate]}

- apiVersion: kubeflow.org/v1
  otherVersions: [v1beta1, v1alpha1]
  kind: Notebook
  plural: notebooks
  podLabel: notebook-name
  makes: [StatefulSet]
  podSets:
    # The pod has the Notebook's metadata, and none of its template's.
    - name: main
      when: "!self.metadata.?annotations['kubeflow-resource-stopped'].hasValue()"
      template: >-
        {'spec': self.spec.template.spec, 'metadata': {?'labels': self.metadata.?labels,
          'annotations': self.metadata.?annotations.orValue({}).transformMap(k, v, !k.contains('kubectl') && !k.contains('notebook'), v)}}
      labels: "{'statefulset': self.metadata.name, 'notebook-name': self.metadata.name}"
  unverified:
    - when: self.spec.template.?metadata.labels['aiinfra.internal/spec'].hasValue() && !self.metadata.?labels['aiinfra.internal/spec'].hasValue()
      because: its pod does not get the labels of its template; put aiinfra.internal/spec in the Notebook's own labels

- apiVersion: batch.volcano.sh/v1alpha1
  kind: Job
  title: VolcanoJob
  plural: jobs
  shortNames: [vcjob, vj]
  ends: true
  reader: volcanoJob
  admission: {templates: ["spec.tasks[name].template"]}
