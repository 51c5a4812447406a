# The benchmark's claim under kro. It has no Usage, since kro orders a teardown itself.
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: shop}
spec:
  schema:
    apiVersion: v1alpha1
    kind: Shop
    spec: {image: string, digest: string}
  resources:
  - id: source
    readyWhen:
    - "${source.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')}"
    template:
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: OCIRepository
      metadata:
        name: "${schema.metadata.name}-source"
        labels: {app: "${schema.metadata.name}", sharding.fluxcd.io/key: stand-in}
      spec: {url: "oci://example.invalid/purlin-modules", interval: 24h, ref: {digest: "${schema.spec.digest}"}}
  - id: bucket
    readyWhen:
    - "${bucket.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')}"
    template:
      apiVersion: infra.contrib.fluxcd.io/v1alpha2
      kind: Terraform
      metadata:
        name: "${schema.metadata.name}"
        labels: {app: "${schema.metadata.name}"}
      spec:
        backendConfig: {inClusterConfig: true, secretSuffix: "${schema.metadata.name}-bucket"}
        approvePlan: auto
        destroyResourcesOnDeletion: false
        interval: 10m
        path: ./bucket
        retryInterval: 30s
        runnerPodTemplate:
          metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false", karpenter.sh/do-not-disrupt: "true"}}
          spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: liqo.io/type, operator: NotIn, values: [virtual-node]}]}]}}}, resources: {requests: {cpu: 100m, memory: 512Mi}}}
        runnerTerminationGracePeriodSeconds: 90
        serviceAccountName: tf-runner
        sourceRef: {kind: OCIRepository, name: "${source.metadata.name}"}
        vars:
        - {name: deletion_protection, value: true}
        - {name: name, value: "${schema.metadata.namespace}-${schema.metadata.name}"}
        - {name: region, value: us-east-1}
        - {name: tags, value: {claim: "${schema.metadata.name}", namespace: "${schema.metadata.namespace}"}}
        - {name: versioning, value: false}
        writeOutputsToSecret:
          name: "${schema.metadata.name}-outputs"
          annotations: {liqo.io/skip-reflection: "true"}
          outputs: ["arn:arn", "name:name", "region:region"]
  - id: outputs
    externalRef:
      apiVersion: v1
      kind: Secret
      metadata: {name: "${bucket.spec.writeOutputsToSecret.name}"}
  - id: env
    template:
      apiVersion: v1
      kind: Secret
      metadata:
        name: "${schema.metadata.name}-env"
        labels: {app: "${schema.metadata.name}"}
      stringData: {B000: "${string(outputs.data.name)}"}
  - id: svc
    template:
      apiVersion: v1
      kind: Service
      metadata:
        name: "${schema.metadata.name}"
        labels: {app: "${schema.metadata.name}"}
      spec:
        selector: {app: "${schema.metadata.name}"}
        ports: [{name: http, port: 8080, protocol: TCP, targetPort: http}]
  - id: app
    readyWhen:
    - "${app.status.observedGeneration == app.metadata.generation}"
    - "${app.status.replicas == 1 && app.status.updatedReplicas == 1 && app.status.availableReplicas == 1}"
    template:
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: "${schema.metadata.name}"
        labels: {app: "${schema.metadata.name}"}
      spec:
        progressDeadlineSeconds: 601
        replicas: 1
        selector: {matchLabels: {app: "${schema.metadata.name}"}}
        strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
        template:
          metadata: {labels: {app: "${schema.metadata.name}"}}
          spec:
            affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: liqo.io/type, operator: NotIn, values: [virtual-node]}]}]}}}
            automountServiceAccountToken: false
            enableServiceLinks: false
            serviceAccountName: default
            securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
            terminationGracePeriodSeconds: 35
            containers:
            - name: app
              image: "${schema.spec.image}"
              env: [{name: B000, valueFrom: {secretKeyRef: {key: B000, name: "${env.metadata.name}"}}}]
              ports: [{containerPort: 8080, name: http, protocol: TCP}]
              lifecycle: {preStop: {sleep: {seconds: 5}}}
              readinessProbe: {tcpSocket: {port: http}}
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
