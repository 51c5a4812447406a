purlin/ConfigMap/shop-files-6d4eeb9687:
  liqo.io/skip-reflection: "true"
  platform.purlin.dev/intent: '{"apiVersion":"v1","immutable":true,"kind":"ConfigMap","metadata":{"annotations":{"liqo.io/skip-reflection":"true"},"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"app"},"name":"shop-files-6d4eeb9687"}}'
  platform.purlin.dev/record: '{"v":1,"node":"app","key":"files","naming":"Content","revision":"fa1d923871","serial":1}'
purlin/CronJob.batch/shop-c:
  platform.purlin.dev/intent: '{"apiVersion":"batch/v1","kind":"CronJob","metadata":{"finalizers":["foregroundDeletion"],"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"jobs.c"},"name":"shop-c"},"spec":{"concurrencyPolicy":"Forbid","jobTemplate":{"spec":{"activeDeadlineSeconds":3600,"backoffLimit":0,"podReplacementPolicy":"Failed","template":{"metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"jobs.c"}},"spec":{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":"liqo.io/type","operator":"NotIn","values":["virtual-node"]}]}]}}},"automountServiceAccountToken":false,"containers":[{"image":"job","name":"c","securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]}}}],"enableServiceLinks":false,"restartPolicy":"Never","securityContext":{"runAsNonRoot":true,"seccompProfile":{"type":"RuntimeDefault"}},"serviceAccountName":"default"}}}},"schedule":"@daily"}}'
  platform.purlin.dev/record: '{"v":1,"node":"jobs.c","key":"job","role":"Main","revision":"f716d262dc","serial":1,"edition":1,"needs":["jobs.m"]}'
purlin/Deployment.apps/shop:
  platform.purlin.dev/intent: '{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"finalizers":["foregroundDeletion"],"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"app"},"name":"shop"},"spec":{"progressDeadlineSeconds":601,"selector":{"matchLabels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"app","platform.purlin.dev/track":"stable"}},"strategy":{"rollingUpdate":{"maxSurge":"25%","maxUnavailable":0},"type":"RollingUpdate"},"template":{"metadata":{"annotations":{"platform.purlin.dev/role":"simulated-app"},"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"app","platform.purlin.dev/track":"stable"}},"spec":{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":"liqo.io/type","operator":"NotIn","values":["virtual-node"]}]}]}}},"automountServiceAccountToken":false,"containers":[{"env":[{"name":"B","valueFrom":{"secretKeyRef":{"key":"B","name":"shop-env-cdfe771bfb"}}}],"image":"web","lifecycle":{"preStop":{"sleep":{"seconds":5}}},"name":"app","ports":[{"containerPort":80,"name":"http","protocol":"TCP"}],"readinessProbe":{"tcpSocket":{"port":"http"}},"resources":{"requests":{"cpu":1}},"securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]}},"volumeMounts":[{"mountPath":"/etc/a","name":"purlin-files","readOnly":true,"subPath":"file-0"}]}],"enableServiceLinks":false,"securityContext":{"runAsNonRoot":true,"seccompProfile":{"type":"RuntimeDefault"}},"serviceAccountName":"shop","terminationGracePeriodSeconds":35,"volumes":[{"configMap":{"name":"shop-files-6d4eeb9687"},"name":"purlin-files"}]}}}}'
  platform.purlin.dev/record: '{"v":1,"node":"app","key":"deployment0","role":"Main","revision":"fa1d923871","serial":1,"edition":1,"needs":["identity","infra.assets","jobs.m"]}'
purlin/Deployment.apps/shop-w:
  platform.purlin.dev/intent: '{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"finalizers":["foregroundDeletion"],"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"workers.w"},"name":"shop-w"},"spec":{"progressDeadlineSeconds":601,"replicas":1,"selector":{"matchLabels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"workers.w","platform.purlin.dev/track":"stable"}},"strategy":{"rollingUpdate":{"maxSurge":"25%","maxUnavailable":0},"type":"RollingUpdate"},"template":{"metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"workers.w","platform.purlin.dev/track":"stable"}},"spec":{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":"liqo.io/type","operator":"In","values":["virtual-node"]}]}]}}},"automountServiceAccountToken":false,"containers":[{"image":"worker","name":"w","securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]}}}],"enableServiceLinks":false,"securityContext":{"runAsNonRoot":true,"seccompProfile":{"type":"RuntimeDefault"}},"serviceAccountName":"default","tolerations":[{"effect":"NoExecute","key":"virtual-node.liqo.io/not-allowed","operator":"Exists"}]}}}}'
  platform.purlin.dev/record: '{"v":1,"node":"workers.w","key":"deployment0","role":"Main","revision":"133ba2802b","serial":1,"edition":1,"needs":["jobs.m","offloading"]}'
