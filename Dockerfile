# Any image with Go 1.26 on its PATH will do; it needs no shell. Where no registry or
# module proxy is reachable, name a local one that holds the modules, or vendor them.
ARG BUILDER=golang:1.26
FROM ${BUILDER} AS build
ENV CGO_ENABLED=0
WORKDIR /src
COPY . .
RUN ["go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", "/render", "./cmd/render"]

FROM scratch
COPY --from=build /render /render
WORKDIR /work
ENTRYPOINT ["/render"]
