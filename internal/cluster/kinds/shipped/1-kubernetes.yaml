- apiVersion: apps/v1
  kind: Deployment
  plural: deployments
  shortNames: [deploy]
  scalable: true
  run: true
  makes: [ReplicaSet]
  hashLabel: pod-template-hash
  queuedByPod: true
  podSets:
    - name: main
      count: self.spec.?replicas.orValue(1)
      template: self.spec.?template.orValue({})
      labels: "{'pod-template-hash': self.metadata.name}"
  update:
    when: self.spec.?strategy.type.orValue('') != 'Recreate'
    replicas: self.spec.?replicas.orValue(1)
    maxSurge: self.spec.?strategy.rollingUpdate.maxSurge.orValue('25%')
    maxUnavailable: self.spec.?strategy.rollingUpdate.maxUnavailable.orValue('25%')
  refused:
    - when: self.spec.?strategy.rollingUpdate.maxSurge.orValue(1) in [0, '0%'] && self.spec.?strategy.rollingUpdate.maxUnavailable.orValue(1) in [0, '0%']
      because: its maxSurge and maxUnavailable are both 0
  admission: {templates: [spec.template], predatesStamps: true}

- apiVersion: apps/v1
  kind: ReplicaSet
  plural: replicasets
  shortNames: [rs]
  scalable: true
  run: true
  queuedByPod: true
  podSets:
    - name: main
      count: self.spec.?replicas.orValue(1)
      template: self.spec.?template.orValue({})
  admission: {templates: [spec.template], predatesStamps: true}

- apiVersion: apps/v1
  kind: StatefulSet
  plural: statefulsets
  shortNames: [sts]
  scalable: true
  run: true
  reader: statefulSet
  admission: {templates: [spec.template], predatesStamps: true}

- apiVersion: apps/v1
  kind: DaemonSet
  plural: daemonsets
  shortNames: [ds]
  run: true
  reader: daemonSet
  admission: {templates: [spec.template], predatesStamps: true}

- apiVersion: batch/v1
  kind: Job
  plural: jobs
  ends: true
  run: true
  reader: job
  admission: {templates: [spec.template], predatesStamps: true}

- apiVersion: batch/v1
  kind: CronJob
  plural: cronjobs
  shortNames: [cj]
  ends: true
  reader: cronJob
  admission: {templates: [spec.jobTemplate.spec.template], predatesStamps: true}

- apiVersion: v1
  kind: Pod
  plural: pods
  shortNames: [po]
  run: true
  reader: pod