purlin/HorizontalPodAutoscaler.autoscaling/shop:
  platform.purlin.dev/intent: '{"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscaler","metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"app"},"name":"shop"},"spec":{"maxReplicas":3,"metrics":[{"resource":{"name":"cpu","target":{"averageUtilization":80,"type":"Utilization"}},"type":"Resource"}],"minReplicas":1,"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"shop"}}}'
  platform.purlin.dev/record: '{"v":1,"node":"app","key":"autoscaler","revision":"fa1d923871","serial":1}'
purlin/Ingress.networking.k8s.io/shop-r:
  platform.purlin.dev/intent: '{"apiVersion":"networking.k8s.io/v1","kind":"Ingress","metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"app"},"name":"shop-r"},"spec":{"rules":[{"host":"a.example","http":{"paths":[{"backend":{"service":{"name":"shop","port":{"number":80}}},"path":"/","pathType":"Prefix"}]}}],"tls":[{"hosts":["a.example"]}]}}'
  platform.purlin.dev/record: '{"v":1,"node":"app","key":"route-r","revision":"fa1d923871","serial":1}'
purlin/Job.batch/shop-m-b139473d96:
  platform.purlin.dev/intent: '{"apiVersion":"batch/v1","kind":"Job","metadata":{"finalizers":["foregroundDeletion"],"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"jobs.m"},"name":"shop-m-b139473d96"},"spec":{"activeDeadlineSeconds":3600,"backoffLimit":0,"podReplacementPolicy":"Failed","template":{"metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"jobs.m"}},"spec":{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":"liqo.io/type","operator":"NotIn","values":["virtual-node"]}]}]}}},"automountServiceAccountToken":false,"containers":[{"image":"job","name":"m","securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]}}}],"enableServiceLinks":false,"restartPolicy":"Never","securityContext":{"runAsNonRoot":true,"seccompProfile":{"type":"RuntimeDefault"}},"serviceAccountName":"default"}}}}'
  platform.purlin.dev/record: '{"v":1,"node":"jobs.m","key":"job","role":"Passing","naming":"Run","revision":"b139473d96","serial":1,"run":"b139473d96","edition":1}'
purlin/Kustomization.kustomize.toolkit.fluxcd.io/shop-docs:
  platform.purlin.dev/intent: '{"apiVersion":"kustomize.toolkit.fluxcd.io/v1","kind":"Kustomization","metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"manifests.docs"},"name":"shop-docs"},"spec":{"deletionPolicy":"WaitForTermination","interval":"10m","path":"./","prune":true,"retryInterval":"30s","serviceAccountName":"flux-tenant","sourceRef":{"kind":"GitRepository","name":"docs"},"targetNamespace":"ns","timeout":"5m","wait":true}}'
  platform.purlin.dev/record: '{"v":1,"node":"manifests.docs","key":"kustomization","role":"Main","revision":"be59397a53","serial":1,"needs":["jobs.m"]}'
purlin/NamespaceOffloading.offloading.liqo.io/offloading:
  platform.purlin.dev/intent: '{"apiVersion":"offloading.liqo.io/v1beta1","kind":"NamespaceOffloading","metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"offloading"},"name":"offloading"},"spec":{"namespaceMappingStrategy":"DefaultName","podOffloadingStrategy":"Local"}}'
  platform.purlin.dev/record: '{"v":1,"node":"offloading","key":"offloading","role":"Main","revision":"dc52e8bec6","serial":1,"data":{"type":"offloading","fixed":{"namespaceMappingStrategy":"\"DefaultName\"","remoteNamespaceName":"\"\""},"anchor":"ns/uid-1"}}'
