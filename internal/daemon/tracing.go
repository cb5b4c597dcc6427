package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"wardcouncil.io/ward/internal/review"
)

// traceFlushTimeout bounds the export of the last spans when Ward stops.
const traceFlushTimeout = 3 * time.Second

// startTracing returns the tracer for review.Pool, as OpenTelemetry's environment variables configure it, or nil if they
// name no endpoint. An invalid configuration is logged, since it must not stop the reviews. The provider is not the
// global one, so no library adds spans.
func startTracing(ctx context.Context, log logr.Logger) (tracer trace.Tracer, stop func()) {
	exporter, err := newSpanExporter(ctx)
	if err != nil {
		log.Error(err, "Tracing is off")
	}
	if err != nil || exporter == nil {
		return nil, func() {}
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Error(err, "Cannot export traces") }))
	service, err := resource.New(ctx, resource.WithAttributes(semconv.ServiceName("ward")), resource.WithFromEnv())
	if err != nil {
		log.Error(err, "Ignoring a part of OTEL_RESOURCE_ATTRIBUTES")
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	return review.NewTracer(provider), func() {
		flush, cancel := context.WithTimeout(context.WithoutCancel(ctx), traceFlushTimeout)
		defer cancel()
		_ = provider.Shutdown(flush) // the error handler has logged a failed export
	}
}

// newSpanExporter returns nil if tracing is off.
func newSpanExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	getSetting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	endpoint := getSetting("ENDPOINT")
	if endpoint == "" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return nil, nil
	}
	// For a URL that they cannot parse, the exporters would use their default endpoint.
	if parsed, err := url.Parse(endpoint); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("the OTLP endpoint must be an http or https URL")
	}
	switch protocol := cmp.Or(getSetting("PROTOCOL"), "http/protobuf"); protocol {
	case "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("unsupported OTLP protocol %q, expected http/protobuf or grpc", protocol)
	}
}
