# Online Boutique: ten services that call each other, a cache, and a load generator.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: boutique
  namespace: team-a
spec:
  app:
    image: us-central1-docker.pkg.dev/online-boutique-ci/microservices-demo/frontend:v0.10.6
    ports:
      http: {port: 8080, servicePort: 80, expose: Public}
    probes:
      readiness: {path: /_healthz}
      liveness: {path: /_healthz, initialDelaySeconds: 10}
    resources: &small
      requests: {cpu: 100m, memory: 64Mi}
      limits: {cpu: 200m, memory: 128Mi}
    # The workers inherit security and env.
    security: {runAsUser: 1000, runAsGroup: 1000, readOnlyRootFilesystem: true}
    env:
      PORT: "8080"
      DISABLE_PROFILER: "1"
      AD_SERVICE_ADDR: $(workers.ads.address)
      CART_SERVICE_ADDR: $(workers.cart.address)
      CHECKOUT_SERVICE_ADDR: $(workers.checkout.address)
      CURRENCY_SERVICE_ADDR: $(workers.currency.address)
      EMAIL_SERVICE_ADDR: $(workers.email.address)
      PAYMENT_SERVICE_ADDR: $(workers.payment.address)
      PRODUCT_CATALOG_SERVICE_ADDR: $(workers.products.address)
      RECOMMENDATION_SERVICE_ADDR: $(workers.recommendations.address)
      SHIPPING_SERVICE_ADDR: $(workers.shipping.address)
      # The storefront wants one, and calls it only if its assistant is turned on.
      SHOPPING_ASSISTANT_SERVICE_ADDR: assistant.invalid:80
  workers:
    checkout: &service
      image: us-central1-docker.pkg.dev/online-boutique-ci/microservices-demo/checkoutservice:v0.10.6
      ports: {grpc: {port: 8080}}
      probes:
        readiness: {grpc: true}
        liveness: {grpc: true, initialDelaySeconds: 20}
      resources: *small
    currency:
      <<: *service
      image: us-central1-docker.pkg.dev/online-boutique-ci/microservices-demo/currencyservice:v0.10.6
    email:
      <<: *service
      image: us-central1-docker.pkg.dev/online-boutique-ci/microservices-demo/emailservice:v0.10.6
    payment:
      <<: *service
      image: us-central1-docker.pkg.dev/online-boutique-ci/microservices-demo/paymentservice:v0.10.6
    products:
      <<: *service
      image: us-central1-docker.pkg.dev/online-boutique-ci/microservices-demo/productcatalogservice:v0.10.6
    shipping:
      <<: *service
      image: us-central1-docker.pkg.dev/online-boutique-ci/microservices-demo/shippingservice:v0.10.6
    ads:
      <<: *service
      image: us-central1-docker.pkg.dev/online-boutique-ci/microservices-demo/adservice:v0.10.6
      resources: &large
        requests: {cpu: 200m, memory: 256Mi}
        limits: {cpu: 500m, memory: 512Mi}
    recommendations:
      <<: *service
      image: us-central1-docker.pkg.dev/online-boutique-ci/microservices-demo/recommendationservice:v0.10.6
      resources: *large
    cart:
      <<: *service
      image: us-central1-docker.pkg.dev/online-boutique-ci/microservices-demo/cartservice:v0.10.6
      ports: {grpc: {port: 7070}}
      env:
        REDIS_ADDR: $(infra.carts.host):$(infra.carts.port),ssl=$(infra.carts.tls),password=$(infra.carts.password)
    load:
      image: us-central1-docker.pkg.dev/online-boutique-ci/microservices-demo/loadgenerator:v0.10.6
      dependsOn: [app]
      env: {FRONTEND_ADDR: $(app.address), USERS: "10", RATE: "1"}
      resources: *large
  infra:
    carts: {redis: {}}