purlin/PodDisruptionBudget.policy/shop:
  platform.purlin.dev/intent: '{"apiVersion":"policy/v1","kind":"PodDisruptionBudget","metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"app"},"name":"shop"},"spec":{"maxUnavailable":1,"selector":{"matchLabels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"app"}}}}'
  platform.purlin.dev/record: '{"v":1,"node":"app","key":"budget","revision":"fa1d923871","serial":1}'
purlin/Secret/shop-env-cdfe771bfb:
  liqo.io/skip-reflection: "true"
  platform.purlin.dev/intent: '{"apiVersion":"v1","immutable":true,"kind":"Secret","metadata":{"annotations":{"liqo.io/skip-reflection":"true"},"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"app"},"name":"shop-env-cdfe771bfb"}}'
  platform.purlin.dev/record: '{"v":1,"node":"app","key":"env","naming":"Content","revision":"fa1d923871","serial":1}'
purlin/Service/shop:
  platform.purlin.dev/intent: '{"apiVersion":"v1","kind":"Service","metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"app"},"name":"shop"},"spec":{"ports":[{"name":"http","port":80,"protocol":"TCP","targetPort":"http"}],"selector":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"app"}}}'
  platform.purlin.dev/record: '{"v":1,"node":"app","key":"service","revision":"fa1d923871","serial":1}'
purlin/ServiceAccount/shop:
  eks.amazonaws.com/role-arn: simulated-app
  platform.purlin.dev/intent: '{"apiVersion":"v1","kind":"ServiceAccount","metadata":{"annotations":{"eks.amazonaws.com/role-arn":"simulated-app"},"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"app"},"name":"shop"}}'
  platform.purlin.dev/record: '{"v":1,"node":"app","key":"account","revision":"fa1d923871","serial":1}'
purlin/Terraform.infra.contrib.fluxcd.io/shop-assets-4f4860cf:
  platform.purlin.dev/intent: '{"apiVersion":"infra.contrib.fluxcd.io/v1alpha2","kind":"Terraform","metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"infra.files"},"name":"shop-assets-4f4860cf"},"spec":{"backendConfig":{"inClusterConfig":true,"secretSuffix":"shop-assets-4f4860cf-bucket"},"interval":"10m","path":"./bucket","retryInterval":"30s","runnerPodTemplate":{"spec":{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":"liqo.io/type","operator":"NotIn","values":["virtual-node"]}]}]}}}}},"serviceAccountName":"tf-runner","sourceRef":{"kind":"OCIRepository","name":"purlin-modules"},"storeReadablePlan":"json","vars":[{"name":"name","value":"ns-shop-assets-b612bad2"},{"name":"region","value":"us-east-1"},{"name":"tags","value":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/namespace":"ns"}},{"name":"versioning","value":false}],"writeOutputsToSecret":{"annotations":{"liqo.io/skip-reflection":"true"},"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"infra.files"},"name":"shop-assets-4f4860cf-outputs","outputs":["arn:arn","name:name","region:region"]}}}'
  platform.purlin.dev/record: '{"v":1,"node":"infra.assets","key":"terraform","role":"Main","revision":"2be8dc76ca","serial":1,"data":{"type":"bucket","fixed":{"bucket.region":"\"us-east-1\"","cluster":"\"default\"","mode":"\"Manage\"","module":"\"purlin-modules/bucket\"","state":"\"kubernetes/shop-assets-4f4860cf-bucket\"","type":"\"bucket\""},"delete":true,"stated":true}}'
