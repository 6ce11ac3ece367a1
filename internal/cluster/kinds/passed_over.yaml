# The kinds that make no pods and bear on none, by API group. "*" is every kind of its group.
# An object of any other kind that the check does not read is unverified.

"": [ConfigMap, Endpoints, Event, PodTemplate, Secret, Service]
admissionregistration.k8s.io: ["*"] # Unless one of its rules names pods.
apiextensions.k8s.io: [CustomResourceDefinition]
apiregistration.k8s.io: [APIService]
apps: [ControllerRevision]
certificates.k8s.io: [CertificateSigningRequest, ClusterTrustBundle]
coordination.k8s.io: [Lease]
discovery.k8s.io: [EndpointSlice]
events.k8s.io: [Event]
flowcontrol.apiserver.k8s.io: [FlowSchema, PriorityLevelConfiguration]
networking.k8s.io: ["*"]
rbac.authorization.k8s.io: ["*"]
snapshot.storage.k8s.io: ["*"]
storage.k8s.io: [VolumeAttributesClass]

# The catalog. A check takes its specs from --catalog, or from the live cluster.
aiinfra.internal: [Catalog, SpecMetric, ResourceSpec]

# Monitors
monitoring.coreos.com: [AlertmanagerConfig, PodMonitor, Probe, PrometheusRule, ScrapeConfig, ServiceMonitor]
azmonitoring.coreos.com: [PodMonitor, ServiceMonitor]
monitoring.googleapis.com: [ClusterPodMonitoring, ClusterRules, PodMonitoring, Rules]
operator.victoriametrics.com: [VMNodeScrape, VMPodScrape, VMProbe, VMRule, VMServiceScrape, VMStaticScrape]
grafana.integreatly.org: [GrafanaAlertRuleGroup, GrafanaDashboard, GrafanaDatasource, GrafanaFolder]

# Certificates and secrets
cert-manager.io: [Certificate, CertificateRequest, ClusterIssuer, Issuer]
trust.cert-manager.io: [Bundle]
external-secrets.io: ["*"]
bitnami.com: [SealedSecret]
secrets-store.csi.x-k8s.io: [SecretProviderClass]
secrets.hashicorp.com: ["*"]

# Routes. A Gateway is not among them, since most controllers start pods for one.
gateway.networking.k8s.io: [BackendTLSPolicy, GatewayClass, GRPCRoute, HTTPRoute, ReferenceGrant, TCPRoute, TLSRoute, UDPRoute]
gateway.envoyproxy.io: [Backend, BackendTrafficPolicy, ClientTrafficPolicy, EnvoyExtensionPolicy, EnvoyPatchPolicy, SecurityPolicy]
inference.networking.k8s.io: [InferencePool]
inference.networking.x-k8s.io: [InferenceModel, InferenceObjective, InferencePool]
networking.istio.io: [DestinationRule, EnvoyFilter, Gateway, ServiceEntry, Sidecar, VirtualService]
traefik.io: ["*"]
projectcontour.io: [HTTPProxy, TLSCertificateDelegation]
route.openshift.io: [Route]
elbv2.k8s.aws: [IngressClassParams, TargetGroupBinding]
cloud.google.com: [BackendConfig]
networking.gke.io: [FrontendConfig, GCPBackendPolicy, HealthCheckPolicy, ManagedCertificate]
externaldns.k8s.io: [DNSEndpoint]

# Network and access policies
cilium.io: [CiliumClusterwideNetworkPolicy, CiliumNetworkPolicy]
projectcalico.org: [GlobalNetworkPolicy, NetworkPolicy]
security.istio.io: [AuthorizationPolicy, PeerAuthentication, RequestAuthentication]

# Templates and settings, which make no pod until another object uses them
argoproj.io: [AnalysisTemplate, ClusterAnalysisTemplate, ClusterWorkflowTemplate, WorkflowTemplate]
tekton.dev: [Pipeline, StepAction, Task]
serving.knative.dev: [DomainMapping, Route]
keda.sh: [ClusterTriggerAuthentication, TriggerAuthentication]
model.aibrix.ai: [ModelAdapter] # Its controller loads it into pods that run.
