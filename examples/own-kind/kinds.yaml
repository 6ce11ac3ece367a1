- apiVersion: example.com/v1
  kind: Sweep
  ends: true
  podSets:
    - name: trial
      template: self.spec.trial.template
      count: self.spec.parallel * self.spec.trial.?replicas.orValue(1)
- apiVersion: example.com/v1
  kind: Dashboard
  podSets: []