purlin/Terraform.infra.contrib.fluxcd.io/shop-db-f1db8569:
  platform.purlin.dev/intent: '{"apiVersion":"infra.contrib.fluxcd.io/v1alpha2","kind":"Terraform","metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"infra.db"},"name":"shop-db-f1db8569"},"spec":{"backendConfig":{"inClusterConfig":true,"secretSuffix":"shop-db-f1db8569-postgres"},"interval":"10m","path":"./postgres","retryInterval":"30s","runnerPodTemplate":{"spec":{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":"liqo.io/type","operator":"NotIn","values":["virtual-node"]}]}]}}}}},"serviceAccountName":"tf-runner","sourceRef":{"kind":"OCIRepository","name":"purlin-modules"},"storeReadablePlan":"json","vars":[{"name":"engine_version","value":"17"},{"name":"multi_az","value":false},{"name":"name","value":"ns-shop-db-a281c610"},{"name":"region","value":"us-east-1"},{"name":"size","value":"small"},{"name":"storage_gib","value":20},{"name":"subnet_ids","value":"simulated-shop-net-78008a82-subnet_ids"},{"name":"tags","value":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/namespace":"ns"}}],"writeOutputsToSecret":{"annotations":{"liqo.io/skip-reflection":"true"},"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"infra.db"},"name":"shop-db-f1db8569-outputs","outputs":["database:database","host:host","password:password","port:port","username:username"]}}}'
  platform.purlin.dev/record: '{"v":1,"node":"infra.db","key":"terraform","role":"Main","revision":"eba60ee8f5","serial":1,"needs":["infra.net"],"data":{"type":"postgres","fixed":{"cluster":"\"default\"","mode":"\"Manage\"","module":"\"purlin-modules/postgres\"","postgres.region":"\"us-east-1\"","postgres.subnetIds":"\"simulated-shop-net-78008a82-subnet_ids\"","postgres.version":"\"17\"","state":"\"kubernetes/shop-db-f1db8569-postgres\"","type":"\"postgres\""}}}'
purlin/Terraform.infra.contrib.fluxcd.io/shop-identity-3b651917:
  platform.purlin.dev/intent: '{"apiVersion":"infra.contrib.fluxcd.io/v1alpha2","kind":"Terraform","metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"identity"},"name":"shop-identity-3b651917"},"spec":{"backendConfig":{"inClusterConfig":true,"secretSuffix":"shop-identity-3b651917-identity"},"interval":"10m","path":"./identity","retryInterval":"30s","runnerPodTemplate":{"spec":{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":"liqo.io/type","operator":"NotIn","values":["virtual-node"]}]}]}}}}},"serviceAccountName":"tf-runner","sourceRef":{"kind":"OCIRepository","name":"purlin-modules"},"storeReadablePlan":"json","vars":[{"name":"name","value":"ns-shop-identity-728aef60"},{"name":"namespace","value":"ns"},{"name":"oidc_provider_arn","value":"arn:aws:iam::000000000000:oidc-provider/oidc.example.com"},{"name":"region","value":"us-east-1"},{"name":"roles","value":{"app":{"service_account":"shop","statements":[{"actions":["s3:ListBucket","s3:GetBucketLocation"],"resources":["simulated-shop-assets-4f4860cf-arn"]},{"actions":["s3:GetObject"],"resources":["simulated-shop-assets-4f4860cf-arn/*"]}]}}},{"name":"tags","value":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/namespace":"ns"}}],"writeOutputsToSecret":{"annotations":{"liqo.io/skip-reflection":"true"},"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"identity"},"name":"shop-identity-3b651917-outputs","outputs":["role_arns:role_arns"]}}}'
  platform.purlin.dev/record: '{"v":1,"node":"identity","key":"terraform","role":"Main","revision":"785e3c8949","serial":1,"needs":["infra.assets"],"data":{"type":"identity","fixed":{"cluster":"\"default\"","identity.region":"\"us-east-1\"","mode":"\"Manage\"","module":"\"purlin-modules/identity\"","state":"\"kubernetes/shop-identity-3b651917-identity\"","type":"\"identity\""},"delete":true}}'
