FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH make build VERSION=$VERSION

# The function makes no outbound connection, so it needs no certificates or shell.
FROM scratch
COPY --from=build /src/bin/purlin /purlin
COPY package/function/crossplane.yaml /package.yaml
USER 2000:2000
EXPOSE 9443
ENTRYPOINT ["/purlin"]
