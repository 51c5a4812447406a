# vLLM: a router, and one model on a GPU. The router is told its engine, so it needs no right to list pods.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: vllm
  namespace: team-a
spec:
  app:
    image: lmcache/lmstack-router:latest
    ports:
      http: {port: 8000, servicePort: 80}
    args:
      - --host=0.0.0.0
      - --port=8000
      - --routing-logic=roundrobin
      - --service-discovery=static
      - --static-backends=http://$(workers.engine.address)
      - --static-models=facebook/opt-125m
    security: {runAsUser: 1000}
    env: {HOME: /tmp, USER: vllm}
    probes:
      readiness: {path: /health}
      liveness: {path: /health, initialDelaySeconds: 30}
    resources:
      requests: {cpu: 400m, memory: 1Gi}
      limits: {memory: 1Gi}
  workers:
    engine:
      image: vllm/vllm-openai:latest
      command: [vllm, serve, facebook/opt-125m, --host=0.0.0.0, --port=8000]
      pool: gpu
      port: 8000
      metrics: {}
      env: {HF_HOME: /models}
      probes:
        startup: {path: /health, failureThreshold: 60}
        readiness: {path: /health}
        liveness: {path: /health}
      resources:
        requests: {cpu: 6, memory: 16Gi}
        limits: {nvidia.com/gpu: 1}
      volumes:
        models: {mountPath: /models, emptyDir: {}}
        shm: {mountPath: /dev/shm, emptyDir: {medium: Memory}}
