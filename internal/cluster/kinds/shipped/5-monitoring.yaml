- apiVersion: monitoring.coreos.com/v1
  kind: Prometheus
  plural: prometheuses
  podSets:
    - &operatorPod
      name: main
      count: "self.spec.?paused.orValue(false) ? 0 : self.spec.?replicas.orValue(1) * self.spec.?shards.orValue(1)"
      template: >-
        cel.bind(name, self.kind.lowerAscii(), {
          'metadata': {'labels': merge(self.spec.?podMetadata.labels.orValue({}), {
            'app.kubernetes.io/name': name, 'app.kubernetes.io/instance': self.metadata.name, name: self.metadata.name})},
          'spec': {
            'containers': [
              {'name': name, ?'resources': self.spec.?resources},
              {'name': 'config-reloader', 'resources': {'limits': {'cpu': '10m', 'memory': '50Mi'}}}] +
              [?self.spec.?thanos].map(c, {'name': 'thanos-sidecar', ?'resources': c.?resources}) +
              self.spec.?containers.orValue([]).filter(c, has(c.resources) || has(c.image)).map(c, {'name': c.name, ?'resources': c.?resources}),
            'initContainers': self.spec.?initContainers.orValue([]).map(c, {'name': c.name, ?'resources': c.?resources}),
            'volumes': self.spec.?volumes.orValue([]) +
              [?self.spec.?storage.volumeClaimTemplate].map(c, {'name': 'db', 'ephemeral': {'volumeClaimTemplate': {'spec': c.spec}}}),
            ?'nodeSelector': self.spec.?nodeSelector,
            ?'affinity': self.spec.?affinity,
            ?'tolerations': self.spec.?tolerations,
            ?'topologySpreadConstraints': self.spec.?topologySpreadConstraints,
            ?'priorityClassName': self.spec.?priorityClassName,
            ?'schedulerName': self.spec.?schedulerName}})

- apiVersion: monitoring.coreos.com/v1
  kind: Alertmanager
  podSets: [*operatorPod]

- apiVersion: monitoring.coreos.com/v1
  kind: ThanosRuler
  podSets: [*operatorPod]