purlin/Terraform.infra.contrib.fluxcd.io/shop-net-78008a82:
  platform.purlin.dev/intent: '{"apiVersion":"infra.contrib.fluxcd.io/v1alpha2","kind":"Terraform","metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"infra.net"},"name":"shop-net-78008a82"},"spec":{"backendConfig":{"inClusterConfig":true,"secretSuffix":"shop-net-78008a82-network"},"interval":"10m","path":"./network","retryInterval":"30s","runnerPodTemplate":{"spec":{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":"liqo.io/type","operator":"NotIn","values":["virtual-node"]}]}]}}}}},"serviceAccountName":"tf-runner","sourceRef":{"kind":"OCIRepository","name":"purlin-modules"},"storeReadablePlan":"json","vars":[{"name":"cidr","value":"10.0.0.0/16"},{"name":"name","value":"ns-shop-net-4bbc51bb"},{"name":"region","value":"us-east-1"},{"name":"tags","value":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/namespace":"ns"}}],"writeOutputsToSecret":{"annotations":{"liqo.io/skip-reflection":"true"},"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"infra.net"},"name":"shop-net-78008a82-outputs","outputs":["subnet_ids:subnet_ids","vpc_id:vpc_id"]}}}'
  platform.purlin.dev/record: '{"v":1,"node":"infra.net","key":"terraform","role":"Main","revision":"29eaf78c8f","serial":1,"data":{"type":"network","fixed":{"cluster":"\"default\"","mode":"\"Manage\"","module":"\"purlin-modules/network\"","network.cidr":"\"10.0.0.0/16\"","network.region":"\"us-east-1\"","state":"\"kubernetes/shop-net-78008a82-network\"","type":"\"network\""}}}'
purlin/Terraform.infra.contrib.fluxcd.io/shop-q-6b6287ef:
  platform.purlin.dev/intent: '{"apiVersion":"infra.contrib.fluxcd.io/v1alpha2","kind":"Terraform","metadata":{"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"infra.q"},"name":"shop-q-6b6287ef"},"spec":{"backendConfig":{"inClusterConfig":true,"secretSuffix":"shop-q-6b6287ef-queue"},"interval":"10m","path":"./queue","retryInterval":"30s","runnerPodTemplate":{"spec":{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":"liqo.io/type","operator":"NotIn","values":["virtual-node"]}]}]}}}}},"serviceAccountName":"tf-runner","sourceRef":{"kind":"OCIRepository","name":"purlin-modules"},"storeReadablePlan":"json","vars":[{"name":"max_receive_count","value":5},{"name":"name","value":"ns-shop-q-6ac9d52c"},{"name":"region","value":"us-east-1"},{"name":"tags","value":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/namespace":"ns"}},{"name":"visibility_timeout_seconds","value":30}],"writeOutputsToSecret":{"annotations":{"liqo.io/skip-reflection":"true"},"labels":{"platform.purlin.dev/claim":"shop","platform.purlin.dev/node":"infra.q"},"name":"shop-q-6b6287ef-outputs","outputs":["arn:arn","dead_letter_url:dead_letter_url","name:name","url:url"]}}}'
  platform.purlin.dev/record: '{"v":1,"node":"infra.q","key":"terraform","role":"Main","revision":"e428446aaa","serial":1,"data":{"type":"queue","fixed":{"cluster":"\"default\"","mode":"\"Manage\"","module":"\"purlin-modules/queue\"","queue.region":"\"us-east-1\"","state":"\"kubernetes/shop-q-6b6287ef-queue\"","type":"\"queue\""}}}'
purlin/Usage.protection.crossplane.io/shop-0f0184d8bf:
  by:
    apiVersion: apps/v1
    kind: Deployment
    resourceRef:
      name: shop
  of:
    apiVersion: infra.contrib.fluxcd.io/v1alpha2
    kind: Terraform
    resourceRef:
      name: shop-assets-4f4860cf
  replayDeletion: false
purlin/Usage.protection.crossplane.io/shop-c97a57387e:
  by:
    apiVersion: apps/v1
    kind: Deployment
    resourceRef:
      name: shop
  of:
    apiVersion: infra.contrib.fluxcd.io/v1alpha2
    kind: Terraform
    resourceRef:
      name: shop-identity-3b651917
  replayDeletion: false
purlin/Usage.protection.crossplane.io/shop-db-f1db8569-0a7e62b629:
  by:
    apiVersion: infra.contrib.fluxcd.io/v1alpha2
    kind: Terraform
    resourceRef:
      name: shop-db-f1db8569
  of:
    apiVersion: infra.contrib.fluxcd.io/v1alpha2
    kind: Terraform
    resourceRef:
      name: shop-net-78008a82
  replayDeletion: false
