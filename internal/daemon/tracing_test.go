package daemon

import (
	"context"
	"net"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorv1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
)

type spanCollector struct {
	collectorv1.UnimplementedTraceServiceServer
	requests chan *collectorv1.ExportTraceServiceRequest
}

func (c spanCollector) Export(_ context.Context, request *collectorv1.ExportTraceServiceRequest) (*collectorv1.ExportTraceServiceResponse, error) {
	c.requests <- request
	return &collectorv1.ExportTraceServiceResponse{}, nil
}

func TestTracingNeedsAValidEndpoint(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server, collector := grpc.NewServer(), spanCollector{requests: make(chan *collectorv1.ExportTraceServiceRequest, 1)}
	collectorv1.RegisterTraceServiceServer(server, collector)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	for _, name := range []string{"OTEL_SDK_DISABLED", "OTEL_TRACES_EXPORTER", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"} {
		t.Setenv(name, "")
	}

	address := listener.Addr().String()
	for _, settings := range [][2]string{{"", "grpc"}, {address, "grpc"}, {"http://" + address, "http/json"}} {
		t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", settings[0])
		t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", settings[1])
		tracer, _ := startTracing(t.Context(), logr.Discard())
		assert.Nil(t, tracer, settings)
	}

	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
	tracer, stop := startTracing(t.Context(), logr.Discard())
	_, span := tracer.Start(t.Context(), "review")
	span.End()
	stop()
	require.Len(t, collector.requests, 1, "stopping exports the last spans")
	assert.Equal(t, "review", (<-collector.requests).ResourceSpans[0].ScopeSpans[0].Spans[0].Name)
}
