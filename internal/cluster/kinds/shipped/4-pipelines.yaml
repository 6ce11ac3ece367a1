- apiVersion: sparkoperator.k8s.io/v1beta2
  kind: SparkApplication
  shortNames: [sparkapp]
  ends: true
  podLabel: sparkoperator.k8s.io/app-name
  makes: [Pod]
  reader: sparkApplication

# Its pods end, so one that has no room only waits for the others. Each has to fit on its own.
- apiVersion: argoproj.io/v1alpha1
  kind: Workflow
  shortNames: [wf]
  ends: true
  inTurn: true
  podSets:
    - each: self.spec.?templates.orValue([])
      when: has(item.container) || has(item.script) || has(item.containerSet)
      template: >-
        cel.bind(step, merge(self.spec.?templateDefaults.orValue({}), item), {
          'metadata': {'labels': merge(self.spec.?podMetadata.labels.orValue({}), step.?metadata.labels.orValue({})).transformMap(k, v, !v.contains('{{'), v)},
          'spec': {
            'containers': ([?step.?container, ?step.?script] + step.?containerSet.containers.orValue([]) + step.?sidecars.orValue([]))
              .map(c, {'name': c.?name.orValue('main'), ?'resources': c.?resources}) + [{'name': 'wait'}],
            'initContainers': step.?initContainers.orValue([]).map(c, {'name': c.name, ?'resources': c.?resources}),
            'volumes': (self.spec.?volumes.orValue([]) + step.?volumes.orValue([]))
              .filter(v, has(v.persistentVolumeClaim) && !v.persistentVolumeClaim.claimName.contains('{{')) +
              self.spec.?volumeClaimTemplates.orValue([]).map(c, {'name': c.metadata.name, 'ephemeral': {'volumeClaimTemplate': {'spec': c.spec}}}),
            'nodeSelector': step.?nodeSelector.or(self.spec.?nodeSelector).orValue({}).transformMap(k, v, !(k + v).contains('{{'), v),
            ?'affinity': step.?affinity.or(self.spec.?affinity),
            ?'tolerations': step.?tolerations.or(self.spec.?tolerations),
            ?'schedulerName': step.?schedulerName.or(self.spec.?schedulerName),
            ?'priorityClassName': step.?priorityClassName.or(self.spec.?podPriorityClassName)}})
  unverified:
    - when: >-
        has(self.spec.workflowTemplateRef) || self.spec.?templates.orValue([]).exists(t,
          (t.?steps.orValue([]) + [t.?dag.tasks.orValue([])]).exists(group, group.exists(step, has(step.templateRef) || has(step.inline))))
      because: some of its steps are in another object, or inline
    - when: has(self.spec.podSpecPatch) || self.spec.?templates.orValue([]).exists(t, has(t.podSpecPatch))
      because: a podSpecPatch changes its pods as it runs
    - when: self.spec.?templates.orValue([]).exists(t, has(t.resource) || t.?daemon.orValue(false))
      because: a step makes another object, or stays beside the later steps
    - when: >-
        ([self.spec] + self.spec.?templates.orValue([])).exists(t,
          t.?nodeSelector.orValue({}).exists(k, v, (k + v).contains('{{')) ||
          t.?volumes.orValue([]).exists(v, v.?persistentVolumeClaim.claimName.orValue('').contains('{{')) ||
          (has(t.steps) || has(t.dag)) && (has(t.nodeSelector) || has(t.affinity) || has(t.tolerations)))
      because: its nodes or its claims depend on a parameter, or on the template that calls a step

- apiVersion: tekton.dev/v1
  kind: TaskRun
  shortNames: [tr]
  ends: true
  run: true
  podSets:
    - name: main
      template: >-
        cel.bind(task, self.spec.?taskSpec.orValue({}),
        cel.bind(pod, self.spec.?podTemplate.orValue({}),
        cel.bind(steps, has(self.spec.computeResources) ? [{'name': 'steps', 'resources': self.spec.computeResources}] :
          task.?steps.orValue([{}]).transformList(i, step, {'name': 'step-' + string(i), 'resources': merge(
            merge(task.?stepTemplate.computeResources.orValue({}), step.?computeResources.orValue({})),
            self.spec.?stepSpecs.orValue([]).filter(s, optional.of(s.name) == step.?name)[?0].computeResources.orValue({}))}), {
          'metadata': {?'labels': self.metadata.?labels},
          'spec': merge(pod, {
            'containers': steps + task.?sidecars.orValue([]).transformList(i, c, {'name': 'sidecar-' + string(i), ?'resources': c.?computeResources}),
            'activeDeadlineSeconds': 3600,
            'volumes': pod.?volumes.orValue([]) + task.?volumes.orValue([]) + self.spec.?workspaces.orValue([]).map(w, {
              'name': w.name, ?'persistentVolumeClaim': w.?persistentVolumeClaim,
              ?'ephemeral': w.?volumeClaimTemplate.optMap(c, {'volumeClaimTemplate': {'spec': c.spec}})})})})))
  unverified:
    - when: "!has(self.spec.taskSpec)"
      because: its steps are in the Task that taskRef names
    - when: has(self.spec.sidecarSpecs)
      because: sidecarSpecs sizes its sidecars