purlin/Usage.protection.crossplane.io/shop-identity-3b651917-21d17be972:
  by:
    apiVersion: infra.contrib.fluxcd.io/v1alpha2
    kind: Terraform
    resourceRef:
      name: shop-identity-3b651917
  of:
    apiVersion: infra.contrib.fluxcd.io/v1alpha2
    kind: Terraform
    resourceRef:
      name: shop-assets-4f4860cf
  replayDeletion: false
purlin/Usage.protection.crossplane.io/shop-w-ddaa0d5781:
  by:
    apiVersion: apps/v1
    kind: Deployment
    resourceRef:
      name: shop-w
  of:
    apiVersion: offloading.liqo.io/v1beta1
    kind: NamespaceOffloading
    resourceRef:
      name: offloading
  replayDeletion: false
status:
  message: all 11 nodes are ready; app has no certificate of its own for a.example,
    so the ingress controller serves its default one; set the route's tlsSecret, or
    the environment's routes.clusterIssuer
  nodes:
  - id: infra.files
    object:
      apiVersion: infra.contrib.fluxcd.io/v1alpha2
      kind: Terraform
      name: shop-assets-4f4860cf
    phase: Ready
    revision: 2be8dc76ca
    shared:
      open: true
      type: bucket
      with:
      - other
  - id: infra.net
    object:
      apiVersion: infra.contrib.fluxcd.io/v1alpha2
      kind: Terraform
      name: shop-net-78008a82
    phase: Ready
    revision: 29eaf78c8f
  - id: infra.q
    object:
      apiVersion: infra.contrib.fluxcd.io/v1alpha2
      kind: Terraform
      name: shop-q-6b6287ef
    phase: Ready
    revision: e428446aaa
  - id: jobs.m
    object:
      apiVersion: batch/v1
      kind: Job
      name: shop-m-b139473d96
    phase: Ready
    revision: b139473d96
  - id: offloading
    message: offloading reaches peer
    object:
      apiVersion: offloading.liqo.io/v1beta1
      kind: NamespaceOffloading
      name: offloading
    phase: Ready
    reason: Offloaded
    revision: dc52e8bec6
  - id: identity
    needs:
    - infra.files
    object:
      apiVersion: infra.contrib.fluxcd.io/v1alpha2
      kind: Terraform
      name: shop-identity-3b651917
    phase: Ready
    revision: 785e3c8949
  - id: infra.db
    needs:
    - infra.net
    object:
      apiVersion: infra.contrib.fluxcd.io/v1alpha2
      kind: Terraform
      name: shop-db-f1db8569
    phase: Ready
    revision: eba60ee8f5
  - id: jobs.c
    needs:
    - jobs.m
    object:
      apiVersion: batch/v1
      kind: CronJob
      name: shop-c
    phase: Ready
    revision: f716d262dc
  - id: manifests.docs
    needs:
    - jobs.m
    object:
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      name: shop-docs
    phase: Ready
    revision: be59397a53
  - id: workers.w
    needs:
    - jobs.m
    - offloading
    object:
      apiVersion: apps/v1
      kind: Deployment
      name: shop-w
    phase: Ready
    revision: 133ba2802b
  - id: app
    message: app has no certificate of its own for a.example, so the ingress controller
      serves its default one; set the route's tlsSecret, or the environment's routes.clusterIssuer
    needs:
    - identity
    - infra.files
    - jobs.m
    object:
      apiVersion: apps/v1
      kind: Deployment
      name: shop
    phase: Ready
    reason: NoCertificate
    revision: fa1d923871
  outputs:
    db:
      database: simulated-shop-db-f1db8569-database
      host: simulated-shop-db-f1db8569-host
      port: simulated-shop-db-f1db8569-port
      username: simulated-shop-db-f1db8569-username
    files:
      arn: simulated-shop-assets-4f4860cf-arn
      name: simulated-shop-assets-4f4860cf-name
      region: simulated-shop-assets-4f4860cf-region
    net:
      subnetIds: simulated-shop-net-78008a82-subnet_ids
      vpcId: simulated-shop-net-78008a82-vpc_id
    q:
      arn: simulated-shop-q-6b6287ef-arn
      deadLetterUrl: simulated-shop-q-6b6287ef-dead_letter_url
      name: simulated-shop-q-6b6287ef-name
      url: simulated-shop-q-6b6287ef-url
  phase: Ready
