# A static binary and the public roots, with no shell, run by a user who is not root.
FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
ARG TARGETARCH
RUN GOOS=linux GOARCH=$TARGETARCH make build VERSION=$VERSION

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/bin/ward /ward
USER 65532:65532
EXPOSE 8080 8081 8082
ENTRYPOINT ["/ward"]
CMD ["manager"]
