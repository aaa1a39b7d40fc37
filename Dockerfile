# Any image with Go 1.26 on its PATH will do; it needs no shell. Where no registry or
# module proxy is reachable, name a local one that holds the modules, or vendor them.
ARG BUILDER=golang:1.26
ARG VERSION=0.2.0

FROM ${BUILDER} AS build
ARG VERSION
ENV CGO_ENABLED=0
ENV BUILDINFO=github.com/renderer/renderer/pkg/internal/base/buildinfo
ENV GOFLAGS="'-ldflags=-s -w -funcalign=16 -X ${BUILDINFO}.Version=${VERSION} -X ${BUILDINFO}.sourceID=@SOURCE_ID@'"
WORKDIR /src
COPY . .
# sourceid puts the id of the source into GOFLAGS, and runs the build.
# Generated code that never runs here is not inlined, which saves a megabyte.
RUN ["go", "run", "-trimpath", "./cmd/sourceid", \
     "go", "build", "-trimpath", "-buildvcs=false", \
     "-gcflags=k8s.io/api/...=-l", "-gcflags=github.com/google/gnostic-models/...=-l", \
     "-o", "/render", "./cmd/render"]
RUN ["go", "run", "-trimpath", "./cmd/thirdparty", "/render", "/doc"]

FROM scratch
ARG VERSION
ARG REVISION
LABEL org.opencontainers.image.title="render" \
      org.opencontainers.image.description="Turns one file into everything a Kubernetes cluster needs" \
      org.opencontainers.image.source="https://github.com/renderer/renderer" \
      org.opencontainers.image.version="${VERSION}" \
      org.opencontainers.image.revision="${REVISION}"
COPY --from=build /render /render
COPY --from=build /doc /usr/share/doc/render
WORKDIR /work
ENTRYPOINT ["/render"]
