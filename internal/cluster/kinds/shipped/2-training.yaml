- apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  plural: pytorchjobs
  ends: true
  reader: kubeflowJob
  admission: {templates: [spec.pytorchReplicaSpecs.Master.template, spec.pytorchReplicaSpecs.Worker.template], predatesStamps: true}

- apiVersion: kubeflow.org/v1
  kind: TFJob
  plural: tfjobs
  ends: true
  reader: kubeflowJob

- apiVersion: kubeflow.org/v2beta1
  kind: MPIJob
  plural: mpijobs
  ends: true
  podLabel: training.kubeflow.org/job-name
  makes: [Job]
  reader: kubeflowJob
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
  reader: rayService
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
  reader: notebook

- apiVersion: batch.volcano.sh/v1alpha1
  kind: Job
  title: VolcanoJob
  plural: jobs
  shortNames: [vcjob, vj]
  ends: true
  reader: volcanoJob
  admission: {templates: ["spec.tasks[name].template"]}
