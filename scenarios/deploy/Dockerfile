# From the repository's root: docker build -f scenarios/deploy/Dockerfile -t draftgate .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /out/draftgate ./cmd/draftgate && mkdir /out/data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/draftgate /usr/local/bin/draftgate
COPY --from=build --chown=nonroot:nonroot /out/data /data
VOLUME /data
EXPOSE 8750 8751
ENTRYPOINT ["draftgate"]
CMD ["serve", "--data", "/data", "--listen", ":8750", "--nats-listen", ":8751"]
